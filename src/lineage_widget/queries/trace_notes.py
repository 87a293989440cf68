"""A trace as users get it: one of a column says why it ends, where that is not at a source."""

from collections.abc import Iterator

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Direction
from lineage_widget.queries.blind import blind_inputs, blind_outputs
from lineage_widget.queries.cuts import cut_notes, is_cut
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.rows import Rows, shortened
from lineage_widget.queries.trace import Hop, trace, ways_of


def trace_with_notes(
    graph: Graph, x: str | Target, direction: Direction = "both", depth: int | None = None
) -> Rows[Hop]:
    hops = trace(graph, x, direction, depth)
    start = find(graph, x)
    if depth == 0:
        return hops
    notes = [*_unknown_source_notes(graph, start.node, hops, depth)] if direction != "downstream" else []
    for way in ways_of(direction):
        passed = (Target(hop.node, hop.column) for hop in hops if hop.direction == way and hop.depth != depth)
        notes += cut_notes(graph, (start, *passed), way)
    if start.column is None:
        return Rows(Hop, hops, dict.fromkeys(notes)) if notes else hops
    notes += _unknown_columns_notes(graph, start.node, hops, direction, depth)
    if direction != "downstream":
        above = [hop for hop in hops if hop.direction == "upstream"]
        fed = {hop.parent for hop in above}
        written = (hop for hop in above if hop.depth != depth and graph.steps_writing(hop.node))
        ends = (Target(hop.node, hop.column) for hop in written if f"{hop.node}.{hop.column}" not in fed)
        notes += [note for place in (start, *ends) for note in _no_input_notes(graph, place, place is start)]
    return Rows(Hop, hops, dict.fromkeys(notes))


def _unknown_source_notes(graph: Graph, start: str, hops: Rows[Hop], depth: int | None) -> Iterator[str]:
    passed = (hop.node for hop in hops if hop.direction == "upstream" and hop.depth != depth)
    for node in dict.fromkeys((start, *passed)):
        if any(bound.step.partial and not bound.step.reads for bound in graph.steps_writing(node)):
            yield f"A step writes {node} from rows whose source is unknown; see the warnings."


def _no_input_notes(graph: Graph, place: Target, is_start: bool) -> Iterator[str]:
    """A column that is computed from no other: `count(*)`, or a constant, which is only worth a note at the start."""
    column = graph.column(place.node, place.column or "")
    if not column or not (column.transform or is_start) or graph.column_edges_into(place.node, column.name):
        return
    if is_cut(graph, place, "upstream"):
        return
    if not column.transform:
        is_written = any(bound.outputs for bound in graph.steps_writing(place.node))
        if is_written and not column.generated and not blind_inputs(graph, place.node):
            yield f"{place} is listed, but no step that writes {place.node} gives it. The list may be out of date."
        return
    for bound in graph.steps_writing(place.node):
        for output in bound.outputs:
            if (output.node, output.column.lower()) != (place.node, column.name.lower()) or not output.expression:
                continue
            told = f"{place} is {shortened(output.expression, 100)}, which uses no column"
            if output.transform == "aggregate" and bound.step.reads:
                yield f"{told} but counts rows. Its step reads {', '.join(bound.step.reads)}; see its trust chain."
            elif is_start:
                yield f"{told}."


def _unknown_columns_notes(
    graph: Graph, start: str, hops: Rows[Hop], direction: Direction, depth: int | None
) -> Iterator[str]:
    for way in ways_of(direction):
        passed = (hop.node for hop in hops if hop.direction == way and hop.depth != depth)
        for node in dict.fromkeys((start, *passed)):
            for edge in blind_inputs(graph, node) if way == "upstream" else blind_outputs(graph, node):
                yield f"Not followed, as its columns are unknown: {edge.source} -> {edge.target}"
