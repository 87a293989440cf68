"""Read the files of one input: from the cache where they have not changed, and in parallel where that pays."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path

from msgspec import MsgspecError, msgpack
from msgspec.structs import replace

from lineage_widget.inputs.file import ProjectIndex, project_indexes
from lineage_widget.inputs.stores import Folder
from lineage_widget.link.packing import unpack
from lineage_widget.plan.unit import Piece, Unit
from lineage_widget.reading import cached
from lineage_widget.reading.cached import Answer, DependencyChecker, Job, Reading, Work, note_digests, read, read_unit
from lineage_widget.reading.pieces import with_parts
from lineage_widget.reading.selection import SelectedFiles
from lineage_widget.runtime.cache import Cache, key_of
from lineage_widget.runtime.progress import Progress
from lineage_widget.runtime.workers import WorkQueue

#: A worker takes about half a second to start, so one is worth it for each stretch of work of this length.
WORK_SECONDS = 1.5
#: With this many files to read there is no need to time the first ones.
_PLAINLY_MANY = 1000
#: A large file counts once more for each stretch of this size, but only so often, since it may be data.
_USUAL_BYTES, _MOST_WEIGHT = 20_000, 8
_READINGS = msgpack.Decoder(Reading)


def read_all(files: SelectedFiles, jobs: Sequence[Job], cache: Cache, progress: bool | None) -> list[Unit | None]:
    """One Unit for each job, or None for an unrelated file. What is only in memory is neither cached nor sent."""
    location = files.store.on_disk
    if location is None or not _is_serializable(jobs):
        return [unit and with_parts(unit) for unit in (read_unit(files, job) for job in jobs)]
    units = _Batch(files, location, jobs, cache).units("Reading files", progress)
    if pieces := [piece for unit in units if unit for piece in unit.pieces]:
        parts = filter(None, _Batch(files, location, pieces, cache).units("Reading models", progress))
        for position, unit in enumerate(units):
            if unit and unit.pieces:
                units[position] = replace(unit, pieces=(), parts=tuple(islice(parts, len(unit.pieces))))
    return units


def _is_serializable(jobs: Sequence[Job]) -> bool:
    """Whether paths and settings survive being stored: `params` may hold anything, and a path any bytes."""
    try:
        msgpack.encode([job.path for job in jobs])
        distinct = [params for params, _ in groupby(job.settings.params for job in jobs)]
        return bool(msgpack.decode(msgpack.encode(distinct)) == distinct)
    except (MsgspecError, TypeError, ValueError, OverflowError):
        return False


class _Batch:
    """Jobs of one input, which are looked up in the cache together and then read."""

    def __init__(self, files: SelectedFiles, location: Path, jobs: Sequence[Work], cache: Cache) -> None:
        self.files, self.location, self.jobs, self.cache = files, location, jobs, cache
        self.prefix = bytes(location) + b"\0"
        self.keys = list(map(self._key, jobs))
        self.found: dict[int, Unit | None] = {}

    def units(self, label: str, progress: bool | None) -> list[Unit | None]:
        self._take_cached()
        self.cache.release()
        queue = WorkQueue(cached.__name__, str(self.location), self.jobs.__getitem__, list[Answer])
        queue.add(position for position in range(len(self.jobs)) if position not in self.found)
        with queue, Progress(label, len(self.jobs), progress) as bar:
            self._read(queue, bar)
        self._cache_indexes(project_indexes(self.files))
        return [self.found[position] for position in range(len(self.jobs))]

    def _key(self, subject: Work | str) -> bytes:
        """The cache key of a job, or of the project index with this name."""
        return key_of(self.prefix + msgpack.encode(subject))

    def _take_cached(self) -> None:
        checker = DependencyChecker(self.files, self._cached_index)
        positions = {key: position for position, key in enumerate(self.keys)}
        for key, data in self.cache.get_many(self.keys):
            reading = _READINGS.decode(data)
            job = self.jobs[positions[key]]
            if isinstance(job, Piece) or checker.is_current(job.path, job.settings, reading.dependencies):
                parts = dict(self.cache.get_many(reading.piece_keys))
                if parts.keys() == set(reading.piece_keys):
                    found = (_unpack_reading(_READINGS.decode(parts[piece_key])) for piece_key in reading.piece_keys)
                    self.found[positions[key]] = _unpack_reading(reading, tuple(filter(None, found)))
                    note_digests(self.files, job, reading.dependencies)

    def _cached_index(self, name: str) -> ProjectIndex | None:
        data = self.cache.get(self._key(name))
        return None if data is None else msgpack.decode(data, type=ProjectIndex)

    def _store(self, key: bytes, entry: Reading | ProjectIndex) -> None:
        with suppress(UnicodeError):  # It looked at a file whose name is not valid text.
            self.cache.put(key, msgpack.encode(entry))

    def _cache_indexes(self, indexes: dict[str, ProjectIndex]) -> None:
        for name, index in indexes.items():
            self._store(self._key(name), index)

    def _read(self, queue: WorkQueue[int], bar: Progress) -> None:
        """Workers join in once the queue looks long."""
        total, start = len(queue.pending), 0.0
        is_long = total >= _PLAINLY_MANY or sum(map(self._weight, queue.pending)) >= _PLAINLY_MANY
        while queue:
            left, seconds = len(queue.pending), time.monotonic() - start if start else 0
            seconds_left = seconds / max(total - 1 - left, 1) * left
            if is_long or (seconds > WORK_SECONDS / 10 and left > 1 and seconds_left > WORK_SECONDS):
                queue.start()
            position, answer = queue.take()
            reading, indexes = answer or (read(self.files, self.jobs[position]), {})
            for source in filter(None, (reading, *indexes.values())):  # A worker has a store of its own.
                self.files.dependencies.update(path for method, path, _ in source.dependencies if method == "other")
            note_digests(self.files, self.jobs[position], reading.dependencies if reading else ())
            self._cache_indexes(indexes)
            self._accept(position, reading)
            start = start or time.monotonic()  # The first pays for imports, so it says nothing of the pace.
            bar.show(len(self.found))

    def _weight(self, position: int) -> int:
        job, store = self.jobs[position], self.files.store
        size = store.size(job.path) if isinstance(job, Job) and isinstance(store, Folder) else 0
        return min(1 + size // _USUAL_BYTES, _MOST_WEIGHT)

    def _accept(self, position: int, reading: Reading | None) -> None:
        """A fresh Unit is unpacked as a cached one is, so that a warm load cannot differ from a cold one."""
        try:
            self.found[position] = _unpack_reading(reading) if reading else None
        except MsgspecError:
            reading = None
        if reading is None:
            self.found[position] = read_unit(self.files, self.jobs[position])
        elif reading.is_cacheable and self.cache.enabled:
            piece_keys = tuple(map(self._key, reading.pieces))
            self._store(self.keys[position], replace(reading, pieces=(), piece_keys=piece_keys))


def _unpack_reading(reading: Reading, parts: tuple[Unit, ...] = ()) -> Unit | None:
    if reading.unit is None:
        return None
    unit = unpack(reading.unit)
    return replace(unit, pieces=reading.pieces, parts=parts) if parts or reading.pieces else unit
