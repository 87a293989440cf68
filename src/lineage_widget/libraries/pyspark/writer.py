"""`df.write`, `df.writeTo` and `df.writeStream`."""

from typing import ClassVar

from msgspec.structs import replace

from lineage_widget.languages.python.contents import is_known, leaves, path_in
from lineage_widget.languages.python.values import Call, Model, Unknown, Value
from lineage_widget.libraries.pyspark.connectors import Connector, name_at
from lineage_widget.libraries.pyspark.options import FILE_FORMATS, HARMLESS, NO_STORAGE, Options
from lineage_widget.libraries.pyspark.rdd import run_on_each
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.model.gaps import Unread
from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Align, Scan
from lineage_widget.plan.unit import Declaration

#: The methods that give the writer back. None of them changes what is written.
SETTINGS = (
    "bucketBy", "clusterBy", "format", "mode", "option", "options", "outputMode", "partitionBy", "partitionedBy",
    "queryName", "sortBy", "tableProperty", "trigger", "using",
)  # fmt: skip


class Writer(Options):
    op: int
    #: For a stream: the DataFrame that `foreachBatch` hands to its function.
    batch: Model | None
    positional: ClassVar = {
        **dict.fromkeys(FILE_FORMATS - {"text", "xml"}, ("mode",)),
        **dict.fromkeys(("save", "saveAsTable"), ("format", "mode")),
        "start": ("format", "outputMode", "partitionBy", "queryName"),
        "xml": ("rowTag", "mode"),
    }

    def method(self, name: str, call: Call) -> Value:
        session, writer = self.session, replace(self, options=self.options_after(name, call))
        match name:
            case _ if name in SETTINGS:
                return writer
            case "foreach":
                run_on_each(Relation.of(session, self.op), call.get(0, "f"), "DataStreamWriter.foreach")
            case "foreachBatch":
                session.invoke(call.get(0, "func"), self.batch, Unknown("batch_id", is_named=True))
            case "saveAsTable" | "toTable" | "table" | "synapsesql":
                writer._save_table(call.get(0, "name", "tableName"))
            case "create" | "replace" | "createOrReplace":
                writer._save_table(self.options.get("name"), "overwrite")
            case "append" | "overwrite" | "overwritePartitions":
                writer._save_table(self.options.get("name"), "append")
            case "insertInto":
                target = session.catalog.table(call.get(0, "tableName"))
                shape = session.builder.add(Scan(target, is_read=False))
                session.steps.write("insert", session.builder.add(Align(self.op, shape, at=session.steps.at())), target)
            case "jdbc" | "mssql":
                own = {"format": name, "dbtable": call.get(int(name == "jdbc"), "table"), "table": None}
                own |= (
                    {"url": call.get(0, "url"), "mode": call.get(2) or writer.option("mode")} if name == "jdbc" else {}
                )
                replace(writer, options={**writer.options, **own})._save(None)
            case _ if name in ("save", "start", *FILE_FORMATS):
                own = {"format": name} if name in FILE_FORMATS else {}
                replace(writer, options={**writer.options, **own})._save(
                    call.get(0, "path") or writer.options.get("path")
                )
            case _:
                writer._lose(f"The writer's method {name!r}", f"DataFrameWriter.{name}", call.args)
        return Unknown("query")

    def _save(self, path: Value) -> None:
        session, connector = self.session, Connector(self, path)
        rows = Relation.of(session, self.op)
        if self.format == "memory":
            session.catalog.create_view(self.option("queryname"), self.op)
        elif self.format in NO_STORAGE:
            session.steps.show(self.op)
        elif connector.applies:
            rows = connector.before_write(rows, appends=self.option("mode").lower() == "append")
            replace(self, op=connector.with_doubts(rows).op)._store(connector.target())
            connector.after_write()
        elif connector.is_unknown and path is None:
            self._lose(f"The format {self.format!r}", f"format {self.format}")
        else:
            replace(self, op=connector.with_doubts(rows).op)._store(name_at(self, path or Unknown("path")))

    def _lose(self, what: str, subject: str, given: Value = None) -> None:
        """The rows go to a place that only some argument or option names."""
        options = [value for name, value in self.options.items() if name not in HARMLESS]
        unread = Unread.of(" ".join(map(path_in, leaves([given, options]))))
        self.session.steps.escape([self.op], f"{what} is not understood", subject, unread=unread)

    def _save_table(self, name: Value, mode: Value = None) -> None:
        session, path = self.session, self.option("path")
        target = session.catalog.table(name)
        same_as = (session.catalog.file(path).id,) if path and is_known(path) else ()
        # A shorter name may yet turn out to be a table that another file declares in full.
        declares = target.id.count(".") > 1 or bool(session.setup.default_store)
        if (declares or same_as) and not target.id.startswith("file:"):
            declaration = Declaration(target, at=session.steps.at(), same_as=same_as, declares=declares)
            session.builder.declarations.append(declaration)
        self._store(target, mode)

    def _store(self, target: Name, mode: Value = None) -> None:
        mode = (self.session.texts.of(mode) if mode else self.option("mode")).lower()
        if self.batch or mode == "append" or self.option("replacewhere"):
            self.session.steps.write("stream" if self.batch else "insert", self.op, target)
        else:
            self.session.steps.write("save", self.op, target, "all")
