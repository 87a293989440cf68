"""Bind every write after the writes that give its inputs their columns, whatever the order of the files."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from operator import attrgetter

from msgspec import Struct, msgpack

from lineage_widget.build import binding
from lineage_widget.build.binding import Ends, Job, Result, Table, UnitBinder, respelt, shapes
from lineage_widget.build.cache import Cache, key_of
from lineage_widget.build.order import Order
from lineage_widget.build.packing import outline, outlined
from lineage_widget.build.progress import Progress
from lineage_widget.build.results import Seen, StoredResults
from lineage_widget.build.workers import Pile
from lineage_widget.graph.model import Block, Column, Diagnostic
from lineage_widget.plan.operators import Name
from lineage_widget.plan.relations import Shape
from lineage_widget.unit import Unit, Write

#: Writes in a cycle are bound again until their inputs' columns stand still. Real cycles settle in two rounds.
MOST_ROUNDS = 8
#: Workers pay for their start where this many writes are left, and some of them can be bound side by side.
MANY_WRITES, _MANY_READY = 1000, 100
_NAME, _IS_GENERATED = attrgetter("name"), attrgetter("generated")


class Declared(Struct, frozen=True):
    """A table's columns, and whether they are all of them."""

    columns: tuple[Column, ...] = ()
    complete: bool = False


@dataclass
class Bound:
    #: For each unit, one block per write.
    blocks: list[list[Block]]
    warnings: list[list[Diagnostic]]
    #: Each table's columns: declared, written, or merely used.
    tables: dict[str, Declared]
    #: By `id`, the result that a block was made from, which says what it writes without being decoded.
    results: dict[int, Result]


class _View:
    """A table as some write sees it."""

    __slots__ = ("digest", "found", "table")

    def __init__(self, table: str, found: Declared) -> None:
        self.found = found
        names, generated = tuple(map(_NAME, found.columns)), tuple(map(_IS_GENERATED, found.columns))
        self.table = Table(table, names, generated, found.complete)
        self.digest = key_of(_as_bytes(self.table))


@dataclass(eq=False, slots=True)
class _Task:
    unit: int
    position: int
    write: Write
    ends: Ends
    #: The positions of the scans that it needs.
    scans: list[int]
    #: For each table that it scans, the writes whose columns it sees there. None stands for all of them.
    sees: "dict[str, list[_Task] | None]"
    #: The tables as they were when it was last bound.
    saw: Seen = field(default_factory=list)
    result: Result | None = None
    warnings: list[Diagnostic] = field(default_factory=list)


def bind_units(
    units: Sequence[Unit],
    resolve: Callable[[int, Name], str],
    declared: Mapping[str, Declared],
    cache: Cache | None = None,
    progress: bool | None = False,
) -> Bound:
    """`resolve` gives the node id of a name in the unit at a position."""
    schedule = _Schedule([outlined(unit) for unit in units], resolve, declared, cache or Cache(enabled=False))
    return schedule.run(progress)


