"""Metadata tables in a DataFrame of any library, or behind a database connection."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from importlib import import_module
from typing import Any

from lineage_widget.model.errors import LineageError
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.tables.payload import Sheet, sheets_unit
from lineage_widget.readers.tables.recognise import recognise_table
from lineage_widget.readers.tables.sheets import ROLES, Grid, plain, rows_of

#: Drivers whose databases quote names with backticks.
_BACKTICKS = ("mysql", "mariadb", "databricks", "hive", "bigquery")
_TITLES = {role.title.lower() for role in ROLES.values()}
_CATALOG = "SELECT table_schema, table_name FROM INFORMATION_SCHEMA.TABLES"


def grid_unit(name: str, grid: Grid, *, is_alone: bool = False) -> Unit:
    """A frame or database table. One that `is_alone` may be any two columns: source, then target."""
    file = f"<{name}>"
    sheet, warning = recognise_table(name, grid, is_meant=True)
    if sheet:
        return sheets_unit(file, [sheet], [warning])
    if not is_alone:
        return sheets_unit(file, [], [warning or unknown_table(name)])
    (_, header), *rows = list(rows_of(grid)) or [(1, ())]
    names = [str(title) for title in header]
    # People disagree on which end a parent is.
    if warning or len(names) != 2 or {"parent", "child"} & set(map(plain, names)):
        raise LineageError(f"The table needs the columns source and target, but has {', '.join(names) or 'none'}.")
    message = f"'{names[0]}' was taken as the source and '{names[1]}' as the target. To confirm it, name them so."
    sheet = Sheet("list", name, ("source", "target"), tuple(rows))
    return sheets_unit(file, [sheet], [Diagnostic("guessed-columns", message, None, 1)])


def unknown_table(name: str) -> Diagnostic:
    titles = ", ".join(role.title for role in ROLES.values())
    return Diagnostic("unknown-format", f"{name} was skipped: neither its name nor its columns fit one of {titles}.")


def frame_grid(frame: Any, name: str) -> Grid:
    """The header is row 1, as in a spreadsheet."""
    if isinstance(frame, list | tuple) and all(isinstance(row, Mapping) for row in frame):
        header = list(dict.fromkeys(key for row in frame for key in row))
        return _grid(header, ([row.get(key) for key in header] for row in frame))
    if _library(frame) == "pyspark":
        frame = frame.to_spark() if hasattr(type(frame), "to_spark") else frame
        return _grid(frame.columns, frame.collect())
    if _library(frame) == "duckdb" and hasattr(frame, "columns"):
        return _grid(frame.columns, frame.fetchall())
    if _library(frame) == "pandas" and hasattr(frame, "columns"):
        frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
        frame = frame.loc[:, ~frame.columns.duplicated()]
    import narwhals

    try:
        table = narwhals.from_native(frame)
    except TypeError:
        raise LineageError(f"{name} must be a DataFrame or the path of a file, not a {type(frame).__name__}.") from None
    except ValueError as error:  # As for two columns of one name.
        raise LineageError(f"{name} cannot be read: {error}") from None
    table = table.collect() if isinstance(table, narwhals.LazyFrame) else table
    return _grid(table.columns, table.rows())


def frame_records(frame: Any, name: str) -> list[dict[str, object]]:
    """Its rows as plain data. A missing value is None, and one of any other type its text."""

    def plain(value: Any) -> object:
        if isinstance(value, float):  # pandas keeps whole numbers so, once one of them is missing.
            return None if value != value else int(value) if value.is_integer() else float(value)
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        return value if isinstance(value, str | int | None) else None if str(value) in ("<NA>", "NaT") else str(value)

    header, *rows = (cells for _, cells in frame_grid(frame, name))
    return [dict(zip(map(str, header), map(plain, row), strict=True)) for row in rows]


def is_connection(given: object) -> bool:
    return _library(given) == "sqlalchemy" or callable(getattr(type(given), "cursor", None))


def database_grids(connection: Any, schema: str | None) -> dict[str, Grid]:
    """The tables that have one of our names. Only SELECT is sent, and the connection is left open as it was."""
    try:
        read = _alchemy_grids if _library(connection) == "sqlalchemy" else _cursor_grids
        return dict(read(connection, schema))
    except LineageError:
        raise
    except Exception as error:  # Each driver has exceptions of its own.
        raise LineageError(f"The database could not be read: {type(error).__name__}: {error}") from error


def _library(value: object) -> str:
    names = [kind.__module__.partition(".")[0].lstrip("_") for kind in type(value).__mro__]
    return next((name for name in names if name in ("pyspark", "pandas", "duckdb", "sqlalchemy", "sqlite3")), names[0])


def _grid(header: Sequence[object], rows: Iterable[Any]) -> Grid:
    return list(enumerate([list(header), *map(list, rows)], 1))


def _metadata_tables(tables: Iterable[Sequence[Any]], schema: str | None) -> list[tuple[str, str]]:
    """Of all (schema, table) pairs, our tables in the one schema that is meant."""
    found = sorted({(str(owner), str(table)) for owner, table in tables if plain(str(table)) in _TITLES})
    schemas = sorted({owner for owner, table in found if plain(table) in ("entities", "lineage")})
    chosen = [name for name in schemas if schema is None or name.lower() == schema.lower()]
    if len(chosen) > 1:
        raise LineageError(f"Several schemas hold metadata tables: {', '.join(chosen)}. Choose one with schema=.")
    if not chosen:
        hint = f"These schemas have one: {', '.join(schemas)}." if schemas else "For other names, pass DataFrames."
        place = f"the schema {schema!r}" if schema else "the database"
        raise LineageError(f"Found no Entities table in {place}. {hint}")
    return [pair for pair in found if pair[0] == chosen[0]]


def _cursor_grids(connection: Any, schema: str | None) -> Iterator[tuple[str, Grid]]:
    library = _library(connection)
    quote = "`" if any(name in type(connection).__module__.lower() for name in _BACKTICKS) else '"'

    def quoted(*names: str) -> str:
        return ".".join(quote + name.replace(quote, quote * 2) + quote for name in names)

    with ExitStack() as stack:
        # DuckDB's cursor is another connection, which sees no temporary tables.
        cursor = connection if library == "duckdb" else stack.enter_context(closing(connection.cursor()))

        def fetch(sql: str) -> list[Sequence[Any]]:
            cursor.execute(sql)
            return [list(row.values()) if isinstance(row, Mapping) else row for row in cursor.fetchall()]

        if library == "sqlite3":
            tables: list[Sequence[Any]] = [
                (owner, row[0])
                for _, owner, _ in fetch("SELECT * FROM pragma_database_list")
                for row in fetch(f"SELECT name FROM {quoted(owner, 'sqlite_master')} WHERE type IN ('table', 'view')")
            ]
        else:
            tables = fetch("SELECT owner, table_name FROM all_tables" if "oracle" in library.lower() else _CATALOG)
        for owner, table in _metadata_tables(tables, schema):
            rows = fetch(f"SELECT * FROM {quoted(owner, table)}")
            yield table, _grid([column[0] for column in cursor.description], rows)


def _alchemy_grids(given: Any, schema: str | None) -> Iterator[tuple[str, Grid]]:
    alchemy = import_module("sqlalchemy")
    with ExitStack() as stack:
        if isinstance(given, alchemy.engine.Engine):
            connection = stack.enter_context(given.connect())
        else:
            connection = given if isinstance(given, alchemy.engine.Connection) else given.connection()
        catalog = alchemy.inspect(connection)
        tables = [
            (owner, table)
            for owner in ([schema] if schema else catalog.get_schema_names())
            for table in (*catalog.get_table_names(owner), *catalog.get_view_names(owner))
        ]
        for owner, table in _metadata_tables(tables, schema):
            result = connection.execute(
                alchemy.select(alchemy.text("*")).select_from(alchemy.table(table, schema=owner))
            )
            yield table, _grid(list(result.keys()), result.fetchall())
