"""AWS Glue. A DynamicFrame is a Spark DataFrame with other verbs, and the Data Catalog's tables are Spark's."""

import re

from lineage_widget.languages.python.contents import is_known, known_texts, leaves
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Model, Unknown, Value
from lineage_widget.libraries.core.connections import Database
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject, Session
from lineage_widget.libraries.core.tables import Table
from lineage_widget.libraries.harmless import is_harmless
from lineage_widget.libraries.outside_calls import Callee, report_call
from lineage_widget.model.names import Name
from lineage_widget.plan.expressions import Expr, Item, Ref, copies
from lineage_widget.plan.frame import Frame

_SPARK_FRAME = "pyspark.sql.DataFrame"
#: The verbs that leave each value in its column.
_KEEPING = ("repartition", "coalesce", "drop_null_fields", "spigot")
_ENDS = re.compile(r"(create|write)_(?:dynamic|data)_frame[._]from_(catalog|options|jdbc_conf)$")
_TRANSFORM = re.compile(r"(?:.*\.)?([A-Z]\w+)(?:\(\))?\.apply")
_TRANSFORMS = ("ApplyMapping SelectFields DropFields RenameField Join Filter Map ResolveChoice DropNullFields Unbox "
    "Relationalize SelectFromCollection SplitFields SplitRows Spigot UnnestFrame")  # fmt: skip


