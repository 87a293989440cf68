"""The resources in an ARM template, with its parameters and variables put in."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast, get_args

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.budget import Budget
from lineage_widget.languages.pipelines.expressions import Environment, evaluate
from lineage_widget.languages.pipelines.runs import MOST_STEPS, plain_params, unless_secret
from lineage_widget.languages.pipelines.values import LARGEST, Unknown, as_text, measure
from lineage_widget.languages.trampoline import Task, finish, gather
from lineage_widget.platforms.data_factory.connections import without_credentials
from lineage_widget.platforms.data_factory.resources import Kind, Resource

TEMPLATE_SIGN = re.compile(r"deploymentTemplate\.json", re.IGNORECASE)
HOLDS_FACTORY = re.compile(r'"type"\s*:\s*"Microsoft\.(?:DataFactory/factories|Synapse/workspaces)', re.IGNORECASE)
_TYPE = re.compile(r"microsoft\.(?:datafactory/factories|synapse/workspaces)(?:/(\w+?)s)?")
_MOST_LEVELS = 8


def resources_in(file: InputFile, path: str, template: Object) -> Iterator[tuple[str, Resource]]:
    """Each with the name of its factory, which may have unknown parts."""
    pending = [(_Scope(file, template, _parameter_file(file, path)), template, "", "")]
    for scope, holder, parent_type, parent_name in pending:
        for entry in holder.parts("resources") or [holder.part("resources", key) for key in holder.part("resources")]:
            kind, name = entry.text("type").lower(), as_text(scope.filled(entry.get("name")))
            if parent_type and "/" not in kind:
                kind, name = f"{parent_type}/{kind}", f"{parent_name}/{name}"
            if inner := entry.part("properties", "template"):
                is_own = entry.part("properties", "expressionEvaluationOptions").text("scope").lower() == "inner"
                given = scope.filled(entry.part("properties", "parameters"))
                pending.append((_Scope(file, inner, given) if is_own else scope, inner, "", ""))
            elif found := _TYPE.fullmatch(kind):
                pending.append((scope, entry, kind, name))
                if (own := found[1] or "globalparameter") in get_args(Kind):
                    properties = scope.filled(entry.part("properties"))
                    properties = Object(globalParameters=properties) if found[1] == "globalparameter" else properties
                    factory, _, name = name.rpartition("/")
                    yield factory or name, Resource(cast("Kind", own), name, properties, entry.span(path))


def _parameter_file(file: InputFile, path: str) -> Object:
    """The values that are exported beside the template. Files for single environments are not among them."""
    folder, name = posixpath.split(path)
    above = posixpath.dirname(folder) if posixpath.basename(folder).lower() == "linkedtemplates" else folder
    names = (
        posixpath.join(folder, name.replace("TemplateFor", "TemplateParametersFor")),
        posixpath.join(folder, name.replace("arm_template", "arm_template_parameters")),
        posixpath.join(folder, name.removesuffix(".json") + ".parameters.json"),
        *([posixpath.join(folder, "ArmTemplateParameters_master.json")] if above != folder else []),
    )
    for other in (other for other in names if other != path):
        with suppress(Unreadable):
            if text := file.other(other):
                return parse_object(text).part("parameters")
    return Object()


class _Scope:
    def __init__(self, file: InputFile, template: Object, given: Object) -> None:
        self.template, self.given = template, given
        self._values: dict[tuple[str, str], Any] = {}
        self._depth = 0
        functions = {
            "parameters": lambda name: self._named("parameters", name),
            "variables": lambda name: self._named("variables", name),
            "format": _format,
        }
        params = plain_params(file.settings.params)
        self._environment = Environment(params, Budget(MOST_STEPS), {}, {}, {}, Unknown("item"), functions)

    def filled(self, value: Any) -> Any:
        return finish(self._fill(value))

    def _fill(self, value: Any) -> Task[Any]:
        if isinstance(value, list):
            return (yield gather(map(self._fill, value)))
        if isinstance(value, Object):
            made = Object(zip(value, (yield gather(map(self._fill, value.values()))), strict=True))
            made.line, made.end_line = value.line, value.end_line
            return made
        if not (isinstance(value, str) and value.startswith("[") and value.endswith("]")):
            return value
        if value.startswith("[["):
            return value[1:]
        if self._environment.budget.is_spent:
            return Unknown("value")
        result = evaluate(text := f"@{value[1:-1]}", self._environment)
        return value if result == text else result if self._environment.charge(result) else Unknown("value")

    def _named(self, section: str, name: str) -> Any:
        if (key := (section, name.lower())) not in self._values:
            self._values[key] = Unknown.named(name)  # For one that rests on itself.
            if self._depth < _MOST_LEVELS:
                self._depth += 1
                self._values[key] = self._value(section, name)
                self._depth -= 1
        return self._values[key]

    def _value(self, section: str, name: str) -> Any:
        holder = self.template.part(section)
        name = name if name in holder else next((own for own in holder if own.lower() == name.lower()), name)
        if section == "variables":
            return unless_secret(name, self.filled(holder.get(name, Unknown.named(name))))
        value = self.given.part(name).get("value") or self.filled(holder.part(name).get("defaultValue"))
        value = self._environment.params.get(name.lower(), value)
        if isinstance(value, str) and (public := without_credentials(value)):
            return public
        is_secure = holder.part(name).text("type").lower().startswith("secure")
        return Unknown.named(name) if is_secure or value in (None, "") else unless_secret(name, value)


def _format(pattern: str, *values: Any) -> str:
    pieces = re.split(r"(\{\{|\}\}|\{\d{1,3}\})", pattern)
    marks = ("{{", "}}")
    filled = [(p[0] if p in marks else values[int(p[1:-1])]) if at % 2 else p for at, p in enumerate(pieces)]
    if measure(filled)[1] > LARGEST:
        raise ValueError
    return "".join(map(as_text, filled))
