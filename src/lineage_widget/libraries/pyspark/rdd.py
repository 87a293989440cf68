"""A DataFrame's RDD, for as long as its rows can be followed, and the functions that are run on each row."""

import ast

from msgspec.structs import replace

from lineage_widget.languages.python.provenance import ROWS, column_of
from lineage_widget.languages.python.values import Call, Function, Instance, Model, Native, Partial, Unknown, Value
from lineage_widget.libraries.pyspark.columns import column_named, unfollowed_column
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.model.records import STAR

_UNCHANGED = ("cache", "coalesce", "persist", "repartition", "sample", "setName", "unpersist")
_COLLECTING = ("collect", "first", "take", "toLocalIterator")
#: With these, a cell may decide a result without being part of it.
_DECIDING = (ast.Compare, ast.If, ast.IfExp, ast.BoolOp, ast.For, ast.While, ast.comprehension, ast.Try, ast.Match)


class Rdd(Model):
    relation: Relation
    #: What `map` has made of a row. None while the rows are the relation's own.
    record: Value = None

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.relation.op,)

    def method(self, name: str, call: Call) -> Value:
        rows, session = self.relation, self.relation.session
        if name in _UNCHANGED:
            return self
        if name == "toDF":
            return session.call_library("spark.createDataFrame", self, call.get(0, "schema"))
        if name == "count":
            return session.collected.count(rows.op)
        if self.record is None:
            if name in ("map", "flatMap") and session.control.wanted and (known := session.control.rows(rows.op)):
                results = [session.invoke(call.get(0, "f"), record) for record in known.records()]
                flat = (
                    [item for own in results for item in session.operations.iterate(own)] if name != "map" else results
                )
                return Instance({"collect": Native(lambda _: flat)})
            if name in _COLLECTING:
                session.steps.show(rows.op)
                if known := session.control.rows(rows.op):
                    return known.first() if name == "first" else known
                return session.collected.taken(rows.op, name, is_row=name == "first")
            if name == "distinct":
                return Rdd(rows.filter([column_named(session, STAR)], "key"))
            if name == "filter":
                test = unfollowed_column(session, "...", "A Python function filters an RDD", "RDD.filter")
                return Rdd(rows.filter([test], "predicate"))
            if name == "map" and (mapped := self._map(call.get(0, "f"))):
                return mapped
            if name in ("foreach", "foreachPartition"):
                run_on_each(rows, call.get(0, "f"), f"RDD.{name}")
                return None
        if name in ("map", "flatMap", "collect"):
            session.control.note_collected(rows.op)
        calls = session.python.calls
        return calls.call(calls.attribute(Unknown("rdd", "rdd", self.ops), name), call)

    def _map(self, function: Value) -> "Rdd | None":
        if not isinstance(function, Function):
            return None
        for node in ast.walk(function.node):
            if isinstance(node, _DECIDING) or (isinstance(node, ast.Name) and _is_code(function.scope.get(node.id))):
                return None
        record = self.relation.session.invoke(function, _row_of(self.relation, is_row=True))
        if isinstance(record, Unknown) and column_of(record) == ROWS and record.ops == self.ops:
            return self
        return replace(self, record=record) if isinstance(record, tuple | list | dict | Instance) else None


def run_on_each(rows: Relation, function: Value, subject: str) -> None:
    """`foreach` hands each row to a function, which is followed as a loop over collected rows would be."""
    session = rows.session
    session.steps.show(rows.op)
    if _is_code(function):
        session.invoke(function, _row_of(rows, is_row=not subject.endswith("Partition")))
    elif not (isinstance(function, Unknown) and function.path == "builtins.print"):
        session.steps.escape([rows.op], f"{subject}() gives rows to code that is not followed", subject)


def _is_code(value: Value) -> bool:
    return isinstance(value, Function | Partial)


def _row_of(rows: Relation, *, is_row: bool) -> Unknown:
    return rows.session.collected.taken(rows.op, "row", is_row=is_row)
