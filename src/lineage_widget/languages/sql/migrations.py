"""Give each scan the columns that its table has at that time, where ALTER TABLE adds, drops or renames some.

Files with numbers in their paths run in that order. A file outside such a sequence sees where the sequence ends.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.languages.sql.facts import ColumnChange, Facts
from lineage_widget.languages.sql.project import in_natural_order
from lineage_widget.model.gaps import Extent, Site
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.combine import Origin
from lineage_widget.plan.completion import DEFAULT_SCHEMAS
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Unit, UnitBuilder

_NUMBERED = re.compile(r"(?:^|/)[vV]?\d")
_UNDOES = re.compile(r"(?:^|[/._-])(?:down|rollbacks?|undo|revert)(?:/|\.\w+$)|(?:^|/)U\d[^/]*$", re.IGNORECASE)
#: Goose, dbmate and their kin keep the way back in the same file.
UNDO_SECTION = re.compile(r"^--[ \t]*(?:\+\w+[ \t]+|migrate:|!|//@)(?:downs?|undo)\b", re.IGNORECASE | re.MULTILINE)
_Pairs = tuple[tuple[str, str], ...]


class _Event(NamedTuple):
    unit: int
    change: ColumnChange


class _File(NamedTuple):
    #: The folder in which its sequence starts, or None where its path has no number.
    sequence: str | None
    order: list[tuple[int, str]]


def columns_at(past: Sequence[ColumnChange], future: Sequence[ColumnChange], made_with: Collection[str] = ()) -> _Pairs:
    """The `changes` of a Scan between these two. The lower-cased `made_with` are no new columns, whatever adds them."""
    since = list(takewhile(_is_alteration, reversed(past)))[::-1]
    seen, later = {*made_with, *(name.lower() for own in since for name in (own.old, own.new))}, []
    for change in takewhile(_is_alteration, future):
        if change.new and change.new.lower() not in seen:
            later.append((change.new, ""))
        seen.update((change.old.lower(), change.new.lower()))
    return (
        *((own.old, own.new) for own in since if own.old or own.new.lower() not in made_with or _undoes(own, since)),
        *later,
    )


def _undoes(added: ColumnChange, changes: Sequence[ColumnChange]) -> bool:
    return any(own.old.lower() == added.new.lower() for own in changes)


def _is_alteration(change: ColumnChange) -> bool:
    return bool(change.old or change.new)


def _is_same_table(first: str, second: str) -> bool:
    short, long = sorted(
        ([part for part in name.lower().split(".") if part not in DEFAULT_SCHEMAS] for name in (first, second)), key=len
    )
    return long[-len(short) :] == short


def apply_in_order(unit: UnitBuilder, changes: Sequence[ColumnChange]) -> None:
    """For a script that has no place among other files, such as a notebook's."""
    made = [
        ColumnChange(own.target.id, "", "", own.op + 1, 0, False)
        for own in unit.writes
        if own.target and own.columns == "all"
    ]
    ordered = sorted([*changes, *made], key=lambda change: change.position)
    for at, scan in enumerate(unit.plan if any(map(_is_alteration, changes)) else ()):
        if isinstance(scan, Scan):
            past = [own for own in ordered if own.position <= at and _is_same_table(own.table, scan.table.id)]
            unit.plan[at] = replace(scan, changes=columns_at(past, ()))


def with_changed_columns(units: list[Unit], facts: Sequence[Facts | None], origins: Sequence[Origin]) -> list[Unit]:
    events = [_Event(index, change) for index, own in enumerate(facts) for change in (own.changes if own else ())]
    altered = {event.change.table.rpartition(".")[2] for event in events if _is_alteration(event.change)}
    if not altered:
        return units
    files = [_file(origin) for origin in origins]
    counted = (
        _Event(index, replace(change, is_local=True)) if _UNDOES.search(origins[index].file) else _Event(index, change)
        for index, change in events
    )
    by_table = group_by_key(
        (key, event) for event in counted if (key := event.change.table.rpartition(".")[2]) in altered
    )
    made = (node for unit in units for node in unit.declarations if node.makes_table)
    made_with = group_by_key(
        (node.name.id.rpartition(".")[2], column.name.lower()) for node in made for column in node.columns
    )
    result = []
    for index, unit in enumerate(units):
        scans, warnings = {}, list[Diagnostic]()
        for at, scan in unit.outline.scans.items():
            if (key := scan.table.id.lower().rpartition(".")[2]) in by_table:
                own = [event for event in by_table[key] if _is_same_table(event.change.table, scan.table.id)]
                writes = [
                    write for write, used in zip(unit.writes, unit.outline.by_write, strict=True) if at in used.needed
                ]
                runs_later = any(write.container and write.container.id.startswith("procedure:") for write in writes)
                past, future, unordered = _timeline(own, files, index, at, runs_later=runs_later)
                if (changes := columns_at(past, future, made_with.get(key, ()))) != scan.changes:
                    scans[at] = replace(scan, changes=changes)
                targets = [
                    write.target.id for write in writes if write.target and scan.is_read and write.columns != "none"
                ]
                warnings += _doubts(unordered, origins, scan, targets)
        result.append(
            unit.rewrite(scans, dict(enumerate(unit.writes))).add_warnings(*dict.fromkeys(warnings))
            if scans or warnings
            else unit
        )
    return result


def _file(origin: Origin) -> _File:
    number = _NUMBERED.search(origin.file)
    sequence = origin.location.removesuffix(origin.file) + origin.file[: number.start()] if number else None
    return _File(sequence, in_natural_order(origin.file) if number else [])


def _timeline(
    events: Sequence[_Event], files: Sequence[_File], unit: int, at: int, *, runs_later: bool
) -> tuple[list[ColumnChange], list[ColumnChange], list[_Event]]:
    """The changes before and after a scan, and those that may be either. With `runs_later`, it is a routine's."""
    here = files[unit]
    makers = {index for index, change in events if not _is_alteration(change)}
    past, future, unordered = [], [], []

    def time(event: _Event) -> tuple[bool, list[tuple[int, str]], bool, int]:
        is_last = event.unit == unit and (here.sequence is None or event.change.is_local)
        return is_last, files[event.unit].order, event.unit == unit, event.change.position

    for event in sorted(events, key=time):
        index, change = event
        sequence, order = files[index]
        if index == unit:
            is_past = change.position <= at or (runs_later and not change.is_local)
        elif change.is_local:
            continue
        elif sequence is not None and sequence == here.sequence:
            is_past = runs_later or order < here.order
        elif sequence is not None or index in makers:
            is_past = True
        else:
            unordered.append(event)
            continue
        if is_past:
            past.append(change)
        elif not change.is_local:
            future.append(change)
    return past, future, unordered


def _doubts(
    events: Sequence[_Event], origins: Sequence[Origin], scan: Scan, targets: Sequence[str]
) -> Iterator[Diagnostic]:
    for index, change in events if targets else ():
        if change.old:
            name, column = f"{change.table}.{change.old}", change.old.lower()
            message = (
                f"{origins[index].file} {'renames' if change.new else 'drops'} {name}, before or after this file reads "
                "the table. The column is kept."
            )
            sites = tuple(Site(target, column) for target in targets)
            extent = Extent(sites, (Site(scan.table.id, column),), columns_only=True)
            remedy = "Start the files' names with numbers that give their order."
            yield Diagnostic("unknown-order", message, subject=name, remedy=remedy, extent=extent)
