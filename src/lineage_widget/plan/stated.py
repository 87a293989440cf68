"""Make a step from column lineage that a file states outright."""

from collections.abc import Iterable, Iterator
from typing import Final

from msgspec.structs import replace

from lineage_widget.model.records import STAR, BoundStep, ColumnEdge, Exposure, Output, Step, Transform

#: The kind of an observed step whose source was reached behind a view. Linking makes it `OBSERVED`, or drops it.
OBSERVED_INDIRECTLY: Final = "observed_indirectly"
_EXPOSURES: dict[Transform, Exposure] = {"derived": "derived", "aggregate": "aggregated"}


def stated_step(
    step: Step, edges: Iterable[ColumnEdge], row_columns: Iterable[tuple[str, str]], outputs: Iterable[Output] = ()
) -> BoundStep:
    """The step with its lineage. It reads every other table named there, and filters by what feeds nothing."""
    edges, rows = tuple(dict.fromkeys(edges)), tuple(dict.fromkeys(row_columns))
    feeding = {(edge.source, edge.source_column.lower()) for edge in edges}
    used = (*(edge.source for edge in edges), *(node for node, _ in rows))
    step = replace(
        step,
        reads=tuple(dict.fromkeys((*step.reads, *(node for node in used if node not in step.writes)))),
        filter_columns=tuple(f"{node}.{name}" for node, name in rows if (node, name.lower()) not in feeding),
    )
    return BoundStep(step, edges, tuple(dict.fromkeys(outputs)), rows)


def step_nodes(bound: BoundStep) -> Iterator[str]:
    """Every id that a step holds."""
    yield from (*bound.step.reads, *bound.step.writes)
    yield from (bound.step.container,) if bound.step.container else ()
    yield from (node for edge in bound.edges for node in (edge.source, edge.target))
    yield from (output.node for output in bound.outputs)
    yield from (node for node, _ in bound.row_columns)


def exposure_of(transform: Transform) -> Exposure:
    """How much of a value shows, where only the kind of its edge is known."""
    return _EXPOSURES.get(transform, "raw")


def copy_transform(source_column: str, target_column: str) -> Transform:
    """What to call an edge that hands a value on unchanged."""
    if STAR in (source_column, target_column):
        return "star"
    return "direct" if source_column.lower() == target_column.lower() else "renamed"
