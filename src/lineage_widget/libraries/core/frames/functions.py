"""The statistics that frame libraries know by the same names, and what each does to its inputs."""

from collections.abc import Iterable
from dataclasses import replace

from lineage_widget.libraries.core.terms import Term, compose, function_of


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: They give one of the values, or all of them.
_SHOWING = words("min max first last mode unique list set tuple amin amax")
REDUCTIONS = _SHOWING | words(
    """sum mean average median std var sem prod product count nunique size quantile percentile skew kurt kurtosis
    any all corr cov autocorr mad ptp count_nonzero argmin argmax norm"""
)


def reduced(name: str, term: Term, arguments: Iterable[Term] = ()) -> Term:
    """One value for many rows."""
    is_showing = name in _SHOWING
    result = function_of(name, [term, *arguments], "aggregate", "raw" if is_showing else "aggregated")
    return result.typed(term.kind if is_showing or term.kind == "date" else "number")


def as_aggregate(term: Term) -> Term:
    """What a function has made of a group's values."""
    return replace(compose([term], "aggregate", "raw"), is_compound=term.is_compound)


def row_count(*keys: Term) -> Term:
    return Term("count(*)", kind="number", is_aggregate=True, rows=tuple(rows for key in keys for rows in key.rows))
