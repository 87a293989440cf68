"""`shortcuts.metadata.json`: each shortcut is a node of its own, which shows all of its target."""

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse
from lineage_widget.libraries.data_factory.settings import texts_in
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, Unit, Write
from lineage_widget.platforms.fabric.items import item_of
from lineage_widget.platforms.fabric.onelake import location_in, table_in, variables_of, workspace_of
from lineage_widget.platforms.fabric.shortcuts import Shortcut, parse_shortcut

_CODE = "invalid-shortcut"
_REMEDY = "Read the lakehouse as someone who may see the target, or add the edge under `edits` in lineage.yml."


def read_shortcuts(file: InputFile) -> Unit | None:
    document = parse(file.text) if file.text.strip() else []
    if not isinstance(document, list):
        raise Unreadable("invalid-json", "The JSON is no list of shortcuts, so it was skipped.", 1)
    if not document:
        return None
    unit, workspace, lakehouse = DefinitionBuilder(file), workspace_of(file), item_of(file)
    for entry in (own if isinstance(own, Object) else Object() for own in document):
        at, shortcut = entry.span(), parse_shortcut(entry, lakehouse, variables_of(file))
        if not entry.text("name"):
            unit.warn(_CODE, "The shortcut has no name, so it is skipped.", at, unread=Unread.of(texts_in(entry)))
        elif not (shortcut.is_schema and shortcut.is_seen_through):
            # Linking puts each table that is used in the place of `schema.*`.
            schema = entry.text("name")
            name = table_in(lakehouse, schema, "*") if shortcut.is_schema else location_in(lakehouse, shortcut.path)
            store = workspace.store(shortcut.item) if shortcut.item else lakehouse
            target = workspace.path(shortcut.target) if shortcut.item is None else location_in(store, shortcut.target)
            _add(unit, shortcut, name, target, at)
    return unit.build("shortcuts", platform="fabric")


def _add(unit: DefinitionBuilder, shortcut: Shortcut, name: Name, target: Name, at: SourceSpan) -> None:
    withheld = f"The target of the shortcut {shortcut.path!r} is not given, so its source is missing."
    if shortcut.is_schema and not shortcut.target:
        unread = Unread.of("", within=[name.id.removesuffix(".*")])
        unit.warn(_CODE, withheld, at, shortcut.path, remedy=_REMEDY, extent=Extent(), unread=unread)
        return
    name = unit.use_name(name, at)
    if is_table(name.id) and not shortcut.is_schema:
        unit.declarations.append(Declaration(name, properties={"shortcut": True}, at=at))
    if shortcut.target:
        rows = unit.frame(Scan(unit.use_name(target, at)))
    else:
        rows = unit.gap(_CODE, withheld, at, shortcut.path, remedy=_REMEDY)
    unit.add_write(Write("shortcut", rows.op, name, "all", at=at))
