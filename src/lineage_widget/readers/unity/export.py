"""A CSV export of `table_lineage` or `column_lineage`, told by its header whatever its name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from lineage_widget.inputs.csv_rows import likely_delimiters, read_rows
from lineage_widget.inputs.file import InputFile, Unreadable, parsed_json
from lineage_widget.inputs.json_documents import part
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.unity.events import ENTITIES, Event, observed_unit, table_key

_NEEDED = {"source_table_full_name", "target_table_full_name"}
_NULLS = frozenset({"null", "NULL", "\\N"})
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_WARNINGS = 20
_MOST_TITLES = 10


def read_export(file: InputFile) -> Unit | None:
    """None for any other CSV file."""
    if (found := _header(file)) is None:
        return None
    start, delimiter, header = found
    events: dict[Event, str] = {}
    skipped: list[tuple[int, str]] = []
    undated: list[Diagnostic] = []
    for line, cells in read_rows(file.text, delimiter, multiline=False):
        if line <= start:
            continue
        if cells is None:
            skipped.append((line, "its quotes do not pair up"))
        elif not any(cells) or _name(cells[0]) == header[0] != "":
            continue  # Exports that were joined into one file repeat their header.
        elif any(cells[len(header) :]) or len(cells) < len(header):
            skipped.append((line, f"it has {len(cells)} cells, and the header {len(header)}"))
        else:
            row = {name: cell.strip() for name, cell in zip(header, cells, strict=False) if cell not in _NULLS}
            times = [row[name] for name in ("event_date", "event_time") if row.get(name)]
            event, day = _event(row), next(filter(None, map(_DAY.match, times)), None)
            if times and not day and not undated:
                message = f"{times[0]!r} does not start as 2026-01-31, so edges from such rows have no day."
                undated = [Diagnostic("invalid-row", message, None, line, extent=Extent())]
            events[event] = max(day[0] if day else "", events.get(event, ""))
    return replace(observed_unit(file.path, events), warnings=(*undated, *_skip_warnings(file, skipped)))


def _skip_warnings(file: InputFile, skipped: Sequence[tuple[int, str]]) -> Iterator[Diagnostic]:
    """A row that was skipped is a gap of the tables that it names."""
    texts, rest = file.text.split("\n") if skipped else [], [line for line, _ in skipped[_MOST_WARNINGS:]]
    told = [(f"The row was skipped: {cause}.", [line]) for line, cause in skipped[:_MOST_WARNINGS]]
    told += [(f"{len(rest)} more rows were skipped from here on. Export the table again.", rest)] * bool(rest)
    for message, lines in told:
        unread = Unread.of(" ".join(texts[line - 1] for line in lines))
        yield Diagnostic(
            "invalid-row", message, None, lines[0], cause=file.path, remedy="Export the table again.", unread=unread
        )


def _header(file: InputFile) -> tuple[int, str, list[str]] | None:
    """The header's line, delimiter and names. A few lines of title may stand above it."""
    with suppress(Unreadable):
        top = "\n".join(file.head.split("\n", _MOST_TITLES)[:_MOST_TITLES])
        for delimiter in likely_delimiters(top):
            for line, cells in read_rows(top, delimiter, multiline=False):
                if _NEEDED.issubset(names := [_name(cell) for cell in cells or ()]):
                    return line, delimiter, names
    return None


def _name(cell: str) -> str:
    return "_".join(cell.strip().strip('"').lower().split())


def _event(row: Mapping[str, str]) -> Event:
    entity = row.get("entity_type", "").upper(), row.get("entity_id", "")
    return Event(
        table_key(row.get("source_table_full_name", "")),
        row.get("source_path", ""),
        row.get("source_type", "").upper(),
        table_key(row.get("target_table_full_name", "")),
        row.get("target_path", ""),
        row.get("target_type", "").upper(),
        *(entity if entity[1] else _entity_in(row.get("entity_metadata", ""))),
        row.get("direct_access", "").lower() not in ("false", "0"),
        row.get("source_column_name", ""),
        row.get("target_column_name", ""),
    )


def _entity_in(metadata: str) -> tuple[str, str]:
    with suppress(Unreadable):
        document = parsed_json(metadata or "{}")
        for entity_type, (_, _, field) in ENTITIES.items():
            if value := part(document, *field.split(".")):
                return entity_type, str(value)
    return "", ""
