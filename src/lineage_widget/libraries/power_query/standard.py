"""Power Query's functions on texts, lists and records, which names and queries are built with."""

import re
from collections.abc import Callable
from functools import partial

from lineage_widget.languages.m import values
from lineage_widget.languages.m.values import Builtin, Function, Table, Unknown, Value, as_text, concatenate
from lineage_widget.languages.trampoline import Task, gather
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, handlers


def _combine(call: Call) -> Value:
    if not isinstance(call[0], list):
        raise NotUnderstood
    return concatenate(call[0], as_text(call[1]))


def _on_texts(change: Callable[..., Value], wanted: int, call: Call) -> Value:
    """A function of `wanted` texts, which is followed only where all are known."""
    texts = [call.text(position) for position in range(wanted)]
    if len(call.arguments) > wanted or not all(texts[1:2]) or len(texts[0]) * len(texts[-1]) > values.LONGEST << 4:
        raise NotUnderstood
    return change(*texts)


def _format(call: Call) -> Value:
    """`#{0}` takes from a list, and `#[name]` from a record."""
    given = {str(index): value for index, value in enumerate(call[1])} if isinstance(call[1], list) else call[1]
    if not isinstance(given, dict):
        raise NotUnderstood
    pieces = re.split(r"#[{\[]([^{}\[\]]*)[}\]]", call.text(0))
    return concatenate([given.get(piece) if at % 2 else piece for at, piece in enumerate(pieces)])


def _field(call: Call) -> Value:
    value = call.evaluator.field(call[0], call.text(1), call.at)
    return call[2] if value is None else value


def _transform(call: Call) -> Task[Value]:
    if not isinstance(call[0], list) or not isinstance(call[1], Function | Builtin):
        raise NotUnderstood
    return gather(call.apply(call[1], item) for item in call[0])


def _accumulate(call: Call) -> Task[Value]:
    if not isinstance(call[0], list) or not isinstance(call[2], Function):
        raise NotUnderstood
    state = call[1]
    for item in call[0]:
        state = yield call.apply(call[2], state, item)
    return state


def _column_names(call: Call) -> Value:
    """The names say nothing about rows, so the table does not count as read."""
    if isinstance(call[0], Table) and call[0].is_group:
        raise NotUnderstood
    return Unknown()


FUNCTIONS: dict[str, Handler] = {
    "Text.Combine": _combine,
    "Text.Format": _format,
    **handlers(lambda call: concatenate([call[0]]), "Text.From Number.ToText"),
    "Text.Lower": partial(_on_texts, str.lower, 1),
    "Text.Upper": partial(_on_texts, str.upper, 1),
    "Text.Trim": partial(_on_texts, str.strip, 1),
    "Text.Replace": partial(_on_texts, str.replace, 3),
    "Text.Split": partial(_on_texts, str.split, 2),
    **handlers(_field, "Record.Field Record.FieldOrDefault Table.Column"),
    "Table.ColumnNames": _column_names,
    "List.Transform": _transform,
    "List.Accumulate": _accumulate,
    "List.Buffer": lambda call: call[0],
}
