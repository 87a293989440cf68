"""Read a SQL script into a Unit: its statements in order, through branches, loops, routines and dynamic SQL."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from lineage_widget.languages.sql.context import Context, either
from lineage_widget.languages.sql.dialects import detect_dialect, dialect_named, traits
from lineage_widget.languages.sql.letter_case import FOLDS
from lineage_widget.languages.sql.query.imports import lower_with_imports
from lineage_widget.languages.sql.query.queries import lower_rows
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.statements import variables
from lineage_widget.languages.sql.statements.calls import Calls
from lineage_widget.languages.sql.statements.dispatch import dispatch
from lineage_widget.languages.sql.statements.recover import recover
from lineage_widget.languages.sql.statements.routines import routine_scope
from lineage_widget.languages.sql.syntax.clauses import without_clauses
from lineage_widget.languages.sql.syntax.placeholders import filled
from lineage_widget.languages.sql.syntax.span import Span, Unreadable
from lineage_widget.languages.sql.syntax.structure import Branch, Declare, Loop, Piece, Routine, split
from lineage_widget.languages.sql.syntax.tokens import tokenize
from lineage_widget.languages.sql.templates import warn_untraced
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Item
from lineage_widget.plan.operators import Project
from lineage_widget.plan.unit import UnitBuilder

#: sqlglot takes some 25 frames for each level of brackets.
_STACK_FRAMES = 6000
#: Text that runs text that runs text...
_MOST_NESTED_TEXTS = 8


def _drop(record: logging.LogRecord) -> bool:
    return False


@contextmanager
def _parsing() -> Iterator[None]:
    """Room for deep queries, and none of sqlglot's log lines about details that do not matter to lineage."""
    before, logger = sys.getrecursionlimit(), logging.getLogger("sqlglot")
    sys.setrecursionlimit(max(before, _STACK_FRAMES))
    logger.addFilter(_drop)
    try:
        yield
    finally:
        logger.removeFilter(_drop)
        sys.setrecursionlimit(before)


