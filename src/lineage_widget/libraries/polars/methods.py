"""The methods of expressions and of their namespaces, by what each does to its inputs."""

from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.values import Call, Either, Value
from lineage_widget.libraries.core.frames.follow import Followed, follow
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.naming import named
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import deciding, term_of
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.terms import Kind, Term, compose, either, listed, method_of
from lineage_widget.libraries.polars import choices
from lineage_widget.libraries.polars.choices import Choice
from lineage_widget.libraries.polars.expressions import (
    Context,
    Expr,
    Output,
    columns_in,
    gathered,
    merged,
    method,
    operand,
    picking,
    predicate,
    renamed,
    unknown_method,
)
from lineage_widget.libraries.polars.structs import python_value, struct_of
from lineage_widget.model.records import Exposure


def _of(namespaces: str, names: str) -> frozenset[str]:
    return frozenset(f"{namespace}.{name}" for namespace in namespaces.split() for name in names.split())


UNCHANGING = words("rechunk set_sorted inspect shrink_dtype shrink_to_fit clone as_expr")
#: They give some of the values as they are, or those of an argument.
SHOWING = (
    words(
        """fill_null fill_nan forward_fill backward_fill shift cum_max cum_min drop_nulls drop_nans unique sort reverse
        shuffle sample head tail limit slice gather take gather_every top_k bottom_k top_k_by bottom_k_by sort_by append
        extend_constant explode flatten reshape repeat_by rolling_min rolling_max rolling_min_by rolling_max_by"""
    )
    | _of("list arr", "get first last explode head tail slice reverse sort unique shift min max")
    | _of("list", "gather gather_every sample drop_nulls item to_array")
    | _of("arr", "to_list")
)
#: They give one of the values, or all of them.
CHOOSING = words("min max nan_min nan_max first last mode get item implode min_by max_by")
AGGREGATING = CHOOSING | words(
    """sum mean median std var product quantile approx_quantile count len n_unique approx_n_unique null_count any all
    skew kurtosis entropy dot arg_min arg_max has_nulls is_empty is_sorted index_of bitwise_and bitwise_or bitwise_xor
    unique_counts hist"""
)
_ROLLING = {f"rolling_{name}" for name in words("min max mean sum std var median quantile rank")}
#: The order of the rows matters to them.
ORDERED = _ROLLING | words(
    """shift diff pct_change cum_sum cum_max cum_min cum_prod cum_count forward_fill backward_fill interpolate ewm_mean
    ewm_std ewm_var ewm_sum rolling_skew rolling_kurtosis rle_id peak_max peak_min is_first_distinct is_last_distinct
    first last get gather take gather_every head tail limit slice reverse implode arg_min arg_max arg_true arg_unique
    index_of is_sorted"""
) | {"str.join", "str.concat"}  # fmt: skip
#: Their first argument, `by`, only chooses or orders the values.
GOING_BY = {f"{name}_by" for name in _ROLLING} | words(
    "sort_by top_k_by bottom_k_by min_by max_by interpolate_by ewm_mean_by ewm_sum_by get gather take"
)
_SORTING = words("sort sort_by top_k bottom_k top_k_by bottom_k_by shuffle")
#: By the kind of their result, the methods that compute it from their column and their arguments.
COMPUTING: dict[Kind, frozenset[str]] = {
    "bool": words(
        """eq eq_missing ne ne_missing lt le gt ge is_between is_close is_in is_null is_not_null is_nan is_not_nan
        is_finite is_infinite is_duplicated is_unique is_first_distinct is_last_distinct peak_max peak_min"""
    )
    | _of("str", "contains contains_any")
    | _of("str cat bin", "starts_with ends_with")
    | _of("dt", "is_business_day is_leap_year")
    | _of("list arr", "all any contains")
    | {"bin.contains"},
    "number": words(
        """mul truediv floordiv truncdiv mod pow sqrt cbrt exp log log10 log1p x_log_y erf erfc sign sin cos tan cot
        sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh degrees radians floor ceil round round_sig_figs
        truncate rank arg_sort search_sorted hash reinterpret bitwise_count_ones bitwise_count_zeros
        bitwise_leading_ones bitwise_leading_zeros bitwise_trailing_ones bitwise_trailing_zeros cum_count rle_id
        pct_change"""
    )
    | _of("str cat", "len_bytes len_chars")
    | _of("str", "count_matches find to_integer to_decimal")
    | _of("list arr", "len n_unique count_matches arg_min arg_max sum mean median std var")
    | _of(
        "dt",
        """century millennium year iso_year quarter month week weekday day ordinal_day days_in_month hour minute second
        millisecond microsecond nanosecond epoch timestamp total_days total_hours total_minutes total_seconds
        total_milliseconds total_microseconds total_nanoseconds""",
    ),
    "text": _of(
        "str",
        """encode escape_regex extract from_code_point head tail join concat json_path_match normalize pad_end pad_start
        replace replace_all replace_many reverse slice strip_chars strip_chars_end strip_chars_start strip_prefix
        strip_suffix to_lowercase to_uppercase to_titlecase zfill""",
    )
    | _of("list arr", "join")
    | {"dt.strftime", "dt.to_string", "struct.json_encode", "bin.encode", "cat.slice"},
    "date": _of("str", "strptime to_date to_datetime to_time")
    | _of(
        "dt",
        """add_business_days base_utc_offset dst_offset cast_time_unit combine convert_time_zone date time month_end
        month_start offset_by replace replace_time_zone round truncate""",
    ),
    "category": words("cut qcut"),
    "": words("add sub neg abs and_ or_ not_ xor clip to_physical lower_bound upper_bound")
    | words("bin_intervals bin_quantiles bin_ranks")
    | _of("str", "decode extract_all extract_many find_many json_decode split")
    | _of("list", "concat diff set_difference set_intersection set_symmetric_difference set_union to_map")
    | _of("bin", "decode find find_many get head tail reinterpret size slice")
    | _of("cat", "physical to get_categories")
    | {"arr.dot"},
}
_KINDS = {name: kind for kind, names in COMPUTING.items() for name in names}
#: How many of their first arguments take a text as a column's name, as the keywords below do.
_NAMING = {
    **dict.fromkeys(
        words("append dot pow truncdiv is_in is_close repeat_by log x_log_y shift diff pct_change")
        | words("top_k bottom_k top_k_by bottom_k_by head tail limit sample hist list.sample")
        | _of("str", "pad_start pad_end zfill head tail contains_any extract_many find_many")
        | _of("dt", "add_business_days combine")
        | _of("list", "concat gather set_union set_difference set_intersection set_symmetric_difference")
        | _of("list arr bin", "get shift head tail")
        | _of("bin", "find_many")
        | {"arr.dot"},
        1,
    ),
    **dict.fromkeys(words("is_between clip") | _of("str list arr bin", "slice") | {"list.gather_every"}, 2),
    **dict.fromkeys(("dt.replace", "extend_constant"), 0),
}
_NAMING_KEYWORDS = words("other lower_bound upper_bound exponent n offset length index indices time year month day")


