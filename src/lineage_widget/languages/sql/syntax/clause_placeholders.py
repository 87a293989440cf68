"""Leave out each placeholder that stands for a clause, as in `FROM orders ${where}`, or it would pass for an alias."""

from lineage_widget.languages.sql.positions import is_clause
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER, unescape
from lineage_widget.languages.sql.syntax.tokens import NAME, STRING, Tokens
from lineage_widget.model.spans import SourceSpan

_OPENS = frozenset({"SELECT", "UPDATE", "DELETE", "MERGE"})
#: In T-SQL these start the next statement, with no semicolon before them.
_CLOSES = frozenset({";", "GO", "INSERT", "CREATE", "ALTER", "DROP", "DECLARE", "GRANT", "BACKUP", "RESTORE"})


def without_clauses(text: Tokens) -> tuple[Tokens, list[tuple[str, SourceSpan]]]:
    """The tokens less each placeholder for a clause of a query, and the names and places of those."""
    if not PLACEHOLDER.search(text.source):
        return text, []
    kept, clauses = [], []
    before, earlier, is_query = "", "", False
    for token, word in zip(text.tokens, text.words, strict=True):
        is_query = word in _OPENS or (is_query and word not in _CLOSES)
        found = None if word in (NAME, STRING) else PLACEHOLDER.fullmatch(unescape(token.text))
        is_candidate = is_query and found and is_clause(before, earlier, text.source, token.start)
        # One that qualifies a name anywhere is a table's alias or schema.
        if found and is_candidate and f"{found[0]}." not in text.source:
            clauses.append((found[1], text.at(token.start)))
        else:
            kept.append(token)
            earlier, before = before, NAME if found else unescape(word).rpartition(" ")[2] or NAME
    return Tokens(text.source, kept, text.at) if clauses else text, clauses
