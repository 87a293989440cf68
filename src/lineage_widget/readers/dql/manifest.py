"""`dql-manifest.json`, and the graph that `dql lineage --export` prints, with DQL's kinds mapped to ours."""

from collections import defaultdict

from lineage_widget.inputs.documents import Entry, first_string, mapping, records, strings
from lineage_widget.inputs.file import InputFile, Settings
from lineage_widget.model.gaps import Extent, whole_nodes
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column, EdgeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Unit
from lineage_widget.readers.dql.artifacts import Artifacts
from lineage_widget.readers.dql.files import as_object
from lineage_widget.readers.dql.names import DOMAIN, MANIFEST_FORMAT, MODEL, OWN_KINDS, REF, by_path, node_name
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


def read_manifest(file: InputFile) -> Unit:
    document, reader = as_object(file.document), _Manifest(file.path)
    for key in (*_ARTIFACT_MAPS, "metrics", "dimensions", "notebooks", "dashboards", "apps"):
        for entry in _entries(document.get(key)):
            reader.read_entry(key, entry)
    graph = mapping(document.get("lineage", document))
    reader.read_graph(_entries(graph.get("nodes")), _entries(graph.get("edges")))
    for diagnostic in _entries(document.get("diagnostics")):
        if message := first_string(diagnostic, "message"):
            at = SourceSpan(file=first_string(diagnostic, "filePath") or "")
            made = (node.name.id for node in reader.unit.declarations if at.file and node.at.file == at.file)
            reader.unit.warn("dql-warning", message, at, extent=whole_nodes(made), remedy="Fix it in the DQL project.")
    return reader.unit.build(MANIFEST_FORMAT)


def _entries(value: object) -> list[Entry]:
    """The objects of a list, or of a map, whose keys stand in for missing names."""
    if isinstance(value, dict):
        return [{"key": key, **entry} for key, entry in value.items() if isinstance(entry, dict)]
    return records(value)


def _table(name: str) -> Name:
    if "/" in name or name.lower().endswith(_FILE_SUFFIXES):
        return Name(file_id(name), exact=True)
    return Name(name.replace('"', "").lower())


def _fields(entry: Entry, *left_out: str) -> Entry:
    left_out += (*_COMPILED, "key", "title")
    return {_RENAMED.get(key, key): value for key, value in entry.items() if key not in left_out}


