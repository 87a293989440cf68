"""`pyspark.sql.functions`, each as the column that it gives."""

from msgspec.structs import replace

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import Call, Function, Native, Partial, Unknown, Value
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.pyspark.columns import Column, call_of, column, compose, literal, parse_column
from lineage_widget.libraries.pyspark.function_kinds import COLUMN_KEYWORDS, TEXT_POSITIONS
from lineage_widget.libraries.pyspark.schemas import Field, fields_of
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Expr, Item

_DISTINCT = {"countDistinct": "count", "count_distinct": "count", "sum_distinct": "sum", "sumDistinct": "sum"}
_MOST_FIELDS = 5000
_OUTPUTS = {"explode": ("col",), "posexplode": ("pos", "col"), "inline": (STAR,), "stack": (STAR,)}


def apply_function(session: Session, name: str, call: Call) -> Column:
    first = call.first
    if name in ("col", "column"):
        return column(session, first)
    if name in ("lit", "expr"):
        return literal(session, first) if name == "lit" else parse_column(session, first)
    if name == "when":
        return compose(session, ["CASE"]).continue_case(name, call)
    if name.startswith(("asc_", "desc_")) or name in ("asc", "desc"):
        return column(session, first).with_direction(name)
    if name == "count" and (first in (STAR, 1) or (isinstance(first, Column) and first.expr.text == STAR)):
        return replace(compose(session, ["count(*)"], "aggregate"), names=("count(1)",))
    arguments = _arguments(session, name, call)
    opening = f"{_DISTINCT[name]}(DISTINCT " if name in _DISTINCT else "avg(" if name == "mean" else ""
    return _name_outputs(call_of(session, name, arguments, opening), name.removesuffix("_outer"), arguments, call)


def _arguments(session: Session, name: str, call: Call) -> list[Column]:
    texts = [*(range(1, len(call.args)) if name in ("json_tuple", "variant_delete") else TEXT_POSITIONS.get(name, ()))]
    if texts and call.kwargs:
        keywords = enumerate(call.kwargs, len(call.args))
        texts = [at for at in texts if at < len(call.args)] + [at for at, key in keywords if key not in COLUMN_KEYWORDS]
    arguments = []
    for position, value in enumerate(call.values()):
        if isinstance(value, Function):
            arguments.append(_lambda(session, value))
        elif name.startswith(("from_", "schema_of")) and position and not isinstance(value, str | Column):
            continue
        elif name.endswith(("aes_encrypt", "aes_decrypt")) and position == 1:
            arguments.append(column(session, value) if isinstance(value, str) else literal(session, value))
        elif position in texts or (position and isinstance(value, Unknown) and not name.startswith(("concat", "coal"))):
            arguments.append(literal(session, value))
        else:
            arguments += [column(session, leaf) for leaf in leaves(value)]
    return arguments


def _lambda(session: Session, body: Function) -> Column:
    """`x -> x * rate`. Its own arguments come from the array, which is an argument already."""
    names = [arg.arg for arg in body.node.args.args]
    result = session.invoke(body, *(Column(session, Expr(name)) for name in names))
    return compose(session, [f"{', '.join(names)} -> ", literal(session, result)])


def _name_outputs(result: Column, name: str, arguments: list[Column], call: Call) -> Column:
    """The result, with the names and the fields that the function gives."""
    expr = result.expr
    if name == "struct" and not any(argument.name == STAR for argument in arguments):
        expr = replace(expr, fields=tuple(Item(argument.name, argument.expr) for argument in arguments))
    elif name == "named_struct":
        pairs = zip(arguments[::2], arguments[1::2], strict=False)
        expr = replace(expr, fields=tuple(Item(key.expr.text.strip("'"), argument.expr) for key, argument in pairs))
    elif name in ("from_json", "from_csv", "from_xml"):
        expr = _with_fields(expr, fields_of(call.get(1, "schema")))
    elif name in ("window", "session_window"):
        return replace(result, expr=_with_fields(expr, [Field("start"), Field("end")]), names=(name,))
    elif name == "json_tuple":
        return replace(result, names=tuple(f"c{index}" for index in range(len(arguments) - 1)))
    elif name in ("explode", "collect_list", "collect_set", "array_agg", "first", "last", "element_at") and arguments:
        expr = replace(expr, fields=arguments[0].expr.fields, keeps_fields=True)
    return replace(result, expr=_limit_fields(expr), names=_OUTPUTS.get(name, ()))


def _with_fields(expr: Expr, fields: list[Field], depth: int = 4, room: int = _MOST_FIELDS) -> Expr:
    room //= len(fields) or 1
    inner = (_with_fields(expr, fields_of(field.type) if depth and room else [], depth - 1, room) for field in fields)
    return replace(expr, fields=tuple(map(Item, (str(field.name) for field in fields), inner)))


def _limit_fields(expr: Expr) -> Expr:
    """A struct of structs that doubles at each step is taken as a whole."""
    found = [expr]
    for part in found:
        found += (item.expr for item in part.fields)
        if len(found) > _MOST_FIELDS:
            return replace(expr, fields=())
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
        result = call_of(session, name, [column(session, leaf) for leaf in leaves(given.values())])
        return replace(result, expr=_limit_fields(_with_fields(result.expr, fields)))

    return Native(apply)
