"""The linked graph and its look-ups. Indexes are built on first use, and column edges one node at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from lineage_widget.model.packed_edges import PackedEdges
from lineage_widget.model.records import STAR, BoundStep, Column, ColumnEdge, Diagnostic, Edge, Node, Source

T = TypeVar("T")
_ByColumn = dict[str, list[ColumnEdge]]
_FEW_COLUMNS = 3


def _grouped(items: Iterable[T], keys: Callable[[T], Iterable[str]]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = defaultdict(list)
    for item in items:
        for key in keys(item):
            groups[key].append(item)
    return dict(groups)


class Graph:
    """Every endpoint of an edge, step or column edge is in `nodes`. Treat all of it as read-only."""

    def __init__(
        self,
        nodes: Iterable[Node] = (),
        edges: Iterable[Edge] = (),
        blocks: Iterable[BoundStep] = (),
        warnings: Iterable[Diagnostic] = (),
        sources: Iterable[Source] = (),
    ) -> None:
        self.nodes: Mapping[str, Node] = {node.id: node for node in nodes}
        self.edges = tuple(edges)
        self.blocks = tuple(blocks)
        self.warnings = tuple(warnings)
        self.sources = tuple(sources)
        self._columns: dict[str, dict[str, Column]] = {}
        #: By node, and whether they lead into it.
        self._all_columns: dict[tuple[str, bool], _ByColumn] = {}
        self._some_columns: dict[tuple[str, bool], _ByColumn] = {}

    def indexed(self) -> "Graph":
        """The same graph, whose first query need not build the indexes of nodes."""
        _ = self._edges_into, self._edges_from, self._writers, self._users, self._contents
        return self

    def column(self, node: str, name: str) -> Column | None:
        """The listed column of that name, in any letter case."""
        if node not in self._columns:
            self._columns[node] = {column.name.lower(): column for column in self.nodes[node].columns}
        return self._columns[node].get(name.lower())

    def edges_into(self, node: str) -> Sequence[Edge]:
        return self._edges_into.get(node, ())

    def edges_from(self, node: str) -> Sequence[Edge]:
        return self._edges_from.get(node, ())

    def blocks_writing(self, node: str) -> Sequence[BoundStep]:
        return self._writers.get(node, ())

    def blocks_using(self, node: str) -> Sequence[BoundStep]:
        """The steps that read or write the node: an UPDATE uses its target's columns without reading it."""
        return self._users.get(node, ())

    def blocks_in(self, container: str) -> Sequence[BoundStep]:
        return self._contents.get(container, ())

    def is_relationship(self, edge: Edge) -> bool:
        """A `model` edge between two model objects is shown, but carries no data."""
        return edge.kind == "model" and self.nodes[edge.source].kind == self.nodes[edge.target].kind == "model-object"

    def column_edges_into(self, node: str, column: str) -> list[ColumnEdge]:
        """The edges that feed a column. A `*` edge that carries it comes back under the column's name."""
        return self._with_stars(node, column, True)

    def column_edges_from(self, node: str, column: str) -> list[ColumnEdge]:
        """The edges that a column feeds. A `*` edge that carries it comes back under the column's name."""
        return self._with_stars(node, column, False)

    def has_star(self, node: str) -> bool:
        """Whether a `*` edge touches the node, so that columns which nobody listed can be traced."""
        return bool(self.column_edges_into(node, STAR) or self.column_edges_from(node, STAR))

    def _with_stars(self, node: str, column: str, into: bool) -> list[ColumnEdge]:
        key = column.lower()
        edges = self._all_columns.get((node, into)) or self._some(node, key, into)
        found = list(edges.get(key, ()))
        if key != STAR and STAR in edges:
            found += [self._named(edge, column) for edge in edges[STAR] if key not in edge.excluded]
        return found

    def _some(self, node: str, key: str, into: bool) -> _ByColumn:
        """At least the edges of this column and of `*`. A trace asks for few of a node's columns, a picture for all."""
        asked = self._some_columns.get((node, into), {})
        if key in asked:
            return asked
        is_few = len(asked) < _FEW_COLUMNS and key != STAR
        index: _ByColumn = {}
        is_whole = True
        for block in (self._writers if into else self._users).get(node, ()):
            edges = block.edges
            if type(edges) is PackedEdges:
                if not into and node not in edges.sources:
                    continue
                if is_few and not edges.has_star:
                    edges, is_whole = edges.of_column(node, key, into), False
            for edge in edges:
                if (edge.target if into else edge.source) == node:
                    index.setdefault((edge.target_column if into else edge.source_column).lower(), []).append(edge)
        if is_whole:
            self._all_columns[node, into] = index
        else:
            self._some_columns[node, into] = {**asked, key: index.get(key, []), STAR: index.get(STAR, [])}
        return index

    def _named(self, edge: ColumnEdge, name: str) -> ColumnEdge:
        def spelt(node: str, column: str) -> str:
            if column != STAR:
                return column
            listed = self.column(node, name)
            return listed.name if listed else name

        return replace(
            edge,
            source_column=spelt(edge.source, edge.source_column),
            target_column=spelt(edge.target, edge.target_column),
            transform="direct" if edge.transform == "star" else edge.transform,
            excluded=(),
        )

    @cached_property
    def _edges_into(self) -> dict[str, list[Edge]]:
        return _grouped(self.edges, lambda edge: (edge.target,))

    @cached_property
    def _edges_from(self) -> dict[str, list[Edge]]:
        return _grouped(self.edges, lambda edge: (edge.source,))

    @cached_property
    def _writers(self) -> dict[str, list[BoundStep]]:
        return _grouped(self.blocks, lambda block: block.step.writes)

    @cached_property
    def _users(self) -> dict[str, list[BoundStep]]:
        return _grouped(self.blocks, lambda block: {*block.step.reads, *block.step.writes})

    @cached_property
    def _contents(self) -> dict[str, list[BoundStep]]:
        return _grouped(self.blocks, lambda block: (block.step.container,) if block.step.container else ())
