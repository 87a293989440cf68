"""Settings that pass through pydantic's `BaseModel`: nested models, aliases, and the way from and to a dictionary."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

from lineage_widget.languages.python.expressions import last_name
from lineage_widget.languages.python.provenance import FIELDS
from lineage_widget.languages.python.values import (
    NOT_MODELLED,
    Call,
    Class,
    ClassModel,
    Function,
    Instance,
    Native,
    Scope,
    Unknown,
    Value,
)
from lineage_widget.libraries.core.session import LibraryModel, Session

#: With one of these, a field's value is not the one that stands under its name.
_REARRANGING = re.compile(
    r"alias_generator|AliasPath|root_validator|model_validator\(mode='before'|mode='wrap'|\wValidator\(|each_item"
    r"|model_config\b[^=\n]*= (?!ConfigDict\([^*]|\{[^*])|class Config\("
)
_ALIAS_KEYWORDS = ("alias", "validation_alias")
_MAPPINGS = {"dict", "Dict", "Mapping"}


class Pydantic(LibraryModel):
    @cached_property
    def base_class(self) -> Class:
        return Class("BaseModel", model=BaseModel(self.session))

    def call(self, path: str, name: str, call: Call) -> Value:
        is_field = path == "pydantic.Field"
        return self.session.python.calls.call(Unknown(name, "dataclasses.field"), call) if is_field else NOT_MODELLED

    def value(self, path: str) -> Value:
        return self.base_class if path.endswith("BaseModel") else NOT_MODELLED


class _Field(NamedTuple):
    #: The model that it holds, alone, in a list, or as the values of a mapping.
    nested: Class | None
    is_mapping: bool
    aliases: tuple[str, ...]


@dataclass(frozen=True)
class BaseModel(ClassModel):
    session: Session
    #: With those that the class inherits.
    fields: dict[str, _Field] = field(default_factory=dict)

    def derive(self, node: ast.ClassDef, bases: Sequence[Class], scope: Scope) -> ClassModel | None:
        inherited = [base.model for base in bases if isinstance(base.model, BaseModel)]
        if len(inherited) < len(bases) or _REARRANGING.search(ast.unparse(node)):
            return None
        fields = {name: found for model in reversed(inherited) for name, found in model.fields.items()}
        for statement in node.body:
            if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                fields[statement.target.id] = _read_field(statement, scope)
        return BaseModel(self.session, fields)

    def field_values(self, of: Class, keywords: dict[str, Value]) -> dict[str, Value]:
        """The arguments under their fields' names, with each dictionary as the model that its field holds."""

        def validate(value: Value, name: str, *, early: bool) -> Value:
            for function, decorator in validators:
                is_early = "mode='before'" in decorator or "pre=True" in decorator
                if is_early == early and (repr(name) in decorator or "'*'" in decorator):
                    value = self.session.invoke(function, of, value)
            return value

        values, validators = dict(keywords), _decorated_methods(of, "field_validator", "validator")
        for name, (nested, is_mapping, aliases) in self.fields.items():
            if key := next((key for key in (*aliases, name) if key in keywords), None):
                value = validate(keywords[key], name, early=True)
                values[name] = validate(self._build(nested, value, is_mapping) if nested else value, name, early=False)
        return values

    def _build(self, of: Class, value: Value, is_mapping: bool = False) -> Value:
        if isinstance(value, list):
            return [self._build(of, item, is_mapping) if isinstance(item, dict) else item for item in value]
        if not isinstance(value, dict):
            return value
        if is_mapping:
            return {key: self._build(of, item) for key, item in value.items()}
        return self.session.python.calls.call(of, Call([], {str(key): item for key, item in value.items()}))

    def after_init(self, instance: Instance) -> None:
        if instance.of and instance.of.defines("model_post_init"):
            self.session.invoke(self.session.python.calls.attribute(instance, "model_post_init"))
        for function, _ in _decorated_methods(instance.of, "model_validator") if instance.of else ():
            self.session.invoke(function, instance)

    def member(self, owner: Instance | Class, name: str) -> Value:
        if isinstance(owner, Class):
            is_modelled = name in ("model_validate", "parse_obj")
        else:
            is_modelled = name in ("model_dump", "dict", "model_copy", "copy") and FIELDS not in owner.attributes
        return Native(partial(self._convert, owner, name)) if is_modelled else NOT_MODELLED

    def _convert(self, owner: Instance | Class, name: str, call: Call) -> Value:
        given, update = call.get(0), call.kwargs.get("update") or {}
        if isinstance(owner, Class):
            if isinstance(given, dict):
                return self._build(owner, given)
        elif name.endswith("copy"):
            copy = self._deep_copy(owner, Instance) if call.kwargs.get("deep") else owner
            if isinstance(copy, Instance) and isinstance(update, dict):
                return Instance(copy.attributes | update, owner.of)
        elif call.kwargs.keys() <= {"mode", "exclude_none"}:
            dropped = [None] if call.kwargs.get("exclude_none") else []
            return self._deep_copy(owner, lambda fields, _: {k: v for k, v in fields.items() if v not in dropped})
        return self.session.call_library(f"pydantic.BaseModel.{name}", owner, *call.args)

    def _deep_copy(self, value: Value, make: Callable[[dict[str, Any], Class], Value]) -> Value:
        """`make` gives what takes the place of each model, from its fields."""
        self.session.limits.spend()
        if isinstance(value, Instance) and value.of and isinstance(model := value.of.model, BaseModel):
            known = _members(value.of) | value.attributes
            fields = {name: self._deep_copy(known.get(name, Unknown(name)), make) for name in model.fields}
            return make(fields, value.of)
        if isinstance(value, dict):
            return {key: self._deep_copy(item, make) for key, item in value.items()}
        return [self._deep_copy(item, make) for item in value] if isinstance(value, list) else value


def _read_field(node: ast.AnnAssign, scope: Scope) -> _Field:
    words = re.findall(r"\w+", ast.unparse(node.annotation))
    values = (level.variables.get(word) for word in words for level in scope.chain())
    classes = [*{value for value in values if isinstance(value, Class) and not value.is_enum}]
    mappings = sum(word in _MAPPINGS for word in words)
    is_nested = len(classes) == 1 and isinstance(classes[0].model, BaseModel) and mappings < 2
    keywords = (part for part in ast.walk(node) if isinstance(part, ast.keyword))
    stated = (part for keyword in keywords if keyword.arg in _ALIAS_KEYWORDS for part in ast.walk(keyword))
    aliases = tuple(str(part.value) for part in stated if isinstance(part, ast.Constant))
    return _Field(classes[0] if is_nested else None, mappings > 0, aliases)


def _members(of: Class) -> dict[str, Value]:
    return {name: member for base in reversed(of.ancestry()) for name, member in base.attributes.items()}


def _decorated_methods(of: Class, *decorators: str) -> list[tuple[Function, str]]:
    """A model's methods that have one of these decorators, each with the decorator's text."""
    return [
        (member, ast.unparse(decorator))
        for member in _members(of).values()
        if isinstance(member, Function) and not isinstance(member.node, ast.Lambda)
        for decorator in member.node.decorator_list
        if isinstance(decorator, ast.Call) and last_name(decorator.func) in decorators
    ]
