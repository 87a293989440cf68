"""Rows of `table_lineage` and `column_lineage` as a Unit, with one step for each pair of tables and whoever ran it.

The linker joins these steps with those of the other table, and with code that says the same.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Final, NamedTuple

from msgspec.structs import replace

from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.records import OBSERVED, BoundStep, ColumnEdge, NodeKind, Source, Step
from lineage_widget.plan.stated import OBSERVED_INDIRECTLY
from lineage_widget.plan.unit import Declaration, Unit
from lineage_widget.platforms.databricks.platform import without_dbfs

FORMAT: Final = "unity-catalog"
#: The format of the Unit that holds what a live catalog lists.
CATALOG_FORMAT: Final = "spark-catalog"
#: The cause of the gap that a catalog has if its lineage tables cannot be read.
UNOBSERVED: Final = "table_lineage"
#: Spark's name for the catalog that has no name.
SESSION_CATALOG: Final = "spark_catalog"
#: For each `entity_type`: the node's kind, what to call it, and where `entity_metadata` holds its id.
ENTITIES: Final[dict[str, tuple[NodeKind, str, str]]] = {
    "PIPELINE": ("job", "Pipeline", "dlt_pipeline_info.dlt_pipeline_id"),
    "JOB": ("job", "Job", "job_info.job_id"),
    "NOTEBOOK": ("notebook", "Notebook", "notebook_id"),
    "DASHBOARD_V3": ("dashboard", "Dashboard", "dashboard_id"),
    "DBSQL_DASHBOARD": ("dashboard", "Dashboard", "legacy_dashboard_id"),
    "DBSQL_QUERY": ("query", "Query", "sql_query_id"),
    "GENIE_SPACE": ("app", "Genie space", "genie_space_id"),
    "ALERT": ("app", "Alert", "alert_id"),
}
#: These show the columns that they read. For any other reader, only the table is kept.
SHOWING: Final = tuple(name for name, (kind, _, _) in ENTITIES.items() if kind == "dashboard")


class Event(NamedTuple):
    """What makes one row differ from its repeats. An end is a `table_key`, a path, or empty."""

    source: str = ""
    source_path: str = ""
    source_type: str = ""
    target: str = ""
    target_path: str = ""
    target_type: str = ""
    entity_type: str = ""
    entity_id: str = ""
    is_direct: bool = True
    source_column: str = ""
    target_column: str = ""


def table_key(full_name: str) -> str:
    """The id of a table that the catalog names.

    >>> table_key("Main.`Gold Zone`.Sales"), table_key("spark_catalog.gold.sales")
    ('main.gold zone.sales', 'gold.sales')
    """
    return full_name.replace("`", "").lower().removeprefix(f"{SESSION_CATALOG}.")


def path_id(path: str) -> str:
    """The id of a file. Code writes `dbfs:/Volumes/x` as `/Volumes/x`."""
    return without_dbfs(file_id(path))


def observed_unit(file: str, events: Mapping[Event, str]) -> Unit:
    """`events` has the day on which each was last seen, or an empty text."""
    nodes: dict[str, Declaration] = {}
    paths: dict[str, set[str]] = defaultdict(set)

    def end(table: str, path: str, type: str) -> str:
        node = table or (path and path_id(path))
        if node and (node not in nodes or "VIEW" in type):
            kind: NodeKind = "file" if not table else "view" if "VIEW" in type else "table"
            nodes[node] = Declaration(Name(node, exact=True), kind)
        if table and path:
            paths[node].add(path_id(path))
        return node

    # By source, target, container and directness: the day of each pair of columns.
    days: dict[tuple[str, str, str, bool], dict[tuple[str, str], str]] = defaultdict(dict)
    for event, day in sorted(events.items()):
        entity = _entity(event)
        if not (entity or event.target or event.target_path):
            continue  # Someone looked at a table.
        source = end(event.source, event.source_path, event.source_type)
        target = end(event.target, event.target_path, event.target_type)
        container = nodes.setdefault(entity.name.id, entity).name.id if entity else ""
        pair = (event.source_column, event.target_column)
        if not target and event.entity_type in SHOWING:
            container, target, pair = "", container, (event.source_column, event.source_column)
        elif target and entity and entity.kind in ("dashboard", "app"):
            container = ""  # It writes nothing: the row tells of a view that it opened.
        own = days[source, target, container, event.is_direct]
        own[pair] = max(day, own.get(pair, ""))

    columns = {key: [pair for pair in own if all((*key[:2], *pair))] for key, own in days.items()}
    shown = {(key[0], key[1], after.lower()) for key, pairs in columns.items() for _, after in pairs}
    namesakes = Counter((target, name) for _, target, name in shown if nodes[target].kind == "dashboard")
    steps = []
    for (source, target, container, is_direct), own in days.items():
        edges = []
        for before, after in columns[source, target, container, is_direct]:
            name = f"{source}[{after}]" if namesakes[target, after.lower()] > 1 else after
            edges.append(ColumnEdge(source, before, target, name, "unknown", last_seen=own[before, after] or None))
        kind = OBSERVED if is_direct else OBSERVED_INDIRECTLY
        reads, writes = ((node,) if node else () for node in (source, target))
        step = Step(kind, reads, writes, container=container or None, last_seen=max(own.values()) or None)
        steps.append(BoundStep(step, tuple(edges)))
    # A path that two tables have used, one after the other, makes neither the other.
    users = Counter(path for own in paths.values() for path in own)
    for node, used in paths.items():
        nodes[node] = replace(nodes[node], same_as=tuple(sorted(path for path in used if users[path] == 1)))
    return Unit(Source(file, FORMAT), tuple(nodes.values()), stated_steps=tuple(steps), platform="databricks")


def _entity(event: Event) -> Declaration | None:
    if not event.entity_id:
        return None
    other: tuple[NodeKind, str, str] = ("job", event.entity_type.replace("_", " ").capitalize() or "Entity", "")
    kind, word, _ = ENTITIES.get(event.entity_type, other)
    properties = {"entity_type": event.entity_type, "entity_id": event.entity_id}
    name = Name(f"{kind}:{event.entity_id}", exact=True)
    return Declaration(name, kind, f"{word} {event.entity_id}", properties=properties)
