"""The code that a run is given: its cells, and the files around it."""

from typing import NamedTuple, Protocol

from lineage_widget.libraries.core.setup import Project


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


class Surroundings(Project, Protocol):
    def notebook(self, name: str, beside: str) -> Code | None: ...

    def module(self, name: str, level: int, beside: str) -> Code | None: ...
