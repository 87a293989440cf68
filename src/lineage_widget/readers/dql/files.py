"""The files of a DQL project: its configuration, `.dql` files, notebooks, dashboard pages and apps."""

import glob
import json
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from lineage_widget.inputs.documents import Entry, first_string, mapping, strings
from lineage_widget.inputs.file import InputFile, Unreadable, parsed_json
from lineage_widget.languages.sql.dialects import dialect_named
from lineage_widget.model.errors import LineageError
from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.readers.dql.artifacts import Artifacts
from lineage_widget.readers.dql.names import SOURCE_FORMAT, by_path, node_name

CONFIG_FILE = "dql.config.json"
_IS_SQL = re.compile(r"(?:\s|\(|(?:--|//)[^\n]*\n)*(?:(?:select|with|from)\b|@(?:block|metric|dim)\b)", re.IGNORECASE)
_APP_FIELDS_LEFT_OUT = ("version", "title", "dashboards", "notebooks", "members", "roles", "policies", "homepage")


def read_project(file: InputFile) -> tuple[object, str | None]:
    """The settings of the project around a file, and the file's path from that project's folder."""
    folder, path = file.nearest(CONFIG_FILE) or ("", None)
    with suppress(Unreadable):  # `read_config` reports a broken one.
        return path and parsed_json(file.other(folder + CONFIG_FILE) or ""), path
    return None, path


def dialect_of(file: InputFile) -> str | None:
    """The user's dialect, else that of the project's default connection."""
    connection = {} if file.settings.dialect else mapping(read_project(file)[0], "connections", "default")
    if driver := first_string(connection, "driver"):
        with suppress(LineageError):
            return dialect_named("duckdb" if driver == "file" else driver)
    return file.settings.dialect


def is_private(file: InputFile) -> bool:
    """`.dql/` holds caches and import sessions."""
    return ".dql" in file.path.split("/")[:-1]


def _reader(fill: Callable[[InputFile, Artifacts], None]) -> Callable[[InputFile], Unit | None]:
    """Make a file's reader from a function that fills its Artifacts."""

    def read(file: InputFile) -> Unit | None:
        if is_private(file):
            return None
        artifacts = Artifacts(file.path, dialect_of(file), file.settings)
        fill(file, artifacts)
        dialect = artifacts.script.context.dialect.name if artifacts.unit.writes else None
        return artifacts.unit.build(SOURCE_FORMAT, dialect)

    return read


@_reader
def read_dql(file: InputFile, artifacts: Artifacts) -> None:
    artifacts.read_dql(file.text, stem=file.stem.strip("<>"))


@_reader
def read_notebook(file: InputFile, artifacts: Artifacts) -> None:
    document = as_object(parsed_json(file.text))
    metadata = mapping(document, "metadata")
    title = first_string(document, "title") or first_string(metadata, "title", "name") or file.stem
    notebook = _declare_root(artifacts, "notebook", title, {**metadata, "title": None})
    for number, cell in _list_entries(artifacts.unit, document.get("cells"), "cells"):
        source = cell.get("source") or cell.get("content") or ""
        source = "".join(map(str, source)) if isinstance(source, list) else str(source)
        at = SourceSpan(1, number)
        if block := _block(mapping(cell, "blockBinding") or cell.get("block")):
            artifacts.link(block, notebook, "contains", at)
        if cell.get("type") not in ("sql", "dql") or not source.strip():
            continue
        if cell["type"] == "sql" or _IS_SQL.match(source):
            artifacts.read_query(source, notebook, at, embeds="contains", result=first_string(cell, "name", "id") or "")
        else:
            artifacts.read_dql(source, stem=title, notebook=notebook, cell=number)


@_reader
def read_dashboard(file: InputFile, artifacts: Artifacts) -> None:
    document = as_object(parsed_json(file.text))
    metadata = mapping(document, "metadata")
    title = first_string(metadata, "title") or first_string(document, "title", "id") or file.stem
    dashboard = _declare_root(artifacts, "dashboard", title, {**metadata, "id": document.get("id"), "title": None})
    for _, tile in _list_entries(artifacts.unit, mapping(document, "layout").get("items"), "layout.items"):
        if block := _block(tile.get("block")):
            artifacts.link(block, dashboard, "contains", _line_of(file, block.written or block.id.partition(":")[2]))
        elif tile.get("block"):
            message = f"The tile '{tile.get('i')}' names its block by neither `blockId` nor `ref`, so it has no edge."
            artifacts.unit.warn(
                "invalid-dql", message, _line_of(file, str(tile.get("i"))), extent=whole_nodes([dashboard.id])
            )


@_reader
def read_app(file: InputFile, artifacts: Artifacts) -> None:
    document = as_object(parsed_json(file.text))
    folder = posixpath.dirname(file.path)
    title = first_string(document, "name", "title", "id") or posixpath.basename(folder).strip() or "App"
    fields = {key: value for key, value in document.items() if key not in _APP_FIELDS_LEFT_OUT}
    app = _declare_root(artifacts, "app", title, fields)
    parts: dict[Name, SourceSpan] = {}
    for kind, suffix in (("dashboard", "dqld"), ("notebook", "dqlnb")):
        beside = file.matching(posixpath.join(glob.escape(folder), f"{kind}s/**/*.{suffix}"))
        for _, entry in _list_entries(artifacts.unit, document.get(f"{kind}s"), f"{kind}s", paths=True):
            if path := first_string(entry, "path"):
                own = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
                parts.setdefault(by_path(kind, own if own in beside else path), _line_of(file, path))
            elif name := first_string(entry, "id", "title"):
                parts.setdefault(node_name(kind, name), _line_of(file, name))
        for path in beside:
            parts.setdefault(by_path(kind, path), SourceSpan())
    for part, at in parts.items():
        artifacts.link(part, app, "contains", at)


def read_config(file: InputFile) -> None:
    """`dql.config.json` declares nothing, but a broken one must not pass in silence."""
    as_object(parsed_json(file.text))


def _declare_root(artifacts: Artifacts, kind: str, name: str, fields: Entry) -> Name:
    return artifacts.declare(kind, name, fields, SourceSpan(1)) or node_name(kind, name)


def _block(value: object) -> Name | None:
    if name := first_string({"blockId": value} if isinstance(value, str) else value, "blockId"):
        return node_name("block", name)
    path = first_string(value, "ref", "path")
    return by_path("block", path) if path else None


def as_object(document: object) -> Entry:
    if not isinstance(document, dict):
        raise Unreadable("invalid-dql", "The file was skipped, as it must hold one JSON object.", 1)
    return document


def _list_entries(unit: UnitBuilder, value: object, key: str, *, paths: bool = False) -> Iterator[tuple[int, Entry]]:
    """The entries of a list, numbered from 1. With `paths`, an entry may be a path alone."""
    if value is not None and not isinstance(value, list):
        unit.warn("invalid-dql", f"`{key}` must be a list, and was skipped.")
        return
    for number, entry in enumerate(value or (), 1):
        if isinstance(entry, dict):
            yield number, entry
        elif paths and strings(entry):
            yield number, {"path": entry}
        else:
            unit.warn("invalid-dql", f"Entry {number} of `{key}` must be an object, and was skipped.")


def _line_of(file: InputFile, value: str) -> SourceSpan:
    """The last line that holds the value: a title further up may be the same text."""
    offset = file.text.rfind(json.dumps(value, ensure_ascii=False)[1:])
    return SourceSpan(file.text.count("\n", 0, offset) + 1 if offset >= 0 else 0)
