"""The data sources of M: navigation from a server down to a table or file, its name, and native queries."""

import re
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import unquote

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.m.values import Source, Table, Value, as_text, refs_in
from lineage_widget.libraries.embedded import DefinitionBuilder, database_table
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Ref
from lineage_widget.plan.expressions import Item as Output
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Project, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.selectors import Star
from lineage_widget.platforms.fabric.items import STORES, Home, Item, is_guid
from lineage_widget.platforms.fabric.onelake import Workspace, location_in, model_table, table_in, workspace_of

#: A parameter, or a name such as `<lakehouse>` that a deployment fills in.
_STAND_IN = re.compile(r"[<{#%\[]|^__.+__$")
_FILE_NAME = re.compile(r".*\.\w{2,7}")
#: Their columns hold no records, so one that is expanded stands for the table at the other end of a foreign key.
_RELATIONAL = ("tsql", "postgres", "mysql", "oracle", "teradata")
_SYSTEM_VIEW = re.compile(r"\$system\.", re.IGNORECASE)
_TABLE_KINDS = ("table", "view", "function")


class Location(Source, frozen=True, kw_only=True):
    """A Source of the `kind` `database`, `lakehouse`, `folder`, `file`, `feed`, `dataflow` or `model`."""

    dialect: str | None = None
    #: The Fabric item that holds the tables or files.
    store: Item | None = None
    #: The database, and whether that is only a GUID or a parameter, which says nothing about its name.
    catalog: str = ""
    is_unnamed: bool = False
    is_fabric: bool = False
    #: The short name of a server outside Fabric, where its address is spelt out.
    server: str = ""
    schema: str = ""
    path: str = ""
    #: For a listing that a filter has cut down to the one entry at `path`: that entry's name.
    picked: str = ""
    #: What feeds each of its columns besides: those that its address is made of, or a gap.
    keys: tuple[Ref, ...] = ()

    @property
    def is_listing(self) -> bool:
        """Whether its rows are the tables or files of a source, and not data."""
        return self.has_parts or (self.kind not in ("file", "feed") and not self.table)


def chosen_by(source: Location, value: Value) -> Location:
    """The place, with the columns in the value as deciding its rows."""
    refs = (ref for ref in refs_in(value) if ref.op is not None)
    return replace(source, refs=tuple(dict.fromkeys((*source.refs, *refs))))


