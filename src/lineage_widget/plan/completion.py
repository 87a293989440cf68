"""Which known tables a shorter or longer table name could mean. Each look-up takes constant time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lineage_widget.model.names import Name, is_table

DEFAULT_SCHEMAS = ("dbo", "public", "main", "default")
#: No longer ending of a name is tried.
_MOST_PARTS = 16


class CandidateTables(NamedTuple):
    """Tables that a name may mean, best kind first."""

    #: A missing catalog or a default schema makes the difference.
    by_default: Sequence[str]
    #: They fit the name as written, without what USE adds to it.
    as_written: Sequence[str]
    #: A bare name, in a schema that is no default.
    guesses: Sequence[str]


class TableIndex:
    """Lower-cased table ids, indexed by every name that completes to them."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._by_default: dict[str, list[str]] = defaultdict(list)
        self._guesses: dict[str, list[str]] = defaultdict(list)

    def add(self, table: str) -> None:
        if table in self._ids or not is_table(table):
            return
        self._ids.add(table)
        parts = table.split(".")
        names = {".".join(parts[start:]) for start in range(1, len(parts) - 1)[-_MOST_PARTS:]}
        if len(parts) > 1 and parts[-2] in DEFAULT_SCHEMAS:
            names |= {".".join([*parts[start:-2], parts[-1]]) for start in range(len(parts) - 1)[-_MOST_PARTS:]}
        elif len(parts) > 1:
            self._guesses[parts[-1]].append(table)
        for name in names:
            self._by_default[name].append(table)

    def fits(self, name: Name) -> CandidateTables:
        key, written = name.id.lower(), name.written.lower()
        by_default: Sequence[str] = self._by_default.get(key, ())
        if not written:
            return CandidateTables(by_default or self._without_default(key), (), self._guesses.get(key, ()))
        # Any table with another catalog or schema would go against the USE.
        spelt = [written] if written in self._ids else self._without_default(written)
        if not spelt and "." not in written:
            spelt = [table for schema in DEFAULT_SCHEMAS if (table := f"{schema}.{written}") in self._ids]
        return CandidateTables(by_default, spelt, ())

    def has_longer(self, table: str) -> bool:
        return table in self._by_default

    def shorter(self, name: Name) -> list[str]:
        """Tables whose id leaves out part of the name: `s.t` for `cat.s.t`. They are never linked unasked."""
        parts = name.id.lower().split(".")
        names = [".".join(parts[start:]) for start in range(1, len(parts))[-_MOST_PARTS:]]
        if len(parts) > 2 and parts[-2] in DEFAULT_SCHEMAS:
            names.insert(0, ".".join([*parts[:-2], parts[-1]]))
        return [table for table in dict.fromkeys(names) if table in self._ids]

    def _without_default(self, key: str) -> list[str]:
        schema, _, table = key.partition(".")
        return [table] if schema in DEFAULT_SCHEMAS and "." not in table and table in self._ids else []
