"""What libraries of in-memory tables share: readers and writers by the format's name, and a plain table to extend."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Method, Model, Unknown, Value
from lineage_widget.libraries.core.connections import as_database
from lineage_widget.libraries.core.host import Buffer
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject, Session
from lineage_widget.libraries.core.steps import gap_cause
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Ref, copies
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
    case_sensitive: ClassVar[bool] = False
    #: The methods that leave every column as it is.
    keeping: ClassVar[Sequence[str]] = ("copy",)
    #: Those that also pick or sort rows by some columns, with the position and keyword of that argument.
    keyed: ClassVar[Mapping[str, tuple[int, str]]] = {}
    #: For each method that hands the table to another library, the qualified name of that one's constructor.
    conversions: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def of(cls, session: Session, op: int | None) -> "Table":
        return cls(session, session.frame(op, cls.case_sensitive))

    def as_frame(self) -> Frame:
        return self.frame

    def then(self, frame: Frame) -> "Table":
        return type(self)(self.session, frame)

    def select(self, names: list[str]) -> Frame:
        self.session.limits.spend(len(names))
        return self.frame.select(*copies(names))

    def filter_by(self, names: Sequence[str], predicate: str = "") -> Frame:
        """These columns decide the rows. With none, it is not known which do, and the step is partial."""
        steps = self.session.steps
        self.session.limits.spend(len(names))
        refs = tuple(Ref((name,), "derived", "derived") for name in names) or (
            Ref((STAR,), "unknown", op=steps.gap(self.ops, "The columns that pick rows are not understood", "filter")),
        )
        return self.frame.filter(Condition(Expr(predicate, refs, steps.here())))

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
        if name in self.conversions:
            return self.session.call_library(self.conversions[name], self)
        if name in ("show", "display", "plot"):
            self.session.steps.show(self.frame.op)
        frame = self.frame if name in self.keeping else self.transform(name, call)
        return self.then(frame) if frame else self.unknown(name, call.values())

    def transform(self, name: str, call: Call) -> Frame | None:
        """The rows that a method gives. None where that is not modelled."""
        if name in self.keyed:
            keys = call.get(*self.keyed[name])
            return self.filter_by([STAR] if keys is None else known_texts(keys))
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
    """A library whose functions read and make one kind of `Table`."""

    table: ClassVar[type[Table]] = Table

    def call(self, path: str, name: str, call: Call) -> Value:
        session, first = self.session, call.get(0, *PATH_KEYWORDS, "sql", "query", "table_name")
        if name.startswith(("read_sql", "read_database", "read_gbq")):
            database = as_database(session, call.get(1, "con", "connection", "uri"))
            op = database.read(session.texts.of(first or Unknown("sql")), call.kwargs.get("schema"))
            return self.table.of(session, op)
        if READS.fullmatch(name) and (table := self.read_files(first)):
            return table
        if name in ("DataFrame", "table", "from_pandas", "from_arrow") and isinstance(given := call.get(0), Tabular):
            return self.table.of(session, given.as_frame().op)
        makes_table = name in ("DataFrame", "json_normalize", "concat") or name.startswith("from_")
        if not (makes_table or session.texts.ops_behind(call.values())):
            return Unknown(name, origin=session.texts.origin_behind(call.values()))
        if (op := session.collected.rows(call.values())) is not None:
            return self.table.of(session, op)
        if name in ("DataFrame", "json_normalize") and isinstance(call.get(0, "data"), Unknown):
            return self.table.of(session, session.steps.gap((), gap_cause()))
        return self.table.of(session, None) if name == "DataFrame" else Unknown(name)

    def read_files(self, paths: Value) -> Table | None:
        """None where the reader is given rows in place of a path."""
        session = self.session
        if isinstance(paths, Buffer) or (isinstance(paths, Unknown | Model) and paths.ops and not _is_path(paths)):
            is_content = len(paths.ops) == 1 and isinstance(session.builder.plan[paths.ops[0]], Scan)
            return self.table.of(session, paths.ops[0]) if is_content else None
        ops: list[int | None] = [session.steps.read(session.catalog.file(path)) for path in leaves(paths)]
        first, *others = [self.table.of(session, op) for op in ops or [None]]
        return first.then(first.frame.union(*(other.frame for other in others), by_name=True)) if others else first

    def guess_member(self, owner: Unknown, name: str) -> Value:
        """A value with a method `to_csv` is a table, if it may hold rows at all."""
        is_table = owner.ops or name in ("to_sql", "to_parquet") or (owner.origin and name.startswith("to_"))
        return Method(self.from_value(owner), name) if is_table and WRITES.fullmatch(name) else NOT_MODELLED

    def from_value(self, value: Value) -> Table:
        """Whatever the code writes as a table."""
        op = value.ops[0] if isinstance(value, Model) and len(value.ops) == 1 else self.session.collected.rows(value)
        return self.table.of(self.session, self.session.steps.gap((), gap_cause()) if op is None else op)


def _is_path(value: Unknown | Model) -> bool:
    """A value from a table's cell names a file, where other rows are its content."""
    return isinstance(value, Model) and value.text() is not None
