"""All that a node or column rests on, with its certification and each weak link.

`CREATE TABLE paid AS SELECT o.id FROM orders o JOIN allowed a ON a.id = o.buyer`: `paid.id` rests on `orders.id` for
its value, and on `orders.buyer`, `allowed.id` and all behind those for its rows. This is `impact` the other way round.
"""

import os
from collections.abc import Iterator
from functools import cache, partial
from itertools import count, takewhile
from typing import Literal

from msgspec import Struct

from lineage_widget.model.gaps import ROWS
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import MANUAL, NOT_FILLING, STAR, Node, Transform, copy_as
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.freshness import status
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.gaps import Traced
from lineage_widget.queries.impact import Effect
from lineage_widget.queries.indirect import (
    carries_values,
    steps_affecting,
    steps_behind,
    table_level_edges,
    table_level_inputs,
)
from lineage_widget.queries.lookup import Target, find, place_key
from lineage_widget.queries.trace import Hop, Way, neighbours, trace, value_edges

Weakness = Literal["ambiguous", "unresolved", "stale"]
_NOT_FILLING = NOT_FILLING | {"fragment", MANUAL}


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


def trust_chain(graph: Graph, x: str | Target, folder: str | os.PathLike[str] | None = None) -> Traced[Support]:
    """All that `x` rests on, nearest first. A node is stale if its fragment or its file is, against `folder`."""
    stale = [file for file in status(graph, folder).files if file.verdict == "STALE"] if folder is not None else []
    changed = {f"/{name}" for file in stale for name in (file.file, *file.changed)}
    start = find(graph, x)
    hops = upstream_hops(graph, start)
    valued = _value_sources(graph, start, hops)
    if start.column is not None:
        hops += _row_sources(graph, start, hops)
    places = (start, *(Target(hop.node, hop.column) for hop in hops))
    found = (doubt for place in places for doubt in _weak_inputs(graph, place))
    doubts = group_by_key((place_key(graph, *source), (reason, weakness)) for source, weakness, reason in found)

    def support(hop: Hop) -> Support:
        node, key = graph.nodes[hop.node], place_key(graph, hop.node, hop.column)
        weak = dict(doubts.get(key, ()))
        if not is_accounted_for(graph, node):
            weak["No input declares or fills it."] = "unresolved"
        if hop.column == STAR:
            weak["Its columns are unknown."] = "unresolved"
        certified, own = certification(node), f"/{node.file}"
        is_stale = node.file is not None and any(name.endswith(own) or own.endswith(name) for name in changed)
        if is_stale or str(certified).lower() == "stale":
            weak["It was read from a stale input."] = "stale"
        effect = "value" if key in valued else "rows"
        kinds, reason = tuple(dict.fromkeys(weak.values())), " ".join(weak) or None
        return copy_as(Support, hop, status=certified, owner=node.owner, weak=kinds, reason=reason, effect=effect)

    rows = (Target(place.node, ROWS) for place in places if place.column is not None)
    gaps = gaps_at(graph, (*places, *rows), "upstream")
    return Traced(Support, map(support, sorted(hops, key=lambda hop: hop.depth)), (), graph, gaps)


def upstream_hops(graph: Graph, start: Target) -> list[Hop]:
    """The upstream trace, carried on by whole nodes where column lineage ends before the graph does."""
    hops = list(trace(graph, start, "upstream"))
    if start.column is None:
        return hops

    def onward(hop: Hop) -> list[Hop]:
        if hop.column is None:
            sources = [node for node, _ in neighbours(graph, hop.node, "upstream")]
        else:
            sources = [edge.source for edge in table_level_inputs(graph, hop.node)]
        return [_hop_above(hop, node) for node in sources if node != start.node]

    origin = Hop(*start, "upstream", 0, None, None, "")
    reached = breadth_first([origin, *hops], onward, key=lambda hop: (hop.node, hop.column))
    return hops + [hop for hop in reached if hop.column is None]


