"""Any other database, through SQLAlchemy's inspector. What that has no word for comes from a row in `_MAKES`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from lineage_widget.languages.sql.dialects import dialect_named
from lineage_widget.live.database import mysql, postgres, sql_server
from lineage_widget.live.database.alchemy import Borrowed
from lineage_widget.live.database.catalog import Ask, Catalog, Key, Refused, Relation, choose_schemas
from lineage_widget.model.errors import LineageError
from lineage_widget.model.records import Column

#: By the name of SQLAlchemy's dialect, what completes the catalog, and the schemas that the system fills.
_MAKES: dict[str, tuple[Callable[[Catalog, Ask], None], Sequence[str]]] = {
    "postgresql": (postgres.complete, ()),
    "mysql": (mysql.complete, mysql.SYSTEM_SCHEMAS),
    "mariadb": (mysql.complete, mysql.SYSTEM_SCHEMAS),
    "mssql": (sql_server.complete, sql_server.SYSTEM_SCHEMAS),
}
#: The inspector's lists, each with whether it has views, and the `type` property of its members.
_LISTS = (
    ("get_table_names", False, ""),
    ("get_foreign_table_names", False, "foreign table"),
    ("get_view_names", True, ""),
    ("get_materialized_view_names", True, "materialized view"),
)


def read_inspected(database: Borrowed, wanted: Sequence[str] | None) -> Catalog:
    inspector = _Inspector(database)
    complete, system = _MAKES.get(database.dialect.name, (None, ()))
    present, default = inspector.get("get_schema_names"), database.dialect.default_schema_name
    name = (database.connection.engine.url.database or "").partition("/")[0]
    catalog = Catalog(name if name != default else "", _dialect(database.dialect.name), (default,) if default else ())
    own = (schema for schema in present if wanted or schema.lower() not in ("information_schema", *system))
    catalog.schemas = choose_schemas(own, wanted)
    for schema in catalog.schemas:
        try:
            catalog.relations |= inspector.relations(schema)
        except Refused as refusal:
            catalog.refusals.append((schema, refusal))
    try:
        if complete is None:
            raise Refused(f"those of {database.dialect.name} are not read")
        complete(catalog, database.ask)
    except Refused as refusal:
        catalog.refusals.append((None, refusal))
    return catalog


def _dialect(name: str) -> str | None:
    with suppress(LineageError):
        return dialect_named(name)
    return None


class _Inspector:
    def __init__(self, database: Borrowed) -> None:
        self._database, self._alchemy = database, import_module("sqlalchemy")
        self._inspector = self._alchemy.inspect(database.connection)

    def get(self, method: str, *arguments: object, **options: object) -> Any:
        """None where the dialect, or this release of SQLAlchemy, has no such question."""

        def work() -> Any:
            with suppress(NotImplementedError):
                return getattr(self._inspector, method, lambda *_, **__: None)(*arguments, **options)
            return None

        return self._database.attempt(work)

    def relations(self, schema: str) -> dict[Key, Relation]:
        found = {
            name: Relation(is_view, properties={"type": type} if type else {})
            for method, is_view, type in _LISTS
            for name in self.get(method, schema) or ()
        }
        columns, keys, comments = (self._each(what, schema) for what in ("columns", "pk_constraint", "table_comment"))
        for name, relation in found.items():
            primary: Sequence[str] = ()
            with suppress(Refused):
                relation.comment = (comments(name) or {}).get("text")
            with suppress(Refused):
                primary = () if relation.is_view else (keys(name) or {}).get("constrained_columns") or ()
            try:
                self._add_columns(relation, columns(name) or (), primary)
            except Refused as refusal:
                relation.refusal = refusal
            try:
                if relation.is_view:
                    relation.sql = self.get("get_view_definition", name, schema) or ""
            except Refused as refusal:
                relation.refusal = refusal
        return {(schema, name): relation for name, relation in found.items()}

    def _each(self, what: str, schema: str) -> Callable[[str], Any]:
        """From a table's name to its answer. One query for the whole schema is tried first."""
        answers: dict[Key, Any] = {}
        if kinds := getattr(self._alchemy.engine.reflection, "ObjectKind", None):
            with suppress(Refused):
                answers = self.get(f"get_multi_{what}", schema, kind=kinds.ANY) or {}
        return lambda name: (
            answers[schema, name] if (schema, name) in answers else self.get(f"get_{what}", name, schema)
        )

    def _add_columns(self, relation: Relation, columns: Sequence[dict[str, Any]], primary: Sequence[str]) -> None:
        formulas = []
        for column in columns:
            name, computed = column["name"], column.get("computed")
            # Only SQL Server passes over an identity column in an INSERT by position.
            is_skipped = bool(computed or (column.get("identity") and self._database.dialect.name == "mssql"))
            type, comment = self._type(column["type"]), column.get("comment")
            relation.columns.append(Column(str(name), type, name in primary, description=comment, generated=is_skipped))
            formulas += [f"{self._quoted(name)} INT GENERATED ALWAYS AS ({computed['sqltext']})"] if computed else []
        if formulas and not relation.is_view:
            relation.sql = f"CREATE TABLE made ({', '.join(formulas)})"

    def _quoted(self, name: str) -> str:
        return str(self._database.dialect.identifier_preparer.quote_identifier(name))

    def _type(self, type: Any) -> str | None:
        with suppress(self._alchemy.exc.SQLAlchemyError):
            return None if isinstance(type, self._alchemy.types.NullType) else type.compile(self._database.dialect)
        return None
