"""The gaps for a browser, and where each lies, so that it can tell which ones a walk of its own passes."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Final

from lineage_widget.diagram.wire import ColumnDoubt, Doubt, WireGap, as_tuple, sent_size
from lineage_widget.model.gaps import ROWS, WHOLE
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import STAR, Diagnostic, copy_as
from lineage_widget.queries.gap_sites import RIM_CODE, gaps_at
from lineage_widget.queries.gaps import all_causes, cause_of
from lineage_widget.queries.lookup import Target, per_graph
from lineage_widget.queries.route import guessed_names
from lineage_widget.queries.rows import truncate
from lineage_widget.queries.trace import WAYS, Way

_GAP_BYTES: Final = 100_000
#: A table that every unread file names would otherwise fill the slice. The costliest are enough to mark an answer.
_MOST_AT_A_PLACE: Final = 8
_LINKED: Final = 3


@per_graph
def listed_gaps(graph: Graph) -> tuple[WireGap, ...]:
    gaps = [
        copy_as(
            WireGap,
            gap,
            message=truncate(gap.message, 600),
            advice=remedy.lead(),
            entries=remedy.sample(),
            nodes=first_nodes(graph, warnings),
        )
        for gap, remedy, warnings in all_causes(graph)[:500]
    ]
    sizes = accumulate(map(sent_size, gaps))
    return as_tuple(gap for gap, size in zip(gaps, sizes, strict=True) if size <= _GAP_BYTES)


def nodes_at(graph: Graph, gap: Diagnostic) -> list[str]:
    """The nodes whose inputs it puts in doubt, or where it has none, those whose uses it hides."""
    sites = (gap.extent.targets or gap.extent.sources) if gap.extent else ()
    nodes = dict.fromkeys(site.node for site in sites) or [gap.subject or ""]
    return [node for node in nodes if node in graph.nodes]


def first_nodes(graph: Graph, warnings: Iterable[Diagnostic]) -> tuple[str, ...]:
    return as_tuple(list(dict.fromkeys(node for gap in warnings for node in nodes_at(graph, gap)))[:_LINKED])


@per_graph
def guessed_edges(graph: Graph) -> Mapping[tuple[str, str], int]:
    """The rank of the gap behind each (source, target) that only a guess links."""
    ranks = {gap.message: rank for rank, cause in enumerate(all_causes(graph)) for gap in cause.warnings}
    return {ends: ranks[message] for ends, message in guessed_names(graph).items()}


@per_graph
def gaps_by_node(graph: Graph) -> Mapping[str, list[int]]:
    """The ranks of the gaps that lie at each node, the costliest first."""
    causes = enumerate(all_causes(graph))
    pairs = ((node, rank) for rank, cause in causes for gap in cause.warnings for node in nodes_at(graph, gap))
    return group_by_key(dict.fromkeys(pairs))


def node_doubts(graph: Graph, node: str) -> tuple[Doubt, ...]:
    found = (_doubts(graph, Target(node), way) for way in WAYS if graph.warnings)
    return as_tuple(doubt for own in found for doubt in list(own)[:_MOST_AT_A_PLACE])


def column_doubts(graph: Graph, node: str) -> Iterator[ColumnDoubt]:
    for way in WAYS:
        whole = 0
        for doubt, gaps in _doubts(graph, Target(node, STAR), way).items():
            extents = filter(None, (gap.extent for gap in gaps))
            sites = {
                site
                for own in extents
                for site in (own.targets if way == "upstream" else own.sources)
                if site.node == node
            }
            named = {site.column for site in sites} - {WHOLE, ROWS}
            if left_out := [set(site.excluded) for site in sites if site.column == WHOLE]:
                excluded = set.intersection(*left_out) - named - {ROWS}
                whole += not excluded
                yield ColumnDoubt(node, doubt, (STAR, *sorted(excluded)))
            elif named:
                yield ColumnDoubt(node, doubt, tuple(sorted(named)))
            if whole == _MOST_AT_A_PLACE:
                break


def _doubts(graph: Graph, place: Target, way: Way) -> Mapping[Doubt, list[Diagnostic]]:
    """Costliest first. A browser finds the rim of a slice by itself."""
    ranks = _ranks(graph)
    gaps = (gap for gap in gaps_at(graph, [place], way) if gap.code != RIM_CODE or cause_of(gap) in ranks)
    found = group_by_key((Doubt(way, ranks.get(cause_of(gap), -1), gap.code), gap) for gap in gaps)
    return dict(sorted(found.items(), key=lambda pair: pair[0].gap))


@per_graph
def _ranks(graph: Graph) -> Mapping[tuple[str, str], int]:
    return {cause_of(cause.warnings[0]): rank for rank, cause in enumerate(all_causes(graph))}
