"""Leave evidence out of an export, and say at each step what it lacks.

No reader must take the rest for all that shapes its rows. The statement is one of the step's `clauses`, and so stays
with it in a fragment.
"""

from collections.abc import Iterable, Iterator
from typing import Final, TypeVar

from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import (
    CUT_PROPERTIES,
    HIDDEN_TAGS,
    BoundStep,
    Column,
    Diagnostic,
    Edge,
    Node,
    Step,
    step_evidence,
)
from lineage_widget.queries.gaps import cause_of
from lineage_widget.queries.rows import count_phrase

#: Starts the clause that lists a step's omissions. Saved fragments hold it, and the detail pane looks for it.
LEFT_OUT: Final = "Left out of this export:"
#: Any other property may hold SQL or a formula.
_PLAIN_KEYS = frozenset({"status", "sourceColumn", "sourceDataType", HIDDEN_TAGS}) | CUT_PROPERTIES
_NO_TEXT = "Warning {} ({}) was saved without its text, which may quote SQL."
_QUOTING = ("subject", "traceback", "remedy")
_Holder = TypeVar("_Holder", Node, Column)


def is_omission(clause: str) -> bool:
    return clause.startswith(LEFT_OUT)


def with_omissions(whole: Step, part: BoundStep) -> BoundStep:
    """The part, with a count of all that it lacks of the whole step."""
    step = part.step
    predicates = len(set(whole.filters) - set(step.filters))
    lost = [text for text in whole.clauses if text not in step.clauses]
    clauses = sum(not is_omission(text) for text in lost)
    tables = len(set(whole.reads) - set(step.reads))
    counts = [
        predicates and f"{predicates:,} {'filter or join' if predicates == 1 else 'filters or joins'}",
        clauses and count_phrase(clauses, "other clause"),
        tables and f"{count_phrase(tables, 'table')} that this step reads",
    ]
    told = [f"{LEFT_OUT} {', '.join(count for count in counts if count)}."] if any(counts) else []
    told += filter(is_omission, lost)
    return replace(part, step=replace(step, clauses=(*step.clauses, *told))) if told else part


def without_evidence(graph: Graph) -> Graph:
    """The graph without all that may quote SQL or a formula, or name a CTE."""

    def location(edge: Edge) -> str:
        step = graph.step_of(edge)
        return step_evidence(step) if step else edge.evidence if graph.is_manual(edge) else ""

    nodes = (replace(_bare(node), columns=tuple(map(_bare, node.columns))) for node in graph.nodes.values())
    edges = dict.fromkeys(replace(edge, evidence=location(edge)) for edge in graph.edges)
    warnings = (
        replace(warning, message=_NO_TEXT.format(number, warning.code), cause=cause, **dict.fromkeys(_QUOTING))
        for number, (warning, cause) in enumerate(zip(graph.warnings, withheld_causes(graph.warnings), strict=True), 1)
    )
    return Graph(nodes, edges, map(_bare_step, graph.bound_steps), warnings, graph.sources)


def withheld_causes(warnings: Iterable[Diagnostic]) -> Iterator[str]:
    """A number for each warning's cause, which keeps the warnings of one gap together and says nothing else."""
    numbers: dict[tuple[str, str], str] = {}
    return (numbers.setdefault(cause_of(warning), f"cause {len(numbers) + 1}") for warning in warnings)


def _bare(holder: _Holder) -> _Holder:
    return replace(holder, properties={key: kept for key, kept in holder.properties.items() if key in _PLAIN_KEYS})


def _bare_step(bound: BoundStep) -> BoundStep:
    step = replace(bound.step, filters=(), clauses=())
    edges = tuple(replace(edge, expression=None, via=()) for edge in bound.edges)
    outputs = tuple(replace(output, expression=None) for output in bound.outputs)
    return with_omissions(bound.step, replace(bound, step=step, edges=edges, outputs=outputs))
