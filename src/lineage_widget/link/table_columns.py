"""The columns of each table: those declared, with those that the writes bound so far give it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from operator import attrgetter

from msgspec import msgpack
from msgspec.structs import replace

from lineage_widget.link.merge import first_of_each
from lineage_widget.link.nodes import implied_declaration
from lineage_widget.link.tasks import Task, Tasks
from lineage_widget.link.unit_binder import Result, Table
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import case_twins, column_key
from lineage_widget.model.records import Column
from lineage_widget.plan.relations import collections_in
from lineage_widget.plan.unit import Declaration
from lineage_widget.runtime.cache import key_of

_NAME, _IS_GENERATED = attrgetter("name"), attrgetter("generated")


class View:
    """A table's columns as some of its writes leave them. `writers` is None where all of them count."""

    def __init__(self, table: str, columns: tuple[Column, ...], complete: bool, writers: Sequence[Task] | None) -> None:
        self.columns, self.writers = columns, writers
        names, generated = tuple(map(_NAME, columns)), tuple(map(_IS_GENERATED, columns))
        self.table = Table(table, names, generated, complete, collections_in(columns))
        self.digest = key_of(msgpack.encode(self.table))


class TableColumns:
    def __init__(self, tasks: Tasks, declarations: dict[str, Declaration]) -> None:
        self._tasks, self._declarations = tasks, declarations
        #: For each table, its view through all of its writes, and the latest through only some.
        self._whole: dict[str, View] = {}
        self._narrow: dict[str, View] = {}
        self._column = cache(Column)

    def forget(self, table: str) -> None:
        """Call once a write gives the table other columns."""
        self._whole.pop(table, None)
        self._narrow.pop(table, None)

    def scanned(self, unit: int, at: int) -> View:
        table, task = self._tasks.scans[unit][at]
        return self.view(table, task.sees[table])

    def view(self, table: str, writers: Sequence[Task] | None = None) -> View:
        views = self._whole if writers is None else self._narrow
        if table not in views or views[table].writers is not writers:
            counted = self._tasks.writers.get(table, ()) if writers is None else writers
            views[table] = View(table, *self._unite(table, counted), writers)
        return views[table]

    def _unite(self, table: str, writers: Sequence[Task]) -> tuple[tuple[Column, ...], bool]:
        """The columns, and whether they are all of the table's."""
        declared = self._declarations.get(table) or implied_declaration(table)
        given = dict.fromkeys([(task.result.names, task.result.complete) for task in writers if task.result])
        real = tuple(column for column in declared.columns if not (declared.complete and column.documented_only))
        if not given:
            return real, declared.complete
        if len(writers) == 1 and not declared.columns:
            ((names, complete),) = given
            return tuple(map(self._column, names)), declared.complete or complete
        own = tuple(map(_NAME, real))
        whole = [own] * declared.complete + [names for names, complete in given if complete]
        # Documentation can outlive a column, so it adds none to a table whose whole shape is known.
        lists = [*whole, *(names for names, complete in given if not complete), *([] if whole else [own])]
        twins = frozenset[str]().union(*map(case_twins, lists))
        details = {column_key(column.name, twins): column for column in declared.columns}
        columns = (details.get(column_key(name, twins)) or self._column(name) for name in dict.fromkeys(chain(*lists)))
        return _distinct(columns, twins), bool(whole)

    def is_spelt(self, task: Task, result: Result, spellings: Callable[[str], Mapping[str, str]]) -> bool:
        """Whether it is certain that the write has its tables' own spelling of each column."""
        if any(self.scanned(task.unit, at).writers is not None for at in task.scans):
            return False
        target, names = task.ends.target, [*result.unlisted]
        if target and self.view(target).table.names != result.names:
            names += ((target, name) for name in result.names)
        return all(spellings(table).get(name.lower(), name) == name for table, name in names)

    def declare(self) -> None:
        """Give each table's declaration all of its columns: declared, written, or merely used."""
        used: dict[str, list[Column]] = defaultdict(list)
        # No driver changes the letter case in a file, so one of which a step takes both `x` and `X` has both.
        twins: dict[str, frozenset[str]] = defaultdict(frozenset)
        for unlisted in (task.result.unlisted for task in self._tasks.all if task.result):
            for table, name in unlisted:
                used[table].append(Column(name))
            for file, names in group_by_key(pair for pair in unlisted if pair[0].startswith("file:")).items():
                twins[file] |= case_twins(names)
        for table in dict.fromkeys(chain(used, sorted(self._tasks.written), *(task.sees for task in self._tasks.all))):
            declared, view = self._declarations.get(table) or implied_declaration(table), self.view(table)
            more = (*declared.columns, *used.get(table, ()))
            columns = view.columns
            if more not in ((), columns):
                columns = _distinct((*columns, *more), twins[table] | case_twins(view.table.names))
            if any(column.documented_only for column in columns):
                real = set(map(_key, (*view.columns, *used.get(table, ()))))
                columns = tuple(replace(own, documented_only=False) if _key(own) in real else own for own in columns)
            self._declarations[table] = replace(declared, columns=columns, complete=view.table.complete)


def _distinct(columns: Iterable[Column], twins: frozenset[str]) -> tuple[Column, ...]:
    return first_of_each(columns, (lambda column: column_key(column.name, twins)) if twins else _key)


def _key(column: Column) -> str:
    return column.name.lower()
