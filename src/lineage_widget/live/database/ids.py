"""The ids of a database's tables, and what a name in one of its definitions means.

An id is `schema.table`. The database's name stands in front only as a stated identity, by which code finds the table.
"""

from collections.abc import Sequence

from lineage_widget.live.database.catalog import Catalog, Key
from lineage_widget.model.names import Name, is_table


class Ids:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        keys = sorted([*catalog.relations, *catalog.outside], key=lambda key: (key != _lower(key), key))
        self._listed = {_lower(key): key for key in reversed(keys)}
        #: Ids have no letter case, so of "Orders" and orders the first keeps its quotes.
        self._rivals = {key for key in keys if self._listed[_lower(key)] != key}
        self._functions = {_lower(routine.key) for routine in catalog.routines if routine.is_function}
        #: The keys that definitions have named.
        self.used: set[Key] = set()

    def of(self, key: Key) -> str:
        """A partition has the id of its table."""
        while key in self._catalog.partitions:
            key = self._catalog.partitions[key]
        return self._own(key)

    def identities(self, key: Key) -> tuple[str, ...]:
        """The other names of the table or partition."""
        return tuple(own for own in dict.fromkeys((self._own(key), self._in_full(key))) if own != self.of(key))

    def resolve(self, name: Name, path: Sequence[str], *, in_full: bool = False) -> Name:
        """The table that a definition means, where bare names are looked up along `path`.

        A query may qualify a column by any ending of its table's name, so what it reads is wanted `in_full`.
        """
        if not is_table(name.id) or name.exact:
            return name
        *above, table = name.id.split(".")
        if len(above) == 2 and above[0] == self._catalog.name.lower():
            above = above[1:]
        places = [(".".join(above), table)] if above else [(schema.lower(), table) for schema in path]
        if len(above) == 1 and self._catalog.plain_schema:  # An attached database, by its name alone.
            places.append((f"{above[0]}.{self._catalog.plain_schema}", table))
        places += [(schema.lower(), name.id) for schema in path if above]  # A quoted name may hold dots.
        key = next(
            (self._listed.get(own, own) for own in places if own in self._listed or own in self._functions), None
        )
        if key is None:
            own = [schema for schema in path if schema in self._catalog.schemas] or path
            if len(above) > 1 or not (above or own):
                return name
            key = (above or own)[0], table
        spelt = name.home[-1].strip('"') if name.home else None
        key = next((rival for rival in self._rivals if rival == (key[0], spelt)), key)
        self.used.add(key)
        return Name(self._in_full(key) if in_full else self.of(key), exact=True)

    def _in_full(self, key: Key) -> str:
        schema, name = _lower(key)
        database = "" if "." in schema else self._catalog.name.lower()
        return ".".join(filter(None, (database, schema, f'"{key[1]}"' * (key in self._rivals), name)))

    def _own(self, key: Key) -> str:
        schema, name = _lower(key)
        name = f'"{key[1]}"' if key in self._rivals else name
        return name if schema == self._catalog.plain_schema else f"{schema}.{name}"


def _lower(key: Key) -> Key:
    return key[0].lower(), key[1].lower()
