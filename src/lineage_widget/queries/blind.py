"""Edges between nodes that say nothing about columns: a fragment's, a report's, or a step's that we read in part."""

from collections.abc import Iterable

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CODE_KINDS, BoundStep, Edge

#: These kinds read whole nodes unless their fields are known, so any column reaches them for certain.
WHOLE_READERS = CODE_KINDS | {"dashboard", "app", "business_view", "term"}


def blind_edges(graph: Graph, edges: Iterable[Edge]) -> list[Edge]:
    """The edges without column lineage, along which any column of the source may travel."""
    return [edge for edge in edges if _is_blind(graph, edge) and not graph.is_relationship(edge)]


def blind_inputs(graph: Graph, node: str) -> list[Edge]:
    """The edges by which unknown columns may feed the node. A term gives it a meaning, and no data."""
    return [edge for edge in blind_edges(graph, graph.edges_into(node)) if edge.kind != "defines"]


def blind_outputs(graph: Graph, node: str) -> list[Edge]:
    return blind_edges(graph, graph.edges_from(node))


def steps_behind(graph: Graph, edge: Edge) -> list[BoundStep]:
    """The steps that an edge stands for. It cites one at most, but steps on one line share their edge."""
    steps = graph.steps_writing(edge.target)
    if edge.step is not None and len(steps) == 1:
        return [graph.blocks[edge.step]]
    return [bound for bound in steps if edge.source in bound.step.reads]


def carries_values(graph: Graph, edge: Edge) -> bool:
    """Whether some column is known to travel along the edge. Its source may otherwise only decide rows."""
    return any(edge.source in bound.feeding for bound in steps_behind(graph, edge))


def _is_blind(graph: Graph, edge: Edge) -> bool:
    steps = steps_behind(graph, edge)
    if any(bound.step.partial for bound in steps):
        return True
    if any(edge.source in bound.feeding for bound in steps) or (steps and all(map(_only_counts, steps))):
        return False
    # Each `ref` of a dbt model is a stated dependency, also one that only a comment, a macro or another branch has.
    if graph.nodes[edge.target].kind in WHOLE_READERS or any(bound.step.kind == "model" for bound in steps):
        return not any(node == edge.source for bound in steps for node, _ in bound.row_columns)
    # A statement such as `SELECT count(*)` reads a table and none of its columns.
    return not any(bound.feeding or bound.row_columns or bound.outputs for bound in steps)


def _only_counts(bound: BoundStep) -> bool:
    return not (bound.feeding or bound.row_columns) and any(output.transform == "aggregate" for output in bound.outputs)
