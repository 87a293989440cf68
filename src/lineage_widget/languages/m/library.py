"""M's operators, and the functions on plain values that names and queries are built with."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from lineage_widget.languages.m.call import Call, NotUnderstood
from lineage_widget.languages.m.values import Builtin, Function, Table, Unknown, Value, as_text, computed
from lineage_widget.languages.trampoline import Task
from lineage_widget.model.records import Exposure
from lineage_widget.plan.expressions import Effect

#: Doubling a text or list in each step would fill any memory.
_LONGEST = 1 << 18
_COUNTING = frozenset(
    """List.Sum List.Average List.Count List.NonNullCount List.Product List.StandardDeviation List.Median
    List.Percentile Table.RowCount Table.ApproximateRowCount""".split()  # noqa: SIM905
)
_PICKING = frozenset({"List.Min", "List.Max", "List.Mode"})
_ABOUT_TABLES = frozenset(
    """ColumnNames ColumnCount ColumnsOfType HasColumns IsEmpty IsDistinct Contains ContainsAll ContainsAny RowCount
    ApproximateRowCount ToRows ToRecords ToList ToColumns FirstValue MatchesAllRows MatchesAnyRows PositionOf
    Keys TransformRows""".split()  # noqa: SIM905
)
_COMPARISONS = {"=": operator.eq, "<>": operator.ne}


def treatment(name: str) -> tuple[Effect, Exposure]:
    if name in _COUNTING:
        return "aggregate", "aggregated"
    return ("aggregate", "raw") if name in _PICKING else ("derived", "derived")


def makes_table(name: str) -> bool:
    return name in ("#table", "Record.ToTable") or (
        name.startswith("Table.") and name.removeprefix("Table.") not in _ABOUT_TABLES
    )


def operate(sign: str, operands: list[Value]) -> Value:
    left, right = operands[0], operands[-1]
    is_plain = all(one is None or isinstance(one, str | int | float) for one in operands)
    if sign == "&":
        if isinstance(left, dict) and isinstance(right, dict):
            return left | right
        if isinstance(left, list) and isinstance(right, list) and len(left) + len(right) < _LONGEST:
            return left + right
        return _joined(operands, "")
    if sign in _COMPARISONS and is_plain:
        return _COMPARISONS[sign](left, right)
    if sign in ("and", "or", "not") and all(isinstance(one, bool) for one in operands):
        return not left if sign == "not" else (left and right) if sign == "and" else (left or right)
    if sign == "??" and not isinstance(left, Unknown):
        return right if left is None else left
    return computed(operands)


def _joined(pieces: list[Value], separator: str) -> Value:
    texts = [as_text(piece) for piece in pieces]
    if sum(map(len, texts)) + len(separator) * len(texts) > _LONGEST:
        return computed(pieces)
    text = separator.join(texts)
    is_known = all(piece is None or isinstance(piece, str | int | float) for piece in pieces)
    return text if is_known else replace(computed(pieces), text=text)


def _combine(call: Call) -> Value:
    if not isinstance(call[0], list):
        raise NotUnderstood
    return _joined(call[0], as_text(call[1]))


def _on_text(change: Callable[..., Value], wanted: int = 1) -> Callable[[Call], Value]:
    def handler(call: Call) -> Value:
        texts = [call.text(position) for position in range(wanted)]
        if len(call.arguments) > wanted or not all(texts[1:2]) or len(texts[0]) * len(texts[-1]) > _LONGEST << 4:
            raise NotUnderstood
        return change(*texts)

    return handler


def _format(call: Call) -> Value:
    """`#{0}` takes from a list, and `#[name]` from a record."""
    given = dict(zip(map(str, count()), call[1], strict=False)) if isinstance(call[1], list) else call[1]
    if not isinstance(given, dict):
        raise NotUnderstood
    pieces = re.split(r"#[{\[]([^{}\[\]]*)[}\]]", call.text(0))
    return _joined([given.get(piece) if at % 2 else piece for at, piece in enumerate(pieces)], "")


def _field(call: Call) -> Value:
    value = call.evaluator.field(call[0], call.text(1), call.at)
    return call[2] if value is None else value


def _transform(call: Call) -> Task[Value]:
    if not isinstance(call[0], list) or not isinstance(call[1], Function | Builtin):
        raise NotUnderstood
    results = []
    for item in call[0]:
        results.append((yield call.apply(call[1], item)))
    return results


def _accumulate(call: Call) -> Task[Value]:
    if not isinstance(call[0], list) or not isinstance(call[2], Function):
        raise NotUnderstood
    state = call[1]
    for item in call[0]:
        state = yield call.apply(call[2], state, item)
    return state


def _column_names(call: Call) -> Value:
    """The names say nothing about rows, so the table does not count as read."""
    if isinstance(call[0], Table) and call[0].is_current:
        raise NotUnderstood
    return Unknown()


FUNCTIONS: dict[str, Callable[[Call], Value]] = {
    "Text.Combine": _combine,
    "Text.Format": _format,
    "Text.From": lambda call: _joined([call[0]], ""),
    "Number.ToText": lambda call: _joined([call[0]], ""),
    "Text.Lower": _on_text(str.lower),
    "Text.Upper": _on_text(str.upper),
    "Text.Trim": _on_text(str.strip),
    "Text.Replace": _on_text(str.replace, 3),
    "Text.Split": _on_text(str.split, 2),
    "Record.Field": _field,
    "Record.FieldOrDefault": _field,
    "Table.Column": _field,
    "Table.ColumnNames": _column_names,
    "List.Transform": _transform,
    "List.Accumulate": _accumulate,
    "List.Buffer": lambda call: call[0],
}
