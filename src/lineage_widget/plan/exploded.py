"""Tell whether an `explode` without names takes an array or a map, by the names that later operators ask for.

Until then it gives `col`, with `key` and `value` as hidden columns, which would not outlast a `*`. Where no name
tells, the binder goes by the declared type of the column.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.plan.expressions import Item
from lineage_widget.plan.operators import Alias, Filter, Join, Operator, Project
from lineage_widget.plan.reach import tables_under
from lineage_widget.plan.selectors import Star, Without

_UNDECIDED = [("col", False), ("key", True), ("value", True)]


def settle_exploded(plan: list[Operator]) -> None:
    """Leave each such operator either `key` and `value`, or `col`, where it shows which it takes."""
    for index, op in enumerate(plan):
        if not isinstance(op, Project) or not any(isinstance(item, Item) and item.hidden for item in op.items):
            continue
        width = len(op.items) - 1 if all(isinstance(item, Item) for item in op.items) else None
        if (start := undecided_at(op)) is not None and (is_map := _takes_map(plan, index, width)) is not None:
            plan[index] = decided(op, start, is_map=is_map)


def undecided_at(op: Project) -> int | None:
    """The position of its item `col`, if it is such an operator."""
    shape = [(item.name, item.hidden) if isinstance(item, Item) else None for item in op.items]
    return next((at for at in range(len(shape)) if shape[at : at + 3] == _UNDECIDED), None)


def decided(op: Project, start: int, *, is_map: bool) -> Project:
    own = op.items[start + 1 : start + 3] if is_map else op.items[start : start + 1]
    shown = (replace(item, hidden=False) for item in own if isinstance(item, Item))
    return replace(op, items=(*op.items[:start], *shown, *op.items[start + 3 :]))


def _takes_map(plan: Sequence[Operator], index: int, width: int | None) -> bool | None:
    """`width` is the number of its columns if it does. None where nothing tells."""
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
    return None if asked.isdisjoint(("col", "key", "value")) else "col" not in asked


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
