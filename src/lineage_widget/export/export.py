"""The input of every writer: the selected slice of a graph, with nothing in it that the file must not give away."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from lineage_widget.diagram.local import LocalPaths
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.diagram.outline import carries
from lineage_widget.diagram.wire import Carries
from lineage_widget.export.omissions import without_evidence
from lineage_widget.export.slicing import slice_graph
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import STAR, Direction, Exposure, Source
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.tagged import most_exposed
from lineage_widget.queries.trace import Hop, trace

_Carried = Mapping[tuple[str, str, str], Collection[Carries]]


@dataclass(frozen=True)
class Export:
    graph: Graph
    focus: Target | None
    options: ViewOptions
    #: The folders that the inputs were found in. They are never written.
    roots: Sequence[Path] = ()
    #: The lower-cased suffix of the file, for a format that has several forms.
    suffix: str = ""
    #: The trace of the focus, as far as it is in the slice. A filter may leave gaps in it.
    hops: Sequence[Hop] = ()
    #: For a column's slice, what each (source, target, kind) carries in the whole graph. The columns that are left
    #: out would make it look as if nothing were known of an edge.
    carried: _Carried = field(default_factory=dict)
    #: By node, each lower-cased column that the tag of `color_by` reaches, also from outside the slice.
    exposures: Mapping[str, Sequence[tuple[str, Exposure]]] = field(default_factory=dict)
    #: The inputs, if all of them are fragments.
    fragments: Sequence[Source] = ()
    #: The heading that was asked for, and a figure's width in pixels.
    title: str | None = None
    width: int | None = None

    @property
    def shown(self) -> tuple[Graph, Target | None, Direction, int | None]:
        return self.graph, self.focus, self.options.direction, self.options.depth


def prepare(graph: Graph, focus: str | None, options: ViewOptions, evidence: bool, roots: Sequence[Path]) -> Export:
    whole, target = graph, None if focus is None else find(graph, focus)
    options = options.within(graph)
    hops: Sequence[Hop] = trace(graph, target, options.direction, options.depth) if target else ()
    if target or options.filters:
        graph = slice_graph(graph, target, hops, options)
        # A hop that comes from outside the slice does not say from where.
        outside = {str(Target(hop.node, hop.column)) for hop in hops if hop.node not in graph.nodes}
        hops = [_without_parent(hop) if hop.parent in outside else hop for hop in hops if hop.node in graph.nodes]
    if not evidence:
        graph = without_evidence(graph)
        hops = [replace(hop, expression=None) for hop in hops]
    paths = LocalPaths(whole.nodes, roots)
    carried = _carried_by_edge(whole, graph, paths) if target and target.column is not None else {}
    target = target and Target(paths.text(target.node), target.column and paths.text(target.column))
    options = dataclasses.replace(options, jobs=tuple(map(paths.text, options.jobs)))
    reached = most_exposed(whole, options.color_by) if options.color_by else ()
    exposures = group_by_key(
        (paths.text(row.node), ((row.column or STAR).lower(), row.exposure))
        for row in reached
        if row.node in graph.nodes
    )
    hops = list(map(paths.record, hops))
    return Export(paths.graph(graph), target, options, roots, "", hops, carried, exposures, fragments_of(whole))


def fragments_of(graph: Graph) -> Sequence[Source]:
    return graph.sources if all(source.format == "fragment" for source in graph.sources) else ()


def _carried_by_edge(whole: Graph, part: Graph, paths: LocalPaths) -> _Carried:
    found: dict[tuple[str, str, str], dict[Carries, None]] = {}
    for edge in (edge for node in part.nodes for edge in whole.edges_into(node) if edge.source in part.nodes):
        found.setdefault((paths.text(edge.source), paths.text(edge.target), edge.kind), {})[carries(whole, edge)] = None
    return found


def _without_parent(hop: Hop) -> Hop:
    return replace(hop, parent="", expression=None, file=None, line=None)