class _Schedule:
    def __init__(
        self, units: Sequence[Unit], resolve: Callable[[int, Name], str], declared: Mapping[str, Declared], cache: Cache
    ) -> None:
        self.units, self.declared = units, declared
        #: For each unit's Scan: its table, and the first write that needs it.
        self.scans: list[dict[int, tuple[str, _Task]]] = [{} for _ in units]
        self.written = {resolve(at, w.target) for at, unit in enumerate(units) for w in unit.writes if w.target}
        self.tasks = [task for index in range(len(units)) for task in self._tasks_of(index, resolve)]
        self.writers: dict[str, list[_Task]] = defaultdict(list)
        for task in self.tasks:
            if task.ends.target and task.write.columns != "none":
                self.writers[task.ends.target].append(task)
        self._narrow_views()
        self._views: dict[str, _View] = {}
        self._column = lru_cache(None)(Column)
        self._stored = StoredResults(cache, {task: self._identity(task) for task in self.tasks if cache.enabled})
        self._shape = shapes()

    def _tasks_of(self, index: int, resolve: Callable[[int, Name], str]) -> Iterator[_Task]:
        unit = self.units[index]
        scans, uses = outline(unit).scans, outline(unit).uses
        tables = {at: resolve(index, scan.table) for at, scan in scans.items()}
        # A function that no input defines is no table.
        tables = {at: table for at, table in tables.items() if scans[at].otherwise is None or table in self.written}
        for position, (write, used) in enumerate(zip(unit.writes, uses, strict=True)):
            target = resolve(index, write.target) if write.target else None
            # A statement's own target is no read, but it is one for later statements that use the result.
            reads = {tables[at] for at in used.held if at in tables and (scans[at].is_read or tables[at] != target)}
            ends = Ends(tuple(sorted(reads)), target, resolve(index, write.container) if write.container else None)
            needed = [at for at in used.needed if at in tables]
            task = _Task(index, position, write, ends, needed, dict.fromkeys(tables[at] for at in needed))
            for at in needed:
                self.scans[index].setdefault(at, (tables[at], task))
            for name in (scans[at].table.id for at in used.needed if at not in tables):
                if ":" not in name:
                    message = f"No input defines the table function {name}; its columns are linked to its arguments."
                    file = write.at.file or unit.source.file
                    task.warnings.append(Diagnostic("table-function", message, file, write.at.line or None))
            yield task

    def _identity(self, task: _Task) -> bytes:
        unit = self.units[task.unit]
        return _as_bytes((outline(unit).digest, unit.source.file, task.position, task.ends))

    def _narrow_views(self) -> None:
        """A script that makes a table twice sees the latest making, and no write sees its own columns."""
        since_made: dict[tuple[int, str], list[_Task]] = {}
        makers = {table: [w for w in tasks if w.write.columns == "all"] for table, tasks in self.writers.items()}
        widened = {table: [w for w in tasks if w.write.kind == "alter"] for table, tasks in self.writers.items()}
        for task in self.tasks:
            target = task.ends.target
            for table in task.sees:
                earlier = since_made.get((task.unit, table))
                if earlier and (len(makers[table]) > 1 or table == target):
                    task.sees[table] = list(earlier)
                elif table == target:
                    is_maker = task.write.columns == "all"
                    shaping = (*makers.get(table, ()), *widened.get(table, ()))
                    task.sees[table] = [w for w in shaping if not is_maker or w.unit != task.unit]
            if target and task.write.columns == "all":
                since_made[task.unit, target] = [task]
            elif target and (task.unit, target) in since_made:
                since_made[task.unit, target].append(task)

    def _inputs(self, item: _Task | str) -> Iterator[_Task | str]:
        """A table stands between its readers and writers, so that many of each stay cheap."""
        if isinstance(item, str):
            yield from self.writers.get(item, ())
        else:
            for table, writers in item.sees.items():
                yield from [table] if writers is None else writers

    def run(self, progress: bool | None) -> Bound:
        order = Order(self.tasks, self._inputs)
        with Progress("Tracing columns", len(self.tasks), progress) as bar:
            self._bind_in_order(order, bar)
        # A write in or below a cycle is not bound yet, and one that shares a scan may have seen it too early.
        if any(task.position or not task.result for task in self.tasks):
            tasks = order.depth_first()
            for _ in range(MOST_ROUNDS):
                if not self._round(tasks):
                    break
        tables = self._final_columns()
        spellings = cache(lambda table: {column.name.lower(): column.name for column in tables[table].columns})
        blocks: list[list[Block]] = [[] for _ in self.units]
        warnings: list[list[Diagnostic]] = [[] for _ in self.units]
        results = {}
        for task in self.tasks:
            assert task.result
            block = task.result.block()
            block = block if self._is_spelt(task, task.result) else respelt(block, spellings)
            blocks[task.unit].append(block)
            results[id(block)] = task.result
            warnings[task.unit] += (*task.warnings, *task.result.warnings)
        return Bound(blocks, [list(dict.fromkeys(found)) for found in warnings], tables, results)

    def _is_spelt(self, task: _Task, result: Result) -> bool:
        """Whether it is certain that the block has its tables' own spelling of each column."""
        if result.unlisted or any(
            self._scanned(task.unit, at) is not self._view(self.scans[task.unit][at][0]) for at in task.scans
        ):
            return False
        return not task.ends.target or self._view(task.ends.target).table.names == result.names

    def _bind_in_order(self, order: Order[_Task], bar: Progress) -> None:
        """Bind each write once all that it sees is final. Workers help where many are ready at once."""
        binders: dict[int, UnitBinder] = {}
        jobs: dict[_Task, Job] = {}
        done = 0
        with Pile(binding.__name__, "", jobs.__getitem__, list[Result]) as pile:
            while order.ready or pile:
                if order.ready:
                    task = order.ready.popleft()
                    unit = self.units[task.unit]
                    result = self._stored.get(task, self._look(task))
                    if not result and len(unit.writes) == 1:
                        tables = {at: self._scanned(task.unit, at).table for at in task.scans}
                        jobs[task] = Job(outline(unit).encoded(), task.write, unit.source.file, task.ends, tables)
                        pile.add([task])
                        continue
                else:
                    if len(pile.pending) >= _MANY_READY and len(self.tasks) - done >= MANY_WRITES:
                        pile.start()
                    task, result = pile.take()
                    del jobs[task]
                    if result:
                        self._stored.put(task, task.saw, result)
                self._settle(task, result or self._bind(task, binders))
                order.finish(task)
                bar.show(done := done + 1)

    def _round(self, tasks: Sequence[_Task]) -> bool:
        """Bind the writes whose inputs have other columns than they last saw. Says whether there were any."""
        binders: dict[int, UnitBinder] = {}
        changed = False
        for task in tasks:
            if task.saw != self._look(task) or not task.result:
                self._settle(task, self._stored.get(task, task.saw) or self._bind(task, binders))
                changed = True
        return changed

    def _look(self, task: _Task) -> Seen:
        task.saw = [(at, self._scanned(task.unit, at).digest) for at in task.scans]
        return task.saw

    def _settle(self, task: _Task, result: Result) -> None:
        before, task.result = task.result, result
        if task.ends.target and (not before or _gives(before) != _gives(result)):
            self._views.pop(task.ends.target, None)

    def _bind(self, task: _Task, binders: dict[int, UnitBinder]) -> Result:
        unit = self.units[task.unit]
        binder = binders.get(task.unit) or UnitBinder(
            outline(unit).plan(), unit.writes, unit.source.file, partial(self._shape_at, task.unit)
        )
        if len(unit.writes) > 1:
            binders[task.unit] = binder
        result = binder.bind(task.position, task.ends)
        self._stored.put(task, task.saw, result)
        return result

    def _shape_at(self, unit: int, at: int) -> Shape | None:
        return self._shape(self._scanned(unit, at).table) if at in self.scans[unit] else None

    def _scanned(self, unit: int, at: int) -> _View:
        table, task = self.scans[unit][at]
        writers = task.sees[table]
        return self._view(table) if writers is None else _View(table, self._united(table, writers))

    def _view(self, table: str) -> _View:
        if table not in self._views:
            self._views[table] = _View(table, self._united(table, self.writers.get(table, ())))
        return self._views[table]

    def _united(self, table: str, writers: Sequence[_Task]) -> Declared:
        declared = self.declared.get(table, Declared())
        given = [task.result for task in writers if task.result]
        if not given:
            return declared
        if len(given) == 1 and not declared.columns:
            return Declared(tuple(map(self._column, given[0].names)), declared.complete or given[0].complete)
        own = [column.name for column in declared.columns]
        whole = [own] * declared.complete + [list(result.names) for result in given if result.complete]
        # Documentation can outlive a column, so it adds none to a table whose whole shape is known.
        lists = [*whole, *(result.names for result in given if not result.complete), *([] if whole else [own])]
        details = {column.name.lower(): column for column in declared.columns}
        columns: dict[str, Column] = {}
        for names in lists:
            for name in names:
                if (key := name.lower()) not in columns:
                    columns[key] = details.get(key) or Column(name)
        return Declared(tuple(columns.values()), bool(whole))

    def _final_columns(self) -> dict[str, Declared]:
        more: dict[str, list[Column]] = {table: list(found.columns) for table, found in self.declared.items()}
        for task in self.tasks:
            for table, name in task.result.unlisted if task.result else ():
                more.setdefault(table, []).append(Column(name))
        tables = {}
        for table in dict.fromkeys(
            [*more, *sorted(self.written), *(table for task in self.tasks for table in task.sees)]
        ):
            found = tables[table] = self._view(table).found
            if more.get(table) and more[table] != list(found.columns):
                columns: dict[str, Column] = {}
                for column in (*found.columns, *more[table]):
                    columns.setdefault(column.name.lower(), column)
                tables[table] = Declared(tuple(columns.values()), found.complete)
        return tables


def _as_bytes(value: object) -> bytes:
    try:
        return msgpack.encode(value)
    except UnicodeError:  # A file's name need not be valid text.
        return repr(value).encode()


def _gives(result: Result) -> tuple[tuple[str, ...], bool]:
    return result.names, result.complete
