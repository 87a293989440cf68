"""Table functions that are handed tables, in the many spellings of which sqlglot drops or misreads most.

`FROM ML.PREDICT(MODEL m, TABLE s)` becomes `FROM over_tables((SELECT * FROM s))`.
"""

from sqlglot.tokenizer_core import TokenType

from lineage_widget.languages.sql.parsing.arguments import Change, Replacement, in_brackets, with_commas
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.tokens import STRING, new_token

#: The name that every built-in function of this kind is given.
OVER_TABLES = "over_tables"
#: Their first argument is a table's bare name.
_NAMES_FIRST = ("CHANGETABLE", "CONTAINSTABLE", "FREETEXTTABLE", "SEMANTICSIMILARITYTABLE", "VALIDATE")
_WINDOWS = ("TUMBLE", "HOP", "CUMULATE", "SESSION")
#: By family of dialects. A name with a dot stands for all that start so.
_BUILT_IN = {
    "bigquery": ("ML.", "AI.", "APPENDS", "CHANGES", "GAP_FILL", "VECTOR_SEARCH", "RANGE_SESSIONIZE"),
    "snowflake": ("VALIDATE",),
    "spark": ("AI_FORECAST", "EVENT_LOG", *_WINDOWS),
    "trino": ("EXCLUDE_COLUMNS",),
    "tsql": ("PREDICT", *_NAMES_FIRST[:-1]),
}
#: Where nothing tells the dialect, only those count that a user would hardly name a function.
_ANYWHERE = ("ML.", "APPENDS", "GAP_FILL", "AI_FORECAST", "EXCLUDE_COLUMNS", "TUMBLE", "CUMULATE", *_BUILT_IN["tsql"])


def with_tables_as_queries(span: TokenSpan, family: str) -> Change:
    """The change for such a call at the start of the span, if there is one."""
    if span.starts("TABLE", "("):
        inner = span[2 : span.after(1) - 1]
        change = None if inner.word() == "TABLE" else with_tables_as_queries(inner, family)
        return (span.after(1), change[1]) if change and change[0] == len(inner) else None
    opening = 1
    while span.word(opening) == ".":
        opening += 2
    if span.word(opening) != "(" or not is_name(span.word()) or span.word() in ("LATERAL", "VALUES", "UNNEST", "ONLY"):
        return None
    size, first = span.after(opening), span.token()
    name = span.word() + "." * (opening // 2)
    built_in = name if name in _BUILT_IN.get(family, _ANYWHERE if family == "ansi" else ()) else ""
    arguments = span[opening + 1 : size - 1].split()
    tables = [_table(argument[:], built_in, is_first=at == 0) for at, argument in enumerate(arguments)]
    if not any(tables):
        return None
    last = span.token(size - 1)
    select = [new_token(TokenType[kind], word, first) for kind, word in (("SELECT",) * 2, ("STAR", "*"), ("FROM",) * 2)]
    kept: list[Replacement] = [
        in_brackets([table] if table.is_query() else [*select, table], first, last) if table else [argument]
        for argument, table in zip(arguments, tables, strict=True)
        if table or not built_in  # The other arguments of a built-in function are its settings.
    ]
    called = [new_token(TokenType.VAR, OVER_TABLES, first)] if built_in else span[:opening].tokens
    end = span.after(size + 1) if span[size:].starts("WITH", "(") else size  # T-SQL's PREDICT lists its new columns.
    return end, [*called, *in_brackets(with_commas(kept, first), first, last)]


def _table(argument: TokenSpan, built_in: str, *, is_first: bool) -> TokenSpan | None:
    """The name or query of the table that an argument gives."""
    if is_first and built_in in _NAMES_FIRST:
        argument.take_any("CHANGES", "VERSION")
        return argument
    if built_in == "PREDICT" and argument.take("DATA", "="):
        return argument.take_until("AS").unwrapped()
    if argument.word(1) == "=>":
        argument = argument[2:]
    if not argument.take("TABLE"):
        return argument.unwrapped() if built_in and argument.word() == "(" and argument.is_query() else None
    table = argument.take_brackets() or argument.take_until("PARTITION BY", "ORDER BY", "WITH")
    return table if table and table.word() != STRING else None
