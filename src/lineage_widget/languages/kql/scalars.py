"""Scalar expressions: the columns that one uses, and the name that its result gets.

Precedence does not matter for either, so an expression is taken as operands with operators between them.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from lineage_widget.languages.budget import Budget
from lineage_widget.languages.kql.names import Binding, Function, Scope, called
from lineage_widget.languages.kql.tokens import Token, Tokens, name_of, one_line, span_of, split, string_of, word_at
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.records import CONCEALMENT, STAR, Exposure, Role
from lineage_widget.plan.expressions import Effect, Expr, Item, Ref
from lineage_widget.plan.frame import Frame

#: What their brackets hold is a literal.
_LITERALS = frozenset({
    "datetime", "date", "timespan", "time", "dynamic", "guid", "typeof", "long", "int", "real", "double", "decimal",
    "bool",
})  # fmt: skip
#: The last two are the time range of every dashboard, whose queries are often saved apart from it.
_CONSTANTS = frozenset({"true", "false", "True", "False", "TRUE", "FALSE", "null", "_startTime", "_endTime"})
_CONVERSIONS = re.compile(r"to(?:string|int|long|real|double|decimal|bool(?:ean)?|datetime|timespan|guid|dynamic)")
#: The result goes by the name of the first argument.
_KEEPING_NAME = re.compile(
    rf"{_CONVERSIONS.pattern}|bin|bin_at|bin_auto|floor|ceiling|round|parse_json|column_ifexists"
)
_PICKING = r"min|max|minif|maxif|any|anyif|take_any|take_anyif|arg_m(?:ax|in)|make_?(?:list|set|bag)\w*"
AGGREGATES = re.compile(
    rf"{_PICKING}|(?:d?count|count_distinct|sum|avg|stdevp?|(?:co)?variancep?)(?:if)?|percentile[sw]*(?:_array)?"
    r"|hll(?:_if|_merge)?|tdigest(?:_merge)?|merge_tdigest|buildschema|binary_all_\w+"
)
#: They hand a value on as it is.
_SHOWING = re.compile(rf"{_CONVERSIONS.pattern}|{_PICKING}|coalesce|iff|iif|case|prev|next|parse_json|column_ifexists")
#: Whether the argument at a position only chooses among values, given how many there are.
_CHOOSING: dict[str, Callable[[int, int], bool]] = {
    **dict.fromkeys(("iff", "iif", "countif", "arg_max", "arg_min"), lambda at, size: at == 0),
    "case": lambda at, size: at % 2 == 0 and at < size - 1,
    "row_number": lambda at, size: True,
}
_FIRST = "first column"


class Engine(Protocol):
    """What an expression needs of the query around it."""

    budget: Budget
    masks: frozenset[str]

    def rows(self, tokens: Tokens, scope: Scope) -> Frame: ...

    def constants(self, *items: Item) -> Frame: ...


class Term(NamedTuple):
    """An operand: `a`, `f(x)`, `(a + b)` or a literal, with the fields and indexes that follow it."""

    head: Token
    arguments: Tokens | None
    path: Tokens

    @property
    def fields(self) -> list[str]:
        """The leading fields that are spelt out."""
        names = [name_of(token) for token in self.path if token.text != "."]
        return names[: names.index("")] if "" in names else names


def terms_of(tokens: Tokens) -> tuple[list[Term], bool]:
    """The operands, and whether there is any operator. A word after an operand is one, as `has` is."""
    terms, has_operator, at, is_due = [], False, 0, True
    while at < len(tokens):
        token, at = tokens[at], at + 1
        if is_due and (token.kind != "mark" or token.text == "*"):
            is_call = token.text != "*" and bool(name_of(token)) and word_at(tokens, at) == "("
            start = at = at + is_call
            while word_at(tokens, at) in (".", "["):
                at += 2 if tokens[at].text == "." else 1
                at += word_at(tokens, at) == "(" and word_at(tokens, at - 2) == "."
            terms.append(Term(token, tokens[start - 1].inner if is_call else None, tokens[start:at]))
            is_due = False
        elif token.kind != "string":
            has_operator, is_due = True, token.text != "matches"
    return terms, has_operator


def lone_term(tokens: Tokens) -> Term | None:
    terms, has_operator = terms_of(tokens)
    return terms[0] if len(terms) == 1 and not has_operator else None


def lone_call(tokens: Tokens) -> tuple[str, list[Tokens]]:
    """The function and the arguments of an expression that is one call."""
    term = lone_term(tokens)
    return (
        (term.head.text, split(term.arguments)) if term and term.arguments is not None and not term.path else ("", [])
    )


def default_name(tokens: Tokens) -> str:
    """`a.b` is `a_b`, `bin(at, 1h)` is `at` and `sum(net)` is `sum_net`. Empty for a numbered `Column1`."""
    if not (term := lone_term(tokens)):
        return ""
    function, arguments = term.head.text, split(term.arguments or ())
    if function == "(":
        name = default_name(term.head.inner)
    elif term.arguments is None:
        name = name_of(term.head)
    elif function == "column_ifexists" and arguments:
        name = string_of(arguments[0]) or ""
    elif _KEEPING_NAME.fullmatch(function) or function in ("take_any", "take_anyif"):
        name = default_name(arguments[0]) if arguments else ""
    elif AGGREGATES.fullmatch(function):
        prefix = re.sub(r"^make_?(list|set|bag).*", r"\1", function)
        return f"{prefix}_{default_name(arguments[0]) if arguments and prefix not in ('count', 'countif') else ''}"
    else:
        return ""
    steps = (name_of(token) or word_at(token.inner, 0) for token in term.path if token.text != ".")
    return name and "_".join([name, *steps])


class _Use(NamedTuple):
    """What the expressions around an operand do with it."""

    effect: Effect = "copy"
    exposure: Exposure = "raw"
    role: Role = "value"

    def through(self, effect: Effect, exposure: Exposure = "raw", role: Role = "value") -> "_Use":
        return _Use(
            self.effect if effect == "copy" or self.effect == "aggregate" else effect,
            max(self.exposure, exposure, key=CONCEALMENT.__getitem__),
            role if self.role == "value" else self.role,
        )

    def of(self, ref: Ref) -> Ref:
        own = self.through(ref.effect, ref.exposure, ref.role)
        return replace(ref, effect=own.effect, exposure=own.exposure, role=own.role)


def lower_scalar(engine: Engine, tokens: Tokens, scope: Scope, effect: Effect = "copy") -> Expr:
    text, offsets = one_line(tokens)
    walk = _Walk(engine, offsets)
    refs = tuple(dict.fromkeys(walk.refs(tokens, scope, _Use(effect))))
    function, arguments = lone_call(tokens)
    keys = [string_of(key) for key in arguments[::2]] if function in ("bag_pack", "pack") else []
    pairs = zip(keys, arguments[1::2], strict=False) if all(keys) else ()
    fields = tuple(Item(key or "", lower_scalar(engine, value, scope)) for key, value in pairs)
    return Expr(text, refs, span_of(tokens), walk.aggregates, fields)


class _Walk:
    def __init__(self, engine: Engine, offsets: dict[int, int]) -> None:
        self.engine, self.offsets = engine, offsets
        self.aggregates = False

    def refs(self, tokens: Tokens, scope: Scope, use: _Use) -> Iterator[Ref]:
        self.engine.budget.spend(1 + len(tokens))
        terms, has_operator = terms_of(tokens)
        use = use.through("derived", "derived") if has_operator else use
        for term in terms:
            head, own = term.head, use.through("derived") if term.path else use
            if head.text in ("database", "cluster") and term.arguments is not None:
                yield from self._remote(term, scope, use)
                continue
            if term.arguments is not None:
                yield from self._call(name_of(head), term.arguments, scope, own)
            elif head.text == "(" and scope.is_tabular(head.inner):
                yield self._first_column(head.inner, scope, own)
            elif head.text == "(":
                yield from self.refs(head.inner, scope, own)
            elif head.text == "*":
                yield own.of(Ref((STAR,)))
            elif (
                (name := name_of(head))
                and (name in scope.names or head.text not in _CONSTANTS)
                and not is_partial(name)
            ):
                yield from self._name(name, term, scope, own)
            for step in term.path:
                if step.text == "[" and not name_of(step):
                    yield from self.refs(step.inner, scope, use.through("derived", "derived", "condition"))

    def _name(self, name: str, term: Term, scope: Scope, use: _Use) -> Iterator[Ref]:
        start, end = self.offsets.get(term.head.start, 0), self.offsets.get(-term.head.end, 0)
        found = scope.names.get(name)
        if not isinstance(found, Binding) or (not found.is_argument and scope.is_tabular([term.head])):
            yield use.of(Ref((name,), start=start, end=end, fields=tuple(term.fields)))
            return
        value = found.value = found.value or lower_scalar(self.engine, found.tokens, found.scope)
        if found.is_argument or any(ref.op is None for ref in value.refs):
            self.engine.budget.spend(len(value.refs))
            yield from (use.of(replace(ref, start=0, end=0)) for ref in value.refs)
        else:  # A column hides a `let` of its name.
            yield use.of(Ref((name,), op=self.engine.constants(Item(name, value)).op, rival=name))

    def _call(self, name: str, tokens: Tokens, scope: Scope, use: _Use) -> Iterator[Ref]:
        arguments = split(tokens)
        if name in _LITERALS:
            return
        if name.lower() in self.engine.masks or name.startswith("hash"):
            use = use.through("derived", "masked")
        if isinstance(function := scope.find(name), Function):
            yield from self._inline(function, tokens, scope, use)
        elif name == "toscalar":
            yield self._first_column(tokens, scope, use)
        elif name == "pack_all":
            yield use.of(Ref((STAR,), "derived"))
        else:
            is_aggregate = bool(AGGREGATES.fullmatch(name))
            self.aggregates |= is_aggregate
            hides: Exposure = "raw" if _SHOWING.fullmatch(name) else "aggregated" if is_aggregate else "derived"
            use = use.through("aggregate" if is_aggregate else "derived", hides)
            if name in ("column_ifexists", "columnifexists") and arguments and (column := scope.text_of(arguments[0])):
                yield use.of(Ref((column,), optional=True))
            chooses = _CHOOSING.get(name, lambda at, size: is_aggregate and name.endswith("if") and at == 1)
            for at, argument in enumerate(arguments):
                is_key = chooses(at, len(arguments))
                yield from self.refs(argument, scope, use.through("derived", "derived", "condition") if is_key else use)

    def _inline(self, function: Function, arguments: Tokens, scope: Scope, use: _Use) -> Iterator[Ref]:
        inside = called(function, arguments, scope)
        if inside.is_tabular(function.body):
            yield self._first_column(function.body, inside, use)
            return
        for body, own in inside.run_lets(function.body)[0][-1:]:
            yield from _Walk(self.engine, {}).refs(body, own, use.through("derived"))

    def _remote(self, term: Term, scope: Scope, use: _Use) -> Iterator[Ref]:
        """`database("other").f(x)`."""
        groups = [term.arguments or (), *(token.inner for token in term.path if token.text == "(")]
        if len(groups) > 1 and word_at(term.path, len(term.path) - 1) == "(":
            there = Scope(scope.databases, scope.text_of(groups[-2]) or "")
            if isinstance(function := there.find(name_of(term.path[-2])), Function):
                yield from self._inline(function, groups[-1], scope, use)
            else:
                yield from self.refs(groups[-1], scope, use.through("derived", "derived"))

    def _first_column(self, tokens: Tokens, scope: Scope, use: _Use) -> Ref:
        return use.of(Ref((_FIRST,), op=self.engine.rows(tokens, scope).rename_by_position([_FIRST]).op))
