"""Settings that pass through pydantic's `BaseModel`: nested models, aliases, and the way from and to a dictionary."""

import ast
import re
from collections.abc import Callable, Sequence

from lineage_widget.spark.python.values import FIELDS, Call, Class, Instance, ModelField, Partial, Scope, Unknown, Value

PATH = "pydantic.BaseModel."
_FROM_DICT, _TO_DICT, _COPY = ("model_validate", "parse_obj"), ("model_dump", "dict"), ("model_copy", "copy")
#: With one of these, a field's value is not the one that stands under its name.
_REARRANGING = re.compile(r"alias_generator|AliasPath|root_validator|model_validator\(mode='(?:before|wrap)'")
_MAPPINGS = {"dict", "Dict", "Mapping"}

Construct = Callable[[Class, Call], Value]


def model_fields(node: ast.ClassDef, bases: Sequence[Value], scope: Scope) -> dict[str, ModelField] | None:
    """None for a class that is no model, or one that cannot be followed."""
    inherited = [one.model_fields for one in bases if isinstance(one, Class) and one.model_fields is not None]
    is_model = any(isinstance(one, Unknown) and re.fullmatch(r"pydantic\..*BaseModel", one.path) for one in bases)
    if not (inherited or is_model) or _REARRANGING.search(ast.unparse(node)):
        return None
    fields = {name: one for base in reversed(inherited) for name, one in base.items()}
    for one in node.body:
        if isinstance(one, ast.AnnAssign) and isinstance(one.target, ast.Name):
            fields[one.target.id] = _field(one, scope)
    return fields


def _field(node: ast.AnnAssign, scope: Scope) -> ModelField:
    words = re.findall(r"\w+", ast.unparse(node.annotation))
    values = (level.variables.get(word) for word in words for level in scope.chain())
    nested = next((one for one in values if isinstance(one, Class) and one.model_fields is not None), None)
    stated = (
        one for one in ast.walk(node) if isinstance(one, ast.keyword) and one.arg in ("alias", "validation_alias")
    )
    aliases = (str(part.value) for one in stated for part in ast.walk(one) if isinstance(part, ast.Constant))
    return ModelField(nested, not _MAPPINGS.isdisjoint(words), tuple(aliases))


def field_values(of: Class, given: dict[str, Value], construct: Construct) -> dict[str, Value]:
    """The arguments under their fields' names, with each dictionary as the model that its field holds."""

    def built(value: Value, field: ModelField, is_mapping: bool) -> Value:
        if field.model and isinstance(value, list):
            return [built(one, field, is_mapping) if isinstance(one, dict) else one for one in value]
        if not (field.model and isinstance(value, dict)):
            return value
        if is_mapping:
            return {key: built(one, field, False) for key, one in value.items()}
        return construct(field.model, Call([], {str(key): one for key, one in value.items()}))

    values = dict(given)
    for name, field in (of.model_fields or {}).items():
        if key := next((key for key in (*field.aliases, name) if key in given), None):
            values[name] = built(given[key], field, field.is_mapping)
    return values


def after_validators(of: Class) -> list[str]:
    """The names of the methods that run once the fields are set."""
    return [
        name
        for one in (reversed(of.ancestry()) if of.model_fields is not None else ())
        for name, value in one.attributes.items()
        if any("model_validator" in ast.dump(it) for it in getattr(getattr(value, "node", None), "decorator_list", ()))
    ]


def model_method(value: Instance | Class, name: str) -> Value | None:
    of = value if isinstance(value, Class) else value.of
    names = _FROM_DICT if isinstance(value, Class) else () if FIELDS in value.attributes else (*_TO_DICT, *_COPY)
    is_modelled = of is not None and of.model_fields is not None and name in names
    return Partial(Unknown(name, PATH + name), (value,)) if is_modelled else None


def model_call(name: str, call: Call, construct: Construct, step: Callable[[], None]) -> Value:
    owner, given, update = call.get(0), call.get(1), call.kwargs.get("update") or {}
    if name in _FROM_DICT and isinstance(owner, Class) and isinstance(given, dict):
        return construct(owner, Call([], {str(key): one for key, one in given.items()}))
    if name in _COPY and isinstance(owner, Instance) and isinstance(update, dict):
        return Instance(owner.attributes | update, owner.of)
    if name in _TO_DICT and call.kwargs.keys() <= {"mode", "exclude_none"}:
        return _dumped(owner, step)
    return NotImplemented


def _dumped(value: Value, step: Callable[[], None]) -> Value:
    step()
    if isinstance(value, Instance) and value.of and value.of.model_fields is not None:
        defaults = {name: one for base in reversed(value.of.ancestry()) for name, one in base.attributes.items()}
        known = defaults | value.attributes
        return {name: _dumped(known.get(name, Unknown(name)), step) for name in value.of.model_fields}
    if isinstance(value, dict):
        return {key: _dumped(one, step) for key, one in value.items()}
    return [_dumped(one, step) for one in value] if isinstance(value, list) else value
