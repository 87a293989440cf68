"""One run of a notebook: the tables and files that it names, the SQL that it sends, and what it writes."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

from msgspec.structs import replace

from lineage_widget.languages.python.texts import Texts, unnumbered
from lineage_widget.languages.python.values import PLACEHOLDER, ROWS, UNLISTED, Call, Model, Unknown, Value, leaves
from lineage_widget.languages.sql.context import Temp
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.sent_files import record_sent
from lineage_widget.libraries.core.setup import OUTSIDE, Setup
from lineage_widget.libraries.pasted import with_sources, with_stars
from lineage_widget.libraries.sql_files import OpenedFiles
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.records import STAR, Diagnostic
from lineage_widget.model.spans import NOWHERE, SourceSpan
from lineage_widget.plan.binder import Binder, TooWide
from lineage_widget.plan.expressions import Ref
from lineage_widget.plan.operators import Alias, Opaque, Operator, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.relations import Shape, Slot, table_shape, visible
from lineage_widget.plan.unit import Declaration, UnitBuilder, Write

_VALUES = re.compile(r"\bVALUES\b", re.IGNORECASE)


def name_parts(name: str) -> list[str]:
    return list(DottedName.parse(name)) or ["${table}"]


def untraced(origin: str) -> str:
    """The cause of a gap in front of rows that come from elsewhere."""
    if origin:
        return f"Rows come from {origin!r}, which is not understood"
    return "A DataFrame is made from rows whose source cannot be followed"


class Session:
    def __init__(self, builder: UnitBuilder, notebook: Name, setup: Setup) -> None:
        self.builder = builder
        self.notebook = notebook
        self.setup = setup
        self.texts = Texts(setup.params)
        given = {**setup.arguments, **setup.params}
        self.script = self.new_script(setup.dialect, given)
        self.context = self.script.context
        self.context.catalog, self.context.schema = setup.catalog.lower(), setup.schema.lower()
        #: The interpreter fills these in: where it stands, where the notebook's own code stands, and how it calls.
        self.here: Callable[[], SourceSpan] = lambda: NOWHERE
        self.step_at: Callable[[], SourceSpan] = lambda: NOWHERE
        self.invoke: Callable[[Value, Call], Value] = lambda function, call: Unknown()
        self.step: Callable[[int], None] = lambda count: None
        self.frame_method: Callable[[Value, str, Call], Value] = lambda frame, name, call: Unknown()
        #: Gives a pipeline's view its rows, just before the text that names it is read.
        self.prepare: Callable[[str], None] = lambda text: None
        #: Where a text of several lines was written, if it stands in the code line for line.
        self.written_at: Callable[[str], SourceSpan | None] = lambda text: None
        #: An input for expressions that are lowered before their DataFrame is known.
        self.anything = builder.add(Opaque())
        #: How much other notebooks' code has made or written.
        self.steps_dropped = 0
        #: Operators whose rows other files write somewhere, so that this notebook is no mere reader of them.
        self.elsewhere: list[int] = []
        #: Collected rows whose values the code has compared a column with.
        self.watermarks: set[int] = set()
        #: Files that only carry a request to a program, as `curl -d @file` takes one. They are no data.
        self.request_bodies: set[Name] = set()
        self.sql_files = OpenedFiles()
        self._is_own = True
        self._first_write = len(builder.writes)
        self._mark = builder.mark()
        self._scanned: set[str] = set()
        self._repeats = 0
        self._cuts: list[tuple[str, SourceSpan]] = []
        self._reads: dict[int, SourceSpan] = {}
        self._gaps: dict[int, tuple[str, SourceSpan]] = {}
        #: The gap in front of each collected value whose column is not known, by its rows and where it is used.
        self._columnless: dict[tuple[int, SourceSpan], int] = {}
        #: What is said of a name only once a step uses it.
        self._unsaid: dict[Name, tuple[list[Declaration], list[Diagnostic]]] = {}
        self._binder = Binder(builder.plan, self._shape)  # type: ignore[arg-type]  # It grows, at its end only.
        self._bound = self.anything

    def new_script(self, dialect: str | None, params: Mapping[str, Value] | None = None) -> Script:
        script = Script(
            self.builder, dialect, params or self.setup.params, container=self.notebook, masks=self.setup.masks
        )
        script.context.reader = self.notebook
        return script

    def own(self, is_own: bool) -> bool:
        """Say whether the code that follows is the notebook's own. What other code does is left to its own file."""
        if not self._is_own:
            dropped = self.builder.writes[self._mark.writes :]
            stored = [write for write in dropped if write.target not in (None, self.notebook)]
            self.elsewhere += [write.op for write in stored]
            self.steps_dropped += len(stored)
            self.steps_dropped += len(self.builder.declarations) - self._mark.declarations
            self.builder.rewind(self._mark)
        before, self._is_own, self._mark = self._is_own, is_own, self.builder.mark()
        return before

    @property
    def is_own(self) -> bool:
        return self._is_own

    def add(self, operator: Operator) -> int:
        return self.builder.add(operator)

    def warn(self, code: str, message: str) -> None:
        self.builder.warn(code, message, self.step_at())

    def progress(self) -> int:
        """A number that changes whenever the code does something to data, short of reading the same again."""
        return len(self.builder.plan) + len(self.builder.writes) - self._repeats

    def cut_off(self, message: str) -> None:
        """Say that code was not followed. An imported module may never be read on its own, so this outlives it."""
        self._cuts.append((message, self.step_at()))

    def gap(self, ops: Sequence[int], cause: str = "") -> int:
        """Rows whose columns cannot be followed. A `cause` becomes a warning if they reach a table."""
        op = self.add(Opaque(tuple(ops)))
        self._gaps[op] = cause, self.step_at()
        return op

    def gathered(self, value: Value) -> int | None:
        """The rows that have passed through a plain value. None where it holds nothing but constants."""
        ops, origin = self.texts.ops_behind(value), self.texts.origin_behind(value)
        return self.gap(ops, untraced(origin) if origin else "") if ops or origin else None

    def table(self, name: Value) -> Name:
        parts = name_parts(UNLISTED.sub("${column}", self.texts.of(Unknown("table") if name is None else name)))
        if "/" in parts[-1]:
            return self.file(parts[-1])
        return self._deferred(lambda: self.context.name(parts, self.step_at()))

    def file(self, path: Value) -> Name:
        text = UNLISTED.sub("${column}", self.texts.of(path or "")) or "${path}"
        return self._deferred(lambda: self.context.file(text, self.step_at()))

    def outside_table(self, name: Value, database: str = "") -> Name:
        parts = name_parts(self.texts.of(Unknown("table") if name is None else name))
        with self.outside(self.script, database):
            return self._deferred(lambda: self.context.name(parts, self.step_at()))

    @contextmanager
    def outside(self, script: Script, database: str) -> Iterator[None]:
        before, script.context.server = script.context.server, OUTSIDE + database.lower()
        try:
            yield
        finally:
            script.context.server = before

    def _deferred(self, make: Callable[[], Name]) -> Name:
        builder, mark = self.builder, self.builder.mark()
        name = make()
        if self._is_own:
            self._unsaid.setdefault(
                name, (builder.declarations[mark.declarations :], builder.warnings[mark.warnings :])
            )
        builder.rewind(mark)
        return name

    def read(self, name: Name, counts: bool = True) -> int:
        """`counts` says that the notebook is a reader of it, even if it writes the rows nowhere."""
        op = self.add(Scan(name))
        self._repeats += unnumbered(name.id) in self._scanned
        self._scanned.add(unnumbered(name.id))
        if counts and self._is_own:
            self._reads[op] = self.step_at()
        return op

    def read_table(self, name: Value) -> int:
        text = self.texts.of(Unknown("table") if name is None else name)
        self.prepare(text)
        parts = name_parts(text)
        if temp := self.context.temp(parts):
            self.context.unread.pop(self.context.temp_key(parts), None)
            return self.add(Alias(temp.op, tuple(parts), via=temp.label))
        return self.read(self.table(text))

    def hold(self, name: Value, op: int) -> None:
        """Make a temporary view. One that is nothing but a stored table can be written to."""
        label, rows = name_parts(self.texts.of(name))[-1], self.builder.plan[op]
        self.context.locals.temps[label.lower()] = Temp(label, op, rows.table if isinstance(rows, Scan) else None)

    def write(self, kind: str, op: int, target: Name, columns: Literal["all", "some", "none"] = "some") -> None:
        self.builder.writes.append(Write(kind, op, target, columns, container=self.notebook, at=self.step_at()))

    def show(self, op: int) -> None:
        self.write("select", op, self.notebook)

    def sql(self, text: str, script: Script | None = None) -> int | None:
        """Read SQL that the code sends, and give the rows that it returns."""
        self.step(20 + len(text) // 50)
        self.prepare(text)
        if self._is_own:
            record_sent(self.builder, self.sql_files.send(text, self._is_view_of_data))
        at, writes = self.step_at(), self.builder.writes
        before, lines = len(writes), [at.line]
        if (start := self.written_at(text)) and start.file == at.file:
            at, lines = start, list(range(start.line, start.line + text.count("\n") + 1))
        # Ahead of the statement, whose operators may refer only to earlier ones.
        pasted = {label: self.pasted(label) for label in PLACEHOLDER.findall(text)}
        plan, first_op = self.builder.plan, len(self.builder.plan)
        text = with_stars(text, self.texts.unlisted)
        op = (script or self.script).run(text, lines=lines, cell=at.cell, file=at.file)
        if "${" in text:
            plan[first_op:] = [with_sources(one, lambda label: pasted.get(label, ())) for one in plan[first_op:]]
            self._note_values(text, before)
        if op is not None and len(writes) > before and writes[-1].op == op and not writes[-1].idle:
            last = writes.pop()
            if last.partial:
                self._gaps[op] = "", at
            if self._is_own:
                self._reads[op] = at
        return op

    def _is_view_of_data(self, name: str) -> bool:
        """A view of made-up rows only stands in for a table, as in a trial run."""
        if (view := self.context.locals.temps.get(name)) is None:
            return False
        plan = tuple(self.builder.plan)
        return any(isinstance(plan[op], Scan) for op in Reach(plan).used([view.op]))

    def _note_values(self, text: str, first_write: int) -> None:
        """Values from an outside library that were pasted into a statement look like constants."""
        writes, found = self.builder.writes, _VALUES.search(text)
        if found and (origin := self.texts.origin_behind(text[found.end() :])):
            for write in writes[first_write:]:
                self._gaps[write.op] = untraced(origin), self.step_at()

    def columns(self, op: int) -> list[str]:
        """The operator's column names, with an empty one for those that this notebook does not tell."""
        return list(dict.fromkeys("" if slot.name == STAR else slot.name for slot in self._slots(op)))

    def keeps_rest(self, op: int, other: int) -> bool:
        """Whether an operator has all the unknown columns of another, or else nothing from their tables."""
        rest = {table for slot in self._slots(other) if slot.name == STAR for table, _ in slot.value.inputs}
        fed = [slot.name for slot in self._slots(op) if any(table in rest for table, _ in slot.value.inputs)]
        return STAR in fed or not fed

    def _slots(self, op: int) -> list[Slot]:
        relations = self._binder.relations
        try:
            self._binder.bind(range(self._bound, op + 1))
        except TooWide:  # It is reported where a write is bound.
            for index in range(self._bound, op + 1):
                relations.setdefault(index, relations[self.anything])
        self._bound = max(self._bound, op + 1)
        return visible(relations[op])

    def sources(self, value: Value) -> tuple[Ref, ...]:
        """What a collected value was taken from: its column if that is known, or else just the rows, by a gap."""
        refs = []
        for one in (one for one in leaves(value) if isinstance(one, Unknown | Model)):
            for op in one.ops:
                names, column = self.columns(op), one.column if isinstance(one, Unknown) else ""
                is_named = (
                    column not in ("", ROWS)
                    and len(one.ops) == 1
                    and ("" in names or column.lower() in map(str.lower, names))
                )
                parts = (column,) if is_named else (STAR,) if len(names) == 1 and names[0] else ()
                refs.append(Ref(parts, "derived", "derived", op if parts else self._without_column(op)))
        return tuple(dict.fromkeys(refs))

    def _without_column(self, op: int) -> int:
        if (key := (op, self.step_at())) not in self._columnless:
            self._columnless[key] = self.gap([op], "A collected value cannot be followed to one column")
        return self._columnless[key]

    def is_watermark(self, op: int | None) -> bool:
        """Whether it is such rows, or the gap in front of a value from them."""
        gaps = (gap for (rows, _), gap in self._columnless.items() if rows in self.watermarks)
        return op in self.watermarks or (op in self._gaps and op in gaps)

    def pasted(self, label: str) -> tuple[Ref, ...]:
        return self.sources(self.texts.pasted.get(label))

    def _shape(self, op: int) -> Shape:
        scan = self.builder.plan[op]
        table = scan.table.id if isinstance(scan, Scan) else ""
        made = [one for one in self.builder.declarations if one.name.id == table and one.columns]
        # ALTER TABLE and a write with a new schema both change what DDL has declared.
        is_kept = len(made) == 1 and made[0].complete
        is_kept = is_kept and not any(
            one.target == made[0].name and one.columns == "all" for one in self.builder.writes
        )
        return table_shape(table, made[0].columns if is_kept else (), is_kept)

    def finish(self) -> None:
        self.script.finish()
        self.own(True)
        builder = self.builder
        for message, at in dict.fromkeys(self._cuts):
            builder.warn("step-limit", message, at)
        reach = Reach(tuple(builder.plan))

        def tables(write: Write) -> set[Name]:
            ops = (builder.plan[index] for index in reach.used([write.op, *write.idle]))
            return {op.table for op in ops if isinstance(op, Scan)}

        writes = [write for write in builder.writes[self._first_write :] if write.target not in self.request_bodies]
        stored = [write for write in writes if write.target not in (None, self.notebook)]
        used = {name for write in stored for name in (*tables(write), write.target)}
        kept = []
        for write in writes:
            is_passed_on = write.target is None and write.op in self.elsewhere
            # A look at a table that the notebook loads or fills anyway would only clutter the picture.
            if not is_passed_on and (write.target != self.notebook or tables(write) - used):
                kept.append(self._marked(write, reach))
        used |= {name for write in kept if write.target for name in tables(write)}
        passed_on = set(reach.used(self.elsewhere))
        for op, at in self._reads.items():
            is_query = not isinstance(builder.plan[op], Scan)
            write = Write("select", op, self.notebook, "some" if is_query else "none", container=self.notebook, at=at)
            if op not in passed_on and (new := tables(write) - used):
                used |= new
                kept.append(write)
        builder.writes[self._first_write :] = kept
        for name, (declarations, warnings) in self._unsaid.items():
            if name in used or any(builder.plan[op] == Scan(name) for op in passed_on):
                builder.declarations += declarations
                builder.warnings += warnings

    def _marked(self, write: Write, reach: Reach) -> Write:
        ops = reach.used([write.op]) if self._gaps else []
        gaps = [self._gaps[op] for op in ops if op in self._gaps]
        has_input = any(isinstance(self.builder.plan[op], Scan) for op in ops)
        for cause, at in gaps:
            if cause and write.target not in (None, self.notebook):
                message = f"{cause}, so " + (
                    "the tables are linked without the columns that pass through it."
                    if has_input
                    else "no input is known for what is written. Add its edges under `edits` in lineage.yml."
                )
                self.builder.warn("unsupported-dataframe-step", message, at)
        return replace(write, partial=True) if gaps else write
