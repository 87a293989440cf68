"""Write the edges on the focus's path as CSV, or with no focus all. The twin of `js/src/exports/csv.ts`."""

from collections.abc import Iterator
from itertools import starmap

from msgspec import Struct

from lineage_widget.export.export import Export
from lineage_widget.export.path_edges import PathEdge, path_edges
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, copy_as
from lineage_widget.queries.gap_sites import RIM_CODE, gaps_at
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.rows import Rows
from lineage_widget.queries.trace import value_edges, ways_of
from lineage_widget.runtime.saving import csv_bytes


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


class _DoubtedEdge(PathEdge, frozen=True):
    #: The codes of the gaps that may hide more beyond this place.
    not_complete: str = ""


def write_csv(export: Export) -> bytes:
    rows = _path(export, export.focus) if export.focus else Rows(_Line, dict.fromkeys(_lines(export.graph)))
    return csv_bytes(rows.to_csv())


def _path(export: Export, focus: Target) -> Rows[PathEdge]:
    """Rows of depth 0 are a table's own columns, and the focus where a gap lies right there."""
    graph, ways = export.graph, ways_of(export.options.direction)

    def with_codes(edge: PathEdge, is_passed: bool) -> _DoubtedEdge:
        place = Target(edge.node, edge.column)
        gaps = gaps_at(graph, [place], edge.direction) if is_passed and edge.direction else ()
        return copy_as(_DoubtedEdge, edge, not_complete=" ".join(sorted({gap.code for gap in gaps} - {RIM_CODE})))

    def order(row: PathEdge) -> tuple[int, bool, str, str, str]:
        return row.depth, row.role == "rows", row.node, row.column or "", row.parent

    starts = (with_codes(PathEdge(*focus, way, 0), export.options.depth != 0) for way in ways)
    rows = [row for row in starts if row.not_complete]
    columns = graph.nodes[focus.node].columns if focus.column is None else ()
    rows += [_DoubtedEdge(focus.node, column.name, None, 0) for column in columns]
    for way in ways:
        rows += sorted(dict.fromkeys(starmap(with_codes, path_edges(export, focus, way))), key=order)
    return Rows(_DoubtedEdge if any(row.not_complete for row in rows) else PathEdge, rows)


def _lines(graph: Graph) -> Iterator[_Line]:
    yield from (_Line(edge.source, None, edge.target, None, edge.kind) for edge in graph.edges)
    for node in graph.nodes:
        for used in value_edges(graph, node, STAR, "upstream"):
            ends = used.source, used.source_column, used.target, used.target_column
            yield _Line(*ends, used.transform, used.expression, used.ambiguous, used.file, used.line, used.cell)
