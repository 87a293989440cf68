"""EXEC, EXECUTE, CALL and PREPARE: calls of procedures, and dynamic SQL where its text follows from literals."""

import re

from msgspec.structs import replace

from lineage_widget.languages.sql.context import Variable, merge_locals
from lineage_widget.languages.sql.parsing.strings import texts_of
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.statements.alter import sp_rename
from lineage_widget.languages.sql.statements.variables import assign, assign_columns, value_of
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER, names_in
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.languages.sql.syntax.tokens import STRING
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Opaque, Scan

#: Built-in procedures that move no data.
_NO_DATA_CALLS = ("sp_addextendedproperty", "sp_updateextendedproperty", "sp_updatestats", "sp_configure", "put_line")
_MOVES_NOTHING = re.compile(
    r"\s*(?:grant|revoke|deny|analyze|vacuum|reindex|comment\s+on|update\s+statistics|drop"
    r"|(?:create|alter)\s+(?:unique\s+)?(?:role|user|login|index|schema|sequence))\s[^;]*;?\s*",
    re.IGNORECASE,
)


def execute(statement: Statement, span: TokenSpan, is_inner: bool) -> int | None:
    """Read the call, and give the rows that it returns where known. With `is_inner`, another statement takes them."""
    context = statement.context
    verb = span.take_any("EXEC", "EXECUTE", "CALL", "DO", "PREPARE")
    if verb == "DO":
        return _run_dynamic(statement, span.from_word(STRING)[:1], is_inner)
    if verb == "PREPARE":
        name, text = span.value(), span.after_word("FROM", "AS")
        is_bare = (span.has("AS") and not span.has("FROM")) or text.is_query() or text.word() == "INSERT"
        texts = [text.written] if is_bare else texts_of(text, context)
        context.locals.variables[name.lower()] = Variable(texts=tuple(texts))
        return None
    if span.word() == "AS":  # EXECUTE AS USER
        return None
    if statement.family == "tsql" and span.word(1) == "=":  # EXEC @status = p
        span.take_first(2)
    runs_text = verb == "EXECUTE" and statement.family not in ("tsql", "oracle", "snowflake", "teradata")
    is_variable = not verb and span.value().lower() in context.locals.variables
    if span.take("IMMEDIATE") or span.word() in ("(", STRING) or runs_text or is_variable:
        text = span.take_until("INTO", "USING", "AT", "BULK COLLECT INTO")
        into = span.after_word("INTO", "BULK COLLECT INTO").take_until("USING")
        op = _run_dynamic(statement, text, is_inner or bool(into))
        if into:
            assign_columns(statement, into, statement.add(Opaque()) if op is None else op)
        return op
    return _call_procedure(statement, span, is_inner)


def _call_procedure(statement: Statement, span: TokenSpan, is_inner: bool) -> int | None:
    context = statement.context
    name = statement.take_name(span)[-1].lower()
    arguments = [entry[2:] if entry.word(1) in ("=", "=>") else entry for entry in span.unwrapped().split()]
    if name == "sp_executesql" and arguments:
        named = [entry for entry in span.split()[2:] if entry.word(1) == "="]
        for entry in named:
            assign(statement, entry.value(), value_of(statement, entry[2:].take_until("OUTPUT", "OUT")))
        op = _run_dynamic(statement, arguments[0], is_inner)
        for entry in named:
            if entry.has("OUTPUT", "OUT"):
                assign(statement, entry.value(2), context.locals.variables[entry.value().lower()].op)
        return op
    if name == "sp_rename":
        sp_rename(statement, [texts_of(argument, context)[0] for argument in arguments])
    elif name.startswith("@"):
        message = f"The procedure that {name} names is only known when the script runs."
        statement.warn("dynamic-sql", message, subject=name)
    elif name not in _NO_DATA_CALLS and not is_inner:
        statement.write("call", None, statement.add(Opaque()), "none")
    return context.results.get(name)


def _run_dynamic(statement: Statement, text: TokenSpan, is_captured: bool) -> int | None:
    context = statement.context
    texts = texts_of(text, context)
    unknown = list(dict.fromkeys(name for sql in texts for name in names_in(sql)))
    before, outcomes, was_captured = context.locals, [], context.is_captured
    context.last_result, context.is_captured = None, is_captured or was_captured
    is_read = True
    try:
        for sql in texts:
            context.locals = before.copy()
            is_read &= _try_text(statement, sql, text.at if text.word() == STRING and len(text) == 1 else None)
            outcomes.append(context.locals)
    finally:
        context.locals, context.is_captured = merge_locals(outcomes or [before], context.builder), was_captured
    if unknown and not all(map(_MOVES_NOTHING.fullmatch, texts)):
        outcome = "The rest of it is read." if is_read else "It is not read, so its tables and columns are missing."
        message = f"The text of this dynamic SQL depends on {', '.join(unknown)}, known only at run time. {outcome}"
        statement.warn("dynamic-sql", message + " Give such a value in params to settle it.", subject=unknown[0])
    return context.last_result if is_read else None


def _try_text(statement: Statement, text: str, literal: SourceSpan | None) -> bool:
    """A text with unknown pieces is kept only if it parses and each of its tables is named at least in part."""
    builder = statement.context.builder
    mark, first, first_op = builder.mark(), len(builder.writes), len(builder.plan)
    # Only the lines of a lone literal are lines of the file.
    statement.runner.run_text(text, literal or statement.at, bool(literal))
    if not names_in(text):
        return True
    names = [op.table for op in builder.plan[first_op:] if isinstance(op, Scan)]
    names += [write.target for write in builder.writes[first:] if write.target]
    # Enough of each name must be known to tell it from others, as in `orders_${day}`.
    stems = (PLACEHOLDER.sub("?", name.id).replace("file:", "", 1).rpartition(".")[2] for name in names)
    is_named = all("?" not in stem or sum(map(str.isalpha, stem)) > 2 for stem in stems)
    is_parsed = all(warning.code == "unresolved-parameter" for warning in builder.warnings[mark.warnings :])
    if not (is_named and is_parsed and builder.writes[first:]):
        builder.rewind(mark)
        return False
    builder.writes[first:] = [replace(write, partial=True) for write in builder.writes[first:]]
    return True
