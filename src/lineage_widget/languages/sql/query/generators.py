"""Functions that give rows: explode, UNNEST, FLATTEN, OPENJSON, stack and their like."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from lineage_widget.languages.sql.query.expressions import combine_exprs, lower_expression, without_offsets
from lineage_widget.languages.sql.query.functions import function_name
from lineage_widget.languages.sql.query.names import dotted_parts, part_names
from lineage_widget.languages.sql.statement import Env
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Expr, Item, Ref

_FLATTEN = ("seq", "key", "path", "index", "value", "this")
_KEY_VALUE = ("key", "value")
#: The columns of a function where the query names none.
_COLUMNS = {
    "flatten": _FLATTEN,
    "splittotable": ("seq", "index", "value"),
    "split_to_table": ("seq", "index", "value"),
    "strtoksplittotable": ("seq", "index", "value"),
    "string_split": ("value",),
    "split": ("value",),
    "openjson": ("key", "value", "type"),
    "posexplode": ("pos", "col"),
    "posexplodeouter": ("pos", "col"),
    "range": ("id",),
    **dict.fromkeys(("json_each", "jsonb_each", "json_each_text", "jsonb_each_text", "each"), _KEY_VALUE),
}


def is_generator(node: exp.Expr) -> bool:
    """Whether a select item without an alias is a generator that names its own columns."""
    is_known = isinstance(node, exp.Explode | exp.Inline | exp.QueryTransform)
    return is_known or function_name(node) in ("stack", "json_tuple", "inline_outer")


def _declared_columns(function: exp.Expr) -> list[str]:
    """The columns of `OPENJSON(x) WITH (a int)`, JSON_TABLE, XMLTABLE and TRANSFORM."""
    if isinstance(function, exp.QueryTransform):
        schema = function.args.get("schema")
        return [column.name for column in schema.expressions] if schema else list(_KEY_VALUE)
    kinds = (exp.OpenJSONColumnDef, exp.JSONColumnDef, exp.ColumnDef)
    if not isinstance(function, exp.OpenJSON | exp.JSONTable | exp.XMLTable):
        return []
    return [column.name for column in function.find_all(*kinds, bfs=False) if column.name]


def lower_generator(
    env: Env, function: exp.Expr, names: Sequence[str], alias: str = ""
) -> tuple[list[Item], Expr | None]:
    """The columns that a generator gives, and what feeds any others. `names` are those that the query gives them."""
    kind = function_name(function)
    arguments = [argument for argument in function.iter_expressions() if not isinstance(argument, exp.TableAlias)]
    whole = lower_expression(env, function, effect="derived")
    is_flatten = env.statement.family == "snowflake" or isinstance(function.this, exp.Kwarg)
    if isinstance(function, exp.Unnest) or (isinstance(function, exp.Explode) and is_flatten):
        kind = "unnest" if isinstance(function, exp.Unnest) else "flatten"
        values = (argument.expression if isinstance(argument, exp.Kwarg) else argument for argument in arguments)
        arrays = [lower_expression(env, value, effect="derived") for value in values]
        arrays = [
            replace(array, text=whole.text.partition(" AS ")[0], refs=without_offsets(array.refs)) for array in arrays
        ]
        if kind == "unnest":
            return _lower_unnest(env, function, arrays, list(names), alias)
        whole = arrays[0] if arrays else whole
    if kind == "stack" and arguments and arguments[0].is_int:
        return _lower_stack(env, arguments, names, whole), None
    if kind in ("inline", "inline_outer"):
        return _lower_inline(arguments[0] if arguments else function, names, whole)
    if kind == "json_tuple":
        names = names or [f"c{position}" for position in range(len(arguments) - 1)]
    own = _declared_columns(function) or _COLUMNS.get(kind, ())
    # In Postgres, the query may rename only the first columns.
    names = [*names, *own[len(names) :]] if env.statement.family == "postgres" else names or own
    if isinstance(function, exp.Explode) and not names:
        # An array gives `col`, and a map `key` and `value`.
        return [Item("col", whole), *(Item(name, whole, hidden=True) for name in _KEY_VALUE)], None
    if names:
        return [Item(name, whole) for name in names], None
    return [Item(alias, whole, hidden=True)] if alias else [], whole


def _lower_unnest(
    env: Env, function: exp.Expr, arrays: list[Expr], names: list[str], alias: str
) -> tuple[list[Item], Expr | None]:
    offset = function.args.get("offset")
    arrays = arrays[: len(function.expressions)]
    whole = arrays[0] if len(arrays) == 1 else combine_exprs(arrays)
    counter = []
    if offset:
        counter = [Item(offset.name if isinstance(offset, exp.Expr) else "ordinality", combine_exprs([whole]))]
    if len(names) > 1:
        sources = arrays if len(arrays) == len(names) else [item.expr for item in whole.fields]
        sources = sources if len(sources) == len(names) else [whole] * len(names)
        return [*map(Item, names, sources), *counter], None
    name = names[0] if names else alias
    if not name:
        return [*whole.fields, *counter], None if whole.fields else whole
    # Each element may be a struct, whose fields need no qualifier.
    fields = [replace(item, hidden=True) for item in whole.fields]
    return [Item(name, whole), *counter, *fields, Item(STAR, whole, hidden=True)], None


def _lower_stack(env: Env, arguments: list[exp.Expr], names: Sequence[str], whole: Expr) -> list[Item]:
    rows, cells = max(int(arguments[0].name), 1), arguments[1:]
    width = -(-len(cells) // rows)
    names = names or [f"col{position}" for position in range(width)]
    return [
        Item(
            name,
            combine_exprs([lower_expression(env, cell) for cell in cells[position::width]] or [Expr("")], whole.text),
        )
        for position, name in enumerate(names[:width])
    ]


def _lower_inline(array: exp.Expr, names: Sequence[str], whole: Expr) -> tuple[list[Item], Expr | None]:
    if whole.fields:
        renamed = [Item(name, item.expr) for name, item in zip(names, whole.fields, strict=False)]
        return renamed or list(whole.fields), None
    parts = dotted_parts(array)
    if names and parts:
        path = part_names(parts)
        return [Item(name, replace(whole, refs=(Ref((*path, name), "derived", "derived"),))) for name in names], None
    return [Item(name, whole) for name in names], None if names else whole
