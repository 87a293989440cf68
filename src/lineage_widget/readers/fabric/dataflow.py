"""Dataflow Gen2: the queries of `mashup.pq`, as steps of a `job` that write to their destinations."""

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import part
from lineage_widget.languages.m.syntax import Code, parse_section
from lineage_widget.languages.m.values import Table, Value
from lineage_widget.libraries.embedded import DefinitionBuilder, map_columns
from lineage_widget.libraries.power_query.library import PowerQuery
from lineage_widget.libraries.power_query.sources import Location
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Unit, Write
from lineage_widget.platforms.fabric.items import declare_job


def read_dataflow(file: InputFile) -> Unit:
    unit, code = DefinitionBuilder(file), Code(file.text, SourceSpan(1))
    attributes, members = parse_section(code.text)
    job = declare_job(file, unit, "dataflow")
    library = PowerQuery(file, unit, {member.name: (member.body, code) for member in members})
    evaluator = library.evaluator

    def step(kind: str, op: int, target: Name | None, at: SourceSpan) -> Write:
        partial = evaluator.has_opaque_input(op)
        return Write(kind, op, target, "all" if target else "none", container=job, at=at, partial=partial)

    def add_write(query: str, place: Value, mappings: Value, at: SourceSpan) -> None:
        rows = evaluator.as_table(library.query(query), at).frame
        target = library.name_of(place, at) if isinstance(place, Location) else None
        if target is None:
            message = f"The destination of the query {query} is not understood, so the table that it fills is missing."
            unit.warn("unsupported-m", message, at, subject=query)
        pairs = [(part(pair, "SourceColumnName"), part(pair, "DestinationColumnName")) for pair in _as_list(mappings)]
        if pairs and all(isinstance(name, str) for pair in pairs for name in pair):
            rows = map_columns(rows, pairs, at)
        unit.writes.append(step("dataflow", rows.op, target, at))

    default = part(library.evaluate(attributes, code), "DefaultOutputDestinationSettings", "DestinationDefinition")
    default_query = part(default, "QueryName") or "DefaultDestination"
    unwritten: list[Write] = []
    for name, start, end, _, attributes in members:
        if name == default_query or name.endswith(("_DataDestination", "_WriteToDataDestination")):
            continue
        at, settings, value = code.span(start, end), library.evaluate(attributes, code), library.query(name)
        destinations = _as_list(part(settings, "DataDestinations"))
        for destination in destinations:
            place = library.query(part(destination, "Definition", "QueryName"))
            add_write(name, place, part(destination, "Settings", "ColumnSettings", "Mappings"), at)
        has_rows = isinstance(value, Table) or (isinstance(value, Location) and not value.is_listing)
        if part(settings, "BindToDefaultDestination") is True:
            if isinstance(place := library.query(default_query), Location):
                place = replace(place, schema=place.schema or place.table, table=name)
            add_write(name, place, None, at)
        elif has_rows and not destinations:
            unwritten.append(step("query", evaluator.as_table(value, at).op, None, at))
    # A query that feeds a destination is part of that step. Any other is a step that only reads.
    used = set(Reach(unit.plan).used(write.op for write in unit.writes))
    unit.writes += [write for write in unwritten if write.op not in used]
    return unit.build("dataflow", platform="fabric")


def _as_list(value: Value) -> list[Value]:
    return value if isinstance(value, list) else []
