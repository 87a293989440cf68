"""Dataflow Gen2: the queries of `mashup.pq`, as steps of a `job` that write to their destinations."""

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import part
from lineage_widget.languages.m.syntax import Code, Member, parse_section
from lineage_widget.languages.m.values import Table, Value
from lineage_widget.libraries.embedded import DefinitionBuilder, map_columns
from lineage_widget.libraries.power_query.library import PowerQuery
from lineage_widget.libraries.power_query.sources import Location
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr
from lineage_widget.plan.operators import Opaque
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Unit, Write
from lineage_widget.platforms.fabric.items import declare_job

#: What a destination's settings may hold. Only the mappings change which column feeds which.
KNOWN_SETTINGS = frozenset({"Kind", "ColumnSettings", "AllowCreation", "DynamicSchema", "UpdateMethod", "TypeSettings"})
#: The queries that the editor adds for a query's destination are named after it.
_DESTINATION, _MAPPED = "_DataDestination", "_TransformForWriteToDataDestination"


def read_dataflow(file: InputFile) -> Unit:
    return _Dataflow(file).read()


class _Dataflow:
    def __init__(self, file: InputFile) -> None:
        self.unit, self.code = DefinitionBuilder(file), Code(file.text, SourceSpan(1, 0, file.path))
        self.attributes, members = parse_section(self.code.text)
        self.members, self.named = members, {member.name: member for member in members}
        self.job = declare_job(file, self.unit, "dataflow")
        self.library = PowerQuery(file, self.unit, {member.name: (member.body, self.code) for member in members})

    def read(self) -> Unit:
        unit, library = self.unit, self.library
        default = part(
            library.evaluate(self.attributes, self.code), "DefaultOutputDestinationSettings", "DestinationDefinition"
        )
        default_query = part(default, "QueryName") or "DefaultDestination"
        unwritten = []
        for member in self.members:
            is_own = member.name != default_query and not member.name.endswith(
                (_DESTINATION, _MAPPED, "_WriteToDataDestination")
            )
            if is_own and not self._write_query(member, default_query):
                unwritten.append(member)
        # A query that feeds a destination is part of that step. Any other is a step that only reads.
        steps = [step for member in unwritten if (step := self._idle_step(member))]
        used = Reach(unit.plan).used(write.op for write in unit.writes)
        reported = {op.gap for at in used if isinstance(op := unit.plan[at], Opaque)}
        for step in steps:
            last = unit.plan[step.op]
            if step.op not in used and not (isinstance(last, Opaque) and last.gap in reported):
                unit.add_write(step)
        if library.evaluator.cut_short:  # Even which queries have a destination is not known.
            message = "The dataflow takes too many steps to follow, so some of its destinations may be missing."
            unit.warn("step-limit", message, unread=Unread.of(self.code.text))
        return unit.build("dataflow", platform="fabric")

    def _idle_step(self, member: Member) -> Write | None:
        value = self.library.evaluate(member.body, self.code) if not member.name else self.library.query(member.name)
        is_broken = member.body.kind == "malformed"
        if not (isinstance(value, Table) or (isinstance(value, Location) and not value.is_listing) or is_broken):
            return None
        at = self.code.span(member.start, member.end)
        return Write("query", self.library.evaluator.as_table(value, at).op, None, "none", container=self.job, at=at)

    def _write_query(self, member: Member, default_query: str) -> bool:
        """Add a step for each of the query's destinations, and say whether it has any."""
        name, library = member.name, self.library
        at, settings = self.code.span(member.start, member.end), library.evaluate(member.attributes, self.code)
        destinations = _as_list(part(settings, "DataDestinations"))
        for destination in destinations:
            place = part(destination, "Definition", "QueryName")
            self._write(name, place, library.query(place), part(destination, "Settings"), at)
        if part(settings, "BindToDefaultDestination") is True:
            if isinstance(place := library.query(default_query), Location):
                place = replace(place, schema=place.schema or place.table, table=name)
            self._write(name, default_query, place, None, at)
        elif not destinations and name + _DESTINATION in self.named:  # Older exports have no attributes.
            query = name + _MAPPED if name + _MAPPED in self.named else name
            self._write(query, name + _DESTINATION, library.query(name + _DESTINATION), None, at)
        else:
            return bool(destinations)
        return True

    def _write(self, query: str, destination: Value, place: Value, settings: Value, at: SourceSpan) -> None:
        unit, evaluator = self.unit, self.library.evaluator
        table = evaluator.as_table(self.library.query(query), at)
        mappings = part(settings, "ColumnSettings", "Mappings")
        pairs = [(part(pair, "SourceColumnName"), part(pair, "DestinationColumnName")) for pair in _as_list(mappings)]
        is_mapped = bool(pairs) and all(isinstance(name, str) for pair in pairs for name in pair)
        rows = map_columns(table.frame, pairs, at) if is_mapped else self.library.all_columns(table)
        unknown = [key for key in settings if key not in KNOWN_SETTINGS] if isinstance(settings, dict) else []
        for key in [*unknown, *(["Mappings"] if mappings and not is_mapped else [])]:
            message = (
                f"The setting {key} of the destination of {query} is not understood, so its columns may be others."
            )
            rows = rows.select(Star().mapped("copy", Expr(key, evaluator.gap(message, at, key, table).refs, at)))
        target = self.library.name_of(place, at) if isinstance(place, Location) else None
        if target is None:
            message = f"The destination of the query {query} is not understood, so the table that it fills is missing."
            own = self.named.get(destination) if isinstance(destination, str) else None
            unread = Unread.of(f"{query} {self.code.text[own.start : own.end] if own else ''}")
            reads = unit.tables_read([rows.op])
            unit.warn("unsupported-m", message, at, query, extent=whole_nodes([self.job.id], reads), unread=unread)
        unit.add_write(Write("dataflow", rows.op, target, "all" if target else "none", container=self.job, at=at))


def _as_list(value: Value) -> list[Value]:
    return value if isinstance(value, list) else []