def _operands(session: Session, name: str, call: Call) -> list[Expr]:
    count = _NAMING.get(name, -1)

    def convert(value: Value, is_name: bool) -> Expr:
        is_name &= isinstance(value, str) or (name == "list.concat" and bool(known_texts(value)))
        return _all_of(session, value) if is_name else operand(session, value)

    def keyword(key: str, value: Value) -> Expr:
        given = convert(value, count >= 0 and key in _NAMING_KEYWORDS)
        return given.combine([], lambda parts: compose([f"{key}=", parts[0]], "copy", "raw"))

    return [
        *(convert(value, at < count) for at, value in enumerate(call.args)),
        *(keyword(key, value) for key, value in call.kwargs.items() if not isinstance(value, bool | None)),
    ]


def _all_of(session: Session, value: Value) -> Expr:
    return gathered(session, [columns_in(session, value)], lambda terms: compose(listed(terms), "copy", "raw"))


def _as_condition(expr: Expr) -> Expr:
    return expr.combine([], lambda parts: parts[0].as_condition())


@method({*_KINDS, *SHOWING, *AGGREGATING, *ORDERED, *GOING_BY})
def _compute(expr: Expr, name: str, call: Call) -> Value:
    session, by = expr.session, []
    if name == "extend_constant" and call.args[1:]:
        call = Call(call.args[:1], {"n": call.args[1]})
    if name in GOING_BY:
        keys = call.args if name == "sort_by" and call.args else call.get(0, "by", "index", "indices")
        by = [_as_condition(_all_of(session, keys))]
        kept = {key: value for key, value in call.kwargs.items() if value is not keys}
        call = Call([] if name == "sort_by" else call.args[1:], kept)
    is_aggregate, is_showing = name in AGGREGATING, name in SHOWING or name in CHOOSING
    exposure: Exposure = "raw" if is_showing else "aggregated" if is_aggregate else "derived"

    def compute(parts: list[Term]) -> Term:
        own, *others = parts
        effect = "aggregate" if is_aggregate else "derived"
        term = method_of(own, name, others, effect, "masked" if name == "hash" else exposure)  # type: ignore[arg-type]
        kind = _KINDS.get(name) or ("number" if is_aggregate and not is_showing and own.kind != "date" else "")
        is_same_type = "." not in name and name not in ("implode", "repeat_by", "to_physical")
        term = term.typed(kind or (own.kind if is_same_type else ""))
        if not (is_showing and own.fields):
            return term
        return replace(term, fields=tuple((label, compute([field, *others])) for label, field in own.fields))

    strategy = call.get(1, "strategy") if name == "fill_null" else call.get(0, "method") if name == "rank" else None
    needs_order = name in ORDERED or strategy in ("forward", "backward", "ordinal")
    operands = [*by, *_operands(session, name, call)]
    return expr.combine(operands, compute, needs_order=needs_order, sorts=name in _SORTING)


