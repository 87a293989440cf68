"""Where files are kept: a folder on disk, a zip, or memory. Each is a `Files`."""

import os
import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO, Protocol

from lineage_widget.inputs.file import HEAD_BYTES, Unreadable, normal_name
from lineage_widget.inputs.git_index import is_index_file, tracked, tracked_on_disk
from lineage_widget.inputs.unreadable import check_size
from lineage_widget.inputs.zips import Zip

_SKIPPED = frozenset({
    ".git", ".hg", ".svn", "node_modules", ".venv", "site-packages", "__pycache__", ".ipynb_checkpoints",
    ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".terraform", "__MACOSX", ".history", ".vs",
})  # fmt: skip
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_IN_GIT = re.compile(r"((?:.*?/)??)\.git(?:/|$)")
#: `git archive`, and so GitHub's "Download ZIP", leaves the commit's id as the zip's comment.
_COMMIT = re.compile(rb"[0-9a-f]{40}|[0-9a-f]{64}")


def is_clutter(parts: Iterable[str]) -> bool:
    """Whether a path runs through a tool's folder, or is a macOS resource fork or an editor's lock."""
    return any(part in _SKIPPED or part.startswith(("._", ".#")) for part in parts)


def _folder_below(path: str, folder: str) -> str:
    return f"/{path[len(folder) :]}".rpartition("/")[0]


class FolderFilter(Protocol):
    """Guides a walk. Folders are prefixes, such as `models/`."""

    def enters(self, folder: str) -> bool: ...

    def ignores(self, folder: str) -> bool: ...


class Store:
    """Files in memory, and what all stores share. A store applies no ignore rules."""

    #: The folder or zip that another process can open to get the same files.
    on_disk: Path | None = None
    #: The one folder that holds everything in a zip, if there is one.
    top = ""
    #: Whether git wrote these very files from a commit, so that it tracks them all.
    is_export = False

    def __init__(self, contents: Mapping[str, bytes] | None = None) -> None:
        self._contents = contents or {}

    @cached_property
    def paths(self) -> Sequence[str]:
        return self.all_paths()

    @property
    def ignored(self) -> Sequence[str]:
        return ()

    def all_paths(self, folders: FolderFilter | None = None) -> Sequence[str]:
        """Sorted. A store for which listing is costly passes over the folders that are not wanted."""
        return sorted(self._contents)

    def is_repository(self, folder: str) -> bool:
        return False

    def tracked(self, repository: str) -> Container[str] | None:
        """The lower-cased paths that git tracks, from the repository's top. None where that is unknown."""
        return None

    @cached_property
    def dependencies(self) -> set[str]:
        return set()

    def exists(self, path: str) -> bool:
        return path in self._contents

    def read(self, path: str, limit: int = -1) -> bytes:
        return self._contents[path] if limit < 0 else self._contents[path][:limit]

    def under(self, folder: str) -> Sequence[str]:
        return [
            path for path in self.all_paths() if path.startswith(folder) and "/." not in _folder_below(path, folder)
        ]

    def above(self, path: str) -> Sequence[str]:
        parts = path.split("/")[:-1]
        return ["".join(f"{part}/" for part in parts[:end]) for end in range(len(parts), -1, -1)]

    @cached_property
    def _holders(self) -> dict[tuple[str, str], str | None]:
        return {}

    def holder(self, path: str, name: str) -> str | None:
        key = path.rpartition("/")[0], name
        if key not in self._holders:
            self._holders[key] = next((at for at in self.above(path) if self.exists(at + name)), None)
        return self._holders[key]

    def within(self, path: str, folder: str) -> str:
        return path.removeprefix(folder)

    def location(self, path: str) -> str:
        """What makes a file the same file, however it was reached."""
        return path


