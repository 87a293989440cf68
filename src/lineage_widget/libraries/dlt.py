"""Declarative pipelines: `@dlt.table`, `@dp.materialized_view`, flows and change capture.

As on the platform, a function gives its rows only once the whole file has run, so datasets may stand in any order.
"""

import re
from collections import ChainMap
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from lineage_widget.languages.python.contents import is_known, known_texts, leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Function, Native, Scope, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel, Session
from lineage_widget.libraries.outside_calls import Callee, report_names
from lineage_widget.libraries.pyspark.columns import columns_in, compose, interleave
from lineage_widget.libraries.pyspark.dataframe import DataFrame, as_relation
from lineage_widget.libraries.pyspark.merge import write_generated
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.schemas import field_names, generated_columns
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR, Column
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Item
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration

_MODULES = ("dlt", "pyspark.pipelines", "fmlv", "databricks.dlt")
_Role = Literal["table", "materialized", "view", "flow"]
_DECORATORS: dict[str, _Role] = {
    "table": "table", "create_table": "table", "materialized_view": "materialized",
    "materialized_lake_view": "materialized", "view": "view", "create_view": "view", "temporary_view": "view",
    "append_flow": "flow", "update_flow": "flow", "replace_flow": "flow",
}  # fmt: skip
_EMPTY_TABLES = ("create_streaming_table", "create_streaming_live_table", "create_target_table")
_DEFINING = re.compile("flow|table|view|sink")
_HOOKS = ("on_event_hook", "enable_local_execution")
#: After target, source and keys, each function for change capture takes its arguments in an order of its own.
_CDC_ARGUMENTS = {
    "apply": "sequence_by where ignore_null_updates apply_as_deletes apply_as_truncates column_list except_column_list "
    "stored_as_scd_type",
    "create": "sequence_by apply_as_deletes column_list except_column_list stored_as_scd_type",
    "snapshot": "stored_as_scd_type",
}
_CDC_KEYWORDS = frozenset(
    f"""{_CDC_ARGUMENTS["apply"]} target source keys snapshot_and_version name flow_name once comment spark_conf
    track_history_column_list track_history_except_column_list ignore_null_updates_column_list
    ignore_null_updates_except_column_list""".split()
)


