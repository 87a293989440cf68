"""Say at a step what an export leaves out of it, so that no reader takes the rest for all that shapes its rows.

The statement is one of the step's `clauses`, and so stays with it in a fragment.
"""

from typing import Final

from msgspec.structs import replace

from lineage_widget.model.records import BoundStep, Step
from lineage_widget.queries.rows import counted

#: The pane knows the statement by this.
LEFT_OUT: Final = "Left out of this export:"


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
        clauses and counted(clauses, "other clause"),
        tables and f"{counted(tables, 'table')} that this step reads",
    ]
    told = [f"{LEFT_OUT} {', '.join(count for count in counts if count)}."] if any(counts) else []
    told += filter(is_omission, lost)
    return replace(part, step=replace(step, clauses=(*step.clauses, *told))) if told else part
