"""pyarrow. Its tables and expressions do what those of polars do, under other names."""

from msgspec import structs

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Method, Model, Unknown, Value
from lineage_widget.libraries.core.frames.functions import reduced, words
from lineage_widget.libraries.core.frames.naming import named
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Cell, Columnar, elementwise, holds_terms, sheet_of, term_of
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.tables import PATH_KEYWORDS, Table, TableLibrary
from lineage_widget.libraries.core.terms import Term, choice, function_of
from lineage_widget.libraries.polars import storage
from lineage_widget.libraries.polars.columns import with_names
from lineage_widget.libraries.polars.expressions import Expr, column, operand
from lineage_widget.libraries.polars.joins import concat
from lineage_widget.libraries.polars.model import make_frame
from lineage_widget.libraries.polars.objects import UNNAMED, DataFrame, Series

#: They give the same rows, whole or in parts.
UNCHANGING = words("cast combine_chunks unify_dictionaries replace_schema_metadata to_reader read_all")
#: They take `columns` and `filter`.
_SCANNING = words("to_table read read_pandas scanner head to_batches iter_batches")
#: The method of polars that does the same.
AS_IN_POLARS = {
    "select": "select", "drop": "drop", "drop_columns": "drop", "filter": "filter", "slice": "slice", "take": "gather",
    "column": "get_column", "drop_null": "drop_nulls", "to_pylist": "to_dicts", "to_pydict": "to_dict",
    "to_pandas": "to_pandas", "itercolumns": "iter_columns", "count_rows": "is_empty",
}  # fmt: skip
_ATTRIBUTES = {"column_names": "columns", "num_rows": "height", "num_columns": "width", "nbytes": "width"}
_SUMMARIES = words("sum mean min max count count_distinct stddev variance product any all approximate_median mode")
_OPENING = words("dataset ParquetFile ParquetDataset ORCFile")
_MAKERS = words("table record_batch from_pandas from_pydict from_pylist from_arrays from_batches")


class Array(Series):
    def method(self, name: str, call: Call) -> Value:
        if name in ("combine_chunks", "dictionary_encode"):
            return self
        result = super().method({"to_pylist": "to_list", "is_valid": "is_not_null"}.get(name, name), call)
        return Array.of(result.sheet) if isinstance(result, Series) else result


