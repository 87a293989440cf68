"""Power Query's functions that make a table of lists and records."""

from collections.abc import Sequence

from msgspec.structs import replace

from lineage_widget.languages.m.choices import union
from lineage_widget.languages.m.values import (
    Function,
    Several,
    Source,
    Table,
    Unknown,
    Value,
    derived_from,
    holds,
    is_constant,
)
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, column_names, handlers
from lineage_widget.libraries.power_query.verbs import column, nested_rows, with_nested
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Item
from lineage_widget.plan.operators import Project
from lineage_widget.secrets.names import holds_secrets


def _table_of(call: Call, names: Sequence[str], cells: Sequence[Sequence[Value]]) -> Table:
    """Each column is fed by its own cells, which may hold rows."""
    unit, items = call.sources.unit, []
    for name, own in zip(names, cells, strict=False):
        is_file = len(own) == 1 and isinstance(own[0], Source) and not own[0].member
        whole = [column(STAR, call.evaluator.as_table(own[0], call.at).op)] if is_file else list(own)
        items.append(Item(name, call.expr(own[0] if len(own) == 1 and not is_file else whole, call.name)))
    table = Table(unit.frame(Project(None, tuple(items))), names=tuple(item.name for item in items))
    for name, own in zip(names, cells, strict=False):
        table = with_nested(table, name, nested_rows(call, table, list(own), call.name))
    typed = {name: list(own) for name, own in zip(names, cells, strict=False)}
    is_typed = len({*map(len, typed.values())}) == 1 and all(typed.values()) and is_constant(typed)
    return replace(table, typed=(table.op, typed)) if is_typed and not any(map(holds_secrets, typed)) else table


def _to_lists(call: Call) -> list[Value]:
    """A table of old and new names is often typed in, and then turned into pairs."""
    if not (isinstance(call[0], Table) and (cells := call[0].cells)):
        raise NotUnderstood
    return (
        list(cells.values()) if call.name == "Table.ToColumns" else list(map(list, zip(*cells.values(), strict=True)))
    )


def _names(value: Value, count: int) -> list[str]:
    """The names, a type that lists them, their number, or nothing."""
    if value is None or isinstance(value, int):
        return [f"Column{number + 1}" for number in range(min(value or count, 1000))]
    if (names := column_names(value)) is None:
        raise NotUnderstood
    return names


def _items(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value]


def _from_list(call: Call) -> Task[Table]:
    if call[1] is None and call[2] is None and holds(call[0], str):  # Commas in the texts tell how many columns.
        raise NotUnderstood
    names, items = _names(call[2], 1), _items(call[0])
    if len(names) > 1 and all(isinstance(item, dict) for item in items):  # With Record.FieldValues.
        return _from_cells(call, names, [list(item.values()) for item in items])
    if len(names) > 1 or isinstance(call[1], Function):
        if holds(items, Table, Source):
            raise NotUnderstood
        items = [derived_from([items, (yield call.data_in(call[1]))])]
    return _table_of(call, names, [items] * len(names))


def _from_cells(call: Call, names: Sequence[str], rows: Sequence[Sequence[Value]]) -> Table:
    call.evaluator.spend(len(names) * len(rows) // 10)
    return _table_of(call, names, [[row[at] for row in rows if at < len(row)] for at in range(len(names))])


def _from_rows(call: Call) -> Table:
    rows, given = (call[1], call[0]) if call.name == "#table" else (call[0], call[1])
    if isinstance(rows, Unknown) and not (rows.refs or rows.sources) and column_names(given):  # Typed in, and packed.
        rows = []
    if not isinstance(rows, list) or not all(isinstance(row, list) and not isinstance(row, Several) for row in rows):
        raise NotUnderstood
    return _from_cells(call, _names(given, max(map(len, rows), default=0)), rows)


def _from_columns(call: Call) -> Table:
    if not isinstance(call[0], list) or isinstance(call[0], Several):
        raise NotUnderstood
    return _table_of(call, _names(call[1], len(call[0])), list(map(_items, call[0])))


def _from_records(call: Call) -> Table:
    """Records from a file keep the names of their fields."""
    records = [item for item in _items(call[0]) if isinstance(item, dict)]
    tables = [call.evaluator.as_table(item, call.at) for item in _items(call[0]) if isinstance(item, Table | Source)]
    if len(records) + len(tables) != len(_items(call[0])) or not (records or tables):
        raise NotUnderstood
    if names := list(dict.fromkeys(name for record in records for name in record)):
        call.evaluator.spend(len(names) * len(records) // 10)
        tables.append(_table_of(call, names, [[own[name] for own in records if name in own] for name in names]))
    if not tables:
        raise NotUnderstood
    return union(tables)


def _from_value(call: Call) -> Table:
    """`Record.ToTable` has a row for each field."""
    if call.name == "Table.FromValue" and isinstance(call[0], Table):
        return call.table()
    if isinstance(call[0], dict):
        return _table_of(call, ["Name", "Value"], [[], list(call[0].values())])
    if call.name == "Table.FromValue" and not isinstance(call[0], Source) and call[1] is None:
        return _table_of(call, ["Value"], [_items(call[0])])
    if not isinstance(call[0], Source | Unknown):
        raise NotUnderstood
    return _table_of(call, ["Name", "Value"], [[call[0]], [call[0]]])


FUNCTIONS: dict[str, Handler] = {
    **handlers(_from_rows, "#table Table.FromRows"),
    **handlers(_from_value, "Table.FromValue Record.ToTable"),
    **handlers(_to_lists, "Table.ToRows Table.ToColumns"),
    "Table.FromList": _from_list,
    "Table.FromColumns": _from_columns,
    "Table.FromRecords": _from_records,
}
