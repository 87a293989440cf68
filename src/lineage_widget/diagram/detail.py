"""Columns, formulas and evidence: of whole nodes, and along the path of one column."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final, NamedTuple, TypeVar

from lineage_widget.diagram.gaps import column_doubts
from lineage_widget.diagram.wire import (
    ColumnDoubt,
    Evidence,
    Formula,
    Idle,
    Input,
    NodeDetail,
    Steering,
    WireColumn,
    Write,
)
from lineage_widget.model import records as model
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CONCEALMENT, STAR, BoundStep, ColumnEdge, copy_as, step_evidence
from lineage_widget.queries.business import BUSINESS_KINDS
from lineage_widget.queries.business_gaps import own_gaps
from lineage_widget.queries.cuts import column_cut
from lineage_widget.queries.indirect import failing_nodes, unused_references
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.trace import trace

T = TypeVar("T")
_PROPERTY_LENGTH: Final = 2000


def node_detail(graph: Graph, node_id: str) -> NodeDetail:
    node = graph.nodes[node_id]
    # A notebook that loads tables is code, not a report that needs an owner and a description.
    gaps = own_gaps(graph, node_id) if node.kind in BUSINESS_KINDS and not graph.steps_in(node_id) else []
    evidence = _distinct(Evidence(edge.source, edge.kind, edge.evidence) for edge in graph.edges_into(node_id))
    columns = tuple(_column(graph, node, column) for column in node.columns)
    lacks = tuple((gap.severity, gap.message) for gap in gaps)
    return copy_as(NodeDetail, node, columns=columns, evidence=evidence, properties=_texts(node.properties), gaps=lacks)


class StepRecords(NamedTuple):
    """What steps do to one node and with its columns."""

    writes: Sequence[Write] = ()
    idle: Sequence[Idle] = ()
    steering: Sequence[Steering] = ()
    doubts: Sequence[ColumnDoubt] = ()


def step_records(graph: Graph, node: str, columns: set[str] | None) -> StepRecords:
    """The records for all of a node's columns, or only for some, named in lower case."""
    writes = [_write(bound, node, columns) for bound in graph.steps_writing(node)]
    uses = ((name, step) for name, step in unused_references(graph, node) if _is_among(name, columns))
    idle = (Idle(node, name, failing_nodes(step), step_evidence(step)) for name, step in uses)
    steering = (
        Steering(node, name, code)
        for bound in graph.steps_using(node)
        if not bound.step.writes and (code := bound.step.container)
        for owner, name in bound.row_columns
        if owner == node and _is_among(name, columns)
    )
    doubts = [own for own in column_doubts(graph, node) if any(_is_among(name, columns) for name in own.columns)]
    return StepRecords(writes, _distinct(idle), _distinct(steering), doubts)


def path_columns(graph: Graph, target: Target) -> dict[str, set[str]]:
    """Each node that a column's path touches, nearest first, with its lower-cased columns on the path.

    A node whose rows the path decides is there too, perhaps with no column.
    """
    start = (target.column or STAR).lower()
    path, below = {target.node: {start}}, {target.node: {start}}
    for hop in sorted(trace(graph, target), key=lambda hop: hop.depth):
        path.setdefault(hop.node, set()).add((hop.column or STAR).lower())
        if hop.direction == "downstream":
            below.setdefault(hop.node, set()).add((hop.column or STAR).lower())
    for node, columns in below.items():
        for bound in graph.steps_using(node):
            names = {name.lower() for owner, name in bound.row_columns if owner == node}
            if names and (names & columns or STAR in names | columns):
                for written in bound.step.writes:
                    path.setdefault(written, set())
    return path


def _column(graph: Graph, node: model.Node, column: model.Column) -> WireColumn:
    is_marked = model.NEIGHBOURS in column.properties or model.NEIGHBOURS in node.properties
    cut = column_cut(graph, node.id, column.name) if is_marked else (0, 0)
    facts = column.name, column.type, column.primary_key, column.tags, column.transform, column.description
    return WireColumn(*facts, _texts(column.properties), cut if any(cut) else None, column.documented_only)


def _distinct(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


def _is_among(column: str, columns: set[str] | None) -> bool:
    return columns is None or column == STAR or STAR in columns or column.lower() in columns


def _write(bound: BoundStep, node: str, columns: set[str] | None) -> Write:
    step = bound.step
    edges = [edge for edge in bound.edges if edge.target == node and _is_among(edge.target_column, columns)]
    fed = {edge.target_column.lower() for edge in edges}
    unfed = [
        Formula(output.column, output.transform, (), output.expression, output.line)
        for output in bound.outputs
        if output.node == node and _is_among(output.column, columns) and output.column.lower() not in fed
    ]
    formulas = (*_formulas(bound, edges), *unfed)
    keys = (edge for edge in bound.equated if edge.target == node and columns is None)
    more = {"row_columns": bound.row_columns, "equated": tuple((edge.target_column, _input(edge)) for edge in keys)}
    return copy_as(Write, step, node=node, formulas=formulas, job=step.container, **more)


def _input(edge: ColumnEdge) -> Input:
    return Input(
        edge.source, edge.source_column, edge.ambiguous, CONCEALMENT[edge.exposure], int(edge.role == "condition")
    )


def _formulas(bound: BoundStep, edges: Iterable[ColumnEdge]) -> Iterable[Formula]:
    alike: dict[tuple[Any, ...], list[ColumnEdge]] = {}
    for edge in edges:
        key = edge.target_column, edge.transform, edge.expression, edge.file, edge.cell, edge.line, edge.excluded
        alike.setdefault(key, []).append(edge)
    for (column, transform, expression, file, cell, line, excluded), group in alike.items():
        inputs = map(_input, group)
        via = _distinct(name for edge in group for name in edge.via)
        if (file, cell) == (bound.step.file, bound.step.cell):
            file = cell = None
        yield Formula(column, transform, _distinct(inputs), expression, line, via, file, cell, excluded)


def _texts(properties: Mapping[str, Any]) -> dict[str, str]:
    shown = (pair for pair in properties.items() if pair[0] not in model.CUT_PROPERTIES)
    return {str(key): _text(value) for key, value in shown if value not in (None, "", [], {}, ())}


def _text(value: object) -> str:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _PROPERTY_LENGTH else f"{text[:_PROPERTY_LENGTH]}…"
