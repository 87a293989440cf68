"""Variables, records and cursors. Each carries the columns that fed it, and its text where that is known."""

from collections.abc import Sequence

from lineage_widget.languages.sql.context import Variable
from lineage_widget.languages.sql.parsing.strings import texts_of
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.tokens import STRING
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Expr, Item, Ref, copies
from lineage_widget.plan.operators import Alias, Opaque, Project


def assign(statement: Statement, name: str, op: int | None, texts: Sequence[str] = ()) -> None:
    labelled = None if op is None else statement.add(Alias(op, via=name))
    statement.context.builder.note_variable(name, texts)
    known = tuple(text for text in texts if not PLACEHOLDER.fullmatch(text))
    statement.context.locals.variables[name.lower()] = Variable(labelled, known if len(known) == len(texts) else ())


def assign_each(statement: Statement, names: Sequence[str], op: int) -> None:
    """Assign one column to each name, by position. A lone name may be a record, and takes them all."""
    if len(names) == 1:
        assign(statement, names[0], op)
        return
    row = statement.add(Alias(op, (), tuple(names)))
    for name in names:
        assign(statement, name, statement.add(Project(row, copies([name]))))


def return_outputs(statement: Statement) -> None:
    """Return the row that a function's OUT parameters hold now."""
    context = statement.context
    ops = {name: context.locals.variables.get(name.lower(), Variable()).op for name in context.outputs}
    if any(op is not None for op in ops.values()):
        items = (Item(name, Expr(name, () if op is None else (Ref((STAR,), op=op),))) for name, op in ops.items())
        context.returned.append(statement.add(Project(None, tuple(items))))


def assign_columns(statement: Statement, names: TokenSpan, op: int) -> None:
    """Assign the operator's columns to the variables that are listed after INTO."""
    names.take("STRICT")
    assign_each(statement, [entry.value(entry.word() == ":") for entry in names.split()], op)


def value_of(statement: Statement, *pieces: TokenSpan | str) -> int | None:
    """Lower an expression that stands outside any query. Its bare names are variables, and never columns."""
    spans = [piece for piece in pieces if isinstance(piece, TokenSpan)]
    variables = statement.context.locals.variables
    has_query = any("SELECT" in span.words for span in spans)
    tokens = (token for span in spans for token in span.tokens)
    if not has_query and not any((found := variables.get(t.text.lower())) and found.op is not None for t in tokens):
        return None
    is_one_query = len(pieces) == 1 and spans[0].is_query() and spans[0].after() >= len(spans[0])
    is_query = is_one_query or spans[0].word() in ("SELECT", "WITH")
    op = statement.query(*pieces) if is_query else statement.query("SELECT (", *pieces, ")")
    if has_query:
        statement.write("assign", None, op, "none")
    return op


def set_variable(statement: Statement, name: str, value: TokenSpan, before: TokenSpan | None = None) -> None:
    """`before` is the `@x +` of `@x += 1`."""
    if value.take("CURSOR"):
        _cursor(statement, name, value)
    elif value.unwrapped().word() == "EXECUTE":
        assign(statement, name, statement.execute(value.unwrapped(), True))
    elif before:
        context = statement.context
        texts = [start + end for start in texts_of(before[:1], context) for end in texts_of(value, context)]
        assign(statement, name, value_of(statement, before, "(", value, ")"), texts)
    else:
        assign(statement, name, value_of(statement, value), texts_of(value, statement.context))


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
                assign_each(statement, names, op)
            for name, part in zip(names, value.unwrapped().split() if op is None else (), strict=False):
                set_variable(statement, name, part)
            continue
        left.take(":")
        name = left.value()
        if left.word(1) in (".", "("):
            _set_member(statement, name, left, value)
        elif name.startswith(("@", "$")) or name.lower() in context.locals.variables or entry.word() != "=":
            set_variable(statement, name, value, left if left.word(1) in ("+", "-", "*", "/") else None)
        elif context.dialect.family == "snowflake":
            set_variable(statement, name, value)


def _set_member(statement: Statement, name: str, left: TokenSpan, value: TokenSpan) -> None:
    """`rec.total := ...` adds to what the record holds."""
    variable = statement.context.locals.variables.get(name.lower())
    if variable and (op := value_of(statement, value)) is not None:
        member = statement.add(Alias(op, (), (left.value(len(left) - 1),))) if left.has(".") else op
        assign(statement, name, member if variable.op is None else statement.unite(variable.op, member))


def declare_variable(statement: Statement, span: TokenSpan) -> None:
    """One declaration: `a, b INT DEFAULT 0`, `c CURSOR FOR ...` or `CURSOR c IS ...`."""
    if span.word() in ("TYPE", "SUBTYPE", "PRAGMA") or not is_name(span.word()):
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
        if value and not head.has("ALIAS"):
            set_variable(statement, entry.value(), value[:])
        else:
            assign(statement, entry.value(), None)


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
    if span.word() in ("EXECUTE", STRING):
        return statement.execute(span, True)
    span.skip("ARRAY", "REVERSE")
    variable = statement.context.locals.variables.get(span.value().lower())
    if variable and variable.op is None and variable.texts and not span.has("."):
        return statement.execute(span, True)
    return variable.op if variable else None


def open_cursor(statement: Statement, span: TokenSpan) -> None:
    if span.word(1) == "FOR":
        _cursor(statement, span.value(), span)


def fetch(statement: Statement, span: TokenSpan) -> None:
    cursor = span.take_until("INTO", "BULK COLLECT INTO")
    variable = statement.context.locals.variables.get(cursor.value(len(cursor) - 1).lower())
    if names := span[1:].take_until("LIMIT"):
        op = statement.add(Opaque()) if not variable or variable.op is None else variable.op
        assign_columns(statement, names, op)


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
        assign_columns(statement, names, op)


def condition(statement: Statement, span: TokenSpan) -> None:
    """The test of an IF or WHILE. It is a step where it reads a table."""
    if "SELECT" in span.words:
        statement.write("condition", None, statement.query("SELECT * WHERE", span), "none")
