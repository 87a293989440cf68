"""Settings that pass through pydantic's `BaseModel`: nested models, aliases, and the way from and to a dictionary."""

import ast
import re
from collections.abc import Callable, Sequence

from lineage_widget.languages.python.values import (
    FIELDS,
    Call,
    Class,
    Function,
    Instance,
    ModelField,
    Partial,
    Scope,
    Unknown,
    Value,
)

PATH = "pydantic.BaseModel."
_FROM_DICT, _TO_DICT, _COPY = ("model_validate", "parse_obj"), ("model_dump", "dict"), ("model_copy", "copy")
#: With one of these, a field's value is not the one that stands under its name.
_REARRANGING = re.compile(
    r"alias_generator|AliasPath|root_validator|model_validator\(mode='before'|mode='wrap'|\wValidator\(|each_item"
    r"|model_config\b[^=\n]*= (?!ConfigDict\([^*]|\{[^*])|class Config\("
)
_MAPPINGS = {"dict", "Dict", "Mapping"}

Invoke = Callable[[Value, Call], Value]


def model_fields(node: ast.ClassDef, bases: Sequence[Value], scope: Scope) -> dict[str, ModelField] | None:
    """None for a class that is no model, or one that cannot be followed."""
    inherited = [one.model_fields for one in bases if isinstance(one, Class) and one.model_fields is not None]
    is_model = any(isinstance(one, Unknown) and re.fullmatch(r"pydantic\..*BaseModel", one.path) for one in bases)
    has_other_base = len(inherited) < sum(isinstance(one, Class) for one in bases)
    if not (inherited or is_model) or has_other_base or _REARRANGING.search(ast.unparse(node)):
        return None
    fields = {name: one for base in reversed(inherited) for name, one in base.items()}
    for one in node.body:
        if isinstance(one, ast.AnnAssign) and isinstance(one.target, ast.Name):
            fields[one.target.id] = _field(one, scope)
    return fields


def _field(node: ast.AnnAssign, scope: Scope) -> ModelField:
    words = re.findall(r"\w+", ast.unparse(node.annotation))
    values = (level.variables.get(word) for word in words for level in scope.chain())
    models = {one for one in values if isinstance(one, Class) and not one.is_enum}
    mappings = sum(word in _MAPPINGS for word in words)
    nested = next((one for one in models if one.model_fields is not None and len(models) == 1 and mappings < 2), None)
    stated = (
        one for one in ast.walk(node) if isinstance(one, ast.keyword) and one.arg in ("alias", "validation_alias")
    )
    aliases = (str(part.value) for one in stated for part in ast.walk(one) if isinstance(part, ast.Constant))
    return ModelField(nested, mappings > 0, tuple(aliases))


def field_values(of: Class, given: dict[str, Value], invoke: Invoke) -> dict[str, Value]:
    """The arguments under their fields' names, with each dictionary as the model that its field holds."""

    def built(value: Value, field: ModelField, is_mapping: bool) -> Value:
        if field.model and isinstance(value, list):
            return [built(one, field, is_mapping) if isinstance(one, dict) else one for one in value]
        if not (field.model and isinstance(value, dict)):
            return value
        if is_mapping:
            return {key: built(one, field, False) for key, one in value.items()}
        return invoke(field.model, _keywords(value))

    def validated(value: Value, name: str, *, early: bool) -> Value:
        for function, decorator in checks:
            is_early = "mode='before'" in decorator or "pre=True" in decorator
            if is_early == early and (repr(name) in decorator or "'*'" in decorator):
                value = invoke(function, Call([of, value]))
        return value

    values, checks = dict(given), _decorated(of, "field_validator", "validator")
    for name, field in (of.model_fields or {}).items():
        if key := next((key for key in (*field.aliases, name) if key in given), None):
            value = built(validated(given[key], name, early=True), field, field.is_mapping)
            values[name] = validated(value, name, early=False)
    return values


def _keywords(values: dict[Value, Value]) -> Call:
    return Call([], {str(key): one for key, one in values.items()})


def after_validators(of: Class) -> list[Function]:
    """The methods that run once the fields are set."""
    return [function for function, _ in _decorated(of, "model_validator")]


def _members(of: Class) -> dict[str, Value]:
    return {name: one for base in reversed(of.ancestry()) for name, one in base.attributes.items()}


def _decorated(of: Class, *decorators: str) -> list[tuple[Function, str]]:
    """A model's methods that have one of these, each with the decorator's text."""
    return [
        (one, ast.unparse(decorator))
        for one in (_members(of).values() if of.model_fields is not None else ())
        if isinstance(one, Function) and not isinstance(one.node, ast.Lambda)
        for decorator in one.node.decorator_list
        if isinstance(decorator, ast.Call) and ast.unparse(decorator.func).rpartition(".")[2] in decorators
    ]


def model_method(value: Instance | Class, name: str) -> Value | None:
    of = value if isinstance(value, Class) else value.of
    names = _FROM_DICT if isinstance(value, Class) else () if FIELDS in value.attributes else (*_TO_DICT, *_COPY)
    is_modelled = of is not None and of.model_fields is not None and name in names
    return Partial(Unknown(name, PATH + name), (value,)) if is_modelled else None


def model_call(name: str, call: Call, invoke: Invoke, step: Callable[[], None]) -> Value:
    owner, given, update = call.get(0), call.get(1), call.kwargs.get("update") or {}
    if name in _FROM_DICT and isinstance(owner, Class) and isinstance(given, dict):
        return invoke(owner, _keywords(given))
    if name in _COPY and isinstance(owner, Instance) and isinstance(update, dict):
        copy = _copied(owner, step, Instance) if call.kwargs.get("deep") else owner
        return Instance(copy.attributes | update, owner.of)
    if name in _TO_DICT and call.kwargs.keys() <= {"mode", "exclude_none"}:
        keeps_none = not call.kwargs.get("exclude_none")
        return _copied(owner, step, lambda fields, _: {k: v for k, v in fields.items() if keeps_none or v is not None})
    return NotImplemented


def _copied(value: Value, step: Callable[[], None], made: Callable[[dict[str, Value], Class], Value]) -> Value:
    """A deep copy, with what is `made` of each model's fields in its place."""
    step()
    if isinstance(value, Instance) and value.of and value.of.model_fields is not None:
        known = _members(value.of) | value.attributes
        fields = {name: _copied(known.get(name, Unknown(name)), step, made) for name in value.of.model_fields}
        return made(fields, value.of)
    if isinstance(value, dict):
        return {key: _copied(one, step, made) for key, one in value.items()}
    return [_copied(one, step, made) for one in value] if isinstance(value, list) else value
