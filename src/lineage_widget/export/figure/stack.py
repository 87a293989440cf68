"""Order the slots of each row so that few links cross, then place them so that links run straight."""

from bisect import bisect, insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from math import sqrt
from statistics import fmean
from typing import Final

_SWEEPS: Final = 12
SPACE: Final = 14


@dataclass(eq=False)
class Slot:
    """A place in a row: a card, or a track that keeps room for links that pass between cards."""

    size: float
    is_card: bool
    start: float = 0
    #: Its neighbours in the rows before and after.
    ties: tuple[dict["Slot", None], dict["Slot", None]] = field(default_factory=lambda: ({}, {}), repr=False)

    @property
    def middle(self) -> float:
        return self.start + self.size / 2


def extent(row: Sequence[Slot]) -> float:
    """The most room that the row takes, in any order."""
    cards = sum(slot.is_card for slot in row)
    return sum(slot.size for slot in row) + SPACE * (cards - (cards == len(row)))


def arrange(rows: Sequence[list[Slot]], room: float) -> None:
    """Sweep down and up the rows, looking first to one side and later to both, and keep the tidiest result."""
    for row in rows:
        _pack(row, [room / 2] * len(row), room)
    results = []
    for turn in range(_SWEEPS):
        side = turn % 2
        for row in rows[:: -1 if side else 1]:
            wishes = {slot: _wish(slot, side, turn >= _SWEEPS / 2) for slot in row}
            row.sort(key=wishes.__getitem__)
            _pack(row, [wishes[slot] for slot in row], room)
        results.append((_untidiness(rows), {slot: slot.start for row in rows for slot in row}))
    for slot, start in min(results, key=lambda result: result[0])[1].items():
        slot.start = start


def _wish(slot: Slot, side: int, both: bool) -> float:
    near, far = slot.ties[side], slot.ties[1 - side]
    return fmean(other.middle for other in ([*near, *far] if both else near or far) or [slot])


def _untidiness(rows: Sequence[Sequence[Slot]]) -> float:
    """How far links go sideways. Many small bends count for more than one large one, and a crossing as a long way."""
    total = 0.0
    for row in rows:
        passed: list[float] = []
        for start, end in sorted((slot.middle, other.middle) for slot in row for other in slot.ties[1]):
            total += sqrt(abs(start - end)) + 12 * (len(passed) - bisect(passed, end))
            insort(passed, end)
    return total


def _pack(row: Sequence[Slot], middles: Sequence[float], room: float) -> None:
    """The places nearest to those wished for that keep the order and the room: slots that collide move as one."""
    offsets = [0, *accumulate(a.size + SPACE / 2 * (a.is_card + b.is_card) for a, b in pairwise(row))]
    blocks: list[list[float]] = []
    for slot, middle, offset in zip(row, middles, offsets, strict=True):
        blocks.append([middle - slot.size / 2 - offset])
        while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    spare = room - offsets[-1] - row[-1].size
    starts = (start for block in blocks for start in [max(0, min(fmean(block), spare))] * len(block))
    for slot, start, offset in zip(row, starts, offsets, strict=True):
        slot.start = start + offset
