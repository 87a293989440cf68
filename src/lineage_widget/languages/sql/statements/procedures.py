"""Follow a call into its routine, be that in this file or another: arguments go in, and results come out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.languages.sql.across_files import MISSING_ROUTINE_CODE
from lineage_widget.languages.sql.context import Context, Definition, Locals, Temp
from lineage_widget.languages.sql.dialects import traits
from lineage_widget.languages.sql.parsing.strings import texts_of
from lineage_widget.languages.sql.rereading import rereading
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.statements import idle, routines
from lineage_widget.languages.sql.statements.variables import assign, set_variable, store, value_of
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.structure import Parameter
from lineage_widget.languages.sql.templates import with_placeholders
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.completion import DEFAULT_SCHEMAS
from lineage_widget.plan.operators import Opaque
from lineage_widget.plan.reach import value_inputs
from lineage_widget.plan.unit import UnitBuilder, cell_warning

_BUILDS_TEXT = re.compile(r"\b(?:exec\s*\(|execute\b|sp_executesql|identifier\s*\(|prepare\b|table\s*\(\s*:)", re.I)
_CALLS = re.compile(r"\b(?:exec|execute|call|perform)\b", re.IGNORECASE)
_MAKES_TEMP = re.compile(r"\b(?:temp|temporary|volatile)\s+(?:table|view)\b|\bset\s+@|\binto\s+@", re.IGNORECASE)
_CHANGES_ROWS = re.compile(r"\b(?:insert|update|delete|merge|execute|create|perform|call)\b", re.IGNORECASE)
_MOST_LEVELS = 8


class Argument(NamedTuple):
    #: In lower case, where it is given by name.
    name: str
    op: int | None
    texts: Sequence[str] = ()
    #: The caller's variable that gets the value of an OUT parameter.
    receiver: TokenSpan | None = None
    #: For a table-valued one.
    table: Temp | None = None


class Outcome(NamedTuple):
    rows: int | None = None
    #: What a procedure gives with RETURN.
    value: int | None = None


def read_arguments(statement: Statement, span: TokenSpan, tables: TokenSpan | None) -> list[Argument]:
    context, arguments = statement.context, []
    for entry in span.split():
        is_named = entry.word(1) in ("=>", ":=") or (entry.word(1) == "=" and statement.family in ("tsql", "teradata"))
        name, value = (entry.value().lower(), entry[2:]) if is_named else ("", entry)
        is_output = len(value) > 1 and value.word(len(value) - 1) in ("OUTPUT", "OUT")
        value = value[:-1] if is_output else value
        bare = value[value.word() == ":" :]
        is_variable = is_name(bare.word()) and (len(bare) == 1 or (len(bare) == 3 and bare.word(1) == "."))
        receiver = bare if is_variable and (is_output or statement.family != "tsql") else None
        table = context.locals.temps.get(value.value().lower()) if value.word().startswith("@") else None
        if value and value.word() != "DEFAULT":
            op = (
                statement.query("SELECT", value, tables) if tables else None if table else value_of(statement, value[:])
            )
            arguments.append(Argument(name, op, texts_of(value, context), receiver, table))
        else:
            arguments.append(Argument(name or "default", None))
    return arguments


def find_routine(statement: Statement, parts: Sequence[str], count: int, kinds: Sequence[str]) -> Definition | None:
    """The routine that a call with so many arguments means. One that the script defines beats those of other files."""
    context, key = statement.context, tuple(part.lower() for part in parts)

    def best(definitions: Sequence[Definition]) -> Definition | None:
        named = [own for own in definitions if own.routine.kind in kinds and _may_mean(key, own.routine.name)]
        fitting = [own for own in named if len(own.inputs) == count] or [
            own for own in named if len(own.inputs) > count
        ]
        return next(iter(fitting or named), None)

    if found := best(context.routines.get(key[-1], [])[::-1]):
        return found
    if key not in context.other_routines:
        context.other_routines[key] = list(_in_other_files(statement, key))
    return best(context.other_routines[key])


def _may_mean(called: Sequence[str], defined: Sequence[str]) -> bool:
    own, other = (
        [part.lower() for part in name[-2:] if part.lower() not in DEFAULT_SCHEMAS] for name in (called, defined)
    )
    return bool(own and other) and all(left == right for left, right in zip(own[::-1], other[::-1], strict=False))


def _in_other_files(statement: Statement, key: Sequence[str]) -> Iterator[Definition]:
    context = statement.context
    if (project := context.project or context.routine_files) is None:
        return
    for found in project.routines(key):
        catalog = key[-3] if project.catalog and len(key) > 2 else project.catalog
        mark = context.builder.mark()
        with _placed(context, found.dialect, (catalog, project.schema)):
            statement.runner.run_text(found.setup, statement.at, False)
            text = with_placeholders(found.text, context.params, UnitBuilder(found.path))
            constructs = statement.runner.split(text, lambda line, own=found: SourceSpan(own.line + line, 0, own.path))  # type: ignore[misc]
            definitions = routines.definitions_in(context, constructs)
            place = context.catalog, context.schema
        context.builder.rewind(mark)
        yield from (replace(own, place=place) for own in definitions)


@contextmanager
def _placed(context: Context, dialect: str, place: tuple[str, str] | None) -> Iterator[None]:
    outside = context.dialect, context.catalog, context.schema, context.pieces, context.last_result
    context.dialect, (context.catalog, context.schema), context.pieces = traits(dialect), place or outside[1:3], {}
    try:
        yield
    finally:
        context.dialect, context.catalog, context.schema, context.pieces, context.last_result = outside


def call(
    statement: Statement, parts: Sequence[str], span: TokenSpan, *, wants_result: bool, tables: TokenSpan | None = None
) -> Outcome:
    """Read a call of a procedure, whose arguments are in `span`. `tables` is the FROM clause that they may use."""
    context, key, label = statement.context, [part.lower() for part in parts], ".".join(parts)
    is_method = len(key) > 1 and key[0] in context.locals.variables  # `names.extend`
    if is_method or idle.is_idle_procedure(key):
        return Outcome()
    arguments = read_arguments(statement, span, tables)
    definition = find_routine(statement, parts, len(arguments), ("PROCEDURE", "FUNCTION", "TASK"))
    if definition and (outcome := _follow(statement, definition, arguments, wants_result=wants_result)):
        if not wants_result:
            statement.write("call", None, statement.add(Opaque()), "none")
        return outcome
    if definition:
        message = f"The call of {label} is not followed, so what goes in and comes out of it is missing."
        gap = cell_warning(statement.at, "procedure-result", message, label.lower())
    else:
        message = f"No input defines the procedure {label}, so what it does is missing."
        gap = cell_warning(
            statement.at, MISSING_ROUTINE_CODE, message, label.lower(), remedy=f"Load the SQL of {label}."
        )
    named = Unread.of(" ".join(text for argument in arguments for text in argument.texts if not is_partial(text)))
    gap = replace(gap, extent=whole_nodes([context.container.id] if context.container else []), unread=named)
    given = [op for own in arguments if (op := own.table.op if own.table else own.op) is not None]
    op = statement.unknown(gap, *given)
    statement.partial = bool(given)
    statement.write("call", None, op, "none")
    statement.doubt_unfilled_temps(gap)
    for argument in arguments:
        # Outside T-SQL a call does not say which arguments come back. One that has no value yet must.
        if argument.receiver and (statement.family == "tsql" or _is_unset(context, argument.receiver)):
            store(statement, argument.receiver, op)
    return Outcome(op, op)


def _is_unset(context: Context, name: TokenSpan) -> bool:
    variable = context.locals.variables.get(name.value().lower())
    return variable.is_unset if variable else name.word().startswith("@")


def call_for_each_row(statement: Statement, span: TokenSpan) -> None:
    """Follow the functions that change tables among the items of `SELECT audit(id) FROM orders`, after its SELECT."""
    start = span.find(("FROM",))
    for item in span[:start].take_until("INTO").split():
        call, tables = (
            item.take_until("AS"),
            span[start:].take_until("INTO", "UNION", "UNION ALL", "EXCEPT", "INTERSECT"),
        )
        if call.has("(") and statement.context.has_function(call.value(call.find(("(",)) - 1).lower()):
            call_for_effect(statement, call, tables)


def call_for_effect(statement: Statement, span: TokenSpan, tables: TokenSpan | None = None) -> bool:
    """Where the span is just a call of a function that changes tables, follow it. Says whether it is defined."""
    opening = span.find(("(",))
    if not 0 < opening < len(span) or span.after(opening) < len(span) or not is_name(span.word()):
        return False
    parts = [span.value(at) for at in range(0, opening, 2)]
    definition = find_routine(statement, parts, len(span.inside(opening).split()), ("FUNCTION",))
    if definition and _CHANGES_ROWS.search(definition.text):
        call(statement, parts, span.inside(opening), wants_result=False, tables=tables)
    return definition is not None


def table_function(
    statement: Statement, parts: Sequence[str], ops: Sequence[tuple[str, int | None]]
) -> tuple[bool, int | None]:
    """Whether the function is a scalar one, and its rows if it computes values from these arguments."""
    definition = find_routine(statement, parts, len(ops), ("FUNCTION",))
    if definition is None or routines.is_scalar(definition.routine):
        return definition is not None, None
    context, fed = statement.context, {op for _, op in ops if op is not None}
    if not fed or not routines.is_sql(definition.routine, definition.dialect):
        return False, None
    mark, first = context.builder.mark(), len(context.builder.plan)
    outcome = _follow(statement, definition, [Argument(*pair) for pair in ops], wants_result=True) or Outcome()
    context.builder.rewind(mark)
    for position in range(first, len(context.builder.plan)):
        if not fed.isdisjoint(value_inputs(context.builder.plan[position])):
            fed.add(position)
    return False, outcome.rows if outcome.rows in fed else None


def _follow(
    statement: Statement, definition: Definition, arguments: Sequence[Argument], *, wants_result: bool
) -> Outcome | None:
    """None where the call matters and cannot be followed."""
    context, routine = statement.context, definition.routine
    pairs = list(_paired(definition.inputs, arguments))
    shared = _shared_locals(context, definition)
    returns = any(parameter.is_output and argument.receiver for parameter, argument in pairs) or wants_result
    passes = any(argument.op is not None or argument.table for argument in arguments)
    builds_text = bool(arguments and (_BUILDS_TEXT.search(definition.text) or _CALLS.search(definition.text)))
    builds_text |= context.builder.rows.is_filling and bool(arguments)
    sets_up = definition.dialect.family != "tsql" and bool(_MAKES_TEMP.search(definition.text))
    if not (returns or passes or builds_text or sets_up or shared.temps or shared.variables):
        return Outcome()
    if not routines.is_sql(routine, definition.dialect):
        return None if returns or passes else Outcome()
    if context.current_rows and not (returns or builds_text or sets_up or shared.temps):
        if statement.at in context.row_calls:
            return Outcome()
        context.row_calls.add(statement.at)
    if any(routine is other for other in context.rereading):  # A recursion adds no new path.
        return Outcome()
    if len(context.rereading) > _MOST_LEVELS or not context.may_reread(len(definition.text)):
        return None if returns or passes or shared.temps else Outcome()
    caller, was_blind = context.locals, context.is_blind_call
    context.is_blind_call = not shared.temps and all(
        not own.table and all(PartialText(text).only_name for text in own.texts) for own in arguments
    )
    inner = statement.runner.statement_at(routine.header.at)
    with (
        _placed(context, definition.dialect.name, definition.place),
        rereading(context, routine),
        routines.inside(inner, routine, shared, definition.declarations),
    ):
        _bind(inner, definition.inputs, pairs)
        routines.read_body(inner, routine)
        outcome, left = Outcome(*routines.results(inner, routine)), context.locals
    context.is_blind_call = was_blind
    _hand_back(caller, shared, left, definition)
    for parameter, argument in pairs:
        if parameter.is_output and argument.receiver and (variable := left.variables.get(parameter.name.lower())):
            store(statement, argument.receiver, variable.op, variable.texts)
    return outcome


def _paired(parameters: Sequence[Parameter], arguments: Sequence[Argument]) -> Iterator[tuple[Parameter, Argument]]:
    by_name = {parameter.name.lower(): parameter for parameter in parameters}
    for position, argument in enumerate(arguments):
        if parameter := by_name.get(argument.name) if argument.name else next(iter(parameters[position:]), None):
            yield parameter, argument


def _bind(statement: Statement, parameters: Sequence[Parameter], pairs: Sequence[tuple[Parameter, Argument]]) -> None:
    context, given = statement.context, {parameter.name: argument for parameter, argument in pairs}
    for number, parameter in enumerate(parameters, 1):
        argument, key = given.get(parameter.name), parameter.name.lower()
        if argument and argument.table:
            context.locals.temps[key] = replace(argument.table, label=parameter.name)
        elif argument and parameter.is_input:
            assign(statement, parameter.name, argument.op, argument.texts)
            context.locals.variables[str(number)] = context.locals.variables[key]  # Postgres's `$1`
        elif parameter.default:
            set_variable(statement, parameter.name, parameter.default[:])


def _shared_locals(context: Context, definition: Definition) -> Locals:
    """The caller's temporary tables that the routine may use, and the variables of the session or package."""
    words, is_tsql = set(re.findall(r"[\w#@$]+", definition.text.lower())), definition.dialect.family == "tsql"
    may_pass_on = bool(_CALLS.search(definition.text))
    temps = {
        key: own
        for key, own in context.locals.temps.items()
        if key[0] != "@" and key not in ("inserted", "deleted") and (key in words or may_pass_on)
    }
    declared = {entry.span.value(entry.span.word() == "CURSOR").lower() for entry in definition.declarations}
    variables = {
        key: own
        for key, own in context.locals.variables.items()
        if key in words and (key in declared or (key[0] == "@" and not is_tsql))
    }
    return Locals(temps, variables)


def _hand_back(caller: Locals, shared: Locals, left: Locals, definition: Definition) -> None:
    """In T-SQL, the temporary tables that a procedure makes end with it."""
    is_tsql = definition.dialect.family == "tsql"
    own = {parameter.name.lower() for parameter in definition.inputs}
    caller.temps.update(
        (key, temp) for key, temp in left.temps.items() if key in shared.temps or not is_tsql or key[:2] == "##"
    )
    caller.variables.update(
        (key, variable)
        for key, variable in left.variables.items()
        if key not in own and (key in shared.variables or (key[0] == "@" and not is_tsql))
    )
