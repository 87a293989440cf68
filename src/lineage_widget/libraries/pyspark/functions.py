"""`pyspark.sql.functions`: which arguments name columns, and what each function does to them."""

from dataclasses import replace

from msgspec.structs import replace as changed

from lineage_widget.languages.python.values import Call, Function, Native, Partial, Unknown, Value, leaves
from lineage_widget.libraries.pyspark.columns import Column, case, column, compose, listed, literal, parsed
from lineage_widget.libraries.pyspark.schemas import Field, fields_of
from lineage_widget.libraries.session import Session
from lineage_widget.model.records import STAR, Exposure
from lineage_widget.plan.expressions import Effect, Expr, Item


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: The positions at which a text is a value. Anywhere else it names a column.
TEXT_POSITIONS: dict[str, tuple[int, ...]] = {
    name: positions
    for positions, names in {
        (0,): "call_function call_udf concat_ws date_trunc format_string locate raise_error timestamp_add "
        "timestamp_diff",
        (1,): "array_append array_contains array_position array_prepend array_remove assert_true collate date_format "
        "decode element_at encode from_unixtime from_utc_timestamp get_json_object instr listagg listagg_distinct "
        "map_contains_key next_day regexp_extract session_window split string_agg string_agg_distinct substring_index "
        "try_variant_array_append try_variant_insert try_variant_set variant_array_append variant_insert variant_set "
        "to_csv to_date to_json to_timestamp to_utc_timestamp to_xml trunc try_to_date unix_timestamp",
        (2,): "array_insert lag lead lpad rpad",
        (0, 1): "schema_of_csv schema_of_json schema_of_xml",
        (1, 2): "array_join from_csv from_json from_xml regexp_replace translate try_variant_get variant_get",
        (1, 2, 3): "window",
    }.items()
    for name in names.split()
}
#: Of those functions, the keywords that take a column's name.
COLUMN_KEYWORDS = _words("arr col date end limit pos quantity srcCol start str string timeColumn timestamp ts v")
_SHOWING = _words("lag lead nth_value")
_SHOWING_AGGREGATES = _words(
    """min max first last first_value last_value any_value array_agg collect_list collect_set listagg string_agg mode
    max_by min_by collect_union listagg_distinct string_agg_distinct"""
)
_AGGREGATES = _words(
    """sum avg mean count count_distinct countDistinct count_if sum_distinct sumDistinct approx_count_distinct median
    stddev stddev_pop stddev_samp std variance var_pop var_samp skewness kurtosis corr covar_pop covar_samp percentile
    percentile_approx approx_percentile product bool_and bool_or every some bit_and bit_or bit_xor try_sum try_avg
    histogram_numeric regr_slope regr_intercept regr_r2 regr_count regr_avgx regr_avgy regr_sxx regr_sxy regr_syy
    count_min_sketch approxCountDistinct"""
)
_HASHES = _words("md5 sha sha1 sha2 hash xxhash64 crc32 mask aes_encrypt")
_PRINTED_AS = {
    "mean": "avg",
    "countDistinct": "count",
    "count_distinct": "count",
    "sum_distinct": "sum",
    "sumDistinct": "sum",
}
_MOST_FIELDS = 5000
_OUTPUTS = {"explode": ("col",), "posexplode": ("pos", "col"), "inline": (STAR,), "stack": (STAR,)}
#: Names that Python has too. After `from pyspark.sql.functions import *` they are Spark's.
SHADOWING = _words("abs ascii bin filter hash hex max min pow round slice sum")
#: The older names, which alone are not in lower case.
CAMEL_CASE = _words(
    """approxCountDistinct bitwiseNOT countDistinct shiftLeft shiftRight shiftRightUnsigned sumDistinct toDegrees
    toRadians"""
)
#: Names that can only be Spark's, where the import stands in a file that is not at hand.
COMMON = _words(
    """col lit expr when coalesce concat concat_ws to_date to_timestamp current_timestamp current_date explode struct
    from_json row_number regexp_replace upper lower trim count avg udf broadcast sha2 year month desc asc"""
)


def _treatment(session: Session, name: str) -> tuple[Effect, Exposure]:
    if name in _HASHES or name.lower() in session.context.masks:
        return "derived", "masked"
    if name in _AGGREGATES or ("_agg" in name and name not in _SHOWING_AGGREGATES):
        return "aggregate", "aggregated"
    if name in _SHOWING_AGGREGATES:
        return "aggregate", "raw"
    return "derived", "raw" if name in _SHOWING else "derived"


