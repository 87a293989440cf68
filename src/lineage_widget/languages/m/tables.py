"""M's table functions as operators of the Plan."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal

from lineage_widget.languages.m.call import Call, NotUnderstood
from lineage_widget.languages.m.values import (
    Builtin,
    Function,
    Row,
    Source,
    Table,
    Unknown,
    Value,
    as_text,
    column_names,
    computed,
    leaves,
    raised,
)
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query import connectors
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Filter, Join, Project, Union
from lineage_widget.plan.selectors import Star

_JOIN_KINDS: dict[str, Literal["inner", "left", "right", "full", "semi", "anti"]] = {
    "LeftOuter": "left", "RightOuter": "right", "FullOuter": "full", "LeftSemi": "semi", "LeftAnti": "anti",
    "RightSemi": "right", "RightAnti": "right",
}  # fmt: skip


def _column(name: str, op: int | None = None) -> Unknown:
    return Unknown((Ref((name,), op=op),))


def _columns(names: Iterable[str]) -> list[Unknown]:
    return [_column(name) for name in names]


def _copy(call: Call, name: str, source: str, op: int | None = None) -> Item:
    return Item(name, call.expr(_column(source, op), source))


def _projected(call: Call, table: Table, *items: Item | Star, conditions: Sequence[Condition] = ()) -> Table:
    return replace(table, op=call.evaluator.unit.add(Project(table.op, items, tuple(conditions))), is_current=False)


def _changed(call: Call, table: Table, items: Iterable[Item], dropped: Iterable[str] = ()) -> Table:
    """The table with these columns put in, and those taken out."""
    gone = tuple(dropped)
    table = replace(table, nested={name: inner for name, inner in table.nested.items() if name not in gone})
    return _projected(call, table, Star().without(*gone).replacing(items))


def _filtered(call: Call, table: Table, condition: Condition) -> Table:
    if table.is_current:  # It picks among the rows of one group, and so is no filter of the step.
        condition = Condition(condition.expr, "key")
    return replace(table, op=call.evaluator.unit.add(Filter(table.op, (condition,))), is_current=False)


def _text_of(function: Value) -> str | Function:
    return function if isinstance(function, Function) else ""


def _same(call: Call) -> Value:
    return call[0] if isinstance(call[0], Source) and call[0].kind == "file" else call.table()


def _some_columns(call: Call) -> Table:
    """Only a run tells which columns stay, so each of them may."""
    picked = Condition(call.expr(call[1]), "key")
    return _projected(call, call.table(), Star().some(), conditions=[picked])


def _any_changed(call: Call) -> Table:
    """Only a run tells which columns get new values from their own, so each of them may."""
    if any(isinstance(one, Function) for one in call.arguments[1:3]):  # It may take them from the whole row.
        raise NotUnderstood
    deciding = Condition(call.expr(call.arguments[1:]), "key")
    return _projected(call, call.table(), Star().mapped("derived"), conditions=[deciding])


def _schema(call: Call) -> Table:
    """A row for each column, with none of its values."""
    return Table(call.evaluator.unit.add(Project(call.table().op, (), rest=Expr("", at=call.at))))


def _select_columns(call: Call) -> Table:
    if column_names(call[1]) is None:
        return _some_columns(call)
    return _projected(call, call.table(), *(_copy(call, name, name) for name in call.names(1)))


def _remove_columns(call: Call) -> Table:
    if column_names(call[1]) is None:
        return _some_columns(call)
    return _changed(call, call.table(), (), call.names(1))


def _rename_columns(call: Call) -> Table:
    pairs = {entry[0]: entry[1] for entry in call.entries(1)}
    if column_names(list(pairs.values())) is None:
        raise NotUnderstood
    table = call.table()
    nested = {pairs.get(name, name): inner for name, inner in table.nested.items()}
    table = replace(table, nested=nested, contents=tuple(pairs.get(name, name) for name in table.contents))
    return _projected(call, table, Star().renamed(pairs.items()))


def _add_column(call: Call) -> Task[Table]:
    table, name = call.table(), call.text(1)
    value = yield call.apply(call[2], Row(table))
    if isinstance(value, Table | Source):
        table = replace(table, nested={**table.nested, name: call.evaluator.table(value, call.at)})
    elif isinstance(value, dict) and not computed(value).outside:
        fields = (Item(field, call.expr(one, _text_of(call[2]))) for field, one in value.items())
        table = replace(table, nested={**table.nested, name: _projected(call, table, *fields)})
    elif computed(value).outside:
        value = [value, _column(STAR, call.evaluator.opaque(()).op)]
    return _changed(call, table, [Item(name, call.expr(value, _text_of(call[2])))])


def _add_index(call: Call) -> Table:
    return _changed(call, call.table(), [Item(call.text(1), call.expr(None))])


def _duplicate_column(call: Call) -> Table:
    return _changed(call, call.table(), [_copy(call, call.text(2), call.text(1))])


def _transform_columns(call: Call) -> Task[Table]:
    if isinstance(call[1], Unknown):
        return _any_changed(call)
    table, items = call.table(), []
    for name, function, *_ in call.entries(1):
        value = yield call.apply(function, table.nested.get(name) or _column(name))
        if isinstance(value, Table):
            table = replace(table, nested={**table.nested, name: value})
        text = f"{function.name}([{name}])" if isinstance(function, Builtin) else _text_of(function)
        items.append(Item(name, call.expr(value, text)))
    if call[2] is not None:  # It changes all the other columns.
        return _projected(call, table, Star().mapped("derived").replacing(items))
    return _changed(call, table, items)


def _replace_value(call: Call) -> Task[Table]:
    if isinstance(call[4], Unknown):
        return _any_changed(call)
    table, names, others = call.table(), call.names(4), []
    for argument in (call[1], call[2]):
        others.append((yield call.apply(argument, Row(table))) if isinstance(argument, Function) else argument)
    return _changed(call, table, (Item(name, call.expr([_column(name), others])) for name in names))


def _rework(call: Call) -> Table:
    """Each named column gets some new values from its own."""
    if isinstance(call[1], Unknown):
        return _any_changed(call)
    names = [entry[0] for entry in call.entries(1)] if call.name == "Table.ReplaceErrorValues" else call.names(1)
    return _changed(call, call.table(), (Item(name, call.expr([_column(name)])) for name in names))


def _split_column(call: Call) -> Table:
    source = call.text(1)
    count = min(call[3], 1000) if isinstance(call[3], int) else 2
    names = column_names(call[3]) or [f"{source}.{number + 1}" for number in range(count)]
    return _changed(call, call.table(), (Item(name, call.expr([_column(source)])) for name in names), [source])


def _combine_columns(call: Call) -> Table:
    sources = call.names(1)
    return _changed(call, call.table(), [Item(call.text(3), call.expr(_columns(sources)))], sources)


def _combine_to_record(call: Call) -> Table:
    table, name, sources = call.table(), call.text(1), call.names(2)
    table = replace(table, nested={**table.nested, name: table})
    return _changed(call, table, [Item(name, call.expr(_columns(sources)))], sources)


def _add_from_columns(call: Call) -> Table:
    """A rank, or a cluster."""
    name, criteria = (call.text(1), call[2]) if call.name == "Table.AddRankColumn" else (call.text(2), call[1])
    if any(isinstance(leaf, Function) for leaf in leaves(criteria)):
        raise NotUnderstood
    sources = (leaf for leaf in leaves(criteria) if isinstance(leaf, str))
    return _changed(call, call.table(), [Item(name, call.expr(_columns(sources)))])


def _select_rows(call: Call) -> Task[Value]:
    if isinstance(call[0], Source) and isinstance(call[1], Function) and connectors.is_listing(call[0]):
        keys = yield _equalities(call, call[1])
        place = connectors.navigate(call.evaluator, call[0], keys)
        if call[0].kind != "folder":
            return place
        return replace(place, kind="folder", picked=as_text(keys.get("Name")) or call[0].picked)  # Still a listing.
    table = call.table()
    value = yield call.apply(call[1], Row(table))
    return _filtered(call, table, Condition(call.expr(computed(value), _text_of(call[1]))))


def _equalities(call: Call, function: Function) -> Task[dict[str, Value]]:
    """What `each [Name] = "a" and [Kind] = "Table"` asks of a row: the same as a key in navigation."""
    keys, pending = {}, [function.node.parts[0]]
    while pending:
        node = pending.pop()
        if node.kind == "operator" and node.value == "and":
            pending += node.parts
        elif node.kind == "operator" and node.value == "=" and node.parts[0].kind == "field":
            keys[node.parts[0].value] = yield call.evaluator.value(node.parts[1], function.scope)
    return keys


def _some_rows(call: Call) -> Task[Value]:
    """Rows by count, or for as long as a condition holds."""
    if isinstance(call[1], Function):
        return (yield from _select_rows(call))
    rows = _same(call)
    return _filtered(call, rows, Condition(call.expr(None), "clause")) if isinstance(rows, Table) else rows


def _by_columns(call: Call) -> Task[Table]:
    """Columns, named or inside functions, decide which rows stay or their order."""
    table, keys = call.table(), []
    for leaf in leaves(call[1]):
        if isinstance(leaf, str):
            keys.append(_column(leaf))
        elif isinstance(leaf, Function):
            keys.append((yield call.apply(leaf, *[Row(table)] * len(leaf.node.value))))
    if not keys and call.name == "Table.Distinct" and not table.is_current:
        return replace(table, op=call.evaluator.unit.add(Project(table.op, (Star(),), distinct=True)))
    return _filtered(call, table, Condition(call.expr(keys), "key"))


def _matched(call: Call, left: Table | None, right: Table) -> Expr:
    pairs = list(zip(call.names(1), call.names(3), strict=False))
    keys = [[_column(own, left.op if left else None), _column(other, right.op)] for own, other in pairs]
    return call.expr(keys, " and ".join(f"[{own}] = [{other}]" for own, other in pairs))


def _nested_join(call: Call) -> Table:
    left, right, name = call.table(), call.table(2), call.text(4)
    table = _filtered(call, left, Condition(_matched(call, None, right)))
    kind = call[5].name.removeprefix("JoinKind.") if isinstance(call[5], Builtin) else "LeftOuter"
    if kind in _JOIN_KINDS:
        written = call.node.parts[3:4]
        title = written[0].value if written and written[0].kind == "name" else name
        text = f"{_JOIN_KINDS[kind].upper()} JOIN {title}"
        table = _filtered(call, table, Condition(Expr(text, at=call.at), "clause"))
    table = replace(table, nested={**table.nested, name: right})
    return _changed(call, table, [Item(name, call.expr(None, name))])


def _join(call: Call) -> Table:
    left, right = call.table(), call.table(2)
    kind = _JOIN_KINDS.get(call[4].name.removeprefix("JoinKind."), "inner") if isinstance(call[4], Builtin) else "inner"
    shared = tuple(own for own, other in zip(call.names(1), call.names(3), strict=False) if own == other)
    join = Join(left.op, right.op, kind, _matched(call, left, right), shared)
    return Table(call.evaluator.unit.add(join), {**left.nested, **right.nested})


def _expand(call: Call) -> Table:
    table, column = call.table(), call.text(1)
    inner, fields = table.nested.get(column), column_names(call[2])
    if fields is None:  # All of them, whatever they are.
        rest = _changed(call, table, (), [column])
        if inner:
            return _projected(call, rest, Star(), Star(op=inner.op))
        project = Project(table.op, (Star().without(column),), rest=call.expr([_column(column)]))
        return replace(rest, op=call.evaluator.unit.add(project))
    pairs = list(zip(fields if call[3] is None else call.names(3), fields, strict=False))
    if inner is None:
        if column in table.contents:  # The listing of a folder inside the folder.
            table = replace(table, contents=tuple(name for name, field in pairs if field in ("Content", "Data")))
        items = [Item(name, call.expr([_column(column)], f"[{column}][{field}]")) for name, field in pairs]
        return _changed(call, table, items, [column])
    table = _changed(call, table, [_copy(call, name, field, inner.op) for name, field in pairs], [column])
    deeper = {name: inner.nested[field] for name, field in pairs if field in inner.nested}
    return replace(table, nested={**table.nested, **deeper})


def _aggregate_column(call: Call) -> Task[Table]:
    table, column, items = call.table(), call.text(1), []
    inner = table.nested.get(column)
    for field, function, *name in call.entries(2):
        if not name or not isinstance(name[0], str):
            raise NotUnderstood
        value = yield call.apply(function, _column(field, inner.op) if inner else _column(column))
        items.append(Item(name[0], call.expr(computed(value, "aggregate", "raw"))))
    return _changed(call, table, items, [column])


def _combine(call: Call) -> Table:
    if not isinstance(call[0], list) or not call[0]:
        raise NotUnderstood
    parts = [call.evaluator.table(part, call.at) for part in call[0]]
    nested = {name: inner for part in parts for name, inner in part.nested.items()}
    table = Table(call.evaluator.unit.add(Union(tuple(part.op for part in parts), by_name=True)), nested)
    names = column_names(call[1])
    return _projected(call, table, *(_copy(call, name, name) for name in names)) if names else table


def _group(call: Call) -> Task[Table]:
    table, keys, nested = call.table(), call.names(1), {}
    items = [_copy(call, key, key) for key in keys]
    for name, function, *_ in call.entries(2):
        value = yield call.apply(function, replace(table, is_current=True))
        if isinstance(value, Table):
            nested[name], value = replace(value, is_current=False), None
        elif isinstance(value, Unknown):
            value = replace(value, refs=raised(value.refs, "aggregate", "raw"), aggregate=True)
        items.append(Item(name, call.expr(value, _text_of(function))))
    conditions = [Condition(call.expr(_columns(keys)), "key")]
    return _projected(call, Table(table.op, nested), *items, conditions=conditions)


def _pivot(call: Call) -> Table:
    table, key, source = call.table(), call.text(2), call.text(3)
    value = computed(_column(source), "aggregate", "aggregated") if call[4] else computed(_column(source))
    formula, names = call.expr(value, f"Table.Pivot([{key}], [{source}])"), column_names(call[1])
    rest = Star().without(key, source)
    items: tuple[Item | Star, ...] = (rest, *(Item(name, formula) for name in names or ()))
    conditions = (Condition(call.expr([_column(key)]), "key"),)
    return Table(call.evaluator.unit.add(Project(table.op, items, conditions, rest=None if names else formula)))


def _unpivot(call: Call) -> Table:
    table, names, label, name = call.table(), call.names(1), call.text(2), call.text(3)
    if call.name == "Table.Unpivot":
        return _changed(call, table, [Item(label, call.expr(None)), Item(name, call.expr(_columns(names)))], names)
    values = call.expr([_column(STAR, _changed(call, table, (), names).op)])
    kept = (_copy(call, key, key) for key in names)
    return _projected(call, table, *kept, Item(label, call.expr(None)), Item(name, values))


def _from_values(call: Call) -> Value:
    """Records or lists from a file, as rows: the file's fields keep their names."""
    source = call[0][0] if isinstance(call[0], list) and len(call[0]) == 1 else call[0]
    if not isinstance(source, Source):
        raise NotUnderstood
    file = call.evaluator.table(source, call.at)
    if call.name != "Table.FromList":
        return file
    name = (column_names(call[2]) or ["Column1"])[0]
    return _projected(call, Table(file.op, {name: file}), Item(name, call.expr(None, name)))


