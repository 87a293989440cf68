"""What a row of names says: the tables at each end, and the columns where it maps those too.

People write prose in these cells, so only what is plainly a name, or a list of names, is taken apart.
"""

import re

from lineage_widget.readers.tables.records import Record
from lineage_widget.readers.tables.sheets import plain

PATH = re.compile(r"[/\\]|\.(?:csv|tsv|parquet|jsonl?|xlsx?|txt|xml|avro)$", re.IGNORECASE)
#: The meanings that this module reads, besides the two names.
MEANINGS = (
    *(f"{side}_{part}" for side in ("source", "target") for part in ("database", "schema", "column")),
    "formula",
)
_WORD = r'(?:[\w$#]+|"[^"]+"|`[^`]+`|\[[^\]]+\])'
_TABLE = re.compile(rf"{_WORD}(?:[-./]{_WORD})*")
_COLUMN = re.compile(_WORD)
_AND = re.compile(r" [+&/] ")
_SEPARATOR = re.compile(rf" ?[,;|] ?|{_AND.pattern}")
_TECHNICAL = re.compile(r"\w[._]\w")
_NOTHING = re.compile(r"[-\u2013\u2014]+(?: |$)|n/a\b", re.IGNORECASE)


def tables(row: Record, meaning: str) -> list[str]:
    """The names in the cell, each with as much of the row's database and schema in front as it lacks."""
    side, text = meaning.partition("_")[0], _filled(row, meaning)
    above = [part for level in ("database", "schema") if (part := _filled(row, f"{side}_{level}"))]
    return [
        name if PATH.search(name) or ":" in name else ".".join([*above[: max(len(above) - name.count("."), 0)], name])
        for name in (_names(text, _TABLE) or [text] if text else [])
    ]


def column_pairs(row: Record) -> list[tuple[str, str]] | None:
    """Each source column with the target column that it feeds, or None where the cells leave that open."""
    start, end = _filled(row, "source_column"), _filled(row, "target_column")
    if not start or not end:
        return []
    sources, targets = ([name.strip('"`[]') for name in _names(text, _COLUMN)] for text in (start, end))
    if min(len(sources), len(targets)) != 1:
        return None
    return [(source, target) for source in sources for target in targets]


def may_name_columns(row: Record, start: str) -> bool:
    """Beside a target's column, a lone `Source` tends to hold `table.column`, which looks like `schema.table`."""
    is_one_sided = row.positions["target_column"] is not None and row.positions["source_column"] is None
    return is_one_sided and plain(row.title(start)) in ("source", "src", "from")


def _filled(row: Record, meaning: str) -> str | None:
    text = row.get(meaning)
    return None if text is None or _NOTHING.match(text) else text


def _names(text: str, name: re.Pattern[str]) -> list[str]:
    parts = [text] if name.fullmatch(text) else [part for part in _SEPARATOR.split(text) if part]
    # A cell's line breaks have become spaces. No one name is made of words like `raw.a raw.b`.
    if " " in text and all(name.fullmatch(word) and _TECHNICAL.search(word) for word in text.split()):
        return text.split()
    # `Profit & Loss` is one table, where `raw.a & raw.b` are two.
    if name is _TABLE and _AND.search(text) and not all(map(_TECHNICAL.search, parts)):
        return []
    return parts if all(map(name.fullmatch, parts)) else []
