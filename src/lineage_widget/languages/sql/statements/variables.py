"""Variables, records and cursors. Each carries the columns that fed it, and its text where that is known."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot.tokenizer_core import TokenType

from lineage_widget.languages.sql.context import MOST_TEXTS, Fetch, Variable
from lineage_widget.languages.sql.parsing.strings import fragments_of, texts_of
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER, names_in, unescape
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.tokens import STRING
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Expr, Item, Ref, copies
from lineage_widget.plan.operators import Alias, Align, Empty, Opaque, Project
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import cell_warning


def assign(statement: Statement, name: str, op: int | None, texts: Sequence[str] = ()) -> None:
    """A record takes the columns by position."""
    variables = statement.context.locals.variables
    shape = own.shape if (own := variables.get(name.lower())) else None
    if shape is not None:
        op = shape if op is None else statement.add(Align(op, shape, at=statement.at))
    labelled = None if op is None else statement.add(Alias(op, via=name))
    statement.context.builder.note_variable(name, texts)
    is_known = not any(map(PLACEHOLDER.fullmatch, texts)) and len(texts) <= MOST_TEXTS
    variables[name.lower()] = Variable(labelled, tuple(texts) if is_known else (), shape=shape)


def store(statement: Statement, receiver: TokenSpan, op: int | None, texts: Sequence[str] = ()) -> None:
    """Assign to a variable, or to a field or element of one: `total`, `:total`, `rec.total`, `recs(i).total`."""
    receiver = receiver[receiver.word() == ":" :]
    if receiver.word(1) in (".", "(", "["):
        _set_member(statement, receiver, op)
    else:
        assign(statement, receiver.value(), op, texts)


def _set_member(statement: Statement, member: TokenSpan, op: int | None) -> None:
    """An element adds to what its collection holds. A field of a trigger's NEW row is a column of its table."""
    context, name = statement.context, member.value()
    if (variable := context.locals.variables.get(name.lower())) is None:
        return
    if member.has("."):
        field, is_element = member.value(len(member) - 1), member.word(1) != "."
        refs = [] if op is None else [Ref((STAR,), op=op)]
        item = Item(field, Expr(member.written, tuple(refs), statement.at))
        for table in context.trigger_tables if name.lower() == "new" else ():
            statement.write("update", statement.target(table), statement.add(Project(None, (item,))))
        op = statement.add(Project(variable.op, (Star().replacing([item]),)))
        op = statement.unite(variable.op, op) if is_element and variable.op is not None else op
    elif op is not None and variable.op is not None:
        op = statement.unite(variable.op, op)
    if op is not None:
        context.locals.variables[name.lower()] = replace(
            variable, op=statement.add(Alias(op, via=name)), is_unset=False
        )


def assign_each(
    statement: Statement, receivers: Sequence[TokenSpan], op: int | None, *, is_cursor: bool = False
) -> None:
    """Assign one column to each, by position. A lone name may be a record, and takes them all."""
    names = tuple(receiver.written for receiver in receivers)
    row = None if op is None or len(names) == 1 else statement.add(Alias(op, (), names))
    for receiver, name in zip(receivers, names, strict=True):
        store(statement, receiver, op if row is None else statement.add(Project(row, copies([name]))))
    if op is not None:
        statement.context.fetched = Fetch(op, tuple(name.lstrip(":").lower() for name in names), is_cursor)


def assign_columns(statement: Statement, names: TokenSpan, op: int | None, *, is_cursor: bool = False) -> None:
    """Assign the operator's columns to the variables that are listed after INTO."""
    names.take("STRICT")
    assign_each(statement, names.split(), op, is_cursor=is_cursor)


def return_outputs(statement: Statement) -> None:
    """Return the row that a function's OUT parameters hold now."""
    context = statement.context
    ops = {name: context.locals.variables.get(name.lower(), Variable()).op for name in context.outputs}
    if any(op is not None for op in ops.values()):
        items = (Item(name, Expr(name, () if op is None else (Ref((STAR,), op=op),))) for name, op in ops.items())
        context.returned.append(statement.add(Project(None, tuple(items))))


