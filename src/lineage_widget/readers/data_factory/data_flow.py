"""A mapping data flow is a `job`, with a step for each sink. It is read once for each way in which it is run."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.budget import Budget, BudgetExceeded
from lineage_widget.languages.data_flows.flows import Flow
from lineage_widget.languages.data_flows.streams import Stream
from lineage_widget.languages.pipelines.runs import MOST_STEPS, evaluate_settings
from lineage_widget.languages.trampoline import finish
from lineage_widget.libraries.data_factory.endpoints import Endpoint
from lineage_widget.libraries.data_factory.settings import texts_in
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import is_table
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.unit import Write
from lineage_widget.platforms.data_factory.datasets import connection_of, dataset_of
from lineage_widget.platforms.data_factory.factories import Factory
from lineage_widget.platforms.data_factory.pipelines import outside_runs
from lineage_widget.platforms.data_factory.resources import Resource
from lineage_widget.platforms.platform import text_at
from lineage_widget.readers.data_factory.endpoints import endpoint_of
from lineage_widget.readers.data_factory.pipeline import PipelineReader

_MOST_FLOWLETS = 5
_SCRIPT_KEY = re.compile(r'"script(?:Lines)?"\s*:\s*(\[\s*$)?')
#: What a source or sink may say of its table, and a dataset's word for it.
_TABLE_OPTIONS = {
    "tableName": "table", "table": "table", "entity": "table", "schemaName": "schema", "schema": "schema",
    "database": "database", "databaseName": "database", "resourceName": "path", "relativeUrl": "relativeUrl",
}  # fmt: skip
_LOCATION_OPTIONS = ("container", "fileSystem", "bucketName", "folderPath", "fileName")


def read_data_flow(reader: PipelineReader, factory: Factory, flow: Resource, references: Sequence[Object]) -> None:
    """One that no pipeline runs is read with its defaults."""
    unit, budget = reader.unit, Budget(MOST_STEPS)
    script = _script_of(flow)
    facts: dict[str, Any] = {
        "extent": whole_nodes([reader.job.id]),
        "unread": Unread.of(script + _named(factory, flow)),
    }
    if flow.properties.text("type") != "MappingDataFlow":
        message = f"The data flow {flow.name!r} is written in Power Query, which is not read in Data Factory."
        unit.warn("unsupported-item", message, flow.at, "Power Query data flow", **facts)
        return
    try:
        for reference in references or [Object()]:
            Flow(_Host(reader, factory, flow, reference, 0), budget).run()
    except BudgetExceeded:
        unit.warn("step-limit", f"The data flow {flow.name!r} is too large to read to its end.", flow.at, **facts)


def _script_of(flow: Resource) -> str:
    settings = flow.properties.part("typeProperties")
    return settings.text("scriptLines") or settings.text("script")


def _named(factory: Factory, flow: Resource) -> str:
    """The settings of its sources' datasets, which name their tables."""
    sources = flow.properties.part("typeProperties").parts("sources")
    datasets = filter(None, (factory.find("dataset", source.part("dataset")) for source in sources))
    return " ".join(["", *(texts_in(dataset.properties.part("typeProperties")) for dataset in datasets)])


