"""The SQL inside DQL. Its references become plain names for the SQL engine, and nodes again in the plan.

`SELECT @metric(revenue) FROM ref("paid")` is read as `SELECT metric.revenue FROM ref.paid`.
"""

import re
from collections.abc import Container, Iterable

from msgspec.structs import replace

from lineage_widget.inputs.file import Settings
from lineage_widget.languages.sql.context import Temp
from lineage_widget.languages.sql.script import Script
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Ref
from lineage_widget.plan.operators import Alias, Opaque, Operator, Project, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.rewrite import map_exprs
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import UnitBuilder, Write
from lineage_widget.readers.dql.names import REF, identifier, node_name

_NAME = r"""\(\s*(?P<name>"[^"\n]+"|'[^'\n]+'|[^()"'\n]+(?:\([^()\n]*\))?)\s*\)"""
_REFERENCE = re.compile(
    r"""'(?:[^']|'')*'|"[\w ]*'[\w ']*"|(?:--|^[ \t]*//)[^\n]*|/\*.*?(?:\*/|\Z)"""
    rf"|(?P<jinja>\{{\{{\s*)?(?P<call>@(?:metric|dim|dimension|block|table|param)|(?<![\w.])ref)\s*{_NAME}"
    r"(?(jinja)\s*\}\})|\{\{\s*(?P<cell>[\w -]+?)\s*\}\}|(?<!\$)\{(?P<variable>\w+)\}",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_KINDS = {"@metric": "metric", "@dim": "dimension", "@dimension": "dimension", "@block": "block", "ref": REF}


def references(sql: str) -> list[Name]:
    """The blocks, models, metrics and dimensions that the text names."""
    return [name for match in _REFERENCE.finditer(sql) if (name := _referenced_node(match))]


class Queries:
    """Reads the queries of one file. The result of a named one can be used by those after it."""

    def __init__(self, unit: UnitBuilder, dialect: str | None, settings: Settings) -> None:
        self.unit = unit
        self.script = Script(unit, dialect, settings.params, masks=settings.masks)

    def read(
        self, sql: str, target: Name, at: SourceSpan, *, is_whole: bool, result: str = "", flat: bool = False
    ) -> None:
        """`is_whole`: the query gives all of the target's columns. `flat`: the text stands on one line of its file."""
        unit, context = self.unit, self.script.context
        stand_ins: dict[str, Name] = {}
        text = _REFERENCE.sub(lambda match: _stand_in(match, stand_ins, context.locals.temps), sql)
        scans = {key: unit.add(Scan(name)) for key, name in stand_ins.items()}
        first_op, first_write = len(unit.plan), len(unit.writes)
        lines = [at.line + (0 if flat else offset) for offset in range(text.count("\n") + 1)]
        context.reader = target
        op = self.script.run(text, lines=lines, cell=at.cell, file=at.file, model=target if is_whole else None)
        if result and op is not None:
            context.locals.temps[identifier(result).lower()] = Temp(result, op)
        if stand_ins:
            unit.plan[first_op:] = [_restore_references(operator, scans) for operator in unit.plan[first_op:]]
            self._keep_edges(target, first_write, stand_ins.values(), at)

    def group_metrics(self, target: Name, metrics: Iterable[Name], dimensions: Iterable[Name], at: SourceSpan) -> None:
        """A semantic block: the metrics' columns, grouped by the dimensions'."""
        unit = self.unit
        grouped = [unit.add(Project(unit.add(Scan(name)), (Star(),), distinct=True)) for name in dimensions]
        if inputs := [*grouped, *(unit.add(Scan(name)) for name in metrics)]:
            op = unit.add(Project(None, tuple(Star(op=source) for source in inputs)))
            unit.writes.append(Write("model", op, target, "all", at=at))

    def _keep_edges(self, target: Name, first_write: int, names: Iterable[Name], at: SourceSpan) -> None:
        """A reference is an edge even where the SQL around it cannot be read."""
        unit = self.unit
        roots = [op for write in unit.writes[first_write:] for op in (write.op, *write.idle)]
        used = (unit.plan[position] for position in Reach(tuple(unit.plan)).used(roots))
        read = {operator.table for operator in used if isinstance(operator, Scan)}
        if lost := tuple(unit.add(Scan(name)) for name in names if name not in read):
            unit.writes.append(Write("select", unit.add(Opaque(lost)), target, at=at, partial=True))


def _argument(match: re.Match[str]) -> str:
    return match["name"].strip().strip("\"'")


def _referenced_node(match: re.Match[str]) -> Name | None:
    kind = _KINDS.get((match["call"] or "").lower())
    return node_name(kind, _argument(match)) if kind else None


def _stand_in(match: re.Match[str], stand_ins: dict[str, Name], results: Container[str]) -> str:
    """Plain SQL for a reference, on as many lines."""
    if name := _referenced_node(match):
        kind, _, label = name.id.partition(":")
        text = f"{kind}.{identifier(label.rpartition('.')[2])}"
        while stand_ins.setdefault(text.lower(), name).id.lower() != name.id.lower():
            text += "_"
    elif match["call"]:
        text = _argument(match) if match["call"].lower() == "@table" else placeholder(identifier(_argument(match)))
    elif word := match["cell"] or match["variable"]:
        word = identifier(word)
        text = word if match["cell"] and word.lower() in results else placeholder(word)
    else:
        return match[0]
    return text + "\n" * match[0].count("\n")


def _restore_references(operator: Operator, scans: dict[str, int]) -> Operator:
    """Point an operator at the nodes that its stand-in names mean. `scans` has the Scan of each."""

    def restore_ref(ref: Ref) -> Ref:
        key = ".".join(ref.parts).lower()
        op = scans.get(key) if ref.op is None and key.startswith(("metric", "dimension")) else None
        return ref if op is None else replace(ref, parts=(STAR,), op=op)

    if isinstance(operator, Scan):
        key = operator.table.written or operator.table.id
        # The query still calls it by the name in the reference, whatever its node's id turns out to be.
        return Alias(scans[key], (key.partition(".")[2].rstrip("_"),)) if key in scans else operator
    return map_exprs(operator, lambda expr: replace(expr, refs=tuple(map(restore_ref, expr.refs))))
