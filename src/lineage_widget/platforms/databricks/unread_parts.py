"""The tasks and resources of a bundle that are a gap: all that are not listed as read or as harmless."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final, NamedTuple

from lineage_widget.inputs.table_words import in_settings
from lineage_widget.platforms.databricks.resources import SYNCED_TABLES, Resource, file_of
from lineage_widget.platforms.databricks.settings import Bundle

READ_TASKS: Final = ("notebook_task", "spark_python_task", "python_wheel_task")
#: The first only chooses among tasks, and the others refresh what has a definition of its own.
HARMLESS_TASKS: Final = ("condition_task", "dashboard_task", "alert_task")
#: Compute, containers, permissions and trained models. None names a table that it reads or fills.
HARMLESS_RESOURCES: Final = (
    "clusters", "instance_pools", "sql_warehouses", "catalogs", "schemas", "volumes", "external_locations",
    "secret_scopes", "experiments", "models", "registered_models", "vector_search_endpoints", "database_instances",
    "database_catalogs", "postgres_projects", "postgres_branches", "postgres_endpoints", "postgres_catalogs",
    "postgres_databases", "postgres_roles",
)  # fmt: skip
_SHOWING = ("dashboards", "genie_spaces", "alerts", "power_bi_task", "quality_monitors")
#: Files with these endings are gaps by themselves.
_DEFINITIONS = (".geniespace.json", ".dbalert.json")
#: These start another job or pipeline, under this key.
_STARTERS = {"pipeline_task": "pipeline_id", "run_job_task": "job_id"}
_RESOURCE = re.compile(r"\$\{resources\.(\w+)\.([\w-]+)\.id\}")
_NO_TABLES = r"permissions?|level|\w+_id|user_name|group_name|display_name|title|commands?|\w*(?:_path|_directory)"
_REMEDIES = {
    "dbt_task": "Load the dbt project too. Its models are then read, and only their link to the job is missing.",
    "sql_task": "Save the query as a .sql file, and run that with `file: {path: ...}`.",
    **dict.fromkeys(_STARTERS, "Load what it starts too: as a resource of this bundle, or exported with its id."),
}
_MOST_VALUES = 10_000


class UnreadPart(NamedTuple):
    #: As the YAML spells it, such as `spark_jar_task` or `apps`.
    kind: str
    key: str
    #: The words of its settings that can name tables.
    words: str
    #: The class that a JAR task runs.
    main_class: str = ""

    @property
    def may_write(self) -> bool:
        return self.kind not in _SHOWING

    @property
    def remedy(self) -> str:
        return _REMEDIES.get(self.kind, "Add its edges under `edits` in lineage.yml.")


def started_resource(bundle: Bundle, task: Mapping[str, Any], kind: str) -> tuple[str, str] | None:
    """The kind and key of the job or pipeline that a task starts, if the bundle defines it."""
    wanted = str(bundle.mapping(task, kind).get(_STARTERS.get(kind, "")) or "")
    if found := _RESOURCE.fullmatch(wanted):
        return (found[1], found[2]) if found.groups() in bundle.homes else None
    homes = bundle.homes if wanted else ()  # An export states its own id.
    return next((home for home in homes if str(bundle.mapping(bundle.resources, *home).get("id")) == wanted), None)


def unread_tasks(bundle: Bundle, task: Mapping[str, Any], given: dict[str, Any]) -> Iterator[UnreadPart]:
    for kind in task:
        if kind.endswith("_task") and kind not in (*READ_TASKS, *HARMLESS_TASKS):
            settings = bundle.mapping(task, kind)
            is_read = started_resource(bundle, task, kind) or (kind == "sql_task" and "file" in settings)
            if not is_read:
                key, words = bundle.text(task.get("task_key")) or kind, _words(bundle, settings, given)
                yield UnreadPart(kind, key, words, bundle.text(settings.get("main_class_name")))


def unread_resources(bundle: Bundle, paths: list[str], read: Sequence[Resource]) -> Iterator[tuple[str, UnreadPart]]:
    """Each with the file that defines it."""
    for (kind, key), home in bundle.other_homes.items():
        settings = bundle.mapping(bundle.resources, kind, key)
        is_read = kind in (*SYNCED_TABLES, "dashboards") and any(resource.key == key for resource in read)
        is_own_gap = file_of(bundle, home, settings, paths).lower().endswith(_DEFINITIONS)
        if not (kind in HARMLESS_RESOURCES or is_read or is_own_gap):
            yield home, UnreadPart(kind, key, _words(bundle, settings, {}))


def _words(bundle: Bundle, settings: object, given: dict[str, Any]) -> str:
    pending: list[tuple[str, object]] = [("", settings)]
    pairs: list[tuple[str, str]] = []
    while pending and len(pairs) < _MOST_VALUES:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += ((str(name), entry) for name, entry in value.items())
        elif isinstance(value, list):
            pending += ((key, entry) for entry in value)
        else:
            pairs.append((key, bundle.text(value, given)))
    return in_settings(pairs, _NO_TABLES)
