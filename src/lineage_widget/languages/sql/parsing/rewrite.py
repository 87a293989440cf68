"""Syntax that sqlglot rejects or misreads, rewritten on tokens into something with the same lineage.

A rule is keyed by the word that it starts at. It gets the tokens from there on and the word before, and gives a Change.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, count

from sqlglot.tokenizer_core import Token, TokenType

from lineage_widget.languages.sql.context import Context
from lineage_widget.languages.sql.parsing import arguments
from lineage_widget.languages.sql.parsing.arguments import Change, with_commas, with_tables_as_queries
from lineage_widget.languages.sql.parsing.strings import texts_of
from lineage_widget.languages.sql.syntax.definitions import in_data_source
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
_PUNCTUATION = {"*": "STAR", ",": "COMMA", ".": "DOT", "(": "L_PAREN", ")": "R_PAREN"}


def _identifier(span: TokenSpan, before: str, context: Context) -> Change:
    """`IDENTIFIER(:catalog || '.sales.orders')`, and Snowflake's `TABLE('sales.orders')`, as the plain name."""
    if span.word(1) != "(" or (span.word() == "TABLE" and span.word(2) not in (STRING, ":", "$")):
        return None
    return _name(span[: span.after(1)], escape_placeholders(texts_of(span[1 : span.after(1)], context)[0]).split("."))


def _name(old: TokenSpan, parts: Sequence[str]) -> Change:
    """A dotted name in the place of the old tokens."""
    texts = (escape_placeholders(part).strip('`"[]') for part in parts)
    names = (new_token(TokenType.IDENTIFIER, text, old.token(), old.token(len(old) - 1)) for text in texts)
    return len(old), [token for name in names for token in (new_token(TokenType.DOT, ".", name), name)][1:]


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
    return _name(span[:size], parts)


def _stream(span: TokenSpan, before: str, context: Context) -> Change:
    if before not in _BEFORE_TABLE or context.dialect.family not in ("spark", "ansi"):
        return None
    if span.word(1) == "(":
        return span.after(1), [span.inside(1)]
    # `FROM stream s` is a table with an alias, except in Spark.
    is_plain = len(span) > 1 and span.token(1).token_type in (TokenType.VAR, TokenType.IDENTIFIER)
    is_keyword = is_name(span.word(1)) and span.word(2) in (".", "(")
    return (1, []) if is_keyword or (is_plain and context.dialect.family == "spark") else None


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
    strings = with_commas([new_token(TokenType.STRING, path, first)] for path in in_data_source(paths, span[:size]))
    call = [new_token(TokenType.VAR, "read_files", first), "(", *strings, ")"]
    if not span[size:].starts("WITH", "("):
        return size, call
    names = span.inside(size + 1).split()
    columns = with_commas([new_token(TokenType.IDENTIFIER, name.value(), name.token())] for name in names)
    return span.after(size + 1), ["( SELECT", *columns, "FROM", *call, ")"]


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
    name = new_token(TokenType.VAR, "unnest_nodes", span.token(1))
    return span.after(opening), [span.token(), name, "(", *span[1 : opening - 2].tokens, ")"]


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


def _from(span: TokenSpan, before: str, context: Context) -> Change:
    """A FROM whose first member is T-SQL's `@doc.nodes('/a')`, a stage with options, a statement, or a call."""
    family, is_variable = context.dialect.family, span.word(1).startswith("@")
    if is_variable and family == "tsql" and span.word(2) == ".":
        return _apply(span, before, context)
    if is_variable and family == "snowflake" and span.word(2) == "(":
        return span.after(2), span[:2].tokens
    if span.word(1) == "(" and span.word(2) in ("MERGE", "UPDATE", "DELETE", "INSERT"):
        return span.after(1), [span.token(), new_token(TokenType.IDENTIFIER, CHANGED_ROWS, span.token(2))]
    return _table_function(span, before, context)


def _phrase(span: TokenSpan, before: str, context: Context) -> Change:
    """Teradata's `born (TITLE 'Date of birth')`."""
    return (span.after(), []) if span.word(1) in ("TITLE", "FORMAT") and span.word(2) == STRING else None


def _hint(span: TokenSpan, before: str, context: Context) -> Change:
    """T-SQL's `OPTION (...)` and `WITH (NOLOCK)`. After a call, WITH lists columns."""
    is_hint = span.word(1) == "(" and (span.word() == "OPTION" or before != ")")
    return (span.after(1), []) if is_hint else None


def _no_columns(span: TokenSpan, before: str, context: Context) -> Change:
    """T-SQL's `MATCH(a-(b)->c)` names tables, and a trigger's `UPDATE(a)` asks about the statement."""
    return (span.after(1), ["TRUE"]) if span.word(1) == "(" else None


def _system_function(span: TokenSpan, before: str, context: Context) -> Change:
    """`FROM ::fn_trace_gettable(...)`, the old spelling of `sys.`."""
    return (1, ["sys ."]) if before == "FROM" else None


def _assigning_arm(span: TokenSpan, before: str, context: Context) -> Change:
    """MySQL's `THEN @last := day`, which sqlglot takes only in brackets."""
    if span.word(2) != ":=":
        return None
    size = span.find(("WHEN", "ELSE", "END"), 1)
    return size, [span.token(), "(", span[1:size], ")"]


def _translate(span: TokenSpan, before: str, context: Context) -> Change:
    """`TRANSLATE(name USING NCHAR_CS)` changes a text's character set."""
    argument = span.inside(1)
    return (
        (span.after(1), ["recoded (", argument.take_until("USING"), span.token(span.after(1) - 1)])
        if argument.has("USING")
        else None
    )


def _sel(span: TokenSpan, before: str, context: Context) -> Change:
    return (1, ["SELECT"]) if before != "AS" else None


_RULES: dict[str, Callable[[TokenSpan, str, Context], Change]] = {
    **dict.fromkeys(("IDENTIFIER", "TABLE"), _identifier),
    "STREAM": _stream,
    "TRANSLATE": _translate,
    "WATERMARK": _watermark,
    "OPENROWSET": _openrowset,
    "APPLY": _apply,
    "FROM": _from,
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
            result += tokens[done:position] + build_tokens(change[1], tokens[position], context)
            done = position + change[0]
    return result + tokens[done:] if done else tokens


def build_tokens(pieces: Iterable[Token | TokenSpan | str], start: Token, context: Context) -> list[Token]:
    """Each word of a text stands where the token before it does. In lower case it is a name, and else a keyword."""
    tokens: list[Token] = []
    for piece in pieces:
        if isinstance(piece, str):
            for word in piece.split():
                kind = TokenType.VAR if word.islower() else TokenType[_PUNCTUATION.get(word, word)]
                tokens.append(new_token(kind, word, tokens[-1] if tokens else start))
        else:
            tokens += rewrite_tokens(piece, context) if isinstance(piece, TokenSpan) else [piece]
    return tokens
