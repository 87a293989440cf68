"""What templates know of the database, without one: relations, their columns, and the adapter."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from lineage_widget.languages.jinja.sandbox import Sandbox
from lineage_widget.languages.jinja.unknown import GAP, Unknown

#: The name of the Unknown for whatever only a query could tell.
DATABASE = "database()"
#: The name of the Unknown for a listed column's type.
DATA_TYPE = "data_type"
BACKTICK_DIALECTS = ("bigquery", "databricks", "spark", "spark2", "hive", "mysql", "doris", "starrocks")
_RESERVED = frozenset({
    "all", "and", "as", "by", "case", "from", "group", "in", "index", "join", "like", "limit", "not", "on", "or",
    "order", "select", "set", "table", "to", "union", "user", "values", "where", "window", "with",
})  # fmt: skip
_NAME = re.compile(r"[A-Za-z_]\w*")


def quoted(name: str, dialect: str) -> str:
    """The name, in quotes where it needs them."""
    if (_NAME.fullmatch(name) and name.lower() not in _RESERVED) or re.search(GAP, name):
        return name
    quote = "`" if dialect in BACKTICK_DIALECTS else '"'
    return quote + name.replace(quote, quote * 2) + quote


def quoted_parts(name: str, dialect: str) -> str:
    return ".".join(quoted(part, dialect) for part in name.split("."))


@dataclass(frozen=True, eq=False)
class Relation:
    """What `ref`, `source` and `this` give."""

    #: The table's id, or nothing where a part of its name is unknown.
    id: str
    sql: str
    database: Any
    schema: Any
    identifier: Any
    type = "table"
    is_table = True
    is_view = is_cte = False
    name = table = property(attrgetter("identifier"))
    # BigQuery's words for them.
    project = property(attrgetter("database"))
    dataset = property(attrgetter("schema"))
    metadata = property(lambda self: {"type": "Relation"})

    def get(self, key: str, default: Any = None) -> Any:
        """Packages ask this to tell a relation from a string."""
        return self.metadata if key == "metadata" else default

    def render(self) -> str:
        return self.sql

    __str__ = __repr__ = render

    def include(self, *args: Any, **parts: Any) -> "Relation":
        return self

    quote = incorporate = include


@dataclass(frozen=True)
class Column:
    name: str
    quoted: str
    data_type: Any = field(compare=False)
    column = property(attrgetter("name"))
    dtype = property(attrgetter("data_type"))

    def is_string(self) -> bool:
        return bool(self.data_type)

    is_number = is_numeric = is_float = is_integer = is_string

    def string_size(self) -> int:
        return 256


class Adapter:
    """dbt's `adapter`. Every relation that a template looks for is taken to exist.

    The members that start with an underscore are the Context's. The sandbox hides them from templates.
    """

    def __init__(
        self, sandbox: Sandbox, dialect: str, kind: str, names_in: Callable[[str], list[str]], dispatch: Any
    ) -> None:
        self._sandbox = sandbox
        sandbox.guesses.printed_as[DATA_TYPE] = "varchar"  # Which type a column has changes no lineage.
        self._dialect = dialect
        self.type: Callable[[], str] = lambda: kind
        self._names_in = names_in
        self._known: list[tuple[Relation, tuple[str, ...]]] = []
        self.dispatch = dispatch
        self._beside_sources: dict[str, None] = {}

    def _remember(self, relation: Relation, *names: str) -> None:
        self._known.append((relation, tuple(name.lower() for name in (str(relation.identifier), *names))))

    def _printed_as(self, sql: str) -> Relation | None:
        return next((relation for relation, _ in reversed(self._known) if relation.sql == sql), None)

    def quote(self, name: Any) -> str:
        return quoted(str(name), self._dialect)

    def get_relation(self, database: Any = None, schema: Any = None, identifier: Any = None, **more: Any) -> Any:
        for relation, names in reversed(self._known):
            if str(relation.schema).lower() == str(schema).lower() and str(identifier).lower() in names:
                return relation
        is_named = database is not None and not isinstance(database, Unknown)
        parts = [str(part) for part in (database if is_named else None, schema, identifier) if part is not None]
        parts = [part.strip('"`') for part in parts if str(part)]
        table = "" if re.search(GAP, "".join(parts)) else ".".join(parts).lower()
        if table and any(relation.id.partition(".")[0] == table.partition(".")[0] for relation, _ in self._known):
            self._beside_sources[table] = None
        return Relation(table, ".".join(map(self.quote, parts)), database, schema, identifier)

    create = get_relation

    def get_columns_in_relation(self, relation: Any) -> list[Column]:
        table = relation.id if isinstance(relation, Relation) else ""
        kind = self._sandbox.unknown(DATA_TYPE)
        return [Column(name, self.quote(name), kind) for name in self._names_in(table)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "jinja_")):
            raise AttributeError(name)
        return self._sandbox.unknown(DATABASE)
