"""A trace as users get it: one of a column says why it ends, where that is not at a source."""

from collections.abc import Iterator

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Direction
from lineage_widget.queries.cuts import cut_notes, is_cut
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.gaps import Traced
from lineage_widget.queries.indirect import not_followed, table_level_inputs, table_level_outputs
from lineage_widget.queries.lookup import Target, find, place_key
from lineage_widget.queries.rows import truncate
from lineage_widget.queries.trace import Hop, trace, ways_of


def trace_with_notes(
    graph: Graph, x: str | Target, direction: Direction = "both", depth: int | None = None
) -> Traced[Hop]:
    hops = trace(graph, x, direction, depth)
    start = find(graph, x)
    if depth == 0:
        return Traced(Hop, (), (), graph, ())
    # The places that the trace went on from, or would have.
    passed = {
        way: [start, *(Target(hop.node, hop.column) for hop in hops if hop.direction == way and hop.depth != depth)]
        for way in ways_of(direction)
    }
    nodes = {way: dict.fromkeys(place.node for place in places) for way, places in passed.items()}
    gaps = [gap for way, places in passed.items() for gap in gaps_at(graph, places, way)]
    notes = [note for way, places in passed.items() for note in cut_notes(graph, places, way)]
    if start.column is not None:
        edges = [edge for node in nodes.get("upstream", ()) for edge in table_level_inputs(graph, node)]
        edges += [edge for node in nodes.get("downstream", ()) for edge in table_level_outputs(graph, node)]
        notes += [not_followed(edge) for edge in edges]
        fed = {hop.parent for hop in hops if hop.direction == "upstream"}
        for place in passed.get("upstream", ()):
            if place is start or (graph.steps_writing(place.node) and str(place) not in fed):
                notes += _no_input_notes(graph, place, place is start)
    return Traced(Hop, hops, dict.fromkeys(notes), graph, gaps)


def _no_input_notes(graph: Graph, place: Target, is_start: bool) -> Iterator[str]:
    """A column that is computed from no other: `count(*)`, or a constant, which is only worth a note at the start."""
    column = graph.column(place.node, place.column or "")
    if not column or not (column.transform or is_start) or graph.column_edges_into(place.node, column.name):
        return
    if is_cut(graph, place, "upstream"):
        return
    if not column.transform:
        is_written = any(bound.outputs for bound in graph.steps_writing(place.node))
        if is_written and not column.generated and not table_level_inputs(graph, place.node):
            yield f"{place} is listed, but no step that writes {place.node} gives it. The list may be out of date."
        return
    for bound in graph.steps_writing(place.node):
        for output in bound.outputs:
            if (
                place_key(graph, output.node, output.column) != place_key(graph, place.node, column.name)
                or not output.expression
            ):
                continue
            told = f"{place} is {truncate(output.expression, 100)}, which uses no column"
            if output.transform == "aggregate" and bound.step.reads:
                yield f"{told} but counts rows. Its step reads {', '.join(bound.step.reads)}; see its trust chain."
            elif is_start:
                yield f"{told}."
