"""What a row of names says: the tables at each end, and the columns where it maps those too.

People write prose in these cells, so only what is plainly a name, or a list of names, is taken apart.
"""

import re

from lineage_widget.model.names import is_table, table_id
from lineage_widget.readers.tables.records import Record
from lineage_widget.readers.tables.sheets import plain

PATH = re.compile(r"[/\\]|\.(?:csv|tsv|parquet|jsonl?|xlsx?|txt|xml|avro)$", re.IGNORECASE)
#: The meanings that this module reads, besides the two names.
MEANINGS = (
    *(f"{side}_{part}" for side in ("source", "target") for part in ("database", "schema", "column")),
    "formula",
)
#: The names of a row's sources and of its targets.
Ends = tuple[list[str], list[str]]
_WORD = r'(?:[\w$#]+|"[^"]+"|`[^`]+`|\[[^\]]+\])'
_TABLE = re.compile(rf"{_WORD}(?:[-./]{_WORD})*")
_COLUMN = re.compile(_WORD)
_QUALIFIED = re.compile(rf"{_WORD}(?:\.{_WORD})+")
_AND = re.compile(r" [+&/] ")
_SEPARATOR = re.compile(rf" ?[,;|] ?|{_AND.pattern}")
_TECHNICAL = re.compile(r"\w[._]\w")
_NOTHING = re.compile(r"[-\u2013\u2014?]+(?: |$)|n/a\b", re.IGNORECASE)
#: What people write in place of a table.
_NO_TABLE = re.compile(
    r"[(<]?(derived|calculated|computed|constant|hard.?coded|((system|auto|etl).?)?generated|multiple|various"
    r"|na|tbd|not (applicable|mapped|used))[)>]?",
    re.IGNORECASE,
)


def tables(row: Record, meaning: str) -> list[str]:
    """The names in the cell, each with as much of the row's database and schema in front as it lacks."""
    side, text = meaning.partition("_")[0], _cell_text(row, meaning)
    if text and row.positions[f"{side}_column"] is not None and _NO_TABLE.fullmatch(text):
        return []
    above = [part.strip(".") for level in ("database", "schema") if (part := _cell_text(row, f"{side}_{level}"))]
    return [
        name if PATH.search(name) or not is_table(name) else ".".join([*above[: -name.count(".") or None], name])
        for name in (_names(text, _TABLE) or [text] if text else [])
    ]


def column_pairs(row: Record, source: str, target: str, ends: Ends) -> list[tuple[str, str]] | None:
    """Each column of one of the row's sources with the target's column that it feeds, or None where that is open."""
    start, end = _cell_text(row, "source_column"), _cell_text(row, "target_column")
    if not start or not end:
        return []
    sources, targets = _columns(start, source, ends[0]), _columns(end, target, ends[1], True)
    if sources is None or targets is None or min(len(sources), len(targets)) > 1:
        return None
    return [(column, other) for column in sources for other in targets]


def _columns(text: str, table: str, among: list[str], is_shared: bool = False) -> list[str] | None:
    """A table's columns in a cell. Among several tables a bare column is open, unless it `is_shared` by all."""
    if names := _names(text, _COLUMN):
        return [name.strip('"`[]') for name in names] if is_shared or len(among) < 2 else None
    columns = []
    for name in (names := _names(text, _QUALIFIED)):
        owner = table_id(name).rpartition(".")[0]
        owners = [candidate for candidate in among if f".{table_id(candidate)}".endswith(f".{owner}")]
        if len(owners) != 1:
            return None
        columns += [name.rpartition(".")[2].strip('"`[]')] if owners == [table] else []
    return columns if names else None


def may_name_columns(row: Record, start: str) -> bool:
    """Beside a target's column, a lone `Source` tends to hold `table.column`, which looks like `schema.table`."""
    is_one_sided = row.positions["target_column"] is not None and row.positions["source_column"] is None
    return is_one_sided and plain(row.title(start)) in ("source", "src", "from")


def _cell_text(row: Record, meaning: str) -> str | None:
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
