"""Write a SQLFlow lineage model: the current JSON shape, or XML. Every id is a whole number, used once."""

import json
import re
from collections import defaultdict
from itertools import count
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec import to_builtins
from msgspec.structs import replace

from lineage_widget.exchange import extension
from lineage_widget.exchange.checksum import BLANK, with_checksum
from lineage_widget.exchange.extension import KEY, ColumnFacts, EdgeFacts, LinkFacts, NodeFacts, StepFacts
from lineage_widget.exchange.fragment.gaps import gaps_as_data
from lineage_widget.exchange.sqlflow.model import DEFAULT, ROWS, escape_name, qualified_name, unquote
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import CODE_KINDS, BoundStep, Column, Node, copy_as, real_columns

_Part = dict[str, Any]
_LISTS = {"table": "tables", "view": "views", "path": "others", "procedure": "procedures"}
_XML_NAMES = {"parentId": "parent_id", "parentName": "parent_name"}
_VENDORS = {"tsql": "mssql", "fabric": "mssql", "postgres": "postgresql", "spark": "sparksql"} | {
    name: name for name in ("bigquery", "databricks", "hive", "mysql", "oracle", "redshift", "snowflake", "teradata")
}


def write_sqlflow(graph: Graph, *, as_xml: bool) -> bytes:
    model = _Model(graph)
    return with_checksum(_xml(model) if as_xml else _json(model))


class _Model:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._ids = map(str, count(1))
        self._columns: dict[tuple[str, str | None], _Part] = {}
        self.objects: dict[str, _Part] = {}
        self.places = {node.id: qualified_name(node.id, node.kind) for node in graph.nodes.values()}
        self.processes: list[_Part] = []
        self.relationships: list[_Part] = []
        for node in graph.nodes.values():
            self._add_object(node)
            for column in real_columns(node):
                self._add_column(node.id, column)
        for target, bound in extension.steps_by_target(graph):
            if bound.step.reads or bound.edges or bound.row_columns:
                self._add_step(target, bound)
        for edge in graph.stepless_edges():
            facts = {KEY: to_builtins(LinkFacts.of(edge))}
            self._relate("fdd", self._end(edge.target), [self._end(edge.source)], facts)

    def _add_object(self, node: Node) -> None:
        kind = "procedure" if node.kind in CODE_KINDS else {"view": "view", "file": "path"}.get(node.kind, "table")
        names = {"id": next(self._ids), "name": self.places[node.id][2], "displayName": escape_name(node.name)}
        self.objects[node.id] = {**names, "type": kind, KEY: to_builtins(NodeFacts.of(node)), "columns": []}

    def _add_column(self, node: str, column: Column) -> None:
        name = escape_name(column.name)
        is_plain = unquote(name) == column.name == column.name.strip() and not name.startswith("uri=")
        facts = ColumnFacts.of(self.graph, node, column)
        facts = replace(facts, name=None if is_plain else column.name, primary_key=False)
        more = {"dataType": column.type, "primaryKey": column.primary_key, KEY: to_builtins(facts)}
        self._list(node, column.name.lower(), {"name": name} | {key: value for key, value in more.items() if value})

    def _list(self, node: str, key: str | None, column: _Part) -> None:
        self._columns[node, key] = {"id": next(self._ids), **column}
        self.objects[node]["columns"].append(self._columns[node, key])

    def _end(self, node: str, column: str | None = None) -> _Part:
        """An end at a column, or at the node's rows."""
        key = None if column is None else column.lower()
        if (node, key) not in self._columns:
            if column is None:
                self._list(node, None, {"name": ROWS, "source": "system"})
            else:
                self._add_column(node, Column(column))
        listed, parent = self._columns[node, key], self.objects[node]
        name = ".".join(part for part in self.places[node] if part != DEFAULT)
        return {"id": listed["id"], "column": listed["name"], "parentId": parent["id"], "parentName": name}

    def _add_step(self, target: str, bound: BoundStep) -> None:
        step, id = bound.step, next(self._ids)
        process = {
            "id": id,
            "name": escape_name(f"Query {step.kind.replace('_', ' ').title()}-{len(self.processes) + 1}"),
            "procedureName": self.objects[step.container]["name"] if step.container else "batchQueries",
            "type": escape_name("sst" + step.kind.replace("_", "")),
            KEY: to_builtins(StepFacts.of(bound)),
        }
        self.processes.append(process)
        cited = {"effectType": step.kind, "processId": id}
        for column, edges in group_by_key((edge.target_column, edge) for edge in bound.edges).items():
            sources = [self._end(e.source, e.source_column) | {KEY: to_builtins(copy_as(EdgeFacts, e))} for e in edges]
            self._relate("fdd", self._end(target, column), sources, cited)
        named = {*(edge.source for edge in bound.edges), *(node for node, _ in bound.row_columns)} - {target}
        deciding = [self._end(*pair) for pair in bound.row_columns]
        deciding += [self._end(node) for node in step.reads if node not in named]
        if deciding:
            self._relate("fdr", self._end(target), deciding, cited)

    def _relate(self, kind: str, target: _Part, sources: list[_Part], more: _Part) -> None:
        self.relationships.append({"id": next(self._ids), "type": kind, **more, "target": target, "sources": sources})


def _json(model: _Model) -> bytes:
    tree: dict[str, dict[str, _Part]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for node, part in model.objects.items():
        database, schema, _ = model.places[node]
        tree[database][schema][_LISTS[part["type"]]].append(part)
    dialect = next((source.dialect for source in model.graph.sources if source.dialect in _VENDORS), "")
    server = {
        "name": "DEFAULT_SERVER",
        "dbVendor": "dbv" + _VENDORS.get(dialect or "", "generic"),
        "supportsCatalogs": True,
        "supportsSchemas": True,
        "databases": [
            {"name": database, "schemas": [{"name": schema, **lists} for schema, lists in schemas.items()]}
            for database, schemas in tree.items()
        ],
    }
    document = {
        "dbobjs": {"createdBy": "sqlflow", "servers": [server]},
        "relationships": model.relationships,
        "processes": model.processes,
        KEY: {"checksum": BLANK, **gaps_as_data(model.graph)},
    }
    return json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _xml(model: _Model) -> bytes:
    root = Element("dlineage", {KEY: json.dumps({"checksum": BLANK, **gaps_as_data(model.graph)})})
    for node, part in model.objects.items():
        above = zip(("database", "schema"), model.places[node], strict=False)
        element = _element(root, part["type"], part | {level: name for level, name in above if name != DEFAULT})
        for column in part["columns"]:
            _element(element, "column", column)
    for part in model.processes:
        _element(root, "process", part)
    for part in model.relationships:
        element = _element(root, "relationship", part)
        _element(element, "target", part["target"])
        for source in part["sources"]:
            _element(element, "source", source)
    indent(root)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode").encode() + b"\n"


def _element(parent: Element, tag: str, part: _Part) -> Element:
    attributes = {
        _XML_NAMES.get(key, key): re.sub("[\x00-\x1f]", " ", value) if isinstance(value, str) else json.dumps(value)
        for key, value in part.items()
        if key not in ("columns", "target", "sources", KEY)
    }
    return SubElement(parent, tag, attributes | ({KEY: json.dumps(part[KEY])} if KEY in part else {}))
