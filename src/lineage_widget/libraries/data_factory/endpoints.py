"""The table, file or database that an activity reads or writes."""

from collections.abc import Container

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.inputs.json_documents import Object
from lineage_widget.libraries.embedded import database_table
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.partial_text import PartialText

#: By a word in the type of a source.
_DIALECTS = {
    "kusto": "kql", "dataexplorer": "kql",
    "oracle": "oracle", "postgre": "postgres", "mysql": "mysql", "mariadb": "mysql", "snowflake": "snowflake",
    "bigquery": "bigquery", "redshift": "redshift", "databricks": "databricks", "teradata": "teradata",
    "sql": "tsql", "warehouse": "tsql", "lakehouse": "tsql",
}  # fmt: skip
_OWN_QUERIES = ("cosmos", "documentdb", "odata", "sharepoint", "dynamics", "commondataservice")
_TABLES = ("table", "tableName", "objectApiName", "entityName", "collection", "collectionName", "objectName")


class Endpoint(Struct, frozen=True):
    """A source or sink in an outside system. A subclass names things as a store of the service's own does."""

    #: What the activity says about it: a query, wildcards.
    settings: Object
    #: The `typeProperties` of the dataset, and of the connection (the linked service).
    dataset: Object
    connection: Object
    #: The types of these three.
    types: str = ""
    #: The connection's id, which may be all that an export says about an outside system.
    connection_id: str = ""

    @property
    def dialect(self) -> str | None:
        return next((dialect for word, dialect in _DIALECTS.items() if word in self.types.lower()), None)

    @property
    def takes_sql(self) -> bool:
        """False where a query is about the dataset's own table, in a language of the system's own."""
        return not any(word in self.types.lower() for word in _OWN_QUERIES)

    @property
    def name(self) -> Name:
        """The table or file that the dataset stands for."""
        if table := next(filter(None, map(self.dataset.text, _TABLES)), ""):
            schema = self.dataset.text("schema") or self.dataset.text("dataset")
            return self.table([schema, table] if schema else list(DottedName.parse(table)) or [table])
        location, wildcards = self.dataset.part("location"), self.settings.part("storeSettings")
        prefix = wildcards.text("prefix")
        pieces = [
            *map(location.text, ("container", "fileSystem", "bucketName", "relativeUrl")),
            wildcards.text("wildcardFolderPath") or location.text("folderPath"),
            wildcards.text("wildcardFileName") or location.text("fileName") or (prefix and f"{prefix}*"),
            *map(self.dataset.text, ("relativeUrl", "path", "listName")),
        ]
        return self.file("/".join(filter(None, (piece.partition("?")[0].strip("/") for piece in pieces))))

    def table(self, parts: list[str]) -> Name:
        """A table of another system is never completed to one in the workspace, where its copy often has its name."""
        database = self.dataset.text("database") or self.connection.text("database")
        if len(parts) > 2 or not database:
            return Name(".".join(parts).lower(), exact=True)
        return database_table(database, "".join(parts[:-1]), parts[-1])

    def file(self, path: str) -> Name:
        address = (self.connection.text("containerUri") or self.connection.text("url")).partition("?")[0].rstrip("/")
        address = address.removesuffix("/" + self.dataset.part("location").text("container"))
        whole = "/".join(filter(None, (address, path))) or f"connection/{self.connection_id}"
        return Name(file_id(whole), exact=True)

    def procedure(self, parts: list[str]) -> Name:
        return Name(f"procedure:{'.'.join(parts)}", exact=True)

    def qualify(self, name: Name) -> Name:
        """The full name of a table in SQL that is sent here."""
        return self.table(list(DottedName.parse(name.id)) or [name.id])


def as_folder_copy(source: Endpoint, sink: Endpoint, file_names: Container[str]) -> tuple[Endpoint, Endpoint]:
    """To copy each file that a folder lists, under its own name, is to copy the folder.

    `file_names` are the placeholders for such a name, in lower case.
    """
    key = PartialText(source.dataset.part("location").text("fileName")).only_name
    kept = PartialText(sink.dataset.part("location").text("fileName"))
    if not key or key.lower() not in file_names or kept.names != [key] or kept.known[0]:
        return source, sink

    def with_file(end: Endpoint, name: str) -> Endpoint:
        return replace(end, dataset=Object(end.dataset, location=Object(end.dataset.part("location"), fileName=name)))

    return with_file(source, "*"), with_file(sink, "")
