"""Walks over a slice. Unlike a query's trace they need only depths, and every link passed, not the best path."""

from lineage_widget.export.figure.graph import Link, Node, SliceGraph
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.trace import Way

_Hop = tuple[str, str, int]


def neighbours(node: Node, way: Way) -> list[Node]:
    """The nodes one hop away. Code leads to what its steps read or write."""
    return [*(edge.far_end(way) for edge in node.edges[way] if not edge.relationship), *node.uses[way]]


def trace_nodes(start: Node, way: Way, limit: int | None) -> dict[Node, int]:
    """The depth of each node in reach, nearest first, the start included."""

    def onward(hop: tuple[Node, int]) -> list[tuple[Node, int]]:
        return [] if hop[1] == limit else [(other, hop[1] + 1) for other in neighbours(hop[0], way)]

    return dict(breadth_first([(start, 0)], onward, key=lambda hop: hop[0]))


def trace_column(
    graph: SliceGraph, start: tuple[str, str], way: Way, limit: int | None
) -> tuple[list[_Hop], list[Link]]:
    """Each (node, column, depth) in reach, nearest first, the start included, and every link between them."""
    passed: list[Link] = []

    def onward(hop: _Hop) -> list[_Hop]:
        node, column, depth = hop
        links = [] if depth == limit else graph.links_of(node, column, way)
        passed.extend(links)
        return [(*link.far_end(way), depth + 1) for link in links]

    return list(breadth_first([(*start, 0)], onward, key=lambda hop: (hop[0], hop[1].lower()))), passed
