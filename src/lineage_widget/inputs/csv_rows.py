"""The one CSV reader: rows with their line numbers, where a damaged row costs no other.

`csv.Sniffer` fails on a file of one column and on a title row, so callers try each of `likely_delimiters`
and keep the one under which they know the header.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

DELIMITERS = ",;\t|"
#: Excel's own first line, such as `sep=;`.
_STATED_DELIMITER = re.compile(r'"?sep=([^\n" ])"?[ \t,;|]*(?:\n|$)', re.IGNORECASE)
_SAMPLE_CHARACTERS = 4096
#: None where the quotes of a row do not pair up.
Cells = list[str] | None
#: A row with its first line.
Row = tuple[int, Cells]


def likely_delimiters(text: str) -> list[str]:
    """The delimiter that the text states, or else those that it holds, commonest first, and the comma.

    >>> likely_delimiters("a;b;c|d"), likely_delimiters("sep=^\\na^b,c")
    ([';', '|', ','], ['^'])
    """
    if stated := _STATED_DELIMITER.match(text):
        return [stated[1]]
    sample = text[:_SAMPLE_CHARACTERS]
    return sorted((mark for mark in DELIMITERS if mark in sample or mark == ","), key=sample.count, reverse=True)


def read_rows(text: str, delimiter: str, *, multiline: bool = True, comments: tuple[str, ...] = ()) -> Iterator[Row]:
    """Each row but a `sep=` line and those that start with one of `comments`.

    Turn `multiline` off where no cell can hold a line break: two stray quotes then cannot swallow the rows between.

    >>> list(read_rows('sep=;\\na;"b\\nc;d\\n', ";"))
    [(2, None), (3, ['c', 'd'])]
    """
    lines = io.StringIO(text).readlines()
    start = 1 if _STATED_DELIMITER.match(text) else 0
    while start < len(lines):
        cells, size = _parse_row(lines, start, delimiter) if multiline else (_parse_line(lines[start], delimiter), 1)
        if not lines[start].startswith(comments):
            yield start + 1, cells
        start += size


def _parse_row(lines: list[str], start: int, delimiter: str) -> tuple[Cells, int]:
    """The row that starts at a line, and how many lines it takes."""
    rest = chain((lines[at] for at in range(start, len(lines))), [""])  # An open quote in the last row runs into this.
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
    with suppress(csv.Error):
        cells, size = next(reader), reader.line_num
        if size == 1 or "".join(lines[start : start + size]).count('"') % 2 == 0:
            return cells, size
    return None, 1


def _parse_line(line: str, delimiter: str) -> Cells:
    for escape in (None, "\\"):  # Spark's own writer puts a backslash before a quote.
        with suppress(csv.Error, ValueError):  # ValueError: the delimiter is that backslash.
            rows = csv.reader([line], delimiter=delimiter, escapechar=escape, skipinitialspace=True, strict=True)
            return next(rows) if line.strip() else []
    return None
