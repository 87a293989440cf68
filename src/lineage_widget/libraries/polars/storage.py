"""Readers and writers with the arguments by which they pick and name columns, and the ways to other libraries."""

from lineage_widget.languages.python.contents import known_texts, leaves, path_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.core.data_files import (
    csv_header,
    declare_columns,
    kind_named,
    parquet_schema,
    rely_on_saved,
    saved_columns,
    sheet_header,
)
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.naming import named
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Stream
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.tables import PATH_KEYWORDS, Table
from lineage_widget.libraries.core.terms import Kind, Term
from lineage_widget.libraries.numpy import Array, Vector, take_positions
from lineage_widget.libraries.polars.choices import kind_of
from lineage_widget.libraries.polars.columns import with_names
from lineage_widget.libraries.polars.objects import Data, DataFrame, Series, handles, names_of, select
from lineage_widget.plan.operators import Scan

WRITERS = words(
    """write_csv write_parquet write_json write_ndjson write_ipc write_ipc_stream write_avro write_excel write_delta
    write_database sink_csv sink_parquet sink_ndjson sink_ipc sink_delta"""
)
#: They tell of a frame, and hold none of its values.
DESCRIBING = words(".shape .width .dtype .flags estimated_size n_chunks chunk_lengths explain show_graph")
SHOWING = words("show glimpse .style write_clipboard")
#: With one of these, a frame's columns are not the file's.
_RESHAPING = words("columns new_columns with_column_names schema row_index_name include_file_paths")


def _header(session: Session, function: str, call: Call) -> dict[str, Kind] | None:
    """The columns of a file that lies in the input, or that the notebook's saved outputs show."""
    given, path = call.kwargs, call.get(0, *PATH_KEYWORDS)
    if not (text := path_in(path)):
        return None
    name = session.catalog.file(path)
    if function.endswith("parquet") and (types := parquet_schema(session, text, name)):
        declare_columns(session, name, types)
        return {own: kind_named(kind) for own, kind in types.items()}
    if function == "read_excel" and given.keys() <= {"source", "sheet_name", "engine"}:
        sheet = given.get("sheet_name") or 0
        cells = sheet_header(session, text, name, sheet) if isinstance(sheet, str | int) else None
        return dict.fromkeys(cells, "") if cells and all(cells) and len(set(cells)) == len(cells) else None
    separator, skipped = given.get("separator", ","), given.get("skip_rows") or given.get("skip_lines") or 0
    is_plain = function.endswith("csv") and given.get("has_header", True) is True and "comment_prefix" not in given
    if not (is_plain and isinstance(separator, str) and isinstance(skipped, int)):
        return None
    cells = csv_header(session, text, name, separator, skipped)
    if not cells and _RESHAPING.isdisjoint(given):
        rely_on_saved(session, name, shown := [*saved_columns(session, name)])
        return dict.fromkeys(shown, "") or None
    if not cells or len(set(cells)) < len(cells):
        return None
    names = [cell or f"Unnamed: {at}" for at, cell in enumerate(cells)]
    declare_columns(session, name, dict.fromkeys(names))
    return dict.fromkeys(names, "text" if given.get("infer_schema") is False else "")


def typed(sheet: Sheet, schema: Value) -> Sheet:
    types = schema.items() if isinstance(schema, dict) else ()
    return sheet.with_columns(
        (name, sheet.column(name).typed(kind_of(own) or "")) for name, own in types if name in sheet.columns
    )


