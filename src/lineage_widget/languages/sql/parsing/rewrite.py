"""Syntax that sqlglot rejects or misreads, rewritten on tokens into something with the same lineage.

A rule is keyed by the word that it starts at. It gets the tokens from there on and the word before, and gives a Change.
"""

import re
from collections.abc import Callable, Sequence
from itertools import compress, count

from sqlglot.tokenizer_core import Token, TokenType

from lineage_widget.languages.sql.context import Context
from lineage_widget.languages.sql.parsing import arguments
from lineage_widget.languages.sql.parsing.arguments import Change, Replacement, call_tokens, in_brackets, with_commas
from lineage_widget.languages.sql.parsing.strings import texts_of
from lineage_widget.languages.sql.parsing.table_arguments import with_tables_as_queries
from lineage_widget.languages.sql.syntax.placeholders import escape_placeholders
from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name
from lineage_widget.languages.sql.syntax.tokens import NAME, STRING, new_token

#: What stands in for a statement in the place of a table.
CHANGED_ROWS = "changed rows"
FROM_FUNCTIONS = ("EXTRACT", "TRIM", "SUBSTRING", "OVERLAY", "POSITION")
_BEFORE_TABLE = ("FROM", "JOIN", ",", "")
_BEFORE_VALUE = frozenset(
    "SELECT WHERE AND OR ON WHEN THEN ELSE BETWEEN LIKE IN ( , = <> != < > <= >= + - * / ||".split()  # noqa: SIM905
)
_AMPERSAND, _COLON = r'[\w$#."]*&&?\w[\w$#."&]*', r':(?:"\w+"|\w+)(?:\.[\w"]+)*'
_SUBSTITUTED = {
    **dict.fromkeys(("oracle", "snowflake"), re.compile(_AMPERSAND)),
    "postgres": re.compile(_COLON),
    "ansi": re.compile(f"{_AMPERSAND}|{_COLON}"),
}
_XML_METHODS = ("VALUE", "QUERY", "EXIST", "TOSTRING", "GETANCESTOR", "GETLEVEL", "ISDESCENDANTOF")


def _identifier(span: TokenSpan, before: str, context: Context) -> Change:
    """`IDENTIFIER(:catalog || '.sales.orders')`, and Snowflake's `TABLE('sales.orders')`, as the plain name."""
    if span.word(1) != "(" or (span.word() == "TABLE" and span.word(2) not in (STRING, ":", "$")):
        return None
    size = span.after(1)
    return size, _name(
        escape_placeholders(texts_of(span[1:size], context)[0]).split("."), span.token(), span.token(size - 1)
    )


def _name(parts: Sequence[str], first: Token, last: Token) -> Replacement:
    tokens: Replacement = []
    for part in map(escape_placeholders, parts):
        tokens += [
            new_token(TokenType.DOT, ".", first),
            new_token(TokenType.IDENTIFIER, part.strip('`"[]'), first, last),
        ]
    return tokens[1:]


def substituted_name(span: TokenSpan, context: Context) -> tuple[int, tuple[str, ...]] | None:
    """The size and parts of a name in which a client puts a value: SQL*Plus's `&&stage..orders`, psql's `:table`."""
    pattern = _SUBSTITUTED.get(context.dialect.family)
    match = pattern.match(span.text.source, span.token().start) if pattern and span else None
    if not match:
        return None
    size = 1
    while size < len(span) and span.token(size).start < match.end():
        size += 1
    return size, tuple(context.fill_client_variables(match[0].replace('"', "")).split("."))


def _substitution(span: TokenSpan, before: str, context: Context) -> Change:
    """A client's variable, as part of a table's name or else as a value."""
    first = span.token()
    is_table = before in ("FROM", "JOIN") and span.text.words[span.lo - 2] != "DISTINCT" and not _is_in_call(span)
    is_ampersand = span.word() != ":"
    if not (is_table or before in _BEFORE_VALUE or (is_ampersand and not before)):
        return None
    if not is_ampersand and not is_table:
        is_quoted = span.word(1) in (STRING, NAME) and context.dialect.family in ("postgres", "ansi")
        return (2, [new_token(TokenType.STRING, span.value(1), first, span.token(1))]) if is_quoted else None
    if not (found := substituted_name(span, context)):
        return None
    size, parts = found
    if not is_table and len(parts) == 1:
        return size, [new_token(TokenType.STRING, parts[0], first, span.token(size - 1))]
    return size, _name(parts, first, span.token(size - 1))


