"""Follow each pipeline as a run would go, with the values that the files give, and note its activities as they ran.

A pipeline that another one invokes is followed with that one's arguments, and otherwise with its defaults.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from time import thread_time
from typing import Any, NamedTuple

from lineage_widget.inputs.clock import note_timeout
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse, parse_object
from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.pipelines.expressions import (
    Environment,
    Unknown,
    as_text,
    evaluate,
    is_known,
    without_secrets,
)
from lineage_widget.languages.python.budget import MOST_SECONDS
from lineage_widget.languages.python.values import is_small
from lineage_widget.languages.trampoline import Task, finish
from lineage_widget.platforms.fabric.items import library_variables
from lineage_widget.platforms.fabric.onelake import workspace_of
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets

CONTENT = "pipeline-content.json"
#: For each pipeline that nothing invokes, with all that it invokes. Beyond it, loops are no longer unrolled.
MOST_ACTIVITIES = 20_000
_INVOKING = ("ExecutePipeline", "InvokePipeline")
_ARMS = ("activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities")
_RETURNED = "pipelineReturnValue"


class Activity(NamedTuple):
    type: str
    name: str
    line: int
    #: Its `typeProperties` and its connection, with each expression worked out.
    settings: Object


@dataclass
class Runs:
    #: For each pipeline's file, each distinct way in which an activity ran.
    activities: dict[str, list[Activity]] = field(default_factory=dict)
    #: For each notebook's folder, the distinct arguments that it was given. What is not known of one is `${name}`.
    arguments: dict[str, list[dict[str, object]]] = field(default_factory=dict)
    #: The files in which a loop was not unrolled to its end.
    cut_short: list[str] = field(default_factory=list)


def runs_of(file: InputFile, *paths: str) -> Runs:
    """Of the pipelines in these files, or else of all in the input."""
    return file.shared(_survey, *paths, with_params=True)


def invoked_key(settings: Object) -> str:
    return settings.text("pipelineId") or settings.part("pipeline").text("referenceName")


def _survey(file: InputFile, *paths: str) -> Runs:
    params = {key.lower(): _as_json(value) for key, value in with_booleans(file.settings.params).items()}
    return _Follower(file, params, paths or file.matching(f"*{CONTENT}")).follow()


def _as_json(value: Any) -> Any:
    """A param may be any object. Scalars stay themselves, since they may carry the text that they were typed as."""
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    return value if isinstance(value, str | int | float | None) else str(value)


class _Follower:
    def __init__(self, file: InputFile, params: dict[str, Any], paths: Sequence[str]) -> None:
        self.file, self.params, self.workspace = file, params, workspace_of(file)
        self.runs = Runs()
        self.pipelines: dict[str, Object] = {}
        for path in paths:
            with suppress(Unreadable):  # The file's own reader reports it.
                self.pipelines[path] = parse_object(file.other(path) or "").part("properties")
        self.paths = {path.lower(): path for path in self.pipelines}
        self.results: dict[tuple[str, str], Any] = {}
        self.active: set[str] = set()
        self.seen: set[str] = set()
        self.budget = 0
        self.deadline = thread_time() + MOST_SECONDS

    def follow(self) -> Runs:
        invoked = {
            self._invoked(activity.part("typeProperties"))
            for pipeline in self.pipelines.values()
            for activity in _all_activities(pipeline)
            if activity.text("type") in _INVOKING
        }
        for path in sorted(self.pipelines, key=lambda path: path in invoked):
            if path not in self.runs.activities:
                self.budget = MOST_ACTIVITIES
                finish(self._pipeline(path, {}))
        return self.runs

    def _invoked(self, settings: Object) -> str | None:
        item = self.workspace.find(invoked_key(settings), "DataPipeline")
        return self.paths.get(f"{item.folder}{CONTENT}".lower()) if item else None

    def _pipeline(self, path: str, arguments: dict[str, Any]) -> Task[Any]:
        """Gives what the pipeline returns."""
        key = path, as_text(arguments)
        if path in self.active or (self.budget < 0 and path in self.runs.activities):
            return Unknown(_RETURNED)
        if key not in self.results:
            pipeline = self.pipelines[path]
            self.runs.activities.setdefault(path, [])
            environment = Environment(self.params, {})
            given = {name.lower(): value for name, value in arguments.items()}
            environment.pipeline["parameters"] = {
                name: self._parameter(name, pipeline.part("parameters", name), given)
                for name in pipeline.part("parameters")
            }
            environment.pipeline["libraryVariables"] = self._library(path, pipeline.part("libraryVariables"))
            for name in pipeline.part("variables"):
                variable = pipeline.part("variables", name)
                empty = [] if variable.text("type") == "Array" else Unknown(name)
                environment.variables[name] = self._guarded(name, variable.get("defaultValue", empty))
            self.active.add(path)
            yield self._activities(path, pipeline.parts("activities"), environment)
            self.active.discard(path)
            self.results[key] = environment.variables.get(_RETURNED, Unknown(_RETURNED))
        return self.results[key]

    def _parameter(self, name: str, declared: Object, given: dict[str, Any]) -> Any:
        kind = declared.text("type").lower()
        default = self.params.get(name.lower(), declared.get("defaultValue"))
        value = given.get(name.lower(), Environment({}, {}).unknown(name) if default in (None, "") else default)
        if kind in ("array", "object") and isinstance(value, str) and is_known(value):
            with suppress(Unreadable):
                value = parse(value)
        return Unknown(HIDDEN) if kind == "securestring" else self._guarded(name, value)

    @staticmethod
    def _guarded(name: str, value: Any) -> Any:
        return Unknown(HIDDEN) if holds_secrets(name) else finish(without_secrets(value))

    def _library(self, path: str, used: Object) -> dict[str, Any]:
        values = {}
        for name in used:
            item = self.workspace.seen_from(path).find(used.part(name).text("libraryName"), "VariableLibrary")
            value = library_variables(self.file, item).get(used.part(name).text("variableName"), "")
            if value != "":
                values[name] = self._guarded(name, self.params.get(name.lower(), value))
        return values

    def _activities(self, path: str, activities: list[Object], environment: Environment) -> Task[None]:
        for activity in _in_order(activities):
            self.budget -= 1
            if thread_time() > self.deadline:
                self.budget = -1
                note_timeout(self.file)
            kind, settings = activity.text("type"), activity.part("typeProperties")
            if kind == "ForEach":
                yield self._loop(path, activity, environment)
            elif kind in ("IfCondition", "Switch", "Until"):
                yield self._arms(path, (yield self._taken(kind, settings, environment)), environment)
            else:
                connection = {key: activity[key] for key in ("linkedService", "connectionSettings") if key in activity}
                settled = yield _settled(Object(settings | connection), environment)
                yield self._activity(path, Activity(kind, activity.text("name"), activity.line, settled), environment)

    def _loop(self, path: str, activity: Object, environment: Environment) -> Task[None]:
        settings = activity.part("typeProperties")
        items = yield _settled(settings.get("items"), environment)
        anything = items if isinstance(items, Unknown) else Unknown("item")
        for item in items if isinstance(items, list) and items else [anything]:
            is_cut = self.budget < 0
            if is_cut and path not in self.runs.cut_short:
                self.runs.cut_short.append(path)
            inner = replace(environment, item=anything if is_cut else item)
            yield self._activities(path, settings.parts("activities"), inner)
            if is_cut:
                break

    def _taken(self, kind: str, settings: Object, environment: Environment) -> Task[list[list[Object]]]:
        """The arms that may run. A parameter's default decides nothing, since any run may set it otherwise."""
        own = replace(environment, pipeline={}, variables={})
        value = yield _settled(settings.get("on" if kind == "Switch" else "expression"), own)
        if kind == "Until":
            return [settings.parts("activities"), []]
        if kind == "IfCondition":
            arms = [settings.parts("ifTrueActivities"), settings.parts("ifFalseActivities")]
            return [arms[not value]] if isinstance(value, bool) else arms
        cases = {case.text("value"): case.parts("activities") for case in settings.parts("cases")}
        default = settings.parts("defaultActivities")
        return [cases.get(as_text(value), default)] if is_known(value) else [*cases.values(), default]

    def _arms(self, path: str, arms: list[list[Object]], environment: Environment) -> Task[None]:
        outcomes = []
        for arm in arms:
            outcomes.append(dict(environment.variables))
            yield self._activities(path, arm, replace(environment, variables=outcomes[-1]))
        for name in {name: None for outcome in outcomes for name in outcome}:
            values = [outcome[name] for outcome in outcomes if name in outcome]
            is_certain = all(value == values[0] for value in values)
            environment.variables[name] = values[0] if is_certain else environment.unknown(name)

    def _activity(self, path: str, activity: Activity, environment: Environment) -> Task[None]:
        settings, variables = activity.settings, environment.variables
        name, value = settings.text("variableName"), settings.get("value")
        if activity.type == "SetVariable" and name == _RETURNED:
            variables[name] = {one.text("key"): one.part("value").get("content") for one in settings.parts("value")}
        elif activity.type == "SetVariable":
            variables[name] = self._guarded(name, value)
        elif activity.type == "AppendVariable":
            grown = [*before, value] if isinstance(before := variables.get(name), list) else before
            variables[name] = grown if is_small(grown) else Unknown(name)
        elif activity.type in _INVOKING and (child := self._invoked(settings)):
            returned = yield self._pipeline(child, settings.part("parameters"))
            environment.outputs[activity.name] = {"output": {_RETURNED: returned}}
        elif activity.type == "TridentNotebook":
            self._notebook(settings)
        if (key := repr((path, activity))) not in self.seen:
            self.seen.add(key)
            self.runs.activities[path].append(activity)

    def _notebook(self, settings: Object) -> None:
        item = self.workspace.find(settings.text("notebookId"), "Notebook")
        parameters = settings.part("parameters") or settings.part("notebookParameters")
        given = {name: parameters.part(name).get("value") for name in parameters}
        known = {name: value for name, value in given.items() if value is not None and not holds_secrets(name)}
        arguments = json.loads(as_text(known))
        if item and item.folder is not None and (key := repr((item.folder, arguments))) not in self.seen:
            self.seen.add(key)
            self.runs.arguments.setdefault(item.folder, []).append(arguments)


