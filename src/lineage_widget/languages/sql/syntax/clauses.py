"""Tell a placeholder that stands for a clause, as in `FROM orders ${where}`, from one for a name or a value."""

import re

from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER, revealed
from lineage_widget.languages.sql.syntax.tokens import NAME, STRING, Tokens
from lineage_widget.model.spans import SourceSpan

#: What a name or a value follows. After any other word, a placeholder stands for a clause.
_LEADING = frozenset(
    """FROM JOIN INTO TABLE VIEW UPDATE USING EXISTS OVERWRITE MERGE DELETE TRUNCATE COPY CLONE TO USE CATALOG SCHEMA
    DATABASE PROCEDURE FUNCTION CALL EXEC EXECUTE STREAM ONLY LOCATION CLUSTER WITH SELECT DISTINCT ALL WHERE AND OR NOT
    ON BY HAVING QUALIFY CASE WHEN THEN ELSE IN IS LIKE ILIKE RLIKE REGEXP BETWEEN AS OF SET LIMIT OFFSET TOP FIRST NEXT
    ROWS RANGE VALUES INTERVAL DATE TIMESTAMP ZONE RETURN DIV MOD OVER UNION EXCEPT INTERSECT APPLY OUTER IF
    WHILE PRINT COLLATE ESCAPE""".split()  # noqa: SIM905
)
#: `SELECT {distinct} a`, as against the value and its name in `SELECT {run} run`.
_BEFORE_COLUMNS = re.compile(r"\$?\{\w{0,50}(?:distinct|hint|top|extra|col)\w*\}\s+(?!(?:AS|FROM|INTO)\b)\w", re.I)
_OPENS = frozenset({"SELECT", "UPDATE", "DELETE", "MERGE"})
#: In T-SQL these start the next statement, with no semicolon before them.
_CLOSES = frozenset({";", "GO", "INSERT", "CREATE", "ALTER", "DROP", "DECLARE", "GRANT", "BACKUP", "RESTORE"})


def is_clause(before: str, source: str, start: int) -> bool:
    """Whether a name or a value would be out of place at `start`, after the upper-cased word `before`."""
    follows_operand = before[-1].isalnum() or before[-1] in "_'\"`)]};"
    if follows_operand and before not in _LEADING:
        return True
    return before == "SELECT" and bool(_BEFORE_COLUMNS.match(source, start))


def without_clauses(text: Tokens) -> tuple[Tokens, list[tuple[str, SourceSpan]]]:
    """The tokens less each placeholder for a clause of a query, and the names and places of those."""
    if not PLACEHOLDER.search(text.source):
        return text, []
    kept, clauses = [], []
    before, is_query = ";", False
    for token, word in zip(text.tokens, text.words, strict=True):
        is_query = word in _OPENS or (is_query and word not in _CLOSES)
        found = None if word in (NAME, STRING) else PLACEHOLDER.fullmatch(revealed(token.text))
        # One that qualifies a name anywhere is a table's alias or schema.
        if is_query and found and is_clause(before, text.source, token.start) and f"{found[0]}." not in text.source:
            clauses.append((found[1], text.at(token.start)))
        else:
            kept.append(token)
            before = NAME if found else revealed(word).rpartition(" ")[2] or NAME
    return Tokens(text.source, kept, text.at) if clauses else text, clauses
