"""Power Query's table functions that pick, name, add and change columns."""

from msgspec.structs import replace

from lineage_widget.languages.m.values import (
    Builtin,
    Function,
    Row,
    Several,
    Source,
    Table,
    Unknown,
    Value,
    as_condition,
    holds,
    leaves,
    refs_in,
)
from lineage_widget.languages.trampoline import Task, gather
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, column_names, handlers
from lineage_widget.libraries.power_query.sources import Location
from lineage_widget.libraries.power_query.verbs import (
    cell,
    column,
    copies,
    copy,
    decided_by,
    formula,
    nested_rows,
    rename,
    select,
    with_columns,
    with_nested,
)
from lineage_widget.plan.expressions import Expr, Item
from lineage_widget.plan.selectors import Star

_CASES = ("Text.Lower", "Text.Upper", "Text.Proper")


class AllNames(Unknown, frozen=True, eq=False):
    """The names of all columns of a table that does not list them."""


def unchanged(call: Call) -> Value:
    """A function that changes no value's origin. A file stays a source, since it may still be navigated."""
    return call[0] if isinstance(call[0], Location) and call[0].kind == "file" else call.table()


def _promote_headers(call: Call) -> Value:
    """A file's columns go by the names in its header, whether or not a step has promoted that yet."""
    rows = unchanged(call)
    is_file = isinstance(rows, Source) or rows.origin is None or rows.origin.kind in ("file", "feed")
    if not is_file or (isinstance(rows, Table) and rows.names is not None):
        raise NotUnderstood
    return rows


def _listed_names(call: Call) -> Value:
    """The names say nothing about rows, so the table does not count as read."""
    names = call[0].names if isinstance(call[0], Table) else None
    if names is None:
        return AllNames() if call.name == "Table.ColumnNames" else Unknown()
    if call.name == "Table.HasColumns":
        return set(call.names(1)) <= set(names)
    return list(names) if call.name == "Table.ColumnNames" else len(names)


def _reorder(call: Call) -> Value:
    """The named columns share out among themselves the places that they have."""
    rows, order = unchanged(call), column_names(call[1])
    if not isinstance(rows, Table) or rows.names is None:
        return rows
    if order is None:
        return replace(rows, names=None)
    present = dict.fromkeys(name for name in order if name in rows.names)
    moved = iter(present)
    return replace(rows, names=tuple(next(moved, name) if name in present else name for name in rows.names))


def _pick_columns(call: Call) -> Table:
    if (names := column_names(call[1])) is None:  # A column that is used later must have stayed.
        table = replace(decided_by(call, call.table(), call[1]), names=None)
        if not isinstance(call[1], AllNames):
            call.sources.trimmed.add(table.op)
        return table
    if call.name == "Table.RemoveColumns":
        return with_columns(call.table(), (), names)
    return select(call.table(), *copies(call, names))


def _rename_columns(call: Call) -> Table:
    pairs = {entry[0]: entry[1] for entry in call.entries(1)}
    if column_names(list(pairs.values())) is None:
        raise NotUnderstood
    return rename(call.table(), pairs)


def _transform_names(call: Call) -> Task[Table]:
    table = call.table()
    if table.names is None and _changes_case(call[1]):  # Names compare without case.
        return table
    if table.names is None:
        raise NotUnderstood
    if call.name == "Table.PrefixColumns":
        return rename(table, {name: f"{call.text(1)}.{name}" for name in table.names})
    if (names := column_names((yield gather(call.apply(call[1], name) for name in table.names)))) is None:
        raise NotUnderstood
    return rename(table, dict(zip(table.names, names, strict=True)))


def _changes_case(function: Value) -> bool:
    if not isinstance(function, Function):
        return isinstance(function, Builtin) and function.name in _CASES
    body = function.node.parts[0]
    names = [part.value for part in body.parts if part.kind == "name"]
    return body.kind == "call" and len(names) == 2 and names[0] in _CASES and names[1] in function.node.value


def _put(call: Call, table: Table, name: str, value: Value, shown: Value) -> tuple[Table, Item]:
    """A cell's value as a column, which may hold rows."""
    return with_nested(table, name, nested_rows(call, table, value, shown)), Item(name, call.expr(value, shown))


def _add_column(call: Call) -> Task[Table]:
    table, name = call.table(), call.text(1)
    value = yield call.apply(call[2], Row(table))
    table, item = _put(call, table, name, value, call[2])
    table = with_columns(table, [item])
    return replace(table, moved={**table.moved, name: value.stored}) if isinstance(value, Unknown) else table


def _duplicate(call: Call) -> Table:
    table, source, name = call.table(), call.text(1), call.text(2)
    table = with_columns(with_nested(table, name, table.nested.get(source)), [copy(call, name, source)])
    return replace(table, moved={**table.moved, name: table.stored(source)})


