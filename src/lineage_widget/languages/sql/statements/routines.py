"""Procedures, functions, triggers and tasks: a node each, with temporary tables and variables of their own."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from lineage_widget.languages.sql.context import Context, Definition, Locals, Temp, Variable, function_id
from lineage_widget.languages.sql.dialects import Traits
from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.create import declare_temp
from lineage_widget.languages.sql.statements.variables import declare_variable, return_outputs
from lineage_widget.languages.sql.syntax.definitions import read_definitions
from lineage_widget.languages.sql.syntax.placeholders import unescape
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.structure import Construct, Declare, Routine, parameters_of
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.records import NodeKind
from lineage_widget.plan.operators import Alias, Opaque, Union
from lineage_widget.plan.unit import Declaration, cell_warning

_RETURN_NEXT = re.compile(r"\breturn\s+next\s*;", re.IGNORECASE)
_SENDS_SQL = re.compile(r"\bselect\b.*\bfrom\b|\bsession\.|\bplpy\.", re.IGNORECASE | re.DOTALL)
_TRIGGER_ROWS = re.compile(r"\b(?:new|old)\s+table\s+(?:as\s+)?(\w+)|\b(?:new|old)(?:\s+row)?\s+as\s+(\w+)", re.I)


def definitions_in(context: Context, constructs: Sequence[Construct]) -> list[Definition]:
    found, declarations = [], list[Declare]()
    for construct in constructs:
        if isinstance(construct, Declare):
            declarations.append(construct)
        elif isinstance(construct, Routine):
            is_function = construct.kind == "FUNCTION" and context.dialect.family == "postgres"
            inputs = tuple(own for own in parameters_of(construct) if own.is_input or not is_function)
            found.append(Definition(construct, context.dialect, inputs, tuple(declarations)))
        elif isinstance(construct, TokenSpan):  # The block or package of those declarations is over.
            declarations = []
    return found


def is_sql(routine: Routine, dialect: Traits) -> bool:
    """Hive and Spark quote the name of a Java class."""
    return _language(routine) in ("", "sql", "plpgsql") and not (routine.quoted and dialect.family == "spark")


def is_scalar(routine: Routine) -> bool:
    return (
        routine.kind == "FUNCTION"
        and not _returns(routine)[:3].has("TABLE", "SETOF")
        and not _is_table_function(routine)
    )


def _language(routine: Routine) -> str:
    return routine.header.after_word("LANGUAGE").value().lower()


def _returns(routine: Routine) -> TokenSpan:
    return routine.header.from_word("RETURNS", "RETURN")


def _node(routine: Routine) -> tuple[Name, NodeKind]:
    kind: NodeKind = "job" if routine.kind in ("TASK", "EVENT") else "procedure"
    return Name(f"{kind}:{unescape('.'.join(routine.name))}", exact=True), kind


@contextmanager
def inside(
    statement: Statement, routine: Routine, visible: Locals, declarations: Sequence[Declare] = ()
) -> Iterator[None]:
    """Enter the routine, with its parameters declared. `declarations` are those of the package or block around it."""
    context = statement.context
    outside = context.locals, context.container, context.routine, context.returned, context.values, context.outputs
    triggering = context.trigger_tables
    context.locals, context.container = visible.copy(), _node(routine)[0]
    context.routine, context.returned, context.values = routine.kind, [], []
    try:
        statement.runner.run(*declarations)
        context.locals.variables.update(visible.variables)
        _declare_parameters(statement, routine)
        yield
    finally:
        context.locals, context.container, context.routine, context.returned, context.values, context.outputs = outside
        context.trigger_tables = triggering


def read_body(statement: Statement, routine: Routine) -> None:
    context = statement.context
    if not is_sql(routine, context.dialect):
        _report_language(statement, routine)
    elif routine.quoted:
        statement.runner.run_text(routine.quoted.value(), routine.quoted.at, True)
    else:
        statement.runner.run(*routine.body)


def _report_language(statement: Statement, routine: Routine) -> None:
    body, node = routine.quoted.value() if routine.quoted else "", _node(routine)[0].id
    if routine.kind != "FUNCTION" or _SENDS_SQL.search(body):
        name, language = node.partition(":")[2], _language(routine)
        message = f"The {routine.kind.lower()} {name} is written in {language}, so its body is not read."
        extent = whole_nodes([node] if routine.kind != "FUNCTION" else [])
        gap = cell_warning(statement.at, "unsupported-language", message, node, extent=extent, unread=Unread.of(body))
        statement.context.returned.append(statement.unknown(gap))


def results(statement: Statement, routine: Routine) -> tuple[int | None, int | None]:
    """Once the body is read: the rows that it gives its caller, and the value of a procedure's RETURN."""
    context, returns = statement.context, _returns(routine)
    if is_scalar(routine):
        return_outputs(statement)
    # T-SQL's `RETURNS @result TABLE (...)` names the table variable that the body fills.
    table = context.locals.temps.get(returns.value(1).lower())
    value = (
        statement.unite(*(statement.add(Alias(op, (), ("value",))) for op in context.values))
        if context.values
        else None
    )
    ops = (table.op,) if table else tuple(dict.fromkeys(context.returned))
    if not ops or returns.word(1) == "TRIGGER":
        return None, value
    rows = statement.add(Union(ops)) if len(ops) > 1 else ops[0]
    if not is_scalar(routine) and (columns := returns[2:].take_brackets()):
        rows = statement.add(Alias(rows, (), tuple(column.name for column in read_definitions(columns).columns)))
    return rows, value


