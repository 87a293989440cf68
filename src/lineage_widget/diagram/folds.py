"""The folds of long paths, for a browser. It walks a path itself, and is only told which nodes to put together.

Folding every column of a large graph would take minutes. So the targets come first, then as many other columns as a
given amount of work allows, those of final tables and sources first. A browser asks its kernel for any other. Without
one, it shows the nearest cards and one fold for the rest.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, zip_longest
from typing import Final

from msgspec.structs import replace

from lineage_widget.diagram.wire import Fold, Slice, WirePile, as_tuple
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import real_columns
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.finals import NOT_FINAL, final_rank
from lineage_widget.queries.folding import LONG_PATH, fold
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.route import Route, route_of
from lineage_widget.queries.story import pile_layer, pile_title
from lineage_widget.queries.trace import WAYS, Way, neighbours

#: Work is counted in the columns that routes pass. A saved page can ask nobody, so it gets more.
LIVE_WORK: Final = 2_000
_PAGE_WORK: Final = 400_000
#: With more columns than this, that work would reach too few of them to be worth its seconds.
_MOST_COLUMNS: Final = 50_000


def page_work(graph: Graph) -> int:
    columns = sum(len(node.columns) for node in graph.nodes.values())
    return _PAGE_WORK if columns <= _MOST_COLUMNS else _PAGE_WORK // 20


def with_folds(graph: Graph, part: Slice, targets: Sequence[Target], work: int = 0) -> Slice:
    positions = {node.id: at for at, node in enumerate(part.outline.nodes)}
    found = [
        (_fold(graph, route, way, positions), target.column or "")
        for target, way, route in _routes(graph, targets, work)
        if is_long(route) and target.node in positions
    ]
    folds = (replace(own, columns=tuple(columns)) for own, columns in group_by_key(found).items())
    return replace(part, detail=replace(part.detail, folds=as_tuple(folds)))


def is_long(route: Route) -> bool:
    return len(route) - 1 > LONG_PATH


def has_folds(graph: Graph, part: Slice, target: Target) -> bool:
    """Whether the slice has each fold that the target needs."""
    own = (fold for fold in part.detail.folds if part.outline.nodes[fold.node].id == target.node)
    sent = {fold.way for fold in own if target.column in fold.columns}
    return target.column is None or all(way in sent or not is_long(route_of(graph, target, way)) for way in WAYS)


def _routes(graph: Graph, targets: Sequence[Target], work: int) -> Iterator[tuple[Target, Way, Route]]:
    asked = dict.fromkeys((target, way) for target in targets if target.column is not None for way in WAYS)
    yield from ((target, way, route_of(graph, target, way)) for target, way in asked)
    for target, way in (side for side in _likely_sides(graph) if side not in asked) if work else ():
        route = route_of(graph, target, way)
        yield target, way, route
        if (work := work - sum(len(table.columns) or 1 for table in route.values())) <= 0:
            return


def _likely_sides(graph: Graph) -> Iterator[tuple[Target, Way]]:
    """The sides of columns that may be long, a column of each node in turn so that no wide table takes all the work."""

    @cache
    def reaches_far(node: str, way: Way) -> bool:
        reached = breadth_first([node], lambda near: (other for other, _ in neighbours(graph, near, way)))
        return any(islice(reached, LONG_PATH + 1, None))

    ends = [node for node in graph.nodes if final_rank(graph, node) < NOT_FINAL or not graph.edges_into(node)]
    for nodes in (ends, sorted(graph.nodes.keys() - set(ends))):
        columns = ([Target(node, column.name) for column in real_columns(graph.nodes[node])] for node in nodes)
        for target in (target for turn in zip_longest(*columns) for target in turn if target):
            yield from ((target, way) for way in WAYS if reaches_far(target.node, way))


def _fold(graph: Graph, route: Route, way: Way, positions: Mapping[str, int]) -> Fold:
    def placed(nodes: Iterable[str]) -> tuple[int, ...]:
        return tuple(positions[node] for node in nodes if node in positions)

    piles = fold(graph, route, way)
    on_cards = {node for pile in piles for node in pile.nodes}
    return Fold(
        positions[next(iter(route))],
        way,
        (),
        placed(node for node in route if node not in on_cards),
        tuple(
            WirePile(pile_title(graph, pile), pile.kind == "stack", pile_layer(graph, pile), placed(pile.nodes))
            for pile in piles
            if pile.kind != "table"
        ),
    )
