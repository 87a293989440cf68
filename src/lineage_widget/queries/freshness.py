"""Does a fragment still describe the folder that it was made from?

Git decides where the folder is clean and the repository knows the fragment's commit, so that a fresh clone is not
stale. Modification times decide everywhere else.
"""

import os
import re
from collections.abc import Iterable
from datetime import datetime, timezone
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Source, copy_as
from lineage_widget.queries.rows import Card, Rows, count_phrase
from lineage_widget.runtime import git

Verdict = Literal["FRESH", "STALE", "UNKNOWN"]

_COMMIT = re.compile(r"[0-9a-fA-F]{4,64}")
#: A generator writes these beside its fragments, after it has stamped them.
_COMPANIONS = ("viewer.html", "explain_graph.py")


class FileStatus(Struct, frozen=True):
    file: str
    verdict: Verdict
    method: Literal["git", "mtime"] | None
    producer: str | None
    generated_at: str | None
    age: str | None
    commit: str | None
    #: Relative to the folder.
    changed: tuple[str, ...]
    reason: str


class Status(Card, frozen=True):
    #: STALE if any file is, else UNKNOWN if any is or there is none, else FRESH.
    verdict: Verdict
    reason: str
    files: Rows[FileStatus]


def status(graph: Graph, folder: str | os.PathLike[str]) -> Status:
    """A verdict on each fragment in the graph. Other inputs were read just now, and need none."""
    path = Path(folder).expanduser()
    if not path.is_dir():
        raise LineageError(f"No folder '{folder}'. Name the folder that the fragments were made from.")
    fragments = [source for source in graph.sources if source.format == "fragment"]
    watched = _Folder(path, [source.file for source in fragments])
    files = Rows(FileStatus, (_file_status(source, watched) for source in fragments))
    if not files:
        return Status("UNKNOWN", "No graph fragment was loaded, and only fragments carry a stamp.", files)
    verdicts = [file.verdict for file in files]
    order: tuple[Verdict, ...] = ("STALE", "UNKNOWN", "FRESH")
    present = [verdict for verdict in order if verdict in verdicts]
    return Status(present[0], ", ".join(f"{verdicts.count(v)} {v.lower()}" for v in present), files)


def _file_status(source: Source, folder: "_Folder") -> FileStatus:
    written = iso_moment(source.generated_at)
    result = partial(copy_as, FileStatus, source, age=_age(written) if written else None)
    if (changed := folder.changed_since_commit(source.commit or "")) is not None:
        method, since = "git", "that commit, by git"
    elif written:
        method, since = "mtime", "it was written, by modification times"
        changed = [name for name, modified in folder.times.items() if modified > written.timestamp()]
    else:
        cause = "Its generatedAt is no ISO 8601 time." if source.generated_at else "It has no generatedAt stamp."
        return result(verdict="UNKNOWN", method=None, changed=(), reason=cause)
    reason = f"{count_phrase(len(changed), 'file') if changed else 'No file'} changed since {since}."
    return result(verdict="STALE" if changed else "FRESH", method=method, changed=tuple(sorted(changed)), reason=reason)


class _Folder:
    """The files of a folder, but for the fragments themselves and what is generated with them."""

    def __init__(self, path: Path, fragments: Iterable[str]) -> None:
        self.path = path
        self.fragments = tuple(f"/{name}" for name in fragments)

    def is_fragment(self, name: str) -> bool:
        return name.lower().endswith("-graph.json") or f"/{name}".endswith(self.fragments)

    def is_watched(self, name: str) -> bool:
        file = self.path / name
        if file.name in _COMPANIONS:
            beside = (other.relative_to(self.path).as_posix() for other in file.parent.glob("*.json"))
            return not any(map(self.is_fragment, beside))
        return not self.is_fragment(name)

    @cached_property
    def times(self) -> dict[str, float]:
        def refuse(error: OSError) -> None:
            raise LineageError(f"Cannot tell what changed in '{error.filename}': {error.strerror}.")

        times = {}
        for parent, folders, files in os.walk(self.path, onerror=refuse):
            folders[:] = [folder for folder in folders if folder != ".git"]
            for file in (Path(parent, name) for name in files):
                name = file.relative_to(self.path).as_posix()
                if self.is_watched(name) and file.is_file():
                    times[name] = file.stat().st_mtime
        return times

    @cached_property
    def is_clean(self) -> bool:
        """Git tracks the folder, and nothing in it differs from the commit that is checked out."""
        return self.only_watched(git.uncommitted_files(self.path)) == []

    def changed_since_commit(self, commit: str) -> list[str] | None:
        """The changed files, or None where git cannot tell. The commit comes from a file, so only hex reaches git."""
        if not _COMMIT.fullmatch(commit) or not self.is_clean:
            return None
        return self.only_watched(git.changed_files(self.path, f"{commit}^{{commit}}", "HEAD"))

    def only_watched(self, names: list[str] | None) -> list[str] | None:
        return None if names is None else list(filter(self.is_watched, names))


def iso_moment(text: str | None) -> datetime | None:
    try:
        moment = msgspec.convert((text or "").strip(), datetime)
    except msgspec.ValidationError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def _age(written: datetime) -> str:
    seconds = (datetime.now(timezone.utc) - written).total_seconds()
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return count_phrase(int(seconds // size), unit)
    return "under a minute" if seconds > -60 else "in the future"