class Script:
    """Temporary tables, variables and USE hold from one `run` to the next, as in the cells of a notebook.

    `context.locals.temps` holds the temporary views, which DataFrame code may add to and read.
    """

    def __init__(
        self,
        builder: UnitBuilder,
        dialect: str | None,
        params: Mapping[str, object] | None = None,
        *,
        container: Name | None = None,
        masks: Iterable[str] = (),
    ) -> None:
        """With no dialect, each text's own is detected. `masks` names the user's functions that hide a value."""
        builder.note_variable("", params)
        self._detects = dialect is None
        self._calls = Calls(self._statement, self._run_text)
        self.context = Context(
            builder,
            traits(dialect_named(dialect or "")),
            {key.lower(): str(value) for key, value in (params or {}).items()},
            frozenset(name.lower().rpartition(".")[2] for name in masks),
            self._calls.execute,
            container,
        )
        self._depth = 0
        self._is_rehearsing = False

    def run(
        self,
        text: str,
        *,
        lines: Sequence[int] | None = None,
        cell: int = 0,
        file: str = "",
        model: Name | None = None,
        capture: bool = False,
    ) -> int | None:
        """Read the text, and give the operator of its last statement if that is a bare SELECT.

        `lines` has the source line of each line of the text, and `file` names the source where it is not the Unit's.
        With `model`, that SELECT is the table's definition. With `capture`, the caller takes its rows, and no
        `query` node is made.
        """
        context = self.context
        if self._detects:
            context.dialect = traits(detect_dialect(text))

        def place(line: int) -> SourceSpan:
            return SourceSpan(lines[min(line, len(lines) - 1)] if lines else line + 1, cell, file)

        context.last_result, context.is_captured = None, capture
        with _parsing():
            self._read(text, place, model)
        context.is_captured = False
        return context.last_result

    def finish(self) -> None:
        """Call after the last `run`."""
        for store in self.context.unread.values():
            store()
        self.context.unread.clear()

    def expression(self, text: str, at: SourceSpan, input: int | None = None) -> Item | None:
        """One select item, such as `price * qty AS total`, over the columns of `input`. None where it is unreadable."""
        context = self.context
        span = context.tokens_of(text, at)
        try:
            with _parsing():
                op = context.builder.plan[self._statement(at).query("SELECT", span, input=input)]
        except (Unreadable, RecursionError):
            return None
        first = op.items[0] if isinstance(op, Project) and len(op.items) == 1 else None
        return first if isinstance(first, Item) else None

    def _read(self, text: str, place: Callable[[int], SourceSpan], model: Name | None = None) -> None:
        context = self.context
        tokens, unclosed = tokenize(filled(text, context.params, context.settings), context.dialect, place)
        for name, value in context.settings.items():
            context.builder.note_variable(name, value.strip("'\""))
        tokens, clauses = without_clauses(tokens)
        for name, at in clauses:
            warn_untraced(context.builder, name, at)
        for at in unclosed:
            context.builder.warn("unclosed-quote", "A quote or comment that opens on this line is never closed.", at)
        try:
            pieces = split(Span(tokens), context.dialect)
            queries = [p for p in pieces if isinstance(p, Span) and (p.is_query() or p.word() == "WITH")]
            for piece in pieces:
                self._piece(piece, model if queries and piece is queries[-1] else None)
        except RecursionError:
            context.builder.warn("unreadable-statement", "Its blocks nest too deeply; the rest is skipped.", place(0))

    def _run_text(self, text: str, at: SourceSpan, has_own_lines: bool) -> None:
        if self._depth == _MOST_NESTED_TEXTS:
            raise Unreadable(f"dynamic SQL nests more than {_MOST_NESTED_TEXTS} levels deep")
        self._depth += 1
        try:
            self._read(text, lambda line: replace(at, line=at.line + line) if has_own_lines else at)
        finally:
            self._depth -= 1

    def _statement(self, at: SourceSpan) -> Statement:
        return Statement(self.context, at, lower_with_imports, lower_rows)

    def _pieces(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self._piece(piece)

    def _piece(self, piece: Piece, model: Name | None = None) -> None:
        match piece:
            case Span():
                self._guarded(piece, lambda statement, span: dispatch(statement, span, model), model)
            case Declare():
                self._guarded(piece.span, variables.declare_variable)
            case Branch():
                self._branch(piece)
            case Loop():
                self._loop(piece)
            case Routine():
                self._routine(piece)

    def _guarded(self, span: Span, read: Callable[[Statement, Span], None], model: Name | None = None) -> None:
        """Read one statement. If that fails, it costs the statement's columns alone."""
        if not span:
            return
        context = self.context
        mark, outer, context.statement = context.builder.mark(), context.statement, span
        try:
            _check_brackets(span)
            if context.keeps_case and context.dialect.name in FOLDS and '"' in span.text.source:
                span.mark_quoted(FOLDS[context.dialect.name])
            read(self._statement(span.at), span[:])
        except Exception as error:
            context.builder.rewind(mark)
            kept = recover(self._statement(span.at), span, model)
            where = error.at if isinstance(error, Unreadable) and error.at else span.at
            starts = f" that starts on line {span.at.line}" if where.line != span.at.line else ""
            code, cause = _explained(error)
            outcome = "Its tables are kept, without their columns." if kept else "It is skipped."
            message = f"Cannot read the statement{starts} as {context.dialect.name} SQL: {cause}. {outcome}"
            context.builder.warn(code, message, where)
        context.statement = outer

    def _branch(self, branch: Branch) -> None:
        context = self.context
        for condition in branch.conditions:
            self._guarded(condition, variables.condition)
        before, outcomes = context.locals, []
        for arm in branch.arms:
            context.locals = before.copy()
            self._pieces(arm)
            outcomes.append(context.locals)
        context.locals = either(outcomes, context.builder)

    def _loop(self, loop: Loop) -> None:
        """A later statement of the body can feed an earlier one, so the body is rehearsed once before it is read."""
        context = self.context
        if loop.header:
            self._guarded(loop.header, variables.loop_header)
        before = context.locals.copy()
        if not self._is_rehearsing:
            mark, queries = context.builder.mark(), context.queries
            self._is_rehearsing = True
            try:
                self._pieces(loop.body)
            finally:
                self._is_rehearsing = False
            context.builder.rewind(mark)
            context.queries = queries
            context.locals = either([before, context.locals], context.builder)
            for key, variable in before.variables.items():
                if variable.texts and context.locals.variables[key].texts != variable.texts:
                    context.locals.variables[key] = replace(context.locals.variables[key], texts=())
        self._pieces(loop.body)
        context.locals = either([before, context.locals], context.builder)

    def _routine(self, routine: Routine) -> None:
        with routine_scope(self._statement(routine.header.at), routine) as is_sql:
            if is_sql and routine.quoted:
                self._run_text(routine.quoted.value(), routine.quoted.at, True)
            elif is_sql:
                self._pieces(routine.body)


def _explained(error: Exception) -> tuple[str, str]:
    """The warning code and the cause."""
    if isinstance(error, Unreadable):
        return "unreadable-statement", str(error)
    if isinstance(error, RecursionError):
        return "unreadable-statement", "it nests too deeply"
    return "reader-failed", f"the reader failed with {type(error).__name__}, which is worth reporting"


def _check_brackets(span: Span) -> None:
    for position, word in span.top() if span.text.has_lone_bracket else ():
        if word in ("(", ")") and span.lo + position not in span.text.partner:
            cause = "a bracket is never closed" if word == "(" else "a closing bracket has no opening one"
            raise Unreadable(cause, span[position:].at)
