"""What names mean in one run: stored tables and files, other systems' tables, and temporary views."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import Unknown, Value
from lineage_widget.languages.sql.context import Context, Temp
from lineage_widget.languages.sql.project import Project
from lineage_widget.languages.sql.script import Script
from lineage_widget.libraries.core.setup import OUTSIDE, Setup
from lineage_widget.libraries.core.steps import Steps
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Alias, Scan
from lineage_widget.plan.unit import UnitBuilder


def name_parts(name: str) -> list[str]:
    return list(DottedName.parse(name)) or [placeholder("table")]


@dataclass(eq=False)
class Deferred:
    """Work that the platform does once the whole file has run, such as a pipeline's call of a table's function."""

    run: Callable[[], None]
    at: SourceSpan
    is_own: bool
    #: The lower-cased name of the temporary view that it makes, if any. Reading that view runs it at once.
    view: str = ""


class Catalog:
    def __init__(self, steps: Steps, setup: Setup, sql_files: Project) -> None:
        self._sql_files = sql_files
        self.steps = steps
        self.setup = setup
        self.texts = steps.state.texts
        #: The notebook's own SQL session.
        self.script = self.new_script(setup.dialect, {**setup.arguments, **setup.params})
        self.context = self.script.context
        self.context.catalog, self.context.schema = setup.catalog.lower(), setup.schema.lower()
        self.deferred: list[Deferred] = []

    @property
    def views(self) -> dict[str, Temp]:
        """The temporary views on the current path, by lower-cased name."""
        return self.context.locals.temps

    def new_script(self, dialect: str | None, params: Mapping[str, Value] | None = None) -> Script:
        steps, setup = self.steps, self.setup
        script = Script(steps.builder, dialect, params or setup.params, container=steps.notebook, masks=setup.masks)
        script.context.reader, script.context.routine_files = steps.notebook, self._sql_files
        return script

    def table(self, name: Value) -> Name:
        parts = name_parts(UNLISTED.sub(placeholder("column"), self._table_text(name)))
        return self.file(parts[-1]) if "/" in parts[-1] else self._resolve(lambda sql, at: sql.name(parts, at))

    def file(self, path: Value) -> Name:
        text = UNLISTED.sub(placeholder("column"), self.texts.of(path or "")) or self.texts.of(Unknown("path"))
        return self._resolve(lambda sql, at: sql.file(text, at))

    def outside_table(self, name: Value, database: str = "") -> Name:
        """A table of another system."""
        return self._resolve(
            lambda sql, at: sql.name(name_parts(self._table_text(name)), at), OUTSIDE + database.lower()
        )

    def _table_text(self, table: Value) -> str:
        return self.texts.of(Unknown("table") if table is None else table)

    def _resolve(self, make: Callable[[Context, SourceSpan], Name], server: str = "") -> Name:
        """Code names much that no step then uses, so the name's declaration and warnings are held apart."""
        self.steps.state.limits.spend(2)
        if self.texts.unlisted.is_used:
            self.texts.note_source("column", "stands for each column of a table")
        held = UnitBuilder(self.steps.builder.file)
        name = make(replace(self.context, builder=held, server=server or self.context.server), self.steps.at())
        if self.steps.is_own:
            self.steps.on_use.setdefault(name, held)
        return name

    def read_table(self, name: Value) -> int:
        """The rows of a temporary view, or else of a stored table."""
        self.prepare_views(text := self._table_text(name))
        if view := self.context.temp(parts := name_parts(text)):
            self.context.unread.pop(self.context.temp_key(parts), None)
            return self.steps.builder.add(Alias(view.op, tuple(parts), via=view.label))
        return self.steps.read(self.table(text))

    def create_view(self, name: Value, op: int) -> None:
        """A temporary view that is nothing but a stored table can be written to."""
        label, rows = name_parts(self.texts.of(name))[-1], self.steps.builder.plan[op]
        self.views[label.lower()] = Temp(label, op, rows.table if isinstance(rows, Scan) else None)

    def defer(self, run: Callable[[], None], view: str = "") -> None:
        self.deferred.append(Deferred(run, self.steps.at(), self.steps.is_own, view.lower()))

    def prepare_views(self, text: str) -> None:
        """Give their rows to the deferred views that a name or a statement mentions."""
        self.steps.state.limits.spend(0, size=len(self.deferred))
        if any(work.view for work in self.deferred):
            words = set(re.findall(r"[\w{}$-]+", text.lower()))
            while found := next((work for work in self.deferred if work.view in words), None):
                self.run_deferred(found)

    def run_deferred(self, work: Deferred) -> None:
        self.deferred.remove(work)
        with self.steps.running_code(is_own=work.is_own, defined_at=work.at):
            work.run()
