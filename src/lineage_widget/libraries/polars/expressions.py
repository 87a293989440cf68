"""Expressions: each gives some named terms once it meets a frame, and is named after its leftmost input."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeVar

from msgspec import structs

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Either, Method, Unknown, Value
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.naming import named, unknown_name
from lineage_widget.libraries.core.frames.sheet import Sheet, gap_term
from lineage_widget.libraries.core.frames.values import Columnar, call_name, deciding, term_of
from lineage_widget.libraries.core.session import LibraryObject, Session
from lineage_widget.libraries.core.terms import Term, bracketed, compose, either, function_of, listed, operation
from lineage_widget.libraries.numpy import ELEMENTWISE
from lineage_widget.libraries.polars import choices
from lineage_widget.libraries.polars.choices import Choice
from lineage_widget.model.records import STAR

LITERAL = "literal"
NAMESPACES = words("str dt list arr struct name cat bin meta")
_NOT_COMPUTING = re.compile(r"print|len|type|id|repr|isinstance|select\w*|with_\w+|filter|agg|group_by|sort|join\w*")


@dataclass(frozen=True)
class Output:
    """One column that an expression gives. Its name may hold the placeholder for those that cannot be listed."""

    name: str
    term: Term
    #: The first column that it reads.
    root: str = ""
    #: Where it may not be given at all: the gap that says why, or an empty term if that depends on a branch.
    doubt: Term | None = None
    #: Whether the order of the frame's rows matters to it, and whether it has put its values in an order of its own.
    is_ordered: bool = False
    is_sorted: bool = False

    def then(self, term: Term) -> "Output":
        return replace(self, term=term)


@dataclass(frozen=True)
class Context:
    """What an expression is used on."""

    sheet: Sheet
    #: The keys of a group, which no pattern picks.
    hidden: frozenset[str] = frozenset()
    #: What `pl.element()` and `pl.field()` refer to.
    inner: Term | None = None


Step = Callable[[Context, list[list[Output]]], list[Output]]
Handler = Callable[["Expr", str, Call], Value]
_Handler = TypeVar("_Handler", bound=Handler)
#: By name, which for the method of a namespace is such as `str.slice`.
METHODS: dict[str, Handler] = {}


class Expr(LibraryObject):
    #: Computes the outputs from those of the inputs.
    step: Step
    inputs: "tuple[Expr, ...]" = ()
    namespace: str = ""
    #: Where it only picks columns: which, and whether its operators then work on the set of them.
    choice: Choice | None = None
    is_selector: bool = False

    def outputs(self, context: Context) -> list[Output]:
        """A loop can build a long chain, and use a part many times, so each part is worked out once."""
        done, pending = dict[int, list[Output]](), [self]
        while pending:
            self.session.limits.spend()
            if waiting := [part for part in pending[-1].inputs if id(part) not in done]:
                pending += waiting
            elif id(part := pending.pop()) not in done:
                done[id(part)] = part.step(context, [done[id(own)] for own in part.inputs])
        return done[id(self)]

    def map(self, change: Callable[[Context, Output], Output]) -> "Expr":
        return Expr(self.session, lambda context, given: [change(context, own) for own in given[0]], (self,))

    def combine(self, others: Iterable["Expr"], compute: Callable[[list[Term]], Term], **traits: bool) -> "Expr":
        """Each output is computed with the others' outputs in its place, or with their only one."""

        def step(context: Context, given: list[list[Output]]) -> list[Output]:
            rows = ([parts[min(at, len(parts) - 1)] for parts in given] for at in range(max(map(len, given))))
            found = (merged(parts, compute([part.term for part in parts])) for parts in rows)
            return [_with_traits(output, **traits) for output in found] if all(given) else []

        return Expr(self.session, step, (self, *others))

    def alias(self, name: str) -> "Expr":
        return self.map(lambda _, output: replace(output, name=name))

    def run(self, name: str, *args: Value) -> "Expr":
        return operand(self.session, self.method(name, Call([*args])))

    def attribute(self, name: str) -> Value:
        if self.namespace or (name in METHODS and name not in NAMESPACES):
            return Method(self, name)
        return structs.replace(self, namespace=name)

    def method(self, name: str, call: Call) -> Value:
        if self.namespace == "meta":
            return Unknown(name)
        full = f"{self.namespace}.{name}".lstrip(".")
        return METHODS.get(full, unknown_method)(structs.replace(self, namespace=""), full, call)

    def item(self, key: Value) -> Value:
        return self.method("field" if self.namespace == "struct" else "get", Call([key]))

    def unary(self, symbol: str) -> Value:
        if self.choice and self.is_selector and symbol == "~":
            return picking(self.session, choices.negated(self.choice), is_selector=True)
        return self.combine([], lambda parts: compose([symbol, *bracketed(parts[0])]).typed(parts[0].kind))

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("is", "is not", "in", "not in") or (symbol in ("==", "!=") and other is None):
            return NOT_MODELLED
        left, right = [self, operand(self.session, other)][:: -1 if reflected else 1]
        is_of_sets = symbol in ("|", "&", "^") or (symbol == "-" and right.is_selector)
        if is_of_sets and left.is_selector and left.choice and right.choice:
            return picking(self.session, choices.combined(left.choice, symbol, right.choice), is_selector=True)
        return left.combine([right], lambda parts: operation(parts[0], symbol, parts[1]))

    def builtin(self, name: str, call: Call) -> Value:
        if name == "isinstance":
            kinds = list(leaves(call.get(1)))
            is_known = all(isinstance(kind, Unknown) and kind.path for kind in kinds)
            is_own = any(isinstance(kind, Unknown) and kind.path.endswith(".Expr") for kind in kinds)
            return is_own if is_known else NOT_MODELLED
        return self.method(name, call.without_first()) if name in ("abs", "round", "pow") else NOT_MODELLED

    def passed_to(self, function: str, call: Call) -> Value:
        """numpy's functions and `sum` take expressions, and so do those of plugins, which are gaps."""
        if ops_in(call.values()) or _NOT_COMPUTING.fullmatch(function):
            return NOT_MODELLED
        session, values = self.session, list(leaves(call.values()))
        first = next(value for value in values if isinstance(value, Expr))
        others = [operand(session, value) for value in values if value is not first]
        if function in ELEMENTWISE or function == "sum":
            return first.combine(others, lambda parts: function_of(function, parts))
        return unfollowed(first, others, f"The function {function!r} is not understood", function)

    def merge(self, values: Sequence[Value], forced: bool) -> Value:
        return (
            alternatives(self.session, [operand(self.session, value) for value in values]) if forced else NOT_MODELLED
        )


