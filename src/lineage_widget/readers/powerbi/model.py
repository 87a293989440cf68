"""A semantic model as plain data, whichever of the two formats it was saved in."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lineage_widget.languages.dax.values import Schema
from lineage_widget.languages.m.syntax import Code
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref

_CONNECTORS = {"tds": "Sql", "postgresql": "PostgreSQL", "mysql": "MySQL", "oracle": "Oracle", "teradata": "Teradata"}
_CATALOG = re.compile(r"(?:^|;) *(?:initial catalog|database) *=([^;]+)", re.IGNORECASE)
_AUTOMATIC = ("localdatetable_", "datetabletemplate_")


class Field(NamedTuple):
    """A column, a measure or a calculation item. One with no `formula` takes `source` from the table's partitions."""

    name: str
    kind: str
    at: SourceSpan
    source: str = ""
    formula: Code | None = None
    type: str = ""
    is_key: bool = False
    description: str = ""
    #: The DAX of a format string that depends on the data.
    format: Code | None = None


class Partition(NamedTuple):
    #: `entity`, `m`, `calculated`, `query`, ...
    kind: str
    at: SourceSpan
    formula: Code | None = None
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


class ModelTable(NamedTuple):
    name: str
    at: SourceSpan
    description: str
    fields: list[Field]
    partitions: list[Partition]


@dataclass
class Model:
    """TMDL may spread one table over several files, so a name can stand in `tables` more than once."""

    tables: list[ModelTable] = field(default_factory=list)
    relationships: list[Relationship] = field(default_factory=list)
    #: The column of each level, by the lower-cased names of its table, its hierarchy and itself.
    levels: dict[tuple[str, str, str], str] = field(default_factory=dict)
    #: Shared M queries and parameters, and DAX functions, by name.
    expressions: dict[str, Code] = field(default_factory=dict)
    functions: dict[str, Code] = field(default_factory=dict)
    #: The table and the DAX of each filter of a role.
    roles: list[tuple[str, Code]] = field(default_factory=list)
    #: Lines that could not be read, with the cause.
    faults: list[tuple[SourceSpan, str]] = field(default_factory=list)

    def add_data_source(self, name: str, address: Sequence[str], connection_string: str, at: SourceSpan) -> None:
        """A data source of Analysis Services, which M refers to by name, becomes the M that means the same.

        `address` is its protocol, server and database. Of a connection string, only the database is kept.
        """
        if address[0].lower() not in _CONNECTORS and (found := _CATALOG.search(connection_string)):
            address = "tds", "sql.server", found[1].strip(" \"'")
        if function := _CONNECTORS.get(address[0].lower()):
            quoted = ", ".join('"' + text.replace('"', '""') + '"' for text in address[1:])
            self.expressions[name] = Code(f"{function}.Database({quoted})", at, has_lines=False)

    def spelling(self, table: str) -> str:
        return self.schema.tables.get(table.lower(), table)

    def may_have(self, table: str, name: str) -> bool:
        """Whether the field may exist. A table that is written by hand may leave its columns to the engine."""
        if (fields := self.fields.get(table.lower())) is None:
            return not self.tables
        return name.lower() in fields or all(member.kind != "column" for member in fields.values())

    def stored_columns(self, table: str) -> list[Field]:
        """The columns that the table's partitions fill."""
        fields = self.fields[table.lower()].values()
        return [column for column in fields if column.kind == "column" and not column.formula]

    @cached_property
    def fields(self) -> dict[str, dict[str, Field]]:
        """The columns and measures, by lower-cased table and name."""
        found: dict[str, dict[str, Field]] = {}
        for table in self.tables:
            found.setdefault(table.name.lower(), {}).update({member.name.lower(): member for member in table.fields})
        return found

    @cached_property
    def schema(self) -> Schema:
        owners, measures, dates = dict[str, list[str]](), dict[str, str](), []
        columns = {table: dict[str, str]() for table in self.fields}
        tables = {table.name.lower(): table.name for table in self.tables}
        calculated = {own.name.lower() for own in self.tables for part in own.partitions if part.kind == "calculated"}
        for table, members in self.fields.items():
            for key, member in members.items():
                if member.kind == "measure":
                    measures.setdefault(key, tables[table])
                elif member.kind == "column":
                    owners.setdefault(key, []).append(tables[table])
                    columns[table][key] = member.name
                    if member.type.lower() == "datetime" and not member.formula and table not in calculated:
                        dates.append((tables[table], member.name))
        functions = {name.upper(): formula.text for name, formula in self.functions.items()}
        return Schema(tables, columns, owners, measures, functions, dates)

    @cached_property
    def queries(self) -> dict[str, Code]:
        """All the M that other M can refer to by name: a table's query goes by the table's."""
        own = ((table.name, part) for table in self.tables for part in table.partitions if part.kind == "m")
        return {name: part.formula for name, part in own if part.formula} | self.expressions


def copy_fields(fields: Iterable[Field], rows: int) -> tuple[Item, ...]:
    """Each column as a copy of its source column in these rows."""
    sources = ((column, column.source or column.name) for column in fields)
    return tuple(Item(column.name, Expr(old, (Ref((old,), op=rows),), column.at)) for column, old in sources)


def kpi_fields(measure: Field, formula_of: Callable[[str], Code | None]) -> Iterator[Field]:
    """The hidden measures by which a report shows a measure's KPI. `formula_of` takes a property's name."""
    for key, word in (("targetExpression", "Goal"), ("statusExpression", "Status"), ("trendExpression", "Trend")):
        if formula := formula_of(key):
            yield Field(f"_{measure.name} {word}", "measure", formula.at, formula=formula)


def is_automatic(table: str) -> bool:
    """Whether Power BI made the table, unasked and unseen, to give a date column its year and month."""
    return table.lower().startswith(_AUTOMATIC)
