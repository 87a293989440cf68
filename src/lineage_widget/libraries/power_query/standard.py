"""Power Query's functions on texts, lists and records, which names and queries are built with."""

import re
from contextlib import suppress

from msgspec.structs import replace

from lineage_widget.languages.m.choices import either
from lineage_widget.languages.m.syntax import Code, parse_expression
from lineage_widget.languages.m.values import (
    Builtin,
    Function,
    Row,
    Scope,
    Several,
    Source,
    Table,
    Unknown,
    Value,
    as_condition,
    as_text,
    concatenate,
    derived_from,
    holds,
    is_constant,
)
from lineage_widget.languages.trampoline import Task, gather
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, handlers
from lineage_widget.libraries.power_query.folding import ON_CONSTANTS, ON_STRUCTURE

_MISFITS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)
_ONE_ITEM = ("List.First", "List.Last", "List.Single", "List.SingleOrDefault")
#: Each gives some of a list's own items.
_SUBSETS = frozenset(
    """List.Distinct List.Sort List.Reverse List.RemoveNulls List.RemoveItems List.RemoveMatchingItems List.Difference
    List.FirstN List.LastN List.Skip List.RemoveFirstN List.RemoveLastN List.Range List.Select""".split()  # noqa: SIM905
)


def _fold(call: Call) -> Task[Value]:
    given, first = call.rest(), call[0]
    with suppress(*_MISFITS):
        if call.name in ON_CONSTANTS and all(map(is_constant, given)):
            return ON_CONSTANTS[call.name](*given)
        if call.name in ON_STRUCTURE and type(first) in (list, dict):
            return ON_STRUCTURE[call.name](*given)
    if call.name in _ONE_ITEM and isinstance(first, Source | Several):
        return either(call.evaluator, [*(first if isinstance(first, list) else [first]), call[1]], None, call.at)
    if call.name == "List.Combine" and isinstance(first, list) and holds(first, Table, Source):
        return Several(item for own in first for item in (own if isinstance(own, list) else [own]))
    if call.name == "Record.SelectFields" and isinstance(first, Row):
        return {name: call.evaluator.field(first, name, call.at) for name in call.names(1)}
    return (yield from _subset(call))


def _subset(call: Call) -> Task[Value]:
    """Some items of a list that only a run gives. What picks them is a condition."""
    items = call[0]
    if call.name not in _SUBSETS:
        raise NotUnderstood
    if isinstance(items, list) and holds(items, Table, Source):
        items = Several(items)
    item = either(call.evaluator, items, None, call.at) if isinstance(items, list) else items
    choosers = as_condition((yield call.data_in(call.rest(1), Row(item) if isinstance(item, Table) else item)))
    if isinstance(items, Several):
        return Several(either(call.evaluator, [own], choosers, call.at) for own in items)
    if isinstance(items, Source) and not choosers.refs:
        return items
    if isinstance(items, Unknown) and not choosers.refs:
        return Unknown(items.refs, "", items.aggregate, items.sources)
    if holds(items, Table) or (isinstance(items, Source) and not items.member):
        raise NotUnderstood
    return derived_from([items, choosers])


def _select(call: Call) -> Task[Value]:
    if type(call[0]) is list:
        kept = yield gather(call.apply(call[1], item) for item in call[0])
        if all(isinstance(one, bool) for one in kept):
            return [item for item, is_kept in zip(call[0], kept, strict=True) if is_kept]
    return (yield from _subset(call))


def _combine(call: Call) -> Value:
    if type(call[0]) is not list or not is_constant(call[1]):
        raise NotUnderstood
    return concatenate([piece for piece in call[0] if piece is not None], as_text(call[1]))


def _to_text(call: Call) -> Value:
    """A format of zeros pads a number."""
    if isinstance(call[0], int) and isinstance(call[1], str) and (zeros := re.fullmatch(r"0+|[dD](\d\d?)", call[1])):
        return str(call[0]).zfill(int(zeros[1] or len(call[1])))
    if holds(call[0], Table, Row) or (call.name == "Number.ToText" and call[1] is not None):
        raise NotUnderstood
    return concatenate([call[0]])


def _format(call: Call) -> Value:
    """`#{0}` takes from a list, and `#[name]` from a record."""
    given = {str(index): value for index, value in enumerate(call[1])} if isinstance(call[1], list) else call[1]
    if not isinstance(given, dict):
        raise NotUnderstood
    pieces = re.split(r"#[{\[]([^{}\[\]]*)[}\]]", call.text(0))
    return concatenate([given.get(piece) if at % 2 else piece for at, piece in enumerate(pieces)])


def _field(call: Call) -> Value:
    if isinstance(call[0], dict) and not isinstance(call[1], str):  # A look-up.
        return either(call.evaluator, [*call[0].values(), call[2]], call[1], call.at)
    value = call.evaluator.field(call[0], call.text(1), call.at)
    if value is None or call[2] is None:
        return call[2] if value is None else value
    return value if isinstance(call[0], dict) else either(call.evaluator, [value, call[2]], None, call.at)


def _transform(call: Call) -> Task[Value]:
    items = call[0]
    if not isinstance(call[1], Function | Builtin):
        raise NotUnderstood
    if type(items) is list:
        return (yield gather(call.apply(call[1], item) for item in items))
    one = (
        Row(call.table())
        if isinstance(items, Table)
        else replace(items, text="")
        if isinstance(items, Unknown)
        else items
    )
    results = yield gather(call.apply(call[1], item) for item in (items if isinstance(items, list) else [one]))
    if any(isinstance(result, list | dict | Table | Source) for result in results):
        return Several(results)
    return derived_from([results, as_condition(call.evaluator.read_sources(items, call.at))])


def _accumulate(call: Call) -> Task[Value]:
    if type(call[0]) is not list or not isinstance(call[2], Function):
        raise NotUnderstood
    state = call[1]
    for item in call[0]:
        state = yield call.apply(call[2], state, item)
    return state


def _invoke(call: Call) -> Task[Value]:
    arguments = call[1] if call.name == "Function.Invoke" else []
    if type(arguments) is not list:
        raise NotUnderstood
    return call.apply(call[0], *arguments)


def _evaluate(call: Call) -> Task[Value]:
    """Code in a known text sees the names that its record gives it, or with `#shared` all queries."""
    text = call.text(0)
    call.evaluator.spend(len(text) // 5)
    code, names = Code(text, call.at, has_lines=False), call[1] if isinstance(call[1], dict) else {}
    return call.evaluator.evaluate(parse_expression(text), Scope(code, call.evaluator.queries, dict(names)))


FUNCTIONS: dict[str, Handler] = {
    **dict.fromkeys([*ON_CONSTANTS, *ON_STRUCTURE], _fold),
    **handlers(_to_text, "Text.From Number.ToText"),
    **handlers(_field, "Record.Field Record.FieldOrDefault Table.Column"),
    **handlers(_invoke, "Function.Invoke Function.InvokeAfter"),
    **handlers(lambda call: call[0], "List.Buffer Value.ReplaceMetadata Value.RemoveMetadata Value.As"),
    "Text.Combine": _combine,
    "Text.Format": _format,
    "List.Select": _select,
    "List.Transform": _transform,
    "List.Accumulate": _accumulate,
    "Expression.Evaluate": _evaluate,
}
