"""All that lights up for a node or a column."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_widget.export.figure.graph import Edge, Link, SliceGraph
from lineage_widget.model.records import Direction
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.trace import Way, ways_of

_JOIN_KEYS = re.compile(r"""[\w"`\]]\.["`[]?\w+["`\]]?\s*=\s*["`[]?\w+["`\]]?\.["`[]?\w+""", re.ASCII)


class RowLink(NamedTuple):
    """A column decides which rows of `target` are written."""

    source: str
    column: str
    target: str


@dataclass
class Path:
    start: Target
    #: Each node on the path with its distance from the start; upstream ones count down from zero.
    nodes: dict[str, int] = field(default_factory=dict)
    #: For a column's path: by node, the lower-cased and the spelt name of each column whose value is on it.
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    row_links: list[RowLink] = field(default_factory=list)
    #: Edges between whole nodes: all of a node's path, and where a column's goes on without column lineage.
    edges: set[Edge] = field(default_factory=set)

    def reach(self, node: str, way: Way, depth: int) -> None:
        self.nodes.setdefault(node, -depth if way == "upstream" else depth)


def path_of(graph: SliceGraph, start: Target, direction: Direction, limit: int | None) -> Path:
    path = Path(start)
    for way in ways_of(direction):
        if start.column is None:
            _add_nodes(graph, path, {start.node: 0}, way, limit, through_code=True)
        else:
            _add_columns(graph, path, (start.node, start.column), way, limit)
    return path


def _add_nodes(
    graph: SliceGraph, path: Path, depths: dict[str, int], way: Way, limit: int | None, *, through_code: bool
) -> None:
    """Add these nodes, each at its depth, and all in reach of them. Code may lead on to what it reads or writes."""

    def onward(hop: tuple[str, int]) -> list[tuple[str, int]]:
        node, depth = graph.nodes.get(hop[0]), hop[1]
        if node is None or depth == limit:
            return []
        edges = [edge for edge in node.edges[way] if not edge.relationship]
        path.edges.update(edges)
        others = node.neighbours(way) if through_code else [edge.far_end(way) for edge in edges]
        return [(other.id, depth + 1) for other in others]

    for node, depth in breadth_first(depths.items(), onward, key=lambda hop: hop[0]):
        path.reach(node, way, depth)


def _add_columns(graph: SliceGraph, path: Path, start: tuple[str, str], way: Way, limit: int | None) -> None:
    def onward(hop: tuple[str, str, int]) -> list[tuple[str, str, int]]:
        node, column, depth = hop
        links = [] if depth == limit else graph.links_of(node, column, way)
        path.links += links
        return [(*link.far_end(way), depth + 1) for link in links]

    hops = list(breadth_first([(*start, 0)], onward, key=lambda hop: (hop[0], hop[1].lower())))
    for node, column, depth in hops:
        path.reach(node, way, depth)
        path.columns.setdefault(node, {})[column.lower()] = column
    # Nodes that change as a whole, and so does all below them.
    whole: dict[str, int] = {}
    for node, column, depth in hops:
        if depth == limit:
            continue
        if way == "downstream":
            for write in graph.decided_by(node, column):
                path.row_links.append(RowLink(node, column, write.node))
                whole.setdefault(write.node, depth + 1)
        elif depth == 0:
            # Only the start's own filters are drawn, and not the columns that it merely joins on.
            for write in {id(write): write for write, _ in graph.formulas(node, column)}.values():
                for source, name in write.row_columns:
                    if _is_tested(name, write.filters):
                        path.row_links.append(RowLink(source, name, write.node))
                        path.reach(source, way, 1)
        if node not in graph.nodes or (way == "upstream" and graph.formulas(node, column)):
            continue
        for edge in graph.nodes[node].edges[way]:
            if edge.carries == "any" and way == "downstream":
                path.edges.add(edge)
                whole.setdefault(edge.target.id, depth + 1)
            elif edge.carries == "any" and edge.kind != "defines":
                path.edges.add(edge)
                path.reach(edge.source.id, way, depth + 1)
    _add_nodes(graph, path, whole, "downstream", limit, through_code=False)


def _is_tested(column: str, predicates: Iterable[str]) -> bool:
    """Whether a predicate tests the column, other than to match keys."""
    return any(_words(column) in _words(_JOIN_KEYS.sub(" ", text)) for text in predicates)


def _words(text: str) -> str:
    words = re.findall(r"\w+", text.lower())
    return f" {' '.join(words)} "
