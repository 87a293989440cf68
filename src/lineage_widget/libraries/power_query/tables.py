"""Power Query's table functions, as verbs of the frame builder."""

from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.languages.m.values import Builtin, Function, Row, Table, Unknown, Value, derived_from, leaves
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, column_names, handlers
from lineage_widget.libraries.power_query.sources import Location
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import JoinKind, Opaque
from lineage_widget.plan.selectors import Star

_JOIN_KINDS: dict[str, JoinKind] = {
    "LeftOuter": "left", "RightOuter": "right", "FullOuter": "full", "LeftSemi": "semi", "LeftAnti": "anti",
    "RightSemi": "right", "RightAnti": "right",
}  # fmt: skip


def _column(name: str, op: int | None = None) -> Unknown:
    return Unknown((Ref((name,), op=op),))


def _copy(call: Call, name: str, source: str, op: int | None = None) -> Item:
    return Item(name, call.expr(_column(source, op), source))


def _copies(call: Call, names: Iterable[str]) -> list[Item]:
    return [_copy(call, name, name) for name in names]


def _formula(call: Call, *sources: str) -> Expr:
    """The call as a function of these columns."""
    return call.expr(list(map(_column, sources)))


def _select(table: Table, *items: Item | Star, rest: Expr | None = None) -> Table:
    return replace(table, frame=table.frame.select(*items, rest=rest), is_group=False)


def _with_columns(table: Table, items: Iterable[Item], dropped: Iterable[str] = ()) -> Table:
    """The table with `items` put in, and the `dropped` columns taken out."""
    gone = dict.fromkeys(dropped)
    table = replace(table, nested={name: inner for name, inner in table.nested.items() if name not in gone})
    return _select(table, Star().without(*gone).replacing(items))


def _with_nested(table: Table, name: str, inner: Table) -> Table:
    return replace(table, nested={**table.nested, name: inner})


def _filter(table: Table, condition: Condition) -> Table:
    if table.is_group:  # The condition picks among the rows of one group, and so is no filter of the step.
        condition = Condition(condition.expr, "key")
    return replace(table, frame=table.frame.filter(condition), is_group=False)


def _unchanged(call: Call) -> Value:
    """A function that changes no value's origin. A file stays a source, since it may still be navigated."""
    return call[0] if isinstance(call[0], Location) and call[0].kind == "file" else call.table()


def _change_any(call: Call) -> Table:
    """Only a run tells which columns get new values from their own, so each of them may."""
    if any(isinstance(argument, Function) for argument in call.arguments[1:3]):  # It may take them from the whole row.
        raise NotUnderstood
    deciding = Condition(call.expr(call.arguments[1:]), "key")
    return _select(_filter(call.table(), deciding), Star().mapped("derived"))


def _pick_columns(call: Call) -> Table:
    if (names := column_names(call[1])) is None:  # Only a run tells which columns stay, so each of them may.
        picked = Condition(call.expr(call[1]), "key")
        return _select(_filter(call.table(), picked), Star().some())
    if call.name == "Table.RemoveColumns":
        return _with_columns(call.table(), (), names)
    return _select(call.table(), *_copies(call, names))


def _rename_columns(call: Call) -> Table:
    pairs = {entry[0]: entry[1] for entry in call.entries(1)}
    if column_names(list(pairs.values())) is None:
        raise NotUnderstood
    table = call.table()
    nested = {pairs.get(name, name): inner for name, inner in table.nested.items()}
    table = replace(table, nested=nested, contents=tuple(pairs.get(name, name) for name in table.contents))
    return _select(table, Star().renamed(pairs.items()))


def _add_column(call: Call) -> Task[Table]:
    table, name = call.table(), call.text(1)
    value = yield call.apply(call[2], Row(table))
    if isinstance(value, Table | Location):
        table = _with_nested(table, name, call.evaluator.as_table(value, call.at))
    elif isinstance(value, dict) and not derived_from(value).outside:
        fields = (Item(field, call.expr(part, call[2])) for field, part in value.items())
        table = _with_nested(table, name, _select(table, *fields))
    elif derived_from(value).outside:
        value = [value, _column(STAR, call.sources.unit.add(Opaque()))]
    return _with_columns(table, [Item(name, call.expr(value, call[2]))])


