"""Run each factory's pipelines, with what Data Factory adds to the engine: datasets, triggers and data flows."""

import json
import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.budget import Budget
from lineage_widget.languages.pipelines.expressions import Environment
from lineage_widget.languages.pipelines.runs import (
    INVOKING,
    MOST_STEPS,
    Activity,
    Runs,
    plain_params,
    run_pipelines,
)
from lineage_widget.languages.pipelines.values import Unknown, as_text, is_known
from lineage_widget.platforms.data_factory.code import CodeFiles
from lineage_widget.platforms.data_factory.datasets import connection_of, dataset_of
from lineage_widget.platforms.data_factory.factories import Factory, find_factories, job_names
from lineage_widget.platforms.data_factory.resources import Kind, Resource
from lineage_widget.secrets.names import holds_secrets

#: The activities that run something of the factory's: the key of their reference, and its kind.
STARTERS: dict[str, tuple[str, Kind]] = {
    **dict.fromkeys(INVOKING, ("pipeline", "pipeline")),
    **dict.fromkeys(("ExecuteDataFlow", "ExecuteWranglingDataflow"), ("dataflow", "dataflow")),
    "SynapseNotebook": ("notebook", "notebook"),
    "SparkJob": ("sparkJob", "sparkjobdefinition"),
}
#: The activities that run a file, and the key of its path.
RUNS_FILE = {"DatabricksNotebook": "notebookPath", "DatabricksSparkPython": "pythonFile"}


class Estate(NamedTuple):
    """All factories of an input."""

    factories: list[tuple[Factory, Runs]]
    #: The id of each pipeline and data flow, by its key.
    jobs: dict[str, str]
    #: By its key, the distinct references to each data flow, with the arguments that they give.
    flows: dict[str, list[Object]]


def estate_of(file: InputFile, *paths: str) -> Estate:
    """What these files hold, or else all of the input."""
    return file.shared(_run_all, *paths, with_params=True)


def code_arguments(file: InputFile) -> dict[str, list[dict[str, Any]]]:
    """For each notebook, the distinct arguments that pipelines give it. Use it through `InputFile.shared`."""
    found: dict[str, dict[str, dict[str, Any]]] = {}
    activities = (own for _, runs in estate_of(file).factories for run in runs.activities.values() for own in run)
    for _, _, _, settings in (activity for activity in activities if activity.settings.get("code")):
        typed = settings.part("parameters")
        given = settings.part("baseParameters") or {name: typed.part(name).get("value") for name in typed}
        text = as_text({name: value for name, value in given.items() if value is not None and not holds_secrets(name)})
        found.setdefault(settings["code"], {})[text] = json.loads(text)
    return {path: list(arguments.values()) for path, arguments in found.items()}


def outside_runs(file: InputFile) -> Environment:
    """What an expression sees where no pipeline runs."""
    return Environment(plain_params(file.settings.params), Budget(MOST_STEPS), {}, {}, {}, Unknown("item"))


def _run_all(file: InputFile, *paths: str) -> Estate:
    factories = find_factories(file, list(paths) or file.matching("*.json"))
    estate, flows = Estate([], job_names(factories), {}), dict[str, dict[str, Object]]()
    for factory in factories:
        pipelines = {own.key: own.properties for own in factory.all("pipeline")}
        starts = list(_starts(factory)) if pipelines else []
        runs = run_pipelines(pipelines, file.settings.params, _Service(file, factory), starts)
        estate.factories.append((factory, runs))
        for _, _, _, settings in (activity for run in runs.activities.values() for activity in run):
            if reference := settings.part("dataflow"):
                flows.setdefault(settings.text("target"), {})[repr(reference)] = reference
    estate.flows.update({key: list(references.values()) for key, references in flows.items()})
    return estate


def _starts(factory: Factory) -> Iterator[tuple[str, Object]]:
    for trigger in factory.all("trigger"):
        for start in (*trigger.properties.parts("pipelines"), trigger.properties.part("pipeline")):
            if pipeline := factory.find("pipeline", start.part("pipelineReference")):
                yield pipeline.key, start.part("parameters")


class _Service:
    connection_keys: tuple[str, ...] = ("inputs", "outputs", "linkedServiceName", "sqlPool")

    def __init__(self, file: InputFile, factory: Factory) -> None:
        self.file, self.factory = file, factory

    @cached_property
    def _code(self) -> CodeFiles:
        return CodeFiles(self.file.matching("*"))

    def find_pipeline(self, settings: Object) -> str | None:
        found = self.factory.find("pipeline", settings.part("pipeline"))
        return found.key if found else None

    def shared_values(self, path: str, pipeline: Object) -> dict[str, dict[str, Any]]:
        groups = (own.properties.part("globalParameters") for own in self.factory.all("globalparameter"))
        values = {name: group.part(name).get("value") for group in groups for name in group}
        return {"globalParameters": {name: value for name, value in values.items() if value not in (None, "")}}

    def connect(self, path: str, activity: Activity, environment: Environment) -> Activity:
        """What it runs is added as `target`, a resource's key, or as `code`, a file's path."""
        kind, factory = activity.type, self.factory
        settings = Object({("dataflow" if key == "dataFlow" else key): own for key, own in activity.settings.items()})
        if kind == "Copy":
            for end, key in (("source", "inputs"), ("sink", "outputs")):
                dataset = dataset_of(factory, next(iter(settings.parts(key)), Object()), environment)
                settings[end] = Object(settings.part(end), datasetSettings=dataset)
                settings.pop(key, None)
        elif kind == "Lookup":
            settings["datasetSettings"] = dataset_of(factory, settings.part("dataset"), environment)
        elif kind in RUNS_FILE:
            written = settings.text(RUNS_FILE[kind])
            settings["code"] = self._code.find(written, path) if is_known(posixpath.basename(written)) else ""
        elif kind in STARTERS:
            reference = settings.part(STARTERS[kind][0])
            if found := factory.find(STARTERS[kind][1], reference):
                settings |= self._started(found)
            elif kind == "SynapseNotebook" and is_known(name := reference.text("referenceName")):
                settings["code"] = self._code.find(name, path)  # Some repositories keep notebooks as Jupyter files.
        if "linkedServiceName" in settings or "sqlPool" in settings:
            settings["linkedService"] = connection_of(factory, settings, environment)
            settings.pop("linkedServiceName", None)
        return activity._replace(settings=settings)

    def _started(self, found: Resource) -> dict[str, str]:
        if found.kind == "sparkjobdefinition":
            return {"code": self._code.find(found.properties.part("jobProperties").text("file"), found.at.file)}
        if found.kind == "notebook":
            return {"code": notebook_path(found)}
        return {"target": found.key}


def notebook_path(notebook: Resource) -> str:
    """A notebook in a template has the path that it would have if the template were a folder."""
    return f"{notebook.at.file}/notebook/{notebook.name}.json" if notebook.properties else notebook.at.file
