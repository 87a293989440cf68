"""What SQL expects at a position, going by the words before it. That tells what an unknown piece there stands for.

In `FROM ${x}` it is a table, in `WHERE a > ${x}` a value, and in `FROM orders ${x}` a clause. Loads no sqlglot.
"""

import re
from typing import Literal

Expected = Literal["statement", "query", "cte", "table", "name", "value", "list", "clause", "unclear"]

COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_KEYWORDS: dict[Expected, str] = {
    "query": "UNION ALL INTERSECT EXCEPT",
    "cte": "WITH",
    "table": "FROM JOIN",
    "name": "AS : INTO TABLE VIEW UPDATE USING EXISTS",
    "value": """SELECT DISTINCT WHERE AND OR NOT ON CASE WHEN THEN ELSE BY HAVING QUALIFY BETWEEN LIKE ILIKE LIMIT
        , ( [ + - * / % = < > |""",
    "list": "IN",
    # Something follows these, but its kind varies, or the word may itself be a column: `ORDER BY date ${limit}`.
    "unclear": """OVERWRITE MERGE DELETE TRUNCATE COPY CLONE TO USE CATALOG SCHEMA DATABASE PROCEDURE FUNCTION CALL EXEC
        EXECUTE STREAM ONLY LOCATION CLUSTER IS RLIKE REGEXP OF SET OFFSET TOP FIRST NEXT ROWS RANGE VALUES INTERVAL
        DATE TIMESTAMP ZONE RETURN DIV MOD OVER APPLY OUTER IF WHILE PRINT COLLATE ESCAPE""",
}
_AFTER = {word: expected for expected, words in _KEYWORDS.items() for word in words.split()}
#: `SELECT {distinct} a`, as against the value and its name in `SELECT {run} run`.
_MODIFIER = re.compile(r"\$?\{\w{0,50}(?:distinct|hint|top|extra|col)\w*\}\s+(?!(?:AS|FROM|INTO)\b)\w", re.IGNORECASE)


def expected_after(word: str, earlier: str = "") -> Expected:
    """What comes after an upper-cased word, which is empty at the start. `earlier` is the word before that one.

    >>> expected_after("JOIN"), expected_after("ORDERS"), expected_after("("), expected_after("(", "FROM")
    ('table', 'clause', 'value', 'query')
    """
    if word in ("", ";"):
        return "statement"
    if word == "(" and earlier in ("AS", "FROM", "JOIN"):
        return "query"
    if word == "*" and earlier in ("SELECT", ".", ","):
        return "clause"
    ends_operand = word[-1].isalnum() or word[-1] in "_'\"`)]}"
    return _AFTER.get(word, "clause" if ends_operand else "unclear")


def is_clause(word: str, earlier: str, source: str, start: int) -> bool:
    """Whether the placeholder at `start`, after these words, can be neither a name nor a value."""
    is_modifier = word == "SELECT" and bool(_MODIFIER.match(source, start))
    return is_modifier or expected_after(word, earlier) in ("clause", "statement")
