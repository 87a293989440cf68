"""The fields of the structs, arrays and maps that an expression builds or hands on."""

from collections.abc import Callable, Collection, Sequence
from itertools import takewhile

from msgspec.structs import replace
from sqlglot import exp

from lineage_widget.languages.sql.query.names import function_name
from lineage_widget.languages.sql.syntax.placeholders import unescape
from lineage_widget.model.records import STAR
from lineage_widget.plan import nested
from lineage_widget.plan.expressions import Expr, Item, Ref

_COMPARING = ("max", "min", "arraymax", "arraymin", "arraysort", "sortarray")
_OF_THE_FIRST = """arrayagg arrayuniqueagg anyvalue first last firstvalue lastvalue nthvalue lag lead argmax argmin
    havingmax list
    bracket order limit ignorenulls paren window filter explode _explodeouter explodeouter posexplode posexplodeouter
    inline arrayfilter arraydistinct arrayslice arraycompact flatten reverse"""
#: By `function_name`, the arguments whose fields the result has, as sqlglot calls them.
_HANDING_ON: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*_OF_THE_FIRST.split(), *_COMPARING), ("this",)),
    **dict.fromkeys(("array", "concat", "array_union", "map_concat", "inline_outer", "distinct"), ("expressions",)),
    **dict.fromkeys(("coalesce", "arrayconcat"), ("this", "expressions")),
    **dict.fromkeys(("arrayappend", "arrayprepend"), ("this", "expression")),
    "if": ("true", "false"),
    "case": ("ifs", "default"),
}
_STRUCTS = ("struct", "tuple", "row")
_MAP_PARTS = {"mapkeys": nested.KEYS, "map_values": nested.VALUES}
_BUILDING = frozenset({*_STRUCTS, "arrayszip", "map", "varmap", "map_entries", *_MAP_PARTS})
_OBJECTS = ("jsonobject", "json_build_object", "jsonb_build_object", "jsonbuildobject")
JSON_LOOKUPS = (exp.JSONExtract, exp.JSONExtractScalar)
_PASSED_ON = (exp.Column, exp.Subquery, exp.Null)


def with_fields(
    node: exp.Expr,
    whole: Expr,
    lower: Callable[[exp.Expr], Expr],
    refs_beside: Callable[[Collection[int]], Sequence[Ref]],
) -> Expr:
    """`lower` lowers a part of the node. `refs_beside` gives its references outside the parts with these `id`s."""
    if _builds(node):
        return _built(node, whole, lower)
    if function_name(node) not in _HANDING_ON:
        return whole
    values, pending, compares = list[exp.Expr](), [node], False
    while pending:
        name = function_name(part := pending.pop())
        compares |= name in _COMPARING
        if keys := _HANDING_ON.get(name):
            pending += (child for child in part.iter_expressions(reverse=True) if child.arg_key in keys)
        else:
            values.append(part)
    key = node.expressions[0] if isinstance(node, exp.Bracket) and len(node.expressions) == 1 else None
    if key and key.is_string and isinstance(node.this, exp.Column) and len(whole.refs) == 1:
        return replace(whole, refs=(replace(whole.refs[0], fields=(key.name,)),), keeps_fields=True)
    if not any(map(_builds, values)):
        return replace(whole, keeps_fields=True) if all(isinstance(value, _PASSED_ON) for value in values) else whole
    parts, choosing = list(map(lower, values)), refs_beside(set(map(id, values)))
    result = nested.one_of(whole, parts, choosing)
    if nested.is_map(result) and isinstance(node, exp.Bracket):
        return nested.part_of(whole, result, nested.VALUES if choosing else node.expressions[0].name)
    if not result.fields:  # `map_keys(m)` uses less of `m` than the text shows.
        return replace(result, refs=nested.unplaced([*(ref for part in parts for ref in part.refs), *choosing]))
    return nested.in_order(result) if compares else result


def hands_on_fields(node: exp.Expr) -> bool:
    return function_name(node.unnest()) in _HANDING_ON


def _builds(node: exp.Expr) -> bool:
    if isinstance(node, exp.Cast):
        return isinstance(node.this, exp.Array) or function_name(node.this) in _STRUCTS
    if isinstance(node, exp.Transform) and isinstance(function := node.expression, exp.Lambda):
        is_struct = function_name(function.this) in _STRUCTS
        return is_struct and not any(_is_parameter(use.parts[0], function) for use in function.find_all(exp.Column))
    return function_name(node) in _BUILDING or bool(_json_members(node))


