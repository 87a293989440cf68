"""Which of polars' objects and functions each qualified name is."""

import re

from lineage_widget.languages.python.contents import known_texts
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Method, Model, Unknown, Value
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.naming import named
from lineage_widget.libraries.core.frames.queries import FrameQueries
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Columnar, sheet_of, term_of
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.tables import READS, Table, TableLibrary, Tabular
from lineage_widget.libraries.core.terms import function_of
from lineage_widget.libraries.numpy import Array
from lineage_widget.libraries.polars import columns, functions, groups, joins, reshaping, rows, storage
from lineage_widget.libraries.polars.choices import kind_of
from lineage_widget.libraries.polars.expressions import Expr, arguments, columns_in, gathered, operand, unfollowed
from lineage_widget.libraries.polars.objects import UNNAMED, Data, DataFrame, Series, handles, select
from lineage_widget.plan.expressions import Item

#: Importing these registers their methods.
__all__ = ["Polars", "groups", "reshaping", "rows"]

_FRAME_MAKERS = words("DataFrame LazyFrame from_dict from_dicts from_records from_numpy json_normalize")
_CONVERTERS = words("from_pandas from_arrow from_dataframe scan_pyarrow_dataset")
#: They set how polars runs or tell of it, and give no data.
SETTINGS = words(
    """Config StringCache enable_string_cache disable_string_cache set_random_seed show_versions thread_pool_size
    build_info Field QueryOptFlags GPUEngine read_parquet_schema read_parquet_metadata read_ipc_schema escape_regex"""
)
_OTHER_READERS = re.compile(r"read_(?:ods|lines|ipc_stream|csv_batched)|scan_(?:lines|iceberg|lance)")
#: Only a frame of polars has these.
_OWN_METHODS = words("with_columns group_by group_by_dynamic unnest unpivot with_row_index to_dummies lazy")
#: polars' own SQL is a part of this dialect.
_DIALECT = "duckdb"


def _result(queries: FrameQueries, query: Value, frames: dict[str, Value] | None = None) -> DataFrame:
    session = queries.session
    op = queries.run(session.texts.of(query), frames)
    if op is None:
        return DataFrame.of(Sheet.of(session, session.steps.gap((), "The SQL gives no rows", "sql")))
    # An item without a name is called after its first column, as an expression is.
    items = [item for item in getattr(session.builder.plan[op], "items", ()) if isinstance(item, Item)]
    unnamed = (item for item in items if re.fullmatch(r"_col\d+", item.name))
    names = {item.name: next((ref.parts[-1] for ref in item.expr.refs if ref.parts), "len") for item in unnamed}
    return DataFrame.of(Sheet.of(session, op).rename(names))


class SQLContext(Model):
    queries: FrameQueries

    def method(self, name: str, call: Call) -> Value:
        queries, given = self.queries, call.get(0, "frames")
        if name in ("execute", "execute_global"):
            return _result(queries, call.get(0, "query"))
        queries.sees_variables |= name == "register_globals" or call.kwargs.get("register_globals") is True
        frames = {**(given if isinstance(given, dict) else {}), **call.kwargs}
        if name == "register":
            frames = {call.get(0, "name"): call.get(1, "frame")}
        for label, value in frames.items():
            if queries.session.texts.ops_behind(value) and label != "frames":
                queries.register(queries.session.texts.of(label), value)
        return Unknown(name) if name == "tables" else self


@handles("sql", DataFrame, Series)
def _sql(frame: Data, name: str, call: Call) -> Value:
    own = frame.session.texts.of(call.kwargs.get("table_name", "self"))
    return _result(FrameQueries(frame.session, _DIALECT), call.get(0, "query"), {own: frame})


def make_frame(session: Session, call: Call) -> Sheet:
    """Python's own containers are read as pandas reads them, except that a list of lists holds columns."""
    data, schema = call.get(0, "data"), call.get(1, "schema")
    labels = session.operations.items(schema) or []
    labels = [label[0] if isinstance(label, tuple) and label else label for label in labels]
    parts = data if isinstance(data, list | tuple) else []
    is_of_columns = call.kwargs.get("orient") != "row" and (not labels or len(labels) == len(parts))
    if parts and all(isinstance(part, Series) for part in parts):
        data = {part.name: part for part in parts if isinstance(part, Series)}
    elif parts and is_of_columns and all(isinstance(part, list | Columnar) for part in parts):
        data = dict(enumerate(parts))
    if isinstance(data, Tabular) and not isinstance(data, Array):
        sheet = sheet_of(session, data)
    else:
        given = {} if not labels or isinstance(data, dict) else {"columns": [*labels]}
        made = session.python.calls.call(Unknown(path="pandas.DataFrame"), Call([data], {**given}))
        sheet, labels = sheet_of(session, made), [] if given else labels
        sheet = sheet.rename({own: f"column_{own}" for own, label in sheet.labels.items() if isinstance(label, int)})
    sheet = sheet.but(keys=(), labels={})
    if labels and not set(known_texts(labels) or [""]) <= sheet.columns.keys():
        sheet = columns.with_names(sheet, labels)
    return storage.typed(storage.typed(sheet, schema), call.kwargs.get("schema_overrides"))


