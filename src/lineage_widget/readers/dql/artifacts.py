"""From the fields of a term, block, view or dashboard to its node and edges, whichever kind of file holds them."""

import re
from collections.abc import Mapping
from typing import Any, cast

from lineage_widget.inputs.file import Settings
from lineage_widget.model.names import Name
from lineage_widget.model.records import EdgeKind, NodeKind, place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Link, UnitBuilder
from lineage_widget.readers.dql.fields import first_text, json_fields, texts
from lineage_widget.readers.dql.names import DOMAIN, node_name
from lineage_widget.readers.dql.parser import DASHBOARDS, INCLUDED, Artifact, parse
from lineage_widget.readers.dql.query import Queries, references

_OWN_FIELDS = ("name", "domain", "tags", "owner", "description")
#: `@block("x")`, or `@metric("m") by @dim("d")`: a cell or chart that shows them without a query of its own.
_ONLY_REFERENCES = re.compile(r"(?:\s|(?:--|//)[^\n]*\n)*@(?:block|metric|dim)", re.IGNORECASE)


class Artifacts:
    """Fills the Unit of one file."""

    def __init__(self, path: str, dialect: str | None, settings: Settings) -> None:
        self.unit = UnitBuilder(path)
        self.queries = Queries(self.unit, dialect, settings)
        self._declared: dict[tuple[str, str], SourceSpan] = {}

    def declare(self, kind: str, name: str, fields: Mapping[str, Any], at: SourceSpan) -> Name | None:
        """Declare a node and give its name, or else None where the file has declared it before."""
        node = node_name(kind, name)
        if first := self._declared.get((node.id.lower(), at.file)):
            where = place(None, first.line, first.cell) or "this file"
            message = f"The {kind} '{name}' is already in {where}; this one is skipped."
            self.unit.warn("duplicate-declaration", message, at, node.id)
            return None
        self._declared[node.id.lower(), at.file] = at
        properties = json_fields({key: value for key, value in fields.items() if key not in _OWN_FIELDS})
        if status := first_text(fields, "status", "lifecycle"):
            properties["status"] = status
        declaration = Declaration(
            node,
            cast(NodeKind, "term" if kind == DOMAIN else kind),
            label=name.strip(),
            domain=first_text(fields, "domain", "ownerDomain"),
            tags=tuple(texts(fields, "tags")),
            owner=first_text(fields, "owner") or next(iter(texts(fields, "owners")), None),
            description=first_text(fields, "description"),
            properties=properties,
            at=at,
        )
        self.unit.declarations.append(declaration)
        return node

    def link(self, source: Name, target: Name, kind: EdgeKind | None, at: SourceSpan) -> None:
        self.unit.links.append(Link(source, target, kind, place(at.file or self.unit.file, at.line, at.cell), at))

    def read_query(self, sql: str, target: Name, at: SourceSpan, *, embeds: EdgeKind, result: str = "") -> None:
        """Read a cell's or chart's query. `embeds` is the kind of edge from a block that it shows as it is."""
        if _ONLY_REFERENCES.match(sql):
            for name in references(sql):
                self.link(name, target, embeds if name.id.startswith("block:") else "reads", at)
        else:
            self.queries.read(sql, target, at, is_whole=False, result=result)

    def read(self, source: str, *, stem: str, notebook: Name | None = None, cell: int = 0) -> None:
        """Read DQL text. In a notebook's cell, what it declares is part of the notebook, and so are its charts."""
        program = parse(source)
        for message, line in program.errors:
            self.unit.warn("invalid-dql", message, SourceSpan(line, cell))
        for artifact in program.artifacts:
            at = SourceSpan(artifact.line, cell)
            node = notebook if notebook and not artifact.name else self.add(artifact, stem, at)
            if node is None:
                continue
            if notebook and artifact.keyword in INCLUDED:
                self.link(node, notebook, "contains", at)
            if artifact.keyword in DASHBOARDS:
                for sql, line in artifact.queries:
                    self.read_query(sql, node, SourceSpan(line, cell), embeds="materializes_to")
                for _, (name, line) in artifact.parts:
                    path = program.imports.get(name, "").replace("\\", "/").lstrip("./")
                    self.link(node_name("block", name, path), node, "materializes_to", SourceSpan(line, cell))

    def add(self, artifact: Artifact, stem: str, at: SourceSpan, *, flat: bool = False) -> Name | None:
        """Declare an artifact, with the edges that its fields give."""
        fields = artifact.fields
        kind = "dashboard" if artifact.keyword in DASHBOARDS else artifact.keyword
        node = self.declare(kind, artifact.name or stem, fields, at)
        if node is None or kind in (DOMAIN, "dashboard"):
            return node

        def where(*keys: str) -> SourceSpan:
            line = next((artifact.lines[key] for key in keys if key in artifact.lines), at.line)
            return SourceSpan(line, at.cell, at.file)

        for term in texts(fields, "terms"):
            self.link(node_name("term", term), node, "defines", where("terms"))
        for part, (name, line) in artifact.parts:
            self.link(node_name(part, name), node, "composes", SourceSpan(line, at.cell, at.file))
        if kind == "term":
            for metric in texts(fields, "metricRefs"):
                self.link(node, node_name("metric", metric), "defines", where("metricRefs"))
        elif kind == "block":
            metrics = [node_name("metric", name) for name in dict.fromkeys(texts(fields, "metric", "metrics"))]
            is_semantic = fields.get("type") == "semantic" or (metrics and not artifact.queries)
            dimensions = [node_name("dimension", name) for name in texts(fields, "dimensions") if is_semantic]
            self.queries.group_metrics(node, metrics, dimensions, where("metric", "metrics"))
            for sql, line in artifact.queries:
                self.queries.read(sql, node, SourceSpan(line, at.cell, at.file), is_whole=True, flat=flat)
        return node