class ArrowTable(Columnar):
    """A table, a batch, a dataset or a file that is open for reading."""

    def run(self, name: str, *args: Value, **kwargs: Value) -> Value:
        return _from_polars(DataFrame.of(self.sheet).run(name, *args, **kwargs))

    def attribute(self, name: str) -> Value:
        if name in _ATTRIBUTES:
            return DataFrame.of(self.sheet).attribute(_ATTRIBUTES[name])
        return Unknown(name) if name in ("schema", "shape", "metadata") else Method(self, name)

    def item(self, key: Value) -> Value:
        return self.run("slice" if isinstance(key, slice) else "get_column", key)

    def each(self) -> Value:
        return self

    def method(self, name: str, call: Call) -> Value:
        sheet, first = self.sheet, call.first
        if name in UNCHANGING:
            return self
        if name in _SCANNING:
            return self.scanned(call.get(0 if name in ("to_table", "read") else -1, "columns"), call.kwargs)
        if name == "select" and any(isinstance(own, int) for own in leaves(first)):
            return self.run("__getitem__", (slice(None), first))
        if name in AS_IN_POLARS:
            return self.run(AS_IN_POLARS[name], *call.values()[:1])
        match name:
            case "rename_columns":
                is_mapping = isinstance(first, dict)
                return self.run("rename", first) if is_mapping else self.of(with_names(sheet, self._list(first)))
            case "append_column":
                return self.run("with_columns", self._named(first, call.get(1, "column")))
            case "add_column" | "set_column":
                new = self._named(call.get(1, "field_"), call.get(2, "column"))
                return self.run("insert_column" if name == "add_column" else "replace_column", first, new)
            case "sort_by":
                keys = first if isinstance(first, list) else [first]
                return self.run("sort", [key[0] if isinstance(key, tuple) and key else key for key in keys])
            case "group_by":
                return _Groups(self, first)
            case "join":
                return self._join(call)
        return self.run(f"Table.{name}", *call.values())

    def _list(self, value: Value) -> list[Value]:
        return self.session.operations.iterate(value)

    def _named(self, label: Value, values: Value) -> Series:
        return Series.of(self.sheet.only(*named(self.sheet, label, term_of(self.session, values))))

    def scanned(self, columns: Value, options: dict[str, Value]) -> Value:
        """Filters are an expression, or lists of tests such as `("year", ">", 2020)`."""
        session, table = self.session, self
        tests = options.get("filter", options.get("filters"))
        if isinstance(tests, Expr):
            table = self.of(sheet_of(session, self.run("filter", tests)))
        elif tests is not None:
            groups = (own if isinstance(own, list) else [own] for own in self._list(tests))
            names = [test[0] if isinstance(test, tuple) and test else test for group in groups for test in group]
            table = self.of(sheet_of(session, self.run("filter", names)))
        if isinstance(columns, dict):
            return table.run("select", [table._computed(label, value) for label, value in columns.items()])
        return table if columns is None else table.run("select", columns)

    def _computed(self, label: Value, value: Value) -> Value:
        return operand(self.session, value).run("alias", label)

    def _join(self, call: Call) -> Value:
        """Of a right join's keys the right one stays, and of a full join's the two become one."""
        kind = self.session.texts.of(call.get(3, "join_type", default="left outer")).removesuffix(" outer")
        sides = [self, call.get(0, "right_table")]
        keys = [call.get(1, "keys"), call.get(2, "right_keys") or call.get(1, "keys")]
        if kind in ("right semi", "right anti"):
            sides, keys = sides[::-1], keys[::-1]
        left, right = (sheet_of(self.session, side) for side in sides)
        suffix = call.kwargs.get("left_suffix")
        if isinstance(suffix, str):
            shared = [name for name in left.columns if name in right.columns and name not in known_texts(keys[0])]
            ending = self.session.texts.of(call.kwargs.get("right_suffix") or "")
            left = left.rename({name: name + suffix for name in shared})
            right = right.rename({name: name + ending for name in shared})
        return self.of(left).run(
            "join", self.of(right), how=kind.rpartition(" ")[2], left_on=keys[0], right_on=keys[1],
            suffix=call.kwargs.get("right_suffix"), coalesce=call.kwargs.get("coalesce_keys", True),
        )  # fmt: skip


def _from_polars(value: Value) -> Value:
    if isinstance(value, DataFrame | Series):
        return (Array if value.is_flat else ArrowTable).of(value.sheet)
    return value


class _Groups(Model):
    table: ArrowTable
    keys: Value

    @property
    def ops(self) -> tuple[int, ...]:
        return self.table.ops

    def method(self, name: str, call: Call) -> Value:
        """Each of the aggregates is such as `("price", "sum")`, which gives `price_sum`."""
        session, sheet = self.table.session, self.table.sheet
        pairs = [own for own in session.operations.iterate(call.first) if isinstance(own, tuple) and len(own) > 1]
        if name != "aggregate" or len(pairs) != len(session.operations.iterate(call.first)):
            return self.table.run(f"TableGroupBy.{name}", *call.values())
        keys = sheet_of(session, self.table.run("select", self.keys))
        columns = []
        for source, how, *_ in pairs:
            label, term = session.texts.of(how), sheet_of(session, self.table.run("select", source)).across()
            columns.append(
                named(sheet, "_".join([*map(session.texts.of, leaves(source)), label]), reduced(label, term))
            )
        return self.table.of(keys.decided_by([keys.across()]).with_columns(columns))


class Field(Expr):
    """`pc.field("a")`, with the methods that polars spells otherwise."""

    def method(self, name: str, call: Call) -> Value:
        return super().method({"isin": "is_in", "is_valid": "is_not_null"}.get(name, name), call)


