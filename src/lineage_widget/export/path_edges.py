"""Every edge on the path of a focus, nearest first. The twin of `pathEdges` in `js/src/exports/csv.ts`."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.diagram.outline import carries
from lineage_widget.diagram.wire import Carries
from lineage_widget.export.export import Export
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import STAR, ColumnEdge, Edge, Role, Step, Transform
from lineage_widget.queries.lookup import Target, place_key
from lineage_widget.queries.trace import Way, far_column, neighbours, value_edges


class PathEdge(Struct, frozen=True, gc=False):
    """The edge between a place and `parent`, which is nearer to the focus."""

    node: str
    column: str | None
    direction: Way | None
    depth: int
    transform: Transform | None = None
    expression: str | None = None
    parent: str = ""
    ambiguous: bool = False
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    #: With `rows`, a column filters, joins or groups a table.
    role: Role | Literal["rows"] | None = None


class _Onward(NamedTuple):
    near: Target
    far: Target
    by: ColumnEdge | Step | None
    role: Role | Literal["rows"] | None = None
    is_followed: bool = True


def path_edges(export: Export, focus: Target, way: Way) -> Iterator[tuple[PathEdge, bool]]:
    """Each edge, and whether the path goes on from it. A table's path has those of all its columns."""
    graph, limit = export.graph, export.options.depth
    # Beyond a place that a filter left out, the path starts anew.
    loose = [PathEdge(it.node, it.column, way, it.depth) for it in export.hops if it.direction == way and not it.parent]
    yield from ((edge, edge.depth != limit) for edge in loose)
    queue = [(focus, 0), *[(Target(focus.node, STAR), 0)] * (focus.column is None)]
    queue += [(Target(edge.node, edge.column), edge.depth) for edge in loose]
    seen = {place_key(graph, *place) for place, _ in queue}
    for place, depth in queue:
        for near, far, by, role, is_followed in _onward(export, focus, place, way) if depth != limit else ():
            edge = PathEdge(far.node, far.column, way, depth + 1, parent=str(near), role=role)
            if by:
                edge = replace(edge, file=by.file, line=by.line, cell=by.cell)
            if isinstance(by, ColumnEdge):
                edge = replace(edge, transform=by.transform, expression=by.expression, ambiguous=by.ambiguous)
            yield edge, is_followed and depth + 1 != limit
            if is_followed and (key := place_key(graph, *far)) not in seen:
                seen.add(key)
                queue.append((far, depth + 1))


def carried(export: Export, edge: Edge) -> set[Carries]:
    """What an edge carries in the whole graph."""
    return set(export.carried.get((edge.source, edge.target, edge.kind)) or [carries(export.graph, edge)])


def _onward(export: Export, focus: Target, place: Target, way: Way) -> Iterator[_Onward]:
    graph, (node, column) = export.graph, place
    if column is None:
        for other, steps in group_by_key(neighbours(graph, node, way)).items():
            if other != node or not graph.steps_in(node):
                yield _Onward(place, Target(other), steps[0])
        return
    edges = value_edges(graph, node, column, way)
    back: Way = "downstream" if way == "upstream" else "upstream"
    yield from (_Onward(Target(*far_column(it, back)), Target(*far_column(it, way)), it, it.role) for it in edges)
    if focus.column is None:
        return
    if way == "downstream":
        for bound in graph.steps_using(node):
            if any(own == node and _may_be(graph, node, name, column) for own, name in bound.row_columns):
                yield from (_Onward(place, Target(other), bound.step, "rows") for other in bound.step.writes)
        unknown = [edge for edge in graph.edges_from(node) if "any" in carried(export, edge)]
        yield from (_Onward(place, Target(edge.target), None) for edge in unknown)
        return
    writing = [
        bound
        for bound in graph.steps_writing(node)
        if any(own.node == node and _may_be(graph, node, own.column, column) for own in bound.outputs)
        or any(own.target == node and _may_be(graph, node, own.target_column, column) for own in bound.edges)
    ]
    for bound in writing if place == focus else ():  # The filters further up would crowd the path.
        yield from (_Onward(place, Target(*own), bound.step, "rows", False) for own in bound.row_columns)
    for edge in () if writing else graph.edges_into(node):
        if edge.kind != "defines" and "any" in carried(export, edge):
            yield _Onward(place, Target(edge.source), None, None, False)


def _may_be(graph: Graph, node: str, name: str, column: str) -> bool:
    return STAR in (name, column) or graph.column_key(node, name) == graph.column_key(node, column)
