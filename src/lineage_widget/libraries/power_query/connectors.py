"""Power Query's connectors: the functions, such as `Sql.Database` and `Web.Contents`, that give a data source."""

import re
from functools import partial

from msgspec.structs import replace

from lineage_widget.languages.m.values import Source, Table, Unknown, Value, as_text, leaves, refs_in
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, handlers
from lineage_widget.libraries.power_query.sources import Location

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
_DATA_FILE = re.compile(r"\.(csv|parquet|json|xlsx?|txt)$", re.IGNORECASE)
#: Services whose first level holds tables.
_ONE_DATABASE = ("Salesforce.Data", "CommonDataService.Database", "Cds.Entities", "Excel.CurrentWorkbook")


def handler_for(name: str) -> Handler | None:
    """The handler of a connector that is not among the `FUNCTIONS`, by its namespace."""
    space, dot, _ = name.partition(".")
    return _database if space in _DATABASES else _unknown_connector if dot and space not in _LIBRARY else None


def _options(call: Call) -> dict[str, Value]:
    return next((argument for argument in call.arguments if isinstance(argument, dict)), {})


def _with_query(call: Call, source: Location, query: Value) -> Value:
    """The rows of the native query, or without one the source itself."""
    return _send_query(call, source, as_text(query)) if query else source


def _send_query(call: Call, source: Location, text: str) -> Value:
    """Parsing one token of SQL costs about as much as a step of M."""
    call.evaluator.spend(100 + len(re.findall(r"\w+|\S", text)))
    return call.sources.native_query(source, text, call.at)


def _database(call: Call) -> Value:
    space, _, function = call.name.partition(".")
    server, options = as_text(call[0]), _options(call)
    # A server that is only a stand-in, to be filled in on deployment, may be Fabric's too.
    is_fabric = space == "Sql" and bool(_FABRIC_HOST.search(server) or "." not in server)
    host = _HOST.fullmatch(server) if space in _WITH_DATABASE and not is_fabric else None
    source = Location(
        "database", dialect=_DATABASES[space], is_fabric=is_fabric, server=host[1].lower() if host else ""
    )
    database = call[1] if space in _WITH_DATABASE and function == "Database" else options.get("Catalog")
    if database:
        source = call.sources.in_database(source, as_text(database))
        if not (source.store or source.is_unnamed or _FABRIC_HOST.search(server)):
            source = replace(source, is_fabric=False)
    if space.startswith("Databricks") and options.get("Database"):
        source = replace(source, schema=as_text(options["Database"]))
    is_query = function == "Query" and not space.startswith("Databricks")
    return _with_query(call, source, call[2 if space == "AdoDotNet" else 1] if is_query else options.get("Query"))


def _kusto(call: Call) -> Value:
    return _with_query(call, Location("database", dialect="kql", catalog=as_text(call[1] or None)), call[2])


def _analysis_services(call: Call) -> Value:
    name = as_text(call[1]) if call.name.endswith("Database") else ""
    item = call.sources.workspace.find(name, "SemanticModel")
    return _with_query(call, Location("model", store=item, catalog=name), _options(call).get("Query"))


def _native_query(call: Call) -> Value:
    if not isinstance(call[0], Location):
        raise NotUnderstood
    return _send_query(call, call[0], as_text(call[1]))


def _address(kind: str, call: Call) -> Value:
    path = as_text(call[0])
    if relative := _options(call).get("RelativePath"):
        path = f"{path.rstrip('/')}/{as_text(relative).lstrip('/')}"
    path = path.partition("?")[0].replace("\\", "/")
    if isinstance(call[0], Unknown) and call[0].refs:  # One request for each row.
        return [call[0], Location(kind, path=path)]
    is_file = kind == "folder" and path.count("/") > 3 and _DATA_FILE.search(path)
    return Location("file" if is_file else kind, path=path)


def _document(call: Call) -> Value:
    """A file is one node, in whatever format it is read."""
    source = call[0].folder if isinstance(call[0], Table) else call[0]
    if isinstance(source, Source):
        return replace(source, kind="file") if source.kind == "folder" else source
    raise NotUnderstood


def _unknown_connector(call: Call) -> Value:
    """A connector that we do not know is navigated as most are."""
    if refs_in(call.arguments) or any(isinstance(leaf, Table | Source) for leaf in leaves(call.arguments)):
        raise NotUnderstood
    return Location("database", catalog=call.name.partition(".")[0] if call.name in _ONE_DATABASE else "")


FUNCTIONS: dict[str, Handler] = {
    **handlers(partial(_address, "file"), "File.Contents Web.Contents Web.BrowserContents GoogleSheets.Contents"),
    **handlers(partial(_address, "file"), "AzureStorage.BlobContents AzureStorage.DataLakeContents"),
    **handlers(partial(_address, "folder"), "Folder.Files Folder.Contents SharePoint.Files SharePoint.Contents"),
    **handlers(partial(_address, "folder"), "AzureStorage.DataLake AzureStorage.Blobs Hdfs.Files Hdfs.Contents"),
    **handlers(partial(_address, "feed"), "OData.Feed SharePoint.Tables"),
    **handlers(_document, "Csv.Document Json.Document Parquet.Document Excel.Workbook Xml.Tables Xml.Document"),
    **handlers(_document, "DeltaLake.Table Web.Page Html.Table Pdf.Tables Access.Database"),
    **handlers(_document, "Binary.Buffer Binary.Decompress"),
    **handlers(_kusto, "AzureDataExplorer.Contents Kusto.Contents"),
    **handlers(_analysis_services, "AnalysisServices.Database AnalysisServices.Databases"),
    **handlers(lambda _: Location("lakehouse", dialect="tsql", is_fabric=True), "Lakehouse.Contents"),
    **handlers(lambda _: Location("database", dialect="tsql", is_fabric=True), "Fabric.Warehouse FabricSql.Contents"),
    **handlers(lambda _: Location("dataflow"), "PowerPlatform.Dataflows PowerBI.Dataflows Dataflows.Contents"),
    "Value.NativeQuery": _native_query,
}
