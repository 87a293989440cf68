"""The general route: a function, or an argument, that no handler reads.

A function of plain values can use no more than those, so its result derives from them. One that is given a whole table,
row or file, or that reaches outside the query, is a gap, unless one of the lists here says what it takes.
"""

from lineage_widget.languages.m.values import (
    Builtin,
    Row,
    Source,
    Table,
    Unknown,
    Value,
    derived_from,
    holds,
    leaves,
    refs_in,
)
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query.call import Call
from lineage_widget.libraries.power_query.verbs import column, select
from lineage_widget.model.records import STAR
from lineage_widget.plan.selectors import Star

#: The namespaces of the standard library that reach no data. A function of any other is a connector.
LIBRARY = frozenset(
    """Table List Record Text Number Date DateTime DateTimeZone Time Duration Logical Binary BinaryFormat Value Type
    Function Splitter Combiner Replacer Comparer Character Lines Uri Json Expression Error Diagnostics Byte Int8
    Int16 Int32 Int64 Single Double Decimal Currency Percentage Guid Action Culture Cube Geography Geometry
    GeographyPoint GeometryPoint Variable FabricAI RowExpression ItemExpression SqlExpression Graph Module
    TimeZone""".split()  # noqa: SIM905
)
#: Of a table, these use only its rows.
ABOUT_ROWS = frozenset(
    """Table.RowCount Table.ApproximateRowCount Table.IsEmpty Table.MatchesAllRows Table.MatchesAnyRows List.Count
    List.IsEmpty""".split()  # noqa: SIM905
)
#: These use every column of a row or table, or all of a file.
WHOLE = frozenset(
    """Record.FieldValues Record.ToList Json.FromValue Value.Equals Text.FromBinary Lines.FromBinary Binary.ToText
    Binary.Length FabricAI.Prompt""".split()  # noqa: SIM905
)
#: These use only names and types.
ABOUT_SHAPE = frozenset(
    """Table.ColumnNames Table.ColumnCount Table.ColumnsOfType Table.HasColumns Table.Keys Record.FieldNames
    Record.FieldCount Record.HasFields Value.Type Value.Is Value.Metadata""".split()  # noqa: SIM905
)
#: These run code, which may read anything.
_RUNNING = ("Expression.Evaluate", "Value.NativeQuery", "Function.Invoke", "Function.InvokeAfter")
_COUNTING = frozenset(
    """List.Sum List.Average List.Count List.NonNullCount List.Product List.StandardDeviation List.Median
    List.Percentile Table.RowCount Table.ApproximateRowCount""".split()  # noqa: SIM905
)
_PICKING = frozenset({"List.Min", "List.Max", "List.Mode"})
_ABOUT_TABLES = frozenset(
    """IsDistinct Contains ContainsAll ContainsAny ToRows ToList ToColumns FirstValue PositionOf PositionOfAny
    TransformRows""".split()  # noqa: SIM905
)


def unknown_call(call: Call, function: Value) -> Task[Value]:
    evaluator, at, name = call.evaluator, call.at, call.name
    if name in ABOUT_SHAPE:
        return Unknown()
    is_table = isinstance(call[0], Table) or (isinstance(call[0], Source) and not call[0].member)
    first = call.table() if is_table else call[0]
    item = Row(first) if is_table else derived_from(evaluator.read_sources(call.arguments, at))
    given = yield call.data_in([first, *call.rest(1)], item)
    is_verb = name.startswith("Table.") and name not in ABOUT_ROWS and name.removeprefix("Table.") not in _ABOUT_TABLES
    if is_verb or name in ("#table", "Record.ToTable"):
        return evaluator.as_table(given, at, name)
    if name in ABOUT_ROWS and is_table:
        given.append(evaluator.gaps_under(first))
    elif name in WHOLE:
        given = [column(STAR, part.op) if isinstance(part, Table) else part for part in given]
    elif not isinstance(function, Builtin):
        return call.gap("A function that only a run gives", [function, given])
    elif (missing := evaluator.check_defined(function, at, given)) is not function:
        return missing
    elif name in _RUNNING or not _is_standard(name) or (name not in ABOUT_ROWS and _takes_stored_rows(call, given)):
        return call.gap(f"This use of {name}", given)
    if name in _COUNTING or name in _PICKING:
        return derived_from(given, "aggregate", "raw" if name in _PICKING else "aggregated")
    return derived_from(given)


def with_other_arguments(call: Call, result: Value) -> Task[Value]:
    """The handler's result, with a gap where an argument that it did not look at uses data."""
    others = [argument for position, argument in enumerate(call.arguments) if position not in call.taken]
    if not others or not refs_in(given := (yield call.data_in(others))):
        return result
    if not holds(result, Table, Source):
        return derived_from([result, given])
    table = call.evaluator.as_table(result, call.at)
    gap = call.expr(call.gap(f"An argument of {call.name}", given))
    return select(table, Star().mapped("copy", gap), names=table.names)


def _is_standard(name: str) -> bool:
    return name.startswith("#") or name.partition(".")[0] in LIBRARY


def _takes_stored_rows(call: Call, given: list[Value]) -> bool:
    tables = (leaf.table if isinstance(leaf, Row) else leaf for leaf in leaves(given))
    ops = [table.op for table in tables if isinstance(table, Table)]
    return bool(ops) and not call.evaluator.are_constant(*ops)
