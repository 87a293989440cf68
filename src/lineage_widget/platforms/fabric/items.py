"""The items of a workspace: folders such as `Sales.Lakehouse/`, each with a name and GUIDs."""

import posixpath
import re
from contextlib import suppress
from typing import NamedTuple

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, UnitBuilder
from lineage_widget.platforms.platform import text_at

#: The types of item that hold tables.
STORES = ("Lakehouse", "Warehouse", "SQLDatabase", "MirroredDatabase", "MirroredAzureDatabricksCatalog", "KQLDatabase")
#: The kind of item behind each type of connection.
CONNECTED = {
    "Lakehouse": "Lakehouse", "DataWarehouse": "Warehouse", "FabricSqlDatabase": "SQLDatabase",
    "KustoDatabase": "KQLDatabase",
}  # fmt: skip
_TYPES = (
    *STORES,
    "Notebook",
    "DataPipeline",
    "CopyJob",
    "Dataflow",
    "SemanticModel",
    "Report",
    "VariableLibrary",
    "Eventstream",
    "KQLDashboard",
    "KQLQueryset",
)
_BY_SUFFIX = {name.lower(): name for name in _TYPES} | {"dataset": "SemanticModel"}
_GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Home(NamedTuple):
    """The `home` of a Name in a lakehouse, warehouse or semantic model. Linking tells namesakes apart by it."""

    #: All fields are in lower case, and all but this one may be empty.
    item: str
    #: Git's id, which stays the same in each workspace that the item is deployed to.
    logical_id: str = ""
    #: The service's id of one such copy.
    object_id: str = ""
    workspace_id: str = ""
    workspace: str = ""
    #: The item's exported folder, as a prefix within the input.
    folder: str = ""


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

    def __hash__(self) -> int:
        """Without `mounts`, which may be a tree of other items."""
        return hash((self.type, self.name, self.folder, self.object_id))

    @property
    def home(self) -> tuple[str, ...]:
        keys = guid_of(self.logical_id), self.object_id, self.workspace_id, self.workspace
        folder = "" if self.folder is None or not any(keys) else self.folder or "./"
        return tuple(Home(self.name.lower(), *keys, folder))

    @property
    def guids(self) -> list[str]:
        """The GUIDs by which other items may name this one."""
        logical = [self.logical_id, physical_id(self.logical_id)] if self.logical_id.strip("0-") else []
        return list(dict.fromkeys(filter(None, (*logical, self.object_id))))

    def without_ids(self) -> "Item":
        return self._replace(logical_id="", object_id="", workspace_id="")


def is_guid(text: str) -> bool:
    return bool(_GUID.fullmatch(text))


def guid_of(text: str) -> str:
    """The GUID in lower case. Empty for other text, and for the zeros that stand for "this workspace" or "none"."""
    return text.lower() if is_guid(text) and text.strip("0-") else ""


def physical_id(logical_id: str) -> str:
    """The id that the service knows an item by, in all but the oldest exports.

    >>> physical_id("aaaaaaaa-bbbb-cccc-dddd-eeeeffffffff")
    'ffffffff-eeee-dddd-cccc-bbbbaaaaaaaa'
    """
    digits = logical_id.replace("-", "")
    return f"{digits[24:32]}-{digits[20:24]}-{digits[16:20]}-{digits[12:16]}-{digits[8:12]}{digits[:8]}"


def item_at(file: InputFile, folder: str) -> Item | None:
    """The item in a folder, from its `.platform`, the two files that came before that, or else the folder's name."""
    platform = object_at(file, folder + ".platform")
    metadata = platform.part("metadata") or object_at(file, folder + "item.metadata.json")
    config = platform.part("config") or object_at(file, folder + "item.config.json")
    stem, _, suffix = file.folder_name(folder).rpartition(".")
    stated = metadata.text("type")
    kind = _BY_SUFFIX.get(stated.lower(), stated) or _BY_SUFFIX.get(suffix.lower() if stem else "")
    if not kind:
        return None
    settings = text_at(file, folder + "lakehouse.metadata.json") if kind == "Lakehouse" else ""
    has_schemas = "defaultSchema" in settings if settings else None
    name = metadata.text("displayName") or stem or suffix
    item = Item(kind, name, folder, config.text("logicalId").lower(), metadata.text("description"), has_schemas)
    # Only a download from the service states these two.
    return item._replace(object_id=config.text("objectId").lower(), workspace_id=guid_of(config.text("workspaceId")))


def item_of(file: InputFile) -> Item | None:
    """The item whose folder holds this very file, as `Load.Notebook/` holds `notebook-content.py`."""
    return item_at(file, file.path.removesuffix(file.name))


def declare_job(file: InputFile, unit: UnitBuilder, kind: str) -> Name:
    """The `job` of a pipeline, copy job or dataflow. It is called after its item, or else its folder or file."""
    item = item_of(file)
    is_generic = file.stem.lower() in ("pipeline-content", "copyjob-content", "mashup")
    folder = file.folder_name(file.path.removesuffix(file.name)) if is_generic else ""
    label = item.name if item else folder or (kind if file.pasted else file.stem)
    name, about = Name(f"job:{label}", exact=True), (item and item.description) or None
    job = Declaration(name, "job", label, description=about, properties={"type": kind}, at=SourceSpan(1), local=True)
    unit.declarations.append(job)
    return name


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


def object_at(file: InputFile, path: str) -> Object:
    with suppress(Unreadable):
        return parse_object(text_at(file, path))
    return Object()