@method(UNCHANGING)
def _same(expr: Expr, name: str, call: Call) -> Value:
    return structs.replace(expr, is_selector=False)


@method("cast")
def _cast(expr: Expr, name: str, call: Call) -> Value:
    kind, shown = choices.kind_of(call.first) or "", term_of(expr.session, call.first)
    return expr.combine([], lambda parts: method_of(parts[0], name, [shown], exposure="raw").typed(kind))


@method("filter where")
def _filter(expr: Expr, name: str, call: Call) -> Value:
    def compute(parts: list[Term]) -> Term:
        term = method_of(parts[0], name, parts[1:], exposure="raw").typed(parts[0].kind)
        return replace(term, fields=parts[0].using(parts[1]).fields)

    return expr.combine([_as_condition(predicate(expr.session, call))], compute)


@method("over rolling")
def _over(expr: Expr, name: str, call: Call) -> Value:
    session = expr.session
    keys: Value = [*call.args, call.kwargs.get("partition_by")]
    order = call.kwargs.get("order_by")
    if name == "rolling":
        keys, order = [], call.get(0, "index_column")

    def step(context: Context, given: list[list[Output]]) -> list[Output]:
        by, sort = ([own.term.using(*filter(None, [own.doubt])) for own in part if own.term.refs] for part in given[1:])
        results = []
        for output in given[0]:
            term = replace(output.term.over(by, sort), fields=output.term.given([*by, *sort]).fields)
            result = merged([output, *given[1], *given[2]], term)
            results.append(replace(result, doubt=output.doubt, is_ordered=result.is_ordered and not sort))
        return results

    return Expr(session, step, (expr, columns_in(session, keys), columns_in(session, order)))


@method("replace replace_strict map_dict")
def _replace(expr: Expr, name: str, call: Call) -> Value:
    """New values that come from data are only chosen by the column. `replace` also lets its own values through."""
    session, old, new = expr.session, call.get(0, "old", "mapping"), call.get(1, "new")
    if isinstance(mapping := old, dict):
        old, new = list(mapping), list(mapping.values())
    elif new is None:
        new = old

    def compute(parts: list[Term]) -> Term:
        own, keys, values, default = parts
        is_chosen = name != "replace" and bool(values.refs)
        shown = [keys.as_condition(), values, *([default] if "default" in call.kwargs else [])]
        term = method_of(own.as_condition() if is_chosen else own, name, shown)
        return term.typed(choices.kind_of(call.kwargs.get("return_dtype")) or (own.kind if name == "replace" else ""))

    return expr.combine([operand(session, value) for value in (old, new, call.kwargs.get("default"))], compute)


