"""Run a notebook again with the rows of the control tables from which it takes names."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from lineage_widget.libraries.core.setup import Report, Setup
from lineage_widget.plan.second_reading import second_reading
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.readers.notebooks.allowance import Allowance
from lineage_widget.readers.notebooks.program import Program

#: The rows of one control table may lead to a query of the next.
_MOST_ROUNDS = 3
#: Where one row is taken and any of several may be it, the notebook is run for this many at most.
_MOST_CHOICES = 200


class Outcome(NamedTuple):
    """What is kept of a run. Its Program holds every value and bound operator, and is far larger."""

    report: Report
    #: What the unknown parts of names come from.
    sources: dict[str, str]


def run_with_rows(
    builder: UnitBuilder, setup: Setup, run: Callable[[Setup], Program], allowance: Allowance
) -> list[Outcome]:
    """The runs that count. Without a control table whose rows are known, that is the first alone."""

    def charged(setup: Setup) -> Program:
        program = run(setup)
        allowance.steps += program.steps_taken
        allowance.is_endless |= program.report.is_spent
        return program

    mark, program = builder.mark(), charged(setup)
    if not program.control.lacking or program.report.is_spent:
        return [Outcome(program.report, program.sources)]
    with second_reading(builder, mark):
        for _ in range(_MOST_ROUNDS):
            if program.control.lacking <= setup.control_tables:
                break
            builder.rewind(mark)
            setup = replace(setup, control_tables=setup.control_tables | program.control.lacking)
            program = charged(setup)
        outcomes, choices = [Outcome(program.report, program.sources)], program.control.choices
        while len(outcomes) < min(choices, _MOST_CHOICES) and not allowance.is_spent:
            program = charged(replace(setup, choice=len(outcomes)))
            outcomes.append(Outcome(program.report, program.sources))
        if choices > len(outcomes):
            builder.warn("step-limit", f"It is run for {choices} rows, and only the first {len(outcomes)} are read.")
    return outcomes
