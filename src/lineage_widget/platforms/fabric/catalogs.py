"""Which catalog is meant where a file names its tables but not their lakehouse, as most semantic models do.

The tables behind one connection lie in one catalog, so it is the one that holds most of them. Of two that hold as
many, it is the one whose name is part of the key (`REPLACE_WITH_GOLD`), or else the one whose tables are seen to have
more of the columns that are read. Any other tie is left open.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial

from msgspec.structs import replace

from lineage_widget.model.names import Name, is_table
from lineage_widget.plan.combine import Units
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.identity import Identities
from lineage_widget.plan.operators import Operator, Project, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Candidates, Unit, Write

#: In these formats, the first of two parts is a schema and no lakehouse.
_SCHEMA_FIRST = ("sql", "dbt")
#: A name, with the position of its Unit.
_Use = tuple[int, Name]


def combine(units: Units) -> list[Unit]:
    """Give `candidates` for each name with a `catalog` key that no input makes."""
    hollow = _hollow_namesakes(units)
    if hollow:
        units = Units((unit.rename(partial(_in_own_catalog, hollow)) for unit in units), units.origins)
    identities = Identities(units)
    made = {
        identities.key(index, name)
        for index, unit in enumerate(units)
        for name in unit.names("declared", "written", "stated_target")
    }
    groups: dict[str, list[_Use]] = defaultdict(list)
    for index, unit in enumerate(units):
        for name in dict.fromkeys(name for name in unit.names() if name.catalog):
            if identities.apply_aliases(index, name) == name and identities.key(index, name) not in made:
                groups[name.catalog].append((index, name))
    catalogs, found = _Catalogs(units, identities.key, hollow), defaultdict(list)
    for uses in groups.values():
        for index, candidates in catalogs.place(uses):
            found[index].append(candidates)
    return [replace(unit, candidates=tuple(found[at])) if at in found else unit for at, unit in enumerate(units)]


def _hollow_namesakes(units: Units) -> set[str]:
    """The `schema.table`s that only a document or a source's DDL has, while code in Fabric fills one of that name."""
    in_fabric = (name.id for unit in units if unit.platform == "fabric" for name in unit.names("written"))
    filled = {".".join(node.split(".")[-2:]) for node in in_fabric if is_table(node) and node.count(".") > 1}
    hollow = {name.id for unit in units for name in unit.names("declared", "written", "stated_target")} & filled
    for unit in (unit for unit in units if hollow and unit.source.format != "metadata-table"):
        writes = zip(unit.writes, unit.outline.by_write, strict=True)
        hollow -= {write.target.id for write, scans in writes if write.target and scans.held}
        hollow -= {name.id for name in unit.names("stated_target")}
    return hollow


def _in_own_catalog(hollow: set[str], name: Name) -> Name:
    return replace(name, id=f"{name.catalog}.{name.id}") if name.catalog and name.id in hollow else name


