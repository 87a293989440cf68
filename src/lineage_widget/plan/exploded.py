"""Tell whether an `explode` without names takes an array or a map, by the names that later operators ask for.

Until then it gives `col`, with `key` and `value` as hidden columns, which would not outlast a `*`.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.plan.expressions import Item
from lineage_widget.plan.operators import Alias, Filter, Join, Operator, Project
from lineage_widget.plan.reach import tables_under
from lineage_widget.plan.selectors import Star, Without

_UNDECIDED = [("col", False), ("key", True), ("value", True)]


def settle_exploded(plan: list[Operator]) -> None:
    """Give `key` and `value` in place of `col` to each such operator that shows itself to take a map."""
    for index, op in enumerate(plan):
        if not isinstance(op, Project) or not any(isinstance(item, Item) and item.hidden for item in op.items):
            continue
        shape = [(item.name, item.hidden) if isinstance(item, Item) else None for item in op.items]
        start = next((at for at in range(len(shape)) if shape[at : at + 3] == _UNDECIDED), None)
        if start is not None and _takes_map(plan, index, len(shape) - 1 if all(shape) else None):
            entry = (replace(item, hidden=False) for item in op.items[start + 1 : start + 3] if isinstance(item, Item))
            plan[index] = replace(op, items=(*op.items[:start], *entry, *op.items[start + 3 :]))


def _takes_map(plan: Sequence[Operator], index: int, width: int | None) -> bool:
    """`width` is the number of its columns if it does."""
    holding, asked = {index}, set[str]()
    for position in range(index + 1, len(plan)):
        op = plan[position]
        if holding.isdisjoint(tables_under(op)):
            continue
        if isinstance(op, Alias) and op.columns:
            return len(op.columns) == width
        asked.update(name.lower() for name in _names(op))
        if not isinstance(op, Project) or any(isinstance(item, Star) for item in op.items):
            holding.add(position)
    return "col" not in asked and not asked.isdisjoint(("key", "value"))


def _names(op: Operator) -> Iterator[str]:
    exprs = [condition.expr for condition in op.conditions] if isinstance(op, Filter | Project) else []
    if isinstance(op, Join):
        yield from op.using
        exprs += [op.on] if op.on else []
    for item in op.items if isinstance(op, Project) else ():
        if isinstance(item, Item):
            exprs.append(item.expr)
            continue
        exprs += (new.expr for new in item.replacements)
        yield from (old for old, _ in item.renames)
        yield from (path[-1] for step in item.selectors if isinstance(step, Without) for path in step.paths)
    yield from (part for expr in exprs for ref in expr.refs for part in ref.parts[:2])