class DynamicFrame(LibraryObject):
    frame: Frame

    @classmethod
    def of(cls, session: Session, value: Value) -> "DynamicFrame":
        ops = ops_in(value)
        if isinstance(value, Model) and len(ops) == 1:
            return cls(session, session.frame(ops[0]))
        why = "A DynamicFrame of Glue comes from a value that is not followed"
        return cls(session, session.frame(session.steps.gap(ops, why, "awsglue.DynamicFrame")))

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.frame.op,)

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        if name == "toDF":
            return session.call_library(_SPARK_FRAME, Table.of(session, self.frame.op))
        if name in ("count", "schema") or is_harmless("", name):
            return Unknown(name)
        if name == "write":
            return _write(session, self, "options", call)
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
        if frame := self._transform(name, call):
            return DynamicFrame(session, frame)
        why = f"Glue's {name} is not followed"
        return DynamicFrame(session, session.frame(session.steps.gap(ops_in([self, *call.values()]), why, name)))

    def _transform(self, name: str, call: Call) -> Frame | None:
        frame, names = self.frame, known_texts(call.get(0, "paths"))
        is_flat = bool(names) and not any("." in own or "`" in own for own in names)
        if name in _KEEPING or (name == "resolve_choice" and not re.search("make_|match_", str(call.values()))):
            return frame
        if name == "apply_mapping" and isinstance(rows := call.get(0, "mappings"), list) and is_known(rows):
            pairs = [(str(row[0]), str(row[len(row) // 2])) for row in rows if isinstance(row, tuple | list) and row]
            return frame.select(*(Item(new.strip("`"), self._column(old)) for old, new in pairs)) if pairs else None
        if name in ("select_fields", "drop_fields") and is_flat:
            return frame.select(*copies(names)) if name == "select_fields" else frame.drop(*names)
        if name == "rename_field":
            pair = known_texts([call.get(0, "oldName", "old_name"), call.get(1, "newName", "new_name")])
            return frame.rename([(pair[0].strip("`"), pair[1].strip("`"))]) if pair else None
        if name == "join" and isinstance(other := call.get(2, "frame2"), DynamicFrame):
            sides = (frame, call.get(0, "paths1", "keys1")), (other.frame, call.get(1, "paths2", "keys2"))
            refs = [Ref((key,), "derived", "derived", own.op) for own, keys in sides for key in known_texts(keys)]
            on = Expr(" = ".join(ref.parts[0] for ref in refs), tuple(refs), self.session.steps.here())
            return frame.join(other.frame, on=on) if all(known_texts(keys) for _, keys in sides) else None
        return None

    def _column(self, path: str) -> Expr:
        parts = (path.strip("`"),) if "`" in path else tuple(path.split("."))
        return Expr(path, (Ref(parts),), self.session.steps.here())


class Context(LibraryObject):
    """`GlueContext`, or one of its readers and writers."""

    path: str = ""

    def attribute(self, name: str) -> Value:
        if name in ("spark_session", "sparkSession"):
            return self.session.python.calls.attribute(Unknown(path="pyspark.sql"), "SparkSession")
        return Context(self.session, name)

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        if found := _ENDS.search(path := f"{self.path}.{name}"):
            if found[1] == "write":
                return _write(session, call.get(0, "frame", "frame_or_dfc"), found[2], call.without_first())
            if (rows := _read(session, found[2], call)) is not None:
                return rows.method("toDF", call) if "data_frame" in path else rows
        elif name == "getSink":
            return Sink(session, call)
        elif name in ("sql", "table", "createDataFrame"):
            return session.invoke(session.python.calls.method(self.attribute("spark_session"), name), *call.args)
        return session.python.calls.call(Unknown(name, f"awsglue.GlueContext().{name}", origin="awsglue"), call)


class Sink(LibraryObject):
    settings: Call
    table: Name | None = None

    def method(self, name: str, call: Call) -> Value:
        session, given = self.session, self.settings
        if name == "setCatalogInfo":
            self.table = _catalog_table(session, call.get(0, "catalogDatabase"), call.get(1, "catalogTableName"))
        elif name in ("writeFrame", "write", "writeDataFrame"):
            if self.table:
                session.steps.write("insert", DynamicFrame.of(session, call.first).frame.op, self.table)
            _write(session, call.first, "options", Call([given.get(0, "connection_type"), dict(given.kwargs)]))
        return None


class Glue(LibraryModel):
    def exports(self, module: str, name: str) -> bool | None:
        return module == "awsglue.transforms" and name in _TRANSFORMS.split()

    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name == "GlueContext":
            return Context(session)
        if name == "Job":
            return Instance({})
        if name == "getResolvedOptions":
            return {key: session.host.parameter(key) for key in known_texts(call.get(1, "options"))}
        if name == "fromDF":
            return DynamicFrame.of(session, call.get(0, "dataframe"))
        if (found := _TRANSFORM.fullmatch(path)) and found[1] in _TRANSFORMS.split():
            rows, rest = DynamicFrame.of(session, call.get(0, "frame", "frame1", "dfc")), call.without_first()
            if found[1] == "Join":
                rest = Call([call.get(2, "keys1"), call.get(3, "keys2"), call.get(1, "frame2")])
            return rows.method(found[1], rest)
        return NOT_MODELLED


def _catalog_table(session: Session, database: Value, table: Value) -> Name:
    return session.catalog.table(".".join(session.texts.of(own or Unknown("table")) for own in (database, table)))


def _places(session: Session, source: str, call: Call) -> list[Name]:
    """The tables or files that the arguments of a reader or writer name, less the frame."""
    if source == "catalog":
        return [_catalog_table(session, call.get(0, "database", "name_space"), call.get(1, "table_name"))]
    options = call.get(1, "connection_options")
    options = options if isinstance(options, dict) else {}
    if table := options.get("dbtable"):
        url, database = (session.texts.of(options.get(key) or "") for key in ("url", "database"))
        return [Database(session, url, database).table(table)]
    paths = options.get("paths") or options.get("path")
    return [session.catalog.file(path) for path in leaves(paths)] if paths else []


def _read(session: Session, source: str, call: Call) -> DynamicFrame | None:
    frames = [session.frame(session.steps.read(name)) for name in _places(session, source, call)]
    if not frames:
        return None
    return DynamicFrame(session, frames[0].union(*frames[1:], by_name=True) if frames[1:] else frames[0])


def _write(session: Session, rows: Value, source: str, call: Call) -> Value:
    frame = DynamicFrame.of(session, rows)
    for target in (targets := _places(session, source, call)):
        session.steps.write("insert", frame.frame.op, target)
    if not targets:
        report_call(session, Callee("awsglue", "write_dynamic_frame", held=frame.ops), call)
    return frame
