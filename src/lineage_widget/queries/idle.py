"""Steps that name a column to no effect, as in a CTE's output that nothing selects. They still fail without it."""

from collections.abc import Iterable, Iterator

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, Step, cited


def idle_uses(graph: Graph, node: str, column: str = STAR) -> Iterator[tuple[str, Step]]:
    """(column, step) for each step that names the column to no effect. `*` asks for all of the node's columns."""
    for bound in graph.steps_using(node):
        for owner, name in bound.unused_columns:
            if owner == node and column.lower() in (STAR, name.lower()):
                yield name, bound.step


def failing_nodes(step: Step) -> tuple[str, ...]:
    """The nodes that stand for a step: what it writes, or else the code around it."""
    return step.writes or ((step.container,) if step.container else ())


def idle_notes(graph: Graph, places: Iterable[tuple[str, str | None]]) -> list[str]:
    notes = (
        f"{', '.join(failing_nodes(step)) or 'A step'} ({cited(step)}) names {node}.{name} to no effect, "
        "and would fail if that were dropped or renamed."
        for node, column in places
        if column is not None
        for name, step in idle_uses(graph, node, column)
    )
    return list(dict.fromkeys(notes))
