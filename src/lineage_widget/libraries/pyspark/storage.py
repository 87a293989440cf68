"""Readers and writers: of tables, files, streams and other systems."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from lineage_widget.languages.python.values import Call, Model, Unknown, Value, is_known, leaves, ops_in
from lineage_widget.libraries.pyspark.frames import Frame
from lineage_widget.libraries.pyspark.schemas import fields_of
from lineage_widget.libraries.session import Session
from lineage_widget.model.names import Name
from lineage_widget.plan.expressions import Expr, Item, copies
from lineage_widget.plan.operators import Align, Project, Scan, Union
from lineage_widget.plan.unit import Declaration

_FILE_FORMATS = frozenset({"csv", "json", "parquet", "orc", "text", "xml", "avro", "delta", "excel"})
_TABLE_OPTIONS = ("dbtable", "table", "collection", "kustotable", "spark.cosmos.container", "spark.mongodb.collection")
_DATABASE_OPTIONS = ("database", "databasename", "sfdatabase", "keyspace", "kustodatabase", "spark.cosmos.database")
_DATABASE_IN_URL = re.compile(
    r"(?:database(?:name)?|initial catalog|dbname)=\{?([\w${}-]+)|://[^/;]*/([\w${}-]+)(?:$|[?;])", re.I
)
_NO_STORAGE = frozenset({"rate", "rate-micro-batch", "console", "noop"})
_DIALECTS = {
    "sqlserver": "tsql", "mssql": "tsql", "odbc": "tsql", "sqldw": "tsql", "postgres": "postgres", "mysql": "mysql",
    "psycopg": "postgres", "oracle": "oracle", "snowflake": "snowflake", "redshift": "redshift", "sqlite": "sqlite",
    "bigquery": "bigquery",
}  # fmt: skip
_RDD = re.compile(r"(?<![a-z])rdd|RDD")
_QUERY = re.compile(r"[\s(]*(select|with)\b", re.IGNORECASE)


def database_in(address: str) -> str:
    found = _DATABASE_IN_URL.search(address)
    name = (found[1] or found[2]) if found else ""
    return "" if "$" in name else name.rstrip("}")


def outside_query(session: Session, text: str, address: str, database: str = "") -> int | None:
    """SQL that another system runs. `address` is whatever is known of the connection."""
    dialect = next((dialect for word, dialect in _DIALECTS.items() if word in address.lower()), None)
    script = session.new_script(dialect)
    with session.outside(script, database or database_in(address)):
        return session.sql(text, script)


@dataclass(frozen=True, eq=False)
class _Options(Model):
    session: Session = field(repr=False)
    #: By lower-cased name. The format, mode and schema are among them.
    options: Mapping[str, Value] = field(default_factory=dict)
    #: For each method, the options that follow its first argument.
    positional: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    def option(self, *names: str) -> str:
        found = (self.options[name] for name in names if self.options.get(name) is not None)
        return next((self.session.texts.of(value) for value in found), "")

    def _with(self, name: str, call: Call) -> dict[str, Value]:
        if name == "option":
            given = {self.session.texts.of(call.get(0, "key")): call.get(1, "value")}
        elif name in ("format", "mode", "schema", "queryName", "using"):
            given = {name: next(iter(call.values()), None)}
        else:
            first = call.get(0) if name == "options" else call.kwargs.get("properties")
            given = (first if isinstance(first, dict) else {}) | call.kwargs
            given |= dict(zip(self.positional.get(name, ()), call.args[1:], strict=False))
        self.session.builder.note_variable(name, given)
        return {**self.options, **{self.session.texts.of(key).lower(): value for key, value in given.items()}}

    def _at(self, path: Value) -> Name:
        """Some formats take a table's name for a path."""
        is_table = (
            self.option("format").lower() in ("iceberg", "bigquery") and isinstance(path, str) and "/" not in path
        )
        return self.session.table(path) if is_table else self.session.file(path)

    def _outside(self) -> list[Name]:
        """The tables or topics of another system that the options name."""
        session, kind = self.session, self.option("format").lower()
        if table := self.option(*_TABLE_OPTIONS):
            schema = self.option("sfschema")
            database = self.option(*_DATABASE_OPTIONS) or database_in(self.option("url"))
            return [session.outside_table(f"{schema}.{table}" if schema and "." not in table else table, database)]
        if topics := self.option("subscribe", "topic", "subscribepattern", "topics", "streamname", "topicid"):
            return [session.file(f"{kind or 'kafka'}://{topic.strip()}") for topic in topics.split(",")]
        if "eventhubs" in kind:
            hub = re.search(r"EntityPath=([^;]+)", self.option("eventhubs.connectionstring"), re.IGNORECASE)
            name = self.option("eventhubs.name", "eventhubs.eventhubname") or (hub[1] if hub else "${event_hub}")
            return [session.file(f"eventhubs://{name}")]
        if kind in ("kafka", "kinesis"):
            return [session.file(f"{kind}://${{topic}}")]
        return [session.outside_table(Unknown("dbtable")) if kind == "jdbc" else session.file(Unknown("path"))]


