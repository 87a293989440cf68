"""Delta Lake's `DeltaTable`: merge, update, delete, clone, and the builder that makes a table."""

from collections.abc import Mapping

from msgspec.structs import replace

from lineage_widget.languages.python.contents import is_known
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.control_rows import Record
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject
from lineage_widget.libraries.core.steps import GAP_CODE
from lineage_widget.libraries.pyspark.dataframe import DataFrame, as_relation
from lineage_widget.libraries.pyspark.merge import Merge, assign_columns, target_rows, write_generated
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.schemas import field_names
from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.names import DottedName, Name, is_table
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.records import Column
from lineage_widget.plan.unit import Declaration

#: They look after a table, or bring back its own earlier rows.
UPKEEP = (
    "addFeatureSupport", "dropFeatureSupport", "generate", "optimize", "restoreToTimestamp", "restoreToVersion",
    "upgradeTableProtocol", "vacuum",
)  # fmt: skip


class Delta(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if not path.endswith(f"DeltaTable.{name}"):
            return NOT_MODELLED
        if name in ("forName", "convertToDelta"):
            return DeltaTable(session, session.catalog.table(call.get(1, "tableOrViewName", "identifier")))
        if name == "forPath":
            return DeltaTable(session, session.catalog.file(call.get(1, "path")))
        return TableBuilder(session) if name.startswith(("create", "replace")) else Unknown(name)


class Detail(DataFrame):
    """The one row that describes a table. Code takes the table's name back out of it."""

    cells: Mapping[str, str] = {}

    def method(self, name: str, call: Call) -> Value:
        if name == "select" and call.args and all(isinstance(arg, str) and arg in self.cells for arg in call.args):
            return replace(self, cells={str(arg): self.cells[str(arg)] for arg in call.args})
        if name in ("first", "head", "collect") and not call.args:
            row = Record(self.relation.op, dict(self.cells))
            return [row] if name == "collect" else row
        return DataFrame(self.relation).method(name, call)


def _details(table: Name) -> dict[str, str]:
    """The first columns, in their order. A managed table's folder is called after it."""
    cells = {"format": "delta", **{key: placeholder(key) for key in ("id", "name", "description")}}
    if not is_table(table.id):
        return cells | {"location": table.id.removeprefix("file:")}
    return cells | {"name": table.id, "location": f"{placeholder('location')}/{DottedName.parse(table.id)[-1]}"}


class DeltaTable(LibraryObject):
    table: Name
    alias: str = ""

    def method(self, name: str, call: Call) -> Value:
        session, steps = self.session, self.session.steps
        match name:
            case "alias":
                return replace(self, alias=session.texts.of(call.get(0, "aliasName")))
            case "toDF":
                return DataFrame(Relation.of(session, steps.read(self.table)).alias(self.alias))
            case "merge":
                source = as_relation(session, call.get(0, "source"))
                return Merge.start(self.table, self.alias, source, call.get(1, "condition"))
            case "detail":
                return Detail(Relation.of_constants(session), cells=_details(self.table))
            case "history":  # About the table, and none of its rows.
                return DataFrame(Relation.of_constants(session))
            case "update":
                rows = target_rows(session, self.table, self.alias).where(call.get(0, "condition"))
                steps.write("update", assign_columns(rows, call.get(1, "set")).op, self.table)
            case "delete":
                rows = target_rows(session, self.table, self.alias).where(call.get(0, "condition"))
                steps.write("delete", rows.op, self.table, "none")
            case "clone" | "cloneAtVersion" | "cloneAtTimestamp":
                target = session.texts.of(call.get(int(name != "clone"), "target"))
                copy = session.catalog.file(target) if "/" in target else session.catalog.table(target)
                steps.write("clone", steps.read(self.table), copy, "all")
                return DeltaTable(session, copy)
            case _ if name not in UPKEEP:
                message = f"The DeltaTable method {name!r} is not understood, so what it changes is missing."
                steps.warn(
                    GAP_CODE, message, f"DeltaTable.{name}", extent=whole_nodes([self.table.id], [self.table.id])
                )
        return Unknown(name)


class TableBuilder(LibraryObject):
    """`DeltaTable.create(spark).tableName("t").addColumn("a", "INT").execute()`."""

    table: Name | None = None
    location: Name | None = None
    columns: tuple[Value, ...] = ()
    #: Each generated column with its formula.
    generated: tuple[tuple[Value, Value], ...] = ()

    def method(self, name: str, call: Call) -> Value:
        session, steps = self.session, self.session.steps
        if name == "tableName":
            self.table = session.catalog.table(call.first)
        elif name == "location":
            self.location = session.catalog.file(call.first)
        elif name == "addColumn":
            self.columns += (call.first,)
            if isinstance(formula := call.get(3, "generatedAlwaysAs"), str):
                self.generated += ((call.first, formula),)
        elif name == "addColumns":
            self.columns += tuple(field_names(call.first)) or (Unknown("columns"),)
        elif name == "execute" and (made := self.table or self.location):
            if self.table:
                columns = tuple(map(Column, field_names(self.columns)))
                same_as = (self.location.id,) if self.location and is_known(self.location.id) else ()
                declared = Declaration(made, columns=columns, complete=bool(columns), at=steps.at(), same_as=same_as)
                session.builder.declarations.append(declared)
            write_generated(session, made, dict(self.generated))
            return DeltaTable(session, made)
        return self
