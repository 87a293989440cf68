"""Turn the events of all files into declarations and steps.

The events of a run are joined by its id, and all runs of a job give one step for each output. An input that column
lineage ties to some outputs is not tied to the others.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.exchange.extension import StepFacts
from lineage_widget.exchange.openlineage import records
from lineage_widget.exchange.openlineage.columns import Load
from lineage_widget.exchange.openlineage.names import Names, without_secrets
from lineage_widget.exchange.openlineage.records import Dataset, Event, Facets, Input, Lineage, Pair
from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR, Column, Diagnostic, NodeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Declaration, Link, Unit, UnitBuilder
from lineage_widget.queries.freshness import iso_moment


class _LoggedEvent(NamedTuple):
    event: Event
    unit: int
    line: int | None


def combine(units: Units) -> list[Unit]:
    """The same Units, where those with events now say what the events mean."""
    found = [
        _LoggedEvent(event, index, line)
        for index, unit in enumerate(units)
        if (payload := unit.payload_of(records.Events))
        for event, line in payload.events
    ]
    found.sort(key=lambda logged: _moment(logged.event.event_time))
    result = list(units)
    for index, builder in _Log(found).builders.items():
        builder.warnings[:0] = units[index].warnings
        builder.has_final_gaps = units[index].has_final_gaps
        result[index] = replace(builder.build("openlineage"), source=units[index].source)
    return result


class _Log:
    def __init__(self, found: Sequence[_LoggedEvent]) -> None:
        self.builders: dict[int, UnitBuilder] = defaultdict(lambda: UnitBuilder(""))
        mentioned = [(pair, logged) for logged in found for pair in _facet_datasets(logged.event)]
        datasets = [dataset for logged in found for dataset in logged.event.datasets()]
        self.names = Names(datasets, (pair for pair, _ in mentioned))
        self.schemas: dict[str, dict[str, str]] = defaultdict(dict)
        self.unlisted: set[str] = set()
        self.loads: dict[tuple[object, str], Load] = {}
        self.jobs = _job_ids([event.job.pair for event, _, _ in found if event.job and not event.ours])
        for dataset in datasets:
            self.schemas[self.names(dataset.pair)] |= {own.name.lower(): own.name for own in dataset.schema_fields()}
        runs: dict[object, list[_LoggedEvent]] = defaultdict(list)
        for logged in found:
            job, run = logged.event.job, logged.event.run
            runs[(run.run_id, job and job.pair) if run and run.run_id else len(runs)].append(logged)
        for events in runs.values():
            self._add_run(events)
        writing = {key for key, target in self.loads if target}
        for (key, target), load in self.loads.items():
            if target or key not in writing:
                self.builders[load.place[0]].stated_steps.append(load.bound_step())
        self._declare(found, mentioned)

    def _add_run(self, events: Sequence[_LoggedEvent]) -> None:
        last = events[-1]
        job, ours = last.event.job, last.event.ours
        if ours and ours.link and ours.ends:
            start, end = (Name(node, exact=True) for node in ours.ends)
            self.builders[last.unit].links.append(ours.link.link(start, end))
            return
        pair, our_step = job and job.pair, ours and ours.step
        key, facts = (pair, our_step), our_step or StepFacts("run", self.jobs.get(pair) if pair else None)
        inputs = dict.fromkeys(self.names(dataset.pair) for logged in events for dataset in logged.event.inputs or ())
        own: dict[str, Load] = {}
        tied: dict[str, set[str]] = defaultdict(set)
        for logged in events:
            stated = [(self.names(dataset.pair), None) for dataset in logged.event.outputs or ()]
            for target, lineage in (*stated, *self._lineages(logged)):
                load = own[target] = self.loads.setdefault((key, target), Load(target, facts, bool(our_step)))
                load.place = (logged.unit, logged.line)
                if lineage:
                    load.add(lineage, self.names, self._column)
                    tied[target].update(map(self.names, lineage.input_datasets()))
        if not own and inputs and facts.container:
            own[""] = self.loads.setdefault((key, ""), Load("", facts, bool(our_step), place=(last.unit, last.line)))
        elsewhere = {node for nodes in tied.values() for node in nodes}
        for target, load in own.items():
            mine = tied.get(target)
            load.reads.update((node, None) for node in inputs if not mine or node in mine or node not in elsewhere)
            if mine and target in mine and not ours:
                load.reads[target] = None

    def _lineages(self, logged: _LoggedEvent) -> Iterator[tuple[str, Lineage]]:
        """Each statement of lineage about a dataset. One that names another job becomes an edge to or from it."""
        own = logged.event.job.pair if logged.event.job else None
        for pair, lineage in _lineage_facets(logged.event):
            is_job = lineage.type == "JOB"
            target = self._job(pair if pair[1] else own, logged) if is_job else self.names(pair)
            for origin in lineage.all_inputs():
                if origin.type == "JOB" and not origin.name:
                    continue
                source = self._job(origin.pair, logged) if origin.type == "JOB" else self.names(origin.pair)
                if source and target and source != target and (is_job or origin.type == "JOB"):
                    self.builders[logged.unit].links.append(Link(Name(source), Name(target), evidence="OpenLineage"))
            if target and not is_job:
                yield target, lineage

    def _job(self, pair: Pair | None, logged: _LoggedEvent) -> str | None:
        if pair and pair not in self.jobs:
            self.jobs[pair] = f"job:{pair[1]}"
            self.builders[logged.unit].declarations.append(Declaration(Name(self.jobs[pair]), "job", declares=False))
        return self.jobs[pair] if pair else None

    def _column(self, node: str, name: str) -> str:
        """A field as the schema spells it. A field inside a struct is its column."""
        known = self.schemas[node]
        listed = known.get(name.lower()) or known.get(name.partition(".")[0].lower())
        if not listed and name != STAR:
            self.unlisted.add(node)
        return listed or name

    def _declare(self, found: Sequence[_LoggedEvent], mentioned: Sequence[tuple[Pair, _LoggedEvent]]) -> None:
        written = {target for _, target in self.loads}
        busy = {load.facts.container for load in self.loads.values()}
        busy |= {end.id for unit in self.builders.values() for link in unit.links for end in (link.source, link.target)}
        distinct: set[tuple[int, str]] = set()

        def add(logged: _LoggedEvent, declaration: Declaration) -> None:
            key = (logged.unit, repr(declaration))
            if key not in distinct:
                distinct.add(key)
                is_placed = declaration.at.file or declaration.name.exact
                at = declaration.at if is_placed else SourceSpan(logged.line or 0)
                self.builders[logged.unit].declarations.append(replace(declaration, at=at))

        for logged in reversed(found):  # The first declaration wins, and the latest event should.
            for dataset in logged.event.datasets():
                add(logged, self._dataset(dataset, written))
            job, ours = logged.event.job, logged.event.ours
            if ours and ours.node:
                columns = tuple(facts.onto(Column(name)) for name, facts in ours.columns.items())
                add(logged, ours.node.declaration(columns))
            elif job and not ours and self.jobs[job.pair] in busy:
                facets = job.facets or records.JobFacets()
                sql = {"sql": facets.sql.query} if facets.sql and facets.sql.query else {}
                properties = {"namespace": without_secrets(job.namespace), **sql}
                add(logged, _with_facets(Declaration(Name(self.jobs[job.pair]), "job", properties=properties), facets))
        for pair, logged in mentioned:
            if self.names.same_as.get(self.names(pair)):
                add(logged, self._dataset(Dataset(*pair), written))
        for name, nodes in self.names.namesakes.items():
            message = (
                f"'{name}' stands in several namespaces, so it is several nodes: {', '.join(nodes)}. "
                "If they are one table, join them under `aliases` in lineage.yml."
            )
            warning = Diagnostic("ambiguous-name", message, subject=name, extent=whole_nodes(nodes, nodes))
            self.builders[found[0].unit].warnings.append(warning)

    def _dataset(self, dataset: Dataset, written: set[str]) -> Declaration:
        node, facets = self.names(dataset.pair), dataset.facets or records.DatasetFacets()
        columns = tuple(Column(own.name, own.type, description=own.description) for own in dataset.schema_fields())
        if facets.ours and facets.ours.node:
            more = facets.ours.columns
            columns = tuple(more[column.name].onto(column) if column.name in more else column for column in columns)
            return facets.ours.node.declaration(columns)
        if node in self.names.ours:
            return Declaration(Name(node, exact=True), declares=False, kind=self.names.ours[node].kind)
        is_view = facets.dataset_type and "VIEW" in (facets.dataset_type.dataset_type or "").upper()
        kind: NodeKind = "file" if node.startswith("file:") else "view" if is_view else "table"
        declaration = Declaration(
            Name(node),
            kind,
            columns=columns,
            complete=bool(columns) and len(columns) == len(self.schemas[node]) and node not in self.unlisted,
            properties={"namespace": self.names.namespace(dataset.pair)} if kind != "file" else {},
            declares=bool(columns or is_view) or (node in written and not self.schemas[node]),
            same_as=self.names.same_as[node],
        )
        return _with_facets(declaration, facets)


def _moment(text: str | None) -> float:
    """Producers write times in zones of their own. One that cannot be read counts as the earliest."""
    moment = iso_moment(text)
    return moment.timestamp() if moment else -math.inf


def _with_facets(declaration: Declaration, facets: Facets) -> Declaration:
    tags: dict[str, list[str]] = defaultdict(list)
    for tag in (facets.tags and facets.tags.tags) or ():
        tags[(tag.column or "").lower()] += _tag(tag)
    owners = (facets.ownership and facets.ownership.owners) or ()
    columns = [replace(column, tags=tuple(tags.pop(column.name.lower(), ()))) for column in declaration.columns]
    columns += [Column(name, tags=tuple(own)) for name, own in tags.items() if name]
    return replace(
        declaration,
        columns=tuple(columns),
        tags=tuple(tags[""]),
        owner=owners[0].name if owners else None,
        description=facets.documentation.description if facets.documentation else None,
    )


def _tag(tag: records.Tag) -> list[str]:
    value = "" if tag.value is None else str(tag.value)
    return [] if value.lower() == "false" else [tag.key if value.lower() in ("", "true") else f"{tag.key}:{value}"]


def _lineage_facets(event: Event) -> Iterator[tuple[Pair, Lineage]]:
    for dataset in (*(event.outputs or ()), *([event.dataset] if event.dataset else ())):
        if dataset.facets:
            for lineage in filter(None, (dataset.facets.column_lineage, dataset.facets.lineage)):
                yield dataset.pair, lineage
            change = dataset.facets.lifecycle_state_change
            if change and (before := change.previous_identifier) and before.name.strip():
                yield dataset.pair, Lineage(inputs=[Input(*before.pair)])
    if event.job and event.job.facets and event.job.facets.lineage:
        entries = event.job.facets.lineage.entries or ()
        yield from (((entry.namespace, entry.name), entry) for entry in entries if entry.name or entry.type == "JOB")


def _facet_datasets(event: Event) -> list[Pair]:
    """The datasets that only a facet may name."""
    stated = list(_lineage_facets(event))
    pairs = [pair for pair, lineage in stated if lineage.type != "JOB"]
    return list(dict.fromkeys([*pairs, *(pair for _, lineage in stated for pair in lineage.input_datasets())]))


def _job_ids(pairs: Sequence[Pair]) -> dict[Pair, str]:
    """Namesakes get their namespace in front."""
    counts = Counter(name for _, name in {(namespace, name.lower()) for namespace, name in pairs})
    return {
        (space, name): f"job:{without_secrets(space)}/{name}" if counts[name.lower()] > 1 else f"job:{name}"
        for space, name in pairs
    }
