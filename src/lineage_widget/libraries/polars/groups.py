"""Groups, by keys and by windows of time."""

from dataclasses import replace

from msgspec import structs

from lineage_widget.languages.python.values import Call, Model, Value
from lineage_widget.libraries.core.frames.functions import as_aggregate, words
from lineage_widget.libraries.core.frames.sheet import Key, Sheet
from lineage_widget.libraries.core.frames.values import Cell, Stream, sheet_of
from lineage_widget.libraries.core.terms import Term, function_of
from lineage_widget.libraries.polars import choices, functions
from lineage_widget.libraries.polars.expressions import Expr, Output, arguments, picking, predicate, renamed, whole
from lineage_widget.libraries.polars.objects import DataFrame, evaluate, handles, put, terms_of

#: They aggregate each column that is no key.
SHORTHANDS = words("sum mean median min max first last n_unique quantile")


class GroupBy(Model):
    sheet: Sheet
    keys: list[Output]
    #: For a rolling window, which has a row for each of the frame's: the keys and the time that say what lies in it.
    window: tuple[list[Term], list[Term]] = ([], [])
    #: The conditions of `having`.
    tests: tuple[Expr, ...] = ()

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.sheet.frame().op,)

    @property
    def group(self) -> DataFrame:
        sheet = self.sheet.decided_by(map(whole, self.keys))
        return DataFrame.of(sheet.decided_by(terms_of(sheet, [*self.tests])) if self.tests else sheet)

    def each(self) -> Value:
        return tuple(Cell(self.sheet.session, whole(key), key.name) for key in self.keys), self.group

    def method(self, name: str, call: Call) -> Value:
        session = self.sheet.session
        every = picking(session, choices.EVERYTHING)
        match name:
            case "agg":
                return self._aggregate(arguments(session, call))
            case "len" | "count":
                count = functions.function(session, "len", Call())
                return self._aggregate(renamed(count, call.first or name))  # type: ignore[arg-type]
            case "all":
                return self._aggregate(every)
            case "having":
                return structs.replace(self, tests=(*self.tests, predicate(session, call)))
            case "head" | "tail":
                sheet = self.group.sheet
                return DataFrame.of(put(sheet.bare(), self.keys).beside(sheet.drop(key.name for key in self.keys)))
            case "map_groups" | "apply":
                group = self.group.sheet.but(keys=tuple(Key(key.name, whole(key)) for key in self.keys))
                result = session.invoke(call.get(0, "function"), DataFrame.of(group))
                return DataFrame.of(sheet_of(session, result).decided_by(map(whole, self.keys)).but(keys=()))
        return self._aggregate(every.method(name, call)) if name in SHORTHANDS else self.group.unknown(name, call)

    def _aggregate(self, value: Value) -> DataFrame:
        sheet, outputs = self.sheet, []
        for output in evaluate(sheet, value, (key.name for key in self.keys)):
            term = output.term
            if not term.is_aggregate:  # It is a list of the group's values.
                term = replace(as_aggregate(term), fields=term.fields).given(
                    () if output.is_sorted else sheet.rows.order
                )
            outputs.append(output.then(term.over(*self.window)))
        rows = self.group.sheet
        rows = rows if self.window[1] else rows.but(rows=replace(rows.rows, order=()))
        return DataFrame.of(put(rows.bare(), [*self.keys, *outputs]))


@handles("group_by groupby")
def _group_by(frame: DataFrame, name: str, call: Call) -> Value:
    keys = arguments(frame.session, call, "maintain_order")
    return GroupBy(frame.sheet, evaluate(frame.sheet, keys))


@handles("group_by_dynamic groupby_dynamic rolling group_by_rolling groupby_rolling")
def _group_by_time(frame: DataFrame, name: str, call: Call) -> Value:
    sheet, by = frame.sheet, call.get(-1, "group_by", "by")
    keys, times = [] if by is None else evaluate(sheet, by), evaluate(sheet, call.get(0, "index_column"))
    if name.endswith("rolling"):
        return GroupBy(sheet, [*keys, *times], ([*map(whole, keys)], [*map(whole, times)]))
    times = [time.then(function_of("window", [time.term]).typed(time.term.kind)) for time in times]
    ends = ("_lower_boundary", "_upper_boundary") if call.kwargs.get("include_boundaries") else ()
    return GroupBy(sheet, [*keys, *(replace(time, name=end) for time in times for end in ends), *times])


class _Parts(Model):
    """A dictionary of groups, of which one stands for all."""

    key: Value
    part: DataFrame

    @property
    def ops(self) -> tuple[int, ...]:
        return self.part.ops

    def each(self) -> Value:
        return self.key

    def item(self, key: Value) -> Value:
        return self.part.of(self.part.sheet)

    def method(self, name: str, call: Call) -> Value:
        samples: dict[str, Value] = {"keys": self.key, "values": self.part, "items": (self.key, self.part)}
        return Stream(samples[name], self.part) if name in samples else self.item(call.first)


@handles("partition_by")
def _partition_by(frame: DataFrame, name: str, call: Call) -> Value:
    keys = evaluate(frame.sheet, [*call.args, *filter(None, [call.kwargs.get("by")])])
    part = GroupBy(frame.sheet, keys).group
    if call.kwargs.get("include_key") is False:
        part = part.of(part.sheet.drop(key.name for key in keys))
    key = tuple(Cell(frame.session, whole(own), own.name) for own in keys)
    return _Parts(key, part) if call.kwargs.get("as_dict") else Stream(part, part)


@handles("upsample")
def _upsample(frame: DataFrame, name: str, call: Call) -> Value:
    """It adds rows, which hold only their time and keys."""
    sheet = frame.sheet
    times = evaluate(sheet, call.get(0, "time_column"))
    keys = [*terms_of(sheet, call.get(-1, "group_by", "by")), *map(whole, times)]
    rows = sheet.decided_by(keys, "sort")
    return frame.of(put(rows.bare(), times).beside(rows))
