"""All that lights up for a node or a column."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_widget.export.figure.graph import Edge, Link, SliceGraph
from lineage_widget.export.figure.trace import trace_column, trace_nodes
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
        if start.column is not None:
            _add_columns(graph, path, (start.node, start.column), way, limit)
            continue
        for node, depth in trace_nodes(graph.nodes[start.node], way, limit).items():
            path.reach(node.id, way, depth)
            if depth != limit:
                path.edges.update(edge for edge in node.edges[way] if not edge.relationship)
    return path


def _add_columns(graph: SliceGraph, path: Path, start: tuple[str, str], way: Way, limit: int | None) -> None:
    hops, links = trace_column(graph, start, way, limit)
    path.links += links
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
                    if is_tested(name, write.filters):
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
    _add_all_below(graph, path, whole, limit)


def _add_all_below(graph: SliceGraph, path: Path, depths: dict[str, int], limit: int | None) -> None:
    def onward(hop: tuple[str, int]) -> list[tuple[str, int]]:
        node, depth = hop
        leaving = graph.nodes[node].edges["downstream"] if depth != limit and node in graph.nodes else []
        edges = [edge for edge in leaving if not edge.relationship]
        path.edges.update(edges)
        return [(edge.target.id, depth + 1) for edge in edges]

    for node, depth in breadth_first(depths.items(), onward, key=lambda hop: hop[0]):
        path.reach(node, "downstream", depth)


def is_tested(column: str, predicates: Iterable[str]) -> bool:
    """Whether a predicate tests the column, other than to match keys."""
    return any(_words(column) in _words(_JOIN_KEYS.sub(" ", text)) for text in predicates)


def _words(text: str) -> str:
    words = re.findall(r"\w+", text.lower())
    return f" {' '.join(words)} "
