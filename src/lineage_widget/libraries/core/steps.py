"""The reads and writes of one run, with where the code makes each, and which of them the Unit keeps."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from msgspec.structs import replace

from lineage_widget.languages.python.state import State
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.values import Place
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Opaque, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import GapFacts, UnitBuilder, Write, cell_warning

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Columns = Literal["all", "some", "none"]
GAP_CODE = "unsupported-dataframe-step"
CALL_CODE = "unmodelled-call"
#: The kind of step that draws a chart which is not saved. Its notebook is still a reader of the tables.
SHOWN_PLOT = "plot"


def gap_cause(origin: str = "") -> str:
    """The cause of a gap in front of rows that come from elsewhere."""
    if origin:
        return f"Rows come from {origin!r}, which is not understood"
    return "A DataFrame is made from rows whose source cannot be followed"


class _Escape(NamedTuple):
    ops: tuple[int, ...]
    warning: Diagnostic
    result: int | None
    is_sure: bool


class Steps:
    def __init__(self, state: State, builder: UnitBuilder, notebook: Name, own_file: str) -> None:
        self.state = state
        self.builder = builder
        self.notebook = notebook
        #: Whether the running code is the notebook's own. What other code does is left to its own file.
        self.is_own = True
        #: How much other files' code has declared or written.
        self.foreign_changes = 0
        #: Operators whose rows other files write somewhere, so that this notebook is no mere reader of them.
        self.written_elsewhere: list[int] = []
        #: Files that only carry a request to a program, as `curl -d @file` takes one. They are no data.
        self.request_bodies: set[Name] = set()
        #: The reads and queries that make the notebook a consumer, unless their tables are used otherwise.
        self.reads: dict[int, SourceSpan] = {}
        #: The operators that make a step partial.
        self.gaps: set[int] = set()
        #: For each name, the declaration and warnings that count only once a step uses it.
        self.on_use: dict[Name, UnitBuilder] = {}
        self._own_file = own_file
        self._definition: SourceSpan | None = None
        self._first_write = len(builder.writes)
        self._mark = builder.mark()
        self._scanned: set[str] = set()
        self._repeats = 0
        self._cut_offs = UnitBuilder(builder.file)
        self._escapes: list[_Escape] = []
        #: Each with the first operator and the first write that follow it.
        self._open_doubts: list[tuple[Diagnostic, int, int, bool]] = []
        #: The results of calls that are not modelled, each with the operators of the rows that went in.
        self.results: dict[int, tuple[int, ...]] = {}

    def span(self, place: Place, line: int, end_line: int = 0) -> SourceSpan:
        file = "" if place.file == self.builder.file else place.file
        return SourceSpan(place.offset + line, place.cell, file, end_line and place.offset + end_line)

    def here(self) -> SourceSpan:
        """The line that is running, in whatever file."""
        return self.span(self.state.stack[-1].place, self.state.stack[-1].line)

    def at(self) -> SourceSpan:
        """Where to cite a step. One in an imported function is cited where the notebook calls it."""
        stack = self.state.stack
        own = (running for running in reversed(stack) if running.place.file == self._own_file)
        running = stack[-1] if self._definition else next(own, stack[-1])
        at = self.span(running.place, running.line, max(running.line, running.end_line))
        return self._definition if self._definition and not (at.line and at.file == self._definition.file) else at

    @contextmanager
    def running_code(self, *, is_own: bool, defined_at: SourceSpan | None = None) -> Iterator[None]:
        """`defined_at` is for a function that the platform calls, so that no line of the notebook can be cited."""
        before = self._hand_over(is_own), self._definition
        self._definition = defined_at or self._definition
        try:
            yield
        finally:
            self._hand_over(before[0])
            self._definition = before[1]

    def _hand_over(self, is_own: bool) -> bool:
        builder = self.builder
        if not self.is_own:
            stored = list(filter(self._is_stored, builder.writes[self._mark.writes :]))
            self.written_elsewhere += [write.op for write in stored]
            self.foreign_changes += len(stored) + len(builder.declarations) - self._mark.declarations
            builder.rewind(self._mark)
        before, self.is_own, self._mark = self.is_own, is_own, builder.mark()
        return before

    def _is_stored(self, write: Write) -> bool:
        return write.target not in (None, self.notebook) and write.kind != SHOWN_PLOT

    def warn(self, code: str, message: str, subject: str | None = None, **facts: "Unpack[GapFacts]") -> None:
        self.builder.warn(code, message, self.at(), subject, **facts)

    def doubt_what_follows(
        self, code: str, message: str, subject: str, *, names_only: bool = False, **facts: "Unpack[GapFacts]"
    ) -> None:
        """A gap of all that is written from here on. With `names_only`, of each table that may be a temporary view."""
        if self.is_own:
            warning = cell_warning(self.at(), code, message, subject, **facts)
            self._open_doubts.append((warning, len(self.builder.plan), len(self.builder.writes), names_only))

    def cut_off(self, message: str, subject: str | None = None, **facts: "Unpack[GapFacts]") -> None:
        """Say that code was not followed. An imported module may never be read on its own, so this is always kept."""
        self._cut_offs.warn("step-limit", message, self.at(), subject, **facts)

    def checkpoint(self) -> Callable[[], None]:
        mark, reads = self.builder.mark(), {**self.reads}
        lists: list[list[Any]] = [self._escapes, self._open_doubts, self._cut_offs.warnings]
        sizes = list(map(len, lists))

        def undo() -> None:
            self.builder.rewind(mark)
            self.reads = reads
            for own, size in zip(lists, sizes, strict=True):
                del own[size:]

        return undo

    def unread_inputs(self) -> list[Unread]:
        """What the gaps so far say was not read."""
        warnings = (*self.builder.warnings, *(escape.warning for escape in self._escapes))
        return [warning.unread for warning in warnings if warning.unread]

    def has_written(self) -> bool:
        return any(write.target for write in self.builder.writes[self._first_write :])

    def progress(self) -> int:
        """A number that changes whenever the code does something to data, short of reading the same again."""
        return len(self.builder.plan) + len(self.builder.writes) - self._repeats

    def gap(
        self,
        ops: Sequence[int],
        why: str = "",
        subject: str | None = None,
        *,
        is_value: bool = False,
        code: str = GAP_CODE,
        effect: str = "",
        **facts: "Unpack[GapFacts]",
    ) -> int:
        """Rows that are made from those of `ops` in a way that is not followed. It is reported if they reach a write.

        `why` is a clause, and `subject` names the call. With `is_value` it is one value, for a `Ref(op=...)`, that
        uses no more than `ops` and the columns that stand beside it in its expression. That leaves its step whole.
        """
        if len(ops) == 1 and ops[0] in self.results and not is_value:  # Its own gap has the better cause.
            return ops[0]
        if is_value:
            effect = effect or "its value is not traced"
        elif not effect:
            effect = "the columns that pass through it are not traced" if ops else "what it gives has no known input"
        warning = cell_warning(self.at(), code, f"{why}, so {effect}.", subject, **facts) if why else None
        op = self.builder.add(Opaque(tuple(ops), warning))
        if not is_value:
            self.gaps.add(op)
        return op

    def unknown_result(
        self, held: Sequence[int], given: Sequence[int], why: str, subject: str, cause: str, code: str = GAP_CODE
    ) -> int:
        """What a call makes of the rows that its object holds and those that it is given. A chain is one gap."""
        ops = tuple(dict.fromkeys([*(rows for op in held for rows in self.results.get(op, [op])), *given]))
        message = f"{why}, so the columns that pass through it are not traced."
        op = self.builder.add(Opaque(ops, cell_warning(self.at(), code, message, subject, cause=cause)))
        self.gaps.add(op)
        self.results[op] = ops
        return op

    def escape(
        self,
        ops: Sequence[int],
        why: str,
        subject: str | None = None,
        *,
        result: int | None = None,
        is_sure: bool = True,
        **facts: "Unpack[GapFacts]",
    ) -> None:
        """Rows go to something that may store them where we cannot see. That is a gap of the uses of their tables.

        Unless it `is_sure` to store them, it is taken only to compute where its `result` is written.
        """
        if self.is_own:
            warning = cell_warning(self.at(), GAP_CODE, f"{why}, so what that writes is missing.", subject, **facts)
            self._escapes.append(_Escape(tuple(ops), warning, result, is_sure))

    def read(self, name: Name, counts: bool = True) -> int:
        """`counts` says that the notebook is a reader of the table or file, even if it writes the rows nowhere."""
        op = self.builder.add(Scan(name))
        self._repeats += strip_serial_numbers(name.id) in self._scanned
        self._scanned.add(strip_serial_numbers(name.id))
        if counts and self.is_own:
            self.reads[op] = self.at()
        return op

    def write(self, kind: str, op: int, target: Name, columns: _Columns = "some", at: SourceSpan | None = None) -> None:
        self.builder.writes.append(Write(kind, op, target, columns, container=self.notebook, at=at or self.at()))

    def show(self, op: int) -> None:
        self.write("select", op, self.notebook)

    def finish(self) -> None:
        builder = self.builder
        builder.warnings += self._cut_offs.warnings
        reach = Reach(tuple(builder.plan))
        self._report_open_doubts()

        def tables(write: Write) -> set[Name]:
            ops = (builder.plan[index] for index in reach.used([write.op, *write.idle]))
            return {op.table for op in ops if isinstance(op, Scan)}

        writes = [write for write in builder.writes[self._first_write :] if write.target not in self.request_bodies]
        used = {name for write in filter(self._is_stored, writes) for name in (*tables(write), write.target)}
        kept = []
        for write in writes:
            is_passed_on = write.target is None and write.op in self.written_elsewhere
            # A look at a table that the notebook loads or fills anyway would only clutter the picture.
            if not is_passed_on and (write.target != self.notebook or tables(write) - used):
                is_partial = self.gaps and not self.gaps.isdisjoint(reach.used([write.op]))
                kept.append(replace(write, partial=True) if is_partial else write)
        used |= {name for write in kept if write.target and write.kind != SHOWN_PLOT for name in tables(write)}
        passed_on = set(reach.used(self.written_elsewhere))
        for escape in (escape for escape in self._escapes if escape.is_sure):
            at = SourceSpan(escape.warning.line or 0, escape.warning.cell or 0, escape.warning.file or "")
            self.reads = {op: at for op in reach.used(escape.ops) if isinstance(builder.plan[op], Scan)} | self.reads
        for op, at in self.reads.items():
            is_query = not isinstance(builder.plan[op], Scan)
            write = Write("select", op, self.notebook, "some" if is_query else "none", container=self.notebook, at=at)
            if op not in passed_on and (new := tables(write) - used):
                used |= new
                kept.append(write)
        builder.writes[self._first_write :] = kept
        used |= {name for write in kept if write.kind == SHOWN_PLOT for name in tables(write)}
        used |= {scan.table for op in passed_on if isinstance(scan := builder.plan[op], Scan) and scan.is_read}
        self._report_escapes(reach, [write.op for write in kept if self._is_stored(write)], used)
        for held in (held for name, held in self.on_use.items() if name in used):
            builder.declarations += held.declarations
            builder.warnings += held.warnings

    def _report_open_doubts(self) -> None:
        builder = self.builder
        read = [(at, op.table) for at, op in enumerate(builder.plan) if isinstance(op, Scan)]
        for warning, first_op, first_write, names_only in self._open_doubts:
            if names_only:
                later = (name for at, name in read if at >= first_op)
                extent = whole_nodes(name.id for name in later if (name.written or name.id).isidentifier())
            else:
                written = (write.target.id for write in builder.writes[first_write:] if write.target)
                extent = whole_nodes(written, (name.id for _, name in read))
            builder.warnings.append(replace(warning, extent=extent))

    def _report_escapes(self, reach: Reach, stored: Sequence[int], used: set[Name | None]) -> None:
        """Rows of no table in the graph, such as a token from a web request, are no loss."""
        written = set(reach.used([*stored, *self.written_elsewhere])) if self._escapes else set()
        for ops, warning, result, is_sure in dict.fromkeys(self._escapes):
            scans = (self.builder.plan[op] for op in reach.used(ops))
            sources = [scan.table.id for scan in scans if isinstance(scan, Scan) and scan.table in used]
            if is_sure or (sources and result not in written):
                self.builder.warnings.append(replace(warning, extent=whole_nodes((), sources)))
