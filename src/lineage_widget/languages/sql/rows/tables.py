"""Ask for the rows of a control table, and for those of a query over control tables."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from typing import Any

from lineage_widget.inputs.control_rows import given_rows
from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.rows.evaluate import Evaluator, is_statistic
from lineage_widget.model.known_rows import Row
from lineage_widget.plan.unit import UnitBuilder

#: Any kind of file may fill a table, so the search stands above the readers. It is a project index, which keeps the
#: cache right: whoever has asked is read again once the answer changes. The cache holds only the answer's digest.
_FINDER = "lineage_widget.reading.control_tables.finder"


def rows_of(file: InputFile, table: str) -> list[Row] | None:
    """Those that the user gives, or else those that the input puts into the table or file of this id."""
    if (given := given_rows(file.settings.params, table)) is not None:
        return list(map(Row, given))
    rows: list[Row] | None = file.shared(import_module(_FINDER).find_rows, table, with_params=True)
    return rows


def query_rows(
    file: InputFile, builder: UnitBuilder, op: int, given: Mapping[str, Any] | None = None
) -> list[Row] | None:
    """The rows of an operator. `given` has the values of placeholders, by lower-cased label."""
    if builder.rows.is_filling or is_statistic(builder, op):
        return None
    return Evaluator(builder, partial(rows_of, file), given).rows(op)
