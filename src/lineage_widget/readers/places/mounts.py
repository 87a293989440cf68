"""The storage behind a mount point, a stage, a volume or an external data source."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.places.addresses import AZURE, FILE, Address, address_of, inside, is_unknown, lower
from lineage_widget.readers.places.relative import nearest_folders

#: One mount may lie on another.
_MOST_HOPS = 4


def files_in(unit: Unit) -> list[str]:
    """The ids of the files that a Unit speaks of, in any way."""
    nodes = [name.id for name in unit.names()] + [other for node in unit.declarations for other in node.same_as]
    return [] if unit.role == "data" else [node for node in dict.fromkeys(nodes) if node.startswith(FILE)]


class Mounts:
    def __init__(self, units: Sequence[Unit]) -> None:
        stated = ((index, mount) for index, unit in enumerate(units) for mount in unit.mounts if mount.holds == "files")
        #: For each point, where it leads, and the Unit that says so.
        self._points = group_by_key((lower(address_of(own.point)), (own.address, index)) for index, own in stated)
        named = (point for point in self._points if point[0].startswith("@"))
        self._named = group_by_key((point[0].rpartition(".")[2].lstrip("@"), point) for point in named)

    def behind(self, node: str) -> str:
        """`file:s3://in/a.csv` for `file:/mnt/raw/a.csv`. A point that may lead to several places says nothing."""
        for _ in range(_MOST_HOPS if self._points else 0):
            _, stated, rest = self._find(node)
            if not (stored := _agreed([address for address, _ in stated])) or inside(stored, rest) == node:
                break
            node = inside(stored, rest)
        return node

    def settled(self, units: Units) -> list[Unit]:
        """Projects that give one name to different storage have their own each, if all its users are nearest to one."""
        result, folders = list(units), [posixpath.dirname(origin.file) for origin in units.origins]
        for uses in group_by_key(self._disputed(units)).values():
            chosen: dict[int, dict[str, str]] = {}
            for index, node in uses:
                _, stated, rest = self._find(node)
                near = nearest_folders(folders[index], {folders[maker] for _, maker in stated})
                own = [address for address, maker in stated if maker == index]
                if not (stored := _agreed(own or [address for address, maker in stated if folders[maker] in near])):
                    break
                chosen.setdefault(index, {})[node] = inside(stored, rest)
            else:
                for index, ids in chosen.items():
                    result[index] = _renamed(result[index], ids)
        return result

    def _disputed(self, units: Sequence[Unit]) -> Iterator[tuple[Address, tuple[int, str]]]:
        for index, unit in enumerate(units) if self._points else ():
            for node in () if unit.has_final_ids else files_in(unit):
                point, stated, _ = self._find(node)
                if stated and not _agreed([address for address, _ in stated]):
                    yield point, (index, node)

    def _find(self, node: str) -> tuple[Address, list[tuple[str, int]], Address]:
        """The longest point that holds a file, what is said of it, and the path from there."""
        address = address_of(node)
        key = lower(address)
        for size in range(len(key), 0, -1):
            if key[:size] in self._points:
                return key[:size], self._points[key[:size]], address[size:]
        # Like a table's name, that of a stage may leave out its database and schema.
        namesakes = self._named.get(key[0].rpartition(".")[2].lstrip("@"), ()) if key[0].startswith("@") else ()
        fits = [point for point in namesakes if is_same_name(point[0][1:], key[0][1:])]
        return key[:1], [stated for point in fits for stated in self._points[point]], address[1:]


def is_same_name(first: str, second: str) -> bool:
    """Whether one dotted name is the other, or its end."""
    return f".{first}".endswith(f".{second}") or f".{second}".endswith(f".{first}")


def _agreed(nodes: Sequence[str]) -> str:
    """The one place that all mean, if nothing of it is unknown but an Azure account."""
    addresses = {lower(address_of(node)) for node in nodes}
    if len(addresses) != 1:
        return ""
    root, *folders = addresses.pop()
    return "" if any(map(is_unknown, folders if root.startswith(AZURE) else [root, *folders])) else min(nodes)


def _renamed(unit: Unit, ids: dict[str, str]) -> Unit:
    unit = unit.rename(partial(_with_id, ids))
    nodes = (replace(node, same_as=tuple(ids.get(own, own) for own in node.same_as)) for node in unit.declarations)
    mounts = (replace(mount, address=ids.get(mount.address, mount.address)) for mount in unit.mounts)
    return replace(unit, declarations=tuple(nodes), mounts=tuple(mounts))


def _with_id(ids: dict[str, str], name: Name) -> Name:
    return replace(name, id=ids.get(name.id, name.id))
