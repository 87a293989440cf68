"""The metadata tables of one file. Their ids point into other tables, so they are read once all files are."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.model.records import Diagnostic, Source
from lineage_widget.plan.payload import Payload, Scrub
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.tables.sheets import Row
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import is_secret_name, is_secret_property, may_be_secret

FORMAT = "metadata-table"


class Sheet(Struct, frozen=True):
    """One metadata table."""

    role: str
    name: str
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    #: Why it may be data, where only the other inputs can tell, and the header's row.
    doubt: str = ""
    line: int | None = None
    #: In spite of that, it is read where nothing else has lineage.
    is_likely: bool = False


class Sheets(Payload, frozen=True):
    sheets: tuple[Sheet, ...]

    def scrub(self, hide: Scrub) -> "Sheets":
        return Sheets(tuple(_scrub(sheet, hide) for sheet in self.sheets))


def sheets_unit(file: str, sheets: Iterable[Sheet], warnings: Iterable[Diagnostic | None]) -> Unit:
    distinct = tuple(dict.fromkeys(filter(None, warnings)))
    return Unit(Source(file, FORMAT), warnings=distinct, payload=Sheets(tuple(sheets)))


def sheets_in(unit: Unit) -> tuple[Sheet, ...]:
    return payload.sheets if (payload := unit.payload_of(Sheets)) else ()


def _scrub(sheet: Sheet, hide: Scrub) -> Sheet:
    """A column with a secret's name is emptied. A row that names a secret may hold its value or its formula."""
    blank = {at for at, name in enumerate(sheet.header) if is_secret_property(name)}
    values = {at for at, name in enumerate(sheet.header) if name.lower().endswith("value")}

    def clean(at: int, cell: str | None, is_secret: bool) -> str | None:
        if at in blank or not cell:
            return None
        return HIDDEN if is_secret and at in values and may_be_secret(cell) else hide.text(cell, is_secret)

    rows = []
    for number, cells in sheet.rows:
        is_secret = any(cell and is_secret_name(cell) for cell in cells)
        rows.append((number, tuple([clean(at, cell, is_secret) for at, cell in enumerate(cells)])))
    return replace(sheet, header=tuple(map(hide.text, sheet.header)), rows=tuple(rows), doubt=hide.text(sheet.doubt))
