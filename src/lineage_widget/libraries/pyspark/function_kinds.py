"""Spark's functions by kind: which arguments name columns, and which functions aggregate or mask."""

from collections.abc import Collection

from lineage_widget.model.records import Exposure
from lineage_widget.plan.expressions import Effect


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
#: The position of an argument that only chooses among values.
CHOOSING = {
    **dict.fromkeys(("count_if", "elt", "nvl2"), 0),
    **dict.fromkeys(_words("element_at filter get map_filter max_by min_by nullif try_element_at"), 1),
}
#: Their results have the fields of their first argument, or of any. Those that compare pick by the fields in turn.
OF_FIRST_ARGUMENT = _words(
    """any_value array_agg array_compact array_distinct array_except array_remove array_repeat collect_list collect_set
    explode filter first first_value flatten inline lag last last_value lead map_filter max_by min_by nth_value
    posexplode reverse shuffle slice"""
)
OF_ANY_ARGUMENT = _words("array array_append array_prepend array_union coalesce concat ifnull map_concat nvl")
COMPARING = _words("array_max array_min array_sort max min sort_array")
_HASHES = _words("md5 sha sha1 sha2 hash xxhash64 crc32 mask aes_encrypt")
#: Names that Python has too. After `from pyspark.sql.functions import *` they are Spark's.
SHADOWING = _words("abs ascii bin filter hash hex max min pow round slice sum")
#: The older names, which alone are not in lower case.
CAMEL_CASE = _words(
    """approxCountDistinct bitwiseNOT countDistinct shiftLeft shiftRight shiftRightUnsigned sumDistinct toDegrees
    toRadians"""
)


def effect_of(name: str, masks: Collection[str]) -> tuple[Effect, Exposure]:
    """What a function does to its inputs. `masks` are the user's own functions that hide a value."""
    if name in _HASHES or name.lower() in masks:
        return "derived", "masked"
    if name in _AGGREGATES or ("_agg" in name and name not in _SHOWING_AGGREGATES):
        return "aggregate", "aggregated"
    if name in _SHOWING_AGGREGATES:
        return "aggregate", "raw"
    return "derived", "raw" if name in _SHOWING else "derived"
