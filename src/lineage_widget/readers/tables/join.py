"""Join one set of metadata tables into nodes and steps.

An entity is the node `TargetZone.TargetName`. Each mapping is a step, once for every job that loads its target.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import cast, get_args

from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import DottedName, table_id
from lineage_widget.model.records import LAYERS, Column, ColumnEdge, Layer, NodeKind, Step
from lineage_widget.plan.stated import stated_step
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.readers.tables import pairs
from lineage_widget.readers.tables.payload import Sheet
from lineage_widget.readers.tables.records import Draft, Record, records, split_names, without_credentials
from lineage_widget.readers.tables.sheets import COLUMNS, key, plain

_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")
_ID_COLUMN = re.compile("|".join(["(?:entity)?(?:watermark|classification|tag)?id", *COLUMNS["entity"]]))
_KINDS: dict[str, NodeKind] = {kind: kind for kind in get_args(NodeKind)} | {"model": "model-object"}


@dataclass
class _Flow:
    """From a source to a target, by a job. `row` is the first that says so."""

    row: Record
    edges: list[ColumnEdge] = field(default_factory=list)
    is_partial: bool = False


class _Index:
    """Finds a node by its row's id, or else by a name that only it has."""

    def __init__(self, table: str) -> None:
        self.table = table
        self.ids: dict[str, tuple[Draft, Record]] = {}
        self.names: dict[str, dict[str, Draft]] = defaultdict(dict)

    def is_taken(self, row: Record, meaning: str) -> bool:
        """Rows that give the id may mean either, unless the second only repeats the first."""
        if first := self.ids.get(key(row.get(meaning))):
            message = f"{row.title(meaning)} {row.get(meaning)} is already in row {first[1].line}, which is kept."
            doubtful = [] if first[1].cells == row.cells else [first[0]]
            row.warn("duplicate-id", message, doubtful, doubtful)
        return first is not None

    def add(self, draft: Draft, row: Record, meaning: str, *names: str) -> None:
        self.ids[key(row.get(meaning)) or draft.id] = draft, row
        for name in names:
            self.names[table_id(name)][draft.id] = draft

    def get(self, text: str | None) -> Draft | None:
        named = self.names.get(table_id(text or ""), {})
        found = self.ids.get(key(text))
        return found[0] if found else next(iter(named.values())) if len(named) == 1 else None

    def cause(self, row: Record, meaning: str) -> str:
        value = row.get(meaning)
        if value and (named := self.names.get(table_id(value))):
            return f"{row.title(meaning)} {value} could mean {' or '.join(named)}"
        return f"{row.title(meaning)} {value} is not in {self.table}" if value else f"{row.title(meaning)} is empty"

    def candidates(self, row: Record, meaning: str) -> list[Draft]:
        """Those that the cell may mean."""
        found = self.get(row.get(meaning))
        return [found] if found else list(self.names.get(table_id(row.get(meaning) or ""), {}).values())

    def require(self, row: Record, meaning: str, sources: Sequence[Draft] | None = None) -> Draft | None:
        """`sources` is given where the row is an edge from them. Any other row only describes."""
        found = self.get(row.get(meaning))
        if found is None:
            targets = [] if sources is None else self.candidates(row, meaning)
            row.warn("dangling-id", f"{self.cause(row, meaning)}, so the row was skipped.", targets, sources or ())
        return found


