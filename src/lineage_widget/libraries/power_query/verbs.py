"""The steps that Power Query's table functions are made of. Each keeps a table's facts about its columns true."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from lineage_widget.languages.m.choices import union
from lineage_widget.languages.m.values import Row, Source, Table, Unknown, Value
from lineage_widget.libraries.power_query.call import Call
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.selectors import Star


def column(name: str, op: int | None = None) -> Unknown:
    return Unknown((Ref((name,), op=op),))


def cell(call: Call, table: Table, name: str) -> Value:
    """What a function of one column is given."""
    is_nested = name in table.nested or (table.folder and name in table.contents)
    return (
        call.evaluator.field(Row(table), name, call.at)
        if is_nested
        else replace(column(name), stored=table.stored(name))
    )


def copy(call: Call, name: str, source: str, op: int | None = None) -> Item:
    return Item(name, call.expr(column(source, op), source))


def copies(call: Call, names: Iterable[str]) -> list[Item]:
    return [copy(call, name, name) for name in names]


def formula(call: Call, *sources: str) -> Expr:
    """The call as a function of these columns."""
    return call.expr(list(map(column, sources)))


def select(table: Table, *items: Item | Star, rest: Expr | None = None, names: Sequence[str] | None = None) -> Table:
    """`names` are the result's columns, where they are known and `items` do not list them."""
    listed = [item.name for item in items if isinstance(item, Item)]
    known = listed if len(listed) == len(items) and not rest else names
    frame = table.frame.select(*items, rest=rest)
    return replace(table, frame=frame, is_group=False, names=None if known is None else tuple(known))


def with_columns(table: Table, items: Iterable[Item], dropped: Sequence[str] = ()) -> Table:
    """The table with `items` put in, which take the place of the `dropped` columns."""
    items, names = list(items), None
    if table.names is not None:
        gone, had = set(dropped), set(table.names)
        new = [item.name for item in items if item.name in gone or item.name not in had]
        place = next((at for at, name in enumerate(table.names) if name in gone), len(table.names))
        names = [*table.names[:place], *new, *(name for name in table.names[place:] if name not in gone)]
    nested = {name: inner for name, inner in table.nested.items() if name not in dropped}
    table = replace(table, nested=nested, moved={**table.moved, **dict.fromkeys(item.name for item in items)})
    return select(table, Star().without(*dict.fromkeys(dropped)).replacing(items), names=names)


def rename(table: Table, pairs: Mapping[str, str]) -> Table:
    nested = {pairs.get(name, name): inner for name, inner in table.nested.items()}
    moved = {**table.moved, **{new: table.stored(old) for old, new in pairs.items()}}
    table = replace(table, nested=nested, moved=moved, contents=tuple(pairs.get(name, name) for name in table.contents))
    names = None if table.names is None else [pairs.get(name, name) for name in table.names]
    return select(table, Star().renamed(pairs.items()), names=names)


def with_nested(table: Table, name: str, inner: Table | None) -> Table:
    return replace(table, nested={**table.nested, name: inner}) if inner else table


def nested_rows(call: Call, table: Table, value: Value, shown: Value) -> Table | None:
    """The rows that a cell with this value expands to: a table, a record, or a list of either."""
    inner = []
    for part in value if isinstance(value, list) else [value]:
        if isinstance(part, Table | Source):
            member = part.member if isinstance(part, Source) else ""
            inner.append(replace(call.evaluator.as_table(part, call.at), is_group=False, member=member))
        elif isinstance(part, Row):
            inner.append(part.table)
        elif isinstance(part, dict):
            record = select(Table(table.frame), *(Item(name, call.expr(own, shown)) for name, own in part.items()))
            for name, own in part.items():
                if isinstance(own, Table | Source):
                    record = with_nested(record, name, call.evaluator.as_table(own, call.at))
            inner.append(record)
    return union(inner) if inner else None


def where(table: Table, condition: Condition) -> Table:
    if table.is_group:  # The condition picks among the rows of one group, and so is no filter of the step.
        condition = Condition(condition.expr, "key")
    return replace(table, frame=table.frame.filter(condition), is_group=False)


def decided_by(call: Call, table: Table, value: Value) -> Table:
    return where(table, Condition(call.expr(value), "key"))
