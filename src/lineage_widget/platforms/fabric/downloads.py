"""A Fabric item that was downloaded, and is also in a Git export, counts once: as the earlier input has it."""

import re
from collections import defaultdict

from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit

#: The start of a downloaded file's location.
DOWNLOADED = "fabric:/"
_ITEM = re.compile(
    r"(.*/)([^/]+\.(?:Notebook|DataPipeline|CopyJob|Dataflow|SemanticModel|Report|Warehouse|SQLDatabase|Lakehouse))/",
    re.IGNORECASE,
)


def combine(units: Units) -> list[Unit | None]:
    """Where either side has several items of one name, none is taken for another."""
    matches = list(map(_ITEM.match, units.locations))
    folders: dict[str, dict[str, None]] = defaultdict(dict)
    for match in filter(None, matches):
        folders[match[2].lower()][match[0]] = None
    pairs = (list(own) for own in folders.values() if len(own) == 2)
    later = {second for first, second in pairs if first.startswith(DOWNLOADED) != second.startswith(DOWNLOADED)}
    return [None if match and match[0] in later else unit for unit, match in zip(units, matches, strict=True)]
