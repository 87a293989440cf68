"""Fold a route to a few cards. Nothing is lost: each node stands on a card, or in a run of copies between two.

Runs of copies and stacks of siblings always fold. While there are still too many cards, parallel branches are stacked,
then unions of copies join the runs, and last all but the nearest cards and the chief ends become one card each.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Final, Literal, NamedTuple

from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key, index_by_key
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.finals import final_rank
from lineage_widget.queries.formula_text import is_cast, is_copy, unqualified
from lineage_widget.queries.route import Route, guessed_names
from lineage_widget.queries.trace import Way

#: On one side, beside the start's own.
MOST_CARDS: Final = 15
#: The widget draws a side with no more tables than this as it is.
LONG_PATH: Final = 8
#: Sources and reports are what a reader looks for, so a few of them keep their names.
_ENDS_IN_A_STACK: Final = 5
#: A `stack` has siblings with one formula. `between` and `ends` have what there was no room for.
PileKind = Literal["table", "stack", "between", "ends"]


class Pile(NamedTuple):
    """The nodes of one card, the most telling first."""

    kind: PileKind
    nodes: tuple[str, ...]


def fold(graph: Graph, route: Route, way: Way, most: int = MOST_CARDS) -> list[Pile]:
    """The start's card, then at most `most` others, each before those that lie beyond it."""
    cards = _Cards(graph, route, way)
    cards.skip(cards.is_plain)
    cards.stack(lambda card: frozenset(cards.further[card]), 0)
    cards.stack(lambda card: bool(cards.further[card]), most)
    if len(cards) > most:
        cards.skip(cards.only_copies)
    if len(cards) > most:
        cards.keep(most)
    return [cards.piles[card] for card in cards.in_order()]


def runs_between(route: Route, piles: Sequence[Pile]) -> dict[tuple[int, int], tuple[str, ...]]:
    """For the positions of each nearer and further card that are linked, the copies between them, nearest first."""
    position = {node: at for at, pile in enumerate(piles) for node in pile.nodes}

    def onward(node: str) -> Iterable[str]:
        return () if node in position else route[node].further

    runs = {}
    for at, pile in enumerate(piles):
        reached = list(breadth_first((node for own in pile.nodes for node in route[own].further), onward))
        copies = [node for node in reached if node not in position]
        nearer = index_by_key((other, node) for node in copies for other in route[node].further)
        for far, ends in group_by_key((position[node], node) for node in reached if node in position).items():
            between = set(breadth_first(ends, nearer))
            if (run := tuple(node for node in copies if node in between)) or far != at:
                runs[at, far] = run
    return runs


