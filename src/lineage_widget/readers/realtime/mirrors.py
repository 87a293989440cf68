"""A mirrored database or catalog: each of its tables is a copy of its namesake in another system.

Where the definition lists no tables, a `*` stands for them, and each that the input uses is linked.
"""

from collections.abc import Iterator

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import NOTHING, Unit, Write
from lineage_widget.platforms.fabric.items import Item, item_of
from lineage_widget.platforms.fabric.onelake import table_in
from lineage_widget.readers.realtime.scripts import item_label


def read_mirrored_database(file: InputFile) -> Unit | None:
    settings = parse_object(file.text).part("properties")
    if not (source := settings.part("source")):
        return None
    if source.text("type") == "GenericMirror":  # Any program may fill it, so its tables are where the data starts.
        return NOTHING
    unit, mirror = DefinitionBuilder(file), item_of(file) or Item("MirroredDatabase", item_label(file))
    database = source.part("typeProperties").text("database")
    # A mirror often has the name of its source, which is still another database.
    prefix = [source.text("type"), database] if database.lower() == mirror.name.lower() else [database]
    default_schema = settings.part("target", "typeProperties").text("defaultSchema")
    tables = [own.part("source", "typeProperties") for own in settings.parts("mountedTables")]
    for table in tables or [Object(tableName=STAR)]:
        schema, name = table.text("schemaName"), table.text("tableName")
        target = _table(mirror, schema or (default_schema if tables else ""), name)
        _copy(unit, "copy", [*prefix, schema, name], target, table.span() if tables else source.span())
    return unit.build("mirror", platform="fabric")


def read_mirrored_catalog(file: InputFile) -> Unit | None:
    """A catalog that keeps its name in Fabric has the same tables there, so it needs no edges."""
    document, unit = parse_object(file.text), DefinitionBuilder(file)
    mirror = item_of(file) or Item("MirroredAzureDatabricksCatalog", item_label(file))
    catalog = document.text("catalogName") or document.text("name")
    if not catalog or catalog.lower() == mirror.name.lower():
        return NOTHING
    for schema, table in _mirrored(document):
        _copy(unit, "shortcut", [catalog, schema, table], _table(mirror, schema, table), document.span())
    return unit.build("mirror", platform="fabric")


def _mirrored(document: Object) -> Iterator[tuple[str, str]]:
    if document.text("mirroringMode") != "Partial":
        yield "", STAR
        return
    for schema in document.part("mirrorConfiguration").parts("schemas"):
        name, mode = schema.text("name") or schema.text("schemaName"), schema.text("mirroringMode")
        tables = [own for own in schema.parts("tables") if own.text("mirroringMode") != "Exclude"]
        if mode == "Partial":
            yield from ((name, own.text("name") or own.text("tableName")) for own in tables)
        elif mode != "Exclude":
            yield name, STAR


def _table(mirror: Item, schema: str, table: str) -> Name:
    return (
        Name(f"{mirror.name.lower()}.{STAR}", home=mirror.home)
        if (schema, table) == ("", STAR)
        else table_in(mirror, schema, table)
    )


def _copy(unit: DefinitionBuilder, kind: str, parts: list[str], target: Name, at: SourceSpan) -> None:
    if parts[-1]:
        source = Name(".".join(filter(None, parts)).lower(), exact=True)
        unit.writes.append(Write(kind, unit.add(Scan(source)), target, "all", at=at))
