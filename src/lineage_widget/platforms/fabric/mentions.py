"""The stores that notebooks and pipelines name together with a GUID, and which export each such GUID belongs to."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object
from lineage_widget.platforms.fabric.items import CONNECTED, Item, guid_of, is_guid, object_at
from lineage_widget.platforms.platform import text_at

_DEFAULT_IDS = [re.compile(rf'"default_lakehouse{key}"\s*:\s*"([^"]+)"') for key in ("", "_workspace_id")]
_DEFAULT_NAME = re.compile(r'"default_lakehouse_name"\s*:\s*"([^"]+)"')
#: For each GUID, each store that it is paired with, and the path of the notebook or pipeline that does so.
Mentions = dict[str, list[tuple[Item, str]]]


def mentioned_items(file: InputFile) -> Mentions:
    """A notebook that was copied from elsewhere often pairs a GUID with the wrong name."""
    found: Mentions = defaultdict(list)
    for path in dict.fromkeys((*file.matching("*notebook-content.*"), *file.matching("*.ipynb"))):
        text = text_at(file, path)
        if name := _DEFAULT_NAME.search(text):
            guid, workspace = (match[1].lower() if (match := key.search(text)) else "" for key in _DEFAULT_IDS)
            found[guid].append((_make_item("Lakehouse", name[1], guid, workspace), path))
    for path in file.matching("*pipeline-content.json"):
        for artifact, item in _connections(object_at(file, path)):
            found[artifact].append((item, path))
    return found


def _make_item(kind: str, name: str, guid: str, workspace: str) -> Item:
    """Git writes an item of the same workspace by its logical id, with zeros for the workspace."""
    if workspace and not workspace.strip("0-"):
        return Item(kind, name, logical_id=guid_of(guid))
    return Item(kind, name, object_id=guid_of(guid), workspace_id=guid_of(workspace))


def _connections(document: object) -> Iterator[tuple[str, Item]]:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, Object):
            pending += value.values()
            if kind := CONNECTED.get(value.part("properties").text("type")):
                settings, name = value.part("properties", "typeProperties"), value.text("name")
                guid = settings.text("artifactId")
                if is_guid(guid) and name and not is_guid(name.replace("_", "-")):
                    yield guid.lower(), _make_item(kind, name, guid, settings.text("workspaceId"))


def agreed_item(mentions: Sequence[tuple[Item, str]]) -> Item | None:
    """The store that all mentions of one GUID mean. None where they pair it with different names."""
    items = sorted({item for item, _ in mentions}, key=lambda item: item.home, reverse=True)
    is_agreed = len({(item.type, item.name.lower()) for item in items}) == 1
    return items[0] if is_agreed and items[0].guids else None


def nearest(items: Sequence[Item], path: str) -> list[Item]:
    """The items whose folders share the most with a path."""
    parts = path.split("/")
    shared = [len(posixpath.commonprefix([(item.folder or "/").split("/")[:-1], parts])) for item in items]
    most = max(shared, default=0)
    return [item for item, count in zip(items, shared, strict=True) if count == most]


def with_object_ids(exports: Sequence[Item], mentions: Mentions) -> list[Item]:
    """An export lacks the GUID that the service knows it by. It takes the one that the files near it use most."""
    by_name, owners = defaultdict(list), dict[str, Item]()
    for export in exports:
        by_name[export.type, export.name.lower()].append(export)
        owners |= dict.fromkeys(export.guids, export)
    agreed = {guid: item for guid in sorted(mentions) if (item := agreed_item(mentions[guid])) and item.object_id}
    votes: Counter[tuple[str, Item]] = Counter()
    for guid, item in agreed.items():
        rivals = [] if guid in owners else by_name[item.type, item.name.lower()]
        near = (nearest(rivals, path) for _, path in mentions[guid])
        votes.update((guid, found[0]) for found in near if len(found) == 1)
    chosen = {owners[guid]: guid for guid in agreed if guid in owners}
    for (guid, export), _ in votes.most_common():
        if not export.object_id and export not in chosen and guid not in chosen.values():
            chosen[export] = guid
    completed = {export: export for export in exports}
    for export, guid in chosen.items():
        workspace = agreed[guid].workspace_id or export.workspace_id
        completed[export] = export._replace(object_id=guid, workspace_id=workspace)
    return list(completed.values())