def postorder(start: str, further: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """Each item after all that lie beyond it, a branch at a time. A cycle is cut where it closes."""
    seen, stack = {start}, [(start, iter(further(start)))]
    while stack:
        if (item := next((item for item in stack[-1][1] if item not in seen), None)) is None:
            yield stack.pop()[0]
        else:
            seen.add(item)
            stack.append((item, iter(further(item))))


class _Cards:
    """The cards so far, each under the id of one of its nodes."""

    def __init__(self, graph: Graph, route: Route, way: Way) -> None:
        self.graph, self.route, self.way = graph, route, way
        self.start = next(iter(route))
        self.piles = {node: Pile("table", (node,)) for node in route}
        self.further = {node: dict(table.further) for node, table in route.items()}
        self.nearer: dict[str, dict[str, None]] = {node: {} for node in route}
        for node, table in route.items():
            for other in table.further:
                self.nearer[other][node] = None
        self._formulas: dict[str, Hashable] = {}

    def __len__(self) -> int:
        return len(self.piles) - 1

    def only_copies(self, node: str) -> bool:
        table = self.route[node]
        if table.has_end or not table.further:
            return False
        if table.columns:
            return bool(table.edges) and all(map(is_copy, table.edges))
        outputs = [output for bound in self.graph.steps_writing(node) for output in bound.outputs]
        return bool(outputs) and all(
            output.transform in ("star", "direct", "renamed") or is_cast(output.expression or "") for output in outputs
        )

    def is_plain(self, node: str) -> bool:
        """A copy of one table, by no guess."""
        table, guessed = self.route[node], guessed_names(self.graph)
        inputs = self.further[node] if self.way == "upstream" else self.nearer[node]
        if len(inputs) != 1 or not self.only_copies(node) or any(edge.ambiguous for edge in table.edges):
            return False
        return not any((edge.source, node) in guessed for edge in table.edges)

    def skip(self, is_skipped: Callable[[str], bool]) -> None:
        """Link the neighbours of each such card, and take it away."""
        for card in [card for card, pile in self.piles.items() if card != self.start and pile.kind == "table"]:
            if self.further[card].keys() != self.nearer[card].keys() and is_skipped(card):
                nearer, further = self._remove(card)
                for near in nearer:
                    self._link([near], further)

    def stack(self, beyond: Callable[[str], Hashable], most: int) -> None:
        """Stack cards with the same formula, nearer cards and `beyond`, until `most` are left or no two are alike."""
        while len(self) > most:
            before = len(self)
            keys = (((frozenset(self.nearer[card]), beyond(card)), card) for card in self.piles if card != self.start)
            for siblings in [siblings for siblings in group_by_key(keys).values() if len(siblings) > 1]:
                for same in group_by_key((self._formula(card), card) for card in siblings).values():
                    if len(same) >= (2 if self.further[same[0]] else _ENDS_IN_A_STACK):
                        self._merge(same, "stack")
            if len(self) == before:
                return

    def keep(self, most: int) -> None:
        depth = dict.fromkeys(self.piles, 0)
        for card in self.in_order():
            for other in self.further[card]:
                depth[other] = max(depth[other], depth[card] + 1)
        ranked = sorted(self.piles, key=lambda card: (self.route[card].is_condition, depth[card]))
        middle = [card for card in ranked if self.further[card] and card != self.start]
        ends = sorted((card for card in ranked if not self.further[card]), key=self._end_rank)
        room = min(len(ends), max(most // 3 if self.way == "upstream" else most // 2, most - len(middle), 1))
        for cards, left, kind in ((ends, room, "ends"), (middle, max(most - room, 1), "between")):
            if len(cards) > left:
                self._merge(cards[left - 1 :], "ends" if kind == "ends" else "between")

    def in_order(self) -> list[str]:
        return list(postorder(self.start, self.further.__getitem__))[::-1]

    def _end_rank(self, card: str) -> tuple[int, ...]:
        if self.way == "downstream":
            return (final_rank(self.graph, card),)
        columns = (self.graph.column(card, name) for name in self.route[card].columns)
        return any(column and column.transform for column in columns), self.route[card].is_condition

    def _formula(self, card: str) -> Hashable:
        if card not in self._formulas:
            node, table = self.graph.nodes[card], self.route[card]
            texts = frozenset(unqualified(edge.expression or "") for edge in table.edges if not is_copy(edge))
            columns = table.columns or [column.name for column in node.columns]
            is_made = any(edge.ambiguous for edge in table.edges), bool(self.graph.steps_writing(card))
            self._formulas[card] = node.layer, node.kind, is_made, texts, frozenset(map(str.lower, columns))
        return self._formulas[card]

    def _merge(self, cards: list[str], kind: PileKind) -> None:
        nodes = tuple(node for card in cards for node in self.piles[card].nodes)
        for card in cards[1:]:
            nearer, further = self._remove(card)
            self._link(nearer, cards[:1])
            self._link(cards[:1], further)
        self.piles[cards[0]] = Pile(kind, nodes)

    def _remove(self, card: str) -> tuple[Iterable[str], Iterable[str]]:
        del self.piles[card]
        nearer, further = self.nearer.pop(card), self.further.pop(card)
        for near in nearer:
            del self.further[near][card]
        for far in further:
            del self.nearer[far][card]
        return nearer, further

    def _link(self, nearer: Iterable[str], further: Iterable[str]) -> None:
        for near in nearer:
            for far in further:
                if near != far:
                    self.further[near][far] = self.nearer[far][near] = None
