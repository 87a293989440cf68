"""The SQL files of a warehouse or SQL database: T-SQL that runs in the database of the item's name."""

import re

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.facts import ScriptFacts
from lineage_widget.languages.sql.project import Project
from lineage_widget.languages.sql.script import Script
from lineage_widget.plan.renaming import map_names
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.platforms.fabric.items import item_at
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
    unit.payload = ScriptFacts(script.run_file(file.text, Project(file, "tsql", item.name.lower(), "dbo")))
    map_names(unit, lambda name: workspace.qualify_tsql(name, item))
    for position, node in enumerate(unit.declarations):
        if node.kind == "procedure":  # A pipeline that is connected to the store calls it by its full name.
            full = procedure_in(item, node.name.id.partition(":")[2].split("."))
            name = replace(node.name, home=full.home)
            unit.declarations[position] = replace(node, name=name, local=True, same_as=(full.id,))
    return unit.build("warehouse", "tsql", "fabric")