def _change_any(call: Call, row: bool = False) -> Task[Table]:
    """Only a run tells which columns get new values from their own, so each of them may."""
    table = call.table()
    functions = [leaf for leaf in leaves(call.rest(1)) if isinstance(leaf, Function)]
    beside: Expr | None = None
    if refs_in(others := (yield call.data_in(functions, Row(table) if row else None))):
        is_certain = any(isinstance(argument, AllNames) for argument in call.arguments)
        beside = call.expr(others if is_certain else call.gap(f"Which columns {call.name} changes", others))
    return select(decided_by(call, table, call.rest(1)), Star().mapped("derived", beside), names=table.names)


def _is_open(value: Value) -> bool:
    return isinstance(value, Unknown | Several)


def _transform_columns(call: Call) -> Task[Table]:
    if _is_open(call[1]):
        return (yield from _change_any(call))
    table, items = call.table(), []
    for name, function, *_ in call.entries(1):
        value = yield call.apply(function, cell(call, table, name))
        text = f"{function.name}([{name}])" if isinstance(function, Builtin) else function
        table, item = _put(call, table, name, value, text)
        items.append(item)
    if call[2] is None:
        return with_columns(table, items)
    others = yield call.data_in(call[2])  # It changes all the other columns.
    changed = Star().mapped("derived", call.expr(others) if refs_in(others) else None)
    return select(table, changed.replacing(items), names=table.names)


def _replace_value(call: Call) -> Task[Table]:
    if _is_open(call[4]):
        return (yield from _change_any(call, row=True))
    table, names = call.table(), call.names(4)
    old, new = yield gather(call.data_in(call[position], Row(table)) for position in (1, 2))
    return with_columns(table, (Item(name, call.expr([column(name), as_condition(old), new])) for name in names))


def _refill(call: Call) -> Task[Table]:
    """Each named column gets some new values from its own."""
    if _is_open(call[1]):
        return (yield from _change_any(call))
    is_fill = call.name != "Table.ReplaceErrorValues"
    entries = [[name] for name in call.names(1)] if is_fill else call.entries(1)
    return with_columns(call.table(), (Item(name, call.expr([column(name), new])) for name, *new in entries))


def _split_column(call: Call) -> Table:
    source = call.text(1)
    if _is_open(call[3]):
        return select(
            with_columns(call.table(), (), [source]), Star(), rest=call.expr([column(source, call.table().op)])
        )
    count = min(call[3], 1000) if isinstance(call[3], int) else 2
    names = column_names(call[3]) or [f"{source}.{number + 1}" for number in range(count)]
    return with_columns(call.table(), (Item(name, formula(call, source)) for name in names), [source])


def _combine_to_record(call: Call) -> Table:
    table, name, sources = call.table(), call.text(1), call.names(2)
    return with_nested(with_columns(table, [Item(name, formula(call, *sources))], sources), name, table)


def _combine_columns(call: Call) -> Table:
    sources = call.names(1)
    return with_columns(call.table(), [Item(call.text(3), formula(call, *sources))], sources)


def _add_from_columns(call: Call) -> Table:
    """A cluster, or a rank, whose columns only give the order."""
    is_rank = call.name == "Table.AddRankColumn"
    name, criteria = (call.text(1), call[2]) if is_rank else (call.text(2), call[1])
    if holds(criteria, Function, Unknown):
        raise NotUnderstood
    sources = [column(leaf) for leaf in leaves(criteria) if isinstance(leaf, str)]
    return with_columns(call.table(), [Item(name, call.expr(as_condition(sources) if is_rank else sources))])


def _replace_type(call: Call) -> Value:
    """A table's new type names its columns by position."""
    table, names = call[0], column_names(call[1])
    if not isinstance(table, Table) or names is None or table.names is None:
        return table
    return rename(table, dict(zip(table.names, names, strict=False)))


#: These change no value's origin and drop no row.
HARMLESS = "Buffer StopFolding TransformColumnTypes ReverseRows Repeat AddKey ReplaceKeys ExpandListColumn ToRecords"
FUNCTIONS: dict[str, Handler] = {
    **handlers(unchanged, HARMLESS, "Table."),
    **handlers(_listed_names, "ColumnNames ColumnCount HasColumns", "Table."),
    **handlers(_refill, "FillDown FillUp ReplaceErrorValues", "Table."),
    **handlers(_pick_columns, "SelectColumns RemoveColumns", "Table."),
    **handlers(_transform_names, "TransformColumnNames PrefixColumns", "Table."),
    **handlers(_add_from_columns, "AddRankColumn AddFuzzyClusterColumn", "Table."),
    "Table.PromoteHeaders": _promote_headers,
    "Table.ReorderColumns": _reorder,
    "Table.RenameColumns": _rename_columns,
    "Table.AddColumn": _add_column,
    "Table.AddIndexColumn": lambda call: with_columns(call.table(), [Item(call.text(1), formula(call))]),
    "Table.DuplicateColumn": _duplicate,
    "Table.TransformColumns": _transform_columns,
    "Table.ReplaceValue": _replace_value,
    "Table.SplitColumn": _split_column,
    "Table.CombineColumns": _combine_columns,
    "Table.CombineColumnsToRecord": _combine_to_record,
    # A row for each column, with none of its values.
    "Table.Schema": lambda call: Table(call.table().frame.select(rest=Expr("", at=call.at))),
    "Value.ReplaceType": _replace_type,
}
