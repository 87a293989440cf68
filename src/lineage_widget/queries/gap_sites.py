"""Which gaps touch the places that an answer passes through."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Final, NamedTuple

from msgspec.structs import replace

from lineage_widget.model.gaps import ROWS, WHOLE, Extent, Site, whole_nodes
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import OBSERVED, Diagnostic, Edge
from lineage_widget.model.warning_codes import COLUMNS_ONLY
from lineage_widget.queries.cuts import COLUMNS_LEFT_OUT, is_cut
from lineage_widget.queries.indirect import (
    WHOLE_READERS,
    carries_values,
    not_followed,
    steps_behind,
    table_level_inputs,
    table_level_outputs,
)
from lineage_widget.queries.lookup import Target, per_graph
from lineage_widget.queries.trace import Way

RIM_CODE: Final = "outside-slice"


class _Placed(NamedTuple):
    site: Site
    columns_only: bool
    #: A position in the graph's warnings.
    position: int


def is_gap(warning: Diagnostic) -> bool:
    """A doubt about a column that reaches no table is none. What was not read is one, whatever it touches."""
    return warning.extent is not None and (bool(warning.extent) or warning.code not in COLUMNS_ONLY)


@per_graph
def _sites(graph: Graph) -> Mapping[tuple[Way, str, str | None], list[_Placed]]:
    """Each is there under its column, and under None with all of its node's."""

    def placed() -> Iterator[tuple[tuple[Way, str, str | None], _Placed]]:
        for position, warning in enumerate(graph.warnings):
            extent = warning.extent or Extent()
            sides: Mapping[Way, tuple[Site, ...]] = {"upstream": extent.targets, "downstream": extent.sources}
            for way, sites in sides.items():
                for own in (_Placed(site, extent.columns_only, position) for site in sites):
                    yield from (((way, own.site.node, column), own) for column in (own.site.column, None))

    return group_by_key(placed())


def _positions_at(graph: Graph, place: Target, way: Way) -> Iterator[int]:
    columns = [None] if place.column in (None, WHOLE) else [place.column and place.column.lower(), WHOLE]
    sites = _sites(graph)
    for site, columns_only, position in (own for key in columns for own in sites.get((way, place.node, key), ())):
        if not columns_only if place.column is None else site.covers(place.column.lower()):
            yield position


def has_gap(graph: Graph, place: Target, way: Way) -> bool:
    """Whether one of the graph's gaps lies right at the place."""
    return next(_positions_at(graph, place, way), None) is not None


def gaps_at(graph: Graph, places: Iterable[Target], way: Way) -> list[Diagnostic]:
    """The gaps of a walk that went on from these places. The column `ROWS` stands for what decides a node's rows.

    Beside the graph's own, those are where the walk left what the inputs say: at the rim of a saved slice, and at an
    edge that an input states without columns. Neither is a flaw in an input, so neither is among its warnings.
    """
    positions: set[int] = set()
    rims: dict[Diagnostic, None] = {}
    places = list(dict.fromkeys(places))
    for place in places:
        positions.update(_positions_at(graph, place, way))
        for bound in graph.steps_in(place.node) if place.column is None else ():  # Code stands for its steps.
            for node in bound.step.writes if way == "upstream" else ():
                positions.update(_positions_at(graph, Target(node), way))
        if place.column != ROWS and is_cut(graph, place, way):
            rims[_rim_of_slice(graph, place, way)] = None
    for node in dict.fromkeys(place.node for place in places if place.column):
        edges = table_level_inputs(graph, node) if way == "upstream" else table_level_outputs(graph, node)
        rims |= {_without_columns(graph, edge): None for edge in edges if _hides_columns(graph, edge)}
    return [*(graph.warnings[position] for position in sorted(positions)), *rims]


def unrecorded_filters(graph: Graph, places: Iterable[Target]) -> Iterator[Diagnostic]:
    """A catalog's log has the columns that feed a table, and not those that only decide its rows."""
    for node in dict.fromkeys(place.node for place in places if place.column):
        for edge in graph.edges_from(node):
            if _is_only_observed(graph, edge) and graph.nodes[edge.target].kind in ("table", "view", "file"):
                message = f"Only a log says that {node} feeds {edge.target}, and it lacks the columns that filter."
                yield replace(_without_columns(graph, edge), message=message)


def _is_only_observed(graph: Graph, edge: Edge) -> bool:
    return {bound.step.kind for bound in steps_behind(graph, edge)} == {OBSERVED}


def _hides_columns(graph: Graph, edge: Edge) -> bool:
    """A step that was read in part has a gap of its own, and one that was read whole says what each column takes."""
    if _is_only_observed(graph, edge):
        return not carries_values(graph, edge) and graph.nodes[edge.target].kind not in WHOLE_READERS
    is_explained = any(
        bound.step.partial or bound.outputs or bound.feeding or COLUMNS_LEFT_OUT in bound.step.clauses
        for bound in steps_behind(graph, edge)
    )
    return not is_explained and graph.nodes[edge.target].kind not in WHOLE_READERS


def _without_columns(graph: Graph, edge: Edge) -> Diagnostic:
    step = graph.step_of(edge)
    message = not_followed(edge)
    remedy = f"Load the code that writes {edge.target}, or add its column edges under `edits` in lineage.yml."
    file, line = (step.file, step.line) if step else (graph.nodes[edge.target].file, None)
    extent = whole_nodes([edge.target], [edge.source], columns_only=True)
    return Diagnostic("no-column-lineage", message, file, line, subject=edge.target, remedy=remedy, extent=extent)


def _rim_of_slice(graph: Graph, place: Target, way: Way) -> Diagnostic:
    message = f"{place} continues {way}, outside the slice that was saved."
    extent = whole_nodes([place.node]) if way == "upstream" else whole_nodes((), [place.node])
    remedy = "Load the whole project, or a fragment of it, beside the slice."
    return Diagnostic(RIM_CODE, message, graph.nodes[place.node].file, cause=way, remedy=remedy, extent=extent)