def merged(parts: Sequence[Output], term: Term) -> Output:
    """What is computed from several outputs."""
    return Output(
        parts[0].name,
        term,
        next((part.root for part in parts if part.root), ""),
        next((part.doubt for part in parts if part.doubt), None),
        any(part.is_ordered for part in parts),
        parts[0].is_sorted,
    )


def _with_traits(output: Output, needs_order: bool = False, sorts: bool = False) -> Output:
    is_ordered = output.is_ordered or (needs_order and not output.is_sorted)
    return replace(output, is_ordered=is_ordered, is_sorted=output.is_sorted or sorts)


def method(names: str | Iterable[str], *namespaces: str) -> Callable[[_Handler], _Handler]:
    """Register the function for these methods of an expression, or of its namespaces."""

    def register(handler: _Handler) -> _Handler:
        for name in names.split() if isinstance(names, str) else names:
            METHODS.update({f"{namespace}.{name}".lstrip("."): handler for namespace in namespaces or [""]})
        return handler

    return register


def unknown_method(expr: Expr, name: str, call: Call) -> Expr:
    others = [operand(expr.session, value) for value in call.values()]
    return unfollowed(expr, others, f"The method {name!r} of an expression is not understood", name, call)


def unfollowed(first: Expr, others: list[Expr], why: str, name: str, call: Call | None = None) -> Expr:
    """It may touch its operands, and the columns that its texts name."""
    session = first.session
    texts = [value for value in leaves(call.values()) if isinstance(value, str)] if call else []

    def step(context: Context, given: list[list[Output]]) -> list[Output]:
        meant = [context.sheet.column(text) for text in texts if text in context.sheet.columns]
        more = [*(whole(output) for outputs in given[1:] for output in outputs), *meant]
        return [output.then(gap_term(session, why, name, output.term, *more)) for output in given[0]]

    return Expr(session, step, (first, *others))


def whole(output: Output) -> Term:
    """An output as one argument among others: all the columns that it stands for, with the doubt that it is there."""
    term = output.term.using(output.doubt) if output.doubt else output.term
    return replace(term, refs=term.expr.refs) if UNLISTED.search(output.name) else term


def source(session: Session, make: Callable[[Context], Output]) -> Expr:
    return Expr(session, lambda context, _: [make(context)])


def picking(session: Session, choice: Choice, *, is_selector: bool = False) -> Expr:
    def step(context: Context, _: list[list[Output]]) -> list[Output]:
        found = choices.pick(choice, context.sheet, context.hidden)
        return [Output(name, term, name, doubt) for name, term, doubt in found]

    return Expr(session, step, choice=choice, is_selector=is_selector)


def column(session: Session, label: Value) -> Expr:
    """`pl.col(label)`."""
    if choice := choices.named(session, label):
        return picking(session, choice)

    def unknown(context: Context) -> Output:
        sheet, text = context.sheet, choices.shown(session, label)
        return Output(STAR, unknown_name(sheet, text, sheet.across()), STAR)

    return source(session, unknown)


