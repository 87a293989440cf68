"""A pipeline of Data Factory or Synapse is a `job`, which holds its copies and links to what it runs."""

from collections.abc import Mapping
from typing import Literal

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.pipelines.runs import Activity
from lineage_widget.libraries.data_factory.activities import ActivityReader
from lineage_widget.libraries.data_factory.endpoints import Endpoint
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.gaps import Setting
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.partial_text import PartialText
from lineage_widget.model.records import Column, NodeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration
from lineage_widget.platforms.data_factory.pipelines import RUNS_FILE, STARTERS
from lineage_widget.platforms.notebook_names import notebook_name
from lineage_widget.readers.data_factory.endpoints import endpoint_of


class PipelineReader(ActivityReader):
    def __init__(self, file: InputFile, unit: DefinitionBuilder, job: Name, jobs: Mapping[str, str]) -> None:
        """`jobs` has the id of each pipeline and data flow, by its key."""
        super().__init__(unit, job)
        self.file, self.jobs = file, jobs

    def dataset(self, activity: Activity, end: Literal["source", "sink"]) -> Endpoint:
        own = activity.settings.part(end)
        dataset = (own if activity.type == "Copy" else activity.settings).part("datasetSettings")
        return endpoint_of(self.unit, own, dataset, activity.at)

    def database(self, activity: Activity) -> Endpoint:
        service = activity.settings.part("linkedService")
        dataset = Object(type="" if service.text("type") else "sql", linkedService=service)
        return endpoint_of(self.unit, activity.settings, dataset, activity.at)

    def read_rows(self, source: Endpoint, at: SourceSpan) -> Frame:
        """A dataset that is read whole has the columns that its schema lists."""
        rows, columns = super().read_rows(source, at), source.settings.part("datasetSettings").get("columns")
        scan = self.unit.plan[rows.op]
        if columns and isinstance(scan, Scan):
            kind: NodeKind = "table" if is_table(scan.table.id) else "file"
            listed = tuple(map(Column, dict.fromkeys(columns)))
            self.unit.declarations.append(Declaration(scan.table, kind, columns=listed, at=at, declares=False))
        return rows

    def read(self, activity: Activity) -> None:
        kind, _, at, settings = activity
        if kind not in STARTERS and kind not in RUNS_FILE:
            super().read(activity)
        elif path := settings.text("code"):
            self.link_code(notebook_name(self.file, path), "notebook", at)
        elif job := self.jobs.get(settings.text("target")):
            self.link_code(Name(job, exact=True), "job", at)
        else:
            self._warn_of_missing(activity)

    def _warn_of_missing(self, activity: Activity) -> None:
        kind, name, _, settings = activity
        key = RUNS_FILE.get(kind) or STARTERS[kind][0]
        written = settings.text(key) or settings.part(key).text("referenceName")
        param = next(iter(PartialText(written).names), None)
        cause = "is chosen at run time" if param else "is not among the inputs, or not only once"
        message = f"The activity {name!r} runs {written!r}, which {cause}."
        setting = Setting("params", param) if param else None
        self.warn_unread("missing-item", message, activity, written or name, setting)
