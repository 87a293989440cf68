"""Nested work without Python's stack: a task yields the task whose result it needs."""

from collections.abc import Generator, Iterable
from typing import Any, TypeVar, cast

T = TypeVar("T")
Task = Generator[Any, Any, T]


def finish(task: Task[T]) -> T:
    """Run a task to its end. An exception ends all the tasks that wait for it: none of them can catch it."""
    stack: list[Task[Any]] = [task]
    result = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
    return cast("T", result)


def gather(tasks: Iterable[Task[T]]) -> Task[list[T]]:
    """Run the tasks in turn. A comprehension cannot yield, so this stands in for one."""
    results = []
    for task in tasks:
        results.append((yield task))
    return results