def read(session: Session, function: str, op: int, call: Call) -> Value:
    """The frame that a reader makes of an operator's rows."""
    given, is_file = call.kwargs, isinstance(session.builder.plan[op], Scan) and "database" not in function
    sheet = Sheet.of(session, op, _header(session, function, call) if is_file else None)
    schema, used = given.get("schema"), given.get("columns")
    if isinstance(schema, dict) and (names := known_texts(list(schema))):
        # A CSV file's schema names its columns by position. Without its header, those are taken to be its own names.
        sheet = with_names(sheet, [*names]) if function.endswith("csv") and sheet.is_fixed else sheet.select(names)
    if used is not None:
        spots = [own for own in leaves(used) if isinstance(own, int)]
        picked = take_positions(sheet, [*sorted(spots)]) if spots else select(sheet, used)
        sheet = picked.select(own for own in {**sheet.columns, **picked.columns} if own in picked.columns)
        sheet = sheet if picked.is_fixed else picked
    if names := known_texts(given.get("new_columns")):
        is_headless = sheet.rest and given.get("has_header") is False
        sheet = sheet.select(names) if is_headless else with_names(sheet, [*names])
    if rename := given.get("with_column_names"):
        sheet = with_names(sheet, session.operations.iterate(session.invoke(rename, names_of(sheet))))
    frame = DataFrame.of(typed(typed(sheet, schema), given.get("schema_overrides", given.get("dtypes"))))
    if label := given.get("include_file_paths"):
        frame.become(frame.sheet.with_columns([named(sheet, label, Term("file path", kind="text"))]))
    result = frame.run("with_row_index", label) if (label := given.get("row_index_name")) else frame
    sheets = given.get("sheet_name")
    if isinstance(sheets, list | tuple) or given.get("sheet_id") == 0:
        return dict.fromkeys(sheets if isinstance(sheets, list | tuple) else [Unknown("sheet")], result)
    return Stream(result, frame) if given.get("iter_batches") else result


@handles(WRITERS)
def _write(frame: DataFrame, name: str, call: Call) -> Value:
    if name.endswith("delta") and call.kwargs.get("mode") == "merge":
        target = frame.session.call_library("deltalake.DeltaTable", call.get(0, *PATH_KEYWORDS))
        options = call.kwargs.get("delta_merge_options")
        keywords = options if isinstance(options, dict) else {}
        return target.method("merge", Call([frame], keywords)) if isinstance(target, Model) else NOT_MODELLED
    return Table(frame.session, frame.as_frame()).write(name, call)


@handles(SHOWING, DataFrame, Series)
def _show(frame: Data, name: str, call: Call) -> Value:
    frame.session.steps.show(frame.as_frame().op)
    return Unknown(name)


@handles(".plot", DataFrame, Series)
def _plot(frame: Data, name: str, call: Call) -> Value:
    return frame.session.call_library("altair.FramePlots", frame)


@handles(DESCRIBING, DataFrame, Series)
def _describe(frame: Data, name: str, call: Call) -> Value:
    return Unknown(name)


class Schema(Model):
    names: list[Value]
    session: Session

    def items(self) -> list[Value]:
        return self.names

    def item(self, key: Value) -> Value:
        return Unknown("dtype")

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        return self.session.operations.binary(symbol, other, self.names) if "in" in symbol else NOT_MODELLED

    def method(self, name: str, call: Call) -> Value:
        if name in ("dtypes", "values", "items"):
            return [(own, Unknown("dtype")) if name == "items" else Unknown("dtype") for own in self.names]
        return self.names if name in ("names", "keys") else Unknown(name)


@handles(".columns .dtypes .schema collect_schema get_column_index")
def _schema(frame: DataFrame, name: str, call: Call) -> Value:
    schema = Schema(names_of(frame.sheet), frame.session)
    if name == "get_column_index":
        return frame.session.operations.method(schema.names, "index", call)
    return schema if name.endswith("schema") else schema.method("names" if name == "columns" else name, call)


@handles(".name", Series)
def _name(series: Series, name: str, call: Call) -> Value:
    return series.name


@handles("to_pandas to_arrow", DataFrame, Series)
def _convert(frame: Data, name: str, call: Call) -> Value:
    rows = frame.of(frame.sheet.but(keys=()))
    if name == "to_arrow":
        return Vector.of(rows.sheet) if frame.is_flat else frame.session.call_library("pyarrow.table", rows)
    if not frame.is_flat:
        return frame.session.call_library("pandas.DataFrame", rows)
    return frame.session.python.calls.call(
        Unknown(path="pandas.Series"), Call([rows], {"name": rows.attribute("name")})
    )


@handles("to_numpy to_torch to_jax", DataFrame, Series)
@handles("to_list", Series)
def _to_array(frame: Data, name: str, call: Call) -> Value:
    return (Vector if frame.is_flat else Array).of(frame.sheet)
