"""The `session` object, and which of Snowpark's objects and functions each qualified name is."""

import re
from functools import cached_property

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Function, Method, Model, Native, Unknown, Value
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.values import sheet_of
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.outside_calls import Callee, report_call
from lineage_widget.libraries.pyspark.columns import Window
from lineage_widget.libraries.pyspark.creation import create_frame
from lineage_widget.libraries.pyspark.function_kinds import SHADOWING
from lineage_widget.libraries.pyspark.functions import udf
from lineage_widget.libraries.pyspark.reader import Reader
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.schemas import construct_type
from lineage_widget.libraries.snowpark.dataframe import Frame
from lineage_widget.libraries.snowpark.functions import function
from lineage_widget.libraries.snowpark.warehouse import Warehouse

_PACKAGE = "snowflake.snowpark"
_FUNCTIONS = f"{_PACKAGE}.functions"
_VARIABLE = re.compile(r"\w*session\w*|sess|s", re.IGNORECASE)
#: They set a session up or tell of it.
HOUSEKEEPING = re.compile(
    r"(?:add|remove|clear|get)_\w+|use_(?:warehouse|role|secondary_roles)|\w+_query_tag|query_history|close|commit"
    r"|rollback|begin_transaction|cancel_all|replicate_local_environment"
)
_PARTS = words("builder file udf sproc")


class SnowSession(Model):
    warehouse: Warehouse
    #: One of `_PARTS`, or empty for the session itself.
    part: str = ""

    def frame(self, rows: Relation) -> Frame:
        return Frame(rows, warehouse=self.warehouse)

    def attribute(self, name: str) -> Value:
        if name == "read":
            return _Reader(self, Reader(self.warehouse.session, {}))
        return SnowSession(self.warehouse, name) if name in _PARTS else Method(self, name)

    def method(self, name: str, call: Call) -> Value:
        warehouse, session, first = self.warehouse, self.warehouse.session, call.first
        match self.part, name:
            case "builder", "configs" | "config":
                given = (
                    first if isinstance(first, dict) else {first: call.get(1, "value")} if type(first) is str else {}
                )
                warehouse.use(given.get("database"), given.get("schema"))
                return self
            case "builder", _:
                return SnowSession(warehouse) if name in ("create", "getOrCreate") else self
            case "udf", "register":
                return udf(session, Call([call.get(0, "func")]))
            case "sproc", "register":
                return procedure(warehouse, call)
            case "file", "put" | "get":
                session.host.copy(Call(call.values()[:2]))
            case "", "table":
                rows = warehouse.read(first)
                is_stored = not warehouse.context.temp(warehouse.parts(first))
                return Frame(rows, warehouse=warehouse, table=warehouse.table(first) if is_stored else None)
            case "", "sql" | "call":
                text = session.texts.of(first)
                op = warehouse.queries.run(text if name == "sql" else f"CALL {text}()")
                why = "The rows of a statement are not known"
                return self.frame(Relation.of(session, session.steps.gap((), why, "session.sql") if op is None else op))
            case "", "create_dataframe" | "createDataFrame":
                return self.frame(create_frame(session, call.get(0, "data"), call.get(1, "schema")).relation)
            case "", "write_pandas" | "write_arrow":
                return self._write(call)
            case "", "range":
                return self.frame(Relation.of_constants(session, ["id"]))
            case "", "use_database" | "use_schema":
                warehouse.use(*((first, None) if name == "use_database" else (None, first)))
            case "", "table_function" | "generator" | "flatten":
                why = f"The rows of {name!r} are not understood"
                return self.frame(Relation.of(session, session.steps.gap((), why, f"session.{name}")))
            case _ if not HOUSEKEEPING.fullmatch(name):
                report_call(session, Callee("snowflake", name), call)
        return Unknown(name)

    def _write(self, call: Call) -> Frame:
        session, given = self.warehouse.session, call.kwargs
        rows = Relation.of(session, sheet_of(session, call.get(0, "df", "table")).frame().op)
        name = [given.get("database"), given.get("schema"), call.get(1, "table_name")]
        is_temporary = given.get("table_type") in ("temp", "temporary")
        self.warehouse.save(name, rows, "overwrite" if given.get("overwrite") else "append", is_temporary=is_temporary)
        return self.frame(self.warehouse.read(name))


class _Reader(Model):
    owner: SnowSession
    reader: Reader

    def method(self, name: str, call: Call) -> Value:
        if name == "table":
            return self.owner.method(name, call)
        result = self.reader if name == "with_metadata" else self.reader.method(name, call)
        if isinstance(result, Reader):
            return _Reader(self.owner, result)
        return (
            self.owner.frame(Relation.of(self.reader.session, result.ops[0])) if isinstance(result, Model) else result
        )


def procedure(warehouse: Warehouse, call: Call) -> Value:
    """A stored procedure gets the session first. One that the code never calls is run with unknown arguments."""
    session, body = warehouse.session, call.get(0, "func")
    if not isinstance(body, Function):
        return Native(lambda given: procedure(warehouse, given))

    def run(given: Call) -> Value:
        args = [value for value in given.args if not isinstance(value, SnowSession)]
        return session.invoke(body, SnowSession(warehouse), *args)

    def run_if_idle() -> None:
        if not body.was_called:
            run(Call())

    session.catalog.defer(run_if_idle)
    return Native(run)


class Snowpark(LibraryModel):
    @cached_property
    def _warehouse(self) -> Warehouse:
        return Warehouse(self.session)

    def exports(self, module: str, name: str) -> bool | None:
        return module == _FUNCTIONS and (name in SHADOWING or None)

    def value(self, path: str) -> Value:
        if path.endswith(".Session.builder"):
            return SnowSession(self._warehouse, "builder")
        return Window(self.session) if path.startswith(_PACKAGE) and path.endswith(".Window") else NOT_MODELLED

    def guess_member(self, owner: Unknown, name: str) -> Value:
        """Snowflake gives a handler its session. Code that imports Snowpark means that one, and not Spark's."""
        is_session = _VARIABLE.fullmatch(owner.label) and not owner.ops
        is_session = is_session and (name in ("create_dataframe", "write_pandas") or self._is_imported())
        return SnowSession(self._warehouse).attribute(name) if is_session else NOT_MODELLED

    def call(self, path: str, name: str, call: Call) -> Value:
        session, module = self.session, path.rpartition(".")[0]
        if name == "get_active_session":
            return SnowSession(self._warehouse)
        if module == f"{_PACKAGE}.types":
            return construct_type(name, call)
        if module != _FUNCTIONS and not (module == "*" and self._is_starred(name, call)):
            return NOT_MODELLED
        if name in ("udf", "pandas_udf"):
            return udf(session, Call([call.get(0, "func")]))
        return procedure(self._warehouse, call) if name == "sproc" else function(session, name, call)

    def _is_imported(self) -> bool:
        scopes = list(self.session.python.state.scope.chain())
        paths = [value.path for scope in scopes for value in scope.variables.values() if isinstance(value, Unknown)]
        paths += (module for scope in scopes for module in scope.starred)
        return any(path == "snowflake" or path.startswith(_PACKAGE) for path in paths)

    def _is_starred(self, name: str, call: Call) -> bool:
        scopes = self.session.python.state.scope.chain()
        is_of_frames = any(isinstance(leaf, Frame) for leaf in leaves(call.values()))
        return not is_of_frames and any(_FUNCTIONS in scope.starred for scope in scopes)