def operand(session: Session, value: Value) -> Expr:
    """A value where polars takes a text as a text."""
    if isinstance(value, Expr):
        return value
    held = list(leaves(value))
    if not any(isinstance(leaf, Expr) for leaf in held):
        name = next(iter(value.sheet.columns), LITERAL) if isinstance(value, Columnar) and value.is_flat else LITERAL
        output = Output(name, term_of(session, value))
        return source(session, lambda _: output)
    return gathered(
        session, [operand(session, leaf) for leaf in held], lambda parts: compose(["[", *listed(parts), "]"])
    )


def gathered(session: Session, parts: Sequence[Expr], compute: Callable[[list[Term]], Term], name: str = "") -> Expr:
    """One output from all the outputs of all the parts."""

    def step(context: Context, given: list[list[Output]]) -> list[Output]:
        outputs = [output for own in given for output in own] or [Output(LITERAL, Term("None"))]
        result = merged(outputs, compute([*map(whole, outputs)]))
        return [replace(result, name=name or UNLISTED.sub(STAR, result.name), doubt=None)]

    return Expr(session, step, tuple(parts))


def alternatives(session: Session, options: Sequence[Expr], tests: Sequence[Term] = ()) -> Expr:
    """The outputs that any of some branches gives."""

    def step(context: Context, given: list[list[Output]]) -> list[Output]:
        results = []
        for name in dict.fromkeys(output.name for own in given for output in own):
            alike = [output for own in given for output in own if output.name == name]
            result = merged(alike, either(output.term for output in alike).given(tests))
            results.append(replace(result, doubt=result.doubt or (Term("") if len(alike) < len(given) else None)))
        return results

    return Expr(session, step, tuple(options))


def columns_in(session: Session, value: Value, depth: int = 0) -> Expr:
    """A value where polars takes a text as a column's name, and a list as several expressions."""
    branches = session.python.state.branches
    if isinstance(value, Expr):
        return value
    if isinstance(value, Either):
        options = [columns_in(session, option, depth + 1) for _, option in branches.options(value)]
        return alternatives(session, options, deciding(session, branches.tests_behind(value)))
    if isinstance(value, Unknown) and value.origin and value.path.endswith("()"):
        return source(session, lambda context: _of_plugin(context.sheet, value))
    if isinstance(value, str) or (isinstance(value, Unknown) and not value.ops):
        return column(session, value)
    items = None if isinstance(value, Columnar) or depth > 5 else session.operations.items(value)
    if items is None:
        return operand(session, value)
    parts = tuple(columns_in(session, item, depth + 1) for item in items)
    joined = Expr(session, lambda _, given: [output for own in given for output in own], parts)
    return in_doubt(joined) if branches.is_uncertain(value) else joined


def _of_plugin(sheet: Sheet, value: Unknown) -> Output:
    """An expression that another library has made, as `plugin.distance("a", "b").alias("d")`."""
    is_named = value.path.endswith(".alias()") and bool(value.mentions)
    texts = [text for text in value.mentions[: -1 if is_named else None] if sheet.may_have(text)]
    subject = call_name(value).partition("()")[0]
    term = gap_term(sheet.session, f"{subject!r} is not understood", subject, sheet.across(texts or None))
    return Output(value.mentions[-1] if is_named else STAR, term)


def in_doubt(expr: Expr) -> Expr:
    return expr.map(lambda _, output: replace(output, doubt=output.doubt or choices.doubt_of_meaning(expr.session)))


def arguments(session: Session, call: Call, *options: str) -> Expr:
    """The expressions of a call such as `select`, where each keyword but the `options` names a column."""
    given = columns_in(session, call.args)
    parts = [in_doubt(given) if call.is_unsure else given]
    parts += (renamed(columns_in(session, own), name) for name, own in call.kwargs.items() if name not in options)
    parts += (column(session, own) for own in call.unlisted)
    return columns_in(session, [*parts])


def renamed(expr: Expr, label: Value) -> Expr:
    def rename(context: Context, output: Output) -> Output:
        name, term = named(context.sheet, label, output.term)
        return replace(output, name=name, term=term)

    return expr.map(rename)


def predicate(session: Session, call: Call) -> Expr:
    """The conditions of `filter` and `when`, of which each keyword compares a column."""
    tests: list[Value] = [*call.args]
    tests += (column(session, name).binary("==", operand(session, own), False) for name, own in call.kwargs.items())
    parts = [arguments(session, Call(tests, {}, call.is_unsure, call.unlisted))]
    return gathered(session, parts, lambda terms: reduce(lambda left, right: operation(left, "&", right), terms))
