"""The rows that a Lookup or a Script gives, where it reads control tables whose rows are known."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from lineage_widget.inputs.control_rows import given_rows
from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.pipelines.values import Unknown
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.known_rows import Row
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import PartialText
from lineage_widget.plan.combine import Units
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.payload import Payload
from lineage_widget.plan.second_reading import with_table
from lineage_widget.plan.unit import Unit, UnitBuilder

LOOKUPS = ("Lookup", "Script")


class Answer(NamedTuple):
    #: What a gap calls the control table. Empty where the activity reads none.
    table: str = ""
    rows: list[Row] | None = None


def look_up(file: InputFile, settings: Object) -> Answer:
    """`settings` are the activity's, with each expression worked out."""
    # A project without Lookups needs no SQL parser here.
    from lineage_widget.languages.sql.project import Project
    from lineage_widget.languages.sql.rows.evaluate import is_statistic, tables_behind
    from lineage_widget.languages.sql.rows.tables import query_rows
    from lineage_widget.languages.sql.script import Script

    builder, source, op = UnitBuilder(""), settings.part("source"), None
    procedure = source.text("sqlReaderStoredProcedureName")
    if procedure and (given := given_rows(file.settings.params, procedure)) is not None:
        return Answer(procedure, list(map(Row, given)))
    if text := _query(settings):
        is_tsql = any(word in source.text("type") for word in ("AzureSql", "SqlS", "SqlD", "SqlM", "Warehouse"))
        script = Script(builder, "tsql" if is_tsql or procedure else None, file.settings.params)
        script.context.routine_files = Project(file)
        op = script.run(text, capture=True)
    elif name := _dataset(settings.part("datasetSettings", "typeProperties")):
        op = builder.add(Scan(Name(name)))
    if op is None or is_statistic(builder, op):
        return Answer()
    table = next(iter(tables_behind(builder, [op])), "").removeprefix("file:")
    return Answer(table or procedure.replace("[", "").replace("]", ""), query_rows(file, builder, op))


def _query(settings: Object) -> str:
    source = settings.part("source")
    if procedure := source.text("sqlReaderStoredProcedureName"):
        arguments = source.part("storedProcedureParameters")
        given = {key: arguments.part(key).get("value") for key in arguments}
        values = (f"@{key.lstrip('@')} = {_literal(value)}" for key, value in given.items())
        return f"EXEC {procedure} {', '.join(values)}"
    texts = [source.text(key) for key in source if key.lower().endswith("query")]
    return next(filter(None, [*texts, *(script.text("text") for script in settings.parts("scripts"))]), "")


def _literal(value: Any) -> str:
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"


def _dataset(properties: Object) -> str:
    if table := properties.text("table") or properties.text("tableName"):
        return ".".join(filter(None, (properties.text("schema"), table))).replace("[", "").replace("]", "").lower()
    folder, name = (properties.part("location").text(key) for key in ("folderPath", "fileName"))
    return file_id(f"{folder}/{name}".strip("/")) if name else ""


def outputs(kind: str, name: str, settings: Object, rows: list[Row]) -> list[Object]:
    """Each output that the activity may have. One that takes just the first row may take any of them."""
    records = [_record(name, row) for row in rows]
    count = len(records) if all(row.is_sure for row in rows) else Unknown("count")
    if kind == "Script":
        return [Object(resultSets=[Object(rows=records, rowCount=count)], resultSetCount=1)]
    if settings.get("firstRowOnly", True) in (False, "false", "False"):
        return [Object(value=records, count=count)]
    return [Object(firstRow=record) for record in records]


def _record(activity: str, row: Row) -> Any:
    """What is not known of it is named after the activity, as where no row is known."""

    def cell(column: str, value: Any) -> Any:
        is_unknown = isinstance(value, str) and PartialText(value).only_name
        return Unknown.named(f"{activity}.{column}") if is_unknown else value

    return Object({column: cell(column, value) for column, value in row.cells.items()}) or Unknown.named(activity)


class LookupTables(Payload, frozen=True):
    """The control table behind each Lookup of a pipeline, by the key of its output."""

    tables: list[tuple[str, str]]


def table_behind(tables: Mapping[str, str], label: str) -> str:
    """That of a placeholder such as `Get_tables.name`, or else nothing."""
    return tables.get(label) or tables.get(label.partition(".")[0], "")


def combine(units: Units) -> list[Unit]:
    """The gaps that a Lookup's values leave in the notebooks that they go to name its control table too."""
    pairs = {pair for unit in units if (own := unit.payload_of(LookupTables)) for pair in own.tables}
    tables = {key: found[0] for key, found in group_by_key(pairs).items() if len(found) == 1}
    return [
        replace(unit, warnings=tuple(with_table(own, partial(table_behind, tables)) for own in unit.warnings))
        for unit in units
    ]
