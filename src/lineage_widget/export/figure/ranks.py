"""The order of cards along the flow."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter

from lineage_widget.export.figure.cards import Card, Link
from lineage_widget.model.groups import group_by_key, index_by_key
from lineage_widget.model.records import LAYERS
from lineage_widget.model.traversal import breadth_first

Ends = dict[Link, tuple[Card, Card]]


def ends_of(links: Sequence[Link]) -> Ends:
    """The earlier and the later card of each link. In a cycle, one against the layers or a light one runs backwards."""

    def precedence(link: Link) -> tuple[bool, int]:
        first, last = link.source.layer, link.target.layer
        return bool(first and last and LAYERS.index(first) > LAYERS.index(last)), -link.weight

    ends: Ends = {}
    later: dict[Card, list[Card]] = defaultdict(list)
    for link in sorted(links, key=precedence):
        closes = link.source in breadth_first([link.target], later.__getitem__)
        first, last = ends[link] = (link.target, link.source) if closes else (link.source, link.target)
        later[first].append(last)
    return ends


def shortcuts(links: Sequence[Link]) -> set[Link]:
    """Links that can go, the lightest first, while every card still leads to all that it did."""
    after: dict[Card, set[Card]] = defaultdict(set)
    for link in links:
        after[link.source].add(link.target)
    # Each card keeps its heaviest link in, which says most about where it comes from.
    chief = {link.target: link for link in sorted(links, key=lambda link: link.weight)}
    found = set()
    for link in sorted(links, key=lambda link: link.weight):
        after[link.source].remove(link.target)
        if chief[link.target] is not link and link.target in breadth_first([link.source], after.__getitem__):
            found.add(link)
        else:
            after[link.source].add(link.target)
    return found


def ranked(cards: Sequence[Card], ends: Ends) -> list[list[Card]]:
    """No link joins two cards of a rank, and labels have ranks of their own. Cards without links come last."""
    before = index_by_key((last, first) for first, last in ends.values())
    after = index_by_key(ends.values())
    order = list(TopologicalSorter({card: before(card) for card in cards}).static_order())
    rank: dict[Card, int] = {}

    def step(first: Card, last: Card) -> int:
        return 2 if (first.layer is None) == (last.layer is None) else 1

    for card in order:
        rank[card] = max((rank[other] + step(other, card) for other in before(card)), default=0)
    for card in reversed(order):
        if after(card) and len(after(card)) >= len(before(card)):
            rank[card] = min(rank[other] - step(card, other) for other in after(card))
    loose = max(rank.values(), default=0) + 2
    ranks = group_by_key((rank[card] if before(card) or after(card) else loose, card) for card in cards)
    rows = [ranks[at] for at in sorted(ranks)]
    # Neighbours get near places, so that a rank that is wrapped keeps them in one row.
    places = {card: (at + 0.5) / len(row) for row in rows for at, card in enumerate(row)}
    for others, sweep in ((after, rows[::-1]), (before, rows)):
        for row in sweep:
            row.sort(key=lambda card: sum(places[it] for it in others(card) or [card]) / (len(others(card)) or 1))
            places |= {card: (at + 0.5) / len(row) for at, card in enumerate(row)}
    return rows
