"""A merge into a table, which Spark's `mergeInto` and Delta's `merge` build clause by clause."""

import re
from typing import Any

from msgspec.structs import replace

from lineage_widget.languages.python.contents import is_known
from lineage_widget.languages.python.values import Call, Model, Unknown, Value
from lineage_widget.libraries.core.catalog import name_parts
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.sql_columns import parse_column
from lineage_widget.model.names import Name
from lineage_widget.plan.expressions import Item
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Align, Scan
from lineage_widget.plan.selectors import Star

_CLAUSE = re.compile("when(?:Not)?Matched(?:BySource)?(?:Update|Insert|Delete)(?:All)?")
_AUTO_MERGE = "spark.databricks.delta.schema.automerge.enabled"


def target_rows(session: Session, table: Name, alias: str) -> Relation:
    """The rows of a table that a statement changes. Using their columns does not count as a read."""
    return Relation.of(session, session.builder.add(Scan(table, is_read=False))).alias(alias)


def assign_columns(rows: Relation, values: Value) -> Relation:
    """The columns of `set={"t.a": "s.a + 1"}`."""
    session, why = rows.session, "The columns to set are known only when the code runs"
    if not isinstance(values, dict):
        return rows.unknown(why, "set")
    pairs = ((name_parts(session.texts.of(key))[-1], parse_column(session, value)) for key, value in values.items())
    items = rows.items(replace(column, names=(name,)) for name, column in pairs)
    known = [item for item in items if not isinstance(item, Item) or is_known(item.name)]
    return rows.select(*known, *([Star(op=rows.unknown(why, "set").op)] if len(known) < len(items) else []))


def write_generated(session: Session, table: Name, formulas: dict[Any, Value]) -> None:
    """Feed a table's generated columns from its others."""
    if formulas:
        session.steps.write("create_table", assign_columns(target_rows(session, table, ""), formulas).op, table)


class Merge(Model):
    table: Name
    target: Relation
    source: Relation
    matched: Relation
    #: What each clause writes. One without columns carries a condition.
    clauses: list[Frame]
    evolves: bool = False
    #: The clause that `whenMatched(...)` has opened, with its condition.
    opened: tuple[str, Value] = ("", None)

    @staticmethod
    def start(table: Name, alias: str, source: Relation, condition: Value) -> "Merge":
        target = target_rows(source.session, table, alias)
        matched = target.then(target.frame.join(source.frame), source).where(condition)
        return Merge(table, target, source, matched, [matched.select().frame])

    def method(self, name: str, call: Call) -> Value:
        if name in ("execute", "merge"):
            rows = self.clauses[0].union(*self.clauses[1:], by_name=True)
            self.source.session.steps.write("merge", rows.op, self.table)
            return Unknown(name)
        name = name.removesuffix("Expr")  # Scala's `updateExpr`.
        if name == "withSchemaEvolution":
            self.evolves = True
        elif name in ("whenMatched", "whenNotMatched", "whenNotMatchedBySource"):
            self.opened = name, call.get(0, "condition")
        elif _CLAUSE.fullmatch(name):
            self._add_clause(name, call.get(0, "condition"), call.get(1, "set", "values"))
        elif self.opened[0] and name in ("update", "updateAll", "insert", "insertAll", "delete"):
            self._add_clause(self.opened[0] + name[:1].upper() + name[1:], self.opened[1], call.get(0, "assignments"))
        else:
            self.clauses.append(
                self.matched.unknown(f"A merge's method {name!r} is not understood", f"merge.{name}").frame
            )
        return self

    def _add_clause(self, name: str, condition: Value, values: Value) -> None:
        source, settings = self.source.frame, self.source.session.catalog.context.settings
        side = self.target if "BySource" in name else self.source if "Insert" in name else self.matched
        rows = side.where(condition)
        self.clauses.append(rows.select().frame)
        if name.endswith("All"):
            evolves = self.evolves or settings.get(_AUTO_MERGE, "").lower() == "true"
            self.clauses.append(source if evolves else source.then(Align(source.op, self.target.op, by_name=True)))
        elif not name.endswith("Delete"):
            self.clauses.append(assign_columns(rows, values).frame)
