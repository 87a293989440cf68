"""Groups and windows: `groupby`, `resample`, `rolling`, `expanding` and `ewm`."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from lineage_widget.languages.python.contents import in_order
from lineage_widget.languages.python.values import Call, Function, Model, Unknown, Value
from lineage_widget.libraries.core.frames.functions import as_aggregate, reduced, row_count, words
from lineage_widget.libraries.core.frames.naming import name_of
from lineage_widget.libraries.core.frames.sheet import Key, Sheet, gap_term
from lineage_widget.libraries.core.frames.values import Cell, Columnar, arguments_of, term_of
from lineage_widget.libraries.core.session import LibraryObject
from lineage_widget.libraries.core.terms import Term, compose, function_of, method_of
from lineage_widget.libraries.pandas import plotting
from lineage_widget.libraries.pandas.applying import (
    aggregate,
    fields_of,
    function_name,
    pipe,
    run_function,
    with_fields,
)
from lineage_widget.libraries.pandas.computing import ORDERED, STATISTICS, numeric, windowed, without_settings
from lineage_widget.libraries.pandas.labels import Labels, terms_named, with_labels
from lineage_widget.libraries.pandas.objects import UNNAMED, DataFrame, Labelled, Record, Series, handles
from lineage_widget.libraries.pandas.rows import levels_named, reset_index

AGGREGATING = STATISTICS | words("first last idxmax idxmin unique")
#: They keep some rows of each group as they are.
PICKING = words("head tail nth sample take get_group")
_SPREADING = {
    "describe": ("count", "mean", "std", "min", "25%", "50%", "75%", "max"),
    "ohlc": ("open", "high", "low", "close"),
}
_WINDOWS = ("rolling", "expanding", "ewm")


class Grouper(Model):
    """`pd.Grouper`."""

    call: Call


def group_keys(frame: Labelled, by: Value, level: Value = None) -> list[Key]:
    session, sheet = frame.session, frame.sheet
    if by is None:
        return [Key(sheet.keys[at].name, sheet.key(at)) for at in levels_named(sheet, level)]
    keys = []
    for part in session.operations.iterate(by) if isinstance(by, list | tuple | Labels) else [by]:
        if isinstance(part, Grouper):
            given, period = part.call.kwargs, part.call.kwargs.get("freq")
            inner = group_keys(frame, part.call.get(0, "key"), given.get("level"))
            keys += (
                [Key(name, method_of(term, "floor", [term_of(session, period)])) for name, term in inner]
                if period
                else inner
            )
        elif isinstance(part, Columnar):
            keys.append(Key(part.name if isinstance(part, Series) and part.name != UNNAMED else None, part.term))
        elif isinstance(part, Function | dict):
            keys.append(Key(None, term_of(session, frame.series(frame.index()).run("map", part))))
        else:
            keys += [Key(name_of(session, part), term) for term in terms_named(sheet, part)]
    return keys


class Grouped(LibraryObject):
    """Rows in groups, with the columns that the code has picked of them."""

    source: Labelled
    keys: Sequence[Key]
    selection: Value = None
    as_index: bool = True
    #: Whether `apply` puts the keys in front of the index.
    adds_keys: bool = True

    @property
    def ops(self) -> tuple[int, ...]:
        return self.source.ops

    @property
    def values(self) -> Labelled:
        """What is aggregated."""
        if self.selection is not None and isinstance(picked := self.source.item(self.selection), Labelled):
            return picked
        sheet = self.source.sheet
        named = (
            name
            for name, term in self.keys
            if name and sheet.may_have(name) and sheet.column(name).sources == term.sources
        )
        return self.source if self.source.is_flat else self.source.of(sheet.drop(named))

    @property
    def key_terms(self) -> list[Term]:
        return [key.term for key in self.keys]

    def attribute(self, name: str) -> Value:
        if name == "plot":
            return plotting.Plotter(self.values, self.keys)
        return Unknown(name) if name in ("ngroups", "groups", "indices") else self.item(name)

    def item(self, key: Value) -> Value:
        return replace(self, selection=list(key) if isinstance(key, tuple) else key)

    def each(self) -> Value:
        cells = tuple(Cell(self.session, term, name or "value") for name, term in self.keys)
        rows = self.source if self.selection is None else self.values
        return cells[0] if len(cells) == 1 else cells, rows.of(rows.sheet.decided_by(self.key_terms))

    def result(self, columns: Sheet, *, is_flat: bool) -> Labelled:
        """One row for each group, with these columns."""
        sheet = with_fields(self.source.sheet.grouped(self.keys), columns)
        if self.as_index:
            return (Series if is_flat else DataFrame).of(sheet)
        return DataFrame.of(reset_index(sheet))

    def reduce(self, compute: Callable[[Series], Term], call: Call | None = None) -> Labelled:
        values = self.values
        sheet = numeric(values.sheet, call or Call()).map(lambda name, term: compute(values.series(term, name)))
        return self.result(sheet, is_flat=values.is_flat)

    def spread(self, compute: Callable[[Series], Term]) -> Labelled:
        """A value for each row."""
        values = self.values
        return values.of(values.sheet.map(lambda name, term: compute(values.series(term, name))))

    def method(self, name: str, call: Call) -> Value:
        session, source, keys = self.session, self.source, self.key_terms
        sheet, how = source.sheet, call.get(0, "func")
        if name in AGGREGATING:
            return self.reduce(
                lambda series: aggregate(series, name, Call([name, *call.args], without_settings(call).kwargs)), call
            )
        if name in ORDERED or name in ("rank", "fillna"):
            return self.spread(lambda series: windowed(sheet, series.term, name, call, keys))
        if name in PICKING or name == "filter":
            rows = source if self.selection is None else self.values
            tests = [run_function(source, call, rows).term()] if name == "filter" else []
            return rows.of(rows.sheet.decided_by([*keys, *tests]))
        if name in _WINDOWS:
            return Window(session, source, self.keys, self.selection, spec=(name, call))
        match name:
            case "agg" | "aggregate":
                return self._aggregate(call)
            case "size":
                label = (
                    "size" if not self.as_index else self.values.name if isinstance(self.values, Series) else UNNAMED
                )
                return self.result(sheet.only(label, row_count()), is_flat=True)
            case "cumcount" | "ngroup":
                return source.series(Term(f"{name}()").over(keys, sheet.rows.order if name == "cumcount" else ()))
            case "transform" if how in ("cumcount", "ngroup") or (
                isinstance(how, str) and (how in ORDERED or how == "rank")
            ):
                return self.method(str(how), call.without_first())
            case "transform" if how == "size":
                counts = row_count().over(keys)
                return source.series(counts, self.values.name if isinstance(self.values, Series) else UNNAMED)
            case "transform":
                return self.spread(lambda series: self._transform(series, call).over(keys))
            case "apply" | "progress_apply":
                return self._apply(call)
            case "pipe":
                return pipe(self, session, call)
            case "resample":
                return replace(self, keys=[*self.keys, *_periods(source, call)])
            case "value_counts" | "nlargest" | "nsmallest":
                inner = self.values.method(name, call)
                return self._under_keys(inner, counts=name == "value_counts") if isinstance(inner, Labelled) else inner
            case "describe" | "ohlc":
                return self._aggregate_each(
                    [(own, lambda series: reduced("max", series.term).called(name)) for own in _SPREADING[name]]
                )
            case "asfreq" | "nearest":
                return self.reduce(lambda series: series.term)
            case "plot" | "hist" | "boxplot":
                return plotting.draw(self.values, name, call, self.keys)
        why = f"The method {name!r} of a group is not understood"
        return self.reduce(lambda series: gap_term(session, why, name, self.values.term, *arguments_of(session, call)))

    def _transform(self, series: Series, call: Call) -> Term:
        how = call.get(0, "func")
        return run_function(series, call, series).term() if isinstance(how, Function) else aggregate(series, how, call)

    def _under_keys(self, inner: Labelled, *, counts: bool = False) -> Labelled:
        """What a function has made of each group's rows, with the keys in front of its index."""
        sheet = inner.sheet.decided_by(self.key_terms)
        if not (self.adds_keys or counts) or not (self.as_index or counts):
            return inner.of(sheet)
        sheet = sheet.but(keys=(*self.keys, *(sheet.keys or [Key(None, Term("index"))])))
        return inner.of(sheet) if self.as_index else DataFrame.of(reset_index(sheet))

    def _apply(self, call: Call) -> Value:
        rows = self.values if self.selection is not None or call.kwargs.get("include_groups") is False else self.source
        followed = run_function(rows, call, rows.of(rows.sheet))
        if fields := fields_of(followed, (Record,)):
            return self.result(fields.map(lambda _, term: as_aggregate(term)), is_flat=False)
        options = [
            option for _, option in self.session.python.state.branches.options(followed.result) if option is not None
        ]
        if options and all(isinstance(option, DataFrame | Series) for option in options):
            inner = options[0].merge(options, True) if isinstance(options[0], Model) and options[1:] else options[0]
            assert isinstance(inner, Labelled)
            old = {rows.sheet.column(name).text for name in rows.sheet.all_names()}

            def within_group(name: str, term: Term) -> Term | None:
                is_kept = term.text in old or all(ref.effect == "copy" for ref in term.refs)
                return None if is_kept and term.refs else term.over(self.key_terms)

            sheet = inner.sheet.map(within_group)
            return self._under_keys(inner.of(sheet))
        label = rows.name if isinstance(rows, Series) else UNNAMED
        return self.result(rows.sheet.only(label, as_aggregate(followed.term())), is_flat=True)

    def _aggregate_each(self, functions: Sequence[tuple[str, Callable[[Series], Term]]]) -> Labelled:
        values = self.values
        sheet = values.sheet
        columns: list[tuple[Value, Term]] = [
            (
                own if values.is_flat else (sheet.labels.get(name, name), own),
                compute(values.series(sheet.column(name), name)),
            )
            for name in sheet.columns
            for own, compute in functions
        ]
        if sheet.rest:
            why = "Columns that cannot be listed get new names"
            others = gap_term(self.session, why, "agg", as_aggregate(sheet.across([sheet.placeholder])))
            columns += [(("*", own), others) for own, _ in functions]
        return self.result(with_labels(sheet.bare(), columns), is_flat=False)

    def _aggregate(self, call: Call) -> Labelled:
        values, how = self.values, call.get(0, "func")
        if how == "size":
            return self.method("size", Call())  # type: ignore[return-value]
        if isinstance(how, list | tuple | set):
            return self._aggregate_each(
                [(own, lambda series, one=one: aggregate(series, one)) for own, one in _named(how)]
            )
        if how is not None and not isinstance(how, dict):
            return self.reduce(lambda series: aggregate(series, how, call), call)

        def column(label: Value) -> Series:
            return (
                values
                if isinstance(values, Series)
                else self.source.series(_as_one(terms_named(self.source.sheet, label)))
            )

        columns: list[tuple[Value, Term]] = []
        if isinstance(how, dict):
            is_nested = any(isinstance(own, list | tuple) for own in how.values())
            for label, given in how.items():
                for own, one in _named(given if isinstance(given, list | tuple) else [given]):
                    columns.append(((label, own) if is_nested else label, aggregate(column(label), one)))
        for label, spec in call.kwargs.items() if how is None else ():
            name, one = spec if isinstance(spec, tuple) and len(spec) == 2 else (None, spec)
            columns.append((label, aggregate(column(name), one)))
        for value in call.unlisted:
            columns.append((value, as_aggregate(values.term)))
        sheet = values.sheet
        return self.result(with_labels(sheet.bare(), columns), is_flat=False)


