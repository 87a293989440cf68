"""A copy or a shortcut that names only a folder, where other code reads what is in it."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Unit, Write
from lineage_widget.readers.places.addresses import (
    Address,
    above,
    address_of,
    folder_of,
    inside,
    is_glob,
    is_named_file,
    is_unknown,
)
from lineage_widget.readers.places.edits import with_steps
from lineage_widget.readers.places.index import Flow, Place, flows_in

#: The kinds of step that move files, which keep their names.
COPYING = ("copy", "unload", "shortcut")


def follow_copies(units: Sequence[Unit], places: Mapping[str, Place]) -> list[Unit]:
    """One hop: what it adds may lie in another copy's folder."""
    flows = list(flows_in(units))
    copies = group_by_key((places[target].address, flow) for flow, target in _file_copies(flows, places))
    if not copies:
        return list(units)
    written = {places[name.id].address for flow in flows if (name := flow.write.target) and name.id in places}
    read = {places[name.id].address: name for flow in flows for name in flow.reads if name.id in places}
    targets: dict[int, dict[int, Name]] = {}
    steps: dict[int, list[tuple[Name, Write]]] = {}
    for address, name in read.items():
        size = next((size for size in range(len(address) - 1, 0, -1) if address[:size] in copies), 0)
        if not size or len(folder_of(address)) <= size or is_unknown(address[size - 1]):
            continue
        own, rest = copies[address[:size]], address_of(places[name.id].stored)[size - len(address) :]
        if named := [flow for flow in own if _keeps_name(places[flow.reads[0].id].address, address[size:])]:
            for flow in named:
                target = flow.write.target or name
                targets.setdefault(flow.unit, {})[flow.position] = replace(target, id=inside(target.id, rest))
        elif address not in written:
            for flow, source in _from_folders(own, address, rest, places, written):
                if isinstance(units[flow.unit].outline.scans.get(flow.write.op), Scan):  # It maps no columns.
                    target = flow.write.target or name
                    write = replace(flow.write, target=replace(target, id=inside(target.id, rest)))
                    steps.setdefault(flow.unit, []).append((source, write))
    result = [_with_targets(unit, targets[index]) if index in targets else unit for index, unit in enumerate(units)]
    return [with_steps(unit, steps[index]) if index in steps else unit for index, unit in enumerate(result)]


def _file_copies(flows: Sequence[Flow], places: Mapping[str, Place]) -> Iterator[tuple[Flow, str]]:
    for flow in flows:
        target = flow.write.target.id if flow.write.target else ""
        is_copy = flow.write.kind in COPYING and len(flow.reads) == 1 and flow.reads[0].id in places
        if is_copy and target in places and not is_named_file(places[target].address):
            yield flow, target


def _keeps_name(source: Address, rest: Address) -> bool:
    """A copy to another format changes the extension."""
    stems = (posixpath.splitext(name)[0] for name in (source[-1], rest[0]))
    return is_named_file(source) and len(rest) == 1 and len(set(stems)) == 1 and not is_unknown(source[-1])


def _from_folders(
    copies: Sequence[Flow], address: Address, rest: Address, places: Mapping[str, Place], written: set[Address]
) -> list[tuple[Flow, Name]]:
    """The file's source in the folder that is copied. Of several such folders, in those where it is written."""
    found = []
    for flow in copies:
        name = flow.reads[0]
        source = places[name.id].address
        is_pattern = is_glob(source[-1])
        folder = source[:-1] if is_pattern else source
        is_service = folder[0].startswith("http") and flow.write.kind != "shortcut"
        if is_named_file(source) or is_service or address[: len(folder)] == folder or any(map(is_glob, folder)):
            continue
        if not is_pattern or fnmatchcase(address[-1], source[-1]):
            is_written = (*folder, *address[-len(rest) :]) in written
            found.append((is_written, flow, replace(name, id=inside(above(name.id, is_pattern), rest))))
    is_single = len({name for _, _, name in found}) == 1
    return [(flow, name) for is_written, flow, name in found if is_written or is_single]


def _with_targets(unit: Unit, targets: Mapping[int, Name]) -> Unit:
    """A folder that the Unit then no longer uses is no node of its own."""
    folders = {unit.writes[position].target for position in targets}
    writes = {at: replace(write, target=targets.get(at, write.target)) for at, write in enumerate(unit.writes)}
    unit = unit.rewrite({}, writes)
    unused = folders.difference(unit.names("read", "written"))
    return replace(unit, declarations=tuple(node for node in unit.declarations if node.name not in unused))
