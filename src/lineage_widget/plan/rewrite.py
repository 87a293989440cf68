"""Change the expressions of an operator that is already built."""

from collections.abc import Callable

from msgspec.structs import replace

from lineage_widget.plan.expressions import Expr, Item
from lineage_widget.plan.operators import Filter, Join, Operator, Project


def map_exprs(op: Operator, change: Callable[[Expr], Expr]) -> Operator:
    """The operator with `change` applied to its join condition, filters and named items. Selectors stay as they are."""
    if isinstance(op, Join) and op.on:
        return replace(op, on=change(op.on))
    if isinstance(op, Filter | Project):
        op = replace(op, conditions=tuple(replace(test, expr=change(test.expr)) for test in op.conditions))
    if isinstance(op, Project):
        items = tuple(replace(item, expr=change(item.expr)) if isinstance(item, Item) else item for item in op.items)
        return replace(op, items=items, rest=op.rest and change(op.rest))
    return op
