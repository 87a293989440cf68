"""A scene as a Sankey diagram: tables, or the columns of a selected column's path. The twin of `layout/sankey.ts`."""

from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from math import ceil, floor
from typing import Final, NamedTuple

from lineage_widget.export.figure.card import Card, short_qualifier
from lineage_widget.export.figure.layout import MARGIN, Layout, Placed, domain_ranks, lanes_of
from lineage_widget.export.figure.ranks import columns_of
from lineage_widget.export.figure.scene import Scene, Wire
from lineage_widget.export.figure.stack import Slot, arrange
from lineage_widget.export.figure.text import text_width

BAR: Final = 12
#: The width and height that a saved diagram aims for.
_SHEET: Final = 1200, 560
_READABLE: Final = 0.77
#: A bar's slot is at least as high as its two lines of text.
_LABEL: Final = 22
_THICKEST: Final = 34
_GAP: Final = 12


class Flow(NamedTuple):
    #: Its cards are the bars, and it has no routes.
    layout: Layout
    #: The column that each bar stands for, if any.
    names: list[str | None]
    #: Each wire with its outline as path data, and whether it runs from right to left.
    bands: list[tuple[Wire, str, bool]]
    #: Edges inside one column of bars, which a Sankey diagram cannot draw.
    undrawn: int


class _Span(NamedTuple):
    """A band between two neighbouring columns."""

    wire: Wire
    left: Slot
    right: Slot
    value: int


def bar_labels(card: Card, name: str | None) -> tuple[str, str]:
    subtitle = short_qualifier(card.node.outline) if card.node else card.subtitle
    return (name, card.title) if name else (card.title, subtitle)


