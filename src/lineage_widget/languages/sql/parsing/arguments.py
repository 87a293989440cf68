"""Calls whose arguments sqlglot would drop or misread, rewritten so that each column and table stays."""

from collections.abc import Iterable, Sequence

from sqlglot.tokenizer_core import Token, TokenType

from lineage_widget.languages.sql.context import Context
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.tokens import STRING, new_token

#: Finished tokens, spans to which the rules are yet to be applied, and text such as `( SELECT * FROM`.
Replacement = Sequence[Token | TokenSpan | str]
#: How many tokens to replace from here on, and with what.
Change = tuple[int, Replacement] | None

_DATE_PARTS = frozenset(
    """YEAR YEARS YY YYYY YR QUARTER QQ Q QTR MONTH MONTHS MM M MON DAYOFYEAR DOY DY Y DAY DAYS DD D WEEK WEEKS WK WW W
    WEEKDAY DAYOFWEEK DOW DW ISOWEEK ISO_WEEK ISOYEAR HOUR HOURS HH H HR MINUTE MINUTES MI MIN N SECOND SECONDS SS S SEC
    MILLISECOND MILLISECONDS MS MICROSECOND MICROSECONDS MCS NANOSECOND NS EPOCH EPOCH_SECOND""".split()  # noqa: SIM905
)
_WITH_UNIT = {
    2: "DATEPART DATE_PART DATENAME DATETRUNC DATE_TRUNC TIMESTAMP_TRUNC DATETIME_TRUNC",
    3: """DATEADD DATEDIFF DATEDIFF_BIG DATE_ADD DATE_DIFF TIMESTAMPADD TIMESTAMPDIFF TIMEADD TIMEDIFF TIMESTAMP_DIFF
        DATETIME_DIFF DATE_BUCKET DATE_SUB DATESUB TIMESTAMP_ADD TIMESTAMP_SUB TIME_DIFF""",
}
#: How many arguments each takes, of which one is a unit.
DATE_FUNCTIONS = {name: count for count, names in _WITH_UNIT.items() for name in names.split()}
_KEPT = {
    1: "DATE TIMESTAMP TRUNC FORMAT RANDOM JSON_STRIP_NULLS",
    2: """DATE_BIN TIME_BUCKET JSON_EXTRACT_PATH_TEXT JSON_EXTRACT_SCALAR TO_CHAR TO_DATE TO_TIMESTAMP DATE_FORMAT
        FROM_UNIXTIME SPLIT PARSE_URL ARRAY_TO_STRING ARRAY_POSITION ADD_MONTHS""",
    3: "REGEXP_REPLACE CHARINDEX",
}
#: How many arguments of these functions sqlglot keeps in every dialect. Some database has a use for more.
KEPT_ARGUMENTS = {name: count for count, names in _KEPT.items() for name in names.split()}

#: The name that every built-in function over tables is given.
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


def with_commas(arguments: Iterable[Replacement]) -> Replacement:
    return [part for argument in arguments for part in (",", *argument)][1:]


def date_call(span: TokenSpan, before: str, context: Context) -> Change:
    """Dialects put the unit in different places, and in the wrong one sqlglot takes a column for it."""
    dialect, arguments = context.dialect, span.inside(1).split()
    if len(arguments) != DATE_FUNCTIONS[span.word()]:
        return None
    ends = [0] if dialect.family == "postgres" else [-1] if dialect.family == "bigquery" else [0, -1]
    bare = [arguments[end] for end in ends if len(arguments[end]) == 1 and arguments[end].word() in _DATE_PARTS]
    quoted = [part for part in arguments if part.words == [STRING] and part.value().upper() in _DATE_PARTS]
    unit = next(iter(bare + quoted if dialect.family == "tsql" else quoted + bare), None)
    # Where the unit is a string like any other, it may come from a column.
    has_strings = dialect.name in ("postgres", "duckdb", "trino", "presto", "athena")
    has_strings |= dialect.family == "spark" and span.word() == "DATE_TRUNC"
    is_value = has_strings and arguments[0].word() != STRING and arguments[-1].word() != "WEEK"
    if unit is None and not is_value:
        return None
    others = with_commas([argument] for argument in arguments if argument is not unit)
    return span.after(1), ["date_function (", *others, span.token(span.after(1) - 1)]


def lossy_call(span: TokenSpan, before: str, context: Context) -> Change:
    """A call with a column where sqlglot would drop it, as a call of a function that sqlglot does not know."""
    late = span.inside(1).split()[KEPT_ARGUMENTS[span.word()] :]
    units = _DATE_PARTS if span.word() == "TRUNC" else ()
    is_lost = any(is_name(word) and word not in units for argument in late for word in argument.words)
    return (1, [new_token(TokenType.VAR, "plain_function", span.token())]) if is_lost else None


def with_tables_as_queries(span: TokenSpan, family: str) -> Change:
    """A call that is handed tables: `ML.PREDICT(MODEL m, TABLE s)` becomes `over_tables((SELECT * FROM s))`."""
    if span.starts("TABLE", "("):
        inner = span.inside(1)
        change = None if inner.word() == "TABLE" else with_tables_as_queries(inner, family)
        return (span.after(1), change[1]) if change and change[0] == len(inner) else None
    opening = 1
    while span.word(opening) == ".":
        opening += 2
    if span.word(opening) != "(" or not is_name(span.word()) or span.word() in ("LATERAL", "VALUES", "UNNEST", "ONLY"):
        return None
    size, name = span.after(opening), span.word() + "." * (opening // 2)
    built_in = name if name in _BUILT_IN.get(family, _ANYWHERE if family == "ansi" else ()) else ""
    arguments = span.inside(opening).split()
    tables = [_table(argument[:], built_in, is_first=at == 0) for at, argument in enumerate(arguments)]
    if not any(tables):
        return None
    close = span.token(size - 1)
    kept = with_commas(
        ["(" if table.is_query() else "( SELECT * FROM", table, close] if table else [argument]
        for argument, table in zip(arguments, tables, strict=True)
        if table or not built_in  # The other arguments of a built-in function are its settings.
    )
    called = [new_token(TokenType.VAR, OVER_TABLES, span.token())] if built_in else span[:opening].tokens
    end = span.after(size + 1) if span[size:].starts("WITH", "(") else size  # T-SQL's PREDICT lists its new columns.
    # The opening bracket covers the whole call, so that a formula around it shows the arguments that were left out.
    return end, [*called, new_token(TokenType.L_PAREN, "(", span.token(), close), *kept, close]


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
