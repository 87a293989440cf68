"""A checksum inside an export, by which a later save can tell that nobody has edited the file."""

import hashlib
import re
from typing import Final

#: What a writer puts where the checksum goes.
BLANK: Final = f"lineage-widget-{0:032}"
_CHECKSUM: Final = re.compile(rb"lineage-widget-[0-9a-f]{32}")


def with_checksum(content: bytes) -> bytes:
    return content.replace(BLANK.encode(), _checksum(content), 1)


def is_unedited(content: bytes) -> bool:
    """Whether the content holds the checksum of itself.

    >>> content = with_checksum(f"a {BLANK}".encode())
    >>> is_unedited(content), is_unedited(content + b" b"), is_unedited(b"a")
    (True, False, False)
    """
    return _checksum(content) in content


def _checksum(content: bytes) -> bytes:
    # Git may change the line ends.
    plain = _CHECKSUM.sub(b"", content.replace(b"\r\n", b"\n"))
    return f"lineage-widget-{hashlib.sha256(plain).hexdigest()[:32]}".encode()
