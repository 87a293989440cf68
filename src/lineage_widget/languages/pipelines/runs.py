"""Follow each pipeline as a run would go, with the values that the files give, and note its activities as they ran.

A pipeline that another one invokes is followed with that one's arguments, and otherwise with its defaults.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, Protocol

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse
from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.budget import Budget
from lineage_widget.languages.pipelines.expressions import Environment, evaluate
from lineage_widget.languages.pipelines.lookups import LOOKUPS, Answer, look_up, outputs
from lineage_widget.languages.pipelines.values import Unknown, as_text, hide_secrets, is_known
from lineage_widget.languages.trampoline import Task, finish, gather
from lineage_widget.model.spans import SourceSpan
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets

#: For each pipeline that nothing invokes, with all that it invokes. Beyond either, loops are no longer unrolled.
MOST_ACTIVITIES = 20_000
MOST_STEPS = 4_000_000
INVOKING = ("ExecutePipeline", "InvokePipeline")
_ARMS = ("activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities")
_RETURNED = "pipelineReturnValue"


class Service(Protocol):
    """What a run needs to look up in the service that the pipelines belong to."""

    #: The keys of an activity, beside `typeProperties`, that say what it is connected to.
    connection_keys: tuple[str, ...]
    file: InputFile

    def find_pipeline(self, settings: Object) -> str | None:
        """The path of the pipeline that an activity with these settings invokes."""

    def connect(self, path: str, activity: "Activity", environment: Environment) -> "Activity":
        """The activity with the datasets and connections that it only names written out in its settings."""

    def shared_values(self, path: str, pipeline: Object) -> Mapping[str, Mapping[str, Any]]:
        """The groups of values that `pipeline()` has beside `parameters`, such as `globalParameters`."""


class Activity(NamedTuple):
    type: str
    name: str
    at: SourceSpan
    #: Its `typeProperties` and its connection, with each expression worked out.
    settings: Object


class Runs(NamedTuple):
    #: For each pipeline's file, each distinct way in which an activity ran.
    activities: dict[str, list[Activity]]
    #: The files in which a loop was not unrolled to its end.
    cut_short: list[str]
    #: Where Lookups have given rows: the activities as they ran without them.
    without_rows: dict[str, list[Activity]]
    #: For each pipeline's file, the control table behind each Lookup, by the key of its output.
    tables: dict[str, dict[str, str]]


def run_pipelines(
    pipelines: Mapping[str, Object], params: dict[str, Any], service: Service, starts: Sequence[tuple[str, Object]] = ()
) -> Runs:
    """`pipelines` has the `properties` of each, by its path. `params` are the user's.

    `starts` are the pipelines that triggers start, each with its arguments.
    """
    invoked = {service.find_pipeline(call) for pipeline in pipelines.values() for call in _invocations(pipeline)}
    answers: dict[str, Answer] = {}

    def run_all(*, takes_rows: bool) -> Runs:
        runner = _Runner(pipelines, plain_params(params), service, answers, takes_rows)
        for path, arguments in starts:
            runner.start(path, arguments)
        for path in sorted(pipelines, key=lambda path: path in invoked):
            if path not in runner.runs.activities:
                runner.start(path, Object())
        return runner.runs

    runs = run_all(takes_rows=False)
    if any(answer.rows for answer in answers.values()):
        return run_all(takes_rows=True)._replace(without_rows=runs.activities)
    return runs


def plain_params(params: dict[str, Any]) -> dict[str, Any]:
    """The user's params, as an `Environment` holds them."""
    return {key.lower(): _as_json(value) for key, value in with_booleans(params).items()}


def _as_json(value: Any) -> Any:
    """A param may be any object. Scalars stay themselves, since they may carry the text that they were typed as."""
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    return value if isinstance(value, str | int | float | None) else str(value)