def function(session: Session, name: str, call: Call) -> Value:
    first = next(iter(call.values()), None)
    if name in ("col", "column"):
        return column(session, first)
    if name == "lit":
        return literal(session, first)
    if name == "expr":
        return parsed(session, first)
    if name == "when":
        return case(session, "CASE", call)
    if name == "broadcast":
        return first
    if name in ("udf", "pandas_udf", "arrow_udf"):
        return udf(session, call)
    if name.startswith(("asc_", "desc_")) or name in ("asc", "desc"):
        return column(session, first).method(name, Call([]))
    if name == "count" and (first in (STAR, 1) or (isinstance(first, Column) and first.expr.text == STAR)):
        return replace(compose(session, ["count(*)"], "aggregate"), names=("count(1)",))
    arguments = _arguments(session, name, call)
    opening = f"{_PRINTED_AS.get(name, name)}({'DISTINCT ' if name in _PRINTED_AS and name != 'mean' else ''}"
    result = compose(session, [opening, *listed(arguments), ")"], *_treatment(session, name))
    return _shaped(result, name.removesuffix("_outer"), arguments, call)


def _arguments(session: Session, name: str, call: Call) -> list[Column]:
    texts = [*(range(1, len(call.args)) if name in ("json_tuple", "variant_delete") else TEXT_POSITIONS.get(name, ()))]
    if texts and call.kwargs:
        keywords = enumerate(call.kwargs, len(call.args))
        texts = [
            *(at for at in texts if at < len(call.args)),
            *(at for at, key in keywords if key not in COLUMN_KEYWORDS),
        ]
    arguments = []
    for position, value in enumerate(call.values()):
        if isinstance(value, Function):
            arguments.append(_lambda(session, value))
        elif name.startswith(("from_", "schema_of")) and position and not isinstance(value, str | Column):
            continue
        elif name.endswith(("aes_encrypt", "aes_decrypt")) and position == 1 and not getattr(value, "plain", None):
            arguments.append(column(session, value) if isinstance(value, str) else literal(session, value))
        elif position in texts or (position and isinstance(value, Unknown) and not name.startswith(("concat", "coal"))):
            arguments.append(literal(session, value))
        else:
            arguments += [column(session, one) for one in leaves(value)]
    return arguments


def _lambda(session: Session, body: Function) -> Column:
    """`x -> x * rate`. Its own arguments come from the array, which is an argument already."""
    names = [arg.arg for arg in body.node.args.args]
    result = session.invoke(body, Call([Column(session, Expr(name)) for name in names]))
    return compose(session, [f"{', '.join(names)} -> ", literal(session, result)])


def _shaped(result: Column, name: str, arguments: list[Column], call: Call) -> Column:
    """With the names and the fields that the function gives."""
    expr = result.expr
    if name == "struct" and not any(one.name == STAR for one in arguments):
        expr = changed(expr, fields=tuple(Item(one.name, one.expr) for one in arguments))
    elif name == "named_struct":
        pairs = zip(arguments[::2], arguments[1::2], strict=False)
        expr = changed(expr, fields=tuple(Item(key.expr.text.strip("'"), one.expr) for key, one in pairs))
    elif name in ("from_json", "from_csv", "from_xml"):
        expr = _with_fields(expr, fields_of(call.get(1, "schema")))
    elif name in ("window", "session_window"):
        return replace(result, expr=_with_fields(expr, [Field("start"), Field("end")]), names=(name,))
    elif name == "json_tuple":
        return replace(result, names=tuple(f"c{index}" for index in range(len(arguments) - 1)))
    elif name in ("explode", "collect_list", "collect_set", "array_agg", "first", "last", "element_at") and arguments:
        expr = changed(expr, fields=arguments[0].expr.fields, keeps_fields=True)
    return replace(result, expr=_within_bounds(expr), names=_OUTPUTS.get(name, ()))


def _with_fields(expr: Expr, fields: list[Field], depth: int = 4, room: int = _MOST_FIELDS) -> Expr:
    room //= len(fields) or 1
    inner = (_with_fields(expr, fields_of(one.type) if depth and room else [], depth - 1, room) for one in fields)
    return changed(expr, fields=tuple(map(Item, (one.name for one in fields), inner)))


def _within_bounds(expr: Expr) -> Expr:
    """A struct of structs that doubles at each step is taken as a whole."""
    found = [expr]
    for one in found:
        found += (item.expr for item in one.fields)
        if len(found) > _MOST_FIELDS:
            return changed(expr, fields=())
    return expr


def udf(session: Session, call: Call) -> Value:
    """A user's function is not looked into: each of its arguments feeds its result."""
    body = call.get(0, "f")
    is_type = isinstance(body, Unknown) and "Type" in body.path
    if is_type or not isinstance(body, Function | Partial | Unknown):
        return Native(lambda inner: udf(session, Call([inner.get(0, default=Unknown()), call.get(0, "returnType")])))
    name = body.name if isinstance(body, Function) else "udf"
    fields = fields_of(call.get(1, "returnType"))

    def apply(given: Call) -> Column:
        result = applied(session, name, given)
        return replace(result, expr=_within_bounds(_with_fields(result.expr, fields)))

    return Native(apply)


def applied(session: Session, name: str, call: Call) -> Column:
    """A function of which nothing is known but its name."""
    arguments = [column(session, one) for one in leaves(call.values())]
    return compose(session, [f"{name}(", *listed(arguments), ")"], *_treatment(session, name))
