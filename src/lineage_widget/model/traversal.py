"""The one plain breadth-first walk. A walk that must weigh several paths to a place has its own loop."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def breadth_first(
    starts: Iterable[T], successors: Callable[[T], Iterable[T]], key: Callable[[T], Hashable] = lambda item: item
) -> Iterator[T]:
    """The starts, then all that they lead to, nearest first. Of the items with one `key`, only the first counts.

    >>> list(breadth_first([1], lambda number: [number * 2 % 7, number * 3 % 7]))
    [1, 2, 3, 4, 6, 5]
    """
    seen: set[Hashable] = set()
    batches = deque([starts])
    while batches:
        for item in batches.popleft():
            if (identity := key(item)) not in seen:
                seen.add(identity)
                yield item
                batches.append(successors(item))
