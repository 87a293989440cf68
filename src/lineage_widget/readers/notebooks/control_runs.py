"""Run a notebook again with the rows of the control tables from which it takes names."""

from collections.abc import Callable
from dataclasses import replace

from lineage_widget.libraries.core.setup import Setup
from lineage_widget.plan.second_reading import second_reading
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.readers.notebooks.program import Program

#: The rows of one control table may lead to a query of the next.
_MOST_ROUNDS = 3
#: Where one row is taken and any of several may be it, the notebook is run for this many at most.
_MOST_CHOICES = 200


def run_with_rows(builder: UnitBuilder, setup: Setup, run: Callable[[Setup], Program]) -> list[Program]:
    """The runs that count. Without a control table whose rows are known, that is the first alone."""
    mark, program = builder.mark(), run(setup)
    if not program.control.lacking or program.report.is_spent:
        return [program]
    with second_reading(builder, mark):
        for _ in range(_MOST_ROUNDS):
            if program.control.lacking <= setup.control_tables:
                break
            builder.rewind(mark)
            setup = replace(setup, control_tables=setup.control_tables | program.control.lacking)
            program = run(setup)
        choices = program.control.choices
        others = [run(replace(setup, choice=choice)) for choice in range(1, min(choices, _MOST_CHOICES))]
        if choices > _MOST_CHOICES:
            builder.warn("step-limit", f"It is run for {choices} rows, and only the first {_MOST_CHOICES} are read.")
    return [program, *others]
