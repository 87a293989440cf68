"""What `from_tables` is given, other than paths, as Units that hold Sheets."""

from lineage_widget.model.errors import LineageError
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.tables.payload import Sheet, sheets_unit
from lineage_widget.readers.tables.recognise import recognise_table
from lineage_widget.readers.tables.sheets import ROLES, Grid, plain, rows_of


def grid_unit(name: str, grid: Grid, *, is_alone: bool = False) -> Unit:
    """A frame or database table. One that `is_alone` may be any two columns: source, then target."""
    file = f"<{name}>"
    sheet, warning = recognise_table(name, grid, is_meant=True)
    if sheet:
        return sheets_unit(file, [sheet], [warning])
    if not is_alone:
        return sheets_unit(file, [], [warning or unknown_table(name)])
    (_, header), *rows = list(rows_of(grid)) or [(1, ())]
    names = [str(title) for title in header]
    # People disagree on which end a parent is.
    if warning or len(names) != 2 or {"parent", "child"} & set(map(plain, names)):
        raise LineageError(f"The table needs the columns source and target, but has {', '.join(names) or 'none'}.")
    message = f"'{names[0]}' was taken as the source and '{names[1]}' as the target. To confirm it, name them so."
    sheet = Sheet("list", name, ("source", "target"), tuple(rows))
    return sheets_unit(file, [sheet], [Diagnostic("guessed-columns", message, None, 1)])


def unknown_table(name: str) -> Diagnostic:
    titles = ", ".join(role.title for role in ROLES.values())
    return Diagnostic("unknown-format", f"{name} was skipped: neither its name nor its columns fit one of {titles}.")