#: Unix has the first, and Windows needs the second.
_NO_WAITING = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Folder(Store):
    """Paths have `normal_name`s. One that a reader asks for is found in any letter case, as on Windows and macOS."""

    def __init__(self, root: Path) -> None:
        self.root = self.on_disk = Path(os.path.realpath(root))
        self._real_folders: dict[str, str] = {}
        #: Folders that could not be listed, with the cause.
        self.unlistable: dict[str, str] = {}
        self._exists: dict[str, bool] = {}
        self._listings: dict[str, dict[str, os.DirEntry[str]]] = {}
        self._lowered: dict[str, dict[str, os.DirEntry[str]]] = {}

    def all_paths(self, folders: FolderFilter | None = None) -> Sequence[str]:
        return self.walk("", folders)

    def is_repository(self, folder: str) -> bool:
        return os.path.lexists(f"{self.root}/{folder}.git")

    def tracked(self, repository: str) -> Container[str] | None:
        return tracked_on_disk(Path(self._real_folder(repository)))

    def walk(self, start: str, selection: FolderFilter | None = None, names: Iterable[str] | None = None) -> list[str]:
        """The files under a prefix, or under some `names` there. Without a `selection`, no hidden folder is entered.

        Links are followed late, so that a file is known by its own path if it can be, and if git does not ignore that.
        """
        found: list[str] = []
        seen = set(map(str, self.root.parents))
        folders, links, ignored = [start], list[str](), list[str]()
        while folders or links or ignored:
            prefix = (folders or links or ignored).pop()
            if (real := self._real_folder(prefix)) in seen:
                continue
            seen.add(real)
            entries = self.listing(prefix)
            if prefix != start and any(mark in entries for mark in _ENVIRONMENT_MARKS):
                continue
            for name in entries if names is None or prefix != start else names:
                if is_clutter((name,)):
                    continue
                entry = entries[name]
                if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):  # noqa: PTH112
                    found.append(prefix + name)
                    continue
                inner = f"{prefix}{name}/"
                if selection.enters(inner) if selection else not name.startswith("."):
                    is_ignored = selection and selection.ignores(inner)
                    (ignored if is_ignored else links if entry.is_symlink() else folders).append(inner)
        return sorted(found)

    def listing(self, prefix: str) -> Mapping[str, os.DirEntry[str]]:
        """What a folder holds, sorted by name."""
        if prefix not in self._listings:
            entries: dict[str, os.DirEntry[str]] = {}
            try:
                with os.scandir(self._real_folder(prefix)) as listed:
                    entries = {entry.name: entry for entry in listed}
            except (OSError, ValueError) as error:
                self.unlistable[prefix or "./"] = getattr(error, "strerror", None) or str(error)
            for name in [name for name in entries if not name.isascii() and normal_name(name) not in entries]:
                entries[normal_name(name)] = entries.pop(name)
            self._listings[prefix] = dict(sorted(entries.items()))
        return self._listings[prefix]

    def _real_folder(self, prefix: str) -> str:
        if prefix not in self._real_folders:
            self._real_folders[prefix] = self.real(prefix.removesuffix("/"))
        return self._real_folders[prefix]

    def real(self, path: str) -> str:
        """The full path, through any links."""
        folder, slash, name = path.rpartition("/")
        entry = self._listings.get(folder + slash, {}).get(name)
        return entry.path if entry and not entry.is_symlink() else os.path.realpath(self._path_on_disk(path))

    def _path_on_disk(self, path: str) -> str:
        """The full path as the disk spells it."""
        whole = f"{self.root}/{path}"
        folder, slash, name = path.rpartition("/")
        entry = self._listings.get(folder + slash, {}).get(name)
        if entry or name in ("", ".", "..") or os.path.lexists(whole):
            return entry.path if entry else whole
        # The folders above the input can be huge or remote, so they are never listed for this.
        if folder.endswith("..") or path.count("/") > 100 or not os.path.isdir(self._real_folder(folder + slash)):  # noqa: PTH112
            return whole
        if folder not in self._lowered:
            self._lowered[folder] = {key.lower(): listed for key, listed in self.listing(folder + slash).items()}
        entry = self.listing(folder + slash).get(name) or self._lowered[folder].get(normal_name(name).lower())
        return entry.path if entry else whole

    def exists(self, path: str) -> bool:
        if path not in self._exists:
            self._exists[path] = "\0" not in path and os.path.isfile(self._path_on_disk(path))  # noqa: PTH113
        return self._exists[path]

    def read(self, path: str, limit: int = -1) -> bytes:
        try:
            # Opening a pipe would otherwise wait for ever.
            handle = os.open(self._path_on_disk(path), os.O_RDONLY | _NO_WAITING)
        except OSError as error:
            raise _open_error(error) from None
        try:
            status = os.fstat(handle)
            _check_regular(status)
            check_size(path, status.st_size if limit < 0 else limit)
            size = limit if 0 <= limit <= status.st_size else -1
            if status.st_size < HEAD_BYTES and len(data := os.read(handle, HEAD_BYTES)) == status.st_size:
                return data if size < 0 else data[:size]
            with open(handle, "rb", closefd=False) as stream:
                stream.seek(0)
                return stream.read(size)
        except OSError as error:
            raise _open_error(error) from None
        finally:
            os.close(handle)

    def under(self, folder: str) -> Sequence[str]:
        return self.walk(folder) if "\0" not in folder and os.path.isdir(self._real_folder(folder)) else []  # noqa: PTH112

    def above(self, path: str) -> Sequence[str]:
        return [*super().above(path), *("../" * steps for steps in range(1, len(self.root.parts)))]

    def within(self, path: str, folder: str) -> str:
        steps = folder.count("../")
        return normal_name(posixpath.join(*self.root.parts[-steps:], path)) if steps else path.removeprefix(folder)

    def location(self, path: str) -> str:
        return normal_name(self.real(path)).replace(os.sep, "/")


