"""The tables that a query in the Kusto Query Language starts from."""

import re

from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN

_TOKEN = re.compile(
    rf"""//[^\n]*|\[(['"])(?P<quoted>[^\[\]]*)\1\]|@"[^"]*"|@'[^']*'|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?
    |(?P<word>{PLACEHOLDER_PATTERN}|[^\W\d]\w*)|\d[\w.]*|\S""",
    re.VERBOSE,
)
_OPERATORS = ("join", "lookup", "union")
_NO_TABLES = frozenset({"let", "set", "declare", "print", "range", "search", "find", "true", "false", *_OPERATORS})


def kql_tables(text: str) -> list[str]:
    """Each name that opens a statement or a pipe, or that is joined in, less those that `let` defines.

    >>> kql_tables("let a = Logs | take 5; a | join kind=inner (Users | project id) on id")
    ['Logs', 'Users']
    """
    matches = [match for match in _TOKEN.finditer(text) if not match[0].startswith("//")]
    words = [";", *(match[0] for match in matches), ";"]
    defined = {words[index + 1] for index, word in enumerate(words[:-1]) if word == "let"}
    tables, operator = [], ""
    for index, match in enumerate(matches, 1):
        before, word, after = words[index - 1 : index + 2]
        if word in _OPERATORS or word in ("|", ";", "on"):
            operator = word if word in _OPERATORS else ""
        name = match["quoted"] or match["word"]
        if not name or name in defined or name in _NO_TABLES:
            continue
        is_option = after in ("=", ".") or (before in ("=", ".") and operator)
        is_joined = operator and not is_option and word not in ("on", "hint") and after != "("
        opens = before in (";", "(", "{") or (before == "=" and words[max(index - 3, 0)] == "let")
        if is_joined or (opens and (after == "|" or before == after == ";")):
            tables.append(name)
    return list(dict.fromkeys(tables))
