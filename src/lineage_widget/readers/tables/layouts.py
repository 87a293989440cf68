"""How people lay out a source-to-target sheet, brought back to one header and rows that each stand alone."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from lineage_widget.readers.tables.sheets import SIDES, Cells, Row, meaning_of, plain, position

_PLACE = ("_database", "_schema", "")


def whole_header(cells: Cells, above: Cells) -> tuple[str, ...]:
    """The header with `Source` or `Target` in front of each name that leaves its side to the layout.

    >>> whole_header(("Table", "Field", "Table", "Field"), ("Source", None, "Target", None))
    ('Source Table', 'Source Field', 'Target Table', 'Target Field')
    >>> whole_header(("Source Table", "Field", "Target Table", "Field"), ())
    ('Source Table', 'Source Field', 'Target Table', 'Target Field')
    """
    header = [cell or "" for cell in cells]
    band = [_side(cell) for cell in above]
    has_band = set(band) >= set(SIDES)
    counts = Counter(map(plain, header))
    side = None
    for at, name in enumerate(header):
        if has_band:  # A merged cell holds its text in the first of its columns.
            side = band[at] if at < len(above) and above[at] else side
        elif meaning := meaning_of(name):
            side = meaning.partition("_")[0]
        is_open = name and not meaning_of(name) and (has_band or counts[plain(name)] > 1)
        if side and is_open and meaning_of(sided := f"{side.title()} {name}"):
            header[at] = sided
    # A data dictionary describes a table's columns, and says where each comes from.
    if position(header, "source_column") is not None and position(header, "target_column") is None:
        for at, name in enumerate(header):
            meaning = meaning_of(f"Target {name}") if plain(name) not in ("", "name", "model", "file") else None
            if meaning and position(header, meaning) is None:
                header[at] = f"Target {name}"
    return tuple(header)


def add_titled_tables(header: tuple[str, ...], titles: Sequence[Row]) -> tuple[str, ...]:
    """The header, and a column for each table that only a title such as `Target Table: sales` names."""
    if None in (position(header, "source_column"), position(header, "target_column")):
        return header
    named = {meaning: name for _, cells in titles for meaning, (name, _) in _title_values(cells).items()}
    return (*header, *(name for meaning, name in named.items() if position(header, meaning) is None))


def standalone_rows(header: Sequence[str], width: int, titles: Sequence[Row], rows: Iterable[Row]) -> Iterator[Row]:
    """The rows of a sheet of columns, without headings. From `width` on, each has what the latest titles say."""
    said = {meaning: value for _, cells in titles for meaning, (_, value) in _title_values(cells).items()}
    added = [meaning_of(name) or "" for name in header[width:]]
    for number, cells in rows:
        if added and (title := _title_values(cells)):
            said |= {meaning: value for meaning, (_, value) in title.items()}
        elif sum(map(bool, cells)) > 1:
            yield number, (*(*cells, *[None] * width)[:width], *map(said.get, added))


def fill_down(header: Sequence[str], rows: Sequence[Row]) -> tuple[list[Row], int | None]:
    """The rows where a table is written once for all of its columns, as merged cells are, and the first such row.

    A sheet that repeats a table's name from one row to the next means a blank where it has one.
    """
    filled, first = [list(cells) for _, cells in rows], list[int]()
    for side in SIDES:
        table, column = position(header, side), position(header, f"{side}_column")
        if table is None or column is None or _repeats(rows, table):
            continue
        blank = [at for at, cells in enumerate(filled) if (cells[column] or "").isidentifier() and not cells[table]]
        places = [at for part in _PLACE if (at := position(header, side + part)) is not None and not _repeats(rows, at)]
        latest: dict[int, str | None] = {}
        open_rows = set(blank)
        for index, cells in enumerate(filled) if blank else ():
            if cells[table] or (index in open_rows and latest):
                first += [] if cells[table] else [rows[index][0]]
                for at in places:
                    cells[at] = latest[at] = cells[at] or latest.get(at)
    return [(number, tuple(cells)) for (number, _), cells in zip(rows, filled, strict=True)], min(first, default=None)


def _repeats(rows: Sequence[Row], at: int) -> bool:
    return any(name and len(list(run)) > 1 for name, run in groupby(cells[at] for _, cells in rows))


def _side(text: str | None) -> str | None:
    """`Source` and `Target (warehouse)` head a side's columns."""
    words = (text or "").replace("_", " ").split()
    return next((side for side, names in SIDES.items() if words and plain(words[0]) in names), None)


def _title_values(cells: Cells) -> dict[str, tuple[str, str]]:
    """What a row of labels and values says of the tables: by meaning, a column's name and the value."""
    parts = [part.strip() for cell in cells if cell for part in cell.split(":", 1) if part.strip()]
    found = {}
    for label, value in zip(parts[::2], parts[1::2], strict=True) if len(parts) % 2 == 0 else ():
        name = f"Target {label}" if plain(label) in ("table", "tablename") else label
        meaning = meaning_of(name)
        if meaning and not meaning.endswith("_column") and not _side(name.split()[-1]) and not meaning_of(value):
            found[meaning] = name, value
    return found if found.keys() & SIDES.keys() or len(parts) == 2 else {}
