"""What changes if this does? Values are followed along column edges, and filters to the rows that they decide.

`CREATE TABLE paid AS SELECT id FROM orders WHERE status = 'paid'`: `orders.id` hits `paid.id` in `value`, and
`orders.status` hits `paid`, and all below it, in `rows`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import column_key
from lineage_widget.model.records import STAR, Diagnostic, Edge, NodeKind, Step, copy_as, is_disabled
from lineage_widget.queries.business_gaps import defined_columns
from lineage_widget.queries.cuts import cut_notes
from lineage_widget.queries.finals import FINAL_NOUNS, NOT_FINAL, PASSING_KINDS, final_rank
from lineage_widget.queries.gap_sites import gaps_at, unrecorded_filters
from lineage_widget.queries.gaps import Traced
from lineage_widget.queries.indirect import (
    WHOLE_READERS,
    carries_values,
    gives_only_names,
    steps_behind,
    table_level_outputs,
    unused_column_notes,
)
from lineage_widget.queries.lookup import Target, find, place_key
from lineage_widget.queries.prose import listed
from lineage_widget.queries.rows import Rows, count_phrase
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
    #: The hit is possible and not certain: the path has a guess, a disabled node or an edge without column lineage.
    ambiguous: bool
    #: A shortest way here, from what changed to this place.
    path: tuple[str, ...]


class Reach(Struct, frozen=True, gc=False):
    """A report, model or final table that a change reaches, with its worst hit."""

    node: str
    kind: NodeKind
    effect: Effect
    owner: str | None
    ambiguous: bool


class Impact(Traced[Hit]):
    """Its rows are nearest first. They are shown with what people must hear of first: see `_in_shown_order`."""

    __slots__ = ("_ranks",)

    def __init__(self, hits: Iterable[Hit], notes: Iterable[str], graph: Graph, gaps: Sequence[Diagnostic]) -> None:
        super().__init__(Hit, hits, notes, graph, gaps)
        self._ranks = {node: final_rank(graph, node) for node in {hit.node for hit in self}}

    def _in_shown_order(self) -> Rows[Hit]:
        """Reports, models and final tables first. Then changed values before rows, and certain hits before possible."""
        firsts = {(hit.node, hit.effect, hit.ambiguous): hit for hit in reversed(self)}

        def order(hit: Hit) -> tuple[int, ...]:
            rank = self._ranks[hit.node]
            # Each of them is named once before a wide one fills the screen with its columns.
            is_repeat = rank < NOT_FINAL and firsts[hit.node, hit.effect, hit.ambiguous] is not hit
            return rank == NOT_FINAL, hit.effect == "rows", hit.ambiguous, is_repeat, rank, hit.kind in PASSING_KINDS

        return self._with(sorted(self, key=order))

    def _reached(self) -> Rows[Reach]:
        finals = group_by_key((hit.node, hit) for hit in self._in_shown_order() if self._ranks[hit.node] < NOT_FINAL)
        return Rows(Reach, (copy_as(Reach, hits[0]) for hits in finals.values()))

    def _lead(self) -> list[str]:
        reached = self._reached()
        counts = Counter(self._ranks[row.node] for row in reached)
        what = listed([count_phrase(counts[rank], FINAL_NOUNS[rank]) for rank in sorted(counts)], NOT_FINAL)
        owners = list(dict.fromkeys(row.owner for row in reached if row.owner))
        return [f"Reaches {what}{f', owned by {listed(owners, 6)}' if owners else ''}."] if reached else []


class _Reached(NamedTuple):
    node: str
    column: str | None
    effect: Effect
    ambiguous: bool = False
    #: False for the code around a step that is hit: its other steps are not.
    leads_on: bool = True


def impact(graph: Graph, x: str | Target, *, final: bool = False) -> Impact:
    """Every column, table, report and piece of code that a change to `x` reaches, nearest first."""
    start = find(graph, x)
    hits = [hit for hit in follow_changes(graph, [(start, "value")]) if (hit.node, hit.column) != start]
    places = [start, *(Target(hit.node, hit.column) for hit in hits)]
    notes = [*unused_column_notes(graph, places), *cut_notes(graph, places, "downstream")]
    if final:
        if passing := dict.fromkeys(hit.node for hit in hits if _only_reads(graph, hit)):
            notes.append(f"Also read by code or queries that write nothing: {listed([*passing], 5)}.")
        hits = [hit for hit in hits if final_rank(graph, hit.node) < NOT_FINAL]
    return Impact(hits, notes, graph, [*gaps_at(graph, places, "downstream"), *unrecorded_filters(graph, places)])


def _only_reads(graph: Graph, hit: Hit) -> bool:
    is_writer = graph.edges_from(hit.node) or any(set(own.step.writes) - {hit.node} for own in graph.steps_in(hit.node))
    return hit.kind in PASSING_KINDS and not is_writer


def follow_changes(graph: Graph, changes: Iterable[tuple[Target, Effect]]) -> list[Hit]:
    """One breadth-first walk from all the changes at once."""
    uses_of = cache(partial(_column_uses, graph))
    level: list[tuple[_Reached, tuple[str, ...]]] = [(_Reached(*at, effect), (str(at),)) for at, effect in changes]
    # A place first reached by a guess is walked again if a certain path to it turns up.
    walked = {_key(graph, place): False for place, _ in level}
    starts = set(walked)
    hits: dict[tuple[str, str, str], Hit] = {}
    while level:
        following: list[tuple[_Reached, tuple[str, ...]]] = []
        for before, path in level:
            is_start = len(path) == 1
            if before.column is None:
                places = _after_node(graph, before, is_start)
            else:
                places = _after_column(graph, before, is_start, uses_of(before.node))
            for reached in places:
                place = reached._replace(ambiguous=True) if is_disabled(graph.nodes[reached.node]) else reached
                key = _key(graph, place)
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


def _key(graph: Graph, place: _Reached) -> tuple[str, str, str]:
    return *place_key(graph, place.node, place.column), place.effect


class _ColumnUses(NamedTuple):
    """What the steps and edges that leave one node do with its columns, which go by their keys here."""

    #: The steps whose rows a column decides.
    deciding: dict[str, list[Step]]
    #: The code that takes a column to a target node.
    containers: dict[tuple[str, str], list[str]]
    table_level: list[Edge]


def _column_uses(graph: Graph, node: str) -> _ColumnUses:
    uses = _ColumnUses({}, {}, table_level_outputs(graph, node))
    key_of = partial(column_key, twins=graph.twins(node))
    for bound in graph.steps_using(node):
        for owner, column in bound.row_columns:
            if owner == node:
                uses.deciding.setdefault(key_of(column), []).append(bound.step)
        if container := bound.step.container:
            for key in {(key_of(edge.source_column), edge.target) for edge in bound.edges if edge.source == node}:
                uses.containers.setdefault(key, []).append(container)
    return uses


def _after_node(graph: Graph, place: _Reached, is_start: bool) -> Iterator[_Reached]:
    table_level = set(table_level_outputs(graph, place.node)) if place.effect == "value" else set()
    for edge in graph.edges_from(place.node):
        if edge.kind == "defines" and (columns := defined_columns(graph, edge.source, edge.target)):
            yield from (_Reached(edge.target, column, "value", place.ambiguous) for column in columns)
        elif not graph.is_relationship(edge) and (is_start or not gives_only_names(graph, edge)):
            carries = place.effect == "value" and (edge in table_level or carries_values(graph, edge))
            yield from _target_and_code(graph, edge, "value" if carries else "rows", place.ambiguous)
    for bound in graph.steps_in(place.node) if is_start else ():
        yield from (_Reached(node, None, place.effect) for node in bound.step.writes)


def _after_column(graph: Graph, place: _Reached, is_start: bool, uses: _ColumnUses) -> Iterator[_Reached]:
    column = place.column or STAR
    guessed = place.ambiguous or (column == STAR and not is_start)
    for edge in value_edges(graph, place.node, column, "downstream"):
        yield _Reached(edge.target, edge.target_column, "value", guessed or edge.ambiguous)
        for key in (graph.column_key(place.node, edge.source_column), STAR) if uses.containers else ():
            for container in uses.containers.get((key, edge.target), ()):
                yield _Reached(container, None, "value", guessed or edge.ambiguous, leads_on=False)
    for name in uses.deciding if column == STAR else (graph.column_key(place.node, column), STAR):
        for step in uses.deciding.get(name, ()):
            yield from (_Reached(node, None, "rows", guessed) for node in step.writes)
            if step.container:
                yield _Reached(step.container, None, "rows", guessed, leads_on=False)
    for link in uses.table_level:
        yield from _target_and_code(graph, link, "value", guessed or graph.nodes[link.target].kind not in WHOLE_READERS)


def _target_and_code(graph: Graph, edge: Edge, effect: Effect, ambiguous: bool) -> Iterator[_Reached]:
    yield _Reached(edge.target, None, effect, ambiguous)
    for bound in steps_behind(graph, edge):
        if bound.step.container:
            yield _Reached(bound.step.container, None, effect, ambiguous, leads_on=False)
