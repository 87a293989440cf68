"""Order the slots of each column so that few wires cross, then give them heights so that wires run level."""

import math
from dataclasses import dataclass, field
from typing import Final, Literal

Side = Literal["left", "right"]
_SWEEPS: Final[tuple[Side, ...]] = ("left", "right", "left", "right", "left")


@dataclass(eq=False)
class Slot:
    """A place in a column: a card, or a track that keeps room for wires passing between cards."""

    #: Slots of a lower band stay above those of a higher one.
    band: int
    position: float
    is_card: bool = False
    height: int = 0
    #: The height, from its top, that should line up with its neighbours'.
    anchor: int = 0
    y: int = 0
    #: Its neighbours in the columns to its left and right, each with how hard it pulls.
    ties: dict[Side, dict["Slot", int]] = field(default_factory=lambda: {"left": {}, "right": {}}, repr=False)

    def tie(self, right: "Slot", pull: int) -> None:
        self.ties["right"][right] = right.ties["left"][self] = max(pull, self.ties["right"].get(right, 0))


def space_between(a: Slot, b: Slot) -> int:
    return (6, 11, 18)[a.is_card + b.is_card]


def arrange(columns: list[list[Slot]]) -> None:
    sweeps = [(side, column) for side in _SWEEPS for column in (columns if side == "left" else columns[::-1])]
    for column in columns:
        _sort(column, {slot: slot.position for slot in column})
    for side, column in sweeps:
        _sort(column, {slot: _barycentre(slot, side) for slot in column})
    for column in columns:
        _pack(column, [(0, 1)] * len(column))
    for side, column in sweeps:
        _pack(column, [_preferred_top(slot, side) for slot in column])


def gather(columns: list[list[Slot]], centre: int) -> None:
    """Draw each column level with the one nearer to a centre, so that what is near it in the graph is near it here."""
    for column in reversed(columns[:centre]):
        _pack(column, [_preferred_top(slot, "right") for slot in column])
    for column in columns[centre + 1 :]:
        _pack(column, [_preferred_top(slot, "left") for slot in column])


def _sort(column: list[Slot], keys: dict[Slot, float]) -> None:
    column.sort(key=lambda slot: (slot.band, keys[slot]))
    for index, slot in enumerate(column):
        slot.position = (index + 0.5) / len(column)


def _barycentre(slot: Slot, side: Side) -> float:
    total = 0.0
    for other in slot.ties[side]:  # From Python 3.12, `sum` rounds more carefully than a browser does.
        total += other.position
    return math.floor(total / len(slot.ties[side]) * 1e9 + 0.5) / 1e9 if slot.ties[side] else slot.position


def _preferred_top(slot: Slot, side: Side) -> tuple[float, float]:
    """The best top for a slot, level with the median of its strongest neighbours, and the weight of that wish."""
    sides = slot.ties[side], slot.ties["right" if side == "left" else "left"]
    ties = max(sides, key=lambda pulls: max(pulls.values(), default=0))
    if not ties:
        return slot.y, 0.001
    pull = max(ties.values())
    levels = sorted(other.y + other.anchor for other, own in ties.items() if own == pull)
    return (levels[(len(levels) - 1) // 2] + levels[len(levels) // 2]) / 2 - slot.anchor, pull


def _pack(column: list[Slot], wishes: list[tuple[float, float]]) -> None:
    """The heights nearest to the wishes that keep the order and the gaps: slots that collide move as one block."""
    blocks: list[tuple[float, float, int]] = []
    offsets: list[int] = []
    for index, (slot, (y, weight)) in enumerate(zip(column, wishes, strict=True)):
        above = column[index - 1]
        offsets.append(offsets[-1] + above.height + space_between(above, slot) if index else 0)
        total, count = (y - offsets[-1]) * weight, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / weight:
            last = blocks.pop()
            total, weight, count = total + last[0], weight + last[1], count + last[2]
        blocks.append((total, weight, count))
    tops = (math.floor(total / weight + 0.5) for total, weight, count in blocks for _ in range(count))
    for slot, top, offset in zip(column, tops, offsets, strict=True):
        slot.y = top + offset
