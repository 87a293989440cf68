"""How much work code may cost. Code that never ends, or that doubles its data, runs into these limits."""

import re
from math import comb
from time import thread_time

#: For one statement at the top of a cell, and for one run in all.
MOST_STEPS = 200_000
MOST_STEPS_IN_ALL = 1_500_000
#: Processor time for one run. It ends code whose single steps are costly, such as searches in huge lists.
MOST_SECONDS = 30.0
_REPEATED_GROUP = re.compile(r"\)\s*[*+{]")


class OutOfSteps(Exception):
    """A statement has taken all the steps that it may."""


class Budget:
    def __init__(self) -> None:
        #: For the statement that is running.
        self.left = 0
        self._in_all = MOST_STEPS_IN_ALL
        self._deadline = thread_time() + MOST_SECONDS
        self._calls = 0

    @property
    def is_spent(self) -> bool:
        return self._in_all <= 0

    def grant(self) -> None:
        """Start a statement. Once all is spent, there is still enough for a plain one."""
        self.left = min(MOST_STEPS, max(self._in_all, MOST_STEPS // 100))

    def step(self, count: int = 1) -> None:
        self.left -= count
        self._in_all -= count
        self._calls += 1
        if not self._calls % 16 and (now := thread_time()) > self._deadline:
            self.left, self._in_all, self._deadline = -1, 0, now + MOST_SECONDS / 100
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
