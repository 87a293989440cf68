"""EXEC, EXECUTE, CALL and PREPARE: calls of procedures, and dynamic SQL where its text follows from literals."""

import re
from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from lineage_widget.languages.sql.context import Variable, merge_locals
from lineage_widget.languages.sql.parsing.strings import fragments_of, texts_of
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.statements import includes, procedures
from lineage_widget.languages.sql.statements.alter import sp_rename
from lineage_widget.languages.sql.statements.variables import assign, assign_columns, store, value_of
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER, names_in
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.languages.sql.syntax.tokens import STRING
from lineage_widget.model.gaps import Extent, Setting, Unread, united, whole_nodes
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import cell_warning

#: Outside quotes: `?`, `:name` or `:1`, and `$1`.
_BIND_MARK = re.compile(r"'[^']*'|(?P<mark>\?|(?<![\w:]):(?!=)\w+|\$\d+)")


def execute(statement: Statement, span: TokenSpan, is_inner: bool) -> int | None:
    """Read the call, and give the rows that it returns where known. With `is_inner`, another statement takes them."""
    context = statement.context
    verb = span.take_any("EXEC", "EXECUTE", "CALL", "DO", "PREPARE")
    if verb == "DO":
        return _run_dynamic(statement, span.from_word(STRING)[:1], is_inner)
    if verb == "PREPARE":
        name, text = span.value(), span.after_word("FROM", "AS")
        is_bare = (
            (span.has("AS") and not span.has("FROM"))
            or text.is_query()
            or text.word() in ("INSERT", "UPDATE", "DELETE")
        )
        texts = [text.written] if is_bare else texts_of(text, context)
        context.locals.variables[name.lower()] = Variable(texts=tuple(texts), fragments=fragments_of(text, context))
        return None
    if span.word() in ("AS", "TASK", "ALERT"):  # EXECUTE AS USER. A task is read where it is defined.
        return None
    if span.take("IMMEDIATE", "FROM"):
        includes.include(statement, span)
        return None
    status = span.take_first(2)[:1] if statement.family == "tsql" and span.word(1) == "=" else None  # EXEC @status = p
    runs_text = verb == "EXECUTE" and statement.family not in ("tsql", "oracle", "snowflake", "teradata")
    is_variable = not verb and span.word(1) not in (".", "(") and span.value().lower() in context.locals.variables
    if span.take("IMMEDIATE") or span.word() in ("(", STRING) or runs_text or is_variable:
        text = span.take_until("INTO", "USING", "AT", "BULK COLLECT INTO")
        into = span.after_word("INTO", "BULK COLLECT INTO").take_until("USING")
        binds = span.after_word("USING").take_until("INTO", "RETURNING").unwrapped().split()
        if text.value().lower() in context.locals.variables and text.word(1) == "(":  # EXECUTE prepared(1, 2)
            text, binds = text[:1], text.inside(1).split()
        server = context.server
        context.server = span.after_word("AT").value().lower() or server
        try:
            op = _run_dynamic(statement, text, is_inner or bool(into), binds)
        finally:
            context.server = server
        if into:
            assign_columns(statement, into, op)
        return op
    return _call_procedure(statement, span, status, is_inner)


def _call_procedure(statement: Statement, span: TokenSpan, status: TokenSpan | None, is_inner: bool) -> int | None:
    context = statement.context
    first, parts = span[:1], statement.take_name(span)
    name, into = parts[-1].lower(), span.after_word("INTO")
    listed = span.take_until("INTO", "WITH").unwrapped()
    arguments = [entry[2:] if entry.word(1) in ("=", "=>") else entry for entry in listed.split()]
    if name == "sp_executesql" and arguments:
        return _execute_sql(statement, arguments[0], listed.split()[1:], is_inner)
    if name in ("exec_ddl_statement", "sysexecsql") and arguments:
        return _run_dynamic(statement, arguments[0], is_inner)
    if name == "sp_rename":
        sp_rename(statement, [texts_of(argument, context)[0] for argument in arguments])
        return None
    names = texts_of(first, context) if name.startswith("@") else []
    if any(map(names_in, names)):
        return _report_unread(statement, names, first, None)
    called = [tuple(DottedName.parse(text)) or parts for text in names] or [parts]
    outcomes = [
        procedures.call(statement, own, listed[:], wants_result=is_inner or bool(status or into)) for own in called
    ]
    rows, values = ([op for op in ops if op is not None] for ops in zip(*outcomes, strict=True))
    if receiver := status or into:
        store(statement, receiver, statement.unite(*values) if values else None)
    rows = rows or ([] if statement.family == "tsql" else values)
    return statement.unite(*rows) if rows else None