def flow_of(scene: Scene) -> Flow:
    by_column = bool(scene.lit and scene.lit.start.column)
    cards = [card for card in scene.cards if not by_column or card.state != "dim"]
    wires = [wire for wire in scene.wires if not by_column or wire.state == "lit"]
    column_of = columns_of(Scene(cards, wires, scene.lit, scene.banded))
    columns: list[list[Slot]] = [[] for _ in range(max(column_of.values(), default=0) + 1)]
    stations: dict[tuple[Card, str | None], Slot] = {}
    ranks = domain_ranks(cards)

    def slot(column: int, card: Card, is_card: bool) -> Slot:
        columns[column].append(Slot(ranks[card] if scene.banded else 0, len(columns[column]), is_card))
        return columns[column][-1]

    def station(card: Card, port: int) -> Slot:
        # What decides a table's rows flows into its selected column, where it has one.
        rows = [row for row in card.rows if card.port(row.name) == port]
        rows += [row for row in card.rows if row.state == "selected"]
        key = card, rows[0].name if by_column and rows else None
        if key not in stations:
            stations[key] = slot(column_of[card], card, True)
        return stations[key]

    spans = []
    for wire in wires:
        ends = [station(wire.source, wire.start), station(wire.target, wire.end)]
        first, last = column_of[wire.source], column_of[wire.target]
        if first > last:
            first, last, ends = last, first, ends[::-1]
        value = max(1, len(wire.edges) + wire.links) if wire.source.group or wire.target.group else 1
        # A band that skips columns gets a blank station in each, so that it passes no bar.
        chain = [ends[0], *(slot(column, wire.source, False) for column in range(first + 1, last)), ends[1]]
        spans += [_Span(wire, left, right, value) for left, right in pairwise(chain) if first != last]
    placed = {card for card, _ in stations}
    for card in cards:
        if card not in placed:
            station(card, card.anchor)

    sizes, unit = _stack(columns, spans)
    wanted = [64.0] * len(columns)
    for card, name in stations:
        title, subtitle = bar_labels(card, name)
        at = column_of[card]
        wanted[at] = max(wanted[at], text_width(title, 13, True), min(130, text_width(subtitle, 11.5)))
    widths, gap = _widths(wanted)
    starts = list(accumulate((width + gap for width in widths), initial=MARGIN))
    lefts = {bar: starts[at] for at, column in enumerate(columns) for bar in column}
    top = min((bar.y for bar in lefts), default=0)
    tops = {bar: bar.y - top + (bar.height - sizes[bar]) // 2 for bar in lefts}
    bars = [Placed(card, lefts[at], tops[at], widths[column_of[card]], sizes[at]) for (card, _), at in stations.items()]
    width = starts[-1] - gap + MARGIN
    height = max((bar.y + bar.height - top for bar in lefts), default=0)
    outlines = _outlines(spans, lefts, tops, unit)
    bands = [(wire, outline, column_of[wire.source] > column_of[wire.target]) for wire, outline in outlines.items()]
    layout = Layout(bars, [], lanes_of(bars, 24, width), width, height)
    return Flow(layout, [name for _, name in stations], bands, len(wires) - len(bands))


def _widths(wanted: list[float]) -> tuple[list[int], int]:
    """Each column's width, and the gap between them. Long labels give way if that brings all into view."""
    tried = [[ceil(min(most, label)) + BAR + 7 for label in wanted] for most in range(200, 80, -10)]
    room = (_SHEET[0] - 2 * 16) / _READABLE - _GAP * (len(wanted) - 1)
    widths = next((option for option in tried if sum(option) <= room), tried[0])
    return widths, max(_GAP, min(200, (_SHEET[0] - 2 * MARGIN - sum(widths)) // max(len(widths) - 1, 1)))


def _stack(columns: list[list[Slot]], spans: list[_Span]) -> tuple[dict[Slot, int], float]:
    """Arrange the slots. Gives the height of each one's bar, and the thickness of one edge."""
    out, into = Counter[Slot](), Counter[Slot]()
    for span in spans:
        span.left.tie(span.right, span.value)
        out[span.left] += span.value
        into[span.right] += span.value
    values = {bar: max(out[bar], into[bar], 1) for column in columns for bar in column}
    unit: float = _THICKEST
    for column in filter(None, columns):
        room = max(_SHEET[1] - 110 - 18 * len(column), 10 * len(column))
        unit = min(unit, room / sum(values[bar] for bar in column))
    sizes = {bar: max(2, floor(value * unit + 0.5)) for bar, value in values.items()}
    for bar, size in sizes.items():
        bar.height = max(size, _LABEL * bar.is_card)
        bar.anchor = bar.height // 2
    arrange(columns)
    return sizes, unit


def _outlines(spans: list[_Span], lefts: dict[Slot, int], tops: dict[Slot, int], unit: float) -> dict[Wire, str]:
    def levels(leaving: bool) -> dict[_Span, float]:
        """The bands at one side of a bar lie in the order of their other ends, so that they do not cross there."""
        free: dict[Slot, float] = dict(tops)
        found = {}
        for span in sorted(spans, key=lambda span: (span.right if leaving else span.left).y):
            own = span.left if leaving else span.right
            found[span] = free[own] + span.value * unit / 2
            free[own] += span.value * unit
        return found

    def edge(points: list[tuple[int, float]], shift: float) -> str:
        moved = [(x, f"{floor((y + shift) * 10 + 0.5) / 10:.10g}") for x, y in points]
        curves = (f"C{(x0 + x) / 2:g} {y0} {(x0 + x) / 2:g} {y} {x} {y}" for (x0, y0), (x, y) in pairwise(moved))
        return f"{moved[0][0]} {moved[0][1]}{''.join(curves)}"

    starts, ends = levels(True), levels(False)
    points: dict[Wire, list[tuple[int, float]]] = defaultdict(list)
    for span in spans:
        points[span.wire] += [(lefts[span.left] + BAR, starts[span]), (lefts[span.right], ends[span])]
    halves = {span.wire: max(0.5, span.value * unit / 2 - 0.5) for span in spans}
    return {wire: f"M{edge(line, -halves[wire])}L{edge(line[::-1], halves[wire])}z" for wire, line in points.items()}