def value_of(statement: Statement, *pieces: TokenSpan | str) -> int | None:
    """Lower an expression that stands outside any query. Its bare names are variables, and never columns."""
    spans = [piece for piece in pieces if isinstance(piece, TokenSpan)]
    variables = statement.context.locals.variables
    has_query = any("SELECT" in span.words for span in spans)
    tokens = (token for span in spans for token in span.tokens)
    is_fed = has_query or any((found := variables.get(t.text.lower())) and found.op is not None for t in tokens)
    pasted = statement.context.pieces
    is_fed |= bool(pasted) and any(name in pasted for span in spans for name in names_in(unescape(span.written)))
    if not is_fed and not any(_calls_function(statement, span) for span in spans):
        return None
    if (
        len(pieces) == len(spans[0]) == 1
        and (record := variables.get(spans[0].value().lower()))
        and record.shape is not None
    ):
        return record.op
    is_one_query = len(pieces) == 1 and spans[0].is_query() and spans[0].after() >= len(spans[0])
    is_query = is_one_query or spans[0].word() in ("SELECT", "WITH")
    op = statement.query(*pieces) if is_query else statement.query("SELECT (", *pieces, ")")
    if has_query:
        statement.write("assign", None, op, "none")
    return op


def _calls_function(statement: Statement, span: TokenSpan) -> bool:
    """Whether it calls a function of the user's, which may read tables."""
    calls = (at for at, word in enumerate(span.words[1:]) if word == "(" and is_name(span.word(at)))
    is_tsql = statement.family == "tsql"
    return any(
        span.word(at - 1) == "." if is_tsql else statement.context.has_function(span.value(at).lower()) for at in calls
    )


def set_variable(statement: Statement, name: str, value: TokenSpan, before: TokenSpan | None = None) -> None:
    """`before` is the `@x +` of `@x += 1`."""
    variables = statement.context.locals.variables
    fragments = fragments_of(value, statement.context) | (fragments_of(before, statement.context) if before else set())
    if value.take("CURSOR"):
        _cursor(statement, name, value)
    elif value.unwrapped().word() in ("EXECUTE", "CALL"):
        assign(statement, name, statement.execute(value.unwrapped(), True))
    elif before:
        context = statement.context
        texts = [start + end for start in texts_of(before[:1], context) for end in texts_of(value, context)]
        assign(statement, name, value_of(statement, before, "(", value, ")"), texts)
    else:
        if statement.context.routine and statement.family in ("postgres", "oracle", "mysql"):
            statement.runner.call_for_effect(statement, value)
        assign(statement, name, op := value_of(statement, value), texts_of(value, statement.context))
        if op is not None and value.is_query() and value.after() >= len(value):
            statement.context.fetched = Fetch(op, (name.lower(),))
    if fragments:
        variables[name.lower()] = replace(variables[name.lower()], fragments=fragments)


def set_statement(statement: Statement, span: TokenSpan) -> None:
    """SET, LET, and `x := 1`."""
    context = statement.context
    span.take_any("VAR", "VARIABLE")
    if span.starts("SEARCH_PATH"):
        schemas = [entry.value().lower() for entry in span[2:].split() if entry.value().lower() != "public"]
        context.schema = schemas[0] if len(schemas) == 1 and "," not in schemas[0] else ""
        return
    if span.word(1) == "CURSOR":
        _cursor(statement, span.value(), span[2:])
        return
    for entry in span.split():
        left, value = entry.take_until("=", ":=", "DEFAULT"), entry[1:]
        if not left or not value:
            continue
        if left.word() == "(":
            op = value_of(statement, value) if value.is_query() else None
            names = left.unwrapped().names()
            if op is not None:
                assign_each(statement, left.unwrapped().split(), op)
            for name, part in zip(names, value.unwrapped().split() if op is None else (), strict=False):
                set_variable(statement, name, part)
            continue
        left.take(":")
        name = left.value()
        if left.word(1) in (".", "(", "["):
            store(statement, left, value_of(statement, value) if name.lower() in context.locals.variables else None)
        elif name.startswith(("@", "$")) or name.lower() in context.locals.variables or entry.word() != "=":
            set_variable(statement, name, value, left if left.word(1) in ("+", "-", "*", "/") else None)
        elif context.dialect.family == "snowflake":
            set_variable(statement, name, value)


