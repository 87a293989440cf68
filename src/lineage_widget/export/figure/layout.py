"""Give a scene's cards their places and its wires their routes.

Wires bend only in the gaps between columns, and cross a column only on a track that is kept free for them.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Final, NamedTuple

from lineage_widget.export.figure.card import Card
from lineage_widget.export.figure.ranks import columns_of
from lineage_widget.export.figure.scene import Scene, Wire
from lineage_widget.export.figure.stack import Slot, arrange, gather, space_between
from lineage_widget.model.records import Layer

MARGIN: Final = 24
_ARROW: Final = 7
_STRAND: Final = 5
_LIT_PULL: Final = 200
#: With more cards than this in a column, a picture is higher than the screen.
_TALL: Final = 8


class Placed(NamedTuple):
    card: Card
    x: int
    y: int
    width: int
    height: int


class Route(NamedTuple):
    wire: Wire
    #: From the source's edge to the target's. Each step is level, or an S-curve across a gap.
    points: list[tuple[int, int]]
    #: For a wire between cards of one column: how far it swings out to their right.
    loop: float = 0


class Lane(NamedTuple):
    layer: Layer
    x: int
    width: int
    #: Where its cards begin.
    inner: int
    size: int


class Layout(NamedTuple):
    cards: list[Placed]
    routes: list[Route]
    lanes: list[Lane]
    width: int
    height: int


@dataclass(eq=False)
class _Track(Slot):
    """Wires that leave one card in one direction share a track, with a strand for each row that they leave from."""

    strands: list[int] = field(default_factory=list)


def lay_out(scene: Scene) -> Layout:
    column_of = columns_of(scene)
    count = max(column_of.values(), default=-1) + 1
    columns: list[list[Slot]] = [[] for _ in range(count)]
    ranks = domain_ranks(scene.cards)
    slots: dict[Card, Slot] = {}
    for index, card in enumerate(scene.cards):
        band = ranks[card] * 2 + (not card.group) if scene.banded else 0
        slots[card] = Slot(band, index, True, card.rest_height, card.anchor)
        columns[column_of[card]].append(slots[card])

    tracks = _add_tracks(scene, column_of, slots, columns)
    arrange(columns)
    if scene.focus and any(sum(slot.is_card for slot in column) > _TALL for column in columns):
        gather(columns, column_of[scene.focus])
    top = min((column[0].y for column in columns if column), default=0)
    for card, slot in slots.items():
        slot.height = card.height
    height = max((_push_down(column, top) for column in columns), default=0)

    gap = (120 if scene.banded else 88) if count <= 4 else 64 if len(scene.cards) > 40 else 44
    widths = [0] * count
    for card, column in column_of.items():
        widths[column] = max(widths[column], card.width)
    lefts = list(accumulate((width + gap for width in widths), initial=MARGIN))

    def side(column: int, right: bool) -> int:
        return lefts[column] + right * widths[column]

    def route(wire: Wire) -> Route:
        first, last = column_of[wire.source], column_of[wire.target]
        start, end = slots[wire.source].y + wire.start, slots[wire.target].y + wire.end
        if first == last:
            x = side(first, True)
            return Route(wire, [(x, start), (x, end + 12 * (start == end))], min(gap - 8, 22 + abs(end - start) / 10))
        forward = first < last
        points = [(side(first, forward), start)]
        for column, track in tracks[wire]:
            y = track.y + track.strands.index(wire.start) * _STRAND
            points += [(side(column, not forward), y), (side(column, forward), y)]
        return Route(wire, [*points, (side(last, not forward), end)])

    cards = [
        Placed(card, lefts[column_of[card]], slots[card].y, widths[column_of[card]], card.height) for card in slots
    ]
    routes = [route(wire) for wire in scene.wires]
    loops = any(line.loop and column_of[line.wire.source] == count - 1 for line in routes)
    width = side(count - 1, True) + (gap if loops else MARGIN) if count else 0
    return Layout(cards, routes, lanes_of(cards, gap, width), width, height)


def domain_ranks(cards: list[Card]) -> dict[Card, int]:
    """The place of each card's domain among those that have a group, or -1."""
    domains = {name: at for at, name in enumerate(sorted({card.group.domain for card in cards if card.group}))}
    sections = {card: card.node.section for card in cards if card.node}
    return {card: domains.get(card.group.domain if card.group else sections[card], -1) for card in cards}


def lanes_of(cards: list[Placed], gap: int, width: int) -> list[Lane]:
    """Each lane reaches halfway into the gaps beside it."""
    inners: dict[Layer, int] = {}
    sizes: Counter[Layer] = Counter()
    for card, x, *_ in sorted(cards, key=lambda placed: placed.x):
        inners.setdefault(card.layer, x)
        sizes[card.layer] += len(card.group.members) + card.group.left_out if card.group else 1
    edges = [0, *(inner - gap // 2 for inner in list(inners.values())[1:]), width]
    return [
        Lane(layer, edges[at], edges[at + 1] - edges[at], inner, sizes[layer])
        for at, (layer, inner) in enumerate(inners.items())
    ]


def route_paths(route: Route) -> tuple[str, str]:
    """A route as SVG path data: its line, which stops short of the card, and its arrowhead."""
    (x0, y0), (x, y), loop = route.points[0], route.points[-1], route.loop
    back = _ARROW if loop or x < x0 else -_ARROW
    head = f"M{x} {y}l{back} -3.5v7z"
    if loop:
        return f"M{x0} {y0}C{x0 + loop:g} {y0} {x + loop:g} {y} {x + back} {y}", head
    line = f"M{x0} {y0}"
    for (last_x, last_y), (to_x, to_y) in pairwise([*route.points[:-1], (x + back, y)]):
        middle = (last_x + to_x) / 2
        line += f"H{to_x}" if to_y == last_y else f"C{middle:g} {last_y} {middle:g} {to_y} {to_x} {to_y}"
    return line, head


def _add_tracks(
    scene: Scene, column_of: dict[Card, int], slots: dict[Card, Slot], columns: list[list[Slot]]
) -> dict[Wire, list[tuple[int, _Track]]]:
    """Tie neighbouring slots together, through a track in each column that a wire crosses."""
    shared: dict[tuple[int, Card], _Track] = {}
    tracks: dict[Wire, list[tuple[int, _Track]]] = {}
    for wire in scene.wires:
        first, last, source = column_of[wire.source], column_of[wire.target], slots[wire.source]
        if first == last:
            continue
        step = 1 if first < last else -1
        tracks[wire] = []
        for column in range(first + step, last, step):
            if (column, wire.source) not in shared:
                shared[column, wire.source] = _Track(source.band, source.position + 0.5)
                columns[column].append(shared[column, wire.source])
            track = shared[column, wire.source]
            track.strands = sorted({*track.strands, wire.start})
            track.height = (len(track.strands) - 1) * _STRAND
            tracks[wire].append((column, track))
        pull = _LIT_PULL if wire.kind in ("value", "guess") else max(len(wire.edges), 1)
        for left, right in pairwise([source, *(track for _, track in tracks[wire]), slots[wire.target]][::step]):
            left.tie(right, pull)
    return tracks


def _push_down(column: list[Slot], top: int) -> int:
    """Move a column up by `top`, make room below a selected card, and give its lowest edge."""
    above = None
    for slot in column:
        slot.y = max(slot.y - top, above.y + above.height + space_between(above, slot) if above else 0)
        above = slot
    return above.y + above.height if above else 0
