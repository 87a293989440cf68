"""The one CSV reader: rows with their line numbers, where a damaged row costs no other.

`csv.Sniffer` fails on a file of one column and on a title row, so callers try each of `likely_delimiters`
and keep the one under which they know the header.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress

DELIMITERS = ",;\t|"
#: Excel's own first line, such as `sep=;`.
_STATED_DELIMITER = re.compile(r'"?sep=([^\n" ])"?[ \t,;|]*(?:\n|$)', re.IGNORECASE)
_SAMPLE_CHARACTERS = 4096

#: A row's first line, and its cells. They are None where its quotes do not pair up.
Row = tuple[int, list[str] | None]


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
    for index, cells in (_multiline_rows if multiline else _single_line_rows)(lines, start, delimiter):
        if not lines[index].startswith(comments):
            yield index + 1, cells


def _multiline_rows(lines: list[str], done: int, delimiter: str) -> Iterator[Row]:
    while done < len(lines):
        first = done
        reader = csv.reader((lines[at] for at in range(first, len(lines))), delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for cells in reader:
                end = first + reader.line_num
                if end > done + 1 and "".join(lines[done:end]).count('"') % 2:
                    break
                yield done, cells
                done = end
        if done < len(lines):
            yield done, None
            done += 1


def _single_line_rows(lines: list[str], start: int, delimiter: str) -> Iterator[Row]:
    for index, line in enumerate(lines[start:], start):
        cells = None
        for escape in (None, "\\"):  # Spark's own writer puts a backslash before a quote.
            with suppress(csv.Error, ValueError):  # ValueError: the delimiter is that backslash.
                cells = next(
                    csv.reader([line], delimiter=delimiter, escapechar=escape, skipinitialspace=True, strict=True)
                )
                break
        yield index, cells if line.strip() else []
