"""KQL text as tokens, in which a pair of brackets is one token that holds the others. Any text can be read so."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import Final, Literal, NamedTuple

from msgspec.structs import replace

from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN
from lineage_widget.model.spans import SourceSpan

_TOKEN = re.compile(
    rf"""//[^\n]*|(?<!\S)/\*(?s:.*?)(?:\*/|\Z)
    |(?P<string>[hH]?(?:```(?s:.*?)```|~~~(?s:.*?)~~~|@"(?:[^"\n]|"")*"|@'(?:[^'\n]|'')*'
        |"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'))
    |(?P<word>(?:{PLACEHOLDER_PATTERN}|[^\W\d]|\$)(?:{PLACEHOLDER_PATTERN}|\w)*)
    |(?P<number>\d\w*(?:\.\d\w*)*)
    |(?P<mark>![a-z_]+~?|<\||==|=~|=>|!=|!~|<=|>=|<>|\.\.|\S)""",
    re.VERBOSE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
#: No bracket stays open past the start of such a command.
_COMMAND = re.compile(r"\.(?:create|alter|set|append|drop|ingest|export|show|execute|delete)[\s-]")
#: The statements that only prepare for a query.
PRELUDES: Final = ("let", "set", "declare", "restrict", "alias")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_MOST_NESTING = 60
_LONGEST_TEXT = 4000


class Source:
    """A text that starts at `at`. One that `is_flat` lies on a single line of its file, as inside JSON."""

    def __init__(self, text: str, at: SourceSpan, *, is_flat: bool = False) -> None:
        self.text, self.at, self.is_flat = text, at, is_flat

    @cached_property
    def _breaks(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def span(self, start: int, end: int) -> SourceSpan:
        if self.is_flat:
            return self.at
        first, last = (self.at.line + bisect_left(self._breaks, offset) for offset in (start, end))
        return replace(self.at, line=first, end_line=last)


class Token(NamedTuple):
    kind: Literal["word", "string", "number", "mark", "group"]
    #: Of a group, its opening bracket.
    text: str
    start: int
    end: int
    source: Source
    inner: "tuple[Token, ...]" = ()


Tokens = Sequence[Token]


class Chunk(NamedTuple):
    """One command, or one query with its `let` statements."""

    tokens: Tokens
    #: Its brackets or quotes do not match.
    is_broken: bool


def chunks(source: Source, *, is_one_query: bool = False) -> Iterator[Chunk]:
    """The parts of a script. A command starts a line with a dot, and a blank line ends a query, as in the editor."""
    tokens, flaws = _nest(source)
    cuts, statement = [], word_at(tokens, 0)
    for at in range(1, len(tokens)):
        before, token = tokens[at - 1 : at + 1]
        is_cut = _starts_chunk(before, token, is_one_query or (before.text == ";" and statement in PRELUDES))
        cuts += [at] * is_cut
        statement = token.text if is_cut or before.text in (";", "<|") else statement
    for first, end in zip([0, *cuts], [*cuts, len(tokens)], strict=True):
        if own := tokens[first:end]:
            yield Chunk(own, bisect_left(flaws, own[0].start) < bisect_left(flaws, own[-1].end))


def tokens_of(source: Source) -> Tokens:
    return _nest(source)[0]


def _starts_chunk(before: Token, token: Token, is_unfinished: bool) -> bool:
    between = token.source.text[before.end : token.start]
    if token.text == ".":
        is_apart = "\n" in between or before.text == "<|"
        return between.endswith("\n") or (is_apart and bool(_COMMAND.match(token.source.text, token.start)))
    is_unfinished |= before.kind == "mark" and before.text not in ("*", ";")
    goes_on = token.kind in ("mark", "string") or token.text in ("{", "by", "on", "and", "or")
    return not (is_unfinished or goes_on) and bool(_BLANK_LINE.search(between))


def _nest(source: Source) -> tuple[list[Token], list[int]]:
    """The tokens, and where a bracket or quote has no partner."""
    text, flaws = source.text, []
    tokens: list[Token] = []
    opened: list[tuple[Token, list[Token]]] = []

    def close(end: int) -> list[Token]:
        opener, outer = opened.pop()
        outer.append(opener._replace(kind="group", end=end, inner=tuple(tokens)))
        return outer

    def close_all() -> None:
        nonlocal tokens
        while opened:
            flaws.append(opened[-1][0].start)
            tokens = close((tokens or opened[-1][:1])[-1].end)

    for found in _TOKEN.finditer(text):
        if found.lastgroup is None:
            continue
        word, start = found[0], found.start()
        token = Token(found.lastgroup, word, start, found.end(), source)  # type: ignore[arg-type]
        if word == "." and text[start - 1 : start] == "\n" and _COMMAND.match(text, start):
            close_all()
        if word in _CLOSERS and len(opened) < _MOST_NESTING:
            opened.append((token, tokens))
            tokens = []
        elif opened and word == _CLOSERS[opened[-1][0].text]:
            tokens = close(token.end)
        else:
            flaws += [start] * (word in ("(", ")", "[", "]", "{", "}", '"', "'"))
            tokens.append(token)
    close_all()
    return tokens, sorted(flaws)


def split(tokens: Tokens, mark: str = ",") -> list[Tokens]:
    """The parts between the marks, less the empty ones."""
    cuts = [at for at, token in enumerate(tokens) if token.text == mark]
    return [
        tokens[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(tokens)], strict=True) if end > start + 1
    ]


def cut(tokens: Tokens, *words: str) -> tuple[Tokens, Tokens]:
    """What stands before the first of these words, and what follows it. A field of that name is not the word."""
    for at, token in enumerate(tokens):
        if token.text in words and word_at(tokens, at - 1) != ".":
            return tokens[:at], tokens[at + 1 :]
    return tokens, ()


def word_at(tokens: Tokens, at: int) -> str:
    return tokens[at].text if 0 <= at < len(tokens) else ""


def group_in(tokens: Tokens, bracket: str = "(") -> Tokens:
    """What the first such pair of brackets holds."""
    return next((token.inner for token in tokens if token.text == bracket), ())


def take_keyword(tokens: Tokens) -> tuple[str, Tokens]:
    """A word that may have hyphens, such as `project-away`, and the rest."""
    end = 1
    while word_at(tokens, end) == "-" and end + 1 < len(tokens) and tokens[end - 1].end + 1 == tokens[end + 1].start:
        end += 2
    return "".join(token.text for token in tokens[:end]), tokens[end:]


def take_options(tokens: Tokens, names: Container[str]) -> tuple[dict[str, str], Tokens]:
    """The leading options of these names, such as `kind=inner`, and the rest. Hints are passed over."""
    options: dict[str, str] = {}
    while True:
        size = 3 if (word_at(tokens, 0), word_at(tokens, 1)) == ("hint", ".") else 1
        if word_at(tokens, size) != "=" or len(tokens) < size + 2 or not (size > 1 or tokens[0].text in names):
            return options, tokens
        options[tokens[0].text] = name_of(tokens[size + 1]) or string_of(tokens[size + 1 : size + 2]) or ""
        tokens = tokens[size + 2 :]


def name_of(token: Token) -> str:
    """The name that `a` or `['a b']` spells, or else nothing."""
    return token.text if token.kind == "word" else (string_of(token.inner) or "") if token.text == "[" else ""


def string_of(tokens: Tokens) -> str | None:
    """The value of string literals that follow each other. None for anything else."""
    if not tokens or any(token.kind != "string" for token in tokens):
        return None
    return "".join(_unquote(token.text.lstrip("hH")) for token in tokens)


def _unquote(text: str) -> str:
    if text[0] in "`~":
        return text[3:-3]
    if text[0] == "@":
        return text[2:-1].replace(text[1] * 2, text[1])
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text[1:-1])


def span_of(tokens: Tokens) -> SourceSpan:
    return tokens[0].source.span(tokens[0].start, tokens[-1].end) if tokens else SourceSpan()


def raw_text(tokens: Tokens) -> str:
    return tokens[0].source.text[tokens[0].start : tokens[-1].end] if tokens else ""


def one_line(tokens: Tokens) -> tuple[str, dict[int, int]]:
    """The text without comments, line breaks and `h'hidden'` literals, and where in it each offset of the source is."""
    if not tokens:
        return "", {}
    text, offsets, last = "", dict[int, int](), tokens[0].start
    for found in _TOKEN.finditer(tokens[0].source.text, tokens[0].start, tokens[-1].end):
        if len(text) > _LONGEST_TEXT:
            return text + " …", offsets
        if found.lastgroup:
            text += " " * (found.start() > last)
            offsets[found.start()] = len(text)
            text += "h'***'" if found["string"] and found[0][0] in "hH" else found[0].replace("\n", " ")
            offsets[-found.end()], last = len(text), found.end()
    return text, offsets
