"""Parse DQL into its declarations. A syntax error costs the field or item that it stands in, and nothing else."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple, cast

Kind = Literal["text", "string", "number", "word", "sign", "unclosed", "end"]
_SPACE = re.compile(r"(?:[\s\u200b\ufeff]+|//[^\n]*)*")
_TOKEN = re.compile(
    r'(?P<text>"""(?s:.*?)""")'
    r"""|(?P<string>"(?!"")(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
    r"""|(?P<unclosed>["'][^\n]*)"""
    r"|(?P<number>-?\d+(?:\.\d+)?(?!\w))|(?P<word>\w+)|(?P<sign>[=!<>]=|.)|(?P<end>)"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
DASHBOARDS = ("dashboard", "digest", "workbook")
#: What a business view can include.
INCLUDED = ("block", "business_view")
_DECLARATIONS = ("domain", "term", *INCLUDED, *DASHBOARDS)
_ITEM_WORDS = ("let", "param", "chart", "filter", "use", "layout", "row", "page", "tabs", "tab")
_QUERY = re.compile(r"(?:\s|\(|--[^\n]*\n)*(?:(?:select|with|from)\b|@block\b)", re.IGNORECASE)
_SQL_PIECE = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(?:\*/|\Z)|[(){}\[\]]|,(?=\s*\w+\s*=(?!=))""", re.DOTALL)
_DEEPEST = 32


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


class Located(NamedTuple):
    """A name, a piece of SQL or a message, and the line that it starts on."""

    text: str
    line: int


@dataclass
class Artifact:
    """One declaration. `keyword` is the word that opens it."""

    keyword: str
    name: str
    line: int
    fields: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    queries: list[Located] = field(default_factory=list)
    #: (keyword, name) of what a business view includes, or a dashboard uses.
    parts: list[tuple[str, Located]] = field(default_factory=list)


class _SyntaxError(Exception):
    def __init__(self, expected: str, found: Token) -> None:
        what = {"end": "the end of the file", "unclosed": "a quote that is never closed"}.get(found.kind)
        super().__init__(f"Syntax error: expected {expected}, found {what or repr(found.source[:30])}.")
        self.line = found.line


def parse(text: str) -> "Parser":
    """Charts outside any dashboard come back as one dashboard with no name.

    >>> [(term.keyword, term.name, term.fields) for term in parse('term "Buyer" { tags = ["a"] }').artifacts]
    [('term', 'Buyer', {'tags': ['a']})]
    """
    parser, loose_charts = Parser(text), Artifact("dashboard", "", 1)
    while parser.peek().kind != "end":
        parser.read_top_level(loose_charts)
    if loose_charts.queries:
        parser.artifacts.append(loose_charts)
    return parser


class Parser:
    """Tokens are cut on demand, because bare SQL inside a chart follows other rules."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._token_at = lru_cache(maxsize=8)(self._cut)  # The parser looks at each token several times.
        self._breaks = [match.start() for match in re.finditer("\n", text)]
        self.artifacts: list[Artifact] = []
        #: The path that each imported name comes from.
        self.imports: dict[str, str] = {}
        self.errors: list[Located] = []
        #: The declaration that lost an entry, by the line of the error.
        self.damaged: dict[int, Artifact] = {}
        self.decorators: dict[str, Any] = {}

    def read_top_level(self, loose_charts: Artifact) -> None:
        first = self.peek()
        try:
            if self.take("@"):
                self.read_decorator()
            elif self.take("import"):
                self.read_import()
            elif self.at_chart():
                self.read_call(loose_charts)
            elif self.take(*_DECLARATIONS):
                self.read_declaration(first)
            else:
                raise _SyntaxError("a declaration such as term, block or business_view", first)
        except _SyntaxError as error:
            self.errors.append(Located(f"{error} Reading goes on at the next declaration.", error.line))
            self.position = first.end
            while not (self.at_boundary() or self.at_chart()):
                self.next()

    def read_declaration(self, keyword: Token) -> None:
        artifact = Artifact(keyword.source, self.read_string().text, keyword.line, self.decorators)
        self.decorators = {}
        self.artifacts.append(artifact)
        if artifact.keyword in DASHBOARDS:
            self.read_items(artifact, 0)
        else:
            self.read_body(lambda: self.read_field(artifact), self.at_field)

    def read_body(self, read_entry: Callable[[], None], at_entry: Callable[[], bool], brackets: str = "{}") -> None:
        """Entries between brackets. After an error, go on at the next one."""
        opening = self.expect(brackets[0])
        while not self.take(brackets[1]):
            if self.at_boundary():
                message = f"Syntax error: this '{brackets[0]}' is never closed. What it holds is kept."
                self.note_inner_error(message, opening.line)
                return
            start = self.position
            try:
                if not self.take(",", ";"):
                    read_entry()
            except _SyntaxError as error:
                self.note_inner_error(f"{error} This entry is skipped.", error.line)
                self.position = start
                self.skip_entry(at_entry, brackets[1])

    def note_inner_error(self, message: str, line: int) -> None:
        self.errors.append(Located(message, line))
        if self.artifacts:
            self.damaged[line] = self.artifacts[-1]

    def skip_entry(self, at_entry: Callable[[], bool], closing: str = "}") -> None:
        """Step over one token at least, and on to the next entry or the end of this body."""
        depth = 0
        while True:
            source = self.next().source
            depth += (source == "{") - (source == "}")
            if self.at_boundary() or (depth <= 0 and (self.at(closing) or at_entry())):
                return

    def read_field(self, artifact: Artifact) -> None:
        key = self.read_word("a field")
        artifact.lines[key.text] = key.line
        if not self.at("{"):
            self.expect("=")
            if key.text == "query":
                artifact.queries.append(self.read_string("SQL in triple quotes"))
            else:
                artifact.fields[key.text] = self.read_value(0)
        elif key.text == "includes":
            self.read_body(lambda: artifact.parts.append(self.read_include()), lambda: self.at(*INCLUDED))
        elif key.text == "tests":
            tests = artifact.fields["tests"] = []
            self.read_body(lambda: tests.append(self.read_assertion()), lambda: self.at("assert"))
        elif key.text == "query":  # The older forms: `query { sql = "..." }` and `query { SELECT ... }`.
            self.next()
            is_quoted = self.peek(1).source == "=" and self.take("sql") and self.next()
            artifact.queries.append(self.read_string("SQL in triple quotes") if is_quoted else self.read_sql())
            self.expect("}")
        else:
            section = artifact.fields[key.text] = {}
            self.read_body(lambda: self.read_setting(section, 0), self.at_field)

    def read_include(self) -> tuple[str, Located]:
        return self.expect(*INCLUDED).source, self.read_string()

    def read_assertion(self) -> str:
        start = self.expect("assert").end
        while not (self.at("}", "assert") or self.at_boundary()):
            self.next()
        return " ".join(self.text[start : self.position].split()).rstrip(",;")

    def read_setting(self, section: dict[str, Any], depth: int) -> None:
        """`name = value`, or a parameter, whose type and value may be left out."""
        name = self.next().value if self.peek().kind == "string" else self.read_word("a name").text
        section[name] = None
        if self.take(":"):
            is_type = self.peek().kind == "word"
            section[name] = self.next().source if is_type else self.read_value(depth + 1)
            if is_type and self.take("["):
                self.expect("]")
        if self.take("="):
            section[name] = self.read_value(depth + 1)

    def read_value(self, depth: int) -> Any:
        if self.at_field() or self.at_boundary():
            raise _SyntaxError("a value", self.peek())
        self.check_depth(depth)
        token = self.next()
        if token.kind in ("string", "text"):
            return token.value
        if token.kind == "number":
            return float(token.source) if "." in token.source or len(token.source) > 18 else int(token.source)
        if token.kind == "word":
            while self.take("."):
                self.read_word("a name")
            name = self.text[token.start : self.position]
            return {"true": True, "false": False, "null": None}.get(name, name)
        if token.source == "[":
            values = []
            while not self.take("]"):
                if self.at_field() or self.at("}"):
                    raise _SyntaxError("']' to close the list", token._replace(source=self.peek().source))
                values.append(self.read_value(depth + 1))
                self.take(",")
            return values
        if token.source != "{":
            raise _SyntaxError("a value", token)
        fields: dict[str, Any] = {}
        while not self.take("}"):
            self.read_setting(fields, depth)
            self.take(",")
        return fields

    def read_items(self, artifact: Artifact, depth: int, brackets: str = "{}") -> None:
        self.check_depth(depth)
        self.read_body(lambda: self.read_item(artifact, depth + 1), self.at_item, brackets)

    def read_item(self, artifact: Artifact, depth: int) -> None:
        if self.take("@"):
            self.read_decorator()
            self.decorators = {}
        elif self.take("import"):
            self.read_import()
        elif self.at("chart", "filter"):
            self.read_call(artifact)
        elif self.at("let", "param", "narrative"):
            self.skip_entry(self.at_item)
        elif self.take("use"):
            used = Located(self.peek().source, self.next().line) if self.peek().kind == "word" else self.read_string()
            artifact.parts.append(("block", used))
        elif self.take("tabs"):
            self.expect(":")
            self.read_items(artifact, depth, "[]")
        elif self.take("tab"):
            self.expect("(")
            self.read_string()
            self.expect(",")
            self.read_items(artifact, depth)
            self.expect(")")
        elif self.take("page"):
            self.read_string()
            self.read_items(artifact, depth)
        elif self.take("layout", "row"):
            if self.take("("):
                self.read_arguments()
            self.read_items(artifact, depth)
        elif self.at_field():
            self.read_field(artifact)
        else:
            raise _SyntaxError("a chart, filter, layout or use", self.peek())

    def read_call(self, artifact: Artifact) -> None:
        """`chart.bar(SELECT ..., x = month)`, or a filter, which may have no SQL."""
        self.next()
        self.expect(".")
        self.read_word("a kind, as in chart.bar")
        self.expect("(")
        if self.peek().kind in ("text", "string") and _QUERY.match(self.peek().value):
            artifact.queries.append(self.read_string())
        elif _QUERY.match(self.text, self.peek().start):
            artifact.queries.append(self.read_sql(has_options=True))
        self.read_arguments()

    def read_arguments(self) -> str:
        """Step over the rest of a call, and give it as written."""
        start, depth = self.position, 1
        while depth:
            if self.at_boundary() or self.at_chart() or self.peek().kind == "unclosed":
                raise _SyntaxError("')'", self.peek())
            source = self.next().source
            depth += (source == "(") - (source == ")")
        return self.text[start : self.position - 1].strip()

    def read_sql(self, *, has_options: bool = False) -> Located:
        """Bare SQL, up to the bracket that closes it or an outermost `, name =`."""
        first, depth = self.peek(), 0
        for match in _SQL_PIECE.finditer(self.text, first.start):
            depth += (match[0] in "({[") - (match[0] in ")}]")
            if depth < 0 or (has_options and depth == 0 and match[0] == ","):
                self.position = match.start()
                return Located(self.text[first.start : self.position], first.line)
        raise _SyntaxError("a bracket that ends this SQL", first)

    def read_decorator(self) -> None:
        name = self.read_word("a decorator's name").text
        self.decorators[f"@{name}"] = (self.take("(") and self.read_arguments()) or True

    def read_import(self) -> None:
        self.expect("{")
        names = []
        while not self.take("}"):
            names.append(self.read_word("a name").text)
            self.take(",")
        self.expect("from")
        self.imports.update(dict.fromkeys(names, self.read_string("a path in quotes").text))

    def read_word(self, what: str) -> Located:
        if self.peek().kind != "word" or self.at_boundary():
            raise _SyntaxError(what, self.peek())
        return Located(self.peek().source, self.next().line)

    def read_string(self, what: str = "a name in quotes") -> Located:
        if self.peek().kind not in ("string", "text") or not self.peek().value.strip():
            raise _SyntaxError(what, self.peek())
        return Located(self.peek().value, self.next().line)

    def expect(self, *sources: str) -> Token:
        if not self.at(*sources):
            raise _SyntaxError(" or ".join(sources) if sources[1:] else repr(sources[0]), self.peek())
        return self.next()

    def check_depth(self, depth: int) -> None:
        if depth > _DEEPEST:
            raise _SyntaxError(f"at most {_DEEPEST} levels of brackets", self.peek())

    def at_boundary(self) -> bool:
        """At the end of the file or the start of a declaration, where whatever is open must end."""
        is_declaration = self.at(*_DECLARATIONS) and self.peek(1).kind == "string" and self.peek(2).source == "{"
        return is_declaration or self.peek().kind == "end"

    def at_field(self) -> bool:
        return self.peek().kind == "word" and self.peek(1).source in ("=", "{")

    def at_item(self) -> bool:
        return self.at(*_ITEM_WORDS) and self.peek(1).source != "="

    def at_chart(self) -> bool:
        return self.at("chart") and self.peek(1).source == "."

    def peek(self, ahead: int = 0) -> Token:
        return self._token_at(self.peek(ahead - 1).end if ahead else self.position)

    def next(self) -> Token:
        token = self._token_at(self.position)
        self.position = token.end
        return token

    def at(self, *sources: str) -> bool:
        return self._token_at(self.position).source in sources

    def take(self, *sources: str) -> Token | None:
        """Step over the next token if it is one of these."""
        return self.next() if self.at(*sources) else None

    def _cut(self, position: int) -> Token:
        space = cast(re.Match[str], _SPACE.match(self.text, position))
        match = cast(re.Match[str], _TOKEN.match(self.text, space.end()))
        return Token(cast(Kind, match.lastgroup), match[0], *match.span(), bisect_left(self._breaks, match.start()) + 1)
