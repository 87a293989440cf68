"""The steps of a pipeline or copy job that move data: copies with their column mappings, queries and procedures."""

import re
from typing import NamedTuple, Protocol

from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.sql.positions import COMMENT
from lineage_widget.libraries.embedded import DefinitionBuilder, database_table, map_columns
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.records import NodeKind, place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Opaque, Scan
from lineage_widget.plan.unit import Declaration, Link, Write

#: By a word in the type of a source.
_DIALECTS = {
    "oracle": "oracle", "postgre": "postgres", "mysql": "mysql", "mariadb": "mysql", "snowflake": "snowflake",
    "bigquery": "bigquery", "redshift": "redshift", "databricks": "databricks", "teradata": "teradata",
    "sql": "tsql", "warehouse": "tsql", "lakehouse": "tsql",
}  # fmt: skip
_QUERIES = ("sqlReaderQuery", "oracleReaderQuery", "query")
_TABLES = ("table", "tableName", "objectApiName", "entityName", "collection", "collectionName", "objectName")
_DOTTED = r"(?:\[[^\[\]]*\]|[\w.])+"
_BARE_CALL = re.compile(r"\s*(?:\[[^\]]*\]|\w+)\.[\w\[]|\s*[\w\[\]]+[\s;]*$")
#: Comments and texts are matched only to be passed over.
_EXEC = re.compile(
    rf"{COMMENT}|'[^']*'|\bexec(?:ute)?\s+(?:@\w+\s*=\s*)?(?!as\b|(?:sys\.)?sp_executesql)({_DOTTED})",
    re.I | re.S,
)


class Store(Protocol):
    """A database or lake of the service's own, such as a Fabric lakehouse, which has its own way to name things."""

    def table(self, schema: str, table: str) -> Name: ...

    def file(self, path: str) -> Name: ...

    def procedure(self, parts: list[str]) -> Name | None:
        """None where the input does not hold the store."""

    def qualify(self, name: Name) -> Name:
        """The full name of a table in SQL that is sent to the store."""


class Endpoint(NamedTuple):
    """The source or sink of an activity."""

    #: What the activity says about it: a query, wildcards.
    settings: Object
    #: The `typeProperties` of the dataset, and of the connection (the linked service).
    dataset: Object
    connection: Object
    #: The types of these three.
    types: str = ""
    #: The connection's id, which may be all that an export says about an outside system.
    connection_id: str = ""
    store: Store | None = None

    @property
    def dialect(self) -> str | None:
        return next((dialect for word, dialect in _DIALECTS.items() if word in self.types.lower()), None)

    @property
    def name(self) -> Name:
        """The table or file that the dataset stands for."""
        table = next(filter(None, map(self.dataset.text, _TABLES)), "")
        if not table:
            return self._file()
        schema = self.dataset.text("schema") or self.dataset.text("dataset")
        parts = [schema, table] if schema else list(DottedName.parse(table)) or [table]
        return self.store.table("".join(parts[-2:-1]), parts[-1]) if self.store else self._outside_table(parts)

    def qualify(self, name: Name) -> Name:
        return self.store.qualify(name) if self.store else self._outside_table(name.id.split("."))

    def _outside_table(self, parts: list[str]) -> Name:
        """A table of another system is never completed to one in the workspace, where its copy often has its name."""
        database = self.dataset.text("database") or self.connection.text("database")
        if len(parts) > 2 or not database:
            return Name(".".join(parts).lower(), exact=True)
        return database_table(database, "".join(parts[:-1]), parts[-1])

    def _file(self) -> Name:
        location, wildcards = self.dataset.part("location"), self.settings.part("storeSettings")
        pieces = [
            *map(location.text, ("container", "fileSystem", "bucketName", "relativeUrl")),
            wildcards.text("wildcardFolderPath") or location.text("folderPath"),
            wildcards.text("wildcardFileName") or location.text("fileName"),
            *map(self.dataset.text, ("relativeUrl", "path", "listName")),
        ]
        path = "/".join(filter(None, (piece.partition("?")[0].strip("/") for piece in pieces)))
        if self.store:
            return self.store.file(path)
        address = (self.connection.text("containerUri") or self.connection.text("url")).partition("?")[0].rstrip("/")
        address = address.removesuffix("/" + location.text("container"))
        whole = "/".join(filter(None, (address, path))) or f"connection/{self.connection_id}"
        return Name(file_id(whole), exact=True)


class JobSteps:
    """Adds steps to the job that `unit` defines."""

    def __init__(self, unit: DefinitionBuilder, job: Name) -> None:
        self.unit, self.job = unit, job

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
            stored = database.store.procedure(parts) if database.store else None
            self.link_code(stored or Name(f"procedure:{'.'.join(parts)}", exact=True), "procedure", at)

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

    pairs = [
        (column(mapping.part("source")), column(mapping.part("sink") or mapping.part("destination")))
        for mapping in translator.parts("mappings")
    ]
    older = translator.part("columnMappings")
    pairs += [(name, older.text(name)) for name in older]
    return [pair for pair in pairs if all(pair)]
