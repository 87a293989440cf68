"""Read the Sheets of all files together: settle those that may be data, and join each set of the rest."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lineage_widget.model.names import table_id
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.readers.tables.join import TableSet
from lineage_widget.readers.tables.payload import FORMAT, Sheet, sheets_in
from lineage_widget.readers.tables.recognise import skipped_warning
from lineage_widget.readers.tables.sheets import SIDES, position


def combine(units: Units) -> list[Unit | None]:
    """A file whose tables belong to no set turns out to be unrelated, and is left out."""
    sheets = {index: own for index, unit in enumerate(units) if (own := sheets_in(unit))}
    builders = {index: UnitBuilder(units[index].source.file) for index in sheets}
    has_doubts = any(sheet.doubt for own in sheets.values() for sheet in own)
    known = _known_tables(units, sheets) if has_doubts else set()
    for index, builder in builders.items():
        sheets[index] = tuple(sheet for sheet in sheets[index] if _is_lineage(sheet, known, builder))
    unrelated = {index for index, own in sheets.items() if own}
    for members in _sets(sheets, units.locations):
        TableSet([(sheet, builders[index]) for index in members for sheet in sheets[index]]).join()
        unrelated.difference_update(members)
    result: list[Unit | None] = list(units)
    for index, builder in builders.items():
        builder.warnings[:0] = units[index].warnings
        result[index] = None if index in unrelated else builder.build(FORMAT)
    return result


def _known_tables(units: Sequence[Unit], sheets: Mapping[int, Sequence[Sheet]]) -> set[str]:
    """The last part of each name in the rest of the input. A data file is no table until something refers to it."""
    code = (unit for unit in units if unit.role in ("lineage", "catalog"))
    names = {name.id for unit in code for name in unit.names("declared", "described", "written", "read", "stated")}
    sure = (sheet for own in sheets.values() for sheet in own if not sheet.doubt)
    names.update(name for sheet in sure for row in _table_names(sheet) for name in row)
    return {name.lower().rpartition(".")[2] for name in names}


def _table_names(sheet: Sheet) -> list[list[str]]:
    """For each row, the tables that it names."""
    places = [at for meaning in (*SIDES, "target_name") if (at := position(sheet.header, meaning)) is not None]
    return [[table_id(cell) for at in places if at < len(cells) and (cell := cells[at])] for _, cells in sheet.rows]


def _is_lineage(sheet: Sheet, known: set[str], unit: UnitBuilder) -> bool:
    """A list that may be data counts if half of its rows name a known table."""
    if not sheet.doubt:
        return True
    rows = _table_names(sheet)
    touching = sum(any(name.rpartition(".")[2] in known for name in row) for row in rows)
    if touching and 2 * touching >= len(rows):
        return True
    if sheet.is_likely and not known:
        message = f"{sheet.name} was taken for a list of tables, though {sheet.doubt}"
        unit.warnings.append(Diagnostic("guessed-columns", message, None, sheet.line))
        return True
    unit.warnings.append(skipped_warning(sheet.name, sheet.doubt, sheet.line, sheet.rows))
    return False


def _sets(sheets: Mapping[int, Sequence[Sheet]], locations: Sequence[str]) -> Iterator[list[int]]:
    """The files whose ids point into each other: a folder, or a workbook that has entities and mappings.

    Tables in a folder without entities join the only set that has them.
    """
    roles = {index: {sheet.role for sheet in own} for index, own in sheets.items() if own}
    sets: dict[str, list[int]] = defaultdict(list)
    for index, own in roles.items():
        is_whole = own >= {"entities", "mappings"}
        sets[locations[index] if is_whole else posixpath.dirname(locations[index])].append(index)
    with_entities = sum(any("entities" in roles[index] for index in members) for members in sets.values())
    for members in [list(roles)] if with_entities == 1 else sets.values():
        is_ours = any(roles[index] & {"entities", "mappings", "job_targets"} for index in members)
        yield [index for index in members if is_ours or "list" in roles[index]]