def read_routine(statement: Statement, routine: Routine) -> None:
    """Read a definition for itself. It sees what the script around it has set up, as when it is called there."""
    context, key = statement.context, routine.name[-1].lower()
    known = context.routines.get(key, [])
    for definition in [own for own in known if own.routine is routine]:  # From here on it beats its namesakes.
        known[:] = [
            *(own for own in known if own is not definition),
            replace(definition, place=(context.catalog, context.schema)),
        ]
    name, kind = _node(routine)
    node, first_write = Declaration(name, kind, label=routine.name[-1], at=statement.at), len(context.builder.writes)
    with inside(statement, routine, context.locals if context.dialect.family != "tsql" else Locals()):
        read_body(statement, routine)
        result = results(statement, routine)[0] if routine.kind == "FUNCTION" else None
        if routine.kind == "FUNCTION":
            context.facts.functions.append(key)
        if result is not None and not is_scalar(routine):
            _export_as_view(statement, routine, result, first_write)
        elif result is not None:
            context.results[key] = result
        has_steps = any(write.container for write in context.builder.writes[first_write:])
        if routine.kind != "FUNCTION" or has_steps:
            context.builder.declarations.append(node)
    if result is not None and is_scalar(routine) and (has_steps or _reads_elsewhere(context, routine)):
        context.unread[f"{key}()"] = context.functions[key] = lambda: _export_function(statement, routine, node, result)


def _reads_elsewhere(context: Context, routine: Routine) -> bool:
    """Whether a function that selects nothing itself may get at tables: through another, or in another language."""
    words = re.findall(
        r"(\w+)[\]\"`]?\s*\(",
        routine.quoted.value()
        if routine.quoted
        else TokenSpan(routine.header.text, routine.header.hi, routine.end).written,
    )
    return not is_sql(routine, context.dialect) or any(context.has_function(word.lower()) for word in words)


def _export_function(statement: Statement, routine: Routine, node: Declaration, result: int) -> None:
    """Give a scalar function's node the column `value`, which calls in other files read."""
    context, function = statement.context, function_id(routine.name).id
    if f"{routine.name[-1].lower()}()" not in context.unread:
        context.facts.spare.append((function, node.name.id))
    context.builder.declarations.append(replace(node, same_as=(function,)))
    statement.write("create_function", Target(node.name), statement.add(Alias(result, (), ("value",))), "all")


