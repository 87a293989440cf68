"""`spark.read` and `spark.readStream`."""

import re
from typing import ClassVar

from msgspec.structs import replace

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import Call, Unknown, Value
from lineage_widget.libraries.core.connections import Database
from lineage_widget.libraries.pyspark.dataframe import DataFrame
from lineage_widget.libraries.pyspark.options import FILE_FORMATS, NO_STORAGE, Options
from lineage_widget.libraries.pyspark.relation import FILE_METADATA
from lineage_widget.libraries.pyspark.schemas import field_names
from lineage_widget.plan.expressions import Expr, Item, copies

_RDD = re.compile(r"(?<![a-z])rdd|RDD")
_QUERY = re.compile(r"[\s(]*(select|with)\b", re.IGNORECASE)


class Reader(Options):
    positional: ClassVar = {
        "load": ("format", "schema"),
        "csv": ("schema",),
        "json": ("schema",),
        "xml": ("rowTag", "schema"),
    }

    def method(self, name: str, call: Call) -> Value:
        reader, session = replace(self, options=self.options_after(name, call)), self.session
        if name in ("table", "changes"):
            op: int | None = session.catalog.read_table(call.get(0, "tableName"))
        elif name == "synapsesql":
            op = reader._read_warehouse(session.texts.of(call.get(0)))
        elif name == "jdbc":
            op = reader._load_table(url=call.get(0, "url"), dbtable=call.get(1, "table"))
        elif name == "mssql":
            op = reader._load_table(dbtable=call.get(0))
        elif name == "load" or name in FILE_FORMATS:
            paths = call.args if name == "parquet" and call.args else call.get(0, "path", "paths")
            op = reader._load([path for path in leaves(paths or reader.options.get("path")) if path is not None])
        else:
            return reader
        return DataFrame.of(session, op)

    def _read_warehouse(self, text: str) -> int | None:
        if not _QUERY.match(text):
            return self.session.catalog.read_table(text)
        name = next((self.option(key) for key in self.options if "databasename" in key), "")
        return Database(self.session, "sqlserver", name).run(text)

    def _load_table(self, **options: Value) -> int | None:
        return replace(self, options={**self.options, **options, "table": None})._load([])

    def _load(self, paths: list[Value]) -> int | None:
        session = self.session
        if _QUERY.match(query := self.option("query", "dbtable")):
            is_subquery = query.lstrip().startswith("(") and not self.option("query")
            return self.database.run(f"SELECT * FROM {query}" if is_subquery else query)
        if self.format in NO_STORAGE:
            return None
        unknowns = [path for path in paths if isinstance(path, Unknown)]
        if rdds := tuple(path for path in unknowns if _RDD.search(f"{path.path} {path.label}")):
            return session.steps.gap(ops_in(rdds), "Rows are parsed from an RDD")
        names = list(map(self.name_at, paths)) or self.outside_names()
        frame, *others = [session.frame(session.steps.read(name)) for name in names]
        frame = frame.union(*others, by_name=True) if others else frame
        if columns := field_names(self.options.get("schema")):
            frame = frame.select(*copies(columns), Item(FILE_METADATA, Expr(FILE_METADATA), hidden=True))
        return frame.op
