"""The SQL files of a warehouse or SQL database: T-SQL that runs in the database of the item's name."""

import re

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.script import Script
from lineage_widget.plan.renaming import map_names
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder
from lineage_widget.platforms.fabric.items import Item, item_at
from lineage_widget.platforms.fabric.onelake import procedure_in, workspace_of

_FOLDER = re.compile(r"(?:.*/)?[^/]+\.(?:Warehouse|SQLDatabase)/", re.IGNORECASE)


def read_warehouse_file(file: InputFile) -> Unit | None:
    """None for SQL that lies in no such item."""
    nearest = file.nearest(".platform")
    folder = match[0] if (match := _FOLDER.match(file.path)) else nearest[0] if nearest else None
    item = None if folder is None else item_at(file, folder)
    if item is None or item.type not in ("Warehouse", "SQLDatabase"):
        return None
    unit, workspace = UnitBuilder(file.path), workspace_of(file)
    item = next((export for export in workspace.namesakes(item.name, item.type) if export.folder == folder), item)
    script = Script(unit, "tsql", file.settings.params, masks=file.settings.masks)
    script.context.catalog = item.name.lower()
    script.context.schema = "dbo"
    script.run(file.text)
    script.finish()
    map_names(unit, lambda name: workspace.qualify_tsql(name, item))
    unit.declarations[:] = [
        _place_procedure(item, node) if node.kind == "procedure" else node for node in unit.declarations
    ]
    return unit.build("warehouse", "tsql", "fabric")


def _place_procedure(store: Item, procedure: Declaration) -> Declaration:
    """A pipeline that is connected to the store calls the procedure by its full name."""
    full = procedure_in(store, procedure.name.id.partition(":")[2].split("."))
    return replace(procedure, name=replace(procedure.name, home=full.home), local=True, same_as=(full.id,))
