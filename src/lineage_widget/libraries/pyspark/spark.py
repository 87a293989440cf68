"""The `spark` object, where DataFrames start: its SQL, catalog and settings."""

import re
from itertools import count
from typing import Any

from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Method, Unknown, Value
from lineage_widget.libraries.core.session import LibraryObject
from lineage_widget.libraries.pyspark.columns import Column
from lineage_widget.libraries.pyspark.creation import create_frame
from lineage_widget.libraries.pyspark.dataframe import DataFrame
from lineage_widget.libraries.pyspark.functions import udf
from lineage_widget.libraries.pyspark.reader import Reader
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.schemas import field_names
from lineage_widget.model.gaps import Setting
from lineage_widget.model.partial_text import PartialText

#: A parameter's marker in SQL. Texts are matched only to be passed over.
_MARKER = re.compile(r"'[^']*'|(?<![:\w]):(?P<name>\w+)|\?")
_ABOUT_THE_CATALOG = re.compile(r"\s*(?:SHOW|DESC|DESCRIBE|EXPLAIN|LIST)\s", re.IGNORECASE)


class Spark(LibraryObject):
    #: `builder`, `conf`, `catalog`, `udf` or `tvf`, or empty for the Spark session itself.
    part: str = ""

    def attribute(self, name: str) -> Value:
        if name in ("read", "readStream"):
            return Reader(self.session, {})
        if name in ("sql", "table", "createDataFrame"):
            return Method(self, name)
        if name in ("conf", "catalog", "udf", "tvf", "builder"):
            return Spark(self.session, name)
        return self if name == "spark_session" else Unknown(name, "sc" if name == "sparkContext" else "")

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        match self.part, name:
            case "conf", "get":
                key = session.texts.of(call.first)
                if key.lower() in ("trident.lakehouse.id", "trident.lakehouse.name"):
                    return session.setup.default_store or session.host.parameter(key)
                return session.host.parameter(key, call.get(1, "default"))
            case "conf", _:
                if name == "set":
                    session.host.set_parameter(call.first, call.get(1, "value"))
                return None
            case "udf", _:
                return udf(session, call.without_first())
            case "tvf", _:
                why = f"The table function {name!r} is not understood"
                return DataFrame.of(session, session.steps.gap((), why, f"tvf.{name}"))
            case "catalog", _:
                return self._call_catalog(name, session.texts.of(call.first), call)
            case _, "sql":
                if (op := self._run_sql(call)) is None:
                    op = session.steps.gap((), "The rows of a statement are not known", "spark.sql")
                return DataFrame.of(session, op)
            case _, "table":
                return DataFrame.of(session, session.catalog.read_table(call.first))
            case _, "createDataFrame":
                return create_frame(session, call.get(0, "data"), call.get(1, "schema"))
            case _, "emptyDataFrame" | "range":
                return DataFrame(Relation.of_constants(session, ["id"] if name == "range" else field_names(call.first)))
            case "", "getOrCreate" | "getActiveSession" | "active" | "newSession" | "__call__":
                return self
            case "builder", _:
                return Spark(session) if name in ("getOrCreate", "create") else self
        return NOT_MODELLED

    def _call_catalog(self, name: str, text: str, call: Call) -> Value:
        session, context = self.session, self.session.catalog.context
        if name in ("setCurrentCatalog", "setCurrentDatabase"):
            session.sql.run(f"USE {'CATALOG' if name.endswith('Catalog') else 'SCHEMA'} {text}")
        elif name in ("currentCatalog", "currentDatabase"):
            return (context.catalog if name.endswith("Catalog") else context.schema) or NOT_MODELLED
        elif name in ("dropTempView", "dropGlobalTempView"):
            session.catalog.views.pop(text.lower(), None)
        elif name in ("createTable", "createExternalTable") and (path := call.get(1, "path")):
            source = session.texts.of(call.get(2, "source", default="delta"))
            session.sql.run(f"CREATE TABLE {text} USING {source} LOCATION '{session.texts.of(path)}'")
        return NOT_MODELLED

    def _run_sql(self, call: Call) -> int | None:
        session, catalog, text = self.session, self.session.catalog, self._fill_arguments(call)
        if key := PartialText(strip_serial_numbers(text)).only_name:
            message = f"The SQL is known only when the code runs. Settle it with params={{{key!r}: ...}}."
            session.steps.warn("unresolved-parameter", message, key, setting=Setting("params", key))
            return None
        frames = {key.lower(): value for key, value in call.kwargs.items() if isinstance(value, DataFrame)}
        hidden = {key: catalog.views[key] for key in frames if key in catalog.views}
        for key, frame in frames.items():  # They are views for this one statement.
            catalog.create_view(key, frame.relation.op)
        op = session.sql.run(text)
        if op is None and _ABOUT_THE_CATALOG.match(text):
            op = Relation.of_constants(session).op
        for key in frames:
            catalog.views.pop(key, None)
        catalog.views.update(hidden)
        return op

    def _fill_arguments(self, call: Call) -> str:
        """The text of `spark.sql`, with the values for its `{field}`, `:name` and `?`."""
        session, given, positions = self.session, call.get(1, "args"), count()
        values = dict(enumerate(given)) if isinstance(given, list) else given if isinstance(given, dict) else {}

        def as_sql(value: Value, is_quoted: bool) -> str:
            session.limits.spend(len(text := session.texts.of(value)) // 200)
            return "'" + text.replace("'", "") + "'" if is_quoted else text

        def fill_field(found: re.Match[str]) -> str:
            if (key := found[1]) not in call.kwargs:
                return found[0]
            if isinstance(value := call.kwargs[key], Column):
                return value.expr.text
            return key if isinstance(value, DataFrame) else as_sql(value, isinstance(value, str))

        def fill_marker(found: re.Match[str]) -> str:
            key: Any = found["name"] or (next(positions) if found[0] == "?" else None)
            return as_sql(values[key], True) if key in values else found[0]

        text = session.texts.of(call.get(0, "sqlQuery"))
        text = re.sub(r"\{(\w+)\}", fill_field, text) if call.kwargs else text
        return _MARKER.sub(fill_marker, text) if values else text
