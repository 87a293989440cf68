"""The methods of frames that pick, compute, rename and drop columns."""

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import Call, Either, Unknown, Value
from lineage_widget.libraries.core.frames.follow import follow
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.naming import name_of, named
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Columnar, sheet_of, term_of
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.terms import Term, choice, either
from lineage_widget.libraries.numpy import pick_rows, take_positions
from lineage_widget.libraries.polars import choices, functions
from lineage_widget.libraries.polars.expressions import (
    Context,
    Expr,
    Output,
    arguments,
    columns_in,
    merged,
    method,
    picking,
    renamed,
    whole,
)
from lineage_widget.libraries.polars.methods import choice_of, mapped, returned
from lineage_widget.libraries.polars.objects import UNNAMED, DataFrame, Series, evaluate, handles, put, select
from lineage_widget.libraries.polars.structs import struct
from lineage_widget.model.records import STAR

#: They do to each column what the method of an expression does.
EACH_COLUMN = words("sum mean median min max std var product quantile count null_count shift interpolate")


@handles("select select_seq")
def _select(frame: DataFrame, name: str, call: Call) -> Value:
    return frame.of(select(frame.sheet, arguments(frame.session, call)))


@handles("with_columns with_columns_seq with_column")
def _with_columns(frame: DataFrame, name: str, call: Call) -> Value:
    return frame.of(put(frame.sheet, evaluate(frame.sheet, arguments(frame.session, call))))


@handles(EACH_COLUMN)
def _each_column(frame: DataFrame, name: str, call: Call) -> Value:
    return frame.run("with_columns", picking(frame.session, choices.EVERYTHING).method(name, call))


@handles("fill_null fill_nan")
def _fill(frame: DataFrame, name: str, call: Call) -> Value:
    """A value fills only the columns of its own type, and so one from the data may or may not feed each."""
    every = picking(frame.session, choices.UNSURE if isinstance(call.first, Expr) else choices.EVERYTHING)
    return frame.run("with_columns", every.method(name, call))


@handles("cast")
def _cast(frame: DataFrame, name: str, call: Call) -> Value:
    given = call.first
    types = given.items() if isinstance(given, dict) else [(STAR, given)]
    session = frame.session
    return frame.run("with_columns", [picking(session, choice_of(session, own)).run(name, kind) for own, kind in types])


@handles("sum_horizontal mean_horizontal min_horizontal max_horizontal hash_rows fold to_struct")
def _across(frame: DataFrame, name: str, call: Call) -> Value:
    session, every = frame.session, picking(frame.session, choices.EVERYTHING)
    if name == "fold":
        expr = functions.function(session, "reduce", Call([call.first, every]))
    elif name.endswith("horizontal"):
        expr = renamed(columns_in(session, functions.function(session, name, Call([every]))), name.partition("_")[0])
    else:
        expr = renamed(struct(session, Call([every])), call.first if isinstance(call.first, str) else UNNAMED)
        expr = expr.run("hash") if name == "hash_rows" else expr
    return Series.of(select(frame.sheet, expr))


def without(sheet: Sheet, given: Value) -> Sheet:
    """A column that may or may not be dropped stays."""
    outputs = evaluate(sheet, picking(sheet.session, choice_of(sheet.session, given)))
    spelled = [name for name in leaves(given) if isinstance(name, str) and UNLISTED.fullmatch(name)]
    unsure = [output for output in outputs if output.doubt and not spelled]
    kept = sheet.drop([*spelled, *(output.name for output in outputs if not output.doubt)])
    return _in_doubt(kept, unsure)


def _in_doubt(sheet: Sheet, outputs: list[Output]) -> Sheet:
    doubts = {output.name: output.doubt for output in outputs if output.doubt and output.name in sheet.columns}
    unlisted = [(own.name, own.term.using(own.doubt)) for own in outputs if own.doubt and own.name not in doubts]
    return sheet.with_columns(unlisted).but(doubts={**sheet.doubts, **doubts})


@handles("drop")
def _drop(frame: DataFrame, name: str, call: Call) -> Value:
    given: list[Value] = [*call.args, *filter(None, [call.kwargs.get("columns")])]
    if call.is_unsure:
        frame.session.python.state.branches.mark_uncertain(given)
    return frame.of(without(frame.sheet, given))


