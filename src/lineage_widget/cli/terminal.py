"""Colours and tables for a terminal. Rich would do this, but installing it upgrades Pygments on Databricks 14.3."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import click
from wcwidth import wcswidth

_EFFECTS = ("bold", "dim", "underline")
_GAP = "  "


def apply_style(text: str, style: str = "") -> str:
    """`style` is words such as `bold red`."""
    how: dict[str, Any] = dict((word, True) if word in _EFFECTS else ("fg", word) for word in style.split())
    return click.style(text, **how) if how and text else text


def for_stdout(lines: Iterable[str]) -> str:
    has_colours = _is_terminal() and not os.environ.get("NO_COLOR")
    return "".join((line if has_colours else click.unstyle(line)).rstrip() + "\n" for line in lines)


def table_lines(cells: Sequence[Sequence[str]]) -> Iterator[str]:
    """The first row is the header. Cells are folded only where a terminal is too narrow, the widest first."""
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    room = shutil.get_terminal_size().columns - len(_GAP) * len(widths) if _is_terminal() else sum(widths)
    limits = range(max(widths, default=0), 0, -1)
    limit = next((most for most in limits if sum(min(most, width) for width in widths) <= room), 1)
    for position, row in enumerate(cells):
        folded = (textwrap.wrap(cell, limit) if len(cell) > limit else [cell] for cell in row)
        for line in zip_longest(*folded, fillvalue=""):
            padded = (cell + " " * (min(limit, width) - _width(cell)) for cell, width in zip(line, widths, strict=True))
            yield apply_style(_GAP.join(padded).rstrip(), "" if position else "bold")


def _is_terminal() -> bool:
    return bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty()


def _width(text: str) -> int:
    return len(text) if text.isascii() else max(wcswidth(text), 0)