def _json_members(node: exp.Expr) -> list[tuple[str, exp.Expr]]:
    """The keys and values of a JSON object that is built, if all keys are texts that differ in more than case."""
    if function_name(node) not in _OBJECTS:
        return []
    given = node.expressions
    flat = [side for own in given for side in ((own.this, own.expression) if type(own) is exp.JSONKeyValue else [own])]
    keys = {key.name.lower() for key in flat[::2] if key.is_string and key.name != STAR}
    is_plain = 2 * len(keys) == len(flat)
    return [(unescape(key.name), value) for key, value in zip(flat[::2], flat[1::2], strict=True)] if is_plain else []


def json_keys(node: exp.Expr) -> tuple[exp.Expr, tuple[str, ...]]:
    """The document that a look-up starts from, and the keys that lead into it, up to any position or wildcard."""
    path, steps = node.expression, list[exp.Expr]()
    if isinstance(path, exp.JSONPath) and not node.expressions:
        steps = [step for step in path.expressions if not isinstance(step, exp.JSONPathRoot)]
    keys = takewhile(lambda step: isinstance(step, exp.JSONPathKey) and isinstance(step.this, str), steps)
    return node.this, tuple(unescape(key.this) for key in keys)


def fields_used(function: exp.Expr, body: exp.Expr | None = None) -> list[str]:
    """The fields of its first parameter that a lambda uses, in `body` if that is given. None if it uses the whole."""
    if not isinstance(function, exp.Lambda) or not function.expressions:
        return []
    parameter, names = function.expressions[0].name.lower(), []
    for word in (body or function.this).find_all(exp.Identifier):
        if word.name.lower() == parameter:
            dot = word.parent
            if not (isinstance(dot, exp.Dot) and dot.this is word and isinstance(dot.expression, exp.Identifier)):
                return []
            names.append(unescape(dot.expression.name))
    return names


def field_refs(array: Expr, names: Sequence[str]) -> tuple[Ref, ...]:
    return nested.unplaced(ref for name in names for ref in nested.field_of(array, name).refs)


def _is_parameter(name: exp.Expr, function: exp.Expr) -> bool:
    return name.name.lower() in (parameter.name.lower() for parameter in function.expressions)


def _built(node: exp.Expr, whole: Expr, lower: Callable[[exp.Expr], Expr]) -> Expr:
    name = function_name(node)
    if isinstance(node, exp.Cast):  # CAST(ROW(a, b) AS ROW(x INT, y INT)) names the fields.
        struct = next((kind for kind in node.to.find_all(exp.DataType) if kind.is_type("struct")), None)
        typed = [unescape(field.name) for field in struct.expressions] if struct else []
        own = lower(node.this).fields
        names = [given or item.name for given, item in zip([*typed, *[""] * len(own)], own, strict=False)]
        return nested.struct_of(whole, map(Item, names, (item.expr for item in own)))
    if isinstance(node, exp.Transform):  # A field that uses the function's parameter comes from the array too.
        function, array, fields = node.expression, nested.through(lower(node.this)), []
        for item, member in zip(lower(function.this).fields, function.this.expressions, strict=True):
            value = member.expression if isinstance(member, exp.PropertyEQ) else member.unalias()
            uses = any(_is_parameter(word, function) for word in value.find_all(exp.Identifier))
            given = field_refs(array, used) if (used := fields_used(function, value)) else nested.unplaced(array.refs)
            fed = replace(nested.plain(item.expr), refs=item.expr.refs + given)
            fields.append(replace(item, expr=fed) if uses else item)
        return nested.struct_of(whole, fields)
    if members := _json_members(node):
        return nested.struct_of(whole, (Item(key, nested.through(lower(value))) for key, value in members))
    if name in (*_STRUCTS, "arrayszip"):
        fields = []
        for position, member in enumerate(node.expressions):
            is_pair = isinstance(member, exp.PropertyEQ)
            unnamed = str(position) if name == "arrayszip" else f"col{position + 1}"
            own_name = STAR if member.is_star else member.name if is_pair else member.output_name or unnamed
            fields.append(Item(unescape(own_name), lower(member.expression if is_pair else member.unalias())))
        return nested.struct_of(whole, fields)
    if name in ("map", "varmap"):
        sides = [node.args.get("keys"), node.args.get("values")]
        keys, values = (side.expressions if isinstance(side, exp.Array) else [side] if side else [] for side in sides)
        return nested.map_of(whole, list(map(lower, keys)), list(map(lower, values))) if keys and values else whole
    if (argument := next(node.iter_expressions(), None)) is None:
        return whole
    mapping = lower(argument)
    return nested.part_of(whole, mapping, _MAP_PARTS[name]) if name in _MAP_PARTS else nested.entries_of(whole, mapping)
