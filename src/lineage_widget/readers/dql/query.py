"""The SQL inside DQL. Its references become plain names for the SQL engine, and nodes again in the plan.

`SELECT @metric(revenue) FROM ref("paid")` is read as `SELECT metric.revenue FROM ref.paid`.
"""

import re
from collections.abc import Container

from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Ref
from lineage_widget.plan.operators import Alias, Operator, Scan
from lineage_widget.plan.rewrite import map_exprs
from lineage_widget.readers.dql.names import REF, identifier, node_name

_NAME = r"""\(\s*(?P<name>"[^"\n]+"|'[^'\n]+'|[^()"'\n]+(?:\([^()\n]*\))?)\s*\)"""
_REFERENCE = re.compile(
    r"""'(?:[^']|'')*'|"[\w ]*'[\w ']*"|(?:--|^[ \t]*//)[^\n]*|/\*.*?(?:\*/|\Z)"""
    rf"|(?P<jinja>\{{\{{\s*)?(?P<call>@(?:metric|dim|dimension|block|table|param)|(?<![\w.])ref)\s*{_NAME}"
    r"(?(jinja)\s*\}\})|\{\{\s*(?P<cell>[\w -]+?)\s*\}\}|(?<!\$)\{(?P<variable>\w+)\}",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_KINDS = {"@metric": "metric", "@dim": "dimension", "@dimension": "dimension", "@block": "block", "ref": REF}


def with_stand_ins(sql: str, results: Container[str]) -> tuple[str, dict[str, Name]]:
    """Plain SQL on as many lines, and the node that each stand-in name means. `results` names the earlier queries."""
    stand_ins: dict[str, Name] = {}

    def stand_in(match: re.Match[str]) -> str:
        call, argument = (match["call"] or "").lower(), (match["name"] or "").strip().strip("\"'")
        if kind := _KINDS.get(call):
            name = node_name(kind, argument)
            text = f"{kind}.{identifier(name.id.partition(':')[2].rpartition('.')[2])}"
            while stand_ins.setdefault(text.lower(), name).id.lower() != name.id.lower():
                text += "_"
        elif call:
            text = argument if call == "@table" else placeholder(identifier(argument))
        elif word := identifier(match["cell"] or match["variable"] or ""):
            text = word if match["cell"] and word.lower() in results else placeholder(word)
        else:
            return match[0]
        return text + "\n" * match[0].count("\n")

    return _REFERENCE.sub(stand_in, sql), stand_ins


def restore_references(operator: Operator, scans: dict[str, int]) -> Operator:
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
