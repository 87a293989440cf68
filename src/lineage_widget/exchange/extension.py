"""The facts that SQLFlow and OpenLineage have no place for. We write them under one key that other tools pass over.

Users keep saved files for good, so a field here may be added but never changed.
"""

from collections.abc import Iterator
from typing import Any, Final

from msgspec import field
from msgspec.structs import asdict, replace

from lineage_widget.exchange.fragment.records import Record, is_marked_manual
from lineage_widget.model import records as model
from lineage_widget.model.graph import Graph
from lineage_widget.model.ml import LABEL
from lineage_widget.model.names import Name
from lineage_widget.model.records import EdgeKind, Exposure, Layer, LayerOrigin, NodeKind, Transform, copy_as
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Link
from lineage_widget.queries.lookup import per_graph

KEY: Final = "lineageWidget"
#: The `producer` of a Source that we wrote, whose ids are final.
PRODUCER: Final = "lineage-widget"


class ColumnFacts(Record, frozen=True):
    #: The true name, only where the format cannot spell it.
    name: str | None = None
    primary_key: bool = False
    tags: tuple[str, ...] = ()
    description: str | None = None
    #: Only where no edge feeds the column.
    transform: Transform | None = None
    #: The properties that say where a slice was cut, and that a column is a model's label.
    cut: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, graph: Graph, node: str, column: model.Column) -> "ColumnFacts":
        transform = None if (node, column.name.lower()) in _fed_columns(graph) else column.transform
        return cls(None, column.primary_key, column.tags, column.description, transform, _cut(column.properties))

    def onto(self, column: model.Column) -> model.Column:
        is_key, description = column.primary_key or self.primary_key, column.description or self.description
        column = replace(column, primary_key=is_key, description=description, tags=self.tags or column.tags)
        return replace(column, transform=self.transform, properties=column.properties | self.cut)


class NodeFacts(Record, frozen=True):
    id: str
    kind: NodeKind
    name: str | None = None
    layer: Layer | None = None
    layer_origin: LayerOrigin = "input"
    domain: str | None = None
    tags: tuple[str, ...] = ()
    owner: str | None = None
    description: str | None = None
    declared: bool = True
    complete: bool = False
    file: str | None = None
    line: int | None = None
    cut: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, node: model.Node) -> "NodeFacts":
        return copy_as(cls, node, cut=_cut(node.properties))

    def declaration(self, columns: tuple[model.Column, ...] = ()) -> Declaration:
        name, at = Name(self.id, exact=True), SourceSpan(self.line or 0, 0, self.file or "")
        renamed = {"label": self.name, "declares": self.declared, "properties": dict(self.cut)}
        unsaved = {"same_as": (), "local": False, "path": ""}
        return copy_as(Declaration, self, name=name, at=at, columns=columns, **renamed, **unsaved)


class StepFacts(Record, frozen=True):
    kind: str
    container: str | None = None
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    partial: bool = False
    filters: tuple[str, ...] = ()
    #: The columns that it writes from no input column, such as `count(*)`.
    unfed: tuple[model.Output, ...] = ()
    last_seen: str | None = None
    clauses: tuple[str, ...] = ()
    names_only: tuple[str, ...] = ()
    equated: tuple[model.ColumnEdge, ...] = ()

    @classmethod
    def of(cls, bound: model.BoundStep) -> "StepFacts":
        fed = {(edge.target, edge.target_column) for edge in bound.edges}
        unfed = tuple(output for output in bound.outputs if (output.node, output.column) not in fed)
        return copy_as(cls, bound.step, unfed=unfed, equated=bound.equated)

    def with_equated(self, bound: model.BoundStep) -> model.BoundStep:
        """Only those between the nodes that the step still has."""
        step = bound.step
        equated = (
            edge for edge in self.equated if edge.target in step.writes and edge.source in (*step.reads, *step.writes)
        )
        return replace(bound, equated=tuple(equated))

    def step(self, writes: tuple[str, ...]) -> model.Step:
        return copy_as(
            model.Step, self, reads=(), writes=writes, filter_columns=(), end_line=None, id="", names_only=()
        )


class EdgeFacts(Record, frozen=True):
    """A column edge without its ends."""

    transform: Transform
    expression: str | None = None
    ambiguous: bool = False
    via: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    exposure: Exposure = "raw"
    excluded: tuple[str, ...] = ()
    last_seen: str | None = None
    role: model.Role = "value"

    def edge(self, source: tuple[str, str], target: tuple[str, str]) -> model.ColumnEdge:
        return model.ColumnEdge(*source, *target, **asdict(self))


class LinkFacts(Record, frozen=True):
    """An edge between nodes that no step stands for."""

    kind: EdgeKind
    evidence: str = ""
    manual: bool = False

    @classmethod
    def of(cls, edge: model.Edge) -> "LinkFacts":
        return cls(edge.kind, edge.evidence, isinstance(edge, model.ManualEdge))

    def link(self, source: Name, target: Name) -> Link:
        return Link(source, target, self.kind, self.evidence, manual=self.manual or is_marked_manual(self.evidence))


def _cut(properties: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in properties.items() if key in model.CUT_PROPERTIES or key == LABEL}


def steps_by_target(graph: Graph) -> Iterator[tuple[str, model.BoundStep]]:
    """Each step that gives an edge, with its target. Code that only reads is its own steps' target."""
    writing = {bound.step.container for bound in graph.bound_steps if bound.step.writes}
    for bound in graph.bound_steps:
        step = bound.step
        if len(step.writes) == 1:
            yield step.writes[0], bound
        elif not step.writes and step.container and step.container not in writing:
            yield step.container, bound
        else:
            for node in step.writes:
                edges = tuple(edge for edge in bound.edges if edge.target == node)
                outputs = tuple(output for output in bound.outputs if output.node == node)
                yield node, model.BoundStep(replace(step, writes=(node,)), edges, outputs, bound.row_columns)


@per_graph
def _fed_columns(graph: Graph) -> set[tuple[str, str]]:
    return {(edge.target, edge.target_column.lower()) for bound in graph.bound_steps for edge in bound.edges}
