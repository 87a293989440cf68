"""Inputs: everything that was read, not yet linked. Joining two is the same as reading both together."""

import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import TypeVar

from lineage_widget.inputs.config import Config
from lineage_widget.inputs.edits import Edits
from lineage_widget.inputs.originals import Originals
from lineage_widget.link.merge import first_of_each
from lineage_widget.model.graph import Graph
from lineage_widget.plan.unit import UNREADABLE, Unit
from lineage_widget.runtime.saving import InputPaths

T = TypeVar("T")


@dataclass(frozen=True)
class Scope:
    """A subfolder that has a `lineage.yml` of its own."""

    #: Where that file is. Scopes with one location are the same.
    location: str
    #: The folder, as a prefix of `Entry.path`.
    folder: str = field(compare=False)
    config: Config = field(compare=False)
    outer: "Scope | None" = field(compare=False)

    def chain(self) -> "tuple[Scope, ...]":
        """This scope and those around it, nearest first."""
        return (self, *self.outer.chain()) if self.outer else (self,)


def nearest_first(scopes: Iterable[Scope]) -> list[Scope]:
    """Inner scopes come before outer ones, and others keep their order."""
    return sorted(scopes, key=lambda scope: -len(scope.chain()))


@dataclass(frozen=True)
class Entry:
    """A Unit and where it came from."""

    unit: Unit
    #: The file's real path, or a digest for text. Entries with one location are the same input.
    location: str
    #: Its path as `lineage.yml` and the folder conventions see it.
    path: str = ""
    #: The nearest one that it is in.
    scope: Scope | None = None


@dataclass(frozen=True)
class Inputs:
    """In order of precedence: argument order, then sorted path."""

    entries: tuple[Entry, ...] = ()
    #: Those that speak of the whole graph.
    configs: tuple[Config, ...] = ()
    #: The folders that inputs were found in.
    roots: tuple[Path, ...] = ()
    #: The configs that came with everything that they speak of, so that a rule which fits nothing is a mistake.
    checked: tuple[Config, ...] = ()
    #: The calls to `edit`, in the order in which they take effect.
    edits: tuple[Edits, ...] = ()
    #: All of it was read with the cache on, so its bound steps may be kept there too.
    cached: bool = False
    #: Whether linking shows a progress bar. None leaves it to where the output goes.
    progress: bool | None = False
    #: Outer ones come before those inside them.
    scopes: tuple[Scope, ...] = ()
    #: The locations of the files of `configs`. One that is also in another input's subfolder counts once.
    config_files: frozenset[str] = frozenset()
    #: What was skipped for being hidden or ignored by git, in words.
    skipped: tuple[str, ...] = ()
    #: The files on disk that the user named, and those that were read besides the entries' own.
    files: InputPaths = field(default_factory=InputPaths)
    #: Some of it was read with the cache on. Bound steps are then taken from there, but none is added: the columns
    #: of a table that must not be stored would be in those of its readers.
    partly_cached: bool = False
    originals: tuple[Originals, ...] = field(default=(), compare=False)

    def paths(self, graph: Graph) -> InputPaths:
        """Every file that has a part in the graph. A data file has one if it is a source, or if code reads it."""
        data_formats = {entry.unit.source.format for entry in self.entries if entry.unit.role == "data"}
        files = [source.file for source in graph.sources if source.format in data_formats]
        read = {edge.source for edge in graph.edges if edge.source.startswith("file:")}
        files += (node.rpartition("/")[2].removeprefix("file:") for node in read)
        endings = {file.split("/", start)[-1] for file in files for start in range(file.count("/") + 1)}
        used = (own.location for own in self.entries if own.unit.role != "data" or own.unit.source.file in endings)
        return self.files | InputPaths(found=frozenset(filter(os.path.isabs, used)))

    def __or__(self, other: "Inputs") -> "Inputs":
        return join_inputs([self, other])


def join_inputs(parts: Sequence[Inputs]) -> Inputs:
    """All that the parts hold. The first part wins a conflict, so its edits come last."""
    config_files = frozenset(file for part in parts for file in part.config_files)
    scopes = dict.fromkeys(scope for part in parts for scope in part.scopes if scope.location not in config_files)
    with_cache = (part for part in parts if part.cached and any(entry.unit.is_packed for entry in part.entries))
    return Inputs(
        entries=first_of_each(_without_closed_gaps(parts), lambda entry: entry.location),
        configs=_unite(part.configs for part in parts),
        roots=tuple(dict.fromkeys(root for part in parts for root in part.roots)),
        checked=_unite(part.checked for part in parts),
        edits=_unite(part.edits for part in reversed(parts)),
        cached=all(part.cached for part in parts if any(entry.unit.role != "schema" for entry in part.entries)),
        progress=next((part.progress for part in parts if part.progress is not False), False),
        scopes=tuple(scopes),
        config_files=config_files,
        skipped=tuple(cause for part in parts for cause in part.skipped),
        files=reduce(operator.or_, (part.files for part in parts), InputPaths()),
        partly_cached=any(part.partly_cached for part in parts) or any(with_cache),
        originals=_unite(part.originals for part in parts),
    )


def _without_closed_gaps(parts: Sequence[Inputs]) -> Iterator[Entry]:
    """A zip or text file that a folder left unread is no gap where another input names it, and so has it read."""
    entries = [entry for part in parts for entry in part.entries]
    for entry in entries:
        read = (f"{other.location}/" for other in entries if other.unit.source.format != UNREADABLE)
        is_unread = entry.unit.source.format == UNREADABLE and entry.location.lower().endswith((".zip", ".txt"))
        if not (is_unread and any(location.startswith(f"{entry.location}/") for location in read)):
            yield entry


def _unite(groups: Iterable[Sequence[T]]) -> tuple[T, ...]:
    united: list[T] = []
    for group in groups:
        united += [item for item in group if item not in united]
    return tuple(united)
