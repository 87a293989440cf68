"""What edits do to gaps. A gap follows its nodes, and closes where a user states the edges that it hides."""

from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cache

from msgspec.structs import replace

from lineage_widget.model.gaps import ROWS, WHOLE, Site
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import STAR, Diagnostic, real_columns
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.gap_moves import is_by_mention, open_gaps
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.remedies import is_closed_by_edges, lacks_only_columns
from lineage_widget.queries.trace import WAYS, Way, far_column, neighbours, value_edges


def through_nodes(
    graph: Graph, edited: Graph, inner: Set[str], rename: Callable[[Site], Iterable[Site]]
) -> list[Diagnostic]:
    """The warnings once some nodes are hidden or folded. `rename` gives what stands for a site in one of them.

    A doubt about the inputs of such a node becomes one of all that it feeds, and one about its uses, of what feeds it.
    """

    @cache
    def spread(start: Site, way: Way, columns_only: bool) -> list[Site]:
        def onward(site: Site) -> Iterable[Site]:
            return _next_sites(graph, site, way, columns_only) if site.node in inner else ()

        return [
            new for site in breadth_first([start], onward) for new in (rename(site) if site.node in inner else [site])
        ]

    def move(gap: Diagnostic, site: Site, way: Way) -> list[Site]:
        return spread(site, way, bool(gap.extent and gap.extent.columns_only)) if site.node in inner else [site]

    def is_lost(gap: Diagnostic) -> bool:
        """An edge without columns keeps its gap, unless a step has taken it in and has become partial."""
        targets = gap.extent.targets if gap.extent and gap.extent.columns_only else None
        return targets is None or any(
            bound.step.partial for site in targets for bound in edited.steps_writing(site.node)
        )

    return [*open_gaps(graph.warnings, move), *filter(is_lost, open_gaps(_implied_gaps(graph, inner), move))]


def _implied_gaps(graph: Graph, inner: Set[str]) -> Iterator[Diagnostic]:
    """The gaps that only answers have, where they would go with the nodes: a slice's rim, a step without columns."""
    known = set(graph.warnings)
    places = [Target(node, column) for node in sorted(inner) for column in (None, STAR)]
    return (
        gap for gap in dict.fromkeys(gap for way in WAYS for gap in gaps_at(graph, places, way)) if gap not in known
    )


def _next_sites(graph: Graph, site: Site, way: Way, columns_only: bool) -> Iterator[Site]:
    """The sites one hop away whose answers pass this one."""
    away: Way = "downstream" if way == "upstream" else "upstream"
    for edge in value_edges(graph, site.node, site.column, away) if site.column != ROWS else ():
        near, (node, far) = far_column(edge, way)[1].lower(), far_column(edge, away)
        if site.covers(near) or near == STAR:
            left_out = {ROWS, *edge.excluded, *(site.excluded if near == STAR else ())}
            yield Site(node, far.lower(), tuple(sorted(left_out)) if far == STAR else ())
    if site.covers(ROWS) or not columns_only:
        yield from (Site(node, ROWS) for node, _ in neighbours(graph, site.node, away))
    if way == "upstream":
        for bound in graph.steps_using(site.node):
            if any(node == site.node and site.covers(name.lower()) for node, name in bound.row_columns):
                yield from (Site(node, ROWS) for node in bound.step.writes)
    elif site.covers(ROWS) or not columns_only:
        for bound in graph.steps_writing(site.node):
            yield from (Site(node, name.lower()) for node, name in bound.row_columns)


def after_stating(
    graph: Graph, new: Collection[tuple[Target, Target]], stated: Collection[tuple[Target, Target]]
) -> list[Diagnostic]:
    """The warnings of a graph that now has the `stated` edges, of which some are `new`.

    The edges into a column are taken for all of its inputs, and a new edge into a node for the source that it lacked.
    """
    into = group_by_key((target.node, target.column) for _, target in stated if target.column)
    columns = {node: {name.lower() for name in names if _is_certain(graph, node, name)} for node, names in into.items()}
    sourced = {target.node for _, target in new if target.column is None}

    def closed_nodes(gap: Diagnostic) -> set[str]:
        if not gap.extent or not is_closed_by_edges(gap):
            return set()
        sites = group_by_key((site.node, site) for site in gap.extent.targets)
        closed = {node for node in sourced & sites.keys() if not lacks_only_columns(graph, gap.extent, node)}
        for node in columns.keys() & sites.keys():
            listed = [column.name.lower() for column in real_columns(graph.nodes[node])] or [STAR]
            doubted = {
                name
                for site in sites[node]
                for name in (listed if site.column == WHOLE else [site.column])
                if site.covers(name)
            }
            if STAR in columns[node] or (
                doubted - {ROWS} <= columns[node]
                and any(site.covers(name) for site in sites[node] for name in columns[node])
            ):
                closed.add(node)
        if is_by_mention(gap):  # The edge says what the text does with its source too.
            closed |= {source.node for source, target in stated if target.node in closed}
        return closed

    closed_in = {id(gap): closed_nodes(gap) for gap in graph.warnings}

    def move(gap: Diagnostic, site: Site, way: Way) -> list[Site]:
        if site.node in closed_in[id(gap)]:
            return [] if way == "upstream" or is_by_mention(gap) else [site]
        own = columns.get(site.node) if way == "upstream" and is_closed_by_edges(gap) else None
        if own and site.column == WHOLE:
            return [replace(site, excluded=tuple(sorted({*site.excluded, *own})))]
        return [] if own and site.column in own else [site]

    return list(open_gaps(graph.warnings, move))


def _is_certain(graph: Graph, node: str, column: str) -> bool:
    return not any(edge.ambiguous for edge in graph.column_edges_into(node, column))
