"""The served graph, which is loaded again when a file of its inputs changes."""

import glob
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from lineage_widget.api.lineage import Lineage
from lineage_widget.inputs.config import FILE_NAMES
from lineage_widget.inputs.originals import Originals
from lineage_widget.inputs.stores import Folder
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.reading.selection import SelectedFiles

_SECONDS = 0.5
#: Looking for changes takes at most this share of the time, however many files there are.
_SHARE = 0.1


class Snapshot(NamedTuple):
    graph: Graph
    roots: Sequence[Path] = ()
    version: int = 0
    #: Why the latest load failed. The graph is then the one before it.
    problem: str | None = None
    is_empty_input: bool = False
    originals: Sequence[Originals] = ()


class Live:
    """Files are looked at when someone asks for the graph, so an idle server does nothing."""

    def __init__(self, load: Callable[[], Lineage], paths: Sequence[str]) -> None:
        self._load = load
        self._paths = paths
        self._lock = threading.Lock()
        self._due = 0.0
        self._stamps: object = None
        self._snapshot = Snapshot(Graph())
        self.current()

    def current(self) -> Snapshot:
        """While one caller loads, the others get the graph as it was."""
        if time.monotonic() >= self._due and self._lock.acquire(blocking=False):
            try:
                start = time.monotonic()
                stamps = [_stamp(file) for path in self._paths for file in _files(path)]
                pause = max(_SECONDS, (time.monotonic() - start) / _SHARE)
                if stamps != self._stamps:
                    self._stamps, self._snapshot = stamps, self._reload()
                self._due = time.monotonic() + pause
            finally:
                self._lock.release()
        return self._snapshot

    def _reload(self) -> Snapshot:
        version = self._snapshot.version + 1
        try:
            lineage = self._load()
        except (LineageError, OSError) as error:
            is_empty = isinstance(error, LineageError) and error.is_empty_input
            return self._snapshot._replace(version=version, problem=str(error), is_empty_input=is_empty)
        return Snapshot(lineage._graph, lineage._inputs.roots, version, originals=lineage._inputs.originals)


def _watched_path(path: str) -> Path:
    """The path, or for a glob the folder that it starts from."""
    whole = Path(path).expanduser()
    if not os.path.lexists(whole) and "\\" in path:
        whole = Path(path.replace("\\", "/")).expanduser()
    return whole if os.path.lexists(whole) else Path(*takewhile(lambda part: not glob.has_magic(part), whole.parts))


def _files(path: str) -> Iterator[Path]:
    top = _watched_path(path)
    if top.is_dir():
        folder = Folder(top)
        yield from (Path(folder.real(name)) for name in SelectedFiles(folder).paths)
    else:
        yield from (top, *(top.parent / name for name in FILE_NAMES))


def _stamp(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    return file, status.st_mtime_ns, status.st_size
