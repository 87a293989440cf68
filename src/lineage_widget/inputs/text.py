"""From bytes as people save them to text, names and JSON as readers expect them."""

import codecs
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Callable
from typing import Any

from lineage_widget.inputs.unreadable import Unreadable

DEFAULT_ENCODING = "cp1252"
_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
#: It decodes any bytes, so that a file in an unknown encoding still gives its names in ASCII.
_LAST_RESORT = "latin_1"
#: Most binary data decodes as UTF-16 too, but not to an ASCII character followed by a separator.
_PLAIN_TEXT = re.compile(r"[\t-~][\t\n\r ,:;]")
_HIGH_SURROGATE = 0xD8
#: These cannot be named, since their bytes are valid UTF-8, which comes first.
_SEVEN_BIT = ("iso2022", "hz", "utf_7")
_NO_BREAK = "\xa0\u2007\u202f"
_QUOTED = rf"""\"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|`[^`\n]*`|\[\w[\w {_NO_BREAK}]*\]"""
_ACCENTED = re.compile(r"(\\(?:u\w{4}|.))|\w[\u0300-\u036f\u1160-\u11ff\u3099\u309a]+")


def decode(data: bytes, encoding: str = DEFAULT_ENCODING) -> str:
    """The text of `decode_checked`."""
    return decode_checked(data, encoding)[0]


def decode_checked(data: bytes, encoding: str = DEFAULT_ENCODING) -> tuple[str, bool]:
    """Tidy text from UTF or else `encoding`, and whether it fits neither. Raises `Unreadable` for a binary file.

    The first encoding that fits is taken. The library's own ranking is by how much the text looks like prose, which
    takes UTF-8 code with an emoji for Windows-1252, and `id,café` for UTF-16. So its sample can be tiny, too.
    """
    from charset_normalizer import from_bytes

    encodings = _WIDE_ENCODINGS if b"\0" in data else ["ascii", "utf_8", "utf_16", encoding, _LAST_RESORT]
    body = data.removeprefix(codecs.BOM_UTF8)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Release 2.0 warns of each short file.
        matches = from_bytes(
            body, steps=1, chunk_size=16, threshold=math.inf, cp_isolation=encodings, preemptive_behaviour=False
        )
    for match in sorted(matches, key=lambda match: min(map(encodings.index, match.could_be_from_charset))):
        text = str(match)
        if encodings is not _WIDE_ENCODINGS or ("\0" not in text and (match.bom or _PLAIN_TEXT.search(text))):
            expected = {"ascii", "utf_8", *(() if data.startswith(codecs.BOM_UTF8) else (encoding, *_WIDE_ENCODINGS))}
            return tidy(text), expected.isdisjoint(match.could_be_from_charset)
    raise Unreadable("unreadable-file", "The file is binary, not text, and was skipped.")


def encoding_named(name: str) -> str | None:
    """The name by which `decode` knows an encoding, or None.

    >>> encoding_named("Windows-1251"), encoding_named("Latin-1"), encoding_named("Russian")
    ('cp1251', 'latin_1', None)
    """
    from charset_normalizer.constant import IANA_SUPPORTED
    from charset_normalizer.utils import iana_name

    known = iana_name(name, strict=False)
    return known if known in IANA_SUPPORTED and not known.startswith(_SEVEN_BIT) else None


def whole_characters(start: bytes) -> bytes:
    """The start of a file, cut back to after an ASCII byte, where a character ends in any encoding.

    >>> whole_characters("id,name,prénom".encode()[:11])
    b'id,name,pr'
    """
    step = 4 if b"\0" in start else 1
    ends = range(len(start) // step * step, 1, -step)
    return start[: next((end for end in ends if start[end - 1] < 0x80 and start[end - 2] < _HIGH_SURROGATE), None)]


def tidy(text: str) -> str:
    """Text with `\\n` line ends and composed accents, and without the marks that editors and web pages leave.

    A no-break space stays only in quotes, where it may be part of a name, and only if the text has plain spaces too.
    """
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = _compose_accents(text.lstrip("\ufeff"))
        if any(space in text for space in _NO_BREAK):
            if " " in text:
                text = re.sub(f"({_QUOTED})|[{_NO_BREAK}]", lambda match: match[1] or " ", text)
            else:
                text = re.sub(f"[{_NO_BREAK}]", " ", text)
    return text.removesuffix("\x1a")  # DOS ends a file with Ctrl-Z, as `copy` still does.


def _compose_accents(text: str) -> str:
    """The letter of an escape such as `\\n` takes no accent."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return _ACCENTED.sub(lambda match: match[1] or unicodedata.normalize("NFC", match[0]), text)


def normal_name(name: str) -> str:
    """A file's name as texts spell it. macOS keeps accents apart from their letters.

    On Linux a name may be any bytes, which could be neither cached nor saved. They are taken for Windows-1252.
    """
    if name.isascii():
        return name
    if re.search("[\udc80-\udcff]", name):
        name = name.encode(errors="surrogateescape").decode(DEFAULT_ENCODING, "replace")
    return unicodedata.normalize("NFC", name)


def parsed_json(text: str, pairs_hook: Callable[[list[tuple[str, Any]]], Any] | None = None, line: int = 0) -> Any:
    """Raises `Unreadable`. For JSON inside another file, `line` is where it stands."""
    lost = "this part" if line else "the file"
    try:
        return json.loads(tidy_json(text), object_pairs_hook=pairs_hook)
    except json.JSONDecodeError as error:
        message = f"Not valid JSON, so {lost} was skipped: {json_cause(error)}."
        raise Unreadable("invalid-json", message, line or error.lineno) from None
    except (RecursionError, ValueError) as error:
        cause = "is nested too deeply" if isinstance(error, RecursionError) else "has an enormous number"
        raise Unreadable("invalid-json", f"The JSON {cause}, so {lost} was skipped.", line or None) from None


def tidy_json(text: str) -> str:
    """Compose escaped accents too. Half of a surrogate pair, which could be stored nowhere, becomes U+FFFD."""
    if not re.search(r"\\u(?:[dD][89a-fA-F]|03[0-6])", text):
        return text
    escapes = r"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\u(03[0-6][0-9a-f])|\\ud[89a-f]\w\w"
    return _compose_accents(re.sub(escapes, lambda match: match[1] or chr(int(match[2] or "fffd", 16)), text))


def json_cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[max(error.pos - 200, 0) : error.pos].rstrip(), error.doc[error.pos : error.pos + 3]
    if not rest or error.msg.startswith("Unterminated"):
        return "it is cut short" if before or rest else "it is empty"
    if "trailing comma" in error.msg or (before.endswith(",") and rest[0] in "]}"):
        return "a comma stands before a closing bracket"
    if rest.startswith(("//", "/*", "#", "```")):
        return "it holds a comment or a Markdown fence"
    return f"{error.msg.removesuffix(' at')} (column {error.colno})"
