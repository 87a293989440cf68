"""M text to a tree. Types are skipped: they never decide where a value comes from."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lineage_widget.languages.trampoline import Task, finish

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
_CONSTANTS = {"null": None, "true": True, "false": False}
_KEYWORDS = frozenset({"and", "as", "else", "in", "is", "meta", "or", "otherwise", "shared", "then"})
_BINDING = {
    "..": 1, "??": 2, "or": 3, "and": 4, "is": 5, "as": 6, "=": 7, "<>": 7, "<": 8, ">": 8, "<=": 8, ">=": 8,
    "+": 9, "-": 9, "&": 9, "*": 10, "/": 10, "meta": 11,
}  # fmt: skip
_UNARY = 12
#: Each `else if` counts as a level.
MOST_NESTING = 5000
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Malformed(Exception):
    def __init__(self, cause: str, position: int) -> None:
        super().__init__(cause)
        self.position = position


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
    body: Node | Malformed
    attributes: Node | None = None


def tokens(text: str) -> list[Token]:
    found = (Token(match.lastgroup or "", match[0], *match.span()) for match in _TOKEN.finditer(text))
    return [token for token in found if token.kind != "skip"]


def parse_expression(text: str) -> Node | Malformed:
    try:
        return finish(_Parser(text, tokens(text)).whole())
    except Malformed as error:
        return error


def parse_section(text: str) -> tuple[Node | None, list[Member]]:
    """The section's own attributes, and its queries. A fault costs the query that holds it alone."""
    attributes, members = None, []
    for piece in _split_members(tokens(text)):
        parser, name, own = _Parser(text, piece), "", None
        body: Node | Malformed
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
            body = error
        first = next((token for token in piece if token.text == "shared"), piece[0])
        members.append(Member(name, first.start, piece[-1].end, body, own))
    return attributes, members


def _split_members(all_tokens: list[Token]) -> Iterator[list[Token]]:
    ends = [index for index, token in enumerate(all_tokens) if token.text == ";"]
    for start, end in zip([-1, *ends], [*ends, len(all_tokens)], strict=True):
        if end > start + 1:
            yield all_tokens[start + 1 : end]


def _unquote(text: str) -> str:
    def characters(match: re.Match[str]) -> str:
        return "".join(_ESCAPES.get(code) or chr(int(code, 16)) for code in match[1].split(","))

    value = _ESCAPE.sub(characters, text.lstrip("#!")[1:-1].replace('""', '"'))
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Parser:
    def __init__(self, text: str, own: list[Token]) -> None:
        end = own[-1].end if own else 0
        self._text = text
        self._tokens = [*own, Token("end", "", end, end)]
        self._at = 0
        self._depth = 0

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)].text

    def take(self, text: str) -> bool:
        found = self.peek() == text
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
        found = {
            "end": "the end",
            "unclosed": "a comment that is never closed",
            "sign": repr(token.text),
            "word": "a name",
        }.get(token.kind, "a value")
        return Malformed(f"expected {wanted}, but found {found}", token.start)

    def _node(self, kind: str, start: int, value: object = None, *parts: Node) -> Node:
        return Node(kind, start, self._tokens[self._at - 1].end, value, parts)

    def _expression(self, weakest: int = 0) -> Task[Node]:
        start = self._tokens[self._at].start
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise Malformed(f"it nests over {MOST_NESTING:,} deep", start)
        left: Node = yield self._operand()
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

    def _operand(self) -> Task[Node]:
        start, word = self._tokens[self._at].start, self.peek()
        if word in ("not", "-", "+", "error"):
            self._at += 1
            return self._node("operator", start, word, (yield self._expression(0 if word == "error" else _UNARY)))
        if self.take("each"):
            return self._node("function", start, ("_",), (yield self._expression()))
        if self.take("type"):
            self._skip_type()
            return self._node("literal", start)
        if word == "(" and (parameters := self._parameters()) is not None:
            return self._node("function", start, parameters, (yield self._expression()))
        compound = {"let": self._let, "if": self._if, "try": self._try}.get(word)
        self._at += compound is not None
        node: Node = yield compound(start) if compound else self._accesses(start)
        return node

    def _let(self, start: int) -> Task[Node]:
        names, parts = list[str](), []
        while not names or self.take(","):
            names.append(self.identifier())
            self.expect("=")
            parts.append((yield self._expression()))
        self.expect("in")
        return self._node("let", start, tuple(names), *parts, (yield self._expression()))

    def _if(self, start: int) -> Task[Node]:
        parts = [(yield self._expression())]
        for word in ("then", "else"):
            self.expect(word)
            parts.append((yield self._expression()))
        return self._node("if", start, None, *parts)

    def _try(self, start: int) -> Task[Node]:
        parts = [(yield self._expression())]
        if self.take("otherwise"):
            parts.append((yield self._expression()))
        elif self.take("catch"):
            handler = yield self._expression()
            parts.append(self._node("call", start, None, handler))
        return self._node("try", start, None, *parts)

    def _accesses(self, start: int) -> Task[Node]:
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
            record: Node = yield self._record(token.start)
            return record
        value: object
        if token.kind == "text":
            value = _unquote(token.text)
        elif token.kind == "number":
            value = _number(token.text)
        elif token.text in _CONSTANTS or token.text == "...":
            value = _CONSTANTS.get(token.text)
        else:
            self.take("@")
            name = self.identifier()
            return self._node("name", token.start, self.identifier() if self.take("!") else name)  # Section1!Query
        self._at += 1
        return self._node("literal", token.start, value)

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
                if self.peek(1) not in (",", ")", "as"):
                    self.take("optional")
                names.append(self.identifier())
                if self.take("as"):
                    self._skip_type()
            if self.take("as"):
                self._skip_type()
            self.expect("=>")
        except Malformed:
            self._at = before
            return None
        return tuple(names)

    def _skip_type(self) -> None:
        self.take("nullable")
        word = self.peek()
        if not word:
            raise self._fault("a type")
        if word not in _CLOSERS:
            self._at += 1
        if word in _CLOSERS or (word in ("table", "function") and self.peek() in _CLOSERS):
            depth = 0
            while self.peek():
                depth += (self.peek() in _CLOSERS) - (self.peek() in _CLOSERS.values())
                self._at += 1
                if not depth:
                    break


def _number(text: str) -> float:
    if text[:2].lower() == "0x":
        return int(text[:18], 16)
    return int(text) if text.isdigit() and len(text) < 20 else float(text)
