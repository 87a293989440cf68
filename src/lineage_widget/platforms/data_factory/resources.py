"""The things that a factory holds, as one JSON file each or as the resources of an ARM template."""

import posixpath
import re
from typing import Literal, NamedTuple

from lineage_widget.inputs.json_documents import Object
from lineage_widget.model.spans import SourceSpan

Kind = Literal[
    "pipeline", "dataset", "linkedservice", "dataflow", "trigger", "globalparameter", "sparkjobdefinition",
    "notebook", "sqlscript", "database",
]  # fmt: skip
_KIND_FOLDER = re.compile(
    r"(?i)(?:^|(?<=/))(?:pipeline|data[_ -]?(?:set|flow)|linked[_ -]?service|trigger|factory|sparkjobdefinition"
    r"|notebook|sqlscript|database(?:/[^/]+(?:/table)?)?)s?/$"
)
#: Only Fabric's pipelines have these.
_FABRIC = re.compile(r'"(?:datasetSettings|externalReferences|objectId|notebookId|pipelineId|libraryVariables)"\s*:')


class Resource(NamedTuple):
    kind: Kind
    name: str
    properties: Object
    at: SourceSpan

    @property
    def key(self) -> str:
        """What tells it from all others of the input."""
        return f"{self.at.file}#{self.kind}/{self.name}"


def home_of(path: str) -> str:
    """The factory's folder, as a prefix.

    >>> home_of("adf/pipeline/load.json"), home_of("adf/load.json"), home_of("dataset/a.json")
    ('adf/', 'adf/', '')
    """
    return _KIND_FOLDER.sub("", path[: path.rfind("/") + 1])


def resource_in(path: str, text: str, document: Object) -> Resource | None:
    """What a file of the Git form defines. Its content tells, since people also save such files by hand."""
    name, properties = document.text("name"), document.part("properties")
    kind, folder = properties.text("type"), posixpath.basename(posixpath.dirname(path)).lower()
    signs: dict[Kind, object] = {
        "pipeline": isinstance(properties.get("activities"), list) and not _FABRIC.search(text),
        "dataflow": kind.endswith(("DataFlow", "Flowlet")),
        "trigger": kind.endswith("Trigger"),
        "sparkjobdefinition": "jobProperties" in properties,
        "globalparameter": "globalParameters" in properties,
        "sqlscript": "query" in properties.part("content"),
        "dataset": kind and ("linkedServiceName" in properties or "sqlPool" in properties or folder == "dataset"),
        "linkedservice": kind and "typeProperties" in properties and folder != "integrationruntime",
    }
    found = next((own for own, fits in signs.items() if fits), None)
    return Resource(found, name, properties, document.span(path)) if found and name else None
