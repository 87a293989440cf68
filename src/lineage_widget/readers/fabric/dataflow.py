"""Dataflow Gen2: the queries of `mashup.pq`, as steps of a `job` that write to their destinations."""

from dataclasses import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import part
from lineage_widget.languages.m.evaluate import Evaluator
from lineage_widget.languages.m.syntax import Member, Node, parse_section
from lineage_widget.languages.m.values import Code, Scope, Source, Table, Value
from lineage_widget.languages.trampoline import Task, finish
from lineage_widget.libraries.power_query.connectors import name_of
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.operators import Project
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Unit, Write
from lineage_widget.platforms.fabric.embedded import Places, declare_job


def read_dataflow(file: InputFile) -> Unit:
    attributes, members = parse_section(file.text)
    return _Dataflow(file, members).read(attributes)


def dataflow_evaluator(places: Places) -> Evaluator:
    """An Evaluator that looks through a dataflow's query to its sources, where the input holds the dataflow."""
    evaluator = Evaluator(places)
    documents: dict[str, Scope] = {}

    def query(dataflow: str, name: str) -> Task[Value] | None:
        item = places.workspace.find(dataflow, "Dataflow")
        if not item or item.folder is None:
            return None
        if (path := item.folder + "mashup.pq") not in documents:
            code = Code(places.file.other(path) or "", SourceSpan(1, 0, path))
            documents[path] = evaluator.document({one.name: (one.body, code) for one in parse_section(code.text)[1]})
        return evaluator.named(name, documents[path]) if name in documents[path].waiting else None

    evaluator.dataflow_query = query
    return evaluator


class _Dataflow:
    def __init__(self, file: InputFile, members: list[Member]) -> None:
        self.places, self.members = Places(file), members
        self.unit = self.places.unit
        self.job = declare_job(self.places, "dataflow")
        self.code = Code(file.text, SourceSpan(1))
        self.evaluator = dataflow_evaluator(self.places)
        self.queries = self.evaluator.document({member.name: (member.body, self.code) for member in members})

    def read(self, attributes: Node | None) -> Unit:
        default = part(self._record(attributes), "DefaultOutputDestinationSettings", "DestinationDefinition")
        default_query = part(default, "QueryName") or "DefaultDestination"
        unwritten: list[Write] = []
        for member in self.members:
            if member.name == default_query or member.name.endswith(("_DataDestination", "_WriteToDataDestination")):
                continue
            at, own = self.evaluator.at(self.code, member.start), self._record(member.attributes)
            value = self._query(member.name)
            listed = part(own, "DataDestinations")
            destinations = listed if isinstance(listed, list) else []
            for destination in destinations:
                place = self._query(part(destination, "Definition", "QueryName"))
                self._write(member.name, value, place, part(destination, "Settings", "ColumnSettings"), at)
            if part(own, "BindToDefaultDestination") is True:
                place = self._query(default_query)
                if isinstance(place, Source):
                    place = replace(place, schema=place.schema or place.table, table=member.name)
                self._write(member.name, value, place, None, at)
            elif not destinations and (isinstance(value, Table) or (isinstance(value, Source) and _is_data(value))):
                unwritten.append(self._step("query", self.evaluator.table(value, at).op, None, at))
        # A query that feeds a destination is part of that step. Any other is a step that only reads.
        used = set(Reach(tuple(self.unit.plan)).used(write.op for write in self.unit.writes))
        self.unit.writes += [write for write in unwritten if write.op not in used]
        return self.unit.build("dataflow", platform="fabric")

    def _record(self, node: Node | None) -> Value:
        return finish(self.evaluator.value(node, Scope(self.code, self.queries))) if node else None

    def _query(self, name: Value) -> Value:
        return finish(self.evaluator.named(name, self.queries)) if isinstance(name, str) else None

    def _write(self, query: str, value: Value, place: Value, columns: Value, at: SourceSpan) -> None:
        op = self.evaluator.table(value, at).op
        target = name_of(self.evaluator, place, at) if isinstance(place, Source) else None
        if target is None:
            message = f"The destination of the query {query} is not understood, so the table that it fills is missing."
            self.unit.warn("unsupported-m", message, at)
        mappings = part(columns, "Mappings")
        pairs = [
            (part(mapping, "SourceColumnName"), part(mapping, "DestinationColumnName"))
            for mapping in (mappings if isinstance(mappings, list) else ())
        ]
        if pairs and all(isinstance(name, str) for pair in pairs for name in pair):
            op = self.unit.add(
                Project(None, tuple(Item(new, Expr(old, (Ref((old,), op=op),), at)) for old, new in pairs))
            )
        self.unit.writes.append(self._step("dataflow", op, target, at))

    def _step(self, kind: str, op: int, target: Name | None, at: SourceSpan) -> Write:
        partial = self.evaluator.is_doubtful(op)
        return Write(kind, op, target, "all" if target else "none", container=self.job, at=at, partial=partial)


def _is_data(source: Source) -> bool:
    return bool(source.table) or source.kind in ("file", "feed")