def _execute_sql(statement: Statement, text: TokenSpan, entries: Sequence[TokenSpan], is_inner: bool) -> int | None:
    """After its text, sp_executesql takes the declarations of its parameters, and then their values."""
    context = statement.context
    declared = (
        re.findall(r"@\w+", texts_of(entries[0][2:] if entries[0].word(1) == "=" else entries[0], context)[0])
        if entries
        else []
    )
    pairs = [
        (entry.value(), entry[2:])
        if entry.word(1) == "="
        else ("".join(declared[position : position + 1]) or "@", entry)
        for position, entry in enumerate(entries[1:])
    ]
    shadowed = {name.lower(): context.locals.variables.get(name.lower(), Variable()) for name, _ in pairs}
    given = [(name, value[:].take_until("OUTPUT", "OUT")) for name, value in pairs]
    for name, op, texts in [(name, value_of(statement, value), texts_of(value, context)) for name, value in given]:
        assign(statement, name, op, texts)
    op = _run_dynamic(statement, text, is_inner)
    variables = context.locals.variables
    outputs = [(value[:1], variables[name.lower()]) for name, value in pairs if value.has("OUTPUT", "OUT")]
    variables.update(shadowed)
    for receiver, variable in outputs:
        store(statement, receiver, variable.op, variable.texts)
    return op


def run_result(statement: Statement, span: TokenSpan) -> None:
    """psql's `\\gexec` runs the rows of the query before it."""
    before = TokenSpan(span.text, 0, span.lo).split(";")
    _report_unread(statement, [placeholder("query")], before[-2] if before[1:] else span, None)


def _with_binds(statement: Statement, text: str, binds: Sequence[TokenSpan]) -> str:
    """The text with each mark as a variable that holds its value from USING."""
    ops = [
        value_of(statement, bind[bind.word() == "IN" :].take_until("AS")) if bind.word() != "OUT" else None
        for bind in binds
    ]
    for bind, op in zip(binds, ops, strict=True):
        if name := bind.after_word("AS").value():  # BigQuery's `@name`
            assign(statement, f"@{name}", op)
    order = count(1)

    def variable(found: re.Match[str]) -> str:
        mark = found["mark"] or ""
        if not mark or (mark[0] == ":" and not mark[1:].isdigit() and statement.family != "oracle"):
            return found[0]
        number = int(mark[1:]) if mark[1:].isdecimal() and statement.family != "oracle" else next(order)
        if not 0 < number <= len(ops):
            return found[0]
        assign(statement, f"bind_{number}", ops[number - 1])
        return f":bind_{number}"

    return _BIND_MARK.sub(variable, text)


