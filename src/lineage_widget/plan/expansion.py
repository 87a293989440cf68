"""Expand a Star into columns, by applying its selectors in order."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lineage_widget.model.records import STAR
from lineage_widget.plan.matching import is_fixed
from lineage_widget.plan.relations import (
    Relation,
    Slot,
    all_slots,
    find_tables,
    find_unlisted,
    part_slots,
    relation_of,
    visible,
)
from lineage_widget.plan.scope import Scope
from lineage_widget.plan.selectors import (
    Affixed,
    Mapped,
    Matching,
    NamedIn,
    NotNamedIn,
    Renamed,
    Replacing,
    Selector,
    Star,
    Without,
)
from lineage_widget.plan.values import DERIVED, EFFECTS, NOT_KNOWN, exclude_names, mark_ambiguous, merge, with_effect


def expand(star: Star, source: Relation, scope: Scope) -> list[Slot]:
    source = source if star.op is None else scope.bound[star.op]
    if star.qualifier:
        key = tuple(part.lower() for part in star.qualifier)
        tables = next(filter(None, (find_tables(relation, key) for relation in (source, *scope.relations))), None)
        source = tables or find_tables(source, key[-1:]) or relation_of(scope.struct_slots(star.qualifier))
    selectors = star.selectors
    if selectors and isinstance(selectors[0], Without):  # Only the first can still tell the tables apart.
        slots, selectors = _exclude(source, selectors[0].paths, scope), selectors[1:]
    else:
        slots = all_slots(source)
    for selector in selectors:
        slots = _apply(slots, selector, scope)
    return slots


def _apply(slots: list[Slot], selector: Selector, scope: Scope) -> list[Slot]:
    match selector:
        case Replacing(items):
            keys = [scope.key(item.name) for item in items]
            loose, exact = not is_fixed(_visible(slots)), scope.case_sensitive
            new = {
                key: Slot(item.name, scope.evaluate(item.expr, item.name), False, loose, False, exact)
                for key, item in zip(keys, items, strict=True)
            }
            present = {scope.key(slot.name) for slot in slots}
            kept = [new.get(scope.key(slot.name), slot) for slot in _exclude_unlisted(slots, keys, scope)]
            return kept + [slot for key, slot in new.items() if key not in present]
        case Without(paths):
            return _exclude(relation_of(slots), paths, scope)
        case Renamed(pairs):
            return _rename(slots, pairs, scope)
        case Matching(pattern):
            search = re.compile(pattern, 0 if scope.case_sensitive else re.IGNORECASE).search
            kept = [slot for slot in slots if slot.name == STAR or search(slot.name)]
            return [replace(slot, value=mark_ambiguous(slot.value)) if slot.name == STAR else slot for slot in kept]
        case NamedIn(op):
            return _named_in(slots, visible(scope.bound[op]), scope)
        case NotNamedIn(op):
            names = {scope.key(slot.name) for slot in visible(scope.bound[op])}
            kept = _drop(slots, names - {STAR}, scope)
            return [replace(slot, value=mark_ambiguous(slot.value)) for slot in kept] if STAR in names else kept
        case Mapped(effect, beside):
            slots = [replace(slot, value=with_effect(slot.value, EFFECTS[effect])) for slot in slots]
            if beside is None:
                return slots
            shared = scope.evaluate(beside)
            return [replace(slot, value=merge([slot.value, shared])) for slot in _visible(slots)]
        case Affixed(prefix, suffix):
            return [
                replace(slot, value=NOT_KNOWN) if slot.name == STAR else replace(slot, name=prefix + slot.name + suffix)
                for slot in _visible(slots)
            ]


def _exclude(source: Relation, exclude: Sequence[tuple[str, ...]], scope: Scope) -> list[Slot]:
    """The columns of `* EXCEPT (...)`. Leaving out a field of a struct keeps the struct, changed."""
    if scope.case_sensitive:
        return _drop(all_slots(source), {scope.spelling(source, path[-1]) for path in exclude}, scope)
    paths = [tuple(part.lower() for part in path) for path in exclude]
    slots = []
    for part in source:
        names = frozenset(path[-1] for path in paths if len(path) == 1 or find_tables((part,), path[:-1]))
        trimmed = {path[0] for path in paths if len(path) > 1 and not find_tables(source, path[:-1])}
        for slot in part_slots(replace(part, masked=part.masked | names)):
            slots.append(
                replace(slot, value=with_effect(slot.value, DERIVED)) if slot.name.lower() in trimmed else slot
            )
    return slots


def _named_in(slots: Sequence[Slot], wanted: Sequence[Slot], scope: Scope) -> list[Slot]:
    """The slots that have the wanted names. Of namesakes, those that come from the wanted table count."""
    source, found = relation_of(slots), []
    names = {scope.key(slot.name) for slot in wanted} - {STAR}
    for one in wanted:
        origins = one.value.inputs.keys()
        if one.name == STAR:
            tables = {table for table, _ in origins}
            others = _drop(_visible(slots), names, scope)
            own = [slot for slot in others if any(table in tables for table, _ in slot.value.inputs)]
            found += [replace(slot, loose=True) for slot in own or others]
        elif values := scope.find_listed(source, one.name) or find_unlisted(source, one.name):
            nearest = [value for value in values if origins & value.inputs.keys()]
            found.append(replace(one, value=scope.pick(one.name, nearest or values)))
    return found


def _rename(slots: Sequence[Slot], pairs: Sequence[tuple[str, str]], scope: Scope) -> list[Slot]:
    source, exact = relation_of(slots), scope.case_sensitive
    new_names = {scope.key(scope.spelling(source, old)): new for old, new in pairs}
    result = [
        slot if (new := new_names.get(scope.key(slot.name))) is None else replace(slot, name=new, case_sensitive=exact)
        for slot in _exclude_unlisted(slots, new_names, scope)
    ]
    for old, new in pairs:
        if not scope.find_listed(source, old) and (found := find_unlisted(source, old)):
            result.append(Slot(new, scope.pick(old, found), loose=True, case_sensitive=exact))
    return result


def _drop(slots: Sequence[Slot], keys: set[str], scope: Scope) -> list[Slot]:
    return [
        slot for slot in _exclude_unlisted(slots, keys, scope) if slot.name == STAR or scope.key(slot.name) not in keys
    ]


def _exclude_unlisted(slots: Sequence[Slot], keys: Iterable[str], scope: Scope) -> list[Slot]:
    """The slots, with these names no longer among their unknown columns."""
    names = frozenset(keys)
    return [
        replace(slot, value=exclude_names(slot.value, names, scope.case_sensitive)) if slot.name == STAR else slot
        for slot in slots
    ]


def _visible(slots: Sequence[Slot]) -> list[Slot]:
    return [slot for slot in slots if not slot.hidden]