def _transform_columns(call: Call) -> Task[Table]:
    if isinstance(call[1], Unknown):
        return _change_any(call)
    table, items = call.table(), []
    for name, function, *_ in call.entries(1):
        value = yield call.apply(function, table.nested.get(name) or _column(name))
        if isinstance(value, Table):
            table = _with_nested(table, name, value)
        text = f"{function.name}([{name}])" if isinstance(function, Builtin) else function
        items.append(Item(name, call.expr(value, text)))
    if call[2] is not None:  # It changes all the other columns.
        return _select(table, Star().mapped("derived").replacing(items))
    return _with_columns(table, items)


def _replace_value(call: Call) -> Task[Table]:
    if isinstance(call[4], Unknown):
        return _change_any(call)
    table, names, others = call.table(), call.names(4), []
    for argument in (call[1], call[2]):
        others.append((yield call.apply(argument, Row(table))) if isinstance(argument, Function) else argument)
    return _with_columns(table, (Item(name, call.expr([_column(name), others])) for name in names))


def _refill(call: Call) -> Table:
    """Each named column gets some new values from its own."""
    if isinstance(call[1], Unknown):
        return _change_any(call)
    names = [entry[0] for entry in call.entries(1)] if call.name == "Table.ReplaceErrorValues" else call.names(1)
    return _with_columns(call.table(), (Item(name, _formula(call, name)) for name in names))


def _split_column(call: Call) -> Table:
    source = call.text(1)
    count = min(call[3], 1000) if isinstance(call[3], int) else 2
    names = column_names(call[3]) or [f"{source}.{number + 1}" for number in range(count)]
    return _with_columns(call.table(), (Item(name, _formula(call, source)) for name in names), [source])


def _combine_to_record(call: Call) -> Table:
    table, name, sources = call.table(), call.text(1), call.names(2)
    return _with_columns(_with_nested(table, name, table), [Item(name, _formula(call, *sources))], sources)


def _combine_columns(call: Call) -> Table:
    sources = call.names(1)
    return _with_columns(call.table(), [Item(call.text(3), _formula(call, *sources))], sources)


def _add_from_columns(call: Call) -> Table:
    """A rank, or a cluster."""
    name, criteria = (call.text(1), call[2]) if call.name == "Table.AddRankColumn" else (call.text(2), call[1])
    if any(isinstance(leaf, Function) for leaf in leaves(criteria)):
        raise NotUnderstood
    sources = (leaf for leaf in leaves(criteria) if isinstance(leaf, str))
    return _with_columns(call.table(), [Item(name, _formula(call, *sources))])


def _select_rows(call: Call) -> Task[Value]:
    """Rows by a condition, or by count."""
    if call.name != "Table.SelectRows" and not isinstance(call[1], Function):
        rows = _unchanged(call)
        return _filter(rows, Condition(_formula(call), "clause")) if isinstance(rows, Table) else rows
    if isinstance(call[0], Location) and isinstance(call[1], Function) and call[0].is_listing:
        return call.sources.filter_listing(call[0], (yield _equalities(call, call[1])))
    table = call.table()
    value = yield call.apply(call[1], Row(table))
    return _filter(table, Condition(call.expr(derived_from(value), call[1])))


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
    """Columns, named or inside functions, decide which rows stay or their order."""
    table, keys = call.table(), []
    for leaf in leaves(call[1]):
        if isinstance(leaf, str):
            keys.append(_column(leaf))
        elif isinstance(leaf, Function):
            keys.append((yield call.apply(leaf, *[Row(table)] * len(leaf.node.value))))
    if not keys and call.name == "Table.Distinct" and not table.is_group:
        return replace(table, frame=table.frame.distinct())
    return _filter(table, Condition(call.expr(keys), "key"))


