"""One call of a library function, as the code that understands the function sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lineage_widget.languages.m.syntax import Node
from lineage_widget.languages.m.values import Code, Function, Table, Value, column_names, computed, refs_in
from lineage_widget.languages.trampoline import Task
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr

if TYPE_CHECKING:
    from lineage_widget.languages.m.evaluate import Evaluator


class NotUnderstood(Exception):
    """The arguments are not of the kind that a handler can follow."""


@dataclass
class Call:
    evaluator: "Evaluator"
    name: str
    arguments: list[Value]
    node: Node
    code: Code

    def __getitem__(self, position: int) -> Value:
        return self.arguments[position] if position < len(self.arguments) else None

    @cached_property
    def at(self) -> SourceSpan:
        return self.evaluator.at(self.code, self.node.start)

    def table(self, position: int = 0) -> Table:
        return self.evaluator.table(self[position], self.at)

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
        return self.evaluator.call(function, list(arguments), self.node, self.code)

    def expr(self, value: Value, text: str | Function = "") -> Expr:
        """The value as a column's formula: a function's body, a text, or else this call without its table."""
        at = self.at
        if isinstance(text, Function):
            body, code = text.node.parts[0], text.scope.code
            text, at = self.evaluator.formula(body, code), self.evaluator.at(code, body.start)
        elif not text:
            rest = self.node.parts[2:]
            shown = self.evaluator.formula(Node("", rest[0].start, rest[-1].end), self.code) if rest else ""
            text = f"{self.name}({shown})"
        value = self.evaluator.settled(value, at)
        whole = computed(value)
        return Expr(text, whole.refs if isinstance(value, list | dict) else refs_in(value), at, whole.aggregate)
