"""MLflow."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel


class MLflow(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        is_udf = name == "spark_udf"
        return self.session.call_library("pyspark.sql.functions.udf", Unknown("model")) if is_udf else NOT_MODELLED
