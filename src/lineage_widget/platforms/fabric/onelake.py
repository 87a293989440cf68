"""One Name for each table and file in OneLake, whether it is named or reached by path, GUID or default lakehouse.

A table is `<lakehouse>.[<schema>.]<table>`, and a file `file:<Lakehouse>/Files/<path>`. The workspace is left out,
since code often learns it only at run time: see `namesakes.py`. An item known by GUID alone goes by that GUID.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.model.locations import OWN_WORKSPACE, file_id
from lineage_widget.model.names import DottedName, Name, is_table
from lineage_widget.model.partial_text import is_partial
from lineage_widget.platforms.fabric.items import STORES, Item, exported_items, guid_of, is_guid
from lineage_widget.platforms.fabric.mentions import Mentions, agreed_item, mentioned_items, nearest, with_object_ids
from lineage_widget.platforms.fabric.shortcuts import shortcuts_of
from lineage_widget.platforms.fabric.variables import Variables

_HOST = r"[^/@]*(?:onelake\.[^/]+|\.(?:dfs|blob)\.fabric\.microsoft\.com)"
_ADDRESS = re.compile(rf"(?:abfss?://([^/]*)@{_HOST}|https?://{_HOST}/([^/]*))/+([^/]+)/*(.*)", re.I | re.DOTALL)
_RELATIVE = re.compile(r"(?:(?:file:/*|/)lakehouse/default/|\.?/)?((?:Files|Tables)(?:/.*)?)", re.I | re.DOTALL)
_SUFFIX = re.compile(rf"(.+)\.({'|'.join(STORES)}|Datawarehouse)", re.IGNORECASE)
#: What lies inside a Delta table's folder.
_INSIDE_TABLE = re.compile(r"_delta_log|.*=.*|.*\.parquet|\*+")
#: A schema may share the name of a lakehouse, as `silver` often does, but hardly one that calls itself a lakehouse.
_LAKEHOUSE_WORD = re.compile(r"(?<![a-z])lh(?![a-z])|lakehouse", re.IGNORECASE)
#: A shortcut may lead to another, as from gold through silver to bronze.
_MOST_SHORTCUTS = 4


@dataclass(frozen=True)
class Workspace:
    """The items of one input. Look-ups ignore letter case and take constant time."""

    items: tuple[Item, ...]
    _by_guid: Mapping[str, Sequence[Item]]
    _by_name: Mapping[str, Sequence[Item]]
    #: The path of the file that asks. Of several exported namesakes, it means the one that lies nearest.
    _path: str = ""

    def seen_from(self, path: str) -> "Workspace":
        return Workspace(self.items, self._by_guid, self._by_name, path)

    @property
    def lakehouses(self) -> list[Item]:
        """Those that are exported, and those that other items name."""
        return [item for own in self._by_name.values() for item in own if item.type == "Lakehouse"]

    def find(self, key: str, *types: str) -> Item | None:
        """The item of one of these types with this GUID (logical or physical) or display name."""
        found = self._by_guid.get(key.lower()) or self._by_name.get(key.lower(), ())
        fits = next(filter(None, ([item for item in found if item.type == kind] for kind in types)), None)
        if not fits:
            return None
        first, *rivals = nearest(fits, self._path)
        return first if all(rival.logical_id == first.logical_id for rival in rivals) else first.without_ids()

    def within(self, store: Item, workspace: str) -> Item:
        """The store of this name in the workspace that an address or a four-part name states."""
        workspace, guid = workspace.lower(), guid_of(workspace)
        if not workspace.strip("0-") or is_partial(workspace) or workspace == OWN_WORKSPACE:
            return store
        namesakes = [item for item in self._by_name.get(store.name.lower(), ()) if item.type == store.type]
        for item in namesakes:
            if guid and item.workspace_id == guid:
                return item
            if workspace in (item.folder or "").lower().split("/")[:-2]:  # A workspace's folder has its name.
                return item._replace(workspace=workspace)
        return store.without_ids()._replace(workspace_id=guid, workspace="" if guid else workspace)

    def store_at(self, workspace: str, item: str) -> Item:
        """The store in a OneLake address. Its GUID says all, while its name holds only within the workspace."""
        store = self.store(item)
        return store if is_guid(item) else self.within(store, workspace)

    def namesakes(self, name: str, type: str) -> list[Item]:
        """All exported items of this name and type: an input may hold several workspaces."""
        return [item for item in self._by_name.get(name.lower(), ()) if item.type == type and item.folder is not None]

    def store(self, key: str) -> Item:
        """The lakehouse or warehouse that `Sales`, `Sales.Lakehouse` or a GUID means, known or not."""
        if match := _SUFFIX.fullmatch(key):
            kind = "Lakehouse" if match[2].lower() == "lakehouse" else "Warehouse"
            return self.find(match[1], kind, *STORES) or Item(kind, match[1])
        return self.find(key, *STORES) or Item("Lakehouse", key)

    def default_lakehouse(self, metadata: object) -> Item | None:
        """From a notebook's metadata, which holds `dependencies`. Where name and GUID disagree, the name is right."""
        for key in ("dependencies", "trident", "lakehouse"):
            if isinstance(metadata, Mapping) and key in metadata:
                metadata = metadata[key]
        if not isinstance(metadata, Mapping):
            return None
        keys = [str(metadata[name]) for name in ("default_lakehouse_name", "default_lakehouse") if metadata.get(name)]
        stores = [self.store(key) for key in keys]
        if len({store.name.lower() for store in stores}) == 1:
            return stores[-1]
        # A name that no item has, beside the GUID of one, is from before a renaming.
        return next((store for store in stores if store.folder is not None), next(iter(stores), None))

    def table(self, parts: Sequence[str], default: Item | None = None) -> Name:
        """The table that Spark code names: `t`, `schema.t`, `lakehouse.t`, `[workspace.]lakehouse.schema.t`."""
        *before, table = parts
        written = ".".join(parts).lower()
        if before[:1] == ["spark_catalog"]:
            before = before[1:]
        if len(before) == 2 and not self.find(before[0], *STORES):
            second = self.find(before[1], "Lakehouse")
            if second and second.has_schemas is False:  # workspace.lakehouse.t
                return table_in(self.within(second, before[0]), "", table)
        if len(before) >= 2:
            named = self.find(before[-2], *STORES) or Item("Lakehouse", before[-2])
            named = self.within(named, before[-3]) if before[:-2] else _in_workspace_of(named, default)
            return table_in(named, before[-1], table)
        first = before[0] if before else ""
        store = self.find(first, *STORES)
        if default and (not first or _is_schema(first, store, default)):
            name = table_in(default, first, table)
            return name if name.written or name.id == written else replace(name, written=written)
        return table_in(_in_workspace_of(store, default), "", table) if store else Name(written)

    def path(self, path: str, default: Item | None = None) -> Name:
        """The table or file at a path. Any path outside OneLake is a file; a file's id starts with `file:`."""
        text = path.strip().replace("\\", "/")
        if match := _ADDRESS.fullmatch(file_id(text).removeprefix("file:")):
            return location_in(self.store_at(unquote(match[1] or match[2] or ""), unquote(match[3])), unquote(match[4]))
        if match := _RELATIVE.fullmatch(text):
            return location_in(default, match[1])
        return Name(file_id(text), exact=True)

    def qualify_spark(self, name: Name, default: Item | None = None) -> Name:
        """A name as the SQL engine gives it for Spark SQL, be it a table's or a file's, as OneLake knows it."""
        if name.id.startswith("file:"):
            return self.path(name.id.removeprefix("file:"), default)
        return self.table(list(DottedName.parse(name.id)), default) if is_table(name.id) else name

    def qualify_tsql(self, name: Name, default: Item | None = None) -> Name:
        """A name as the SQL engine gives it for T-SQL, which runs in `default` unless it names another store."""
        if not is_table(name.id):
            return self.qualify_spark(name) if name.id.startswith("file:") else name
        *before, table = DottedName.parse(name.id) or [name.id]
        if len(before) > 2:  # On a linked server.
            return name
        store = self.find(before[0], *STORES) if len(before) == 2 else default
        if store is None:
            return replace(name, written=f"{before[0]}.{table}") if before[1:] == ["dbo"] and not name.written else name
        full = table_in(_in_workspace_of(store, default), before[-1] if before else "", table)
        written = name.written if len(before) == 2 else name.id
        return full if full.written else replace(full, written=written)


