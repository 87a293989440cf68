"""Look through some nodes, as the binder looks through a temporary table: what fed them now feeds what they fed."""

from collections.abc import Collection, Iterable, Iterator, Set
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.link.edits.gaps import through_nodes
from lineage_widget.link.edits.rebuild import fed_columns, rebuild_graph, with_warnings
from lineage_widget.link.edits.tags import with_tags_handed_on
from lineage_widget.link.steps import edge_kind
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CONCEALMENT, STAR, STRENGTH, BoundStep, ColumnEdge, Edge, ManualEdge, Output
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.stated import copy_transform, stated_step
from lineage_widget.queries.indirect import table_level_edges
from lineage_widget.queries.trace import equated_edges, value_edges

_COPIES = ("star", "direct", "renamed")


class _HiddenSources(NamedTuple):
    """The shown nodes upstream of one hidden node. One is `blind` where a path from it has no column lineage."""

    seen: dict[str, None]
    blind: dict[str, None]
    manual: set[str]
    rows: dict[tuple[str, str], None]


def hide_nodes(graph: Graph, hidden: Set[str]) -> Graph:
    graph, shown = with_tags_handed_on(graph, hidden), graph.nodes.keys() - hidden
    steps, links, touched = Bridge(graph, hidden).into(shown)
    bridged = rebuild_graph(graph, (graph.nodes[node] for node in shown), steps, links, touched)
    return with_warnings(bridged, through_nodes(graph, bridged, hidden, lambda _: ()))


