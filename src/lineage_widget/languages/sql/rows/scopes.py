"""A row on its way through a Plan, and what an expression sees of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from sqlglot import exp

from lineage_widget.inputs.control_rows import unknown_cell
from lineage_widget.languages.sql.context import Variable
from lineage_widget.languages.sql.rows.cells import UNKNOWN, as_text, parse_expression, value_of
from lineage_widget.languages.sql.rows.python_syntax import parse_python
from lineage_widget.model.known_rows import Cells, key_in
from lineage_widget.model.partial_text import PartialText, is_partial, placeholder
from lineage_widget.plan.expressions import Expr, Ref

#: In the place of a dialect.
PYTHON = "python"
_MARK = re.compile(r"ref__(\d+)")


class Line(NamedTuple):
    """A row, with its cells as they were at each operator behind it, and under each table's alias."""

    cells: Cells
    before: Mapping[int | str, Cells] = {}
    is_sure: bool = True
    assumes: Mapping[str, Any] = {}


class Runner(Protocol):
    #: The values of placeholders, by lower-cased label.
    given: Mapping[str, Any]
    #: Whether an expression has used a variable of unknown value.
    lacks_variable: bool

    def lines(self, op: int, outer: "Scope | None" = None) -> list[Line]: ...

    def cells_at(self, op: int, scope: "Scope") -> Cells: ...

    def held_by(self, variable: Variable) -> Any: ...


@dataclass
class Scope:
    runner: Runner
    dialect: str
    variables: Mapping[str, Variable]
    line: Line = Line({})  # noqa: RUF009
    #: That of the enclosing query.
    outer: "Scope | None" = None
    members: Sequence[Line] = ()
    assumed: dict[str, Any] = field(default_factory=dict)
    #: The unknown values that the expression has taken from variables and placeholders, and not from the row.
    _parameters: tuple[str, ...] = ()
    _refs: Sequence[Ref] = ()
    _tree: exp.Expr | None = None

    def tree(self, expr: Expr) -> exp.Expr | None:
        """Each column stands in it under a mark, since its name may be no valid one."""
        text, end = expr.text, len(expr.text)
        for number, ref in sorted(enumerate(expr.refs), key=lambda pair: -pair[1].start):
            if ref.start < ref.end <= end and ref.parts[-1:] != ("*",) and not ref.rival:
                text, end = f"{text[: ref.start]}ref__{number}{text[ref.end :]}", ref.start
        text = re.sub(r"^(@\w+\s*\+)=", r"\1", text)  # `SELECT @sql += ...`
        if not text and len(expr.refs) == 1:
            text = "ref__0"
        return parse_python(text) if self.dialect == PYTHON else parse_expression(text, self.dialect)

    def value(self, expr: Expr) -> Any:
        if len(expr.refs) == 1 and expr.refs[0].parts[-1:] == (expr.text,):
            return self.column(expr.refs[0].parts, expr.refs[0].op)
        self._refs, self._tree = expr.refs, self.tree(expr)
        return value_of(self._tree, self)

    def name(self, parts: Sequence[str]) -> Any:
        if (mark := _MARK.fullmatch(parts[0])) and int(mark[1]) < len(self._refs):
            ref = self._refs[int(mark[1])]
            parts, op = (*ref.parts, *parts[1:]), ref.op
            return self.column(parts, op)
        key = ".".join(parts).lower()
        variable = self.variables.get(key) or self.variables.get(key.lstrip("@"))
        if variable and not variable.is_cursor and (key[0] == "@" or key_in(self.line.cells, key) is None):
            if variable.is_null or variable.is_unset or len(variable.texts) == 1:
                return self.fill(variable.texts[0]) if variable.texts else None
            if (held := self.runner.held_by(variable)) != UNKNOWN:
                return held
            self.runner.lacks_variable = True
        elif key[0] not in "@$":
            return self.column(parts)
        return self.fill(key if is_partial(key) else placeholder(key.lstrip("@")))

    def column(self, parts: Sequence[str], op: int | None = None) -> Any:
        line = self.line
        if parts[:-1] and op is None:
            alias = next((at for at in range(len(parts) - 1, 0, -1) if parts[at - 1].lower() in line.before), 0)
            if alias:
                return _member(line.before[parts[alias - 1].lower()], parts[alias:])
        cells = line.cells if op is None else self.runner.cells_at(op, self)
        if self.outer and op is None and key_in(cells, parts[0]) is None:
            return self.outer.column(parts)
        return _member(cells, parts)

    def query(self, node: exp.Expr) -> tuple[list[Any], bool]:
        """The subqueries of an expression have the references that are no variable's, in the same order."""
        held = {variable.op for variable in self.variables.values()}
        ops = [ref.op for ref in self._refs if ref.op is not None and not ref.end and ref.op not in held]
        walk = self._tree.dfs(prune=lambda own: isinstance(own, exp.Query)) if self._tree else ()
        queries = [own for own in walk if isinstance(own, exp.Query)]
        if len(ops) != len(queries):
            return [UNKNOWN], False
        lines = self.runner.lines(next(op for op, own in zip(ops, queries, strict=True) if own is node), self)
        return [next(iter(line.cells.values()), UNKNOWN) for line in lines], all(line.is_sure for line in lines)

    def group(self) -> "tuple[Sequence[Scope], bool]":
        return [replace(self, line=line) for line in self.members], all(line.is_sure for line in self.members)

    def fill(self, text: str) -> Any:
        given = self.runner.given
        if not is_partial(text):
            return text
        self._parameters += (text,)
        return PartialText(text).filled(lambda label: as_text(given[key]) if (key := label.lower()) in given else None)

    def assume(self, label: str, value: Any) -> None:
        if placeholder(label) in self._parameters and label != "value" and value is not None:
            self.assumed[label.lower()] = value


def _member(cells: Any, parts: Sequence[str]) -> Any:
    """A column, or a field of one."""
    for part in parts:
        if not isinstance(cells, dict) or (key := key_in(cells, part)) is None:
            return None if cells is None else unknown_cell(parts[-1])
        cells = cells[key]
    return cells
