"""Items gathered under their keys."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")
#: Gives the items of a key, of which there may be none.
Index = Callable[[K], Sequence[T]]


def group_by_key(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups


def index_by_key(pairs: Iterable[tuple[K, T]]) -> Index[K, T]:
    """The look-up is a dictionary's own method, which is faster than a function of ours and can be pickled."""
    return defaultdict[K, Sequence[T]](tuple, group_by_key(pairs)).__getitem__
