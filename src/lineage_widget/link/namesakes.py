"""Give different ids to tables that share a name but that the input shows to be different."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.languages.sql.letter_case import Use, spelt_apart
from lineage_widget.link.inputs import Entry
from lineage_widget.link.packing import outline, renamed
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.unit import Declaration, Unit


def with_namesakes_apart(units: Sequence[Unit], entries: Sequence[Entry], aliased: set[str]) -> list[Unit]:
    """The Units are outlined. In a SQL file a home is a spelling, and elsewhere a Fabric item."""
    units = list(units)
    housed = [index for index, unit in enumerate(units) if any(name.home for name in _names(unit))]
    if spelt := {index for index in housed if units[index].source.format == "sql"}:
        apart = spelt_apart(use for unit in units if unit.source.format == "sql" for use in _uses(unit))
        for index in spelt:
            units[index] = _with_names(units[index], lambda name: apart.get(name) or replace(name, home=()))
        if apart:
            _warn_of_quoted(units, {name.id.rpartition(".")[2]: new.id for name, new in apart.items()})
    if roots := {index: _root(entries[index]) for index in housed if index not in spelt}:
        _settle_items(units, roots, aliased)
    return units


def _settle_items(units: list[Unit], roots: dict[int, str], aliased: set[str]) -> None:
    from lineage_widget.platforms.fabric.namesakes import Namesakes

    items = Namesakes((name, root) for index, root in roots.items() for name in _names(units[index]) if name.home)
    for index, root in roots.items():
        units[index] = _with_names(units[index], lambda name, root=root: items.settled(name, root))  # type: ignore[misc]
    made = [name for unit in units for name in _made(unit)] if items.split else []
    by_rest = {_without_prefix(name): name.id for name in reversed(made) if name.home}
    known = {name.id for name in made} | aliased
    for index in roots if by_rest else ():
        for name in (name for name in dict.fromkeys(_names(units[index])) if name.home and name.id not in known):
            prefix, item = name.home
            # Linking itself warns of a table without a prefix.
            if (item in items.doubtful if prefix else name.exact) and (other := by_rest.get(_without_prefix(name))):
                known.add(name.id)
                units[index] = _warned(units[index], _unlinked(name.id, other))


def _warn_of_quoted(units: list[Unit], quoted: dict[str, str]) -> None:
    """Only a SQL file keeps its spelling. `quoted` has the new id of each table that keeps its quotes, by its name."""
    for index, unit in enumerate(units):
        names = () if unit.source.format == "sql" else (name.id for name in _names(unit) if not name.exact)
        for node in dict.fromkeys(names):
            if other := quoted.get(node.rpartition(".")[2]):
                message = f"'{node}' was taken for the table without quotes, but this file may mean {other}."
                units[index] = _warned(units[index], Diagnostic("guessed-name", message))


def _warned(unit: Unit, warning: Diagnostic) -> Unit:
    return replace(unit, warnings=(*unit.warnings, warning))


def _unlinked(node: str, other: str) -> Diagnostic:
    message = (
        f"'{node}' stays apart from '{other}', since their items have one name but may be in different workspaces. "
        f"If they are one, add `{node}: {other}` under `aliases` in lineage.yml."
    )
    return Diagnostic("unlinked-name", message)


def _without_prefix(name: Name) -> str:
    return re.sub(rf"(^|:){re.escape(name.home[0])}[./]", r"\1", name.id.lower(), count=1)


def _root(entry: Entry) -> str:
    """The folder of the input that a file was found in."""
    return posixpath.normpath(entry.location + "/.." * (entry.unit.source.file.count("/") + 1))


def _made(unit: Unit) -> Iterator[Name]:
    yield from (one.name for one in unit.declarations if one.declares and one.kind != "file")
    yield from (write.target for write in unit.writes if write.target)


def _names(unit: Unit) -> Iterator[Name]:
    yield from (scan.table for scan in outline(unit).scans.values())
    yield from (one.name for one in unit.declarations)
    yield from (write.target for write in unit.writes if write.target)
    yield from (name for link in unit.links for name in (link.source, link.target))


def _uses(unit: Unit) -> Iterator[Use]:
    found, made = outline(unit), {one.name for one in unit.declarations if one.declares}
    for write, uses in zip(unit.writes, found.uses, strict=True):
        if write.target in made:  # CREATE TABLE "Orders" AS SELECT * FROM orders
            made.update(name for at in uses.held if (name := found.scans[at].table).id == write.target.id)
    return (Use(name, unit.source.dialect or "", name in made) for name in _names(unit))


def _with_names(unit: Unit, settle: Callable[[Name], Name]) -> Unit:
    def new(name: Name) -> Name:
        return settle(name) if name.home else name

    def declared(one: Declaration) -> Declaration:
        if one.local and one.name.home:  # Other files know it by its full name alone.
            same_as = tuple(new(replace(one.name, id=other)).id for other in one.same_as)
            return replace(one, name=replace(one.name, home=()), same_as=same_as)
        return replace(one, name=new(one.name))

    scans = {at: replace(scan, table=new(scan.table)) for at, scan in outline(unit).scans.items() if scan.table.home}
    writes = {at: replace(one, target=one.target and new(one.target)) for at, one in enumerate(unit.writes)}
    return replace(
        renamed(unit, scans, writes),
        declarations=tuple(map(declared, unit.declarations)),
        links=tuple(replace(one, source=new(one.source), target=new(one.target)) for one in unit.links),
    )
