"""A trace as users get it: one of a column says where it ends only because the columns beyond are unknown."""

from collections.abc import Iterator

from lineage_widget.graph.graph import Graph
from lineage_widget.graph.model import Direction
from lineage_widget.queries.blind import blind_edges, blind_inputs
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.trace import Hop, trace
from lineage_widget.rows import Rows


def noted_trace(graph: Graph, x: str | Target, direction: Direction = "both", depth: int | None = None) -> Rows[Hop]:
    hops = trace(graph, x, direction, depth)
    start = find(graph, x)
    if start.column is None or depth == 0:
        return hops
    return Rows(Hop, hops, dict.fromkeys(_notes(graph, start.node, hops, direction, depth)))


def _notes(graph: Graph, start: str, hops: Rows[Hop], direction: Direction, depth: int | None) -> Iterator[str]:
    for way in ("upstream", "downstream") if direction == "both" else (direction,):
        passed = (hop.node for hop in hops if hop.direction == way and hop.depth != depth)
        for node in dict.fromkeys((start, *passed)):
            for edge in blind_inputs(graph, node) if way == "upstream" else blind_edges(graph, graph.edges_from(node)):
                yield f"Not followed, as its columns are unknown: {edge.source} -> {edge.target}"
