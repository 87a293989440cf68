"""The tables that a value passes on one side of a column or node, before they are folded.

A route follows values. It follows a condition only into a column that has no other input, since
`CASE WHEN status = 'paid' THEN 1 ELSE 0 END` comes from `status` and from nothing else.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Final

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import ColumnEdge
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.indirect import table_level_inputs, table_level_outputs
from lineage_widget.queries.lookup import Target, per_graph, place_key
from lineage_widget.queries.trace import Way, far_column, neighbours, value_edges

_GUESSED_NAME: Final = "guessed-name"


@dataclass(slots=True)
class Table:
    """One node of a route."""

    #: Those on the route. There are none where it goes by whole nodes.
    columns: list[str] = field(default_factory=list)
    #: The route's edges into those columns.
    edges: list[ColumnEdge] = field(default_factory=list)
    #: The conditions that the route leaves aside: upstream those that decide its columns, downstream those they decide.
    aside: list[ColumnEdge] = field(default_factory=list)
    #: The next nodes, away from the start.
    further: dict[str, None] = field(default_factory=dict)
    #: Whether the route stops at one of its columns.
    has_end: bool = False
    #: Whether only conditions lead here.
    is_condition: bool = True


#: By node, nearest first.
Route = Mapping[str, Table]


def route_of(graph: Graph, start: Target, way: Way) -> Route:
    tables: dict[str, Table] = {start.node: Table()}
    by_value: dict[tuple[str, str], list[tuple[str, str]]] = {}
    queue, seen = [(start, place_key(graph, *start))], {place_key(graph, *start)}
    for place, key in queue:
        table = tables[place.node]
        if place.column is not None:
            table.columns.append(place.column)
        elif way == "upstream" and start.column is not None:
            continue  # Any of its columns may be the one, and its own inputs would only add guesses.
        onward, aside = _onward(graph, place, way)
        table.aside += aside
        table.has_end |= all(other_key == key for _, other_key, _ in onward)
        for other, other_key, edge in onward:
            if other.node not in tables:
                tables[other.node] = Table()
            if other.node != place.node:
                table.further[other.node] = None
            if edge:
                tables[edge.target].edges.append(edge)
            if not edge or edge.role == "value":
                by_value.setdefault(key, []).append(other_key)
            if other_key not in seen:
                seen.add(other_key)
                queue.append((other, other_key))
    for node, _ in breadth_first([queue[0][1]], lambda key: by_value.get(key, ())):
        tables[node].is_condition = False
    return tables


def is_aside(graph: Graph, edge: ColumnEdge) -> bool:
    """Whether it is a condition of a column that also has a value from elsewhere."""
    return edge.role == "condition" and any(
        other.role == "value" and (other.source, other.source_column) != (other.target, other.target_column)
        for other in graph.column_edges_into(edge.target, edge.target_column)
    )


_Onward = tuple[list[tuple[Target, tuple[str, str], ColumnEdge | None]], list[ColumnEdge]]


@per_graph
def _known_onward(_: Graph) -> dict[tuple[Target, Way], _Onward]:
    return {}


def _onward(graph: Graph, place: Target, way: Way) -> _Onward:
    """The next places, and the conditions left aside. The routes of a table's columns share most of their places."""
    known = _known_onward(graph)
    if (place, way) not in known:
        edges = value_edges(graph, place.node, place.column, way) if place.column else []
        aside = dict.fromkeys(edge for edge in edges if is_aside(graph, edge))
        found: list[tuple[Target, ColumnEdge | None]]
        found = [(Target(*far_column(edge, way)), edge) for edge in edges if edge not in aside]
        found += [(Target(node), None) for node in _whole_nodes(graph, place, way, bool(edges))]
        known[place, way] = [(other, place_key(graph, *other), edge) for other, edge in found], list(aside)
    return known[place, way]


def _whole_nodes(graph: Graph, place: Target, way: Way, has_edges: bool) -> Iterable[str]:
    if place.column is None:
        nodes = (node for node, _ in neighbours(graph, place.node, way))
        return (node for node in nodes if way == "downstream" or graph.nodes[node].kind != "term")
    if way == "upstream" and (has_edges or ((column := graph.column(place.node, place.column)) and column.transform)):
        return ()
    known = _known_without_columns(graph)
    if (place.node, way) not in known:
        edges = (table_level_inputs if way == "upstream" else table_level_outputs)(graph, place.node)
        known[place.node, way] = [edge.source if way == "upstream" else edge.target for edge in edges]
    return known[place.node, way]


@per_graph
def _known_without_columns(_: Graph) -> dict[tuple[str, Way], list[str]]:
    return {}


@per_graph
def guessed_names(graph: Graph) -> Mapping[tuple[str, str], str]:
    """The warning of each (source, target) that is linked only because a name was matched by a guess."""
    found: dict[tuple[str, str], str] = {}
    for warning in graph.warnings:
        if warning.code == _GUESSED_NAME and warning.extent:
            targets = {site.node for site in warning.extent.targets}
            edges = (edge for site in warning.extent.sources for edge in graph.edges_from(site.node))
            meant = warning.setting.value if warning.setting and warning.setting.section == "aliases" else None
            links = ((edge.source, edge.target) for edge in edges if edge.target in targets)
            found |= {link: warning.message for link in links if not meant or meant in link}
    return found
