"""Synapse's SQL scripts and the tables of its lake databases, which it stores as JSON."""

from collections.abc import Iterator

from lineage_widget.inputs.file import InputFile, tidy
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.sql.facts import Facts, ScriptFacts
from lineage_widget.languages.sql.project import Project
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.templates import with_placeholders
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column
from lineage_widget.plan.unit import NOTHING, Declaration, Unit, UnitBuilder


def read_sql_script(file: InputFile) -> Unit | None:
    content = parse_object(file.text).part("properties", "content")
    if "query" not in content:
        return None
    unit = UnitBuilder(file.path)
    unit.payload = ScriptFacts(run_script(file, unit, content))
    return unit.build("sql", "tsql")


def run_script(file: InputFile, unit: UnitBuilder, content: Object) -> Facts:
    """It starts in the database that it was saved with. Its lines are counted as Synapse Studio shows them."""
    connection = content.part("currentConnection")
    database = (connection.text("databaseName") or connection.text("name")).lower()
    database = "" if database in ("master", "built-in", "default") else database
    script = Script(unit, "tsql", file.settings.params, masks=file.settings.masks)
    text = with_placeholders(tidy(content.text("query")), script.context.params, unit)
    return script.run_file(text, Project(file, "tsql", database, database and "dbo"))


def read_lake_table(file: InputFile) -> Unit:
    unit = UnitBuilder(file.path)
    unit.declarations += lake_tables(parse_object(file.text).part("properties"))
    return unit.build("lake-database", platform="synapse") if unit.declarations else NOTHING


def lake_tables(properties: Object) -> Iterator[Declaration]:
    """A table's own file has one, and a template's database has all."""
    for table in (properties, *(change.part("NewEntity") for change in properties.parts("Ddls"))):
        database, storage = table.part("Namespace").text("DatabaseName"), table.part("StorageDescriptor")
        if not (database and storage and table.text("Name")):
            continue
        keys = table.part("Properties").text("PrimaryKeys").lower().split(",")
        columns = tuple(
            Column(name, own.part("OriginDataTypeName").text("TypeName") or None, name.lower() in keys)
            for own in storage.parts("Columns")
            if (name := own.text("Name"))
        )
        location = storage.part("Source").text("Location")
        yield Declaration(
            Name(f"{database}.{table.text('Name')}".lower()),
            columns=columns,
            complete=bool(columns),
            description=table.text("Description") or None,
            at=table.span(),
            same_as=(file_id(location),) if location else (),
        )
