"""The DAX functions that give a table: which columns it has, what feeds each, and what decides its rows."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from lineage_widget.languages.dax.call import Call, Handler, as_table, text_of
from lineage_widget.languages.dax.syntax import Term
from lineage_widget.languages.dax.values import (
    Column,
    Flaw,
    Table,
    Use,
    Value,
    as_conditions,
    derived,
    inputs_of,
    picked,
)
from lineage_widget.languages.trampoline import Task, gather

_ROLLUPS = ("ROLLUP", "ROLLUPGROUP", "ROLLUPADDISSUBTOTAL")
_ORDERS = ("ORDERBY", "PARTITIONBY", "MATCHBY")
_PERIODS = ("WEEK", "MONTH", "QUARTER", "YEAR")
#: Each gives some of the rows of its first argument, a table or a column.
_SUBSETS = [
    *"CALCULATETABLE VALUES FILTERS KEEPFILTERS RELATEDTABLE NONVISUAL DATEADD DATESBETWEEN DATESINPERIOD".split(),  # noqa: SIM905
    *("PARALLELPERIOD", "SAMEPERIODLASTYEAR", "DATESWTD", "DATESMTD", "DATESQTD", "DATESYTD"),
    *(side + period for side in ("NEXT", "PREVIOUS") for period in ("DAY", *_PERIODS)),
]
_ENDS = [
    *(end + what for end in ("FIRST", "LAST") for what in ("DATE", "NONBLANK")),
    *(end + period for end in ("STARTOF", "ENDOF") for period in _PERIODS),
]


def _decided(table: Table, *deciders: Value) -> Table:
    return replace(table, rows=inputs_of(table.rows, *deciders))


def side_by_side(*tables: Table) -> Table:
    columns = dict.fromkeys(column for table in tables for column in table.columns)
    unlisted = dict.fromkeys(name for table in tables for name in table.unlisted)
    rows, rest = inputs_of(*(table.rows for table in tables)), inputs_of(*(table.rest for table in tables))
    return Table(tuple(columns), rows, tuple(unlisted), rest)


def _tables(call: Call) -> Task[list[Table]]:
    return gather(call.table(position) for position in range(len(call.arguments)))


def _subset(call: Call) -> Task[Table]:
    return _decided((yield call.table()), *(yield call.values(1)))


def _filter(position: int, call: Call) -> Task[Table]:
    """Counts stand before the table, and expressions for each of its rows after it."""
    table = yield call.table(position)
    return _decided(table, *(yield call.values(0, position)), *(yield call.values(position + 1, row=table)))


def _end(call: Call) -> Task[Table]:
    table = yield _filter(0, call)
    return Table(tuple(replace(own, inputs=picked(own)) for own in table.columns), picked(table.rows), rest=table.rest)


def _distinct(call: Call) -> Task[Table]:
    table = yield call.table()
    return _decided(table, table.all_inputs)


def _cross_join(call: Call) -> Task[Table]:
    """ALL with no argument only clears filters."""
    return side_by_side(*(yield _tables(call))) if call.arguments[0] else Table()


def _all_except(call: Call) -> Task[Table]:
    table, others = (yield call.table()), (yield call.values(1))
    gone = {own.name.lower() for own in others if isinstance(own, Column)}
    return _decided(
        replace(table, columns=tuple(own for own in table.columns if own.name.lower() not in gone)), *others
    )


def _generate(call: Call) -> Task[Table]:
    left = yield call.table()
    return side_by_side(left, (yield call.table(1, row=left)))


def _natural_join(call: Call) -> Task[Table]:
    """Columns of one name are the keys, and come out once."""
    left, right = (yield call.table()), (yield call.table(1))
    keys = [(own, other) for other in right.columns if (own := left.find(other.name))]
    shared = {other for _, other in keys}
    joined = side_by_side(left, replace(right, columns=tuple(own for own in right.columns if own not in shared)))
    return _decided(joined, *(column for pair in keys for column in pair))


def _by_position(call: Call, names: Table, tables: Sequence[Table]) -> Table:
    """The columns of `names`, each fed by the one at its position in each of the tables."""
    fitting = [own for own in tables if len(own.columns) == len(names.columns) and not (own.unlisted or own.rest)]
    lost = inputs_of(*(own.rest for own in tables))
    if any(own not in fitting and not own.rest for own in tables):
        lost += (Flaw("unsupported-dax", call.name, f"pairs by position, in {call.name}, columns that are not listed"),)
    columns = []
    for position, name in enumerate(names.columns):
        paired = [own.columns[position] for own in fitting]
        columns.append(replace(name, inputs=inputs_of(*paired, lost), is_named=any(own.is_named for own in paired)))
    return Table(tuple(columns), inputs_of(*(own.rows for own in tables)), rest=lost)


def _set_operation(call: Call) -> Task[Table]:
    tables = yield _tables(call)
    result = tables[0] if call.name == "EXCEPT" else _by_position(call, tables[0], tables)
    return result if call.name == "UNION" else _decided(result, *tables, *(own.all_inputs for own in tables))


def _treat_as(call: Call) -> Task[Table]:
    """The values stay the table's, under the names of the other columns."""
    table, *others = yield _tables(call)
    return _decided(_by_position(call, side_by_side(*others), [table]), *others)


