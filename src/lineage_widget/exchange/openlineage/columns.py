"""The column lineage that a facet states about one dataset.

An input that decides a CASE or a window stands inside the output's expression, so it feeds the value. The other
indirect inputs decide rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from lineage_widget.exchange.openlineage.records import FieldLineage, Input, Lineage, Pair, Transformation
from lineage_widget.model.records import STRENGTH, ColumnEdge, Output, Transform
from lineage_widget.plan.stated import copy_transform, exposure_of

_SUBTYPES: dict[str, Transform] = {
    "IDENTITY": "direct", "TRANSFORMATION": "derived", "MASKED": "derived", "AGGREGATION": "aggregate",
}  # fmt: skip
_IN_EXPRESSION = ("CONDITIONAL", "WINDOW")


@dataclass
class Load:
    """All that the runs of one job say about one target. A later word on an edge replaces an earlier one."""

    target: str
    reads: dict[str, None] = field(default_factory=dict)
    edges: dict[object, ColumnEdge] = field(default_factory=dict)
    rows: dict[tuple[str, str], None] = field(default_factory=dict)
    filters: dict[str, None] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    #: The Unit and line of the latest event that spoke of it.
    place: tuple[int, int | None] = (0, None)

    def add(self, lineage: Lineage, node: Callable[[Pair], str], column: Callable[[str, str], str]) -> None:
        """`node` gives a dataset's id, and `column` the name of a node's column."""
        for one in (*(lineage.dataset or ()), *(lineage.inputs or ())):
            if one.type != "JOB" and one.column:
                self._decides(one, (node(one.pair), column(node(one.pair), one.column)))
            elif one.type != "JOB":
                self.reads[node(one.pair)] = None
        for name, stated in (lineage.fields or {}).items():
            target = (self.target, column(self.target, name))
            for one in stated.input_fields or stated.inputs or ():
                if one.type == "JOB":
                    made = [_SUBTYPES.get((it.subtype or "").upper()) for it in one.transformations or ()]
                    self.outputs[target[1]] = Output(*target, "aggregate" if "aggregate" in made else "constant")
                elif not one.column:
                    self.reads[node(one.pair)] = None
                else:
                    source = (node(one.pair), column(node(one.pair), one.column))
                    is_part = (source[1].lower(), target[1].lower()) != (one.column.lower(), name.lower())
                    self._feeds(one, stated, source, target, is_part)

    def _feeds(self, one: Input, stated: FieldLineage, source: Pair, target: Pair, is_part: bool) -> None:
        if one.facts:
            self.edges[source, target, one.facts] = one.facts.edge(source, target)
            return
        listed = one.transformations or [_old_style(stated)]
        feeding = list(_feeding(listed))
        if len(feeding) < len(listed):
            self._decides(one, source)
        if not feeding:
            return
        transform = max((transform for transform, _ in feeding), key=STRENGTH.__getitem__)
        if transform == "direct":
            transform = "derived" if is_part else copy_transform(source[1], target[1])
        said = [it for _, it in feeding]
        direct = [it for it in said if it.type.upper() == "DIRECT"] or said
        exposure = "masked" if all(it.masking for it in direct) else exposure_of(transform)
        expression = next((it.description for it in (*direct, *said) if it.description), None)
        self.edges[source, target] = ColumnEdge(*source, *target, transform, expression, exposure=exposure)

    def _decides(self, one: Input, source: Pair) -> None:
        self.rows[source] = None
        for it in one.transformations or ():
            if it.description and (it.subtype or "").upper() in ("FILTER", "JOIN"):
                self.filters[it.description] = None


def _feeding(transformations: list[Transformation]) -> Iterator[tuple[Transform, Transformation]]:
    for one in transformations:
        subtype = (one.subtype or "").upper()
        if one.type.upper() != "INDIRECT":
            yield _SUBTYPES.get(subtype, "unknown"), one
        elif subtype in _IN_EXPRESSION:
            yield "derived", one


def _old_style(stated: FieldLineage) -> Transformation:
    kind = (stated.transformation_type or "").upper()
    return Transformation("DIRECT", kind, stated.transformation_description, kind == "MASKED")
