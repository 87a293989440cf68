"""The tables that lie in a folder: those of a database with a LOCATION, of a schema shortcut, and external ones."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.records import NOT_FILLING
from lineage_widget.plan.unit import Declaration, Unit
from lineage_widget.readers.places.addresses import FILE, Address, address_of, folder_of, inside, is_unknown, lower
from lineage_widget.readers.places.edits import with_identity, with_steps
from lineage_widget.readers.places.index import Flow, Place, flows_in
from lineage_widget.readers.places.mounts import Mounts, is_same_name

#: Ends the target of a shortcut that stands for each table of a schema.
_EACH_TABLE = ".*"
#: Hive keeps a database without a LOCATION here, as `<name>.db`.
_WAREHOUSE = ("/", "user", "hive", "warehouse")


def expand_schemas(units: Sequence[Unit]) -> list[Unit]:
    """A shortcut with the target `erp.*` becomes one for each table that any code names there."""
    result = list(units)
    for index, unit in enumerate(units):
        whole = {
            at: write.target
            for at, write in enumerate(unit.writes)
            if write.target and write.target.id.endswith(_EACH_TABLE) and write.op in unit.outline.scans
        }
        if not whole:
            continue
        steps, shown = [], []
        names = [name for other in units for name in other.names() if is_table(name.id)]
        for at, target in whole.items():
            write, schema = unit.writes[at], target.id.removesuffix(_EACH_TABLE)
            origin = unit.outline.scans[write.op].table
            for table in sorted({_name_in(name, schema) for name in names} - {"", "*"}):
                is_folder = origin.id.startswith(FILE)
                node = inside(origin.id, (*table.split("."),)) if is_folder else origin.id.removesuffix("*") + table
                source = replace(origin, id=node, written="")
                name = replace(target, id=f"{schema}.{table}", written="")
                steps.append((source, replace(write, target=name)))
                shown.append(Declaration(name, properties={"shortcut": True}, at=write.at))
        unit = unit.rewrite({}, {at: write for at, write in enumerate(unit.writes) if at not in whole})
        result[index] = with_steps(replace(unit, declarations=(*unit.declarations, *shown)), steps)
    return result


def _name_in(name: Name, schema: str) -> str:
    """What follows the schema, if the name lies there. A semantic model often names the schema without its store."""
    if name.id.startswith(f"{schema}."):
        return name.id.removeprefix(f"{schema}.")
    own, _, table = name.id.rpartition(".")
    return table if name.catalog and own.rpartition(".")[2] == schema.rpartition(".")[2] else ""


def join_external_tables(units: Sequence[Unit]) -> list[Unit]:
    """An external table only shows its files, unless code writes to it. Then it is where they come from."""
    result = list(units)
    external = [(index, own) for index, unit in enumerate(units) for own in unit.mounts if own.holds == "rows"]
    flows = (flow for flow in (flows_in(units) if external else ()) if flow.write.kind not in NOT_FILLING)
    writers = group_by_key((flow.write.target.id, flow) for flow in flows if flow.write.target)
    dropped: dict[int, set[int]] = {}
    tables = group_by_key((mount.address, mount.point) for _, mount in external)
    for index, mount in external:
        own = writers.get(mount.point, []) if len(set(tables[mount.address])) == 1 else []
        if any(flow.write.kind != "create_table" for flow in own) and not _feeds(mount.address, own):
            made = (flow for flow in own if flow.unit == index and flow.write.kind == "create_table")
            dropped.setdefault(index, set()).update(flow.position for flow in made)
            result[index] = with_identity(result[index], Name(mount.point), [mount.address])
    for index, positions in dropped.items():
        kept = {at: write for at, write in enumerate(result[index].writes) if at not in positions}
        result[index] = result[index].rewrite({}, kept)
    return result


def _feeds(folder: str, writers: Sequence[Flow]) -> bool:
    return any(name.id == folder for flow in writers if flow.write.kind != "create_table" for name in flow.reads)


def join_managed_tables(units: Sequence[Unit], places: Mapping[str, Place]) -> list[Unit]:
    """A table without a location of its own is the folder of its name in that of its database."""
    result, found = list(units), list(_table_folders(units, places))
    if not found:
        return result
    located = {own.point for unit in units for own in unit.mounts if own.holds == "rows"}
    for node in (node for unit in units for node in unit.declarations):
        if node.kind == "view" or any(other.startswith(FILE) for other in node.same_as):
            located.add(node.name.id)
    roles = ("declared", "written"), ("read",)
    named = ((name, index) for own in roles for index, unit in enumerate(units) for name in unit.names(*own))
    tables = group_by_key((name.id.rpartition(".")[2], (name, index)) for name, index in named if is_table(name.id))
    for place, meant in group_by_key(found).items():
        last = meant[0].rpartition(".")[2]
        fits = [own for own in tables.get(last, ()) if any(_is_table(own[0].id, table) for table in meant)]
        is_one = all(is_same_name(name.id, fits[0][0].id) for name, _ in fits)
        if fits and is_one and located.isdisjoint(name.id for name, _ in fits):
            name, index = fits[0]
            result[index] = with_identity(result[index], name, [place.node])
    return result


def _is_table(node: str, table: str) -> bool:
    return "." in node and is_same_name(node, table)


def _table_folders(units: Sequence[Unit], places: Mapping[str, Place]) -> Iterator[tuple[Place, str]]:
    """Each place that lies in a database's folder, with the table that it would be."""
    mounts = Mounts(units)
    stated = (own for unit in units for own in unit.mounts if own.holds == "tables")
    databases: dict[Address, list[str]] = group_by_key(
        (lower(address_of(node)), own.point) for own in stated for node in {own.address, mounts.behind(own.address)}
    )
    for place in places.values():
        *folder, table = folder_of(lower(address_of(place.stored)))
        own = databases.get(tuple(folder), [])
        if tuple(folder[:-1]) == _WAREHOUSE and folder[-1].endswith(".db"):
            own = [folder[-1].removesuffix(".db")]
        yield from ((place, f"{database}.{table}") for database in own if not is_unknown(table))
