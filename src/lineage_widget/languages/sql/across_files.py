"""Finish SQL files with what the others say: of their routines, their included files and their tables' columns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Final

from msgspec.structs import replace

from lineage_widget.languages.sql.facts import Facts, facts_of
from lineage_widget.languages.sql.migrations import with_changed_columns
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.combine import Origin, Units
from lineage_widget.plan.operators import Opaque
from lineage_widget.plan.unit import Unit, Write, warning_at

MISSING_ROUTINE_CODE: Final = "missing-routine"
#: The warnings that a statement may lose, or gain, when it is read for its caller.
NEEDS_CALLER: Final = ("unknown-temp-table", "dynamic-sql", "unresolved-parameter")


def combine(units: Units) -> list[Unit]:
    facts = list(map(facts_of, units))
    paths = [_path_in_input(origin, origin.file) for origin in units.origins]
    includes = [
        (path, _path_in_input(origin, file))
        for path, origin, own in zip(paths, units.origins, facts, strict=True)
        for file in (own.included if own else ())
    ]
    included = {file for _, file in includes}
    absorbed = {file for path, file in includes if path not in included and path != file}
    result = [Unit(unit.source).pack() if path in absorbed else unit for unit, path in zip(units, paths, strict=True)]
    facts = [None if path in absorbed else own for own, path in zip(facts, paths, strict=True)]
    reread = group_by_key(
        (_path_in_input(origin, write.at.file), write)
        for unit, origin, own in zip(result, units.origins, facts, strict=True)
        for write in unit.writes
        if write.at.file and (own or (write.container and write.container.id.startswith("procedure:")))
    )
    for index, path in enumerate(paths):
        if facts[index] and path in reread:
            result[index] = _without_first_readings(result[index], reread[path])
    return with_changed_columns(_with_routines_settled(result, facts), facts, units.origins)


def _path_in_input(origin: Origin, file: str) -> tuple[str, str]:
    return origin.location.removesuffix(origin.file), file


def _without_first_readings(unit: Unit, later: Sequence[Write]) -> Unit:
    """A bare SELECT keeps its node, unless it needs what only a caller gives."""
    statements = {(write.at.line, write.container and write.container.id) for write in later}
    lines = {line for write in later for line in range(write.at.line, max(write.at.line, write.at.end_line) + 1)}
    settled = [own for own in unit.warnings if own.code in NEEDS_CALLER and not own.file and own.line in lines]

    def is_replaced(write: Write) -> bool:
        at = write.at
        if at.file or (at.line, write.container and write.container.id) not in statements:
            return False
        is_query = write.target and write.target.id.startswith("query:")
        return not is_query or any(at.line <= (own.line or 0) <= max(at.line, at.end_line) for own in settled)

    gone = {write.target for write in unit.writes if is_replaced(write)}
    declarations = tuple(
        own
        for own in unit.declarations
        if own.at.file
        or own.at.line not in lines
        or not (is_partial(own.name.id) or (own.kind == "query" and own.name in gone))
    )
    unit = unit.rewrite({}, {at: write for at, write in enumerate(unit.writes) if not is_replaced(write)})
    return replace(unit, declarations=declarations, warnings=tuple(own for own in unit.warnings if own not in settled))


def _with_routines_settled(units: Sequence[Unit], facts: Sequence[Facts | None]) -> list[Unit]:
    """What one file misses, another may define. A function that none defines may read any table."""
    nodes = (node.name.id for unit in units for node in unit.declarations if node.kind == "procedure")
    defined = {*map(_last_part, nodes), *(name for own in facts if own for name in own.functions)}
    written = {write.target.id for unit in units for write in unit.writes if write.target}
    has_spares = any(own and own.spare for own in facts)
    scanned = {scan.table.id for unit in units for scan in unit.outline.scans.values()} if has_spares else set()

    def is_settled(warning: Diagnostic) -> bool:
        if warning.code == MISSING_ROUTINE_CODE:
            return _last_part(warning.subject or "") in defined
        return warning.code == "unknown-temp-table" and warning.subject in written

    result = []
    for unit, own in zip(units, facts, strict=True):
        if any(map(is_settled, unit.warnings)):
            unit = replace(unit, warnings=tuple(warning for warning in unit.warnings if not is_settled(warning)))
        if own and (own.spare or own.calls):
            unused = {node for function, node in own.spare if function not in scanned}
            unit = unit.rewrite(_unknown_functions(unit, own, defined), _writes_without(unit, unused))
        result.append(unit)
    return result


def _last_part(name: str) -> str:
    return name.removeprefix("procedure:").rpartition(".")[2].lower()


def _writes_without(unit: Unit, functions: Collection[str]) -> Mapping[int, Write]:
    return {at: write for at, write in enumerate(unit.writes) if not write.target or write.target.id not in functions}


def _unknown_functions(unit: Unit, facts: Facts, defined: Collection[str]) -> Mapping[int, Opaque]:
    def gap(name: str, at: SourceSpan) -> Diagnostic:
        message = f"No input defines the function {name}, so any tables that it reads are missing."
        return warning_at(at, MISSING_ROUTINE_CODE, message, name.lower(), remedy=f"Load the SQL of {name}.")

    return {op: Opaque(gap=gap(name, at)) for op, name, at in facts.calls if _last_part(name) not in defined}
