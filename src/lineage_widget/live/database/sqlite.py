"""SQLite's tables, views and triggers, in the main database and those attached to it."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import PurePath
from typing import Any

from lineage_widget.live.database.catalog import (
    Ask,
    Catalog,
    Refused,
    Relation,
    Routine,
    choose_schemas,
    computes_columns,
    literal,
    quoted,
)
from lineage_widget.model.records import Column

#: What `hidden` says of a virtual table's own columns. Above it, a column is computed.
_HIDDEN = 1


def read_sqlite(connection: sqlite3.Connection, wanted: Sequence[str] | None) -> Catalog:
    def ask(sql: str) -> list[list[Any]]:
        try:
            with closing(connection.cursor()) as cursor:
                cursor.row_factory = None
                rows = cursor.execute(sql).fetchall()
        except sqlite3.Error as error:
            raise Refused(error) from None
        return [[value.decode() if isinstance(value, bytes) else value for value in row] for row in rows]

    files = {schema: file for _, schema, file in ask("PRAGMA database_list") if schema != "temp"}
    catalog = Catalog(PurePath(files["main"] or "").stem, "sqlite", tuple(files), plain_schema="main")
    catalog.schemas = choose_schemas(files, wanted)
    # A full-text index keeps its parts in tables. SQLite tells which from 3.37 on, and gives no rows before.
    shadows = set()
    with suppress(Refused):
        shadows = {(row[0], row[1]) for row in ask("PRAGMA table_list") if row[2] == "shadow"}
    for schema in files:
        for kind, name, sql in ask(f"SELECT type, name, sql FROM {quoted(schema)}.sqlite_master WHERE type <> 'index'"):
            if name.startswith("sqlite_") or (schema, name) in shadows:
                continue
            if kind == "trigger":
                catalog.routines.append(Routine((schema, name), kind, sql))
            elif schema in catalog.schemas:
                catalog.relations[schema, name] = _describe(ask, schema, name, kind == "view", sql)
            else:
                catalog.outside[schema, name] = kind == "view"
    return catalog


def _describe(ask: Ask, schema: str, name: str, is_view: bool, sql: str) -> Relation:
    relation = Relation(is_view, sql=sql if is_view or computes_columns(sql) else "")
    try:
        rows = ask(f"PRAGMA {quoted(schema)}.table_xinfo({literal(name)})")
    except Refused as refusal:  # A view of a dropped table, or a virtual table whose module is not loaded.
        relation.refusal = refusal
        return relation
    relation.columns = [
        Column(column, type or None, bool(key), generated=hidden > _HIDDEN)
        for _, column, type, _, _, key, hidden in rows
        if hidden != _HIDDEN
    ]
    return relation
