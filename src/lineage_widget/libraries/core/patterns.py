"""Regular expressions from the user's code, which may be invalid or take for ever."""

import re
import warnings
from math import comb

_REPEATED_GROUP = re.compile(r"\)\s*[*+{]")
_LONG_COLUMN_NAME = 40
MOST_SEARCH_COST = 10_000_000


def search_cost(pattern: str, length: int) -> float:
    """At most how many ways of matching a search tries in a text of this length.

    >>> [search_cost(pattern, 30) > MOST_SEARCH_COST for pattern in ("[^a-z]+|_+", "(a+)+b", "a?" * 30 + "a" * 30)]
    [False, True, True]
    """
    if len(pattern) > 500 or _REPEATED_GROUP.search(pattern):
        return float("inf")
    plain = re.sub(r"\\.", "", pattern, flags=re.DOTALL).replace("(?", "(")
    repeats, choices = sum(map(plain.count, "*+{")), plain.count("?") + plain.count("|") * ("(" in plain)
    return comb(length + repeats + 1, repeats + 1) << choices


def is_pattern(pattern: str) -> bool:
    """Whether Python takes it without a warning. Java's patterns differ a little."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            re.compile(f"(?:{pattern})")
            re.compile(pattern)
    except (re.error, OverflowError, Warning):
        return False
    return True


def can_select_columns(pattern: str) -> bool:
    """Whether the binder can safely try a pattern on column names."""
    return is_pattern(pattern) and search_cost(pattern, _LONG_COLUMN_NAME) <= MOST_SEARCH_COST
