"""`.str`, `.dt`, `.cat` and their kin. Whatever one of them gives is computed from its series and its arguments."""

import re
from dataclasses import replace

from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.frames.functions import reduced, words
from lineage_widget.libraries.core.frames.values import Cell, arguments_of, term_of
from lineage_widget.libraries.core.patterns import is_pattern
from lineage_widget.libraries.core.session import LibraryObject
from lineage_widget.libraries.core.terms import Kind, Term, bracketed, compose, method_of
from lineage_widget.libraries.pandas.labels import with_labels
from lineage_widget.libraries.pandas.objects import DataFrame, Series, handles
from lineage_widget.model.records import STAR

_KINDS: dict[Kind, frozenset[str]] = {
    "bool": words("contains startswith endswith match fullmatch"),
    "number": words(
        """len count find rfind codes year month day hour minute second quarter dayofweek day_of_week weekday dayofyear
        day_of_year days seconds total_seconds days_in_month"""
    ),
    "text": words(
        "lower upper title capitalize strip lstrip rstrip replace slice zfill pad cat strftime day_name month_name"
    ),
    "date": words("floor ceil normalize tz_convert tz_localize"),
}
_MOST_PARTS = 50


class Accessor(LibraryObject):
    series: Series
    name: str

    @property
    def ops(self) -> tuple[int, ...]:
        return self.series.ops

    @property
    def _start(self) -> Term:
        return compose([*bracketed(self.series.term), f".{self.name}"])

    def _typed(self, term: Term, name: str) -> Series:
        kind = next((kind for kind, names in _KINDS.items() if name in names), "bool" if name.startswith("is") else "")
        return self.series.then(replace(term, kind=kind))

    def attribute(self, name: str) -> Value:
        return self._typed(compose([self._start, f".{name}"]), name)

    def item(self, key: Value) -> Value:
        return self.series.then(compose([self._start, "[", term_of(self.session, key), "]"]))

    def method(self, name: str, call: Call) -> Value:
        term = method_of(self._start, name, arguments_of(self.session, call))
        if name == "cat" and call.get(0, "others") is None:
            return Cell(self.session, reduced("list", term))
        if (labels := _labels_of_parts(name, call)) is not None:
            return DataFrame.of(with_labels(self.series.sheet.bare(), [(label, term) for label in labels]))
        return self._typed(term, name)


def _labels_of_parts(name: str, call: Call) -> list[Value] | None:
    """The columns of a method that gives a frame."""
    expands = call.kwargs.get("expand", name not in ("split", "rsplit")) is True
    if name in ("split", "rsplit") and expands:
        count = call.get(1, "n")
        return [*range(count + 1)] if isinstance(count, int) and 0 < count < _MOST_PARTS else [STAR]
    if name in ("partition", "rpartition") and expands:
        return [0, 1, 2]
    if name in ("extract", "extractall"):
        if not (isinstance(pattern := call.get(0, "pat"), str) and is_pattern(pattern)):
            return [STAR] if expands else None
        names = {at - 1: own for own, at in re.compile(pattern).groupindex.items()}
        count = re.compile(pattern).groups
        return [names.get(at, at) for at in range(count)] if expands or count > 1 else None
    return {"isocalendar": ["year", "week", "day"], "get_dummies": [STAR], "explode": [STAR]}.get(name)  # type: ignore[return-value]


@handles(".str .dt .cat .list .struct .sparse", Series)
def _accessor(series: Series, name: str, call: Call) -> Value:
    return Accessor(series.session, series, name)