class Reader(_Options):
    positional: ClassVar = {
        "load": ("format", "schema"),
        "csv": ("schema",),
        "json": ("schema",),
        "xml": ("rowTag", "schema"),
    }

    def method(self, name: str, call: Call) -> Value:
        reader, session = replace(self, options=self._with(name, call)), self.session
        if name in ("table", "changes"):
            return Frame(session, session.read_table(call.get(0, "tableName")))
        if name == "synapsesql":
            return reader._warehouse(session.texts.of(call.get(0)))
        if name in ("jdbc", "mssql"):
            given = (
                {"url": call.get(0, "url"), "dbtable": call.get(1, "table")}
                if name == "jdbc"
                else {"dbtable": call.get(0)}
            )
            return replace(reader, options={**reader.options, **given, "table": None})._load([])
        if name == "load" or name in _FILE_FORMATS:
            paths = call.args if name == "parquet" and call.args else call.get(0, "path", "paths")
            return reader._load([one for one in leaves(paths or reader.options.get("path")) if one is not None])
        return reader

    def _warehouse(self, text: str) -> Frame:
        if not _QUERY.match(text):
            return Frame(self.session, self.session.read_table(text))
        database = next((self.option(key) for key in self.options if "databasename" in key), "")
        return self._frame(outside_query(self.session, text, "sqlserver", database))

    def _frame(self, op: int | None) -> Frame:
        return Frame(self.session, self.session.gap(()) if op is None else op)

    def _load(self, paths: list[Value]) -> Frame:
        session, kind = self.session, self.option("format").lower()
        query = self.option("query", "dbtable")
        if _QUERY.match(query):
            text = f"SELECT * FROM {query}" if query.lstrip().startswith("(") and not self.option("query") else query
            return self._frame(
                outside_query(session, text, f"{kind} {self.option('url')}", self.option(*_DATABASE_OPTIONS))
            )
        if kind in _NO_STORAGE:
            return self._frame(None)
        if rdds := [one for one in paths if isinstance(one, Unknown) and _RDD.search(f"{one.path} {one.label}")]:
            return Frame(session, session.gap(ops_in(rdds), "Rows are parsed from an RDD"))
        names = [self._at(one) for one in paths] or self._outside()
        ops = tuple(session.read(name) for name in names)
        op = ops[0] if len(ops) == 1 else session.add(Union(ops, by_name=True))
        if fields := fields_of(self.options.get("schema")):
            op = session.add(Project(op, (*copies(one.name for one in fields), *_FILE_METADATA)))
        return Frame(session, op)


_FILE_METADATA = (Item("_metadata", Expr("_metadata"), hidden=True),)


@dataclass(frozen=True, eq=False)
class Writer(_Options):
    op: int = 0
    is_stream: bool = False
    positional: ClassVar = {
        **dict.fromkeys(_FILE_FORMATS - {"text", "xml"}, ("mode",)),
        **dict.fromkeys(("save", "saveAsTable"), ("format", "mode")),
        "start": ("format", "outputMode", "partitionBy", "queryName"),
        "xml": ("rowTag", "mode"),
    }

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        writer = replace(self, options=self._with(name, call))
        if name in ("foreachBatch", "foreach"):
            if name == "foreachBatch":
                session.invoke(call.get(0, "func"), Call([Frame(session, self.op), Unknown("batch_id", is_named=True)]))
            return Unknown("query")
        if name in ("saveAsTable", "toTable", "table", "synapsesql"):
            writer._to_table(call.get(0, "name", "tableName"), None)
        elif name == "insertInto":
            target = session.table(call.get(0, "tableName"))
            shape = session.add(Scan(target, is_read=False))
            session.write("insert", session.add(Align(self.op, shape, at=session.step_at())), target)
        elif name in ("create", "replace", "createOrReplace", "append", "overwrite", "overwritePartitions"):
            writer._to_table(
                self.options.get("name"), "overwrite" if "repl" in name.lower() or name == "create" else "append"
            )
        elif name in ("jdbc", "mssql"):
            table = call.get(1, "table") if name == "jdbc" else call.get(0)
            writer._store(session.outside_table(table, database_in(session.texts.of(call.get(0, "url")))), call.get(2))
        elif name in ("save", "start") or name in _FILE_FORMATS:
            writer._save(call.get(0, "path") or writer.options.get("path"))
        else:
            return writer
        return Unknown("query")

    def _save(self, path: Value) -> None:
        kind = self.option("format").lower()
        if kind == "memory":
            self.session.hold(self.option("queryname"), self.op)
        elif kind in _NO_STORAGE:
            self.session.show(self.op)
        else:
            self._store(self._outside()[0] if path is None else self._at(path), None)

    def _to_table(self, name: Value, mode: Value) -> None:
        session = self.session
        target = session.table(name)
        path = self.option("path")
        same_as = (session.file(path).id,) if path and is_known(path) else ()
        # A shorter name may yet turn out to be a table that another file declares in full.
        declares = target.id.count(".") > 1 or bool(session.setup.lakehouse)
        if (declares or same_as) and not target.id.startswith("file:"):
            session.builder.declarations.append(
                Declaration(target, at=session.step_at(), same_as=same_as, declares=declares)
            )
        self._store(target, mode)

    def _store(self, target: Name, mode: Value) -> None:
        mode = (self.session.texts.of(mode) if mode else self.option("mode")).lower()
        if self.is_stream or mode == "append" or self.option("replacewhere"):
            self.session.write("stream" if self.is_stream else "insert", self.op, target)
        else:
            self.session.write("save", self.op, target, "all")
