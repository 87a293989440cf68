"""The one way to read a zip, whether it is an input, a workbook or an archive of notebooks."""

import zlib
from contextlib import suppress
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from lineage_widget.inputs.text import normal_name
from lineage_widget.inputs.unreadable import Unreadable, check_size

#: Text shrinks about tenfold in a zip. A large member that expands far more is not a real source file.
MAX_EXPANSION = 200
#: Small members may expand without bound, up to this size each and in all.
_SMALL, _ALL_SMALL = 2 << 20, 16 << 20
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_ZIP_ERRORS = (OSError, EOFError, BadZipFile, RuntimeError, ValueError, OverflowError, zlib.error)


class Zip:
    """`members` has the files, by paths with forward slashes. Each method raises `Unreadable` and nothing else."""

    def __init__(self, stream: IO[bytes], noun: str = "zip") -> None:
        try:
            size = stream.seek(0, 2)
            self._archive = ZipFile(stream)
        except _ZIP_ERRORS:
            raise Unreadable("unreadable-file", f"The {noun} cannot be opened: it is cut short or damaged.") from None
        self.comment = self._archive.comment
        infos = self._archive.infolist()
        if sum(info.compress_size for info in infos) > size:
            raise Unreadable("unreadable-file", f"The {noun} cannot be opened: its files overlap.")
        self.members = {path: info for info in infos if (path := _member_path(info))}
        small = (info.file_size for info in infos if _expands_too_much(info) and info.file_size <= _SMALL)
        self._largest_exempt = _SMALL if sum(small) <= _ALL_SMALL else 0

    def check(self, path: str) -> None:
        """Refuse a member that cannot be unzipped, or not within bounds."""
        info = self.members[path]
        if info.flag_bits & _ENCRYPTED:
            raise Unreadable("unreadable-file", "The file cannot be unzipped: it needs a password.")
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile expands bzip2 and LZMA without a limit.
            raise Unreadable("unreadable-file", "The file is not compressed with Deflate. Unzip it to read it.")
        if _expands_too_much(info) and info.file_size > self._largest_exempt:
            message = f"The file expands over {MAX_EXPANSION} times when it is unzipped, and was skipped."
            raise Unreadable("file-too-large", message)

    def read(self, path: str, limit: int = -1) -> bytes:
        self.check(path)
        info = self.members[path]
        size = info.file_size if limit < 0 else min(limit, info.file_size)
        check_size(path, size)
        try:
            with self._archive.open(info) as stream:
                return stream.read(size)
        except _ZIP_ERRORS as error:
            cause = str(error).rstrip(".") or "it is cut short"
            raise Unreadable("unreadable-file", f"The file cannot be unzipped: {cause}.") from None


def _expands_too_much(info: ZipInfo) -> bool:
    return info.file_size > info.compress_size * MAX_EXPANSION


def _member_path(info: ZipInfo) -> str:
    """The member's path with forward slashes and no `..`. Empty for a folder."""
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
            name = name.encode("cp437").decode()
    parts = normal_name(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) if parts[-1] else ""
