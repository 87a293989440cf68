"""Where M gets its data: connectors, the navigation from a server down to a table or file, and native queries."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote

from lineage_widget.languages.kql import kql_tables
from lineage_widget.languages.m.call import Call, NotUnderstood
from lineage_widget.languages.m.values import Source, Table, Unknown, Value, as_text, leaves, refs_in
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr
from lineage_widget.plan.operators import Project, Scan
from lineage_widget.platforms.fabric.homes import Home
from lineage_widget.platforms.fabric.items import STORES, Item, is_guid
from lineage_widget.platforms.fabric.onelake import location_in
from lineage_widget.readers.powerbi.model import model_table

if TYPE_CHECKING:
    from lineage_widget.languages.m.evaluate import Evaluator

#: The dialect of each connector's native queries. None has it detected.
_DATABASES = {
    "Sql": "tsql", "PostgreSQL": "postgres", "MySQL": "mysql", "MariaDB": "mysql", "Oracle": "oracle",
    "AmazonRedshift": "redshift", "Teradata": "teradata", "Snowflake": "snowflake", "GoogleBigQuery": "bigquery",
    "GoogleBigQueryAad": "bigquery", "Databricks": "databricks", "DatabricksMultiCloud": "databricks",
    "ApacheSpark": "spark", "AmazonAthena": "athena", "DB2": None, "Sybase": None, "Informix": None, "SapHana": None,
    "Odbc": None, "OleDb": None, "AdoDotNet": None,
}  # fmt: skip
#: Their second argument is the database.
_WITH_DATABASE = ("Sql", "PostgreSQL", "MySQL", "MariaDB", "AmazonRedshift", "DB2", "Sybase", "Informix")
#: The namespaces of the standard library that reach no data. A function of any other is a connector.
_LIBRARY = frozenset(
    """Table List Record Text Number Date DateTime DateTimeZone Time Duration Logical Binary BinaryFormat Value Type
    Function Splitter Combiner Replacer Comparer Character Lines Uri Json Expression Error Diagnostics Byte Int8
    Int16 Int32 Int64 Single Double Decimal Currency Percentage Guid Action Culture Cube Geography Geometry
    GeographyPoint GeometryPoint Variable FabricAI RowExpression ItemExpression SqlExpression Graph Module
    TimeZone""".split()  # noqa: SIM905
)
_FABRIC_HOST = re.compile(r"fabric\.microsoft\.com|pbidedicated\.windows\.net", re.IGNORECASE)
_HOST = re.compile(r"(?:tcp:)?([a-z][\w-]*)\.[\w.-]+(?:[,:]\d+)?", re.IGNORECASE)
#: A parameter, or a name such as `<lakehouse>` that a deployment fills in.
_STAND_IN = re.compile(r"[<{#%\[]|^__.+__$")
_FILE_NAME = re.compile(r".*\.\w{2,7}")
_TABLE_KINDS = ("table", "view", "function")


def handler(name: str) -> Callable[[Call], Value] | None:
    space, dot, _ = name.partition(".")
    if name in _FUNCTIONS:
        return _FUNCTIONS[name]
    return _database if space in _DATABASES else _other if dot and space not in _LIBRARY else None


def is_listing(source: Source) -> bool:
    """Whether its rows are the tables or files of a source, and not data."""
    return source.kind not in ("file", "feed") and not source.table


def navigate(evaluator: "Evaluator", source: Source, key: Mapping[str, Value]) -> Source:
    """One step such as `{[Schema = "dbo", Item = "orders"]}`."""
    keys = {name.lower(): as_text(value) for name, value in key.items() if value is not None}
    name = next((keys[field] for field in ("item", "id", "entity", "name") if field in keys), "")
    kind = (keys.get("kind") or keys.get("itemkind") or "").lower()
    if source.table and not source.schema and (kind in _TABLE_KINDS or (name and len(keys) == 1)):
        source = replace(source, schema=source.table, table="")  # The step before was a schema after all.
    if source.kind == "file" or source.table:
        return source
    if source.kind in ("folder", "feed"):
        is_there = not name or name == source.picked
        path = source.path if is_there else f"{(keys.get('folder path') or source.path).rstrip('/')}/{name}"
        return replace(source, kind="file" if _FILE_NAME.fullmatch(name) else source.kind, path=path, picked="")
    for field in ("lakehouse", "warehouse", "dataflow"):
        if item := keys.get(f"{field}id") or keys.get(f"{field}name"):
            return replace(source, catalog=item) if field == "dataflow" else in_database(evaluator, source, item)
    if source.kind == "lakehouse" and not source.catalog:
        return in_database(evaluator, source, keys["displayname"]) if "displayname" in keys else source
    if source.kind == "lakehouse" and kind == "folder":
        return replace(source, kind="folder", path=name)
    if "catalog" in keys:
        source = in_database(evaluator, source, keys["catalog"])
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
        return in_database(evaluator, source, name)
    return replace(source, table=name)


def in_database(evaluator: "Evaluator", source: Source, database: str) -> Source:
    store = evaluator.places.workspace.find(database, *STORES) if source.is_fabric else None
    if source.is_fabric and not store:  # A SQL database goes by its name and its GUID together.
        store = evaluator.places.workspace.find(database[-36:], *STORES)
    is_unnamed = not store and (is_guid(database) or (source.is_fabric and bool(_STAND_IN.search(database))))
    return replace(source, store=store, catalog=database, is_unnamed=is_unnamed)


def in_onelake(evaluator: "Evaluator", address: str) -> Source:
    """The lakehouse or warehouse at `https://onelake.../<workspace>/<item>`."""
    *before, item = map(unquote, re.sub(r"/Tables$", "", address.rstrip("/"), flags=re.IGNORECASE).split("/"))
    store = evaluator.places.workspace.addressed("".join(before[-1:]), item)
    source = in_database(evaluator, Source("database", "tsql", is_fabric=True), item if is_guid(item) else store.name)
    return replace(source, store=store) if source.store else source


def name_of(evaluator: "Evaluator", source: Source, at: SourceSpan) -> Name | None:
    """The node that navigation has reached, if any."""
    places = evaluator.places
    if source.kind in ("file", "folder", "feed"):
        if not source.catalog:
            return places.noted(places.workspace.path(source.path), at)
        return places.noted(location_in(places.workspace.store(source.catalog), source.path), at)
    if not source.table:
        return None
    if source.kind == "dataflow":
        message = f"The dataflow that gives {source.table!r} is not among the inputs, so what it reads is missing."
        evaluator.unit.warn("missing-item", message, at)
    if source.kind == "model":
        return model_table(source.store or Item("SemanticModel", source.catalog), source.table)
    return places.noted(_table_name(evaluator, source, source.schema, source.table), at)


def _table_name(evaluator: "Evaluator", source: Source, schema: str, table: str, *, is_own: bool = True) -> Name:
    """`is_own` says that the database is the connection's, whose name a deployment may replace."""
    schema = schema or source.schema
    if source.is_unnamed and source.kind != "dataflow":
        return evaluator.places.unnamed(source.catalog, schema, table, shown=source.kind == "lakehouse")
    store = source.store or (evaluator.places.workspace.store(source.catalog) if source.is_fabric else None)
    name = evaluator.places.table(store if source.catalog else None, source.catalog, schema, table)
    if source.server and source.catalog and not source.is_fabric:  # Two servers may each have a database of this name.
        return Name(name.id, name.written, home=tuple(Home(source.catalog.lower(), workspace=source.server)))
    is_doubtful = is_own and source.is_fabric and source.kind == "database" and source.catalog and not source.store
    return Name(name.id, name.written, catalog=source.catalog.lower()) if is_doubtful else name


