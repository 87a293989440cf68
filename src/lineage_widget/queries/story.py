"""A folded path with all that a reader is told of it: names, formulas, conditions, filters, places and guesses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import STAR, BoundStep, ColumnEdge, Layer, Role, Transform
from lineage_widget.queries.folding import MOST_CARDS, Pile, PileKind, fold, postorder, runs_between
from lineage_widget.queries.formula_text import (
    cast_type,
    is_cast,
    joins_tables,
    one_line,
    outline,
    tokens,
    unqualified,
    without_keys,
)
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.indirect import steps_affecting
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.route import Route, guessed_names, route_of
from lineage_widget.queries.rows import count_phrase
from lineage_widget.queries.trace import Way, far_column

NAME_GUESS: Final = "name matched by a guess"
COLUMN_GUESS: Final = "column's table is a guess"
NO_COLUMNS: Final = "columns unknown"
_NOUNS: Final = {"dashboard": "report", "ml-model": "ML model", "view": "table", "model-object": "table"}


class Formula(Struct, frozen=True):
    """How some columns of a card are computed. Several share one where theirs differ only in constants."""

    columns: tuple[str, ...]
    transform: Transform
    #: That of the first column. None for a plain copy, and where none is known.
    expression: str | None
    file: str | None
    line: int | None
    cell: int | None


class Filter(Struct, frozen=True):
    """A predicate of a step on the path, without the parts that only match keys."""

    node: str
    predicate: str
    #: It came with keys to match, so it may only limit what is joined.
    in_join: bool
    file: str | None
    line: int | None
    cell: int | None


class Stop(Struct, frozen=True):
    """One card: a table, or a fold that opens to its `nodes`."""

    kind: PileKind
    #: A node's id, or what a fold holds: `12 sales_* tables`.
    title: str
    nodes: tuple[str, ...]
    layer: Layer
    columns: tuple[str, ...]
    #: Inputs come before what they feed. A source has none.
    formulas: tuple[Formula, ...]
    #: As `node.column`. Upstream, the columns that choose among its values. Downstream, those that it chooses for.
    conditions: tuple[str, ...]
    filters: tuple[Filter, ...]
    #: The codes of the gaps that lie here.
    gaps: tuple[str, ...]


class Leg(Struct, frozen=True):
    """Data flows from one card to another, each given by its position."""

    source: int
    target: int
    #: The tables on the way that only copy or cast, in the order of flow.
    copies: tuple[str, ...]
    #: One formula for each type that they cast to.
    casts: tuple[str, ...]
    filters: tuple[Filter, ...]
    role: Role
    #: In a few words, why the link is not certain.
    doubt: str | None
    #: The codes of the gaps that lie at the copies.
    gaps: tuple[str, ...]


class Story(Struct, frozen=True):
    #: In the order of flow, so that the start is last upstream, and first downstream.
    stops: tuple[Stop, ...]
    legs: tuple[Leg, ...]
    #: How many nodes the cards and legs stand for.
    size: int


def story(graph: Graph, x: str | Target, way: Way = "upstream", most: int = MOST_CARDS) -> Story:
    """One side of a node or column, in at most `most` cards beside its own."""
    return story_of(graph, route_of(graph, find(graph, x), way), way, most)


def story_of(graph: Graph, route: Route, way: Way, most: int) -> Story:
    piles = fold(graph, route, way, most)
    runs = runs_between(route, piles)
    if way == "upstream":
        last = len(piles) - 1
        piles, runs = piles[::-1], {(last - far, last - near): run[::-1] for (near, far), run in runs.items()}
    legs = (_leg(graph, route, piles, ends, run, way) for ends, run in sorted(runs.items()))
    return Story(tuple(_stop(graph, route, pile, way) for pile in piles), tuple(legs), len(route))


def nodes_phrase(graph: Graph, nodes: Sequence[str], between: str = "") -> str:
    """As `3 reports`, or with a word in between, `3 more reports`."""
    nouns = {_NOUNS.get(kind := graph.nodes[node].kind, kind.replace("_", " ")) for node in nodes}
    noun = nouns.pop() if len(nouns) == 1 else "table" if nouns <= {"table", "file"} else "item"
    return count_phrase(len(nodes), f"{between} {noun}".strip()).replace("querys", "queries")


def copies_phrase(count: int) -> str:
    return f"{count:,} {'copy' if count == 1 else 'copies'}"


def pile_title(graph: Graph, pile: Pile) -> str:
    if pile.kind == "table":
        return pile.nodes[0]
    if pile.kind != "stack":
        return nodes_phrase(graph, pile.nodes, "more")
    names = (re.findall(r".*?[_. -]", graph.nodes[node].name) for node in pile.nodes)
    shared = "".join(same[0] for same in takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False)))
    return nodes_phrase(graph, pile.nodes, f"{shared}*" if len(shared) > 3 else "")


def pile_layer(graph: Graph, pile: Pile) -> Layer:
    return Counter(graph.nodes[node].layer for node in pile.nodes).most_common(1)[0][0]


def _stop(graph: Graph, route: Route, pile: Pile, way: Way) -> Stop:
    aside = (str(Target(*far_column(edge, way))) for node in pile.nodes for edge in route[node].aside)
    return Stop(
        pile.kind,
        pile_title(graph, pile),
        pile.nodes,
        pile_layer(graph, pile),
        tuple(dict.fromkeys(column for node in pile.nodes for column in route[node].columns)),
        _alike([formula for node in pile.nodes for formula in _formulas(graph, route, node)]),
        tuple(dict.fromkeys(aside)),
        _filters(graph, route, pile.nodes),
        gap_codes(graph, route, pile.nodes, way),
    )


def gap_codes(graph: Graph, route: Route, nodes: Iterable[str], way: Way) -> tuple[str, ...]:
    places = (Target(node, column or None) for node in nodes for column in route[node].columns or [""])
    return tuple(dict.fromkeys(gap.code for gap in gaps_at(graph, places, way)))


def _formulas(graph: Graph, route: Route, node: str) -> Iterator[Formula]:
    table = route[node]
    into = group_by_key((edge.target_column.lower(), edge) for edge in table.edges)
    unfed = {name.lower() for name in table.columns} - into.keys()
    for bound in graph.steps_writing(node) if unfed or not _is_by_column(route) else ():
        for own in (own for own in bound.outputs if own.node == node):
            is_computed = own.transform in ("derived", "aggregate") and not is_cast(own.expression or "")
            if own.column.lower() in unfed if table.columns else is_computed:
                where = bound.step.file, own.line or bound.step.line, bound.step.cell
                yield Formula((own.column,), own.transform, own.expression and one_line(own.expression), *where)

    def inputs(column: str) -> Iterable[str]:
        return (edge.source_column.lower() for edge in into.get(column, ()) if edge.source == node) if column else into

    for edge in (edge for column in postorder("", inputs) for edge in into.get(column, ())):
        text = None if edge.transform in ("star", "direct", "renamed") or edge.expression == STAR else edge.expression
        yield Formula((edge.target_column,), edge.transform, text and one_line(text), edge.file, edge.line, edge.cell)


def _is_by_column(route: Route) -> bool:
    return bool(next(iter(route.values())).columns)


def _alike(formulas: Iterable[Formula]) -> tuple[Formula, ...]:
    """One column's several formulas stay apart, whatever they differ in."""
    distinct = {(own.columns[0].lower(), unqualified(own.expression or "")): own for own in reversed(list(formulas))}
    turns: Counter[object] = Counter()
    groups: dict[object, list[Formula]] = {}
    for (column, _), own in reversed(distinct.items()):
        key = outline(own.expression or "")
        turns[column, key] += 1
        groups.setdefault((key, turns[column, key]), []).append(own)
    return tuple(replace(same[0], columns=tuple(own.columns[0] for own in same)) for same in groups.values())


