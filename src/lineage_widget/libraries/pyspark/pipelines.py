"""Declarative pipelines: `@dlt.table`, `@dp.materialized_view`, flows and change capture.

As on the platform, a function gives its rows only once the whole file has run, so datasets may stand in any order.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from lineage_widget.languages.python.values import Call, Function, Model, Native, Scope, Unknown, Value, leaves
from lineage_widget.libraries.pyspark.columns import columns_in, compose, listed, parsed
from lineage_widget.libraries.pyspark.frames import Frame, as_frame
from lineage_widget.libraries.pyspark.schemas import fields_of
from lineage_widget.libraries.session import Session
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column as StoredColumn
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Item
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration, Write

_Role = Literal["table", "materialized", "view", "flow"]
_DECORATORS: dict[str, _Role] = {
    "table": "table", "create_table": "table", "materialized_view": "materialized",
    "materialized_lake_view": "materialized", "view": "view", "create_view": "view", "temporary_view": "view",
    "append_flow": "flow", "update_flow": "flow",
}  # fmt: skip
_EMPTY_TABLES = ("create_streaming_table", "create_streaming_live_table", "create_target_table")
_CDC_ARGUMENTS = {
    "apply": "sequence_by where ignore_null_updates apply_as_deletes apply_as_truncates column_list except_column_list "
    "stored_as_scd_type",
    "create": "sequence_by apply_as_deletes column_list except_column_list stored_as_scd_type",
    "snapshot": "stored_as_scd_type",
}


@dataclass(eq=False)
class _Pending:
    at: SourceSpan
    is_own: bool
    run: Callable[[], None]
    #: The lower-cased name, where it makes a temporary view.
    view: str = ""


@dataclass(eq=False)
class Pipeline(Model):
    session: Session = field(repr=False)
    pending: list[_Pending] = field(default_factory=list)
    #: Expectations that drop rows, by the `id` of the function's syntax.
    drops: dict[int, list[Value]] = field(default_factory=dict)
    #: Those of streaming tables, which hold for each flow into them. These three go by lower-cased name.
    checks: dict[str, list[Value]] = field(default_factory=dict)
    sinks: dict[str, Name] = field(default_factory=dict)
    handlers: dict[str, Value] = field(default_factory=dict)

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        if name in _DECORATORS:
            if isinstance(function := call.get(0, "query_function"), Function):
                return self._dataset(_DECORATORS[name], function, Call(call.args[1:], call.kwargs))
            return Native(lambda inner: self._dataset(_DECORATORS[name], inner.get(0), call))
        if name.startswith("expect"):
            tests = [*leaves(call.get(0 if "all" in name else 1, "inv", "expectations"))] if "drop" in name else []
            return Native(lambda inner: self._expect(inner.get(0), tests))
        if name in ("read", "read_stream", "readStream"):
            return Frame(session, session.read_table(call.get(0, "name")))
        if name == "foreach_batch_sink":
            return Native(lambda inner: self._handler(call.get(0, "name"), inner.get(0)))
        if name in _EMPTY_TABLES:
            self.checks[session.texts.of(call.get(0, "name")).lower()] = list(
                leaves(call.kwargs.get("expect_all_or_drop", ()))
            )
            self._declare(session.table(call.get(0, "name")), "table", call, session.step_at())
        elif name.startswith(("apply_changes", "create_auto_cdc")):
            at = session.step_at()
            self.pending.append(_Pending(at, session.is_own, lambda: self._change_capture(_by_keyword(name, call), at)))
        elif name == "create_sink":
            self._sink(call)
        return Unknown(name)

    def _expect(self, function: Value, tests: list[Value]) -> Value:
        if isinstance(function, Function):
            self.drops.setdefault(id(function), []).extend(tests)
        return function

    def _handler(self, name: Value, function: Value) -> Value:
        if isinstance(function, Function):
            function.was_called = True
            self.handlers[self.session.texts.of(name or function.name).lower()] = function
        return function

    def _checked(self, frame: Frame, tests: Iterable[Value]) -> Frame:
        for test in tests:
            frame = frame.keyed([parsed(self.session, test, is_condition=True)], "predicate")
        return frame

    def _sink(self, call: Call) -> None:
        session, options = self.session, call.get(2, "options")
        options = options if isinstance(options, dict) else {}
        address = options.get("path") or f"kafka://{session.texts.of(options.get('topic', Unknown('topic')))}"
        target = session.table(options["tableName"]) if "tableName" in options else session.file(address)
        self.sinks[session.texts.of(call.get(0, "name")).lower()] = target

    def _dataset(self, role: _Role, function: Value, call: Call) -> Value:
        session = self.session
        if role != "flow" and True in (call.kwargs.get("temporary"), call.kwargs.get("private")):
            role = "view"
        default = function.name if isinstance(function, Function) else Unknown("name")
        name = session.texts.of((call.get(1, "target") if role == "flow" else call.get(0, "name")) or default)
        at, body = session.step_at(), _frozen(function)

        def run() -> None:
            frame = as_frame(session, session.invoke(body, Call([])))
            frame = self._checked(frame, self.drops.get(id(function), ()))
            if role == "view":
                session.hold(name, frame.op)
                session.elsewhere.append(frame.op)
                if session.is_own:
                    # If nothing that we see reads it, something that we do not see may.
                    session.context.unread[name.lower()] = lambda: store(frame, "view")
            elif role == "flow" and name.lower() in self.handlers:
                session.invoke(self.handlers[name.lower()], Call([frame, Unknown("batch_id", is_named=True)]))
            elif role == "flow":
                frame = self._checked(frame, self.checks.get(name.lower(), ()))
                self._write("insert", frame, self.sinks.get(name.lower()) or session.table(name), "some", at)
            else:
                store(frame, "table" if role == "table" else "view")

        def store(frame: Frame, kind: Literal["table", "view"]) -> None:
            target = session.table(name)
            self._declare(target, kind, call, at)
            self._write(f"create_{kind}", frame, target, "all", at)

        self.pending.append(_Pending(at, session.is_own, run, name.lower() if role == "view" else ""))
        return function

    def _write(self, kind: str, frame: Frame, target: Name, columns: Literal["all", "some"], at: SourceSpan) -> None:
        self.session.builder.writes.append(Write(kind, frame.op, target, columns, (), self.session.notebook, at))

    def _declare(self, target: Name, kind: Literal["table", "view"], call: Call, at: SourceSpan) -> None:
        comment, path = call.kwargs.get("comment"), call.kwargs.get("path")
        columns = tuple(StoredColumn(one.name) for one in fields_of(call.kwargs.get("schema")))
        description = comment if isinstance(comment, str) else None
        same_as = (self.session.file(path).id,) if isinstance(path, str) and "${" not in path else ()
        self.session.builder.declarations.append(
            Declaration(target, kind, columns=columns, description=description, at=at, same_as=same_as)
        )

    def _change_capture(self, call: Call, at: SourceSpan) -> None:
        session, source = self.session, call.get(1, "source", "snapshot_and_version")
        if isinstance(source, Function):
            result = session.invoke(source, Call([Unknown("version")]))
            frame = as_frame(session, next((one for one in leaves(result) if isinstance(one, Frame)), result))
        else:
            frame = Frame(session, session.read_table(source))
        order = columns_in(session, call.kwargs.get("sequence_by"))
        frame = frame.keyed([*columns_in(session, call.get(2, "keys")), *order], "key")
        tests = [call.kwargs.get(name) for name in ("where", "apply_as_deletes", "apply_as_truncates")]
        tests += self.checks.get(session.texts.of(call.get(0, "target")).lower(), ())
        frame = self._checked(frame, (test for test in tests if test is not None))
        dropped = tuple((one.name,) for one in columns_in(session, call.kwargs.get("except_column_list")))
        items = frame.items(columns_in(session, call.kwargs.get("column_list"))) or [Star().without(*dropped)]
        if session.texts.of(call.kwargs.get("stored_as_scd_type")) == "2":
            items += [Item(name, compose(session, listed(order)).expr) for name in ("__START_AT", "__END_AT")]
        self._write("apply_changes", frame.project(*items), session.table(call.get(0, "target")), "all", at)

    def prepare(self, text: str) -> None:
        """Give the views that a text names their rows."""
        if any(one.view for one in self.pending):
            words = set(re.findall(r"[\w${}-]+", text.lower()))
            while found := next((one for one in self.pending if one.view and one.view in words), None):
                self.run(found)

    def run(self, one: _Pending) -> None:
        session = self.session
        self.pending.remove(one)
        before, step_at = session.own(one.is_own), session.step_at
        session.step_at = lambda: here if (here := session.here()).line and here.file == one.at.file else one.at
        try:
            one.run()
        finally:
            session.step_at = step_at
            session.own(before)


def _by_keyword(function: str, call: Call) -> Call:
    """After target, source and keys, each function for change capture has an order of its own."""
    names = _CDC_ARGUMENTS["snapshot" if "snapshot" in function else function.partition("_")[0]].split()
    return Call(call.args[:3], dict(zip(names, call.args[3:], strict=False)) | call.kwargs)


def _frozen(function: Value) -> Value:
    """The function with its variables as they are now: a loop that makes tables moves on before they are read."""
    if not isinstance(function, Function):
        return function
    function.was_called = True
    variables: dict[str, Value] = {}
    for scope in function.scope.chain():
        variables = scope.variables | variables
    return replace(function, scope=Scope(variables, function.scope))