def table_at(evaluator: "Evaluator", source: Source, at: SourceSpan) -> Table:
    name = name_of(evaluator, source, at)
    if name is None:
        message = "The query reads a data source without naming one table in it, so what it reads is missing."
        evaluator.unit.warn("unsupported-m", message, at)
        return evaluator.opaque(())
    scan = evaluator.unit.add(Scan(name))
    if source.kind != "folder":
        return Table(scan)
    # A listing's own columns, such as each file's name, are no columns of the data.
    return Table(evaluator.unit.add(Project(scan, (), rest=Expr("", at=at))), folder=replace(source, kind="file"))


def native_query(evaluator: "Evaluator", source: Source, text: str, at: SourceSpan) -> Table:
    def settle(name: Name) -> Name:
        *before, table = name.id.split(".")
        place = in_database(evaluator, source, before[-2]) if len(before) > 1 else source
        if place.dialect == "mysql" and before:
            return name
        return _table_name(evaluator, place, before[-1] if before else "", table, is_own=place is source)

    if source.dialect == "kql":
        scans = [Scan(evaluator.places.noted(settle(Name(table)), at)) for table in kql_tables(text)]
        if scans and re.fullmatch(r"\w+|\[(['\"])[^\]]*\1\]", text.strip()):
            return Table(evaluator.unit.add(scans[0]))
        evaluator.unit.warn("unsupported-language", "A query in KQL keeps its tables, without their columns.", at)
        return evaluator.opaque(tuple(map(evaluator.unit.add, scans)))
    if source.kind == "model":
        evaluator.unit.warn("unsupported-language", "A query that is sent to Analysis Services is not read.", at)
        return evaluator.opaque(())
    op = evaluator.places.query(text, source.dialect, settle, at)
    return evaluator.opaque(()) if op is None else Table(op)


def _options(call: Call) -> dict[str, Value]:
    return next((argument for argument in call.arguments if isinstance(argument, dict)), {})


def _queried(call: Call, source: Source, query: Value) -> Value:
    return native_query(call.evaluator, source, as_text(query), call.at) if query else source


