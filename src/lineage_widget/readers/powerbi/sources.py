"""Join what Power Query reads to what the input's code makes.

A connection always spells a table or file out in full. Code leaves the database or schema to its session, as dbt
leaves it to a profile, and writes its files below whichever folder it runs in.
"""

import re
from collections.abc import Container, Sequence

from lineage_widget.model.gaps import Setting, whole_nodes
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.completion import DEFAULT_SCHEMAS
from lineage_widget.plan.unit import Unit

_ON_A_COMPUTER = re.compile(r"file:(?:[A-Za-z]:/|/)")
_RELATIVE = re.compile(r"file:(?:\.\.?/)*([^/:][^:]*)")


class CodeNames:
    """The tables and files that the other Units name."""

    def __init__(self, code: Sequence[Unit], models: Sequence[Unit]) -> None:
        written = [name for unit in code for name in unit.names("written", "stated_target")]
        tables = [node.name for unit in code for node in unit.declarations if node.makes_table]
        made = group_by_key((name.id.lower(), name) for name in (*written, *tables) if is_table(name.id))
        # A name with a home may have namesakes in other workspaces, which are told apart later.
        self._made = {node: names[-1] for node, names in made.items() if not any(name.home for name in names)}
        self._tables = made.keys()
        paths = ((found[1].lower(), name) for name in set(written) if (found := _RELATIVE.fullmatch(name.id)))
        self._files = group_by_key(paths)
        named = {name.id.lower() for unit in code for name in unit.names()}
        named |= {other.lower() for unit in code for node in unit.declarations for other in node.same_as}
        #: Files, and tables without their databases.
        self._named = {_ending(node) for node in named}
        read = {_ending(name.id) for unit in models for name in unit.names("read") if is_table(name.id)}
        self._schemas = group_by_key((node.rpartition(".")[2], node) for node in read)

    def joined(self, unit: Unit, aliases: Container[str]) -> Unit:
        new: dict[Name, Name] = {}
        for name in dict.fromkeys(unit.names("read")):
            if name.id in aliases or name.id.lower() in aliases:
                continue
            if found := self._in_default_schema(name):
                new[name] = found
            elif found := self._without_schema(name) or self._relative_file(name):
                new[name] = found
                unit = unit.add_warnings(_guess(name, found, unit))
        return unit.rename(lambda name: new.get(name, name)) if new else unit

    def _in_default_schema(self, name: Name) -> Name | None:
        """After `USE shop`, the table `sales` is `shop.dbo.sales`."""
        match name.id.split("."):
            case [database, schema, table] if schema in DEFAULT_SCHEMAS and not (
                name.catalog or name.id in self._tables
            ):
                return self._made.get(f"{database}.{table}")
        return None

    def _without_schema(self, name: Name) -> Name | None:
        """`shop.marts.sales` may be `sales`, unless anything tells of a `marts.sales` or of another schema's."""
        match name.id.split("."):
            case [_, schema, table] if schema not in DEFAULT_SCHEMAS and not name.catalog and not name.exact:
                is_alone = _ending(name.id) not in self._named and len(self._schemas.get(table, ())) == 1
                return self._made.get(table) if is_alone else None
        return None

    def _relative_file(self, name: Name) -> Name | None:
        """`C:/me/shop/data/a.csv` may be `data/a.csv`. The longest ending counts."""
        if not _ON_A_COMPUTER.match(name.id) or name.id.lower() in self._named:
            return None
        parts = name.id.lower().split("/")
        found = next(filter(None, (self._files.get("/".join(parts[start:])) for start in range(1, len(parts)))), [])
        return min(found, key=lambda own: len(own.id), default=None)


def _ending(node: str) -> str:
    return ".".join(node.split(".")[-2:]) if is_table(node) else node


def _guess(name: Name, meant: Name, unit: Unit) -> Diagnostic:
    """It is a doubt of the tables that the source fills, and of no other reader of that table."""
    scans, uses = unit.outline.scans, zip(unit.writes, unit.outline.by_write, strict=True)
    filled = [write.target.id for write, own in uses if write.target and name in (scans[at].table for at in own.held)]
    message = (
        f"'{name.id}' was taken to mean '{meant.id}', which the code makes. "
        f"To confirm it, add `{name.id}: {meant.id}` under `aliases` in lineage.yml."
    )
    setting, extent = Setting("aliases", name.id, meant.id), whole_nodes(filled, [meant.id])
    return Diagnostic("guessed-name", message, subject=name.id, setting=setting, extent=extent)