class _Host:
    def __init__(self, reader: PipelineReader, factory: Factory, flow: Resource, reference: Object, depth: int) -> None:
        self.reader, self.factory, self.flow, self.reference, self.depth = reader, factory, flow, reference, depth
        self.unit, self.settings = reader.unit, flow.properties.part("typeProperties")
        self.environment, self.script = outside_runs(reader.file), _script_of(flow)
        self.arguments: Mapping[str, Any] = reference.part("parameters")
        self.params = self.environment.params

    @cached_property
    def _first_line(self) -> tuple[int, bool]:
        """Where the script starts, and whether each of its lines has one in the file."""
        first = max(self.settings.line, 1)
        lines = text_at(self.reader.file, self.flow.at.file).split("\n")[first - 1 : self.settings.end_line]
        found = ((number, match) for number, line in enumerate(lines, first) if (match := _SCRIPT_KEY.search(line)))
        return next(((number + bool(match[1]), bool(match[1])) for number, match in found), (first, False))

    def span(self, first: int, last: int) -> SourceSpan:
        (start, is_spread), path = self._first_line, self.flow.at.file
        return SourceSpan(
            start + first * is_spread, 0, "" if path == self.unit.file else path, start + last * is_spread
        )

    def gap(self, what: str, at: SourceSpan, inputs: Sequence[int] = (), text: str = "") -> Frame:
        message = f"In the data flow {self.flow.name!r}, {what} is not understood."
        unread = Unread.of(text, may_write=False) if text and not inputs else None
        return self.unit.gap("unsupported-activity", message, at, what, tuple(inputs), unread=unread)

    def _entry(self, name: str, *lists: str) -> Object:
        return next((own for key in lists for own in self.settings.parts(key) if own.text("name") == name), Object())

    def _with_arguments(self, reference: Object, given: Object) -> Object:
        """The activity's arguments for a dataset or linked service beat the data flow's own."""
        own = finish(evaluate_settings(reference, self.environment))
        return Object(own, parameters=Object(own.part("parameters") | given))

    def _endpoint(self, entry: Object, options: Mapping[str, Any], own: Object, at: SourceSpan) -> Endpoint:
        """An inline dataset is all in the script's options, and those of any other may replace a part of it."""
        name = entry.text("name")
        if named := entry.part("dataset"):
            reference = self._with_arguments(named, self.reference.part("datasetParameters", name))
            dataset = dataset_of(self.factory, reference, self.environment)
        else:
            given = self.reference.part("linkedServiceParameters", name)
            reference = self._with_arguments(entry.part("linkedService"), given.part("linkedService") or given)
            service = connection_of(self.factory, Object(linkedService=reference), self.environment)
            dataset = Object(type=str(options.get("store", "")), linkedService=service)
        texts, settings = {key: text for key, text in options.items() if isinstance(text, str)}, Object()
        settings |= dataset.part("typeProperties") | {
            new: texts[key] for key, new in _TABLE_OPTIONS.items() if key in texts
        }
        location = Object(settings.part("location") | {key: texts[key] for key in _LOCATION_OPTIONS if key in texts})
        if "entityPath" in texts or "manifestType" in texts:  # In the Common Data Model, an entity is a folder.
            location["fileName"] = settings.pop("table", "").rpartition("/")[2]
        if options.get("databaseType") == "spark":  # A lake database.
            dataset = Object(type="spark")
        return endpoint_of(self.unit, own, Object(dataset, typeProperties=Object(settings, location=location)), at)

    def read(self, name: str, options: Mapping[str, Any], at: SourceSpan) -> Frame:
        entry, mark = self._entry(name, "sources"), self.unit.mark()
        own = Object(query=options.get("query"))
        if procedure := options.get("procedureName"):
            own["sqlReaderStoredProcedureName"] = ".".join(
                f"[{n}]" for n in (options.get("schemaName"), procedure) if n
            )
        patterns = options.get("wildcardPaths")
        frames = []
        for pattern in patterns if isinstance(patterns, list) and patterns else [None]:
            replaced = {} if pattern is None else {"folderPath": str(pattern), "fileName": ""}
            frames.append(self.reader.read_rows(self._endpoint(entry, {**options, **replaced}, own, at), at))
        self.reader.place_warnings(mark)
        return frames[0].union(*frames[1:], by_name=True) if frames[1:] else frames[0]

    def write(self, name: str, options: Mapping[str, Any], stream: Stream, at: SourceSpan) -> None:
        unit, job, mark = self.unit, self.reader.job, self.unit.mark()
        entry, files = self._entry(name, "sinks"), options.get("partitionFileNames")
        if not entry or options.get("store") == "cache":
            unit.add_write(Write("select", stream.rows.op, None, "none", container=job, at=at))
            return
        if isinstance(files, list) and len(files) == 1 and not options.get("filePattern"):
            options = {**options, "fileName": files[0]}
        sink = self._endpoint(entry, options, Object(), at)
        for statement in _texts(options.get("preSQLs")):
            self.reader.run_sql(statement, sink, at)
        shape: Literal["all", "some"] = "all" if stream.is_open or not is_table(sink.name.id) else "some"
        unit.add_write(Write("insert", stream.rows.op, unit.use_name(sink.name, at), shape, container=job, at=at))
        for statement in _texts(options.get("postSQLs")):
            self.reader.run_sql(statement, sink, at)
        self.reader.place_warnings(mark)

    def flowlet(self, name: str, options: Mapping[str, Any]) -> "_Host | None":
        reference = self._entry(name, "transformations", "sources", "sinks").part("flowlet")
        found = self.factory.find("dataflow", reference or Object(referenceName=options.get("composition")))
        if found is None or self.depth > _MOST_FLOWLETS:
            return None
        datasets = Object(reference.part("datasetParameters") | self.reference.part("datasetParameters", name))
        return _Host(self.reader, self.factory, found, Object(reference, datasetParameters=datasets), self.depth + 1)


def _texts(value: object) -> list[str]:
    return [text for text in value if isinstance(text, str)] if isinstance(value, list) else []