class _Catalogs:
    """`key` gives the lower-cased id of a name in the Unit at a position."""

    def __init__(self, units: Sequence[Unit], key: Callable[[int, Name], str], hollow: set[str]) -> None:
        self._units, self._key, self._hollow = units, key, hollow
        self._tables = self._index_tables()
        self._names = {catalog for tables in self._tables.values() for catalog in tables}
        self._plan = cache(lambda index: units[index].operators())
        self._reach = cache(lambda index: Reach(self._plan(index)))

    def place(self, uses: list[_Use]) -> Iterator[tuple[int, Candidates]]:
        """For the names that share one `catalog` key."""
        own = {self._key(at, name) for at in {index for index, _ in uses} for name in self._units[at].names("written")}
        fits = {_schema_and_table(name): self._tables.get(_schema_and_table(name), {}) for _, name in uses}
        key = uses[0][1].catalog
        if key in self._names:  # It is a catalog's name after all.
            for index, name in uses:
                table = fits[_schema_and_table(name)].get(key)
                yield index, Candidates(name, (table,) if table else ())
            return
        held: dict[str, dict[str, str]] = defaultdict(dict)
        for inner, tables in fits.items():
            for catalog, table in tables.items():
                if table not in own:
                    held[catalog][inner] = table
        most = max(map(len, held.values()), default=0)
        best = [catalog for catalog, tables in held.items() if len(tables) == most]
        doubt = "whose catalog holds most of the tables that are read with it"
        is_sure = 2 * most >= len(fits) if len(held) == 1 else most == len(fits) and len(best) == 1
        # An id that starts with the key names an item, which may lie in another workspace.
        is_named = uses[0][1].id.startswith(key + ".")
        hinted = [catalog for catalog in best if catalog and f"_{_words(catalog)}_" in f"_{_words(key)}_"]
        folders = self._units[uses[0][0]].source.file.lower().split("/")[:-1]
        near = [catalog for catalog in best if "." in catalog and catalog.partition(".")[0] in folders]
        is_sure &= bool(near) or all("." not in catalog for catalog in best)
        if len(near) == 1 < len(best):
            best, doubt = near, "which lies in the same folder"
        elif len(hinted) == 1:
            best, doubt = hinted, "whose catalog's name is part of that one"
        elif len(best) > 1:
            wanted = [(_schema_and_table(name), self._columns_read(index, name)) for index, name in uses]
            scores = {
                catalog: sum(len(columns & self._columns(held[catalog].get(inner, ""))) for inner, columns in wanted)
                for catalog in best
            }
            best = [catalog for catalog in best if scores[catalog] == max(scores.values())]
            doubt = "which alone is seen to have the columns that are read"
        for index, name in uses:
            inner = _schema_and_table(name)
            if len(best) != 1 or (2 * most < len(fits) and (len(held) > 1 or is_named) and best != hinted):
                candidates = sorted(tables[inner] for tables in held.values() if inner in tables)
                yield index, Candidates(name, tuple(candidates) if len(candidates) > 1 else ())
            elif inner in held[best[0]]:
                yield index, Candidates(name, (held[best[0]][inner],), "" if is_sure and not is_named else doubt)
            else:
                yield index, Candidates(name, ())

    def _index_tables(self) -> dict[str, dict[str, str]]:
        """By `schema.table`, the id of the table that each catalog has under that name."""
        tables: dict[str, dict[str, str]] = defaultdict(dict)
        for index, unit in enumerate(self._units):
            for name in (*(node.name for node in unit.declarations if node.makes_table), *unit.names("written")):
                key = self._key(index, name)
                *before, table = key.split(".")
                if name.home and tuple(before[:2]) == name.home:  # Its catalog has a workspace in front.
                    before[:2] = [".".join(name.home)]
                if len(before) == 1 and (before == ["dbo"] or unit.source.format in _SCHEMA_FIRST):
                    before.insert(0, "")
                if is_table(key) and len(before) <= 2 and key not in self._hollow:
                    catalog, schema, *_ = (*(before or [""]), "dbo")
                    tables[f"{schema}.{table}"].setdefault(catalog, key)
        return tables

    @cached_property
    def _writes(self) -> dict[str, list[tuple[int, Write]]]:
        writes: dict[str, list[tuple[int, Write]]] = defaultdict(list)
        for index, unit in enumerate(self._units):
            for write in unit.writes:
                if write.target:
                    writes[self._key(index, write.target)].append((index, write))
        return writes

    @cached_property
    def _declared(self) -> dict[str, tuple[set[str], bool]]:
        return {
            self._key(index, node.name): ({column.name.lower() for column in node.columns}, node.complete)
            for index, unit in enumerate(self._units)
            for node in unit.declarations
            if node.columns
        }

    def _operators_behind(self, index: int, write: Write) -> list[Operator]:
        return [self._plan(index)[position] for position in self._reach(index).used([write.op])]

    def _columns_read(self, index: int, name: Name) -> set[str]:
        """The columns that the steps which read the table use, less those that they make."""
        used: set[str] = set()
        for write in self._units[index].writes:
            operators = self._operators_behind(index, write)
            if any(isinstance(op, Scan) and op.table == name for op in operators):
                items = list(_items(operators))
                names = {ref.parts[-1].lower() for item in items for ref in item.expr.refs if ref.parts}
                used |= names - {item.name.lower() for item in items if _is_new(item)}
        return used

    def _columns(self, table: str) -> set[str]:
        """The columns that are declared for a table, or that come into being anywhere on the way to it."""
        columns: set[str] = set()
        seen, pending = {table}, [table]
        while pending:
            current = pending.pop()
            declared, is_complete = self._declared.get(current, (set(), False))
            columns |= declared
            for index, write in () if is_complete else self._writes.get(current, ()):
                operators = self._operators_behind(index, write)
                columns |= {item.name.lower() for item in _items(operators) if _is_new(item)}
                sources = {self._key(index, op.table) for op in operators if isinstance(op, Scan)}
                pending += sources - seen
                seen |= sources
        return columns


def _schema_and_table(name: Name) -> str:
    inner = name.id.removeprefix(name.catalog + ".")
    return inner if "." in inner else f"dbo.{inner}"


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name)


def _items(operators: Sequence[Operator]) -> Iterator[Item]:
    for item in (item for op in operators if isinstance(op, Project) for item in op.items):
        if isinstance(item, Item):
            yield item
        else:
            yield from item.replacements
            yield from (Item(new, Expr(old, (Ref((old,)),))) for old, new in item.renames)


def _is_new(item: Item) -> bool:
    return all(ref.parts[-1].lower() != item.name.lower() for ref in item.expr.refs if ref.parts)
