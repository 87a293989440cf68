"""DQL's tokens. They are cut on demand, because bare SQL inside a chart follows other rules."""

import re
from bisect import bisect_right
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
_SQL_PIECE = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(?:\*/|\Z)|[(){}\[\]]|,(?=\s*\w+\s*=(?!=))""", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Token(NamedTuple):
    #: `text` is a raw string in triple quotes.
    kind: Kind
    source: str
    start: int
    end: int

    @property
    def value(self) -> str:
        if self.kind == "string":
            return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), self.source[1:-1])
        return self.source[3:-3] if self.kind == "text" else self.source


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._at = lru_cache(maxsize=8)(self._cut)  # The parser looks at each token several times.
        self._breaks = [match.start() for match in re.finditer("\n", text)]

    def line(self, offset: int) -> int:
        return bisect_right(self._breaks, offset - 1) + 1

    def peek(self, ahead: int = 0) -> Token:
        token = self._at(self.position)
        for _ in range(ahead):
            token = self._at(token.end)
        return token

    def next(self) -> Token:
        token = self.peek()
        self.position = token.end
        return token

    def take(self, source: str) -> bool:
        """Step over the next token if it is this one."""
        if found := self.peek().source == source:
            self.next()
        return found

    def sql(self, *, has_options: bool) -> Token | None:
        """Bare SQL, up to the bracket that closes it or an outermost `, name =`. None if neither comes."""
        start, depth = self.peek().start, 0
        for match in _SQL_PIECE.finditer(self.text, start):
            depth += (match[0] in "({[") - (match[0] in ")}]")
            if depth < 0 or (has_options and depth == 0 and match[0] == ","):
                self.position = match.start()
                return Token("word", self.text[start : match.start()], start, match.start())
        return None

    def _cut(self, position: int) -> Token:
        space = cast(re.Match[str], _SPACE.match(self.text, position))
        match = cast(re.Match[str], _TOKEN.match(self.text, space.end()))
        return Token(cast(Kind, match.lastgroup), match[0], match.start(), match.end())
