"""The functions that make expressions, with `when` and `then`."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Value
from lineage_widget.libraries.core.frames.functions import row_count, words
from lineage_widget.libraries.core.frames.sheet import gap_term
from lineage_widget.libraries.core.session import LibraryObject, Session
from lineage_widget.libraries.core.terms import Kind, Term, choice, function_of
from lineage_widget.libraries.polars import choices
from lineage_widget.libraries.polars.expressions import (
    LITERAL,
    Context,
    Expr,
    Output,
    arguments,
    column,
    columns_in,
    gathered,
    merged,
    operand,
    picking,
    predicate,
    source,
    whole,
)
from lineage_widget.libraries.polars.methods import choice_of
from lineage_widget.libraries.polars.structs import picked_fields, struct, struct_of
from lineage_widget.model.records import STAR

#: `pl.sum("a")` is `pl.col("a").sum()`.
SHORTHANDS = words(
    """sum min max mean median std var count n_unique approx_n_unique first last all any implode cum_sum cum_count head
    tail quantile"""
)
_WITH_ARGUMENTS = words("std var head tail quantile")
#: They compute one column from all that they are given, which is of this kind and has the name of the first.
HORIZONTAL: dict[str, Kind] = {
    **dict.fromkeys(words("sum_horizontal mean_horizontal arctan2 business_day_count date_diff"), "number"),
    **dict.fromkeys(words("corr cov rolling_corr rolling_cov arg_sort_by arg_where"), "number"),
    **dict.fromkeys(words("min_horizontal max_horizontal coalesce concat_list concat_arr list"), ""),
    **dict.fromkeys(words("int_ranges date_ranges datetime_ranges time_ranges linear_spaces"), ""),
    **dict.fromkeys(words("all_horizontal any_horizontal"), "bool"),
    **dict.fromkeys(words("date datetime time duration from_epoch date_range datetime_range time_range"), "date"),
    **dict.fromkeys(words("int_range arange linear_space ones zeros repeat"), "number"),
    **dict.fromkeys(words("concat_str format"), "text"),
}
_SHOWING = words("min_horizontal max_horizontal coalesce concat_list concat_arr list")
#: How many of their arguments are columns, where the later ones are settings.
_LEADING = {"from_epoch": 1} | {f"{kind}_range{end}": 2 for kind in ("date", "datetime", "time") for end in ("", "s")}
_SETTINGS = words(
    "separator method time_unit time_zone ambiguous interval closed dtype unit part week_mask holidays eager descending"
)


class Col(LibraryObject):
    """`pl.col`, which also has each column as an attribute."""

    def attribute(self, name: str) -> Value:
        return column(self.session, name)

    def method(self, name: str, call: Call) -> Value:
        session, labels = self.session, list(leaves(call.values()))
        if not labels[1:] and not isinstance(call.first, list | tuple | set):
            return column(session, call.first)
        found = choice_of(session, call.values())
        if any(choices.kind_of(label) is not None for label in labels):
            return picking(session, found)
        return structs.replace(arguments(session, Call(call.values(), {}, call.is_unsure)), choice=found)


class When(LibraryObject):
    #: Conditions and values by turns, which end in a condition.
    parts: tuple[Expr, ...]

    def method(self, name: str, call: Call) -> Value:
        if name == "when":
            return When(self.session, (*self.parts[:-1], predicate(self.session, Call([self.parts[-1], *call.args]))))
        parts = (*self.parts, columns_or_value(self.session, call.first))
        chosen = _cases(parts, operand(self.session, None))
        return Then(self.session, chosen.step, chosen.inputs, parts=parts) if name == "then" else NOT_MODELLED


class Then(Expr):
    parts: tuple[Expr, ...] = ()

    def method(self, name: str, call: Call) -> Value:
        if name == "when":
            return When(self.session, (*self.parts, predicate(self.session, call)))
        if name == "otherwise":
            return _cases(self.parts, columns_or_value(self.session, call.first))
        return super().method(name, call)


def columns_or_value(session: Session, value: Value) -> Expr:
    """A text names a column here. Anything else that is no expression, even an unknown value, is a constant."""
    return column(session, value) if isinstance(value, str) else operand(session, value)


def _cases(parts: Sequence[Expr], otherwise: Expr) -> Expr:
    for test, value in reversed(list(zip(parts[::2], parts[1::2], strict=True))):
        otherwise = value.combine([otherwise, test], _choose)
    return otherwise


def _choose(parts: list[Term]) -> Term:
    value, otherwise, test = parts
    term = choice(test, value, otherwise)
    return term.typed(value.kind) if otherwise.text == "None" else term


def when(session: Session, call: Call) -> When:
    """One condition may stand for several columns, each of which then has its own."""
    is_single = len(call.args) == 1 and not call.kwargs and isinstance(call.first, Expr)
    return When(session, (operand(session, call.first) if is_single else predicate(session, call),))


def _horizontal(session: Session, name: str, call: Call) -> Expr:
    values = [*call.args, *(value for key, value in call.kwargs.items() if key not in _SETTINGS)]
    values = [value for value in values[: _LEADING.get(name)] if not isinstance(value, bool)]
    shown = [operand(session, values.pop(0))] if name in ("format", "repeat") and values else []
    is_of_lists = name.endswith("horizontal") or name.startswith(("concat", "coalesce", "arg_sort", "list"))
    parts = [(columns_in if is_of_lists else columns_or_value)(session, value) for value in values]
    if call.is_unsure:
        parts = [arguments(session, Call([*parts], is_unsure=True))]
    is_aggregate = name in ("corr", "cov")

    def compute(terms: list[Term]) -> Term:
        if is_aggregate:
            return function_of(name, terms, "aggregate", "aggregated").typed("number")
        return function_of(name, terms, exposure="raw" if name in _SHOWING else "derived").typed(HORIZONTAL[name])

    label = name if name in ("date", "datetime", "time", "duration") else ""
    result = gathered(session, [*shown, *parts] if name == "repeat" else [*parts, *shown], compute, label)
    is_ordered = name.startswith(("rolling", "arg_")) or name in ("int_range", "arange")
    return result.combine([], lambda terms: terms[0], needs_order=is_ordered)


def _fold(session: Session, name: str, call: Call) -> Expr:
    """The function gets expressions here, which have the operators and methods of the series that it really gets."""
    has_start = name.endswith("fold")
    function, given = call.get(int(has_start), "function"), call.get(1 + has_start, "exprs")
    if name == "cum_sum_horizontal":
        function, given = None, call.args
    start = [operand(session, call.get(0, "acc"))] if has_start else []

    def step(context: Context, found: list[list[Output]]) -> list[Output]:
        outputs = [output for own in found for output in own] or [Output(LITERAL, Term("None"))]
        totals = [whole(outputs[0])]
        for output in outputs[1:]:
            pair = [source(session, lambda _, term=term: Output("", term)) for term in (totals[-1], whole(output))]  # type: ignore[misc]
            total = session.invoke(function, *pair) if function else pair[0].binary("+", pair[1], False)
            totals.append(gathered(session, [operand(session, total)], lambda terms: terms[0]).outputs(context)[0].term)
        if not name.startswith("cum_"):
            return [replace(merged(outputs, totals[-1]), doubt=None)]
        fields = [(output.name, total) for output, total in zip(outputs, totals, strict=True)][has_start:]
        return [Output(name.removesuffix("_horizontal"), struct_of(fields))]

    return Expr(session, step, (*start, columns_in(session, given)))


def _from_sql(session: Session, text: str) -> Expr:
    def make(context: Context) -> Output:
        sheet = context.sheet
        op = sheet.frame().op
        item = session.catalog.new_script("duckdb").expression(text, session.steps.here(), op)
        if item is None:
            return Output(STAR, gap_term(session, "An expression cannot be read as SQL", "sql_expr", sheet.across()))
        refs = tuple(ref if ref.op is not None else structs.replace(ref, op=op) for ref in item.expr.refs)
        term = Term(item.expr.text, refs, rows=(sheet.rows,), is_aggregate=item.expr.aggregate, is_compound=True)
        root = refs[0].parts[-1] if refs and refs[0].parts else LITERAL
        return Output(root if item.name == "_col1" else item.name, term, root)

    return source(session, make)


def _inner(context: Context) -> Output:
    return Output("", context.inner or Term("element"))


def selector(session: Session, name: str, call: Call) -> Value:
    """A function of `polars.selectors`."""
    if name in ("by_name", "by_dtype"):
        found = Col(session).method(name, Call(call.args))
        return structs.replace(found, is_selector=True) if isinstance(found, Expr) else found
    picked = (
        choices.negated(choice_of(session, call.args)) if name == "exclude" else choices.selector(session, name, call)
    )
    is_helper = name in ("expand_selector", "is_selector")
    return NOT_MODELLED if is_helper else picking(session, picked or choices.UNSURE, is_selector=True)


def function(session: Session, name: str, call: Call) -> Value:
    """The expression that polars' function of this name makes."""
    if name in HORIZONTAL:
        return _horizontal(session, name, call)
    if name in SHORTHANDS and call.args:
        count = 1 if name in _WITH_ARGUMENTS else len(call.args)
        return columns_in(session, call.args[:count]).method(name, Call(call.args[count:], call.kwargs))
    match name:
        case "lit":
            return operand(session, call.first)
        case "when":
            return when(session, call)
        case "struct":
            return struct(session, call)
        case "all":
            return picking(session, choices.EVERYTHING)
        case "exclude":
            return picking(session, choices.negated(choice_of(session, call.values())))
        case "first" | "last" | "nth":
            return picking(
                session, choices.at_positions({"first": [0], "last": [-1]}.get(name) or [*leaves(call.args)])
            )
        case "len" | "count":
            return source(session, lambda context: Output(name, replace(row_count(), rows=(context.sheet.rows,))))
        case "row_index":
            index = Output(session.texts.of(call.first or "index"), Term("row_index()", kind="number"), is_ordered=True)
            return source(session, lambda _: index)
        case "element":
            return source(session, _inner)
        case "field":
            return Expr(
                session, lambda context, _: picked_fields(_inner(context), known_texts(call.values()) or [STAR])
            )
        case "fold" | "reduce" | "cum_fold" | "cum_reduce" | "cum_sum_horizontal":
            return _fold(session, name, call)
        case "sql_expr":
            parts = [_from_sql(session, session.texts.of(text)) for text in leaves(call.first)]
            return [*parts] if isinstance(call.first, list | tuple) or not parts else parts[0]
    return NOT_MODELLED
