"""The columns of a data file that lies in the input, from its header or footer. No value is ever kept."""

import csv
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from itertools import islice

from lineage_widget.inputs.text import decode, whole_characters
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.terms import Kind
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column
from lineage_widget.plan.unit import Declaration

_TEXT_FILE = re.compile(r"\.(?:[ct]sv|txt|dat|tab|psv)$", re.IGNORECASE)
#: A first row with a cell like this holds values: a fraction, or an address.
_VALUE = re.compile(r"-?\d*\.\d+|\S+@\S+\.\w+")
_LARGE_FILE_POINTER = "version https://git-lfs"
_PARQUET_MARK = b"PAR1"
_KINDS: dict[str, Kind] = {
    "bool": "bool",
    "u?int|float|double|half": "number",
    "(?:large_)?str|utf8|object": "text",
    "timestamp|datetime": "date",
    "dictionary|categor": "category",
}


def kind_named(type_name: str) -> Kind:
    """
    >>> kind_named("Int64"), kind_named("timestamp[ns]"), kind_named("list<int>")
    ('number', 'date', '')
    """
    return next((kind for pattern, kind in _KINDS.items() if re.match(pattern, type_name, re.IGNORECASE)), "")


def _locate(session: Session, path: str, name: Name) -> str | None:
    """A file that this run has written no longer has the columns of its copy in the input."""
    if any(write.target == name for write in session.builder.writes):
        return None
    return session.host.project.data_file(path, session.host.running_file)


def csv_header(session: Session, path: str, name: Name, delimiter: str, skipped: int = 0) -> list[str] | None:
    """The cells of the first row that holds anything, after some lines. None where that is no header."""
    found = _locate(session, path, name) if _TEXT_FILE.search(path) else None
    text = decode(whole_characters(session.host.project.edge(found))) if found else ""
    if text.startswith(_LARGE_FILE_POINTER):
        return None
    with suppress(csv.Error, TypeError, ValueError):
        lines = islice(io.StringIO(text), skipped, None)
        header = next(filter(None, csv.reader(lines, delimiter=delimiter)), None)
        is_whole = next(lines, None) is not None or len(text) < 10_000
        return header if header and is_whole and not any(map(_VALUE.fullmatch, header)) else None
    return None


def parquet_schema(session: Session, path: str, name: Name) -> dict[str, str] | None:
    """The type of each column. None without pyarrow."""
    found = _locate(session, path, name)
    if not found or not (end := session.host.project.edge(found, at_end=True)).endswith(_PARQUET_MARK):
        return None
    with suppress(ImportError, OSError, ValueError, NotImplementedError):
        schema = import_module("pyarrow.parquet").read_schema(io.BytesIO(_PARQUET_MARK + end))
        return {field.name: str(field.type) for field in schema}
    return None


def declare_columns(session: Session, name: Name, types: Mapping[str, str | None]) -> None:
    """Give a file's node its columns, if a step comes to use it."""
    if held := session.steps.on_use.get(name):
        columns = tuple(Column(column, kind) for column, kind in types.items())
        held.declarations.append(Declaration(name, "file", columns=columns, complete=True, at=session.steps.at()))
