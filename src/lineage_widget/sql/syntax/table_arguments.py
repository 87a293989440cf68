"""Table functions that are handed tables, in the many spellings of which sqlglot drops or misreads most.

`FROM ML.PREDICT(MODEL m, TABLE s)` becomes `FROM over_tables((SELECT * FROM s))`.
"""

from collections.abc import Callable

from sqlglot.tokenizer_core import Token, TokenType

from lineage_widget.sql.syntax.span import Span, is_name
from lineage_widget.sql.syntax.tokens import STRING, made

#: What a built-in one is called afterwards.
OVER_TABLES = "over_tables"
#: Their first argument is a table's bare name.
_NAMES_FIRST = ("CHANGETABLE", "CONTAINSTABLE", "FREETEXTTABLE", "SEMANTICSIMILARITYTABLE", "VALIDATE")
_BUILT_IN = (
    *_NAMES_FIRST, "ML", "AI", "PREDICT", "APPENDS", "CHANGES", "GAP_FILL", "VECTOR_SEARCH", "RANGE_SESSIONIZE",
    "AI_FORECAST", "EVENT_LOG", "TUMBLE", "HOP", "CUMULATE", "SESSION", "EXCLUDE_COLUMNS",
)  # fmt: skip


def with_tables_as_queries(span: Span, rewritten: Callable[[Span], list[Token]]) -> tuple[int, list[Token]] | None:
    """The length of such a call at the start of the span, and its new tokens. `rewritten` serves for what is inside."""
    if span.starts("TABLE", "("):
        inner = span[2 : span.after(1) - 1]
        change = None if inner.word() == "TABLE" else with_tables_as_queries(inner, rewritten)
        return (span.after(1), change[1]) if change and change[0] == len(inner) else None
    opening = 1
    while span.word(opening) == ".":
        opening += 2
    if span.word(opening) != "(" or not is_name(span.word()) or span.word() in ("LATERAL", "VALUES", "UNNEST", "ONLY"):
        return None
    size, name, first = span.after(opening), span.word(), span.token()
    if span[opening:].is_query() and name not in _BUILT_IN:
        return None
    arguments = span[opening + 1 : size - 1].split()
    tables = [table for at, one in enumerate(arguments) if (table := _table(one, name, is_first=at == 0))]
    if not tables:
        return None
    left, right = made(TokenType.L_PAREN, "(", first), made(TokenType.R_PAREN, ")", span.token(size - 1))
    select = [
        made(TokenType.SELECT, "SELECT", first),
        made(TokenType.STAR, "*", first),
        made(TokenType.FROM, "FROM", first),
    ]
    tokens = [made(TokenType.VAR, OVER_TABLES, first)] if name in _BUILT_IN else span[:opening].tokens
    for position, table in enumerate(tables):
        tokens.append(made(TokenType.COMMA, ",", first) if position else left)
        tokens += [left, *([] if table.is_query() else select), *rewritten(table), right]
    # T-SQL's PREDICT lists the columns that it adds.
    return span.after(size + 1) if span[size:].starts("WITH", "(") else size, [*tokens, right]


def _table(argument: Span, function: str, *, is_first: bool) -> Span | None:
    """The name or query of the table that an argument gives."""
    if is_first and function in _NAMES_FIRST:
        argument.take_any("CHANGES", "VERSION")
        return argument
    if function == "PREDICT" and argument.take("DATA", "="):
        return argument.take_until("AS").unwrapped()
    if argument.word(1) == "=>":
        argument = argument[2:]
    if not argument.take("TABLE"):
        return (
            argument.unwrapped() if function in _BUILT_IN and argument.word() == "(" and argument.is_query() else None
        )
    table = argument.take_brackets() or argument.take_until("PARTITION BY", "ORDER BY", "WITH")
    return table if table and table.word() != STRING else None
