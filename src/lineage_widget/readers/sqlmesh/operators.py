"""The built-in macros that only write SQL from their arguments. The SQL has their lineage, and not their exact text."""

from collections.abc import Callable
from typing import Final

from lineage_widget.readers.sqlmesh.syntax import members, unquoted

#: In the EXCEPT of a `*`, it stands between the prefix and the suffix that the columns get.
AFFIX: Final = "__affix__"


def _star(
    relation: str, alias: str = "", exclude: str = "", prefix: str = "", suffix: str = "", *_: str, **more: str
) -> str:
    names = [*map(unquoted, members(exclude or more.get("except_", "")))]
    names += [unquoted(prefix) + AFFIX + unquoted(suffix)] * bool(unquoted(prefix) or unquoted(suffix))
    table = unquoted(alias) or unquoted(relation).rpartition(".")[2]
    return f"{table}.*" + (f" EXCEPT ({', '.join(names)})" if names else "")


def _union(*arguments: str) -> str:
    start = next((at + 1 for at, own in enumerate(arguments) if own.lower() in ("'all'", "'distinct'")), 0)
    word = " UNION " if start and arguments[start - 1].lower() == "'distinct'" else " UNION ALL "
    return word.join(f"SELECT * FROM {unquoted(table)}" for table in arguments[start:])


def _pivot(
    column: str,
    values: str,
    alias: str = "",
    agg: str = "SUM",
    cmp: str = "=",
    prefix: str = "",
    suffix: str = "",
    then_value: str = "1",
    else_value: str = "0",
    **_: str,
) -> str:
    return ", ".join(
        f"{unquoted(agg)}(CASE WHEN {unquoted(column)} {unquoted(cmp)} {value} THEN {then_value} ELSE {else_value} END)"
        f" AS `{unquoted(prefix)}{unquoted(value)}{unquoted(suffix)}`"
        for value in members(values)
    )


def _deduplicate(relation: str, partition_by: str, order_by: str) -> str:
    keys, order = ", ".join(members(partition_by)), ", ".join(map(unquoted, members(order_by)))
    return f"SELECT * FROM {relation} QUALIFY ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY {order}) = 1"


def _joined(word: str) -> Callable[..., str]:
    return lambda *terms: (
        "(" + (f" {word} ".join(own for own in terms if own.upper() not in ("", "NULL")) or "TRUE") + ")"
    )


OPERATORS: dict[str, Callable[..., str]] = {
    "star": _star,
    "union": _union,
    "pivot": _pivot,
    "deduplicate": _deduplicate,
    "and": _joined("AND"),
    "or": _joined("OR"),
    "safe_add": _joined("+"),
    "safe_sub": _joined("-"),
    "safe_div": lambda numerator, denominator: f"(({numerator}) / NULLIF({denominator}, 0))",
    "generate_surrogate_key": lambda *fields, **_: f"MD5(CONCAT({', '.join(fields)}))",
    "haversine_distance": lambda *points, **named: f"HAVERSINE({', '.join([*points, *named.values()])})",
    "date_spine": lambda datepart, *_, **__: f"SELECT CURRENT_DATE AS date_{unquoted(datepart)}",
    "resolve_template": lambda template, *_, **__: template,
    "sql": lambda text, **_: unquoted(text),
}
