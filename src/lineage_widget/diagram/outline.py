"""The outline of a graph: all of its nodes and edges where they fit, else those nearest to what is wanted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Final

from lineage_widget.diagram import wire
from lineage_widget.diagram.gaps import first_nodes, gaps_by_node, guessed_edges, listed_gaps, node_doubts
from lineage_widget.diagram.local import stand_ins
from lineage_widget.diagram.parts import edges_between, parts_of
from lineage_widget.diagram.wire import NO_NEIGHBOURS, Outline, OutlineEdge, OutlineNode, as_tuple, sent_size
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CODE_KINDS, Edge, copy_as, is_disabled, real_columns
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.cuts import node_cut
from lineage_widget.queries.finals import NOT_FINAL, final_rank
from lineage_widget.queries.gap_sites import is_gap
from lineage_widget.queries.gaps import all_causes
from lineage_widget.queries.indirect import carries_values, table_level_edges
from lineage_widget.queries.lookup import per_graph
from lineage_widget.queries.overview import coverage
from lineage_widget.queries.trace import WAYS, Way, neighbours

_LISTED: Final = 200
_EDGE_BYTES: Final = 41
_NODE_BYTES: Final = 60
_MOST_GAPS: Final = 99
_MOST_PART_EDGES: Final = 5000


def outline(graph: Graph, nodes: Sequence[str] | None = None) -> Outline:
    """The outline of the given nodes, or of all. It keeps the graph's order, so that a picture does too."""
    kept = graph.nodes if nodes is None else set(nodes)
    position = {node: at for at, node in enumerate(node for node in graph.nodes if node in kept)}
    edges: dict[OutlineEdge, None] = {}
    for edge in graph.edges:
        if edge.source in position and edge.target in position:
            job = step.container if (step := graph.step_of(edge)) else None
            ends = position[edge.source], position[edge.target]
            edges[OutlineEdge(*ends, edge.kind, carries(graph, edge), position.get(job or ""))] = None
    parts = parts_of(graph)
    rest = Counter((n.layer, n.domain or "", parts.of.get(n.id)) for n in graph.nodes.values() if n.id not in position)
    unsent = (edge for edge in graph.edges if edge.source not in position or edge.target not in position)
    guesses = guessed_edges(graph).items()
    # The gaps have a list of their own, so where not all warnings fit, the others come first.
    warnings = sorted(graph.warnings, key=is_gap) if len(graph.warnings) > _LISTED else graph.warnings
    return Outline(
        nodes=tuple(_node(graph, node, position) for node in position),
        edges=tuple(edges),
        parts=parts.all or (),
        guesses=as_tuple(
            wire.Guess(position[a], position[b], rank) for (a, b), rank in guesses if {a, b} <= position.keys()
        ),
        left_out=as_tuple(wire.LeftOut(*key, count) for key, count in rest.items()),
        left_out_edges=as_tuple(edges_between(unsent, parts.of)[:_MOST_PART_EDGES] if rest else ()),
        sources=as_tuple(sorted(graph.sources, key=lambda source: not source.producer)[:_LISTED]),
        source_count=len(graph.sources),
        warnings=as_tuple(copy_as(wire.WireWarning, it, nodes=first_nodes(graph, [it])) for it in warnings[:_LISTED]),
        warning_count=len(graph.warnings),
        coverage=coverage(graph),
        gaps=listed_gaps(graph),
        gap_count=len(all_causes(graph)),
        local_folders=stand_ins(position, position),
    )


def bounded_outline(graph: Graph, first: Sequence[str], parts: Sequence[int], budget: int) -> Outline:
    """An outline of about `budget` bytes at most: `first`, their neighbours, the open parts, then what is nearest."""
    if len(graph.nodes) * _NODE_BYTES <= budget:
        whole, size = _whole_outline(graph)
        if size <= budget:
            return whole
    adjacent = (other for node in first for way in WAYS for other, _ in neighbours(graph, node, way))
    members = (node for part in parts for node in _members(graph, part))
    kept: dict[str, None] = {}
    left = budget - sent_size(outline(graph, ()))
    for node in chain(first, adjacent, members, nearest(graph, first), _components(graph)):
        if node not in kept:
            # Every edge is charged to its target, whether or not its source gets in.
            left -= sent_size(_node(graph, node, {})) + _EDGE_BYTES * len(graph.edges_into(node))
            if left < 0 and kept:
                break
            kept[node] = None
    return outline(graph, list(kept))


def nearest(graph: Graph, starts: Iterable[str]) -> Iterator[str]:
    """The starts, then all that lies upstream or downstream of them, nearest first."""

    def onward(hop: tuple[str, Way]) -> Iterator[tuple[str, Way]]:
        return ((other, hop[1]) for other, _ in neighbours(graph, *hop))

    return (node for node, _ in breadth_first(((node, way) for node in starts for way in WAYS), onward))


def _components(graph: Graph) -> Iterator[str]:
    """Every node, each followed by what feeds it, so that any first part of the list hangs together."""
    seen: set[str] = set()
    for start in sorted(graph.nodes, key=lambda node: bool(graph.edges_from(node))):
        stack = [start]
        while stack:
            if (node := stack.pop()) not in seen:
                seen.add(node)
                yield node
                stack += (edge.source for edge in graph.edges_into(node))


def _members(graph: Graph, part: int) -> list[str]:
    """A part's own nodes, the most connected first, and then those of the parts inside it."""
    parts = parts_of(graph)

    def place(node: str) -> tuple[bool, int]:
        return parts.of[node] != part, -len(graph.edges_into(node)) - len(graph.edges_from(node))

    return sorted((node for node, own in parts.of.items() if part in parts.trail(own)), key=place)


def carries(graph: Graph, edge: Edge) -> wire.Carries:
    if table_level_edges(graph, [edge]):
        return "any"
    return "values" if carries_values(graph, edge) else "rows"


@per_graph
def _whole_outline(graph: Graph) -> tuple[Outline, int]:
    whole = outline(graph)
    return whole, sent_size(whole)


def _node(graph: Graph, node_id: str, position: dict[str, int]) -> OutlineNode:
    node = graph.nodes[node_id]
    steps = [bound.step for bound in graph.steps_in(node_id)] if node.kind in CODE_KINDS else []

    def positions(nodes: Iterable[str]) -> tuple[int, ...]:
        return as_tuple(position[other] for other in dict.fromkeys(nodes) if other in position and other != node_id)

    def beyond(way: Way) -> int:
        return len({other for other, _ in neighbours(graph, node_id, way) if other not in position})

    outside = (beyond("upstream"), beyond("downstream")) if len(position) < len(graph.nodes) else NO_NEIGHBOURS
    cut = node_cut(graph, node_id)
    return copy_as(
        OutlineNode,
        node,
        part=parts_of(graph).of.get(node_id),
        column_tags=as_tuple(sorted({tag for column in node.columns for tag in column.tags})),
        column_count=len(real_columns(node)),
        reads=positions(other for step in steps for other in step.reads),
        writes=positions(other for step in steps for other in step.writes),
        beyond=outside if any(outside) else NO_NEIGHBOURS,
        cut=cut if any(cut) else NO_NEIGHBOURS,
        doubts=node_doubts(graph, node_id),
        final=rank if (rank := final_rank(graph, node_id)) < NOT_FINAL else None,
        gaps=as_tuple(gaps_by_node(graph).get(node_id, [])[:_MOST_GAPS]),
        disabled=is_disabled(node),
    )
