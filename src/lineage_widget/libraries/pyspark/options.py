"""The options of a reader or writer, and the tables, files and topics that they name."""

import re
from collections.abc import Mapping
from typing import ClassVar

from lineage_widget.languages.python.values import Call, Unknown, Value
from lineage_widget.libraries.core.connections import Database
from lineage_widget.libraries.core.session import LibraryObject
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import placeholder

FILE_FORMATS = frozenset({"csv", "json", "parquet", "orc", "text", "xml", "avro", "delta", "excel"})
NO_STORAGE = frozenset({"rate", "rate-micro-batch", "console", "noop"})
_TABLE_OPTIONS = ("dbtable", "table", "collection", "kustotable", "spark.cosmos.container", "spark.mongodb.collection")
_DATABASE_OPTIONS = ("database", "databasename", "sfdatabase", "keyspace", "kustodatabase", "spark.cosmos.database")


class Options(LibraryObject):
    #: By lower-cased name. The format, mode and schema are among them.
    options: Mapping[str, Value]
    #: For each method, the options that follow its first argument.
    positional: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    def option(self, *names: str) -> str:
        found = (self.options[name] for name in names if self.options.get(name) is not None)
        return next(map(self.session.texts.of, found), "")

    @property
    def format(self) -> str:
        return self.option("format").lower()

    @property
    def database(self) -> Database:
        return Database(self.session, f"{self.format} {self.option('url')}", self.option(*_DATABASE_OPTIONS))

    def options_after(self, method: str, call: Call) -> dict[str, Value]:
        if method == "option":
            given = {self.session.texts.of(call.get(0, "key")): call.get(1, "value")}
        elif method in ("format", "mode", "schema", "queryName", "using"):
            given = {method: call.first}
        else:
            first = call.get(0) if method == "options" else call.kwargs.get("properties")
            given = (first if isinstance(first, dict) else {}) | call.kwargs
            given |= dict(zip(self.positional.get(method, ()), call.args[1:], strict=False))
        self.session.builder.note_variable(method, given)
        return {**self.options, **{self.session.texts.of(key).lower(): value for key, value in given.items()}}

    def name_at(self, path: Value) -> Name:
        """Some formats take a table's name for a path."""
        is_table = self.format in ("iceberg", "bigquery") and isinstance(path, str) and "/" not in path
        return self.session.catalog.table(path) if is_table else self.session.catalog.file(path)

    def outside_names(self) -> list[Name]:
        """The tables or topics of another system that the options name."""
        catalog, kind = self.session.catalog, self.format
        if table := self.option(*_TABLE_OPTIONS):
            return [self.database.table(table, None if "." in table else self.option("sfschema") or None)]
        if topics := self.option("subscribe", "topic", "subscribepattern", "topics", "streamname", "topicid"):
            return [catalog.file(f"{kind or 'kafka'}://{topic.strip()}") for topic in topics.split(",")]
        if "eventhubs" in kind:
            hub = re.search(r"EntityPath=([^;]+)", self.option("eventhubs.connectionstring"), re.IGNORECASE)
            name = self.option("eventhubs.name", "eventhubs.eventhubname") or (hub and hub[1])
            return [catalog.file(f"eventhubs://{name or placeholder('event_hub')}")]
        if kind in ("kafka", "kinesis"):
            return [catalog.file(f"{kind}://{placeholder('topic')}")]
        return [catalog.outside_table(Unknown("dbtable")) if kind == "jdbc" else catalog.file(Unknown("path"))]