class _Runner:
    def __init__(
        self,
        pipelines: Mapping[str, Object],
        params: dict[str, Any],
        service: Service,
        answers: dict[str, Answer],
        takes_rows: bool,
    ) -> None:
        self.pipelines, self.params, self.service = pipelines, params, service
        self.answers, self.takes_rows = answers, takes_rows
        self.runs = Runs({}, [], {}, {})
        #: Whether the activities that are running are those for one of several first rows.
        self.has_chosen = False
        #: What each pipeline returns, by its path and arguments.
        self.results: dict[tuple[str, str], Any] = {}
        self.active: set[str] = set()
        self.seen: set[str] = set()

    def start(self, path: str, arguments: Object) -> None:
        """The user's params beat a trigger's arguments, as they do a default."""
        self.activities_left, self.budget = MOST_ACTIVITIES, Budget(MOST_STEPS)
        outside = Environment(self.params, self.budget, {}, {}, {}, Unknown("item"))
        given = finish(evaluate_settings(arguments, outside))
        finish(self._run_pipeline(path, {name: given[name] for name in given if name.lower() not in self.params}))

    @property
    def _is_spent(self) -> bool:
        return self.activities_left < 0 or self.budget.is_spent

    def _run_pipeline(self, path: str, arguments: dict[str, Any]) -> Task[Any]:
        """Gives what the pipeline returns."""
        key = path, as_text(arguments)
        if path in self.active or (self._is_spent and path in self.runs.activities):
            return Unknown(_RETURNED)
        if key not in self.results:
            self.runs.activities.setdefault(path, [])
            environment = self._environment(path, {name.lower(): value for name, value in arguments.items()})
            self.active.add(path)
            yield self._run_activities(path, self.pipelines[path].parts("activities"), environment)
            self.active.discard(path)
            self.results[key] = environment.variables.get(_RETURNED, Unknown(_RETURNED))
        return self.results[key]

    def _environment(self, path: str, given: dict[str, Any]) -> Environment:
        pipeline = self.pipelines[path]
        parameters, declared = pipeline.part("parameters"), pipeline.part("variables")
        groups = {"parameters": {name: self._parameter(name, parameters.part(name), given) for name in parameters}}
        for group, values in self.service.shared_values(path, pipeline).items():
            groups[group] = {name: unless_secret(name, self.params.get(name.lower(), values[name])) for name in values}
        environment = Environment(self.params, self.budget, groups, {}, {}, Unknown("item"))
        for name in declared:
            empty = [] if declared.part(name).text("type") == "Array" else Unknown(name)
            environment.variables[name] = unless_secret(name, declared.part(name).get("defaultValue", empty))
        environment.charge([environment.pipeline, environment.variables])
        return environment

    def _parameter(self, name: str, declared: Object, given: dict[str, Any]) -> Any:
        kind = declared.text("type").lower()
        default = self.params.get(name.lower(), declared.get("defaultValue"))
        value = given.get(name.lower(), Unknown.named(name) if default in (None, "") else default)
        if kind in ("array", "object") and isinstance(value, str) and is_known(value):
            with suppress(Unreadable):
                value = parse(value)
        return Unknown(HIDDEN) if kind == "securestring" else unless_secret(name, value)

    def _run_activities(self, path: str, activities: list[Object], environment: Environment) -> Task[None]:
        environment.spend(15 + 5 * sum(1 + len(activity.parts("dependsOn")) for activity in activities))
        activities = _sort_activities(activities)
        for position, activity in enumerate(activities):
            self.activities_left -= 1
            kind, settings = activity.text("type"), activity.part("typeProperties")
            if kind == "ForEach":
                yield self._run_loop(path, settings, environment)
            elif kind == "Filter":
                yield _filter(activity.text("name"), settings, environment)
            elif kind in ("IfCondition", "Switch", "Until"):
                yield self._run_arms(path, (yield _possible_arms(kind, settings, environment)), environment)
            else:
                connection = {key: activity[key] for key in self.service.connection_keys if key in activity}
                settings = yield evaluate_settings(Object(settings | connection), environment)
                ready = Activity(kind, activity.text("name"), activity.span(), settings)
                yield self._run(path, ready := self.service.connect(path, ready, environment), environment)
                if kind in LOOKUPS:  # What it gave in a loop's last round no longer holds.
                    environment.outputs.pop(ready.name, None)
                if len(found := self._outputs(path, ready)) == 1:
                    environment.outputs[ready.name] = {"output": found[0]}
                elif found and not self.has_chosen:
                    yield self._run_for_each(path, ready.name, found, activities[position + 1 :], environment)
                    return

    def _outputs(self, path: str, activity: Activity) -> list[Object]:
        """Those that a Lookup may have, where its rows are known. A param of its own name beats them."""
        kind, name, _, settings = activity
        key = Unknown.named(name).name.lower()
        if kind not in LOOKUPS or any(param.partition(".")[0] == key for param in self.params):
            return []
        if (query := repr(settings)) not in self.answers:
            self.budget.left -= 2_000
            self.answers[query] = look_up(self.service.file, settings)
        table, rows = self.answers[query]
        if table:
            self.runs.tables.setdefault(path, {})[key] = table
        return outputs(kind, name, settings, rows) if rows and self.takes_rows else []

    def _run_for_each(
        self, path: str, name: str, found: list[Object], rest: list[Object], environment: Environment
    ) -> Task[None]:
        """Any of several rows may be the first. A further such choice stays open, so that no two rows are mixed."""
        self.has_chosen, outcomes = True, []
        for output in found:
            is_cut = self._is_spent
            given = environment.outputs if is_cut else {**environment.outputs, name: {"output": output}}
            outcomes.append(dict(environment.variables))
            yield self._run_activities(path, rest, replace(environment, outputs={**given}, variables=outcomes[-1]))
            if is_cut:
                break
        self.has_chosen = False
        _merge_variables(outcomes, environment)

    def _run_loop(self, path: str, settings: Object, environment: Environment) -> Task[None]:
        items = yield evaluate_settings(settings.get("items"), environment)
        anything = items if isinstance(items, Unknown) else Unknown("item")
        for item in items if isinstance(items, list) and items else [anything]:
            is_cut = self._is_spent  # Then one last round stands for all the other items.
            inner = replace(environment, item=anything if is_cut else item)
            yield self._run_activities(path, settings.parts("activities"), inner)
            if is_cut:
                if path not in self.runs.cut_short:
                    self.runs.cut_short.append(path)
                break

    def _run_arms(self, path: str, arms: list[list[Object]], environment: Environment) -> Task[None]:
        """A variable that the arms leave with different values is unknown afterwards."""
        outcomes = []
        for arm in arms:
            environment.spend(len(environment.variables))
            outcomes.append(dict(environment.variables))
            yield self._run_activities(path, arm, replace(environment, variables=outcomes[-1]))
        _merge_variables(outcomes, environment)

    def _run(self, path: str, activity: Activity, environment: Environment) -> Task[None]:
        settings, variables = activity.settings, environment.variables
        name, value = settings.text("variableName"), settings.get("value")
        if activity.type == "SetVariable" and name == _RETURNED:
            variables[name] = {pair.text("key"): pair.part("value").get("content") for pair in settings.parts("value")}
        elif activity.type == "SetVariable":
            variables[name] = unless_secret(name, value)
        elif activity.type == "AppendVariable":
            grown = [*before, value] if isinstance(before := variables.get(name), list) else before
            variables[name] = grown if environment.charge(grown) else Unknown(name)
        elif activity.type in INVOKING and (child := self.service.find_pipeline(settings)):
            returned = yield self._run_pipeline(child, settings.part("parameters"))
            environment.outputs[activity.name] = {"output": {_RETURNED: returned}}
        if (key := repr((path, activity))) not in self.seen:
            self.seen.add(key)
            self.runs.activities[path].append(activity)


