"""The code that a run is given, cell by cell."""

from typing import NamedTuple


class Cell(NamedTuple):
    #: `python`, `sql`, `tsql`, or a language that is not read.
    language: str
    text: str
    #: Counted from 1. A plain file is cell 0.
    number: int = 0
    #: The line before its first.
    offset: int = 0
    is_parameters: bool = False
    #: The variable that takes the rows of a cell of SQL.
    result: str = ""


class Code(NamedTuple):
    path: str
    cells: tuple[Cell, ...]
