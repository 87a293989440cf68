"""A value that was collected from rows keeps its source when the code puts it into a formula or into SQL text."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from lineage_widget.plan.operators import Condition, Expr, Filter, Item, Join, Operator, Project, Ref, Star
from lineage_widget.spark.python.texts import unnumbered
from lineage_widget.spark.python.values import PLACEHOLDER

#: Gives the references behind the placeholder of this name.
Sources = Callable[[str], tuple[Ref, ...]]
_IN_LIST = re.compile(r"\bIN\s*\(?[^()]{0,200}$", re.IGNORECASE)


def with_sources(operator: Operator, sources: Sources) -> Operator:
    """The operator, with each of its expressions fed by what was pasted into it."""

    def decided(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(replace(one, expr=fed(one.expr, sources, is_condition=True)) for one in conditions)

    def item(one: Item) -> Item:
        return replace(one, name=unnumbered(one.name), expr=fed(one.expr, sources))

    match operator:
        case Project():
            items = (
                replace(one, replace=tuple(map(item, one.replace))) if isinstance(one, Star) else item(one)
                for one in operator.items
            )
            return replace(operator, items=tuple(items), conditions=decided(operator.conditions))
        case Filter():
            return replace(operator, conditions=decided(operator.conditions))
        case Join() if operator.on:
            return replace(operator, on=fed(operator.on, sources, is_condition=True))
    return operator


def fed(expr: Expr, sources: Sources, *, is_condition: bool = False) -> Expr:
    """In a condition only a list of keys counts. A value that is compared with is a watermark, and no source."""
    if "${" not in expr.text:
        return expr
    more = [
        ref
        for found in PLACEHOLDER.finditer(expr.text)
        if not is_condition or _IN_LIST.search(expr.text, max(found.start() - 210, 0), found.start())
        for ref in sources(found[1])
    ]
    own = [ref for ref in expr.refs if not (ref.parts and sources(ref.parts[-1][2:-1]) and "${" in ref.parts[-1])]
    if (text := unnumbered(expr.text)) != expr.text:
        own = [replace(ref, start=0, end=0) for ref in own]
    return replace(expr, text=text, refs=(*own, *dict.fromkeys(more)))
