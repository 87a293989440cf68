"""From a SQLFlow model to steps. Result sets, functions and variables are walked through, from table to table.

One indirect hop makes a path indirect, and its column a filter column. SQLFlow records functions but no other
formula, so an edge that passes no function is `unknown`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.exchange.extension import PRODUCER, EdgeFacts, LinkFacts, StepFacts
from lineage_widget.exchange.fragment.gaps import restore_gaps
from lineage_widget.exchange.sqlflow.model import End, Item, Model, Relationship, name_parts, unquote
from lineage_widget.exchange.sqlflow.nodes import Index, Nodes, Place, procedure_id
from lineage_widget.exchange.sqlflow.shapes import from_json, from_xml, is_model
from lineage_widget.inputs.file import InputFile
from lineage_widget.model.gaps import Extent, Site
from lineage_widget.model.groups import group_by_key, index_by_key
from lineage_widget.model.names import Name
from lineage_widget.model.records import CODE_KINDS, STAR, STRENGTH, ColumnEdge, Output, Step, Transform
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.stated import exposure_of, stated_step
from lineage_widget.plan.unit import Declaration, Link, Unit, UnitBuilder

_FLOWS = ("fdd", "fdr", "frd", "fddi")
_NO_FLOWS = ("join", "er", "call", "crud")
_AGGREGATE = re.compile(
    r"sum|avg|min|max|(approx_)?(count|percentile)(_\w+)?|median|mode|(stddev|stdev|var|variance)(_?(pop|samp|p))?"
    r"|\w+_agg|listagg|group_concat|wm_concat|collect_(list|set)|any_value|(min|max)_by|bool_(and|or)|corr",
    re.IGNORECASE,
)


class _Arc(NamedTuple):
    source: Place
    target: Place
    relationship: Relationship
    #: The source as written.
    end: End

    @property
    def is_direct(self) -> bool:
        return self.relationship.type == "fdd"


def read_json(file: InputFile) -> Unit | None:
    if not is_model(file.document):
        return None
    return _Reader(from_json(file.document), file.path, file.written_text).read()


def read_xml(file: InputFile) -> Unit:
    return _Reader(from_xml(file.text), file.path, file.text).read()


class _Reader:
    def __init__(self, model: Model, file: str, text: str | None) -> None:
        self.unit = UnitBuilder(file)
        for fault in model.faults:
            self.unit.warn("invalid-sqlflow", fault)
        for error in model.errors:
            self.unit.warn("sqlflow-warning", f"SQLFlow reported: {error}")
        restore_gaps(self.unit, model.facts, "invalid-sqlflow")
        self.index = Index(model, self.unit, text)
        self.arcs = [arc for relationship in model.relationships for arc in self._arcs(relationship)]
        between = [arc for arc in self.arcs if arc.source.item is not arc.target.item]
        feeding, written = {arc.source.item for arc in between}, {arc.target.item for arc in between}
        self.nodes = Nodes(model.items, self.index, feeding, written)
        self.stored = self.nodes.declarations
        self.into = index_by_key((arc.target, arc) for arc in self.arcs)

    def read(self) -> Unit:
        self.unit.declarations += self.stored.values()
        self.ids = {declaration.name.id for declaration in self.stored.values()}
        steps: dict[tuple[Item, str], list[_Arc]] = defaultdict(list)
        for arc in self.arcs:
            if arc.target.item not in self.stored:
                continue
            relationship = arc.relationship
            is_bare = arc.source.field is None and arc.target.field is None and not relationship.process_id
            if is_bare and arc.is_direct and arc.source.item in self.stored:
                facts = self.index.facts(LinkFacts, relationship)
                source, target = (self.stored[place.item].name for place in (arc.source, arc.target))
                link = facts.link(source, target) if facts else Link(source, target, None, self.unit.file)
                self.unit.links.append(link)
            else:
                steps[arc.target.item, relationship.process_id].append(arc)
        for (item, process), arcs in _with_rows_in_their_steps(steps).items():
            self._add_step(item, self.index.processes.get(process), arcs)
        unit = self.unit.build("sqlflow")
        return replace(unit, source=replace(unit.source, producer=PRODUCER)) if self.nodes.are_ours else unit

    def _arcs(self, relationship: Relationship) -> Iterator[_Arc]:
        if relationship.type not in (*_FLOWS, *_NO_FLOWS):
            message = f"Relationship '{relationship.id}' of type '{relationship.type}' was skipped. Use fdd or fdr."
            self.unit.warn("invalid-sqlflow", message, self.index.at(relationship.id))
        elif relationship.type in _FLOWS and relationship.effect != "foreign_key":
            target = self.index.place(relationship.target, relationship.id)
            for end in relationship.sources:
                if (source := self.index.place(end, relationship.id)) and target:
                    yield _Arc(source, target, relationship, end)

    def _add_step(self, item: Item, process: Item | None, arcs: list[_Arc]) -> None:
        node = self.nodes.id(item)
        facts = self.index.facts(StepFacts, process) if process else None
        step = facts.step((node,)) if facts else self._infer_step(item, process, arcs)
        if self.stored[item].kind in CODE_KINDS and step.container == node:
            step = replace(step, writes=())
        elif facts and facts.container not in self.ids:
            step = replace(step, container=None)
        direct = (arc for arc in arcs if arc.is_direct)
        by_column = group_by_key(
            (self.nodes.column_name(arc.target.column), arc) for arc in direct if arc.target.column
        )
        edges = [edge for column, own in by_column.items() for edge in self._edges(own, (node, column), step)]
        # A `*` is listed beside the columns that it was expanded to.
        expanded = {(edge.source, edge.source_column) for edge in edges if edge.target_column != STAR}
        if not facts:
            edges = [e for e in edges if e.target_column != STAR or (e.source, e.source_column) not in expanded]
        fed = {edge.target_column for edge in edges}
        outputs = [
            Output(node, column, _transform(own[0], "unknown") if own[0].source.field is None else "constant")
            for column, own in by_column.items()
            if column not in fed and column != STAR and any(map(_is_constant_or_count, own))
        ]
        if facts:
            listed = {column.name for column in self.stored[item].columns}
            outputs += [output for output in facts.unfed if output.node == node and output.column in listed]
        reads, rows = self._inputs(arcs, item, is_ours=facts is not None)
        bound = stated_step(replace(step, reads=reads), edges, rows, outputs)
        self.unit.stated_steps.append(facts.with_equated(bound) if facts else bound)

    def _infer_step(self, item: Item, process: Item | None, arcs: list[_Arc]) -> Step:
        effect = next((arc.relationship.effect for arc in arcs if arc.relationship.effect), "")
        kind = "select" if self.stored[item].kind == "query" else "merge" if "merge" in effect else effect or "load"
        container = None
        if process and process.procedure_name not in ("", "batchQueries"):
            container = procedure_id(name_parts("", "", process.procedure_name))
            ending = "." + container.removeprefix("procedure:").lower()
            longer = [id for id in self.ids if id.startswith("procedure:") and id.lower().endswith(ending)]
            container = longer[0] if len(longer) == 1 else container
            self.unit.declarations.append(Declaration(Name(container, exact=True), "procedure"))
        line = self.index.at(process.id if process else item.id).line or None
        return Step(kind, (), (self.nodes.id(item),), container=container, line=line)

    def _edges(self, arcs: list[_Arc], target: tuple[str, str], step: Step) -> Iterator[ColumnEdge]:
        """The stored columns whose values reach one column, each by its strongest path."""
        best: dict[Place, tuple[Transform, _Arc]] = {}
        after: dict[Place, Place] = {}
        pending: list[tuple[_Arc, Transform]] = [(arc, "unknown") for arc in arcs]
        for position, (arc, so_far) in enumerate(pending):
            place, transform = arc.source, _transform(arc, so_far)
            if place.column is None:
                continue
            facts = self.index.facts(EdgeFacts, arc.end, arc.relationship.id) if position < len(arcs) else None
            if facts and place.item in self.stored:
                yield facts.edge((self.nodes.id(place.item), self.nodes.column_name(place.column)), target)
            elif place not in best or STRENGTH[transform] > STRENGTH[best[place][0]]:
                best[place] = transform, arc
                after.setdefault(place, arc.target)
                if place.item not in self.stored:
                    pending += [(earlier, transform) for earlier in self.into(place) if earlier.is_direct]
        for place, (transform, arc) in best.items():
            if place.column and place.item in self.stored:
                source = self.nodes.id(place.item), self.nodes.column_name(place.column)
                if transform == "unknown" and source[1] == target[1] == STAR:
                    transform = "star"
                via = self._via(arc.target, after)
                yield ColumnEdge(*source, *target, transform, via=via, line=step.line, exposure=exposure_of(transform))
            elif place.column and place.item.type == "pseudotable":
                message = f"SQLFlow found no table for '{place.column.name}', which feeds {'.'.join(target)}."
                extent = Extent((Site(target[0], target[1].lower()),), columns_only=True)
                self.unit.warn(
                    "unknown-column", message, self.index.at(place.column.id), ".".join(target), extent=extent
                )

    def _via(self, place: Place, after: dict[Place, Place]) -> tuple[str, ...]:
        names = []
        while place.item not in self.stored:
            if place.item.type != "function":
                names.append(unquote(place.item.name))
            place = after[place]
        return tuple(dict.fromkeys(names))

    def _inputs(self, arcs: list[_Arc], target: Item, is_ours: bool) -> tuple[tuple[str, ...], list[tuple[str, str]]]:
        """The nodes that a step reads, and the columns that decide its rows."""
        reads: dict[str, None] = {}
        rows: list[tuple[str, str]] = []

        def earlier(state: tuple[Place, bool]) -> Iterator[tuple[Place, bool]]:
            place, is_direct = state
            if place.item not in self.stored:
                yield from ((arc.source, is_direct and arc.is_direct) for arc in self.into(place))
                yield Place(place.item, None), False  # A step that takes a column takes its relation's rows.

        for place, is_direct in breadth_first([(arc.source, arc.is_direct) for arc in arcs], earlier):
            if place.item not in self.stored:
                continue
            # An UPDATE uses its target's columns without reading it.
            if place.item is not target or place.field is None or (is_direct and not is_ours):
                reads[self.nodes.id(place.item)] = None
            if place.column and not is_direct:
                rows.append((self.nodes.id(place.item), self.nodes.column_name(place.column)))
        return tuple(reads), rows


def _transform(arc: _Arc, so_far: Transform) -> Transform:
    functions = [arc.relationship.function] if arc.relationship.function else []
    functions += [end.column.name for end in (arc.source, arc.target) if end.item.type == "function" and end.column]
    if so_far == "aggregate" or any(_AGGREGATE.fullmatch(unquote(name)) for name in functions):
        return "aggregate"
    return "derived" if functions else so_far


def _is_constant_or_count(arc: _Arc) -> bool:
    return arc.source.item.type == "constanttable" or arc.source.field is None


def _with_rows_in_their_steps(steps: dict[tuple[Item, str], list[_Arc]]) -> dict[tuple[Item, str], list[_Arc]]:
    """SQLFlow leaves the process out on some indirect relationships. They belong to their target's only one."""
    processes = group_by_key((item, process) for item, process in steps if process)
    for item, own in processes.items():
        if len(own) == 1 and (item, "") in steps and not any(arc.is_direct for arc in steps[item, ""]):
            steps[item, own[0]] += steps.pop((item, ""))
    return steps
