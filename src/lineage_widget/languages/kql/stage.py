"""One operator of a pipe, as its handler sees it: the rows that come in, and its own tokens."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Protocol

from lineage_widget.languages.kql.names import Scope
from lineage_widget.languages.kql.scalars import Engine, default_name, lone_call, lower_scalar
from lineage_widget.languages.kql.tokens import Tokens, name_of, span_of, split, word_at
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Effect, Expr, Item
from lineage_widget.plan.frame import Frame

_ORDER = frozenset({"asc", "desc", "nulls", "first", "last"})


class NotUnderstood(Exception):
    """An operator, or this form of it, is not known. The argument is what to call it."""


class Queries(Engine, Protocol):
    #: The results whose columns may stand in another order than the plan has them.
    unordered: set[int]

    def pipe(self, rows: Frame, stages: Iterable[Tokens], scope: Scope) -> Frame: ...

    def call(self, tokens: Tokens, scope: Scope, piped: Frame | None = None) -> Frame: ...

    def union(self, tokens: Tokens, scope: Scope, first: Frame | None = None) -> Frame: ...


@dataclass(frozen=True)
class Stage:
    queries: Queries
    rows: Frame
    name: str
    tokens: Tokens
    scope: Scope

    @property
    def at(self) -> SourceSpan:
        return span_of(self.tokens)

    def expr(self, tokens: Tokens, effect: Effect = "copy") -> Expr:
        return lower_scalar(self.queries, tokens, self.scope, effect)

    def items(self, tokens: Tokens, effect: Effect = "copy") -> list[Item]:
        """The columns of `a, b = x + 1, (c, d) = f(x), x * 2`."""
        numbers, items = count(1), []
        for names, value in assignments(tokens):
            expr, function = self.expr(value, effect), lone_call(value)[0]
            if not names and function.startswith(("series_decompose", "series_fit", "series_stats", "series_periods")):
                names = [f"{function}_*"]  # Each has several results.
            items += [Item(name, expr) for name in names or [default_name(value) or f"Column{next(numbers)}"]]
        return items

    def sorts(self, tokens: Tokens) -> Iterator[Condition]:
        for key in split(tokens):
            while len(key) > 1 and key[-1].text in _ORDER and key[-2].text != ".":
                key = key[:-1]
            yield Condition(self.expr(key), "sort")


Handler = Callable[[Stage], Frame]


def assignments(tokens: Tokens) -> Iterator[tuple[list[str], Tokens]]:
    """Each entry of a list, as the names that it is given and its expression."""
    for entry in split(tokens):
        if word_at(entry, 1) != "=":
            yield [], entry
        else:
            targets = split(entry[0].inner) if entry[0].text == "(" else [entry]
            yield [name for target in targets if (name := name_of(target[0]))], entry[2:]


def declared_columns(tokens: Tokens) -> dict[str, str]:
    """The types in `a:string, ['b c']:long`, by name."""
    return {name: word_at(own, 2) for own in split(tokens) if (name := name_of(own[0]))}


def spelt_name(tokens: Tokens) -> str:
    """A name that may hold `*`, less the order that `project-reorder` may put after it."""
    size = next((at for at in range(1, len(tokens)) if tokens[at].start > tokens[at - 1].end), len(tokens))
    return "".join(name_of(token) or token.text for token in tokens[:size])


def wildcard_pattern(names: Iterable[str]) -> str:
    return "(?:" + "|".join(".*".join(map(re.escape, re.split(r"\*+", name))) for name in names) + ")$"