def workspace_of(file: InputFile) -> Workspace:
    """The workspace around a file. It is indexed once for all files of the input."""
    return file.shared(_find_items).seen_from(file.path)


def variables_of(file: InputFile) -> Variables:
    return Variables(file, workspace_of(file).find, file.settings.params)


def table_in(store: Item | None, schema: str, table: str) -> Name:
    """A table of a known store. A lakehouse without schemas shows its tables to T-SQL under `dbo`."""
    schema, table = schema.lower(), table.lower()
    if store is None:
        return Name(f"{schema}.{table}" if schema else table)
    if schema and store.mounts and (target := _behind_shortcut(store, ["Tables", schema, table])):
        return target
    prefix = store.name.lower()
    if store.type == "KQLDatabase" or (store.has_schemas is False and schema == "dbo"):
        schema = ""
    elif store.type != "Lakehouse" or store.has_schemas:
        schema = schema or "dbo"
    elif schema == "dbo":
        return Name(f"{prefix}.dbo.{table}", f"{prefix}.{table}", home=store.home)
    return Name(f"{prefix}.{schema}.{table}" if schema else f"{prefix}.{table}", home=store.home)


def location_in(store: Item | None, path: str) -> Name:
    """The table or file at `Tables/...` or `Files/...` in a store."""
    root, *rest = [part for part in path.split("/") if part not in ("", ".")] or [""]
    if root.lower() == "tables":
        while len(rest) > 1 and _INSIDE_TABLE.fullmatch(rest[-1]):
            rest.pop()
        if 1 <= len(rest) <= 2:
            return table_in(store, rest[0] if rest[1:] else "", rest[-1])
    if store and store.mounts and (target := _behind_shortcut(store, [root, *rest])):
        return target
    root = root.capitalize() if root.lower() in ("files", "tables") else root
    node = file_id("/".join([*([store.name] if store else []), root, *rest]))
    return Name(node, exact=True, home=store.home if store else ())


