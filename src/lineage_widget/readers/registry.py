"""The detection table. A new format is one row here and one module, which is imported when a file needs it."""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile, Unreadable, parsed_json
from lineage_widget.model.records import Diagnostic, Source
from lineage_widget.plan.unit import Unit

#: The format of a Source that gave nothing but a warning.
UNREADABLE = "unreadable"
#: The formats of Units that hold only a data file's header, and of all that say nothing of lineage.
HEADERS = ("csv", "dbt-seed")
NO_LINEAGE = (*HEADERS, UNREADABLE)
_DATA = (".csv", ".tsv", ".parquet", ".xlsx", ".xlsm", ".xls", ".jsonl", ".ndjson", ".avro", ".orc", ".feather")


class Format(NamedTuple):
    """Functions are named as `module:function` under `lineage_widget`."""

    #: Lower-case patterns for the file's name.
    names: tuple[str, ...]
    #: `(file: InputFile) -> Unit | None`, where None leaves the file to the rows below.
    #: For JSON, `(document, path, text) -> Unit`.
    read: str
    #: Makes it a JSON format: `(document) -> bool`, for parsed JSON and for files of any other name.
    accepts: str | None = None
    #: One of these stands near the start of such a JSON file. It saves parsing large unrelated ones.
    marks: tuple[str, ...] = ()
    #: A pattern that the start of the file must hold. It also tells pasted text, and a file of any other name.
    content: str | None = None


_EVENTS = r'"(eventType|eventTime|schemaURL|runId|namespace)"\s*:'
_DLINEAGE = r"(?s)\A(?=\s*<).*<(!DOCTYPE\s+)?(\w+:)?dlineage\b"
_TMDL = r"(?m)^\t?table .+\n\s+(///|measure |column |partition |lineageTag:)"
_DQL = r"""(?m)^[ \t]*(domain|term|block|business_view|dashboard|workbook)\s+(["']).+?\2\s*\{"""
_TABLE_HEADER = r'(?i)\A\s*([\w"#./ ]*[,;\t|])*[ "]*(source|src|from|upstream|entity)[\w"/ ]*([,;\t|][^\n]*)?\n'

