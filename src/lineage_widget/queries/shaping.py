"""The steps that have a say in one column, among all that write its node."""

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, BoundStep

#: Steps that add columns of their own to a shared node. What one reads, sorts or filters by is nothing to the others.
APART = frozenset({"visual", "measure", "calculated_column"})


def writes_column(block: BoundStep, node: str, column: str) -> bool:
    written = {it.column.lower() for it in block.outputs if it.node == node}
    written |= {it.target_column.lower() for it in block.edges if it.target == node}
    return column == STAR or not written.isdisjoint((column.lower(), STAR))


def steps_shaping(graph: Graph, node: str, column: str) -> list[BoundStep]:
    """Those that write the column, and those that decide the rows of its whole node, as a DELETE or a slicer does."""
    return [it for it in graph.blocks_writing(node) if it.step.kind not in APART or writes_column(it, node, column)]