def relabel(sheet: Sheet, labels: list[tuple[str, Value]]) -> Sheet:
    """Give some columns new names, all at once."""
    pairs = {}
    for old, label in labels:
        new, term = named(sheet, label, sheet.column(old))
        if not UNLISTED.fullmatch(old):
            sheet = sheet if name_of(sheet.session, label) is not None else sheet.with_columns([(old, term)])
            pairs[old] = new
        elif new != old:
            sheet = put(sheet.drop([old]), [Output(new, term)])
        elif sheet.session.texts.unlisted.respellings.get(old):
            why = "Columns that cannot be listed get new names, which are taken to be their old ones"
            sheet = sheet.doubted([old], why, "rename", remedy="Supply the source's columns.")
    return sheet.rename(pairs)


@handles("rename")
def _rename(frame: DataFrame, name: str, call: Call) -> Value:
    session, sheet, given = frame.session, frame.sheet, call.first
    if isinstance(given, dict):
        olds = [name_of(session, old) for old in given]
        pairs = [(old, new) for old, new in zip(olds, given.values(), strict=True) if old is not None]
        result = relabel(sheet, [(old, new) for old, new in pairs if sheet.may_have(old)])
        if len(pairs) == len(given) and not session.python.state.branches.is_uncertain(given):
            return frame.of(result)
    elif isinstance(given, Unknown) and not given.path:
        result = sheet
    else:
        return frame.of(relabel(sheet, [(old, session.invoke(given, old)) for old in sheet.all_names()]))
    return frame.of(result.doubted(result.all_names(), "Only a run tells which columns get new names", name))


def with_names(sheet: Sheet, labels: list[Value], *, are_all: bool = True) -> Sheet:
    """Name the first columns by their positions."""
    if labels[:1] == sheet.all_names()[:1] and sheet.rest and len(labels) == len(sheet.all_names()):
        return relabel(sheet, list(zip(sheet.all_names(), labels, strict=True)))
    if sheet.is_fixed:
        return relabel(sheet, list(zip(sheet.columns, labels, strict=False)))
    terms = sheet.by_position(len(labels))
    kept = sheet.bare() if are_all else sheet
    return kept.with_columns(named(sheet, label, term) for label, term in zip(labels, terms, strict=True))


@handles("__setitem__")
def _set(frame: DataFrame, name: str, call: Call) -> Value:
    """`frame.columns = names`, and `frame[row, column] = value`."""
    (key, value), session, sheet = call.args, frame.session, frame.sheet
    if key == "columns":
        frame.become(with_names(sheet, session.operations.iterate(value)))
    elif isinstance(key, tuple) and len(key) == 2 and (names := known_texts(key[1])):
        at, new = term_of(session, key[0]), term_of(session, value)
        frame.become(sheet.with_columns((own, choice(at, new, sheet.column(own))) for own in names))
    else:
        frame.become(sheet_of(session, frame.unknown("[] =", call)))
    return None


@handles("__getitem__ get_column to_series drop_in_place")
def _get(frame: DataFrame, name: str, call: Call) -> Value:
    key, rows = call.get(0, "name", "index", default=0), None
    if isinstance(key, tuple) and len(key) == 2 and not known_texts(key):
        rows, key = key
    elif name == "__getitem__" and (isinstance(key, int | slice | Columnar) or _are_numbers(key)):
        return frame.of(pick_rows(frame.sheet, key))
    sheet = frame.sheet if rows is None else pick_rows(frame.sheet, rows)
    is_position = isinstance(key, int | slice) or _are_numbers(key)
    if isinstance(key, slice) and all(end in sheet.columns for end in (key.start, key.stop)):
        key = slice(list(sheet.columns).index(key.start), list(sheet.columns).index(key.stop) + 1)
    picked = take_positions(sheet, key) if is_position else select(sheet, key)
    if name == "drop_in_place":
        frame.become(without(frame.sheet, key))
    if isinstance(key, list | tuple | slice | Expr):
        return frame.of(picked)
    return Series.of(picked).each() if isinstance(rows, int) else Series.of(picked)


def _are_numbers(key: Value) -> bool:
    return isinstance(key, list | tuple) and bool(key) and all(isinstance(own, int) for own in key)


