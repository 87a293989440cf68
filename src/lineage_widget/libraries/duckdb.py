"""DuckDB, whose SQL may name any variable that holds a frame."""

import re
from functools import cached_property
from typing import ClassVar

from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.languages.sql.context import Temp
from lineage_widget.languages.sql.script import Script
from lineage_widget.libraries.core.connections import Database
from lineage_widget.libraries.core.tables import READS, Table, TableLibrary
from lineage_widget.libraries.outside_calls import Callee, report_call


class Relation(Table):
    keeping = ("filter", "limit", "sort", "query")
    conversions: ClassVar = {
        **dict.fromkeys(("df", "to_df", "fetchdf", "fetch_df"), "pandas.DataFrame"),
        **dict.fromkeys(("arrow", "fetch_arrow_table"), "pyarrow.table"),
        "pl": "polars.DataFrame",
    }

    def method(self, name: str, call: Call) -> Value:
        if name not in ("create", "insert_into"):
            return super().method(name, call)
        target, is_new = self.session.catalog.table(call.get(0, "table_name")), name == "create"
        self.session.steps.write("save" if is_new else "insert", self.frame.op, target, "all" if is_new else "some")
        return None


class Connection(Database, kw_only=True):
    """All connections of a run count as one, which the module's own functions use too."""

    script: Script

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        if name in ("sql", "query", "execute", "from_query"):
            self.result = self.run(session.texts.of(call.get(0, "query")))
            return self if self.result is None else Relation.of(session, self.result)
        if name in ("table", "view"):
            return self.method("sql", Call([f"SELECT * FROM {session.texts.of(call.get(0))}"]))
        if READS.fullmatch(name):
            return DuckDB(session).call(f"duckdb.{name}", name, call)
        if name.startswith("fetch") or name in Relation.conversions:
            if self.result is None:
                return Unknown(name)
            rows = Relation.of(session, self.result)
            return rows.method(name, call) if name in Relation.conversions else rows
        if name == "register":
            self._register(session.texts.of(call.get(0, "view_name")), ops_in(call.get(1, "python_object")))
        elif name in ("from_df", "from_arrow"):
            return Relation.of(session, self._one(ops_in(call.get(0))))
        elif name != "connect":
            report_call(session, Callee("duckdb", name), call)
        return self

    def _register(self, name: str, ops: tuple[int, ...]) -> None:
        if ops:
            self.script.context.locals.temps[name.lower()] = Temp(name, self._one(ops))

    def _one(self, ops: tuple[int, ...]) -> int:
        why = "DuckDB is given a value that is no single frame"
        return ops[0] if len(ops) == 1 else self.session.steps.gap(ops, why, "duckdb")

    def run(self, text: str) -> int | None:
        for word in re.findall(r"(?:\bfrom|\bjoin|,)\s+(\w+)", text, re.IGNORECASE):
            if isinstance(value := self.session.python.state.scope.get(word), Model | Unknown):
                self._register(word, value.ops)
        return self.session.sql.run(text, self.script)

    def read(self, text: str, schema: Value = None) -> int | None:
        return self.run(text)


class DuckDB(TableLibrary):
    table = Relation

    @cached_property
    def connection(self) -> Connection:
        return Connection(self.session, script=self.session.catalog.new_script("duckdb"))

    def call(self, path: str, name: str, call: Call) -> Value:
        if path != f"duckdb.{name}":
            return NOT_MODELLED
        return super().call(path, name, call) if READS.fullmatch(name) else self.connection.method(name, call)
