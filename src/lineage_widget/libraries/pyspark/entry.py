"""The `spark` object, where DataFrames start: its SQL, catalog and settings."""

import re
from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import replace as changed

from lineage_widget.languages.python.texts import unnumbered
from lineage_widget.languages.python.values import (
    FIELDS,
    Call,
    Class,
    Instance,
    Method,
    Model,
    Unknown,
    Value,
    is_known,
    is_partial,
    leaves,
    ops_in,
)
from lineage_widget.libraries.notebook_utilities import Host
from lineage_widget.libraries.pandas import Table
from lineage_widget.libraries.pyspark.columns import Column, compose, listed, literal
from lineage_widget.libraries.pyspark.frames import Frame
from lineage_widget.libraries.pyspark.functions import udf
from lineage_widget.libraries.pyspark.schemas import fields_of
from lineage_widget.libraries.pyspark.storage import Reader
from lineage_widget.libraries.session import Session, untraced
from lineage_widget.plan.expressions import Expr, Item, Ref, copies
from lineage_widget.plan.operators import Alias, Project

#: Texts are matched only to be passed over.
_MARKER = re.compile(r"'[^']*'|(?<![:\w]):(?P<name>\w+)|\?")


@dataclass(frozen=True, eq=False)
class Spark(Model):
    """The session, with its builder, settings and catalog."""

    host: Host = field(repr=False)
    #: `conf`, `catalog` or `udf`.
    part: str = ""

    def attribute(self, name: str) -> Value:
        if name in ("read", "readStream"):
            return Reader(self.host.session)
        if name in ("sql", "table", "createDataFrame"):
            return Method(self, name)
        if name in ("conf", "catalog", "udf", "builder"):
            return Spark(self.host, name)
        return self if name == "spark_session" else Unknown(name, "sc" if name == "sparkContext" else "")

    def method(self, name: str, call: Call) -> Value:
        host, session, first = self.host, self.host.session, next(iter(call.values()), None)
        if self.part == "conf":
            key = session.texts.of(first)
            if name == "set":
                host.set(first, call.get(1, "value"))
            if name == "get" and key.lower() in ("trident.lakehouse.id", "trident.lakehouse.name"):
                return session.setup.lakehouse or host.parameter(key)
            return host.parameter(key, call.get(1, "default")) if name == "get" else None
        if self.part == "udf":
            return udf(session, Call(call.args[1:], call.kwargs))
        if self.part == "catalog":
            return self._catalog(name, session.texts.of(first), call)
        if name == "sql":
            return self._sql(call)
        if name == "table":
            return Frame(session, session.read_table(first))
        if name == "createDataFrame":
            return _created(session, call.get(0, "data"), call.get(1, "schema"))
        if name == "emptyDataFrame":
            return _created(session, [], first)
        if name == "range":
            return _created(session, [], ["id"])
        if self.part == "builder" or name in ("getOrCreate", "getActiveSession", "active", "newSession", "__call__"):
            return Spark(host) if name in ("getOrCreate", "create") or not self.part else self
        return NotImplemented

    def _catalog(self, name: str, text: str, call: Call) -> Value:
        session = self.host.session
        if name in ("setCurrentCatalog", "setCurrentDatabase"):
            session.sql(f"USE {'CATALOG' if name.endswith('Catalog') else 'SCHEMA'} {text}")
        elif name in ("currentCatalog", "currentDatabase"):
            return (session.context.catalog if name.endswith("Catalog") else session.context.schema) or NotImplemented
        elif name in ("createTable", "createExternalTable") and (path := call.get(1, "path")):
            source = session.texts.of(call.get(2, "source", default="delta"))
            session.sql(f"CREATE TABLE {text} USING {source} LOCATION '{session.texts.of(path)}'")
        return NotImplemented

    def _sql(self, call: Call) -> Value:
        session = self.host.session
        text, given = session.texts.of(call.get(0, "sqlQuery")), call.get(1, "args")
        temps = session.context.locals.temps
        frames = {key.lower(): value for key, value in call.kwargs.items() if isinstance(value, Frame)}
        hidden = {key: temps[key] for key in frames if key in temps}

        def field(found: re.Match[str]) -> str:
            if (key := found[1]) not in call.kwargs:
                return found[0]
            value = call.kwargs[key]
            if isinstance(value, Column):
                return value.expr.text
            return key if isinstance(value, Frame) else quoted(value) if isinstance(value, str) else shown(value)

        def shown(value: Value) -> str:
            session.step(len(text := session.texts.of(value)) // 200)
            return text

        def quoted(value: Value) -> str:
            return "'" + shown(value).replace("'", "") + "'"

        def marker(found: re.Match[str]) -> str:
            key = found["name"] or (next(positions) if found[0] == "?" else None)
            return quoted(values[key]) if key in values else found[0]

        positions = count()
        values: dict[Value, Value] = (
            given if isinstance(given, dict) else dict(enumerate(given)) if isinstance(given, list) else {}
        )
        text = re.sub(r"\{(\w+)\}", field, text) if call.kwargs else text
        text = _MARKER.sub(marker, text) if values else text
        if re.fullmatch(r"\s*\$\{[^}]*\}\s*", text):
            key = unnumbered(text.strip())[2:-1]
            message = f"The SQL is known only when the code runs. Settle it with params={{{key!r}: ...}}."
            session.warn("unresolved-parameter", message)
            return Frame(session, session.gap(()))
        for key, frame in frames.items():  # They are views for this one statement.
            session.hold(key, frame.op)
        op = session.sql(text)
        temps = session.context.locals.temps
        for key in frames:
            temps.pop(key, None)
        temps.update(hidden)
        return Frame(session, session.gap(()) if op is None else op)


def _created(session: Session, data: Value, schema: Value) -> Frame:
    """`createDataFrame`: constants, unless the rows were collected from somewhere."""
    names = tuple(one.name for one in fields_of(schema))
    if isinstance(data, Table):
        return Frame(session, session.add(Alias(data.op, (), names)) if names else data.op)
    first = data[0] if isinstance(data, list | tuple) and data else None
    keys = first.attributes if isinstance(first, Instance) else first if isinstance(first, dict) else {}
    names = names or tuple(key for key in keys if isinstance(key, str) and is_known(key) and FIELDS not in keys)
    ops, origin = session.texts.ops_behind(data), session.texts.origin_behind(data)
    if names and ops and (cells := _cells(data, names)):
        items = tuple(Item(name, _collected(session, values)) for name, values in cells.items())
        if any(ref.parts for item in items for ref in item.expr.refs):
            return Frame(session, session.add(Project(session.gap((), untraced(origin)) if origin else None, items)))
    is_foreign = origin or (not ops and any(isinstance(one, Unknown) and one.path != "rdd" for one in (data, first)))
    if ops or is_foreign or not names:
        gap = session.gap(ops, untraced(origin) if is_foreign else "")
        rows = session.add(Project(gap, copies(names))) if names else gap
        return Frame(session, rows, rows=_rows(data, names) if origin and names and not ops else None)
    op = session.add(Project(None, tuple(Item(name, Expr("", at=session.here())) for name in names)))
    return Frame(session, op, rows=_rows(data, names))


def _cells(data: Value, names: tuple[str, ...]) -> dict[str, list[Value]] | None:
    """Each column's values, where every row is spelt out."""
    rows = _rows(data, names)
    if not rows or any(len(row.attributes) < len(names) for row in rows):
        return None
    if not all(name in row.attributes for row in rows for name in names):  # A schema renames by position.
        rows = tuple(Instance(dict(zip(names, row.attributes.values(), strict=False))) for row in rows)
    return {name: [row.attributes[name] for row in rows] for name in names}


def _collected(session: Session, values: list[Value]) -> Expr:
    """A column of values, with the sources of those that were collected from rows."""
    columns = [literal(session, one) for one in leaves(values) if ops_in(one) or is_partial(one)]
    distinct = {(one.expr.text, one.expr.refs): one for one in columns if one.expr.refs}
    lost = [ref.op for one in distinct.values() for ref in one.expr.refs if not ref.parts and ref.op is not None]
    expr = compose(session, listed([*distinct.values()], " | ")).expr
    if not lost:
        return expr
    gap = session.gap(lost, "A value is computed in Python from collected rows")
    return changed(expr, refs=(*expr.refs, Ref((), "derived", "derived", gap)))


def _rows(data: Value, names: tuple[str, ...]) -> tuple[Instance, ...] | None:
    """A table of settings that the code lists, to loop over it."""
    if not isinstance(data, list | tuple):
        return None
    kind, rows = Class("Row", [], {}, list(names)), []
    for row in data:
        values = row.attributes if isinstance(row, Instance) else row
        if not isinstance(values, dict | list | tuple) or (isinstance(values, dict) and FIELDS in values):
            return None
        rows.append(Instance(dict(values if isinstance(values, dict) else zip(names, values, strict=False)), kind))
    return tuple(rows)
