"""The column lineage that a facet states about one dataset.

An input that decides a CASE or a window stands inside the output's expression, so it feeds the value, as a
condition. The other
indirect inputs decide rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from lineage_widget.exchange.extension import StepFacts
from lineage_widget.exchange.openlineage.records import FieldLineage, Input, Lineage, Pair, Transformation
from lineage_widget.model.records import STRENGTH, BoundStep, ColumnEdge, Output, Role, Transform
from lineage_widget.plan.stated import copy_transform, exposure_of, stated_step

_SUBTYPES: dict[str, Transform] = {
    "IDENTITY": "direct", "TRANSFORMATION": "derived", "MASKED": "derived", "AGGREGATION": "aggregate",
}  # fmt: skip
_IN_EXPRESSION = ("CONDITIONAL", "WINDOW")


@dataclass
class Load:
    """All that the runs of one job say about one target. A later word on an edge replaces an earlier one."""

    target: str
    facts: StepFacts
    #: It is a step that we exported, so the facts say all that there is.
    is_ours: bool
    reads: dict[str, None] = field(default_factory=dict)
    edges: dict[object, ColumnEdge] = field(default_factory=dict)
    rows: dict[tuple[str, str], None] = field(default_factory=dict)
    filters: dict[str, None] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    #: The Unit and line of the latest event that spoke of it.
    place: tuple[int, int | None] = (0, None)

    def add(self, lineage: Lineage, node: Callable[[Pair], str], column: Callable[[str, str], str]) -> None:
        """`node` gives a dataset's id, and `column` the name of a node's column."""
        for origin in (*(lineage.dataset or ()), *(lineage.inputs or ())):
            if origin.type != "JOB" and origin.column:
                self._add_row_input(origin, (node(origin.pair), column(node(origin.pair), origin.column)))
            elif origin.type != "JOB":
                self.reads[node(origin.pair)] = None
        for name, stated in (lineage.fields or {}).items():
            target = (self.target, column(self.target, name))
            for origin in stated.input_fields or stated.inputs or ():
                if origin.type == "JOB":
                    made = [_SUBTYPES.get((change.subtype or "").upper()) for change in origin.transformations or ()]
                    self.outputs[target[1]] = Output(*target, "aggregate" if "aggregate" in made else "constant")
                elif not origin.column:
                    self.reads[node(origin.pair)] = None
                else:
                    source = (node(origin.pair), column(node(origin.pair), origin.column))
                    is_part = (source[1].lower(), target[1].lower()) != (origin.column.lower(), name.lower())
                    self._add_value_input(origin, stated, source, target, is_part)

    def bound_step(self) -> BoundStep:
        step = replace(self.facts.step((self.target,) if self.target else ()), reads=tuple(self.reads))
        if self.is_ours:
            return self.facts.with_equated(stated_step(step, self.edges.values(), self.rows, self.facts.unfed))
        known = {*(edge.source for edge in self.edges.values()), *(node for node, _ in self.rows)}
        line, is_partial = self.place[1], bool(known) and not known.issuperset(self.reads)
        step = replace(step, line=line, filters=tuple(self.filters), partial=is_partial)
        edges = (replace(edge, line=line) for edge in self.edges.values())
        return stated_step(step, edges, self.rows, self.outputs.values())

    def _add_value_input(self, origin: Input, stated: FieldLineage, source: Pair, target: Pair, is_part: bool) -> None:
        if origin.facts:
            self.edges[source, target, origin.facts] = origin.facts.edge(source, target)
            return
        listed = origin.transformations or [_old_style(stated)]
        feeding = list(_value_transformations(listed))
        if len(feeding) < len(listed):
            self._add_row_input(origin, source)
        if not feeding:
            return
        transform = max((transform for transform, _ in feeding), key=STRENGTH.__getitem__)
        if transform == "direct":
            transform = "derived" if is_part else copy_transform(source[1], target[1])
        changes = [change for _, change in feeding]
        direct = [change for change in changes if change.type.upper() == "DIRECT"] or changes
        exposure = "masked" if all(change.masking for change in direct) else exposure_of(transform)
        expression = next((change.description for change in (*direct, *changes) if change.description), None)
        role: Role = "condition" if all(change.type.upper() == "INDIRECT" for change in changes) else "value"
        self.edges[source, target] = ColumnEdge(*source, *target, transform, expression, exposure=exposure, role=role)

    def _add_row_input(self, origin: Input, source: Pair) -> None:
        self.rows[source] = None
        for change in origin.transformations or ():
            if change.description and (change.subtype or "").upper() in ("FILTER", "JOIN"):
                self.filters[change.description] = None


def _value_transformations(transformations: list[Transformation]) -> Iterator[tuple[Transform, Transformation]]:
    for change in transformations:
        subtype = (change.subtype or "").upper()
        if change.type.upper() != "INDIRECT":
            yield _SUBTYPES.get(subtype, "unknown"), change
        elif subtype in _IN_EXPRESSION:
            yield "derived", change


def _old_style(stated: FieldLineage) -> Transformation:
    kind = (stated.transformation_type or "").upper()
    return Transformation("DIRECT", kind, stated.transformation_description, kind == "MASKED")
