"""Write OpenLineage events: a run event for each step or edge, and one of its own for each node that is in none."""

import json
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

from msgspec import to_builtins

from lineage_widget.exchange import extension
from lineage_widget.exchange.checksum import BLANK, with_checksum
from lineage_widget.exchange.extension import KEY, PRODUCER, ColumnFacts, EdgeFacts, LinkFacts, NodeFacts, StepFacts
from lineage_widget.exchange.fragment.gaps import gaps_as_data
from lineage_widget.exchange.fragment.records import without_none
from lineage_widget.exchange.openlineage.records import PRODUCER_URI, Ours
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CODE_KINDS, BoundStep, ColumnEdge, Node, copy_as, real_columns

_Part = dict[str, Any]
_CORE = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
#: The standard facets that we write, each with its version. `schema` is defined as `SchemaDatasetFacet`.
_VERSIONS = {
    "schema": "1-2-0",
    "columnLineage": "1-2-0",
    "datasetType": "1-0-1",
    "documentation": "1-1-0",
    "ownership": "1-0-1",
    "tags": "1-0-0",
}
_SUBTYPES = {"derived": "TRANSFORMATION", "aggregate": "AGGREGATION"}
_SUBTYPES |= dict.fromkeys(("direct", "renamed", "star"), "IDENTITY")
#: A role does not say which kind of condition it is, so a formula that has a window and no branch decides.
_WINDOW = re.compile(r"(?is)\A(?!.*\b(?:case|when|if|iif|iff)\b).*\bover\b")


def write_openlineage(graph: Graph, *, as_lines: bool) -> bytes:
    """JSON Lines, or else an array with one event to a line."""
    events = list(_Events(graph).events())
    events[-1:] = [event | {KEY: {"checksum": BLANK, **gaps_as_data(graph)}} for event in events[-1:]]
    lines = [json.dumps(event, ensure_ascii=False) for event in events]
    text = "".join(line + "\n" for line in lines) if as_lines else "[\n" + ",\n".join(lines) + "\n]\n"
    return with_checksum(text.encode(errors="backslashreplace"))