def _is_table_function(routine: Routine) -> bool:
    """BigQuery's CREATE TABLE FUNCTION, and DuckDB's AS TABLE."""
    words, lo, hi = routine.header.text.words, routine.header.lo, routine.header.hi
    return words[hi : hi + 2] == ["AS", "TABLE"] or "TABLE" in words[max(lo - 2 * len(routine.name) - 1, 0) : lo]


def _declare_parameters(statement: Statement, routine: Routine) -> None:
    context, returns, parameters = statement.context, _returns(routine), parameters_of(routine)
    for parameter in parameters:
        declare_variable(statement, parameter.declaration[:], is_parameter=True)
    outputs = [own.name for own in parameters if own.is_output and context.dialect.family == "postgres"]
    if returns.word(1) == "TABLE" and routine.quoted and _RETURN_NEXT.search(routine.quoted.value()):
        outputs = [column.value() for column in returns[2:].take_list()]
        context.locals.variables.update(dict.fromkeys(map(str.lower, outputs), Variable()))
    context.outputs = tuple(outputs)
    if returns.word(2) == "TABLE" and (columns := returns[3:].take_brackets()):  # RETURNS @result TABLE (...)
        declare_temp(statement, statement.target([returns.value(1)], temporary=True), read_definitions(columns))
    tables, headers = _triggered_by(context, routine)
    context.trigger_tables = tables
    if tables:
        rows = statement.unite(*map(statement.scan, tables))
        named = [
            (table.lower(), row.lower()) for header in headers for table, row in _TRIGGER_ROWS.findall(header.written)
        ]
        context.locals.temps.update(
            {name: Temp(name, rows) for name in ("inserted", "deleted", *(table for table, _ in named if table))}
        )
        context.locals.variables.update(
            dict.fromkeys(("new", "old", *(row for _, row in named if row)), Variable(rows))
        )
    elif returns.word(1) == "TRIGGER":
        message = f"No trigger in the input runs {routine.name[-1]}, so the table of its NEW and OLD rows is unknown."
        gap = cell_warning(statement.at, "outside-source", message, routine.name[-1].lower())
        context.locals.variables.update(dict.fromkeys(("new", "old"), Variable(statement.add(Opaque(gap=gap)))))


def _triggered_by(context: Context, routine: Routine) -> tuple[list[tuple[str, ...]], list[TokenSpan]]:
    """The table of a trigger, or of each trigger that runs a Postgres trigger function, and those triggers' headers."""
    headers, key = [routine.header] if routine.kind == "TRIGGER" else [], routine.name[-1].lower()
    elsewhere: list[str] = []
    if _returns(routine).word(1) == "TRIGGER":
        for other in TokenSpan(routine.header.text).split(";"):
            called = other.from_word("EXECUTE").take_until("(")
            if other[:5].has("TRIGGER") and called.value(len(called) - 1).lower() == key:
                headers.append(other)
        elsewhere = context.project.tables_with_trigger(key) if context.project else []
    tables = (header.after_word("ON") for header in headers)
    named = (table for table in tables if is_name(table.word()) and table.word() not in ("DATABASE", "ALL", "SCHEMA"))
    found = [*(table.take_name() for table in named), *(tuple(DottedName.parse(table)) for table in elsewhere)]
    return list({".".join(parts).lower(): parts for parts in reversed(found)}.values())[::-1], headers


def _export_as_view(statement: Statement, routine: Routine, result: int, first_write: int) -> None:
    """Queries read a table function as they would a view, so it is one. Its inner steps are part of that."""
    context = statement.context
    context.builder.writes[first_write:] = [write for write in context.builder.writes[first_write:] if write.target]
    context.container = None
    target = statement.target(routine.name, temporary=False)
    statement.declare(target, "view")
    statement.write("create_function", target, result, "all")
