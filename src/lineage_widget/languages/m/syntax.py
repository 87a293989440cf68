"""M text to a tree. Of a type, only the names of its columns are kept."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from lineage_widget.languages.trampoline import Task, finish
from lineage_widget.model.spans import SourceSpan

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*.*?\*/)
    |(?P<unclosed>/\*.*)
    |(?P<quoted>\#"[^"]*(?:""[^"]*)*")
    |(?P<text>(?:\#!)?"[^"]*(?:""[^"]*)*")
    |(?P<number>0[xX][0-9a-fA-F]+|(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<word>\#?[^\W\d]\w*(?:\.\w+)*)
    |(?P<sign>=>|<=|>=|<>|\?\?|\.\.\.?|.)""",
    re.VERBOSE | re.DOTALL,
)
_CODE = "(?:cr|lf|tab|#|(?:000[0-9a-fA-F]|0010)?[0-9a-fA-F]{4})"
_ESCAPE = re.compile(rf"#\(({_CODE}(?:,{_CODE})*)\)")
_ESCAPES = {"cr": "\r", "lf": "\n", "tab": "\t", "#": "#"}
_CONSTANTS = {"null": None, "true": True, "false": False, "...": None}
_KEYWORDS = frozenset({"and", "as", "else", "in", "is", "meta", "or", "otherwise", "shared", "then"})
_OPENERS = frozenset({"each", "type", "let", "if", "try", "error", "not", "-", "+"})
_BINDING = {
    "..": 1, "??": 2, "or": 3, "and": 4, "is": 5, "as": 6, "=": 7, "<>": 7, "<": 8, ">": 8, "<=": 8, ">=": 8,
    "+": 9, "-": 9, "&": 9, "*": 10, "/": 10, "meta": 11,
}  # fmt: skip
_UNARY = 12
#: Each `else if` counts as a level.
MOST_NESTING = 5000
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DESCRIPTIONS = {"end": "the end", "unclosed": "a comment that is never closed", "word": "a name"}


@dataclass(eq=False)
class Code:
    """A query or formula, and where it stands."""

    text: str
    at: SourceSpan
    #: False where the text's lines are not the file's, as inside JSON.
    has_lines: bool = True

    def span(self, start: int, end: int = 0) -> SourceSpan:
        """The lines of the characters from `start` to `end`."""
        if not self.has_lines:
            return self.at
        first, ends = self.at.line, self._line_ends
        return SourceSpan(first + bisect_left(ends, start), 0, self.at.file, end and first + bisect_left(ends, end))

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


class Node(NamedTuple):
    """By `kind`, what `value` and `parts` hold:

    `literal`: the value. `name`: the name. `operator`: its sign; the operands. `list`: the items.
    `record`: the names; their values. `let`: the names; their values, then the result.
    `function`: the parameters; the body. `call`: the function, then its arguments. `field`: the name; the record.
    `fields`: the names; the record. `item`: the list and the key. `if` and `try`: their expressions in order.
    `malformed`: the cause; the whole query.
    `unparsed`: nothing, since it stands for all of a text that is parsed on first use.
    """

    kind: str
    start: int
    end: int
    value: Any = None
    parts: "tuple[Node, ...]" = ()


class Member(NamedTuple):
    """One query of a section, with the record that stands before it."""

    name: str
    start: int
    end: int
    body: Node
    attributes: Node | None


class Malformed(Exception):
    def __init__(self, cause: str, position: int) -> None:
        self._cause, self._position = cause, position

    def within(self, start: int, end: int) -> Node:
        return Node("malformed", self._position, self._position, self._cause, (Node("literal", start, end),))


def tokens(text: str) -> list[Token]:
    matches = (match for match in _TOKEN.finditer(text) if match.lastgroup != "skip")
    return [Token(match.lastgroup or "", match[0], *match.span()) for match in matches]


def parse_expression(text: str) -> Node:
    try:
        return finish(_Parser(text, tokens(text)).whole())
    except Malformed as error:
        return error.within(0, len(text))


