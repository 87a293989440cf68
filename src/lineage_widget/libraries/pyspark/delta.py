"""`DeltaTable`: merge, update, delete, and the builder that makes a table."""

from dataclasses import dataclass, field, replace

from lineage_widget.languages.python.values import Call, Model, Unknown, Value, is_known
from lineage_widget.libraries.pyspark.columns import parsed
from lineage_widget.libraries.pyspark.frames import Frame, as_frame
from lineage_widget.libraries.pyspark.schemas import fields_of
from lineage_widget.libraries.session import Session, name_parts
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column as StoredColumn
from lineage_widget.plan.expressions import Item
from lineage_widget.plan.operators import Align, Join, Scan, Union
from lineage_widget.plan.unit import Declaration


def delta_table(session: Session, name: str, call: Call) -> Value:
    """A class method of `DeltaTable`."""
    if name == "forName":
        return DeltaTable(session, session.table(call.get(1, "tableOrViewName")))
    if name == "convertToDelta":
        return DeltaTable(session, session.table(call.get(1, "identifier")))
    if name == "forPath":
        return DeltaTable(session, session.file(call.get(1, "path")))
    return TableBuilder(session) if name.startswith(("create", "replace")) else Unknown(name)


def _chosen(rows: Frame, condition: Value) -> Frame:
    return rows if condition is None else rows.keyed([parsed(rows.session, condition, is_condition=True)], "predicate")


def _assigned(rows: Frame, values: Value) -> int:
    """The columns of `set={"t.a": "s.a + 1"}`."""
    session = rows.session
    if not isinstance(values, dict):
        return rows.unknown("The columns to set are known only when the code runs").op
    columns = []
    for key, value in values.items():
        name = name_parts(session.texts.of(key))[-1]
        columns.append(replace(parsed(session, value), names=(name,)))
    items = rows.items(columns)
    return rows.project(*(item for item in items if not isinstance(item, Item) or is_known(item.name))).op


@dataclass(frozen=True, eq=False)
class DeltaTable(Model):
    session: Session = field(repr=False)
    table: Name
    alias: str = ""

    def rows(self, is_read: bool) -> Frame:
        session = self.session
        frame = Frame(session, session.read(self.table) if is_read else session.add(Scan(self.table, is_read=False)))
        return frame.method("alias", Call([self.alias])) if self.alias else frame

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        if name == "alias":
            return replace(self, alias=session.texts.of(call.get(0, "aliasName")))
        if name == "toDF":
            return self.rows(True)
        if name == "merge":
            return merging(self, as_frame(session, call.get(0, "source")), call.get(1, "condition"))
        if name == "update":
            rows = _chosen(self.rows(False), call.get(0, "condition"))
            session.write("update", _assigned(rows, call.get(1, "set")), self.table)
        elif name == "delete":
            session.write("delete", _chosen(self.rows(False), call.get(0, "condition")).op, self.table, "none")
        elif name in ("history", "detail"):  # About the table, and none of its rows.
            return Frame(session, session.gap(()))
        elif name in ("clone", "cloneAtVersion", "cloneAtTimestamp"):
            target = session.texts.of(call.get(int(name != "clone"), "target"))
            session.write(
                "clone", self.rows(True).op, session.file(target) if "/" in target else session.table(target), "all"
            )
        return Unknown(name)


def merging(target: DeltaTable, source: Frame, condition: Value) -> "Merge":
    old = target.rows(False)
    both = _chosen(old.then(Join(old.op, source.op), source), condition)
    return Merge(target, old, source, both, [both.project().op])


def merge_into(frame: Frame, call: Call) -> "Merge":
    """Spark's own `df.mergeInto(table, condition)`."""
    table = frame.session.texts.of(call.get(0, "table"))
    target = DeltaTable(frame.session, frame.session.table(table), name_parts(table)[-1])
    return merging(target, frame, call.get(1, "condition"))


@dataclass(eq=False)
class Merge(Model):
    target: DeltaTable
    old: Frame
    source: Frame
    both: Frame
    #: What each clause writes.
    clauses: list[int]
    evolves: bool = False
    #: The clause that `whenMatched(...)` has opened, with its condition.
    opened: tuple[str, Value] = ("", None)

    def method(self, name: str, call: Call) -> Value:
        session = self.target.session
        if name in ("execute", "merge"):
            session.write("merge", session.add(Union(tuple(self.clauses), by_name=True)), self.target.table)
            return Unknown(name)
        name = name.removesuffix("Expr")  # Scala's `updateExpr`.
        if name == "withSchemaEvolution":
            self.evolves = True
        elif name in ("whenMatched", "whenNotMatched", "whenNotMatchedBySource"):
            self.opened = name, call.get(0, "condition")
        elif name.startswith("when"):
            self._clause(name, call.get(0, "condition"), call.get(1, "set", "values"))
        elif self.opened[0]:
            self._clause(self.opened[0] + name[0].upper() + name[1:], self.opened[1], call.get(0, "assignments"))
        return self

    def _clause(self, name: str, condition: Value, values: Value) -> None:
        session = self.target.session
        rows = _chosen(self.old if "BySource" in name else self.source if "Insert" in name else self.both, condition)
        self.clauses.append(rows.project().op)
        if name.endswith("All"):
            evolves = self.evolves or session.context.settings.get(_AUTO_MERGE, "").lower() == "true"
            self.clauses.append(
                self.source.op if evolves else session.add(Align(self.source.op, self.old.op, by_name=True))
            )
        elif not name.endswith("Delete"):
            self.clauses.append(_assigned(rows, values))


_AUTO_MERGE = "spark.databricks.delta.schema.automerge.enabled"


@dataclass(eq=False)
class TableBuilder(Model):
    """`DeltaTable.create(spark).tableName("t").addColumn("a", "INT").execute()`."""

    session: Session = field(repr=False)
    table: Name | None = None
    location: Name | None = None
    columns: list[Value] = field(default_factory=list)

    def method(self, name: str, call: Call) -> Value:
        session, first = self.session, next(iter(call.values()), None)
        if name == "tableName":
            self.table = session.table(first)
        elif name == "location":
            self.location = session.file(first)
        elif name == "addColumn":
            self.columns.append(first)
        elif name == "addColumns":
            self.columns += [one.name for one in fields_of(first)] or [Unknown("columns")]
        elif name == "execute" and (made := self.table or self.location):
            if self.table:
                columns = tuple(StoredColumn(one.name) for one in fields_of(self.columns))
                same_as = (self.location.id,) if self.location and is_known(self.location.id) else ()
                session.builder.declarations.append(
                    Declaration(made, columns=columns, complete=bool(columns), at=session.step_at(), same_as=same_as)
                )
            return DeltaTable(session, made)
        return self
