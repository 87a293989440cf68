"""Take the folders of a local machine out of all that an export holds."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Final, TypeVar

import msgspec
from msgspec.structs import replace

from lineage_widget.graph.graph import Graph
from lineage_widget.view.local import LOCAL_START, local_folders, stand_in

T = TypeVar("T")

_APART: Final = r"(?<![\w./\\:-])"
_BEGINS: Final = f"(?:(?<=file:)|(?<=file://)|{_APART})"
#: Text may hold a web address's path too, so here a path has a drive, or a folder of its own and a file's suffix.
_IN_TEXT: Final = (
    rf"(?<=['\"`])(?=[A-Za-z]:){LOCAL_START}(?:[^'\"`\n]*[/\\])?"
    rf"|(?<=['\"`]){LOCAL_START}[^'\"`\n]*[/\\](?=[^'\"`\n/\\]*\.\w)"
    rf"|{_BEGINS}(?=[A-Za-z]:){LOCAL_START}[^\s'\"`]*[/\\]"
    rf"|{_BEGINS}{LOCAL_START}[^\s'\"`]*[/\\](?=[^\s'\"`/\\]*\.\w)"
)
#: In JSON: a slash that follows no name, as at the start of every absolute path, or a drive's colon.
_HINT: Final = re.compile(rb"/(?<![\w)\]]/)[^ ]|:\\\\|\\n/")


class LocalPaths:
    """A folder that the input was read from is left out, and any other local one gets its stand-in."""

    def __init__(self, graph: Graph, roots: Sequence[Path]) -> None:
        self._known = re.compile(f"{_BEGINS}(?:{_any_of(local_folders(graph.nodes, roots))})")
        self._roots = re.compile(f"{_APART}(?:{_any_of(f'{it.as_posix()}/' for it in roots if it.parent != it)})")
        self._others = re.compile(_IN_TEXT)

    def graph(self, graph: Graph) -> Graph:
        parts: Any = graph.nodes.values(), graph.edges, graph.blocks, graph.warnings, graph.sources
        return Graph(*(map(self.record, part) for part in parts))

    def record(self, record: T) -> T:
        data = msgspec.json.encode(record, enc_hook=_plain)
        # Nearly all records hold no path, and a search of their bytes is quicker than a walk.
        return self._hidden(record) if _HINT.search(data) else record

    def text(self, text: str) -> str:
        text = self._known.sub(lambda found: stand_in(found[0]), text)
        return self._others.sub(lambda found: stand_in(found[0]), self._roots.sub("", text))

    def _hidden(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, msgspec.Struct):
            return replace(value, **self._hidden(msgspec.structs.asdict(value)))
        if isinstance(value, dict):
            return {key: self._hidden(item) for key, item in value.items()}
        if isinstance(value, Sequence) and not isinstance(value, bytes):
            items = map(self._hidden, value)
            return list(items) if isinstance(value, list) else tuple(items)
        return value


def _plain(value: object) -> object:
    return tuple(value) if isinstance(value, Sequence) else str(value)


def _any_of(folders: Iterable[str]) -> str:
    """Longest first, and with either kind of slash."""
    spelt = (re.escape(it).replace("/", r"[/\\]+") for it in sorted(folders, key=len, reverse=True))
    return "|".join(spelt) or "(?!)"
