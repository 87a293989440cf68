"""The `deltalake` package: Delta tables without Spark, whose rows are Arrow's."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import sheet_of
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject
from lineage_widget.libraries.core.tables import PATH_KEYWORDS
from lineage_widget.libraries.delta import DeltaTable
from lineage_widget.libraries.pyarrow import ArrowTable, write
from lineage_widget.libraries.pyspark.columns import camel_case
from lineage_widget.libraries.pyspark.merge import Merge
from lineage_widget.libraries.pyspark.relation import Relation

#: They tell of a table, look after it, or choose one of its versions.
UPKEEP = words(
    """version schema metadata protocol history files file_uris partitions get_add_actions vacuum optimize compact
    z_order restore repair create_checkpoint cleanup_metadata update_incremental load_as_version load_with_datetime"""
)


class _Table(LibraryObject):
    path: Value

    def text(self) -> str:
        return self.session.texts.of(self.path)

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.session.read_file(self.path),)

    def attribute(self, name: str) -> Value:
        return self if name == "optimize" else Unknown(name)

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        table = session.catalog.file(self.path)
        if name in ("to_pandas", "to_pyarrow_table", "to_pyarrow_dataset"):
            rows = ArrowTable.of(Sheet.of(session, session.steps.read(table)))
            rows = rows.of(sheet_of(session, rows.scanned(call.get(1, "columns"), call.kwargs)))
            return rows.run(name) if name == "to_pandas" else rows
        if name == "merge":
            source = Relation.of(session, sheet_of(session, call.get(0, "source")).frame().op)
            own, other = (
                session.texts.of(call.get(at, key) or "") for at, key in ((3, "target_alias"), (2, "source_alias"))
            )
            return _Merge(Merge.start(table, own, source.alias(other), call.get(1, "predicate")))
        if name in UPKEEP:
            return Unknown(name)
        if name == "update":
            constants = call.get(1, "new_values")
            values: Value = dict.fromkeys(constants, "NULL") if isinstance(constants, dict) else call.get(0, "updates")
            call = Call([call.get(2, "predicate"), values])
        return DeltaTable(session, table).method(name, Call(call.values()))


class _Merge(Model):
    clauses: Merge

    def method(self, name: str, call: Call) -> Value:
        has_values = name.endswith(("_update", "_insert"))
        given = Call([call.get(int(has_values), "predicate"), call.get(0, "updates") if has_values else None])
        result = self.clauses.method(camel_case(name), given)
        return self if result is self.clauses else result


class DeltaLake(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        target = call.get(0, *PATH_KEYWORDS)
        if name == "write_deltalake":
            return write(self.session, call.get(1, "data"), target, call.kwargs.get("mode"))
        return _Table(self.session, target) if name == "DeltaTable" or path.endswith("Table.create") else NOT_MODELLED
