"""Where a slice was cut out of a larger graph, so that nobody takes its edge for an origin or an end.

A node or column that loses neighbours keeps, as a property, how many it had on each side. The cut is that number less
those that are present. So it stays true in a fragment, and closes when the missing part is loaded beside it.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import Index, index_by_key
from lineage_widget.model.records import NEIGHBOURS, STAR, UNKNOWN_COLUMNS, Column, Node
from lineage_widget.queries.indirect import table_level_inputs, table_level_outputs
from lineage_widget.queries.lookup import Target, per_graph
from lineage_widget.queries.trace import WAYS, Way, neighbours

#: A number for upstream, and one for downstream.
Sides = tuple[int, int]
_NONE: Sides = (0, 0)
#: The clause of a step of which a slice keeps no column, so that it does not pass for one whose columns are unknown.
COLUMNS_LEFT_OUT = "Left out of this export: the columns that this step writes."


def with_cuts(whole: Graph, part: Graph, *, by_column: bool) -> Graph:
    """The part, with its cuts marked. Only a slice `by_column` can cut a column of a node that is not cut itself."""
    nodes = (_mark_node(whole, part, node, by_column) for node in part.nodes.values())
    return Graph(nodes, part.edges, part.bound_steps, part.warnings, part.sources)


def node_cut(graph: Graph, node: str) -> Sides:
    """How many of the node's neighbours a slice left out."""
    stated = _stated_counts(graph.nodes[node].properties, NEIGHBOURS)
    return _subtract(stated, _node_neighbours(graph, node)) if any(stated) else _NONE


def column_cut(graph: Graph, node: str, name: str) -> Sides:
    """How many of a column's neighbours a slice left out. A lost edge without column lineage counts for each column."""
    column = graph.column(node, name)
    if column is None:
        return node_cut(graph, node)
    own = _stated_counts(column.properties, NEIGHBOURS)
    if any(own):
        own = _subtract(own, _column_neighbours(graph, node, name))
    unknown = _stated_counts(graph.nodes[node].properties, UNKNOWN_COLUMNS)
    lost = node_cut(graph, node) if any(unknown) else _NONE
    return own[0] + min(unknown[0], lost[0]), own[1] + min(unknown[1], lost[1])


def is_cut(graph: Graph, place: Target, way: Way) -> bool:
    sides = node_cut(graph, place.node) if place.column is None else column_cut(graph, place.node, place.column)
    return sides[WAYS.index(way)] > 0


def cut_notes(graph: Graph, places: Iterable[Target], way: Way) -> list[str]:
    cut = (place for place in dict.fromkeys(places) if is_cut(graph, place, way))
    return [f"{place} continues {way}, outside the slice that was saved." for place in cut]


def _stated_counts(properties: Mapping[str, Any], key: str) -> Sides:
    match properties.get(key):
        case [int(above), int(below)]:
            return above, below
    return _NONE


def _mark_node(whole: Graph, part: Graph, node: Node, by_column: bool) -> Node:
    before, after = _node_neighbours(whole, node.id), _node_neighbours(part, node.id)
    if before == after and not by_column:
        return node
    columns = tuple(_mark_column(whole, part, node.id, column) for column in node.columns)
    properties = node.properties
    if before != after:
        above = {e.source for e in table_level_inputs(whole, node.id)} - {e.source for e in part.edges_into(node.id)}
        below = {e.target for e in table_level_outputs(whole, node.id)} - {e.target for e in part.edges_from(node.id)}
        properties = _at_least(_at_least(properties, NEIGHBOURS, before), UNKNOWN_COLUMNS, (len(above), len(below)))
    return replace(node, columns=columns, properties=properties)


def _mark_column(whole: Graph, part: Graph, node: str, column: Column) -> Column:
    before = _column_neighbours(whole, node, column.name)
    if before == _column_neighbours(part, node, column.name):
        return column
    return replace(column, properties=_at_least(column.properties, NEIGHBOURS, before))


def _at_least(properties: dict[str, Any], key: str, sides: Sides) -> dict[str, Any]:
    """The properties with these counts, or with the higher ones of an earlier slice that the graph came from."""
    return properties | {key: list(map(max, sides, _stated_counts(properties, key)))} if any(sides) else properties


def _subtract(sides: Sides, present: Sides) -> Sides:
    return max(0, sides[0] - present[0]), max(0, sides[1] - present[1])


def _node_neighbours(graph: Graph, node: str) -> Sides:
    above, below = (len({other for other, _ in neighbours(graph, node, way)}) for way in WAYS)
    return above, below


def _column_neighbours(graph: Graph, node: str, name: str) -> Sides:
    """The columns that feed it; and those that it feeds, with the nodes whose rows it decides."""
    above = {(edge.source, edge.source_column.lower()) for edge in graph.column_edges_into(node, name)}
    below = {(edge.target, edge.target_column.lower()) for edge in graph.column_edges_from(node, name)}
    decided = _decided_nodes(graph)
    return len(above), len(below) + len(set().union(*decided((node, name.lower())), *decided((node, STAR))))


@per_graph
def _decided_nodes(graph: Graph) -> Index[tuple[str, str], tuple[str, ...]]:
    """For each node and lower-cased column, the targets of each step whose rows it decides."""
    steps = graph.bound_steps
    return index_by_key(
        ((node, name.lower()), bound.step.writes) for bound in steps for node, name in bound.row_columns
    )
