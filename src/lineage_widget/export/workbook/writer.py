"""Lay the rows out as sheets, within Excel's limits. Text stays text, whatever it starts with."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap
from typing import Any, Final

from msgspec import Struct
from msgspec.structs import astuple

from lineage_widget.exchange.checksum import BLANK, with_checksum
from lineage_widget.exchange.workbook import records
from lineage_widget.exchange.workbook.cells import escaped
from lineage_widget.export.caveats import gaps_shown
from lineage_widget.export.export import Export
from lineage_widget.export.workbook import content
from lineage_widget.queries.gaps import Gap, gap_rows

#: Under the header.
MOST_ROWS: Final = (1 << 20) - 1
#: In UTF-16 units.
MOST_CHARACTERS: Final = 32_767
_CUT: Final = "… [cut]"
_WIDEST: Final = 60
#: In points.
_LINE_HEIGHT: Final = 15
_MOST_LINES: Final = 12
#: A spreadsheet takes text that starts so for a formula or an error, at the latest when the cell is edited.
_SIGNS: Final = ("=", "+", "-", "@", "#")


def write_workbook(export: Export) -> bytes:
    graph, book = export.graph, _Book()
    gaps = gap_rows(graph, [*gaps_shown(*export.shown), *(graph.warnings if export.focus else ())])
    book.add(records.MAPPING, records.MappingRow, content.mapping_rows(export))
    book.add(records.ORIGINS, records.OriginRow, content.origin_rows(export))
    book.add(records.DICTIONARY, records.DictionaryRow, content.dictionary_rows(graph))
    book.add(records.GAPS, Gap, gaps, is_prose=True)
    book.add(records.ABOUT, records.AboutRow, [*content.about_rows(export), *book.notes()], is_prose=True)
    return book.saved()


class _Book:
    def __init__(self) -> None:
        from openpyxl import Workbook

        self.book = Workbook(write_only=True)
        self.book.properties.creator = "lineage-widget"
        self.cut: Counter[str] = Counter()
        self.continued: list[str] = []
        self.has_escapes = False

    def add(self, name: str, kind: type[Struct], found: Iterable[Struct], *, is_prose: bool = False) -> None:
        titles = list(map(records.title_of, kind.__struct_fields__))
        rows = [[self._fitted(name, value) for value in astuple(record)] for record in found]
        self.continued += [name] * (len(rows) > MOST_ROWS)
        for number, start in enumerate(range(0, len(rows) or 1, MOST_ROWS), 1):
            self._sheet(f"{name} {number}" if start else name, titles, rows[start : start + MOST_ROWS], is_prose)

    def notes(self) -> Iterator[records.AboutRow]:
        for name in self.continued:
            yield records.AboutRow("Continued", f"{name} has more rows than a sheet holds, and goes on in {name} 2.")
        for name, count in self.cut.items():
            limit = f"Excel's {MOST_CHARACTERS:,} characters"
            yield records.AboutRow("Cut", f"In {name}, {count:,} of the cells had more than {limit}, and end in {_CUT}")
        if self.has_escapes:
            yield records.AboutRow("Control characters", "They are kept in Excel's own spelling, and may not show.")

    def saved(self) -> bytes:
        stream = io.BytesIO()
        self.book.save(stream)
        # A spreadsheet program drops the comment when it saves, and so the workbook then counts as edited.
        with zipfile.ZipFile(stream, "a") as archive:
            archive.comment = BLANK.encode()
        return with_checksum(stream.getvalue())

    def _fitted(self, sheet: str, value: str | int | None) -> str | int | None:
        if not isinstance(value, str):
            return value
        text = escaped(value)
        self.has_escapes |= "_x00" in text.replace("_x005F_x", "")
        if len(text) * 2 > MOST_CHARACTERS and len(units := text.encode("utf-16-le")) > MOST_CHARACTERS * 2:
            self.cut[sheet] += 1
            return units[: (MOST_CHARACTERS - len(_CUT)) * 2].decode("utf-16-le", "ignore") + _CUT
        return text or None

    def _sheet(self, name: str, titles: Sequence[str], rows: Sequence[Sequence[Any]], is_prose: bool) -> None:
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.styles import Alignment, Font, PatternFill
        from openpyxl.utils import get_column_letter

        sheet, wrapped = self.book.create_sheet(name), Alignment(wrap_text=True, vertical="top")
        widths = [_width(title, (row[at] for row in rows)) for at, title in enumerate(titles)]
        for number, width in enumerate(widths, 1):
            sheet.column_dimensions[get_column_letter(number)].width = width
        for number, row in enumerate(rows if is_prose else (), 2):  # LibreOffice does not fit a row to its text.
            lines = (len(wrap(str(value), width * 5 // 6)) for value, width in zip(row, widths, strict=True))
            sheet.row_dimensions[number].height = _LINE_HEIGHT * min(max(lines), _MOST_LINES) + 3
        sheet.freeze_panes = "A2"
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(titles))}{len(rows) + 1}"
        sheet.print_title_rows = "1:1"
        sheet.page_setup.orientation = "landscape"

        def cell(value: Any, **styles: object) -> Any:
            is_signed = isinstance(value, str) and value.lstrip().startswith(_SIGNS)
            if not (styles or is_signed):
                return value
            own = WriteOnlyCell(sheet, value)
            for key, style in (styles | ({"data_type": "s", "quotePrefix": True} if is_signed else {})).items():
                setattr(own, key, style)
            return own

        font, fill = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor="DDE3EA")
        sheet.append([cell(title, font=font, fill=fill) for title in titles])
        for row in rows:
            sheet.append([cell(value, alignment=wrapped) for value in row] if is_prose else list(map(cell, row)))


def _width(title: str, values: Iterable[object]) -> int:
    """In characters: the values fit but for a few long ones, and the title beside its filter button."""
    lengths = sorted(len(str(value)) for value in values if value is not None)
    usual = max(lengths[len(lengths) * 49 // 50], min(lengths[-1], _WIDEST // 2)) if lengths else 0
    return min(_WIDEST, max(len(title) + 4, usual + 2))
