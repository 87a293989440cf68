"""Put steps after their inputs. An input is a step, or a table's name, whose own inputs are steps."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

T = TypeVar("T")


def waves(steps: Sequence[T], inputs: Callable[[T | str], Iterator[T | str]]) -> Iterator[list[T]]:
    """Groups of steps whose inputs are all in earlier groups. Steps in or below a cycle are left out."""
    graph: dict[T | str, list[T | str]] = {step: list(inputs(step)) for step in steps}
    tables = dict.fromkeys(item for items in graph.values() for item in items if isinstance(item, str))
    sorter = TopologicalSorter(graph | {table: list(inputs(table)) for table in tables})
    with suppress(CycleError):  # The sorter still gives all that no cycle holds up.
        sorter.prepare()
    while items := sorter.get_ready():
        if ready := [item for item in items if not isinstance(item, str)]:
            yield ready
        sorter.done(*items)


def depth_first(steps: Sequence[T], inputs: Callable[[T | str], Iterator[T | str]]) -> Iterator[T]:
    """All steps, each after its inputs as far as cycles allow."""
    seen: set[T | str] = set()
    stack: list[tuple[T | str, Iterator[T | str]]] = [("", iter(steps))]
    while stack:
        if (following := next((item for item in stack[-1][1] if item not in seen), None)) is not None:
            seen.add(following)
            stack.append((following, inputs(following)))
        elif not isinstance(finished := stack.pop()[0], str):
            yield finished
