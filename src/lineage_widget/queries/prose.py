"""Short Markdown texts: headings, lists and code spans. All of a user's text stands in code spans, so it stays text."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Final

from lineage_widget.queries.rows import code_span, truncate

WIDTH: Final = 120
HEADING: Final = "#### "
_SPAN = re.compile(r"(?<!`)(`+)(?!`) ?(.*?) ?(?<!`)\1(?!`)")
_WORD = re.compile(rf"(?:{_SPAN.pattern}|\S)+")
_MARKER = re.compile(r" *(?:- |\d+\. )?")


def name(text: str) -> str:
    """A name is never cut."""
    return code_span(" ".join(text.split()))


def code(text: str, limit: int) -> str:
    """A long text as several spans, between which a line may break."""
    parts = textwrap.wrap(truncate(text, limit), WIDTH - 12, break_on_hyphens=False)
    return " ".join(map(code_span, parts))


def listed(items: Sequence[str], most: int) -> str:
    """
    >>> listed("abc", 3), listed("abcde", 2)
    ('a, b and c', 'a, b and 3 more')
    """
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def wrapped(lines: Iterable[str]) -> Iterator[str]:
    """Lines of at most `WIDTH` characters, unless one name is longer."""
    for text in lines:
        line = marker = found[0] if (found := _MARKER.match(text)) else ""
        for word in _WORD.finditer(text, len(marker)):
            if len(line) + len(word[0]) > WIDTH and len(line) > len(marker):
                yield line.rstrip()
                line = " " * len(marker)
            line += f"{word[0]} "
        yield line.rstrip()


def plain(line: str) -> str:
    return _SPAN.sub(lambda span: span[2], line.removeprefix(HEADING))


def html(line: str) -> str:
    text = _SPAN.sub(lambda span: f"<code>{span[2]}</code>", escape(line.strip()))
    if line.startswith(HEADING):
        return f'<div style="margin-top:.7em"><strong>{text.removeprefix(HEADING)}</strong></div>'
    return f'<div style="padding-left:{len(line) - len(line.lstrip())}ch;min-height:.7em">{text}</div>'
