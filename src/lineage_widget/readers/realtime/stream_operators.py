"""The operators of an eventstream, each from the rows of its input nodes to its own."""

import re
from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from lineage_widget.inputs.json_documents import Object
from lineage_widget.model.records import Exposure
from lineage_widget.plan.expressions import Condition, Effect, Expr, Item, Ref, as_keys
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.selectors import Star

_WINDOW_END = "Window_End_Time"
_TOKEN = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'|\[[^\]]*\]|\"[^\"]*\"|\w+|\S", re.DOTALL)
_INTO = re.compile(r"\bINTO\s+(?:\[([^\]]*)\]|\"([^\"]*)\"|([\w-]+))", re.IGNORECASE)
#: What Stream Analytics adds to T-SQL, and what stands for it.
_AS_TSQL = {
    r"\bTIMESTAMP\s+BY\s+(?:\w+\s*\((?:[^()]|\([^()]*\))*\)|[\w.\[\]]+)(?:\s+OVER\s+\w+(?:\s*,\s*\w+)*)?": "",
    r"\b(?:Tumbling|Hopping|Sliding|Session|Snapshot)(?:Window)?\s*\((?:[^()]|\([^()]*\))*\)": "GETDATE()",
    r"\bSystem\.Timestamp\b(?:\s*\(\s*\))?": "GETDATE()",
    r"\bLIMIT\s+DURATION\s*\([^()]*\)": "",
}


class Node:
    """An operator with the rows of its inputs, by their names. `joined` has those of the joins' inputs too."""

    def __init__(self, entry: Object, inputs: Mapping[str, Frame], joined: Mapping[str, Frame]) -> None:
        self.settings, self.at, self.inputs, self._joined = entry.part("properties"), entry.span(), inputs, joined
        self.rows = next(iter(inputs.values()))

    def column(self, column: Object, effect: Effect = "copy", exposure: Exposure = "raw") -> Expr:
        name, side = column.text("columnName"), self._joined.get(column.text("node"))
        path = [step.text("field") for step in column.parts("columnPathSegments")]
        path = path or re.findall(r"[^.\[\]\"]+", column.text("columnPath"))
        ref = Ref(
            (name,),
            "derived" if path and effect == "copy" else effect,
            exposure,
            side.op if side else None,
            fields=tuple(path),
        )
        return Expr(".".join([name, *path]), (ref,) if name else (), self.at)

    def columns_in(self, value: object) -> Iterator[Expr]:
        if isinstance(value, Object) and "columnName" in value:
            yield self.column(value, "derived", "derived")
        for part in value.values() if isinstance(value, Object) else value if isinstance(value, list) else ():
            yield from self.columns_in(part)

    def formula(self, function: str, value: object) -> Expr:
        used = list(self.columns_in(value))
        return Expr(
            f"{function}({', '.join(own.text for own in used)})",
            tuple(ref for own in used for ref in own.refs),
            self.at,
        )


def _filter(node: Node) -> Frame:
    def condition(test: Object) -> Condition:
        text = f"{node.column(test.part('column')).text} {test.text('operatorType')} {test.part('value').text('value')}"
        return Condition(replace(node.formula("", test), text=text.strip()))

    return node.rows.filter(*map(condition, node.settings.parts("conditions")))


def _manage_fields(node: Node) -> Frame:
    items = []
    for entry in node.settings.parts("columns"):
        own, kind = entry.part("properties"), entry.text("type")
        expr = (
            node.column(own.part("column")) if kind == "Rename" else node.formula(own.text("functionName") or kind, own)
        )
        items.append(Item(entry.text("alias") or expr.text.rpartition(".")[2], expr))
    return node.rows.select(*items)


def _aggregate(node: Node) -> Frame:
    entries, items = node.settings.parts("aggregations"), []
    columns = [*node.settings.parts("groupBy"), *(own for entry in entries for own in entry.parts("partitionBy"))]
    keys = {expr.text.rpartition(".")[2]: expr for expr in map(node.column, columns)}
    for entry in entries:
        function = entry.text("aggregateFunction")
        value = node.column(
            entry.part("column"), "aggregate", "raw" if function in ("Minimum", "Maximum") else "aggregated"
        )
        expr = replace(value, text=f"{function}({value.text})", aggregate=True)
        items.append(Item(entry.text("alias") or f"{function}_{value.text}", expr))
    window = Item(_WINDOW_END, Expr("the end of the window", at=node.at))
    return node.rows.group(keys.values(), *(Item(name, expr) for name, expr in keys.items()), *items, window)


def _expand(node: Node) -> Frame:
    array = node.column(node.settings.part("column"), "derived")
    return node.rows.with_columns([Item(array.text.rpartition(".")[2], array)])


def _join(node: Node) -> Frame:
    left, right = [*node.inputs.values(), node.rows][:2]
    pairs = [(node.column(own.part("left")), node.column(own.part("right"))) for own in node.settings.parts("joinOn")]
    text = " AND ".join(f"{one.text} = {other.text}" for one, other in pairs)
    on = Expr(text, tuple(ref for one, other in pairs for ref in as_keys(one.refs, other.refs)), node.at)
    kind = node.settings.text("joinType").lower()
    return left.join(right, "left" if kind.startswith("left") else "inner", on).select(Star())


OPERATORS: dict[str, Callable[[Node], Frame]] = {
    "Filter": _filter,
    "ManageFields": _manage_fields,
    "Aggregate": _aggregate,
    "GroupBy": _aggregate,
    "Expand": _expand,
    "Join": _join,
    "Union": lambda node: node.rows.union(*[*node.inputs.values()][1:], by_name=True),
}


def sql_outputs(query: str) -> Iterator[tuple[str, str]]:
    """Each `SELECT ... INTO output` of a SQL operator: the output's name, and the query as T-SQL."""
    for pattern, stand_in in _AS_TSQL.items():
        query = re.sub(pattern, stand_in, query, flags=re.IGNORECASE)
    starts, depth, before = [], 0, ""
    for token in _TOKEN.finditer(query):
        word = token[0].upper()
        depth += (word == "(") - (word == ")")
        if word == "SELECT" and not depth and before not in ("UNION", "ALL"):
            starts.append(token.start())
        before = word
    for start, end in zip(starts, [*starts[1:], len(query)], strict=False):
        into = _INTO.search(query, start, end)
        yield "".join(into.groups("")) if into else "", query[: starts[0]] + _INTO.sub("", query[start:end])
