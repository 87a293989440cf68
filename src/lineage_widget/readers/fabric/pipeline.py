"""Pipelines and copy jobs. Each is a `job`, which holds its copies and scripts and links to the code that it runs."""

from typing import Literal

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.pipelines.runs import INVOKING, Activity
from lineage_widget.libraries.data_factory.activities import ActivityReader
from lineage_widget.libraries.data_factory.endpoints import Endpoint
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.gaps import Setting
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.model.records import NodeKind
from lineage_widget.plan.unit import Unit
from lineage_widget.platforms.fabric.items import CONNECTED, STORES, Item, declare_job, is_guid
from lineage_widget.platforms.fabric.onelake import Workspace, location_in, procedure_in, table_in, workspace_of
from lineage_widget.platforms.fabric.pipelines import CONTENT, invoked_key, runs_of

#: The activities that run another item: the key of its id, and its type.
_STARTERS = {
    "TridentNotebook": ("notebookId", "Notebook"),
    "RefreshDataflow": ("dataflowId", "Dataflow"),
    "InvokeCopyJob": ("copyJobId", "CopyJob"),
    **dict.fromkeys(INVOKING, ("", "DataPipeline")),
}


def read_pipeline(file: InputFile) -> Unit:
    properties = parse_object(file.text).get("properties")
    if not isinstance(properties, Object) or not isinstance(properties.get("activities", []), list):
        raise Unreadable("unknown-format", "The file has no list under properties.activities, so it was skipped.", 1)
    reader = _Reader(file, "pipeline")
    reader.read_runs(runs_of(file) if file.name.lower().endswith(CONTENT) else runs_of(file, file.path))
    return reader.unit.build("pipeline", platform="fabric")


def read_copy_job(file: InputFile) -> Unit:
    document, reader = parse_object(file.text), _Reader(file, "copy job")
    for activity in document.parts("activities"):
        ends = []
        for end in ("source", "destination"):
            common, own = document.part("properties", end), activity.part("properties", end)
            connection = common.part("connectionSettings")
            types = f"{common.text('type')} {connection.text('type')}"
            ends.append(reader.endpoint(own, own.part("datasetSettings"), connection, types, _guid_of(connection)))
        mark = reader.unit.mark()
        reader.copy(ends[0], ends[1], activity.part("properties"), activity.span())
        reader.place_warnings(mark)
    return reader.unit.build("copy job", platform="fabric")


class _Store(Endpoint, frozen=True, kw_only=True):
    """A lakehouse, warehouse or database of Fabric's."""

    item: Item
    workspace: Workspace

    def table(self, parts: list[str]) -> Name:
        return table_in(self.item, "".join(parts[-2:-1]), parts[-1])

    def file(self, path: str) -> Name:
        return location_in(self.item, f"Files/{path}")

    def procedure(self, parts: list[str]) -> Name:
        return super().procedure(parts) if self.item.folder is None else procedure_in(self.item, parts)

    def qualify(self, name: Name) -> Name:
        return self.workspace.qualify_tsql(name, self.item)


class _Reader(ActivityReader):
    def __init__(self, file: InputFile, kind: str) -> None:
        unit = DefinitionBuilder(file)
        super().__init__(unit, declare_job(file, unit, kind))
        self.workspace = workspace_of(file)

    def dataset(self, activity: Activity, end: Literal["source", "sink"]) -> Endpoint:
        own = activity.settings.part(end)
        dataset = (own if activity.type == "Copy" else activity.settings).part("datasetSettings")
        types = f"{own.text('type')} {dataset.text('type')}"
        return self.endpoint(own, dataset.part("typeProperties"), _connection_of(dataset), types, _guid_of(dataset))

    def database(self, activity: Activity) -> Endpoint:
        connection = _connection_of(settings := activity.settings)
        return self.endpoint(settings, settings, connection, "sql" if connection or "Sql" in activity.type else "")

    def endpoint(self, own: Object, dataset: Object, connection: Object, types: str, guid: str = "") -> Endpoint:
        properties = connection.part("properties") or connection
        if not (kind := CONNECTED.get(properties.text("type"))):
            return Endpoint(own, dataset, connection.part("typeProperties"), types, guid)
        key, label = properties.part("typeProperties").text("artifactId"), connection.text("name")
        label = "" if is_guid(label.replace("_", "-")) else label
        found = filter(None, (self.workspace.find(name, *STORES) for name in (key, key[-36:], label)))
        is_named = label and (is_guid(key) or is_partial(key) or not key)
        item = next(found, Item(kind, label if is_named else key or kind))
        return _Store(own, dataset, connection, types, item=item, workspace=self.workspace)

    def read(self, activity: Activity) -> None:
        kind, name, _, settings = activity
        holder = settings.part("sink") if kind == "Copy" else settings
        if kind in ("Copy", "Lookup") and "datasetSettings" not in holder:
            message = f"The activity {name!r} has no datasetSettings, as in Azure Data Factory, so it is not read."
            self.warn_unread("unsupported-activity", message, activity, "datasetSettings")
        elif kind in _STARTERS:
            self._start_item(activity, *_STARTERS[kind])
        else:
            super().read(activity)

    def _start_item(self, activity: Activity, field: str, item_type: str) -> None:
        _, name, at, settings = activity
        key, workspace = settings.text(field) if field else invoked_key(settings), self.workspace
        # An id from another workspace fits nothing, but an activity is often named after what it runs.
        item = workspace.find(key, item_type) or (None if is_partial(key) else workspace.find(name, item_type))
        if item is None:
            cause = "is chosen at run time" if is_partial(key) else "is not among the inputs"
            param = PartialText(key).only_name
            message = f"The {item_type} that the activity {name!r} runs {cause}."
            self.warn_unread(
                "missing-item", message, activity, key or name, Setting("params", param) if param else None
            )
            return
        kind: NodeKind = "notebook" if item_type == "Notebook" else "job"
        folder = item.folder if len(workspace.namesakes(item.name, item_type)) > 1 else ""
        self.link_code(Name(f"{kind}:{folder}{item.name}", exact=True), kind, at)


def _connection_of(holder: Object) -> Object:
    return holder.part("linkedService") or holder.part("connectionSettings")


def _guid_of(holder: Object) -> str:
    return holder.part("externalReferences").text("connection")
