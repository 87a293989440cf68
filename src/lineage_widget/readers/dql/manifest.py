"""`dql-manifest.json`, and the graph that `dql lineage --export` prints, with DQL's kinds mapped to ours."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lineage_widget.inputs.file import Settings, Unreadable
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column, EdgeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Unit
from lineage_widget.readers.dql.artifacts import Artifacts
from lineage_widget.readers.dql.names import (
    DOMAIN,
    MANIFEST_FORMAT,
    MODEL,
    OWN_KINDS,
    REF,
    by_path,
    node_name,
    text,
    texts,
)
from lineage_widget.readers.dql.parser import Artifact, Located
from lineage_widget.readers.dql.semantic import Member, add_member

_EDGE_KINDS: dict[str, EdgeKind | None] = {
    "reads_from": "reads", "feeds_into": "reads", "aggregates": "reads", "reads": "reads", "depends_on": None,
    "defines": "defines", "composes": "composes", "contains": "contains",
    "visualizes": "materializes_to", "materializes_to": "materializes_to",
}  # fmt: skip
#: These edge types repeat what the nodes' domain and status say.
_REMARKS = ("crosses_domain", "certified_by")
_TABLES = ("source_table", "dbt_source", "dbt_model")
_OWN_KINDS = (*OWN_KINDS, DOMAIN)
_ARTIFACT_MAPS = {"domains": DOMAIN, "terms": "term", "blocks": "block", "businessViews": "business_view"}
_RENAMED = {"termRefs": "terms", "declaredOutputs": "outputs", "blockType": "type", "termType": "type"}
_COMPILED = ("sql", "rawSql", "filePath", "cells", "layout", "blockRefs", "businessViewRefs", "allDependencies")
_FILE_SUFFIXES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".xlsx")


def is_manifest(document: object) -> bool:
    if not isinstance(document, dict):
        return False
    if "dqlVersion" in document or ("manifestVersion" in document and "blocks" in document):
        return True
    nodes, edges = _entries(document.get("nodes")), _entries(document.get("edges"))
    return (
        bool(nodes)
        and all("source" in edge and "type" in edge for edge in edges)
        and all(node.get("type") in (*_TABLES, *_OWN_KINDS, "chart") and ":" in str(node.get("id")) for node in nodes)
        and ("lineageWidget" not in document and "version" not in document)
    )


def read_manifest(document: object, path: str, _: str | None) -> Unit:
    if not isinstance(document, dict):
        raise Unreadable("invalid-dql", "The file was skipped, as it must hold one JSON object.", 1)
    reader = _Manifest(path)
    reader.read_maps(document)
    graph = document.get("lineage", document)
    if isinstance(graph, dict):
        reader.graph(_entries(graph.get("nodes")), _entries(graph.get("edges")))
    for diagnostic in _entries(document.get("diagnostics")):
        if message := text(diagnostic.get("message")):
            reader.unit.warn("dql-warning", message, SourceSpan(file=text(diagnostic.get("filePath")) or ""))
    return reader.unit.build(MANIFEST_FORMAT)


def _entries(value: object) -> list[dict[str, Any]]:
    """The objects of a list, or of a map, whose keys stand in for missing names."""
    if isinstance(value, dict):
        return [{"key": key, **entry} for key, entry in value.items() if isinstance(entry, dict)]
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _table(name: str) -> Name:
    if "/" in name or name.lower().endswith(_FILE_SUFFIXES):
        return Name(file_id(name), exact=True)
    return Name(name.replace('"', "").lower())


class _Manifest:
    def __init__(self, path: str) -> None:
        self.artifacts = Artifacts(path, None, Settings())
        self.unit = self.artifacts.unit
        #: What the maps declare, by DQL's kind and each lower-cased name that the graph may use.
        self.known: dict[tuple[str, str], Name] = {}

    def read_maps(self, document: dict[str, Any]) -> None:
        for key, kind in _ARTIFACT_MAPS.items():
            for name, entry, at in self.entries(document, key, kind):
                self.artifact(kind, name, entry, at)
        for key in ("metrics", "dimensions"):
            for name, entry, at in self.entries(document, key, key[:-1]):
                add_member(self.artifacts, Member(key, name, {**entry, "key": None, "filePath": None}, at))
        for key in ("notebooks", "dashboards", "apps"):
            for name, entry, at in self.entries(document, key, key[:-1]):
                self.add_consumer(key[:-1], name, entry, at)

    def entries(
        self, document: dict[str, Any], key: str, kind: str
    ) -> Iterator[tuple[str, dict[str, Any], SourceSpan]]:
        for entry in _entries(document.get(key)):
            names = texts([entry.get(field) for field in ("name", "title", "id", "qualifiedId", "key")])
            if names:
                for name in names:
                    self.known.setdefault((kind, name.lower()), node_name(kind, names[0]))
                yield names[0], entry, SourceSpan(file=text(entry.get("filePath")) or "")

    def fields(self, entry: dict[str, Any], *left_out: str) -> dict[str, Any]:
        left_out += (*_COMPILED, "key", "title")
        return {_RENAMED.get(key, key): value for key, value in entry.items() if key not in left_out}

    def artifact(self, kind: str, name: str, entry: dict[str, Any], at: SourceSpan) -> None:
        artifact = Artifact(kind, name, 0, self.fields(entry))
        sql = text(entry.get("rawSql"), entry.get("sql"))
        if sql:
            artifact.queries.append(Located(sql, 0))
        elif kind == "block":
            artifact.fields.setdefault("metrics", [*texts(entry.get("metricRef")), *texts(entry.get("metricRefs"))])
            artifact.fields.setdefault("dimensions", entry.get("dimensionRefs"))
        for key, part in (("blockRefs", "block"), ("businessViewRefs", "business_view")):
            artifact.parts += [(part, Located(used, 0)) for used in texts(entry.get(key))]
        if (node := self.artifacts.add(artifact, name, at, flat=True)) and kind == "block":
            self.link_dependencies(entry, node, at)

    def link_dependencies(self, entry: dict[str, Any], node: Name, at: SourceSpan) -> None:
        """Link what a block or cell depends on. `references` drops the links that its SQL gives as well."""
        names = [_table(name) for name in texts(entry.get("tableDependencies"))]
        names += [node_name(REF, name) for name in texts(entry.get("refDependencies"))]
        names += [node_name("metric", name) for name in texts(entry.get("metricRefs"))]
        for name in names:
            self.artifacts.link(name, node, "reads", at)

    def add_consumer(self, kind: str, name: str, entry: dict[str, Any], at: SourceSpan) -> None:
        node = self.artifacts.declare(kind, name, self.fields(entry, "members", "roles", "policies"), at)
        if node is None:
            return
        for number, cell in enumerate(_entries(entry.get("cells")), 1):
            place = SourceSpan(0, number, at.file)
            self.link_dependencies(cell, node, place)
            if block := text(cell.get("blockName")):
                self.artifacts.link(node_name("block", block), node, "contains", place)
        parts = [node_name("block", part_name) for part_name in texts(entry.get("blockIds"))]
        parts += [by_path("block", part_name) for part_name in texts(entry.get("blockPathRefs"))]
        parts += [node_name("dashboard", part_name) for part_name in texts(entry.get("dashboards"))]
        paths = (path for notebook in _entries(entry.get("notebooks")) for path in texts(notebook.get("path")))
        parts += [by_path("notebook", path) for path in paths]
        for part in parts:
            self.artifacts.link(part, node, "contains", at)

    def graph(self, nodes: list[dict[str, Any]], edges: list[dict[str, Any]]) -> None:
        """A chart is looked through to the dashboards that hold it."""
        types = {str(node.get("id")): node.get("type") for node in nodes}
        holders: dict[str, list[str]] = defaultdict(list)
        for edge in edges:
            source, target = str(edge.get("source")), str(edge.get("target"))
            if types.get(source) == "chart" and edge.get("type") not in _REMARKS:
                holders[source].append(target)
        names = {str(node.get("id")): self.node(node) for node in nodes if str(node.get("id")) not in holders}
        for edge in edges:
            source, target, kind = (str(edge.get(key)) for key in ("source", "target", "type"))
            if kind in _REMARKS or source in holders or source.startswith(f"{DOMAIN}:"):
                continue
            if kind not in _EDGE_KINDS:
                self.unit.warn("invalid-dql", f"The edge from '{source}' to '{target}' has the unknown type '{kind}'.")
            for end in holders.get(target, [target]):
                ends = (names.get(node_id) or self.name(*node_id.partition(":")[::2]) for node_id in (source, end))
                self.artifacts.link(next(ends), next(ends), _EDGE_KINDS.get(kind), SourceSpan())

    def name(self, kind: str, name: str) -> Name:
        if kind == "dbt_model":
            return node_name(MODEL, name)
        known = self.known.get((kind, name.lower()))
        return known or (node_name(kind, name) if kind in _OWN_KINDS else _table(name or kind))

    def node(self, entry: dict[str, Any]) -> Name:
        kind, key = str(entry.get("type")), str(entry.get("id")).partition(":")[2]
        name = text(entry.get("name"), key) or kind
        metadata = entry.get("metadata")
        fields = {**(metadata if isinstance(metadata, dict) else {}), **entry}
        fields = self.fields(fields, "id", "type", "layer", "columns", "metadata")
        if kind in _TABLES:
            node = self.name(kind, key or name)
            listed = [*texts(entry.get("columns")), *(column.get("name") for column in _entries(entry.get("columns")))]
            declaration = Declaration(
                node,
                "file" if node.id.startswith("file:") else "table",
                columns=tuple(map(Column, texts(listed))),
                layer="source" if kind == "dbt_source" else None,
                domain=text(fields.get("domain")),
                owner=text(fields.get("owner")),
                description=text(fields.get("description")),
                declares=False,
            )
            self.unit.declarations.append(declaration)
            return node
        if kind not in _OWN_KINDS:
            kind, fields = "dashboard", {**fields, "type": kind}
        elif known := self.known.get((kind, key.lower())) or self.known.get((kind, name.lower())):
            return known
        at = SourceSpan(file=str(entry.get("filePath") or ""))
        return self.artifacts.declare(kind, name, fields, at) or node_name(kind, name)
