"""Write the trace of the focus as CSV, or with no focus every edge. The twin of `js/src/exports/csv.ts`."""

from collections.abc import Iterator

from msgspec import Struct

from lineage_widget.export.export import Export
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, copy_as
from lineage_widget.queries.gap_sites import RIM_CODE, gaps_at
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.rows import Rows
from lineage_widget.queries.trace import Hop, value_edges, ways_of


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


class _DoubtedHop(Hop, frozen=True):
    #: The codes of the gaps that may hide more beyond this place.
    not_complete: str = ""


def write_csv(export: Export) -> bytes:
    rows = _trace(export, export.focus) if export.focus else Rows(_Line, dict.fromkeys(_lines(export.graph)))
    return rows.to_csv().encode()


def _trace(export: Export, focus: Target) -> Rows[Hop]:
    """A trace that is not complete has one more column, and first a row for the focus where a gap lies right there."""

    def with_codes(hop: Hop) -> _DoubtedHop:
        is_passed = hop.depth != export.options.depth
        gaps = gaps_at(export.graph, [Target(hop.node, hop.column)], hop.direction) if is_passed else ()
        return copy_as(_DoubtedHop, hop, not_complete=" ".join(sorted({gap.code for gap in gaps} - {RIM_CODE})))

    starts = (with_codes(Hop(*focus, way, 0, None, None, "")) for way in ways_of(export.options.direction))
    rows = [*(row for row in starts if row.not_complete), *map(with_codes, export.hops)]
    return Rows(_DoubtedHop, rows) if any(row.not_complete for row in rows) else Rows(Hop, export.hops)


def _lines(graph: Graph) -> Iterator[_Line]:
    yield from (_Line(edge.source, None, edge.target, None, edge.kind) for edge in graph.edges)
    for node in graph.nodes:
        for used in value_edges(graph, node, STAR, "upstream"):
            ends = used.source, used.source_column, used.target, used.target_column
            yield _Line(*ends, used.transform, used.expression, used.ambiguous, used.file, used.line, used.cell)
