"""The facts that SQLFlow and OpenLineage have no place for. We write them under one key that other tools pass over.

Users keep saved files for good, so a field here may be added but never changed.
"""

from collections.abc import Iterator
from typing import Any, Final

import msgspec
from msgspec.structs import replace

from lineage_widget.exchange.fragment.records import Record, is_marked_manual
from lineage_widget.model.graph import Graph
from lineage_widget.model.names import Name
from lineage_widget.model.records import (
    CUT_PROPERTIES,
    BoundStep,
    Column,
    ColumnEdge,
    Edge,
    EdgeKind,
    Exposure,
    Layer,
    LayerOrigin,
    ManualEdge,
    Node,
    NodeKind,
    Output,
    Step,
    Transform,
    copy_as,
)
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Link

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
    #: The properties that say where a slice was cut.
    cut: dict[str, Any] = msgspec.field(default_factory=dict)

    @classmethod
    def of(cls, column: Column, *, is_fed: bool) -> "ColumnFacts":
        transform = None if is_fed else column.transform
        return cls(None, column.primary_key, column.tags, column.description, transform, _cut(column.properties))

    def onto(self, column: Column) -> Column:
        return replace(
            column,
            primary_key=column.primary_key or self.primary_key,
            tags=self.tags or column.tags,
            description=column.description or self.description,
            transform=self.transform,
            properties=column.properties | self.cut,
        )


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
    cut: dict[str, Any] = msgspec.field(default_factory=dict)

    @classmethod
    def of(cls, node: Node) -> "NodeFacts":
        return copy_as(cls, node, cut=_cut(node.properties))

    def declaration(self, columns: tuple[Column, ...] = ()) -> Declaration:
        return Declaration(
            Name(self.id, exact=True),
            self.kind,
            label=self.name,
            columns=columns,
            complete=self.complete,
            layer=self.layer,
            layer_origin=self.layer_origin,
            domain=self.domain,
            tags=self.tags,
            owner=self.owner,
            description=self.description,
            at=SourceSpan(self.line or 0, 0, self.file or ""),
            declares=self.declared,
            properties=dict(self.cut),
        )


class StepFacts(Record, frozen=True):
    kind: str
    container: str | None = None
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    partial: bool = False
    filters: tuple[str, ...] = ()
    #: The columns that it writes from no input column, such as `count(*)`.
    unfed: tuple[Output, ...] = ()
    last_seen: str | None = None
    clauses: tuple[str, ...] = ()

    @classmethod
    def of(cls, bound: BoundStep) -> "StepFacts":
        fed = {(edge.target, edge.target_column) for edge in bound.edges}
        unfed = tuple(output for output in bound.outputs if (output.node, output.column) not in fed)
        return copy_as(cls, bound.step, unfed=unfed)

    def step(self, writes: tuple[str, ...]) -> Step:
        return copy_as(Step, self, reads=(), writes=writes, filter_columns=(), end_line=None, id="")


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

    @classmethod
    def of(cls, edge: ColumnEdge) -> "EdgeFacts":
        return copy_as(cls, edge)

    def edge(self, source: tuple[str, str], target: tuple[str, str]) -> ColumnEdge:
        return ColumnEdge(*source, *target, **msgspec.structs.asdict(self))


class LinkFacts(Record, frozen=True):
    """An edge between nodes that no step stands for."""

    kind: EdgeKind
    evidence: str = ""
    manual: bool = False

    @classmethod
    def of(cls, edge: Edge) -> "LinkFacts":
        return cls(edge.kind, edge.evidence, isinstance(edge, ManualEdge))

    def link(self, source: Name, target: Name) -> Link:
        return Link(source, target, self.kind, self.evidence, manual=self.manual or is_marked_manual(self.evidence))


def _cut(properties: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in properties.items() if key in CUT_PROPERTIES}


def as_json(facts: Record) -> dict[str, Any]:
    data: dict[str, Any] = msgspec.to_builtins(facts)
    return data


def steps_by_target(graph: Graph) -> Iterator[tuple[str, BoundStep]]:
    """Each step that gives an edge, with its target. Code that only reads is its own steps' target."""
    writing = {bound.step.container for bound in graph.blocks if bound.step.writes}
    for bound in graph.blocks:
        step = bound.step
        if len(step.writes) == 1:
            yield step.writes[0], bound
        elif not step.writes and step.container and step.container not in writing:
            yield step.container, bound
        else:
            for node in step.writes:
                edges = tuple(edge for edge in bound.edges if edge.target == node)
                outputs = tuple(output for output in bound.outputs if output.node == node)
                yield node, BoundStep(replace(step, writes=(node,)), edges, outputs, bound.row_columns)


def fed_columns(graph: Graph) -> set[tuple[str, str]]:
    return {(edge.target, edge.target_column.lower()) for bound in graph.blocks for edge in bound.edges}