class Bridge:
    def __init__(self, graph: Graph, hidden: Set[str]) -> None:
        self.graph = graph
        self.hidden = hidden
        self._above: dict[str, _HiddenSources] = {}

    def into(self, targets: Collection[str]) -> tuple[list[BoundStep], list[Edge], set[str]]:
        """The steps and stepless edges that lead to the targets, from shown nodes, and the targets that changed."""
        graph, hidden = self.graph, self.hidden
        steps, links = [], []
        touched: set[str] = set()
        writing = {bound.step.container for bound in graph.bound_steps if bound.step.writes}
        for bound in graph.bound_steps:
            step = bound.step
            writes = tuple(node for node in step.writes if node in targets)
            if not writes and (step.writes or (step.container and step.container not in targets)):
                continue
            if not writes and step.container in writing and not hidden.isdisjoint(step.reads):
                continue  # It fills a temporary table, and the step that uses that has the same reads.
            if writes != step.writes or step.container in hidden:
                step = replace(step, writes=writes, container=None if step.container in hidden else step.container)
                edges = tuple(edge for edge in bound.edges if edge.target in writes)
                outputs = tuple(output for output in bound.outputs if output.node in writes)
                equated = tuple(edge for edge in bound.equated if edge.target in writes)
                bound = replace(bound, step=step, edges=edges, outputs=outputs, equated=equated)
            through = [node for node in step.reads if node in hidden]
            if through:
                touched.update(writes)
                bound = self._bridge_step(bound, through)
                for target in writes or filter(None, [step.container]):
                    links += [link for node in through for link in self._links(node, target, bound.step.reads)]
            steps.append(bound)
        for edge in graph.stepless_edges():
            if edge.target in targets and edge.source not in hidden:
                links.append(edge)
            elif edge.target in targets and self._carries_data(edge):
                links += self._links(edge.source, edge.target, (), edge)
        # Code that has lost its writes must not turn into a consumer of what its temporary tables read.
        emptied = writing - {bound.step.container for bound in steps if bound.step.writes} - {None}
        return [bound for bound in steps if bound.step.container not in emptied], links, touched

    def _bridge_step(self, bound: BoundStep, through: list[str]) -> BoundStep:
        step, above = bound.step, [self._sources_of(node) for node in through]
        reads = dict.fromkeys(node for node in step.reads if node not in self.hidden)
        reads.update(dict.fromkeys(node for behind in above for node in behind.seen if node not in step.writes))
        giving_rows = (self._sources_of(node) for node in through if node not in step.names_only)
        rows = [*self._shown_origins(bound.row_columns), *(pair for behind in giving_rows for pair in behind.rows)]
        edges = [edge for edge in bound.edges if edge.source not in self.hidden]
        edges += (joined for edge in bound.edges if edge.source in self.hidden for joined in self._edges(edge))
        edges = _merge_edges(edges)
        unfed = fed_columns(bound.edges) - fed_columns(edges)
        outputs = [output for output in bound.outputs if (output.node, output.column) not in unfed]
        outputs += [Output(*column, "unknown") for column in sorted(unfed) if column[1] != STAR]
        is_partial = step.partial or any(node in reads for behind in above for node in behind.blind)
        giving = {own for node in step.reads if node not in step.names_only for own in self._shown_reads(node)}
        names_only = tuple(node for node in reads if node not in giving)
        step = replace(step, reads=tuple(reads), partial=is_partial, names_only=names_only)
        bridged = stated_step(step, edges, rows, outputs)
        used = {*bridged.row_columns, *((edge.source, edge.source_column) for edge in edges)}
        unused = (column for column in self._shown_origins(bound.unused_columns) if column not in used)
        return replace(bridged, unused_columns=tuple(dict.fromkeys(unused)), equated=self._equated(bound, edges))

    def _equated(self, bound: BoundStep, edges: list[ColumnEdge]) -> tuple[ColumnEdge, ...]:
        """What reaches the step's columns over a join's keys, in the step itself or behind a hidden node."""
        last = [*bound.equated, *(edge for edge in bound.edges if edge.source in self.hidden)]
        found = (
            own for edge in last for own in (self._edges(edge, by_keys=True) if edge.source in self.hidden else [edge])
        )
        plain = {(edge.source, edge.source_column, edge.target, edge.target_column) for edge in edges}
        return tuple(
            ColumnEdge(*ends, "direct", ambiguous=edge.ambiguous, exposure=edge.exposure)
            for edge in _merge_edges(list(found))
            if (ends := (edge.source, edge.source_column, edge.target, edge.target_column)) not in plain
        )

    def _shown_reads(self, node: str) -> Iterable[str]:
        return self._sources_of(node).seen if node in self.hidden else [node]

    def _links(self, node: str, target: str, known: Collection[str], last: Edge | None = None) -> Iterator[Edge]:
        """An edge for each source behind a hidden node that no step of the target reads."""
        above, nodes = self._sources_of(node), self.graph.nodes
        for source in {**above.seen, **above.blind}:
            if source != target and source not in known:
                by_hand = source in above.manual or (last is not None and self.graph.is_manual(last))
                evidence = f"{'manual edit, ' if by_hand else ''}through {node}"
                kind = edge_kind(nodes[source], nodes[target])
                yield (ManualEdge if by_hand else Edge)(source, target, kind, evidence)

    def _sources_of(self, start: str) -> _HiddenSources:
        if start not in self._above:
            found = self._above[start] = _HiddenSources({}, {}, set(), {})
            pending = [(start, False, False)]
            reached = set(pending)
            for node, is_blind, by_hand in pending:
                edges = [edge for edge in self.graph.edges_into(node) if self._carries_data(edge)]
                blind = set(table_level_edges(self.graph, edges))
                for bound in () if is_blind else self.graph.steps_writing(node):
                    found.rows.update(dict.fromkeys(self._shown_origins(bound.row_columns)))
                for edge in edges:
                    state = (edge.source, is_blind or edge in blind, by_hand or self.graph.is_manual(edge))
                    if edge.source not in self.hidden:
                        found.manual.update([edge.source] if state[2] else [])
                        found.blind.update({edge.source: None} if state[1] else {})
                        found.seen.update({edge.source: None} if not is_blind and edge.step is not None else {})
                    elif state not in reached:
                        reached.add(state)
                        pending.append(state)
        return self._above[start]

    def _carries_data(self, edge: Edge) -> bool:
        return edge.kind != "defines" and not self.graph.is_relationship(edge)

    def _shown_origins(self, columns: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        """The columns, each hidden one replaced by the shown ones that feed it."""
        for node, name in columns:
            start = ColumnEdge(node, name, "", "_", "direct")
            edges = self._edges(start) if node in self.hidden else [start]
            yield from ((edge.source, edge.source_column) for edge in edges)

    def _edges(self, last: ColumnEdge, *, by_keys: bool = False) -> Iterator[ColumnEdge]:
        """An edge from a hidden column, as one edge from each shown column that feeds that column."""

        def earlier(edge: ColumnEdge) -> Iterator[ColumnEdge]:
            if edge.source in self.hidden:
                place = self.graph, edge.source, edge.source_column
                for first in (
                    *value_edges(*place, "upstream"),
                    *(equated_edges(*place, "upstream") if by_keys else ()),
                ):
                    if edge.source_column != STAR or first.target_column.lower() not in edge.excluded:
                        yield _join_edges(first, edge)

        reached = breadth_first(earlier(last), earlier, key=lambda edge: replace(edge, via=(), expression=None))
        return (edge for edge in reached if edge.source not in self.hidden)


def _join_edges(first: ColumnEdge, second: ColumnEdge) -> ColumnEdge:
    is_carried = second.source_column == second.target_column == STAR
    column = first.target_column if is_carried else second.target_column
    transform = max(first.transform, second.transform, key=STRENGTH.__getitem__)
    is_copy = second.transform in _COPIES
    return replace(
        second,
        source=first.source,
        source_column=first.source_column,
        target_column=column,
        transform=copy_transform(first.source_column, column) if transform in _COPIES else transform,
        expression=first.expression if is_copy else second.expression,
        ambiguous=first.ambiguous or second.ambiguous,
        via=(*first.via, first.target, *second.via),
        exposure=max(first.exposure, second.exposure, key=CONCEALMENT.__getitem__),
        excluded=tuple(sorted({*first.excluded, *second.excluded})) if first.source_column == STAR else (),
        role="condition" if "condition" in (first.role, second.role) else "value",
    )


def _merge_edges(edges: list[ColumnEdge]) -> list[ColumnEdge]:
    """One edge for each pair of columns: the strongest, and as exposed, as certain and as much a value as any."""
    merged: dict[tuple[object, ...], ColumnEdge] = {}
    for edge in edges:
        key = (edge.source, edge.source_column, edge.target, edge.target_column, edge.excluded)
        other = merged.get(key, edge)
        merged[key] = replace(
            max(other, edge, key=lambda candidate: STRENGTH[candidate.transform]),
            exposure=min(other.exposure, edge.exposure, key=CONCEALMENT.__getitem__),
            ambiguous=other.ambiguous and edge.ambiguous,
            role="value" if "value" in (other.role, edge.role) else "condition",
        )
    return list(merged.values())
