"""Which model answers for each name that the code uses and does not define."""

import builtins
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from lineage_widget.languages.python.interpreter import Interpreter
from lineage_widget.languages.python.standard import Standard
from lineage_widget.languages.python.values import (
    ROWS,
    Call,
    Function,
    Instance,
    Method,
    Unknown,
    Value,
    are_rows,
    column_of,
    leaves,
    ops_in,
    shared_column,
    unknown_from,
)
from lineage_widget.languages.sql.context import Locals, either
from lineage_widget.libraries import pandas as analysts
from lineage_widget.libraries.notebook_utilities import Environment, Host
from lineage_widget.libraries.origins import library_behind
from lineage_widget.libraries.outside import note_sql, note_unknown_writer, of_rows, outside_call
from lineage_widget.libraries.pandas import Connection, DuckDB, Table
from lineage_widget.libraries.pyspark import functions
from lineage_widget.libraries.pyspark.columns import Column, Window, compose, listed
from lineage_widget.libraries.pyspark.delta import delta_table
from lineage_widget.libraries.pyspark.entry import Spark
from lineage_widget.libraries.pyspark.frames import Frame, as_frame
from lineage_widget.libraries.pyspark.methods import frame_method, is_method
from lineage_widget.libraries.pyspark.pipelines import Pipeline
from lineage_widget.libraries.pyspark.schemas import type_named
from lineage_widget.libraries.session import Session, untraced
from lineage_widget.plan.operators import Union
from lineage_widget.readers.notebooks.code import Surroundings
from lineage_widget.secrets.names import holds_secrets

_FUNCTIONS = "pyspark.sql.functions"
#: What these names mean where the import is the host's, or stands in a file that is not at hand.
_USUAL = {
    "spark": "spark", "sqlContext": "spark", "dbutils": "utilities", "mssparkutils": "utilities",
    "notebookutils": "utilities", "display": "display", "getArgument": "utilities.widgets.get", "dlt": "dlt",
    "table": "spark.table", "sql": "spark.sql", "F": _FUNCTIONS, "pd": "pandas", "pl": "polars", "os": "os",
    "json": "json", "Window": "pyspark.sql.Window", "DeltaTable": "delta.DeltaTable", "sc": "sc",
    "SparkSession": "pyspark.sql.SparkSession", "Row": "pyspark.sql.Row", "DataFrame": "pyspark.sql.DataFrame",
}  # fmt: skip
_UTILITIES = re.compile(r"^(?:(?:notebookutils\.)?mssparkutils|notebookutils|(?:.*\.)?DBUtils\(\)|.*\.dbutils)(?=\.|$)")
_SESSION = re.compile(
    r"(?:.*\.)?(?:SparkSession|DatabricksSession|SQLContext|HiveContext)(?:\.builder)?|.*runtime\.spark|spark"
)
_SESSION_LABEL = re.compile(r"_?(?:get_)?spark(?:_?session)?|session|ss", re.IGNORECASE)
_FRAME_LIBRARIES = re.compile(
    r"(?:pandas|polars|pyspark\.pandas|databricks\.koalas|geopandas|dask|modin|deltalake|pyarrow)\b"
)
_SESSION_MEMBERS = ("sql", "read", "readStream", "table", "createDataFrame", "conf")
_WRITER_METHODS = (
    "mode", "format", "option", "options", "saveAsTable", "parquet", "csv", "json", "save", "insertInto", "partitionBy",
    "outputMode", "foreachBatch", "trigger", "toTable",
)  # fmt: skip
_MODELLED = ("pyspark.", "builtins.", "pandas", "polars", "os.", "dataclasses")
_TEXT_METHODS = ("lower", "upper", "strip", "rstrip", "lstrip", "replace")
#: Given collected rows, they give some of those rows.
_PICKING = re.compile(
    r"builtins\.(?:sorted|reversed|list|tuple|set|frozenset|iter|next|min|max)|random\.(?:choices?|sample)"
    r"|itertools\.(?:islice|takewhile|dropwhile|filterfalse|compress|cycle|batched)|heapq\.n(?:larg|small)est"
    r"|collections\.deque"
)
_ROW_METHODS = ("asDict", "copy", "pop")
_STARRED_TYPES = re.compile(r"\w+Type|StructField")


