"""The rows of a control table, as far as the input or the user tells them.

A cell is a value of JSON. One that only a run would tell is a placeholder around its column's name.
"""

from collections.abc import Mapping
from typing import Any, Final, NamedTuple

from lineage_widget.model.names import DottedName
from lineage_widget.model.partial_text import is_partial

#: A table with more rows than this holds ordinary data.
MOST_ROWS: Final = 5_000
Cells = dict[str, Any]


class Row(NamedTuple):
    cells: Cells
    #: False where it passes a filter that only a run decides, or stands for rows that are not known.
    is_sure: bool = True
    #: The values that placeholders must have for it to pass: `WHERE name = '${table}'` gives `table`.
    assumes: Mapping[str, Any] = {}


#: All that is known of a table whose rows are not.
ANY_ROW: Final = Row({}, is_sure=False)


def key_in(cells: Mapping[Any, Any], name: str) -> str | None:
    """The column's own spelling, where the row has it."""
    if name in cells:
        return name
    name = name.lower()
    return next((key for key in cells if isinstance(key, str) and key.lower() == name), None)


def is_same_table(first: str, second: str) -> bool:
    """Whether two names, of which either may be short or partly unknown, agree in their table and schema.

    >>> is_same_table("${db}.cfg.loads", "[CFG].[Loads]"), is_same_table("cfg.loads", "log.loads")
    (True, False)
    """
    (table, *holders), (other, *others) = (
        [part.lower() for part in reversed(DottedName.parse(name) or [""])] for name in (first, second)
    )
    schemas = [*holders[:1], *others[:1]]
    return table == other and (len(schemas) < 2 or schemas[0] == schemas[1] or any(map(is_partial, schemas)))
