"""Tell the format of a file that no reader took, and make it a gap of the tables that it names."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache

from lineage_widget.inputs.file import HEAD_BYTES, InputFile, Unreadable, decode, lacks_suffix
from lineage_widget.inputs.stores import folder_of
from lineage_widget.inputs.table_words import in_any, in_bytes, in_text
from lineage_widget.inputs.unreadable import MAX_CODE_BYTES
from lineage_widget.inputs.zips import Zip
from lineage_widget.model.gaps import Unread
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.warning_codes import UNSUPPORTED_CODE
from lineage_widget.platforms.fabric.unread_items import ITEM_FILES, LONE_DEFINITIONS
from lineage_widget.readers.unread.code import CODE_FORMATS
from lineage_widget.readers.unread.fabric_items import is_in_unread_item, item_gap
from lineage_widget.readers.unread.row import Format
from lineage_widget.readers.unread.tools import TOOL_FORMATS

FORMATS = (*TOOL_FORMATS, *CODE_FORMATS)
_AS_EDITS = "Add its edges under `edits`, and then leave the file out under `ignore: {files: [...]}`."
_NO_TEXT = " The file is binary, damaged or too large, so it may touch more tables than were found in it."
#: Tests on the JVM, a bundled library, and Excel's lock on an open workbook.
_NO_PRODUCT = re.compile(r"(?:^|/)src/test/|(?:Test|Suite|Spec)\.(?:scala|java|kt)$|\.min\.js$|(?:^|/)~\$")
_SHEBANG, _SHEBANG_BYTES = re.compile(rb"#![^\n]*\b(?:ba|k|z|da)?sh\b"), 64


def may_recognise(name: str) -> bool:
    """Whether a file of this lower-case name may be in one of the formats."""
    return name in ITEM_FILES or name in LONE_DEFINITIONS or any(_formats_named(name))


def gap_of(file: InputFile, is_read: bool) -> Diagnostic | None:
    """None for a file that holds no lineage. `is_read` says that a general reader took it."""
    name = file.name.lower()
    if not is_read and (name in ITEM_FILES or name in LONE_DEFINITIONS):
        return item_gap(file)
    if lacks_suffix(name) and not is_read and _SHEBANG.match(_start_of(file)):
        name += ".sh"
    candidates = (format for format in _formats_named(name) if format.is_read_in_part or not is_read)
    format = next((format for format in candidates if _fits(format, file)), None)
    if format is None or (file.suffix == ".txt" if file.named else is_in_unread_item(file)):
        return None  # A text file that the user names is read as SQL, and an item's own gap stands for its files.
    words, is_searched = _words(format, file)
    what = "read only as plain code, without the table that it makes" if is_read else "not read"
    message = f"{format.title}: this format is {what}.{'' if is_searched else _NO_TEXT} {format.remedy}".strip()
    stem = file.stem if format.names_its_table else in_text(file.stem)
    unread = Unread.of(f"{stem} {words}", may_write=format.may_write)
    return Diagnostic(UNSUPPORTED_CODE, message, subject=format.title, remedy=format.remedy or _AS_EDITS, unread=unread)


def _start_of(file: InputFile) -> bytes:
    with suppress(Unreadable):
        return file.content(_SHEBANG_BYTES)
    return b""


def _formats_named(name: str) -> Iterator[Format]:
    return (format for pattern, format in _with_suffix(name.rpartition(".")[2]) if fnmatchcase(name, pattern))


@cache
def _with_suffix(suffix: str) -> list[tuple[str, Format]]:
    patterns = ((pattern, format) for format in FORMATS for pattern in format.names.split())
    return [(pattern, format) for pattern, format in patterns if pattern.rpartition(".")[2] == suffix]


def _fits(format: Format, file: InputFile) -> bool:
    """Where the name is not enough, nothing says that a file which cannot be opened was one of these."""
    homes = filter(None, map(file.nearest, format.project))
    if format.project and not any(re.match(format.inside, path) for _, path in homes):
        return False
    try:
        if format.signs:
            head = file.content(HEAD_BYTES).decode("latin_1") if format.members else file.head
            head = head.replace("\\n", " ") if file.suffix == ".json" else head
            if not all(re.search(sign, head) for sign in format.signs):
                return False
        if format.needs_member:
            return any(re.search(format.members, path) for path in Zip(io.BytesIO(_whole(file))).members)
    except Unreadable:
        return False
    tops = (folder_of(path) for pattern in format.outside for path in file.matching(pattern))
    return file.named or not (file.path.startswith(tuple(tops)) or _NO_PRODUCT.search(file.path))


def _words(format: Format, file: InputFile) -> tuple[str, bool]:
    """What can name tables, and whether all of the file's text could be searched."""
    try:
        data = _whole(file)
    except Unreadable:
        return "", False
    with suppress(Unreadable):
        if not format.members:
            return format.words(decode(data, file.settings.encoding_of(file.path))), True
        texts = list(_member_texts(Zip(io.BytesIO(data)), format.members))
        return " ".join(map(in_any, texts)), bool(texts)
    return in_bytes(data), False


def _whole(file: InputFile) -> bytes:
    if len(data := file.content(MAX_CODE_BYTES)) == MAX_CODE_BYTES:
        raise Unreadable("file-too-large", "The file is too large to search.")
    return data


def _member_texts(archive: Zip, pattern: str) -> Iterator[str]:
    """Together they may be as large as one file of code."""
    left = MAX_CODE_BYTES
    for path in archive.members:
        if left > 0 and re.search(pattern, path):
            with suppress(Unreadable):
                data = archive.read(path, left)
                left -= len(data)
                yield decode(data)
