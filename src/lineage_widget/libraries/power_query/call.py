"""One call of a library function, as the code that understands the function sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from lineage_widget.languages.m.evaluate import Evaluator
from lineage_widget.languages.m.syntax import Code, Node
from lineage_widget.languages.m.values import Function, Table, Unknown, Value, derived_from, refs_in
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query.sources import Sources
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Ref
from lineage_widget.plan.operators import Opaque


class NotUnderstood(Exception):
    """The arguments are not of the kind that a handler can follow, so the call is read as an unknown function's."""


@dataclass
class Call:
    evaluator: Evaluator
    sources: Sources
    name: str
    arguments: list[Value]
    node: Node
    code: Code

    def __getitem__(self, position: int) -> Value:
        return self.arguments[position] if position < len(self.arguments) else None

    @cached_property
    def at(self) -> SourceSpan:
        return self.code.span(self.node.start, self.node.end)

    def table(self, position: int = 0) -> Table:
        return self.evaluator.as_table(self[position], self.at)

    def names(self, position: int) -> list[str]:
        if (names := column_names(self[position])) is None:
            raise NotUnderstood
        return names

    def text(self, position: int) -> str:
        if not isinstance(text := self[position], str):
            raise NotUnderstood
        return text

    def entries(self, position: int) -> list[list[Value]]:
        """`{{"a", f}, {"b", g}}`, or `{"a", f}` alone."""
        value = self[position]
        entries = [value] if isinstance(value, list) and value and isinstance(value[0], str) else value
        if not isinstance(entries, list) or not all(
            isinstance(entry, list) and len(entry) > 1 and isinstance(entry[0], str) for entry in entries
        ):
            raise NotUnderstood
        return entries

    def apply(self, function: Value, *arguments: Value) -> Task[Value]:
        if not self.evaluator.take_step(self.node, self.code):
            return Unknown(outside=True)
        given = list(arguments) if isinstance(function, Function) else self.evaluator.charge(list(arguments))
        return (yield self.evaluator.call(function, given, self.node, self.code))

    def expr(self, value: Value, shown: Value = None) -> Expr:
        """The value as a column's formula. Its text is `shown`, a text or function, or this call without its table."""
        evaluator, at = self.evaluator, self.at
        if not evaluator.take_step(self.node, self.code):
            return Expr(self.name, (Ref((STAR,), op=self.sources.unit.add(Opaque())),), at)
        if isinstance(shown, Function):
            body, code = shown.node.parts[0], shown.scope.code
            shown, at = evaluator.formula(body, code), code.span(body.start)
        elif not (shown and isinstance(shown, str)):
            rest = self.node.parts[2:]
            arguments = evaluator.formula(Node("", rest[0].start, rest[-1].end), self.code) if rest else ""
            shown = f"{self.name}({arguments})"
        value = evaluator.read_sources(evaluator.charge(value), at)
        whole = derived_from(value)
        return Expr(shown, whole.refs if isinstance(value, list | dict) else refs_in(value), at, whole.aggregate)


#: Gives the call's value, or a Task that does. It may raise `NotUnderstood`.
Handler = Callable[[Call], Value]


def handlers(handler: Handler, names: str, prefix: str = "") -> dict[str, Handler]:
    """The rows of a table of functions for those, separated by blanks, that are read alike."""
    return {prefix + name: handler for name in names.split()}


def column_names(value: Value) -> list[str] | None:
    """One name or a list of them. None where any is not known."""
    names = value if isinstance(value, list) else [value]
    return names if all(isinstance(name, str) for name in names) else None
