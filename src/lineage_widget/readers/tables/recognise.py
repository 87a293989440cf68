"""From a grid of cells to a Sheet: where its header is, and which table that shows it to be."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.model.gaps import Unread
from lineage_widget.model.records import Diagnostic
from lineage_widget.readers.tables.layouts import add_titled_tables, fill_down, standalone_rows, whole_header
from lineage_widget.readers.tables.lookalikes import Verdict, judge_list, names_tables
from lineage_widget.readers.tables.payload import Sheet
from lineage_widget.readers.tables.sheets import (
    MOST_COLUMNS,
    ROLES,
    SIDES,
    Grid,
    Row,
    plain,
    positions,
    roles_named,
    rows_of,
)

#: A header stands within this many rows that are not blank.
_TITLE_ROWS = 20
_SAMPLE_ROWS = 30
_COLUMNS = {f"{side}_column" for side in SIDES}

_MOST_SEARCHED = 100_000


class Recognition(NamedTuple):
    """Neither is there for a grid that is none of our business."""

    sheet: Sheet | None = None
    #: Why there is no sheet, or what was guessed in it.
    warning: Diagnostic | None = None


class _Header(NamedTuple):
    #: Its position among the rows that are not blank.
    at: int
    names: tuple[str, ...]


def recognise_table(name: str, grid: Grid, *, is_meant: bool = False, is_named: bool = False) -> Recognition:
    """`is_meant`: the user gave it as one of our tables. `is_named`: the user picked its file, whatever that holds."""
    rows, named = rows_of(grid), roles_named(name)
    top = list(islice(rows, _TITLE_ROWS + _SAMPLE_ROWS))
    headers = list(_headers(top))
    roles = [(header, role) for header in headers if (role := _role(header.names, named, is_meant))]
    # A bare `Source` and `Target` may only be the band or title above the real header.
    roles.sort(key=lambda pair: pair[1] == "list" and not names_tables(pair[0].names))
    if not roles:
        warning = _why_skipped(name, headers, top, is_meant)
        return Recognition(None, warning and replace(warning, unread=_as_unread(chain(top[1:], rows))))
    header, role = roles[0]
    number, cells = top[header.at]
    below = (row for row in chain(top[header.at + 1 :], rows) if row[1] != cells)
    found = Verdict("tables")
    if role == "list" and not is_meant:
        found = judge_list(name, header.names, top[header.at + 1 :], is_named=is_named)
    if found.kind in ("refused", "data"):
        is_told = is_named or found.kind == "refused"
        return Recognition(None, skipped_warning(name, found.cause, number, below) if is_told else None)
    sheet = Sheet(role, name, header.names, (), found.cause, number, is_likely=found.kind == "likely")
    if role != "list" or not positions(header.names).keys() >= _COLUMNS:
        return Recognition(replace(sheet, rows=tuple(below)))
    band = top[header.at - 1][1] if header.at else None
    own = standalone_rows(header.names, len(cells), top[: header.at], (row for row in below if row[1] != band))
    filled, first = fill_down(header.names, written := list(own))
    added = ((line, tuple(set(new) - set(old))) for (line, new), (_, old) in zip(filled, written, strict=True))
    message = f"{name}: a row that has a column but no table was taken to continue the table above. Fill them in."
    warning = Diagnostic("guessed-columns", message, None, first, unread=_as_unread(added)) if first else None
    return Recognition(replace(sheet, rows=tuple(filled)), warning)


def skipped_warning(name: str, cause: str, line: int | None, rows: Iterable[Row]) -> Diagnostic:
    return Diagnostic("ambiguous-table", f"{name} was skipped: {cause}", None, line, unread=_as_unread(rows))


def _as_unread(rows: Iterable[Row]) -> Unread:
    """No list of tables is longer than what is taken here, though a data file may be."""
    return Unread.of(" ".join({cell for _, cells in islice(rows, _MOST_SEARCHED) for cell in cells if cell}))


def _headers(top: Sequence[Row]) -> Iterator[_Header]:
    for at, (_, cells) in enumerate(top[:_TITLE_ROWS]):
        if len(cells) > MOST_COLUMNS:
            yield _Header(at, tuple(cell or "" for cell in cells[:MOST_COLUMNS]))
        else:
            yield _Header(at, add_titled_tables(whole_header(cells, top[at - 1][1] if at else ()), top[:at]))


def _role(header: tuple[str, ...], named: Sequence[str], is_meant: bool) -> str | None:
    found = positions(header)
    if not found:
        return None

    def fits(role: str) -> bool:
        needed = {found.get(meaning) for meaning in ROLES[role].needs}
        return None not in needed and len(needed) == len(ROLES[role].needs)

    spelt = " ".join(sorted(plain(name) for name in header if name))
    for role in named:
        # A file called entities.csv with `id` and `name` may be anybody's.
        if fits(role) and (is_meant or role == "list" or re.search("entity|zone|job", spelt)):
            return role
    # A list of tables may name the job or the tags of each row too.
    for role in ("entities", "mappings") if names_tables(header) else ROLES:
        if ROLES[role].sign and fits(role) and re.search(ROLES[role].sign, spelt):
            return role
    return "list" if fits("list") else None


def _why_skipped(name: str, headers: Sequence[_Header], top: Sequence[Row], is_meant: bool) -> Diagnostic | None:
    """Why the grid is not the table that its name or header says, if it looks like ours at all."""
    named = roles_named(name)
    half = next((candidate for candidate in headers if _is_half_a_list(candidate.names, "list" in named)), None)
    header = half or max(headers, key=lambda candidate: sum(map(bool, candidate.names)), default=None)
    names = [cell for cell in top[header.at][1] if cell] if header else []
    has_our_titles = any(re.search("zone|^target", plain(title)) for title in names)
    is_ours = "entit" in plain(name) and (plain(name) != "entities" or has_our_titles)
    if not half and not (named and (is_meant or is_ours)):
        return None
    role = "list" if half and not (is_ours and named and "list" not in named) else named[0]
    found = f"has {', '.join(names[:12])}" if names else "is empty"
    message = f"{name} was skipped: it needs the columns {ROLES[role].wants}, but {found}."
    return Diagnostic("missing-column", message, None, top[header.at][0] if header else None)


def _is_half_a_list(header: tuple[str, ...], is_called: bool) -> bool:
    """Whether it maps something to something, though the table of one end is missing."""
    found = positions(header).keys()
    has_table = not {"sourcetable", "targettable"}.isdisjoint(map(plain, header))
    has_both = all(found & {side, f"{side}_column"} for side in SIDES)
    return found >= _COLUMNS or (has_table and (is_called or has_both))
