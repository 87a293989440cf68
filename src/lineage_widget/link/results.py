"""Bound writes in the cache. All are fetched at once, before it is known which columns each write will see."""

from collections.abc import Hashable, Mapping

from msgspec import msgpack

from lineage_widget.link.binding import Result
from lineage_widget.model.faults import FAULT_CODE
from lineage_widget.runtime.cache import Cache, key_of

#: For each scan of a write: its position, and a digest of its table's columns.
Seen = list[tuple[int, bytes]]
_ENTRIES = msgpack.Decoder(tuple[Seen, Result])


class StoredResults:
    """A write in a cycle is bound several times. Each binding has an entry of its own."""

    def __init__(self, cache: Cache, identities: Mapping[Hashable, bytes], may_store: bool) -> None:
        """`identities` has all that decides each write's result, other than the columns that it sees."""
        self._cache, self._may_store = cache, may_store
        self._keys = {write: key_of(identity) for write, identity in identities.items()}
        self._first = dict(cache.get_many(self._keys.values()))
        self._asked: set[Hashable] = set()

    def get(self, write: Hashable, saw: Seen) -> Result | None:
        if write not in self._keys:
            return None
        if write in self._asked:
            self._keys[write] = key_of(self._keys[write])
            data = self._cache.get(self._keys[write])
        else:
            self._asked.add(write)
            data = self._first.pop(self._keys[write], None)
        seen, result = _ENTRIES.decode(data) if data else (None, None)
        return result if seen == saw else None

    def put(self, write: Hashable, saw: Seen, result: Result) -> None:
        """Keep what the latest `get` for this write did not find."""
        if self._may_store and write in self._keys and all(warning.code != FAULT_CODE for warning in result.warnings):
            self._cache.put(self._keys[write], msgpack.encode((saw, result)))
