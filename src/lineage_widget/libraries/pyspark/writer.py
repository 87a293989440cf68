"""`df.write`, `df.writeTo` and `df.writeStream`."""

from typing import ClassVar

from msgspec.structs import replace

from lineage_widget.languages.python.contents import is_known
from lineage_widget.languages.python.values import Call, Model, Unknown, Value
from lineage_widget.libraries.core.connections import as_database
from lineage_widget.libraries.pyspark.options import FILE_FORMATS, NO_STORAGE, Options
from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Align, Scan
from lineage_widget.plan.unit import Declaration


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
                table = call.get(1, "table") if name == "jdbc" else call.get(0)
                writer._store(as_database(session, call.get(0, "url")).table(table), call.get(2))
            case _ if name in ("save", "start", *FILE_FORMATS):
                writer._save(call.get(0, "path") or writer.options.get("path"))
            case _ if name != "foreach":
                return writer
        return Unknown("query")

    def _save(self, path: Value) -> None:
        if self.format == "memory":
            self.session.catalog.create_view(self.option("queryname"), self.op)
        elif self.format in NO_STORAGE:
            self.session.steps.show(self.op)
        else:
            self._store(self.outside_names()[0] if path is None else self.name_at(path))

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
