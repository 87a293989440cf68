"""The steps that have a say in one column, among all that write its node."""

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, BoundStep

#: Steps that add columns of their own to a shared node. What one reads, sorts or filters by is nothing to the others.
COLUMN_STEP_KINDS = frozenset({"visual", "measure", "calculated_column"})


def writes_column(bound: BoundStep, node: str, column: str) -> bool:
    written = {output.column.lower() for output in bound.outputs if output.node == node}
    written |= {edge.target_column.lower() for edge in bound.edges if edge.target == node}
    return column == STAR or not written.isdisjoint((column.lower(), STAR))


def steps_shaping(graph: Graph, node: str, column: str) -> list[BoundStep]:
    """The steps that write the column, or that decide the rows of its whole node, as a DELETE or a slicer does."""
    return [
        bound
        for bound in graph.steps_writing(node)
        if bound.step.kind not in COLUMN_STEP_KINDS or writes_column(bound, node, column)
    ]