@handles("with_row_index with_row_count")
def _with_row_index(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, label = frame.sheet, call.get(0, "name", default="index" if name.endswith("index") else "row_nr")
    index = sheet.only(*named(sheet, label, Term("row_index()", kind="number").given(sheet.rows.order)))
    return frame.of(index.beside(sheet))


@handles("insert_column replace_column")
def _insert_column(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, at = frame.sheet, call.get(0, "index")
    if name.startswith("replace"):
        old = take_positions(sheet, at)
        sheet = sheet.drop(old.columns) if sheet.is_fixed else without(sheet, Unknown("position"))
    names, result = list(sheet.columns), put(sheet, outputs := evaluate(sheet, call.get(1, "column")))
    if isinstance(at, int) and result.is_fixed:
        result = result.select([*names[:at], *(output.name for output in outputs), *names[at:]])
    frame.become(result)
    return frame


@handles("match_to_schema")
def _match_to_schema(frame: DataFrame, name: str, call: Call) -> Value:
    sheet = frame.sheet
    if not (isinstance(schema := call.first, dict) and (names := known_texts(list(schema)))):
        return frame.unknown(name, call)
    filling = call.kwargs.get("missing_columns")
    given = filling if isinstance(filling, dict) else {}
    missing = {
        own: given[own] if isinstance(given.get(own), Expr) else None for own in names if not sheet.may_have(own)
    }
    return frame.of(put(sheet, evaluate(sheet, arguments(frame.session, Call([], missing)))).select(names))


@handles("pipe map_batches pipe_with_schema")
def _pipe(frame: DataFrame, name: str, call: Call) -> Value:
    keywords = {key: value for key, value in call.kwargs.items() if key != "function" and name == "pipe"}
    more = [frame.run("collect_schema")] if name.endswith("schema") else call.args[1:]
    return frame.session.python.calls.call(call.get(0, "function"), Call([frame, *more], keywords))


@method("map_batches map rolling_map")
def _map_batches(expr: Expr, name: str, call: Call) -> Value:
    def series(sheet: Sheet, output: Output) -> Value:
        is_unlisted = UNLISTED.search(output.name)
        return Series.of(sheet.only(UNNAMED if is_unlisted else output.name, output.term))

    return mapped(expr, call, series, needs_order=name == "rolling_map")


def map_several(session: Session, call: Call) -> Expr:
    """`pl.map_batches` and `pl.map_groups`, whose function gets a list of series."""

    def step(context: Context, given: list[list[Output]]) -> list[Output]:
        series: list[Value] = [Series.of(context.sheet.only(UNNAMED, whole(output))) for output in given[0]]
        term = returned(follow(session, call.get(1, "function"), Call([series])))
        return [merged(given[0], term)] if series else []

    return Expr(session, step, (columns_in(session, call.get(0, "exprs")),))


@handles("map_columns")
def _map_columns(frame: DataFrame, name: str, call: Call) -> Value:
    given = columns_in(frame.session, call.get(0, "column_names"))
    return frame.run("with_columns", given.run("map_batches", call.get(1, "function")))


@handles("map_rows")
def _map_rows(frame: DataFrame, name: str, call: Call) -> Value:
    session = frame.session
    followed = follow(session, call.get(0, "function"), Call([frame.run("row", 0)]))
    options = [option for _, option in session.python.state.branches.options(followed.result)]
    rows = [option for option in options if isinstance(option, tuple)]
    if len(rows) < len(options) or len(set(map(len, rows))) != 1:
        return frame.of(frame.sheet.only("map", returned(followed)))
    tests = [term_of(session, followed.result).as_condition()] if isinstance(followed.result, Either) else []
    terms = [either(term_of(session, cell) for cell in cells).using(*tests) for cells in zip(*rows, strict=True)]
    named_terms = followed.complete({f"column_{at}": term for at, term in enumerate(terms)})
    return frame.of(frame.sheet.bare().with_columns(named_terms.items()))


@handles("alias rename", Series)
def _rename_series(series: Series, name: str, call: Call) -> Value:
    return series.evaluate(renamed(series.expr, call.first))


@handles("to_frame value_counts", Series)
def _to_frame(series: Series, name: str, call: Call) -> Value:
    if name == "value_counts":
        counts = series.expr.run("alias", series.name).method(name, call)
        rows = series.sheet.decided_by([series.term])
        return DataFrame.of(select(rows, counts)).run("unnest", series.name)
    return DataFrame.of(select(series.sheet, renamed(series.expr, call.first or series.name)))


@handles("set scatter zip_with", Series)
def _set_values(series: Series, name: str, call: Call) -> Value:
    where, other = (term_of(series.session, value) for value in (*call.values(), None, None)[:2])
    sheet = series.sheet.only(series.name, choice(where, other, series.term))
    if name == "scatter":
        series.become(sheet)
    return series.of(sheet)