def _hop_above(hop: Hop, node: str, column: str | None = None, expression: str | None = None) -> Hop:
    return Hop(node, column, "upstream", hop.depth + 1, None, expression, str(Target(hop.node, hop.column)))


def _value_sources(graph: Graph, start: Target, hops: list[Hop]) -> set[tuple[str, str]]:
    """Of the places that feed the start, those whose values may reach it: not a node that is only joined to."""
    places = (start, *(Target(hop.node, hop.column) for hop in hops))
    columns = [place for place in places if place.column is not None]
    nodes = [edge.source for place in columns for edge in table_level_inputs(graph, place.node)]
    if start.column is None:
        code = graph.steps_in(start.node)
        nodes = [start.node, *(node for bound in code for node in bound.feeding)]
        nodes += [node for bound in code if bound.step.partial or not bound.step.writes for node in bound.step.reads]

    def sources(node: str) -> list[str]:
        edges = graph.edges_into(node)
        carrying = table_level_edges(graph, edges) + [edge for edge in edges if carries_values(graph, edge)]
        return [edge.source for edge in carrying]

    return {place_key(graph, *place) for place in columns} | {
        place_key(graph, node) for node in breadth_first(nodes, sources)
    }


def _row_sources(graph: Graph, start: Target, hops: list[Hop]) -> list[Hop]:
    """The columns and tables that decide the rows of each node on a column's chain, and all that they rest on."""
    chain = [Hop(*start, "upstream", 0, None, None, ""), *hops]
    seen = {place_key(graph, hop.node, hop.column) for hop in chain}
    named = {hop.node for hop in chain}
    levels = group_by_key((hop.depth, hop) for hop in chain)
    found: list[Hop] = []
    followed: set[str] = set()
    table_level = cache(partial(table_level_inputs, graph))

    def add(before: Hop, node: str, column: str | None = None, expression: str | None = None) -> None:
        key = place_key(graph, node, column)
        if key not in seen and (column or node != start.node) and graph.nodes[node].kind != "term":
            seen.add(key)
            named.add(node)
            found.append(_hop_above(before, node, column, expression))
            levels.setdefault(before.depth + 1, []).append(found[-1])

    # Each level is complete by the time that it is reached, and the first empty one ends the walk.
    for hop in (hop for depth in takewhile(levels.__contains__, count()) for hop in levels[depth]):
        if hop.column is None:
            for node, _ in neighbours(graph, hop.node, "upstream"):
                add(hop, node)
            continue
        for edge in value_edges(graph, hop.node, hop.column, "upstream"):
            add(hop, edge.source, edge.source_column, edge.expression)
        for link in table_level(hop.node):
            add(hop, link.source)
        for bound in steps_affecting(graph, hop.node, hop.column):
            if bound.step.id not in followed:
                followed.add(bound.step.id)
                for node, column in bound.row_columns:
                    add(hop, node, column)
                # A cross join or a `count(*)` uses a table's rows and none of its columns.
                for node in bound.step.reads:
                    if node not in named:
                        add(hop, node)
    return found


def _weak_inputs(graph: Graph, place: Target) -> Iterator[tuple[Target, Weakness, str]]:
    """Every doubtful edge into a place, whether or not it lies on a shortest path."""
    for edge in value_edges(graph, place.node, place.column or STAR, "upstream"):
        if edge.ambiguous:
            source = Target(edge.source, None if place.column is None else edge.source_column)
            yield source, "ambiguous", f"That it feeds {edge.target}.{edge.target_column} is a guess."
    for link in table_level_inputs(graph, place.node):
        if any(bound.step.partial for bound in steps_behind(graph, link)):
            yield Target(link.source), "unresolved", f"The step that writes {link.target} was read only in part."
        elif place.column is not None:
            yield Target(link.source), "unresolved", f"Which of its columns feed {link.target} is unknown."
