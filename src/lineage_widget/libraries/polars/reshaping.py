"""Turning columns into rows and rows into columns. Where the data names the new columns, they are one family."""

from dataclasses import replace

from lineage_widget.languages.python.contents import is_known, known_texts
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.frames.functions import reduced
from lineage_widget.libraries.core.frames.naming import name_of, named
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.terms import Term, compose, function_of, listed
from lineage_widget.libraries.polars.expressions import Context, Expr, Output, whole
from lineage_widget.libraries.polars.objects import Data, DataFrame, Series, evaluate, handles, put
from lineage_widget.libraries.polars.structs import fields_of
from lineage_widget.model.records import STAR


def _others(sheet: Sheet, *taken: list[Output]) -> list[Output]:
    return evaluate(sheet, STAR, (output.name for outputs in taken for output in outputs))


def _given(sheet: Sheet, value: Value) -> list[Output]:
    return [] if value is None else evaluate(sheet, value)


def _replaced(sheet: Sheet, new: list[tuple[Output, list[Output]]]) -> Sheet:
    """Each column gives way to some others. One that may not be meant stays beside them."""
    gone = [old.name for old, _ in new if not old.doubt]
    doubts = {old.name: old.doubt for old, _ in new if old.doubt and old.name in sheet.columns}
    kept = sheet.drop(gone).but(doubts={**sheet.doubts, **doubts})
    made = [output for _, outputs in new for output in outputs]
    family = [output for output in made if output.name == STAR]
    if family[1:]:
        made.append(family[0].then(compose(listed(map(whole, family)), "copy", "raw")))
    result, places = put(kept, made), {old.name: [own.name for own in outputs] for old, outputs in new}
    order = [own for name in sheet.columns for own in (name, *places.get(name, ()))]
    return result.but(columns={**dict.fromkeys(own for own in order if own in result.columns), **result.columns})


@handles("unpivot melt")
def _unpivot(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, is_old = frame.sheet, name == "melt"
    kept, given = _given(sheet, call.get(0 if is_old else -1, "index", "id_vars")), call.get(is_old, "on", "value_vars")
    stacked = _given(sheet, given) or _others(sheet, kept)
    label = named(sheet, call.get(2, "variable_name") or "variable", Term("column name", kind="text"))
    value = named(sheet, call.get(3, "value_name") or "value", compose(listed(map(whole, stacked)), "copy", "raw"))
    return frame.of(put(sheet.bare(), kept).with_columns([label, value]))


@handles("pivot")
def _pivot(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, session, given = frame.sheet, frame.session, call.kwargs
    spread, labels = _given(sheet, call.get(0, "on", "columns")), call.get(1, "on_columns")
    kept, values = _given(sheet, given.get("index")), _given(sheet, given.get("values"))
    kept, values = kept or _others(sheet, spread, values), values or _others(sheet, spread, kept)
    how, separator = given.get("aggregate_function"), name_of(session, given.get("separator", "_"))
    names = [str(label) for label in labels] if isinstance(labels, list | tuple) and is_known(labels) else [STAR]
    outputs: list[Output] = []
    for value in values:
        term = value.term
        if isinstance(how, Expr):
            term = compose(listed(map(whole, how.outputs(Context(sheet, inner=term)))), "aggregate", "raw")
        elif how in ("len", "count"):  # A count has no input but the column whose values it is spread over.
            term = reduced("count", compose(listed(map(whole, spread)), "copy", "raw"))
        elif how is not None:
            term = reduced(session.texts.of(how), term).given(sheet.rows.order if how in ("first", "last") else ())
        has_start = (values[1:] or given.get("column_naming") == "combine") and not UNLISTED.search(value.name)
        start = f"{value.name}{separator}" if has_start else ""
        outputs += (Output(start + own, whole(value.then(term))) for own in names)
    rows = sheet.decided_by(map(whole, [*kept, *spread])).bare()
    return frame.of(put(rows, [*kept, *outputs]))


@handles("to_dummies", DataFrame, Series)
def _to_dummies(frame: Data, name: str, call: Call) -> Value:
    sheet, separator = frame.sheet, name_of(frame.session, call.kwargs.get("separator", "_"))
    new = []
    for old in evaluate(sheet, call.get(0, "columns") or STAR):
        label = STAR if STAR in old.name else f"{old.name}{separator}{STAR}"
        new.append((old, [replace(old, name=label, term=function_of(name, [whole(old)]).typed("number"))]))
    return DataFrame.of(_replaced(sheet, new))


@handles("explode")
def _explode(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, outputs = frame.sheet, []
    for output in evaluate(sheet, [*call.args, *filter(None, [call.kwargs.get("columns")])]):
        outputs.append(
            output.then(replace(function_of(name, [output.term], exposure="raw"), fields=output.term.fields))
        )
    return frame.of(put(sheet.decided_by(map(whole, outputs)), outputs))


@handles("unnest")
def _unnest(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, separator = frame.sheet, known_texts(call.kwargs.get("separator"))
    given: Value = [*call.args, *filter(None, [call.kwargs.get("columns")])]
    if not given:  # Of the columns whose kinds are not known, any may be a struct.
        given = [own for own, term in sheet.columns.items() if term.fields]
        if not given:
            return frame.unknown(name, call)
    new = []
    for old in evaluate(sheet, given):
        start = old.name + separator[0] if separator else ""
        new.append((old, [replace(old, name=start + own, term=term) for own, term in fields_of(whole(old))]))
    return frame.of(_replaced(sheet, new))


@handles("transpose")
def _transpose(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, labels = frame.sheet, call.kwargs.get("column_names")
    keys = _given(sheet, labels) if isinstance(labels, str) else []
    values = compose(listed(map(whole, _others(sheet, keys))), "copy", "raw")
    names = [STAR] if keys else known_texts(labels) or [f"column_{STAR}" if labels is None else STAR]
    header = named(sheet, call.kwargs.get("header_name", "column"), Term("column name", kind="text"))
    columns = [header] * bool(call.kwargs.get("include_header")) + [(own, values) for own in names]
    return frame.of(sheet.decided_by(map(whole, keys)).bare().with_columns(columns))


@handles("describe")
def _describe(frame: DataFrame, name: str, call: Call) -> Value:
    described = frame.sheet.map(lambda _, term: function_of(name, [term], "aggregate", "raw"))
    return frame.of(described.only("statistic", Term("statistic", kind="text")).beside(described))


@handles("corr")
def _correlate(frame: DataFrame, name: str, call: Call) -> Value:
    term = reduced(name, frame.term)
    return frame.of(frame.sheet.map(lambda *_: term))
