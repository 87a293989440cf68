"""What `from_tables` is given, other than paths, as Units that hold Sheets."""

from typing import Any

from lineage_widget.model.errors import LineageError
from lineage_widget.model.records import Diagnostic, Source
from lineage_widget.plan.unit import Sheet, Unit
from lineage_widget.readers.tables.files import FORMAT
from lineage_widget.readers.tables.recognise import recognised
from lineage_widget.readers.tables.sheets import ROLES, Grid, plain, rows_of


def grid_unit(name: str, grid: Grid, *, is_alone: bool = False) -> Unit:
    """A frame or database table. One that `is_alone` may be any two columns: source, then target."""
    source = Source(f"<{name}>", FORMAT)
    sheet, warning = recognised(name, grid, is_meant=True)
    if sheet:
        return Unit(source, warnings=(warning,) if warning else (), sheets=(sheet,))
    if not is_alone:
        return Unit(source, warnings=(warning or unknown_table(name),))
    (_, header), *rows = list(rows_of(grid)) or [(1, ())]
    names = [str(one) for one in header]
    if (
        warning or len(names) != 2 or {"parent", "child"} & set(map(plain, names))
    ):  # People disagree on which end a parent is.
        raise LineageError(f"The table needs the columns source and target, but has {', '.join(names) or 'none'}.")
    message = f"'{names[0]}' was taken as the source and '{names[1]}' as the target. To confirm it, name them so."
    sheet = Sheet("list", name, ("source", "target"), tuple(rows))
    return Unit(source, warnings=(Diagnostic("guessed-columns", message, None, 1),), sheets=(sheet,))


def unknown_table(name: Any) -> Diagnostic:
    titles = ", ".join(one.title for one in ROLES.values())
    return Diagnostic("unknown-format", f"{name} was skipped: neither its name nor its columns fit one of {titles}.")
