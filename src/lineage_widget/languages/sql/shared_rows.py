"""A partition and its parent share their rows, but only the directions that the input uses are steps.

Otherwise each partition would be an origin of its parent, and pass on the rows of all the others.
"""

from collections.abc import Iterator
from typing import Final

from lineage_widget.model.names import Name
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit

#: The kind of a step that counts where something fills its source, as from a partition to its parent.
TO_PARENT: Final = "to_parent"
#: The kind of a step that counts where something reads its target, as from a parent to its partition.
TO_PARTITION: Final = "to_partition"
_MOVES_NO_ROWS = ("create_like", "alter", "truncate", "delete", TO_PARENT, TO_PARTITION)


def _key(name: Name) -> str:
    """Names are not resolved yet, so any namesake counts."""
    return name.id.rpartition(".")[2].lower()


def _flows(unit: Unit) -> Iterator[tuple[str, set[str], str]]:
    """Each write's kind, sources and target."""
    scans = unit.outline.scans
    for write, used in zip(unit.writes, unit.outline.by_write, strict=True):
        sources = {_key(scans[at].table) for at in used.held if scans[at].is_read}
        yield write.kind, sources, _key(write.target) if write.target else ""


def combine(units: Units) -> list[Unit]:
    flows = [list(_flows(unit)) for unit in units]
    every = [flow for own in flows for flow in own]
    parents = {(table, target) for kind, sources, target in every if kind == TO_PARENT for table in sources}

    def fills(kind: str, sources: set[str], target: str) -> bool:
        """A table's definition may feed it from its own columns, or from its parent."""
        is_own = all(table == target or (target, table) in parents for table in sources)
        return kind not in _MOVES_NO_ROWS and not (kind == "create_table" and is_own)

    filled = {flow[2] for flow in every if fills(*flow)}
    filled.update(_key(name) for unit in units for name in unit.names("stated_target"))
    read = {table for kind, sources, _ in every if kind not in (*_MOVES_NO_ROWS, "move") for table in sources}
    read.update(_key(link.source) for unit in units for link in unit.links)
    shared = [flow for flow in every if flow[0] in (TO_PARENT, TO_PARTITION)]
    size = 0
    while size < len(filled) + len(read):  # A partition may have partitions.
        size = len(filled) + len(read)
        filled.update([target for kind, sources, target in shared if kind == TO_PARENT and sources & filled])
        read.update(
            [table for kind, sources, target in shared if kind == TO_PARTITION and target in read for table in sources]
        )

    def counts(kind: str, sources: set[str], target: str) -> bool:
        return bool(sources & filled) if kind == TO_PARENT else kind != TO_PARTITION or target in read

    return [
        unit.rewrite({}, {at: write for at, write in enumerate(unit.writes) if counts(*own[at])})
        for unit, own in zip(units, flows, strict=True)
    ]