class Archive(Store):
    """A zip, read in place."""

    def __init__(self, archive: Zip, location: Path) -> None:
        self._archive = archive
        self.on_disk = location
        self._location = normal_name(location.as_posix())
        kept = [path for path in archive.members if not is_clutter(path.split("/"))]
        tops = {path.partition("/")[0] + "/" for path in kept}
        self.top = tops.pop() if len(tops) == 1 and all("/" in path for path in kept) else ""
        marked = (f"{path}/".partition(f"/{mark}/") for path in kept for mark in _ENVIRONMENT_MARKS)
        environments = tuple({f"{folder}/" for folder, mark, _ in marked if mark} - {self.top})
        self._kept = {path for path in kept if not path.startswith(environments)}
        self._sorted = sorted(self._kept)
        self._lowered = {path.lower(): path for path in self._sorted}
        self._repositories = {found[1] for path in archive.members if (found := _IN_GIT.match(path))}
        self.is_export = bool(_COMMIT.fullmatch(archive.comment))

    def all_paths(self, folders: FolderFilter | None = None) -> Sequence[str]:
        return self._sorted

    def is_repository(self, folder: str) -> bool:
        return folder in self._repositories

    def tracked(self, repository: str) -> Container[str] | None:
        folder, members = f"{repository}.git/", self._archive.members
        indexes = [path for path in members if path.startswith(folder) and is_index_file(path[len(folder) :])]
        try:
            config = self._archive.read(f"{folder}config") if f"{folder}config" in members else b""
            return tracked([self._archive.read(path) for path in indexes], config) if indexes else None
        except Unreadable:
            return None

    def exists(self, path: str) -> bool:
        return path in self._kept or path.lower() in self._lowered

    def read(self, path: str, limit: int = -1) -> bytes:
        return self._archive.read(path if path in self._kept else self._lowered[path.lower()], limit)

    def under(self, folder: str) -> Sequence[str]:
        size = len(folder)
        spellings = dict.fromkeys(path[:size] for path in self._sorted if path[:size].lower() == folder.lower())
        prefixes = [folder] if folder in spellings else spellings
        return [folder + path[size:] for prefix in prefixes for path in Store.under(self, prefix)]

    def location(self, path: str) -> str:
        return f"{self._location}/{path}"


@contextmanager
def open_store(location: Path) -> Iterator[Store]:
    """The store that has this `on_disk`. Raises `Unreadable`."""
    if os.path.isdir(location):  # noqa: PTH112
        yield Folder(location)
    else:
        with _open_file(location) as stream:
            yield Archive(Zip(stream), location)


def _open_file(file: Path) -> BinaryIO:
    try:
        _check_regular(file.stat())
        return file.open("rb")
    except OSError as error:
        raise _open_error(error) from None


def _check_regular(status: os.stat_result) -> None:
    if not S_ISREG(status.st_mode):
        raise Unreadable("unreadable-file", "This is not a regular file, and was skipped.")


def _open_error(error: OSError) -> Unreadable:
    return Unreadable("unreadable-file", f"The file cannot be opened: {error.strerror or error}.")