def _named(handler: Callable[[Call], Value], names: str) -> dict[str, Callable[[Call], Value]]:
    return {f"Table.{name}": handler for name in names.split()}


FUNCTIONS: dict[str, Callable[[Call], Value]] = {
    **_named(_same, "Buffer StopFolding ReorderColumns TransformColumnTypes ReverseRows Repeat"),
    **_named(_same, "AddKey ReplaceKeys ExpandListColumn"),
    # A file's columns go by the names in its header, whether or not a step has promoted that yet.
    **_named(_same, "First Last SingleRow InsertRows PromoteHeaders"),
    **_named(_some_rows, "FirstN LastN Skip RemoveFirstN RemoveLastN Range AlternateRows RemoveRows"),
    **_named(_by_columns, "Sort Distinct Max Min MaxN MinN RemoveRowsWithErrors SelectRowsWithErrors"),
    **_named(_rework, "FillDown FillUp ReplaceErrorValues"),
    **_named(_expand, "ExpandTableColumn ExpandRecordColumn"),
    **_named(_unpivot, "Unpivot UnpivotOtherColumns"),
    **_named(_nested_join, "NestedJoin FuzzyNestedJoin AddJoinColumn"),
    **_named(_join, "Join FuzzyJoin"),
    **_named(_from_values, "FromList FromRecords"),
    "Table.SelectColumns": _select_columns,
    "Table.RemoveColumns": _remove_columns,
    "Table.RenameColumns": _rename_columns,
    "Table.AddColumn": _add_column,
    "Table.AddIndexColumn": _add_index,
    "Table.DuplicateColumn": _duplicate_column,
    "Table.TransformColumns": _transform_columns,
    "Table.ReplaceValue": _replace_value,
    "Table.SplitColumn": _split_column,
    "Table.CombineColumns": _combine_columns,
    "Table.SelectRows": _select_rows,
    "Table.AggregateTableColumn": _aggregate_column,
    "Table.Combine": _combine,
    **_named(_group, "Group FuzzyGroup"),
    **_named(_add_from_columns, "AddRankColumn AddFuzzyClusterColumn"),
    "Table.CombineColumnsToRecord": _combine_to_record,
    "Table.Pivot": _pivot,
    "Table.Schema": _schema,
    "Value.ReplaceType": lambda call: call[0],
}
