"""Where a gap lies in the graph. A gap is a `Diagnostic` with an `Extent`, so none exists without its warning.

A missing or wrong edge has two ends. Answers that look upstream are in doubt at its target, and those that look
downstream at its source.
"""

import re
from collections.abc import Iterable
from typing import Final
from zlib import crc32

from msgspec import Struct

#: As a site's column: what decides the node's rows, and none of its values.
ROWS: Final = ""
#: As a site's column: each column, and the rows.
WHOLE: Final = "*"
_WORD = re.compile(r"\w+")
#: Short enough that a digest does not give its word away, which may be a password.
_DIGEST_BYTES = 3


class Site(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A column in lower case, a node's `ROWS`, or the `WHOLE` node less some columns."""

    node: str
    column: str = WHOLE
    excluded: tuple[str, ...] = ()

    def covers(self, column: str) -> bool:
        """Asked for `WHOLE`, whether it covers any column."""
        if self.column == WHOLE:
            return column not in self.excluded
        return column == self.column or (column == WHOLE and self.column != ROWS)


class Extent(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    #: The places whose inputs may be wrong or missing.
    targets: tuple[Site, ...] = ()
    #: The places whose uses may be wrong or missing.
    sources: tuple[Site, ...] = ()
    #: The edges between nodes are right, so that only answers about columns are in doubt.
    columns_only: bool = False

    def __bool__(self) -> bool:
        return bool(self.targets or self.sources)

    def __or__(self, other: "Extent") -> "Extent":
        return united([self, other])


def united(extents: Iterable[Extent]) -> Extent:
    filled = list(filter(None, extents))
    targets = dict.fromkeys(site for extent in filled for site in extent.targets)
    sources = dict.fromkeys(site for extent in filled for site in extent.sources)
    return Extent(tuple(targets), tuple(sources), bool(filled) and all(extent.columns_only for extent in filled))


def whole_nodes(targets: Iterable[str] = (), sources: Iterable[str] = (), *, columns_only: bool = False) -> Extent:
    return Extent(tuple(map(Site, dict.fromkeys(targets))), tuple(map(Site, dict.fromkeys(sources))), columns_only)


class Unread(Struct, frozen=True, omit_defaults=True, gc=False):
    """An input that was not read, as digests of its words. It is a gap of each table whose name occurs in it."""

    words: bytes
    #: False for what can only read tables, such as a report.
    may_write: bool = True
    #: Databases and schemas that it fills without naming their tables, as a mirror does. It is a gap of each table
    #: there that no step writes.
    within: tuple[str, ...] = ()
    #: Those of `words` that stand only where no table is written: in a query, a path or a sentence.
    passing: bytes = b""

    @classmethod
    def of(cls, text: str, *, may_write: bool = True, within: Iterable[str] = ()) -> "Unread":
        return cls(b"".join(sorted(word_digests(text))), may_write, tuple(name.lower() for name in within))

    @classmethod
    def of_parts(cls, writing: str, passing: str, *, may_write: bool = True) -> "Unread":
        """Only the tables that the first text names may be written."""
        own, others = word_digests(writing), word_digests(passing)
        return cls(b"".join(sorted(own | others)), may_write, passing=b"".join(sorted(others - own)))

    @property
    def digests(self) -> set[bytes]:
        return _split(self.words)

    @property
    def writing_digests(self) -> set[bytes]:
        return _split(self.words) - _split(self.passing)


def _split(digests: bytes) -> set[bytes]:
    return {digests[start : start + _DIGEST_BYTES] for start in range(0, len(digests), _DIGEST_BYTES)}


def word_digests(text: str) -> set[bytes]:
    words = set(_WORD.findall(text.lower()))
    return {crc32(word.encode(errors="replace")).to_bytes(4, "big")[:_DIGEST_BYTES] for word in words}


class Setting(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """The entry of `lineage.yml` that closes a gap: `key: value` under `section`."""

    section: str
    key: str
    #: None where only the user knows it.
    value: str | bool | None = None