def _as_one(terms: list[Term]) -> Term:
    return terms[0] if len(terms) == 1 else function_of("any_of", terms)


def _named(functions: Sequence[Value] | set[Value]) -> list[tuple[str, Value]]:
    """Each function with the label of its column."""
    pairs = [
        own if isinstance(own, tuple) and len(own) == 2 else (function_name(own), own) for own in in_order(functions)
    ]
    lambdas = [at for at, (name, _) in enumerate(pairs) if name == "<lambda>"]
    is_numbered = len(pairs) > 1
    return [
        (f"<lambda_{lambdas.index(at)}>" if at in lambdas and is_numbered else str(name), own)
        for at, (name, own) in enumerate(pairs)
    ]


class Window(Grouped, kw_only=True):
    """Each row is a group of the rows around it."""

    spec: tuple[str, Call]

    def result(self, columns: Sheet, *, is_flat: bool) -> Labelled:
        (name, call), source = self.spec, self.source
        sheet, on = source.sheet, call.kwargs.get("on")
        is_timed = isinstance(call.get(0, "window"), str)
        order = [
            *terms_named(sheet, on),
            *([source.index()] if is_timed and on is None and sheet.keys else sheet.rows.order),
        ]
        frame = function_of(name, arguments_of(self.session, Call(call.values()[:1]))).text

        def in_window(own: str, term: Term) -> Term:
            return (
                sheet.column(own)
                if own == on
                else compose([term, f" in {frame}"], "copy", "raw").over(self.key_terms, order)
            )

        result = with_fields(sheet, columns.map(in_window))
        keys = (*self.keys, *(sheet.keys or [Key(None, Term("index"))])) if self.keys else sheet.keys
        return (Series if is_flat else DataFrame).of(result.but(keys=keys))

    def method(self, name: str, call: Call) -> Value:
        if name in ("apply", "corr", "cov", "rank"):
            how = call.get(0, "func") if name == "apply" else name
            return self.reduce(
                lambda series: aggregate(series, how, None if name == "apply" else Call([name, *call.args]))
            )
        return super().method(name, call)


