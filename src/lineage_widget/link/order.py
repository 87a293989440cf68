"""Put steps after their inputs."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Generic, TypeVar

T = TypeVar("T")


class Order(Generic[T]):
    """A topological order that allows cycles. An input is a step, or a table's name, whose own inputs are steps."""

    def __init__(self, steps: Sequence[T], inputs: Callable[[T | str], Iterator[T | str]]) -> None:
        self._steps, self._inputs = steps, inputs
        #: The steps whose inputs are all finished. Those in or below a cycle never get here.
        self.ready: deque[T] = deque()
        graph: dict[T | str, list[T | str]] = {step: list(inputs(step)) for step in steps}
        tables = dict.fromkeys(item for items in graph.values() for item in items if isinstance(item, str))
        self._sorter = TopologicalSorter(graph | {table: list(inputs(table)) for table in tables})
        with suppress(CycleError):  # The sorter still gives all that no cycle holds up.
            self._sorter.prepare()
        self.finish()

    def finish(self, *steps: T) -> None:
        self._sorter.done(*steps)
        while items := self._sorter.get_ready():
            self.ready.extend(item for item in items if not isinstance(item, str))
            self._sorter.done(*(item for item in items if isinstance(item, str)))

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
