"""All that is known about one node or column, with its direct neighbours."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Column, Layer, LayerOrigin, Node, NodeKind, Transform, copy_as, place
from lineage_widget.queries.lookup import Target, find, place_key
from lineage_widget.queries.rows import Card, Rows
from lineage_widget.queries.trace import Way, far_column, value_edges


class Neighbour(Struct, frozen=True):
    """A node one edge away. For code, `kind` is that of the step that reads or writes the node."""

    node: str
    kind: str
    evidence: str


class ColumnNeighbour(Struct, frozen=True):
    """A column one edge away."""

    node: str
    column: str
    transform: Transform
    expression: str | None
    ambiguous: bool
    via: tuple[str, ...]
    evidence: str


class NodeInfo(Card, frozen=True):
    id: str
    name: str
    kind: NodeKind
    layer: Layer
    #: Where the layer came from: the user's `rule`, the `input`, a naming `convention` or the node's `position`.
    layer_origin: LayerOrigin
    domain: str | None
    tags: tuple[str, ...]
    owner: str | None
    description: str | None
    declared: bool
    complete: bool
    file: str | None
    line: int | None
    properties: dict[str, Any]
    primary_key: tuple[str, ...]
    #: The procedures, notebooks and jobs that write it.
    written_by: tuple[str, ...]
    columns: Rows[Column]
    upstream: Rows[Neighbour]
    downstream: Rows[Neighbour]
    relationships: Rows[Neighbour]


class ColumnInfo(Card, frozen=True):
    node: str
    column: str
    type: str | None
    primary_key: bool
    tags: tuple[str, ...]
    description: str | None
    transform: Transform | None
    #: Documentation lists it, but the table does not have it.
    documented_only: bool
    #: Each formula that writes it, also those with no input.
    expressions: tuple[str, ...]
    #: The predicates of the steps that write it.
    filters: tuple[str, ...]
    layer: Layer
    layer_origin: LayerOrigin
    properties: dict[str, Any]
    upstream: Rows[ColumnNeighbour]
    downstream: Rows[ColumnNeighbour]
    #: The nodes whose rows it decides.
    decides_rows_of: Rows[Neighbour]


def info(graph: Graph, x: str | Target) -> NodeInfo | ColumnInfo:
    target = find(graph, x)
    node = graph.nodes[target.node]
    return _node_info(graph, node) if target.column is None else _column_info(graph, node, target.column)


def _node_info(graph: Graph, node: Node) -> NodeInfo:
    containers = (bound.step.container for bound in graph.steps_writing(node.id))
    related = [
        Neighbour(edge.target if edge.source == node.id else edge.source, edge.kind, edge.evidence)
        for edge in dict.fromkeys((*graph.edges_into(node.id), *graph.edges_from(node.id)))
        if graph.is_relationship(edge)
    ]
    return copy_as(
        NodeInfo,
        node,
        primary_key=tuple(column.name for column in node.columns if column.primary_key),
        written_by=tuple(dict.fromkeys(container for container in containers if container)),
        columns=Rows(Column, node.columns),
        upstream=Rows(Neighbour, dict.fromkeys(_neighbours(graph, node.id, "upstream"))),
        downstream=Rows(Neighbour, dict.fromkeys(_neighbours(graph, node.id, "downstream"))),
        relationships=Rows(Neighbour, related),
    )


def _neighbours(graph: Graph, node: str, way: Way) -> Iterator[Neighbour]:
    for edge in graph.edges_into(node) if way == "upstream" else graph.edges_from(node):
        if not graph.is_relationship(edge):
            yield Neighbour(edge.source if way == "upstream" else edge.target, edge.kind, edge.evidence)
    for bound in graph.steps_in(node):
        step = bound.step
        for other in step.reads if way == "upstream" else step.writes:
            if other != node:
                yield Neighbour(other, step.kind, place(step.file, step.line, step.cell))


def _column_info(graph: Graph, node: Node, name: str) -> ColumnInfo:
    column = graph.column(node.id, name) or Column(name)
    key = place_key(graph, node.id, name)
    upstream = _column_neighbours(graph, node.id, name, "upstream")
    writers = graph.steps_writing(node.id)
    formulas = [o.expression for bound in writers for o in bound.outputs if place_key(graph, o.node, o.column) == key]
    decided = (
        Neighbour(written, bound.step.kind, place(bound.step.file, bound.step.line, bound.step.cell))
        for bound in graph.steps_using(node.id)
        if any(place_key(graph, owner, used) == key for owner, used in bound.row_columns)
        for written in bound.step.writes
    )
    return copy_as(
        ColumnInfo,
        column,
        node=node.id,
        column=column.name,
        expressions=tuple(dict.fromkeys(filter(None, formulas + [edge.expression for edge in upstream]))),
        filters=tuple(dict.fromkeys(text for bound in writers for text in bound.step.filters)),
        layer=node.layer,
        layer_origin=node.layer_origin,
        upstream=upstream,
        downstream=_column_neighbours(graph, node.id, name, "downstream"),
        decides_rows_of=Rows(Neighbour, dict.fromkeys(decided)),
    )


def _column_neighbours(graph: Graph, node: str, name: str, way: Way) -> Rows[ColumnNeighbour]:
    found = []
    for edge in value_edges(graph, node, name, way):
        (other, column), evidence = far_column(edge, way), place(edge.file, edge.line, edge.cell)
        found.append(copy_as(ColumnNeighbour, edge, node=other, column=column, evidence=evidence))
    return Rows(ColumnNeighbour, dict.fromkeys(found))
