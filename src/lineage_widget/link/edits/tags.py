"""Hand the tags of nodes that go out of sight to what they fed, so that `tagged` still finds their data."""

from collections.abc import Set
from typing import TypeVar

from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import HIDDEN_TAGS, Column, Node
from lineage_widget.queries.tagged import Exposed, leaving

_Holder = TypeVar("_Holder", Node, Column)


def with_tags_handed_on(graph: Graph, inner: Set[str]) -> Graph:
    reached = group_by_key((row.node, (tag, row)) for tag, row in leaving(graph, inner))
    if not reached:
        return graph

    def marked(node: Node) -> Node:
        if node.id not in reached:
            return node
        # What reaches a column that nobody listed is said of the node.
        own = group_by_key((graph.column(node.id, pair[1].column or ""), pair) for pair in reached[node.id])
        columns = tuple(_holding(column, own[column]) if column in own else column for column in node.columns)
        return replace(_holding(node, own[None]) if None in own else node, columns=columns)

    return Graph(map(marked, graph.nodes.values()), graph.edges, graph.bound_steps, graph.warnings, graph.sources)


def _holding(holder: _Holder, reached: list[tuple[str, Exposed]]) -> _Holder:
    before = holder.properties.get(HIDDEN_TAGS)
    entries = [[tag, row.origin, row.exposure, row.ambiguous] for tag, row in reached]
    return replace(
        holder, properties=holder.properties | {HIDDEN_TAGS: (before if isinstance(before, list) else []) + entries}
    )