class Sources:
    """Finds and reads the Locations that the M of one file names."""

    def __init__(self, file: InputFile, unit: DefinitionBuilder) -> None:
        self.file, self.unit = file, unit
        #: The operators after which only a run tells which columns are left.
        self.trimmed: set[int] = set()

    @cached_property
    def workspace(self) -> Workspace:
        return workspace_of(self.file)

    def descend(self, source: Location, key: Mapping[str, Value]) -> Location:
        """One step of navigation, such as `{[Schema = "dbo", Item = "orders"]}`."""
        keys = {name.lower(): as_text(value) for name, value in key.items() if value is not None}
        name = next((keys[field] for field in ("item", "id", "entity", "name") if field in keys), "")
        kind = (keys.get("kind") or keys.get("itemkind") or "").lower()
        if source.table and not source.schema and (kind in _TABLE_KINDS or (name and len(keys) == 1)):
            source = replace(source, schema=source.table, table="")  # The step before was a schema after all.
        if source.kind == "file" or source.table or (source.kind, kind) == ("model", "cube"):
            return source
        if source.kind in ("folder", "feed"):
            is_there = not name or name == source.picked
            path = source.path if is_there else f"{(keys.get('folder path') or source.path).rstrip('/')}/{name}"
            return replace(source, kind="file" if _FILE_NAME.fullmatch(name) else source.kind, path=path, picked="")
        for field in ("lakehouse", "warehouse", "dataflow"):
            if item := keys.get(f"{field}id") or keys.get(f"{field}name"):
                return replace(source, catalog=item) if field == "dataflow" else self.in_database(source, item)
        if source.kind == "lakehouse" and not source.catalog:
            return self.in_database(source, keys["displayname"]) if "displayname" in keys else source
        if source.kind == "lakehouse" and kind == "folder":
            return replace(source, kind="folder", path=name)
        if "catalog" in keys:
            source = self.in_database(source, keys["catalog"])
        if not name:
            return replace(source, schema=keys.get("schema", source.schema))
        if kind in _TABLE_KINDS or keys.keys() & {"item", "entity"}:
            schema = keys.get("schema", source.schema)
            if source.kind == "lakehouse" and "." in name:
                schema, _, name = name.rpartition(".")
            return replace(source, schema=schema, table=name)
        if kind == "schema":
            return replace(source, schema=name)
        if kind == "database" or not (source.catalog or source.schema or source.dialect == "oracle"):
            return self.in_database(source, name)
        return replace(source, table=name)

    def filter_listing(self, source: Location, key: Mapping[str, Value]) -> Location:
        """A filter on a listing navigates as a key does, except that a folder's stays a listing."""
        place = self.descend(source, key)
        picked = as_text(key.get("Name")) or source.picked
        return replace(place, kind="folder", picked=picked) if source.kind == "folder" else place

    def in_database(self, source: Location, database: str) -> Location:
        store = self.workspace.find(database, *STORES) if source.is_fabric else None
        if source.is_fabric and not store:  # A SQL database goes by its name and its GUID together.
            store = self.workspace.find(database[-36:], *STORES)
        is_unnamed = not store and (is_guid(database) or (source.is_fabric and bool(_STAND_IN.search(database))))
        return replace(source, store=store, catalog=database, is_unnamed=is_unnamed)

    def in_onelake(self, address: str) -> Location:
        """The lakehouse or warehouse at `https://onelake.../<workspace>/<item>`."""
        *before, item = map(unquote, re.sub(r"/Tables$", "", address.rstrip("/"), flags=re.IGNORECASE).split("/"))
        store = self.workspace.store_at("".join(before[-1:]), item)
        source = self.in_database(
            Location("database", dialect="tsql", is_fabric=True), item if is_guid(item) else store.name
        )
        return replace(source, store=store) if source.store else source

    def name_of(self, source: Location, at: SourceSpan) -> Name | None:
        """The node that navigation has reached, if any."""
        if source.kind in ("file", "folder", "feed"):
            store = self.workspace.store(source.catalog) if source.catalog else None
            return self.unit.use_name(
                location_in(store, source.path) if store else self.workspace.path(source.path), at
            )
        if not source.table:
            return None
        if source.kind == "dataflow":
            message = f"The dataflow that gives {source.table!r} is not among the inputs, so what it reads is missing."
            extent = whole_nodes([self._table_name(source, source.schema, source.table).id])
            self.unit.warn("missing-item", message, at, source.table, cause=source.catalog, extent=extent)
        if source.kind == "model":
            return model_table(source.store or Item("SemanticModel", source.catalog), source.table)
        return self.unit.use_name(self._table_name(source, source.schema, source.table), at)

    def _table_name(self, source: Location, schema: str, table: str, *, is_own: bool = True) -> Name:
        """`is_own` says that the database is the connection's, whose name a deployment may replace."""
        schema, catalog = schema or source.schema, source.catalog.lower()
        if source.dialect == "mysql" and schema.lower() == catalog:  # There, a schema is a database.
            schema = ""
        if source.dialect == "kql":
            return self.unit.kql_databases.name(source.catalog, table)
        if source.is_unnamed and source.kind != "dataflow":  # Only a key tells it, such as its SQL endpoint's GUID.
            return Name(
                database_table(catalog if source.kind == "lakehouse" else "", schema, table).id, catalog=catalog
            )
        store = source.store or (self.workspace.store(source.catalog) if source.is_fabric else None)
        name = table_in(store, schema, table) if store and catalog else database_table(catalog, schema, table)
        if source.server and catalog and not source.is_fabric:  # Two servers may each have a database of this name.
            return Name(name.id, name.written, home=tuple(Home(catalog, workspace=source.server)))
        is_doubtful = is_own and source.is_fabric and source.kind == "database" and catalog and not source.store
        return Name(name.id, name.written, catalog=catalog) if is_doubtful else name

    def read(self, source: Location, at: SourceSpan) -> Table:
        name = self.name_of(source, at)
        if name is None:
            message = "The query reads a data source without naming one table in it, so what it reads is missing."
            return Table(self._decided(self.unit.gap("unsupported-m", message, at, source.catalog or None), source, at))
        scan = self._decided(self.unit.frame(Scan(name)), source, at)
        place = replace(source, refs=(), keys=(), member="")
        if source.kind != "folder" and not source.has_parts:
            keys = Expr("", source.keys, at)
            return Table(scan.select(Star().mapped("copy", keys)) if source.keys else scan, origin=place)
        # A listing's own columns, such as each file's name, are no columns of the data.
        content = replace(source, kind="file", has_parts=False)
        return Table(scan.select(rest=Expr("", at=at)), folder=content, origin=place if source.has_parts else None)

    def related(self, source: Source, column: str, at: SourceSpan) -> Table | None:
        """Such a column is called `table`, `schema.table` or `table(key)`."""
        if not isinstance(source, Location) or source.kind != "database" or source.dialect not in _RELATIONAL:
            return None
        schema, _, name = column.partition("(")[0].rpartition(".")
        schema = schema or ("dbo" if source.dialect == "tsql" and source.schema else source.schema)
        own, table = self.read(source, at), self.read(replace(source, schema=schema, table=name), at)
        message = f"{source.table} is joined to {name} by a foreign key, whose columns the query does not name."
        keys = self.unit.gap("unsupported-m", message, at, "navigation column", (own.op, table.op))
        joined = Condition(Expr(column, (Ref((STAR,), op=keys.op),), at), "key")
        return replace(table, frame=table.frame.filter(joined))

    def all_columns(self, table: Table) -> Frame:
        """For a write that lists no columns. Where only a run tells which are left, each is a guess."""
        is_guess = self.trimmed and table.names is None and self.trimmed & {*Reach(self.unit.plan).used([table.op])}
        return table.frame.select(Star().some() if is_guess else Star())

    def native_query(self, source: Location, text: str, at: SourceSpan) -> Table:
        def qualify(name: Name) -> Name:
            if source.dialect == "kql":
                return database_table(source.catalog, "", name.id)
            *before, table = name.id.split(".")
            place = self.in_database(source, before[-2]) if len(before) > 1 else source
            if place.dialect == "mysql" and before:
                return name
            return self._table_name(place, before[-1] if before else "", table, is_own=place is source)

        if source.kind != "model":
            rows = self.unit.read_rows(text, source.dialect, qualify, at)
        elif _SYSTEM_VIEW.search(text):  # A model's views of itself are read with SQL.
            rows = self.unit.read_rows(_SYSTEM_VIEW.sub("[$system].", text), "tsql", qualify, at)
        else:
            message = "A query that is sent to Analysis Services is not read."
            unread = Unread.of(f"{source.store.name if source.store else source.catalog} {text}", may_write=False)
            rows = self.unit.gap("unsupported-language", message, at, "Analysis Services", unread=unread)
        listed = rows.plan[rows.op]
        items = listed.items if isinstance(listed, Project) and not listed.rest else [Star()]
        names = tuple(item.name for item in items if isinstance(item, Output) and not item.hidden)
        rows = rows.select(Star().mapped("copy", Expr("", source.keys, at))) if source.keys else rows
        return Table(self._decided(rows, source, at), names=names if len(names) == len(items) else None)

    @staticmethod
    def _decided(rows: Frame, source: Location, at: SourceSpan) -> Frame:
        return rows.filter(Condition(Expr("", source.refs, at), "key")) if source.refs else rows
