"""The column of each card: lanes from left to right, and inside a lane as many columns as its own edges need."""

from lineage_widget.export.figure.card import Card
from lineage_widget.export.figure.scene import Scene
from lineage_widget.model.records import LAYERS


def columns_of(scene: Scene) -> dict[Card, int]:
    following: dict[Card, list[Card]] = {card: [] for card in scene.cards}
    waiting = dict.fromkeys(scene.cards, 0)
    for wire in scene.wires:
        source, target = wire.source, wire.target
        # Groups feed one another in every direction, so no order among them would mean anything.
        unordered = (any if scene.banded else all)((source.group, target.group))
        if source is target or source.layer != target.layer or wire.kind == "relationship" or unordered:
            continue
        if target not in following[source]:
            following[source].append(target)
            waiting[target] += 1

    ranks = dict.fromkeys(scene.cards, 0)
    ready = [card for card in scene.cards if not waiting[card]]
    waiting = {card: count for card, count in waiting.items() if count}
    for at in range(len(scene.cards)):
        # In a cycle nothing is ready. One of its cards goes first, and the edges into that one run backwards.
        if at == len(ready):
            ready.append(_on_cycle(waiting, following))
            del waiting[ready[at]]
        for target in following[ready[at]]:
            if target in waiting:
                ranks[target] = max(ranks[target], ranks[ready[at]] + 1)
                waiting[target] -= 1
                if not waiting[target]:
                    del waiting[target]
                    ready.append(target)

    columns: dict[Card, int] = {}
    for layer in LAYERS:
        first = max(columns.values(), default=-1) + 1
        columns |= {card: first + rank for card, rank in ranks.items() if card.layer == layer}
    return columns


def _on_cycle(waiting: dict[Card, int], following: dict[Card, list[Card]]) -> Card:
    """Walk back from the first waiting card until one comes round again."""
    before = {target: card for card in waiting for target in following[card]}
    card, seen = next(iter(waiting)), set()
    while card not in seen:
        seen.add(card)
        card = before.get(card, card)
    return card
