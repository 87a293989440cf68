"""From the arguments of `from_fabric` to Inputs. The workspaces are held in memory alone, so they are never cached."""

import dataclasses
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any
from uuid import UUID

from msgspec.structs import replace

from lineage_widget.inputs.stores import Store
from lineage_widget.link.inputs import Entry, Inputs
from lineage_widget.live.fabric.api import Api, Failure, checked_endpoint
from lineage_widget.live.fabric.download import Download, fetch
from lineage_widget.live.fabric.identity import SCOPE, Token, current_workspace
from lineage_widget.model.errors import LineageError
from lineage_widget.model.gaps import Unread
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder
from lineage_widget.platforms.fabric.downloads import DOWNLOADED
from lineage_widget.platforms.fabric.items import STORES, Item, is_guid
from lineage_widget.platforms.fabric.onelake import location_in, table_in
from lineage_widget.platforms.fabric.unread_items import is_unread, may_write, unread_item
from lineage_widget.queries.lookup import closest
from lineage_widget.readers.registry import is_unsupported
from lineage_widget.reading.discover import from_store
from lineage_widget.runtime.progress import Progress

AT_ONCE = 4
_VIEWER = "the Viewer role in the workspace, and the scope Workspace.Read.All"
_SLASH = re.compile(r"[/\\]")
_GUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class _Workspace(Store):
    def __init__(self, id: str, contents: Mapping[str, bytes]) -> None:
        super().__init__(contents)
        self._id = id

    def location(self, path: str) -> str:
        return f"{DOWNLOADED}{self._id}/{path}"


def fabric_inputs(workspace: object, token: object, endpoint: object) -> Inputs:
    base = checked_endpoint(endpoint)
    given = current_workspace() if workspace is None else workspace
    keys = list(given) if isinstance(given, list | tuple) else [given]
    wrong = [f"a {type(key).__name__}" for key in keys if not isinstance(key, str | UUID)]
    if wrong or not keys:
        raise LineageError(f"workspace takes a name, an id or a list of them, not {[*wrong, 'an empty list'][0]}.")
    api = Api(base, Token(token))
    folders = _folders(api, [str(key).strip() for key in keys])
    listed = [_items(api, id, folder) for id, folder in folders.items()]
    items, warnings = [item for own, _ in listed for item in own], [warning for _, own in listed for warning in own]
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        with Progress("Downloading items", len(items), None) as bar:
            for done, task in enumerate(as_completed(pool.submit(fetch, api, item) for item in items), 1):
                task.result()
                bar.show(done)
    finally:
        api.stop()
        pool.shutdown(wait=False, cancel_futures=True)
    store = _Workspace("+".join(sorted(folders)), _files(items))
    found = from_store(store)
    # The listing reports the items that are not read, since their definitions were not fetched.
    read = (own for own in found.entries if not (is_unsupported(own.unit) and own.location.endswith("/.platform")))
    return dataclasses.replace(found, entries=tuple(read)) | Inputs(
        (Entry(_listing(items, warnings), store.location("<workspace>")),)
    )


def _folders(api: Api, keys: Sequence[str]) -> dict[str, str]:
    """By each workspace's id, the folder of its items. Of several, each has its name, which tells namesakes apart."""
    named: list[tuple[str, str]] = []
    try:
        for entry in api.pages("/workspaces") if keys[1:] or not is_guid(keys[0]) else ():
            named.append((str(entry.get("displayName")), str(entry.get("id")).lower()))
    except Failure as failure:
        if not all(map(is_guid, keys)):
            raise _listing_error("the workspaces", failure, "the scope Workspace.Read.All") from None
    ids = dict.fromkeys(key.lower() if is_guid(key) else _id_of(key, named) for key in keys)
    names = {id: _SLASH.sub("_", name) for name, id in named if id in ids}
    counts = Counter(map(str.lower, names.values()))
    own = {id: name for id, name in names.items() if counts[name.lower()] == 1 and name.strip(".")}
    return {id: f"{own.get(id, id)}/" if len(ids) > 1 else "" for id in ids}


def _id_of(workspace: str, named: Sequence[tuple[str, str]]) -> str:
    fits = [id for name, id in named if name == workspace]
    fits = fits or [id for name, id in named if name.lower() == workspace.lower()]
    if len(fits) == 1:
        return fits[0]
    if fits:
        raise LineageError(f"Several workspaces are called '{workspace}'. Give one of their ids: {', '.join(fits)}.")
    near = closest(workspace, (name for name, _ in named))
    hint = f"Closest: {', '.join(near)}." if near else f"It needs {_VIEWER}."
    raise LineageError(f"No workspace '{workspace}' among the {len(named)} that you can see. {hint}")


