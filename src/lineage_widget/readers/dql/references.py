"""Settle what no DQL file can know alone. Each reference becomes a node's id, or a placeholder and a warning.

`ref("x")` is the dbt model `x`, else the block. Of several namesakes it means the one in the nearest folder.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import cast

from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic, NodeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, Link, Unit, Write
from lineage_widget.readers.dql.catalog import Catalog
from lineage_widget.readers.dql.domains import Domains
from lineage_widget.readers.dql.names import (
    DOMAIN,
    MANIFEST_FORMAT,
    MODEL,
    OWN_KINDS,
    REF,
    SOURCE_FORMAT,
    kind_of,
    texts,
)


def settled(
    units: Sequence[Unit],
    locations: Sequence[str],
    scans_by_write: Callable[[Unit], Sequence[Mapping[int, Scan]]],
    renamed: Callable[[Unit, Mapping[int, Scan], Mapping[int, Write]], Unit],
) -> list[Unit]:
    """The same Units, with final names in those of DQL. `locations` has each one's real path.

    The two functions read and change a plan's scans, so that a cached plan need not be decoded.
    """
    catalog, domains, result = Catalog(units, locations), Domains(), list(units)
    own = [index for index, unit in enumerate(units) if unit.source.format in (SOURCE_FORMAT, MANIFEST_FORMAT)]
    for index in own:
        for one in units[index].declarations:
            if kind_of(one.name) == DOMAIN:
                domains.add(one, locations[index])
    for index in own:
        file = _File(units[index], index, catalog)
        unit = file.settled(domains, locations[index], scans_by_write(units[index]))
        result[index] = renamed(unit, file.scans, file.kept)
    return result


class _File:
    def __init__(self, unit: Unit, index: int, catalog: Catalog) -> None:
        self.unit = unit
        self.index = index
        self.catalog = catalog
        self.repeated = catalog.repeated[index]
        #: The scans with their final names, and the writes that stay, by position.
        self.scans: dict[int, Scan] = {}
        self.kept: dict[int, Write] = {}
        self.placeholders: dict[str, Declaration] = {}
        self.warnings: dict[str, Diagnostic] = {}
        #: The lower-cased (source, target) of each edge that a query gives.
        self.read: set[tuple[str, str]] = set()

    def settled(self, domains: Domains, location: str, scans: Sequence[Mapping[int, Scan]]) -> Unit:
        declarations = [one if one.kind == "file" else domains.placed(one, location) for one in self.declarations()]
        self.kept = dict(self.writes(scans))
        links = tuple(self.links())
        return replace(
            self.unit,
            declarations=(*declarations, *self.placeholders.values()),
            links=links,
            warnings=(*self.unit.warnings, *self.warnings.values()),
        )

    def declarations(self) -> Iterator[Declaration]:
        for one in self.unit.declarations:
            if kind_of(one.name) == DOMAIN:
                for term in texts(one.properties.get("primaryTerms")):
                    self.name(Name(f"term:{term}"), one.at)
            elif self.repeated and one.properties.get("type") == "chart":  # The sources make no node of a chart.
                self.repeated.add(one.name.id.lower())
            elif one.name.id.lower() not in self.repeated:
                yield replace(one, name=self.name(one.name, one.at))

    def writes(self, scans: Sequence[Mapping[int, Scan]]) -> Iterator[tuple[int, Write]]:
        for number, write in enumerate(self.unit.writes):
            if write.target and write.target.id.lower() in self.repeated:
                continue
            target = write.target and self.name(write.target, write.at)
            for position, scan in scans[number].items():
                table = self.name(scan.table, write.at, but=target.id if target else "")
                self.scans[position] = replace(scan, table=table)
                self.read.add((table.id.lower(), target.id.lower() if target else ""))
            yield number, replace(write, target=target)

    def links(self) -> Iterator[Link]:
        """Each edge once. One that a query gives is left to the query, which knows its columns."""
        seen = set[tuple[str, str, str | None]]()
        for link in self.unit.links:
            owner = link.source if kind_of(link.target) == "metric" and link.kind == "defines" else link.target
            if owner.id.lower() in self.repeated:
                continue
            target = self.name(link.target, link.at)
            source = self.name(link.source, link.at, but=target.id if kind_of(link.source) == REF else "")
            ends = source.id.lower(), target.id.lower()
            if (*ends, link.kind) not in seen and not (link.kind in ("reads", None) and ends in self.read):
                seen.add((*ends, link.kind))
                if kind_of(source) in ("", "file"):
                    self.mention(source, kind_of(source) or "table")
                yield replace(link, source=source, target=target)

    def name(self, name: Name, at: SourceSpan, but: str = "") -> Name:
        """`but` is the node that holds the reference: the block `orders` does not mean itself by `ref("orders")`."""
        kind = kind_of(name)
        label = name.id.partition(":")[2] if kind else name.id
        if kind not in (*OWN_KINDS, REF, MODEL, ""):
            return name
        if not name.written and (own := self.catalog.ids.get((self.index, name.id.lower()))):
            return Name(own, exact=True)
        fits = self.catalog.nearest(self.index, kind, label, name.written, but)
        if len(fits) == 1:
            return Name(fits[0], exact=True)
        if not kind:
            return name
        if fits:
            remedy = "Put its table or model in front." if kind == "dimension" else "Rename one of them."
            self.warn("ambiguous-name", f"'{label}' could mean {' or '.join(map(repr, fits))}. {remedy}", at)
        elif kind != MODEL or self.unit.source.format != MANIFEST_FORMAT:
            self.missing(kind, label, name.written, at)
        return self.mention(Name(label.lower()), "table") if kind in (REF, MODEL) else self.mention(name, kind)

    def mention(self, name: Name, kind: str) -> Name:
        name = replace(name, written="") if kind_of(name) else name
        self.placeholders.setdefault(name.id, Declaration(name, cast(NodeKind, kind), declares=False))
        return name

    def missing(self, kind: str, label: str, path: str, at: SourceSpan) -> None:
        noun = {REF: "dbt model or block", MODEL: "dbt model"}.get(kind, kind.replace("_", " "))
        what = f"a {noun} in '{path}'" if path else f"the {noun} '{label}'"
        remedy = " Load the dbt project or its manifest too." if kind in (REF, MODEL) else ""
        hint = self.catalog.suggestion("block" if kind == REF else kind, label) or remedy
        self.warn("undeclared-node", f"No input declares {what}, so it is a placeholder.", at, hint)

    def warn(self, code: str, message: str, at: SourceSpan, hint: str = "") -> None:
        text = f"Cell {at.cell}: {message}" if at.cell else message
        self.warnings.setdefault(message, Diagnostic(code, text + hint, at.file or None, at.line or None))
