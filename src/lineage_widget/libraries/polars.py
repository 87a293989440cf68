"""polars, eager and lazy."""

from typing import ClassVar

from lineage_widget.languages.python.contents import known_texts
from lineage_widget.languages.python.values import Call
from lineage_widget.libraries.core.tables import Table, TableLibrary
from lineage_widget.plan.frame import Frame


class DataFrame(Table):
    case_sensitive = True
    keeping = ("clone", "head", "tail", "limit", "sample", "collect", "lazy")
    keyed: ClassVar = {"drop_nulls": (0, "subset"), "unique": (0, "subset")}
    conversions: ClassVar = {"to_pandas": "pandas.DataFrame", "to_arrow": "pyarrow.table"}

    def transform(self, name: str, call: Call) -> Frame | None:
        if name == "sort":
            return self.filter_by(known_texts(call.args or call.kwargs.get("by")))
        # Here `filter` picks rows, by expressions that are not modelled.
        return self.filter_by(()) if name == "filter" else super().transform(name, call)


class Polars(TableLibrary):
    table = DataFrame
