"""A semantic model as plain data, whichever of the two formats it was saved in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lineage_widget.model.names import Name
from lineage_widget.model.spans import NOWHERE, SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.platforms.fabric.items import Item as FabricItem

_CONNECTORS = {"tds": "Sql", "postgresql": "PostgreSQL", "mysql": "MySQL", "oracle": "Oracle", "teradata": "Teradata"}
_CATALOG = re.compile(r"(?:^|;) *(?:initial catalog|database) *=([^;]+)", re.IGNORECASE)
_AUTOMATIC = ("localdatetable_", "datetabletemplate_")


class Formula(NamedTuple):
    """A text in M, DAX or SQL, and where its first line stands."""

    text: str
    at: SourceSpan
    has_lines: bool = True


class Field(NamedTuple):
    """A column, a measure or a calculation item. One with no `formula` takes `source` from the table's partitions."""

    name: str
    kind: str
    at: SourceSpan
    source: str = ""
    formula: Formula | None = None
    type: str = ""
    is_key: bool = False
    description: str = ""


class Partition(NamedTuple):
    #: `entity`, `m`, `calculated`, `query`, ...
    kind: str
    at: SourceSpan
    formula: Formula | None = None
    schema: str = ""
    entity: str = ""
    #: The shared expression or data source that gives the database of an entity or a query.
    origin: str = ""


class Relationship(NamedTuple):
    """Each end is a table and a column. `many` is the side that refers to the other."""

    many: tuple[str, str]
    one: tuple[str, str]
    at: SourceSpan
    is_active: bool = True


@dataclass
class ModelTable:
    name: str
    at: SourceSpan = NOWHERE
    description: str = ""
    fields: list[Field] = field(default_factory=list)
    partitions: list[Partition] = field(default_factory=list)
    #: The column of each level, by the lower-cased names of its hierarchy and itself.
    levels: dict[tuple[str, str], str] = field(default_factory=dict)


@dataclass
class Model:
    """TMDL may spread one table over several files, so a name can stand in `tables` more than once."""

    tables: list[ModelTable] = field(default_factory=list)
    relationships: list[Relationship] = field(default_factory=list)
    #: Shared M queries and parameters, and DAX functions, by name.
    expressions: dict[str, Formula] = field(default_factory=dict)
    functions: dict[str, Formula] = field(default_factory=dict)
    #: Lines that could not be read, with the cause.
    faults: list[tuple[SourceSpan, str]] = field(default_factory=list)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each table's name, by its lower-cased one."""
        return {table.name.lower(): table.name for table in self.tables}

    @cached_property
    def fields(self) -> dict[str, dict[str, Field]]:
        """By lower-cased table and name."""
        found: dict[str, dict[str, Field]] = {}
        for table in self.tables:
            found.setdefault(table.name.lower(), {}).update({one.name.lower(): one for one in table.fields})
        return found

    @cached_property
    def homes(self) -> dict[str, list[tuple[str, Field]]]:
        """For each lower-cased name, the tables that have such a field."""
        found: dict[str, list[tuple[str, Field]]] = {}
        for table in self.tables:
            for one in table.fields:
                found.setdefault(one.name.lower(), []).append((table.name, one))
        return found

    @cached_property
    def queries(self) -> dict[str, Formula]:
        """All the M that other M can refer to by name: a table's query goes by the table's."""
        own = ((table.name, part) for table in self.tables for part in table.partitions if part.kind == "m")
        return {name: part.formula for name, part in own if part.formula} | self.expressions


def model_table(model: FabricItem, table: str) -> Name:
    return Name(f"model:{model.name}.{table}", exact=True, home=model.home)


def copied_fields(fields: Iterable[Field], rows: int) -> tuple[Item, ...]:
    """Each column as a copy of its source column in these rows."""
    sources = ((one, one.source or one.name) for one in fields)
    return tuple(Item(one.name, Expr(source, (Ref((source,), op=rows),), one.at)) for one, source in sources)


def connection(protocol: str, server: str, database: str, at: SourceSpan) -> Formula | None:
    """A structured data source of Analysis Services, which M refers to by name, as the M that means the same."""
    quoted = ", ".join('"' + text.replace('"', '""') + '"' for text in (server, database))
    function = _CONNECTORS.get(protocol.lower())
    return Formula(f"{function}.Database({quoted})", at, has_lines=False) if function else None


def provider(connection_string: str, at: SourceSpan) -> Formula | None:
    """The same for a data source of the older kind, of which only the database is kept."""
    found = _CATALOG.search(connection_string)
    return connection("tds", "sql.server", found[1].strip(" \"'"), at) if found else None


def is_automatic(table: str) -> bool:
    """Whether Power BI made the table, unasked and unseen, to give a date column its year and month."""
    return table.lower().startswith(_AUTOMATIC)
