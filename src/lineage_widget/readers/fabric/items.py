"""The items of a workspace: folders such as `Sales.Lakehouse/`, each with a name and GUIDs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from lineage_widget.readers.fabric.homes import Home
from lineage_widget.readers.file import InputFile, Unreadable
from lineage_widget.readers.powerbi.documents import Object, parse, parse_object

#: The types of item that hold tables.
STORES = ("Lakehouse", "Warehouse", "SQLDatabase", "MirroredDatabase", "KQLDatabase")
_TYPES = (*STORES, "Notebook", "DataPipeline", "CopyJob", "Dataflow", "SemanticModel", "Report", "VariableLibrary")
_BY_SUFFIX = {name.lower(): name for name in _TYPES} | {"dataset": "SemanticModel"}
_GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DEFAULT_IDS = [re.compile(rf'"default_lakehouse{key}"\s*:\s*"([^"]+)"') for key in ("", "_workspace_id")]
_DEFAULT_NAME = re.compile(r'"default_lakehouse_name"\s*:\s*"([^"]+)"')


class Item(NamedTuple):
    #: As Fabric spells it: `Lakehouse`, `Notebook`, `SemanticModel`, ...
    type: str
    name: str
    #: Its folder as a prefix (`a/Sales.Notebook/`). None for an item that other files only speak of.
    folder: str | None = None
    logical_id: str = ""
    description: str = ""
    #: Whether a lakehouse has schemas. None where nothing says.
    has_schemas: bool | None = None
    #: Its shortcuts to a schema or folder of another item: the lower-cased path here, that item, and the path there.
    mounts: "tuple[tuple[str, Item, str], ...]" = ()
    #: Where it lies, if the file that speaks of it says so. See `Home`.
    object_id: str = ""
    workspace_id: str = ""
    workspace: str = ""

    @property
    def home(self) -> tuple[str, ...]:
        """Empty where only its name is known."""
        keys = [guid_of(self.logical_id), self.object_id, self.workspace_id, self.workspace]
        folder = "" if self.folder is None else self.folder or "./"
        return tuple(Home(self.name.lower(), *keys, folder)) if any(keys) else ()


class Mention(NamedTuple):
    """A store as a notebook or a pipeline names it."""

    item: Item
    path: str


def is_guid(text: str) -> bool:
    return bool(_GUID.fullmatch(text))


def guid_of(text: str) -> str:
    """Empty for anything else, and for the zeros that stand for "this workspace" or "none"."""
    return text.lower() if is_guid(text) and text.strip("0-") else ""


def physical_id(logical_id: str) -> str:
    """The id that the service knows an item by, in all but the oldest exports.

    >>> physical_id("aaaaaaaa-bbbb-cccc-dddd-eeeeffffffff")
    'ffffffff-eeee-dddd-cccc-bbbbaaaaaaaa'
    """
    h = logical_id.replace("-", "")
    return f"{h[24:32]}-{h[20:24]}-{h[16:20]}-{h[12:16]}-{h[8:12]}{h[:8]}"


def item_at(file: InputFile, folder: str) -> Item | None:
    """The item in a folder, from its `.platform`, the two files that came before that, or else the folder's name."""
    platform = _object(file, folder + ".platform")
    metadata = platform.part("metadata") or _object(file, folder + "item.metadata.json")
    config = platform.part("config") or _object(file, folder + "item.config.json")
    stem, _, suffix = file.folder_name(folder).rpartition(".")
    stated = metadata.text("type")
    kind = _BY_SUFFIX.get(stated.lower(), stated) or _BY_SUFFIX.get(suffix.lower() if stem else "")
    if not kind:
        return None
    has_schemas = None
    if kind == "Lakehouse" and (settings := _other(file, folder + "lakehouse.metadata.json")):
        has_schemas = "defaultSchema" in settings
    name = metadata.text("displayName") or stem or suffix
    item = Item(kind, name, folder, config.text("logicalId").lower(), metadata.text("description"), has_schemas)
    return item._replace(object_id=guid_of(config.text("objectId")), workspace_id=guid_of(config.text("workspaceId")))


def item_of(file: InputFile) -> Item | None:
    """The item whose folder holds this very file, as `Load.Notebook/` holds `notebook-content.py`."""
    return item_at(file, file.path.removesuffix(file.name))


