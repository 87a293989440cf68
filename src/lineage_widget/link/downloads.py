"""A Fabric item that was downloaded, and is also in a Git export, counts once: as the earlier input has it."""

import re
from collections import defaultdict
from collections.abc import Sequence

from lineage_widget.link.inputs import Entry

#: The start of a downloaded file's location.
DOWNLOADED = "fabric:/"
_ITEM = re.compile(
    r"(.*/)([^/]+\.(?:Notebook|DataPipeline|CopyJob|Dataflow|SemanticModel|Report|Warehouse|SQLDatabase|Lakehouse))/",
    re.IGNORECASE,
)


def with_items_once(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Where either side has several items of one name, none is taken for another."""
    if not any(entry.location.startswith(DOWNLOADED) for entry in entries):
        return entries
    matches = [_ITEM.match(entry.location) for entry in entries]
    folders: dict[str, dict[str, None]] = defaultdict(dict)
    for match in filter(None, matches):
        folders[match[2].lower()][match[0]] = None
    pairs = (list(own) for own in folders.values() if len(own) == 2)
    later = {second for first, second in pairs if first.startswith(DOWNLOADED) != second.startswith(DOWNLOADED)}
    return [entry for entry, match in zip(entries, matches, strict=True) if not (match and match[0] in later)]
