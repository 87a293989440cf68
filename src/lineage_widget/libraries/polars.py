"""polars, eager and lazy."""

from typing import ClassVar

from lineage_widget.libraries.core.tables import Table, TableLibrary


class DataFrame(Table):
    case_sensitive = True
    # Here `filter` picks rows.
    keeping = ("clone", "head", "tail", "limit", "sample", "sort", "filter", "drop_nulls", "unique", "collect", "lazy")
    conversions: ClassVar = {"to_pandas": "pandas.DataFrame", "to_arrow": "pyarrow.table"}


class Polars(TableLibrary):
    table = DataFrame
