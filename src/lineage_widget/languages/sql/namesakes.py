"""Give different ids to tables that differ only in quotes and case, as Postgres's `"Orders"` and `orders`.

Ids are lower case, and stay so until the input holds both spellings. Then the one that needs its quotes keeps them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from lineage_widget.languages.sql.dialects import ANSI, FOLDS
from lineage_widget.languages.sql.facts import ScriptText
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit


def combine(units: Units) -> list[Unit]:
    """In a script, a Name's `home` has its parts where one needs its quotes. No script's name has a home afterwards."""
    scripts = {index: unit for index, unit in enumerate(units) if unit.payload_of(ScriptText)}
    apart = _rename_quoted(unit for unit in scripts.values() if unit.source.dialect in (*FOLDS, ANSI))
    quoted = {name.id.rpartition(".")[2]: new.id for name, new in apart.items()}

    def new_name(name: Name) -> Name:
        return (apart.get(name) or replace(name, home=())) if name.home else name

    return [
        unit.rename(new_name) if index in scripts else unit.add_warnings(*_doubts(unit, quoted))
        for index, unit in enumerate(units)
    ]


def _made_tables(unit: Unit) -> set[Name]:
    """The tables that the file makes, or makes a namesake from."""
    outline, made = unit.outline, set(unit.names("declared"))
    for write, scans in zip(unit.writes, outline.by_write, strict=True):
        if write.target in made:  # CREATE TABLE "Orders" AS SELECT * FROM orders
            made.update(name for at in scans.held if (name := outline.scans[at].table).id == write.target.id)
    return made


def _rename_quoted(scripts: Iterable[Unit]) -> dict[Name, Name]:
    """The new Name of each quoted table that has a namesake.

    Many databases ignore case even in quotes, so where the dialect is not known, both tables must be made.
    """
    groups: dict[str, dict[Name, bool]] = defaultdict(dict)
    for unit in scripts:
        made = _made_tables(unit)
        for name in unit.names():
            own = groups[name.id.rpartition(".")[2]]
            own[name] = own.get(name, False) or name in made or unit.source.dialect in FOLDS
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
    is_comparable = len(pairs) > 1 or len(longer) == 1 or longer[-2] == "public"
    is_alike = all(left.strip('"').lower() == right.strip('"').lower() for left, right in pairs)
    return is_comparable and is_alike and any(left != right for left, right in pairs)


def _doubts(unit: Unit, quoted: Mapping[str, str]) -> Iterator[Diagnostic]:
    """Other files have lost their spelling. `quoted` has the new id of each table that keeps its quotes, by name."""
    for node in dict.fromkeys(name.id for name in unit.names() if not name.exact) if quoted else ():
        if other := quoted.get(node.rpartition(".")[2]):
            message = f"'{node}' was taken for the table without quotes, but this file may mean {other}."
            yield Diagnostic("guessed-name", message, subject=node)
