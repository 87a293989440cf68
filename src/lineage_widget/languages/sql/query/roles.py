"""Which arguments of an expression only choose among values: conditions, keys and orders."""

from collections.abc import Callable

from sqlglot import exp

from lineage_widget.languages.sql.query.names import function_name

#: By `function_name`: the arguments that choose, as sqlglot calls them.
_BY_KEY: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("case", "if", "nvl2", "countif", "elt"), ("this",)),
    **dict.fromkeys(("nullif", "filter", "argmax", "argmin", "havingmax", "limit", "getextract"), ("expression",)),
    **dict.fromkeys(("order", "bracket"), ("expressions",)),
    **dict.fromkeys(("lag", "lead", "nthvalue"), ("offset",)),
    **dict.fromkeys(("first", "last"), ("expression",)),
    "window": ("partition_by", "order", "spec"),
    "jsonarrayagg": ("order",),
}
#: For the functions whose arguments are one list: whether the one at a position chooses, given how many there are.
_BY_POSITION: dict[str, Callable[[int, int], bool]] = {
    **dict.fromkeys(
        ("decode", "decodecase"), lambda at, size: size > 2 and (at == 0 or (at % 2 == 1 and at < size - 1))
    ),
    "multiif": lambda at, size: at % 2 == 0 and at < size - 1,
    **dict.fromkeys(("iif", "iff", "choose", "elt", "nvl2", "count_if", "countif"), lambda at, _: at == 0),
    **dict.fromkeys(
        ("max_by", "min_by", "arg_max", "arg_min", "argmax", "argmin", "element_at", "try_element_at", "arrayelement"),
        lambda at, _: at == 1,
    ),
}
#: The value of these is taken from the columns of their `WITHIN GROUP (ORDER BY ...)`.
_OF_THEIR_ORDER = ("percentile", "approx_percentile", "quantile", "mode", "median")


def choosing_arguments(node: exp.Expr) -> list[exp.Expr]:
    """In `CASE WHEN paid THEN net END` that is `paid`, and in `max_by(name, age)` it is `age`."""
    name = function_name(node)
    if isinstance(node, exp.CombinedAggFunc) and name.endswith("if"):  # ClickHouse's `sumIf(net, paid)`
        return list(node.expressions[-1:])
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc | exp.DecodeCase):
        chooses, size = _BY_POSITION.get(name), len(node.expressions)
        return [argument for at, argument in enumerate(node.expressions) if chooses(at, size)] if chooses else []
    keys = _BY_KEY.get(name)
    if not keys or _is_ordered_set(node):
        return []
    return [argument for argument in node.iter_expressions() if argument.arg_key in keys]


def _is_ordered_set(node: exp.Expr) -> bool:
    return isinstance(node.parent, exp.WithinGroup) and function_name(node.parent.this).startswith(_OF_THEIR_ORDER)
