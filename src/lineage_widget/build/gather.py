"""Formats whose files mean something only together are finished here, just before names are resolved."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_widget.build.inputs import Entry
from lineage_widget.build.packing import outline, renamed
from lineage_widget.plan.operators import Scan
from lineage_widget.unit import Unit


def with_tables_joined(entries: Sequence[Entry]) -> Sequence[Entry]:
    if not any(entry.unit.sheets for entry in entries):
        return entries
    from lineage_widget.readers.tables.sets import joined_sets

    units = joined_sets([entry.unit for entry in entries], [entry.location for entry in entries])
    return [replace(entry, unit=unit) for entry, unit in zip(entries, units, strict=True) if unit]


def with_dql_settled(units: list[Unit], entries: Sequence[Entry]) -> list[Unit]:
    if not any(unit.source.format.startswith("dql") for unit in units):
        return units
    from lineage_widget.readers.dql.references import settled

    return settled(units, [entry.location for entry in entries], _scans_by_write, renamed)


def _scans_by_write(unit: Unit) -> list[dict[int, Scan]]:
    found = outline(unit)
    return [{at: found.scans[at] for at in sorted({*uses.held, *uses.needed})} for uses in found.uses]
