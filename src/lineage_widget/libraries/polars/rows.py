"""The methods that pick and order rows, and those that hand rows and values to Python."""

from dataclasses import replace

from lineage_widget.languages.python.values import Call, Unknown, Value
from lineage_widget.libraries.core.frames.functions import row_count, words
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Cell, Stream, arguments_of
from lineage_widget.libraries.core.terms import Term, compose, function_of
from lineage_widget.libraries.numpy import Vector, pick_rows
from lineage_widget.libraries.polars.expressions import Expr, predicate
from lineage_widget.libraries.polars.objects import UNNAMED, Data, DataFrame, Series, handles, terms_of
from lineage_widget.libraries.polars.structs import python_value, struct_of

#: They change how polars runs, and no value.
UNCHANGING = words("lazy collect collect_async clone cache rechunk shrink_to_fit set_sorted inspect fetch")
#: They take rows by their positions.
SLICING = words("head tail limit slice sample reverse gather gather_every first last")


@handles(UNCHANGING)
def _same(frame: DataFrame, name: str, call: Call) -> Value:
    return frame.of(frame.sheet)


@handles(SLICING)
def _slice(frame: DataFrame, name: str, call: Call) -> Value:
    given = [value for value in call.values() if isinstance(value, Expr)]
    terms = [*terms_of(frame.sheet, [*given]), *(term for term in arguments_of(frame.session, call) if term.refs)]
    return frame.of(frame.sheet.decided_by(terms) if terms else frame.sheet)


@handles("clear", DataFrame, Series)
def _clear(frame: Data, name: str, call: Call) -> Value:
    return frame.of(frame.sheet.map(lambda _, term: Term("None", kind=term.kind)))


@handles("filter remove")
@handles("filter", Series)
def _filter(frame: Data, name: str, call: Call) -> Value:
    [mask] = terms_of(frame.sheet, predicate(frame.session, call))
    return frame.of(frame.sheet.where(compose(["~(", mask, ")"]) if name == "remove" else mask))


@handles("sort top_k bottom_k")
def _sort(frame: DataFrame, name: str, call: Call) -> Value:
    keys = [*call.args[name != "sort" :], call.kwargs.get("by")]
    terms = [term for term in terms_of(frame.sheet, keys) if term.refs]
    return frame.of(frame.sheet.decided_by(terms, "sort"))


@handles("unique drop_nulls drop_nans")
def _by_subset(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, subset = frame.sheet, call.get(0, "subset")
    terms = [sheet.across()] if subset is None else terms_of(sheet, subset)
    return frame.of(sheet.decided_by(terms) if name == "unique" else sheet.where(function_of(name, terms)))


@handles("drop_nulls drop_nans unique sort", Series)
def _by_own_values(series: Series, name: str, call: Call) -> Value:
    return series.of(series.sheet.decided_by([series.term], "sort" if name == "sort" else "key"))


@handles("is_duplicated is_unique")
def _mark_duplicates(frame: DataFrame, name: str, call: Call) -> Value:
    return Series.of(frame.sheet.only(UNNAMED, function_of(name, [frame.term]).typed("bool")))


@handles("n_unique equals is_sorted")
@handles("equals", Series)
def _summarize(frame: Data, name: str, call: Call) -> Value:
    terms = [frame.term, *arguments_of(frame.session, call)]
    if name != "equals" and call.first is not None:
        terms = terms_of(frame.sheet, call.first)
    return Cell(frame.session, function_of(name, terms, "aggregate", "aggregated"))


@handles(".height is_empty")
@handles("len is_empty", Series)
def _count_rows(frame: Data, name: str, call: Call) -> Value:
    return Cell(frame.session, replace(row_count(), rows=(frame.sheet.rows,)), "count")


def row_of(sheet: Sheet, is_named: Value) -> Value:
    columns = [(name, sheet.column(name)) for name in sheet.all_names()]
    if is_named:
        return python_value(sheet.session, struct_of(columns))
    if not sheet.is_fixed:
        why = "A row is taken apart by positions, which are not known"
        return Cell(sheet.session, sheet.doubted(sheet.all_names(), why, "position").across())
    return tuple(python_value(sheet.session, term, name) for name, term in columns)


@handles("row rows iter_rows to_dicts")
def _rows(frame: DataFrame, name: str, call: Call) -> Value:
    sheet = frame.sheet
    for mask in terms_of(sheet, call.kwargs.get("by_predicate")):
        sheet = sheet.where(mask)
    row = row_of(sheet, name == "to_dicts" or call.kwargs.get("named"))
    return row if name == "row" else Stream(row, frame)


@handles("item")
def _item(frame: DataFrame, name: str, call: Call) -> Value:
    return frame.run("__getitem__", (0, call.get(1, "column", default=0)))


@handles("__getitem__", Series)
def _get(series: Series, name: str, call: Call) -> Value:
    picked = series.of(pick_rows(series.sheet, call.first))
    return picked.each() if isinstance(call.first, int | Cell | Unknown) else picked


@handles("to_dict")
def _to_dict(frame: DataFrame, name: str, call: Call) -> Value:
    kind = Vector if call.get(0, "as_series") is False else Series
    return {own: kind.of(frame.series(own).sheet) for own in frame.sheet.all_names()}


@handles("get_columns iter_columns")
def _series(frame: DataFrame, name: str, call: Call) -> Value:
    return frame.items()


@handles("iter_slices collect_batches")
def _batches(frame: DataFrame, name: str, call: Call) -> Value:
    return Stream(frame.of(frame.sheet), frame)
