"""A pipeline's activities, as they ran, become the steps of its job."""

import re
from abc import ABC, abstractmethod
from typing import Literal

from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.pipelines.runs import MOST_ACTIVITIES, Activity, Runs
from lineage_widget.languages.sql.positions import COMMENT
from lineage_widget.libraries.data_factory.endpoints import Endpoint
from lineage_widget.libraries.embedded import DefinitionBuilder, map_columns
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.records import NodeKind, place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Opaque, Scan
from lineage_widget.plan.unit import Declaration, Link, Write

#: These activities move no data from one table or file to another.
_IDLE = frozenset(
    """SetVariable AppendVariable Filter Wait Fail Delete GetMetadata Validation WebActivity WebHook Teams
    MicrosoftTeams Office365Outlook Office365Email PBISemanticModelRefresh RefreshSQLEndpoint
    LakehouseMaintenance""".split()  # noqa: SIM905
)
_QUERIES = ("sqlReaderQuery", "oracleReaderQuery", "query")
_DOTTED = r"(?:\[[^\[\]]*\]|[\w.])+"
_BARE_CALL = re.compile(r"\s*(?:\[[^\]]*\]|\w+)\.[\w\[]|\s*[\w\[\]]+[\s;]*$")
#: Comments and texts are matched only to be passed over.
_EXEC = re.compile(
    rf"{COMMENT}|'[^']*'|\bexec(?:ute)?\s+(?:@\w+\s*=\s*)?(?!as\b|(?:sys\.)?sp_executesql)({_DOTTED})", re.I | re.S
)


class ActivityReader(ABC):
    """A service's subclass says what an activity is connected to, and extends `read` for activities of its own."""

    def __init__(self, unit: DefinitionBuilder, job: Name) -> None:
        self.unit, self.job = unit, job

    @abstractmethod
    def dataset(self, activity: Activity, end: Literal["source", "sink"]) -> Endpoint:
        """An end of a Copy, or the source of a Lookup."""

    @abstractmethod
    def database(self, activity: Activity) -> Endpoint:
        """Where a script or a stored procedure runs."""

    def read_runs(self, runs: Runs) -> None:
        for activity in runs.activities.get(self.unit.file, ()):
            self.read(activity)
        if self.unit.file in runs.cut_short:
            message = f"Its loops run over {MOST_ACTIVITIES:,} activities, so the rest of their items are not followed."
            self.unit.warn("step-limit", message)

    def read(self, activity: Activity) -> None:
        kind, name, at, settings = activity
        results = []
        if kind == "Copy":
            self.copy(self.dataset(activity, "source"), self.dataset(activity, "sink"), settings.part("translator"), at)
        elif kind == "Lookup":
            results = [self.read_rows(self.dataset(activity, "source"), at)]
        elif kind == "Script":
            database = self.database(activity)
            results = [self.run_sql(script.text("text"), database, at) for script in settings.parts("scripts")]
        elif kind == "SqlServerStoredProcedure":
            self.call_procedure(settings.text("storedProcedureName"), self.database(activity), at)
        elif kind not in _IDLE:
            message = f"The activity {name!r} ({kind}) is not understood, so what it moves is missing."
            self.unit.warn("unsupported-activity", message, at, subject=name)
        for rows in filter(None, results):
            self.unit.writes.append(Write(kind.lower(), rows.op, None, "none", container=self.job, at=at))

    def copy(self, source: Endpoint, sink: Endpoint, translator: Object, at: SourceSpan) -> None:
        rows = self.read_rows(source, at) or self.unit.frame(Opaque())
        partial = isinstance(rows.plan[rows.op], Opaque)
        added = (column.text("name") for column in source.settings.parts("additionalColumns"))
        if constants := [Item(name, Expr("additional column", at=at)) for name in added if name]:
            rows = rows.with_columns(constants)
        if pairs := _column_pairs(translator):
            rows = map_columns(rows, pairs, at)
        if script := sink.settings.text("preCopyScript"):
            self.run_sql(script, sink, at)
        self.call_procedure(sink.settings.text("sqlWriterStoredProcedureName"), sink, at)
        target = self.unit.use_name(sink.name, at)
        is_whole = not pairs or sink.settings.text("tableActionOption").startswith("Overwrite")
        self.unit.writes.append(
            Write("copy", rows.op, target, "all" if is_whole else "some", container=self.job, at=at, partial=partial)
        )

    def read_rows(self, source: Endpoint, at: SourceSpan) -> Frame | None:
        """None where a procedure gives the rows, or SQL that is not known."""
        if query := next(filter(None, map(source.settings.text, _QUERIES)), ""):
            return self.run_sql(query, source, at)
        if procedure := source.settings.text("sqlReaderStoredProcedureName"):
            self.call_procedure(procedure, source, at)
            return None
        return self.unit.frame(Scan(self.unit.use_name(source.name, at)))

    def run_sql(self, text: str, database: Endpoint, at: SourceSpan) -> Frame | None:
        if _BARE_CALL.match(text):  # T-SQL runs a procedure that stands first in a batch.
            text = f"EXEC {text}"
        for procedure in _EXEC.findall(text):
            self.call_procedure(procedure, database, at)
        return self.unit.read_sql(text, database.dialect, database.qualify, at, self.job)

    def call_procedure(self, procedure: str, database: Endpoint, at: SourceSpan) -> None:
        if parts := list(DottedName.parse(procedure)):
            self.link_code(database.procedure(parts), "procedure", at)

    def link_code(self, name: Name, kind: NodeKind, at: SourceSpan) -> None:
        """The job runs other code, which may not be among the inputs."""
        if is_partial(name.id):
            self.unit.use_name(name, at)
        else:
            self.unit.declarations.append(Declaration(name, kind, declares=False))
            self.unit.links.append(Link(self.job, name, "contains", place(self.unit.file, at.line), at))


def _column_pairs(translator: Object) -> list[tuple[str, str]]:
    """Each mapped column's name in the source and in the sink."""

    def column(end: Object) -> str:
        path = re.findall(r"\['([^']*)'\]|\.(\w+)", end.text("path"))
        ordinal = end.text("ordinal")
        return end.text("name") or ("".join(path[0]) if path else ordinal and f"Column{ordinal}")

    listed, older = translator.parts("mappings"), translator.part("columnMappings")
    pairs = [(column(pair.part("source")), column(pair.part("sink") or pair.part("destination"))) for pair in listed]
    pairs += [(name, older.text(name)) for name in older]
    return [pair for pair in pairs if all(pair)]
