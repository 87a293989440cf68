"""Walk from a node or a column to all that feeds it, or all that it feeds.

The walk is breadth-first, so it ends on cycles and lists each place once in each direction. A row describes one
path to its place: the shortest, of those a certain one before a guessed one, and then the strongest.
"""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Final, Literal, get_args

from msgspec import Struct

from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, STRENGTH, ColumnEdge, Direction, Step, Transform
from lineage_widget.queries.lookup import Target, find, place_key
from lineage_widget.queries.rows import Rows

Way = Literal["upstream", "downstream"]
WAYS: Final[tuple[Way, ...]] = get_args(Way)


class Hop(Struct, frozen=True, gc=False):
    """One place on a trace. `expression`, `file`, `line` and `cell` belong to the edge between it and `parent`."""

    node: str
    column: str | None
    direction: Way
    depth: int
    #: The strongest transform on the path so far. None in a trace of nodes.
    transform: Transform | None
    expression: str | None
    #: The hop before, as `node` or `node.column`. At depth 1 it is what was traced.
    parent: str
    #: Some edge on the path is a guess.
    ambiguous: bool = False
    file: str | None = None
    line: int | None = None
    #: In a notebook, the cell that `line` counts in.
    cell: int | None = None


def trace(graph: Graph, target: str | Target, direction: Direction = "both", depth: int | None = None) -> Rows[Hop]:
    """All that lies upstream, then all that lies downstream, nearest first. The target itself is left out."""
    if direction not in get_args(Direction):
        raise LineageError(f"No direction {direction!r}. Choose from: {', '.join(get_args(Direction))}.")
    check_depth(depth)
    start = find(graph, target)
    return Rows(Hop, (hop for way in ways_of(direction) for hop in walk(graph, [start], way, depth)))


def ways_of(direction: Direction) -> tuple[Way, ...]:
    return WAYS if direction == "both" else (direction,)


def far_column(edge: ColumnEdge, way: Way) -> tuple[str, str]:
    """The node and column that a walk arrives at along the edge."""
    return (edge.source, edge.source_column) if way == "upstream" else (edge.target, edge.target_column)


def check_depth(depth: int | None) -> None:
    if depth is not None and (isinstance(depth, bool) or not isinstance(depth, Integral) or depth < 0):
        raise LineageError(f"depth must be a whole number from 0 up, or None for no limit, not {depth!r}.")


def value_edges(graph: Graph, node: str, column: str, way: Way) -> list[ColumnEdge]:
    """The column edges that lead on from a column. From `*`, which may mean any column, all of the node's do."""
    if column != STAR:
        return graph.column_edges_into(node, column) if way == "upstream" else graph.column_edges_from(node, column)
    if way == "upstream":
        return [edge for bound in graph.steps_writing(node) for edge in bound.edges if edge.target == node]
    return [edge for bound in graph.steps_using(node) for edge in bound.edges if edge.source == node]


def equated_edges(graph: Graph, node: str, column: str, way: Way) -> Iterator[ColumnEdge]:
    """The edges that lead on from a column only because a join made two keys equal."""
    for bound in graph.steps_writing(node) if way == "upstream" else graph.steps_using(node):
        for edge in bound.equated:
            owner, name = far_column(edge, "downstream" if way == "upstream" else "upstream")
            if owner == node and graph.column_key(node, column) in (STAR, graph.column_key(node, name)):
                yield edge


def neighbours(graph: Graph, node: str, way: Way) -> Iterator[tuple[str, Step | None]]:
    """The nodes one hop away, each with the step that links it. Code leads to what its steps read or write."""
    for edge in graph.edges_into(node) if way == "upstream" else graph.edges_from(node):
        if not graph.is_relationship(edge):
            yield edge.source if way == "upstream" else edge.target, graph.step_of(edge)
    for bound in graph.steps_in(node):
        for other in bound.step.reads if way == "upstream" else bound.step.writes:
            yield other, bound.step


def walk(graph: Graph, starts: Sequence[Target], way: Way, limit: int | None) -> Iterator[Hop]:
    """The starts are all nodes, or all columns."""
    advance = _node_hops if starts[0].column is None else _column_hops
    level = [Hop(start.node, start.column, way, 0, "direct", None, "") for start in starts]
    seen = {place_key(graph, *start) for start in starts}
    while level and (limit is None or level[0].depth < limit):
        best: dict[tuple[str, str], Hop] = {}
        for before in level:
            for hop in advance(graph, before):
                key = place_key(graph, hop.node, hop.column)
                if key not in seen and (key not in best or _rank(hop) > _rank(best[key])):
                    best[key] = hop
        seen.update(best)
        level = [best[key] for key in sorted(best)]
        yield from level


def _rank(hop: Hop) -> tuple[bool, int]:
    return not hop.ambiguous, STRENGTH[hop.transform or "direct"]


def _node_hops(graph: Graph, before: Hop) -> Iterable[Hop]:
    for node, step in neighbours(graph, before.node, before.direction):
        where = (step.file, step.line, step.cell) if step else (None, None, None)
        yield Hop(node, None, before.direction, before.depth + 1, None, None, before.node, False, *where)


def _column_hops(graph: Graph, before: Hop) -> Iterable[Hop]:
    way, column, so_far = before.direction, before.column or STAR, before.transform or "direct"
    parent = f"{before.node}.{column}"
    guessed = before.ambiguous or (column == STAR and before.depth > 0)
    for edge in value_edges(graph, before.node, column, way):
        node, name = far_column(edge, way)
        transform = edge.transform if STRENGTH[edge.transform] > STRENGTH[so_far] else so_far
        yield Hop(
            node, name, way, before.depth + 1, transform, edge.expression, parent, guessed or edge.ambiguous,
            edge.file, edge.line, edge.cell,
        )  # fmt: skip
