"""The `spark` object, where DataFrames start: its SQL, catalog and settings."""

import re
from itertools import count
from typing import Any

from msgspec.structs import replace

from lineage_widget.languages.python.contents import is_known, leaves
from lineage_widget.languages.python.provenance import FIELDS, ops_in
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Method, Unknown, Value
from lineage_widget.libraries.core.session import LibraryObject, Session
from lineage_widget.libraries.core.steps import gap_cause
from lineage_widget.libraries.core.tables import Table
from lineage_widget.libraries.pyspark.columns import Column, compose, interleave, literal
from lineage_widget.libraries.pyspark.dataframe import DataFrame
from lineage_widget.libraries.pyspark.functions import udf
from lineage_widget.libraries.pyspark.reader import Reader
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.schemas import field_names, row_class
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.plan.expressions import Expr, Item, Ref, copies
from lineage_widget.plan.operators import Project

#: A parameter's marker in SQL. Texts are matched only to be passed over.
_MARKER = re.compile(r"'[^']*'|(?<![:\w]):(?P<name>\w+)|\?")


class Spark(LibraryObject):
    #: `builder`, `conf`, `catalog` or `udf`, or empty for the Spark session itself.
    part: str = ""

    def attribute(self, name: str) -> Value:
        if name in ("read", "readStream"):
            return Reader(self.session, {})
        if name in ("sql", "table", "createDataFrame"):
            return Method(self, name)
        if name in ("conf", "catalog", "udf", "builder"):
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
            case "catalog", _:
                return self._call_catalog(name, session.texts.of(call.first), call)
            case _, "sql":
                return DataFrame.of(session, self._run_sql(call))
            case _, "table":
                return DataFrame.of(session, session.catalog.read_table(call.first))
            case _, "createDataFrame":
                return _create_frame(session, call.get(0, "data"), call.get(1, "schema"))
            case _, "emptyDataFrame" | "range":
                return _create_frame(session, [], ["id"] if name == "range" else call.first)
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
        elif name in ("createTable", "createExternalTable") and (path := call.get(1, "path")):
            source = session.texts.of(call.get(2, "source", default="delta"))
            session.sql.run(f"CREATE TABLE {text} USING {source} LOCATION '{session.texts.of(path)}'")
        return NOT_MODELLED

    def _run_sql(self, call: Call) -> int | None:
        session, catalog, text = self.session, self.session.catalog, self._fill_arguments(call)
        if key := PartialText(strip_serial_numbers(text)).only_name:
            message = f"The SQL is known only when the code runs. Settle it with params={{{key!r}: ...}}."
            session.steps.warn("unresolved-parameter", message, key)
            return None
        frames = {key.lower(): value for key, value in call.kwargs.items() if isinstance(value, DataFrame)}
        hidden = {key: catalog.views[key] for key in frames if key in catalog.views}
        for key, frame in frames.items():  # They are views for this one statement.
            catalog.create_view(key, frame.relation.op)
        op = session.sql.run(text)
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


def _create_frame(session: Session, data: Value, schema: Value) -> DataFrame:
    """`createDataFrame`: constants, unless the rows were collected from somewhere."""
    names, steps = field_names(schema), session.steps
    if isinstance(data, Table):
        return DataFrame.of(session, (data.frame.rename_by_position(names) if names else data.frame).op)
    first = data[0] if isinstance(data, list | tuple) and data else None
    keys = first.attributes if isinstance(first, Instance) else first if isinstance(first, dict) else {}
    names = names or [key for key in keys if isinstance(key, str) and is_known(key) and FIELDS not in keys]
    ops, origin, rows = session.texts.ops_behind(data), session.texts.origin_behind(data), _listed_rows(data, names)
    if names and ops and (cells := _values_by_column(rows, names)):
        items = tuple(Item(name, _collected_column(session, values)) for name, values in cells.items())
        if any(ref.parts for item in items for ref in item.expr.refs):
            source = steps.gap((), gap_cause(origin)) if origin else None
            return DataFrame.of(session, session.builder.add(Project(source, items)))
    is_unseen = any(isinstance(value, Unknown) and value.path != "rdd" for value in (data, first))
    is_foreign = origin or (is_unseen and not ops)
    if ops or is_foreign or not names:
        frame = session.frame(steps.gap(ops, gap_cause(origin) if is_foreign else ""))
        op = frame.select(*copies(names)).op if names else frame.op
        return DataFrame(Relation.of(session, op), rows if origin and names and not ops else ())
    op = session.builder.add(Project(None, tuple(Item(name, Expr("", at=steps.here())) for name in names)))
    return DataFrame(Relation.of(session, op), rows)


def _values_by_column(rows: list[Instance], names: list[str]) -> dict[str, list[Value]]:
    """Each column's values, where every row is spelt out."""
    records = [row.attributes for row in rows]
    if not records or any(len(record) < len(names) for record in records):
        return {}
    if not all(name in record for record in records for name in names):  # A schema renames by position.
        records = [dict(zip(names, record.values(), strict=False)) for record in records]
    return {name: [record[name] for record in records] for name in names}


def _collected_column(session: Session, values: list[Value]) -> Expr:
    """A column of values, with the sources of those that were collected from rows."""
    cells = [literal(session, leaf) for leaf in leaves(values) if ops_in(leaf) or is_partial(leaf)]
    distinct = [*{(cell.expr.text, cell.expr.refs): cell for cell in cells if cell.expr.refs}.values()]
    lost = [ref.op for cell in distinct for ref in cell.expr.refs if not ref.parts and ref.op is not None]
    expr = compose(session, interleave(distinct, " | ")).expr
    if not lost:
        return expr
    gap = session.steps.gap(lost, "A value is computed in Python from collected rows")
    return replace(expr, refs=(*expr.refs, Ref((), "derived", "derived", gap)))


def _listed_rows(data: Value, names: list[str]) -> list[Instance]:
    """The rows that the code spells out, as it does for a table of settings to loop over."""
    kind, rows = row_class(names), []
    for row in data if isinstance(data, list | tuple) else ():
        values = row.attributes if isinstance(row, Instance) else row
        if not isinstance(values, dict | list | tuple) or (isinstance(values, dict) and FIELDS in values):
            return []
        rows.append(Instance(dict(values if isinstance(values, dict) else zip(names, values, strict=False)), kind))
    return rows
