"""What can be told of a file from its text alone, before anything is parsed."""

import re

HEADER = re.compile(r"\s*(#|--|//) (Fabric|Synapse Analytics|Databricks) notebook source", re.IGNORECASE)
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


def _emptied(found: re.Match[str]) -> str:
    return "" if found[0].startswith("#") else '""'


def imported_words(code: str) -> set[str]:
    """Each word of its import statements. Any may be a module's name."""
    return {word for statement in _IMPORT.findall(code) for word in re.findall(r"\w+", statement)}


def is_test(path: str, code: str) -> bool:
    return bool(_TEST.search(path) and _TEST_FRAMEWORK.search(code))
