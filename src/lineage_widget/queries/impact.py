"""What changes if this does? Values are followed along column edges, and filters to the rows that they decide.

`CREATE TABLE paid AS SELECT id FROM orders WHERE status = 'paid'`: `orders.id` hits `paid.id` in `value`, and
`orders.status` hits `paid`, and all below it, in `rows`.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, BoundStep, Edge, NodeKind
from lineage_widget.queries.blind import WHOLE_READERS, blind_outputs, carries_values, steps_behind
from lineage_widget.queries.business_gaps import defined_columns
from lineage_widget.queries.cuts import cut_notes
from lineage_widget.queries.idle import idle_notes
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.rows import Rows
from lineage_widget.queries.trace import value_edges

Effect = Literal["value", "rows"]


class Hit(Struct, frozen=True, gc=False):
    """A column, or a whole node, that a change reaches. A place hit in both ways has a row for each."""

    node: str
    column: str | None
    kind: NodeKind
    effect: Effect
    depth: int
    parent: str
    owner: str | None
    #: The hit is possible and not certain: the path has a guess, or an edge without column lineage.
    ambiguous: bool
    #: A shortest way here, from what changed to this place.
    path: tuple[str, ...]


class _Reached(NamedTuple):
    node: str
    column: str | None
    effect: Effect
    ambiguous: bool = False
    #: False for the code around a step that is hit: its other steps are not.
    leads_on: bool = True


def impact(graph: Graph, x: str | Target) -> Rows[Hit]:
    """Every column, table, report and piece of code that a change to `x` reaches, nearest first."""
    start = find(graph, x)
    hits = follow_changes(graph, [(start, "value")])
    hits = [hit for hit in hits if (hit.node, hit.column) != start]
    places = [start, *(Target(hit.node, hit.column) for hit in hits)]
    return Rows(Hit, hits, [*idle_notes(graph, places), *cut_notes(graph, places, "downstream")])


def follow_changes(graph: Graph, changes: Iterable[tuple[Target, Effect]]) -> list[Hit]:
    """One breadth-first walk from all the changes at once."""
    walk = _Walk(graph)
    level: list[tuple[_Reached, tuple[str, ...]]] = [
        (_Reached(*target, effect), (str(target),)) for target, effect in changes
    ]
    # A place first reached by a guess is walked again if a certain path to it turns up.
    walked = {_key(place): False for place, _ in level}
    starts = set(walked)
    hits: dict[tuple[str, str, str], Hit] = {}
    while level:
        following: list[tuple[_Reached, tuple[str, ...]]] = []
        for before, path in level:
            for place in walk.after(before, is_start=len(path) == 1):
                key = _key(place)
                known = hits.get(key)
                is_news = key not in starts and (known is None or known.ambiguous > place.ambiguous)
                goes_on = place.leads_on and (key not in walked or walked[key] > place.ambiguous)
                if not (is_news or goes_on):
                    continue
                node, column, effect, ambiguous, _ = place
                here = (*path, node if column is None else f"{node}.{column}")
                if is_news:
                    found = graph.nodes[node]
                    hits[key] = Hit(node, column, found.kind, effect, len(path), path[-1], found.owner, ambiguous, here)
                if goes_on:
                    walked[key] = ambiguous
                    following.append((place, here))
        level = following
    return sorted(hits.values(), key=lambda hit: (hit.depth, hit.node, hit.column or "", hit.effect == "rows"))


def _key(place: _Reached) -> tuple[str, str, str]:
    return place.node, (place.column or "").lower(), place.effect


class _Uses(NamedTuple):
    """What the steps and edges that leave one node do with its columns. Keys are lower-cased columns."""

    deciding: dict[str, list[BoundStep]]
    containers: dict[tuple[str, str], list[str]]
    blind: list[Edge]


class _Walk:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._uses: dict[str, _Uses] = {}

    def after(self, place: _Reached, is_start: bool) -> Iterator[_Reached]:
        if place.column is not None:
            yield from self._after_column(place, place.ambiguous or (place.column == STAR and not is_start))
            return
        yield from self._after_node(place)
        if is_start:
            for bound in self.graph.steps_in(place.node):
                yield from (_Reached(node, None, place.effect) for node in bound.step.writes)

    def _after_node(self, place: _Reached) -> Iterator[_Reached]:
        graph = self.graph
        blind = set(blind_outputs(graph, place.node)) if place.effect == "value" else set()
        for edge in graph.edges_from(place.node):
            if graph.is_relationship(edge):
                continue
            if edge.kind == "defines" and (columns := defined_columns(graph, edge.source, edge.target)):
                yield from (_Reached(edge.target, column, "value", place.ambiguous) for column in columns)
                continue
            carries = place.effect == "value" and (edge in blind or carries_values(graph, edge))
            yield from self._whole(edge, "value" if carries else "rows", place.ambiguous)

    def _after_column(self, place: _Reached, guessed: bool) -> Iterator[_Reached]:
        column = place.column or STAR
        uses = self._uses_of(place.node)
        for edge in value_edges(self.graph, place.node, column, "downstream"):
            yield _Reached(edge.target, edge.target_column, "value", guessed or edge.ambiguous)
            for key in (edge.source_column.lower(), STAR) if uses.containers else ():
                for container in uses.containers.get((key, edge.target), ()):
                    yield _Reached(container, None, "value", guessed or edge.ambiguous, leads_on=False)
        for name in uses.deciding if column == STAR else (column.lower(), STAR):
            for bound in uses.deciding.get(name, ()):
                yield from (_Reached(node, None, "rows", guessed) for node in bound.step.writes)
                if bound.step.container:
                    yield _Reached(bound.step.container, None, "rows", guessed, leads_on=False)
        for link in uses.blind:
            yield from self._whole(link, "value", guessed or self.graph.nodes[link.target].kind not in WHOLE_READERS)

    def _whole(self, edge: Edge, effect: Effect, ambiguous: bool) -> Iterator[_Reached]:
        yield _Reached(edge.target, None, effect, ambiguous)
        for bound in steps_behind(self.graph, edge):
            if bound.step.container:
                yield _Reached(bound.step.container, None, effect, ambiguous, leads_on=False)

    def _uses_of(self, node: str) -> _Uses:
        if node not in self._uses:
            uses = self._uses[node] = _Uses({}, {}, blind_outputs(self.graph, node))
            for bound in self.graph.steps_using(node):
                for owner, column in bound.row_columns:
                    if owner == node:
                        uses.deciding.setdefault(column.lower(), []).append(bound)
                if container := bound.step.container:
                    for key in {(e.source_column.lower(), e.target) for e in bound.edges if e.source == node}:
                        uses.containers.setdefault(key, []).append(container)
        return self._uses[node]
