"""The rows that an operator gives, from those that are known of its tables. It serves SQL and frames alike.

A row that may pass a filter is kept, as unsure. A join never pairs rows on a guess, so no cross product arises.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from lineage_widget.inputs.control_rows import unknown_cell, usable
from lineage_widget.languages.budget import Budget, BudgetExceeded
from lineage_widget.languages.sql.context import Variable
from lineage_widget.languages.sql.rows.cells import UNKNOWN, truth, value_of
from lineage_widget.languages.sql.rows.scopes import PYTHON, Line, Scope
from lineage_widget.model.known_rows import ANY_ROW, MOST_ROWS, Cells, Row, key_in
from lineage_widget.model.partial_text import is_partial
from lineage_widget.plan import operators as ops
from lineage_widget.plan import selectors
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.reach import Reach, tables_under
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import UnitBuilder

#: The rows of a table or file, by its id.
Tables = Callable[[str], Sequence[Row] | None]
_MOST_STEPS = 400_000
_ANY = Line({}, is_sure=False)
_LIMIT = re.compile(r"\b(?:LIMIT|TOP|FIRST|NEXT)\W*(\d{0,9})|SAMPLE", re.IGNORECASE)
_STATISTIC = re.compile(r"\b(?:max|min|count|count_big|sum|avg)\s*\(", re.IGNORECASE)


def tables_behind(builder: UnitBuilder, roots: Iterable[int]) -> list[str]:
    """The tables and files that rows come from, the one that a query starts from first."""
    scans = (builder.plan[op] for op in sorted(Reach(builder.plan).used(roots)))
    return list(dict.fromkeys(op.table.id for op in scans if isinstance(op, ops.Scan) and op.is_read))


def is_statistic(builder: UnitBuilder, op: int) -> bool:
    """Whether it only counts or measures rows, as the query for a watermark does. That gives no names."""
    while not isinstance(own := builder.plan[op], ops.Project):
        if not isinstance(own, ops.Alias | ops.Filter):
            return False
        op = own.input
    exprs = [item.expr if isinstance(item, Item) else Expr("", (Ref(()),)) for item in own.items]
    fed = [expr for expr in exprs if expr.refs or expr.aggregate]
    return bool(fed) and all(expr.aggregate and _STATISTIC.search(expr.text) for expr in fed)


class Evaluator:
    def __init__(self, builder: UnitBuilder, tables: Tables, given: Mapping[str, Any] | None = None) -> None:
        self.plan, self.notes, self.tables = builder.plan, builder.rows, tables
        self.given: Mapping[str, Any] = given or {}
        self._budget = Budget(_MOST_STEPS)
        self._lines: dict[int, list[Line]] = {}
        self._surroundings: dict[int, Scope] = {}
        self.lacks_variable = False
        #: For each table that was read, and each list of rows, whether its rows were known.
        self._known: set[bool] = set()

    def rows(self, op: int) -> list[Row] | None:
        """None where nothing is known of them."""
        try:
            lines = self.lines(op)
        except (BudgetExceeded, RecursionError):
            return None
        rows = [Row(usable(line.cells), line.is_sure, line.assumes) for line in lines[: MOST_ROWS + 1]]
        is_told = not rows or any(
            cell not in (None, unknown_cell(key)) for row in rows for key, cell in row.cells.items()
        )
        return rows if is_told and self._known != {False} and len(rows) <= MOST_ROWS else None

    def lines(self, op: int, outer: Scope | None = None) -> list[Line]:
        """Inputs come first and without recursion, since a temporary table may rest on a thousand INSERTs."""
        done = self._lines if outer is None else {}
        pending = [op]
        while pending:
            at, operator = pending[-1], self.plan[pending[-1]]
            inputs = () if isinstance(operator, ops.Opaque | ops.Fixpoint | ops.Empty) else _inputs(operator)
            if at in done or (at in self._lines and not getattr(operator, "outer", ())):
                done[at] = done.get(at) or self._lines.get(at, [])
                pending.pop()
            elif missing := [own for own in inputs if own not in done]:
                pending += missing
            else:
                lines = list(self._run(at, replace(self.scope(at), outer=outer), [done[own] for own in inputs]))
                self._budget.spend(len(lines) + 1)
                done[at] = [line._replace(before={**line.before, at: line.cells}) for line in lines]
                if isinstance(operator, ops.Scan):
                    self._lines[at] = done[at]
        return done[op]

    def scope(self, op: int) -> Scope:
        if op not in self._surroundings:
            first = bisect_right(self.notes.surroundings, op, key=lambda own: own.ops.stop)
            found = next((own for own in self.notes.surroundings[first : first + 200] if op in own.ops), None)
            dialect = PYTHON if getattr(self.plan[op], "case_sensitive", False) else "databricks"
            self._surroundings[op] = Scope(self, found.dialect, found.variables) if found else Scope(self, dialect, {})
        return self._surroundings[op]

    def cells_at(self, op: int, scope: Scope) -> Cells:
        """The row as an operator has it: one that it has passed, or one that only computes columns from such."""
        if op in scope.line.before:
            return scope.line.before[op]
        if isinstance(own := self.plan[op], ops.Project) and own.input is not None:
            line = scope.line._replace(cells=self.cells_at(own.input, scope))
            return self._select(own.items, replace(self.scope(op), line=line))
        return {}

    def held_by(self, variable: Variable) -> Any:
        """A loop's variable changes with each round, so only a script that fills tables has its queries run."""
        if variable.op is None or not self.notes.is_filling:
            return UNKNOWN
        lines = self.lines(variable.op)
        is_one = len(lines) == 1 and lines[0].is_sure
        return next(iter(lines[0].cells.values()), UNKNOWN) if is_one else UNKNOWN

    def _run(self, at: int, scope: Scope, inputs: list[list[Line]]) -> Iterable[Line]:
        match operator := self.plan[at]:
            case ops.Project() if at in self.notes.listed:
                names = [item.name for item in operator.items if isinstance(item, Item)]
                self._known.add(True)
                return [Line(_listed(names, row, scope)) for row in self.notes.listed[at]()]
            case ops.Scan():
                rows, alias = self.tables(operator.table.id), operator.table.id.rpartition(".")[2]
                self._known.add(rows is not None)
                return [
                    Line(row.cells, {alias: row.cells}, row.is_sure) for row in ([ANY_ROW] if rows is None else rows)
                ]
            case ops.Alias():
                return (_named(line, operator.columns, operator.name) for line in inputs[0])
            case ops.Align():
                return self._align(operator, inputs[0])
            case ops.Filter():
                return self._filter(inputs[0], operator.conditions, scope)
            case ops.Project():
                return self._project(operator, inputs[0] if inputs else [Line({})], scope)
            case ops.Join():
                return self._join(operator, inputs[0], inputs[1], scope)
            case ops.Union():
                return self._union(operator, inputs)
            case ops.Empty():
                return []
        return [_ANY]

    def _filter(self, lines: list[Line], conditions: Sequence[Condition], scope: Scope) -> list[Line]:
        for condition in conditions:
            expr = condition.expr
            if condition.role == "predicate":
                lines = [kept for line in lines if (kept := self._passing(line, expr, scope))]
            limit = _LIMIT.search(expr.text) if condition.role == "clause" else None
            is_cut = limit and len(lines) > int(limit[1] or 0)
            if is_cut or (condition.role == "key" and not expr.text and any(ref.op for ref in expr.refs)):
                lines = [line._replace(is_sure=False) for line in lines]
        return lines

    def _passing(self, line: Line, test: Expr | None, scope: Scope) -> Line | None:
        self._budget.spend(1)
        scope = replace(scope, line=line, assumed={})
        holds = truth(scope.value(test)) if test else True
        if holds is None:
            return line._replace(is_sure=False, assumes={**line.assumes, **scope.assumed})
        return line if holds else None

    def _project(self, operator: ops.Project, lines: list[Line], scope: Scope) -> list[Line]:
        items = [item for item in operator.items if isinstance(item, Item)]
        totals = [item for item in items if item.expr.aggregate and _is_total(scope.tree(item.expr))]
        groups: dict[str, list[Line]] = {} if lines or len(totals) < len(items) or not totals else {"": []}
        keys = [item.expr for item in items if item not in totals]
        keys += [own.expr for own in operator.conditions if own.role == "key" and not own.position]
        for number, line in enumerate(lines):
            key = repr([replace(scope, line=line).value(expr) for expr in keys]) if totals else str(number)
            groups.setdefault(key, []).append(line)
        result = []
        for members in groups.values():
            line = next((own for own in members if own.is_sure), members[0] if members else Line({}))
            self._budget.spend(len(members), size=10 * len(members) * len(items))
            cells = self._select(operator.items, replace(scope, line=line, members=members))
            result.append(line._replace(cells=cells, before={k: v for k, v in line.before.items() if type(k) is int}))
        listed = [*items, *(own for item in operator.items if isinstance(item, Star) for own in item.replacements)]
        for item in (item for item in listed if item.expr.text.lower().startswith("explode")):
            result = [own for line in result for own in _exploded(line, item.name)]
        if operator.distinct or (keys[len(items) :] and not totals):
            result = list({repr(line.cells): line for line in sorted(result, key=lambda own: own.is_sure)}.values())
        if operator.rest:
            return [line._replace(is_sure=False) for line in result]
        # HAVING and QUALIFY are not worked out, so any row may be among those that they keep.
        is_picked = any(own.role == "predicate" for own in operator.conditions)
        result = [line._replace(is_sure=line.is_sure and not is_picked) for line in result]
        return self._filter(result, [own for own in operator.conditions if own.role == "clause"], scope)

    def _select(self, items: Iterable[Item | Star], scope: Scope) -> Cells:
        cells: Cells = {}
        for item in items:
            if isinstance(item, Star):
                cells = cells | self._star(item, scope)
            elif not item.hidden:
                value = scope.value(item.expr)
                cells[item.name] = unknown_cell(item.name) if value == UNKNOWN else value
        return cells

    def _star(self, star: Star, scope: Scope) -> Cells:
        cells = scope.line.cells if star.op is None else self.cells_at(star.op, scope)
        if star.qualifier:
            struct = scope.line.before.get(star.qualifier[-1].lower()) or scope.column(star.qualifier)
            cells = struct if isinstance(struct, dict) else {}
        for step in star.selectors:
            if isinstance(step, selectors.Replacing):
                new = self._select(step.items, scope)
                cells = cells | {key_in(cells, name) or name: value for name, value in new.items()}
            elif isinstance(step, selectors.Renamed):
                names = {old.lower(): new for old, new in step.pairs}
                cells = {names.get(name.lower(), name): value for name, value in cells.items()}
            elif isinstance(step, selectors.Without):
                gone = {path[0].lower() for path in step.paths if len(path) == 1}
                cells = {name: value for name, value in cells.items() if name.lower() not in gone}
            elif isinstance(step, selectors.SuffixedIfIn):
                others = self.cells_at(step.op, scope)
                cells = {name + step.suffix * (name in others): value for name, value in cells.items()}
            elif not isinstance(step, selectors.WithoutOwn | selectors.Matching | selectors.NamedIn):
                cells = {}
        return cells

    def _align(self, operator: ops.Align, lines: list[Line]) -> Iterable[Line]:
        """Without a list of columns, those of a stored table are named once its definition is at hand."""
        names = () if operator.by_name else operator.columns
        if not (names or operator.by_name or operator.into is None):
            if isinstance(self.plan[operator.into], ops.Scan):
                return (_named(line, [f"#{at}" for at in range(len(line.cells))]) for line in lines)
            names = tuple(name for name in self._declared(operator.into) if name not in operator.skip)
        return (_named(line, names) for line in lines)

    def _declared(self, op: int) -> list[str]:
        """The columns that a temporary table was made with."""
        while not isinstance(own := self.plan[op], ops.Project) and (inputs := _inputs(own)):
            op = inputs[0]
        return [item.name for item in getattr(own, "items", ()) if isinstance(item, Item)]

    def _join(self, join: ops.Join, left: list[Line], right: list[Line], scope: Scope) -> Iterator[Line]:
        if join.natural or (join.outer and join.outer[0] == join.left):  # The right side is run for each row.
            right = [_ANY]
        if join.kind == "right":
            left, right = right, left
        tests = [join.on] if join.on else []
        for name in join.using:
            refs = Ref((name,), op=join.left, end=1), Ref((name,), op=join.right, start=5, end=6)
            tests.append(Expr("a == b", refs))
        for line in left:
            pairs: list[Line] = [_paired(line, other) for other in right]
            sure = {id(pair.cells) for pair in pairs}
            for test in tests:
                passing = (self._passing(pair._replace(is_sure=True), test, scope) for pair in pairs)
                results = [(pair, kept) for pair, kept in zip(pairs, passing, strict=True) if kept]
                sure -= {id(pair.cells) for pair, kept in results if not kept.is_sure}
                pairs = [kept._replace(is_sure=kept.is_sure and pair.is_sure) for pair, kept in results]
            # What the left row assumes may be the parameter by which the right one is chosen.
            if (
                len(guesses := [pair for pair in pairs if id(pair.cells) not in sure and pair.assumes == line.assumes])
                > 1
            ):
                pairs = [
                    *(pair for pair in pairs if pair not in guesses),
                    _paired(line, _blank(right[0], unknown_cell)),
                ]
            if join.kind in ("semi", "anti"):
                is_sure = any(pair.is_sure for pair in pairs)
                if bool(pairs) if join.kind == "semi" else not is_sure:
                    yield line._replace(is_sure=is_sure or (line.is_sure and not pairs))
            elif join.kind == "inner":
                yield from pairs
            elif pairs:
                yield from (pair._replace(is_sure=line.is_sure) if len(pairs) == 1 else pair for pair in pairs)
            else:
                yield _paired(line, _blank(right[0], lambda _: None) if right else _ANY)._replace(is_sure=line.is_sure)
        if join.kind == "full":
            yield _ANY

    def _union(self, union: ops.Union, inputs: list[list[Line]]) -> Iterable[Line]:
        first, *others = inputs
        if union.kind in ("intersect", "except"):
            return (line._replace(is_sure=False) for line in first)
        if union.inputs[-1] in self.notes.updates:
            return updated(first, others[-1], union.inputs[0])
        names = () if union.by_name else list(first[0].cells) if first else self._declared(union.inputs[0])
        lines = (*first, *(_named(line, names) for lines in others for line in lines))
        return {repr((line.cells, line.is_sure)): line for line in lines}.values()


