"""DuckDB's tables, views and macros. A schema of an attached database goes by `database.schema`."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from lineage_widget.live.database.catalog import (
    Ask,
    Catalog,
    Refused,
    Relation,
    Routine,
    choose_schemas,
    computes_columns,
    quoted,
)
from lineage_widget.model.records import Column

_PLACE = "CASE WHEN database_name = current_database() THEN '' ELSE database_name || '.' END || schema_name"
_STORED = "database_name NOT IN ('system', 'temp') AND schema_name NOT IN ('information_schema', 'pg_catalog')"


def read_duckdb(connection: Any, wanted: Sequence[str] | None) -> Catalog:
    """A cursor is a connection of its own, so a result that the user has yet to fetch is not lost."""
    try:
        cursor = connection.cursor()
    except Exception as error:
        raise Refused(error) from None

    def ask(sql: str) -> Any:
        try:
            return cursor.execute(sql).fetchall()
        except Exception as error:  # Its exceptions cannot be named without importing it.
            raise Refused(error) from None

    with closing(cursor):
        return _read(ask, wanted)


def _read(ask: Ask, wanted: Sequence[str] | None) -> Catalog:
    def listed(function: str, fields: str, condition: str = "NOT internal") -> Sequence[Sequence[Any]]:
        return ask(f"SELECT {_PLACE}, {fields} FROM duckdb_{function}() WHERE {_STORED} AND {condition}")

    ((name, path),) = ask("SELECT database_name, path FROM duckdb_databases() WHERE database_name = current_database()")
    catalog = Catalog(name if path else "", "duckdb", ("main",), plain_schema="main")
    wanted = wanted and [own.removeprefix(f"{name}.") for own in wanted]
    catalog.schemas = choose_schemas((row[0] for row in listed("schemas", "1", "true")), wanted)
    for kind in ("table", "view"):
        for schema, table, comment, sql in listed(f"{kind}s", f"{kind}_name, comment, sql"):
            if schema in catalog.schemas:
                definition = sql if kind == "view" or computes_columns(sql) else ""
                catalog.relations[schema, table] = Relation(kind == "view", comment=comment, sql=definition or "")
            else:
                catalog.outside[schema, table] = kind == "view"
    keys = listed("constraints", "table_name, constraint_column_names", "constraint_type = 'PRIMARY KEY'")
    primary = {(schema, table, column) for schema, table, columns in keys for column in columns}
    columns = listed("columns", "table_name, column_name, data_type, comment", "NOT internal ORDER BY column_index")
    for schema, table, column, type, comment in columns:
        if relation := catalog.relations.get((schema, table)):
            relation.columns.append(Column(column, type, (schema, table, column) in primary, description=comment))
    macros = listed("functions", "function_name, function_type, parameters, macro_definition")
    for schema, macro, kind, parameters, body in macros:
        if body:
            head = f"{quoted(*schema.split('.', 1)[schema == 'main' :], macro)}({', '.join(map(quoted, parameters))})"
            sql = f"CREATE MACRO {head} AS {'TABLE ' * (kind == 'table_macro')}{body}"
            catalog.routines.append(Routine((schema, macro), "macro", sql))
    return catalog
