"""A database's catalog beside other inputs: which names are its tables, and which of its gaps they close."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from lineage_widget.model.gaps import Site
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.combine import Units
from lineage_widget.plan.listed_names import join_listed_names
from lineage_widget.plan.payload import Payload
from lineage_widget.plan.unit import Unit

FORMAT = "database"


class Listing(Payload, frozen=True):
    #: In lower case. Empty where it has no name.
    database: str


def combine(units: Units) -> list[Unit]:
    databases = {index: own.database for index, unit in enumerate(units) if (own := unit.payload_of(Listing))}
    holders: dict[str, set[str | None]] = defaultdict(set)
    for index, unit in enumerate(units):
        for name in unit.names("declared", "described") if unit.role == "catalog" else ():
            holders[name.id].add(databases.get(index))
    shared = {node for node, own in holders.items() if len(own) > 1}
    result = [
        _in_database(unit, databases[index], shared) if shared and databases.get(index) else unit
        for index, unit in enumerate(units)
    ]
    result = join_listed_names(result, units.origins, databases)
    made = {name.id.lower() for unit in result for name in unit.names("written")}
    listed = {name.id for index in databases for name in result[index].names("declared")}
    return [_less_closed(unit, made, listed) if index in databases else unit for index, unit in enumerate(result)]


def _in_database(unit: Unit, database: str, shared: Collection[str]) -> Unit:
    """An id that another database has too gets this one's name in front."""

    def longer(node: str) -> str:
        if node not in shared or node.startswith("file:") or node.count(".") > 1:
            return node
        return f"{database}.{node}" if is_table(node) else node.replace(":", f":{database}.", 1)

    def rename(name: Name) -> Name:
        return replace(name, id=longer(name.id))

    def sites(named: Iterable[Site]) -> tuple[Site, ...]:
        return tuple(replace(site, node=longer(site.node)) for site in named)

    def moved(warning: Diagnostic) -> Diagnostic:
        extent = warning.extent and replace(
            warning.extent, targets=sites(warning.extent.targets), sources=sites(warning.extent.sources)
        )
        return replace(warning, subject=warning.subject and longer(warning.subject), extent=extent)

    unit = unit.rename(rename)
    nodes = (
        replace(node, same_as=tuple(name for name in node.same_as if name.startswith(f"{database}.")))
        if node.name.id.removeprefix("procedure:").startswith(f"{database}.")
        else node
        for node in unit.declarations
    )
    writes = (replace(write, container=write.container and rename(write.container)) for write in unit.writes)
    return replace(unit, declarations=tuple(nodes), writes=tuple(writes), warnings=tuple(map(moved, unit.warnings)))


def _less_closed(unit: Unit, made: set[str], listed: set[str]) -> Unit:
    """Without the gap of a view that another input defines, or of a table that another reading lists."""
    names = {node.name.id: {node.name.id, *node.same_as} for node in unit.declarations}
    views = {node.name.id for node in unit.declarations if node.kind == "view"}
    views -= {name.id for name in unit.names("written")}

    def is_closed(warning: Diagnostic) -> bool:
        known = names.get(warning.subject or "", set())
        if warning.code == "outside-focus":
            return bool(known & made or known & listed)
        return warning.subject in views and bool(known & made)

    return replace(unit, warnings=tuple(warning for warning in unit.warnings if not is_closed(warning)))
