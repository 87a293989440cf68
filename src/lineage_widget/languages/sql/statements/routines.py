"""Procedures, functions, triggers and tasks: a node each, with temporary tables and variables of their own."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from lineage_widget.languages.sql.context import Locals, Temp, Variable, function_id
from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.create import declare_temp
from lineage_widget.languages.sql.statements.variables import return_outputs
from lineage_widget.languages.sql.syntax.definitions import read_definitions
from lineage_widget.languages.sql.syntax.placeholders import unescape
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.structure import Routine
from lineage_widget.model.names import Name
from lineage_widget.model.records import NodeKind
from lineage_widget.plan.operators import Alias, Union
from lineage_widget.plan.unit import Declaration

_RETURN_NEXT = re.compile(r"\breturn\s+next\s*;", re.IGNORECASE)


def read_routine(statement: Statement, routine: Routine, run: Callable[..., None]) -> None:
    """`run` reads the constructs of a body."""
    context, header = statement.context, routine.header
    label = unescape(".".join(routine.name))
    outside = context.locals, context.container, context.routine, context.returned, context.outputs
    returns = header.from_word("RETURNS", "RETURN")
    # The routine sees what the script around it has set up, as when it is called there; nothing leaks back.
    context.locals = context.locals.copy() if context.dialect.family != "tsql" else Locals()
    context.routine, context.returned = routine.kind, []
    node_kind: NodeKind = "job" if routine.kind in ("TASK", "EVENT") else "procedure"
    context.container = Name(f"{node_kind}:{label}", exact=True)
    node = Declaration(context.container, node_kind, label=routine.name[-1], at=statement.at)
    first_write = len(context.builder.writes)
    _declare_parameters(statement, routine, returns)
    language = header.value(header.find(("LANGUAGE",)) + 1).lower()
    # Hive and Spark quote the name of a Java class.
    is_sql = language in ("", "sql", "plpgsql") and not (routine.quoted and context.dialect.family == "spark")
    if not is_sql and routine.kind == "PROCEDURE":
        message = f"The procedure {label} is written in {language}, so its body is not read."
        statement.warn("unsupported-language", message, subject=context.container.id)
    try:
        if is_sql and routine.quoted:
            statement.runner.run_text(routine.quoted.value(), routine.quoted.at, True)
        elif is_sql:
            run(*routine.body)
        _publish(statement, routine, returns, node, first_write)
    finally:
        context.locals, context.container, context.routine, context.returned, context.outputs = outside


def _publish(statement: Statement, routine: Routine, returns: TokenSpan, node: Declaration, first_write: int) -> None:
    """Once the body is read, declare the routine's node and let its callers find what it returns."""
    context, key, is_function = statement.context, routine.name[-1].lower(), routine.kind == "FUNCTION"
    is_scalar = is_function and not returns[:3].has("TABLE", "SETOF") and not _is_table_function(routine)
    if is_scalar:
        return_outputs(statement)
        context.scalars.add(key)
    # T-SQL's `RETURNS @result TABLE (...)` names the table variable that the body fills.
    table = context.locals.temps.get(returns.value(1).lower())
    ops = (table.op,) if table else tuple(dict.fromkeys(context.returned))
    result = None
    if ops and returns.word(1) != "TRIGGER":
        result = statement.add(Union(ops)) if len(ops) > 1 else ops[0]
    if result is not None and is_function and not is_scalar:
        _export_as_view(statement, routine, returns, result, first_write)
    elif result is not None:
        context.results[key] = result
    if not is_function or any(write.container for write in context.builder.writes[first_write:]):
        context.builder.declarations.append(node)
        if is_scalar and result is not None:
            context.unread[f"{key}()"] = lambda: _export_function(statement, routine, node, result)


def _export_function(statement: Statement, routine: Routine, node: Declaration, result: int) -> None:
    """Give a scalar function's node the column `value`, which calls in other files read."""
    statement.context.builder.declarations.append(replace(node, same_as=(function_id(routine.name).id,)))
    statement.write("create_function", Target(node.name), statement.add(Alias(result, (), ("value",))), "all")


def _is_table_function(routine: Routine) -> bool:
    """BigQuery's CREATE TABLE FUNCTION, and DuckDB's AS TABLE."""
    words, lo, hi = routine.header.text.words, routine.header.lo, routine.header.hi
    return words[hi : hi + 2] == ["AS", "TABLE"] or "TABLE" in words[max(lo - 2 * len(routine.name) - 1, 0) : lo]


def _declare_parameters(statement: Statement, routine: Routine, returns: TokenSpan) -> None:
    context, header = statement.context, routine.header
    outputs = []
    for parameter in header[:].take_list():
        is_output = parameter.has("OUT", "INOUT")
        parameter.skip("IN", "OUT", "INOUT", "VARIADIC")
        context.locals.variables[parameter.value().lower()] = Variable()
        outputs += [parameter.value()] if is_output and context.dialect.family == "postgres" else []
    if returns.word(1) == "TABLE" and routine.quoted and _RETURN_NEXT.search(routine.quoted.value()):
        outputs = [column.value() for column in returns[2:].take_list()]
        context.locals.variables.update(dict.fromkeys(map(str.lower, outputs), Variable()))
    context.outputs = tuple(outputs)
    if returns.word(2) == "TABLE" and (columns := returns[3:].take_brackets()):  # RETURNS @result TABLE (...)
        declare_temp(statement, statement.target([returns.value(1)], temporary=True), read_definitions(columns))
    if tables := _triggered_by(routine, returns):
        rows = statement.unite(*map(statement.scan, tables))
        context.locals.temps.update({name: Temp(name, rows) for name in ("inserted", "deleted")})
        context.locals.variables.update(dict.fromkeys(("new", "old"), Variable(rows)))


def _triggered_by(routine: Routine, returns: TokenSpan) -> list[tuple[str, ...]]:
    """The table of a trigger, or of each trigger in this text that runs a Postgres trigger function."""
    headers = [routine.header] if routine.kind == "TRIGGER" else []
    if returns.word(1) == "TRIGGER":
        for other in TokenSpan(routine.header.text).split(";"):
            called = other.from_word("EXECUTE").take_until("(")
            if other[:5].has("TRIGGER") and called.value(len(called) - 1).lower() == routine.name[-1].lower():
                headers.append(other)
    tables = (header.after_word("ON") for header in headers)
    named = (table for table in tables if is_name(table.word()) and table.word() not in ("DATABASE", "ALL", "SCHEMA"))
    return [table.take_name() for table in named]


def _export_as_view(statement: Statement, routine: Routine, returns: TokenSpan, result: int, first_write: int) -> None:
    """Queries read a table function as they would a view, so it is one. Its inner steps are part of that."""
    context = statement.context
    context.builder.writes[first_write:] = [write for write in context.builder.writes[first_write:] if write.target]
    context.container = None
    if columns := returns[2:].take_brackets():
        result = statement.add(Alias(result, (), tuple(column.name for column in read_definitions(columns).columns)))
    target = statement.target(routine.name, temporary=False)
    statement.declare(target, "view")
    statement.write("create_function", target, result, "all")
