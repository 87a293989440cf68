"""What a name in a query may mean: a `let`, a parameter, a stored function or a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from lineage_widget.languages.kql.tokens import PRELUDES, Tokens, cut, name_of, split, string_of, take_keyword, word_at
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr
from lineage_widget.plan.frame import Frame

#: A query that starts with one of these gives rows, even without a pipe.
_SOURCE_WORDS = frozenset({
    "union", "datatable", "externaldata", "print", "range", "search", "find", "evaluate", "materialize", "table",
    "database", "cluster", "external_table", "materialized_view",
})  # fmt: skip
_MOST_STEPS = 40


class Function(NamedTuple):
    parameters: Tokens
    body: Tokens
    #: What its body can see.
    scope: "Scope"

    @property
    def takes_tables(self) -> bool:
        """Whether a call decides which tables it reads, by giving their rows or their names."""
        names = {name_of(own[0]) for own in split(self.parameters)}
        return any(word_at(own, 2) == "(" for own in split(self.parameters)) or _names_table(self.body, names)


@dataclass(eq=False)
class Binding:
    """A `let` or an argument. It is worked out where it is first used, which tells whether it is a table."""

    tokens: Tokens
    scope: "Scope"
    is_argument: bool = False
    rows: Frame | None = None
    value: Expr | None = None


class Databases(Protocol):
    """The databases around a text. Each goes by what the text or its connection calls it, which may be empty."""

    def table(self, database: str, name: str, at: SourceSpan) -> Name: ...

    def file(self, address: str, at: SourceSpan) -> Name: ...

    def function(self, database: str, name: str) -> Function | None: ...

    def has_table(self, database: str, name: str) -> bool: ...

    def tables(self, database: str) -> Sequence[str]:
        """The tables that are known to be there."""

    def mapping(self, database: str, table: str, name: str) -> str | None:
        """The JSON of an ingestion mapping."""


@dataclass(frozen=True)
class Scope:
    databases: Databases
    database: str
    names: dict[str, Binding | Function] = field(default_factory=dict)

    def with_name(self, name: str, meaning: Binding | Function) -> "Scope":
        return Scope(self.databases, self.database, {**self.names, name: meaning})

    def find(self, name: str) -> Binding | Function | None:
        return self.names.get(name) or self.databases.function(self.database, name)

    def run_lets(self, tokens: Tokens) -> "tuple[list[tuple[Tokens, Scope]], Scope]":
        """The statements that give a result, each with the names that it can see, and the names at the end."""
        scope, results = self, []
        for statement in split(tokens, ";"):
            first = statement[0].text
            if first == "let" and word_at(statement, 2) == "=":
                value = statement[3 + (word_at(statement, 3) == "view") :]
                is_function = [token.text for token in value] == ["(", "{"]
                meaning = Function(value[0].inner, value[1].inner, scope) if is_function else Binding(value, scope)
                scope = scope.with_name(name_of(statement[1]), meaning)
            elif first == "declare" and word_at(statement, 1) == "query_parameters":
                scope = called(Function(statement[-1].inner, (), scope), (), scope)
            elif first not in PRELUDES:
                results.append((statement, scope))
        return results, scope

    def text_of(self, tokens: Tokens) -> str | None:
        """The string that a literal, or a name for one, holds."""
        scope = self
        while len(tokens) == 1 and isinstance(found := scope.names.get(name_of(tokens[0])), Binding):
            tokens, scope = found.tokens, found.scope
        return string_of(tokens)

    def is_tabular(self, tokens: Tokens, *, is_unknown_a_table: bool = False) -> bool:
        """Whether the statements give rows, and not one value."""
        scope = self
        for _ in range(_MOST_STEPS):
            if not (results := scope.run_lets(tokens)[0]):
                return False
            tokens, scope = results[-1]
            first, rest = take_keyword(tokens)
            is_source = first in _SOURCE_WORDS and rest and (first != "range" or word_at(rest, 0) != "(")
            if len(split(tokens, "|")) > 1 or (is_source and (rest[0].kind != "mark" or rest[0].text == "*")):
                return True
            if [token.text for token in tokens[1:]] not in ([], ["("]):
                return False
            found = scope.find(name := name_of(tokens[0]))
            if first == "(":
                tokens = tokens[0].inner
            elif isinstance(found, Function):
                tokens, scope, is_unknown_a_table = found.body, called(found, (), scope), True
            elif found and not found.rows:
                tokens, scope = found.tokens, found.scope
            else:
                is_known = found or scope.databases.has_table(scope.database, name)
                return bool(
                    is_known or (is_unknown_a_table and name and not tokens[1:] and name not in ("true", "false"))
                )
        return False


def called(function: Function, arguments: Tokens, caller: Scope, piped: Frame | None = None) -> Scope:
    """The names inside a call. `piped` is the first argument, as `invoke` gives it."""
    given = [Binding((), caller, True, piped)] if piped else []
    named = {}
    for argument in split(arguments):
        if word_at(argument, 1) == "=":
            named[name_of(argument[0])] = Binding(argument[2:], caller, True)
        else:
            given.append(Binding(argument, caller, True))
    scope = function.scope
    for at, parameter in enumerate(split(function.parameters)):
        name = name_of(parameter[0])
        default = Binding(cut(parameter, "=")[1], function.scope, True)
        scope = scope.with_name(name, given[at] if at < len(given) else named.get(name, default))
    return scope


def _names_table(tokens: Tokens, names: set[str]) -> bool:
    return any(
        (word_at(tokens, at - 1) in ("table", "external_table", "database") and word_at(token.inner, 0) in names)
        or _names_table(token.inner, names)
        for at, token in enumerate(tokens)
        if token.inner
    )
