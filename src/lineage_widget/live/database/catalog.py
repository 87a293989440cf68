"""What a database says of itself, in the same records for every make."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lineage_widget.model.errors import LineageError
from lineage_widget.model.records import Column

#: A schema and a name in it, as the database spells them.
Key = tuple[str, str]
#: Sends one catalog query and gives its rows. Raises `Refused`.
Ask = Callable[[str], Sequence[Sequence[Any]]]
_DENIED = re.compile(r"denied|permission|privilege|not authori[sz]ed|prohibited", re.IGNORECASE)


class Refused(Exception):
    """The database did not answer a query. The text is the first line of its reason."""

    def __init__(self, error: object) -> None:
        super().__init__(str(error).strip().partition("\n")[0][:200] or type(error).__name__)

    @property
    def is_denied(self) -> bool:
        return bool(_DENIED.search(str(self)))


@dataclass
class Relation:
    """A table or a view."""

    is_view: bool = False
    columns: list[Column] = field(default_factory=list)
    comment: str | None = None
    #: A view's query or CREATE statement, or that of a table with computed columns.
    sql: str = ""
    properties: dict[str, Any] = field(default_factory=dict)
    #: Why its columns or its query are missing.
    refusal: Refused | None = None


@dataclass
class Routine:
    """A procedure, function, macro or trigger."""

    key: Key
    kind: str
    #: Its CREATE statement. Empty where the catalog withholds it.
    sql: str
    #: Where its bare names are looked up, if it says so itself.
    path: tuple[str, ...] = ()
    #: That of its body, where this is not SQL.
    language: str = ""

    @property
    def is_function(self) -> bool:
        return self.kind in ("function", "macro")


@dataclass
class Catalog:
    #: The database's name. Empty for one in memory, and where schemas are databases.
    name: str
    #: None where the SQL engine must detect it.
    dialect: str | None
    #: The schemas in which the database looks for a bare name, in order.
    path: tuple[str, ...]
    #: Whether a definition's own schema comes before those.
    looks_beside: bool = True
    #: The schema that ids leave out.
    plain_schema: str = ""
    relations: dict[Key, Relation] = field(default_factory=dict)
    routines: list[Routine] = field(default_factory=list)
    #: The schemas that were read.
    schemas: Collection[str] = ()
    #: The relations of the others, where they were listed, and whether each is a view.
    outside: dict[Key, bool] = field(default_factory=dict)
    #: Each partition, with the table that it is part of.
    partitions: dict[Key, Key] = field(default_factory=dict)
    #: Each child table, with a parent whose queries return its rows too.
    heirs: list[tuple[Key, Key]] = field(default_factory=list)
    #: What could not be listed: a schema, or the routines where that is None.
    refusals: list[tuple[str | None, Refused]] = field(default_factory=list)


def choose_schemas(present: Iterable[str], wanted: Sequence[str] | None) -> list[str]:
    """Those that the user names, in any letter case, or else all."""
    present = sorted(set(present))
    if missing := [name for name in wanted or () if name.lower() not in map(str.lower, present)]:
        raise LineageError(f"No schema {missing[0]!r}. The database has: {', '.join(present[:40])}.")
    return [name for name in present if wanted is None or name.lower() in map(str.lower, wanted)]


def quoted(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def computes_columns(statement: str | None) -> bool:
    return bool(re.search(r"\bAS\s*\(", statement or "", re.IGNORECASE))
