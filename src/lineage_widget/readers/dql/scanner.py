"""DQL's tokens. They are cut on demand, because bare SQL inside a chart follows other rules."""

import re
from bisect import bisect_left
from functools import lru_cache
from typing import Literal, NamedTuple, cast

Kind = Literal["text", "string", "number", "word", "sign", "unclosed", "end"]

_SPACE = re.compile(r"(?:[\s\u200b\ufeff]+|//[^\n]*)*")
_TOKEN = re.compile(
    r'(?P<text>"""(?s:.*?)""")'
    r"""|(?P<string>"(?!"")(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
    r"""|(?P<unclosed>["'][^\n]*)"""
    r"|(?P<number>-?\d+(?:\.\d+)?(?!\w))|(?P<word>\w+)|(?P<sign>[=!<>]=|.)|(?P<end>)"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Token(NamedTuple):
    #: `text` is a raw string in triple quotes.
    kind: Kind
    source: str
    start: int
    end: int
    line: int

    @property
    def value(self) -> str:
        if self.kind == "string":
            return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), self.source[1:-1])
        return self.source[3:-3] if self.kind == "text" else self.source


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._token_at = lru_cache(maxsize=8)(self._cut)  # The parser looks at each token several times.
        self._breaks = [match.start() for match in re.finditer("\n", text)]

    def peek(self, ahead: int = 0) -> Token:
        token = self._token_at(self.position)
        for _ in range(ahead):
            token = self._token_at(token.end)
        return token

    def next(self) -> Token:
        token = self.peek()
        self.position = token.end
        return token

    def at(self, *sources: str) -> bool:
        return self.peek().source in sources

    def take(self, *sources: str) -> Token | None:
        """Step over the next token if it is one of these."""
        return self.next() if self.at(*sources) else None

    def _cut(self, position: int) -> Token:
        space = cast(re.Match[str], _SPACE.match(self.text, position))
        match = cast(re.Match[str], _TOKEN.match(self.text, space.end()))
        return Token(cast(Kind, match.lastgroup), match[0], *match.span(), bisect_left(self._breaks, match.start()) + 1)
