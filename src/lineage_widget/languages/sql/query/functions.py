"""What a function does to the values inside it."""

from functools import cache

from sqlglot import exp

from lineage_widget.model.records import Exposure
from lineage_widget.plan.expressions import Effect

#: These aggregates pick or pack values, and show them unchanged.
_RAW_AGGREGATES = frozenset(
    """min max first last any_value anyvalue array_agg arrayagg arrayuniqueagg arrayconcatagg collect_list collect_set
    list groupconcat listagg string_agg mode argmax argmin max_by min_by json_agg jsonb_agg jsonarrayagg xmlagg
    objectagg arbitrary grouparray""".split()  # noqa: SIM905
)
_OTHER_AGGREGATES = frozenset(
    """count_big stdev stdevp var varp var_pop var_samp every some bool_and bool_or bit_and bit_or checksum_agg product
    percentile percentile_approx approx_percentile histogram mean std try_sum try_avg total countif sumif uniq
    ratio_to_report""".split()  # noqa: SIM905
)
#: sqlglot counts these as aggregates, but each gives one row's value or place.
_RAW_FUNCTIONS = frozenset(
    """lag lead firstvalue lastvalue nthvalue paren alias distinct ignorenulls respectnulls window filter withingroup
    ordered order limit""".split()  # noqa: SIM905
)
_RANKS = frozenset({"rank", "denserank", "percentrank", "cumedist", "ntile", "grouping", "groupingid"})
_HASHES = frozenset(
    """md5 md5digest md5_binary sha sha1 sha2 sha1digest sha2digest sha256 sha512 hash hashbytes standardhash ora_hash
    farmfingerprint xxhash64 crc32 digest hmac mask aes_encrypt encrypt checksum binary_checksum cityhash64
    generate_surrogate_key""".split()  # noqa: SIM905
)


@cache
def _by_name(name: str, is_aggregate: bool) -> tuple[Effect, Exposure]:
    if name in _RAW_FUNCTIONS:
        return "derived", "raw"
    if name in _RAW_AGGREGATES:
        return "aggregate", "raw"
    if name in _HASHES:
        return "derived", "masked"
    if name in _OTHER_AGGREGATES or (is_aggregate and name not in _RANKS):
        return "aggregate", "aggregated"
    return "derived", "derived"


def function_name(node: exp.Expr) -> str:
    """Lower-cased: as written for a function that sqlglot does not know, else the key of its class."""
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key


def effect_of(node: exp.Expr, masks: frozenset[str]) -> tuple[Effect, Exposure]:
    name = function_name(node)
    if masks and (name in masks or (isinstance(node, exp.Func) and node.sql_name().lower() in masks)):
        return "derived", "masked"
    return _by_name(name, isinstance(node, exp.AggFunc))