@method("eval agg", "list", "arr")
@method("cumulative_eval list.filter")
def _evaluate_elements(expr: Expr, name: str, call: Call) -> Value:
    inner = operand(expr.session, call.first)

    def change(context: Context, output: Output) -> Output:
        made = inner.outputs(replace(context, inner=output.term)) or [output]
        term = output.term.given([made[0].term]) if name.endswith("filter") else made[0].term
        term = term if term.refs else compose([output.term])
        return replace(output, term=term.typed(""), is_ordered=output.is_ordered or name == "cumulative_eval")

    return expr.map(change)


def returned(followed: Followed) -> Term:
    """What a function gives. Dictionaries are structs."""
    session, result = followed.session, followed.result
    branches = session.python.state.branches
    options = [option for _, option in branches.options(result) if option is not None]
    records = [option for option in options if isinstance(option, dict) and known_texts(list(option))]
    if not records or len(records) < len(options):
        return followed.term()
    tests = deciding(session, branches.tests_behind(result)) if isinstance(result, Either) else []
    fields = {}
    for name in dict.fromkeys(name for record in records for name in record):
        terms = [term_of(session, record.get(name)) for record in records]
        fields[name] = either(terms).given(tests if len({term.text for term in terms}) > 1 else ())
    return struct_of(followed.complete(fields).items())


def mapped(expr: Expr, call: Call, given: Callable[[Sheet, Output], Value], *, needs_order: bool = False) -> Expr:
    """Follow the function of a call, which gets what `given` makes of each output."""
    kind = choices.kind_of(call.get(1, "return_dtype")) or ""

    def change(context: Context, output: Output) -> Output:
        term = returned(follow(expr.session, call.get(0, "function"), Call([given(context.sheet, output)])))
        term = replace(compose([term], exposure="raw"), fields=term.fields, is_compound=term.is_compound, kind=kind)
        return replace(output, term=term, is_ordered=output.is_ordered or needs_order)

    return expr.map(change)


@method("map_elements apply")
def _map_elements(expr: Expr, name: str, call: Call) -> Value:
    return mapped(expr, call, lambda sheet, output: python_value(sheet.session, output.term, output.name))


@method("pipe")
def _pipe(expr: Expr, name: str, call: Call) -> Value:
    keywords = {key: value for key, value in call.kwargs.items() if key != "function"}
    return expr.session.python.calls.call(call.get(0, "function"), Call([expr, *call.args[1:]], keywords))


@method("alias")
def _alias(expr: Expr, name: str, call: Call) -> Value:
    return renamed(expr, call.first)


@method("keep prefix suffix map replace strip_prefix strip_suffix to_lowercase to_uppercase", "name")
@method("keep_name prefix suffix")
def _rename(expr: Expr, name: str, call: Call) -> Value:
    session, how = expr.session, name.removeprefix("name.")

    def label_of(output: Output) -> Value:
        own, add = output.name, session.operations.binary
        match how:
            case "keep" | "keep_name":
                return output.root or own
            case "prefix":
                return add("+", call.first, own)
            case "suffix":
                return add("+", own, call.first)
            case "map":
                return session.invoke(call.first, own)
            case "replace" if not call.kwargs.get("literal"):
                return session.call_library("re.sub", call.get(0, "pattern"), call.get(1, "value"), own)
        text_method = {"to_lowercase": "lower", "to_uppercase": "upper"}.get(how, how.replace("strip_", "remove"))
        return session.texts.method(own, text_method, Call(call.args))

    def change(context: Context, output: Output) -> Output:
        label, term = named(context.sheet, label_of(output), output.term)
        return replace(output, name=label, term=term)

    return expr.map(change)


def choice_of(session: Session, value: Value) -> Choice:
    """The columns that some names, types and selectors pick."""
    branches = session.python.state.branches
    found = [
        (leaf.choice if isinstance(leaf, Expr) else choices.named(session, leaf)) or choices.UNSURE
        for leaf in leaves(value)
    ]
    given = value if isinstance(value, list | tuple) else []
    is_unsure = any(branches.is_uncertain(own) or isinstance(own, Either) for own in (value, *given))
    choice = choices.any_of(found)
    return choices.combined(choice, "&", choices.UNSURE) if is_unsure else choice


@method("exclude")
def _exclude(expr: Expr, name: str, call: Call) -> Value:
    if not expr.choice:
        return unknown_method(expr, name, call)
    choice = choices.combined(expr.choice, "-", choice_of(expr.session, call.values()))
    return picking(expr.session, choice, is_selector=expr.is_selector)
