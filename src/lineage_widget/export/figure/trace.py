"""Breadth-first walks over a slice, which end on cycles and list each place once."""

from lineage_widget.export.figure.graph import Link, Node, SliceGraph
from lineage_widget.queries.trace import Way


def neighbours(node: Node, way: Way) -> list[Node]:
    """The nodes one hop away. Code leads to what its steps read or write."""
    return [*(edge.far_end(way) for edge in node.edges[way] if not edge.relationship), *node.uses[way]]


def trace_nodes(start: Node, way: Way, limit: int | None) -> dict[Node, int]:
    """The depth of each node in reach, nearest first, the start included."""
    depths, queue = {start: 0}, [start]
    for node in queue:
        if depths[node] == limit:
            break
        for other in neighbours(node, way):
            if other not in depths:
                depths[other] = depths[node] + 1
                queue.append(other)
    return depths


def trace_column(
    graph: SliceGraph, start: tuple[str, str], way: Way, limit: int | None
) -> tuple[list[tuple[str, str, int]], list[Link]]:
    """Each (node, column, depth) in reach, nearest first, the start included, and every link between them."""
    hops, seen, links = [(*start, 0)], {(start[0], start[1].lower())}, []
    for node, column, depth in hops:
        if depth == limit:
            break
        for link in graph.links_of(node, column, way):
            links.append(link)
            other, name = (link.source, link.source_column) if way == "upstream" else (link.target, link.target_column)
            if (other, name.lower()) not in seen:
                seen.add((other, name.lower()))
                hops.append((other, name, depth + 1))
    return hops, links
