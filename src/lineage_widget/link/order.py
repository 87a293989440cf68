"""Put steps after their inputs."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Order(Generic[T]):
    """An input is a step, or the name of a table, which has steps for its own inputs."""

    def __init__(self, steps: Sequence[T], inputs: Callable[[T | str], Iterator[T | str]]) -> None:
        self._steps, self._inputs = steps, inputs
        self._followers: dict[T | str, list[T | str]] = defaultdict(list)
        self._waiting: dict[T | str, int] = {}
        #: The steps whose inputs are all finished. Those in or below a cycle never get here.
        self.ready: deque[T] = deque()
        items: list[T | str] = list(steps)
        for item in items:
            own = list(inputs(item))
            self._waiting[item] = len(own)
            for one in own:
                if isinstance(one, str) and one not in self._followers:
                    items.append(one)
                self._followers[one].append(item)
        for item in [item for item in items if not self._waiting[item]]:
            self._release(item)

    def finish(self, item: T | str) -> None:
        for follower in self._followers.get(item, ()):
            self._waiting[follower] -= 1
            if not self._waiting[follower]:
                self._release(follower)

    def _release(self, item: T | str) -> None:
        if isinstance(item, str):
            self.finish(item)
        else:
            self.ready.append(item)

    def depth_first(self) -> list[T]:
        """All steps, each after its inputs as far as cycles allow."""
        order: list[T] = []
        seen: set[T | str] = set()
        stack: list[tuple[T | str, Iterator[T | str]]] = [("", iter(self._steps))]
        while stack:
            following = next((item for item in stack[-1][1] if item not in seen), None)
            if following is not None:
                seen.add(following)
                stack.append((following, self._inputs(following)))
            elif not isinstance(finished := stack.pop()[0], str):
                order.append(finished)
        return order