def _list_columns(call: Call, arguments: Sequence[Sequence[Term]], row: Table) -> Task[tuple[Table, list[Column]]]:
    """The columns that stand alone, with the tables that filter them, and those that a text before them names."""
    keys, filters, named = list[Column](), list[Value](), list[Column]()
    pending = [(terms, False) for terms in reversed(arguments)]
    while pending:
        terms, is_rolled_up = pending.pop()
        if len(terms) == 1 and terms[0].kind == "call" and terms[0].value in _ROLLUPS:
            pending += [(inner, True) for inner in reversed(terms[0].parts)]
        elif (name := text_of(terms)) is not None and is_rolled_up:  # It says whether the row is a total.
            named.append(Column("", name, derived(*keys[-1:])))
        elif name is not None and pending:
            seen = replace(row, columns=(*row.columns, *named)) if call.name == "ADDCOLUMNS" else row
            named.append(Column("", name, inputs_of((yield call.evaluate(pending.pop()[0], seen)))))
        elif isinstance(value := (yield call.evaluate(terms, row)), Column):
            keys.append(replace(value, is_named=True))
        else:
            filters.append(value)
    return Table(tuple(keys), inputs_of(*filters)), named


def _project(call: Call) -> Task[Table]:
    has_table = call.name not in ("ROW", "SUMMARIZECOLUMNS")
    table = (yield call.table()) if has_table else Table()
    keys, named = yield _list_columns(call, call.arguments[has_table:], table)
    if call.name == "ADDCOLUMNS":
        return side_by_side(table, keys, Table(tuple(named)))
    if call.name == "SELECTCOLUMNS":  # Named and unnamed ones may alternate.
        names = [text_of(terms) for terms in call.arguments[1:]]
        is_named = [name is not None for at, name in enumerate(names) if not at or names[at - 1] is None]
        own, others = iter(named), iter(keys.columns)
        ordered = [column for flag in is_named if (column := next(own if flag else others, None))]
        return Table((*ordered, *own, *others), inputs_of(table.rows, keys.rows))
    return Table((*keys.columns, *named), inputs_of(table.rows, keys.rows, *keys.columns))


def _window(call: Call) -> Task[Value]:
    """Without a table, the rows are those of the columns that order and divide them."""
    clauses = [terms[0] for terms in call.arguments if terms and terms[0].kind == "call" and terms[0].value in _ORDERS]
    given = yield gather(call.evaluate(terms) for terms in call.arguments if not (terms and terms[0] in clauses))
    table = next((value for value in given if isinstance(value, Table)), None)
    keys = yield gather(call.evaluate(terms, table) for clause in clauses for terms in clause.parts)
    if call.name in ("RANK", "ROWNUMBER"):
        return derived(as_conditions(*given, *keys))
    return _decided(table or Table(tuple(key for key in keys if isinstance(key, Column))), *given, *keys)


def _series(name: str, call: Call) -> Task[Table]:
    inputs = derived(*(yield call.values()))
    if call.name == "CALENDARAUTO":
        inputs += picked(tuple(Use(*date) for date in call.reader.schema.dates))
    return Table((Column("", name, inputs),), inputs)


def _data_table(call: Call) -> Task[Table]:
    inputs = derived(*(yield call.values(-1)))
    return Table(tuple(Column("", name, inputs) for terms in call.arguments[:-1] if (name := text_of(terms))))


def _current_group(call: Call) -> Task[Table]:
    scope = call.scope
    while scope.row is None and scope.outer:
        scope = scope.outer
    table = scope.row or as_table(derived(*(yield call.values())), ())
    return replace(table, columns=tuple(replace(own, is_named=False) for own in table.columns), rows=())


def construct(call: Call) -> Task[Table]:
    """`{1, 2}` has the column Value, and `{(1, 2)}` has Value1 and Value2."""
    cells: dict[int, list[Value]] = {}
    for terms in call.arguments:
        is_row = len(terms) == 1 and terms[0].kind == "call" and not terms[0].value
        for position, cell in enumerate(terms[0].parts if is_row else [terms]):
            cells.setdefault(position, []).append((yield call.evaluate(cell)))
    names = ["Value"] if len(cells) == 1 else [f"Value{position + 1}" for position in cells]
    return Table(tuple(Column("", name, inputs_of(*own)) for name, own in zip(names, cells.values(), strict=True)))


FUNCTIONS: dict[str, Handler] = {
    **dict.fromkeys(_SUBSETS, _subset),
    **dict.fromkeys(_ENDS, _end),
    **dict.fromkeys(("TOPN", "SAMPLE"), partial(_filter, 1)),
    **dict.fromkeys(("CROSSJOIN", "ALL", "ALLSELECTED", "ALLNOBLANKROW"), _cross_join),
    **dict.fromkeys(("GENERATE", "GENERATEALL"), _generate),
    **dict.fromkeys(("NATURALINNERJOIN", "NATURALLEFTOUTERJOIN"), _natural_join),
    **dict.fromkeys(("UNION", "INTERSECT", "EXCEPT"), _set_operation),
    **dict.fromkeys(("ADDCOLUMNS", "SELECTCOLUMNS", "SUMMARIZE", "SUMMARIZECOLUMNS", "GROUPBY", "ROW"), _project),
    **dict.fromkeys(("WINDOW", "OFFSET", "INDEX", "RANK", "ROWNUMBER"), _window),
    **dict.fromkeys(("CALENDAR", "CALENDARAUTO"), partial(_series, "Date")),
    "GENERATESERIES": partial(_series, "Value"),
    "FILTER": partial(_filter, 0),
    "TOPNSKIP": partial(_filter, 2),
    "DISTINCT": _distinct,
    "ALLEXCEPT": _all_except,
    "TREATAS": _treat_as,
    "DATATABLE": _data_table,
    "CURRENTGROUP": _current_group,
}