def _merge_variables(outcomes: list[dict[str, Any]], environment: Environment) -> None:
    for name in {name: None for outcome in outcomes for name in outcome}:
        values = [outcome[name] for outcome in outcomes if name in outcome]
        is_certain = values.count(values[0]) == len(values)
        environment.variables[name] = values[0] if is_certain else environment.unknown(name)


def unless_secret(name: str, value: Any) -> Any:
    return Unknown(HIDDEN) if holds_secrets(name) else finish(hide_secrets(value))


def _filter(name: str, settings: Object, environment: Environment) -> Task[None]:
    """It keeps each item that may pass. A parameter's default decides nothing, since any run may set it otherwise."""
    items, kept = (yield evaluate_settings(settings.get("items"), environment)), []
    for item in items if isinstance(items, list) else ():
        own = replace(environment, pipeline={}, item=item)
        kept += [] if (yield evaluate_settings(settings.get("condition"), own)) is False else [item]
    if isinstance(items, list | Unknown) and Unknown.named(name).name.lower() not in environment.params:
        environment.outputs[name] = {"output": {"value": kept if isinstance(items, list) else items}}


def _possible_arms(kind: str, settings: Object, environment: Environment) -> Task[list[list[Object]]]:
    """The arms that may run. A parameter's default decides nothing, since any run may set it otherwise."""
    own = replace(environment, pipeline={}, variables={})
    value = yield evaluate_settings(settings.get("on" if kind == "Switch" else "expression"), own)
    if kind == "Until":
        return [settings.parts("activities"), []]
    if kind == "IfCondition":
        arms = [settings.parts("ifTrueActivities"), settings.parts("ifFalseActivities")]
        return [arms[not value]] if isinstance(value, bool) else arms
    cases = {case.text("value"): case.parts("activities") for case in settings.parts("cases")}
    default = settings.parts("defaultActivities")
    environment.spend(len(cases))
    return [cases.get(as_text(value), default)] if is_known(value) else [*cases.values(), default]


