"""The dependencies that column edges do not show.

A table-level edge says nothing about columns: a fragment's, a report's, or a step's that we read in part. A step may
decide a column's rows without writing it. And one that names a column to no effect still fails without it.
"""

from collections.abc import Iterable, Iterator

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CODE_KINDS, STAR, BoundStep, Edge, Step, step_evidence

#: These kinds read whole nodes unless their fields are known, so any column reaches them for certain.
WHOLE_READERS = CODE_KINDS | {"dashboard", "app", "business_view", "term", "chart", "ml-model"}
#: Steps that add columns of their own to a shared node. What one reads, sorts or filters by is nothing to the others.
COLUMN_STEP_KINDS = frozenset({"visual", "measure", "calculated_column"})


def table_level_edges(graph: Graph, edges: Iterable[Edge]) -> list[Edge]:
    """The edges without column lineage, along which any column of the source may travel."""
    return [edge for edge in edges if _is_table_level(graph, edge) and not graph.is_relationship(edge)]


def table_level_inputs(graph: Graph, node: str) -> list[Edge]:
    """The edges by which unknown columns may feed the node. A term gives it a meaning, and no data."""
    return [edge for edge in table_level_edges(graph, graph.edges_into(node)) if edge.kind != "defines"]


def table_level_outputs(graph: Graph, node: str) -> list[Edge]:
    return table_level_edges(graph, graph.edges_from(node))


def not_followed(edge: Edge) -> str:
    return f"Not followed column by column, as its columns are unknown: {edge.source} -> {edge.target}"


def steps_behind(graph: Graph, edge: Edge) -> list[BoundStep]:
    """The steps that an edge stands for. It cites one at most, but steps on one line share their edge."""
    steps = graph.steps_writing(edge.target)
    if edge.step is not None and len(steps) == 1:
        return [graph.bound_steps[edge.step]]
    return [bound for bound in steps if edge.source in bound.step.reads]


def carries_values(graph: Graph, edge: Edge) -> bool:
    """Whether some column is known to travel along the edge. Its source may otherwise only decide rows."""
    return any(edge.source in bound.feeding for bound in steps_behind(graph, edge))


def gives_only_names(graph: Graph, edge: Edge) -> bool:
    """Whether its source is only asked for the names of its columns, so that no row travels along the edge."""
    steps = steps_behind(graph, edge)
    return bool(steps) and all(edge.source in bound.step.names_only for bound in steps)


def _is_table_level(graph: Graph, edge: Edge) -> bool:
    if gives_only_names(graph, edge):
        return False
    steps = steps_behind(graph, edge)
    if any(bound.step.partial for bound in steps):
        return True
    if any(edge.source in bound.feeding for bound in steps) or (steps and all(map(_only_counts, steps))):
        return False
    # Each `ref` of a dbt model is a stated dependency, also one that only a comment, a macro or another branch has.
    if graph.nodes[edge.target].kind in WHOLE_READERS or any(bound.step.kind == "model" for bound in steps):
        return not any(node == edge.source for bound in steps for node, _ in bound.row_columns)
    # A statement such as `SELECT count(*)` reads a table and none of its columns.
    return not any(bound.feeding or bound.row_columns or bound.outputs for bound in steps)


def _only_counts(bound: BoundStep) -> bool:
    return not (bound.feeding or bound.row_columns) and any(output.transform == "aggregate" for output in bound.outputs)


def writes_column(bound: BoundStep, node: str, column: str) -> bool:
    written = {output.column.lower() for output in bound.outputs if output.node == node}
    written |= {edge.target_column.lower() for edge in bound.edges if edge.target == node}
    return column == STAR or not written.isdisjoint((column.lower(), STAR))


def steps_affecting(graph: Graph, node: str, column: str) -> list[BoundStep]:
    """The steps that write the column, or that decide the rows of its whole node, as a DELETE or a slicer does."""
    return [
        bound
        for bound in graph.steps_writing(node)
        if bound.step.kind not in COLUMN_STEP_KINDS or writes_column(bound, node, column)
    ]


def unused_references(graph: Graph, node: str, column: str = STAR) -> Iterator[tuple[str, Step]]:
    """(column, step) for each step that names the column to no effect. `*` asks for all of the node's columns."""
    for bound in graph.steps_using(node):
        for owner, name in bound.unused_columns:
            if owner == node and graph.column_key(node, column) in (STAR, graph.column_key(node, name)):
                yield name, bound.step


def failing_nodes(step: Step) -> tuple[str, ...]:
    """The nodes that stand for a step: what it writes, or else the code around it."""
    return step.writes or ((step.container,) if step.container else ())


def unused_column_notes(graph: Graph, places: Iterable[tuple[str, str | None]]) -> list[str]:
    notes = (
        f"{', '.join(failing_nodes(step)) or 'A step'} ({step_evidence(step)}) names {node}.{name} to no effect, "
        "and would fail if that were dropped or renamed."
        for node, column in places
        if column is not None
        for name, step in unused_references(graph, node, column)
    )
    return list(dict.fromkeys(notes))
