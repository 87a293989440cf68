"""Edges between nodes that say nothing about columns: a fragment's, a report's, or a step's that we read in part."""

from collections.abc import Iterable

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CODE_KINDS, BoundStep, Edge

#: These read whole nodes unless their fields are known, so any column reaches them for certain.
WHOLE_READERS = CODE_KINDS | {"dashboard", "app", "business_view", "term"}


def blind_edges(graph: Graph, edges: Iterable[Edge]) -> list[Edge]:
    """Those of the edges that any column of their source may travel along."""
    return [edge for edge in edges if _is_blind(graph, edge) and not graph.is_relationship(edge)]


def blind_inputs(graph: Graph, node: str) -> list[Edge]:
    """The edges by which unknown columns may feed the node. A term gives it a meaning, and no data."""
    return [edge for edge in blind_edges(graph, graph.edges_into(node)) if edge.kind != "defines"]


def blocks_behind(graph: Graph, edge: Edge) -> list[BoundStep]:
    """The steps that an edge stands for. It cites one at most, but steps on one line share their edge."""
    blocks = graph.blocks_writing(edge.target)
    if edge.step is not None and len(blocks) == 1:
        return [graph.blocks[edge.step]]
    return [block for block in blocks if edge.source in block.step.reads]


def carries_values(graph: Graph, edge: Edge) -> bool:
    """Whether some column is known to travel along the edge. Its source may otherwise only decide rows."""
    return any(edge.source in block.feeding for block in blocks_behind(graph, edge))


def _is_blind(graph: Graph, edge: Edge) -> bool:
    blocks = blocks_behind(graph, edge)
    is_fed = False
    for block in blocks:
        if block.step.partial:
            return True
        is_fed = is_fed or edge.source in block.feeding
    if is_fed:
        return False
    if blocks and all(map(_only_counts, blocks)):
        return False
    # Each `ref` of a dbt model is a stated dependency, also one that only a comment, a macro or another branch has.
    if graph.nodes[edge.target].kind in WHOLE_READERS or any(block.step.kind == "model" for block in blocks):
        return not any(node == edge.source for block in blocks for node, _ in block.row_columns)
    # A statement such as `SELECT count(*)` reads a table and none of its columns.
    return not any(block.feeding or block.row_columns or block.outputs for block in blocks)


def _only_counts(block: BoundStep) -> bool:
    return not (block.feeding or block.row_columns) and any(it.transform == "aggregate" for it in block.outputs)