class Resampled(Grouped):
    """Its filling methods give a row for each period, where those of other groups keep the rows."""

    def spread(self, compute: Callable[[Series], Term]) -> Labelled:
        rows = super().spread(compute)
        return rows.of(rows.sheet.decided_by(self.key_terms))


def _periods(frame: Labelled, call: Call) -> list[Key]:
    given = {"freq": call.get(0, "rule"), "level": call.kwargs.get("level")}
    return group_keys(frame, Grouper(Call([call.kwargs.get("on")], given)))


@handles("groupby")
def _groupby(frame: Labelled, name: str, call: Call) -> Value:
    if call.kwargs.get("axis") in (1, "columns"):
        return frame.unknown(name, call)
    keys = group_keys(frame, call.get(0, "by"), call.kwargs.get("level"))
    as_index, adds_keys = (call.kwargs.get(own) is not False for own in ("as_index", "group_keys"))
    return Grouped(frame.session, frame.of(frame.sheet), keys, None, as_index, adds_keys)


@handles("resample")
def _resample(frame: Labelled, name: str, call: Call) -> Value:
    return Resampled(frame.session, frame.of(frame.sheet), _periods(frame, call))


@handles(_WINDOWS)
def _window(frame: Labelled, name: str, call: Call) -> Value:
    return Window(frame.session, frame.of(frame.sheet), (), spec=(name, call))
