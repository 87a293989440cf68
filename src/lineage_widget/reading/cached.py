"""One file's Unit with all that it was read from, and the check that this is still what the files say."""

from ast import literal_eval
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import MsgspecError, Struct, msgpack
from msgspec.structs import replace

from lineage_widget.inputs.file import Files, InputFile, Settings, Unreadable, digest, surveys_of
from lineage_widget.inputs.stores import opened
from lineage_widget.link.packing import pack
from lineage_widget.link.scrub import scrubbed
from lineage_widget.plan.unit import Piece, Unit
from lineage_widget.readers import registry as formats
from lineage_widget.reading.pieces import read_piece
from lineage_widget.secrets.names import secret_values
from lineage_widget.secrets.text import is_opaque

#: Each look-up of a reader: the method of `InputFile`, its argument, and a digest of the answer.
Pulled = list[tuple[str, str, str]]
#: Their answers are the same whichever file asks.
_COMMON = frozenset({"other", "under", "matching", "ignored", "shared"})


class Job(Struct, frozen=True, array_like=True, tag=True, gc=False):
    path: str
    settings: Settings
    #: The user picked this file.
    named: bool


Work = Job | Piece


class Reading(Struct, array_like=True):
    #: The packed Unit, or None for an unrelated file.
    unit: bytes | None
    dependencies: Pulled
    #: False where reading failed for a cause that may pass, such as a missing package, or a secret may be left.
    lasts: bool = True
    #: They hold raw text, so the cache keeps only their keys.
    pieces: tuple[Piece, ...] = ()
    piece_keys: tuple[bytes, ...] = ()


class ProjectIndex(Struct, array_like=True):
    """What an `InputFile.shared` answer was made from."""

    digest: str
    dependencies: Pulled


def _listed(dependencies: Mapping[tuple[str, str], str]) -> Pulled:
    return [(method, argument, answer) for (method, argument), answer in dependencies.items()]


def read_unit(files: Files, job: Work) -> Unit | None:
    """A Unit that is neither stored nor sent. Linking scrubs it."""
    if isinstance(job, Piece):
        return read_piece(job)
    return _read_file(InputFile(job.path, files, job.settings, named=job.named))


def _read_file(file: InputFile) -> Unit | None:
    if (unit := formats.read_file(file)) is None:
        return None
    secrets = tuple(sorted({*unit.secrets, *secret_values("", file.settings.params)}))
    return replace(unit, secrets=secrets, pieces=tuple(replace(piece, secrets=secrets) for piece in unit.pieces))


def read(files: Files, job: Work) -> Reading | None:
    """None where the Unit holds something that is no plain data."""
    if isinstance(job, Piece):
        return _reading(read_piece(job), [])
    file = InputFile(job.path, files, job.settings, named=job.named)
    return _reading(_read_file(file), _listed(file.dependencies))


def _reading(unit: Unit | None, dependencies: Pulled) -> Reading | None:
    if unit is None:
        return Reading(None, dependencies)
    lasts = unit.source.format != formats.UNREADABLE and all(one.code != "reader-failed" for one in unit.warnings)
    lasts &= not any(
        secret in argument for secret in filter(is_opaque, unit.secrets) for _, argument, _ in dependencies
    )
    try:
        clean, may_be_stored = scrubbed(unit)
        return Reading(pack(replace(clean, pieces=())), dependencies, lasts and may_be_stored, clean.pieces)
    except (MsgspecError, TypeError, ValueError, OverflowError, RecursionError):
        return None


def surveys(files: Files, known: Container[str] = ()) -> dict[str, ProjectIndex]:
    found = surveys_of(files).items()
    return {key: ProjectIndex(one.digest, _listed(one.dependencies)) for key, one in found if key not in known}


#: A worker's reading, and the surveys that it has not sent yet.
Answer = tuple[Reading | None, dict[str, ProjectIndex]]


@contextmanager
def service(location: str) -> Iterator[Callable[[bytes], list[Answer]]]:
    """What a worker does with the files of the store that has this `on_disk`."""
    sent: set[str] = set()

    def answer(job: Work) -> Answer:
        reading = read(files, job)
        new = surveys(files, sent)
        sent.update(new)
        return reading, new

    with opened(Path(location)) as files:
        yield lambda data: [answer(job) for job in msgpack.decode(data, type=list[Work])]


class Checker:
    """Repeats look-ups. A survey is only run again if something that it looked at has changed."""

    def __init__(self, files: Files, stored_survey: Callable[[str], ProjectIndex | None]) -> None:
        self._files = files
        self._stored_survey = stored_survey
        self._held: set[tuple[str, object]] = set()
        self._answers: dict[tuple[str, str], str | None] = {}

    def holds(self, path: str, settings: Settings, dependencies: Pulled) -> bool:
        # The files of one folder mostly ask the same about their surroundings, and get the same answers.
        around = path.rpartition("/")[0], tuple([one for one in dependencies if one[0] != "content"])
        if around not in self._held:
            file = InputFile(path, self._files, settings)
            if any(self._answer(file, method, argument) != answer for method, argument, answer in around[1]):
                return False
            self._held.add(around)
        try:
            for method, limit, answer in dependencies:
                if method == "content" and digest(self._files.read(path, int(limit))) != answer:
                    return False
        except Unreadable:
            return False
        return True

    def _answer(self, file: InputFile, method: str, argument: str) -> str | None:
        if method not in _COMMON:
            return self._repeat(file, method, argument)
        if (method, argument) not in self._answers:
            stored = self._stored_survey(argument) if method == "shared" else None
            is_same = stored and self.holds("", file.settings, stored.dependencies)
            self._answers[method, argument] = (
                stored.digest if stored and is_same else self._repeat(file, method, argument)
            )
        return self._answers[method, argument]

    def _repeat(self, file: InputFile, method: str, argument: str) -> str | None:
        # If it fails now, the digest is missing, and reading the file again will say why.
        with suppress(Exception):
            if method == "shared":
                module, name, params_digest, *arguments = literal_eval(argument)
                if module.startswith("lineage_widget."):
                    survey: Any = reduce(getattr, name.split("."), import_module(module))
                    file.shared(survey, *arguments, with_params=bool(params_digest))
            else:
                getattr(file, method)(argument)
        return file.dependencies.get((method, argument))
