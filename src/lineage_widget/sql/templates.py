"""SQL files that Python code fills in before it sends them: their `{fields}`, and whether the code has sent one."""

import re
from collections.abc import Container
from dataclasses import dataclass
from hashlib import blake2b

from lineage_widget.sql.syntax.placeholders import PLACEHOLDER

_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_FIELD = re.compile(rf"{_COMMENT}|'[^']*'|(?<![$&{{])(?<!\\\w)(\{{[^\W\d][\w.]*\}})(?!\}})", re.DOTALL)
#: A field that the script fills in itself, as in `REPLACE(query, '{table}', name)`.
_REPLACED = re.compile(r""",\s*['"](\{[\w.]+\})['"]\s*,""")
_READ = re.compile(r"""\b(?:FROM|JOIN|USING)\s+[`"]?(?:global_temp\.)?(\w+)(?![\w.])""", re.IGNORECASE)
_OWN_VIEW = re.compile(r"\bTEMP(?:ORARY)?\s+(?:VIEW|TABLE)\s+(\w+)|\b(\w+)\s+AS\s*\(", re.IGNORECASE)
_FILLED_IN = re.compile(rf"{PLACEHOLDER.pattern}|\{{[^{{}}\n]*\}}|[{{}}\n]")


def with_placeholders(text: str) -> str:
    """Each `{field}` of `str.format` as `${field}`. Strings are left alone, since `'{a}'` is also an array."""
    if "{" not in text:
        return text
    own = set(_REPLACED.findall(text)) if "replace" in text.lower() else set()
    return _FIELD.sub(lambda match: f"${match[1]}" if match[1] and match[1] not in own else match[0], text)


def text_key(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


@dataclass
class _Opened:
    #: The fixed parts of each statement that is still to be sent.
    unsent: list[list[str]]
    #: The one-word names that it reads and does not define.
    names: set[str]
    has_placeholders: bool


class OpenedFiles:
    """The SQL files that some code has opened. One counts as sent once each of its statements has been."""

    def __init__(self) -> None:
        self._files: dict[str, _Opened] = {}

    def open(self, text: str) -> None:
        code = re.sub(_COMMENT, "\n", text, flags=re.DOTALL)
        fixed = ([*filter(None, map(str.strip, _FILLED_IN.sub("\n", one).split("\n")))] for one in code.split(";"))
        own = {name.lower() for pair in _OWN_VIEW.findall(code) for name in pair}
        names = {*map(str.lower, _READ.findall(code))} - own
        opened = _Opened([parts for parts in fixed if parts], names, bool(PLACEHOLDER.search(with_placeholders(text))))
        self._files.setdefault(text_key(text), opened)

    def send(self, text: str, views: Container[str]) -> list[tuple[str, bool]]:
        """The keys of the files that this completes and that may need the code, with whether they read its views."""
        sent = []
        for key, file in list(self._files.items()):
            file.unsent = [parts for parts in file.unsent if not all(part in text for part in parts)]
            if not file.unsent:
                reads_view = any(name in views for name in file.names)
                sent += [(key, reads_view)] if reads_view or file.has_placeholders else []
                del self._files[key]
        return sent
