"""Azure Synapse as a platform that runs notebooks."""

import re

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.stored_sql import is_stored_script
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name, is_table
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Declaration, Unit
from lineage_widget.platforms.platform import Metadata, Platform, Store

_STORED = re.compile(r"(?:^|/)notebooks?/[^/]+\.json$", re.IGNORECASE)


def is_stored_notebook(path: str) -> bool:
    """Whether the file lies where a workspace's repository has its notebooks."""
    return bool(_STORED.search(path))


class Synapse(Platform):
    name = "synapse"
    injects_arguments = True

    def has_saved(self, metadata: Metadata) -> bool:
        """A notebook that has moved to Fabric may still name its Spark pool."""
        is_moved = any(key in metadata for key in ("dependencies", "trident", "microsoft"))
        return bool(metadata.get("a365ComputeOptions")) and not is_moved

    def qualify(self, file: InputFile, name: Name, store: Store | None, dialect: str) -> Name:
        return replace(name, id=name.id.removeprefix("spark_catalog."))


SYNAPSE = Synapse()


def combine(units: Units) -> list[Unit]:
    """The serverless SQL pool has Spark's table `db.t` as `db.dbo.t`, and so do pipelines and reports that use it."""
    names = (name.id for unit in units if unit.platform == SYNAPSE.name for name in unit.names())
    shared = {table.replace(".", ".dbo."): table for table in names if is_table(table) and table.count(".") == 1}

    def as_in_spark(name: Name) -> Name:
        return Name(shared[name.id], exact=True) if name.id in shared else name

    return [unit.rename(as_in_spark) if any(name.id in shared for name in unit.names()) else unit for unit in units]


def join_scripts(units: Units) -> list[Unit]:
    """Only a stored script says which database it runs in. Its copy in a `.sql` file makes the same tables."""
    stored = (unit for unit in units if is_stored_script(unit.source.file))
    made = group_by_key((name.written, name.id) for unit in stored for name in unit.names("declared") if name.written)
    meant = {short: ids[0] for short, ids in made.items() if len(set(ids)) == 1}

    def joined(node: Declaration) -> Declaration:
        return replace(node, name=Name(meant[node.name.id], node.name.id)) if node.name.id in meant else node

    return [
        replace(unit, declarations=tuple(map(joined, unit.declarations))) if unit.source.format == "sql" else unit
        for unit in units
    ]