class Libraries:
    def __init__(self, session: Session, project: Surroundings, module: Callable[[str, int], Instance | None]) -> None:
        self.session = session
        self.module = module
        session.frame_method = frame_method
        self.python = python = Interpreter(self, session.texts)
        self.host = Host(session, project, lambda: python.stack[-1].place.file, self._on_default)
        self.pipeline = Pipeline(session)
        self.standard = Standard(
            python, self.host.open, self.host.parameter, lambda pattern: [*project.files(pattern, self.host.beside())]
        )
        #: The names that the notebook's own code used without defining them.
        self.missing: set[str] = set()
        self._duckdb: DuckDB | None = None

    def _on_default(self) -> None:
        self.python.defaults_used += 1

    def save(self) -> object:
        return self.session.context.locals.copy()

    def restore(self, saved: Locals) -> None:
        self.session.context.locals = saved.copy()

    def join(self, outcomes: Sequence[Any]) -> None:
        is_alike = all(outcome == outcomes[0] for outcome in outcomes)
        self.session.context.locals = outcomes[0] if is_alike else either(outcomes, self.session.builder)

    def blend(self, values: Sequence[Value], forced: bool) -> Value | None:
        session = self.session
        frames = [one for one in values if isinstance(one, Frame)]
        if frames and (forced or (len(frames) == len(values) and _are_related(frames))):
            op = session.add(Union(tuple(one.op for one in frames), by_name=True))
            return replace(frames[0].then(op, *frames[1:]), parents=(frames[0],))
        tables = [one for one in values if isinstance(one, Table)]
        if tables and forced:
            return tables[0].changed(tables)
        columns = [one for one in values if isinstance(one, Column)]
        if columns and forced:
            return replace(compose(session, listed(columns, " | ")), names=columns[0].names)
        return None

    def progress(self) -> int:
        return self.session.progress()

    def give_up(self, function: Function) -> None:
        self.session.cut_off(
            f"{function.name}() in {function.place.file} goes through much code without coming to any data, so it is "
            "not followed to its end. Its result is unknown, and what it does later is missing."
        )

    def labelled(self, name: Value, value: Value) -> None:
        if isinstance(name, str) and holds_secrets(name):
            self.session.builder.note_variable(name, value)

    def undefined(self, name: str, starred: Sequence[str]) -> Value:
        has_functions = _FUNCTIONS in starred
        if name == "__file__":
            return self.host.beside()
        if hasattr(builtins, name) and not (has_functions and name in functions.SHADOWING):
            return Unknown(name, f"builtins.{name}", is_named=True)
        if name in _USUAL:
            return self._reached(Unknown(name, _USUAL[name], is_named=True))
        if _STARRED_TYPES.fullmatch(name):
            return Unknown(name, f"pyspark.sql.types.{name}")
        if name in functions.COMMON or (has_functions and name in functions.SHADOWING | functions.CAMEL_CASE):
            return Unknown(name, f"{_FUNCTIONS}.{name}", is_named=True)
        if name.lower() in self.session.texts.params:
            return self.session.texts.params[name.lower()]
        if self.session.is_own:
            self.missing.add(name)
        # It may be one of Spark's functions, which shows when it is called.
        return Unknown(name, f"*.{name}" if has_functions else "", is_named=True, origin=name)

    def _reached(self, value: Unknown) -> Value:
        """The model for something that an import leads to."""
        path = value.path
        if _SESSION.fullmatch(path):
            return Spark(self.host, "builder" if path.endswith("builder") else "")
        if path.startswith("pyspark.") and path.endswith(".Window"):
            return Window(self.session)
        if path.endswith("utils.runtime.context") or path == "utilities.runtime.context":
            return self.host.runtime()
        if path == "typing.TYPE_CHECKING":
            return False
        if path == "os.environ":
            return Environment(self.host)
        if path == "sys.argv" and path in self.session.setup.arguments:
            return [self.host.beside(), *self.session.setup.arguments[path]]
        if path in ("spark.sql", "spark.table"):
            return Method(Spark(self.host), path[6:])
        return value

    def member(self, value: Unknown, name: str) -> Value:
        """What an unknown value is can often be told from what is asked of it."""
        session, path = self.session, value.path
        if (writer := of_rows(self.host, value, name)) is not None:
            return writer
        if path.startswith("pyspark.ml") or not path.startswith(_MODELLED):
            if path == "spark" or (name in _SESSION_MEMBERS and _SESSION_LABEL.fullmatch(value.label)):
                return Spark(self.host).attribute(name)
            owner, _, last = path.rpartition(".")
            if last in ("write", "writeStream") and name in _WRITER_METHODS:
                return Method(as_frame(session, replace(value, path=owner)).attribute(last), name)
            if is_method(name, is_sure=bool(value.ops)):
                return Method(as_frame(session, value), name)
            is_frame = value.ops or name in ("to_sql", "to_parquet") or (value.origin and name.startswith("to_"))
            if is_frame and analysts.WRITES.fullmatch(name):
                op = session.gathered(value)
                return Method(Table(session, session.gap((), untraced("")) if op is None else op), name)
            if name in _TEXT_METHODS and value.is_named and not value.ops:
                return Method(session.texts.of(value), name)
        path = f"{path}.{name}"[-200:]
        # An import tells the library, and anything that is made from there on hands it down.
        origin = value.origin or ("" if "()" in path else library_behind(path))
        return self._reached(Unknown(name, path, value.ops, column=column_of(value, name), origin=origin))

    def call(self, function: Unknown, call: Call) -> Value:
        result = self._modelled(_UTILITIES.sub("utilities", function.path), call)
        if result is not NotImplemented:
            return result
        values = list(leaves(call.values()))
        name = function.path.rpartition(".")[2] or function.label
        if any(isinstance(one, Column) for one in values) and not any(isinstance(one, Frame) for one in values):
            return functions.applied(self.session, name, call)
        note_unknown_writer(self.session, name, call)
        note_sql(self.host, function, call)
        if function.ops and function.column == function.label == name:  # A method of a row, or of a list of them.
            row = replace(function, path="", column=ROWS)
            if name == "get" or (name == "pop" and isinstance(call.get(0), str)):
                return self.python.subscript(row, call.get(0))
            if name in _ROW_METHODS:
                return row
        if name == "get" and isinstance(key := call.get(0), str):
            default = call.get(1)
            return (
                self.host.parameter(key, default)
                if default and isinstance(default, str) and not function.ops
                else Unknown(key, ops=function.ops, origin=function.origin)
            )
        given = [] if name in ("len", "print", "isinstance", "type") else [function, values]
        ops, origin = ops_in(given), self.session.texts.origin_behind(given)
        # A method of a collected value keeps its column. One of a whole row only looks like a column.
        is_of_row = function.ops and function.column == function.label
        column = shared_column([function, *values]) if ops and not is_of_row else ""
        if _PICKING.fullmatch(function.path) and are_rows(values):
            column = ROWS
        label = unknown_from(*values).label if function.path.startswith("builtins.") else function.label
        return Unknown(label, f"{function.path or function.label}()"[-200:], ops, column=column, origin=origin)

    def _modelled(self, path: str, call: Call) -> Value:
        session, first = self.session, call.get(0)
        module, _, name = path.rpartition(".")
        if module == _FUNCTIONS or (
            module == "*" and name.islower() and not any(isinstance(one, Frame) for one in leaves(call.values()))
        ):
            return functions.function(session, name, call)
        if module in ("dlt", "pyspark.pipelines", "fmlv", "databricks.dlt"):
            return self.pipeline.method(name, call)
        if module.startswith("pyspark.sql") and module.endswith(".DataFrame"):
            return as_frame(session, first).method(name, Call(call.args[1:], call.kwargs))
        if module == "pyspark.sql.types" or name == "Row":
            return Instance(dict(call.kwargs)) if name == "Row" and call.kwargs else type_named(name, call)
        if path.startswith("delta.") and module.endswith("DeltaTable"):
            return delta_table(session, name, call)
        if path.startswith("utilities."):
            if name == "connect_to_artifact":
                return Connection(session, f"sqlserver;database={session.texts.of(first)}")
            return self.host.utility(path.removeprefix("utilities."), call)
        if path == "display" or path.endswith(".display"):
            for op in ops_in(first):
                session.show(op)
            return None
        if module == "duckdb":
            self._duckdb = self._duckdb or DuckDB(session, self._variable, session.new_script("duckdb"))
            return self._duckdb.method(name, call)
        if module in ("pyspark.pandas", "databricks.koalas") and name in ("read_table", "sql"):
            rows = Spark(self.host).method("sql" if name == "sql" else "table", call)
            return Table(session, rows.op)
        if _FRAME_LIBRARIES.match(path):
            return analysts.frame_function(session, name, call)
        if path.startswith("builtins.") and name in ("min", "max", "sum", "round", "abs") and isinstance(first, Column):
            return functions.function(session, name, call)
        if path.startswith("mlflow.") and name == "spark_udf":
            return functions.udf(session, Call([Unknown("model")]))
        result = outside_call(self.host, path, call)
        return self.standard.call(path, call) if result is NotImplemented else result

    def _variable(self, name: str) -> Value:
        return next((scope.variables[name] for scope in self.python.scope.chain() if name in scope.variables), None)


def _are_related(frames: Sequence[Frame]) -> bool:
    """Whether they come from the same reads, or one from those and more."""
    roots = sorted((one.roots or frozenset(one.ops) for one in frames), key=len)
    return all(roots[0] <= other for other in roots)
