"""The graph in the shapes that other tools take: flat rows of columns, and a networkx graph."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STRENGTH, ColumnEdge, copy_as, real_columns
from lineage_widget.queries.rows import Rows

if TYPE_CHECKING:
    import networkx


class ColumnRow(Struct, frozen=True, gc=False):
    node: str
    column: str
    type: str | None
    description: str | None
    tags: tuple[str, ...]
    primary_key: bool
    #: The strongest transform that writes it, or None where nothing we read does.
    transform: str | None


def columns(graph: Graph) -> Rows[ColumnRow]:
    found = ((node.id, column) for node in graph.nodes.values() for column in real_columns(node))
    return Rows(ColumnRow, (copy_as(ColumnRow, column, node=node, column=column.name) for node, column in found))


def to_networkx(graph: Graph, by_column: bool) -> "networkx.DiGraph[Any]":
    try:
        import networkx
    except ImportError:
        raise LineageError("to_networkx() needs networkx: run `pip install networkx`.") from None
    result: networkx.DiGraph[Any] = networkx.DiGraph()
    if not by_column:
        for node in graph.nodes.values():
            result.add_node(node.id, **_attributes(node, "name kind layer domain owner description tags file line"))
        for edge in reversed(graph.edges):
            if not graph.is_relationship(edge):
                result.add_edge(edge.source, edge.target, **_attributes(edge, "kind evidence"))
        return result
    for row in columns(graph):
        result.add_node(f"{row.node}.{row.column}", **_attributes(row, " ".join(row.__struct_fields__)))
    ranked = sorted(_column_edges(graph), key=lambda own: (own.role == "value", STRENGTH[own.transform]))
    for ends, own in {_ends(own): own for own in ranked}.items():
        result.add_nodes_from((f"{node}.{column}", {"node": node, "column": column}) for node, column in ends)
        source, target = map(".".join, ends)
        result.add_edge(source, target, **_attributes(own, "transform role expression ambiguous file line cell"))
    return result


def _column_edges(graph: Graph) -> list[ColumnEdge]:
    """A `*` edge also comes under the name of each listed column that it carries, as a trace has it."""
    edges = dict.fromkeys(edge for bound in graph.bound_steps for edge in bound.edges)
    queue = [(row.node, row.column) for row in columns(graph)]
    seen = set(queue)
    for place in queue:
        for edge in (*graph.column_edges_into(*place), *graph.column_edges_from(*place)):
            edges[edge] = None
            queue += [end for end in _ends(edge) if end not in seen]
            seen.update(_ends(edge))
    return list(edges)


def _ends(edge: ColumnEdge) -> tuple[tuple[str, str], tuple[str, str]]:
    return (edge.source, edge.source_column), (edge.target, edge.target_column)


def _attributes(record: Struct, fields: str) -> dict[str, Any]:
    """Without the empty ones, and with tags as one text, since GraphML and GEXF hold neither None nor lists."""
    values = ((field, getattr(record, field)) for field in fields.split())
    return {key: ", ".join(it) if isinstance(it, tuple) else it for key, it in values if it not in (None, ())}
