"""Put a file in place without destroying one that must stay: an input, or a file that is read-only."""

import csv
import io
import os
import stat
import uuid
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from lineage_widget.model.errors import LineageError

_ENDS = ("source", "source_column", "target", "target_column")


class InputPaths(NamedTuple):
    """The real paths of the files that a graph was read from."""

    #: The user gave these one by one.
    named: frozenset[str] = frozenset()
    #: These lay in a folder or fitted a glob, so an earlier export may be among them.
    found: frozenset[str] = frozenset()

    def __or__(self, other: "InputPaths") -> "InputPaths":
        return InputPaths(self.named | other.named, self.found | other.found)

    def found_as(self, path: Path) -> set[str]:
        """The found inputs that are this file. Raises if it is a named one."""
        if _same_files(path, self.named):
            raise overwrite_error(path)
        return _same_files(path, self.found)


def overwrite_error(path: Path) -> LineageError:
    return LineageError(
        f"Cannot save '{path}': it is one of the inputs, and would be overwritten. Choose another name or folder."
    )


def _same_files(path: Path, candidates: Iterable[str]) -> set[str]:
    """The candidates that are this file: by identity, which sees through links and case, or by name but for accents."""
    try:
        status = path.stat()
    except OSError:
        return set()
    spelt = normalize("NFC", path.resolve().as_posix())

    def is_same(candidate: str) -> bool:
        with suppress(OSError):
            return os.path.samestat(status, Path(candidate).stat())
        return candidate == spelt

    return set(filter(is_same, candidates))


def old_content(path: Path) -> bytes:
    """A file's bytes. Empty if it cannot be read, so that it is not taken for an earlier export."""
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""


def csv_bytes(text: str) -> bytes:
    """Without a byte order mark, Excel takes accents for those of the local code page. Plain ASCII needs none."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def rows_under_header(old: bytes, new: bytes) -> list[dict[str, str]] | None:
    """The rows of the old CSV, if it has the header of the new one."""
    old, new = old.removeprefix(BOM_UTF8), new.removeprefix(BOM_UTF8)
    if old.splitlines()[:1] == new.splitlines()[:1]:
        with suppress(UnicodeError, csv.Error):
            return list(csv.DictReader(io.StringIO(old.decode(), newline="")))
    return None


def keeps_edges(old: bytes, new: bytes) -> bool:
    """Whether the old CSV has the form of the new one, and states no edge that the new one lacks."""
    before, after = rows_under_header(old, new), rows_under_header(new, new)
    if before is None or after is None:
        return False
    return {tuple(map(row.get, _ENDS)) for row in before} <= {tuple(map(row.get, _ENDS)) for row in after}


def check_writable(path: Path) -> None:
    """Raise for a read-only file. Its mode is checked too, since root may write anything."""
    if os.path.isfile(path) and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):  # noqa: PTH113
        raise LineageError(f"Cannot save '{path}': the file is read-only. Make it writable, or choose another name.")


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part. A link is followed, and owner and mode are kept."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # A pipe or a device is written to, never replaced.
        else:
            _replace(target, content)
    except OSError as error:
        cause = (error.strerror or str(error)) if target.parent.is_dir() else f"there is no folder '{path.parent}'"
        raise LineageError(f"Cannot save '{path}': {cause}.") from None


def _replace(target: Path, content: bytes) -> None:
    old = target.stat() if target.exists() else None
    scratch = target.with_name(f".{uuid.uuid4().hex}.tmp")
    # Until it has the old file's group, only its owner may open it.
    mode = old.st_mode & 0o600 if old else 0o666
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if old:
                _copy_access(old, scratch)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, scratch: Path) -> None:
    own, mode = scratch.stat(), stat.S_IMODE(old.st_mode)
    if own.st_gid != old.st_gid:
        try:
            os.chown(scratch, -1, old.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # Those rights were another group's.
    scratch.chmod(mode)
    if own.st_uid != old.st_uid:
        with suppress(OSError):  # Only root can give a file away.
            os.chown(scratch, old.st_uid, -1)