def _settled(value: Any, environment: Environment) -> Task[Any]:
    """A copy of the settings with each expression's value in its place."""
    if isinstance(value, dict) and value.get("type") == "Expression":
        text = value.get("value", value.get("content"))
        result = evaluate(text.strip(), environment) if isinstance(text, str) else text
        return result if "value" in value else Object(content=result)
    if isinstance(value, list):
        items = []
        for item in value:
            items.append((yield _settled(item, environment)))
        return items
    if isinstance(value, dict):
        fields = Object()
        for key, item in value.items():
            fields[key] = yield _settled(item, environment)
        return fields
    return evaluate(value, environment) if isinstance(value, str) and "@" in value else value


def _in_order(activities: list[Object]) -> list[Object]:
    """Those that are switched on, each after the ones that it waits for."""
    positions = {activity.text("name"): position for position, activity in enumerate(activities)}
    waits = {
        position: [
            positions[name] for one in activity.parts("dependsOn") if (name := one.text("activity")) in positions
        ]
        for position, activity in enumerate(activities)
    }
    with suppress(CycleError):
        activities = [activities[position] for position in TopologicalSorter(waits).static_order()]
    return [activity for activity in activities if activity.text("state").lower() != "inactive"]


def _all_activities(pipeline: Object) -> Iterator[Object]:
    pending = [pipeline]
    while pending:
        holder = pending.pop()
        pending += holder.parts("cases")
        for activity in (activity for arm in _ARMS for activity in holder.parts(arm)):
            yield activity
            pending.append(activity.part("typeProperties"))
