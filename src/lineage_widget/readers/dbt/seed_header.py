"""The names in a seed's first row."""

from itertools import islice

from lineage_widget.inputs.csv_rows import DELIMITERS, likely_delimiters, read_rows
from lineage_widget.inputs.file import Unreadable

_SAMPLE_ROWS = 8


def seed_header(text: str) -> list[str]:
    """The first row that holds anything, split at whichever delimiter gives most columns."""
    samples = []
    for delimiter in sorted(likely_delimiters(text), key=DELIMITERS.find):
        rows = (row for _, row in read_rows(text, delimiter) if row is None or "".join(row).strip(f" {DELIMITERS}"))
        sample = [[cell.strip() for cell in row or () if cell.strip()] for row in islice(rows, _SAMPLE_ROWS)]
        samples.append(sample or [[]])
    header, *below = max(samples, key=lambda sample: len(sample[0]))
    if below and max(map(len, below)) > len(header):
        raise Unreadable("unreadable-file", "Its first row is shorter than the rest. Put the header on the first line.")
    return header
