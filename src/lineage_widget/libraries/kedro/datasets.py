"""Load and save the datasets of a catalog, each by the calls that its type makes to another library."""

import re
from typing import Any

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import Call, Function, Model, Native, Partial, Unknown, Value
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Columnar
from lineage_widget.libraries.core.steps import GAP_CODE
from lineage_widget.libraries.kedro.configuration import Configuration
from lineage_widget.model.gaps import Extent, Unread

_Entry = dict[Any, Value]
#: The last two parts of a type such as `kedro_datasets.pandas.CSVDataset`, without the ending.
_TYPE = re.compile(
    r"(?:.*?(pandas|polars|spark|databricks|snowflake|dask|plotly)\.)?(?:.*\.)?(\w*?)(?:dataset(?:v2)?)?"
)
_FRAME_FORMATS = ("csv", "parquet", "excel", "json", "feather", "xml", "hdf", "delta", "ipc", "avro", "ndjson", "orc")
#: The arguments of a reader after which a file no longer gives the columns that were saved in it.
_RESHAPING = {"usecols", "columns", "names", "index_col", "header", "new_columns"}


def _kind(entry: _Entry) -> tuple[str, str]:
    """The library of a dataset, and its format or sort."""
    found = _TYPE.fullmatch(str(entry.get("type")).lower())
    library, kind = found.groups("") if found else ("", "")
    if kind in ("generic", "eagerpolars", "lazypolars", "polars"):
        kind = str(entry.get("file_format"))
    return "pandas" if library == "dask" else library, "delta" if kind == "deltatable" else kind


def _options(entry: _Entry, key: str) -> dict[str, Value]:
    given = entry.get(key)
    return {str(name): value for name, value in given.items()} if isinstance(given, dict) else {}


def _inner(entry: _Entry, **more: Value) -> _Entry:
    """The dataset that a cache, a tracked artifact or a folder of partitions wraps."""
    given = entry.get("dataset", entry.get("data_set"))
    return {**(given if isinstance(given, dict) else {"type": given}), **more}