def _stream(span: TokenSpan, before: str, context: Context) -> Change:
    if before not in _BEFORE_TABLE or context.dialect.family not in ("spark", "ansi"):
        return None
    if span.word(1) == "(":
        return span.after(1), [span[2 : span.after(1) - 1]]
    # `FROM stream s` is a table with an alias, except in Spark.
    is_keyword = (is_name(span.word(1)) and span.word(2) in (".", "(")) or (
        context.dialect.family == "spark" and _is_plain(span, 1)
    )
    return (1, []) if is_keyword else None


def _is_plain(span: TokenSpan, position: int) -> bool:
    return position < len(span) and span.token(position).token_type in (TokenType.VAR, TokenType.IDENTIFIER)


def _watermark(span: TokenSpan, before: str, context: Context) -> Change:
    delay = span[:12].find(("DELAY",))
    return (delay + 5, []) if span[delay:].starts("DELAY", "OF", "INTERVAL") else None


def _openrowset(span: TokenSpan, before: str, context: Context) -> Change:
    """`OPENROWSET(BULK 'p', ...) WITH (a int)` as `(SELECT a FROM read_files('p'))`."""
    if not span.starts("OPENROWSET", "(", "BULK"):
        return None
    first, size = span.token(), span.after(1)
    bulk = span[3 : size - 1].take_until(",")
    paths = [path for piece in bulk.unwrapped().split() for path in texts_of(piece, context)]
    call = call_tokens("read_files", [[new_token(TokenType.STRING, path, first)] for path in paths], first)
    if not span[size:].starts("WITH", "("):
        return size, call
    end = span.after(size + 1)
    names = span[size + 2 : end - 1].split()
    columns = with_commas([[new_token(TokenType.IDENTIFIER, name.value(), name.token())] for name in names], first)
    select = [new_token(TokenType.SELECT, "SELECT", first), *columns, new_token(TokenType.FROM, "FROM", first)]
    return end, in_brackets(select + call, first)


def _comparison(span: TokenSpan, before: str, context: Context) -> Change:
    """`< =` and `! =` with a space inside, and a `!~` that the dialect does not know, as any other comparison."""
    pair = span.word() + span.word(1)
    is_split = pair in ("<=", ">=", "<>", "!=", "!<", "!>", "!~", "!~*", "!~~")
    return (2, [new_token(TokenType.NEQ, "<>", span.token(), span.token(1))]) if is_split else None


def _method(span: TokenSpan, before: str, context: Context) -> Change:
    """T-SQL's `doc.value('/a', 'int')` as `doc + f(...)`, since sqlglot takes `doc` for a schema."""
    if before in _BEFORE_VALUE and span.word(2) == ".":  # `.dbo.f(x)`, with the database left out
        return 1, []
    method = span.value(1).upper()
    is_method = method in _XML_METHODS or (method.startswith("ST") and span.value(1)[2:3].isupper())
    if span.word(2) != "(" or not is_method:
        return None
    return 2, [new_token(TokenType.PLUS, "+", span.token()), new_token(TokenType.VAR, "method", span.token(1))]


def _apply(span: TokenSpan, before: str, context: Context) -> Change:
    """`APPLY t.doc.nodes('/a')` as `APPLY unnest_nodes(t.doc)`."""
    opening = span.find(("(",))
    if span.word(opening - 1) != NAME or span.value(opening - 1).lower() != "nodes":
        return _table_function(span, before, context)
    return span.after(opening), [
        span.token(),
        *call_tokens("unnest_nodes", [[*span[1 : opening - 2].tokens]], span.token(1)),
    ]


def _stage(span: TokenSpan, before: str, context: Context) -> Change:
    """`FROM @stage (FILE_FORMAT => x)` without its options."""
    if context.dialect.family == "snowflake" and span.word(1).startswith("@") and span.word(2) == "(":
        return span.after(2), [*span[:2].tokens]
    return None


def _table_function(span: TokenSpan, before: str, context: Context) -> Change:
    if before == "DISTINCT" or span.word(2) not in ("(", "."):
        return None
    change = with_tables_as_queries(span[1:], context.dialect.family)
    return (change[0] + 1, [span.token(), *change[1]]) if change and not _is_in_call(span) else None


def _is_in_call(span: TokenSpan) -> bool:
    """Whether the FROM at its start is that of `EXTRACT(year FROM ...)` or the like."""
    words, partner, index = span.text.words, span.text.partner, span.lo - 1
    while index > 0 and words[index] not in ("(", "SELECT", ";"):
        index = min(partner.get(index, index), index) - 1
    return index > 0 and words[index] == "(" and words[index - 1] in FROM_FUNCTIONS


