"""`spark.read` and `spark.readStream`."""

import re
from typing import ClassVar

from msgspec.structs import replace

from lineage_widget.languages.python.contents import leaves, path_in
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import Call, Unknown, Value
from lineage_widget.libraries.core.connections import Database, is_statement
from lineage_widget.libraries.core.data_files import csv_header, declare_columns
from lineage_widget.libraries.pyspark.connectors import Connector, name_at
from lineage_widget.libraries.pyspark.dataframe import DataFrame
from lineage_widget.libraries.pyspark.options import FILE_FORMATS, NO_STORAGE, Options
from lineage_widget.libraries.pyspark.rdd import Rdd
from lineage_widget.libraries.pyspark.relation import FILE_METADATA, Relation
from lineage_widget.libraries.pyspark.schemas import field_names
from lineage_widget.plan.expressions import Expr, Item, copies

_RDD = re.compile(r"(?<![a-z])rdd|RDD")
#: With one of these options, the first line may not give the names as it stands.
_RESHAPING = (
    "schema",
    "comment",
    "quote",
    "skiprows",
    "linesep",
    "ignoreleadingwhitespace",
    "ignoretrailingwhitespace",
    "rescueddatacolumn",
)
#: The methods that give the reader back.
SETTINGS = ("format", "name", "option", "options", "schema")


class Reader(Options):
    positional: ClassVar = {
        "load": ("format", "schema"),
        "csv": ("schema",),
        "json": ("schema",),
        "xml": ("rowTag", "schema"),
    }

    def method(self, name: str, call: Call) -> Value:
        reader, session = replace(self, options=self.options_after(name, call)), self.session
        if name in SETTINGS:
            return reader
        if name in ("table", "changes"):
            return DataFrame.of(session, session.catalog.read_table(call.get(0, "tableName")))
        if name == "synapsesql":
            return DataFrame.of(session, reader._read_warehouse(session.texts.of(call.get(0))))
        if name in ("jdbc", "mssql"):
            table = call.get(int(name == "jdbc"), "table")
            own = {"format": name, "url": call.get(0, "url") if name == "jdbc" else None, "dbtable": table}
            reader = replace(
                reader, options={**reader.options, **own, "table": None, "column": None, "predicates": None}
            )
            return DataFrame(reader._load([]).where(*leaves(call.get(6, "predicates"))))
        if name == "load" or name in FILE_FORMATS:
            paths = call.args if name == "parquet" and call.args else call.get(0, "path", "paths")
            reader = reader if name == "load" else replace(reader, options={**reader.options, "format": name})
            return DataFrame(reader._load([path for path in leaves(paths or reader.options.get("path")) if path]))
        why = f"The reader's method {name!r} is not understood"
        return DataFrame.of(session, session.steps.gap(ops_in(call.values()), why, f"DataFrameReader.{name}"))

    def _read_warehouse(self, text: str) -> int | None:
        if not is_statement(text):
            return self.session.catalog.read_table(text)
        name = next((self.option(key) for key in self.options if "databasename" in key), "")
        return Database(self.session, "sqlserver", name).run(text)

    def _load(self, paths: list[Value]) -> Relation:
        session, connector = self.session, Connector(self, paths[0] if paths else None)
        if self.format in NO_STORAGE:
            return Relation.of_constants(session, ["timestamp", "value"])
        if rdds := [path for path in paths if _is_rdd(path)]:
            return Relation.of(session, session.steps.gap(ops_in(rdds), "Rows are parsed from an RDD", "RDD"))
        if connector.applies:
            rows = connector.read()
        elif connector.is_unknown and not paths:
            why = f"The format {self.format!r} is not understood"
            return Relation.of(session, session.steps.gap((), why, f"format {self.format}"))
        else:
            first, *others = (
                session.frame(session.steps.read(name_at(self, path))) for path in paths or [Unknown("path")]
            )
            rows = Relation.of(session, (first.union(*others, by_name=True) if others else first).op)
        if columns := field_names(self.options.get("schema")) or self._header(paths):
            listed = rows.frame.select(*copies(columns), Item(FILE_METADATA, Expr(FILE_METADATA), hidden=True))
            rows = Relation.of(session, listed.op)
        elif self.format.endswith("csv") and self.options.get("schema") is None:
            rows = replace(rows, is_headerless=self.option("header").lower() in ("", "false"))
        return connector.with_doubts(rows)

    def _header(self, paths: list[Value]) -> list[str]:
        """The columns of a CSV file that lies in the input."""
        is_plain = self.format.endswith("csv") and self.options.keys().isdisjoint(_RESHAPING)
        if not (
            is_plain and self.option("header").lower() == "true" and len(paths) == 1 and (text := path_in(paths[0]))
        ):
            return []
        name = name_at(self, paths[0])
        cells = csv_header(self.session, text, name, self.option("sep", "delimiter").replace("\\t", "\t") or ",") or []
        names = [cell or f"_c{at}" for at, cell in enumerate(cells)]
        if not names or len({own.lower() for own in names}) < len(names):
            return []
        declare_columns(self.session, name, dict.fromkeys(names))
        return names


def _is_rdd(path: Value) -> bool:
    return isinstance(path, Rdd) or (isinstance(path, Unknown) and bool(_RDD.search(f"{path.path} {path.label}")))
