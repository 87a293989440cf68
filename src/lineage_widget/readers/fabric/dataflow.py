"""Dataflow Gen2: the queries of `mashup.pq`, as steps of a `job` that write to their destinations."""

from dataclasses import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import part
from lineage_widget.languages.m.syntax import Member, Node, parse_section
from lineage_widget.languages.m.values import Code, Scope, Table, Value
from lineage_widget.languages.trampoline import finish
from lineage_widget.libraries.embedded import DefinitionBuilder, map_columns
from lineage_widget.libraries.power_query.library import PowerQuery
from lineage_widget.libraries.power_query.sources import Location
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Unit, Write
from lineage_widget.readers.fabric.jobs import declare_job


def read_dataflow(file: InputFile) -> Unit:
    attributes, members = parse_section(file.text)
    return _Dataflow(file, members).read(attributes)


class _Dataflow:
    def __init__(self, file: InputFile, members: list[Member]) -> None:
        self.unit, self.members = DefinitionBuilder(file), members
        self.job = declare_job(file, self.unit, "dataflow")
        self.code = Code(file.text, SourceSpan(1))
        library = PowerQuery(file, self.unit)
        self.evaluator, self.sources = library.evaluator, library.sources
        self.queries = self.evaluator.document({member.name: (member.body, self.code) for member in members})

    def read(self, attributes: Node | None) -> Unit:
        default = part(self._record(attributes), "DefaultOutputDestinationSettings", "DestinationDefinition")
        default_query = part(default, "QueryName") or "DefaultDestination"
        unwritten: list[Write] = []
        for member in self.members:
            if member.name == default_query or member.name.endswith(("_DataDestination", "_WriteToDataDestination")):
                continue
            at, own = self.evaluator.span(self.code, member.start, member.end), self._record(member.attributes)
            value = self._query(member.name)
            listed = part(own, "DataDestinations")
            destinations = listed if isinstance(listed, list) else []
            for destination in destinations:
                place = self._query(part(destination, "Definition", "QueryName"))
                self._write(member.name, value, place, part(destination, "Settings", "ColumnSettings", "Mappings"), at)
            if part(own, "BindToDefaultDestination") is True:
                place = self._query(default_query)
                if isinstance(place, Location):
                    place = replace(place, schema=place.schema or place.table, table=member.name)
                self._write(member.name, value, place, None, at)
            elif not destinations and (
                isinstance(value, Table) or (isinstance(value, Location) and not value.is_listing)
            ):
                unwritten.append(self._step("query", self.evaluator.as_table(value, at).op, None, at))
        # A query that feeds a destination is part of that step. Any other is a step that only reads.
        used = set(Reach(tuple(self.unit.plan)).used(write.op for write in self.unit.writes))
        self.unit.writes += [write for write in unwritten if write.op not in used]
        return self.unit.build("dataflow", platform="fabric")

    def _record(self, node: Node | None) -> Value:
        return finish(self.evaluator.evaluate(node, Scope(self.code, self.queries))) if node else None

    def _query(self, name: Value) -> Value:
        return finish(self.evaluator.look_up(name, self.queries)) if isinstance(name, str) else None

    def _write(self, query: str, value: Value, place: Value, mappings: Value, at: SourceSpan) -> None:
        rows = self.evaluator.as_table(value, at).frame
        target = self.sources.name_of(place, at) if isinstance(place, Location) else None
        if target is None:
            message = f"The destination of the query {query} is not understood, so the table that it fills is missing."
            self.unit.warn("unsupported-m", message, at, subject=query)
        pairs = [
            (part(mapping, "SourceColumnName"), part(mapping, "DestinationColumnName"))
            for mapping in (mappings if isinstance(mappings, list) else ())
        ]
        if pairs and all(isinstance(name, str) for pair in pairs for name in pair):
            rows = map_columns(rows, pairs, at)
        self.unit.writes.append(self._step("dataflow", rows.op, target, at))

    def _step(self, kind: str, op: int, target: Name | None, at: SourceSpan) -> Write:
        partial = self.evaluator.has_opaque_input(op)
        return Write(kind, op, target, "all" if target else "none", container=self.job, at=at, partial=partial)
