"""pandas, polars, DuckDB and database connections.

Their reads and writes give table edges. Columns are followed through SQL, and through the few steps that plainly keep
them; any other step keeps the tables alone, which is expected here and so no cause for a warning.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from lineage_widget.languages.python.values import Call, Model, Unknown, Value, is_known, leaves, ops_in
from lineage_widget.languages.sql.context import Temp
from lineage_widget.languages.sql.script import Script
from lineage_widget.libraries.pyspark.frames import Frame
from lineage_widget.libraries.pyspark.storage import database_in, outside_query
from lineage_widget.libraries.session import Session, untraced
from lineage_widget.model.names import Name
from lineage_widget.plan.expressions import copies
from lineage_widget.plan.operators import Project, Union
from lineage_widget.plan.selectors import Star

_KEEPING = frozenset(
    """copy head tail sample sort_values sort sort_index dropna drop_nulls drop_duplicates unique query filter limit
    collect lazy to_pandas toPandas to_arrow df fetchdf fetch_df pl arrow fetch_arrow_table to_df compute
    reset_index convert_dtypes to_pyarrow_table to_pyarrow_dataset to_table clone nlargest nsmallest""".split()  # noqa: SIM905
)
_FORMATS = "csv|parquet|json|ndjson|excel|xml|feather|pickle|orc|delta|ipc|avro|hdf|stata|sas|spss|fwf|html|table"
_READS = re.compile(rf"(?:read|scan)_(?:{_FORMATS}|file|csv_auto|json_auto)|ExcelFile|DeltaTable")
WRITES = re.compile(rf"(?:to|write|sink)_(?:{_FORMATS}|sql|database|gbq)")
_PATH_NAMES = (
    "path", "filepath_or_buffer", "path_or_buf", "io", "source", "file", "excel_writer", "target", "table_uri",
    "table_or_uri", "workbook", "where", "file_name",
)  # fmt: skip
_STATEMENT = re.compile(r"(?:\s|--[^\n]*\n|\()*(select|with|insert|create|merge|update|delete|copy)\s", re.IGNORECASE)
#: The table that a statement's parameters go into.
_FILLED = re.compile(
    r"(?:\s|--[^\n]*\n)*(?:insert|merge)\s+(?:(?:or\s+\w+|ignore|into|overwrite|table)\s+)*((?:\[[^]]*]|[^\s(\[])+)",
    re.IGNORECASE,
)
_SIZES = frozenset({"shape", "empty", "size", "columns", "dtypes", "height", "width", "schema", "index"})


@dataclass(eq=False)
class Table(Model):
    """A frame of one of these libraries, or anything computed from one."""

    session: Session = field(repr=False)
    op: int

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.op,)

    def changed(self, *values: Value) -> "Table":
        ops = ops_in([self, *values])
        return Table(self.session, self.session.gap(ops))

    def attribute(self, name: str) -> Value:
        return Unknown(name) if name in _SIZES else self.changed()

    def item(self, key: Value) -> Value:
        if isinstance(key, list) and key and all(isinstance(one, str) and is_known(one) for one in key):
            return Table(self.session, self.session.add(Project(self.op, copies(key))))
        return self.changed(key)

    def assign(self, key: Value, value: Value, is_attribute: bool) -> None:
        self.op = self.changed(value).op

    def operate(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("is", "is not"):
            return (self is other) == (symbol == "is")
        return NotImplemented if isinstance(other, str) and symbol == "+" else self.changed(other)

    def method(self, name: str, call: Call) -> Value:
        session, columns = self.session, call.kwargs.get("columns")
        if name == "__iter__":
            return NotImplemented
        if WRITES.fullmatch(name) and (name != "to_table" or call.values()):
            return write(session, name, self.op, call)
        if name in ("iterrows", "itertuples", "iter_rows", "tolist", "to_list", "fetchall", "fetchone", "item"):
            return Unknown(name, ops=self.ops)
        if name == "to_spark":
            return Frame(session, self.op)
        if name in ("show", "display", "plot"):
            session.show(self.op)
        if name in _KEEPING:
            result = Table(session, self.op)
        elif name == "rename" and isinstance(columns, dict) and is_known([*columns, *columns.values()]):
            pairs = tuple((str(old), str(new)) for old, new in columns.items())
            result = Table(session, session.add(Project(self.op, (Star().renamed(pairs),))))
        elif name == "drop" and columns and is_known(columns):
            names = tuple((str(one),) for one in leaves(columns))
            result = Table(session, session.add(Project(self.op, (Star().without(*names),))))
        else:
            result = self.changed(call.values())
        if call.kwargs.get("inplace") or name in ("insert", "update"):
            self.op = result.op
        return result


@dataclass(eq=False)
class Buffer(Model):
    """`BytesIO` or `StringIO`: rows on their way, and no file."""

    held: tuple[int, ...]

    @property
    def ops(self) -> tuple[int, ...]:
        return self.held

    def method(self, name: str, call: Call) -> Value:
        if name.startswith("write"):
            self.held = ops_in([self, *call.values()])
        return NotImplemented


@dataclass(eq=False)
class Connection(Model):
    """A connection, engine or cursor of any database."""

    session: Session = field(repr=False)
    address: str
    #: The rows of the last query.
    rows: int | None = None

    def attribute(self, name: str) -> Value:
        return Unknown(name) if name in ("description", "rowcount") else self

    def method(self, name: str, call: Call) -> Value:
        if name.startswith(("exec", "query", "sql")):
            text = self.session.texts.of(call.get(0, "sql", "query", "statement", "operation"))
            given = [call.args[1:], call.kwargs.get("params")]
            if (filled := _FILLED.match(text)) and (op := self.session.gathered(given)) is not None:
                target = self.session.outside_table(filled[1], database_in(self.address))
                self.session.write("insert", op, target)
            self.rows = outside_query(self.session, text, self.address) if is_statement(text) else None
        elif name.startswith(("fetch", "to_")) or name in ("all", "scalar", "first"):
            return Unknown(name) if self.rows is None else Table(self.session, self.rows)
        return NotImplemented if name == "__iter__" else self


@dataclass(eq=False)
class DuckDB(Model):
    """The module or a connection. Its SQL may name any variable that holds a frame."""

    session: Session = field(repr=False)
    variable: Callable[[str], Value]
    script: Script
    rows: int | None = None

    def method(self, name: str, call: Call) -> Value:
        session, temps = self.session, self.script.context.locals.temps
        if name in ("sql", "query", "execute", "from_query"):
            self.rows = self.run(session.texts.of(call.get(0, "query")))
            return self if self.rows is None else Table(session, self.rows)
        if name == "register" and (ops := ops_in(call.get(1, "python_object"))):
            label = session.texts.of(call.get(0, "view_name"))
            temps[label.lower()] = Temp(label, ops[0] if len(ops) == 1 else session.gap(ops))
        elif name in ("table", "view"):
            return self.method("sql", Call([f"SELECT * FROM {session.texts.of(call.get(0))}"]))
        elif _READS.fullmatch(name):
            return frame_function(session, name, call)
        elif name.startswith("fetch") or name in _KEEPING:
            return Unknown(name) if self.rows is None else Table(session, self.rows)
        return NotImplemented if name == "__iter__" else self

    def run(self, text: str) -> int | None:
        temps = self.script.context.locals.temps
        for word in re.findall(r"(?:\bfrom|\bjoin|,)\s+(\w+)", text, re.IGNORECASE):
            if isinstance(value := self.variable(word), Model | Unknown) and value.ops:
                temps[word.lower()] = Temp(word, value.ops[0] if len(value.ops) == 1 else self.session.gap(value.ops))
        return self.session.sql(text, self.script)


def is_statement(value: Value) -> bool:
    return isinstance(value, str) and bool(_STATEMENT.match(value))


def _address(session: Session, connection: Value) -> str:
    return connection.address if isinstance(connection, Connection) else session.texts.of(connection)


def _stored(session: Session, name: Value, connection: Value, schema: Value) -> Name:
    table = ".".join(session.texts.of(one) for one in (schema, name) if one is not None)
    return session.outside_table(table, database_in(_address(session, connection)))


def write(session: Session, name: str, op: int, call: Call) -> Value:
    first = call.get(0, *_PATH_NAMES, "name", "table_name", "destination_table")
    if first is None:  # `df.to_csv()` gives text.
        return Unknown(name, ops=(op,))
    is_added = session.texts.of(call.get(-1, "if_exists", "if_table_exists", "mode")) in ("append", "a")
    if name.endswith(("_sql", "_database", "_gbq")):
        target = _stored(session, first, call.get(1, "con", "connection"), call.kwargs.get("schema"))
    elif isinstance(first, Model) and first.text() is None:
        first.method("write", Call([Unknown(name, ops=(op,))]))
        return None
    else:
        target = session.table(first) if name == "to_table" else session.file(first)
    session.write("insert" if is_added else "save", op, target, "some" if is_added else "all")
    return None


def frame_function(session: Session, name: str, call: Call) -> Value:
    """A function of pandas, polars, pyarrow or deltalake."""
    first = call.get(0, *_PATH_NAMES, "sql", "query", "table_name")
    if name.startswith(("read_sql", "read_database", "read_gbq")):
        text, connection = session.texts.of(first or Unknown("sql")), call.get(1, "con", "connection", "uri")
        if isinstance(connection, DuckDB):
            op = connection.run(text)
        elif is_statement(text):
            op = outside_query(session, text, _address(session, connection))
        elif " " not in text.strip():
            op = session.read(_stored(session, text, connection, call.kwargs.get("schema")))
        else:
            op = None
        return Table(session, session.gap(()) if op is None else op)
    if _READS.fullmatch(name) and not (isinstance(first, Buffer) or (isinstance(first, Unknown | Model) and first.ops)):
        ops = tuple(session.read(session.file(one)) for one in leaves(first))
        return Table(
            session, ops[0] if len(ops) == 1 else session.add(Union(ops, by_name=True)) if ops else session.gap(())
        )
    if name in ("write_deltalake", "write_table", "write_to_dataset"):
        path, rows = (
            (first, call.get(1, "data"))
            if name == "write_deltalake"
            else (call.get(1, "where", "root_path"), call.get(0))
        )
        op = rows.ops[0] if isinstance(rows, Model) and len(rows.ops) == 1 else session.gathered(rows)
        return write(
            session, "write_delta", session.gap((), untraced("")) if op is None else op, Call([path], call.kwargs)
        )
    if name == "ExcelWriter":
        return first
    if name in ("from_pandas", "from_arrow", "DataFrame") and isinstance(call.get(0), Table):
        return Table(session, call.get(0).op)
    makes_frame = name in ("DataFrame", "json_normalize", "concat") or name.startswith("from_")
    if not (makes_frame or session.texts.ops_behind(call.values())):
        return Unknown(name, origin=session.texts.origin_behind(call.values()))
    if (op := session.gathered(call.values())) is not None:
        return Table(session, op)
    if name in ("DataFrame", "json_normalize") and isinstance(call.get(0, "data"), Unknown):
        return Table(session, session.gap((), untraced("")))
    return Table(session, session.gap(())) if name == "DataFrame" else Unknown(name)