def library_variables(file: InputFile, library: Item | None) -> dict[str, Any]:
    """The default value of each variable of a variable library."""
    variables = _object(file, f"{library.folder}variables.json").parts("variables") if library else []
    return {one.text("name"): one.get("value") for one in variables}


def exported_items(file: InputFile) -> list[Item]:
    """Every item of the input, by folder."""
    folders: set[str] = set()
    seen: set[str] = set()
    for path in file.matching("*"):
        folder, name = posixpath.split(path)
        if name.lower() in (".platform", "item.metadata.json"):
            folders.add(folder and folder + "/")
        while folder and folder not in seen:
            seen.add(folder)
            if posixpath.splitext(folder)[1][1:].lower() in _BY_SUFFIX:
                folders.add(folder + "/")
            folder = posixpath.dirname(folder)
    return [item for folder in sorted(folders) if (item := item_at(file, folder))]


def mentioned_items(file: InputFile) -> dict[str, list[Mention]]:
    """For each GUID, the stores that notebooks and pipelines pair it with. A copied notebook often pairs wrongly."""
    found: dict[str, list[Mention]] = defaultdict(list)
    for path in dict.fromkeys((*file.matching("*notebook-content.*"), *file.matching("*.ipynb"))):
        text = _other(file, path)
        if name := _DEFAULT_NAME.search(text):
            guid, workspace = (one[1].lower() if (one := key.search(text)) else "" for key in _DEFAULT_IDS)
            found[guid].append(Mention(_mentioned("Lakehouse", name[1], guid, workspace), path))
    for path in file.matching("*pipeline-content.json"):
        for artifact, item in _connections(_object(file, path)):
            found[artifact].append(Mention(item, path))
    return found


def _mentioned(kind: str, name: str, guid: str, workspace: str) -> Item:
    """Git writes an item of the same workspace by its logical id, with zeros for the workspace."""
    if workspace and not workspace.strip("0-"):
        return Item(kind, name, logical_id=guid_of(guid))
    return Item(kind, name, object_id=guid_of(guid), workspace_id=guid_of(workspace))


def whole_shortcuts(file: InputFile, lakehouse: Item) -> Iterator[tuple[str, str, str]]:
    """Shortcuts in OneLake to a schema or folder: the path here, the other item's GUID, and the path there."""
    with suppress(Unreadable):
        shortcuts = parse(_other(file, f"{lakehouse.folder}shortcuts.metadata.json"))
        for one in shortcuts if isinstance(shortcuts, list) else ():
            target = one.part("target", "oneLake") if isinstance(one, Object) else None
            if target and (is_schema_shortcut(lakehouse, one) or one.text("path").strip("/").startswith("Files")):
                yield f"{one.text('path').strip('/')}/{one.text('name')}", target.text("itemId"), target.text("path")


def is_schema_shortcut(lakehouse: Item, shortcut: Object) -> bool:
    in_onelake = bool(shortcut.part("target", "oneLake"))
    return in_onelake and bool(lakehouse.has_schemas) and shortcut.text("path").strip("/").lower() == "tables"


#: The kind of item behind each type of connection.
CONNECTED = {
    "Lakehouse": "Lakehouse", "DataWarehouse": "Warehouse", "FabricSqlDatabase": "SQLDatabase",
    "KustoDatabase": "KQLDatabase",
}  # fmt: skip


def _connections(document: object) -> Iterator[tuple[str, Item]]:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, Object):
            pending += value.values()
            if kind := CONNECTED.get(value.part("properties").text("type")):
                settings, name = value.part("properties", "typeProperties"), value.text("name")
                guid = settings.text("artifactId")
                if is_guid(guid) and name and not is_guid(name.replace("_", "-")):
                    yield guid.lower(), _mentioned(kind, name, guid, settings.text("workspaceId"))


def _other(file: InputFile, path: str) -> str:
    """A file that cannot be read is reported by its own reader."""
    with suppress(Unreadable):
        return file.other(path) or ""
    return ""


def _object(file: InputFile, path: str) -> Object:
    with suppress(Unreadable):
        return parse_object(_other(file, path))
    return Object()
