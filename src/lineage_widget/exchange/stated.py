"""What an exchange format states of a graph: its steps, one target at a time, and the columns that they feed."""

from collections.abc import Iterator

from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import BoundStep


def loads(graph: Graph) -> Iterator[tuple[str, BoundStep]]:
    """Each step that gives an edge, with its target. Code that only reads is its own steps' target."""
    writing = {block.step.container for block in graph.blocks if block.step.writes}
    for block in graph.blocks:
        step = block.step
        if len(step.writes) == 1:
            yield step.writes[0], block
        elif not step.writes and step.container and step.container not in writing:
            yield step.container, block
        else:
            for node in step.writes:
                edges = tuple(edge for edge in block.edges if edge.target == node)
                outputs = tuple(output for output in block.outputs if output.node == node)
                yield node, BoundStep(replace(step, writes=(node,)), edges, outputs, block.row_columns)


def fed_columns(graph: Graph) -> set[tuple[str, str]]:
    return {(edge.target, edge.target_column.lower()) for block in graph.blocks for edge in block.edges}