class Datasets:
    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.session = configuration.session
        #: What each dataset was last given, by its name without the `@` of a transcoding.
        self._saved: dict[str, Value] = {}

    def _call(self, owner: Value, name: str, *args: Value, **kwargs: Value) -> Value:
        """A method of a value, or a function of the module with this name."""
        calls = self.session.python.calls
        function = Unknown(name, f"{owner}.{name}") if isinstance(owner, str) else calls.method(owner, name)
        return calls.call(function, Call([*args], kwargs))

    def _table(self, entry: _Entry, *keys: str) -> str:
        return ".".join(self.session.texts.of(entry[key]) for key in keys if entry.get(key))

    def _spark(self, part: str) -> Value:
        return self.session.python.calls.attribute(Unknown("spark", "spark"), part)

    def load(self, name: str) -> Value:
        if name == "parameters" or name.startswith("params:"):
            return self.configuration.parameter(name)
        entry, key = self.configuration.entry(name), name.partition("@")[0]
        if entry and _kind(entry)[1] != "memory":
            return self._load(entry, self._saved.get(key))
        if key in self._saved:  # Each node gets a copy of its own.
            return value.of(value.sheet) if isinstance(value := self._saved[key], Columnar) else value
        why = f"The dataset {name!r} is in no catalog, and no node of the pipeline gives it"
        remedy = "Load the project's folder, with conf/base in it."
        return self._call(
            "pandas",
            "DataFrame",
            Columnar.of(Sheet.of(self.session, self.session.steps.gap((), why, name, remedy=remedy))),
        )

    def save(self, name: str, value: Value) -> None:
        self._saved[name.partition("@")[0]] = value
        if entry := self.configuration.entry(name):
            self._save(entry, value)

    def _load(self, entry: _Entry, saved: Value) -> Value:
        session, (library, kind), options = self.session, _kind(entry), _options(entry, "load_args")
        path = self.configuration.path(entry.get("filepath") or entry.get("path") or Unknown("filepath"))
        if kind in ("partitioned", "incremental"):
            rows = self._load(_inner(entry, filepath=path), None)
            return {Unknown("partition"): rows if kind == "incremental" else Native(lambda _: rows)}
        if "dataset" in entry and kind in ("cached", "mlflowartifact"):
            return self._load(_inner(entry), saved)
        match library, kind:
            case "pandas" | "polars", _ if kind in _FRAME_FORMATS:
                rows = self._call(library, f"read_{kind}", path, **options)
                return rows if _RESHAPING & options.keys() else _with_columns_of(saved, rows, entry)
            case "pandas", "sqltable" | "gbqtable":
                table = self._table(entry, "project", "dataset", "table_name")
                return self._call(library, "read_sql_table", table, "", **options)
            case "pandas", "sqlquery" | "gbqquery":
                text = entry.get("sql") or session.host.read(path)
                return self._call(library, "read_sql", text, "bigquery" if kind == "gbqquery" else "", **options)
            case "spark", "spark" | "sparkstreaming":
                return self._call(self._spark("read"), "load", path, entry.get("file_format", "parquet"))
            case "spark", "delta":
                return self._call("delta.DeltaTable", "forPath", None, path)
            case "spark", "sparkjdbc":
                return self._call(self._spark("read"), "jdbc", entry.get("url"), entry.get("table"))
            case ("spark", "sparkhive") | ("databricks", "managedtable" | "externaltable"):
                rows = self._call(self._spark("read"), "table", self._table(entry, "catalog", "database", "table"))
                return self._call(rows, "toPandas") if entry.get("dataframe_type") == "pandas" else rows
            case "snowflake", _:
                owner = self._call("snowflake.snowpark.context", "get_active_session")
                return self._call(owner, "table", self._table(entry, "database", "schema", "table_name"))
            case _, "api":
                return self._call("requests", "get", entry.get("url"))
            case _, "pickle" if isinstance(saved, Columnar):
                rows = saved.of(Sheet.of(session, session.steps.read(session.catalog.file(path))))
                return _with_columns_of(saved, rows, entry)
            case _, "pickle" if saved is None or isinstance(saved, Model):
                return self._call("joblib", "load", path)
        if not (entry.get("filepath") or entry.get("path")):
            self._report(entry)
            return Unknown("dataset", origin="kedro") if saved is None else saved
        # Plain values that a node has saved come back as they were.
        return (
            Unknown("dataset", ops=(session.read_file(path),))
            if saved is None or (session.texts.ops_behind(saved) and kind != "pickle")
            else saved
        )

    def _save(self, entry: _Entry, value: Value) -> None:
        session, (library, kind), options = self.session, _kind(entry), _options(entry, "save_args")
        path = self.configuration.path(entry.get("filepath") or entry.get("path") or Unknown("filepath"))
        mode = options.get("mode", entry.get("write_mode"))
        if kind in ("partitioned", "incremental"):
            for part in value.values() if isinstance(value, dict) else [value]:
                is_lazy = isinstance(part, Function | Partial)
                self._save(_inner(entry, filepath=path), session.invoke(part) if is_lazy else part)
            return
        match library, kind:
            case _, "memory":
                pass
            case _, "cached" | "mlflowartifact":
                self._save(_inner(entry), value)
            case "pandas", _ if kind in _FRAME_FORMATS:
                plain: dict[str, Value] = {"index": False} if kind in ("csv", "excel") else {}
                for frame in value.values() if isinstance(value, dict) and kind == "excel" else [value]:
                    self._call(frame, f"to_{kind}", path, **plain | options)
            case "polars", _ if kind in _FRAME_FORMATS:
                self._call(value, f"write_{kind}", path, **options)
            case "pandas", "sqltable" | "gbqtable":
                table = self._table(entry, "project", "dataset", "table_name")
                self._call(value, "to_sql", table, "", **{"index": False, **options})
            case "spark", "spark" | "sparkstreaming":
                self._call(self._writer(value), "save", path, entry.get("file_format", "parquet"), mode)
            case "spark", "sparkjdbc":
                self._call(self._writer(value), "jdbc", entry.get("url"), entry.get("table"), mode)
            case ("spark", "sparkhive") | ("databricks", "managedtable" | "externaltable"):
                table, mode = self._table(entry, "catalog", "database", "table"), "append" if mode == "upsert" else mode
                self._call(self._writer(value), "saveAsTable", table, mode=mode)
            case "snowflake", _:
                owner = self._call("snowflake.snowpark.context", "get_active_session")
                table = self._table(entry, "database", "schema", "table_name")
                self._call(owner, "write_pandas", value, table, overwrite=mode != "append")
            case _ if not (entry.get("filepath") or entry.get("path")):
                self._report(entry, value)
            case "plotly", "plotly":
                chart = _options(entry, "plotly_args")
                figure = self._call("plotly.express", str(chart.get("type")), value, **_options(chart, "fig"))
                self._call(figure, "write_json", path)
            case "plotly", _:
                self._call(value, "write_html" if kind == "html" else "write_json", path)
            case _, "matplotlib" | "matplotlibwriter":
                for figure in leaves(value):
                    self._call(figure, "savefig", path)
            case _ if isinstance(value, Columnar):
                session.steps.write("save", value.as_frame().op, session.catalog.file(path), "all")
            case _, "pickle":
                self._call("joblib", "dump", value, path)
            case _:
                session.host.write(path, value)

    def _writer(self, value: Value) -> Value:
        session = self.session
        rows = session.call_library("spark.createDataFrame", value) if isinstance(value, Columnar) else value
        return session.python.calls.attribute(rows, "write")

    def _report(self, entry: _Entry, value: Value = None) -> None:
        kind, steps = self.session.texts.of(entry.get("type")), self.session.steps
        why = f"The dataset type {kind!r} is not understood"
        unread = Unread.of(" ".join(own for key, own in entry.items() if isinstance(own, str) and key != "type"))
        if rows := self.session.texts.ops_behind(value):
            steps.escape(rows, why, kind, unread=unread)
        elif value is None:
            steps.warn(GAP_CODE, f"{why}, so what it reads is missing.", kind, extent=Extent(), unread=unread)


def _with_columns_of(saved: Value, loaded: Value, entry: _Entry) -> Value:
    """A file that a node has just written has that node's columns."""
    if not (isinstance(saved, Columnar) and isinstance(loaded, Columnar) and loaded.sheet.rest):
        return loaded
    before, has_types = saved.sheet, _kind(entry)[1] in ("parquet", "pickle", "feather")
    if (
        before.rest
        or before.families
        or before.keys
        or _options(entry, "save_args").keys() & {"columns", "header", "index"}
    ):
        return loaded
    sheet = loaded.sheet.select(before.columns)
    kinds = [(name, sheet.columns[name].typed(term.kind)) for name, term in before.columns.items() if has_types]
    return loaded.of(sheet.with_columns(kinds))
