"""What one entry of `shortcuts.metadata.json` says."""

from contextlib import suppress
from typing import NamedTuple

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse
from lineage_widget.platforms.fabric.items import Item, guid_of, is_guid
from lineage_widget.platforms.fabric.variables import Variables
from lineage_widget.platforms.platform import text_at


class Shortcut(NamedTuple):
    #: Its own, as `Tables/dbo/orders`.
    path: str
    #: The target's path in OneLake or its address outside. Empty where the service withholds it.
    target: str
    #: In OneLake, the GUID of the target's item, which is empty for the shortcut's own. None outside.
    item: str | None
    is_schema: bool

    @property
    def is_seen_through(self) -> bool:
        """What lies under a shortcut to a schema or folder in OneLake is the target's own node."""
        return self.item is not None and (self.is_schema or self.path.startswith("Files"))


def parse_shortcut(entry: Object, lakehouse: Item | None, variables: Variables) -> Shortcut:
    target, folder = entry.part("target"), entry.text("path").strip("/")
    inside, outside = target.part("oneLake"), next((part for key in target if (part := target.part(key))), Object())
    path = f"{folder}/{entry.text('name')}"
    item = variables.filled(inside.text("itemId") or inside.text("itemReference"))
    is_schema = bool(lakehouse and lakehouse.has_schemas) and folder.lower() == "tables" and "tableName" not in outside
    if item and inside.text("path"):
        key = guid_of(item) if is_guid(item) else item
        return Shortcut(path, variables.filled(inside.text("path")), key, is_schema)
    if address := outside.text("location") or outside.text("environmentDomain"):
        parts = [address, *(outside.text(key) for key in ("bucket", "subpath", "deltaLakeFolder", "tableName"))]
        address = "/".join(filter(None, (variables.filled(part).partition("?")[0].strip("/") for part in parts)))
    elif connection := outside.text("connectionId"):  # All that a share from another tenant says.
        address = f"connection/{variables.filled(connection)}"
    return Shortcut(path, address, None, is_schema)


def shortcuts_of(file: InputFile, lakehouse: Item, variables: Variables) -> list[Shortcut]:
    with suppress(Unreadable):
        document = Object(shortcuts=parse(text_at(file, f"{lakehouse.folder}shortcuts.metadata.json")))
        return [parse_shortcut(entry, lakehouse, variables) for entry in document.parts("shortcuts")]
    return []
