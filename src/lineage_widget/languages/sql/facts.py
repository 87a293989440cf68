"""What a SQL file has to tell the others. Loads no sqlglot."""

from msgspec import Struct

from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.payload import Payload
from lineage_widget.plan.unit import Unit


class ColumnChange(Struct, frozen=True, array_like=True):
    """A column is added (no `old`), dropped (no `new`) or renamed. With neither, the table is made anew."""

    table: str
    old: str
    new: str
    #: How many operators the plan had by then, and the line.
    position: int
    line: int
    #: It happens when a routine runs, so it has no place among other files' changes.
    is_local: bool


class Facts(Struct, array_like=True, omit_defaults=True):
    changes: list[ColumnChange] = []
    #: The files that it includes and reads with its own names, so that they do not count alone.
    included: list[str] = []
    #: The last parts of the names of the functions that it defines.
    functions: list[str] = []
    #: Functions that it has looked through, whose nodes only other files need: the id that they use, and the node's.
    spare: list[tuple[str, str]] = []
    #: Its calls of functions that are no database's own: the position of the Scan, the name, and where it stands.
    calls: list[tuple[int, str, SourceSpan]] = []


class ScriptFacts(Payload, frozen=True, array_like=True):
    """The payload of a SQL file that belongs to a platform's item."""

    facts: Facts


class ScriptText(Payload, frozen=True, array_like=True):
    """The payload of a plain SQL file."""

    text_key: str
    facts: Facts


def facts_of(unit: Unit) -> Facts | None:
    payload = unit.payload_of(ScriptText) or unit.payload_of(ScriptFacts)
    return payload.facts if payload else None
