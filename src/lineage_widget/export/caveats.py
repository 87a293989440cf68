"""What a file or a picture says first where gaps may make it wrong or short."""

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Diagnostic, Direction
from lineage_widget.queries.gap_sites import RIM_CODE
from lineage_widget.queries.gaps import by_cause
from lineage_widget.queries.impact import impact
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.overview import coverage
from lineage_widget.queries.rows import not_complete
from lineage_widget.queries.trace_notes import trace_with_notes


def gaps_shown(graph: Graph, focus: Target | None, direction: Direction, depth: int | None) -> list[Diagnostic]:
    """Those of the focus's trace and impact, or of the graph. Where a slice is cut, it says so in its own way."""
    if focus is None:
        return list(graph.warnings)
    found = list(trace_with_notes(graph, focus, direction, depth)._touching)
    if focus.column is not None and direction != "upstream" and depth is None:
        found += impact(graph, focus)._touching
    return [gap for gap in found if gap.code != RIM_CODE]


def caveat(graph: Graph, focus: Target | None, direction: Direction, depth: int | None) -> str:
    """One line, or nothing where no gap touches what is shown."""
    if not (count := len(by_cause(gaps_shown(graph, focus, direction, depth)))):
        return ""
    return not_complete(count, "this lineage") if focus else f"Not complete: {coverage(graph)}."
