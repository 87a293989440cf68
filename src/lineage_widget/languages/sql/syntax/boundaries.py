"""Where a statement ends, with or without a semicolon."""

from lineage_widget.languages.sql.syntax.span import TokenSpan, is_name

_CHANGES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
_TSQL_STARTS = _CHANGES | {
    "SELECT", "WITH", "CREATE", "ALTER", "DROP", "TRUNCATE", "DECLARE", "SET", "IF", "ELSE", "WHILE", "BEGIN", "END",
    "EXEC", "EXECUTE", "PRINT", "RETURN", "RAISERROR", "THROW", "USE", "OPEN", "CLOSE", "FETCH", "DEALLOCATE", "COMMIT",
    "ROLLBACK", "SAVE", "GOTO", "BREAK", "CONTINUE", "GRANT", "DENY", "REVOKE", "BULK", "WAITFOR", "DBCC",
    "UPDATE STATISTICS", "COPY",
}  # fmt: skip
#: A statement cannot end before one of these words: WITH needs its verb, INSERT its rows, and so on.
_NEEDS = {
    "WITH": (*_CHANGES, "SELECT", "FROM"),
    "INSERT": ("SELECT", "VALUES", "EXEC", "EXECUTE"),
    "UPDATE": ("SET",),
    **dict.fromkeys(("GRANT", "DENY", "REVOKE"), ("TO", "FROM")),
}
#: Elsewhere a missing semicolon is a slip, so only a line that can mean nothing else starts a statement.
_PLAIN_STARTS = {
    "CREATE": ("TABLE", "VIEW", "OR", "TEMP", "TEMPORARY", "MATERIALIZED", "EXTERNAL", "PROCEDURE"),
    "INSERT": ("INTO", "OVERWRITE"),
    "MERGE": ("INTO",),
    "DELETE": ("FROM",),
    "DROP": ("TABLE", "VIEW"),
    "TRUNCATE": ("TABLE",),
    "ALTER": ("TABLE",),
    "UPDATE": (),
}
_CONTINUING = frozenset(
    {"UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "FOR", "THEN", "OR", "BULK", ",", "INSTEAD", "ALSO", "AFTER",
     "BEFORE"}
)  # fmt: skip
_OBJECTS = frozenset(
    {"TABLE", "VIEW", "PROC", "PROCEDURE", "FUNCTION", "INDEX", "SCHEMA", "TRIGGER", "DATABASE", "COLUMN", "CONSTRAINT",
     "SEQUENCE", "SYNONYM", "TYPE", "USER", "ROLE"}
)  # fmt: skip
#: No other word can end a statement or complete it.
_BOUNDARY_WORDS = _TSQL_STARTS | {*_PLAIN_STARTS, ";", "GO", "/", ":", "FROM", "VALUES", "TO"}


def is_batch_end(span: TokenSpan, position: int = 0) -> bool:
    """A `GO` or `/` on a line of its own."""
    word = span.word(position)
    if word not in ("GO", "/") or not span.text.starts_line(span.lo + position):
        return False
    following = position + 1 + (word == "GO" and span.word(position + 1).isdigit())
    if following >= len(span) or span.word(following) == ";":
        return True
    # A lone `/` may also be a division that is spread over lines.
    is_clear = word == "GO" or span.word(position - 1) in ("", ";", "END") or span.word(following) in _TSQL_STARTS
    return is_clear and span.text.starts_line(span.lo + following)


def statement_length(span: TokenSpan, tsql: bool) -> int:
    """The number of tokens in the statement at the front of the span. It is at least one."""
    verb = span.word()
    waiting = verb in _NEEDS
    starts = _TSQL_STARTS if tsql else _PLAIN_STARTS.keys()
    for position, word in span.top(span.after()):
        if word not in _BOUNDARY_WORDS:
            continue
        if word == ";" or (word in ("GO", "/") and (tsql or word == "/") and is_batch_end(span, position)):
            return position
        if waiting and word in _NEEDS[verb]:
            waiting = verb == "WITH" and word in ("INSERT", "UPDATE")
            verb = word if verb == "WITH" else verb
        elif word in starts:
            if _starts_tsql(span, position, verb, waiting) if tsql else _starts_plain(span, position, verb):
                return position
            if word == "WITH" and not waiting and span[position:].is_cte():  # CREATE VIEW v AS WITH ...
                verb, waiting = word, True
        elif tsql and word == ":" and position > 1 and is_name(span.word(position - 1)):
            return position - 1
    return len(span)


def _starts_plain(span: TokenSpan, position: int, verb: str) -> bool:
    word = span.word(position)
    if word == "UPDATE":  # That of a conflict clause, a MERGE or a foreign key names no table before its SET.
        head = span[position + 1 : position + 10]
        name = head.take_until("SET")
        fits = bool(name and head) and all(part == "." or is_name(part) for part in name.words) and not name.has("ON")
    else:
        fits = span.word(position + 1) in _PLAIN_STARTS[word]
    is_apart = fits and span.text.starts_line(span.lo + position) and span.word(position - 1) not in _CONTINUING
    return is_apart and verb not in ("FROM", "EXPLAIN", "GRANT", "REVOKE", "SHOW")


def _starts_tsql(span: TokenSpan, position: int, verb: str, waiting: bool) -> bool:
    word, before, following = span.word(position), span.word(position - 1), span.word(position + 1)
    if waiting and verb in ("GRANT", "DENY", "REVOKE"):
        return False
    if before in _CONTINUING:
        # `CONSTRAINT ALL` ends an ALTER TABLE; after UNION only a query can follow.
        return before == "ALL" and word != "WITH" and span.word(position - 2) != "UNION"
    match word:
        case "WITH":
            return span[position:].is_cte() and not waiting
        case "SET":
            return before not in ("UPDATE", "DELETE") or following.startswith("@")
        case "UPDATE" | "DELETE":
            return following not in ("(", "CASCADE", "NO") and not (before == "ON" and following == "SET")
        case "MERGE":
            return following != "JOIN"
        case "IF":
            return before not in _OBJECTS or verb not in ("DROP", "CREATE", "ALTER")
        case "FETCH":
            return before not in ("ROW", "ROWS")
        case "ALTER" | "DROP":
            return following not in ("COLUMN", "CONSTRAINT")
        case "COPY":
            return following == "INTO"
    return True
