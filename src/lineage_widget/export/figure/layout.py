"""Place cards in a given width: left to right if that fits, or else top-down, with wide ranks wrapped into rows.

A link bends only between two rows, and has a track through each row that it passes. So it never crosses a card.
"Along" is the direction of flow, and "across" the other one.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from lineage_widget.export.figure.cards import Card, Content, Link
from lineage_widget.export.figure.ranks import ends_of, ranked
from lineage_widget.export.figure.stack import SPACE, Slot, arrange, extent
from lineage_widget.model.groups import group_by_key, index_by_key

#: The thickness of a Sankey diagram's bars.
BAR: Final = 7
#: Between two columns, at least and at most. Beside a label it is half of that.
_GAPS: Final = 34, 110
#: The share of the width that tracks may take.
_TRACKS: Final = 0.35
Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: int
    height: int


class Layout(NamedTuple):
    boxes: Mapping[Card, Box]
    #: From each link's source to its target.
    routes: Mapping[Link, Sequence[Point]]
    height: float
    is_down: bool
    #: In a Sankey diagram, the thickness of one edge, and the length of each card's bar.
    unit: float
    bars: Mapping[Card, float]


def lay_out(content: Content, width: int, page: float, *, sankey: bool) -> Layout:
    """`page` is the height up to which left to right is preferred."""
    if not content.cards:
        return Layout({}, {}, 0, False, 0, {})
    placer = _Placer(content, width, sankey)
    across = placer.left_to_right() if content.links else None
    if across and across.height <= page:
        return across
    return min(filter(None, (across, placer.top_down())), key=lambda layout: layout.height)


class _Placer:
    def __init__(self, content: Content, width: int, sankey: bool) -> None:
        self.width, self.sankey = width, sankey
        self.ends = ends_of(content.links)
        self.ranks = ranked(content.cards, self.ends)
        # Links share a track with others of their source or of their target, whichever has more. Bands share none.
        fans = Counter(end for link in self.ends for end in ((link.source, 0), (link.target, 1)))
        self.bundles: dict[Link, object] = {
            link: link if sankey or first is not link.source else max((last, 1), (first, 0), key=fans.__getitem__)
            for link, (first, last) in self.ends.items()
        }
        self.rank = rank = {card: at for at, own in enumerate(self.ranks) for card in own}
        busiest = max(
            self._load([link for link, (first, last) in self.ends.items() if rank[first] <= at <= rank[last]])
            for at in range(len(self.ranks))
        )
        self.unit = min(22 if sankey else 8, _TRACKS * width / max(busiest, 1))
        flows = group_by_key(((ends[side], side), link) for link, ends in self.ends.items() for side in (0, 1))
        self.bars = {
            card: max(6, *(self.unit * self._load(flows.get((card, side), [])) for side in (0, 1))) * sankey
            for card in content.cards
        }

    def left_to_right(self) -> Layout | None:
        shares = [1 if a[0].layer and b[0].layer else 0.5 for a, b in pairwise(self.ranks)]
        least = [max(card.least for card in rank) for rank in self.ranks]
        room = self.width - _GAPS[0] * sum(shares)
        if sum(least) > room:
            return None
        wanted = [max(card.wanted for card in rank) for rank in self.ranks]
        widths = _shared(least, wanted, room - min(room - sum(least), 16 * sum(shares)))
        gap = min(_GAPS[1] * (1 + self.sankey), (self.width - sum(widths)) / (sum(shares) or 1))
        sized = [
            {card: width if card.layer else min(width, card.wanted) for card in rank}
            for rank, width in zip(self.ranks, widths, strict=True)
        ]
        return self._place(sized, [gap * share for share in shares])

    def top_down(self) -> Layout:
        return self._place(list(self._rows()), None)

    def _load(self, links: Sequence[Link]) -> int:
        return sum(link.weight for link in links) if self.sankey else len({self.bundles[link] for link in links})

    def _rows(self) -> Iterator[dict[Card, int]]:
        """The cards of each row, with their widths."""
        placed: set[Card] = set()
        waiting = [card for rank in self.ranks for card in rank]
        before = index_by_key((last, first) for first, last in self.ends.values())
        # Cards of one width look calmer. In a chain all have it, and elsewhere the widest stand out.
        widths = sorted(card.wanted for card in waiting if card.layer)
        usual = widths[-1 if len(waiting) == len(self.ranks) else len(widths) * 2 // 3] * (not self.sankey)

        def room(row: Sequence[Card]) -> float:
            passing = [link for link, (a, b) in self.ends.items() if a in placed and b not in placed and b not in row]
            return self.width - self.unit * self._load(passing) - SPACE * (len(row) - (not passing))

        def least(row: Sequence[Card]) -> list[int]:
            return [max(card.least, int(self.bars[card]) + 1) for card in row]

        while waiting:
            first, row = waiting[0], waiting[:1]
            rank = self.rank[first]
            # What is left of a wrapped rank shares its row with cards of the next ones.
            last = rank + 2 * (not placed.isdisjoint(self.ranks[rank]))
            for card in [card for card in waiting[1:] if self.rank[card] <= last]:
                is_ready = placed.issuperset(before(card)) and (card.layer is None) == (first.layer is None)
                if is_ready and sum(least([*row, card])) <= room([*row, card]):
                    row.append(card)
            wanted = [max(card.wanted, usual if card.layer else 0) for card in row]
            yield dict(zip(row, _shared(least(row), wanted, room(row)), strict=True))
            placed.update(row)
            waiting = [card for card in waiting if card not in placed]

    def _place(self, rows: Sequence[Mapping[Card, int]], gaps: Sequence[float] | None) -> Layout:
        """Without `gaps` the flow is downwards, and each gap is as deep as its links need."""
        is_down = gaps is None
        sizes = {card: (width, card.written(width)[2]) for row in rows for card, width in row.items()}
        lengths = {card: size[is_down] + BAR * (self.sankey and is_down) for card, size in sizes.items()}
        slots = {card: Slot(max(size[not is_down], self.bars[card]), True) for card, size in sizes.items()}
        row_of = {card: at for at, row in enumerate(rows) for card in row}
        lanes = [[slots[card] for card in row] for row in rows]
        tracks: dict[tuple[int, object], Slot] = {}
        chains = {}
        for link, (first, last) in self.ends.items():
            keys = [(at, self.bundles[link]) for at in range(row_of[first] + 1, row_of[last])]
            for key in (key for key in keys if key not in tracks):
                tracks[key] = Slot(self.unit * self._load([link]), False)
                lanes[key[0]].append(tracks[key])
            chains[link] = [slots[first], *(tracks[key] for key in keys), slots[last]]
            for before, after in pairwise(chains[link]):
                before.ties[1][after] = after.ties[0][before] = None
        breadth = self.width if is_down else max(map(extent, lanes))
        arrange(lanes, breadth)

        depths = [max(lengths[card] for card in row) for row in rows]
        if gaps is None:
            gaps = [_gap(lane, next(iter(row)).layer is None) for lane, row in zip(lanes[1:], rows[1:], strict=True)]
        starts = [0.0]
        for depth, gap in zip(depths, gaps, strict=False):
            starts.append(starts[-1] + depth + gap)

        def point(along: float, across: float) -> Point:
            return (across, along) if is_down else (along, across)

        ports = self._ports(chains)
        routes = {}
        for link, chain in chains.items():
            first, last = self.ends[link]
            at, leaves = row_of[first], ports[link, 0]
            points = [
                (starts[at] + (BAR if self.sankey else lengths[first]), leaves),
                (starts[at] + depths[at], leaves),
            ]
            for row, track in enumerate(chain[1:-1], at + 1):
                points += [(starts[row], track.middle), (starts[row] + depths[row], track.middle)]
            points.append((starts[row_of[last]], ports[link, 1]))
            routes[link] = [point(*own) for own in points[:: 1 if first is link.source else -1]]
        boxes = {
            card: Box(*point(starts[row_of[card]], slots[card].middle - size[not is_down] / 2), *size)
            for card, size in sizes.items()
        }
        return Layout(boxes, routes, starts[-1] + depths[-1] if is_down else breadth, is_down, self.unit, self.bars)

    def _ports(self, chains: Mapping[Link, Sequence[Slot]]) -> dict[tuple[Link, int], float]:
        """Where each link meets its earlier and its later card. Bands lie side by side, and do not cross there."""
        ports = {}
        for side, (own, other) in enumerate(((0, 1), (-1, -2))):
            for slot, links in group_by_key((chain[own], link) for link, chain in chains.items()).items():
                free = slot.middle - self.unit * self._load(links) / 2
                for link in sorted(links, key=lambda link: chains[link][other].middle):
                    # An arrow that runs backwards must not seem to belong to the links beside it.
                    aside = min(16, slot.size / 3) * (self.ends[link][0] is not link.source)
                    ports[link, side] = free + self.unit * link.weight / 2 if self.sankey else slot.middle + aside
                    free += self.unit * link.weight
        return ports


def _shared(least: Sequence[int], wanted: Sequence[int], room: float) -> list[int]:
    """Widths that fill no more than the room, each as near to what it wants as the others."""
    if sum(least) >= room:
        return [int(own * room / sum(least)) for own in least]
    more = [max(0, want - own) for own, want in zip(least, wanted, strict=True)]
    share = min(1, (room - sum(least)) / (sum(more) or 1))
    return [own + int(extra * share) for own, extra in zip(least, more, strict=True)]


def _gap(row: Sequence[Slot], is_label: bool) -> float:
    """The room above a row. Links that go far sideways need more, to stay apart."""
    travel = max((abs(slot.middle - other.middle) for slot in row for other in slot.ties[0]), default=0)
    return round((9 if is_label else 20) + min(26, travel / 12))