class _Events:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.time = datetime.now(timezone.utc).isoformat(timespec="seconds")
        self.described: set[str] = set()
        self.job_names: Counter[str] = Counter()

    def events(self) -> Iterator[_Part]:
        for target, bound in extension.steps_by_target(self.graph):
            step = bound.step
            outputs = [self._dataset(target, self._column_lineage(bound))] if step.writes else []
            name = f"{self.graph.nodes[step.container].name}.{target}" if step.container else f"{step.kind}.{target}"
            yield self._run(name, Ours(step=StepFacts.of(bound)), step.reads, outputs)
        for edge in self.graph.stepless_edges():
            ours = Ours(link=LinkFacts.of(edge), ends=(edge.source, edge.target))
            name = f"{edge.kind}.{edge.source}.{edge.target}"
            if self.graph.is_relationship(edge) or edge.kind == "defines":  # No data flows, so others see none.
                yield self._event("JobEvent", job=self._job(name, ours))
            else:
                yield self._run(name, ours, (edge.source,), [self._dataset(edge.target)])
        for node in self.graph.nodes.values():
            if node.id in self.described:
                continue
            if node.kind in CODE_KINDS:
                yield self._event(
                    "JobEvent", job=self._job(node.id, Ours(NodeFacts.of(node), self._column_facts(node)))
                )
            else:
                yield self._event("DatasetEvent", dataset=self._dataset(node.id))

    def _event(self, kind: str, **parts: object) -> _Part:
        return {"eventTime": self.time, "producer": PRODUCER_URI, "schemaURL": _CORE + kind, **parts}

    def _run(self, name: str, ours: Ours, reads: tuple[str, ...], outputs: list[_Part]) -> _Part:
        job = self._job(name, ours)
        run = {"runId": str(uuid.uuid5(uuid.NAMESPACE_URL, ascii((PRODUCER_URI, self.time, job))))}
        inputs = [self._dataset(node) for node in reads]
        return self._event("RunEvent", eventType="COMPLETE", run=run, job=job, inputs=inputs, outputs=outputs)

    def _job(self, name: str, ours: Ours) -> _Part:
        """A catalog keeps only the latest run of a job, so no two steps share a name."""
        self.job_names[name] += 1
        name += f" ({self.job_names[name]})" if self.job_names[name] > 1 else ""
        return {"namespace": PRODUCER, "name": name, "facets": _facets({KEY: to_builtins(ours)})}

    def _dataset(self, id: str, column_lineage: _Part | None = None) -> _Part:
        """A dataset has its own facets where it first appears."""
        node = self.graph.nodes[id]
        facets = {} if id in self.described else self._description(node)
        self.described.add(id)
        return {**_identity(node), "facets": _facets(facets | {"columnLineage": column_lineage})}

    def _description(self, node: Node) -> dict[str, _Part | None]:
        fields = [
            without_none({"name": c.name, "type": c.type, "description": c.description}) for c in real_columns(node)
        ]
        tags = [{"key": tag, "value": "true"} for tag in node.tags]
        tags += [
            {"key": tag, "value": "true", "field": column.name} for column in real_columns(node) for tag in column.tags
        ]
        columns = {name: facts for name, facts in self._column_facts(node).items() if facts != ColumnFacts()}
        return {
            "schema": {"fields": fields} if fields else None,
            "datasetType": {"datasetType": node.kind.upper()} if node.kind in ("table", "view", "file") else None,
            "documentation": {"description": node.description} if node.description else None,
            "ownership": {"owners": [{"name": node.owner}]} if node.owner else None,
            "tags": {"tags": tags} if tags else None,
            KEY: to_builtins(Ours(NodeFacts.of(node), columns)),
        }

    def _column_facts(self, node: Node) -> dict[str, ColumnFacts]:
        return {column.name: ColumnFacts.of(self.graph, node.id, column) for column in real_columns(node)}

    def _column_lineage(self, bound: BoundStep) -> _Part | None:
        fields: dict[str, list[_Part]] = defaultdict(list)
        for edge in bound.edges:
            more = {"transformations": [_transformation(edge)], KEY: to_builtins(copy_as(EdgeFacts, edge))}
            fields[edge.target_column].append(self._field(edge.source, edge.source_column) | more)
        as_filter = {"transformations": [{"type": "INDIRECT", "subtype": "FILTER"}]}
        deciding = [self._field(*pair) | as_filter for pair in bound.row_columns]
        if not fields and not deciding:
            return None
        return {"fields": {name: {"inputFields": inputs} for name, inputs in fields.items()}, "dataset": deciding}

    def _field(self, node: str, column: str) -> _Part:
        return {**_identity(self.graph.nodes[node]), "field": column}


def _identity(node: Node) -> _Part:
    """A file is named by its address. A table keeps the namespace that it was read with."""
    if node.kind == "file" and node.id.startswith("file:"):
        path = node.id.removeprefix("file:")
        address = re.fullmatch(r"([a-z][a-z\d]*://[^/]+)/(.+)", path)
        return {"namespace": address[1], "name": address[2]} if address else {"namespace": "file", "name": path}
    namespace = node.properties.get("namespace")
    return {"namespace": namespace if isinstance(namespace, str) else PRODUCER, "name": node.id}


def _transformation(edge: ColumnEdge) -> _Part:
    stated = {"subtype": _SUBTYPES.get(edge.transform), "description": edge.expression}
    if edge.role == "condition":
        stated["subtype"] = "WINDOW" if _WINDOW.search(edge.expression or "") else "CONDITIONAL"
    kind = "INDIRECT" if edge.role == "condition" else "DIRECT"
    return {"type": kind, **without_none(stated), "masking": edge.exposure == "masked"}


def _facets(facets: dict[str, Any]) -> _Part:
    return {key: _facet_header(key) | facet for key, facet in without_none(facets).items()}


def _facet_header(key: str) -> _Part:
    name = f"{key[0].upper()}{key[1:]}DatasetFacet"
    url = f"https://openlineage.io/spec/facets/{_VERSIONS.get(key)}/{name}.json#/$defs/{name}"
    return {"_producer": PRODUCER_URI, "_schemaURL": url if key in _VERSIONS else _CORE + "BaseFacet"}
