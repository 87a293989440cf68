"""Tell when code has sent a SQL file that it opened, whatever it put into the file's placeholders."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from lineage_widget.languages.sql.positions import COMMENT
from lineage_widget.languages.sql.sent_files import text_key
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER

_FILLED_IN = re.compile(rf"{PLACEHOLDER.pattern}|\{{[^{{}}\n]*\}}")
_READ = re.compile(r"""\b(?:FROM|JOIN)\s+[`"]?(?:global_temp\.)?(\w+)(?![\w.])""", re.IGNORECASE)
_QUERY = re.compile(r"(?:SELECT|WITH)\b", re.IGNORECASE)


@dataclass
class _Opened:
    #: For each statement that is still to be sent, the text around its placeholders.
    unsent: list[list[str]]
    has_placeholders: bool
    #: The one-word names that it reads, if it holds nothing but queries.
    names: set[str]


class OpenedFiles:
    """A file counts as sent once each of its statements has been."""

    def __init__(self) -> None:
        self._files: dict[str, _Opened] = {}

    def open(self, text: str) -> None:
        statements = _statements(text)
        fixed = [[part.strip() for part in _FILLED_IN.sub("\n", statement).split("\n")] for statement in statements]
        reads = (name.lower() for statement in statements for name in _READ.findall(statement))
        names = set(reads) if all(map(_QUERY.match, statements)) else set()
        self._files.setdefault(text_key(text), _Opened(fixed, any(parts[1:] for parts in fixed), names))

    def send(self, text: str, is_view: Callable[[str], bool]) -> list[tuple[str, bool]]:
        """The keys of the files that this completes and that may need the code, with whether they read its views."""
        sent, statements = [], _statements(text) if self._files else []
        for key, file in list(self._files.items()):
            file.unsent = [parts for parts in file.unsent if not any(_fits(parts, sql) for sql in statements)]
            if not file.unsent:
                reads_view = any(map(is_view, file.names))
                sent += [(key, reads_view)] if reads_view or file.has_placeholders else []
                del self._files[key]
        return sent


def _statements(text: str) -> list[str]:
    statements = re.sub(COMMENT, " ", text, flags=re.DOTALL).split(";")
    return [" ".join(statement.split()) for statement in statements if statement.strip()]


def _fits(parts: list[str], statement: str) -> bool:
    """Whether the statement has these parts, in order, from start to end. A query may follow a CREATE or an INSERT."""
    end = statement.find(parts[0])
    if end < 0 or (end > 0 and not _QUERY.match(parts[0])) or not statement.endswith(parts[-1]):
        return False
    for part in parts:
        if (start := statement.find(part, end)) < 0:
            return False
        end = start + len(part)
    return True
