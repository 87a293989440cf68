"""The code that a run is given: its cells, and the files around it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from lineage_widget.languages.python.values import (
    Value,
)


class Cell(NamedTuple):
    #: `python`, `sql`, `tsql`, or a language that is not read.
    language: str
    text: str
    #: Counted from 1. A plain file is cell 0.
    number: int = 0
    #: The line before its first.
    offset: int = 0
    is_parameters: bool = False


class Code(NamedTuple):
    path: str
    cells: tuple[Cell, ...]


class Surroundings(Protocol):
    """The files around a notebook. `beside` is the path of the code that asks."""

    def notebook(self, name: str, beside: str) -> Code | None: ...

    def module(self, name: str, level: int, beside: str) -> Code | None: ...

    def files(self, pattern: str, beside: str) -> Sequence[str]:
        """The paths that a path or pattern in the code most likely means."""

    def text(self, path: str) -> str | None: ...

    def variables(self, library: str) -> Mapping[str, Value]:
        """Those of a Fabric variable library."""
