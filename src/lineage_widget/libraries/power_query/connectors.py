"""Power Query's connectors: the functions, such as `Sql.Database` and `Web.Contents`, that give a data source."""

import re
from functools import partial

from msgspec.structs import replace

from lineage_widget.languages.m.values import Source, Table, Unknown, Value, as_condition, as_text, holds, refs_in
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, handlers
from lineage_widget.libraries.power_query.general import LIBRARY
from lineage_widget.libraries.power_query.sources import Location, chosen_by
from lineage_widget.model.partial_text import placeholder
from lineage_widget.platforms.fabric.onelake import variables_of
from lineage_widget.platforms.fabric.variables import variable_name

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
#: The options that hold a text, and that are read or name no data. A number, a flag or a duration never names any.
KNOWN_OPTIONS = frozenset(
    """Query Catalog Database Role Implementation Warehouse BillingProject ProjectId QueryTags Culture ApiVersion
    ProviderName BatchSize EnableAutomaticProxyDiscovery SqlCompatibleWindowsAuth Distribution""".split()  # noqa: SIM905
)
_SQL = re.compile(r"\s*(?:select|with)\s", re.IGNORECASE)
_FABRIC_HOST = re.compile(r"fabric\.microsoft\.com|pbidedicated\.windows\.net", re.IGNORECASE)
_HOST = re.compile(r"(?:tcp:)?([a-z][\w-]*)\.[\w.-]+(?:[,:]\d+)?", re.IGNORECASE)
_DATA_FILE = re.compile(r"\.(csv|parquet|json|xlsx?|txt)$", re.IGNORECASE)
#: Services whose first level holds tables.
_ONE_DATABASE = ("Salesforce.Data", "CommonDataService.Database", "Cds.Entities", "Excel.CurrentWorkbook")


def handler_for(name: str) -> Handler | None:
    """The handler of a connector that is not among the `FUNCTIONS`, by its namespace."""
    space, dot, _ = name.partition(".")
    return _database if space in _DATABASES else _unknown_connector if dot and space not in LIBRARY else None


def call_source(call: Call, source: Location) -> Task[Value]:
    """A function in a database is read as a view is. One that `Databricks.Query` gives takes the text of a query."""
    source = chosen_by(source, (yield call.data_in(call.rest())))
    return _with_query(call, source, call[0]) if source.kind == "database" and not source.table else source


def _options(call: Call) -> dict[str, Value]:
    return next((argument for argument in call.rest() if isinstance(argument, dict)), {})


def _with_query(call: Call, source: Location, query: Value) -> Value:
    """The rows of the native query, or without one the source itself. Any data in the arguments decides its rows."""
    source = chosen_by(source, call.evaluator.read_sources(call.rest(call.name == "Value.NativeQuery"), call.at))
    if not query:
        return source
    text = as_text(query)
    call.evaluator.spend(100 + len(re.findall(r"\w+|\S", text)))  # One token of SQL costs about a step of M.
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
    for option, value in options.items():
        if option not in KNOWN_OPTIONS and isinstance(value, str) and value:
            source = replace(source, keys=(*source.keys, *call.gap(f"The option {option} of {call.name}").refs))
    is_query = function == "Query" and not space.startswith("Databricks")
    return _with_query(call, source, call[2 if space == "AdoDotNet" else 1] if is_query else options.get("Query"))


def _kusto(call: Call) -> Value:
    return _with_query(call, Location("database", dialect="kql", catalog=as_text(call[1] or None)), call[2])


def _analysis_services(call: Call) -> Value:
    name = as_text(call[1]) if call.name.endswith("Database") else ""
    item = call.sources.workspace.find(name, "SemanticModel")
    return _with_query(call, Location("model", store=item, catalog=name), _options(call).get("Query"))


def _native_query(call: Call) -> Value:
    source = call[0].origin if isinstance(call[0], Table) else call[0]
    if not isinstance(source, Location):
        raise NotUnderstood
    if source.table and not source.schema:  # Navigation by name alone has only reached a schema.
        source = replace(source, schema=source.table)
    return _with_query(call, replace(source, table=""), call[1])


def _address(kind: str, call: Call) -> Value:
    path = as_text(call[0])
    if relative := _options(call).get("RelativePath"):
        path = f"{path.rstrip('/')}/{as_text(relative).lstrip('/')}"
    path = path.partition("?")[0].replace("\\", "/")
    is_file = kind == "folder" and path.count("/") > 3 and _DATA_FILE.search(path)
    options = dict(_options(call))
    headers = call.evaluator.read_sources(options.pop("Headers", None), call.at)  # They say who asks, not for what.
    keys = as_condition(call.evaluator.read_sources([call[0], options], call.at)).refs
    place = Location("file" if is_file else kind, path=path, keys=tuple(ref for ref in keys if ref.op is not None))
    return chosen_by(place, headers)


def _document(call: Call) -> Value:
    """A file is one node, in whatever format it is read."""
    source = call[0].folder if isinstance(call[0], Table) else call[0]
    if isinstance(source, Source):
        kind = "file" if source.kind == "folder" else source.kind
        return replace(source, kind=kind, has_parts=kind == "file" and call.name == "Excel.Workbook")
    raise NotUnderstood


def _unknown_connector(call: Call) -> Value:
    """A connector that we do not know is navigated as most are."""
    if refs_in(call.arguments) or holds(call.arguments, Table, Source):
        raise NotUnderstood
    source = Location("database", catalog=call.name.partition(".")[0] if call.name in _ONE_DATABASE else "")
    texts = [*call.rest(), *_options(call).values()]
    return _with_query(call, source, next((text for text in texts if _SQL.match(as_text(text))), None))


def _variable(call: Call) -> Value:
    """A variable of a Fabric library, which often says which lakehouse is meant."""
    reference, default = call.text(0), call[1]
    value, name = variables_of(call.sources.file).referred(reference), variable_name(reference)
    call.sources.unit.note_variable(name, value)
    return next((own for own in (value, default) if own is not None), Unknown(text=placeholder(name)))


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
    "AzureResourceGraph.Query": lambda call: _with_query(call, Location("database", dialect="kql"), call[0]),
    **handlers(_variable, "Variable.Value Variable.ValueOrDefault"),
    "Value.NativeQuery": _native_query,
}
