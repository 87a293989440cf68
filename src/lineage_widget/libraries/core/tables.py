"""What libraries of in-memory tables share: readers and writers by the format's name, and a plain table to extend."""

import re
from collections.abc import Sequence

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Method, Model, Unknown, Value
from lineage_widget.libraries.core.connections import as_database
from lineage_widget.libraries.core.host import Buffer
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject, Session
from lineage_widget.libraries.core.steps import gap_cause
from lineage_widget.plan.expressions import copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Scan

_FORMATS = (
    "csv|parquet|json|ndjson|excel|xml|feather|pickle|orc|delta|ipc|ipc_stream|avro|hdf|stata|sas|spss|fwf|html|table"
)
READS = re.compile(rf"(?:read|scan)_(?:{_FORMATS}|file|csv_auto|json_auto)")
WRITES = re.compile(rf"(?:to|write|sink)_(?:{_FORMATS}|sql|database|gbq)")
PATH_KEYWORDS = (
    "path", "filepath_or_buffer", "path_or_buf", "io", "source", "file", "excel_writer", "target", "table_uri",
    "table_or_uri", "workbook", "where", "file_name",
)  # fmt: skip
_METADATA = frozenset({"shape", "empty", "size", "columns", "dtypes", "height", "width", "schema", "index"})
_COLLECTING = ("iterrows", "itertuples", "iter_rows", "tolist", "to_list", "fetchall", "fetchone", "item")


class Tabular(LibraryObject):
    """Rows in memory, in the form in which one library hands them to another."""

    def as_frame(self) -> Frame:
        raise NotImplementedError

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.as_frame().op,)


class Table(Tabular):
    """A table in memory, or anything computed from one. An assignment changes it in place."""

    frame: Frame

    @classmethod
    def of(cls, session: Session, op: int | None) -> "Table":
        return cls(session, session.frame(op))

    def as_frame(self) -> Frame:
        return self.frame

    def then(self, frame: Frame) -> "Table":
        return type(self)(self.session, frame)

    def select(self, names: list[str]) -> Frame:
        self.session.limits.spend(len(names))
        return self.frame.select(*copies(names))

    def unknown(self, step: str, *values: Value) -> "Table":
        """A table that is computed from this one and the values in a way that is not followed."""
        why = f"The step {step!r} on a table is not understood"
        return self.of(self.session, self.session.steps.gap(ops_in([self, *values]), why, step))

    def attribute(self, name: str) -> Value:
        return Unknown(name) if name in _METADATA else self.unknown(name)

    def item(self, key: Value) -> Value:
        names = known_texts(key) if isinstance(key, list) else []
        return self.then(self.select(names)) if names and names == key else self.unknown("[]", key)

    def assign(self, key: Value, value: Value) -> None:
        self.frame = self.unknown("[] =", value).frame

    def unary(self, symbol: str) -> Value:
        return self.unknown(symbol)

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("is", "is not"):
            return (self is other) == (symbol == "is")
        return NOT_MODELLED if isinstance(other, str) and symbol == "+" else self.unknown(symbol, other)

    def merge(self, values: Sequence[Value], forced: bool) -> Value:
        return self.unknown("if", *values) if forced else NOT_MODELLED

    def method(self, name: str, call: Call) -> Value:
        if WRITES.fullmatch(name) and (name != "to_table" or call.values()):
            return self.write(name, call)
        if name in _COLLECTING:
            return Unknown(name, ops=self.ops)
        if name in ("show", "display", "plot"):
            self.session.steps.show(self.frame.op)
        frame = self.frame if name == "copy" else self.transform(name, call)
        return self.then(frame) if frame else self.unknown(name, call.values())

    def transform(self, name: str, call: Call) -> Frame | None:
        """The rows that a method gives. None where that is not modelled."""
        names = known_texts(call.kwargs.get("columns"))
        return self.frame.drop(*names) if name == "drop" and names else None

    def write(self, name: str, call: Call) -> Value:
        session, op = self.session, self.frame.op
        destination = call.get(0, *PATH_KEYWORDS, "name", "table_name", "destination_table")
        if destination is None or (isinstance(destination, Model) and destination.text() is None):
            session.collected.serialized.add(op)
        if destination is None:  # `df.to_csv()` gives text.
            return Unknown(name, ops=(op,))
        if name.endswith(("_sql", "_database", "_gbq")):
            database = as_database(session, call.get(1, "con", "connection"))
            target = database.table(destination, call.kwargs.get("schema"))
        elif isinstance(destination, Model) and destination.text() is None:
            destination.method("write", Call([Unknown(name, ops=(op,))]))
            return None
        else:
            target = session.catalog.table(destination) if name == "to_table" else session.catalog.file(destination)
        is_added = session.texts.of(call.get(-1, "if_exists", "if_table_exists", "mode")) in ("append", "a")
        session.steps.write("insert" if is_added else "save", op, target, "some" if is_added else "all")
        return None


class TableLibrary(LibraryModel):
    """A library whose readers and writers are named after their formats."""

    def call(self, path: str, name: str, call: Call) -> Value:
        session, first = self.session, call.get(0, *PATH_KEYWORDS, "sql", "query", "table_name")
        if name.startswith(("read_sql", "read_database", "read_gbq")):
            database = as_database(session, call.get(1, "con", "connection", "uri"))
            op = database.read(session.texts.of(first or Unknown("sql")), call.kwargs.get("schema"))
            return Table.of(session, op)
        if not READS.fullmatch(name):
            return NOT_MODELLED
        if table := self.read_files(first):
            return table
        if session.texts.ops_behind(call.values()):
            return Table.of(session, session.collected.rows(call.values()))
        return Unknown(name, origin=session.texts.origin_behind(call.values()))

    def read_files(self, paths: Value) -> Table | None:
        """None where the reader is given rows in place of a path."""
        session = self.session
        if isinstance(paths, Buffer) or (isinstance(paths, Unknown | Model) and paths.ops and not _is_path(paths)):
            is_content = len(paths.ops) == 1 and isinstance(session.builder.plan[paths.ops[0]], Scan)
            return Table.of(session, paths.ops[0]) if is_content else None
        ops: list[int | None] = [session.steps.read(session.catalog.file(path)) for path in leaves(paths)]
        first, *others = [Table.of(session, op) for op in ops or [None]]
        return first.then(first.frame.union(*(other.frame for other in others), by_name=True)) if others else first

    def guess_member(self, owner: Unknown, name: str) -> Value:
        """A value with a method `to_csv` is a table, if it may hold rows at all."""
        is_table = owner.ops or name in ("to_sql", "to_parquet") or (owner.origin and name.startswith("to_"))
        return Method(self.from_value(owner), name) if is_table and WRITES.fullmatch(name) else NOT_MODELLED

    def from_value(self, value: Value) -> Table:
        """Whatever the code writes as a table."""
        op = value.ops[0] if isinstance(value, Model) and len(value.ops) == 1 else self.session.collected.rows(value)
        return Table.of(self.session, self.session.steps.gap((), gap_cause()) if op is None else op)


def _is_path(value: Unknown | Model) -> bool:
    """A value from a table's cell names a file, where other rows are its content."""
    return isinstance(value, Model) and value.text() is not None
