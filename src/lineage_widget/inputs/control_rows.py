"""Rows as a data file or the user's params hold them, and the cells of theirs that are never used."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from lineage_widget.inputs.csv_rows import likely_delimiters, read_rows
from lineage_widget.inputs.params import Word, typed_text
from lineage_widget.inputs.unreadable import Unreadable
from lineage_widget.model.known_rows import MOST_ROWS, Cells, is_same_table
from lineage_widget.model.partial_text import placeholder
from lineage_widget.secrets.names import holds_secrets, is_secret_property

ROW_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".yml", ".yaml")
_LARGEST_FILE = 2 << 20
#: Each run moves these on, so what the input holds is only where they start.
_MOVING = re.compile(r"(?:water_?mark|last_?(?:load|run|sync|extract)\w*?)_?(?:val(?:ue)?|id|ts|date|time)?$", re.I)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:[\d:.Z+-]*)?")
#: The two columns of a table of settings.
_KEY, _VALUE = re.compile(r"(?:key|name|setting|param(?:eter)?|property)$", re.I), re.compile(r"val(?:ue)?$", re.I)


def usable(cells: Mapping[Any, Any], depth: int = 0) -> Cells:
    """The row without its secrets and its points in time, which stay unknown.

    >>> usable({"table": "orders", "db_password": "x1", "since": "2026-01-31"})
    {'table': 'orders', 'db_password': '${db_password}', 'since': '${since}'}
    >>> usable({"key": "api_key", "value": "x1"})
    {'key': 'api_key', 'value': '${value}'}
    """
    keys = (value for name, value in cells.items() if isinstance(value, str) and _KEY.search(str(name)))
    is_secret_setting = any(map(is_secret_property, keys))

    def cell(name: str, value: Any, depth: int) -> Any:
        is_secret = holds_secrets(name) or (is_secret_setting and _VALUE.search(name))
        is_moving = value is not None and str(value).isdigit() and _MOVING.search(name)
        if is_secret or is_moving or depth > 20 or (isinstance(value, str) and _MOMENT.fullmatch(value)):
            return unknown_cell(name)
        if isinstance(value, Mapping):
            return usable(value, depth + 1)
        if isinstance(value, list | tuple):
            return [cell(name, item, depth + 1) for item in value]
        if isinstance(value, Word):
            return value.value if value.is_boolean or value.value is None else str.__str__(value)
        if isinstance(value, str) and value[:1] in ("{", "["):
            with suppress(ValueError, RecursionError):
                document = json.loads(value)
                return value if (kept := cell(name, document, depth + 1)) == document else json.dumps(kept)
        return typed_text(value) if isinstance(value, str | int | float | None) else unknown_cell(name)

    return {str(name): cell(str(name), value, depth) for name, value in cells.items()}


def unknown_cell(column: str) -> str:
    return placeholder(re.sub(r"\W+", "_", column)[:100] or "value")


def given_rows(params: Mapping[str, Any], table: str) -> list[Cells] | None:
    """The rows that the user gives for a table or a file."""
    for key, rows in sorted(params.items(), key=lambda pair: pair[0].lower() != table.lower()):
        if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
            is_file = f"/{table.removeprefix('file:')}".lower().endswith(f"/{key.removeprefix('file:')}".lower())
            if is_file or is_same_table(key, table):
                return list(map(usable, rows))
    return None


def rows_in(path: str, text: str) -> list[Cells] | None:
    """The rows of a CSV, JSON or YAML file. An object is one row. None for a file that is damaged or large."""
    if len(text) < _LARGEST_FILE:
        with suppress(Unreadable, ValueError, RecursionError):
            rows = _parse(path.lower(), text)
            if 0 < len(rows) <= MOST_ROWS and all(isinstance(row, Mapping) for row in rows):
                return list(map(usable, rows))
    return None


def _parse(path: str, text: str) -> Sequence[Any]:
    if path.endswith("sv"):
        header, *lines = (cells for _, cells in islice(read_rows(text, likely_delimiters(text)[0]), MOST_ROWS + 2))
        names = [name.strip() for name in header or ()]
        filled = (cells for cells in lines if cells != [])
        # A damaged line stands for a row of which nothing is known.
        return [
            {name: None if cell in ("", "NULL") else cell for name, cell in zip(names, cells, strict=True)}
            if cells and len(cells) == len(names)
            else {name: unknown_cell(name) for name in names}
            for cells in filled
        ]
    if path.endswith("ml"):
        from lineage_widget.inputs.bounded_yaml import yaml_document  # Most loads need no YAML library.

        document = yaml_document(text)
    else:
        try:
            document = json.loads(text)
        except ValueError:
            document = [json.loads(line) for line in text.splitlines() if line.strip()]
    return document if isinstance(document, list) else [document]
