"""Formats whose files mean something only together are finished here, just before names are resolved."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_widget.link.inputs import SCHEMA, Entry
from lineage_widget.link.packing import outline, renamed
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Unit


def with_tables_joined(entries: Sequence[Entry]) -> Sequence[Entry]:
    if not any(entry.unit.sheets for entry in entries):
        return entries
    from lineage_widget.readers.tables.sets import joined_sets

    units = joined_sets(_with_doubts_settled([entry.unit for entry in entries]), [entry.location for entry in entries])
    return [replace(entry, unit=unit) for entry, unit in zip(entries, units, strict=True) if unit]


def _with_doubts_settled(units: list[Unit]) -> list[Unit]:
    from lineage_widget.readers.tables.doubts import settled, table_names

    if not any(sheet.doubt for unit in units for sheet in unit.sheets):
        return units
    known = _tables_in(units)
    sure = (sheet for unit in units for sheet in unit.sheets if not sheet.doubt)
    known.update(name for sheet in sure for row in table_names(sheet) for name in row)
    return [settled(unit, known) if unit.sheets else unit for unit in units]


def _tables_in(units: Sequence[Unit]) -> set[str]:
    """The names that the Units make or read. A data file is no table until something refers to it."""
    names: set[str] = set()
    for unit in (part for one in units if one.source.format not in ("csv", SCHEMA) for part in (one, *one.parts)):
        names.update(one.name.id for one in unit.declarations)
        names.update(write.target.id for write in unit.writes if write.target)
        names.update(scan.table.id for scan in outline(unit).scans.values())
        names.update(table for block in unit.blocks for table in (*block.step.reads, *block.step.writes))
    return names


def with_dql_settled(units: list[Unit], entries: Sequence[Entry]) -> list[Unit]:
    if not any(unit.source.format.startswith("dql") for unit in units):
        return units
    from lineage_widget.readers.dql.references import settled

    return settled(units, [entry.location for entry in entries], _scans_by_write, renamed)


def _scans_by_write(unit: Unit) -> list[dict[int, Scan]]:
    found = outline(unit)
    return [{at: found.scans[at] for at in sorted({*uses.held, *uses.needed})} for uses in found.uses]
