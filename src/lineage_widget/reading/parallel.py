"""Read the files of one input: from the cache where they have not changed, and in parallel where that pays."""

import time
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

from msgspec import MsgspecError, msgpack
from msgspec.structs import replace

from lineage_widget.inputs.stores import Store
from lineage_widget.link.packing import unpack
from lineage_widget.plan.unit import Piece, Unit
from lineage_widget.reading import cached as readings
from lineage_widget.reading.cached import Answer, Checker, Job, ProjectIndex, Reading, Work, read, read_unit, surveys
from lineage_widget.reading.pieces import with_parts
from lineage_widget.runtime.cache import Cache, key_of
from lineage_widget.runtime.progress import Progress
from lineage_widget.runtime.workers import WorkQueue

#: A worker takes about half a second to start, so one is worth it for each stretch of work of this length.
WORK_SECONDS = 1.5
#: With this many files to read there is no need to time the first ones.
_PLAINLY_MANY = 1000
_READINGS = msgpack.Decoder(Reading)


def read_all(store: Store, jobs: Sequence[Job], cache: Cache, progress: bool | None) -> list[Unit | None]:
    """One Unit for each job, or None for an unrelated file. What is only in memory is neither cached nor sent."""
    if store.on_disk is None or not _is_plain(jobs):
        return [unit and with_parts(unit) for unit in (read_unit(store, job) for job in jobs)]
    units = _Run(store, store.on_disk, jobs, cache).units("Reading files", progress)
    if pieces := [piece for unit in units if unit for piece in unit.pieces]:
        parts = filter(None, _Run(store, store.on_disk, pieces, cache).units("Reading models", progress))
        for position, unit in enumerate(units):
            if unit and unit.pieces:
                units[position] = replace(unit, pieces=(), parts=tuple(islice(parts, len(unit.pieces))))
    return units


def _is_plain(jobs: Sequence[Job]) -> bool:
    """Whether paths and settings survive being stored: `params` may hold anything, and a path any bytes."""
    try:
        msgpack.encode([job.path for job in jobs])
        distinct = [params for params, _ in groupby(job.settings.params for job in jobs)]
        return bool(msgpack.decode(msgpack.encode(distinct)) == distinct)
    except (MsgspecError, TypeError, ValueError, OverflowError):
        return False


class _Run:
    def __init__(self, store: Store, location: Path, jobs: Sequence[Work], cache: Cache) -> None:
        self.store, self.location, self.jobs, self.cache = store, location, jobs, cache
        self.prefix = bytes(location) + b"\0"
        self.keys = list(map(self._key, jobs))
        self.found: dict[int, Unit | None] = {}

    def units(self, label: str, progress: bool | None) -> list[Unit | None]:
        self._take_cached()
        self.cache.release()
        pile = WorkQueue(readings.__name__, str(self.location), self.jobs.__getitem__, list[Answer])
        pile.add(position for position in range(len(self.jobs)) if position not in self.found)
        with pile, Progress(label, len(self.jobs), progress) as bar:
            self._read(pile, bar)
        self._keep_surveys(surveys(self.store))
        return [self.found[position] for position in range(len(self.jobs))]

    def _key(self, job: Work) -> bytes:
        return key_of(self.prefix + msgpack.encode(job))

    def _take_cached(self) -> None:
        checker = Checker(self.store, self._stored_survey)
        positions = {key: position for position, key in enumerate(self.keys)}
        for key, data in self.cache.get_many(self.keys):
            reading = _READINGS.decode(data)
            job = self.jobs[positions[key]]
            if isinstance(job, Piece) or checker.holds(job.path, job.settings, reading.dependencies):
                parts = dict(self.cache.get_many(reading.piece_keys))
                if parts.keys() == set(reading.piece_keys):
                    found = (_unpacked(_READINGS.decode(parts[one])) for one in reading.piece_keys)
                    self.found[positions[key]] = _unpacked(reading, tuple(filter(None, found)))

    def _stored_survey(self, name: str) -> ProjectIndex | None:
        data = self.cache.get(key_of(self.prefix + name.encode(errors="replace")))
        return None if data is None else msgpack.decode(data, type=ProjectIndex)

    def _keep_surveys(self, found: dict[str, ProjectIndex]) -> None:
        for name, survey in found.items():
            if data := _encoded(survey):
                self.cache.put(key_of(self.prefix + name.encode(errors="replace")), data)

    def _read(self, pile: WorkQueue[int], bar: Progress) -> None:
        """Workers join in once the pile looks long."""
        total, start = len(pile.pending), 0.0
        while pile:
            left = len(pile.pending)
            if total >= _PLAINLY_MANY or (start and _is_long(time.monotonic() - start, total - 1 - left, left)):
                pile.start()
            position, answer = pile.take()
            reading, found = answer or (read(self.store, self.jobs[position]), {})
            for one in filter(None, (reading, *found.values())):  # A worker has a store of its own.
                self.store.dependencies.update(path for method, path, _ in one.dependencies if method == "other")
            self._keep_surveys(found)
            self._accept(position, reading)
            start = start or time.monotonic()  # The first pays for imports, so it says nothing of the pace.
            bar.show(len(self.found))

    def _accept(self, position: int, reading: Reading | None) -> None:
        """A fresh Unit is unpacked as a cached one is, so that a warm load cannot differ from a cold one."""
        try:
            self.found[position] = _unpacked(reading) if reading else None
        except MsgspecError:
            reading = None
        if reading is None:
            self.found[position] = read_unit(self.store, self.jobs[position])
        elif reading.lasts and self.cache.enabled:
            stored = replace(reading, pieces=(), piece_keys=tuple(map(self._key, reading.pieces)))
            if data := _encoded(stored):
                self.cache.put(self.keys[position], data)


def _unpacked(reading: Reading, parts: tuple[Unit, ...] = ()) -> Unit | None:
    if reading.unit is None:
        return None
    unit = unpack(reading.unit)
    return replace(unit, pieces=reading.pieces, parts=parts) if parts or reading.pieces else unit


def _encoded(value: Reading | ProjectIndex) -> bytes | None:
    try:
        return msgpack.encode(value)
    except UnicodeError:  # It looked at a file whose name is not valid text.
        return None


def _is_long(seconds: float, done: int, left: int) -> bool:
    return seconds > WORK_SECONDS / 10 and left > 1 and seconds / max(done, 1) * left > WORK_SECONDS
