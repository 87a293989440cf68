"""The columns of each table: those declared, with those that the writes bound so far give it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter

from msgspec import Struct, msgpack

from lineage_widget.link.binding import Table
from lineage_widget.link.tasks import Task, Tasks
from lineage_widget.model.records import Column
from lineage_widget.runtime.cache import key_of

_NAME, _IS_GENERATED = attrgetter("name"), attrgetter("generated")


class KnownColumns(Struct, frozen=True, gc=False):
    """A table's columns, and whether they are all of them."""

    columns: tuple[Column, ...] = ()
    complete: bool = False


class View:
    """A table as some write sees it."""

    __slots__ = ("digest", "found", "table")

    def __init__(self, table: str, found: KnownColumns) -> None:
        self.found = found
        names, generated = tuple(map(_NAME, found.columns)), tuple(map(_IS_GENERATED, found.columns))
        self.table = Table(table, names, generated, found.complete)
        self.digest = key_of(msgpack.encode(self.table))


class TableColumns:
    def __init__(self, tasks: Tasks, declared: Mapping[str, KnownColumns]) -> None:
        self.tasks, self.declared = tasks, declared
        self._views: dict[str, View] = {}
        #: For each table, the latest view through only some of its writes, and those writes while they stand.
        self._narrow: dict[str, tuple[View, Sequence[Task] | None]] = {}
        self._column = lru_cache(None)(Column)

    def forget(self, table: str) -> None:
        """Call once a write gives the table other columns."""
        self._views.pop(table, None)
        if table in self._narrow:
            self._narrow[table] = self._narrow[table][0], None

    def scanned(self, unit: int, at: int) -> View:
        table, task = self.tasks.scans[unit][at]
        writers = task.sees[table]
        if writers is None:
            return self.view(table)
        view, seen = self._narrow.get(table, (None, None))
        if view is None or seen is not writers:
            found = self._unite(table, writers)
            view = view if view and view.found == found else View(table, found)
            self._narrow[table] = view, writers
        return view

    def view(self, table: str) -> View:
        if table not in self._views:
            self._views[table] = View(table, self._unite(table, self.tasks.writers.get(table, ())))
        return self._views[table]

    def _unite(self, table: str, writers: Sequence[Task]) -> KnownColumns:
        declared = self.declared.get(table, KnownColumns())
        given = dict.fromkeys([(task.result.names, task.result.complete) for task in writers if task.result])
        if not given:
            return declared
        if len(writers) == 1 and not declared.columns:
            ((names, complete),) = given
            return KnownColumns(tuple(map(self._column, names)), declared.complete or complete)
        own = tuple(map(_NAME, declared.columns))
        whole = [own] * declared.complete + [names for names, complete in given if complete]
        # Documentation can outlive a column, so it adds none to a table whose whole shape is known.
        lists = [*whole, *(names for names, complete in given if not complete), *([] if whole else [own])]
        details = {column.name.lower(): column for column in declared.columns}
        columns: dict[str, Column] = {}
        for names in lists:
            for name in names:
                if (key := name.lower()) not in columns:
                    columns[key] = details.get(key) or self._column(name)
        return KnownColumns(tuple(columns.values()), bool(whole))

    def final(self) -> dict[str, KnownColumns]:
        more: dict[str, list[Column]] = {table: list(found.columns) for table, found in self.declared.items()}
        for task in self.tasks.all:
            for table, name in task.result.unlisted if task.result else ():
                more.setdefault(table, []).append(Column(name))
        tables = {}
        for table in dict.fromkeys(
            [*more, *sorted(self.tasks.written), *(table for task in self.tasks.all for table in task.sees)]
        ):
            found = tables[table] = self.view(table).found
            if more.get(table) and more[table] != list(found.columns):
                columns: dict[str, Column] = {}
                for column in (*found.columns, *more[table]):
                    columns.setdefault(column.name.lower(), column)
                tables[table] = KnownColumns(tuple(columns.values()), found.complete)
        return tables
