"""The linked graph and its look-ups. Indexes are built on first use, and column edges one node at a time."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from msgspec.structs import replace

from lineage_widget.model.groups import Index, index_by_key
from lineage_widget.model.names import case_twins, column_key
from lineage_widget.model.packed_edges import ColumnEdgeIndex
from lineage_widget.model.records import (
    MANUAL,
    STAR,
    BoundStep,
    Column,
    ColumnEdge,
    Diagnostic,
    Edge,
    ManualEdge,
    Node,
    Source,
    Step,
)
from lineage_widget.model.step_ids import with_step_ids


class Graph:
    """Every endpoint of an edge, step or column edge is in `nodes`, and each step has an id. All of it is read-only."""

    def __init__(
        self,
        nodes: Iterable[Node] = (),
        edges: Iterable[Edge] = (),
        bound_steps: Iterable[BoundStep] = (),
        warnings: Iterable[Diagnostic] = (),
        sources: Iterable[Source] = (),
    ) -> None:
        self.nodes: Mapping[str, Node] = {node.id: node for node in nodes}
        self.edges = tuple(edges)
        self.bound_steps = with_step_ids(tuple(bound_steps), self.nodes)
        self.warnings = tuple(warnings)
        self.sources = tuple(sources)
        self._columns: dict[str, dict[str, Column]] = {}
        self._twins: dict[str, frozenset[str]] = {}
        #: The `*` edges into or out of a node, each with the names that it leaves out.
        self._stars: dict[tuple[bool, str], list[tuple[ColumnEdge, frozenset[str]]]] = {}

    def indexed(self) -> "Graph":
        """The same graph, whose first query need not build the indexes of nodes."""
        _ = self.edges_into, self.edges_from, self.steps_writing, self.steps_using, self.steps_in
        return self

    def column(self, node: str, name: str) -> Column | None:
        """The listed column of that name, in any letter case, unless the node has it in several."""
        if node not in self._columns:
            twins = self.twins(node)
            self._columns[node] = {column_key(column.name, twins): column for column in self.nodes[node].columns}
        return self._columns[node].get(self.column_key(node, name))

    def twins(self, node: str) -> frozenset[str]:
        """In lower case, the names that the node has in several letter cases."""
        if (twins := self._twins.get(node)) is None:
            columns = self.nodes[node].columns if node in self.nodes else ()
            twins = self._twins[node] = case_twins([column.name for column in columns])
        return twins

    def column_key(self, node: str, name: str) -> str:
        """The same for all spellings that mean one column of the node."""
        return column_key(name, self.twins(node))

    @cached_property
    def edges_into(self) -> Index[str, Edge]:
        return index_by_key((edge.target, edge) for edge in self.edges)

    @cached_property
    def edges_from(self) -> Index[str, Edge]:
        return index_by_key((edge.source, edge) for edge in self.edges)

    @cached_property
    def steps_writing(self) -> Index[str, BoundStep]:
        return index_by_key((node, bound) for bound in self.bound_steps for node in bound.step.writes)

    @cached_property
    def steps_using(self) -> Index[str, BoundStep]:
        """The steps that read or write each node: an UPDATE uses its target's columns without reading it."""
        return index_by_key(
            (node, bound) for bound in self.bound_steps for node in {*bound.step.reads, *bound.step.writes}
        )

    @cached_property
    def steps_in(self) -> Index[str, BoundStep]:
        return index_by_key((bound.step.container, bound) for bound in self.bound_steps if bound.step.container)

    def step_of(self, edge: Edge) -> Step | None:
        return None if edge.step is None else self.bound_steps[edge.step].step

    def stepless_edges(self) -> list[Edge]:
        """The edges that an input or an edit states outright."""
        return [edge for edge in self.edges if edge.step is None]

    def is_manual(self, edge: Edge) -> bool:
        step = self.step_of(edge)
        return step.kind == MANUAL if step else isinstance(edge, ManualEdge)

    def is_relationship(self, edge: Edge) -> bool:
        """A `model` edge between two model objects is shown, but carries no data."""
        return edge.kind == "model" and self.nodes[edge.source].kind == self.nodes[edge.target].kind == "model-object"

    def column_edges_into(self, node: str, column: str) -> list[ColumnEdge]:
        """The edges that feed a column. A `*` edge that carries it comes back under the column's name."""
        return self._with_stars(self._column_edges_into, node, column)

    def column_edges_from(self, node: str, column: str) -> list[ColumnEdge]:
        """The edges that a column feeds. A `*` edge that carries it comes back under the column's name."""
        return self._with_stars(self._column_edges_from, node, column)

    def has_star(self, node: str) -> bool:
        """Whether a `*` edge touches the node, so that columns which nobody listed can be traced."""
        return bool(self.column_edges_into(node, STAR) or self.column_edges_from(node, STAR))

    def _with_stars(self, index: ColumnEdgeIndex, node: str, column: str) -> list[ColumnEdge]:
        key = column.lower()
        edges = index.find(node, key)
        found = list(edges.get(key, ()))
        if key in self.twins(node):
            found = [edge for edge in found if column == (edge.target_column if index.into else edge.source_column)]
        if key != STAR and STAR in edges:
            if (index.into, node) not in self._stars:
                self._stars[index.into, node] = [(edge, frozenset(edge.excluded)) for edge in edges[STAR]]
            stars = self._stars[index.into, node]
            found += [self._star_as_column(edge, column) for edge, excluded in stars if key not in excluded]
        return found

    def _star_as_column(self, edge: ColumnEdge, name: str) -> ColumnEdge:
        def spell(node: str, column: str) -> str:
            return (self.column(node, name) or Column(name)).name if column == STAR else column

        source, target = spell(edge.source, edge.source_column), spell(edge.target, edge.target_column)
        transform = "direct" if edge.transform == "star" else edge.transform
        return replace(edge, source_column=source, target_column=target, transform=transform, excluded=())

    @cached_property
    def _column_edges_into(self) -> ColumnEdgeIndex:
        return ColumnEdgeIndex(self.steps_writing, into=True)

    @cached_property
    def _column_edges_from(self) -> ColumnEdgeIndex:
        return ColumnEdgeIndex(self.steps_using, into=False)
