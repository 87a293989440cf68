"""What the words of a call and the texts that it is given tell of whether it reads or writes data."""

import re
from collections.abc import Iterable
from typing import Final

from lineage_widget.model.gaps import Unread
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN

_SUFFIXES = r"xls[xmb]?|[ct]sv|parquet|avro|orc|feather|jsonl|ndjson|shp|geojson|duckdb|sqlite3?|h5|nc"
_SCHEMES = r"s3[an]?|gs|gcs|abfss?|wasbs?|adl|hdfs|dbfs|oss|sftp|ftp|kafka"
#: A data file or a place in storage, anywhere in a text.
DATA_PATH: Final = re.compile(rf"[\w*}}]\.(?:{_SUFFIXES})\b(?![.(]\w*\()|\b(?:{_SCHEMES}):/", re.IGNORECASE)
#: The keywords under which libraries take a table, a query or a place in storage.
DATA_KEYWORD: Final = re.compile(
    r"(?i)(?:\w+_)?(?:tables?(?:_?(?:name|id|ref))?|sql|source_(?:objects?|uris?)|(?:object|blob)_name|s3_key)"
)
_PART = rf"(?:[A-Za-z_]|{PLACEHOLDER_PATTERN})(?:[\w-]|{PLACEHOLDER_PATTERN})*"
_DOTTED = re.compile(rf"{_PART}(?:[.:]{_PART}){{1,3}}")
#: The last parts of dotted texts that name a host or a file.
_NO_TABLE = re.compile(
    r"(?i).*\.(?:com|net|org|io|ai|dev|gov|edu|local|internal|cloud|py|json|ya?ml|toml|ini|cfg|conf|env|txt|md|log"
    r"|html?|png|jpe?g|svg|gif|pdf|pkl|pickle|joblib|bin|pth?|onnx|jar|whl|zip|gz|sh|sql|pem|key|properties)"
)
_CHANGE = re.compile(
    r"(?i)\b(?:insert|update|merge|delete|create|alter|copy|load|into|truncate|call|exec(?:ute)?)\s|/tables/"
)
_NO_NAME = re.compile(r"/|\S\s+\S+\s+\S")
_QUERY = re.compile(r"(?is)(?:^|[\"'(])\s*(?:--[^\n]*\n\s*)*(?:select\s.{1,4000}?\sfrom\s|with\s+\w+\s+as\s*\()")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
#: These store rows whatever library they belong to. The wider list holds for one that may reach other systems.
_SAVING = frozenset({"save", "savez", "savetxt", "dump", "write", "export", "tofile", "upload"})
_STORING = _SAVING | frozenset(
    """append bulk copy create import ingest insert load materialize merge move overwrite persist produce publish push
    put replicate send sink store sync todb tocsv transfer unload update upsert""".split()  # noqa: SIM905
)
_READING = frozenset({"read", "get", "fetch", "query", "scan", "select", "table", "from", "fromcsv", "fromdb", "open"})
_TABLE_WORDS = frozenset({"table", "tables", "view", "db", "todb"})


def words_of(name: str) -> list[str]:
    """
    >>> words_of("GCSToBigQuery"), words_of("load_table_from_uri")
    (['gcs', 'to', 'big', 'query'], ['load', 'table', 'from', 'uri'])
    """
    return [word.lower() for word in _WORD.findall(name)]


def stores(name: str, *, connects: bool) -> bool:
    """Whether a call of this name says that it puts rows somewhere."""
    return not (_STORING if connects else _SAVING).isdisjoint(words_of(name))


def only_reads(name: str) -> bool:
    words = words_of(name)
    return not _READING.isdisjoint(words[:1]) and _STORING.isdisjoint(words)


def runs_sql(name: str) -> bool:
    """Whether a call may send SQL whatever it belongs to, as `runQuery` of a class in Spark's JVM does."""
    words = words_of(name)
    return words[:1] in (["run"], ["execute"]) and not {"query", "sql", "update", "statement"}.isdisjoint(words)


def takes_table(name: str) -> bool:
    """Whether any text that such a call is given may be a table's name, as for `create_table("orders")`."""
    return not _TABLE_WORDS.isdisjoint(words_of(name))


def is_query(text: str) -> bool:
    return bool(_QUERY.search(text))


def unread_texts(texts: Iterable[str], *, code: str = "", may_write: bool = True) -> Unread:
    """What code that holds these texts may touch. It writes a table by its name alone, or by a statement."""
    groups = group_by_key((bool(_CHANGE.search(text) or _NO_NAME.search(text) is None), text) for text in texts)
    return Unread.of_parts(
        " ".join([code, *groups.get(True, ())]), " ".join(groups.get(False, ())), may_write=may_write
    )


def names_data(text: str) -> bool:
    """Whether a text is, by its form alone, the name of a table or of a data file.

    >>> [names_data(text) for text in ("raw.orders", "s3://in/", "a.csv", "example.com", "orders", "See a.csv")]
    [True, True, True, False, False, False]
    """
    if len(text) > 1000 or (" " in text and "/" not in text.partition(" ")[0]):
        return False
    return bool(DATA_PATH.search(text) or (_DOTTED.fullmatch(text) and not _NO_TABLE.fullmatch(text)))
