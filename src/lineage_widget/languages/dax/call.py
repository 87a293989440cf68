"""One call of a DAX function, as the code that understands the function sees it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from lineage_widget.languages.dax.syntax import Term
from lineage_widget.languages.dax.values import Column, Flaw, Schema, Table, Value, derived
from lineage_widget.languages.trampoline import Task, gather


class Scope(NamedTuple):
    """The variables of a block, or the table whose rows a function goes through."""

    outer: "Scope | None"
    variables: dict[str, Value]
    row: Table | None = None


class Reader(Protocol):
    schema: Schema

    def evaluate(self, terms: Sequence[Term], scope: Scope) -> Task[Value]: ...


class Call(NamedTuple):
    reader: Reader
    name: str
    arguments: Sequence[Sequence[Term]]
    scope: Scope

    def evaluate(self, terms: Sequence[Term], row: Table | None = None) -> Task[Value]:
        return self.reader.evaluate(terms, self.scope if row is None else Scope(self.scope, {}, row))

    def values(self, start: int = 0, end: int | None = None, row: Table | None = None) -> Task[list[Value]]:
        return gather(self.evaluate(terms, row) for terms in self.arguments[start:end])

    def table(self, position: int = 0, row: Table | None = None) -> Task[Table]:
        terms = self.arguments[position] if position < len(self.arguments) else ()
        return as_table((yield self.evaluate(terms, row)), terms)


Handler = Callable[[Call], Task[Value]]


def as_table(value: Value, terms: Sequence[Term]) -> Table:
    """The general route: what gives no table that we can list keeps its inputs, with a flaw in each of its columns."""
    if isinstance(value, Table):
        return value
    if isinstance(value, Column):
        return Table((value,), value.inputs)
    function = next((term.value for term in terms if term.kind == "call" and term.value), "an expression")
    flaw = Flaw("unsupported-dax", function, f"makes a table with {function}, whose columns are not understood")
    return Table((), value, rest=(*derived(value), flaw))


def text_of(terms: Sequence[Term]) -> str | None:
    """The text, where the argument is no more than one."""
    return terms[0].value if len(terms) == 1 and terms[0].kind == "text" else None
