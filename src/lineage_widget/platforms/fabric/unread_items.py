"""Which types of item are a gap. Any that is not listed as read or as harmless is, also one that is new to us."""

from typing import Final

from lineage_widget.model.gaps import Unread
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.warning_codes import UNSUPPORTED_CODE

#: The files that state an item's type: today's, and the one before it.
ITEM_FILES: Final = (".platform", "item.metadata.json")
#: Definitions that tell their item's type where neither is there.
LONE_DEFINITIONS: Final = {
    "sparkjobdefinitionv1.json": "SparkJobDefinition", "graphql-definition.json": "GraphQLApi",
    "reflexentities.json": "Reflex",
    "mounteddatafactory-content.json": "MountedDataFactory", "dbt-content.json": "DataBuildToolJob",
    "apacheairflowjob-content.json": "ApacheAirflowJob",
}  # fmt: skip
READ: Final = (
    "Lakehouse", "Warehouse", "SQLDatabase", "Notebook", "DataPipeline", "CopyJob", "Dataflow", "SemanticModel",
    "Report", "VariableLibrary", "Eventstream", "KQLDatabase", "KQLQueryset", "KQLDashboard", "MirroredDatabase",
    "MirroredAzureDatabricksCatalog",
)  # fmt: skip
#: These hold settings, other items or trained models, and name no table.
HARMLESS: Final = (
    "Environment", "Eventhouse", "SQLEndpoint", "MLModel", "MLExperiment", "EventSchemaSet", "OrgApp", "OrgAppAudience",
)  # fmt: skip
#: These show tables, and fill none.
_SHOWING = (
    "Dashboard", "PaginatedReport", "Reflex", "DataAgent", "AISkill", "Map",
    "Exploration", "MetricSet", "GraphQuerySet", "GraphModel", "Ontology", "AnomalyDetector", "OperationsAgent",
)  # fmt: skip
_REMEDIES = {
    "SparkJobDefinition": "Load the Python files that it runs, and give its arguments as `params`.",
    "DataBuildToolJob": "Load its dbt project.",
    "MountedDataFactory": "Add the edges of the factory's pipelines under `edits` in lineage.yml.",
}


def is_unread(type: str) -> bool:
    return type.lower() not in map(str.lower, (*READ, *HARMLESS))


def may_write(type: str) -> bool:
    return type not in (*_SHOWING, "SemanticModel", "Report", "VariableLibrary", "KQLDashboard")


def unread_item(type: str, name: str, words: str = "", file: str | None = None) -> Diagnostic:
    """A gap of the tables that the `words` name, and of those that the item holds itself, as a mirror does."""
    return Diagnostic(
        UNSUPPORTED_CODE,
        f"Fabric {type}: items of this type are not read, so the lineage of '{name}' is missing.",
        file,
        subject=f"Fabric {type}",
        remedy=_REMEDIES.get(type, "Add its edges under `edits` in lineage.yml."),
        unread=Unread.of(words, may_write=may_write(type), within=[name] * may_write(type)),
    )
