"""Read the SQL that code sends, to the notebook's own session or to another system."""

import re

from msgspec.structs import replace

from lineage_widget.languages.python.provenance import PLACEHOLDER
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.sent_files import record_sent
from lineage_widget.libraries.core.catalog import Catalog
from lineage_widget.libraries.core.collected import CollectedValues
from lineage_widget.libraries.core.pasted import CALL, pasted_arguments, with_sources, with_stars
from lineage_widget.libraries.core.sql_files import OpenedFiles
from lineage_widget.libraries.core.steps import GAP_CODE, gap_cause
from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.partial_text import is_partial
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Declaration

_VALUES = re.compile(r"\bVALUES\b", re.IGNORECASE)


class SqlRunner:
    def __init__(self, catalog: Catalog, collected: CollectedValues) -> None:
        self.catalog = catalog
        self.collected = collected
        self.steps = catalog.steps
        self.opened_files = OpenedFiles()

    def run(self, text: str, script: Script | None = None) -> int | None:
        """Read the statements, and give the rows that the last one returns."""
        steps, state, builder = self.steps, self.steps.state, self.steps.builder
        state.limits.spend(20 + len(text) // 50)
        self.catalog.prepare_views(text)
        if steps.is_own:
            record_sent(builder, self.opened_files.send(text, self._is_view_of_data))
        at, plan, writes = steps.at(), builder.plan, builder.writes
        first_write, lines = len(writes), [at.line]
        if (literal := state.literals.get(text)) and steps.span(*literal).file == at.file:
            at = steps.span(*literal, literal[1] + text.count("\n"))
            lines = list(range(at.line, at.end_line + 1))
        # Ahead of the statement, whose operators may refer only to earlier ones.
        labels = PLACEHOLDER.findall(self.catalog.context.fill(text) if state.texts.pasted else "")
        pasted = {label: self.collected.pasted(label) for label in labels}
        first_op, first_declared, text = len(plan), len(builder.declarations), with_stars(text, state.texts.unlisted)
        script = script or self.catalog.script
        script.context.pieces = pasted_arguments(builder, text, lambda label: pasted.get(label, ()), at)
        op = script.run(text, lines=lines, cell=at.cell, file=at.file)
        script.context.pieces = {}
        if CALL.match(text):  # What a procedure of another file does with these arguments is a step of the caller.
            writes[first_write:] = [
                replace(own, container=steps.notebook) if own.at.file != at.file else own
                for own in writes[first_write:]
            ]
        if is_partial(text):
            plan[first_op:] = [with_sources(new, lambda label: pasted.get(label, ())) for new in plan[first_op:]]
            builder.declarations[first_declared:] = map(_with_plain_names, builder.declarations[first_declared:])
            # Values from an outside library would otherwise pass for constants.
            if (found := _VALUES.search(text)) and (origin := state.texts.origin_behind(text[found.end() :])):
                steps.gaps.update(write.op for write in writes[first_write:])
                if targets := [write.target.id for write in writes[first_write:] if write.target]:
                    message = f"{gap_cause(origin)}, so what it gives has no known input."
                    steps.warn(GAP_CODE, message, origin, extent=whole_nodes(targets))
        if op is not None and len(writes) > first_write and writes[-1].op == op and not writes[-1].idle:
            # The code takes the query's rows, so it is a step only if they go nowhere.
            if writes.pop().partial:
                steps.gaps.add(op)
            if steps.is_own:
                steps.reads[op] = at
        state.limits.spend(5 * (len(plan) - first_op))
        return op

    def _is_view_of_data(self, name: str) -> bool:
        """A view of made-up rows only stands in for a table, as in a trial run."""
        if (view := self.catalog.views.get(name)) is None:
            return False
        plan = tuple(self.steps.builder.plan)
        return any(isinstance(plan[op], Scan) for op in Reach(plan).used([view.op]))


def _with_plain_names(table: Declaration) -> Declaration:
    """In `CREATE TABLE t ({name} {type})`, collected values stand for a column and its type."""
    plain = (
        replace(old, name=strip_serial_numbers(old.name), type=old.type and strip_serial_numbers(old.type))
        for old in table.columns
    )
    return replace(table, columns=tuple(plain))