FORMATS = (
    Format(("*manifest*.json",), "readers.dbt.detect:read_manifest_file"),
    Format(
        ("catalog.json",),
        "readers.dbt.detect:read_artifact",
        "readers.dbt.detect:is_artifact",
        ('"dbt_schema_version"',),
    ),
    Format(("*.py",), "readers.sql_file:read_python_model"),
    Format(("*.py",), "readers.notebooks.detect:read_python"),
    Format(("*.ipynb", "*.scala", "*.r"), "readers.notebooks.detect:read_notebook"),
    Format(("*.sql",), "readers.notebooks.detect:read_sql"),
    Format(("*.dbc",), "readers.notebooks.archive:read_archive"),
    Format(("*.yml", "*.yaml"), "readers.databricks.jobs:read_bundle_file"),
    Format(
        ("*-graph.json",),
        "exchange.fragment.reader:read_fragment",
        "exchange.fragment.reader:is_fragment",
        ('"nodes"', '"edges"'),
    ),
    Format(("*.sql",), "readers.fabric.warehouse:read_warehouse_file"),
    Format(("shortcuts.metadata.json",), "readers.fabric.shortcuts:read_shortcuts"),
    Format(("*pipeline-content.json",), "readers.fabric.pipeline:read_pipeline"),
    Format(("*copyjob-content.json",), "readers.fabric.pipeline:read_copy_job"),
    Format(("mashup.pq",), "readers.fabric.dataflow:read_dataflow"),
    Format(("*.tmdl",), "readers.powerbi.semantic_model:read_tmdl_file"),
    Format(("*.bim",), "readers.powerbi.semantic_model:read_bim_file"),
    Format(("report.json", "visual.json"), "readers.powerbi.report:read_report"),
    Format((), "readers.fabric.pipeline:read_copy_job", content=r'(?s)\A\s*\{.*"jobMode"\s*:'),
    Format(
        ("*.json",),
        "readers.fabric.pipeline:read_pipeline",
        content=r'(?s)\A\s*\{(?=.*"typeProperties").*"activities"\s*:',
    ),
    Format((), "readers.fabric.dataflow:read_dataflow", content=r"(?m)^section \w+;"),
    Format((), "readers.powerbi.semantic_model:read_tmdl_file", content=_TMDL),
    Format((), "readers.powerbi.semantic_model:read_bim_file", content=r'(?s)\A\s*\{.*"compatibilityLevel"\s*:'),
    Format((), "readers.powerbi.report:read_report", content=r'(?s)\A\s*\{.*"(visualContainers|visualType)"\s*:'),
    Format(("*.sql", "*.ddl", "*.hql", "*.tsql", "*.pgsql"), "readers.sql_file:read_sql_file"),
    Format(("*.sql.j2", "*.sql.jinja", "*.sql.jinja2"), "readers.sql_file:read_sql_file"),
    Format(("*.dql",), "readers.dql.files:read_dql"),
    Format((), "readers.dql.files:read_dql", content=_DQL),
    Format(("*.dqlnb",), "readers.dql.files:read_notebook"),
    Format(("*.dqld",), "readers.dql.files:read_dashboard"),
    Format(("dql.app.json",), "readers.dql.files:read_app"),
    Format(("dql.config.json",), "readers.dql.files:read_config"),
    Format(("*.dql.yaml", "*.dql.yml"), "readers.dql.modeling:read_modeling"),
    Format(("*.yml", "*.yaml"), "readers.dql.semantic:read_yaml"),
    Format(
        ("dql-manifest.json",),
        "readers.dql.manifest:read_manifest",
        "readers.dql.manifest:is_manifest",
        ('"dqlVersion"',),
    ),
    Format(("*.xml",), "exchange.sqlflow.reader:read_xml", content=_DLINEAGE),
    Format(("*.json",), "exchange.sqlflow.reader:read_json", content=r'(?s)\A\s*\{.*"dbobjs"\s*:'),
    Format(
        (),
        "exchange.sqlflow.reader:read_model",
        "exchange.sqlflow.shapes:is_model",
        ('"sqlflow"', '"summary"', '"graph"'),
    ),
    Format(("*.json", "*.jsonl", "*.ndjson"), "exchange.openlineage.events:read_log", content=_EVENTS),
    Format((), "exchange.openlineage.events:read_events", "exchange.openlineage.events:is_events"),
    Format(("*.csv", "*.tsv"), "readers.unity.export:read_export"),
    Format((), "readers.unity.export:read_export", content=r"(?i)\A\s*[^\n]*source_table_full_name"),
    Format(("*.csv", "*.tsv"), "readers.tables.files:read_csv"),
    Format((), "readers.tables.files:read_csv", content=_TABLE_HEADER),
    Format(("*.xlsx", "*.xlsm", "*.xls"), "readers.tables.files:read_workbook"),
    Format(("*.csv",), "readers.dbt.seeds:read_seed"),
    Format(("dbt_project.yml",), "readers.dbt.hooks:read_project_hooks"),
    Format(("*.yml", "*.yaml"), "readers.dbt.detect:read_yaml"),
    Format(("*.dtsx", "*.pbix", "*.rdl", "databaseschema.kql"), "readers.unsupported:refuse"),
    Format(("eventstream.json", "mirroring.json", "sparkjobdefinitionv1.json"), "readers.unsupported:refuse"),
    Format(("*.json",), "readers.unsupported:refuse", content=r'(?s)\A\s*\{(?=.*"tasks"\s*:).*"task_key"\s*:'),
)
#: Broken JSON with one of these was plainly meant for us.
_OURS = re.compile(r'"(dbt_schema_version|dqlVersion|sqlflow|lineageWidget|generatedAt)"|"nodes"\s*:\s*\[\s*\{\s*"id"')
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_SQL_START = re.compile(
    r"^\s*(select|with|create|insert|merge|update|alter)\b|^\s*(--\s*(model|file):|\{\{)", re.I | re.M
)


def opens_folder(name: str) -> bool:
    """Whether naming a file of this name means the project around it, as Power BI's own files do."""
    return name.lower().endswith((".pbip", ".pbir", ".pbism")) or name.lower() == "model.tmdl"


def is_hidden_folder(name: str) -> bool:
    """Fabric exports the databases of an eventhouse into `.children`."""
    return name.startswith(".") and name != ".children"


def is_data(name: str) -> bool:
    """Whether a file of this name holds rows, whose header other files may need."""
    return name.lower().endswith(_DATA)