def _join_condition(call: Call, left: Table | None, right: Table) -> Expr:
    """With no `left`, its keys are columns of the operator's own input."""
    pairs = list(zip(call.names(1), call.names(3), strict=False))
    keys = [[_column(own, left.op if left else None), _column(other, right.op)] for own, other in pairs]
    return call.expr(keys, " and ".join(f"[{own}] = [{other}]" for own, other in pairs))


def _nested_join(call: Call) -> Table:
    left, right, name = call.table(), call.table(2), call.text(4)
    table = _filter(left, Condition(_join_condition(call, None, right)))
    kind = call[5].name.removeprefix("JoinKind.") if isinstance(call[5], Builtin) else "LeftOuter"
    if kind in _JOIN_KINDS:
        written = call.node.parts[3:4]
        title = written[0].value if written and written[0].kind == "name" else name
        text = f"{_JOIN_KINDS[kind].upper()} JOIN {title}"
        table = _filter(table, Condition(Expr(text, at=call.at), "clause"))
    return _with_columns(_with_nested(table, name, right), [Item(name, call.expr(None, name))])


def _join(call: Call) -> Table:
    left, right = call.table(), call.table(2)
    kind = _JOIN_KINDS.get(call[4].name.removeprefix("JoinKind."), "inner") if isinstance(call[4], Builtin) else "inner"
    shared = tuple(own for own, other in zip(call.names(1), call.names(3), strict=False) if own == other)
    frame = left.frame.join(right.frame, kind, _join_condition(call, left, right), shared)
    return Table(frame, {**left.nested, **right.nested})


def _expand(call: Call) -> Table:
    table, column = call.table(), call.text(1)
    inner, fields = table.nested.get(column), column_names(call[2])
    if fields is None:  # All of them, whatever they are.
        if inner:
            return _select(_with_columns(table, (), [column]), Star(), Star(op=inner.op))
        return _select(table, Star().without(column), rest=_formula(call, column))
    pairs = list(zip(fields if call[3] is None else call.names(3), fields, strict=False))
    if inner is None:
        if column in table.contents:  # The listing of a folder inside the folder.
            table = replace(table, contents=tuple(name for name, field in pairs if field in ("Content", "Data")))
        items = [Item(name, call.expr([_column(column)], f"[{column}][{field}]")) for name, field in pairs]
        return _with_columns(table, items, [column])
    table = _with_columns(table, [_copy(call, name, field, inner.op) for name, field in pairs], [column])
    deeper = {name: inner.nested[field] for name, field in pairs if field in inner.nested}
    return replace(table, nested={**table.nested, **deeper})


def _aggregate_column(call: Call) -> Task[Table]:
    table, column, items = call.table(), call.text(1), []
    inner = table.nested.get(column)
    for field, function, *name in call.entries(2):
        if not name or not isinstance(name[0], str):
            raise NotUnderstood
        value = yield call.apply(function, _column(field, inner.op) if inner else _column(column))
        items.append(Item(name[0], call.expr(derived_from(value, "aggregate", "raw"))))
    return _with_columns(table, items, [column])


def _combine(call: Call) -> Table:
    if not isinstance(call[0], list) or not call[0]:
        raise NotUnderstood
    parts = [call.evaluator.as_table(part, call.at) for part in call[0]]
    nested = {name: inner for part in parts for name, inner in part.nested.items()}
    table = Table(parts[0].frame.union(*(part.frame for part in parts[1:]), by_name=True), nested)
    names = column_names(call[1])
    return _select(table, *_copies(call, names)) if names else table


def _group(call: Call) -> Task[Table]:
    table, keys, nested = call.table(), call.names(1), {}
    items = _copies(call, keys)
    for name, function, *_ in call.entries(2):
        value = yield call.apply(function, replace(table, is_group=True))
        if isinstance(value, Table):
            nested[name], value = replace(value, is_group=False), None
        elif isinstance(value, Unknown):
            value = derived_from(value, "aggregate", "raw")
        items.append(Item(name, call.expr(value, function)))
    return Table(table.frame.group([_formula(call, *keys)], *items), nested)


