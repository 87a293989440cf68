"""One call of a library function, as the code that understands the function sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from lineage_widget.languages.m.evaluate import Evaluator
from lineage_widget.languages.m.syntax import Code, Node
from lineage_widget.languages.m.values import Function, Several, Table, Unknown, Value, derived_from, leaves, refs_in
from lineage_widget.languages.trampoline import Task, gather
from lineage_widget.libraries.power_query.sources import Sources
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr

#: A function may give functions, as `each {_, each ...}` does.
_MOST_CURRYING = 4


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
    #: The positions of the arguments that the handler has looked at. Data in any other is a gap.
    taken: set[int] = field(default_factory=set)

    def rest(self, start: int = 0) -> list[Value]:
        return [self[position] for position in range(start, len(self.arguments))]

    def __getitem__(self, position: int) -> Value:
        self.taken.add(position)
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
            return self.evaluator.cut_short
        given = list(arguments) if isinstance(function, Function) else self.evaluator.charge(list(arguments))
        return (yield self.evaluator.call(function, given, self.node, self.code))

    def data_in(self, value: Value, item: Value = None) -> Task[list[Value]]:
        """The value's parts with sources read, and with each function applied to `item`, or else to a plain unknown."""
        parts, found = list(leaves(value)), []
        for _ in range(_MOST_CURRYING):
            found += [part for part in parts if not isinstance(part, Function)]
            functions = [part for part in parts if isinstance(part, Function)]
            results = gather(self.apply(own, *[item or Unknown()] * len(own.node.value)) for own in functions)
            parts = list(leaves((yield results)))
        return list(leaves(self.evaluator.read_sources(found, self.at)))

    def gap(self, what: str, given: Value = None) -> Unknown:
        return self.evaluator.gap(
            f"{what} is not understood, so what it uses may be missing.", self.at, self.name, given
        )

    def expr(self, value: Value, shown: Value = None) -> Expr:
        """The value as a column's formula. Its text is `shown`, a text or function, or this call without its table."""
        evaluator, at = self.evaluator, self.at
        if not evaluator.take_step(self.node, self.code):
            return Expr(self.name, refs_in(evaluator.cut_short), at)
        if isinstance(shown, Function):
            body, code = shown.node.parts[0], shown.scope.code
            shown, at = evaluator.formula(body, code), code.span(body.start)
        elif not (shown and isinstance(shown, str)):
            rest = self.node.parts[2:]
            arguments = evaluator.formula(Node("", rest[0].start, rest[-1].end), self.code) if rest else ""
            shown = f"{self.name}({arguments})"
        value = evaluator.read_sources(evaluator.charge(value), at)
        whole = derived_from(value)
        is_whole = isinstance(value, list | dict)
        return Expr(shown, whole.refs if is_whole else refs_in(value), at, whole.aggregate)


#: Gives the call's value, or a Task that does. It may raise `NotUnderstood`.
Handler = Callable[[Call], Value]


def handlers(handler: Handler, names: str, prefix: str = "") -> dict[str, Handler]:
    """The rows of a table of functions for those, separated by blanks, that are read alike."""
    return {prefix + name: handler for name in names.split()}


def column_names(value: Value) -> list[str] | None:
    """One name or a list of them. None where any is not known."""
    names = value if isinstance(value, list) else [value]
    return names if not isinstance(value, Several) and all(isinstance(name, str) for name in names) else None
