"""From the fields of a term, block, view or dashboard to its node and edges, whichever kind of file holds them."""

import json
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any, cast

from lineage_widget.inputs.documents import Entry, first_string, strings
from lineage_widget.inputs.file import Settings
from lineage_widget.languages.sql.context import Temp
from lineage_widget.languages.sql.script import Script
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.records import EdgeKind, NodeKind, place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Opaque, Project, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration, Link, UnitBuilder, Write
from lineage_widget.readers.dql.names import DOMAIN, identifier, node_name
from lineage_widget.readers.dql.parser import DASHBOARDS, INCLUDED, Artifact, parse
from lineage_widget.readers.dql.query import restore_references, with_stand_ins

_OWN_FIELDS = ("name", "domain", "tags", "owner", "description")
#: `@block("x")`, or `@metric("m") by @dim("d")`: a cell or chart that shows them without a query of its own.
_ONLY_REFERENCES = re.compile(r"(?:\s|(?:--|//)[^\n]*\n)*@(?:block|metric|dim)", re.IGNORECASE)
_ENCODER = json.JSONEncoder(default=str, skipkeys=True)
_MOST_PIECES = 20_000


def json_fields(fields: Entry) -> dict[str, Any]:
    """The fields that hold anything, as plain JSON data. YAML can also hold sets, bytes and endless aliases."""
    kept = {}
    for key, value in fields.items():
        pieces = list(islice(_ENCODER.iterencode(value), _MOST_PIECES))
        if len(pieces) < _MOST_PIECES and value not in (None, "", [], {}):
            kept[key] = json.loads("".join(pieces))
    return kept


