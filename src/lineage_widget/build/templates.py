"""A SQL template that Python code fills in and sends counts as that code has it, and not also with its placeholders."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_widget.build.inputs import Entry
from lineage_widget.unit import Unit


def without_sent_templates(entries: Sequence[Entry]) -> Sequence[Entry]:
    sent = {key for entry in entries for key in entry.unit.sent_templates}
    return [replace(one, unit=Unit(one.unit.source)) if one.unit.template in sent else one for one in entries]
