"""What can be told of a file from its text alone, before anything is parsed."""

import re
from functools import lru_cache

from lineage_widget.libraries import registry
from lineage_widget.libraries.data_signs import DATA_PATH, is_query

_CHANGES = re.compile(
    r"(?i)\b(?:(?:insert|merge|copy) +into|insert +overwrite|delete +from|create +(?:\w+ +){0,4}(?:table|view)"
    r"|update +\S+\s+set)\s|/sql/statements"
)
_TEXT_OR_COMMENT = re.compile(
    r"""#[^\n]*|(\"\"\"|''')(?:[^\\]|\\.)*?(?:\1|\\?\Z)|(["'])(?:[^\\\n]|\\.)*?(?:\2|\\?$)""", re.DOTALL | re.MULTILINE
)
_GIVEN_TEXT = re.compile(r"""[(,=][\s\[]*f?["']{1,3}\s*([^"'\n]{5,300})""")
_TABLE_CALL = re.compile(
    r"""table(?:_name|_id)?(?:=|\()f?["']\w|\(f?["'][a-z_]\w*\.\w+["'], f?["'][a-z_]\w*\.\w+["']\)"""
)
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t](?:[^\n(]*\([^()]*\)|.*)", re.MULTILINE)
_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$", re.IGNORECASE)
_TEST_FRAMEWORK = re.compile(r"\b(?:pytest|unittest)\b|^def test_", re.MULTILINE)


def holds(pattern: re.Pattern[str], code: str) -> bool:
    """Whether Python code has a match outside its comments and texts.

    >>> holds(re.compile("load"), "x = 'load'  # load"), holds(re.compile("load"), "x = '#'; load")
    (False, True)
    """
    return bool(pattern.search(code) and pattern.search(_without_texts(code)))


@lru_cache(maxsize=1024)
def accesses_data(code: str) -> bool:
    """Whether Python code shows a sign of any library that reads or writes data, or that may be sent its SQL."""

    def shows(signs: list[tuple[str, re.Pattern[str]]]) -> bool:
        return any(word in code and holds(pattern, code) for word, pattern in signs)

    senders = [(word, pattern) for word, pattern in registry.REGISTRY.signs("sql_signs") if word in code]
    if shows(registry.REGISTRY.signs("signs")) or (senders and _CHANGES.search(code) and shows(senders)):
        return True
    return hands_over_data(code)


@lru_cache(maxsize=1024)
def hands_over_data(code: str) -> bool:
    """Whether some call, of whatever library, is given a data file, a table or SQL in so many words.

    >>> hands_over_data("put(rows, 's3://in/a')"), hands_over_data("sync(table='a')"), hands_over_data("sync('a')")
    (True, True, False)
    """
    is_named = any(DATA_PATH.search(text) or _CHANGES.match(text) for text in _GIVEN_TEXT.findall(code))
    return is_named or bool(_TABLE_CALL.search(code)) or "get_ipython()" in code


def data_texts(code: str) -> list[str]:
    """The code's string literals that hold SQL or the path of a data file."""
    texts = (found[0] for found in _TEXT_OR_COMMENT.finditer(code) if not found[0].startswith("#"))
    return [text for text in texts if DATA_PATH.search(text) or _CHANGES.search(text) or is_query(text)]


@lru_cache(maxsize=1)
def _without_texts(code: str) -> str:
    return _TEXT_OR_COMMENT.sub(lambda found: "" if found[0].startswith("#") else '""', code)


def imported_words(code: str) -> set[str]:
    """Each word of the code's import statements. Any may be a module's name."""
    return {word for statement in _IMPORT.findall(code) for word in re.findall(r"\w+", statement)}


def import_statements(code: str) -> list[str]:
    return [statement.strip() for statement in _IMPORT.findall(code)]


def is_test(path: str, code: str) -> bool:
    return bool(_TEST.search(path) and _TEST_FRAMEWORK.search(code))