class Artifacts:
    """Fills the Unit of one file. The result of a named query can be used by those after it."""

    def __init__(self, path: str, dialect: str | None, settings: Settings) -> None:
        self.unit = UnitBuilder(path)
        self.script = Script(self.unit, dialect, settings.params, masks=settings.masks)
        self.script.context.has_value_placeholders = True  # They are a block's parameters.
        self._declared: dict[tuple[str, str], SourceSpan] = {}

    def declare(self, kind: str, name: str, fields: Entry, at: SourceSpan) -> Name | None:
        """Declare a node and give its name, or else None where the file has declared it before."""
        node = node_name(kind, name)
        if first := self._declared.get((node.id.lower(), at.file)):
            where = place(None, first.line, first.cell) or "this file"
            message = f"The {kind} '{name}' is already in {where}; this one is skipped."
            self.unit.warn("duplicate-declaration", message, at, node.id, extent=whole_nodes([node.id]))
            return None
        self._declared[node.id.lower(), at.file] = at
        properties = json_fields({key: value for key, value in fields.items() if key not in _OWN_FIELDS})
        if status := first_string(fields, "status", "lifecycle"):
            properties["status"] = status
        declaration = Declaration(
            node,
            cast(NodeKind, "term" if kind == DOMAIN else kind),
            label=name.strip(),
            domain=first_string(fields, "domain", "ownerDomain"),
            tags=tuple(strings(fields, "tags")),
            owner=first_string(fields, "owner") or next(iter(strings(fields, "owners")), None),
            description=first_string(fields, "description"),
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
            for name in with_stand_ins(sql, ())[1].values():
                self.link(name, target, embeds if name.id.startswith("block:") else "reads", at)
        else:
            self.read_sql(sql, target, at, is_whole=False, result=result)

    def read_dql(self, source: str, *, stem: str, notebook: Name | None = None, cell: int = 0) -> None:
        """Read DQL text. In a notebook's cell, what it declares is part of the notebook, and so are its charts."""
        program, lines = parse(source), source.split("\n")
        for message, line in program.errors:
            end = min((artifact.line for artifact in program.artifacts if artifact.line > line), default=0)
            damaged = program.damaged.get(line)
            self._warn_of_lost(
                message,
                SourceSpan(line, cell),
                "\n".join(lines[line - 1 : end - 1 if end else None]),
                damaged,
                notebook,
            )
        for artifact in program.artifacts:
            at = SourceSpan(artifact.line, cell)
            node = notebook if notebook and not artifact.name else self.add_artifact(artifact, stem, at)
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

    def _warn_of_lost(
        self, message: str, at: SourceSpan, text: str, damaged: Artifact | None, notebook: Name | None
    ) -> None:
        """A gap of the declaration around a syntax error, and of the uses of what the text after the error names."""
        kind = damaged and ("dashboard" if damaged.keyword in DASHBOARDS else damaged.keyword)
        target = node_name(kind, damaged.name) if damaged and kind else notebook
        quoted = re.findall(r'"([^"\n]+)"', text)
        used = (node_name(kind, name).id for name in quoted for kind in ("block", "term", "business_view", "metric"))
        extent = whole_nodes([target.id] if target else [], used)
        self.unit.warn("invalid-dql", message, at, extent=extent, unread=Unread.of(text, may_write=False))

    def add_artifact(self, artifact: Artifact, stem: str, at: SourceSpan, *, flat: bool = False) -> Name | None:
        """Declare an artifact, with the edges that its fields give."""
        fields = artifact.fields
        kind = "dashboard" if artifact.keyword in DASHBOARDS else artifact.keyword
        node = self.declare(kind, artifact.name or stem, fields, at)
        if node is None or kind in (DOMAIN, "dashboard"):
            return node

        def where(*keys: str) -> SourceSpan:
            line = next((artifact.lines[key] for key in keys if key in artifact.lines), at.line)
            return SourceSpan(line, at.cell, at.file)

        for term in strings(fields, "terms"):
            self.link(node_name("term", term), node, "defines", where("terms"))
        for part, (name, line) in artifact.parts:
            self.link(node_name(part, name), node, "composes", SourceSpan(line, at.cell, at.file))
        if kind == "term":
            for metric in strings(fields, "metricRefs"):
                self.link(node, node_name("metric", metric), "defines", where("metricRefs"))
        elif kind == "block":
            metrics = [node_name("metric", name) for name in dict.fromkeys(strings(fields, "metric", "metrics"))]
            is_semantic = fields.get("type") == "semantic" or (metrics and not artifact.queries)
            dimensions = [node_name("dimension", name) for name in strings(fields, "dimensions") if is_semantic]
            self.group_metrics(node, metrics, dimensions, where("metric", "metrics"))
            for sql, line in artifact.queries:
                self.read_sql(sql, node, SourceSpan(line, at.cell, at.file), is_whole=True, flat=flat)
        return node

    def read_sql(
        self, sql: str, target: Name, at: SourceSpan, *, is_whole: bool, result: str = "", flat: bool = False
    ) -> None:
        """`is_whole`: the query gives all of the target's columns. `flat`: the text stands on one line of its file."""
        unit, context = self.unit, self.script.context
        text, stand_ins = with_stand_ins(sql, context.locals.temps)
        scans = {key: unit.add(Scan(name)) for key, name in stand_ins.items()}
        first_op, first_write = len(unit.plan), len(unit.writes)
        lines = [at.line + (0 if flat else offset) for offset in range(text.count("\n") + 1)]
        context.reader = target
        op = self.script.run(text, lines=lines, cell=at.cell, file=at.file, model=target if is_whole else None)
        if result and op is not None:
            context.locals.temps[identifier(result).lower()] = Temp(result, op)
        if stand_ins:
            unit.plan[first_op:] = [restore_references(operator, scans) for operator in unit.plan[first_op:]]
            self._keep_edges(target, first_write, stand_ins.values(), at)

    def group_metrics(self, target: Name, metrics: Iterable[Name], dimensions: Iterable[Name], at: SourceSpan) -> None:
        """A semantic block: the metrics' columns, grouped by the dimensions'."""
        unit = self.unit
        grouped = [unit.add(Project(unit.add(Scan(name)), (Star(),), distinct=True)) for name in dimensions]
        if inputs := [*grouped, *(unit.add(Scan(name)) for name in metrics)]:
            op = unit.add(Project(None, tuple(Star(op=source) for source in inputs)))
            unit.writes.append(Write("model", op, target, "all", at=at))

    def _keep_edges(self, target: Name, first_write: int, names: Iterable[Name], at: SourceSpan) -> None:
        """A reference is an edge even where the SQL around it cannot be read."""
        unit = self.unit
        roots = [op for write in unit.writes[first_write:] for op in (write.op, *write.idle)]
        used = (unit.plan[position] for position in Reach(tuple(unit.plan)).used(roots))
        read = {operator.table for operator in used if isinstance(operator, Scan)}
        if lost := tuple(unit.add(Scan(name)) for name in names if name not in read):
            unit.writes.append(Write("select", unit.add(Opaque(lost)), target, at=at, partial=True))