class _Manifest(Artifacts):
    def __init__(self, path: str) -> None:
        super().__init__(path, None, Settings())
        #: What the maps declare, by DQL's kind and each lower-cased name that the graph may use.
        self.known: dict[tuple[str, str], Name] = {}

    def read_entry(self, key: str, entry: Entry) -> None:
        """`key` names the map that holds the entry."""
        kind, at = _ARTIFACT_MAPS.get(key, key[:-1]), SourceSpan(file=first_string(entry, "filePath") or "")
        if not (names := strings([entry.get(field) for field in ("name", "title", "id", "qualifiedId", "key")])):
            return
        for name in names:
            self.known.setdefault((kind, name.lower()), node_name(kind, names[0]))
        if key in _ARTIFACT_MAPS:
            self.read_artifact(kind, names[0], entry, at)
        elif key in ("metrics", "dimensions"):
            add_member(self, Member(key, names[0], {**entry, "key": None, "filePath": None}, at))
        elif node := self.declare(kind, names[0], _fields(entry, "members", "roles", "policies"), at):
            self.link_contents(entry, node, at)

    def read_artifact(self, kind: str, name: str, entry: Entry, at: SourceSpan) -> None:
        artifact = Artifact(kind, name, 0, _fields(entry))
        if sql := first_string(entry, "rawSql", "sql"):
            artifact.queries.append(Located(sql, 0))
        elif kind == "block":
            artifact.fields.setdefault("metrics", strings(entry, "metricRef", "metricRefs"))
            artifact.fields.setdefault("dimensions", entry.get("dimensionRefs"))
        for key, part in (("blockRefs", "block"), ("businessViewRefs", "business_view")):
            artifact.parts += [(part, Located(used, 0)) for used in strings(entry, key)]
        if (node := self.add_artifact(artifact, name, at, flat=True)) and kind == "block":
            self.link_dependencies(entry, node, at)

    def link_dependencies(self, entry: Entry, node: Name, at: SourceSpan) -> None:
        """Link what a block or cell depends on. `references` drops the links that its SQL gives as well."""
        names = [_table(name) for name in strings(entry, "tableDependencies")]
        names += [node_name(REF, name) for name in strings(entry, "refDependencies")]
        names += [node_name("metric", name) for name in strings(entry, "metricRefs")]
        for name in names:
            self.link(name, node, "reads", at)

    def link_contents(self, entry: Entry, node: Name, at: SourceSpan) -> None:
        """Link what a notebook, dashboard or app holds."""
        for number, cell in enumerate(_entries(entry.get("cells")), 1):
            place = SourceSpan(0, number, at.file)
            self.link_dependencies(cell, node, place)
            if block := first_string(cell, "blockName"):
                self.link(node_name("block", block), node, "contains", place)
        parts = [node_name("block", name) for name in strings(entry, "blockIds")]
        parts += [by_path("block", path) for path in strings(entry, "blockPathRefs")]
        parts += [node_name("dashboard", name) for name in strings(entry, "dashboards")]
        parts += [by_path("notebook", path) for held in records(entry, "notebooks") for path in strings(held, "path")]
        for part in parts:
            self.link(part, node, "contains", at)

    def read_graph(self, nodes: list[Entry], edges: list[Entry]) -> None:
        """A chart is looked through to the dashboards that hold it."""
        types = {str(node.get("id")): node.get("type") for node in nodes}
        holders: dict[str, list[str]] = defaultdict(list)
        for edge in edges:
            source, target = str(edge.get("source")), str(edge.get("target"))
            if types.get(source) == "chart" and edge.get("type") not in _REMARKS:
                holders[source].append(target)
        names = {str(node.get("id")): self.add_node(node) for node in nodes if str(node.get("id")) not in holders}
        for edge in edges:
            source, target, kind = (str(edge.get(key)) for key in ("source", "target", "type"))
            if kind in _REMARKS or source in holders or source.startswith(f"{DOMAIN}:"):
                continue
            if kind not in _EDGE_KINDS:
                message = f"The edge from '{source}' to '{target}' has the unknown type '{kind}'."
                self.unit.warn("invalid-dql", message, extent=Extent())  # The edge is kept.
            for end in holders.get(target, [target]):
                ends = (names.get(node_id) or self.name_of(*node_id.partition(":")[::2]) for node_id in (source, end))
                self.link(next(ends), next(ends), _EDGE_KINDS.get(kind), SourceSpan())

    def name_of(self, kind: str, name: str) -> Name:
        if kind == "dbt_model":
            return node_name(MODEL, name)
        known = self.known.get((kind, name.lower()))
        return known or (node_name(kind, name) if kind in _OWN_KINDS else _table(name or kind))

    def add_node(self, entry: Entry) -> Name:
        kind, key = str(entry.get("type")), str(entry.get("id")).partition(":")[2]
        name = first_string(entry, "name") or key.strip() or kind
        fields = _fields(mapping(entry, "metadata") | entry, "id", "type", "layer", "columns", "metadata")
        if kind in _TABLES:
            node = self.name_of(kind, key or name)
            listed = [*strings(entry, "columns"), *(column.get("name") for column in _entries(entry.get("columns")))]
            declaration = Declaration(
                node,
                "file" if node.id.startswith("file:") else "table",
                columns=tuple(map(Column, strings(listed))),
                layer="source" if kind == "dbt_source" else None,
                domain=first_string(fields, "domain"),
                owner=first_string(fields, "owner"),
                description=first_string(fields, "description"),
                declares=False,
            )
            self.unit.declarations.append(declaration)
            return node
        if kind not in _OWN_KINDS:
            kind, fields = "dashboard", {**fields, "type": kind}
        elif known := self.known.get((kind, key.lower())) or self.known.get((kind, name.lower())):
            return known
        at = SourceSpan(file=str(entry.get("filePath") or ""))
        return self.declare(kind, name, fields, at) or node_name(kind, name)