class TableSet:
    """`join` gives what a Sheet's rows say to the builder beside it."""

    def __init__(self, sheets: Sequence[tuple[Sheet, UnitBuilder]]) -> None:
        self.sheets = sheets
        self.roles = {sheet.role for sheet, _ in self.sheets}
        self.drafts: dict[str, Draft] = {}
        self.entities, self.jobs = _Index("Entities"), _Index("Jobs")
        #: For each target, its jobs, each with the row that says so.
        self.loaders: dict[str, dict[str, Record]] = defaultdict(dict)
        #: By the ids of source, target and job.
        self.flows: dict[tuple[str | None, str, str | None], _Flow] = {}

    def rows(self, role: str) -> Iterator[Record]:
        return (row for sheet, builder in self.sheets if sheet.role == role for row in records(sheet, builder))

    def unread(self, role: str) -> Unread:
        """The tables that the rows of some Sheets name."""
        names = (row.get(meaning) for row in self.rows(role) for meaning in ("target_name", "source_name"))
        return Unread.of(" ".join(filter(None, names)))

    def join(self) -> None:
        for sheet, builder in self.sheets:
            if not sheet.rows and sheet.role in ("entities", "mappings", "list"):
                unread = None if sheet.role != "mappings" else self.unread("entities")
                message, extent = f"{sheet.name} has a header, but no rows.", Extent()
                builder.warn("empty-table", message, extent=extent, unread=unread, remedy="Export the table again.")
        if "entities" in self.roles:
            self.read_by_ids()
        else:
            self.read_named_mappings()
        for sheet, builder in self.sheets:
            if sheet.role == "list":
                self.read_by_names(records(sheet, builder), "source", "target")
        self.finish()

    def read_by_ids(self) -> None:
        readers = {
            "entities": self.read_entity,
            "jobs": self.read_job,
            "job_targets": self.read_job_target,
            "mappings": self.read_mapping,
            "classifications": self.read_classification,
            "tags": self.read_tag,
        }
        for role, read in readers.items():
            for row in self.rows(role):
                read(row)
        self.read_watermarks()
        if "mappings" not in self.roles:
            self.read_own_sources()

    def read_own_sources(self) -> None:
        rows = [(draft, row, self.own_source(row)) for draft, row in self.entities.ids.values()]
        self.flows = {(source.id, draft.id, None): _Flow(row) for draft, row, source in rows if source}
        if "list" not in self.roles and (alone := [(draft, row) for draft, row, source in rows if not source]):
            message = "the entity names no source, and no TargetEntitySources table says what feeds it."
            alone[0][1].warn("missing-table", message, (draft for draft, _ in alone), (draft for draft, _, _ in rows))

    def read_named_mappings(self) -> None:
        """Mappings that hold names need nothing else."""
        for sheet, builder in self.sheets:
            rows = records(sheet, builder) if sheet.role == "mappings" else []
            if rows and not plain(rows[0].title("target_id")).endswith(("id", "key")):
                self.read_by_names(rows, "source_id", "target_id")
            elif sheet.role != "list":
                message = f"{sheet.name} was skipped, as its ids need the Entities table. Load that too."
                builder.warn("missing-table", message, extent=Extent(), remedy="Load the Entities table too.")

    def draft(self, node: str, label: str | None, kind: NodeKind, row: Record, layer: Layer | None = None) -> Draft:
        return self.drafts.setdefault(node.lower(), Draft(node, label, kind, row, layer))

    def entity_draft(self, zone: str | None, name: str, row: Record, default: Layer | None = None) -> Draft:
        name = without_credentials(name)
        layer = cast(Layer, zone.lower()) if zone and zone.lower() in LAYERS else default
        return self.draft(table_id(f"{zone}.{name}" if zone else name), name, "table", row, layer)

    def read_entity(self, row: Record) -> None:
        if not (name := row.get("target_name")):
            row.warn("invalid-row", f"{row.title('target_name')} is empty, so the row was skipped.")
        elif not self.entities.is_taken(row, "id"):
            if not row.get("id"):
                row.warn("invalid-row", f"{row.title('id')} is empty, so no other row can refer to {name} by its id.")
            draft = self.entity_draft(row.get("target_zone"), name, row)
            draft.add_property("EntityId", key(row.get("id")))
            if zone := row.get("target_zone"):
                draft.add_property("TargetZone", zone)
            draft.add(row.others("id", "target_name", "target_zone").items())
            self.entities.add(draft, row, "id", draft.id, name)

    def own_source(self, entity: Record) -> Draft | None:
        name = entity.get("source_name")
        return self.entity_draft(entity.get("source_zone"), name, entity, "source") if name else None

    def read_mapping(self, row: Record) -> None:
        if not (target := self.entities.require(row, "target_id", self.entities.candidates(row, "source_id"))):
            return
        source = self.entities.get(row.get("source_id"))
        if source is None:
            source = self.own_source(self.entities.ids.get(key(row.get("target_id")), (target, target.first))[1])
            if row.get("source_id") or not source:
                outcome = (
                    f"the edge starts at the target's own source, {source.id}" if source else "the row has no edge"
                )
                row.warn(
                    "dangling-id",
                    f"{self.entities.cause(row, 'source_id')}, so {outcome}.",
                    [target],
                    self.entities.candidates(row, "source_id"),
                )
        self.add_flow(row, source, target, "source_id", "target_id")

    def read_by_names(self, rows: Sequence[Record], start: str, end: str) -> None:
        if rows and pairs.may_name_columns(rows[0], start):
            message = (
                f"{rows[0].sheet.name} was skipped: {rows[0].title(start)} may name tables or columns. "
                "Split it into Source Table and Source Column."
            )
            unread = Unread.of(" ".join(row.get(meaning) or "" for row in rows for meaning in (start, end)))
            rows[0].unit.warn("missing-column", message, unread=unread)
            return
        for row in rows:
            self.read_pair(row, start, end)

    def read_pair(self, row: Record, start: str, end: str) -> None:
        """A row of names. One with a single name still makes that node."""
        ends = pairs.tables(row, start), pairs.tables(row, end)
        sources, targets = ({name: self.by_name(name, row) for name in names} for names in ends)
        if not sources or not targets:
            lacking = end if sources else start
            cause = "names no table" if row.get(lacking) else "is empty"
            row.warn(
                "invalid-row",
                f"{row.title(lacking)} {cause}, so the row has no edge.",
                targets.values(),
                sources.values(),
            )
            return
        formula = row.get("formula")
        formula = formula and without_credentials(formula)
        for (source_name, source), (target_name, target) in product(sources.items(), targets.items()):
            columns = pairs.column_pairs(row, source_name, target_name, ends)
            used = [meaning for meaning in pairs.MEANINGS if columns or meaning.endswith(("database", "schema"))]
            flow = self.add_flow(row, source, target, start, end, *used)
            if columns is None:
                message = "it is not plain which column feeds which, so only the tables are linked."
                row.warn("invalid-row", message, [target], [source], columns_only=True)
                flow.is_partial = True
            for column, other in columns or ():
                flow.edges.append(ColumnEdge(source.id, column, target.id, other, "unknown", formula, line=row.line))

    def by_name(self, name: str, row: Record) -> Draft:
        prefix, _, rest = name.partition(":")
        if found := self.entities.get(name):
            return found
        if rest and prefix in _KINDS and prefix not in ("table", "view", "file"):
            return self.draft(name, None, _KINDS[prefix], row)
        if pairs.PATH.search(name) or (rest and prefix == "file"):
            return self.draft(file_id(name.removeprefix("file:")), None, "file", row)
        return self.draft(table_id(name), ".".join(DottedName.parse(name)).rpartition(".")[2], "table", row)

    def add_flow(self, row: Record, source: Draft | None, target: Draft, *ends: str) -> _Flow:
        job = self.job_of(row) if row.get("job") else None
        for name, value in row.others(*ends, "job").items():
            target.add_property(name, f"{value} (from {source.id})" if source else value)
        return self.flows.setdefault((source.id if source else None, target.id, job.id if job else None), _Flow(row))

    def read_job(self, row: Record) -> None:
        if not (name := row.get("job_name") or key(row.get("job_id"))):
            row.warn("invalid-row", f"{row.title('job_name')} is empty, so the row was skipped.")
        elif not self.jobs.is_taken(row, "job_id"):
            draft = self.draft(f"job:{name}", name, "job", row)
            draft.add(row.others("job_id", "job_name").items())
            self.jobs.add(draft, row, "job_id", name)

    def job_of(self, row: Record) -> Draft | None:
        """Without a Jobs table, a job goes by whatever the row calls it."""
        name = row.get("job_name") or key(row.get("job"))
        if "jobs" in self.roles or not name:
            return self.jobs.require(row, "job")
        return self.draft(f"job:{name}", name, "job", row)

    def read_job_target(self, row: Record) -> None:
        target = self.entities.require(row, "entity")
        if target and (job := self.job_of(row)):
            self.loaders[target.id].setdefault(job.id, row)
            for name, value in row.others("job", "job_name", "entity").items():
                target.add_property(name, value)
                if "notebook" in plain(name):
                    job.add_property(name, value)

    def read_watermarks(self) -> None:
        """The table may be a history, of which an entity's latest row counts: by its own id, else by position."""

        def own_id(row: Record) -> int:
            value = next((key(text) for name, text in row.others().items() if plain(name) == "watermarkid"), "")
            return int(value) if value.isdecimal() else 0

        found = [(row, self.entities.require(row, "entity")) for row in self.rows("watermarks")]
        latest = {draft.id: (draft, row) for row, draft in sorted(found, key=lambda pair: own_id(pair[0])) if draft}
        for draft, row in latest.values():
            for name, value in _details(row).items():
                draft.add_property(name, value)

    def read_classification(self, row: Record) -> None:
        """A column for each classification, or a row for each with its name and value."""
        if draft := self.entities.require(row, "entity"):
            name, value = row.get("classification"), row.get("classification_value")
            if name and value and (len(_details(row)) == 2 or plain(row.title("classification")) != "classification"):
                draft.add([(name, value), *_details(row, "classification", "classification_value").items()])
            else:
                draft.add(_details(row).items())

    def read_tag(self, row: Record) -> None:
        if not (draft := self.entities.require(row, "entity")):
            return
        more = _details(row, "tag", "tag_value", "column")
        numbered = [more.pop(name) for name in list(more) if re.fullmatch(r"tag\d+", plain(name))]
        tags = [tag for cell in (row.get("tag"), *numbered) for tag in split_names(cell)]
        value = row.get("tag_value") if row.positions["tag_value"] != row.positions["tag"] else None
        if value and value.lower() not in _YES:
            tags = [] if value.lower() in _NO else [f"{tag}:{value}" for tag in tags]
        if column := row.get("column"):
            draft.columns.append(Column(column, tags=tuple(tags)))
        else:
            draft.tags += tags
        for name, text in more.items():
            draft.add_property(name, text)

    def finish(self) -> None:
        mapped = {target for _, target, _ in self.flows}
        for target, loaders in self.loaders.items():
            if target not in mapped:
                self.flows[None, target, None] = _Flow(next(iter(loaders.values())))
        for (source, target, own_job), flow in self.flows.items():
            kind, reads = "load" if target in mapped else "write", (source,) if source else ()
            for job in [own_job] if own_job else self.loaders.get(target, [""]):
                step = Step(kind, reads, (target,), container=job or None, line=flow.row.line, partial=flow.is_partial)
                flow.row.unit.stated_steps.append(stated_step(step, flow.edges, ()))
                if job:
                    self.drafts[target.lower()].add_property("Jobs", job.partition(":")[2])
        for draft in self.drafts.values():
            draft.first.unit.declarations.append(draft.declaration())


def _details(row: Record, *meanings: str) -> dict[str, str]:
    """What a row says about its entity, without the row's own id."""
    cells = row.others("entity", *meanings).items()
    return {name: value for name, value in cells if not _ID_COLUMN.fullmatch(plain(name))}
