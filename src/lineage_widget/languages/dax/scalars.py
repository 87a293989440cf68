"""The DAX functions that aggregate, or that have arguments which only choose. Any other derives its value from all."""

from collections.abc import Callable
from functools import partial

from lineage_widget.languages.dax.call import Call, Handler
from lineage_widget.languages.dax.values import Flaw, Inputs, Value, as_conditions, derived, picked, summed
from lineage_widget.languages.trampoline import Task

Effect = Callable[..., Inputs]
_SPREADS = ("STDEV{}.S", "STDEV{}.P", "VAR{}.S", "VAR{}.P", "PERCENTILE{}.INC", "PERCENTILE{}.EXC")
_SUMS = ("SUM{}", "AVERAGE{}", "COUNT{}", "COUNTA{}", "PRODUCT{}", "MEDIAN{}", "GEOMEAN{}", "LINEST{}", *_SPREADS)
_COUNTS = "AVERAGEA COUNTROWS COUNTBLANK DISTINCTCOUNT DISTINCTCOUNTNOBLANK APPROXIMATEDISTINCTCOUNT"
_PERIODS = [f"TOTAL{period}TD" for period in "WMQY"] + [
    f"{end}BALANCE{period}" for end in ("OPENING", "CLOSING") for period in ("WEEK", "MONTH", "QUARTER", "YEAR")
]


def _with_conditions(effect: Effect, chooses: Callable[[int, int], bool], call: Call) -> Task[Value]:
    """`chooses` tells by an argument's position, and their number, whether it is a condition."""
    given = yield call.values()
    return effect(*(as_conditions(value) if chooses(at, len(given)) else value for at, value in enumerate(given)))


def _over_rows(effect: Effect, values: int, call: Call) -> Task[Value]:
    """A table, then so many expressions for each of its rows. Any further ones give their order."""
    table = yield call.table()
    given = yield call.values(1, row=table)
    return effect(*given[:values], as_conditions(table, *given[values:]))


def _extreme(call: Call) -> Task[Value]:
    """With two arguments, MIN and MAX compare values of one row."""
    return (derived if len(call.arguments) > 1 else picked)(*(yield call.values()))


def _external(call: Call) -> Task[Value]:
    flaw = Flaw("unsupported-dax", call.name, f"takes a value from another model with {call.name}")
    return (*derived(*(yield call.values())), flaw)


def _choosing(chooses: Callable[[int, int], bool], effect: Effect = derived) -> Handler:
    return partial(_with_conditions, effect, chooses)


FUNCTIONS: dict[str, Handler] = {
    **dict.fromkeys([*(name.format("") for name in _SUMS), *_COUNTS.split()], _choosing(lambda *_: False, summed)),
    **dict.fromkeys([*(name.format("X") for name in _SUMS), "XIRR", "XNPV"], partial(_over_rows, summed, 9)),
    **dict.fromkeys(("MINA", "MAXA", "SELECTEDVALUE"), _choosing(lambda *_: False, picked)),
    **dict.fromkeys(("MINX", "MAXX"), partial(_over_rows, picked, 1)),
    **dict.fromkeys(("MIN", "MAX"), _extreme),
    **dict.fromkeys(("IF", "IF.EAGER"), _choosing(lambda at, _: at == 0)),
    **dict.fromkeys(("CALCULATE", *_PERIODS), _choosing(lambda at, _: at > 0)),
    **dict.fromkeys(("FIRSTNONBLANKVALUE", "LASTNONBLANKVALUE"), _choosing(lambda at, _: at == 0, picked)),
    # The last argument of these, where it has no partner, is the value for when nothing fits.
    "SWITCH": _choosing(lambda at, count: at == 0 or (at % 2 == 1 and at < count - 1)),
    "LOOKUPVALUE": _choosing(lambda at, count: at > 0 and not (at % 2 == 1 and at == count - 1)),
    "CONCATENATEX": partial(_over_rows, picked, 2),
    "RANKX": partial(_over_rows, derived, 2),
    "EXTERNALMEASURE": _external,
}
