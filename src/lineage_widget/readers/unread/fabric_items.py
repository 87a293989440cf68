"""An exported Fabric item of a type that is not read is one gap, whatever files its folder holds."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import parse_object
from lineage_widget.inputs.table_words import in_any
from lineage_widget.model.records import Diagnostic
from lineage_widget.platforms.fabric.items import Item, item_at
from lineage_widget.platforms.fabric.unread_items import ITEM_FILES, LONE_DEFINITIONS, is_unread, unread_item

#: The code of these is read by itself, and only what starts it is not.
_RUNNING_CODE = ("SparkJobDefinition", "DataBuildToolJob")
_CODE = (".py", ".sql", ".ipynb", ".yml", ".yaml", ".csv", ".md")
_BINARY = (".jar", ".whl", ".png", ".jpg", ".zip", ".gz")


def item_gap(file: InputFile) -> Diagnostic | None:
    """For a file that states an item's type, or a definition that has no such file beside it."""
    folder, name = file.path.removesuffix(file.name), file.name.lower()
    item = item_at(file, folder)
    if name in LONE_DEFINITIONS:
        if is_in_unread_item(file) and not file.named:
            return None
        label = item.name if item else file.folder_name(folder).rpartition(".")[0] or file.stem
        return unread_item(LONE_DEFINITIONS[name], label, in_any(file.text))
    if item is None and name == ".platform" and file.head.lstrip().startswith("{"):
        parse_object(file.text)  # A broken one may hide any type, so it is reported.
    if item is None or not is_unread(item.type):
        return None
    if name != ".platform" and (file.other(f"{folder}.platform") or "displayName" not in file.head):
        return None
    return unread_item(item.type, item.name, " ".join(map(in_any, _texts(file, item, folder))))


def is_in_unread_item(file: InputFile) -> bool:
    """Then the item's own gap stands for the file."""
    folders = (found[0] for name in ITEM_FILES if (found := file.nearest(name)))
    items = (item_at(file, folder) for folder in folders if not folder.startswith("../"))
    return any(item and is_unread(item.type) for item in items)


def _texts(file: InputFile, item: Item, folder: str) -> Iterator[str]:
    skipped = (*ITEM_FILES, *_BINARY, *(_CODE if item.type in _RUNNING_CODE else ()))
    for path in file.under(folder):
        if not posixpath.basename(path).lower().endswith(skipped):
            with suppress(Unreadable):
                yield file.other(path) or ""
