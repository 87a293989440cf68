"""All that a node or column rests on, with its certification and each weak link.

`CREATE TABLE paid AS SELECT o.id FROM orders o JOIN allowed a ON a.id = o.buyer`: `paid.id` rests on `orders.id` for
its value, and on `orders.buyer`, `allowed.id` and all behind those for its rows. This is `impact` the other way round.
"""

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import MANUAL, STAR, Node, Transform, copy_as
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.blind import blind_edges, blind_inputs, carries_values, steps_behind
from lineage_widget.queries.freshness import status
from lineage_widget.queries.impact import Effect
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.rows import Rows
from lineage_widget.queries.shaping import steps_shaping
from lineage_widget.queries.trace import Hop, Way, neighbours, trace, value_edges

Weakness = Literal["ambiguous", "unresolved", "stale"]
_NOT_FILLING = frozenset({"update", "delete", "truncate", "alter", "fragment", MANUAL})


class Support(Struct, frozen=True):
    """One place that the traced one rests on."""

    node: str
    column: str | None
    direction: Way
    depth: int
    transform: Transform | None
    expression: str | None
    parent: str
    #: The certification that the input gives the node, such as `certified` or `draft`.
    status: str | None
    owner: str | None
    weak: tuple[Weakness, ...]
    reason: str | None
    #: `value` where it feeds the traced one, and `rows` where it only decides which rows that has.
    effect: Effect


def certification(node: Node) -> str | None:
    """The status that its input gives it, or else a tag that says as much."""
    tags = (tag.lower() for tag in node.tags)
    status = node.properties.get("status") or next((tag for tag in tags if tag in ("certified", "deprecated")), None)
    return None if status is None else str(status)


def is_accounted_for(graph: Graph, node: Node) -> bool:
    """Whether an input declares the node or puts rows into it. An UPDATE or a DELETE says nothing of their origin."""
    return node.declared or any(bound.step.kind not in _NOT_FILLING for bound in graph.steps_writing(node.id))


def trust_chain(graph: Graph, x: str | Target, folder: str | os.PathLike[str] | None = None) -> Rows[Support]:
    """All that `x` rests on, nearest first. A node is stale if its fragment or its file is, against `folder`."""
    stale = [file for file in status(graph, folder).files if file.verdict == "STALE"] if folder is not None else []
    changed = {f"/{name}" for file in stale for name in (file.file, *file.changed)}
    start = find(graph, x)
    hops = upstream_hops(graph, start)
    valued = _value_sources(graph, start, hops)
    if start.column is not None:
        hops += _row_sources(graph, start, hops)
    doubts: dict[tuple[str, str], dict[str, Weakness]] = {}
    for place in (start, *(Target(hop.node, hop.column) for hop in hops)):
        for source, weakness, reason in _weak_inputs(graph, place):
            doubts.setdefault(_key(*source), {})[reason] = weakness

    def support(hop: Hop) -> Support:
        node = graph.nodes[hop.node]
        weak = doubts.get(_key(hop.node, hop.column), {})
        if not is_accounted_for(graph, node):
            weak["No input declares or fills it."] = "unresolved"
        if hop.column == STAR:
            weak["Its columns are unknown."] = "unresolved"
        certified, own = certification(node), f"/{node.file}"
        is_stale = node.file is not None and any(name.endswith(own) or own.endswith(name) for name in changed)
        if is_stale or str(certified).lower() == "stale":
            weak["It was read from a stale input."] = "stale"
        effect = "value" if _key(hop.node, hop.column) in valued else "rows"
        kinds, reason = tuple(dict.fromkeys(weak.values())), " ".join(weak) or None
        return copy_as(Support, hop, status=certified, owner=node.owner, weak=kinds, reason=reason, effect=effect)

    return Rows(Support, map(support, sorted(hops, key=lambda hop: hop.depth)))


def upstream_hops(graph: Graph, start: Target) -> list[Hop]:
    """The upstream trace, carried on by whole nodes where column lineage ends before the graph does."""
    hops = list(trace(graph, start, "upstream"))
    return hops if start.column is None else hops + _beyond_columns(graph, start, hops)


def _key(node: str, column: str | None) -> tuple[str, str]:
    return node, (column or "").lower()


