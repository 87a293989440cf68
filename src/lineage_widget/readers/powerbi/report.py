"""A report, in either format: a `dashboard` with a column for each field that it shows, and a step for each visual."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.dax import analyze_dax
from lineage_widget.languages.m.syntax import Code
from lineage_widget.model.names import Name
from lineage_widget.model.records import Exposure
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Project, Scan
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder, Write
from lineage_widget.platforms.fabric.items import Item as FabricItem
from lineage_widget.platforms.fabric.items import item_at
from lineage_widget.platforms.fabric.onelake import model_table, table_in, workspace_of
from lineage_widget.readers.powerbi.calculations import Calculations
from lineage_widget.readers.powerbi.fields import FieldUse, field_uses
from lineage_widget.readers.powerbi.model import Model, copy_fields, is_automatic
from lineage_widget.readers.powerbi.model_files import item_model, parent

_POINTER = "definition.pbir"
_SETTING = re.compile(
    r'(initial catalog|semanticmodelid|data source)\s*=\s*(?:"((?:[^"]|"")*)"|([^;]*))', re.IGNORECASE
)
_IN_DEFINITION = re.compile(r"definition/pages/[^/]+/visuals/[^/]+/$", re.IGNORECASE)
_MARKS = re.compile(r'"visualContainers"|/item/report/|"visualType"|"layoutOptimization"|"themeCollection"')


class _Part(NamedTuple):
    """A visual, a slicer, or the filters of a page or of the whole report."""

    kind: str
    at: SourceSpan
    uses: list[FieldUse]


def read_report(file: InputFile) -> Unit | None:
    """A report is read as a whole from its `report.json`. A visual is read alone only where the input lacks that."""
    own = file.path.removesuffix(file.name)
    pointer = file.nearest(_POINTER)
    if not pointer and not _MARKS.search(file.head):
        return None
    if file.name.lower() != "visual.json":
        return _Report(file, parent(own) if file.folder_name(own).lower() == "definition" else own).read()
    if (whole := file.nearest("report.json")) and not whole[0].startswith("../"):
        return None
    return _Report(file, pointer[0] if pointer else _IN_DEFINITION.sub("", own)).read()


class _Report:
    def __init__(self, file: InputFile, folder: str) -> None:
        self.file, self.folder, self.unit = file, folder, UnitBuilder(file.path)
        self.item = item_at(file, folder)
        self.label = self.item.name if self.item else file.folder_name(folder) or "report"
        self.name = Name(f"dashboard:{self.label}", exact=True)
        #: The report's own measures, by lower-cased table and name.
        self.measures: dict[tuple[str, str], Code] = {}
        self.missing: set[str] = set()
        #: The lakehouse or warehouse whose default model it reads.
        self.store: FabricItem | None = None
        item, self.model = self._find_model()
        self.calculations = Calculations(self.unit, self.model, item)
        self.levels = {
            (table.name.lower(), *key): column for table in self.model.tables for key, column in table.levels.items()
        }

    def read(self) -> Unit:
        description = self.item.description if self.item else ""
        self.unit.declarations.append(
            Declaration(
                self.name, "dashboard", self.label, description=description or None, at=SourceSpan(1), local=True
            )
        )
        found = list(self._parts())  # Any part may define a measure that another one uses.
        parts = [part._replace(uses=list(self._resolve_uses(part.uses, part.at.file))) for part in found]
        shown = {(use.table.lower(), use.name.lower()) for part in parts for use in part.uses if not use.decides_rows}
        counts = Counter(name for _, name in shown)
        for part in parts:
            if part.uses:
                self._add_step(part, counts)
        if self.store:
            self._add_default_model(self.store, [use.table for part in parts for use in part.uses])
        return self.unit.build("report")

    def _add_default_model(self, store: FabricItem, used: list[str]) -> None:
        """A store's default model is no item of its own. Each of its tables shows the store's table of that name."""
        defined = {table.name.lower(): table for table in self.model.tables}
        names = {name.lower(): self.model.spelling(name) for name in used}
        for table in self.model.tables:
            for field in table.fields:
                if field.formula:
                    self.calculations.add_field(table.name, field, field.formula)
        names |= {key: defined[key].name for key in self.calculations.scanned if key in defined}
        for key, name in names.items():
            own = next(iter(defined[key].partitions), None) if key in defined else None
            rows = self.unit.add(Scan(table_in(store, own.schema if own else "", (own and own.entity) or name)))
            stored = [field for field in self.model.fields.get(key, {}).values() if not field.formula]
            rows = self.unit.add(Project(rows, copy_fields(stored, rows))) if stored else rows
            self.unit.writes.append(Write("partition", rows, model_table(store, name), at=SourceSpan(1)))

    def _find_model(self) -> tuple[FabricItem, Model]:
        reference = self._document(self.folder + _POINTER).part("datasetReference")
        connection = reference.part("byConnection")
        stated = {
            key.lower(): quoted.replace('""', '"') or plain.strip()
            for key, quoted, plain in _SETTING.findall(connection.text("connectionString"))
        }
        name = stated.get("initial catalog", "")
        if path := reference.part("byPath").text("path").replace("\\", "/"):
            folder = posixpath.normpath(self.folder + path) + "/"
            item, name = item_at(self.file, folder), posixpath.basename(folder[:-1])
        else:
            keys = (stated.get("semanticmodelid"), connection.text("pbiModelDatabaseName"), name or self.label)
            workspace = workspace_of(self.file)
            found = (workspace.find(key, "SemanticModel") for key in keys if key)
            by_guid = workspace.find(keys[0] or keys[1], "SemanticModel")
            by_folder = (
                export for export in workspace.items if f"/{export.folder}".endswith(f"/{name}.SemanticModel/")
            )
            item = next(filter(None, found), None) or next(by_folder, None)
            if not item and (store := workspace.find(name, "Warehouse", "Lakehouse")) and store.folder is not None:
                item = self.store = store
            elif not by_guid and (place := unquote(stated.get("data source", "").partition("/myorg/")[2])):
                item = workspace.within(item or FabricItem("SemanticModel", name or self.label), place)
        if item and item.folder is not None:
            return item, self.file.shared(item_model, item.folder)
        if not name:
            message = f"Nothing names the report's semantic model, so it is taken to be {self.label!r} too."
            self.unit.warn("missing-item", message, subject=self.label)
        return item or FabricItem("SemanticModel", name or self.label), Model()

    def _document(self, path: str) -> Object:
        try:
            return parse_object(self.file.other(path) or "{}")
        except Unreadable as error:
            self.unit.warn(error.code, str(error), SourceSpan(error.line or 0, 0, path))
            return Object()

    def _parts(self) -> Iterator[_Part]:
        own, paths = self.file.path.removesuffix(self.file.name), [self.file.path]
        if self.file.name.lower() == "report.json":
            inside = self.file.under(f"{own}pages/")
            paths += [path for path in inside if path.lower().endswith(("/page.json", "/visual.json"))]
        extensions = f"{self.folder}definition/reportExtensions.json"
        self._note_measures([self._document(extensions)], extensions)
        for path in paths:
            document = self._document(path)
            yield self._part(document, path, "sections", is_visual="visual" in document)
            for section in document.parts("sections"):
                yield self._part(section, path, "visualContainers")
                yield from (
                    self._part(visual, path, "query", is_visual=True) for visual in section.parts("visualContainers")
                )

    def _part(self, holder: Object, path: str, skip: str, *, is_visual: bool = False) -> _Part:
        at = holder.span(path)
        try:
            config = parse_object(holder.text("config") or "{}", holder.line)
            uses = list(field_uses(holder, (skip,)))
        except Unreadable as error:
            self.unit.warn(error.code, str(error), at)
            return _Part("", at, [])
        self._note_measures(config.parts("modelExtensions"), path)
        visual_type = (holder.part("visual") or config.part("singleVisual")).text("visualType")
        kind = "filter" if not is_visual else "slicer" if "slicer" in visual_type.lower() else "visual"
        if kind != "visual":
            uses = [*(uses if is_visual else ()), *(use._replace(decides_rows=True) for use in uses)]
        return _Part(kind, at, uses)

    def _note_measures(self, extensions: list[Object], path: str) -> None:
        for entity in (entity for extension in extensions for entity in extension.parts("entities")):
            for measure in entity.parts("measures"):
                key = entity.text("name").lower(), measure.text("name").lower()
                self.measures[key] = Code(measure.text("expression"), SourceSpan(measure.line, 0, path))

    def _resolve_uses(self, uses: list[FieldUse], path: str) -> Iterator[FieldUse]:
        """The uses with levels as their columns, and with measures in the tables that hold them now."""
        for use in uses:
            table, name = use.table.lower(), use.name.lower()
            if use.formula:
                self.measures[table, name] = Code(use.formula, SourceSpan(use.line, 0, path))
            elif use.hierarchy:
                use = use._replace(name=self.levels.get((table, use.hierarchy.lower(), name), use.name))
            elif name not in self.model.fields.get(table, ()):
                use = use._replace(table=self.model.schema.measures.get(name, use.table))
            is_there = (
                use.name.lower() in self.model.fields.get(use.table.lower(), ()) or (table, name) in self.measures
            )
            if is_automatic(table):
                continue
            if is_there or not self._lists_fields(use.table):
                yield use
            elif (field := f"{use.table}[{use.name}]") not in self.missing:
                self.missing.add(field)
                message = (
                    f"The report uses {field}, which its semantic model does not have, so nothing is linked to it."
                )
                self.unit.warn("unknown-column", message, SourceSpan(use.line, 0, path), subject=field)

    def _lists_fields(self, table: str) -> bool:
        """A table that is written by hand may leave its columns to the engine."""
        fields = self.model.fields.get(table.lower())
        return bool(self.model.tables) if fields is None else any(field.kind == "column" for field in fields.values())

    def _add_step(self, part: _Part, counts: Counter[str]) -> None:
        items: dict[str, Item] = {}
        conditions: dict[str, Condition] = {}
        for use in part.uses:
            expr = self._expr(use, SourceSpan(use.line, 0, part.at.file))
            if use.decides_rows:
                conditions.setdefault(expr.text, Condition(expr, "key"))
            else:
                name = use.name if counts[use.name.lower()] == 1 else f"{use.table}[{use.name}]"
                name = f"{use.aggregation} of {name}" if use.aggregation else name
                items.setdefault(name, Item(name, expr))
        op = self.unit.add(Project(None, tuple(items.values()), tuple(conditions.values())))
        self.unit.writes.append(Write(part.kind, op, self.name, "some" if items else "none", at=part.at))

    def _expr(self, use: FieldUse, at: SourceSpan) -> Expr:
        if (key := (use.table.lower(), use.name.lower())) in self.measures:
            return self._own_measure(key, at)
        text, scan = f"{use.table}[{use.name}]", self.calculations.scan(use.table)
        if not use.aggregation:
            return Expr(text, (Ref((use.name,), op=scan),), at)
        exposure: Exposure = "raw" if use.aggregation in ("Min", "Max") else "aggregated"
        return Expr(f"{use.aggregation} of {text}", (Ref((use.name,), "aggregate", exposure, scan),), at)

    def _own_measure(self, key: tuple[str, str], at: SourceSpan) -> Expr:
        """A measure that the report defines is looked through, to the model's fields."""
        by_name = {name: (table, name) for table, name in self.measures}
        analyses, pending = {}, [key]
        while pending:
            if (current := pending.pop()) not in analyses:
                analysis = analyses[current] = analyze_dax(self.measures[current].text, self.model.schema, current[0])
                names = (*analysis.unknown, *(use.column for use in analysis.uses_of([""])))
                pending += [by_name[name.lower()] for name in names if name.lower() in by_name]
        uses = [
            use for analysis in analyses.values() for use in analysis.uses_of([""]) if use.column.lower() not in by_name
        ]
        return Expr(analyses[key].text, self.calculations.refs(uses), at, analyses[key].aggregates)
