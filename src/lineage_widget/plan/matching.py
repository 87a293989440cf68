"""Pair the columns of two lists, by position or by name, where either may hold columns that cannot be listed."""

from collections.abc import Iterable, Sequence
from itertools import count, takewhile
from operator import attrgetter

from msgspec.structs import replace

from lineage_widget.model.records import STAR
from lineage_widget.plan.relations import Slot, find_exact, find_listed, find_unlisted, relation_of
from lineage_widget.plan.values import NO_ROWS, Value, merge


def is_fixed(slots: Sequence[Slot]) -> bool:
    """Whether each column's position is known."""
    return not any(map(attrgetter("loose"), slots))


def by_position(names: Sequence[Slot], values: Sequence[Slot]) -> list[Slot]:
    """`values` under the names that stand at the same positions in `names`.

    Positions are counted from both ends, up to the first unknown column. Between those, see `_pair_unknown_positions`.
    """
    head = _pair_known_positions(names, values)
    names, values = names[len(head) :], values[len(head) :]
    tail = [] if is_fixed([*names, *values]) else _pair_known_positions(names[::-1], values[::-1])[::-1]
    return head + _pair_unknown_positions(names[: len(names) - len(tail)], values[: len(values) - len(tail)]) + tail


def _pair_known_positions(names: Sequence[Slot], values: Sequence[Slot]) -> list[Slot]:
    pairs = takewhile(lambda pair: not (pair[0].loose or pair[1].loose), zip(names, values, strict=False))
    return [name.holding(slot.value) for name, slot in pairs]


def _pair_unknown_positions(names: Sequence[Slot], values: Sequence[Slot]) -> list[Slot]:
    if not names or not values:
        return [replace(name, value=NO_ROWS) for name in names]
    if not is_fixed(names) and not is_fixed(values):
        # `SELECT * FROM a UNION ALL SELECT * FROM b`: nobody writes this unless the columns are alike.
        return list(values)
    anything = merge([slot.value for slot in values]).mark_ambiguous()
    namesakes = {slot.name.lower(): slot.value.mark_ambiguous() for slot in values if slot.name != STAR}
    return [replace(name, value=namesakes.get(name.name.lower(), anything)) for name in names]


def by_name(branches: Sequence[Sequence[Slot]], case_sensitive: bool = False) -> list[Slot]:
    """One slot for each name in any branch, fed by every branch that has or may have it.

    The unknown columns of joined tables stay apart, since only one of those tables has any one name.
    """
    fold, find = (str, find_exact) if case_sensitive else (str.lower, find_listed)
    firsts: dict[tuple[str, bool, int], Slot] = {}
    values: dict[tuple[str, bool, int], list[Value]] = {}
    for slots in branches:
        stars = count()
        for slot in slots:
            key = fold(slot.name), slot.hidden, next(stars) if slot.name == STAR and not slot.hidden else 0
            firsts.setdefault(key, slot)
            values.setdefault(key, []).append(slot.value)
    names = [slot.name for slot in firsts.values() if slot.name != STAR]
    for slots in branches:
        if rests := [slot for slot in slots if slot.name == STAR and not slot.hidden]:
            relation = relation_of(slots)
            for name in (name for name in names if not find(relation, name)):
                found = find_unlisted(relation, name)
                values.setdefault((fold(name), False, 0), []).extend(
                    map(Value.mark_ambiguous, found) if rests[1:] else found
                )
    merged = [replace(slot, value=merge(values[key])) for key, slot in firsts.items()]
    return exclude_unlisted(merged, map(fold, names), case_sensitive)


def exclude_unlisted(slots: Sequence[Slot], keys: Iterable[str], case_sensitive: bool) -> list[Slot]:
    """The slots, with these names no longer among their unknown columns."""
    names = frozenset(keys)
    return [
        replace(slot, value=slot.value.exclude_names(names, case_sensitive)) if slot.name == STAR else slot
        for slot in slots
    ]
