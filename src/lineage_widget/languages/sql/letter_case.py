"""Quoted names that differ from others only in letter case. In Postgres, `"Orders"` is another table than `orders`.

Ids are lower case, and stay so until the input holds both spellings. Then the one that needs its quotes keeps them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.languages.sql.dialects import ANSI
from lineage_widget.model.names import Name

#: What each dialect that tells cases apart does to a name without quotes.
FOLDS = {
    **dict.fromkeys(("postgres", "materialize", "risingwave"), str.lower),
    **dict.fromkeys(("snowflake", "oracle", "exasol"), str.upper),
}
_DEFAULT_SCHEMA = "public"


class Use(NamedTuple):
    """A table's name in a SQL file. Its `home` has its parts, each in quotes if it needs them, or else is empty."""

    name: Name
    dialect: str
    #: The file makes it, or makes a namesake from it.
    is_made: bool


def needs_quotes(part: str, dialect: str) -> bool:
    """Whether the name would mean another without its quotes. In an unknown dialect, only mixed case is sure to."""
    if dialect in FOLDS:
        return FOLDS[dialect](part) != part
    return dialect == ANSI and part not in (part.lower(), part.upper())


def rename_quoted(uses: Iterable[Use]) -> dict[Name, Name]:
    """The new Name of each quoted table that has a namesake.

    Many databases ignore case even in quotes, so where the dialect is not known, both tables must be made.
    """
    groups: dict[str, dict[Name, bool]] = defaultdict(dict)
    for name, dialect, is_made in uses:
        if dialect in FOLDS or dialect == ANSI:
            own = groups[name.id.rpartition(".")[2]]
            own[name] = own.get(name, False) or is_made or dialect in FOLDS
    found = {}
    for own in groups.values():
        certain = {_parts(name) for name, counts in own.items() if counts}
        rivals = [spelling for spelling in certain if any(_clash(spelling, other) for other in certain)]
        # Ids compare without case, so a second quoted spelling needs a mark of its own.
        spellings = sorted({spelling[-1] for spelling in rivals if spelling[-1].startswith('"')})
        for name in (name for name in own if name.home and rivals):
            *before, table = parts = _parts(name)
            if any(_clash(parts, other) for other in rivals):
                table += f"~{spellings.index(table) + 1}" if table in spellings[1:] else ""
                written = ".".join([*before, table][-name.written.count(".") - 1 :]) if name.written else ""
                found[name] = replace(name, id=".".join([*before, table]), written=written, home=())
    return found


def _parts(name: Name) -> tuple[str, ...]:
    """The parts of a name as they are spelt, after any that USE has put in front."""
    parts = name.id.split(".")
    return (*parts[: len(parts) - len(name.home)], *name.home)


def _clash(first: Sequence[str], other: Sequence[str]) -> bool:
    """Whether two names would be one table if case were ignored, and are not."""
    pairs = list(zip(reversed(first), reversed(other), strict=False))
    longer = max(first, other, key=len)
    is_comparable = len(pairs) > 1 or len(longer) == 1 or longer[-2] == _DEFAULT_SCHEMA
    is_alike = all(left.strip('"').lower() == right.strip('"').lower() for left, right in pairs)
    return is_comparable and is_alike and any(left != right for left, right in pairs)
