"""Metadata tables in CSV files and xlsx sheets. Each file gives its Sheets, which are joined once all are read."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from lineage_widget.inputs.csv_rows import likely_delimiters, read_rows
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.workbooks import as_workbook, open_workbook
from lineage_widget.model.gaps import Unread
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.tables.payload import Sheet, sheets_in, sheets_unit
from lineage_widget.readers.tables.recognise import Recognition, recognise_table
from lineage_widget.readers.tables.sheets import MOST_COLUMNS, ROLES, Grid, roles_named

#: Excel's own limit.
_MOST_ROWS = 1 << 20
_CONTROL = re.compile(r"_x00[01][0-9A-Fa-f]_")
_OPEN_QUOTE = "The row was skipped: a quote in it is never closed."
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read_csv(file: InputFile) -> Unit | None:
    """None for any other CSV file."""
    try:
        found = (recognise_table(file.stem, grid, is_named=file.named) for grid in _csv_grids(file.head, []))
        if not any(sheet or warning for sheet, warning in found):
            return None
    except Unreadable:
        if roles_named(file.stem):
            raise
        return None
    return read_sheets(file, file.stem)


def read_workbook(file: InputFile) -> Unit | None:
    """None for a workbook with no sheet of ours, and for the lock file that Excel keeps beside an open one."""
    if file.name.startswith("~$") or file.suffix == ".xls":
        cause = "an old .xls file. Save it as .xlsx" if file.suffix == ".xls" else "Excel's lock on an open workbook"
        message = f"This is {cause}."
    elif sheets_in(unit := read_sheets(file, file.stem)) or unit.warnings:
        return unit
    else:
        wanted = f"{ROLES['list'].wants}, or {ROLES['entities'].wants}"
        message = f"No sheet of the workbook has a header with the columns {wanted}."
    if file.named:
        raise Unreadable("unknown-format", message)
    return None


def read_sheets(file: InputFile, name: str, *, is_meant: bool = False) -> Unit:
    """`name` is the table's, where the file has only one."""
    sheets: list[Sheet] = []
    problems: list[Diagnostic] = []
    is_workbook = file.suffix in (".xlsx", ".xlsm")
    tables = _worksheets(file, name) if is_workbook else [(name, _csv_grids(file.text, problems), True)]
    for title, grids, is_whole in tables:
        best = Recognition()
        for grid in grids:
            # Whoever picks a workbook may well mean only some of its sheets.
            found = recognise_table(title, grid, is_meant=is_meant, is_named=file.named and is_whole)
            best = max(best, found, key=lambda own: (bool(own.sheet), bool(own.warning)))
            if best.sheet:
                sheets.append(best.sheet)
                break
        problems += [best.warning] if best.warning else []
    return sheets_unit(file.path, sheets, problems)


def _csv_grids(text: str, problems: list[Diagnostic]) -> list[Grid]:
    """The text's rows under each likely delimiter. They are read only when asked for."""
    lines = cache(lambda: text.split("\n"))

    def rows(delimiter: str) -> Grid:
        for line, cells in read_rows(text, delimiter, comments=("# ", "```")):
            if cells is None:
                unread = Unread.of("".join(lines()[line - 1 : line]))
                problems.append(Diagnostic("invalid-row", _OPEN_QUOTE, None, line, unread=unread))
            else:
                yield line, cells

    return list(map(rows, likely_delimiters(text)))


def _worksheets(file: InputFile, name: str) -> Iterator[tuple[str, list[Grid], bool]]:
    """Each sheet's name and cells, and whether it is the workbook's only one."""

    def rows(title: str) -> Grid:
        with as_workbook():
            for number, row in enumerate(islice(book[title].iter_rows(values_only=True), _MOST_ROWS), 1):
                # Excel keeps a control character as `_x000D_`, and openpyxl leaves it so.
                yield number, [_CONTROL.sub(" ", own) if isinstance(own, str) else own for own in row[:MOST_COLUMNS]]

    data = file.data
    if data.startswith(_COMPOUND_FILE):
        message = "The workbook has a password or is an old .xls file. Save it as .xlsx, without a password."
        raise Unreadable("unreadable-file", message)
    with open_workbook(data) as book:
        for sheet in book.worksheets:
            own = recognise_table(sheet.title, rows(sheet.title)).sheet
            if len(book.worksheets) == 1:
                is_unnamed = not own or bool(own.doubt) or sheet.title.rstrip("1 ").lower() == "sheet"
            else:
                is_open = not roles_named(sheet.title) and (not own or bool(own.doubt))
                is_unnamed = is_open and bool(roles_named(name) and recognise_table(name, rows(sheet.title)).sheet)
            yield name if is_unnamed else sheet.title, [rows(sheet.title)], len(book.worksheets) == 1
