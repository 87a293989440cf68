"""Take the text of a model apart at its brackets, commas and semicolons, before any of it is SQL."""

import re
from collections.abc import Iterator

from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN

TOKEN = re.compile(
    rf"""(?P<comment>--[^\n]*|/\*.*?\*/|\{{\#.*?\#\}})|(?P<string>@?'(?:[^'\\]|\\.|'')*'|@?'[^']*'|\$\$.*?\$\$)|(?P<quoted>@?"[^"]*"|`[^`]*`)
    |(?P<word>(?:\w|@\{{\w+\}}|@(?=\w)|{PLACEHOLDER_PATTERN})+)|:=|->|\S""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]"}
_LAMBDA = re.compile(r"\s*(\w+|\([\w\s,]*\))\s*->(.*)", re.DOTALL)


def outer_tokens(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """The tokens outside any bracket, with the outermost brackets. One that closes too many is the last."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        depth -= token[0] in (")", "]")
        if depth <= 0 and not token["comment"]:
            yield token
        if depth < 0:
            return
        depth += token[0] in _CLOSERS


def closing(text: str, start: int) -> int:
    """Where the bracket that was opened just before `start` is closed, or else the text's end."""
    depth = 1
    for token in TOKEN.finditer(text, start):
        depth += (token[0] in _CLOSERS) - (token[0] in (")", "]"))
        if not depth:
            return token.start()
    return len(text)


def pieces(text: str, mark: str) -> Iterator[tuple[int, str]]:
    """Each part between the marks that holds anything, with where it starts."""
    cuts = [token.start() for token in outer_tokens(text) if token[0] == mark]
    for start, end in zip([0, *(at + 1 for at in cuts)], [*cuts, len(text)], strict=True):
        if next(outer_tokens(text[start:end]), None):
            yield start, text[start:end]


def bare(text: str) -> str:
    """On one line, without comments."""
    return TOKEN.sub(lambda token: " " if token["comment"] else token[0], text).replace("\n", " ").strip()


def listed(text: str) -> list[str]:
    return [bare(piece) for _, piece in pieces(text, ",")]


def members(text: str) -> list[str]:
    """The entries of `[a, b]`, `ARRAY[a, b]`, `(a, b)` or `a, b`."""
    text = re.sub(r"(?i)^array\s*(?=[\[(])", "", text.strip())
    return listed(text[1:-1] if text[:1] in _CLOSERS and closing(text, 1) == len(text) - 1 else text)


def unquoted(text: str) -> str:
    text = text.strip()
    is_quoted = (found := TOKEN.fullmatch(text)) and (found["string"] or found["quoted"]) and text[0] in "'\"`"
    return text[1:-1].replace(text[0] * 2, text[0]) if is_quoted else text


def literal(value: object) -> str:
    """A value of the configuration as SQL."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if value is None or isinstance(value, int | float):
        return "NULL" if value is None else str(value).upper()
    return "'" + str(value).replace("'", "''").replace("\n", " ") + "'"


def properties(text: str) -> dict[str, str]:
    """`name a.b, kind FULL`, or the same with `=` or `:=`, by lower-cased key."""
    entries = (re.match(r"""(\w+|"[^"]*"|`[^`]*`|'[^']*')\s*(?::?=)?(.*)""", own) for own in listed(text))
    return {unquoted(entry[1]).lower(): entry[2].strip() for entry in entries if entry}


def as_lambda(text: str) -> tuple[list[str], str] | None:
    """The parameters and the body of `x -> x + 1`."""
    found = _LAMBDA.fullmatch(text)
    return (members(found[1]), found[2]) if found else None
