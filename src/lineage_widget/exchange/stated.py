"""What an exchange format states of a graph: its steps, one target at a time, and the columns that they feed."""

from collections.abc import Iterator

from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import BoundStep


def steps_by_target(graph: Graph) -> Iterator[tuple[str, BoundStep]]:
    """Each step that gives an edge, with its target. Code that only reads is its own steps' target."""
    writing = {bound.step.container for bound in graph.blocks if bound.step.writes}
    for bound in graph.blocks:
        step = bound.step
        if len(step.writes) == 1:
            yield step.writes[0], bound
        elif not step.writes and step.container and step.container not in writing:
            yield step.container, bound
        else:
            for node in step.writes:
                edges = tuple(edge for edge in bound.edges if edge.target == node)
                outputs = tuple(output for output in bound.outputs if output.node == node)
                yield node, BoundStep(replace(step, writes=(node,)), edges, outputs, bound.row_columns)


def fed_columns(graph: Graph) -> set[tuple[str, str]]:
    return {(edge.target, edge.target_column.lower()) for bound in graph.blocks for edge in bound.edges}
