"""SQL that Python code fills in: the `{fields}` of `str.format`."""

import re
from collections.abc import Container
from hashlib import blake2b

from lineage_widget.languages.sql.syntax.clauses import is_clause
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import UnitBuilder

COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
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
    own = set(_REPLACED.findall(text)) if "replace" in text.lower() else set()
    line, counted, last = 1, 0, ";"

    def changed(piece: re.Match[str]) -> str:
        nonlocal line, counted, last
        if piece["comment"]:
            return piece[0]
        before, last = last, piece[0].upper()
        field = _FIELD.fullmatch(piece[0]) if is_clause(before, text, piece.start()) else None
        if field and field[1].lower() not in given and field[1] not in own:
            line, counted = line + text.count("\n", counted, piece.start()), piece.start()
            warn_untraced(unit, field[1], SourceSpan(line))
            return ""
        if not piece["name"]:
            return piece[0]
        return _FIELD.sub(lambda one: one[0] if one[1] in own else f"${one[0]}", piece[0])

    return _PIECE.sub(changed, text)


def warn_untraced(unit: UnitBuilder, name: str, at: SourceSpan) -> None:
    """Of a placeholder that stands for a clause or for columns."""
    message = f"The SQL that {name!r} stands for is not traced. Settle it with params={{{name!r}: ...}}."
    unit.warn("unresolved-parameter", message, at, subject=name)


def text_key(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()
