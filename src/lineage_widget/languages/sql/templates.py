"""SQL that some program fills in before it sends it: `{fields}`, and placeholders that stand for whole clauses.

In `FROM orders ${where}` the placeholder is left out, with a warning, or it would pass for an alias.
"""

import re
from collections.abc import Container

from lineage_widget.languages.sql.positions import COMMENT, is_clause
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER, unescape, warn_untraced
from lineage_widget.languages.sql.syntax.tokens import NAME, STRING, Tokens
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import UnitBuilder

_FIELD = re.compile(r"(?<![$&{])(?<!\\\w)\{([^\W\d][\w.]*)\}(?!\})")
_PIECE = re.compile(
    rf"""(?P<comment>{COMMENT})|'[^']*'|(?P<name>`[^`\n]*`|"[^"\n]*"|(?:[\w.$&\\]|\{{[\w.:*-]*\}})+)|\S""", re.DOTALL
)
#: A field that the script fills in itself, as in `REPLACE(query, '{table}', name)`.
_REPLACED = re.compile(r""",\s*['"]\{([\w.]+)\}['"]\s*,""")
_OPENS = frozenset({"SELECT", "UPDATE", "DELETE", "MERGE"})
#: In T-SQL these start the next statement, with no semicolon before them.
_CLOSES = frozenset({";", "GO", "INSERT", "CREATE", "ALTER", "DROP", "DECLARE", "GRANT", "BACKUP", "RESTORE"})


def with_placeholders(text: str, given: Container[str], unit: UnitBuilder) -> str:
    """A file's text with each `{field}` as `${field}`. Strings are left alone, since `'{a}'` is also an array.

    A field that stands for a clause and is not `given` is left out, with a warning.
    """
    if "{" not in text or not _FIELD.search(text):
        return text
    replaced = set(_REPLACED.findall(text)) if "replace" in text.lower() else set()
    line, counted, words = 1, 0, ("", "")

    def convert(piece: re.Match[str]) -> str:
        nonlocal line, counted, words
        if piece["comment"]:
            return piece[0]
        before, words = words, (piece[0].upper(), words[0])
        field = _FIELD.fullmatch(piece[0]) if is_clause(*before, text, piece.start()) else None
        if field and field[1].lower() not in given and field[1] not in replaced:
            line, counted = line + text.count("\n", counted, piece.start()), piece.start()
            warn_untraced(unit, field[1], SourceSpan(line))
            return ""
        if not piece["name"]:
            return piece[0]
        return _FIELD.sub(lambda match: match[0] if match[1] in replaced else placeholder(match[1]), piece[0])

    return _PIECE.sub(convert, text)


def without_clauses(text: Tokens, unit: UnitBuilder) -> Tokens:
    """The tokens less each placeholder for a clause of a query, with a warning for each."""
    if not PLACEHOLDER.search(text.source):
        return text
    kept = []
    before, earlier, is_query = "", "", False
    for token, word in zip(text.tokens, text.words, strict=True):
        is_query = word in _OPENS or (is_query and word not in _CLOSES)
        found = None if word in (NAME, STRING) else PLACEHOLDER.fullmatch(unescape(token.text))
        is_candidate = is_query and found and is_clause(before, earlier, text.source, token.start)
        # One that qualifies a name anywhere is a table's alias or schema.
        if found and is_candidate and f"{found[0]}." not in text.source:
            warn_untraced(unit, found[1], text.at(token.start))
        else:
            kept.append(token)
            earlier, before = before, NAME if found else unescape(word).rpartition(" ")[2] or NAME
    return Tokens(text.source, kept, text.at) if len(kept) < len(text.tokens) else text
