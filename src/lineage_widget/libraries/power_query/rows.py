"""Power Query's table functions that pick, order, group and turn rows."""

from msgspec.structs import replace

from lineage_widget.languages.m.values import Function, Row, Several, Table, Unknown, Value, derived_from, holds, leaves
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, column_names, handlers
from lineage_widget.libraries.power_query.columns import unchanged
from lineage_widget.libraries.power_query.sources import Location, chosen_by
from lineage_widget.libraries.power_query.verbs import (
    column,
    copies,
    decided_by,
    formula,
    nested_rows,
    select,
    where,
    with_columns,
)
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Item
from lineage_widget.plan.selectors import Star


def _select_rows(call: Call) -> Task[Value]:
    """Rows by a condition, or by count."""
    if call.name != "Table.SelectRows" and not isinstance(call[1], Function):
        rows, counts = unchanged(call), (yield call.data_in(call.rest(1)))
        if isinstance(rows, Location):
            return chosen_by(rows, counts)
        return decided_by(call, where(rows, Condition(formula(call), "clause")), counts)
    if isinstance(call[0], Location) and isinstance(call[1], Function) and call[0].is_listing:
        return call.sources.filter_listing(call[0], (yield _equalities(call, call[1])))
    table = call.table()
    value = yield call.apply(call[1], Row(table))
    return where(table, Condition(call.expr(derived_from(value), call[1])))


def _one_row(call: Call) -> Value:
    rows = unchanged(call)
    return replace(rows, is_row=True) if isinstance(rows, Table) else rows


def _equalities(call: Call, function: Function) -> Task[dict[str, Value]]:
    """What `each [Name] = "a" and [Kind] = "Table"` asks of a row: the same as a key in navigation."""
    keys, pending = {}, [function.node.parts[0]]
    while pending:
        node = pending.pop()
        if node.kind == "operator" and node.value == "and":
            pending += node.parts
        elif node.kind == "operator" and node.value == "=" and node.parts[0].kind == "field":
            keys[node.parts[0].value] = yield call.evaluator.evaluate(node.parts[1], function.scope)
    return keys


def _by_columns(call: Call) -> Task[Table]:
    """Columns, named or inside functions, decide which rows stay or their order. With none named, all do."""
    table = call.table()
    keys = [column(leaf) for leaf in leaves(call[1]) if isinstance(leaf, str)]
    keys += yield call.data_in([leaf for leaf in leaves(call.rest(1)) if not isinstance(leaf, str)], Row(table))
    if holds(call[1], Unknown):
        keys.append(call.gap(f"By which columns {call.name} goes", table))
    elif call[1] is None and call.name == "Table.Distinct" and not table.is_group:
        return replace(table, frame=table.frame.distinct())
    elif call[1] is None:
        keys.append(column(STAR))
    return replace(decided_by(call, table, keys), is_row=call.name in ("Table.Max", "Table.Min"))


def _matching_rows(call: Call) -> Table:
    """The rows that equal some records go."""
    if not isinstance(call[1], list) or not all(isinstance(record, dict) for record in call[1]):
        raise NotUnderstood
    return decided_by(call, call.table(), [call[1], [column(name) for record in call[1] for name in record]])


def _group(call: Call) -> Task[Table]:
    table, keys, nested = call.table(), call.names(1), {}
    items = copies(call, keys)
    for name, function, *_ in call.entries(2):
        value = yield call.apply(function, replace(table, is_group=True))
        if inner := nested_rows(call, table, value, function):
            nested[name] = inner
        if isinstance(value, Table):
            value = None
        elif isinstance(value, Unknown):
            value = derived_from(value, "aggregate", "raw")
        items.append(Item(name, call.expr(value, function)))
    frame = table.frame.group([formula(call, *keys)], *items)
    return Table(frame, nested, names=tuple(item.name for item in items))


def _pivot(call: Call) -> Task[Table]:
    table, key, source = call.table(), call.text(2), call.text(3)
    value = [column(source), (yield call.data_in(call[4]))]
    value = [derived_from(value, "aggregate", "aggregated") if call[4] else derived_from(value)]
    made, names = call.expr(value, f"Table.Pivot([{key}], [{source}])"), column_names(call[1])
    keys = call.expr([column(key), call[1]])
    kept = None if table.names is None else [name for name in table.names if name not in (key, source)]
    frame = table.frame.pivot([keys], [Star().without(key, source)], names, made)
    return Table(frame, names=None if kept is None or names is None else (*kept, *names))


def _unpivot(call: Call) -> Table:
    table, names, label, name = call.table(), call.names(1), call.text(2), call.text(3)
    if call.name == "Table.Unpivot":
        table = with_columns(table, [Item(label, formula(call)), Item(name, formula(call, *names))], names)
        order = table.names and (*(own for own in table.names if own not in (label, name)), label, name)
        return replace(table, names=order)
    values = call.expr([column(STAR, with_columns(table, (), names).op)])
    return select(table, *copies(call, names), Item(label, formula(call)), Item(name, values))


def _transform_rows(call: Call) -> Task[Value]:
    """A list with an item for each row."""
    value = yield call.apply(call[1], Row(table := call.table()))
    return Several([value]) if isinstance(value, list | dict | Table) else derived_from([value, table])


FUNCTIONS: dict[str, Handler] = {
    **handlers(_one_row, "First Last SingleRow", "Table."),
    **handlers(_select_rows, "FirstN LastN Skip RemoveFirstN RemoveLastN Range AlternateRows RemoveRows", "Table."),
    **handlers(_by_columns, "Sort Distinct Max Min MaxN MinN RemoveRowsWithErrors SelectRowsWithErrors", "Table."),
    **handlers(_unpivot, "Unpivot UnpivotOtherColumns", "Table."),
    **handlers(_group, "Group FuzzyGroup", "Table."),
    "Table.InsertRows": unchanged,
    "Table.SelectRows": _select_rows,
    "Table.RemoveMatchingRows": _matching_rows,
    "Table.TransformRows": _transform_rows,
    "Table.Pivot": _pivot,
}
