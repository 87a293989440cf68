"""`shortcuts.metadata.json`: each shortcut is a node of its own, which shows all of its target."""

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse
from lineage_widget.libraries.data_factory.settings import texts_in
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.gaps import Unread
from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, Unit, Write
from lineage_widget.platforms.fabric.items import is_schema_shortcut, item_of
from lineage_widget.platforms.fabric.onelake import Workspace, location_in, workspace_of


def read_shortcuts(file: InputFile) -> Unit | None:
    document = parse(file.text) if file.text.strip() else []
    if not isinstance(document, list):
        raise Unreadable("invalid-json", "The JSON is no list of shortcuts, so it was skipped.", 1)
    if not document:
        return None
    unit, workspace, lakehouse = DefinitionBuilder(file), workspace_of(file), item_of(file)
    for shortcut in (entry if isinstance(entry, Object) else Object() for entry in document):
        at, target = shortcut.span(), _target_of(workspace, shortcut.part("target"))
        if target is None or not shortcut.text("name"):
            unit.warn(
                "invalid-shortcut",
                "The shortcut lacks a name or a target, so it is skipped.",
                at,
                unread=Unread.of(texts_in(shortcut)),
            )
        elif not (lakehouse and is_schema_shortcut(lakehouse, shortcut)):
            name = unit.use_name(location_in(lakehouse, f"{shortcut.text('path')}/{shortcut.text('name')}"), at)
            if not name.id.startswith("file:"):
                unit.declarations.append(Declaration(name, properties={"shortcut": True}, at=at))
            scan = unit.add(Scan(unit.use_name(target, at)))
            unit.writes.append(Write("shortcut", scan, name, "all", at=at))
    return unit.build("shortcuts", platform="fabric")


def _target_of(workspace: Workspace, target: Object) -> Name | None:
    inside = target.part("oneLake")
    if inside.text("itemId") and inside.text("path"):
        return location_in(workspace.store(inside.text("itemId")), inside.text("path"))
    outside = next((part for key in target if (part := target.part(key))), Object())
    address = outside.text("location") or outside.text("environmentDomain")
    parts = [address, *(outside.text(key) for key in ("bucket", "subpath", "deltaLakeFolder", "tableName"))]
    path = "/".join(part.partition("?")[0].strip("/") for part in parts if part.strip("/"))
    if not address and (connection := outside.text("connectionId")):  # All that a share from another tenant says.
        return workspace.path(f"connection/{connection}")
    return workspace.path(path) if address else None
