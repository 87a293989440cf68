"""Keep simple select items and imports from the parser, which spends most of its time on them.

Each run of such items becomes one name, and each item is noted with its *form*: one character for each token, with
all names, all numbers and all strings alike. `o.net + COALESCE(o.tax, 0) AS gross` and `x.a + COALESCE(y.b, 1) AS c`
have one form, which `query/forms.py` parses once.

An *import* is a CTE such as `orders AS (SELECT * FROM raw.orders)`. Those that open a query are left out of it.
"""

import re
from functools import lru_cache
from itertools import repeat
from operator import attrgetter

from sqlglot.tokenizer_core import Token, TokenType

from lineage_widget.languages.sql.dialects import NO_TABLES
from lineage_widget.languages.sql.syntax.query_text import AFTER_ITEMS, ImportCte, QueryText, SimpleItem
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.languages.sql.syntax.tokens import NAME, Tokens, new_token

#: No function here gives a name among its arguments a meaning of its own, as DATEDIFF does to `day`.
_FUNCTIONS = """ABS AVG CAST CEIL COALESCE CONCAT COUNT DENSE_RANK FLOOR GREATEST IFNULL LAG LEAD LEAST LENGTH LOWER
    LTRIM MAX MD5 MIN NULLIF NVL RANK REPLACE ROUND ROW_NUMBER RTRIM SUM TRIM TRY_CAST UPPER"""
_TYPES = """BIGINT BOOLEAN CHAR DATE DATETIME DECIMAL DOUBLE FLOAT INT INTEGER NUMERIC NVARCHAR SMALLINT STRING TEXT
    TIMESTAMP VARCHAR"""
_OTHERS = "+ - / = < > <= >= <> != || :: CASE WHEN THEN ELSE AND OR NOT IS IN BETWEEN NULL TRUE FALSE OVER ASC DESC"
_LISTED = [*f"{_FUNCTIONS} {_TYPES} {_OTHERS}".split(), "PARTITION BY", "ORDER BY"]
_OF_WORDS = {word: chr(0x100 + number) for number, word in enumerate(_LISTED)} | {
    ".": ".", ",": ",", "(": "(", ")": ")", "*": "*", "AS": "A", "END": "E", "DISTINCT": "D", "FROM": "F",
    "SELECT": "S", "JOIN": "J",
}  # fmt: skip
_OF_TYPES = {TokenType.VAR: "n", TokenType.IDENTIFIER: "n", TokenType.NUMBER: "0", TokenType.STRING: "s"}
#: The word that each character of a form stands for.
WORDS = {symbol: word for word, symbol in _OF_WORDS.items()} | {"n": "c", "0": "0", "s": "'s'"}

_ATOMS = r"n0s.*ADE\u0100-\u01ff"
_BRACKETS = rf"\([{_ATOMS},]*(?:\([{_ATOMS},]*(?:\([{_ATOMS},]*\)[{_ATOMS},]*)*\)[{_ATOMS},]*)*\)"
_ITEM = re.compile(rf"[{_ATOMS}]*(?:{_BRACKETS}[{_ATOMS}]*)*(?=[,F])")
#: A column, or a formula with an alias.
_NAMED = re.compile(r"n(?:\.n)?|[^*D].*A[n\u0100-\u01ff]")
#: An operand after an operand is an alias or a keyword that we do not know. A bracket after a name is a call.
_UNKNOWN = re.compile(r"[n0sE)][n0s]|[n0s]\(")
#: A SELECT, a bracket that may hold a CTE or a table, and any other bracket.
_LANDMARK = re.compile(r"S|(?<=[AFJ])(?<!DF)(\()|\(")
_IMPORT = re.compile(r"nA\(S\*Fn(?:\.n){0,2}\)(?=,n|S)")
_ENDS = AFTER_ITEMS | {","}
_LONGEST_FORM = 60
_TYPE = attrgetter("token_type")


@lru_cache(maxsize=10_000)
def _is_simple(form: str) -> bool:
    return len(form) <= _LONGEST_FORM and bool(_NAMED.fullmatch(form)) and not _UNKNOWN.search(form)


def _imports(form: str, tokens: list[Token]) -> tuple[list[ImportCte], int]:
    """The imports after the WITH, and the position of the CTE or SELECT that follows them."""
    imports, position = [], 1
    while match := _IMPORT.match(form, position):
        name, table = tokens[position].text, tokens[position + 6 : match.end() - 1 : 2]
        names = [name, *(token.text for token in table)]
        if not all(map(str.isidentifier, names)) or ".".join(names[1:]).lower() in NO_TABLES:
            break
        imports.append(ImportCte(name, table))
        position = match.end() + (form[match.end()] == ",")
    return imports, position


def abridge_query(query: TokenSpan) -> QueryText | None:
    """The query for the parser, with what was taken out of it. Subqueries in expressions stay whole."""
    text, offset = query.text, query.lo
    tokens, words = query.tokens, query.words
    form = "".join(map(_OF_WORDS.get, words, map(_OF_TYPES.get, map(_TYPE, tokens), repeat("?"))))
    kept: list[Token] = []
    kept_words: list[str] = []
    runs: dict[str, list[SimpleItem]] = {}
    position = done = 0
    imports, end = _imports(form, tokens) if query.word() == "WITH" else ([], 0)
    if imports:
        position = done = end
        if form[end] != "S":
            kept, kept_words = tokens[:1], words[:1]
    while landmark := _LANDMARK.search(form, position):
        position = landmark.end()
        if landmark[0] == "(":
            position = position if landmark[1] else query.after(position - 1)
            continue
        run: list[SimpleItem] = []
        while True:
            if (item := _ITEM.match(form, position)) and _is_simple(item[0]):
                if not run:
                    runs[name := f"\0{len(runs)}"] = run
                    kept += (*tokens[done:position], new_token(TokenType.IDENTIFIER, name, tokens[position]))
                    kept_words += (*words[done:position], NAME)
                run.append((item[0], offset + position))
                position = done = item.end()
            else:
                position, run = query.find(_ENDS, position), []
            if not form.startswith(",", position):
                break
            position += 1
    if not done:
        return None
    short = Tokens(text.source, kept + tokens[done:], text.at, kept_words + words[done:])
    return QueryText(TokenSpan(short), text, runs, imports)
