"""From the arguments of `from_fabric` to Inputs. The workspace is held in memory alone, so it is never cached."""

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
_GUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class _Workspace(Store):
    def __init__(self, id: str, contents: Mapping[str, bytes]) -> None:
        super().__init__(contents)
        self._id = id

    def location(self, path: str) -> str:
        return f"{DOWNLOADED}{self._id}/{path}"


def fabric_inputs(workspace: object, token: object, endpoint: object) -> Inputs:
    base = checked_endpoint(endpoint)
    workspace = current_workspace() if workspace is None else workspace
    if not isinstance(workspace, str | UUID):
        raise LineageError(f"workspace takes a name or an id, not a {type(workspace).__name__}.")
    api = Api(base, Token(token))
    workspace_id = _id_of(api, str(workspace).strip())
    items, warnings = _items(api, workspace_id)
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        with Progress("Downloading items", len(items), None) as bar:
            for done, task in enumerate(as_completed(pool.submit(fetch, api, workspace_id, item) for item in items), 1):
                task.result()
                bar.show(done)
    finally:
        api.stop()
        pool.shutdown(wait=False, cancel_futures=True)
    store = _Workspace(workspace_id, _files(items))
    found = from_store(store)
    # The listing reports the items that are not read, since their definitions were not fetched.
    read = (own for own in found.entries if not (is_unsupported(own.unit) and own.location.endswith("/.platform")))
    return dataclasses.replace(found, entries=tuple(read)) | Inputs(
        (Entry(_listing(items, warnings), store.location("<workspace>")),)
    )


def _id_of(api: Api, workspace: str) -> str:
    if is_guid(workspace):
        return workspace.lower()
    try:
        named = [(str(entry.get("displayName")), str(entry.get("id"))) for entry in api.pages("/workspaces")]
    except Failure as failure:
        raise _listing_error("the workspaces", failure, "the scope Workspace.Read.All") from None
    fits = [id for name, id in named if name == workspace]
    fits = fits or [id for name, id in named if name.lower() == workspace.lower()]
    if len(fits) == 1:
        return fits[0].lower()
    if fits:
        raise LineageError(f"Several workspaces are called '{workspace}'. Give one of their ids: {', '.join(fits)}.")
    near = closest(workspace, (name for name, _ in named))
    hint = f"Closest: {', '.join(near)}." if near else f"It needs {_VIEWER}."
    raise LineageError(f"No workspace '{workspace}' among the {len(named)} that you can see. {hint}")


def _items(api: Api, workspace: str) -> tuple[list[Download], list[Diagnostic]]:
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
        folder = re.sub(r"[/\\]", "_", f"{name}.{kind}")
        items.append(Download(id, kind, name, str(entry.get("description") or ""), folder))
    folders = Counter(item.folder.lower() for item in items)
    for item in items:
        if folders[item.folder.lower()] > 1:
            item.folder = f"{item.id}/{item.folder}"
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
        lakehouse = Item(item.type, item.name, has_schemas=has_schemas, object_id=item.id.lower())
        for table in item.tables:
            name, inside = str(table.get("name") or ""), str(table.get("location")).partition("/Tables/")[2]
            has_schema = lakehouse.has_schemas is not False and inside.strip("/").count("/") == 1
            found = location_in(lakehouse, f"Tables/{inside}") if has_schema else table_in(lakehouse, "", name)
            properties = {key: table[key] for key in ("type", "format") if isinstance(table.get(key), str)}
            if name:
                unit.declarations.append(Declaration(found, properties=properties, at=SourceSpan(file=item.folder)))
    return unit.build("fabric-workspace", platform="fabric")
