"""Calls of which sqlglot would drop an argument or take a unit for a column, rewritten so that each column stays."""

from collections.abc import Sequence

from sqlglot.tokenizer_core import Token, TokenType

from lineage_widget.languages.sql.context import Context
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.tokens import STRING, new_token

#: New tokens, and spans of old ones to which the rules are yet to be applied.
Replacement = list[Token | TokenSpan]
#: How many tokens to replace from here on, and with what.
Change = tuple[int, Replacement] | None

_DATE_PARTS = frozenset(
    """YEAR YEARS YY YYYY YR QUARTER QQ Q QTR MONTH MONTHS MM M MON DAYOFYEAR DOY DY Y DAY DAYS DD D WEEK WEEKS WK WW W
    WEEKDAY DAYOFWEEK DOW DW ISOWEEK ISO_WEEK ISOYEAR HOUR HOURS HH H HR MINUTE MINUTES MI MIN N SECOND SECONDS SS S SEC
    MILLISECOND MILLISECONDS MS MICROSECOND MICROSECONDS MCS NANOSECOND NS EPOCH EPOCH_SECOND""".split()  # noqa: SIM905
)
_UNIT_OF_THREE = frozenset(
    """DATEADD DATEDIFF DATEDIFF_BIG DATE_ADD DATE_DIFF TIMESTAMPADD TIMESTAMPDIFF TIMEADD TIMEDIFF TIMESTAMP_DIFF
    DATETIME_DIFF DATE_BUCKET DATE_SUB DATESUB TIMESTAMP_ADD TIMESTAMP_SUB TIME_DIFF""".split()  # noqa: SIM905
)
_UNIT_OF_TWO = frozenset(
    {"DATEPART", "DATE_PART", "DATENAME", "DATETRUNC", "DATE_TRUNC", "TIMESTAMP_TRUNC", "DATETIME_TRUNC"}
)
#: How many arguments of these functions sqlglot keeps in every dialect. Some database has a use for more.
KEPT_ARGUMENTS = {
    **dict.fromkeys(("DATE", "TIMESTAMP", "TRUNC", "FORMAT", "RANDOM", "JSON_STRIP_NULLS"), 1),
    **dict.fromkeys(
        """DATE_BIN TIME_BUCKET JSON_EXTRACT_PATH_TEXT JSON_EXTRACT_SCALAR TO_CHAR TO_DATE TO_TIMESTAMP DATE_FORMAT
        FROM_UNIXTIME SPLIT PARSE_URL ARRAY_TO_STRING ARRAY_POSITION ADD_MONTHS""".split(),  # noqa: SIM905
        2,
    ),
    **dict.fromkeys(("REGEXP_REPLACE", "CHARINDEX"), 3),
}
DATE_FUNCTIONS = _UNIT_OF_TWO | _UNIT_OF_THREE


def with_commas(arguments: Sequence[Replacement], first: Token) -> Replacement:
    return [part for argument in arguments for part in (new_token(TokenType.COMMA, ",", first), *argument)][1:]


def in_brackets(inner: Replacement, first: Token, last: Token | None = None) -> Replacement:
    return [new_token(TokenType.L_PAREN, "(", first), *inner, new_token(TokenType.R_PAREN, ")", last or first)]


def call_tokens(name: str, arguments: Sequence[Replacement], first: Token) -> Replacement:
    return [new_token(TokenType.VAR, name, first), *in_brackets(with_commas(arguments, first), first)]


def _is_quoted_unit(argument: TokenSpan) -> bool:
    return argument.words == [STRING] and argument.value().upper() in _DATE_PARTS


def date_call(span: TokenSpan, before: str, context: Context) -> Change:
    """Dialects put the unit in different places, and in the wrong one sqlglot takes a column for it."""
    if span.word(1) != "(":
        return None
    size, dialect = span.after(1), context.dialect
    arguments = span[2 : size - 1].split()
    if len(arguments) != (3 if span.word() in _UNIT_OF_THREE else 2):
        return None
    ends = [0] if dialect.family == "postgres" else [-1] if dialect.family == "bigquery" else [0, -1]
    bare = [arguments[end] for end in ends if len(arguments[end]) == 1 and arguments[end].word() in _DATE_PARTS]
    quoted = [*filter(_is_quoted_unit, arguments)]
    unit = next(iter(bare + quoted if dialect.family == "tsql" else quoted + bare), None)
    # Where the unit is a string like any other, it may come from a column.
    has_strings = dialect.name in ("postgres", "duckdb", "trino", "presto", "athena")
    has_strings |= dialect.family == "spark" and span.word() == "DATE_TRUNC"
    is_value = has_strings and arguments[0].word() != STRING and arguments[-1].word() != "WEEK"
    if unit is None and not is_value:
        return None
    others: list[Replacement] = [[argument] for argument in arguments if argument is not unit]
    return size, [*call_tokens("date_function", others, span.token())[:-1], span.token(size - 1)]


def lossy_call(span: TokenSpan, before: str, context: Context) -> Change:
    """A call with a column where sqlglot would drop it, as a call of a function that sqlglot does not know."""
    arguments = span[2 : span.after(1) - 1].split() if span.word(1) == "(" else []
    late = arguments[KEPT_ARGUMENTS[span.word()] :]
    units = _DATE_PARTS if span.word() == "TRUNC" else ()
    is_lost = any(is_name(word) and word not in units for argument in late for word in argument.words)
    return (1, [new_token(TokenType.VAR, "plain_function", span.token())]) if is_lost else None
