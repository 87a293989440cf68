"""Expand a Star into columns, by applying its selectors in order."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count

from msgspec.structs import replace

from lineage_widget.model.groups import index_by_key
from lineage_widget.model.records import STAR
from lineage_widget.plan import selectors
from lineage_widget.plan.matching import exclude_unlisted, is_fixed
from lineage_widget.plan.relations import (
    Relation,
    Slot,
    all_slots,
    find_tables,
    find_unlisted,
    relation_of,
    visible,
    without_hidden,
)
from lineage_widget.plan.scope import Scope
from lineage_widget.plan.values import AFFIXED, DERIVED, EFFECTS, UNKNOWN, Value, merge


def expand(star: selectors.Star, source: Relation, scope: Scope) -> list[Slot]:
    source = source if star.op is None else scope.bound[star.op]
    if star.qualifier:
        key = tuple(part.lower() for part in star.qualifier)
        tables = next(filter(None, (find_tables(relation, key) for relation in (source, *scope.relations))), None)
        source = tables or find_tables(source, key[-1:]) or relation_of(scope.struct_slots(star.qualifier, star.op))
    steps = star.selectors
    if steps and isinstance(steps[0], selectors.Without):  # Only the first can still tell the tables apart.
        slots, steps = _exclude(source, steps[0].paths, scope), steps[1:]
    else:
        slots = all_slots(source)
    for selector in steps:
        slots = _apply(slots, selector, scope)
    return slots


def _apply(slots: list[Slot], selector: selectors.Selector, scope: Scope) -> list[Slot]:
    match selector:
        case selectors.Replacing(items):
            keys = [scope.key(item.name) for item in items]
            loose, exact = not is_fixed(without_hidden(slots)), scope.case_sensitive
            new = {
                key: Slot(item.name, scope.evaluate(item.expr, item.name), False, loose, False, exact)
                for key, item in zip(keys, items, strict=True)
            }
            present = {scope.key(slot.name) for slot in slots}
            kept = [new.get(scope.key(slot.name), slot) for slot in exclude_unlisted(slots, keys, exact)]
            return kept + [slot for key, slot in new.items() if key not in present]
        case selectors.Without(paths):
            return _exclude(relation_of(slots), paths, scope)
        case selectors.WithoutOwn():
            return _without_own(slots, selector, scope)
        case selectors.Respelled(rules, spared):
            return [slot if slot.name in spared else _respelled(slot, rules) for slot in slots]
        case selectors.Renamed(pairs):
            return _rename(slots, pairs, scope)
        case selectors.Matching(pattern):
            search = re.compile(pattern, 0 if scope.case_sensitive else re.IGNORECASE).search
            kept = [slot for slot in slots if slot.name == STAR or search(slot.name)]
            return [replace(slot, value=slot.value.mark_ambiguous()) if slot.name == STAR else slot for slot in kept]
        case selectors.NamedIn(op):
            return _named_in(slots, visible(scope.bound[op]), scope)
        case selectors.NotNamedIn(op):
            names = {scope.key(slot.name) for slot in visible(scope.bound[op])}
            kept = _drop(slots, names - {STAR}, scope)
            return [replace(slot, value=slot.value.mark_ambiguous()) for slot in kept] if STAR in names else kept
        case selectors.Mapped(effect, beside):
            slots = [replace(slot, value=slot.value.with_effect(EFFECTS[effect])) for slot in slots]
            if beside is None:
                return slots
            shared = scope.evaluate(beside)
            return [replace(slot, value=merge([slot.value, shared])) for slot in without_hidden(slots)]
        case selectors.SuffixedIfIn(op, suffix):
            names = {scope.key(slot.name) for slot in visible(scope.bound[op])} - {STAR}
            taken = names | {scope.key(slot.name) for slot in slots}

            def new_name(name: str) -> str:
                return name + (suffix or next(str(at) for at in count(1) if scope.key(f"{name}{at}") not in taken))

            return [
                replace(slot, name=new_name(slot.name)) if scope.key(slot.name) in names else slot for slot in slots
            ]
        case selectors.Affixed(prefix, suffix):
            lost = Value({}, UNKNOWN, doubts=frozenset({AFFIXED}))
            return [
                replace(slot, value=lost) if slot.name == STAR else replace(slot, name=prefix + slot.name + suffix)
                for slot in without_hidden(slots)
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
        for slot in all_slots((replace(part, masked=part.masked | names),)):
            is_trimmed = slot.name.lower() in trimmed
            slots.append(replace(slot, value=slot.value.with_effect(DERIVED)) if is_trimmed else slot)
    return slots


def _without_own(slots: list[Slot], selector: selectors.WithoutOwn, scope: Scope) -> list[Slot]:
    source, name = scope.bound[selector.op], selector.name
    own = scope.find_listed(source, name) or find_unlisted(source, name)

    def is_own(slot: Slot) -> bool:
        if slot.hidden or scope.key(slot.name) not in (STAR, scope.key(name)):
            return False
        value = slot.value.unlisted_column(name) if slot.name == STAR else slot.value
        return value is not None and any(_identity(value) == _identity(other) for other in own)

    if not (found := [at for at, slot in enumerate(slots) if is_own(slot)]):
        return slots
    at = found[-1 if selector.is_last else 0]
    return [*slots[:at], *_drop(slots[at : at + 1], {scope.key(name)}, scope), *slots[at + 1 :]]


def _respelled(slot: Slot, rules: Sequence[tuple[str, str]]) -> Slot:
    if (name := slot.name) != STAR:
        with suppress(re.error, IndexError):
            for pattern, replacement in rules:
                name = re.sub(pattern, replacement, name, flags=re.IGNORECASE if _is_blind(pattern) else 0)
            return replace(slot, name=name or slot.name)
    return replace(slot, value=slot.value.mark_ambiguous())


def _is_blind(pattern: str) -> bool:
    """Code that keeps only `[a-z]` has lower-cased the name first."""
    return "[^" in pattern and "A-Z" not in pattern


def _identity(value: Value) -> object:
    return {(table, column.lower()) for table, column in value.inputs}, value.effect, value.formula


def _named_in(slots: Sequence[Slot], wanted: Sequence[Slot], scope: Scope) -> list[Slot]:
    """The slots that have the wanted names. Of namesakes, those that come from the wanted table count."""
    source, found = relation_of(slots), []
    names = {scope.key(slot.name) for slot in wanted} - {STAR}
    others = _drop(without_hidden(slots), names, scope) if any(slot.name == STAR for slot in wanted) else []
    holders = index_by_key((table, at) for at, slot in enumerate(others) for table, _ in slot.value.inputs)
    asked, taken = set[frozenset[str]](), set[int]()
    for column in wanted:
        origins = column.value.inputs.keys()
        if column.name == STAR:
            # Each is taken once. Else k sets of unlisted columns would become k * k with every such step.
            if (tables := frozenset(table for table, _ in origins)) not in asked:
                asked.add(tables)
                own = {at for table in tables for at in holders(table)} or set(range(len(others)))
                found += [replace(others[at], loose=True) for at in sorted(own - taken)]
                taken |= own
        elif values := scope.find_listed(source, column.name) or find_unlisted(source, column.name):
            nearest = [value for value in values if origins & value.inputs.keys()]
            found.append(replace(column, value=scope.pick(column.name, nearest or values)))
    return found


def _rename(slots: Sequence[Slot], pairs: Sequence[tuple[str, str]], scope: Scope) -> list[Slot]:
    source, exact = relation_of(slots), scope.case_sensitive
    new_names = {scope.key(scope.spelling(source, old)): new for old, new in pairs}
    result = [
        slot if (new := new_names.get(scope.key(slot.name))) is None else replace(slot, name=new, case_sensitive=exact)
        for slot in exclude_unlisted(slots, new_names, exact)
    ]
    for old, new in pairs:
        if not scope.find_listed(source, old) and (found := find_unlisted(source, old)):
            result.append(Slot(new, scope.pick(old, found), loose=True, case_sensitive=exact))
    return result


def _drop(slots: Sequence[Slot], keys: set[str], scope: Scope) -> list[Slot]:
    kept = [slot for slot in slots if slot.name == STAR or scope.key(slot.name) not in keys]
    return exclude_unlisted(kept, keys, scope.case_sensitive)
