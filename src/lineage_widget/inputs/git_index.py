"""The files that a git repository tracks, from its index. Git is not run: a repository's settings can name programs."""

import os
import re
from pathlib import Path

from lineage_widget.inputs.file import normal_name

#: An entry starts with ten numbers of four bytes, and then has its object's id and its flags.
_STATUS_BYTES = 40
_EXTENDED = 0x4000
_SHA_256 = re.compile(rb"(?im)^\s*objectformat\s*=\s*sha256")


def is_index_file(name: str) -> bool:
    """A split index keeps most of its entries in a second file."""
    return name == "index" or name.startswith("sharedindex.")


def tracked_on_disk(repository: Path) -> set[str] | None:
    """The lower-cased paths that a repository on disk tracks. None where its index cannot be read."""
    folder = repository / ".git"
    try:
        if folder.is_file():  # A worktree or submodule says where its index is.
            folder = repository / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
        common = folder / os.fsdecode(_content(folder / "commondir")).strip()
        indexes = [_content(file) for file in folder.iterdir() if is_index_file(file.name)]
        return tracked(indexes, _content(common / "config"))
    except (OSError, ValueError):
        return None


def tracked(indexes: list[bytes], config: bytes) -> set[str] | None:
    """The lower-cased paths in index files of versions 2 to 4, or None where one is damaged."""
    id_bytes = 32 if _SHA_256.search(config) else 20
    try:
        return {normal_name(os.fsdecode(path)).lower() for data in indexes for path in _paths(data, id_bytes)}
    except (ValueError, IndexError):
        return None


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _paths(data: bytes, id_bytes: int) -> list[bytes]:
    version, count = int.from_bytes(data[4:8], "big"), int.from_bytes(data[8:12], "big")
    if not data.startswith(b"DIRC") or version not in (2, 3, 4):
        raise ValueError("no git index")
    paths, path, start = [], b"", 12
    for _ in range(count):
        at = start + _STATUS_BYTES + id_bytes + 2
        at += 2 if int.from_bytes(data[at - 2 : at], "big") & _EXTENDED else 0
        dropped = len(path)
        if version == 4:  # A path is the one before it, less some bytes at its end, and then its own.
            dropped, at = _varint(data, at)
        end = data.index(b"\0", at)
        path = path[: len(path) - dropped] + data[at:end]
        paths.append(path)
        start = end + 1 if version == 4 else start + ((end - start) // 8 + 1) * 8
    return paths


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and the position after it."""
    value = -1
    for end in range(at, at + 8):
        value = (value + 1) << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("no git index")
