"""Pipelines and copy jobs. Each is a `job`, which holds its copies and scripts and links to the code that it runs."""

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.pipelines.runs import CONTENT, MOST_ACTIVITIES, Activity, invoked_key, runs_of
from lineage_widget.model.names import Name
from lineage_widget.model.records import NodeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, Write
from lineage_widget.platforms.fabric.embedded import Places, declare_job
from lineage_widget.readers.fabric.copying import Copier, Side, pipeline_side

#: The activities that run another item: the key of its id, and its type.
_STARTERS = {
    "TridentNotebook": ("notebookId", "Notebook"),
    "RefreshDataflow": ("dataflowId", "Dataflow"),
    "InvokeCopyJob": ("copyJobId", "CopyJob"),
    "ExecutePipeline": ("", "DataPipeline"),
    "InvokePipeline": ("", "DataPipeline"),
}
#: They move no data from one table or file to another.
_IDLE = frozenset(
    """SetVariable AppendVariable Filter Wait Fail Delete GetMetadata Validation WebActivity WebHook Teams
    MicrosoftTeams Office365Outlook Office365Email PBISemanticModelRefresh RefreshSQLEndpoint
    LakehouseMaintenance""".split()  # noqa: SIM905
)


def read_pipeline(file: InputFile) -> Unit:
    properties = parse_object(file.text).get("properties")
    if not isinstance(properties, Object) or not isinstance(properties.get("activities", []), list):
        raise Unreadable("unknown-format", "The file has no list under properties.activities, so it was skipped.", 1)
    places = Places(file)
    runs = runs_of(file) if file.name.lower().endswith(CONTENT) else runs_of(file, file.path)
    copier = Copier(places, declare_job(places, "pipeline"))
    for activity in runs.activities.get(file.path, ()):
        _activity(copier, activity)
    if file.path in runs.cut_short:
        message = f"Its loops run over {MOST_ACTIVITIES:,} activities, so the rest of their items are not followed."
        places.unit.warn("step-limit", message)
    return places.unit.build("pipeline", platform="fabric")


def read_copy_job(file: InputFile) -> Unit:
    document, places = parse_object(file.text), Places(file)
    copier = Copier(places, declare_job(places, "copy job"))
    for activity in document.parts("activities"):
        sides = []
        for end in ("source", "destination"):
            common, own = document.part("properties", end), activity.part("properties", end)
            connection = common.part("connectionSettings")
            outside = connection.part("externalReferences").text("connection")
            types = f"{common.text('type')} {connection.text('type')}".lower()
            sides.append(Side(own, own.part("datasetSettings"), connection, outside, types))
        copier.copy(sides[0], sides[1], activity.part("properties", "translator"), SourceSpan(activity.line))
    return places.unit.build("copy job", platform="fabric")


def _activity(copier: Copier, activity: Activity) -> None:
    settings, at, unit = activity.settings, SourceSpan(activity.line), copier.unit
    connection = settings.part("linkedService") or settings.part("connectionSettings")
    database = Side(settings, settings, connection, types="sql" if connection or "Sql" in activity.type else "")
    read = []
    holder = settings.part("sink") if activity.type == "Copy" else settings
    if activity.type in ("Copy", "Lookup") and "datasetSettings" not in holder:
        message = f"The activity {activity.name!r} has no datasetSettings, as in Azure Data Factory, so it is not read."
        unit.warn("unsupported-activity", message, at)
    elif activity.type == "Copy":
        source, sink = (
            pipeline_side(settings.part(end), settings.part(end, "datasetSettings")) for end in ("source", "sink")
        )
        copier.copy(source, sink, settings.part("translator"), at)
    elif activity.type == "Lookup":
        read = [copier.rows(pipeline_side(settings.part("source"), settings.part("datasetSettings")), at)]
    elif activity.type == "Script":
        read = [copier.run(script.text("text"), database, at) for script in settings.parts("scripts")]
    elif activity.type == "SqlServerStoredProcedure":
        copier.call(settings.text("storedProcedureName"), database, at)
    elif activity.type in _STARTERS:
        _start(copier, activity, settings)
    elif activity.type not in _IDLE:
        message = f"The activity {activity.name!r} ({activity.type}) is not understood, so what it moves is missing."
        unit.warn("unsupported-activity", message, at)
    kind = activity.type.lower()
    unit.writes += [Write(kind, op, None, "none", container=copier.job, at=at) for op in read if op is not None]


def _start(copier: Copier, activity: Activity, settings: Object) -> None:
    field, item_type = _STARTERS[activity.type]
    key, workspace, at = (
        settings.text(field) if field else invoked_key(settings),
        copier.places.workspace,
        SourceSpan(activity.line),
    )
    # An id from another workspace fits nothing, but an activity is often named after what it runs.
    item = workspace.find(key, item_type) or (None if "${" in key else workspace.find(activity.name, item_type))
    if item is None:
        cause = "is chosen at run time" if "${" in key else "is not among the inputs"
        copier.unit.warn("missing-item", f"The {item_type} that the activity {activity.name!r} runs {cause}.", at)
        return
    kind: NodeKind = "notebook" if item_type == "Notebook" else "job"
    folder = item.folder if len(workspace.namesakes(item.name, item_type)) > 1 else ""
    copier.starts(Name(f"{kind}:{folder}{item.name}", exact=True), kind, at)
