"""How much work code may cost. Code that never ends, or that doubles its data, runs into these limits."""

import re
from dataclasses import dataclass, field
from math import comb
from time import thread_time

#: For one statement at the top of a cell, and for one run in all.
MOST_STEPS = 200_000
MOST_STEPS_IN_ALL = 1_500_000
#: Processor time for one run. It ends code whose single steps are costly, such as searches in huge lists.
MOST_SECONDS = 30.0
#: An imported or recursive call is given up once it has passed both of these without coming to any data. A long loop
#: over settings passes only the first. The outermost call has twice as much, so that it outlives a costly part.
MOST_IDLE_STEPS = 4_000
MOST_IDLE_FUNCTIONS = 20
_REPEATED_GROUP = re.compile(r"\)\s*[*+{]")


class OutOfSteps(Exception):
    """A statement has taken all the steps that it may."""


@dataclass(eq=False)
class Errand:
    """A running imported or recursive call, and what it has cost since it last came to data."""

    progress: int
    start: int
    entered: set[object] = field(default_factory=set)


class Astray(Exception):
    """An errand has gone too far."""

    def __init__(self, errand: Errand) -> None:
        self.errand = errand


class Budget:
    def __init__(self) -> None:
        #: For the statement that is running.
        self.left = 0
        self._in_all = MOST_STEPS_IN_ALL
        self._deadline = thread_time() + MOST_SECONDS
        self._calls = 0
        #: Whether the clock, and no count, has ended something.
        self.is_late = False
        #: Outermost first.
        self.errands: list[Errand] = []

    @property
    def is_spent(self) -> bool:
        return self._in_all <= 0

    def grant(self) -> None:
        """Start a statement. Once all is spent, there is still enough for a plain one."""
        self.left = min(MOST_STEPS, max(self._in_all, MOST_STEPS // 100))

    def enter(self, function: object, progress: int) -> Errand:
        """Start such a call. `progress` changes whenever the code does something to data."""
        for depth, errand in enumerate(self.errands):
            if errand.progress != progress:
                errand.progress, errand.start, errand.entered = progress, self._in_all, set()
            errand.entered.add(function)
            share = 1 if depth else 2
            is_long = errand.start - self._in_all > share * MOST_IDLE_STEPS
            if is_long and len(errand.entered) > share * MOST_IDLE_FUNCTIONS:
                raise Astray(errand)
        self.errands.append(Errand(progress, self._in_all))
        return self.errands[-1]

    def step(self, count: int = 1) -> None:
        self.left -= count
        self._in_all -= count
        self._calls += 1
        if not self._calls % 16 and (now := thread_time()) > self._deadline:
            self.left, self._in_all, self._deadline = -1, 0, now + MOST_SECONDS / 100
            self.is_late = True
        if self.left < 0:
            raise OutOfSteps


def may_backtrack(pattern: str, length: int) -> bool:
    """Whether a search for the pattern in a text of this length could take long.

    >>> may_backtrack(r"[^a-z]+|_+", 60), may_backtrack("(a+)+b", 30), may_backtrack("a?" * 30 + "a" * 30, 30)
    (False, True, True)
    """
    if len(pattern) > 500 or _REPEATED_GROUP.search(pattern):
        return True
    plain = re.sub(r"\\.", "", pattern, flags=re.DOTALL).replace("(?", "(")
    repeats, choices = sum(map(plain.count, "*+{")), plain.count("?") + plain.count("|") * ("(" in plain)
    return comb(length + repeats + 1, repeats + 1) << choices > 10_000_000
