"""Write the trace of the focus as CSV, or with no focus every edge. The twin of `js/src/exports/csv.ts`."""

from collections.abc import Iterator

from msgspec import Struct

from lineage_widget.export.export import Export
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR
from lineage_widget.queries.rows import Rows
from lineage_widget.queries.trace import Hop, value_edges


class _Line(Struct, frozen=True):
    source: str
    source_column: str | None
    target: str
    target_column: str | None
    #: A column edge's transform, or the kind of an edge between nodes.
    kind: str
    expression: str | None = None
    ambiguous: bool = False
    file: str | None = None
    line: int | None = None
    cell: int | None = None


def write_csv(export: Export) -> bytes:
    rows = Rows(Hop, export.hops) if export.focus else Rows(_Line, dict.fromkeys(_lines(export.graph)))
    return rows.to_csv().encode()


def _lines(graph: Graph) -> Iterator[_Line]:
    yield from (_Line(edge.source, None, edge.target, None, edge.kind) for edge in graph.edges)
    for node in graph.nodes:
        for used in value_edges(graph, node, STAR, "upstream"):
            ends = used.source, used.source_column, used.target, used.target_column
            yield _Line(*ends, used.transform, used.expression, used.ambiguous, used.file, used.line, used.cell)
