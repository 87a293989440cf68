"""What can be told of a file from its text alone, before anything is parsed."""

import re
from functools import lru_cache

HEADER = re.compile(r"\s*(#|--|//) (Fabric|Synapse Analytics|Databricks) notebook source", re.IGNORECASE)
DATA_ACCESS = re.compile(
    r"\bpyspark\b|\bspark[\s\\]*[.,)]|\bSparkSession\b|\bdbutils\b|\b(?:notebook|msspark)utils\b|\b(?:dlt|dp)\.(?:table|view|create|app)|\bduckdb\b|\bDeltaTable\b"
    r"|\.(?:read|to|scan|write|sink)_(?:csv|parquet|sql|excel|delta|database|ndjson|feather|orc|gbq)|\.read_json\("
    r"|\.saveAsTable\(|\.execute_statement\("
    r"|\.execute(?:many)?\(\s*(?:\w+\(\s*)?(?:f?[\x22\x27]|\w*(?i:sql|query))"
)
#: Each match of the above holds one of these, which are much quicker to look for.
_DATA_WORDS = (
    "spark", "Spark", "dbutils", "notebookutils", "dlt.", "dp.", "duckdb", "DeltaTable", ".read_", ".to_", ".scan_",
    ".write_", ".sink_", ".saveAsTable", ".execute",
)  # fmt: skip
#: A script that has both may have another program run its SQL.
_SENDING_WORDS = ("subprocess", "os.system", "os.popen", "requests", "httpx", "urlopen", "airflow")
_SENDS = re.compile(rf"\b(?:{'|'.join(map(re.escape, _SENDING_WORDS))})\b")
_CHANGES = re.compile(
    r"(?i)\b(?:(?:insert|merge|copy) +into|insert +overwrite|delete +from|create +(?:\w+ +){0,4}(?:table|view)"
    r"|update +\S+\s+set)\s|/sql/statements"
)
_TEXT_OR_COMMENT = re.compile(
    r"""#[^\n]*|(\"\"\"|''')(?:[^\\]|\\.)*?(?:\1|\\?\Z)|(["'])(?:[^\\\n]|\\.)*?(?:\2|\\?$)""", re.DOTALL | re.MULTILINE
)
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t](?:[^\n(]*\([^()]*\)|.*)", re.MULTILINE)
_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$", re.IGNORECASE)
_TEST_FRAMEWORK = re.compile(r"\b(?:pytest|unittest)\b|^def test_", re.MULTILINE)


def holds(pattern: re.Pattern[str], code: str) -> bool:
    """Whether Python code has a match outside its comments and texts.

    >>> holds(re.compile("spark"), "x = 'spark'  # spark"), holds(re.compile("spark"), "x = '#'; spark")
    (False, True)
    """
    return bool(pattern.search(code) and pattern.search(_TEXT_OR_COMMENT.sub(_emptied, code)))


@lru_cache(maxsize=1024)
def accesses_data(code: str) -> bool:
    if any(word in code for word in _DATA_WORDS) and holds(DATA_ACCESS, code):
        return True
    may_send = any(word in code for word in _SENDING_WORDS)
    return may_send and bool(_CHANGES.search(code)) and holds(_SENDS, code)


def _emptied(found: re.Match[str]) -> str:
    return "" if found[0].startswith("#") else '""'


def imported_words(code: str) -> set[str]:
    """Each word of its import statements. Any may be a module's name."""
    return {word for statement in _IMPORT.findall(code) for word in re.findall(r"\w+", statement)}


def is_test(path: str, code: str) -> bool:
    return bool(_TEST.search(path) and _TEST_FRAMEWORK.search(code))