class _Writer(Model):
    """A file that takes tables one by one."""

    session: Session
    path: Value

    def method(self, name: str, call: Call) -> Value:
        return write(self.session, call.first, self.path) if name.startswith("write") else None


def write(session: Session, rows: Value, target: Value, mode: Value = None) -> Value:
    return Table(session, sheet_of(session, rows).frame()).write("write_table", Call([target], {"mode": mode}))


def as_table(session: Session, value: Value, keeps_index: Value = None) -> ArrowTable:
    """The levels of a pandas index that have names become columns."""
    sheet = sheet_of(session, value)
    index = [(key.name, key.term) for key in sheet.keys if key.name and keeps_index is not False]
    return ArrowTable.of(sheet.with_columns(index).but(keys=(), labels={}))


def _compute(session: Session, name: str, call: Call) -> Value:
    """A function of `pyarrow.compute`."""

    def compute(parts: list[Term]) -> Term:
        return choice(*parts) if name == "if_else" and len(parts) == 3 else function_of(name, parts)

    values = call.values()
    if name == "field":
        made = column(session, call.first)
        return Field(*structs.astuple(made))
    if name == "scalar" or any(isinstance(value, Expr) for value in values):
        first, *others = (operand(session, value) for value in values or [None])
        return first.combine(others, compute)
    if not holds_terms(values) or any(isinstance(value, ArrowTable) for value in values):
        return NOT_MODELLED
    if name in _SUMMARIES:
        return Cell(session, reduced(name, term_of(session, call.first)))
    return elementwise(session, values, compute)


class PyArrow(TableLibrary):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, first = self.session, call.first
        if path.startswith("pyarrow.compute.") or path in ("pyarrow.dataset.field", "pyarrow.dataset.scalar"):
            return _compute(session, name, call)
        if name in ("write_table", "write_to_dataset", "write_dataset", "write_csv", "write_feather"):
            rows = call.get(0, "table", "data", "df")
            return write(session, rows, call.get(1, "where", "root_path", "base_dir", "output_file", "dest"))
        if name in ("ParquetWriter", "CSVWriter", "new_file", "new_stream"):
            return _Writer(session, call.get(0, "where", "sink"))
        if name in _MAKERS:
            return self._make(name, call)
        if name in ("array", "chunked_array") and holds_terms(first):
            sheet = first.sheet.but(keys=()) if isinstance(first, Columnar) else Sheet.empty(session)
            return Array.of(sheet.only(UNNAMED, term_of(session, first)))
        if name == "concat_tables":
            return _from_polars(concat(session, first, "vertical"))
        if path == "pyarrow.field":
            return first
        is_reader = name.startswith(("read_", "open_")) and name not in ("read_schema", "read_metadata")
        return self._read(path, name, call) if is_reader or name in _OPENING else NOT_MODELLED

    def _make(self, name: str, call: Call) -> Value:
        data, names = call.first, call.get(1, "names")
        if name == "from_batches":
            return _from_polars(concat(self.session, data, "vertical"))
        if isinstance(data, Model) and not isinstance(data, Array):
            return as_table(self.session, data, call.kwargs.get("preserve_index"))
        given = (
            [Series.of(own.sheet) if isinstance(own, Array) else own for own in data] if type(data) is list else data
        )
        if known_texts(names) and isinstance(given, list) and name != "from_pylist":
            given = dict(zip(known_texts(names), given, strict=False))
        return ArrowTable.of(make_frame(self.session, Call([given])))

    def _read(self, path: str, name: str, call: Call) -> Value:
        source = call.get(0, *PATH_KEYWORDS, "input_file", "path_or_paths")
        if not (found := self.read_files(source)):
            return NOT_MODELLED
        has_options = any(key.endswith("_options") for key in call.kwargs)
        kind = "read_parquet" if ".parquet." in path else "read_file" if has_options else name
        table = as_table(self.session, storage.read(self.session, kind, found.frame.op, Call([source])))
        result = table.scanned(call.kwargs.get("columns"), call.kwargs)
        return result.run("to_pandas") if name == "read_feather" and isinstance(result, ArrowTable) else result
