"""One flat form for every shape of a SQLFlow model, and the format's way with names."""

import re
from typing import Final

from msgspec import Struct

from lineage_widget.model.names import DottedName
from lineage_widget.model.records import NodeKind

#: The pseudo-column for "the rows of this relation".
ROWS: Final = "RelationRows"
DEFAULT: Final = "DEFAULT"
#: The types of object that are stored.
KINDS: dict[str, NodeKind] = {
    "table": "table", "stream": "table", "view": "view", "materialized_view": "view", "path": "file", "file": "file",
    "stage": "file", "datasource": "file", "procedure": "procedure", "trigger": "procedure",
}  # fmt: skip
#: These are no result sets, so they are nothing even where they feed nothing.
HELPERS = frozenset(
    {"function", "variable", "constanttable", "pseudotable", "process", "package", "sequence", "database", "schema"}
)
_ROW_NAMES: Final = frozenset({"relationrows", "pseudorows"})
_QUOTED: Final = r""""(?:[^"]|"")*"|\[[^\]]*\]|`[^`]*`"""
_WHOLLY_QUOTED: Final = re.compile(_QUOTED)


class Field(Struct):
    id: str
    name: str
    type: str | None = None
    primary_key: bool = False
    facts: object = None


class Item(Struct, eq=False):
    """A table, a result set, a process, or anything else with an id."""

    id: str
    name: str
    #: Lower-cased.
    type: str
    fields: list[Field]
    sub_type: str = ""
    server: str = ""
    database: str = ""
    schema: str = ""
    display_name: str = ""
    #: For a process: the procedure that holds it, and its kind of statement.
    procedure: str = ""
    statement: str = ""
    facts: object = None


class End(Struct):
    """One end of a relationship, as written. A row-level end has only a `parent`."""

    id: str
    column: str
    parent: str
    facts: object = None


class Relationship(Struct):
    id: str
    type: str
    effect: str
    process: str
    function: str
    target: End
    sources: list[End]
    facts: object = None


class Model(Struct):
    items: list[Item] = []
    relationships: list[Relationship] = []
    #: What SQLFlow itself reported.
    errors: list[str] = []
    #: The parts that were skipped for their shape.
    faults: list[str] = []


def is_rows(name: str) -> bool:
    return unquote(name).lower() in _ROW_NAMES


def unquote(name: str) -> str:
    if not _WHOLLY_QUOTED.fullmatch(name):
        return name
    return name[1:-1].replace('""', '"') if name[0] == '"' else name[1:-1]


def name_parts(database: str, schema: str, name: str) -> list[str]:
    """A table's parts, without quotes and placeholders. The name may hold some of them already.

    >>> name_parts("DEFAULT", "[Sales]", "[Sales].[Order Lines]")
    ['Sales', 'Order Lines']
    """
    own, above = DottedName.parse(name), [*DottedName.parse(database)[-1:], *DottedName.parse(schema)[-1:]]
    if len(DottedName.parse(schema)) > 1:
        above = list(DottedName.parse(schema))
    if len(own) == 2 and above and above[-1].lower() != own[0].lower() and not schema:
        return [part for part in (*above, *own) if part != DEFAULT]
    above = above[: max(0, len(above) - len(own) + 1)]
    return [part for part in (*above, *own[:-1]) if part != DEFAULT] + list(own[-1:])


def escape_name(name: str) -> str:
    """A name as we write it: what XML cannot hold is replaced, and what would be misread is marked."""
    name = re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", name)
    if is_rows(name):
        return name + "_"
    return name if name and name == unquote(name) else '"' + name.replace('"', '""') + '"'


def qualified_name(node: str, kind: str) -> tuple[str, str, str]:
    """The database, schema and name under which we write a node."""
    if kind in ("table", "view"):
        parts = node.split(".", 2)
        database, schema, name = *[DEFAULT] * (3 - len(parts)), *map(escape_name, parts)
        return database, schema, name
    return DEFAULT, DEFAULT, escape_name(node.removeprefix(f"{kind}:"))
