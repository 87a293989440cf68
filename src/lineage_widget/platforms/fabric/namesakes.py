"""Keep apart the lakehouses, warehouses and semantic models that share a name.

An id leaves out the workspace, since code often learns it only at run time. Where GUIDs or workspaces show one name to
mean several items, the ids in each take its workspace in front: `hr.gold.facts`, `file:hr/Gold/Files/a.csv`.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from lineage_widget.model.gaps import Setting, whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit
from lineage_widget.platforms.fabric.items import Home, physical_id

_KEYS = ("logical_id", "object_id", "workspace_id", "workspace")


def combine(units: Units) -> list[Unit]:
    roots = {
        index: posixpath.normpath(origin.location + "/.." * (origin.file.count("/") + 1))
        for index, origin in enumerate(units.origins)
        if any(name.home for name in units[index].names())
    }
    namesakes = _Namesakes((name, root) for index, root in roots.items() for name in units[index].names() if name.home)
    result = list(units)
    for index, root in roots.items():
        result[index] = _rename(units[index], partial(namesakes.new_name, root))
    made: list[Name] = []
    for unit in result if namesakes.split else ():
        made += [node.name for node in unit.declarations if node.declares and node.kind != "file"]
        made += unit.names("written")
    by_rest = {_without_prefix(name): name.id for name in reversed(made) if name.home}
    known = {name.id for name in made}.union(*{id(own.aliases): own.aliases for own in units.origins}.values())
    for index in roots if by_rest else ():
        for name in (name for name in result[index].names() if name.home and name.id not in known):
            prefix, item = name.home
            # Linking itself warns of a table without a prefix.
            if (item in namesakes.doubtful if prefix else name.exact) and (other := by_rest.get(_without_prefix(name))):
                known.add(name.id)
                message = (
                    f"'{name.id}' stays apart from '{other}', since their items have one name but may be in different "
                    f"workspaces. If they are one, add `{name.id}: {other}` under `aliases` in lineage.yml."
                )
                setting, extent = Setting("aliases", name.id, other), whole_nodes([name.id], [other])
                warning = Diagnostic("unlinked-name", message, subject=name.id, setting=setting, extent=extent)
                result[index] = result[index].add_warnings(warning)
    return result


def _rename(unit: Unit, new_name: Callable[[Name], Name]) -> Unit:
    """A local name stays. Other files know such a node by its full name alone, which is among its `same_as`."""
    renamed = unit.rename(new_name)
    declarations = list(renamed.declarations)
    for position, old in enumerate(unit.declarations):
        if old.local and old.name.home:
            same_as = tuple(new_name(replace(old.name, id=other)).id for other in old.same_as)
            declarations[position] = replace(old, name=replace(old.name, home=()), same_as=same_as)
    return replace(renamed, declarations=tuple(declarations))


def _without_prefix(name: Name) -> str:
    return re.sub(rf"(^|:){re.escape(name.home[0])}[./]", r"\1", name.id.lower(), count=1)


@dataclass(eq=False)
class _Item:
    """The homes that are one item."""

    homes: list[Home] = field(default_factory=list)

    def values(self, key: str) -> set[str]:
        return {value for home in self.homes if (value := getattr(home, key))}

    def differs(self, other: "_Item", keys: Iterable[str] = _KEYS) -> bool:
        pairs = ((self.values(key), other.values(key)) for key in keys)
        return any(own and others and own.isdisjoint(others) for own, others in pairs)

    def shares_key(self, other: "_Item") -> bool:
        """A workspace has each name once, so that is a key too."""
        ids = [{*item.values("logical_id"), *item.values("object_id")} for item in (self, other)]
        shares_id = not ids[1].isdisjoint({*ids[0], *map(physical_id, ids[0])})
        return shares_id or any(self.values(key) & other.values(key) for key in ("workspace_id", "workspace"))


class _Namesakes:
    """`uses` has each Name with a home, and the folder of the input that its `folder` starts from."""

    def __init__(self, uses: Iterable[tuple[Name, str]]) -> None:
        groups: dict[tuple[bool, str], set[Home]] = defaultdict(set)
        for name, root in uses:
            groups[_group(name)].add(_home_of(name, root))
        self._prefixes: dict[tuple[bool, Home], str] = {}
        #: The names that mean several items.
        self.split: set[str] = set()
        #: The names of the items that only code tells apart. Its GUIDs may be left over from another workspace.
        self.doubtful: set[str] = set()
        for (is_model, name_of_item), homes in groups.items():
            items = _items(sorted(homes, reverse=True))
            if apart := [item for item in items if any(map(item.differs, items))]:
                prefixes = _prefixes(items, apart)
                self.split.add(name_of_item)
                self._prefixes |= {(is_model, home): prefixes[item] for item in prefixes for home in item.homes}
                if not all(item.values("folder") and item.values("logical_id") for item in apart):
                    self.doubtful.add(name_of_item)

    def new_name(self, root: str, name: Name) -> Name:
        """A name keeps a home only if its item has namesakes: the prefix that it has taken, if any, and the item."""
        if not name.home:
            return name
        prefix, item = self._prefixes.get((_group(name)[0], _home_of(name, root))), name.home[0]
        if item not in self.split:
            return replace(name, home=())
        if not prefix:  # It may be any of them, so it is completed as it was written.
            is_written = name.written.startswith(f"{item}.")
            return replace(name, id=name.written if is_written else name.id, written="", home=("", item))
        written = _with_prefix(name.written, prefix) if name.written.startswith(f"{item}.") else ""
        return replace(name, id=_with_prefix(name.id, prefix), written=written, home=(prefix, item))


def _with_prefix(node: str, prefix: str) -> str:
    kind, colon, rest = node.partition(":")
    return f"{kind}:{prefix}/{rest}" if colon else f"{prefix}.{node}"


def _group(name: Name) -> tuple[bool, str]:
    """A model may be called after its lakehouse."""
    return name.id.startswith("model:"), name.home[0]


def _home_of(name: Name, root: str) -> Home:
    home = Home(*name.home)
    return home._replace(folder=posixpath.normpath(f"{root}/{home.folder}").lower()) if home.folder else home


def _items(homes: Iterable[Home]) -> list[_Item]:
    items: list[_Item] = []
    for home in homes:
        item = _Item([home])
        for other in list(items):
            if other.shares_key(item) and not other.differs(item, ["logical_id"]):
                item.homes += other.homes
                items.remove(other)
        items.append(item)
    return items


def _prefixes(items: list[_Item], apart: list[_Item]) -> dict[_Item, str]:
    """The workspace's name, else the first folder in which the exports differ, else the start of a GUID."""
    folders = {item: min(item.values("folder")).split("/")[:-1] for item in items if item.values("folder")}
    shared = len(posixpath.commonprefix(list(folders.values())))
    labels = {item: (own[shared:] or own[-1:] or [""])[0] for item, own in folders.items()}
    labels |= {item: min(item.values("workspace")) for item in items if item.values("workspace")}
    labels = {item: re.sub(r"[.:/]", "_", label) for item, label in labels.items()}
    prefixes = {}
    for item in apart:
        label = labels.get(item)
        is_taken = any(labels.get(other) == label and item.differs(other) for other in apart)
        prefixes[item] = label if label and not is_taken else _guid(item, apart)
    # An export in the folder `HR` is the lakehouse that code reaches in the workspace `HR`.
    return {item: label for item, label in labels.items() if label in prefixes.values()} | prefixes


def _guid(item: _Item, apart: list[_Item]) -> str:
    def guid(own: _Item) -> str:
        return next(min(found) for key in ("object_id", *_KEYS) if (found := own.values(key)))

    is_short = all(other is item or guid(other)[:8] != guid(item)[:8] for other in apart)
    return guid(item)[:8] if is_short else guid(item)
