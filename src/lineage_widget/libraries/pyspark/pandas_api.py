"""pandas on Spark, which also reads the tables and views of the Spark session."""

from lineage_widget.languages.python.values import Call, Model, Value
from lineage_widget.libraries.pandas import Pandas
from lineage_widget.libraries.pyspark.spark import Spark


class PandasOnSpark(Pandas):
    def call(self, path: str, name: str, call: Call) -> Value:
        if name not in ("read_table", "sql"):
            return super().call(path, name, call)
        rows = Spark(self.session).method("sql" if name == "sql" else "table", call)
        return rows.method("toPandas", Call()) if isinstance(rows, Model) else rows
