"""What a figure shows, before anything has a place. Lengths are pixels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, sqrt
from typing import Final, NamedTuple

from lineage_widget.diagram.theme import LAYER_NAMES
from lineage_widget.export.export import Export
from lineage_widget.export.figure.text import BADGE, FILTER, FORMULA, NAME, PLAIN, TAG, Style
from lineage_widget.model.records import CONCEALMENT, STAR, Layer, Node
from lineage_widget.queries.cuts import Sides
from lineage_widget.queries.trace import WAYS

PADDING: Final = 9
#: A name wider than this goes on in a second line, rather than take a row for itself.
_WIDEST_NAME: Final = 430
_WIDEST: Final = 540
_CODE: Final = (FORMULA, FILTER)


class Line(NamedTuple):
    text: str
    style: Style
    #: Whether it is a name, which is kept on one line if there is any way.
    is_name: bool = False

    @property
    def width(self) -> float:
        return self.style.width(self.text)

    @property
    def least(self) -> float:
        if self.is_name:
            return min(self.width, _WIDEST_NAME)
        return min(
            self.width, max(150, sqrt(self.width * 90)) if self.style in _CODE else max(84, sqrt(self.width * 45))
        )


class Written(NamedTuple):
    """One line of wrapped text, with its baseline."""

    text: str
    style: Style
    y: int


@dataclass(eq=False)
class Card:
    lines: Sequence[Line]
    #: None for a label, which stands on a link.
    layer: Layer | None = None
    is_focus: bool = False
    #: Whether it stands for several nodes.
    is_pile: bool = False

    @cached_property
    def least(self) -> int:
        """The narrowest that it reads well in. A long formula asks for more, so as not to become a tower."""
        return self._around([line.least for line in self.lines])

    @cached_property
    def wanted(self) -> int:
        return max(self.least, self._around([min(line.width, _WIDEST) for line in self.lines]))

    def written(self, width: int) -> tuple[list[Written], int, int]:
        """Its text at this width, the baseline of its layer's name, and its height."""
        room = width - 2 * PADDING
        # The layer's name stands beside the first line that leaves room for it, or else the shortest.
        badged = min(range(len(self.lines)), key=lambda at: max(self.lines[at].width + self._badge, room))
        found, badge, y = [], 0, 5 if self.layer else 2
        for at, (text, style, _) in enumerate(self.lines):
            y += 3 * (style in _CODE and self.layer is not None)
            badge = y + style.leading - 3 if at == badged else badge
            for part in style.wrap(text, room - self._badge * (at == badged)):
                y += style.leading
                found.append(Written(part, style, y - 3))
        return found, badge, y + (7 if self.layer else 4)

    @property
    def _badge(self) -> float:
        return BADGE.width(LAYER_NAMES[self.layer]) + 8 if self.layer else 0

    def _around(self, widths: Sequence[float]) -> int:
        shortest = min(range(len(widths)), key=lambda at: self.lines[at].width)
        return ceil(max(*widths, widths[shortest] + self._badge)) + 2 * PADDING


@dataclass(eq=False)
class Link:
    source: Card
    target: Card
    #: How many edges it stands for.
    weight: int = 1
    is_guess: bool = False
    #: Whether the source only decides the target's rows or values.
    is_condition: bool = False


@dataclass
class Content:
    title: str
    cards: list[Card] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    #: Sentences for the caption, on what is folded.
    notes: list[str] = field(default_factory=list)


def qualifier(node: Node) -> str:
    """What stands before a node's name in its id, or else its kind."""
    before = _before_name(node)
    is_stored = node.kind in ("table", "view", "file", "model-object")
    return before[:-1].removesuffix(":/") if before and is_stored else _kind(node)


def full_name(node: Node) -> str:
    name = _before_name(node) + node.name
    kind = "model table" if node.kind == "model-object" else _kind(node)
    return name if node.kind in ("table", "view", "file") else f"{name} ({kind})"


def node_lines(node: Node) -> list[Line]:
    return [Line(node.name, NAME, True), Line(qualifier(node), PLAIN, True)]


def cut_lines(cuts: Iterable[Sides]) -> Iterator[Line]:
    """Where `depth` or a filter ends the figure, so that nobody takes that for an origin or an end."""
    for way, counts in zip(WAYS, zip(*cuts, strict=True), strict=False):
        if any(counts):
            yield Line(f"continues {way}", PLAIN)


def tag_lines(export: Export, nodes: Iterable[str], columns: Iterable[str] = ()) -> Iterator[Line]:
    """The tag of `color_by` in words, which a print in grey keeps."""
    wanted = {column.lower() for column in columns}
    found = [
        exposure
        for node in nodes
        for column, exposure in export.exposures.get(node, ())
        if not wanted or column in wanted or STAR in (column, *wanted)
    ]
    if found:
        yield Line(f"{export.options.color_by}: {min(found, key=CONCEALMENT.__getitem__)}", TAG)


def _before_name(node: Node) -> str:
    rest = re.sub(r"^[a-z_-]+:", "", node.id)
    before = rest[: -len(node.name)] if rest.lower().endswith(node.name.lower()) else ""
    return before if re.search(r".[./]\Z", before) else ""


def _kind(node: Node) -> str:
    return re.sub(r"[-_]", " ", node.kind.replace("ml-", "ML-"))
