"""The clients of Databricks' feature store."""

from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.pyspark.dataframe import DataFrame, as_relation


class FeatureStore(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        if not path.endswith(f"Client().{name}") or name not in ("read_table", "create_table", "write_table"):
            return NOT_MODELLED
        session, table = self.session, call.get(0, "name")
        if name == "read_table":
            return DataFrame.of(session, session.catalog.read_table(table))
        if ops_in(rows := call.get(1 if name == "write_table" else 2, "df")):
            kind = "merge" if name == "write_table" else "save"
            session.steps.write(kind, as_relation(session, rows).op, session.catalog.table(table))
        return Unknown(name)