def _steps(graph: Graph, route: Route, node: str) -> Iterable[BoundStep]:
    found = (bound for column in route[node].columns or [STAR] for bound in steps_affecting(graph, node, column))
    return {id(bound): bound for bound in found}.values()


def _filters(graph: Graph, route: Route, nodes: Iterable[str]) -> tuple[Filter, ...]:
    found = (
        Filter(node, text, joins_tables(whole), bound.step.file, bound.step.line, bound.step.cell)
        for node in nodes
        for bound in _steps(graph, route, node)
        for whole in bound.step.filters
        if (text := without_keys(whole))
    )
    return tuple(same[0] for same in group_by_key(((own.node, tokens(own.predicate)), own) for own in found).values())


def _leg(
    graph: Graph, route: Route, piles: Sequence[Pile], ends: tuple[int, int], run: tuple[str, ...], way: Way
) -> Leg:
    sources, targets = {*piles[ends[0]].nodes, *run}, (*run, *piles[ends[1]].nodes)
    edges = [edge for node in targets for edge in route[node].edges if edge.source in sources]
    last = [edge for edge in edges if edge.target not in run]
    texts = (one_line(edge.expression or "") for edge in edges if edge.target in run and edge.transform == "derived")
    casts = tuple(same[0] for same in group_by_key((cast_type(text), text) for text in texts).values())
    role: Role = "condition" if last and all(edge.role == "condition" for edge in last) else "value"
    is_named = any(near in sources and far in targets for near, far in guessed_names(graph))
    doubt = NAME_GUESS if is_named else _doubt(edges) if _is_by_column(route) else None
    return Leg(*ends, run, casts, _filters(graph, route, run), role, doubt, gap_codes(graph, route, run, way))


def _doubt(edges: Sequence[ColumnEdge]) -> str | None:
    return NO_COLUMNS if not edges else COLUMN_GUESS if any(edge.ambiguous for edge in edges) else None
