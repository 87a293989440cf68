"""Which files make up a semantic model, and what it is called."""

import re
from contextlib import suppress

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import parse_object
from lineage_widget.platforms.fabric.items import Item, item_at
from lineage_widget.platforms.platform import text_at
from lineage_widget.readers.powerbi.bim import read_bim
from lineage_widget.readers.powerbi.model import Model
from lineage_widget.readers.powerbi.tmdl import read_tmdl

_PARTS = re.compile(r"^(?:tables|roles)/", re.IGNORECASE)


def model_item(file: InputFile, folder: str, fallback: str) -> Item:
    """The model that is defined in a folder. `fallback` names it where neither an item nor a folder does."""
    if file.folder_name(folder).lower() == "definition":
        folder = parent(folder)
    return item_at(file, folder) or Item("SemanticModel", file.folder_name(folder) or fallback)


def tmdl_model(file: InputFile, folder: str) -> Model:
    """All the TMDL files of one definition. Use it through `InputFile.shared`."""
    if folder and not folder.strip("./"):  # The user pointed inside the definition.
        paths = [f"{folder}expressions.tmdl", *file.matching("*.tmdl")]
    else:
        found = (path for path in file.under(folder) if path.lower().endswith(".tmdl"))
        paths = [path for path in found if "/" not in _PARTS.sub("", path[len(folder) :])]
    model = Model()
    for path in paths:
        read_tmdl(text_at(file, path), path, model)
    return model


def item_model(file: InputFile, folder: str) -> Model:
    """The model in an item's folder, in either format. Use it through `InputFile.shared`."""
    with suppress(Unreadable):
        for path in (f"{folder}model.bim", f"{folder}xmla.json"):  # The second is a warehouse's default model.
            if text := file.other(path):
                return read_bim(parse_object(text), path)
    return file.shared(tmdl_model, f"{folder}definition/")


def parent(folder: str) -> str:
    """The prefix above a prefix: `a/` for `a/b/`, and `../` for the input's top folder."""
    return folder[: folder.rstrip("/").rfind("/") + 1] if folder.strip("./") else folder + "../"
