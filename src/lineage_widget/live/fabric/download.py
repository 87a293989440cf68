"""One item of a workspace as the files of a Git export. What cannot be fetched becomes a warning."""

import json
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from lineage_widget.inputs.json_documents import part
from lineage_widget.live.fabric.api import Api, Failure
from lineage_widget.model.gaps import Unread
from lineage_widget.model.records import Diagnostic
from lineage_widget.platforms.fabric.items import physical_id
from lineage_widget.platforms.fabric.unread_items import READ

#: The queries that ask for a definition in a format that we read, where that is not the default.
_FORMATS = {"SQLDatabase": "?format=sqlproj"}
_WAREHOUSE = "Its views and procedures are in its Git export: add that with `| lw.load(folder)`."
_SCHEMAS = "The API lists no tables of a lakehouse with schemas: add them with `| lw.from_spark(spark)`."


@dataclass
class Download:
    workspace: str
    id: str
    type: str
    name: str
    description: str
    folder: str
    #: By their paths in the folder.
    files: dict[str, bytes] = field(default_factory=dict)
    #: A lakehouse's tables, as the API lists them.
    tables: list[dict[str, Any]] = field(default_factory=list)
    #: The id of its SQL endpoint.
    sql_endpoint: str = ""
    warnings: list[Diagnostic] = field(default_factory=list)


def fetch(api: Api, item: Download) -> None:
    """Fill in the item. It always gets a `.platform`, so that others can name it by its id."""
    own = f"/workspaces/{item.workspace}/items/{quote(item.id, safe='')}"
    if item.type == "Lakehouse":
        _lakehouse(api, own, item)
    elif item.type in READ:
        needs = f"read and write permission on the item, and the scope Item.ReadWrite.All or {item.type}.ReadWrite.All"
        with _warning(item, "definition", needs, _WAREHOUSE if item.type == "Warehouse" else ""):
            _unpack(api.result(f"{own}/getDefinition{_FORMATS.get(item.type, '')}"), item)
    item.files[".platform"] = _platform(item)


def _lakehouse(api: Api, own: str, item: Download) -> None:
    """Its definition would need write permission, and these calls do not."""
    lakehouse, schema = own.replace("/items/", "/lakehouses/"), None
    with _warning(item, "properties", "read permission on the item, and the scope Lakehouse.Read.All"):
        properties = part(api.get(lakehouse), "properties")
        schema = part(properties, "defaultSchema")
        item.files["lakehouse.metadata.json"] = json.dumps({"defaultSchema": schema} if schema else {}).encode()
        item.sql_endpoint = str(part(properties, "sqlEndpointProperties", "id") or "")
    needs = "read permission on the item, and the scope"
    with _warning(item, "tables", f"{needs} Lakehouse.Read.All", _SCHEMAS if schema else ""):
        item.tables.extend(api.pages(f"{lakehouse}/tables", "data"))
    shortcuts: list[dict[str, Any]] = []
    with _warning(item, "shortcuts", f"{needs} OneLake.Read.All"):
        shortcuts.extend(api.pages(f"{own}/shortcuts"))
    item.files["shortcuts.metadata.json"] = json.dumps(shortcuts, indent=2).encode()


def _unpack(reply: dict[str, Any], item: Download) -> None:
    parts = part(reply, "definition", "parts")
    if not isinstance(parts, list):
        raise Failure("the reply holds no definition")
    for fields in parts:
        steps = str(part(fields, "path") or "").replace("\\", "/").split("/")
        path, payload, data = "/".join(step for step in steps if step.strip(".")), part(fields, "payload"), None
        if isinstance(payload, str) and part(fields, "payloadType") == "InlineBase64":
            with suppress(ValueError):
                text = "".join(payload.split()).rstrip("=")  # The API's own examples leave the padding out.
                data = b64decode(text + "=" * (-len(text) % 4), validate=True)
        if path and data is not None:
            item.files[path] = data
        else:
            message = "This part of the definition has no path or is not base64, so it was skipped."
            item.warnings.append(
                Diagnostic("unreadable-item", message, f"{item.folder}/{path}", unread=Unread.of(path))
            )


def _platform(item: Download) -> bytes:
    """The API's definitions name items by their real ids, and its `.platform` often has a `logicalId` of zeros."""
    stated = ""
    with suppress(ValueError, RecursionError):
        stated = str(part(json.loads(item.files.get(".platform", b"{}")), "config", "logicalId"))
    metadata = {"type": item.type, "displayName": item.name, "description": item.description}
    logical_id = stated if physical_id(stated).lower() == item.id.lower() else ""
    config = {"logicalId": logical_id, "objectId": item.id, "workspaceId": item.workspace}
    return json.dumps({"metadata": metadata, "config": config}).encode()


@contextmanager
def _warning(item: Download, what: str, needs: str, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        code = "unreadable-item"
        if "label" in failure.code.lower():
            code, remedy = "missing-permission", "It needs usage rights under the item's sensitivity label."
        elif failure.is_denied:
            code, remedy = "missing-permission", f"It needs {needs}."
        message = f"Cannot read the {what} of the {item.type} '{item.name}' ({failure}). {remedy}".strip()
        # Without these, a table of the item may be a view or a shortcut that seems to have no source.
        unread = Unread.of("", within=[item.name] if what in ("definition", "shortcuts") else ())
        warning = Diagnostic(
            code, message, item.folder, cause=f"{what} {item.type}", remedy=remedy or "Try again.", unread=unread
        )
        item.warnings.append(warning)
