"""A term may define a whole node, or only some of its columns."""

from lineage_widget.model.graph import Graph


def defined_columns(graph: Graph, term: str, node: str) -> list[str]:
    """The node's columns that the term defines. None are listed where it defines the whole node."""
    return [column.name for column in graph.nodes[node].columns if term in column.properties.get("terms", ())]