class Pipelines(LibraryModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        #: The expectations that drop rows: of functions, and of streaming tables, where they hold for each flow.
        self.function_checks: dict[Function, list[Value]] = {}
        #: These three go by lower-cased name.
        self.table_checks: dict[str, list[Value]] = {}
        self.sinks: dict[str, Name] = {}
        self.batch_handlers: dict[str, Function] = {}

    def call(self, path: str, name: str, call: Call) -> Value:
        session, at, dataset = self.session, self.session.steps.at(), call.get(0, "name")
        if path.rpartition(".")[0] not in _MODULES:
            return NOT_MODELLED
        if name in _DECORATORS:
            if isinstance(function := call.get(0, "query_function"), Function):
                return self._define(_DECORATORS[name], function, call.without_first())
            return Native(lambda inner: self._define(_DECORATORS[name], inner.get(0), call))
        if name.startswith("expect"):
            tests = [*leaves(call.get(0 if "all" in name else 1, "inv", "expectations"))] if "drop" in name else []
            return Native(lambda inner: self._expect(inner.get(0), tests))
        if name in ("read", "read_stream", "readStream"):
            return DataFrame.of(session, session.catalog.read_table(dataset))
        if name == "foreach_batch_sink":
            return Native(lambda inner: self._add_handler(dataset, inner.get(0)))
        if name in _EMPTY_TABLES:
            self.table_checks[session.texts.of(dataset).lower()] = [*leaves(call.kwargs.get("expect_all_or_drop"))]
            self._declare(session.catalog.table(dataset), "table", call, at)
        elif name.startswith(("apply_changes", "create_auto_cdc")):
            names = _CDC_ARGUMENTS["snapshot" if "snapshot" in name else name.partition("_")[0]].split()
            given = Call(call.args[:3], dict(zip(names, call.args[3:], strict=False)) | call.kwargs)
            session.catalog.defer(lambda: self._capture_changes(given, at))
        elif name == "create_sink":
            self.sinks[session.texts.of(dataset).lower()] = self._sink(call.get(2, "options"))
        elif _DEFINING.search(name):
            texts = known_texts([value for value in call.values() if isinstance(value, str)])
            report_names(session, Callee("dlt", name), texts)
        elif name not in _HOOKS:
            return NOT_MODELLED
        return Unknown(name)

    def _expect(self, function: Value, tests: list[Value]) -> Value:
        if isinstance(function, Function):
            self.function_checks.setdefault(function, []).extend(tests)
        return function

    def _add_handler(self, name: Value, function: Value) -> Value:
        if isinstance(function, Function):
            function.was_called = True
            self.batch_handlers[self.session.texts.of(name or function.name).lower()] = function
        return function

    def _sink(self, given: Value) -> Name:
        catalog, options = self.session.catalog, given if isinstance(given, dict) else {}
        address = options.get("path") or f"kafka://{self.session.texts.of(options.get('topic', Unknown('topic')))}"
        return catalog.table(options["tableName"]) if "tableName" in options else catalog.file(address)

    def _define(self, role: _Role, function: Value, call: Call) -> Value:
        session, catalog, steps = self.session, self.session.catalog, self.session.steps
        if role != "flow" and True in (call.kwargs.get("temporary"), call.kwargs.get("private")):
            role = "view"
        default = function.name if isinstance(function, Function) else Unknown("name")
        name = session.texts.of((call.get(1, "target") if role == "flow" else call.get(0, "name")) or default)
        at, call_function, key = steps.at(), _call_later(session, function), name.lower()

        def run() -> None:
            rows = as_relation(session, call_function())
            rows = rows.where(*self.function_checks.get(function, ())) if isinstance(function, Function) else rows
            if role == "view":
                catalog.create_view(name, rows.op)
                steps.written_elsewhere.append(rows.op)
                if steps.is_own:
                    # If nothing that we see reads it, something that we do not see may.
                    catalog.context.unread[key] = lambda: store(rows, "view")
            elif role == "flow" and key in self.batch_handlers:
                session.invoke(self.batch_handlers[key], DataFrame(rows), Unknown("batch_id", is_named=True))
            elif role == "flow":
                rows = rows.where(*self.table_checks.get(key, ()))
                steps.write("insert", rows.op, self.sinks.get(key) or catalog.table(name), at=at)
            else:
                store(rows, "table" if role == "table" else "view")

        def store(rows: Relation, kind: Literal["table", "view"]) -> None:
            self._declare(target := catalog.table(name), kind, call, at)
            steps.write(f"create_{kind}", rows.op, target, "all", at)

        catalog.defer(run, view=name if role == "view" else "")
        return function

    def _declare(self, target: Name, kind: Literal["table", "view"], call: Call, at: SourceSpan) -> None:
        comment, path = call.kwargs.get("comment"), call.kwargs.get("path")
        columns = tuple(map(Column, field_names(call.kwargs.get("schema"))))
        description = comment if isinstance(comment, str) else None
        same_as = (self.session.catalog.file(path).id,) if isinstance(path, str) and is_known(path) else ()
        declaration = Declaration(target, kind, columns=columns, description=description, at=at, same_as=same_as)
        self.session.builder.declarations.append(declaration)
        write_generated(self.session, target, generated_columns(call.kwargs.get("schema")))

    def _capture_changes(self, call: Call, at: SourceSpan) -> None:
        session, target, source = self.session, call.get(0, "target"), call.get(1, "source", "snapshot_and_version")
        if isinstance(source, Function):
            result = session.invoke(source, Unknown("version"))
            rows = as_relation(session, next((leaf for leaf in leaves(result) if isinstance(leaf, DataFrame)), result))
        else:
            rows = Relation.of(session, session.catalog.read_table(source))
        order = columns_in(session, call.kwargs.get("sequence_by"))
        rows = rows.filter([*columns_in(session, call.get(2, "keys")), *order], "key")
        rows = rows.where(*map(call.kwargs.get, ("where", "apply_as_deletes", "apply_as_truncates")))
        rows = rows.where(*self.table_checks.get(session.texts.of(target).lower(), ()))
        dropped = [column.name for column in columns_in(session, call.kwargs.get("except_column_list"))]
        rows = rows.thinned("except_column_list") if STAR in dropped else rows
        items = rows.items(columns_in(session, call.kwargs.get("column_list"))) or [Star().without(*dropped)]
        for keyword in (keyword for keyword in call.kwargs if keyword not in _CDC_KEYWORDS):
            rows = rows.doubted(f"The argument {keyword!r} of change capture is not understood", keyword)
        tracked = columns_in(session, call.kwargs.get("track_history_column_list"))
        rows = rows.filter(tracked, "key") if tracked else rows
        if session.texts.of(call.kwargs.get("stored_as_scd_type") or 1) != "1":
            items += [Item(name, compose(session, interleave(order)).expr) for name in ("__START_AT", "__END_AT")]
        session.steps.write("apply_changes", rows.select(*items).op, session.catalog.table(target), "all", at)


def _call_later(session: Session, function: Value) -> Callable[[], Value]:
    """The function sees its variables as the file leaves them, so all that a loop defines see its last value."""
    if not isinstance(function, Function):
        return partial(session.invoke, function)
    branches, function.was_called = session.operations.branches, True
    guard, before = branches.assumed, _variables(function.scope)

    def call() -> Value:
        # A branch that has returned takes its variables with it.
        scope = Scope(before | _variables(function.scope), function.scope)
        with branches.assuming(guard):
            return session.invoke(replace(function, scope=scope))

    return call


def _variables(scope: Scope) -> dict[str, Value]:
    return dict(ChainMap(*(each.variables for each in scope.chain())))