def model_table(model: Item, table: str) -> Name:
    return Name(f"model:{model.name}.{table}", exact=True, home=model.home)


def procedure_in(store: Item, parts: Sequence[str]) -> Name:
    """The full name of a store's procedure, which means it even where another store has a namesake."""
    schema = parts[-2] if len(parts) > 1 else "dbo"
    return Name(f"procedure:{store.name}.{schema}.{parts[-1]}", exact=True, home=store.home)


def _behind_shortcut(store: Item, parts: list[str]) -> Name | None:
    """What lies under a shortcut to a schema or folder is the other item's own table or file."""
    path = "/".join(parts)
    for here, other, there in store.mounts:
        if path.lower().startswith(here + "/"):
            return location_in(other, there + path[len(here) :])
    return None


def _in_workspace_of(store: Item, default: Item | None) -> Item:
    """A store that code calls by name alone lies in the workspace of the code's default store."""
    if default and store.name.lower() == default.name.lower():
        return default
    return store._replace(workspace_id=default.workspace_id) if default and store.folder is None else store


def _is_schema(first: str, store: Item | None, default: Item) -> bool:
    """Whether `first.t` names a schema of the default lakehouse, and not the store of that name."""
    if first.lower() == "dbo":
        return True
    if default.has_schemas:
        return store is None or (store.has_schemas is True and not _LAKEHOUSE_WORD.search(first))
    return default.has_schemas is None and store is None


def _find_items(file: InputFile) -> Workspace:
    mentions = mentioned_items(file)
    items = with_object_ids(exported_items(file), mentions)
    # Copies of one lakehouse are one node, so their tables need one spelling.
    kinds = {(item.name.lower(), item.logical_id, item.has_schemas) for item in items}
    disputed = {(name, key) for name, key, has_schemas in kinds if has_schemas and (name, key, False) in kinds}
    for position, item in enumerate(items):
        if (item.name.lower(), item.logical_id) in disputed:
            items[position] = item._replace(has_schemas=None)
    workspace = _index_items(items, mentions)
    whole = {}
    for position, item in enumerate(items):
        variables = Variables(file, workspace.seen_from(item.folder or "").find)
        own = shortcuts_of(file, item, variables) if item.type == "Lakehouse" else ()
        if seen_through := [shortcut for shortcut in own if shortcut.is_seen_through]:
            whole[position] = seen_through
    for _ in range(_MOST_SHORTCUTS if whole else 0):
        for position, shortcuts in whole.items():
            near, item = workspace.seen_from(items[position].folder or ""), items[position]
            stores = {key: near.store(key) if key else item for key in {own.item for own in shortcuts}}
            mounts = tuple((own.path.lower(), stores[own.item], own.target) for own in shortcuts)
            items[position] = item._replace(mounts=mounts)
        workspace = _index_items(items, mentions)
    return workspace


def _index_items(items: Sequence[Item], mentions: Mentions) -> Workspace:
    by_name: dict[str, list[Item]] = {}
    by_guid: dict[str, list[Item]] = {}
    workspace = Workspace(tuple(items), by_guid, by_name)
    for item in items:
        by_name.setdefault(item.name.lower(), []).append(item)
        for guid in item.guids:
            by_guid.setdefault(guid, []).append(item)
    for guid, mentioned in sorted(mentions.items()):
        for item, _ in mentioned:
            namesakes = by_name.setdefault(item.name.lower(), [])
            if not any(other.type == item.type for other in namesakes):
                namesakes.append(Item(item.type, item.name))
        if guid not in by_guid and (store := agreed_item(mentioned)):
            exports = workspace.namesakes(store.name, store.type)
            if exports and store.logical_id:  # It lies in the workspace of the file, which has each name once.
                by_guid[guid] = exports
            else:  # Another copy of an exported lakehouse spells its tables alike.
                by_guid[guid] = [store._replace(has_schemas=exports[0].has_schemas) if len(exports) == 1 else store]
    return workspace
