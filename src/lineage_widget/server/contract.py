"""What `calculate` takes and gives. Clients of the Data Lineage Explorer API rely on every name here."""

import base64
import re
from typing import Annotated, Any, Final, Literal, NamedTuple, get_args

from msgspec import UNSET, Meta, Struct, UnsetType, field

from lineage_widget.inputs.file import Unreadable, decode
from lineage_widget.model.records import Direction
from lineage_widget.server.problems import an_object, invalid

TOOL: Final = "data_lineage_explorer"
SUMMARY: Final = "Table and column lineage of SQL or dbt models, with all that is upstream and downstream of a focus."
MAX_SQL: Final = 400_000
MAX_FOCUS: Final = 200
MAX_FILE: Final = 2048 * 1024
EXAMPLE: Final = {
    "sql": "CREATE VIEW daily AS SELECT day, sum(amount) AS revenue FROM orders WHERE paid GROUP BY day",
    "focus": "daily.revenue",
    "direction": "upstream",
}
_URL_SAFE: Final = str.maketrans("-_", "+/")
_Sql = Annotated[str, Meta(max_length=MAX_SQL, description="SQL. A line `-- model: name` starts a dbt model.")]
_Focus = Annotated[str, Meta(max_length=MAX_FOCUS, description="table or table.column. Default: the last target.")]


class Record(Struct, rename="camel", forbid_unknown_fields=True):
    pass


class Upload(Record):
    """A .sql or .txt file, or any of type text/plain, of at most 2048 KiB."""

    filename: str
    content_base64: str
    content_type: str | UnsetType = UNSET


class DataLineageExplorerInput(Record):
    """SQL as text, as a file, or both."""

    sql: _Sql | UnsetType = UNSET
    file: Upload | UnsetType = UNSET
    focus: _Focus | UnsetType = UNSET
    direction: Direction = "both"


class Statement(Record):
    index: int
    kind: str
    target: str
    sources: list[str]
    column_count: int
    filter_columns: list[str]


class Table(Record):
    name: str
    role: Literal["source", "model", "report"]
    upstream: list[str]
    downstream: list[str]
    columns: list[str]


class TableEdge(Record):
    source: str = field(name="from")
    target: str = field(name="to")
    kinds: list[str]


class ColumnLineage(Record):
    target: str
    column: str
    transform: Literal["direct", "renamed", "derived", "aggregate", "constant", "star"]
    sources: list[str]
    expr: str
    via: list[str]


class Reached(Record):
    node: str
    depth: int
    transform: str


class Focus(Record):
    input: str
    type: Literal["table", "column"]
    resolved: str
    upstream: list[Reached]
    downstream: list[Reached]


class Result(Record):
    statements: list[Statement]
    tables: list[Table]
    table_edges: list[TableEdge]
    columns: list[ColumnLineage]
    focus: Focus | None
    notes: list[str]
    errors: list[str]


class Tool(Record):
    id: str
    name: str
    version: str


class Links(Record):
    human: str
    api: str
    openapi: str
    methodology: str


class DataLineageExplorerResult(Record):
    schema_version: Literal["1.0"]
    tool: Tool
    computed_at: str
    inputs: dict[str, Any]
    summary: str
    result: Result
    units: dict[str, str]
    assumptions: list[str]
    sources: list[dict[str, str]]
    warnings: list[str]
    presentation: list[dict[str, Any]]
    links: Links


class Question(NamedTuple):
    """A checked request, with its file as text."""

    sql: str
    filename: str | None
    file_text: str
    focus: str
    direction: Direction


def check_question(body: object) -> Question:
    """The request as a Question. Raises a 422 that names every field which is wrong."""
    given = an_object(body)
    errors = _field_errors(given, "", {"sql": MAX_SQL, "focus": MAX_FOCUS}, "file", "direction")
    if (direction := given.get("direction", "both")) not in get_args(Direction):
        errors["direction"] = f"`direction` must be one of: {', '.join(get_args(Direction))}."
    text = _uploaded_text(given["file"], errors) if "file" in given else ""
    if errors:
        raise invalid(errors)
    filename = given["file"]["filename"] if "file" in given else None
    return Question(given.get("sql", ""), filename, text, given.get("focus", "").strip(), direction)


def _field_errors(given: dict[str, Any], prefix: str, texts: dict[str, int | None], *others: str) -> dict[str, str]:
    errors = {}
    for key, value in given.items():
        name = prefix + key
        if key not in texts and key not in others:
            errors[name] = f"`{name}` is no field. The fields are: {', '.join((*texts, *others))}."
        elif key in texts and not isinstance(value, str):
            errors[name] = f"`{name}` must be a string."
        elif (most := texts.get(key)) and len(value) > most:
            errors[name] = f"`{name}` has {len(value):,} characters, and may have {most:,}."
    return errors


def _uploaded_text(file: object, errors: dict[str, str]) -> str:
    if not isinstance(file, dict):
        errors["file"] = "`file` must be an object with `filename` and `contentBase64`."
        return ""
    faults = _field_errors(file, "file.", dict.fromkeys(("filename", "contentType", "contentBase64")))
    faults |= {f"file.{key}": f"`file.{key}` is missing." for key in ("filename", "contentBase64") if key not in file}
    errors |= faults
    if faults:
        return ""
    is_text = file.get("contentType", "").partition(";")[0].strip().lower() == "text/plain"
    if not is_text and not file["filename"].lower().endswith((".sql", ".txt")):
        errors["file"] = "The file must end in .sql or .txt, or have the type text/plain."
        return ""
    try:
        encoded = re.sub(r"\A\s*data:[^,]*;base64,|\s+", "", file["contentBase64"]).translate(_URL_SAFE)
        content = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(content) <= MAX_FILE:
            return decode(content)
        errors["file"] = f"The file has {len(content):,} bytes, and may have {MAX_FILE:,} (2048 KiB)."
    except ValueError:
        errors["file.contentBase64"] = "`file.contentBase64` is not valid Base64."
    except Unreadable:
        errors["file"] = "The file is binary, not text."
    return ""
