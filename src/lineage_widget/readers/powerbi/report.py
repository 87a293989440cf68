"""A report, in either format: a `dashboard` with a column for each field that it shows, and a step for each visual."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.dax.evaluate import Evaluator
from lineage_widget.languages.m.syntax import Code
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.gaps import ROWS, Extent, Site, Unread
from lineage_widget.model.names import Name
from lineage_widget.model.records import Exposure
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Project, Scan
from lineage_widget.plan.unit import Declaration, Unit, Write
from lineage_widget.platforms.fabric.items import Item as FabricItem
from lineage_widget.platforms.fabric.items import item_at
from lineage_widget.platforms.fabric.onelake import model_table, table_in, workspace_of
from lineage_widget.readers.powerbi.calculations import Calculations
from lineage_widget.readers.powerbi.fields import FieldUse, field_uses
from lineage_widget.readers.powerbi.model import Model, copy_fields, is_automatic
from lineage_widget.readers.powerbi.model_files import item_model, parent

_STALE = "Take the field out of the report, or load the version of the model that has it."
_POINTER = "definition.pbir"
_SETTING = re.compile(r'(initial catalog|semanticmodelid|data source)\s*=\s*(?:"((?:[^"]|"")*)"|([^;]*))', re.I)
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
        return _read_folder(file, parent(own) if file.folder_name(own).lower() == "definition" else own)
    if (whole := file.nearest("report.json")) and not whole[0].startswith("../"):
        return None
    return _read_folder(file, pointer[0] if pointer else _IN_DEFINITION.sub("", own))


def _read_folder(file: InputFile, folder: str) -> Unit:
    item = item_at(file, folder) or FabricItem("Report", file.folder_name(folder) or "report")
    report = Report(file, DefinitionBuilder(file), item)

    def document(path: str) -> Object:
        try:
            return parse_object(file.other(path) or "{}")
        except Unreadable as error:
            report.unread.append((error.code, str(error), SourceSpan(error.line or 0, 0, path), file.other(path) or ""))
            return Object()

    reference = document(folder + _POINTER).part("datasetReference")
    if path := reference.part("byPath").text("path").replace("\\", "/"):
        home = posixpath.normpath(folder + path) + "/"
        report.use_item(item_at(file, home), posixpath.basename(home[:-1]))
    else:
        report.connect(*map(reference.part("byConnection").text, ("connectionString", "pbiModelDatabaseName")))
    paths = [f"{folder}definition/reportExtensions.json", file.path]
    if file.name.lower() == "report.json":
        inside = file.under(f"{file.path.removesuffix(file.name)}pages/")
        paths += [path for path in inside if path.lower().endswith(("/page.json", "/visual.json"))]
    report.read((path, document(path)) for path in paths)
    return report.unit.build("report")


class Report:
    """Tell it its model, and then have it `read` its documents."""

    def __init__(self, file: InputFile, unit: DefinitionBuilder, item: FabricItem) -> None:
        self.file, self.unit = file, unit
        self.label, self.name, about = item.name, Name(f"dashboard:{item.name}", exact=True), item.description or None
        dashboard = Declaration(self.name, "dashboard", item.name, description=about, at=SourceSpan(1), local=True)
        self.unit.declarations.append(dashboard)
        #: The report's own measures, by lower-cased table and name.
        self.measures: dict[tuple[str, str], Code] = {}
        self.missing: set[str] = set()
        #: The lakehouse or warehouse whose default model it reads.
        self.store: FabricItem | None = None
        #: Why a part of it was not read, with its text, until the model's name is known.
        self.unread: list[tuple[str, str, SourceSpan, str]] = []

    def use_model(self, item: FabricItem, model: Model) -> None:
        self.model, self.calculations = model, Calculations(self.unit, model, item)

    def use_item(self, item: FabricItem | None, name: str) -> None:
        """`name` is what the report calls its model, should that be no item of the input."""
        if item and item.folder is not None:
            self.use_model(item, self.file.shared(item_model, item.folder))
            return
        if not name:
            message = f"Nothing names the report's semantic model, so it is taken to be {self.label!r} too."
            self.unit.warn("missing-item", message, subject=self.label)
        self.use_model(item or FabricItem("SemanticModel", name or self.label), Model())

    def connect(self, connection_string: str, guid: str) -> None:
        """Use the model of a live connection."""
        settings = _SETTING.findall(connection_string)
        stated = {key.lower(): quoted.replace('""', '"') or plain.strip() for key, quoted, plain in settings}
        name, workspace = stated.get("initial catalog", ""), workspace_of(self.file)
        keys = (stated.get("semanticmodelid"), guid, name or self.label)
        found = (workspace.find(key, "SemanticModel") for key in keys if key)
        by_guid = workspace.find(keys[0] or keys[1], "SemanticModel")
        by_folder = (other for other in workspace.items if f"/{other.folder}".endswith(f"/{name}.SemanticModel/"))
        item = next(filter(None, found), None) or next(by_folder, None)
        if not item and (store := workspace.find(name, "Warehouse", "Lakehouse")) and store.folder is not None:
            item = self.store = store
        elif not by_guid and (place := unquote(stated.get("data source", "").partition("/myorg/")[2])):
            item = workspace.within(item or FabricItem("SemanticModel", name or self.label), place)
        self.use_item(item, name)

    def read(self, documents: Iterable[tuple[str, Object]]) -> None:
        """Each comes with its path."""
        found = list(self._read_parts(documents))  # Any part may define a measure that another one uses.
        parts = [part._replace(uses=list(self._resolve_uses(part.uses))) for part in found]
        shown = {(use.table.lower(), use.name.lower()) for part in parts for use in part.uses if not use.decides_rows}
        counts = Counter(name for _, name in shown)
        for part in (part for part in parts if part.uses):
            self._add_step(part, counts)
        if self.store:
            self._add_default_model(self.store, [use.table for part in parts for use in part.uses])
        for code, message, at, text in self.unread:  # It may show any field whose table it names.
            unread = Unread.of(f"{self.calculations.item.name} {text}", may_write=False)
            self.unit.warn(code, message, at, extent=self._extent(), unread=unread)

    def _extent(self, *, columns_only: bool = False) -> Extent:
        """What the report lacks is missing from it as a whole, and from none of the fields that it has."""
        return Extent((Site(self.name.id, ROWS),), columns_only=columns_only)

    def _add_default_model(self, store: FabricItem, used: list[str]) -> None:
        """A store's default model is no item of its own. Each of its tables shows the store's table of that name."""
        defined = {table.name.lower(): table for table in self.model.tables}
        names = {name.lower(): self.model.spelling(name) for name in used}
        for table in self.model.tables:
            for field in table.fields:
                self.calculations.add_field(table.name, field)
        names |= {key: defined[key].name for key, _ in self.calculations.scans if key in defined}
        for key, name in names.items():
            own = next(iter(defined[key].partitions), None) if key in defined else None
            rows = self.unit.add(Scan(table_in(store, own.schema if own else "", (own and own.entity) or name)))
            stored = [field for field in self.model.fields.get(key, {}).values() if not field.formula]
            rows = self.unit.add(Project(rows, copy_fields(stored, rows))) if stored else rows
            self.unit.writes.append(Write("partition", rows, model_table(store, name), at=SourceSpan(1)))

    def _read_parts(self, documents: Iterable[tuple[str, Object]]) -> Iterator[_Part]:
        for path, document in documents:
            if "entities" in document:
                self._note_measures([document], path)
                continue
            yield self._read_part(document, path, "sections", is_visual="visual" in document)
            for section in document.parts("sections"):
                yield self._read_part(section, path, "visualContainers")
                for visual in section.parts("visualContainers"):
                    yield self._read_part(visual, path, "query", is_visual=True)

    def _read_part(self, holder: Object, path: str, skip: str, *, is_visual: bool = False) -> _Part:
        at = holder.span(path)
        try:
            config = parse_object(holder.text("config") or "{}", holder.line)
            uses = list(field_uses(holder, path, skip))
        except Unreadable as error:
            self.unread.append((error.code, str(error), at, repr(holder)))
            return _Part("", at, [])
        self._note_measures(config.parts("modelExtensions"), path)
        visual_type = (holder.part("visual") or config.part("singleVisual")).text("visualType")
        if visual_type == "rdlVisual":
            message = "A paginated report inside this one has queries of its own, which are not read."
            self.unread.append(("unsupported-language", message, at, ""))
        kind = "filter" if not is_visual else "slicer" if "slicer" in visual_type.lower() else "visual"
        if kind != "visual":
            uses = [*(uses if is_visual else ()), *(use._replace(decides_rows=True) for use in uses)]
        return _Part(kind, at, uses)

    def _note_measures(self, extensions: list[Object], path: str) -> None:
        for entity in (entity for extension in extensions for entity in extension.parts("entities")):
            for measure in entity.parts("measures"):
                key = entity.text("name").lower(), measure.text("name").lower()
                self.measures[key] = Code(measure.text("expression"), SourceSpan(measure.line, 0, path))

    def _resolve_uses(self, uses: list[FieldUse]) -> Iterator[FieldUse]:
        """The uses with levels as their columns, and with measures in the tables that hold them now."""
        for use in uses:
            table, name = use.table.lower(), use.name.lower()
            if use.formula:
                self.measures[table, name] = Code(use.formula, use.at)
            elif use.hierarchy:
                use = use._replace(name=self.model.levels.get((table, use.hierarchy.lower(), name), use.name))
            elif name not in self.model.fields.get(table, ()):
                use = use._replace(table=self.model.schema.measures.get(name, use.table))
            if is_automatic(table):
                continue
            if (table, name) in self.measures or self.model.may_have(use.table, use.name):
                yield use
            elif (field := f"{use.table}[{use.name}]") not in self.missing:
                self.missing.add(field)
                message = (
                    f"The report uses {field}, which its semantic model does not have, so nothing is linked to it."
                )
                extent = self._extent(columns_only=True)
                self.unit.warn(
                    "unknown-column", message, use.at, field, cause=self.name.id, remedy=_STALE, extent=extent
                )

    def _add_step(self, part: _Part, counts: Counter[str]) -> None:
        items: dict[str, Item] = {}
        conditions: dict[str, Condition] = {}
        for use in part.uses:
            expr = self._expr(use, part)
            if use.decides_rows:
                conditions.setdefault(expr.text, Condition(expr, "key"))
            else:
                name = use.name if counts[use.name.lower()] == 1 else f"{use.table}[{use.name}]"
                name = f"{use.aggregation} of {name}" if use.aggregation else name
                items.setdefault(name, Item(name, expr))
        op = self.unit.add(Project(None, tuple(items.values()), tuple(conditions.values())))
        self.unit.writes.append(Write(part.kind, op, self.name, "some" if items else "none", at=part.at))

    def _expr(self, use: FieldUse, part: _Part) -> Expr:
        if (key := (use.table.lower(), use.name.lower())) in self.measures:
            return self._own_measure(use, self.measures[key], part)
        text, scan = f"{use.table}[{use.name}]", self.calculations.scan(use.table)
        if not use.aggregation:
            return Expr(text, (Ref((use.name,), op=scan),), use.at)
        exposure: Exposure = "raw" if use.aggregation in ("Min", "Max") else "aggregated"
        return Expr(f"{use.aggregation} of {text}", (Ref((use.name,), "aggregate", exposure, scan),), use.at)

    def _own_measure(self, use: FieldUse, formula: Code, part: _Part) -> Expr:
        """A measure that the report defines is looked through, and a visual's calculation to the visual's fields."""
        known = {name: code.text for (_, name), code in self.measures.items()}
        for other in part.uses if use.formula and not use.table else ():
            table, name = other.table.replace("'", "''"), other.name.replace("]", "]]")
            function = "MAX" if other.aggregation in ("Min", "Max") else "SUM" if other.aggregation else ""
            known[(other.label or other.name).lower()] = other.formula or f"{function}('{table}'[{name}])"
        reader = Evaluator(use.formula or formula.text, self.model.schema, use.table, local=known.get)
        return self.calculations.expr(reader.formula.text, reader.value(), f"the report's {use.name!r}", use.at)