def _items(api: Api, workspace: str, parent: str) -> tuple[list[Download], list[Diagnostic]]:
    listed: dict[str, dict[str, Any]] = {}
    warnings = []
    try:
        for entry in api.pages(f"/workspaces/{workspace}/items"):
            if entry.get("id") and entry.get("type"):
                listed[str(entry["id"])] = entry
    except Failure as failure:
        if not listed:
            raise _listing_error(f"the items of the workspace {workspace}", failure, _VIEWER) from None
        warnings.append(Diagnostic("unreadable-item", f"Only the first {len(listed)} items were listed ({failure})."))
    items = []
    for id, entry in sorted(listed.items()):
        kind, name = str(entry["type"]), str(entry.get("displayName") or id)
        folder = _SLASH.sub("_", f"{name}.{kind}")
        items.append(Download(workspace, id, kind, name, str(entry.get("description") or ""), folder))
    folders = Counter(item.folder.lower() for item in items)
    for item in items:
        item.folder = parent + (f"{item.id}/{item.folder}" if folders[item.folder.lower()] > 1 else item.folder)
    # A mirror's SQL endpoint is an item of the same name.
    endpoints = group_by_key((item.name, item.id) for item in items if item.type == "SQLEndpoint")
    for item in items:
        if item.type.startswith("Mirrored") and len(endpoints.get(item.name, ())) == 1:
            item.sql_endpoint = endpoints[item.name][0]
    return items, warnings


def _listing_error(what: str, failure: Failure, needs: str) -> LineageError:
    if failure.status == 401:
        return LineageError(f"Cannot list {what} ({failure}). It needs a current token for {SCOPE}, with {needs}.")
    if failure.status == 404 and not failure.code:
        return LineageError(f"Cannot list {what} ({failure}). Check that endpoint ends in the API's version.")
    return LineageError(f"Cannot list {what} ({failure})." + (f" It needs {needs}." if failure.is_denied else ""))


def _files(items: Sequence[Download]) -> dict[str, bytes]:
    """Models reach a lakehouse by the id of its SQL endpoint, which no export explains. Here it is known."""
    owners = {item.sql_endpoint.lower().encode(): item.id.encode() for item in items if item.sql_endpoint}
    return {
        f"{item.folder}/{path}": _GUID.sub(lambda guid: owners.get(guid[0].lower(), guid[0]), data)
        for item in items
        for path, data in item.files.items()
    }


def _listing(items: Sequence[Download], warnings: Sequence[Diagnostic]) -> Unit:
    """What no definition says: the lakehouses' tables, and what could not be fetched."""
    unit = UnitBuilder("<workspace>")
    # Code that was not seen may fill any table that nothing else does.
    unseen = Unread.of("", within=sorted(item.name for item in items if item.type in STORES))
    unit.warnings += (replace(warning, unread=unseen) for warning in warnings)
    for item in sorted(items, key=lambda item: item.folder):
        own = [*item.warnings, *([unread_item(item.type, item.name, file=item.folder)] * is_unread(item.type))]
        is_code = may_write(item.type) and item.type not in STORES and not item.type.startswith("Mirrored")
        unit.warnings += (replace(warning, unread=unseen) if is_code else warning for warning in own)
        settings = item.files.get("lakehouse.metadata.json")
        has_schemas = None if settings is None else settings != b"{}"
        lakehouse = Item(
            item.type, item.name, has_schemas=has_schemas, object_id=item.id.lower(), workspace_id=item.workspace
        )
        for table in item.tables:
            name, inside = str(table.get("name") or ""), str(table.get("location")).partition("/Tables/")[2]
            has_schema = lakehouse.has_schemas is not False and inside.strip("/").count("/") == 1
            found = location_in(lakehouse, f"Tables/{inside}") if has_schema else table_in(lakehouse, "", name)
            properties = {key: table[key] for key in ("type", "format") if isinstance(table.get(key), str)}
            if name:
                unit.declarations.append(Declaration(found, properties=properties, at=SourceSpan(file=item.folder)))
    return unit.build("fabric-workspace", platform="fabric")
