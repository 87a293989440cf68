"""A pipeline's activities, as they ran, become the steps of its job."""

from abc import ABC, abstractmethod
from typing import Literal

from lineage_widget.languages.pipelines.runs import MOST_ACTIVITIES, Activity, Runs
from lineage_widget.libraries.data_factory.copying import Endpoint, JobSteps
from lineage_widget.plan.unit import Write

#: These activities move no data from one table or file to another.
_IDLE = frozenset(
    """SetVariable AppendVariable Filter Wait Fail Delete GetMetadata Validation WebActivity WebHook Teams
    MicrosoftTeams Office365Outlook Office365Email PBISemanticModelRefresh RefreshSQLEndpoint
    LakehouseMaintenance""".split()  # noqa: SIM905
)


class ActivityReader(JobSteps, ABC):
    """A service's subclass says what an activity is connected to, and extends `read` for activities of its own."""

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
            results = [
                self.run_sql(script.text("text"), self.database(activity), at) for script in settings.parts("scripts")
            ]
        elif kind == "SqlServerStoredProcedure":
            self.call_procedure(settings.text("storedProcedureName"), self.database(activity), at)
        elif kind not in _IDLE:
            message = f"The activity {name!r} ({kind}) is not understood, so what it moves is missing."
            self.unit.warn("unsupported-activity", message, at, subject=name)
        self.unit.writes += [
            Write(kind.lower(), rows.op, None, "none", container=self.job, at=at) for rows in results if rows
        ]
