"""A SQL file that other code opens and sends, and that needs that code's values or views, counts only as sent."""

from collections.abc import Iterable

from lineage_widget.inputs.file import digest
from lineage_widget.languages.sql.facts import ScriptText
from lineage_widget.plan.combine import Units
from lineage_widget.plan.payload import Payload
from lineage_widget.plan.unit import Unit, UnitBuilder

_LACKS_VALUES = ("unresolved-parameter", "unreadable-statement")


class SentFiles(Payload, frozen=True, array_like=True):
    """The payload of code that sends SQL files: the key of each, and whether it reads a temporary view of the code."""

    files: tuple[tuple[str, bool], ...]


def text_key(text: str) -> str:
    return digest(text.encode(errors="replace"))


def record_sent(unit: UnitBuilder, files: Iterable[tuple[str, bool]]) -> None:
    if sent := {*files, *(unit.payload.files if isinstance(unit.payload, SentFiles) else ())}:
        unit.payload = SentFiles(tuple(sorted(sent)))


def combine(units: Units) -> list[Unit]:
    """A file that counts as sent is emptied, and stays among the sources."""
    sent = {file for unit in units if (payload := unit.payload_of(SentFiles)) for file in payload.files}

    def is_covered(unit: Unit) -> bool:
        key = script.text_key if (script := unit.payload_of(ScriptText)) else ""
        lacks_values = (key, False) in sent and any(warning.code in _LACKS_VALUES for warning in unit.warnings)
        return lacks_values or (key, True) in sent

    return [Unit(unit.source) if is_covered(unit) else unit for unit in units]
