"""Which files' tables belong together. Ids mean something only within one set."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from lineage_widget.plan.unit import Unit
from lineage_widget.readers.tables.join import joined


def joined_sets(units: Sequence[Unit], locations: Sequence[str]) -> list[Unit | None]:
    """Each Unit with its Sheets read, or None for one that turns out to be unrelated.

    A set is a folder, or a workbook that has entities and mappings. Tables in a folder without entities join the
    only set that has them.
    """
    roles = [{sheet.role for sheet in unit.sheets} for unit in units]
    sets: dict[str, list[int]] = defaultdict(list)
    for index, own in enumerate(roles):
        if own:
            is_whole = own >= {"entities", "mappings"}
            sets[locations[index] if is_whole else posixpath.dirname(locations[index])].append(index)
    whole = [name for name, members in sets.items() if any("entities" in roles[index] for index in members)]
    if len(whole) == 1:
        sets = {whole[0]: sorted(index for members in sets.values() for index in members)}
    result: list[Unit | None] = list(units)
    for members in sets.values():
        is_ours = any(roles[index] & {"entities", "mappings", "job_targets"} for index in members)
        kept = [index for index in members if is_ours or "list" in roles[index]]
        done = dict(zip(kept, joined([units[index] for index in kept]), strict=True))
        for index in members:
            result[index] = done.get(index)
    return result
