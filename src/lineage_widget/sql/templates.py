"""SQL that Python code fills in: the `{fields}` of `str.format`, and placeholders that stand for whole clauses."""

import re
from collections.abc import Callable, Container
from hashlib import blake2b

from lineage_widget.plan.operators import At
from lineage_widget.sql.syntax.placeholders import PLACEHOLDER
from lineage_widget.unit import UnitBuilder

COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_FIELD = re.compile(r"(?<![$&{])(?<!\\\w)\{([^\W\d][\w.]*)\}(?!\})")
_PIECE = re.compile(
    rf"""(?P<comment>{COMMENT})|'[^']*'|(?P<name>`[^`\n]*`|"[^"\n]*"|(?:[\w.$&\\]|\{{[\w.:*-]*\}})+)|\S""", re.DOTALL
)
#: A field that the script fills in itself, as in `REPLACE(query, '{table}', name)`.
_REPLACED = re.compile(r""",\s*['"]\{([\w.]+)\}['"]\s*,""")
#: What a name or a value follows. After any other word, a placeholder stands for a clause.
_LEADING = frozenset(
    """FROM JOIN INTO TABLE VIEW UPDATE USING EXISTS OVERWRITE MERGE DELETE TRUNCATE COPY CLONE TO USE CATALOG SCHEMA
    DATABASE PROCEDURE FUNCTION CALL EXEC EXECUTE STREAM ONLY LOCATION CLUSTER WITH SELECT DISTINCT ALL WHERE AND OR NOT
    ON BY HAVING QUALIFY CASE WHEN THEN ELSE IN IS LIKE ILIKE RLIKE REGEXP BETWEEN AS OF SET LIMIT OFFSET TOP FIRST NEXT
    ROWS RANGE VALUES INTERVAL DATE TIMESTAMP ZONE RETURN DIV MOD OVER UNION EXCEPT INTERSECT APPLY
    OUTER""".split()  # noqa: SIM905
)
#: `SELECT {distinct} a`, as against the value and its name in `SELECT {run} run`.
_BEFORE_COLUMNS = re.compile(r"\$?\{\w{0,50}(?:distinct|hint|top|extra|col)\w*\}\s+(?!(?:AS|FROM|INTO)\b)\w", re.I)


def with_placeholders(text: str, given: Container[str], unit: UnitBuilder) -> str:
    """A file's text with each `{field}` as `${field}`. Strings are left alone, since `'{a}'` is also an array.

    A field that stands for a clause and is not `given` is left out, with a warning.
    """
    if "{" not in text or not _FIELD.search(text):
        return text
    own = set(_REPLACED.findall(text)) if "replace" in text.lower() else set()
    line, counted = 1, 0

    def changed(piece: re.Match[str], is_clause: bool) -> str:
        nonlocal line, counted
        field = _FIELD.fullmatch(piece[0]) if is_clause else None
        if field and field[1].lower() not in given and field[1] not in own:
            line, counted = line + text.count("\n", counted, piece.start()), piece.start()
            warn_untraced(unit, field[1], At(line))
            return ""
        if not piece["name"]:
            return piece[0]
        return _FIELD.sub(lambda one: one[0] if one[1] in own else f"${one[0]}", piece[0])

    return _rewritten(text, changed)


def without_clauses(text: str, is_unknown: Callable[[str], bool], unit: UnitBuilder, at: At) -> str:
    """A text that code has put together, less each unknown clause of a query. Each gives a warning."""
    is_query = False

    def changed(piece: re.Match[str], is_clause: bool) -> str:
        nonlocal is_query
        is_query = piece[0] != ";" and (is_query or piece[0].upper() == "SELECT")
        found = PLACEHOLDER.fullmatch(piece[0]) if is_query and is_clause else None
        if not (found and is_unknown(found[1])):
            return piece[0]
        warn_untraced(unit, found[1], at)
        return ""

    return _rewritten(text, changed) if "${" in text else text


def _rewritten(text: str, changed: Callable[[re.Match[str], bool], str]) -> str:
    """`changed` gets each piece of the text, and whether a name or a value would be out of place there."""
    last = ";"

    def rewrite(piece: re.Match[str]) -> str:
        nonlocal last
        if piece["comment"]:
            return piece[0]
        follows_operand = (last[-1].isalnum() or last[-1] in "_'\"`)]};") and last not in _LEADING
        leads_column = last == "SELECT" and bool(_BEFORE_COLUMNS.match(text, piece.start()))
        last = piece[0].upper()
        return changed(piece, follows_operand or leads_column)

    return _PIECE.sub(rewrite, text)


def warn_untraced(unit: UnitBuilder, name: str, at: At) -> None:
    """Of a placeholder that stands for a clause or for columns."""
    message = f"The SQL that {name!r} stands for is not traced. Settle it with params={{{name!r}: ...}}."
    unit.warn("unresolved-parameter", message, at)


def text_key(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()