def evaluate_settings(value: Any, environment: Environment) -> Task[Any]:
    """A copy of the settings with each expression's value in its place."""
    environment.spend(size=len(value) if isinstance(value, str) else 0)
    if isinstance(value, dict) and value.get("type") == "Expression":
        text = value.get("value", value.get("content"))
        result = evaluate(text.strip(), environment) if isinstance(text, str) else text
        if environment.charge(result):
            result = yield _as_settings(result)
        return result if "value" in value else Object(content=result)
    if isinstance(value, list):
        return (yield gather(evaluate_settings(item, environment) for item in value))
    if isinstance(value, dict):
        items = yield gather(evaluate_settings(item, environment) for item in value.values())
        return Object(zip(value, items, strict=True))
    if isinstance(value, str) and "@" in value and environment.charge(value := evaluate(value, environment)):
        return (yield _as_settings(value))
    return value


def _as_settings(value: Any) -> Task[Any]:
    """A value that an expression gives, such as a copy's mappings, as if the file had it written out."""
    if not isinstance(value, list | dict):
        return value
    items = yield gather(map(_as_settings, value.values() if isinstance(value, dict) else value))
    return Object(zip(value, items, strict=True)) if isinstance(value, dict) else items


def _sort_activities(activities: list[Object]) -> list[Object]:
    """The activities that are switched on, each after the ones that it waits for."""
    positions = {activity.text("name"): position for position, activity in enumerate(activities)}
    order: TopologicalSorter[int] = TopologicalSorter()
    for position, activity in enumerate(activities):
        awaited = (wait.text("activity") for wait in activity.parts("dependsOn"))
        order.add(position, *(positions[name] for name in awaited if name in positions))
    with suppress(CycleError):
        activities = [activities[position] for position in order.static_order()]
    return [activity for activity in activities if activity.text("state").lower() != "inactive"]


def _invocations(pipeline: Object) -> Iterator[Object]:
    """The settings of each activity, at any depth, that invokes another pipeline."""
    pending = [pipeline]
    while pending:
        holder = pending.pop()
        pending += holder.parts("cases")
        for activity in (activity for arm in _ARMS for activity in holder.parts(arm)):
            pending.append(activity.part("typeProperties"))
            if activity.text("type") in INVOKING:
                yield pending[-1]
