"""`snowflake.snowpark.functions`, where they differ from Spark's."""

from collections.abc import Sequence

from msgspec.structs import replace

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import Call, Model, Value
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.pyspark.columns import Column, call_of, column, columns_in, literal
from lineage_widget.libraries.pyspark.functions import apply_function

#: The positions at which a text is a value. Anywhere else it names a column.
TEXT_POSITIONS: dict[str, Sequence[int]] = {
    name: positions
    for positions, names in {
        (0,): "datediff dateadd date_part date_trunc map_contains_key locate",
        (1,): """substring_index collate to_char date_format to_date to_time to_binary to_double to_timestamp
        to_timestamp_ntz to_timestamp_ltz to_timestamp_tz from_utc_timestamp to_utc_timestamp next_day previous_day
        array_remove listagg instr try_to_binary try_to_date try_to_time try_to_timestamp try_to_double regexp_extract
        regexp_count to_varchar""",
        (2,): "lag lead",
        (1, 2): "replace iff regexp_replace",
        (1, 2, 3): "window",
    }.items()
    for name in names.split()
}
_AS_IN_SPARK = ("col", "column", "lit", "when", "count", "count_distinct", "countDistinct", "sum_distinct", "explode")

_BY_NAME = ("call_function", "call_builtin", "call_udf")
_FLATTENED = ("seq", "key", "path", "index", "value", "this")


def unquoted(value: Value) -> Value:
    """Snowflake keeps the letter case of a name in double quotes."""
    if isinstance(value, list | tuple):
        return [unquoted(item) if isinstance(item, str) else item for item in value] if _has_quotes(value) else value
    return value[1:-1] if isinstance(value, str) and _has_quotes([value]) else value


def _has_quotes(values: Sequence[Value]) -> bool:
    return any(isinstance(value, str) and len(value) > 2 and value[0] == value[-1] == '"' for value in values)


class Clause(Model):
    """`when_matched(condition).update(values)`."""

    name: str
    condition: Value
    action: str = ""
    values: Value = None

    def method(self, name: str, call: Call) -> Value:
        return replace(self, action=name, values=call.first)


def flattened(session: Session, value: Value) -> Column:
    return replace(call_of(session, "flatten", [column(session, value)]), names=_FLATTENED)


def function(session: Session, name: str, call: Call) -> Value:
    args = [unquoted(value) for value in call.values()]
    if name in ("when_matched", "when_not_matched"):
        return Clause(name, call.first)
    if name == "flatten":
        return flattened(session, call.first)
    if name in ("col", "column") and args[1:]:  # The first is a frame's alias.
        return column(session, ".".join(map(session.texts.of, args[:2])))
    if name in _AS_IN_SPARK or name == "sql_expr" or name.startswith(("asc", "desc")):
        return apply_function(session, name.removeprefix("sql_"), Call(args))
    if name in _BY_NAME:
        given = [literal(session, leaf) for leaf in leaves(args[1:])]
        return call_of(session, session.texts.of(call.first).lower(), given)
    if name in ("cast", "try_cast"):
        return column(session, call.first).method(name, Call(args[1:]))
    texts = TEXT_POSITIONS.get(name, ())
    columns: list[Value] = [
        own
        for at, value in enumerate(args)
        for own in ([literal(session, value)] if at in texts else _columns(session, value, is_first=not at))
    ]
    if name == "iff" and isinstance(test := columns[0] if columns else None, Column):
        columns[0] = test.as_condition()
    return apply_function(session, name, Call(columns))


def _columns(session: Session, value: Value, *, is_first: bool) -> list[Column]:
    """A later argument whose value is not known is mostly a number."""
    is_name = is_first or isinstance(value, str | list | tuple)
    return columns_in(session, value) if is_name else [literal(session, value)]
