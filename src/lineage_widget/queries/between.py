"""The hops that lie between two nodes or columns."""

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, Diagnostic
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.gaps import Traced
from lineage_widget.queries.indirect import not_followed, table_level_outputs
from lineage_widget.queries.lookup import Target, find, place_key
from lineage_widget.queries.trace import Hop, Way, far_column, value_edges, walk


def path(graph: Graph, a: str | Target, b: str | Target) -> Traced[Hop]:
    """The rows of the trace from `a` that lead to `b`, which is among them. It goes upstream if `b` feeds `a`."""
    start, end = find(graph, a), find(graph, b)
    hops, notes, gaps = _between(graph, start, end, "downstream", "upstream")
    if not hops:
        hops, _, others = _between(graph, start, end, "upstream", "downstream")
        notes, gaps = ([], others) if hops else (notes or [f"No path links {start} and {end}."], gaps + others)
    return Traced(Hop, hops, notes, graph, gaps)


def _between(
    graph: Graph, start: Target, end: Target, way: Way, back: Way
) -> tuple[list[Hop], list[str], list[Diagnostic]]:
    by_column = start.column is not None or end.column is not None
    starts, ends = _places(graph, start, way, by_column), _places(graph, end, back, by_column)
    onward = list(walk(graph, starts, way, None))
    ahead = [*starts, *(Target(hop.node, hop.column) for hop in onward)]
    behind = [*ends, *(Target(hop.node, hop.column) for hop in walk(graph, ends, back, None))]
    leading = {place_key(graph, *place) for place in behind}
    # A column that nobody listed may still travel in a `*`.
    hops = [
        hop
        for hop in onward
        if place_key(graph, hop.node, hop.column) in leading
        or (hop.node, STAR) in leading
        or (end.column is None and hop.node == end.node)
    ]
    unfollowed = (edge for place in ahead if place.column for edge in table_level_outputs(graph, place.node))
    nodes = {end.node, *(place.node for place in behind)}
    notes = list(dict.fromkeys(not_followed(edge) for edge in unfollowed if edge.target in nodes))
    # An unseen path would leave what `start` reaches at one gap, and join what reaches `end` at that or another.
    leaving, joining = gaps_at(graph, ahead, way), gaps_at(graph, behind, back)
    both = list(filter(set(joining).__contains__, leaving))
    return hops, notes, (both or leaving + joining) if leaving and joining else []


def _places(graph: Graph, place: Target, way: Way, by_column: bool) -> list[Target]:
    """Beside a column, a node stands for all of its columns."""
    if place.column is not None or not by_column:
        return [place]
    own: Way = "upstream" if way == "downstream" else "downstream"
    columns = (Target(*far_column(edge, own)) for edge in value_edges(graph, place.node, STAR, way))
    return list(dict.fromkeys(columns)) or [Target(place.node, STAR)]