def _beyond_columns(graph: Graph, start: Target, hops: list[Hop]) -> list[Hop]:
    origin = Hop(start.node, start.column, "upstream", 0, None, None, "")

    def onward(hop: Hop) -> list[Hop]:
        if hop.column is None:
            sources = [node for node, _ in neighbours(graph, hop.node, "upstream")]
        else:
            sources = [edge.source for edge in blind_inputs(graph, hop.node)]
        above = replace(origin, column=None, depth=hop.depth + 1, parent=str(Target(hop.node, hop.column)))
        return [replace(above, node=node) for node in sources if node != start.node]

    reached = breadth_first([origin, *hops], onward, key=lambda hop: (hop.node, hop.column))
    return [hop for hop in reached if hop.column is None]


def _value_sources(graph: Graph, start: Target, hops: list[Hop]) -> set[tuple[str, str]]:
    """Of the places that feed the start, those whose values may reach it: not a node that is only joined to."""
    places = (start, *(Target(hop.node, hop.column) for hop in hops))
    columns = [place for place in places if place.column is not None]
    nodes = [edge.source for place in columns for edge in blind_inputs(graph, place.node)]
    if start.column is None:
        code = graph.steps_in(start.node)
        nodes = [start.node, *(node for bound in code for node in bound.feeding)]
        nodes += [node for bound in code if bound.step.partial or not bound.step.writes for node in bound.step.reads]

    def sources(node: str) -> list[str]:
        edges = graph.edges_into(node)
        return [edge.source for edge in (*blind_edges(graph, edges), *(e for e in edges if carries_values(graph, e)))]

    return {_key(*place) for place in columns} | {_key(node, None) for node in breadth_first(nodes, sources)}


def _row_sources(graph: Graph, start: Target, hops: list[Hop]) -> list[Hop]:
    """The columns and tables that decide the rows of each node on a column's chain, and all that they rest on."""
    origin = Hop(start.node, start.column, "upstream", 0, None, None, "")
    levels: dict[int, list[Hop]] = {}
    for hop in (origin, *hops):
        levels.setdefault(hop.depth, []).append(hop)
    seen = {_key(hop.node, hop.column) for hop in (origin, *hops)}
    named = {node for node, _ in seen}
    visited: set[str] = set()
    followed: set[str] = set()
    found = []

    def add(node: str, column: str | None, before: Hop, expression: str | None = None) -> None:
        if _key(node, column) not in seen and (column or node != start.node) and graph.nodes[node].kind != "term":
            seen.add(_key(node, column))
            named.add(node)
            parent = str(Target(before.node, before.column))
            found.append(Hop(node, column, "upstream", before.depth + 1, None, expression, parent))
            levels.setdefault(before.depth + 1, []).append(found[-1])

    depth = 0
    while depth in levels:
        for hop in levels[depth]:
            if hop.column is None:
                for node, _ in neighbours(graph, hop.node, "upstream"):
                    add(node, None, hop)
                continue
            for edge in value_edges(graph, hop.node, hop.column, "upstream"):
                add(edge.source, edge.source_column, hop, edge.expression)
            if hop.node not in visited:
                visited.add(hop.node)
                for link in blind_inputs(graph, hop.node):
                    add(link.source, None, hop)
            for bound in steps_shaping(graph, hop.node, hop.column):
                if bound.step.id not in followed:
                    followed.add(bound.step.id)
                    for node, column in bound.row_columns:
                        add(node, column, hop)
                    # A cross join or a `count(*)` uses a table's rows and none of its columns.
                    for node in bound.step.reads:
                        if node not in named:
                            add(node, None, hop)
        depth += 1
    return found


def _weak_inputs(graph: Graph, place: Target) -> Iterator[tuple[Target, Weakness, str]]:
    """Every doubtful edge into a place, whether or not it lies on a shortest path."""
    for edge in value_edges(graph, place.node, place.column or STAR, "upstream"):
        if edge.ambiguous:
            source = Target(edge.source, None if place.column is None else edge.source_column)
            yield source, "ambiguous", f"That it feeds {edge.target}.{edge.target_column} is a guess."
    for link in blind_inputs(graph, place.node):
        if any(bound.step.partial for bound in steps_behind(graph, link)):
            yield Target(link.source), "unresolved", f"The step that writes {link.target} was read only in part."
        elif place.column is not None:
            yield Target(link.source), "unresolved", f"Which of its columns feed {link.target} is unknown."
