"""A SELECT as a statement: into a table, variables or a file, or else out to whoever ran it."""

from msgspec.structs import replace

from lineage_widget.languages.sql.context import MOST_TEXTS
from lineage_widget.languages.sql.parsing.strings import fragments_of, texts_of
from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.files import unload
from lineage_widget.languages.sql.statements.variables import assign_columns, assign_each, set_statement
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.languages.sql.syntax.tokens import STRING
from lineage_widget.model.names import Name

_AFTER_INTO = ("FROM", "WHERE", "GROUP BY", "ORDER BY", "LIMIT", "UNION", "FOR")


def select(statement: Statement, span: TokenSpan, model: Name | None = None) -> None:
    start = span.find(("INTO", "BULK COLLECT INTO"))
    if start < len(span):
        end = span.find(_AFTER_INTO, start)
        _into(statement, span[start + 1 : end], statement.query(span[:start], span[end:]))
    elif statement.family == "tsql" and (items := _assigned_items(span)):
        _assign(statement, items, TokenSpan(span.text, items.hi, span.hi))
    else:
        result(statement, statement.query(span), model)


def result(statement: Statement, op: int, model: Name | None = None) -> None:
    """Rows that go to the caller: a model's table, a function's result, or a `query` node."""
    context = statement.context
    context.last_result = op
    if context.routine:
        context.returned.append(op)
    if model:
        statement.write("model", Target(model), op, "all")
    elif context.routine == "FUNCTION" or context.is_captured:
        statement.write("select", None, op, "none")
    elif context.reader:
        statement.write("select", Target(context.reader), op)
    else:
        context.queries += 1
        query = Target(Name(f"query:{context.builder.file.rpartition('/')[2]}#{context.queries}", exact=True))
        statement.declare(query, "query", local=True)
        statement.write("select", query, op, "all")


def _into(statement: Statement, into: TokenSpan, op: int) -> None:
    if into.take_any("OUTFILE", "DUMPFILE"):
        unload(statement, into.value(), op)
        return
    first = into.value(into.word() in ("STRICT", ":")).lower()
    is_scripted = statement.family in ("oracle", "mysql", "snowflake", "teradata")
    if is_scripted or first.startswith("@") or first in statement.context.locals.variables:
        statement.write("assign", None, op, "none")
        assign_columns(statement, into, op)
        return
    is_temporary = bool(into.take_any("TEMP", "TEMPORARY"))
    into.skip("UNLOGGED", "TABLE")
    target = statement.target(statement.take_name(into), is_temporary)
    statement.declare(target)
    statement.write("select_into", target, op, "all")


def _assigned_items(span: TokenSpan) -> TokenSpan | None:
    """The list of `SELECT @a = x, @b += y`."""
    items = span[1 : span.find(_AFTER_INTO)]
    items.skip("DISTINCT")
    if items.take("TOP"):
        items.take_first(items.after())
    is_assignment = "=" in (items.word(1), items.word(2)) and not items.word(1).isalpha() and items.word(1) != ","
    return items if items.word().startswith("@") and is_assignment else None


def _assign(statement: Statement, items: TokenSpan, rest: TokenSpan) -> None:
    if not rest:
        set_statement(statement, items)
        return
    values: list[TokenSpan | str] = []
    for entry in items.split():
        values += [",", entry[2:]] if entry.word(1) == "=" else [",", entry[:2], entry[3:]]
    op = statement.query("SELECT", *values[1:], rest)
    statement.write("assign", None, op, "none")
    entries, context = items.split(), statement.context
    texts = [texts_of(entry[2:] if entry.word(1) == "=" else entry[3:], context) for entry in entries]
    fragments = [fragments_of(entry, context) for entry in entries]
    for entry, own in zip(entries, texts, strict=True):
        if entry.word(1) == "+":
            own[:] = [start + end for start in texts_of(entry[:1], context) for end in own]
    assign_each(statement, [entry[:1] for entry in entries], op)
    for entry, own, known in zip(entries, texts, fragments, strict=True):
        # Columns give the unknown pieces of a text that has some literal, as in `SELECT @sql += 'DROP ' + name`.
        key = entry.value().lower()
        is_text = (
            entry.word(1) != "-"
            and STRING in entry.words
            and len(own) <= MOST_TEXTS
            and not any(map(PLACEHOLDER.fullmatch, own))
        )
        context.builder.note_variable(key, own if is_text else ())
        context.locals.variables[key] = replace(
            context.locals.variables[key], texts=tuple(own) if is_text else (), fragments=known
        )