def _database(call: Call) -> Value:
    space, _, function = call.name.partition(".")
    server, options = as_text(call[0]), _options(call)
    # A server that is only a stand-in, to be filled in on deployment, may be Fabric's too.
    is_fabric = space == "Sql" and bool(_FABRIC_HOST.search(server) or "." not in server)
    source = Source("database", _DATABASES[space], is_fabric=is_fabric)
    if not is_fabric and space in _WITH_DATABASE and (host := _HOST.fullmatch(server)):
        source = replace(source, server=host[1].lower())
    database = call[1] if space in _WITH_DATABASE and function == "Database" else options.get("Catalog")
    if database:
        source = in_database(call.evaluator, source, as_text(database))
    if not source.store and not source.is_unnamed and not _FABRIC_HOST.search(server):
        source = replace(source, is_fabric=is_fabric and not database)
    if space.startswith("Databricks") and options.get("Database"):
        source = replace(source, schema=as_text(options["Database"]))
    is_query = function == "Query" and not space.startswith("Databricks")
    return _queried(call, source, call[2 if space == "AdoDotNet" else 1] if is_query else options.get("Query"))


def _kusto(call: Call) -> Value:
    source = Source("database", "kql")
    if call[1]:
        source = replace(source, catalog=as_text(call[1]))
    return _queried(call, source, call[2])


def _analysis_services(call: Call) -> Value:
    name = as_text(call[1]) if call.name.endswith("Database") else ""
    item = call.evaluator.places.workspace.find(name, "SemanticModel")
    return _queried(call, Source("model", store=item, catalog=name), _options(call).get("Query"))


def _native(call: Call) -> Value:
    if not isinstance(call[0], Source):
        raise NotUnderstood
    return native_query(call.evaluator, call[0], as_text(call[1]), call.at)


def _address(kind: str) -> Callable[[Call], Value]:
    def connect(call: Call) -> Value:
        path = as_text(call[0])
        if relative := _options(call).get("RelativePath"):
            path = f"{path.rstrip('/')}/{as_text(relative).lstrip('/')}"
        source = Source(kind, path=path.partition("?")[0].replace("\\", "/"))
        if isinstance(call[0], Unknown) and call[0].refs:  # One request for each row.
            return [call[0], source]
        return replace(source, kind="file") if kind == "folder" and _is_file(source.path) else source

    return connect


def _is_file(path: str) -> bool:
    return path.count("/") > 3 and bool(re.search(r"\.(csv|parquet|json|xlsx?|txt)$", path, re.IGNORECASE))


def _decoded(call: Call) -> Value:
    """A file is one node, in whatever format it is read."""
    source = call[0].folder if isinstance(call[0], Table) else call[0]
    if isinstance(source, Source):
        return replace(source, kind="file") if source.kind == "folder" else source
    raise NotUnderstood


def _other(call: Call) -> Value:
    """A connector that we do not know is navigated as most are."""
    if refs_in(call.arguments) or any(isinstance(one, Table | Source) for one in leaves(call.arguments)):
        raise NotUnderstood
    return Source("database", catalog=call.name.partition(".")[0] if call.name in _ONE_DATABASE else "")


def _named(connect: Callable[[Call], Value], names: str) -> dict[str, Callable[[Call], Value]]:
    return dict.fromkeys(names.split(), connect)


#: Services whose first level holds tables.
_ONE_DATABASE = ("Salesforce.Data", "CommonDataService.Database", "Cds.Entities", "Excel.CurrentWorkbook")
_FUNCTIONS: dict[str, Callable[[Call], Value]] = {
    **_named(_address("file"), "File.Contents Web.Contents Web.BrowserContents GoogleSheets.Contents"),
    **_named(_address("file"), "AzureStorage.BlobContents AzureStorage.DataLakeContents"),
    **_named(_address("folder"), "Folder.Files Folder.Contents SharePoint.Files SharePoint.Contents"),
    **_named(_address("folder"), "AzureStorage.DataLake AzureStorage.Blobs Hdfs.Files Hdfs.Contents"),
    **_named(_address("feed"), "OData.Feed SharePoint.Tables"),
    **_named(_decoded, "Csv.Document Json.Document Parquet.Document Excel.Workbook Xml.Tables Xml.Document Pdf.Tables"),
    **_named(_decoded, "DeltaLake.Table Web.Page Html.Table Access.Database Binary.Buffer Binary.Decompress"),
    **_named(_kusto, "AzureDataExplorer.Contents Kusto.Contents"),
    **_named(_analysis_services, "AnalysisServices.Database AnalysisServices.Databases"),
    **_named(lambda _: Source("lakehouse", "tsql", is_fabric=True), "Lakehouse.Contents"),
    **_named(lambda _: Source("database", "tsql", is_fabric=True), "Fabric.Warehouse FabricSql.Contents"),
    **_named(lambda _: Source("dataflow"), "PowerPlatform.Dataflows PowerBI.Dataflows Dataflows.Contents"),
    "Value.NativeQuery": _native,
}
