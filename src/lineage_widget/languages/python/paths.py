"""Follow both arms of a branch that cannot be decided, and join what they leave behind.

Each possible value remembers the arms that lead to it, so that names which one branch sets together stay together:
`src, dst = ("a", "b") if x else ("c", "d")` never pairs `a` with `d`.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, Protocol

from lineage_widget.languages.python.values import (
    ROWS,
    SCALARS,
    Either,
    Guard,
    Model,
    Unknown,
    Value,
    are_rows,
    unknown_from,
)

#: How a block ends, where it does not run to its last line.
Jump = Literal["continue", "break", "return", "raise"] | None
MOST_OPTIONS = 16
_UNSET: Any = object()
_Changes = dict[tuple[int, Value], tuple[dict[Value, Value], Value]]


class World(Protocol):
    """What lies outside Python's variables, and branches too."""

    def save(self) -> object: ...

    def restore(self, saved: Any) -> None: ...

    def join(self, outcomes: Sequence[Any]) -> None: ...

    def blend(self, values: Sequence[Value], forced: bool) -> Value | None:
        """One value that stands for them all, if nothing is lost by that or it is `forced`."""


def _same(one: Value, other: Value) -> bool:
    return one is other or (isinstance(one, SCALARS) and type(one) is type(other) and one == other)


def _agree(one: Guard, other: Guard) -> bool:
    return all(one.get(key, arm) == arm for key, arm in other.items())


def _without_twins(options: list[tuple[Guard, Value]]) -> list[tuple[Guard, Value]]:
    """Equal values become one, unless it could then be paired with what belongs to another value's arms."""
    kept: list[tuple[Guard, Value]] = []
    for guard, value in options:
        rivals = [other for other, one in options if not _same(one, value)] if len(options) <= MOST_OPTIONS else []
        for index, (twin, one) in enumerate(kept[: MOST_OPTIONS + 1]):
            shared = {key: arm for key, arm in guard.items() if twin.get(key) == arm}
            if _same(one, value) and all(_agree(rival, guard) or not _agree(rival, shared) for rival in rivals):
                kept[index] = shared, one
                break
        else:
            kept.append((guard, value))
    return kept


