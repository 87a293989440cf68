"""What the code pastes into SQL text: values that it has collected from rows, and names that cannot be listed."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from lineage_widget.languages.python.provenance import PLACEHOLDER
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.unlisted import UNLISTED, UnlistedNames
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Filter, Join, Operator, Project
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import UnitBuilder

#: Gives the references behind the placeholder of this name.
Sources = Callable[[str], tuple[Ref, ...]]
CALL = re.compile(r"\s*(?:exec|execute|call)\s+(?!immediate\b|sp_executesql\b)[\w\[`\"]", re.IGNORECASE)
_NAMES = rf"(?:\w+\.)?`?{UNLISTED.pattern}`?"
_SELECTED = re.compile(rf"((?:\bSELECT|\bDISTINCT|,)\s*(?:\w+\.)?)`?({UNLISTED.pattern})`?(?=\s*,|\s+FROM\b)", re.I)
_INTO = re.compile(rf"\(\s*{_NAMES}\s*\)(?=\s*SELECT\b)", re.I)
_MERGED = re.compile(
    rf"(SET)\s+{_NAMES}\s*=\s*{_NAMES}(?=\s*(?:WHEN\b|;|$))|(INSERT)\s*\(\s*{_NAMES}\s*\)\s*VALUES\s*\(\s*{_NAMES}\s*\)",
    re.I,
)


def with_stars(text: str, unlisted: UnlistedNames) -> str:
    """SQL in which `", ".join(df.columns)` has become a `*`, where SQL has one that means the same."""

    def in_select(found: re.Match[str]) -> str:
        facts = unlisted.facts(found[2]) or {}
        names = ", ".join(f"`{test.argument}`" for test in facts if test.kind == "is")
        is_plain = sum(test.kind != "is" for test in facts) == 1
        return found[0] if not is_plain else f"{found[1]}* EXCEPT ({names})" if names else f"{found[1]}*"

    def in_merge(found: re.Match[str]) -> str:
        is_all = all(len(unlisted.facts(names) or ()) == 1 for names in UNLISTED.findall(found[0]))
        return f"{found[1] or found[2]} *" + "\n" * found[0].count("\n") if is_all else found[0]

    if not UNLISTED.search(text):
        return text
    return _SELECTED.sub(in_select, _INTO.sub(" BY NAME", _MERGED.sub(in_merge, text)))


def pasted_arguments(builder: UnitBuilder, text: str, sources: Sources, at: SourceSpan) -> dict[str, int]:
    """For the call of a procedure, the operator of each placeholder that columns feed. They go into its body."""
    labels = dict.fromkeys(PLACEHOLDER.findall(text) if CALL.match(text) else ())
    values = (Item(label, Expr(label, refs, at)) for label in labels if (refs := sources(label)))
    return {value.name: builder.add(Project(None, (value,))) for value in values}


def with_sources(operator: Operator, sources: Sources) -> Operator:
    """The operator, with each of its expressions fed by what was pasted into it."""

    def feed_condition(condition: Condition) -> Condition:
        return replace(condition, expr=with_pasted_refs(condition.expr, sources))

    def feed_item(item: Item) -> Item:
        return replace(item, name=strip_serial_numbers(item.name), expr=with_pasted_refs(item.expr, sources))

    if isinstance(operator, Project):
        operator = replace(operator, items=map_items(operator.items, feed_item))
    if isinstance(operator, Project | Filter):
        return replace(operator, conditions=tuple(map(feed_condition, operator.conditions)))
    if isinstance(operator, Join) and operator.on:
        return replace(operator, on=with_pasted_refs(operator.on, sources))
    return operator


def map_items(items: tuple[Item | Star, ...], change: Callable[[Item], Item]) -> tuple[Item | Star, ...]:
    return tuple(item.map_replacements(change) if isinstance(item, Star) else change(item) for item in items)


def with_pasted_refs(expr: Expr, sources: Sources) -> Expr:
    """The expression, with the sources of the collected values in its text."""
    if not is_partial(expr.text):
        return expr
    more = [ref for label in PLACEHOLDER.findall(expr.text) for ref in sources(label)]
    own = [ref for ref in expr.refs if not (ref.parts and sources(ref.parts[-1][2:-1]) and is_partial(ref.parts[-1]))]
    if (text := strip_serial_numbers(expr.text)) != expr.text:
        own = [replace(ref, start=0, end=0) for ref in own]
    return replace(expr, text=text, refs=(*own, *dict.fromkeys(more)))
