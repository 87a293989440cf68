"""The graph as a whole: its counts, ends and cycles, and the edges that cross domains."""

from collections import Counter

from msgspec import Struct

from lineage_widget.model.cycles import components
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key, index_by_key
from lineage_widget.model.records import CODE_KINDS, LAYERS, STAR, EdgeKind, real_columns
from lineage_widget.model.warning_codes import UNREAD_TEXT
from lineage_widget.queries.cuts import node_cut
from lineage_widget.queries.gap_sites import has_gap
from lineage_widget.queries.gaps import by_cause
from lineage_widget.queries.lookup import Target, per_graph
from lineage_widget.queries.rows import Card, Rows, count_phrase

#: Data is meant to end in these.
_ENDS = CODE_KINDS | {"dashboard", "app", "query", "chart", "ml-model", "frame"}


class Summary(Card, frozen=True):
    nodes: int
    edges: int
    columns: int
    column_edges: int
    warnings: int
    gaps: int
    by_kind: dict[str, int]
    by_layer: dict[str, int]
    #: From 0 to 1, as `known_origin` defines it.
    known_origin: float | None
    #: The nodes that nothing feeds. A term holds no data, so it is no root.
    roots: tuple[str, ...]
    #: The nodes that feed nothing, and are no report, query or code.
    dead_ends: tuple[str, ...]
    #: Each group of nodes that feed one another, and each node that feeds itself.
    cycles: tuple[tuple[str, ...], ...]


class Crossing(Struct, frozen=True):
    source: str
    target: str
    source_domain: str
    target_domain: str
    kind: EdgeKind
    evidence: str


def summary(graph: Graph) -> Summary:
    flows = [edge for edge in graph.edges if not graph.is_relationship(edge)]
    below = group_by_key((edge.source, edge.target) for edge in flows)
    # A table that a term defines may still be a root.
    above = index_by_key((edge.target, edge.source) for edge in flows if edge.kind != "defines")
    nodes = graph.nodes.values()
    layers = Counter(node.layer for node in nodes)
    roots = (n.id for n in nodes if {*above(n.id)} <= {n.id} and n.kind != "term" and not graph.steps_in(n.id))
    ends = (n.id for n in nodes if {*below.get(n.id, ())} <= {n.id} and n.kind not in _ENDS)
    labels = components((edge.source, edge.target) for edge in flows)
    groups = group_by_key((labels[node], node) for node in sorted(below)).values()
    return Summary(
        nodes=len(nodes),
        edges=len(graph.edges),
        columns=sum(len(real_columns(node)) for node in nodes),
        column_edges=sum(len(bound.edges) for bound in graph.bound_steps),
        warnings=len(graph.warnings),
        gaps=len(by_cause(graph.warnings)),
        by_kind=dict(Counter(node.kind for node in nodes).most_common()),
        by_layer={layer: layers[layer] for layer in LAYERS if layers[layer]},
        known_origin=known_origin(graph),
        roots=tuple(sorted(node for node in roots if not node_cut(graph, node)[0])),
        dead_ends=tuple(sorted(node for node in ends if not node_cut(graph, node)[1])),
        cycles=tuple(sorted(tuple(group) for group in groups if len(group) > 1 or group[0] in below[group[0]])),
    )


@per_graph
def known_origin(graph: Graph) -> float | None:
    """Of the columns of nodes that something feeds or writes, the share whose formula or input is known beyond doubt.

    Each input that was not read, and each such node whose columns a gap hides, counts as one more of the usual width.
    """
    fed = {edge.target for edge in graph.edges if edge.kind != "defines" and not graph.is_relationship(edge)}
    fed.update(node for bound in graph.bound_steps if bound.outputs or bound.step.partial for node in bound.step.writes)
    nodes = [graph.nodes[node] for node in fed]
    known = [
        (column.transform is not None or bool(graph.column_edges_into(node.id, column.name)))
        and not has_gap(graph, Target(node.id, column.name), "upstream")
        for node in nodes
        for column in real_columns(node)
    ]
    hidden = sum(
        not node.columns and node.kind not in _ENDS and has_gap(graph, Target(node.id, STAR), "upstream")
        for node in nodes
    )
    hidden += sum(warning.code in UNREAD_TEXT for warning in graph.warnings)
    width = len(known) / sum(bool(node.columns) for node in nodes) if known else 1
    return sum(known) / (len(known) + hidden * width) if known or hidden else None


def coverage(graph: Graph) -> str:
    """How much was traced and how many gaps there are, as `92% traced, 4 gaps`. Only all of it is 100%."""
    share, gaps = known_origin(graph), count_phrase(len(by_cause(graph.warnings)), "gap")
    return gaps if share is None else f"{int(round(share * 100, 6))}% traced, {gaps}"


def cross_domain(graph: Graph) -> Rows[Crossing]:
    """The edges whose ends both have a domain, and not the same one."""
    found = []
    for edge in graph.edges:
        start, end = graph.nodes[edge.source].domain, graph.nodes[edge.target].domain
        if start and end and start.lower() != end.lower():
            found.append(Crossing(edge.source, edge.target, start, end, edge.kind, edge.evidence))
    return Rows(Crossing, found)