class Paths:
    def __init__(self, world: World, step: Callable[[int], None]) -> None:
        self.world = world
        self.step = step
        self.assumed: Guard = {}
        self._branches: dict[Hashable, int] = {}
        #: By a branch and its arm, the paths that cannot lead there.
        self._ruled_out: dict[tuple[int, int], list[Guard]] = {}
        self._journals: list[_Changes] = []
        #: Containers that were changed on a path which may not be taken, by `id`.
        self._uncertain: dict[int, Value] = {}

    def store(self, mapping: dict[Value, Value], key: Value, value: Value) -> None:
        if self._journals:
            self._journals[-1].setdefault((id(mapping), key), (mapping, mapping.get(key, _UNSET)))
        mapping[key] = value

    def changed(self, container: Value, always: bool = False) -> None:
        if self._journals or always:
            self._uncertain[id(container)] = container

    def is_uncertain(self, container: Value) -> bool:
        return id(container) in self._uncertain

    def guards(self, arms: int, question: Hashable = None) -> list[Guard]:
        """One for each arm of a branch. Branches that ask the same `question` go the same way."""
        branch = self._branches.setdefault(question or object(), len(self._branches))
        return [{branch: arm} for arm in range(arms)]

    @contextmanager
    def assuming(self, guard: Guard) -> Iterator[None]:
        before, self.assumed = self.assumed, {**self.assumed, **guard}
        try:
            yield
        finally:
            self.assumed = before

    def options(self, value: Value) -> list[tuple[Guard, Value]]:
        """What the value may be on the current path."""
        if not isinstance(value, Either):
            return [({}, value)]
        fitting = [one for one in value.options if _agree(self.assumed, one[0])]
        for arm in self._ruled_out.keys() & self.assumed.items():
            for other in self._ruled_out[arm]:
                fitting = [one for one in fitting if not other.items() <= one[0].items()] or fitting
        return fitting or list(value.options)

    def leading_to(self, arm: Guard, options: Sequence[Guard], others: Sequence[Guard]) -> Guard:
        """What holds in a new arm, given the guards of a test's outcomes that lead into it and of those that do not."""
        if len(options) == 1:
            return {**arm, **options[0]}
        if apart := [other for other in others if not any(_agree(other, one) for one in options)]:
            self._ruled_out.update(dict.fromkeys(arm.items(), apart))
        return arm

    def either(self, options: Sequence[tuple[Guard, Value]], blends: bool = True) -> Value:
        flat = _without_twins(
            [
                ({**inner, **guard}, one)
                for guard, value in options
                for inner, one in (value.options if isinstance(value, Either) else (({}, value),))
                if _agree(guard, inner)
            ]
        )
        values = [value for _, value in flat]
        if len(values) == 1:
            return values[0]
        if all(isinstance(value, Unknown) for value in values):
            first = values[0] if values else Unknown()
            every = unknown_from(*values)
            column = ROWS if are_rows(values) else every.column
            return replace(first, ops=every.ops, column=column, origin=every.origin)
        too_many = len(values) > MOST_OPTIONS
        blended = self.world.blend(values, too_many) if blends or too_many else None
        if blended is not None:
            return blended
        return unknown_from(*values) if too_many else Either(tuple(flat))

    def spread(self, values: Sequence[Value], apply: Callable[..., Value], useful: bool = False) -> Value:
        """Apply a function to each possible combination. With `useful`, a mere "no value" is not tried."""
        position = next((index for index, value in enumerate(values) if isinstance(value, Either)), None)
        if position is None:
            return apply(*values)
        options = self.options(values[position])
        if useful:
            has_model = any(isinstance(one, Model) for _, one in options)
            options = [(guard, one) for guard, one in options if one is not None] or options
            options = [
                (guard, one)
                for guard, one in options
                if not (isinstance(one, Unknown) and (one.is_parameter or has_model))
            ] or options
        results = []
        for guard, one in options:
            self.step(1 + len(values) // 2)
            with self.assuming(guard):
                results.append((guard, self.spread([*values[:position], one, *values[position + 1 :]], apply, useful)))
        return self.either(results)

    def fork(self, arms: Sequence[tuple[Guard, Callable[[], Jump]]], local: object, prefer_first: bool = False) -> Jump:
        """Run each arm from the same state. `local` holds the variables that a `return` leaves behind.

        With `prefer_first`, the others are unlikely: a name that the first arm knows stays as it has it.
        """
        start = self.world.save()
        outcomes = []
        for guard, arm in arms:
            self.world.restore(start)
            jump, changes = self._tried(guard, arm)
            if jump == "return":
                changes = {key: change for key, change in changes.items() if change[0] is not local}
            outcomes.append((guard, jump, changes, self.world.save()))
        alive = [outcome for outcome in outcomes if outcome[1] != "raise"] or outcomes
        self.world.join([outcome[3] for outcome in alive])
        going = [outcome for outcome in alive if outcome[1] != "return"] or alive
        merging = []
        for key, (mapping, _) in {key: one for outcome in alive for key, one in outcome[2].items()}.items():
            old = mapping.get(key[1], _UNSET)
            among = going if mapping is local else alive
            options = [(guard, changes[key][1] if key in changes else old) for guard, _, changes, _ in among]
            # Rows that one arm alone loads must remember that arm.
            has_rows = any(_holds_rows(value) for _, value in options)
            options = [
                (guard, None if value is _UNSET else value)
                for guard, value in options
                if has_rows or value is not _UNSET
            ]
            if options:
                merging.append((mapping, key[1], options))
        # Where each arm also sets a name, that may be the target of the arm's own rows.
        blends = prefer_first or not any(_are_rival_names(options) for _, _, options in merging)
        joined = [(mapping, name, options, self.either(options, blends)) for mapping, name, options in merging]
        # Arms that load different data keep their own names, so that each load goes to its own target.
        prefer_first = prefer_first and not any(_holds_rival_rows(one[3]) for one in joined)
        for mapping, name, options, value in joined:
            self.store(
                mapping, name, self.either(preferred(options)) if prefer_first and isinstance(value, Either) else value
            )
        jumps = [outcome[1] for outcome in outcomes]
        if jumps.count(None) == 1:
            self.assumed = {**self.assumed, **outcomes[jumps.index(None)][0]}
        order: tuple[Jump, ...] = (None, "continue", "break", "return", "raise")
        return min(jumps, key=order.index)

    def _tried(self, guard: Guard, arm: Callable[[], Jump]) -> tuple[Jump, _Changes]:
        """Run an arm and take its assignments back."""
        journal: _Changes = {}
        self._journals.append(journal)
        try:
            with self.assuming(guard):
                jump = arm()
        finally:
            self._journals.pop()
        changes = {key: (mapping, mapping.get(key[1], _UNSET)) for key, (mapping, _) in journal.items()}
        for (_, key), (mapping, old) in journal.items():
            if old is _UNSET:
                mapping.pop(key, None)
            else:
                mapping[key] = old
        return jump, changes


def _holds_rows(value: Value) -> bool:
    return isinstance(value, Model) and bool(value.ops)


def _are_rival_names(options: Sequence[tuple[Guard, Value]]) -> bool:
    firsts = [value.options[0][1] if isinstance(value, Either) else value for _, value in options]
    return all(isinstance(one, str) and " " not in one for one in firsts) and len({*firsts}) > 1


def _holds_rival_rows(value: Value) -> bool:
    return isinstance(value, Either) and any(_holds_rows(one) for _, one in value.options[1:])


def preferred(options: list[tuple[Guard, Value]]) -> list[tuple[Guard, Value]]:
    """Of a likely value and unlikely ones: the first text, where the others only stand in for it."""
    first = options[0][1]
    if isinstance(first, Unknown) and first.is_parameter:
        first = next((value for _, value in options if isinstance(value, str) and value), first)
    return [({}, first)] if isinstance(first, str | dict) and first else options
