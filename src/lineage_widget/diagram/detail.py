"""Columns, formulas and evidence: of whole nodes, and along the path of one column."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Final

from lineage_widget.diagram.wire import Evidence, Formula, Idle, Input, NodeDetail, Steering, WireColumn, Write
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import (
    CONCEALMENT,
    CUT_PROPERTIES,
    NEIGHBOURS,
    STAR,
    BoundStep,
    Column,
    ColumnEdge,
    Node,
    cited,
    copy_as,
)
from lineage_widget.queries.business import BUSINESS_KINDS
from lineage_widget.queries.business_gaps import own_gaps
from lineage_widget.queries.cuts import column_cut
from lineage_widget.queries.idle import failing_nodes, idle_uses
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.trace import trace

_PROPERTY_LENGTH: Final = 2000


def node_detail(graph: Graph, node_id: str) -> NodeDetail:
    node = graph.nodes[node_id]
    # A notebook that loads tables is code, not a report that needs an owner and a description.
    gaps = own_gaps(graph, node_id) if node.kind in BUSINESS_KINDS and not graph.steps_in(node_id) else []
    evidence = (Evidence(edge.source, edge.kind, edge.evidence) for edge in graph.edges_into(node_id))
    return copy_as(
        NodeDetail,
        node,
        columns=tuple(_column(graph, node, column) for column in node.columns),
        evidence=tuple(dict.fromkeys(evidence)),
        properties=_texts(node.properties),
        gaps=tuple((gap.severity, gap.message) for gap in gaps),
    )


def write_records(graph: Graph, node: str, columns: set[str] | None = None) -> list[Write]:
    """The steps that write a node, with the formulas of all its columns or only of some, named in lower case."""
    return [_write(bound, node, columns) for bound in graph.steps_writing(node)]


def idle_records(graph: Graph, node: str, columns: set[str] | None = None) -> list[Idle]:
    """The steps that name any of a node's columns to no effect, or one of some, named in lower case."""
    uses = ((name, step) for name, step in idle_uses(graph, node) if _is_among(name, columns))
    return list(dict.fromkeys(Idle(node, name, failing_nodes(step), cited(step)) for name, step in uses))


def steering_records(graph: Graph, node: str, columns: set[str] | None = None) -> list[Steering]:
    """Where a node's columns, or some that are named in lower case, decide the rows of a step with no target."""
    found = (
        Steering(node, name, code)
        for bound in graph.steps_using(node)
        if not bound.step.writes and (code := bound.step.container)
        for owner, name in bound.row_columns
        if owner == node and _is_among(name, columns)
    )
    return list(dict.fromkeys(found))


def path_columns(graph: Graph, target: Target) -> dict[str, set[str]]:
    """Each node that a column's path touches, nearest first, with its lower-cased columns on the path.

    A node whose rows the path decides is there too, perhaps with no column.
    """
    hops = sorted(trace(graph, target), key=lambda hop: hop.depth)
    start = (target.column or STAR).lower()
    path = {target.node: {start}}
    below = {target.node: {start}}
    for hop in hops:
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


def _column(graph: Graph, node: Node, it: Column) -> WireColumn:
    is_marked = NEIGHBOURS in it.properties or NEIGHBOURS in node.properties
    cut = column_cut(graph, node.id, it.name) if is_marked else (0, 0)
    facts = it.name, it.type, it.primary_key, it.tags, it.transform, it.description
    return WireColumn(*facts, _texts(it.properties), cut if any(cut) else None)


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
    return copy_as(Write, step, node=node, formulas=formulas, row_columns=bound.row_columns, job=step.container)


def _formulas(bound: BoundStep, edges: Iterable[ColumnEdge]) -> Iterable[Formula]:
    alike: dict[tuple[object, ...], list[ColumnEdge]] = {}
    for edge in edges:
        key = edge.target_column, edge.transform, edge.expression, edge.file, edge.cell, edge.line, edge.excluded
        alike.setdefault(key, []).append(edge)
    for group in alike.values():
        first = group[0]
        elsewhere = (first.file, first.cell) != (bound.step.file, bound.step.cell)
        yield Formula(
            first.target_column,
            first.transform,
            tuple(
                dict.fromkeys(
                    Input(edge.source, edge.source_column, edge.ambiguous, CONCEALMENT[edge.exposure]) for edge in group
                )
            ),
            first.expression,
            first.line,
            tuple(dict.fromkeys(name for edge in group for name in edge.via)),
            first.file if elsewhere else None,
            first.cell if elsewhere else None,
            first.excluded,
        )


def _texts(properties: Mapping[str, Any]) -> dict[str, str]:
    shown = (pair for pair in properties.items() if pair[0] not in CUT_PROPERTIES)
    texts = {str(key): _text(value) for key, value in shown if value not in (None, "", [], {}, ())}
    return {
        key: text if len(text) <= _PROPERTY_LENGTH else f"{text[:_PROPERTY_LENGTH]}…" for key, text in texts.items()
    }


def _text(value: object) -> str:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
