"""What can be told from the text of a formula or a predicate."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import Final

from lineage_widget.model.records import ColumnEdge

_COPIES: Final = frozenset({"star", "direct", "renamed"})
_PART = r"""(?:[^\W\d][\w$]*|"[^"]+"|`[^`]+`|\[[^\]]+\])"""
_NAME = rf"{_PART}(?:\.{_PART})*"
_TYPE = r"\w[\w ]*(?:\([\w, ]*\))?"
_CAST = re.compile(rf"(?is)(?:try_|safe_)?cast ?\((.+) as {_TYPE} ?\)|(.+?) ?:: ?\w+ ?(?:\([\w, ]*\))?|\((.+)\)")
_QUALIFIER = re.compile(r"('[^']*')|\b[^\W\d]\w*\.(?=[^\W\d])")
_LITERAL = re.compile(r"'[^']*'|\b\d+(?:\.\d+)?\b")
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|\w+|\S""")
_KEYS = re.compile(rf"(?i)using ?\(.*|[( ]*{_PART}\.{_NAME} ?(?:==?|<=>) ?{_PART}\.{_NAME}[) ]*")
_COMPARED = re.compile(r"(?i)\b([^\W\d]\w*)\.(?:(?! and | or )[^=<>']){1,60}[=<>]+ ?(?:\w*\()*([^\W\d]\w*)\.")
_ALWAYS = re.compile(r"(?i)true|1 ?= ?1")


def one_line(text: str) -> str:
    return " ".join(text.split())


def tokens(text: str) -> tuple[str, ...]:
    """The same for all spacings and letter cases outside quotes."""
    return tuple(token if token[0] in "'\"" else token.lower() for token in _TOKEN.findall(text))


def is_copy(edge: ColumnEdge) -> bool:
    """Whether the value arrives as it left, or only in another type."""
    return edge.transform in _COPIES or (edge.transform == "derived" and is_cast(edge.expression or ""))


@lru_cache(maxsize=4096)
def is_cast(formula: str) -> bool:
    """Whether it is nothing but casts around one column.

    >>> [is_cast(text) for text in ("CAST(o.paid AS numeric(9, 2))", "paid::int", "CAST(paid / 2 AS int)")]
    [True, True, False]
    """
    text = whole = one_line(formula)
    while found := _CAST.fullmatch(text):
        text = found[found.lastindex or 0].strip()
    return text != whole and re.fullmatch(_NAME, text) is not None


def cast_type(cast: str) -> str:
    """
    >>> cast_type("CAST(paid AS Numeric(9, 2))"), cast_type("paid::int")
    ('numeric(9, 2)', 'int')
    """
    text = re.split(r" as |::", one_line(cast).lower())[-1].strip()
    return text[: len(text) - (text.count(")") - text.count("("))].strip()


def joins_tables(predicate: str) -> bool:
    """Whether it compares a column of one table with a column of another."""
    return any(found[1].lower() != found[2].lower() for found in _COMPARED.finditer(predicate))


def unqualified(formula: str) -> tuple[str, ...]:
    """The same for two formulas that differ only in their tables' aliases."""
    return tokens(_QUALIFIER.sub(lambda found: found[1] or "", formula))


def outline(formula: str) -> tuple[str, ...]:
    """The same for two formulas that differ only in their aliases and constants, as the columns of a pivot do."""
    return unqualified(_LITERAL.sub("0", formula))


def _unwrapped(text: str) -> str:
    """Without a pair of brackets around all of it."""
    depths = list(accumulate((token == "(") - (token == ")") for token in _TOKEN.findall(text)))
    return text[1:-1].strip() if len(depths) > 2 and all(depths[:-1]) and not depths[-1] else text


@lru_cache(maxsize=4096)
def without_keys(predicate: str) -> str:
    """A predicate without the parts that only match keys between tables.

    >>> without_keys("o.id = p.order_id AND p.day BETWEEN 1 AND 5 AND (a.x = b.x OR late)")
    'p.day BETWEEN 1 AND 5 AND (a.x = b.x OR late)'
    """
    text = _unwrapped(one_line(predicate))
    parts, start, depth, joiner = [], 0, 0, "AND"
    for token in _TOKEN.finditer(text):
        word = token[0].lower()
        depth += (word in ("(", "case")) - (word in (")", "end"))
        if word == "or" and not depth:
            return text
        if word == "and" and not depth:
            parts.append(text[start : token.start()].strip())
            start, joiner = token.end(), token[0]
    parts.append(text[start:].strip())
    return f" {joiner} ".join(part for part in parts if not (_KEYS.fullmatch(part) or _ALWAYS.fullmatch(part)))