def may_give_header(name: str) -> bool:
    """Whether a file of this name can be read in one of the `HEADERS` formats."""
    return name.lower().endswith(".csv")


def may_read(name: str) -> bool:
    """Whether a file of this name is worth opening."""
    name = name.lower()
    return any(pattern.match(name) for pattern, _ in _rows(name.rpartition(".")[2]))


def read_file(file: InputFile) -> Unit | None:
    """The file's Unit, or None for an unrelated file. This never raises.

    A file that the user named is told by its content where its name says nothing, and never skipped quietly.
    """
    unit = _guarded(file.path, lambda: _by_name(file) or (_by_content(file) if file.named else None))
    if unit is None or file.foreign_line is None or unit.source.format == UNREADABLE:
        return unit
    message = "The file is neither UTF nor Windows-1252, so letters outside ASCII may be wrong. Save it as UTF-8."
    return replace(unit, warnings=(*unit.warnings, Diagnostic("unknown-encoding", message, None, file.foreign_line)))


def read_text(file: InputFile) -> Unit | None:
    """The Unit of pasted text: JSON in a known format, or else SQL."""
    return _guarded(file.path, lambda: _by_start(file) or (_json if _JSON_START.match(file.text) else _sql)(file))


def read_sql(file: InputFile) -> Unit | None:
    return _guarded(file.path, lambda: _sql(file))


def read_document(document: object, path: str) -> Unit | None:
    """The Unit of parsed JSON."""
    return _guarded(path, lambda: _document(document, path, None) or _unknown())


def failure(path: str, code: str, message: str, line: int | None = None) -> Unit:
    return Unit(Source(path, UNREADABLE), warnings=(Diagnostic(code, message, None, line),))


def _guarded(path: str, read: Callable[[], Unit | None]) -> Unit | None:
    try:
        return read()
    except Unreadable as error:
        return failure(path, error.code, str(error), error.line)
    except MemoryError:
        return failure(path, "file-too-large", "There is not enough memory to read the file, so it was skipped.")
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:300]
        return failure(
            path, "reader-failed", f"The file was skipped, as reading it failed ({cause}). Please report this."
        )


def _by_name(file: InputFile) -> Unit | None:
    name = file.name.lower()
    for pattern, row in _rows(name.rpartition(".")[2]):
        if pattern.match(name) and (not row.content or re.search(row.content, file.head)):
            arguments = (parsed_json(file.text), file.path, file.text) if row.accepts else (file,)
            unit: Unit | None = reader_named(row.read)(*arguments)
            if unit is not None:
                return unit
    if file.suffix != ".json":
        return None
    marked = any(mark in file.head for row in FORMATS for mark in row.marks)
    try:
        return _document(parsed_json(file.text), file.path, file.text) if marked else None
    except Unreadable:
        if _OURS.search(file.head):
            raise
        return None


def _by_start(file: InputFile) -> Unit | None:
    units = (reader_named(row.read)(file) for row in FORMATS if row.content and re.search(row.content, file.head))
    return next(filter(None, units), None)


def _by_content(file: InputFile) -> Unit:
    if unit := _by_start(file):
        return unit
    if file.suffix == ".json" or _JSON_START.match(file.head):
        return _json(file)
    return _sql(file) if _SQL_START.search(file.head) else _unknown()


def _sql(file: InputFile) -> Unit:
    unit: Unit = reader_named("readers.sql_file:read_sql_file")(file)
    return unit


def _json(file: InputFile) -> Unit:
    return _document(parsed_json(file.text), file.path, file.text) or _unknown()


def _document(document: object, path: str, text: str | None) -> Unit | None:
    for row in FORMATS:
        if row.accepts and reader_named(row.accepts)(document):
            unit: Unit = reader_named(row.read)(document, path, text)
            return unit
    return None


def _unknown() -> Unit:
    raise Unreadable(
        "unknown-format", "This is in no format that can be read. The formats are listed in docs/inputs.md."
    )


@cache
def _pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, names)) or "(?!)")


@cache
def _rows(suffix: str) -> list[tuple[re.Pattern[str], Format]]:
    """The rows that may take a file with this suffix."""
    return [(_pattern(row.names), row) for row in FORMATS if any(name.endswith(f".{suffix}") for name in row.names)]


@cache
def reader_named(name: str) -> Any:
    module, function = name.split(":")
    return getattr(import_module(f"lineage_widget.{module}"), function)
