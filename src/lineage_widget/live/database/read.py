"""From the arguments of `from_database` to Inputs."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from lineage_widget.inputs.file import digest
from lineage_widget.link.inputs import Entry, Inputs
from lineage_widget.live.database.alchemy import borrow, driver_connection
from lineage_widget.live.database.catalog import Catalog, Refused
from lineage_widget.live.database.definitions import database_unit
from lineage_widget.live.database.duckdb import read_duckdb
from lineage_widget.live.database.inspector import read_inspected
from lineage_widget.live.database.sqlite import read_sqlite
from lineage_widget.model.errors import LineageError


def database_inputs(connection: object, schemas: object) -> Inputs:
    try:
        catalog = _read(connection, _schema_names(schemas))
    except Refused as refusal:
        raise LineageError(f"The database's catalog could not be read: {refusal}") from None
    unit = database_unit(catalog, f"<database {catalog.name}>" if catalog.name else "<database>")
    return Inputs((Entry(unit, digest(msgspec.msgpack.encode(unit))),))


def _read(connection: Any, wanted: Sequence[str] | None) -> Catalog:
    classes = {(kind.__module__.partition(".")[0].lstrip("_"), kind.__name__) for kind in type(connection).__mro__}
    if isinstance(connection, sqlite3.Connection):
        return read_sqlite(connection, wanted)
    if ("duckdb", "DuckDBPyConnection") in classes:
        return read_duckdb(connection, wanted)
    if classes.isdisjoint({("sqlalchemy", "Engine"), ("sqlalchemy", "Connection")}):
        is_text = isinstance(connection, str)
        hint = "For a file, use load(); for an address, sqlalchemy.create_engine(address)." if is_text else ""
        hint = hint or "For another driver, make an Engine with sqlalchemy.create_engine."
        kinds = "a sqlite3 or DuckDB connection, or a SQLAlchemy Engine or Connection"
        raise LineageError(f"from_database takes {kinds}, not a {type(connection).__name__}. {hint}")
    if connection.dialect.name in ("sqlite", "duckdb"):
        with driver_connection(connection) as driver:
            # SQLAlchemy's dialect for DuckDB wraps the connection, and makes no second one for a cursor.
            is_sqlite = connection.dialect.name == "sqlite"
            return read_sqlite(driver, wanted) if is_sqlite else read_duckdb(driver.duplicate(), wanted)
    with borrow(connection) as database:
        return read_inspected(database, wanted)


def _schema_names(schemas: Any) -> Sequence[str] | None:
    if schemas is None:
        return None
    names = list(schemas) if isinstance(schemas, Iterable) and not isinstance(schemas, str) else [schemas]
    if not names or not all(isinstance(name, str) and name for name in names):
        raise LineageError(f"schemas takes a name or a list of names, not {schemas!r}.")
    return names
