"""A SQL file that Python code sends, and that needs the code's values or views, counts only as the code has it."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_widget.link.inputs import Entry
from lineage_widget.plan.unit import Unit

_LACKING = ("unresolved-parameter", "unreadable-statement")


def without_sent_files(entries: Sequence[Entry]) -> Sequence[Entry]:
    sent = {pair for entry in entries for pair in entry.unit.sent_files}
    if not sent:
        return entries

    def is_covered(unit: Unit) -> bool:
        lacks_values = (unit.text_key, False) in sent and any(one.code in _LACKING for one in unit.warnings)
        return lacks_values or (unit.text_key, True) in sent

    return [replace(one, unit=Unit(one.unit.source)) if is_covered(one.unit) else one for one in entries]
