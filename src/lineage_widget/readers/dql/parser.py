"""Parse DQL into its declarations. A syntax error costs the field or item that it stands in, and nothing else."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lineage_widget.readers.dql.scanner import Scanner, Token

_WITH_FIELDS = ("domain", "term", "block", "business_view")
_WITH_ITEMS = ("dashboard", "digest", "workbook")
_ITEM_WORDS = ("let", "param", "chart", "filter", "use", "layout", "row", "page", "tabs", "tab")
_QUERY = re.compile(r"(?:\s|\(|--[^\n]*\n)*(?:(?:select|with|from)\b|@block\b)", re.IGNORECASE)
_DEEPEST = 32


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


class Program(NamedTuple):
    artifacts: list[Artifact]
    #: The path that each imported name comes from.
    imports: dict[str, str]
    errors: list[Located]


class _SyntaxError(Exception):
    def __init__(self, expected: str, found: Token) -> None:
        what = {"end": "the end of the file", "unclosed": "a quote that is never closed"}.get(found.kind)
        super().__init__(f"expected {expected}, found {what or repr(found.source[:30])}")
        self.found = found


def parse(text: str) -> Program:
    """Charts outside any dashboard come back as one dashboard with no name.

    >>> [(term.keyword, term.name, term.fields) for term in parse('term "Buyer" { tags = ["a"] }').artifacts]
    [('term', 'Buyer', {'tags': ['a']})]
    """
    return _Parser(text).program()


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = Scanner(text)
        self.result = Program([], {}, [])
        self.top_level_charts = Artifact("dashboard", "", 1)
        self.decorators: dict[str, Any] = {}

    def program(self) -> Program:
        while self.tokens.peek().kind != "end":
            start = self.tokens.position
            try:
                self.top_level()
            except _SyntaxError as error:
                self.report(error, "Reading goes on at the next declaration.")
                self.tokens.position = start
                self.tokens.next()
                while not (self.at_boundary() or self.at_chart()):
                    self.tokens.next()
        if self.top_level_charts.queries:
            self.result.artifacts.append(self.top_level_charts)
        return self.result

    def top_level(self) -> None:
        word = self.tokens.peek().source
        if word == "@":
            self.decorator()
        elif word == "import":
            self.imports()
        elif self.at_chart():
            self.call(self.top_level_charts)
        elif word in _WITH_FIELDS or word in _WITH_ITEMS:
            self.declaration()
        else:
            raise _SyntaxError("a declaration such as term, block or business_view", self.tokens.peek())

    def declaration(self) -> None:
        opening = self.tokens.next()
        artifact = Artifact(opening.source, self.name().text, self.tokens.line(opening.start), self.decorators)
        self.decorators = {}
        self.result.artifacts.append(artifact)
        if artifact.keyword in _WITH_FIELDS:
            self.body(lambda: self.member(artifact), self.at_field)
        else:
            self.items(artifact, 0)

    def body(self, entry: Callable[[], None], at_entry: Callable[[], bool], brackets: str = "{}") -> None:
        """Entries between brackets. After an error, go on at the next one."""
        tokens = self.tokens
        opening = self.expect(brackets[0])
        while not tokens.take(brackets[1]):
            if self.at_boundary():
                message = f"Syntax error: this '{brackets[0]}' is never closed. What it holds is kept."
                self.result.errors.append(Located(message, tokens.line(opening.start)))
                return
            start = tokens.position
            try:
                if not (tokens.take(",") or tokens.take(";")):
                    entry()
            except _SyntaxError as error:
                self.report(error, "This entry is skipped.")
                tokens.position = start
                self.skip(at_entry, brackets[1])

    def skip(self, at_entry: Callable[[], bool], closing: str = "}") -> None:
        """Step over one token at least, and on to the next entry or the end of this body."""
        tokens, depth = self.tokens, 0
        while True:
            source = tokens.next().source
            depth += (source == "{") - (source == "}")
            if self.at_boundary() or (depth <= 0 and (tokens.peek().source == closing or at_entry())):
                return

    def member(self, artifact: Artifact) -> None:
        tokens = self.tokens
        key = self.word("a field")
        artifact.lines[key.source] = tokens.line(key.start)
        if tokens.peek().source != "{":
            self.expect("=")
            if key.source == "query":
                artifact.queries.append(self.name("SQL in triple quotes"))
            else:
                artifact.fields[key.source] = self.value(0)
        elif key.source == "includes":
            self.body(lambda: self.include(artifact), lambda: tokens.peek().source in ("block", "business_view"))
        elif key.source == "tests":
            tests = artifact.fields["tests"] = []
            self.body(lambda: tests.append(self.assertion()), self.at_assertion)
        elif key.source == "query":
            self.old_query(artifact)
        else:
            section = artifact.fields[key.source] = {}
            self.body(lambda: self.setting(section, 0), self.at_field)

    def include(self, artifact: Artifact) -> None:
        keyword = self.tokens.next()
        if keyword.source not in ("block", "business_view"):
            raise _SyntaxError("block or business_view", keyword)
        artifact.parts.append((keyword.source, self.name()))

    def assertion(self) -> str:
        start = self.expect("assert").end
        while not (self.tokens.peek().source == "}" or self.at_assertion() or self.at_boundary()):
            self.tokens.next()
        return " ".join(self.tokens.text[start : self.tokens.position].split()).rstrip(",;")

    def old_query(self, artifact: Artifact) -> None:
        self.expect("{")
        if self.tokens.peek(1).source == "=" and self.tokens.take("sql"):
            self.expect("=")
            artifact.queries.append(self.name("SQL in triple quotes"))
        else:
            artifact.queries.append(self.bare_sql(has_options=False))
        self.expect("}")

    def setting(self, section: dict[str, Any], depth: int) -> None:
        """`name = value`, or a parameter, whose type and value may be left out."""
        tokens = self.tokens
        name = tokens.next().value if tokens.peek().kind == "string" else self.word("a name").source
        section[name] = None
        if tokens.take(":"):
            is_type = tokens.peek().kind == "word"
            section[name] = tokens.next().source if is_type else self.value(depth + 1)
            if is_type and tokens.take("["):
                self.expect("]")
        if tokens.take("="):
            section[name] = self.value(depth + 1)

    def value(self, depth: int) -> Any:
        tokens = self.tokens
        if self.at_field() or self.at_boundary():
            raise _SyntaxError("a value", tokens.peek())
        token = tokens.next()
        if depth > _DEEPEST:
            raise _SyntaxError(f"at most {_DEEPEST} levels of brackets", token)
        if token.kind in ("string", "text"):
            return token.value
        if token.kind == "number":
            return float(token.source) if "." in token.source or len(token.source) > 18 else int(token.source)
        if token.kind == "word":
            while tokens.take("."):
                self.word("a name")
            name = tokens.text[token.start : tokens.position]
            return {"true": True, "false": False, "null": None}.get(name, name)
        if token.source == "[":
            values = []
            while not tokens.take("]"):
                if self.at_field() or tokens.peek().source == "}":
                    raise _SyntaxError("']' to close the list", token._replace(source=tokens.peek().source))
                values.append(self.value(depth + 1))
                tokens.take(",")
            return values
        if token.source != "{":
            raise _SyntaxError("a value", token)
        fields: dict[str, Any] = {}
        while not tokens.take("}"):
            self.setting(fields, depth)
            tokens.take(",")
        return fields

    def items(self, artifact: Artifact, depth: int, brackets: str = "{}") -> None:
        if depth > _DEEPEST:
            raise _SyntaxError(f"at most {_DEEPEST} levels of brackets", self.tokens.peek())
        self.body(lambda: self.item(artifact, depth + 1), self.at_item, brackets)

    def item(self, artifact: Artifact, depth: int) -> None:
        tokens = self.tokens
        word = tokens.peek().source
        if word == "@":
            self.decorator()
            self.decorators = {}
        elif word == "import":
            self.imports()
        elif word in ("chart", "filter"):
            self.call(artifact)
        elif word in ("let", "param", "narrative"):
            self.skip(self.at_item)
        elif tokens.take("use"):
            token = tokens.peek()
            used = Located(tokens.next().source, tokens.line(token.start)) if token.kind == "word" else self.name()
            artifact.parts.append(("block", used))
        elif tokens.take("tabs"):
            self.expect(":")
            self.items(artifact, depth, "[]")
        elif tokens.take("tab"):
            self.expect("(")
            self.name()
            self.expect(",")
            self.items(artifact, depth)
            self.expect(")")
        elif tokens.take("page"):
            self.name()
            self.items(artifact, depth)
        elif tokens.take("layout") or tokens.take("row"):
            if tokens.take("("):
                self.arguments()
            self.items(artifact, depth)
        elif self.at_field():
            self.member(artifact)
        else:
            raise _SyntaxError("a chart, filter, layout or use", tokens.peek())

    def call(self, artifact: Artifact) -> None:
        """`chart.bar(SELECT ..., x = month)`, or a filter, which may have no SQL."""
        self.tokens.next()
        self.expect(".")
        self.word("a kind, as in chart.bar")
        self.expect("(")
        if self.tokens.peek().kind in ("text", "string") and _QUERY.match(self.tokens.peek().value):
            artifact.queries.append(self.name())
        elif _QUERY.match(self.tokens.text, self.tokens.peek().start):
            artifact.queries.append(self.bare_sql(has_options=True))
        self.arguments()

    def arguments(self) -> str:
        """Step over the rest of a call, and give it as written."""
        start, depth = self.tokens.position, 1
        while depth:
            if self.at_boundary() or self.at_chart() or self.tokens.peek().kind == "unclosed":
                raise _SyntaxError("')'", self.tokens.peek())
            source = self.tokens.next().source
            depth += (source == "(") - (source == ")")
        return self.tokens.text[start : self.tokens.position - 1].strip()

    def bare_sql(self, *, has_options: bool) -> Located:
        token = self.tokens.sql(has_options=has_options)
        if token is None:
            raise _SyntaxError("a bracket that ends this SQL", self.tokens.peek())
        return Located(token.source, self.tokens.line(token.start))

    def decorator(self) -> None:
        self.expect("@")
        name = self.word("a decorator's name").source
        self.decorators[f"@{name}"] = (self.tokens.take("(") and self.arguments()) or True

    def imports(self) -> None:
        self.expect("import")
        self.expect("{")
        names = []
        while not self.tokens.take("}"):
            names.append(self.word("a name").source)
            self.tokens.take(",")
        self.expect("from")
        self.result.imports.update(dict.fromkeys(names, self.name("a path in quotes").text))

    def at_boundary(self) -> bool:
        """At the end of the file or the start of a declaration, where whatever is open must end."""
        token = self.tokens.peek()
        opens = token.source in _WITH_FIELDS or token.source in _WITH_ITEMS
        is_declaration = opens and self.tokens.peek(1).kind == "string" and self.tokens.peek(2).source == "{"
        return token.kind == "end" or is_declaration

    def at_field(self) -> bool:
        return self.tokens.peek().kind == "word" and self.tokens.peek(1).source in ("=", "{")

    def at_item(self) -> bool:
        return self.tokens.peek().source in _ITEM_WORDS and self.tokens.peek(1).source != "="

    def at_chart(self) -> bool:
        return self.tokens.peek().source == "chart" and self.tokens.peek(1).source == "."

    def at_assertion(self) -> bool:
        return self.tokens.peek().source == "assert"

    def expect(self, source: str) -> Token:
        if self.tokens.peek().source != source:
            raise _SyntaxError(repr(source), self.tokens.peek())
        return self.tokens.next()

    def word(self, what: str) -> Token:
        if self.tokens.peek().kind != "word" or self.at_boundary():
            raise _SyntaxError(what, self.tokens.peek())
        return self.tokens.next()

    def name(self, what: str = "a name in quotes") -> Located:
        token = self.tokens.peek()
        if token.kind not in ("string", "text") or not token.value.strip():
            raise _SyntaxError(what, token)
        return Located(self.tokens.next().value, self.tokens.line(token.start))

    def report(self, error: _SyntaxError, outcome: str) -> None:
        self.result.errors.append(Located(f"Syntax error: {error}. {outcome}", self.tokens.line(error.found.start)))