def declare_variable(statement: Statement, span: TokenSpan, *, is_parameter: bool = False) -> None:
    """One declaration: `a, b INT DEFAULT 0`, `c CURSOR FOR ...`, `CURSOR c IS ...` or `TYPE t IS RECORD (...)`."""
    variables = statement.context.locals.variables
    if span.word() in ("TYPE", "SUBTYPE") and span.word(2) == "IS":
        variables[span.value(1).lower()] = Variable(is_cursor=True, shape=_shape_of(statement, span[3:]))
        return
    if span.word() == "PRAGMA" or not is_name(span.word()):
        return
    head = span[: span.find(("FOR", "IS", "=", ":=", "DEFAULT"))]
    if head.has("CURSOR") and len(head) < len(span):
        name = span.value(span.word() == "CURSOR")
        for parameter in head.from_word("(").take_list():
            assign(statement, parameter.value(), None)
        _cursor(statement, name, span[len(head) :])
        return
    value = span[len(head) + 1 :]
    for entry in head.split():
        name, shape = entry.value(), _shape_of(statement, entry[1:])
        if head.has("ALIAS"):  # `day ALIAS FOR $1`
            variables[name.lower()] = variables.get(value.written.lstrip("$").lower(), Variable())
            continue
        variables[name.lower()] = Variable(shape, shape=shape, is_unset=not is_parameter)
        if value:
            set_variable(statement, name, value[:])


def _shape_of(statement: Statement, kind: TokenSpan) -> int | None:
    """The fields of a type that is a record, or a collection of records."""
    if statement.family not in ("oracle", "postgres", "ansi"):
        return None
    kind.skip("IN", "OUT", "NOCOPY", "CONSTANT")
    kind = kind.after_word("OF").take_until("INDEX") if kind.word() in ("TABLE", "VARRAY") else kind
    if kind.take("RECORD"):
        fields = tuple(Item(field.value(), Expr("")) for field in kind.take_list())
        return statement.add(Empty(statement.add(Project(None, fields)))) if fields else None
    if not is_name(kind.word()):
        return None
    is_unknown_type = kind.token().token_type is TokenType.VAR and kind.word() not in ("REFCURSOR", "ALIAS")
    parts = kind.take_name()
    named = statement.context.locals.variables.get(parts[0].lower()) if len(parts) == 1 else None
    if not kind.starts("%", "ROWTYPE") and (kind or statement.family != "postgres" or not is_unknown_type):
        return named.shape if named else None
    rows = named.op if named and named.is_cursor else statement.shape(statement.target(parts))
    return None if rows is None else statement.add(Empty(rows, is_read=False))


def _cursor(statement: Statement, name: str, span: TokenSpan) -> None:
    query = span.after_word("FOR", "IS")
    op = rows_of(statement, query[: query.find(("FOR",))])
    statement.context.locals.variables[name.lower()] = Variable(op, is_cursor=True)


def rows_of(statement: Statement, span: TokenSpan) -> int | None:
    """The rows that a cursor or a FOR loop runs over: a query, another cursor, or dynamic SQL."""
    if span.is_query():
        op = statement.query(span)
        statement.write("assign", None, op, "none")
        return op
    if span.word() in ("EXECUTE", "CALL", STRING):
        return statement.execute(span, True)
    span.skip("ARRAY", "REVERSE")
    variable = statement.context.locals.variables.get(span.value().lower())
    if variable and not span.has(".") and (variable.fragments or (variable.op is None and variable.texts)):
        return statement.execute(span, True)
    return variable.op if variable else None


def open_cursor(statement: Statement, span: TokenSpan) -> None:
    if span.word(1) == "FOR":
        _cursor(statement, span.value(), span)


def fetch(statement: Statement, span: TokenSpan) -> None:
    cursor = span.take_until("INTO", "BULK COLLECT INTO")
    key = cursor.value(len(cursor) - 1).lower()
    variable = statement.context.locals.variables.get(key)
    if names := span[1:].take_until("LIMIT"):
        op = variable.op if variable else None
        if op is None:
            message = f"The cursor {key} is opened elsewhere, so where its rows come from is unknown."
            op = statement.add(Opaque(gap=cell_warning(statement.at, "procedure-result", message, key)))
        assign_columns(statement, names, op, is_cursor=True)


def loop_header(statement: Statement, span: TokenSpan) -> None:
    if span.take_any("WHILE", "UNTIL"):
        condition(statement, span)
        return
    span.take_word()
    names, rows = span.take_until("IN", "AS"), span[1:]
    op = rows_of(statement, rows.after_word("FOR") if rows.has("CURSOR") else rows)
    if op is None:
        assign(statement, names.value(), None)
    else:
        assign_columns(statement, names, op, is_cursor=True)


def condition(statement: Statement, span: TokenSpan) -> None:
    """The test of an IF or WHILE. It is a step where it reads a table."""
    if "SELECT" in span.words:
        statement.write("condition", None, statement.query("SELECT * WHERE", span), "none")
