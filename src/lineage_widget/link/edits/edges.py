"""Add and remove edges between nodes or between columns."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.link.edits.gaps import after_stating
from lineage_widget.link.edits.rebuild import fed_columns, rebuild_graph, with_warnings
from lineage_widget.link.steps import edge_kind
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import (
    MANUAL,
    STAR,
    BoundStep,
    Column,
    ColumnEdge,
    ManualEdge,
    Output,
    Step,
    step_evidence,
)
from lineage_widget.queries.lookup import Target, place_key
from lineage_widget.queries.subgraph import restrict_steps


class EdgeEdit(NamedTuple):
    source: Target
    target: Target
    line: int | None


def edge_exists(graph: Graph, edit: EdgeEdit) -> bool:
    source, target, _ = edit
    if source.column is None or target.column is None:
        return any(edge.source == source.node for edge in graph.edges_into(target.node))
    edges = graph.column_edges_into(target.node, target.column)
    return any((edge.source, edge.source_column.lower()) == (source.node, source.column.lower()) for edge in edges)


def add_edges(graph: Graph, stated: Sequence[EdgeEdit], file: str) -> Graph:
    """An edge that is there already is not added again, but is no longer a guess."""
    edits = [edit for edit in stated if not edge_exists(graph, edit)]
    nodes, steps, links = dict(graph.nodes), _confirmed_steps(graph, stated), graph.stepless_edges()
    columns: dict[tuple[str, str, int | None], list[ColumnEdge]] = defaultdict(list)
    for source, target, line in dict.fromkeys(edits):
        if source.column is None or target.column is None:
            kind = edge_kind(nodes[source.node], nodes[target.node])
            links.append(
                ManualEdge(source.node, target.node, kind, step_evidence(Step(MANUAL, (), (), file=file, line=line)))
            )
            continue
        for id, name in ((source.node, source.column), (target.node, target.column)):
            if name != STAR and all(column.name.lower() != name.lower() for column in nodes[id].columns):
                nodes[id] = replace(nodes[id], columns=(*nodes[id].columns, Column(name)))
        edge = ColumnEdge(source.node, source.column, target.node, target.column, "unknown", file=file, line=line)
        is_star = source.column == target.column == STAR
        columns[source.node, target.node, line].append(replace(edge, transform="star") if is_star else edge)
    for (read, written, line), edges in columns.items():
        steps.append(BoundStep(Step(MANUAL, (read,), (written,), file=file, line=line), tuple(edges)))
    edited = rebuild_graph(graph, nodes.values(), steps, links, {edit.target.node for edit in edits})
    return with_warnings(edited, after_stating(edited, [edit[:2] for edit in edits], [edit[:2] for edit in stated]))


def _confirmed_steps(graph: Graph, stated: Sequence[EdgeEdit]) -> list[BoundStep]:
    ends = {(place_key(graph, *edit.source), place_key(graph, *edit.target)) for edit in stated}
    targets = {edit.target.node for edit in stated if edit.target.column}

    def confirmed(edge: ColumnEdge) -> ColumnEdge:
        key = place_key(graph, edge.source, edge.source_column), place_key(graph, edge.target, edge.target_column)
        return replace(edge, ambiguous=False) if key in ends else edge

    return [
        bound if targets.isdisjoint(bound.step.writes) else replace(bound, edges=tuple(map(confirmed, bound.edges)))
        for bound in graph.bound_steps
    ]


def remove_edges(graph: Graph, edits: Sequence[EdgeEdit]) -> Graph:
    """An edge between nodes takes its column edges along. One between columns leaves the nodes' edge."""
    cut = {(edit.source.node, edit.target.node) for edit in edits if edit.source.column is None}
    columns: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
    for source, target, _ in edits:
        if source.column and target.column:
            columns[source.node, target.node].add((source.column.lower(), target.column.lower()))
    targets = {edit.target.node for edit in edits}
    steps = []
    for bound in graph.bound_steps:
        if targets.isdisjoint(bound.step.writes or [bound.step.container]):
            steps.append(bound)
            continue
        left = (_cut_column_edge(edge, columns[edge.source, edge.target]) for edge in bound.edges)
        for part in restrict_steps([(replace(bound, edges=tuple(filter(None, left))), cut)], lambda _: True):
            # A manual step is nothing but its edges.
            if part.edges or part.step.kind != MANUAL:
                steps.append(_with_unknown_outputs(part, fed_columns(bound.edges) - fed_columns(part.edges)))
    links = [edge for edge in graph.stepless_edges() if (edge.source, edge.target) not in cut]
    return rebuild_graph(graph, graph.nodes.values(), steps, links, targets)


def _cut_column_edge(edge: ColumnEdge, cut: set[tuple[str, str]]) -> ColumnEdge | None:
    ends = (edge.source_column.lower(), edge.target_column.lower())
    if ends in cut:
        return None
    carried = [
        source
        for source, target in sorted(cut)
        if ends in ((STAR, target), (source, STAR)) or (ends == (STAR, STAR) and source == target)
    ]
    return replace(edge, excluded=(*edge.excluded, *carried)) if carried else edge


def _with_unknown_outputs(bound: BoundStep, unfed: set[tuple[str, str]]) -> BoundStep:
    """The step still writes a column that lost its inputs, but we no longer know how."""
    outputs = [output for output in bound.outputs if (output.node, output.column) not in unfed]
    outputs += [Output(node, column, "unknown") for node, column in sorted(unfed) if node in bound.step.writes]
    return replace(bound, outputs=tuple(outputs))
