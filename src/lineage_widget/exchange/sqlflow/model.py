"""One flat form for every shape of a SQLFlow model, and the format's way with names."""

import re
from typing import Any, Final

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
_QUOTED: Final = re.compile(r""""(?:[^"]|"")*"|\[[^\]]*\]|`[^`]*`""")


class Part(Struct, eq=False, rename="camel"):
    """Anything with an id. A text is read from the key of the same name, and is empty where that is missing."""

    id: str
    #: What it holds under our own key, unchecked.
    facts: object


class Field(Part):
    name: str
    data_type: str
    primary_key: str


class Item(Part):
    """A table, a result set, a process, or any other object. Its types are lower-cased."""

    name: str
    type: str
    sub_type: str
    fields: list[Field]
    server: str
    database: str
    schema: str
    display_name: str
    #: For a process: the procedure that holds it.
    procedure_name: str


class End(Part):
    """One end of a relationship, as written. A row-level end has only a `parent`."""

    column: str
    parent: str


class Relationship(Part):
    type: str
    effect: str
    process_id: str
    function: str
    target: End
    sources: list[End]


class Model(Struct):
    items: list[Item] = []
    relationships: list[Relationship] = []
    #: What SQLFlow itself reported.
    errors: list[str] = []
    #: The parts that were skipped for their shape.
    faults: list[str] = []
    #: What the whole model has under our own key.
    facts: Any = None


def is_rows(name: str) -> bool:
    return unquote(name).lower() in ("relationrows", "pseudorows")


def unquote(name: str) -> str:
    if not _QUOTED.fullmatch(name):
        return name
    return name[1:-1].replace('""', '"') if name[0] == '"' else name[1:-1]


def name_parts(database: str, schema: str, name: str) -> list[str]:
    """A table's parts, without quotes and placeholders. The name may hold some of them already.

    >>> name_parts("DEFAULT", "[Sales]", "[Sales].[Order Lines]")
    ['Sales', 'Order Lines']
    """
    own, above = DottedName.parse(name), list(DottedName.parse(schema))
    if len(above) < 2:
        above = [*DottedName.parse(database)[-1:], *above]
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
