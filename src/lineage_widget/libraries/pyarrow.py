"""pyarrow, and deltalake, whose tables are Arrow's."""

from typing import ClassVar

from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.tables import PATH_KEYWORDS, Table, TableLibrary


class ArrowTable(Table):
    case_sensitive = True
    keeping = ("filter", "head", "to_table", "to_pyarrow_table", "to_pyarrow_dataset")
    conversions: ClassVar = {"to_pandas": "pandas.DataFrame"}


class PyArrow(TableLibrary):
    table = ArrowTable

    def call(self, path: str, name: str, call: Call) -> Value:
        if name == "write_deltalake":
            target, rows = call.get(0, *PATH_KEYWORDS), call.get(1, "data")
        elif name in ("write_table", "write_to_dataset"):
            target, rows = call.get(1, "where", "root_path"), call.get(0)
        else:
            return super().call(path, "read_delta" if name == "DeltaTable" else name, call)
        return self.from_value(rows).write("write_delta", Call([target], call.kwargs))
