"""The frames among a notebook's variables, with the names and types of their columns.

No library is imported, no value is looked at, and nothing is asked that a frame would have to compute or read.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from lineage_widget.model.records import Column
from lineage_widget.readers.notebooks.variables import LiveFrame

_Schema = Iterable[tuple[object, object]] | None
#: A frame that is wider was most likely transposed, so that its names are values.
_MOST_COLUMNS = 2000


def _labelled(frame: Any) -> _Schema:
    return None if len(frame.columns) > _MOST_COLUMNS else zip(frame.columns, frame.dtypes, strict=True)


def _spark(schema: Any) -> _Schema:
    return schema and [(field.name, field.dataType.simpleString()) for field in schema.fields]


def _arrow(table: Any) -> _Schema:
    return zip(table.schema.names, table.schema.types, strict=True)


def _duckdb(relation: Any) -> _Schema:
    # From release 2 on, `columns` may bind the query again, and so open its files.
    return zip(*(getattr(relation, "_schema", None) or (relation.columns, relation.types)), strict=True)


#: The start of a class's module, its name, what a user calls it, and its schema. The first row that fits counts.
_KINDS: tuple[tuple[str, str, str, Callable[[Any], _Schema]], ...] = (
    ("pandas", "DataFrame", "pandas", _labelled),
    ("polars", "DataFrame", "polars", lambda frame: frame.schema.items()),
    # To learn their schemas, these two would open their files, and Spark might run a job for that.
    ("polars", "LazyFrame", "polars, lazy", lambda frame: None),
    ("pyspark.sql.connect", "DataFrame", "Spark", lambda frame: _spark(vars(frame).get("_cached_schema"))),
    ("pyspark.sql", "DataFrame", "Spark", lambda frame: _spark(frame.schema)),
    ("pyspark.pandas", "DataFrame", "pandas-on-Spark", _labelled),
    ("duckdb", "DuckDBPyRelation", "DuckDB", _duckdb),
    ("pyarrow", "Table", "Arrow", _arrow),
    ("pyarrow", "RecordBatch", "Arrow", _arrow),
)


def live_frames(variables: Mapping[str, object]) -> dict[str, LiveFrame]:
    return {name: frame for name, value in variables.items() if (frame := _describe(value))}


def _describe(value: object) -> LiveFrame | None:
    classes = [(str(kind.__module__).lstrip("_"), kind.__name__) for kind in type(value).__mro__]
    for package, name, library, schema_of in _KINDS:
        if any(own == name and f"{module}.".startswith(f"{package}.") for module, own in classes):
            with suppress(Exception):  # As for a frame whose session has ended.
                if (schema := schema_of(value)) is not None:
                    return LiveFrame(library, tuple(Column(_name(label), str(type)) for label, type in schema))
            return LiveFrame(library, None)
    return None


def _name(label: object) -> str:
    """The levels of a label are joined, as they are where code is read."""
    return "_".join(filter(None, map(_name, label))) if isinstance(label, tuple) else str(label)
