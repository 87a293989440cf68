"""A semantic model: a `model-object` for each table, fed by its partitions and tied to others by relationships."""

import re

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import parse_object
from lineage_widget.languages.m.syntax import Node
from lineage_widget.languages.m.values import Table, Value
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.libraries.power_query.library import PowerQuery
from lineage_widget.libraries.power_query.sources import Location
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.records import Column, place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Link, Unit, Write
from lineage_widget.platforms.fabric.items import Item
from lineage_widget.platforms.fabric.onelake import model_table
from lineage_widget.readers.powerbi.bim import read_bim
from lineage_widget.readers.powerbi.calculations import Calculations
from lineage_widget.readers.powerbi.model import Field, Model, ModelTable, Partition, copy_fields, is_automatic
from lineage_widget.readers.powerbi.model_files import model_item, parent, tmdl_model
from lineage_widget.readers.powerbi.tmdl import read_tmdl

#: Translations, perspectives and saved scripts, which say nothing of where the data comes from today.
_IDLE_FOLDERS = re.compile(r"(?:^|/)(?:cultures|perspectives|TMDLScripts)/[^/]*$", re.IGNORECASE)
#: Partitions of these kinds have no source. Their rows come from a refresh policy or from calculation items.
_WITHOUT_SOURCE = ("policyrange", "calculationgroup", "none")
_UNPARSED = Node("unparsed", 0, 0)


def read_tmdl_file(file: InputFile) -> Unit | None:
    """The tables and relationships of this one file, in the light of the whole model."""
    if _IDLE_FOLDERS.search(file.path):
        return None
    text, own = file.text, file.path.removesuffix(file.name)
    folder = parent(own) if file.folder_name(own).lower() in ("tables", "roles") else own
    if file.suffix == ".tmdl":
        model = file.shared(tmdl_model, folder)
    else:
        read_tmdl(text, file.path, model := Model())
    return _unit_of(file, model, model_item(file, folder, "model"), "tmdl")


def read_bim_file(file: InputFile) -> Unit:
    document, folder = parse_object(file.text), file.path.removesuffix(file.name)
    if not document.part("model"):
        raise Unreadable("unknown-format", "The file holds no object named model, so it was skipped.", 1)
    model = read_bim(document, file.path)
    is_named = file.stem.lower() != "model" and not file.pasted
    item = Item("SemanticModel", file.stem) if is_named else model_item(file, folder, document.text("name") or "model")
    return _unit_of(file, model, item, "bim")


def _unit_of(file: InputFile, model: Model, item: Item, format: str) -> Unit:
    ModelReader(file, unit := DefinitionBuilder(file), model, item).read()
    return unit.build(format)


class ModelReader:
    """Adds the parts of a model that stand in this file."""

    def __init__(self, file: InputFile, unit: DefinitionBuilder, model: Model, item: Item) -> None:
        self.file, self.path, self.unit, self.model, self.item = file, file.path, unit, model, item
        self.calculations = Calculations(self.unit, model, item)
        self.library = PowerQuery(file, self.unit, {name: (_UNPARSED, query) for name, query in model.queries.items()})

    def read(self) -> None:
        for at, cause in self.model.faults:
            if at.file == self.path:
                self._warn_of_line(at, cause)
        for name, rule in self.model.roles:
            if rule.at.file == self.path and name.lower() in self.model.fields:
                self.calculations.add_role(name, rule)
        for table in self.model.tables:
            if table.at.file == self.path and not is_automatic(table.name):
                self._read_table(table)
        for many, unique, at, is_active in self.model.relationships:
            if at.file == self.path and not (is_automatic(many[0]) or is_automatic(unique[0])):
                ends = f"{many[0]}[{many[1]}] to {unique[0]}[{unique[1]}]{'' if is_active else ', inactive'}"
                source, target = model_table(self.item, unique[0]), model_table(self.item, many[0])
                self.unit.links.append(Link(source, target, "model", f"{ends} ({place(self.path, at.line)})", at))

    def _warn_of_line(self, at: SourceSpan, cause: str) -> None:
        """The line may have been any part of the table that it stands in."""
        above = [own.name for own in self.model.tables if own.at.file == self.path and own.at.line <= at.line]
        extent = whole_nodes(model_table(self.item, name).id for name in above[-1:]) or None
        line = "".join(self.file.text.split("\n", at.line)[at.line - 1 : at.line])
        unread = Unread.of(f"{self.item.name} {line}", may_write=False) if extent else None
        self.unit.warn("invalid-tmdl", f"The line is skipped: {cause}.", at, extent=extent, unread=unread)

    def _read_table(self, table: ModelTable) -> None:
        name, columns = model_table(self.item, table.name), tuple(map(_column, table.fields))
        node = Declaration(name, "model-object", table.name, columns, properties={"model": self.item.name}, at=table.at)
        is_complete = any(field.kind == "column" for field in table.fields)
        self.unit.declarations.append(replace(node, complete=is_complete, description=table.description or None))
        for partition in table.partitions:
            if partition.kind == "calculated" and partition.formula:
                self.calculations.add_table(table.name, partition.formula)
            elif partition.kind not in _WITHOUT_SOURCE:
                self._read_partition(table, partition)
        for field in table.fields:
            self.calculations.add_field(table.name, field)
        if items := [field for field in table.fields if field.kind == "calculation item"]:
            self.calculations.add_group(table.name, items, SourceSpan(table.at.line, 0, self.path))

    def _read_partition(self, table: ModelTable, partition: Partition) -> None:
        at = partition.at
        if (source := self._source(table, partition)) is None:
            message = f"The partition of {table.name} ({partition.kind}) is not understood, so its source is missing."
            unread = Unread.of(
                f"{partition.entity} {partition.formula.text if partition.formula else ''}", may_write=False
            )
            source = Table(self.unit.gap("unsupported-partition", message, at, partition.kind, unread=unread))
        rows = self.library.evaluator.as_table(source, at)
        stored = copy_fields(self.model.stored_columns(table.name), rows.op)
        op = (rows.frame.select(*stored) if stored else self.library.all_columns(rows)).op
        self.unit.add_write(Write("partition", op, model_table(self.item, table.name), at=at))

    def _source(self, table: ModelTable, partition: Partition) -> Value:
        formula, origin = partition.formula, self.library.query(partition.origin)
        if partition.kind == "entity":
            unnamed = Location("database", dialect="tsql", catalog=f"model:{self.item.name}", is_unnamed=True)
            return self._entity(origin if isinstance(origin, Location) else unnamed, partition, table.name)
        if partition.kind == "m" and formula:
            return [] if (value := self.library.evaluate(_UNPARSED, formula)) is None else value
        if partition.kind == "query" and formula:
            database = origin if isinstance(origin, Location) else Location("database")
            return self.library.native_query(database, formula.text, formula.at)
        return None

    def _entity(self, origin: Location, partition: Partition, table: str) -> Location:
        if origin.kind == "folder":  # Direct Lake on OneLake: the address of a lakehouse or warehouse.
            origin = self.library.in_onelake(origin.path)
        elif origin.kind == "database" and origin.catalog and not origin.is_unnamed:  # Only Fabric has Direct Lake.
            origin = self.library.in_database(replace(origin, is_fabric=True), origin.catalog)
        return replace(origin, schema=partition.schema, table=partition.entity or table)


def _column(field: Field) -> Column:
    properties = {} if field.kind == "column" else {"kind": field.kind}
    description = field.description or None
    return Column(field.name, field.type or None, field.is_key, description=description, properties=properties)