def updated(lines: Iterable[Line], changes: Iterable[Line], op: int) -> Iterator[Line]:
    """The rows of an operator after an UPDATE. A cell that it may change, or may not, is unknown."""
    by_row = {id(change.before.get(op)): change for change in changes}
    for line in lines:
        change = by_row.get(id(line.cells), Line({}))
        new = {
            key_in(line.cells, name) or name: value if change.is_sure else unknown_cell(name)
            for name, value in change.cells.items()
        }
        yield line._replace(cells=line.cells | new)


def _inputs(operator: ops.Operator) -> tuple[int, ...]:
    return (operator.input,) if isinstance(operator, ops.Empty) else tables_under(operator)


def _listed(names: Sequence[str], row: Sequence[Any], scope: Scope) -> Cells:
    values = (value_of(cell, scope) if isinstance(cell, exp.Expr) else cell for cell in row)
    return dict(zip(names, values, strict=False))


def _named(line: Line, columns: Sequence[str], alias: Sequence[str] = ()) -> Line:
    """With new names for its first columns, and for itself."""
    cells = line.cells
    if columns:
        pairs = zip([*columns, *list(cells)[len(columns) :]], cells.items(), strict=False)
        cells = {
            new: unknown_cell(new) if value in (UNKNOWN, unknown_cell(old)) else value for new, (old, value) in pairs
        }
    return line._replace(cells=cells, before={**line.before, alias[-1].lower(): cells} if alias else line.before)


def _paired(left: Line, right: Line) -> Line:
    cells = left.cells | {name: value for name, value in right.cells.items() if name not in left.cells}
    is_sure = left.is_sure and right.is_sure
    return Line(cells, {**right.before, **left.before}, is_sure, {**right.assumes, **left.assumes})


def _blank(line: Line, cell: Callable[[str], Any]) -> Line:
    def blanked(cells: Cells) -> Cells:
        return {name: cell(name) for name in cells}

    return Line(blanked(line.cells), {key: blanked(cells) for key, cells in line.before.items()}, is_sure=False)


def _exploded(line: Line, column: str) -> list[Line]:
    items = line.cells[column] if column in line.cells else None  # noqa: SIM401
    if not isinstance(items, list):
        return [line._replace(cells=line.cells | {column: items if is_partial(items) else unknown_cell(column)})]
    return [line._replace(cells=line.cells | {column: item}) for item in items]


def _is_total(tree: exp.Expr | None) -> bool:
    """An aggregate under a window or in a subquery leaves the rows as they are."""
    nodes = tree.dfs(prune=lambda node: isinstance(node, exp.Window | exp.Query)) if tree else ()
    return tree is None or any(isinstance(node, exp.AggFunc) for node in nodes)
