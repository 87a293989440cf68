"""The way back to the files that a graph was read from."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lineage_widget.inputs.file import Settings, Unreadable, decode, digest
from lineage_widget.inputs.stores import open_store


@dataclass(frozen=True, eq=False)
class Originals:
    """The files of one input. Only those that a reader has read can be had."""

    on_disk: Path | None = None
    #: For each file on disk, the digests of what its readers were given.
    digests: Mapping[str, Collection[str]] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    #: What is on no disk, by path. A running notebook has each cell under its number; all else is under 0.
    held: Mapping[tuple[str, int], bytes] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple[Callable[..., "Originals"], tuple[Any, ...]]:
        """What is `held` still has its secrets, so it is never pickled."""
        return Originals, (self.on_disk, self.digests, self.settings)

    def has(self, path: str, cell: int) -> bool:
        return path in self.digests or (path, 0) in self.held or (path, cell) in self.held

    def text(self, path: str, cell: int) -> str | None:
        """The text as it was read, or None if it has changed or gone since."""
        data = self.held.get((path, cell), self.held.get((path, 0)))
        if data is None and self.on_disk:
            with suppress(Unreadable), open_store(self.on_disk) as store:
                now = store.read(path) if store.exists(path) else b""
                data = now if digest(now) in self.digests[path] else None
        return None if data is None else decode(data, self.settings.encoding_of(path))
