"""The graph's own records, as Rows."""

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import ColumnEdge, Diagnostic, Edge, Node, Source, Step
from lineage_widget.queries.rows import Rows


def nodes(graph: Graph) -> Rows[Node]:
    return Rows(Node, graph.nodes.values())


def edges(graph: Graph) -> Rows[Edge]:
    return Rows(Edge, graph.edges)


def column_edges(graph: Graph) -> Rows[ColumnEdge]:
    return Rows(ColumnEdge, (edge for block in graph.blocks for edge in block.edges))


def steps(graph: Graph) -> Rows[Step]:
    return Rows(Step, (block.step for block in graph.blocks))


def sources(graph: Graph) -> Rows[Source]:
    return Rows(Source, graph.sources)


def warnings(graph: Graph, query: str | None = None) -> Rows[Diagnostic]:
    """The warnings whose code, message or file holds the query, in any letter case."""
    wanted = (query or "").lower()
    return Rows(
        Diagnostic,
        (w for w in graph.warnings if any(wanted in text.lower() for text in (w.code, w.message, w.file or ""))),
    )
