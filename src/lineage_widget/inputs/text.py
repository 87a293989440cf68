"""From bytes as people save them to text, names and JSON as readers expect them."""

import codecs
import json
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from lineage_widget.inputs.unreadable import Unreadable

_NO_BREAK = "\xa0\u2007\u202f"
_QUOTED = rf"""\"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|`[^`\n]*`|\[\w[\w {_NO_BREAK}]*\]"""
#: A byte that Windows-1252 lacks, a word with no plain letter in it, or UTF-8 among bytes that are not.
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|(?![\x80-\xbf]{4})[\x80-\x9f\xa1-\xff]{4}|\xc3[\xa1-\xbf]|\xe2\x80")
_ACCENTED = re.compile(r"(\\(?:u\w{4}|.))|\w[\u0300-\u036f\u1160-\u11ff\u3099\u309a]+")


def decode(data: bytes, *, is_whole: bool = True) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    encoding = json.detect_encoding(data)
    try:
        decoder = codecs.getincrementaldecoder(encoding)("replace" if encoding == "utf-8-sig" else "strict")
        text = decoder.decode(data, final=is_whole and encoding == "utf-8")
    except UnicodeError:
        text = data.decode("cp1252", "replace")
    if "\0" in text or (encoding.endswith(("-le", "-be")) and not re.search(r"[\s{,;]", text)):
        raise Unreadable("unreadable-file", "The file is binary, not text, and was skipped.")
    return tidy(text)


def foreign_line(data: bytes) -> int | None:
    """The first line that shows a file which `decode` takes for Windows-1252 to be something else."""
    if data.isascii() or json.detect_encoding(data) != "utf-8":
        return None
    try:
        data.decode()
    except UnicodeError:
        if sign := _NOT_WESTERN.search(data):
            return len(data[: sign.end()].splitlines())
    return None


def tidy(text: str) -> str:
    """Text with `\\n` line ends and composed accents, and without the marks that editors and web pages leave.

    A no-break space stays only in quotes, where it may be part of a name, and only if the text has plain spaces too.
    """
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = _composed(text.lstrip("\ufeff"))
        if any(space in text for space in _NO_BREAK):
            if " " in text:
                text = re.sub(f"({_QUOTED})|[{_NO_BREAK}]", lambda match: match[1] or " ", text)
            else:
                text = re.sub(f"[{_NO_BREAK}]", " ", text)
    return text.removesuffix("\x1a")


def _composed(text: str) -> str:
    """The letter of an escape such as `\\n` takes no accent."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return _ACCENTED.sub(lambda match: match[1] or unicodedata.normalize("NFC", match[0]), text)


def normal_name(name: str) -> str:
    """A file's name as texts spell it: macOS keeps accents apart from their letters, and old zips leave Latin bytes."""
    if name.isascii():
        return name
    if re.search("[\udc80-\udcff]", name):
        name = name.encode(errors="surrogateescape").decode("cp1252", "replace")
    return unicodedata.normalize("NFC", name)


def parsed_json(text: str, pairs_hook: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """Raises `Unreadable`."""
    try:
        return json.loads(tidy_json(text), object_pairs_hook=pairs_hook)
    except json.JSONDecodeError as error:
        message = f"Not valid JSON, so the file was skipped: {json_cause(error)}."
        raise Unreadable("invalid-json", message, error.lineno) from None
    except (RecursionError, ValueError) as error:
        cause = "is nested too deeply" if isinstance(error, RecursionError) else "has an enormous number"
        raise Unreadable("invalid-json", f"The JSON {cause}, so the file was skipped.") from None


def tidy_json(text: str) -> str:
    """Compose escaped accents too. Half of a surrogate pair, which could be stored nowhere, becomes U+FFFD."""
    if not re.search(r"\\u(?:[dD][89a-fA-F]|03[0-6])", text):
        return text
    escapes = r"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\u(03[0-6][0-9a-f])|\\ud[89a-f]\w\w"
    return _composed(re.sub(escapes, lambda match: match[1] or chr(int(match[2] or "fffd", 16)), text))


def json_cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[max(error.pos - 200, 0) : error.pos].rstrip(), error.doc[error.pos : error.pos + 3]
    if not rest or error.msg.startswith("Unterminated"):
        return "it is cut short" if before or rest else "it is empty"
    if "trailing comma" in error.msg or (before.endswith(",") and rest[0] in "]}"):
        return "a comma stands before a closing bracket"
    if rest.startswith(("//", "/*", "#", "```")):
        return "it holds a comment or a Markdown fence"
    return f"{error.msg.removesuffix(' at')} (column {error.colno})"
