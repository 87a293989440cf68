"""The `{{name}}` of Databricks SQL, in the two forms that the SQL engine knows."""

import re

from lineage_widget.model.partial_text import placeholder

_MARKER = re.compile(r"\{\{[ \t]*([^\W\d][\w.]*)[ \t]*\}\}")
_PIECE = re.compile(r"--[^\n]*|'[^']*'|`[^`]*`|\"[^\"]*\"|(?:\{\{[ \t\w.]*\}\}|[\w.])+|\S")
_BEFORE_NAME = frozenset(
    {"FROM", "JOIN", "INTO", "TABLE", "VIEW", "UPDATE", "USING", "USE", "CATALOG", "SCHEMA", "DATABASE", "EXISTS"}
)


def with_known_markers(text: str) -> str:
    """A marker in a name or a string becomes a placeholder. Any other is a value.

    >>> with_known_markers("SELECT * FROM {{ env }}.t JOIN IDENTIFIER({{other}}) WHERE day = {{day}}")
    'SELECT * FROM ${env}.t JOIN IDENTIFIER(:other) WHERE day = :day'
    """
    before = ""

    def convert(piece: re.Match[str]) -> str:
        nonlocal before
        is_name, before = before in _BEFORE_NAME, before if piece[0].startswith("--") else piece[0].upper()
        if (whole := _MARKER.fullmatch(piece[0])) and not is_name:
            return ":" + whole[1].replace(".", "_")
        return _MARKER.sub(lambda found: placeholder(found[1]), piece[0])

    return _PIECE.sub(convert, text) if _MARKER.search(text) else text
