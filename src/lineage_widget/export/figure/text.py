"""Measure and wrap text from a table of widths, so that a figure needs no font to be laid out."""

import re
from typing import Final, Literal, NamedTuple

from lineage_widget.diagram.metrics import BOLD, OTHER, REGULAR, WIDE, WIDE_FROM

#: A line ends after a space if it can, then inside a name after a separator, and last anywhere.
_PIECES: Final = (re.compile(r"\S+ *| +"), re.compile(r"[^_./,(-]+[_./,(-]*|[_./,(-]+"), re.compile(".", re.DOTALL))
#: Arial, which a figure asks for, runs narrower than the table but for capitals and the underscore.
_WIDTHS: Final = {
    face: [width * (1.12 if chr(at).isupper() or chr(at) == "_" else 1) for at, width in enumerate(widths, 32)]
    for face, widths in (("regular", REGULAR), ("bold", BOLD))
} | {"mono": [61] * len(REGULAR)}


class Style(NamedTuple):
    size: float
    colour: str
    face: Literal["regular", "bold", "mono"] = "regular"

    @property
    def leading(self) -> int:
        return round(self.size * 1.33)

    def width(self, text: str) -> float:
        widths = _WIDTHS[self.face]
        total = sum(widths[at - 32] if 32 <= at < 127 else OTHER if at < WIDE_FROM else WIDE for at in map(ord, text))
        return total * self.size / 100

    def wrap(self, text: str, room: float) -> list[str]:
        """Lines that hold all of the text.

        >>> Style(10, "text", "mono").wrap("sum(net_amount) as total", 70)
        ['sum(net_', 'amount) as', 'total']
        """
        lines, used = [""], 0.0
        for piece in self._pieces(text, room, 0):
            if lines[-1] and used + self.width(piece.rstrip()) > room + 0.01:
                lines.append("")
                used = 0
            lines[-1] += piece
            used += self.width(piece)
        return [line.rstrip() for line in lines]

    def _pieces(self, text: str, room: float, level: int) -> list[str]:
        if level == len(_PIECES) or self.width(text.rstrip()) <= room + 0.01:
            return [text]
        return [piece for part in _PIECES[level].findall(text) for piece in self._pieces(part, room, level + 1)]


TITLE: Final = Style(15, "text", "bold")
NAME: Final = Style(12.5, "text", "bold")
PLAIN: Final = Style(11, "muted")
FORMULA: Final = Style(11, "accent", "mono")
FILTER: Final = Style(10.5, "muted", "mono")
WARNING: Final = Style(11, "warn")
TAG: Final = Style(11, "tag", "bold")
BADGE: Final = Style(10.5, "muted", "bold")


def shortened(text: str, most: int) -> str:
    """For formulas and messages, never for names. It ends between two words."""
    return text if len(text) <= most else re.sub(r"\s*\w{0,40}\Z", "", text[:most]) + " …"