def _nested_change(span: TokenSpan, before: str, context: Context) -> Change:
    if span.word(1) != "(" or span.word(2) not in ("MERGE", "UPDATE", "DELETE", "INSERT"):
        return _stage(span, before, context) or _table_function(span, before, context)
    return span.after(1), [span.token(), new_token(TokenType.IDENTIFIER, CHANGED_ROWS, span.token(2))]


def _phrase(span: TokenSpan, before: str, context: Context) -> Change:
    """Teradata's `born (TITLE 'Date of birth')`."""
    return (span.after(), []) if span.word(1) in ("TITLE", "FORMAT") and span.word(2) == STRING else None


def _hint(span: TokenSpan, before: str, context: Context) -> Change:
    """T-SQL's `OPTION (...)` and `WITH (NOLOCK)`. After a call, WITH lists columns."""
    is_hint = span.word(1) == "(" and (span.word() == "OPTION" or before != ")")
    return (span.after(1), []) if is_hint else None


def _tsql_from(span: TokenSpan, before: str, context: Context) -> Change:
    is_xml = span.word(1).startswith("@") and span.word(2) == "."  # FROM @doc.nodes('/a')
    return (_apply if is_xml else _nested_change)(span, before, context)


def _no_columns(span: TokenSpan, before: str, context: Context) -> Change:
    """T-SQL's `MATCH(a-(b)->c)` names tables, and a trigger's `UPDATE(a)` asks about the statement."""
    return (span.after(1), [new_token(TokenType.TRUE, "TRUE", span.token())]) if span.word(1) == "(" else None


def _system_function(span: TokenSpan, before: str, context: Context) -> Change:
    """`FROM ::fn_trace_gettable(...)`, the old spelling of `sys.`."""
    first = span.token()
    return (
        (1, [new_token(TokenType.VAR, "sys", first), new_token(TokenType.DOT, ".", first)])
        if before == "FROM"
        else None
    )


def _assigning_arm(span: TokenSpan, before: str, context: Context) -> Change:
    """MySQL's `THEN @last := day`, which sqlglot takes only in brackets."""
    if span.word(2) != ":=":
        return None
    size = span.find(("WHEN", "ELSE", "END"), 1)
    return size, [span.token(), *in_brackets([span[1:size]], span.token(1), span.token(size - 1))]


def _sel(span: TokenSpan, before: str, context: Context) -> Change:
    return (1, [new_token(TokenType.SELECT, "SELECT", span.token())]) if before != "AS" else None


_RULES: dict[str, Callable[[TokenSpan, str, Context], Change]] = {
    "IDENTIFIER": _identifier,
    "TABLE": _identifier,
    "STREAM": _stream,
    "WATERMARK": _watermark,
    "OPENROWSET": _openrowset,
    "APPLY": _apply,
    "FROM": _nested_change,
    "JOIN": _table_function,
    **dict.fromkeys(arguments.KEPT_ARGUMENTS.keys() - {"FORMAT"}, arguments.lossy_call),
    "!": _comparison,
    **dict.fromkeys(("&", "&&", ":"), _substitution),
    **dict.fromkeys(arguments.DATE_FUNCTIONS, arguments.date_call),
}
_FAMILY_RULES = {
    "tsql": {
        **_RULES,
        **dict.fromkeys("<>", _comparison),
        **dict.fromkeys(("OPTION", "WITH"), _hint),
        ".": _method,
        **dict.fromkeys(("MATCH", "UPDATE"), _no_columns),
        "FROM": _tsql_from,
        "::": _system_function,
        "FORMAT": arguments.lossy_call,
    },
    "mysql": {**_RULES, **dict.fromkeys(("THEN", "ELSE"), _assigning_arm)},
    "oracle": {**_RULES, **dict.fromkeys("<>", _comparison)},
    "teradata": {**_RULES, "SEL": _sel, "(": _phrase},
}


def rewrite_tokens(span: TokenSpan, context: Context) -> list[Token]:
    words, tokens = span.words, span.tokens
    rules = _FAMILY_RULES.get(context.dialect.family, _RULES)
    result: list[Token] = []
    done = 0
    for position in compress(count(), map(rules.__contains__, words)):
        before = words[position - 1] if position else ""
        if position >= done and (change := rules[words[position]](span[position:], before, context)):
            result += tokens[done:position]
            for part in change[1]:
                result += rewrite_tokens(part, context) if isinstance(part, TokenSpan) else [part]
            done = position + change[0]
    return result + tokens[done:] if done else tokens
