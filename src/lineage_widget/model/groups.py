"""Items gathered under their keys."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


class Groups(dict[K, list[T]]):
    """The items of (key, item) pairs by key, in their order. Calling it gives a key's items, or none."""

    def __init__(self, pairs: Iterable[tuple[K, T]]) -> None:
        groups = defaultdict(list)
        for key, item in pairs:
            groups[key].append(item)
        super().__init__(groups)

    def __call__(self, key: K) -> Sequence[T]:
        return self.get(key, ())
