"""Parse a data flow script, whose statements have the form `left, right join(a == b, joinType: 'left') ~> joined`.

A statement that cannot be parsed keeps its inputs and its name, so that it costs only itself.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<skipped>\s+|/\*.*?(?:\*/|\Z))
    |(?P<head>\bparameters\s*\{)
    |(?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    |(?P<name>\{(?:[^{}\\\n]|\\.)*\})
    |(?P<number>(?:\d+\.?\d*|(?<![\w}\])])\.\d+)(?:[eE][-+]?\d+)?[a-zA-Z]?\b)
    |(?P<word>\w+)
    |(?P<mark>\$[$\#]|\$\d+)
    |(?P<sign>~>|===|<=>|[=!<>:]=|&&|\|\||->|.)""",
    re.VERBOSE | re.DOTALL,
)
_LEVELS = ("->", "|| ^", "&&", "== === != <=> < > <= >=", "| &", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_MOST_NESTING = 100


class Node(NamedTuple):
    """An expression or an argument. What `name` and `parts` hold goes by `kind`.

    | `text`, `template`, `number` | its value; a template is in double quotes, and may hold `{$a}` |
    | `column` | its name, and in `detail` the stream of `stream@name` |
    | `parameter`, `local`, `mark` | `$name`, `:name`, and `$$` or `#item` |
    | `call` | the function or operator, and its arguments; `array` for `[]`, `struct` for `@()`, `at` for `a[1]` |
    | `cached` | for `sink#lookup(a)`, the sink and the arguments |
    | `field` | for `a.b`, the field and its owner |
    | `assign`, `define` | for `a = b` and `a := b`, both sides |
    | `option` | for `name: value`, the value |
    | `typed` | for `name as type (default)`, any default, and in `detail` the type |
    """

    kind: str
    name: str
    parts: "tuple[Node, ...]" = ()
    detail: str = ""
    #: Where it stands in its script.
    start: int = 0
    end: int = 0

    def walk(self) -> "Iterator[Node]":
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.parts


class Transformation(NamedTuple):
    #: Empty for a statement that cannot be parsed.
    kind: str
    name: str
    inputs: tuple[str, ...]
    #: The names in `split1@(yes, no)`.
    outputs: tuple[str, ...]
    arguments: tuple[Node, ...]
    start: int
    end: int

    def calls(self, *functions: str) -> list[Node]:
        return [node for node in self.arguments if node.kind == "call" and node.name in functions]

    def listed(self, function: str) -> list[Node]:
        """The arguments of a clause such as `groupBy(a, b)`."""
        return [part for node in self.calls(function) for part in node.parts]


class FlowScript(NamedTuple):
    parameters: tuple[Node, ...]
    transformations: list[Transformation]


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def parse_script(text: str) -> FlowScript:
    tokens, parameters = _tokens(text), tuple[Node, ...]()
    if tokens and tokens[0].kind == "head":
        end = next((at for at, token in enumerate(tokens) if token.text == "}"), 0)
        try:
            parameters = _Parser(tokens[1 : end + 1]).arguments("}")
        except SyntaxError:
            parameters = ()  # Each is then unknown where it is used.
        tokens = tokens[end + 1 :]
    found, start = [], 0
    while start < len(tokens):
        arrow = next((at for at in range(start, len(tokens)) if tokens[at].text == "~>"), len(tokens))
        end = arrow + 2
        if [token.text for token in tokens[end : end + 2]] == ["@", "("]:
            end = next((at for at in range(end, len(tokens)) if tokens[at].text == ")"), len(tokens)) + 1
        found.append(_transformation(tokens[start:arrow], tokens[arrow:end]))
        start = end
    return FlowScript(parameters, found)


def parse_expression(text: str) -> Node | None:
    parser = _Parser(_tokens(text))
    try:
        node = parser.expression()
    except SyntaxError:
        return None
    return node if parser.is_done else None


def _tokens(text: str) -> list[_Token]:
    found = (_Token(match.lastgroup or "", match[0], *match.span()) for match in _TOKEN.finditer(text))
    return [token for token in found if token.kind != "skipped"]


def _transformation(body: Sequence[_Token], tail: Sequence[_Token]) -> Transformation:
    opening = next((at for at, token in enumerate(body) if token.text == "("), len(body))
    inputs = "".join(_unquoted(token) for token in body[: max(opening - 1, 0)]).split(",")
    name, *outputs = [_unquoted(token) for token in tail if token.kind in ("word", "name")] or [""]
    parser, kind, arguments = _Parser(body[opening + 1 :]), "", tuple[Node, ...]()
    try:
        arguments = parser.arguments(")")
        kind = body[opening - 1].text if opening and name and parser.is_done else ""
    except SyntaxError:
        pass
    whole = [*body, *tail]
    return Transformation(
        kind, name, tuple(filter(None, inputs)), tuple(outputs), arguments, whole[0].start, whole[-1].end
    )


def _unquoted(token: _Token) -> str:
    if token.kind not in ("text", "name"):
        return token.text
    return re.sub(r"\\([nrt\\'\"}])", lambda found: _ESCAPES.get(found[1], found[1]), token.text[1:-1])


class _Parser:
    """Raises `SyntaxError`."""

    def __init__(self, tokens: Sequence[_Token]) -> None:
        self.tokens, self.position, self.depth = tokens, 0, 0

    @property
    def is_done(self) -> bool:
        return self.position >= len(self.tokens)

    def _peek(self, ahead: int = 0) -> _Token:
        at = self.position + ahead
        return self.tokens[at] if at < len(self.tokens) else _Token("", "", 0, 0)

    def _next(self) -> _Token:
        if self.is_done:
            raise SyntaxError
        self.position += 1
        return self.tokens[self.position - 1]

    def _take(self, text: str) -> bool:
        found = self._peek().text == text
        self.position += found
        return found

    def _expect(self, text: str) -> None:
        if not self._take(text):
            raise SyntaxError

    def _node(self, start: int, kind: str, name: str, *parts: Node, detail: str = "") -> Node:
        return Node(kind, name, parts, detail, start, self.tokens[self.position - 1].end)

    def arguments(self, closing: str) -> tuple[Node, ...]:
        found = []
        while not self._take(closing):
            found.append(self._argument())
            if self._peek().text != closing:
                self._expect(",")
        return tuple(found)

    def _argument(self) -> Node:
        start = self._peek().start
        if self._peek().kind == "word" and self._peek(1).text == ":":
            name, _ = self._next(), self._next()
            return self._node(start, "option", name.text, self.expression())
        left = self.expression()
        if self._take("as"):
            kind = self._type()
            default = self.arguments(")") if self._take("(") else ()
            return self._node(start, "typed", left.name, *default, detail=kind)
        if self._peek().text not in ("=", ":="):
            return left
        sign, value = self._next().text, self.expression()
        if self._take("?"):  # `parse` and `stringify` give the type of the result.
            self._type()
            value = self._node(value.start, "call", "convert", value)
        return self._node(start, "assign" if sign == "=" else "define", "", left, value)

    def _type(self) -> str:
        """`decimal(9,2) '#.00'` is `decimal`. Structs, maps and arrays are `complex`."""
        kind = self._next().text if self._peek().kind == "word" else ""
        if not kind or (kind == "decimal" and self._peek().text == "("):
            depth = 0
            while depth := depth + {"(": 1, "[": 1, ")": -1, "]": -1}.get(self._next().text, 0):
                pass
        while self._take("["):
            self._expect("]")
            kind = ""
        while self._peek().kind == "text":
            self._next()
        return kind or "complex"

    def expression(self, level: int = 0) -> Node:
        """A run of operators of one level is one node, so that a long sum does not nest."""
        outer, self.depth = self.depth, self.depth + 1
        start, left = self._peek().start, self._operand()
        while (own := _PRECEDENCE.get(sign := self._peek().text, -1)) >= level:
            parts, self.depth = [left], self.depth + 1
            while self._take(sign):
                parts.append(self.expression(own + 1))
            left = self._node(start, "call", sign, *parts)
        self.depth = outer
        return left

    def _operand(self) -> Node:
        start = self._peek().start
        if self.depth > _MOST_NESTING:
            raise SyntaxError
        if self._peek().text in ("!", "-", "+"):
            sign = self._next().text
            return self._node(start, "call", "not" if sign == "!" else "negate", self.expression(len(_LEVELS)))
        node = self._primary()
        while self._peek().text in (".", "["):
            self.depth += 1
            if self.depth > _MOST_NESTING:
                raise SyntaxError
            if self._next().text == ".":
                node = self._node(start, "field", _unquoted(self._next()), node)
            else:
                node = self._node(start, "call", "at", node, *self.arguments("]"))
        return node

    def _primary(self) -> Node:
        token = self._next()
        start, name = token.start, _unquoted(token)
        if token.kind in ("text", "number", "mark"):
            return self._node(start, "template" if token.text[0] == '"' else token.kind, name)
        if token.kind == "word" and self._take("("):
            return self._node(start, "call", name, *self.arguments(")"))
        if token.kind in ("word", "name"):
            if self._take("#"):
                self._next()
                self._expect("(")
                return self._node(start, "cached", name, *self.arguments(")"))
            path = [name]
            while self._take("@"):
                path.append(_unquoted(self._next()))
            return self._node(start, "column", path[-1], detail="@".join(path[:-1]))
        if name in ("$", ":", "#"):
            kind = {"$": "parameter", ":": "local", "#": "mark"}[name]
            return self._node(start, kind, _unquoted(self._next()))
        if name == "[":
            return self._node(start, "call", "array", *self.arguments("]"))
        if name == "@" and self._take("("):
            return self._node(start, "call", "struct", *self.arguments(")"))
        if name != "(":
            raise SyntaxError
        inner = self.expression()
        self._expect(")")
        return inner
