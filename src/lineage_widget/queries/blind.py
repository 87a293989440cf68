"""Edges between nodes that say nothing about columns: a fragment's, a report's, or a step's that we read in part."""

from collections.abc import Iterable

from lineage_widget.graph.graph import Graph
from lineage_widget.graph.model import CODE_KINDS, Block, Edge

#: These read whole nodes unless their fields are known, so any column reaches them for certain.
WHOLE_READERS = CODE_KINDS | {"dashboard", "app", "business_view", "term"}


def blind_edges(graph: Graph, edges: Iterable[Edge]) -> list[Edge]:
    """Those of the edges that any column of their source may travel along."""
    return [edge for edge in edges if not graph.is_relationship(edge) and _is_blind(graph, edge)]


def blind_inputs(graph: Graph, node: str) -> list[Edge]:
    """The edges by which unknown columns may feed the node. A term gives it a meaning, and no data."""
    return blind_edges(graph, (edge for edge in graph.edges_into(node) if edge.kind != "defines"))


def blocks_behind(graph: Graph, edge: Edge) -> list[Block]:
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
    if not blocks or any(block.step.partial for block in blocks):
        return True
    # Each `ref` of a dbt model is a stated dependency, also one that only a comment, a macro or another branch has.
    is_stated = any(block.step.kind == "model" for block in blocks)
    if graph.nodes[edge.target].kind not in WHOLE_READERS and not is_stated:
        # A statement such as `SELECT count(*)` reads a table and none of its columns.
        return not any(block.feeding or block.row_columns or block.outputs for block in blocks)
    return not any(
        edge.source in block.feeding or any(n == edge.source for n, _ in block.row_columns) for block in blocks
    )
