"""The tables and views of a session's catalogs: their names first, and their columns and definitions on demand."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from lineage_widget.live.spark.session import Refused, Session, quoted
from lineage_widget.model.errors import LineageError
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import DottedName
from lineage_widget.model.records import Column, Diagnostic
from lineage_widget.readers.unity.events import SESSION_CATALOG, table_key

T = TypeVar("T")
_AT_ONCE = 8
_INDEX = "information_schema"
#: Databricks puts these in every workspace.
_BUILT_IN = ("system", "samples", "__databricks_internal")
_DETAILS = ("# Detailed Table Information", "# Detailed View Information")
_LISTED = re.compile(r"`((?:[^`]|``)*)`|([^,`\s][^,`]*)")
_STAR = re.compile(r"(?:select|distinct|[,.])\s*\*", re.IGNORECASE)
#: Beyond this many names, all of a catalog's columns are asked for.
_MOST_NAMED = 2000


@dataclass
class Table:
    #: The catalog, the namespace and the name.
    parts: tuple[str, ...]
    is_view: bool = False
    comment: str | None = None
    owner: str | None = None
    #: Of an external table.
    location: str | None = None
    columns: list[Column] = field(default_factory=list)
    #: A view's query, and the catalog and namespace that its names start from.
    query: str = ""
    home: tuple[str, ...] = ()
    #: What a query with a `*` called the view's columns when the view was made.
    outputs: tuple[str, ...] = ()
    #: The catalog's `information_schema` lists it.
    is_indexed: bool = False
    is_read: bool = False

    @property
    def id(self) -> str:
        """Fabric puts the workspace before lakehouse and schema, and code mostly leaves it out."""
        return table_key(".".join(self.parts[-3:] if self.parts[0] == SESSION_CATALOG else self.parts))


class Catalog:
    def __init__(self, session: Session, wanted: Sequence[str]) -> None:
        self._session = session
        self.warnings: list[Diagnostic] = []
        self.names = list(wanted) or self._catalogs()
        schemas = [schema for own in _map_in_threads(self._schemas, self.names) for schema in own]
        indexed = [schema[0] for schema in schemas if schema[-1].lower() == _INDEX]
        lists = dict(zip(indexed, _map_in_threads(self._list_from_index, indexed), strict=True))
        rest = [schema for schema in schemas if lists.get(schema[0]) is None and schema[-1].lower() != _INDEX]
        found = [table for own in (*lists.values(), *_map_in_threads(self._list_by_show, rest)) for table in own or ()]
        self.tables = {table.id: table for table in sorted(found, key=lambda table: table.id)}

    def read(self, ids: Iterable[str]) -> None:
        """Fill in the columns and definitions of those of the tables that the catalogs have."""
        tables = [table for id in sorted(ids) if (table := self.tables.get(id)) and not table.is_read]
        by_catalog: dict[str, list[Table]] = defaultdict(list)
        for table in tables:
            table.is_read = True
            if table.is_indexed and not table.is_view:  # There, only a view's owner sees its query.
                by_catalog[table.parts[0]].append(table)
        _map_in_threads(self._read_indexed_columns, by_catalog.values())
        _map_in_threads(self._describe, [table for table in tables if not table.columns])

    def _catalogs(self) -> list[str]:
        """Spark lists a plugged-in catalog only once it was used, so the settings are searched too."""
        try:
            names = {row[0] for row in self._session.rows("SHOW CATALOGS")}
        except Refused as refusal:
            raise LineageError(f"Spark could not list its catalogs: {refusal}. Name them with catalogs=.") from None
        with suppress(Refused):
            keys = self._session.ask(lambda: self._session.spark.sql("SET").select("key").collect())
            plugged = (row[0].split(".") for row in keys if row[0].startswith("spark.sql.catalog."))
            names.update(parts[3] for parts in plugged if len(parts) == 4 and parts[3] != SESSION_CATALOG)
        if "hive_metastore" in names:  # On Databricks, two names for one catalog.
            names.discard(SESSION_CATALOG)
        return sorted(names.difference(_BUILT_IN))

    def _schemas(self, catalog: str) -> list[tuple[str, ...]]:
        found: list[tuple[str, ...]] = []
        pending: list[tuple[str, ...]] = [(catalog,)]
        while pending:
            parent = pending.pop()
            try:
                rows = self._session.rows(f"SHOW NAMESPACES IN {quoted(parent)}")
            except Refused as refusal:
                if len(parent) == 1:  # Most catalogs have one level, and some say so with an error below it.
                    self._warn("unreadable-catalog", parent, "The catalog cannot be listed", refusal, "USE CATALOG")
                break
            listed = [(catalog, *DottedName.parse(row[0])) for row in rows]
            new = [schema for schema in listed if schema not in found and len(schema) > len(parent)]
            found += new
            if catalog != SESSION_CATALOG and not any(schema[-1].lower() == _INDEX for schema in found):
                pending += new
        return found

    def _list_from_index(self, catalog: str) -> list[Table] | None:
        """All of a catalog's tables in one query. None where its index is not Unity Catalog's."""
        try:
            rows = self._session.rows(
                "SELECT table_schema, table_name, table_type, comment, table_owner, storage_path "
                f"FROM {quoted((catalog, _INDEX, 'tables'))} WHERE table_schema != '{_INDEX}'"
            )
        except Refused:
            return None
        tables = []
        for schema, name, type, comment, owner, path in rows:
            location = path if type == "EXTERNAL" else None
            tables.append(Table((catalog, schema, name), "VIEW" in type, comment, owner, location, is_indexed=True))
        return tables

    def _read_indexed_columns(self, tables: Sequence[Table]) -> None:
        by_name = {table.parts[1:]: table for table in tables}

        def ask() -> list[Any]:
            frame = self._session.spark.table(quoted((tables[0].parts[0], _INDEX, "columns")))
            if len(tables) <= _MOST_NAMED:
                frame = frame.where(frame["table_schema"].isin(sorted({schema for schema, _ in by_name})))
                frame = frame.where(frame["table_name"].isin(sorted({name for _, name in by_name})))
            fields = ("table_schema", "table_name", "ordinal_position", "column_name", "full_data_type", "comment")
            return sorted(frame.select(*fields).collect(), key=lambda row: row[2])

        with suppress(Refused):  # Each is then described on its own.
            for schema, name, _, column, type, comment in self._session.ask(ask, is_heavy=True):
                if table := by_name.get((schema, name)):
                    table.columns.append(Column(column, type, description=comment or None))

    def _list_by_show(self, schema: tuple[str, ...]) -> list[Table]:
        try:
            names = {row[1] for row in self._session.rows(f"SHOW TABLES IN {quoted(schema)}") if not row[2]}
        except Refused as refusal:
            self._warn("unreadable-catalog", schema, "The schema cannot be listed", refusal, "USE SCHEMA")
            return []
        views = names  # Any may be one, until it is described.
        with suppress(Refused):
            views = {row[1] for row in self._session.rows(f"SHOW VIEWS IN {quoted(schema)}") if not row[2]}
        return [Table((*schema, name), name in views) for name in names | views]

    def _describe(self, table: Table) -> None:
        try:
            rows = self._session.rows(f"DESCRIBE TABLE EXTENDED {quoted(table.parts)}")
        except Refused as refusal:
            self._warn(
                "unreadable-table", table.parts, "Its columns and definition are unknown", refusal, "SELECT", table
            )
            return
        end = next((at for at, row in enumerate(rows) if not row[1] and row[0][:1] in ("", "#")), len(rows))
        start = next((at for at, row in enumerate(rows) if row[0] in _DETAILS and not row[1]), len(rows))
        details = {row[0]: row[1] for row in reversed(rows[start:])}
        table.columns = [Column(name, type, description=comment or None) for name, type, comment in rows[:end]]
        table.query = details.get("View Text") or details.get("View Original Text") or ""
        table.is_view = bool(table.query) or "VIEW" in details.get("Type", "")
        table.home = DottedName.parse(details.get("View Catalog and Namespace") or "") or table.parts[:-1]
        listed = details.get("View Query Output Columns", "")[1:-1]
        outputs = [ticked.replace("``", "`") or bare for ticked, bare in _LISTED.findall(listed)]
        if _STAR.search(table.query) and len({name.lower() for name in outputs}) == len(table.columns) == len(outputs):
            table.outputs = tuple(outputs)
        table.comment, table.owner = details.get("Comment") or table.comment, details.get("Owner") or table.owner
        table.location = details.get("Location") if details.get("Type") == "EXTERNAL" else None
        if details.get("Type") == "METRIC_VIEW":  # Its text is YAML.
            table.query = ""
        if table.is_view and not table.query:
            message = "The catalog gives no SQL for this view, so only lineage that was observed leads into it."
            remedy, extent = "Load the view's code.", whole_nodes([table.id])
            self.warnings.append(Diagnostic("unreadable-table", message, table.id, remedy=remedy, extent=extent))

    def _warn(
        self, code: str, parts: Sequence[str], what: str, refusal: Refused, privilege: str, table: Table | None = None
    ) -> None:
        """A gap of the table's columns, of what feeds the view, or of the tables in the catalog or schema."""
        name, remedy = table_key(".".join(parts)), "Try again."
        extent = whole_nodes([table.id], columns_only=not table.is_view) if table else None
        unread = None if table else Unread.of("", within=[name])
        if refusal.is_denied:
            code, what = "missing-permission", f"{what}: it needs {privilege} on {name}"
            remedy = f"Ask for {privilege} on {name}."
        self.warnings.append(
            Diagnostic(code, f"{what} ({refusal}).", name, subject=name, remedy=remedy, extent=extent, unread=unread)
        )


def _map_in_threads(work: Callable[[Any], T], items: Collection[Any]) -> list[T]:
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
