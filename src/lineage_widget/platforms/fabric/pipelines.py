"""What Fabric adds to the pipeline engine: how pipelines name each other, their variable libraries and notebooks."""

import json
import re
from contextlib import suppress
from typing import Any

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.pipelines.expressions import Environment
from lineage_widget.languages.pipelines.runs import Activity, Runs, run_pipelines
from lineage_widget.languages.pipelines.values import as_text, is_known
from lineage_widget.platforms.fabric.onelake import workspace_of
from lineage_widget.platforms.fabric.variables import Variables
from lineage_widget.secrets.names import holds_secrets

CONTENT = "pipeline-content.json"
_NOTEBOOK = "notebook-content."
#: At the start of a line of code, which in a Jupyter file is the start of a string.
_ASSIGNED = re.compile(r'(?:^|")(\w+) *(?:: *\w+ *)?=', re.MULTILINE)


def runs_of(file: InputFile, *paths: str) -> Runs:
    """The runs of the pipelines in these files, or else of all in the input."""
    return file.shared(_run_all, *paths, with_params=True)


def invoked_key(settings: Object) -> str:
    return settings.text("pipelineId") or settings.part("pipeline").text("referenceName")


def notebook_arguments(file: InputFile) -> dict[str, list[dict[str, Any]]]:
    """For each notebook's folder, the distinct arguments that pipelines give it. Use it through `InputFile.shared`."""
    found: dict[str, dict[str, dict[str, Any]]] = {}
    workspace = workspace_of(file)
    for kind, _, _, settings in (activity for run in runs_of(file).activities.values() for activity in run):
        if kind != "TridentNotebook":
            continue
        parameters = settings.part("parameters") or settings.part("notebookParameters")
        if is_known(settings.get("notebookId", "")):
            item = workspace.find(settings.text("notebookId"), "Notebook")
            folders = [item.folder] if item and item.folder is not None else []
        else:
            folders = _notebooks_taking(file, list(parameters))
        for folder in folders:
            given = {name: parameters.part(name).get("value") for name in parameters if not holds_secrets(name)}
            text = as_text({name: value for name, value in given.items() if value is not None})
            found.setdefault(folder, {})[text] = json.loads(text)
    return {folder: list(arguments.values()) for folder, arguments in found.items()}


def _notebooks_taking(file: InputFile, names: list[str]) -> list[str]:
    """The folders of those that a run may choose, since they set most of its arguments. Pipelines keep stale ones."""
    paths, least = file.matching(f"*{_NOTEBOOK}*"), max(2, 0.75 * len(names))
    takers = (path for path in paths if len({*names} & {*_ASSIGNED.findall(file.other(path) or "")}) >= least)
    return [path.rpartition(_NOTEBOOK)[0] for path in takers]


def _run_all(file: InputFile, *paths: str) -> Runs:
    pipelines = {}
    for path in paths or file.matching(f"*{CONTENT}"):
        with suppress(Unreadable):  # The file's own reader reports it.
            pipelines[path] = parse_object(file.other(path) or "").part("properties")
    return run_pipelines(pipelines, file.settings.params, _Service(file, list(pipelines)))


class _Service:
    connection_keys: tuple[str, ...] = ("linkedService", "connectionSettings")

    def __init__(self, file: InputFile, paths: list[str]) -> None:
        self.file, self.workspace = file, workspace_of(file)
        self.paths = {path.lower(): path for path in paths}

    def find_pipeline(self, settings: Object) -> str | None:
        item = self.workspace.find(invoked_key(settings), "DataPipeline")
        return self.paths.get(f"{item.folder}{CONTENT}".lower()) if item else None

    def connect(self, path: str, activity: Activity, environment: Environment) -> Activity:
        return activity

    def shared_values(self, path: str, pipeline: Object) -> dict[str, dict[str, Any]]:
        used = pipeline.part("libraryVariables")
        variables = Variables(self.file, self.workspace.seen_from(path).find, self.file.settings.params)
        found = {name: variables.value(*map(used.part(name).text, ("libraryName", "variableName"))) for name in used}
        values = {name: value for name, value in found.items() if value is not None}
        return {"libraryVariables": values}
