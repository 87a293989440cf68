"""Measure and shorten text from a table of widths."""

from lineage_widget.diagram.metrics import BOLD, OTHER, REGULAR, WIDE, WIDE_FROM


def text_width(text: str, size: float, bold: bool = False) -> float:
    widths = BOLD if bold else REGULAR
    total = sum(widths[at - 32] if 32 <= at < 127 else OTHER if at < WIDE_FROM else WIDE for at in map(ord, text))
    return total * size / 100


def fit_text(text: str, room: float, size: float, bold: bool = False) -> str:
    """The text with its middle cut out to fit: names in one warehouse tend to differ at both ends."""
    if text_width(text, size, bold) <= room:
        return text
    for kept in range(min(len(text) - 1, 80), 1, -1):
        tail = int(kept * 0.4)
        cut = f"{text[: kept - tail]}…{text[len(text) - tail :]}"
        if text_width(cut, size, bold) + size * 0.3 <= room:
            return cut
    return "…"