def _run_dynamic(
    statement: Statement, text: TokenSpan, is_captured: bool, binds: Sequence[TokenSpan] = ()
) -> int | None:
    context = statement.context
    texts, is_literal = texts_of(text, context), text.word() == STRING and len(text) == 1
    if not is_literal:
        context.built.add((statement.at.file, statement.at.line))
    before, outcomes, was_captured, outer_pieces = context.locals, [], context.is_captured, context.pieces
    variables = (
        (name, before.variables.get(name.lower()) or before.variables.get(f"@{name.lower()}"))
        for sql in texts
        for name in names_in(sql)
    )
    context.pieces = {name: own.op for name, own in variables if own and own.op is not None}
    context.is_captured = is_captured or was_captured
    results, unread = list[int](), []
    try:
        for sql in texts:
            context.locals, context.last_result = before.copy(), None
            extent = _try_text(
                statement, _with_binds(statement, sql, binds) if binds else sql, text.at if is_literal else None
            )
            if extent is None:
                results += [] if context.last_result is None else [context.last_result]
            else:
                unread.append((sql, extent))
                context.locals = before.copy()
            outcomes.append(context.locals)
    finally:
        context.locals, context.is_captured = merge_locals(outcomes or [before], context.builder), was_captured
        context.pieces = outer_pieces
    if unread:
        extents = [extent for _, extent in unread]
        results.append(
            _report_unread(statement, [sql for sql, _ in unread], text, united(extents) if all(extents) else None)
        )
    context.last_result = statement.unite(*results) if results else None
    return context.last_result


def _report_unread(statement: Statement, texts: Sequence[str], source: TokenSpan, extent: Extent | None) -> int:
    """Without an `extent`, it is a gap of the tables that the known pieces name. Gives its unknown rows."""
    context = statement.context
    unknown = list(dict.fromkeys(name for sql in texts for name in names_in(sql)))
    message = (
        f"The text of this dynamic SQL depends on {', '.join(unknown)}, known only at run time. It is not read, so its "
        "tables and columns are missing. Give such a value in params to settle it."
    )
    known = " ".join((*(PLACEHOLDER.sub(" ", sql) for sql in texts), *fragments_of(source, context)))
    gap = cell_warning(
        statement.at, "dynamic-sql", message, unknown[0],
        setting=Setting("params", unknown[0]),
        extent=(extent or Extent()) | whole_nodes([context.container.id] if context.container else []),
        unread=None if extent else Unread.of(known),
    )  # fmt: skip
    op, words = statement.unknown(gap), set(re.findall(r"[\w#]+", known.lower()))
    for key, temp in context.locals.temps.items():
        if key in words:
            context.locals.temps[key] = replace(temp, op=statement.unite(temp.op, op))
    return op


def _try_text(statement: Statement, text: str, literal: SourceSpan | None) -> Extent | None:
    """A text with unknown pieces is kept only if it parses and each of its tables is named at least in part.

    For one that is not kept, this gives the ends that it does name, which are none where it cannot be parsed.
    """
    context, builder = statement.context, statement.context.builder
    mark, first_op, changes = builder.mark(), len(builder.plan), len(context.facts.changes)
    # Only the lines of a lone literal are lines of the file.
    statement.runner.run_text(text, literal or statement.at, bool(literal))
    if not names_in(text):
        return None
    writes = [write for write in builder.writes[mark.writes :] if write.kind not in ("truncate", "alter", "rename")]
    reads = [op.table for op in builder.plan[first_op:] if isinstance(op, Scan) and op.is_read] if writes else []
    targets = [write.target for write in writes if write.target]
    is_parsed = all(
        warning.code in ("unresolved-parameter", "unknown-temp-table") for warning in builder.warnings[mark.warnings :]
    )
    is_named = all(map(_is_named, (*reads, *targets)))
    if is_parsed and is_named and writes:
        return None
    builder.rewind(mark)
    del context.facts.changes[changes:]
    if not is_parsed:
        return Extent()
    named_targets, named_reads = (
        [name.id for name in names if _is_named(name) and not name.id.startswith("query:")]
        for names in (targets, reads)
    )
    return whole_nodes(named_targets, named_reads) if writes else None


def _is_named(name: Name) -> bool:
    """Enough of a name must be known to tell it from others, as in `orders_${day}`."""
    stem = PLACEHOLDER.sub("?", name.id).replace("file:", "", 1).rpartition(".")[2]
    return "?" not in stem or sum(map(str.isalpha, stem)) > 2