def _pivot(call: Call) -> Table:
    table, key, source = call.table(), call.text(2), call.text(3)
    value = derived_from(_column(source), "aggregate", "aggregated") if call[4] else derived_from(_column(source))
    formula, names = call.expr(value, f"Table.Pivot([{key}], [{source}])"), column_names(call[1])
    return Table(table.frame.pivot([_formula(call, key)], [Star().without(key, source)], names, formula))


def _unpivot(call: Call) -> Table:
    table, names, label, name = call.table(), call.names(1), call.text(2), call.text(3)
    if call.name == "Table.Unpivot":
        return _with_columns(table, [Item(label, _formula(call)), Item(name, _formula(call, *names))], names)
    values = call.expr([_column(STAR, _with_columns(table, (), names).op)])
    frame = table.frame.unpivot(_copies(call, names), Item(label, _formula(call)), name, values)
    return replace(table, frame=frame, is_group=False)


def _from_values(call: Call) -> Value:
    """Records or lists from a file, as rows: the file's fields keep their names."""
    source = call[0][0] if isinstance(call[0], list) and len(call[0]) == 1 else call[0]
    if not isinstance(source, Location):
        raise NotUnderstood
    file = call.evaluator.as_table(source, call.at)
    if call.name != "Table.FromList":
        return file
    name = (column_names(call[2]) or ["Column1"])[0]
    return _select(Table(file.frame, {name: file}), Item(name, call.expr(None, name)))


FUNCTIONS: dict[str, Handler] = {
    **handlers(_unchanged, "Buffer StopFolding ReorderColumns TransformColumnTypes ReverseRows Repeat", "Table."),
    **handlers(_unchanged, "AddKey ReplaceKeys ExpandListColumn", "Table."),
    # A file's columns go by the names in its header, whether or not a step has promoted that yet.
    **handlers(_unchanged, "First Last SingleRow InsertRows PromoteHeaders", "Table."),
    **handlers(_select_rows, "FirstN LastN Skip RemoveFirstN RemoveLastN Range AlternateRows RemoveRows", "Table."),
    **handlers(_by_columns, "Sort Distinct Max Min MaxN MinN RemoveRowsWithErrors SelectRowsWithErrors", "Table."),
    **handlers(_refill, "FillDown FillUp ReplaceErrorValues", "Table."),
    **handlers(_expand, "ExpandTableColumn ExpandRecordColumn", "Table."),
    **handlers(_unpivot, "Unpivot UnpivotOtherColumns", "Table."),
    **handlers(_nested_join, "NestedJoin FuzzyNestedJoin AddJoinColumn", "Table."),
    **handlers(_join, "Join FuzzyJoin", "Table."),
    **handlers(_from_values, "FromList FromRecords", "Table."),
    **handlers(_pick_columns, "SelectColumns RemoveColumns", "Table."),
    "Table.RenameColumns": _rename_columns,
    "Table.AddColumn": _add_column,
    "Table.AddIndexColumn": lambda call: _with_columns(call.table(), [Item(call.text(1), _formula(call))]),
    "Table.DuplicateColumn": lambda call: _with_columns(call.table(), [_copy(call, call.text(2), call.text(1))]),
    "Table.TransformColumns": _transform_columns,
    "Table.ReplaceValue": _replace_value,
    "Table.SplitColumn": _split_column,
    "Table.CombineColumns": _combine_columns,
    "Table.SelectRows": _select_rows,
    "Table.AggregateTableColumn": _aggregate_column,
    "Table.Combine": _combine,
    **handlers(_group, "Group FuzzyGroup", "Table."),
    **handlers(_add_from_columns, "AddRankColumn AddFuzzyClusterColumn", "Table."),
    "Table.CombineColumnsToRecord": _combine_to_record,
    "Table.Pivot": _pivot,
    # A row for each column, with none of its values.
    "Table.Schema": lambda call: Table(call.table().frame.select(rest=Expr("", at=call.at))),
    "Value.ReplaceType": lambda call: call[0],
}
