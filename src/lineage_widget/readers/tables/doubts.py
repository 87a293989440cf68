"""Settle the lists that may be data, by whether they speak of the tables that the rest of the input has."""

from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.model.names import table_id
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.unit import Sheet, Unit
from lineage_widget.readers.tables.recognise import skipped
from lineage_widget.readers.tables.sheets import SIDES, position


def table_names(sheet: Sheet) -> list[list[str]]:
    """For each row, the tables that it names."""
    places = [at for one in (*SIDES, "target_name") if (at := position(sheet.header, one)) is not None]
    return [[table_id(one) for at in places if at < len(cells) and (one := cells[at])] for _, cells in sheet.rows]


def settled(unit: Unit, known: Iterable[str]) -> Unit:
    """The Unit without doubtful Sheets. `known` has the names of the other inputs' tables."""
    last_parts = {name.lower().rpartition(".")[2] for name in known}
    sheets, warnings = [], []
    for sheet in unit.sheets:
        rows = table_names(sheet) if sheet.doubt else []
        touching = sum(any(name.rpartition(".")[2] in last_parts for name in row) for row in rows)
        if not sheet.doubt or (touching and 2 * touching >= len(rows)):
            sheets.append(sheet)
        elif sheet.is_likely and not last_parts:
            sheets.append(sheet)
            message = f"{sheet.name} was taken for a list of tables, though {sheet.doubt}"
            warnings.append(Diagnostic("guessed-columns", message, None, sheet.line))
        else:
            warnings.append(skipped(sheet.name, sheet.doubt, sheet.line))
    return replace(unit, sheets=tuple(sheets), warnings=(*unit.warnings, *warnings))