def make_series(session: Session, call: Call) -> Series:
    label, values = call.get(0, "name"), call.get(1, "values")
    if values is None and not isinstance(label, str):
        label, values = None, label
    sheet = values.sheet.but(keys=()) if isinstance(values, Columnar) else Sheet.empty(session)
    own = next(iter(sheet.columns), UNNAMED) if not isinstance(values, Array) else UNNAMED
    return Series.of(sheet.only(*named(sheet, label or own, term_of(session, values))))


class Polars(TableLibrary):
    def value(self, path: str) -> Value:
        return functions.Col(self.session) if path in ("polars.col", "polars.functions.col") else NOT_MODELLED

    def call(self, path: str, name: str, call: Call) -> Value:
        session, module = self.session, path.rpartition(".")[0]
        if kind_of(made := Unknown(name, f"{path}()")) is not None and name[0].isupper():
            return made
        if module == "polars.selectors":
            return functions.selector(session, name, call)
        if module.endswith(("Frame", ".Series", ".Expr")) and isinstance(call.first, Data | Expr):
            return call.first.method(name, call.without_first())
        if module != "polars" or name in SETTINGS:
            return Unknown(name) if name in SETTINGS or "Config" in module else NOT_MODELLED
        if READS.fullmatch(name) or _OTHER_READERS.fullmatch(name) or name.startswith("read_database"):
            found = super().call(path, "read_file" if _OTHER_READERS.fullmatch(name) else name, call)
            return storage.read(session, name, found.frame.op, call) if isinstance(found, Table) else found
        if (found := self._make(name, call)) is not NOT_MODELLED:
            return found
        if (found := functions.function(session, name, call)) is NOT_MODELLED:
            return self._unknown(name, call)
        is_eager = call.kwargs.get("eager") is True and isinstance(found, Expr)
        return Series.of(select(Sheet.empty(session), found)) if is_eager else found

    def _unknown(self, name: str, call: Call) -> Value:
        """Most of polars' functions make an expression, whose texts may name columns."""
        session, why = self.session, f"polars' function {name!r} is not understood"
        if name.startswith(("read_", "scan_", "from_")) or name == "defer":
            return DataFrame.of(Sheet.of(session, session.steps.gap(ops_in(call.values()), why, name)))
        if ops_in(call.values()) or not name.islower():
            return NOT_MODELLED
        return unfollowed(operand(session, None), [operand(session, own) for own in call.values()], why, name, call)

    def _make(self, name: str, call: Call) -> Value:
        session, first = self.session, call.first
        if name in _FRAME_MAKERS:
            return DataFrame.of(make_frame(session, call))
        if name in _CONVERTERS:
            sheet = sheet_of(session, first)
            index = [(key.name, key.term) for key in sheet.keys if key.name and call.kwargs.get("include_index")]
            sheet = sheet.bare().with_columns(index).beside(sheet).but(keys=(), labels={})
            return (Series if isinstance(first, Columnar) and first.is_flat else DataFrame).of(sheet)
        match name:
            case "Series":
                return make_series(session, call)
            case "concat" | "union" if isinstance(first, list | tuple) and any(isinstance(own, Expr) for own in first):
                return gathered(session, [columns_in(session, first)], lambda terms: function_of(name, terms))
            case "concat" | "union":
                return joins.concat(session, first, session.texts.of(call.kwargs.get("how")))
            case "map_batches" | "map_groups":
                return columns.map_several(session, call)
            case "select":
                return DataFrame.of(select(Sheet.empty(session), arguments(session, call, "eager")))
            case "collect_all" | "Schema" | "PartitionBy":
                return first
            case "sql":
                return _result(FrameQueries(session, _DIALECT), first)
            case "SQLContext":
                return SQLContext(FrameQueries(session, _DIALECT, sees_variables=False)).method(name, call)
        return NOT_MODELLED

    def guess_member(self, owner: Unknown, name: str) -> Value:
        is_frame = owner.ops and name in _OWN_METHODS
        if is_frame or super().guess_member(owner, name) is not NOT_MODELLED:
            return Method(DataFrame.of(sheet_of(self.session, owner)), name)
        return NOT_MODELLED