def parse_section(text: str) -> tuple[Node | None, list[Member]]:
    """The section's own attributes, and its queries. A fault costs the query that holds it alone."""
    attributes, members = None, []
    groups = groupby(tokens(text), lambda token: token.text == ";")
    for piece in (list(group) for is_separator, group in groups if not is_separator):
        parser, name, own = _Parser(text, piece), "", None
        try:
            own = finish(parser.primary()) if parser.peek() == "[" else None
            if parser.take("section"):
                attributes = own
                continue
            parser.take("shared")
            name = parser.identifier()
            parser.expect("=")
            body = finish(parser.whole())
        except Malformed as error:
            body = error.within(piece[0].start, piece[-1].end)
        first = next((token for token in piece if token.text == "shared"), piece[0])
        members.append(Member(name, first.start, piece[-1].end, body, own))
    return attributes, members


def _literal(token: Token) -> object:
    kind, text, _, _ = token
    if kind != "number":
        return _unquote(text) if kind == "text" else _CONSTANTS[text]
    if text[:2].lower() == "0x":
        return int(text[:18], 16)
    return int(text) if text.isdigit() and len(text) < 20 else float(text)


def _unquote(text: str) -> str:
    def characters(match: re.Match[str]) -> str:
        return "".join(_ESCAPES.get(code) or chr(int(code, 16)) for code in match[1].split(","))

    value = _ESCAPE.sub(characters, text.lstrip("#!")[1:-1].replace('""', '"'))
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Parser:
    def __init__(self, text: str, own: list[Token]) -> None:
        end = own[-1].end if own else 0
        self._text, self._tokens = text, [*own, Token("end", "", end, end)]
        self._at = self._depth = 0

    def peek(self) -> str:
        return self._tokens[self._at].text

    def take(self, text: str) -> bool:
        found = self._tokens[self._at].text == text
        self._at += found
        return found

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise self._fault(repr(text))

    def identifier(self) -> str:
        token = self._tokens[self._at]
        if token.kind not in ("word", "quoted") or token.text in _KEYWORDS:
            raise self._fault("a name")
        self._at += 1
        return _unquote(token.text) if token.kind == "quoted" else token.text

    def whole(self) -> Task[Node]:
        node: Node = yield self._expression()
        if self.peek():
            raise self._fault("the end")
        return node

    def _fault(self, wanted: str) -> Malformed:
        token = self._tokens[self._at]
        found = repr(token.text) if token.kind == "sign" else _DESCRIPTIONS.get(token.kind, "a value")
        return Malformed(f"expected {wanted}, but found {found}", token.start)

    def _node(self, kind: str, start: int, value: object = None, *parts: Node) -> Node:
        return Node(kind, start, self._tokens[self._at - 1].end, value, parts)

    def _expression(self, weakest: int = 0) -> Task[Node]:
        start = self._tokens[self._at].start
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise Malformed(f"it nests over {MOST_NESTING:,} deep", start)
        left: Node = yield self._keyword_form(start) if self.peek() in _OPENERS else self._operand(start)
        while _BINDING.get(sign := self.peek(), 0) > weakest:
            self._at += 1
            if sign in ("as", "is"):
                self._skip_type()
                left = left if sign == "as" else self._node("operator", start, sign, left)
            else:
                right = yield self._expression(_BINDING[sign])
                left = left if sign == "meta" else self._node("operator", start, sign, left, right)
        self._depth -= 1
        return left

    def _keyword_form(self, start: int) -> Task[Node]:
        """An expression that starts with one of the `_OPENERS`."""
        word, parts = self.peek(), []
        self._at += 1
        match word:
            case "each":
                return self._node("function", start, ("_",), (yield self._expression()))
            case "type":
                return self._node("literal", start, self._skip_type())
            case "let":
                names: list[str] = []
                while not names or self.take(","):
                    names.append(self.identifier())
                    self.expect("=")
                    parts.append((yield self._expression()))
                self.expect("in")
                return self._node("let", start, tuple(names), *parts, (yield self._expression()))
            case "if":
                for following in ("then", "else"):
                    parts.append((yield self._expression()))
                    self.expect(following)
                return self._node("if", start, None, *parts, (yield self._expression()))
            case "try":
                parts.append((yield self._expression()))
                if self.take("otherwise"):
                    parts.append((yield self._expression()))
                elif self.take("catch"):
                    parts.append(self._node("call", start, None, (yield self._expression())))
                return self._node("try", start, None, *parts)
        return self._node("operator", start, word, (yield self._expression(0 if word == "error" else _UNARY)))

    def _operand(self, start: int) -> Task[Node]:
        """A function, or a primary with the calls and accesses that follow it."""
        if self.peek() == "(" and (parameters := self._parameters()) is not None:
            return self._node("function", start, parameters, (yield self._expression()))
        node: Node = yield self.primary()
        while (opener := self.peek()) in _CLOSERS:
            self._at += 1
            if opener == "[":
                node = self._fields(start, node)
            else:
                parts = yield self._list_items(_CLOSERS[opener])
                self.take("?")
                node = self._node("call" if opener == "(" else "item", start, None, node, *parts)
        return node

    def primary(self) -> Task[Node]:
        token = self._tokens[self._at]
        if self.take("("):
            inner: Node = yield self._expression()
            self.expect(")")
            return inner
        if self.take("{"):
            return self._node("list", token.start, None, *(yield self._list_items("}")))
        if self.take("["):
            return (yield from self._record(token.start))
        if token.kind in ("text", "number") or token.text in _CONSTANTS:
            self._at += 1
            return self._node("literal", token.start, _literal(token))
        self.take("@")
        name = self.identifier()
        return self._node("name", token.start, self.identifier() if self.take("!") else name)  # Section1!Query

    def _list_items(self, closer: str) -> Task[list[Node]]:
        parts: list[Node] = []
        while not self.take(closer):
            if parts and not self.take(","):
                raise self._fault(f"',' or {closer!r}")
            parts.append((yield self._expression()))
        return parts

    def _record(self, start: int) -> Task[Node]:
        """After `[`: a record, or a field of the current row."""
        names, parts = list[str](), list[Node]()
        first = self._at
        while not self.take("]"):
            if names:
                self.expect(",")
            if self.peek() != "[":
                names.append(self._field_name())
            if not parts and self.peek() != "=":
                self._at = first
                return self._fields(start, Node("name", start, start, "_"))
            self.expect("=")
            parts.append((yield self._expression()))
        return self._node("record", start, tuple(names), *parts)

    def _fields(self, start: int, target: Node) -> Node:
        """After `[`: `name]` or `[a], [b]]`."""
        names: list[str] = []
        while (not names or self.take(",")) and self.take("["):
            names.append(self._field_name())
            self.expect("]")
        value = tuple(names) or self._field_name()
        self.expect("]")
        self.take("?")
        return self._node("fields" if names else "field", start, value, target)

    def _field_name(self) -> str:
        """It may hold blanks, digits and keywords without quotes: `[1st Order Date]`."""
        first = self._tokens[self._at]
        if first.kind == "quoted":
            return self.identifier()
        while self.peek() not in ("", "=", ",", "[", "]") and self._tokens[self._at].kind != "text":
            self._at += 1
        if self._tokens[self._at] is first:
            raise self._fault("a field's name")
        return self._text[first.start : self._tokens[self._at - 1].end]

    def _parameters(self) -> tuple[str, ...] | None:
        """Those of `(a, optional b as text) as table =>`. None, with nothing taken, for any other bracket."""
        before, names = self._at, list[str]()
        try:
            self.expect("(")
            while not self.take(")"):
                if names:
                    self.expect(",")
                name = self.identifier()
                is_modifier = name == "optional" and self.peek() not in (",", ")", "as")
                names.append(self.identifier() if is_modifier else name)
                if self.take("as"):
                    self._skip_type()
            if self.take("as"):
                self._skip_type()
            self.expect("=>")
        except Malformed:
            self._at = before
            return None
        return tuple(names)

    def _skip_type(self) -> list[str] | None:
        """Gives the names of the columns, for a table's type."""
        self.take("nullable")
        word = self.peek()
        if not word:
            raise self._fault("a type")
        if word not in _CLOSERS:
            self._at += 1
        names = []
        if word in _CLOSERS or (word in ("table", "function") and self.peek() in _CLOSERS):
            depth = 0
            while sign := self.peek():
                depth += (sign in _CLOSERS) - (sign in _CLOSERS.values())
                self._at += 1
                if not depth:
                    break
                if word == "table" and depth == 1 and sign in "[," and self.peek() != "]":
                    names.append(self._field_name())
        return names or None
