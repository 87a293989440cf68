"""SQL files that are templates with `{fields}`, which some program fills in before it sends them."""

import re
from collections.abc import Container
from hashlib import blake2b

from lineage_widget.languages.sql.positions import COMMENT, is_clause
from lineage_widget.languages.sql.syntax.placeholders import warn_untraced
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import UnitBuilder

__all__ = ["COMMENT", "text_key", "with_placeholders"]

_FIELD = re.compile(r"(?<![$&{])(?<!\\\w)\{([^\W\d][\w.]*)\}(?!\})")
_PIECE = re.compile(
    rf"""(?P<comment>{COMMENT})|'[^']*'|(?P<name>`[^`\n]*`|"[^"\n]*"|(?:[\w.$&\\]|\{{[\w.:*-]*\}})+)|\S""", re.DOTALL
)
#: A field that the script fills in itself, as in `REPLACE(query, '{table}', name)`.
_REPLACED = re.compile(r""",\s*['"]\{([\w.]+)\}['"]\s*,""")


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


def text_key(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()
