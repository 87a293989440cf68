"""Settle what no DQL file can know alone. Each reference becomes a node's id, or a placeholder and a warning.

`ref("x")` is the dbt model `x`, else the block. Of several namesakes it means the node in the nearest folder.
"""

import posixpath
from collections.abc import Iterable, Iterator
from typing import cast

from msgspec.structs import replace

from lineage_widget.inputs.documents import first_string, strings
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic, NodeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.combine import Units
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, Link, Unit, Write, warning_at
from lineage_widget.readers.dql.catalog import Catalog
from lineage_widget.readers.dql.names import DOMAIN, FORMATS, MANIFEST_FORMAT, MODEL, OWN_KINDS, REF, kind_of


def combine(units: Units) -> list[Unit]:
    """The same Units, with final names in those of DQL."""
    locations, result = units.locations, list(units)
    own = [index for index, unit in enumerate(units) if unit.source.format in FORMATS]
    nodes = ((node, locations[index]) for index in own for node in units[index].declarations)
    catalog, domains = Catalog(units, locations), _Domains(pair for pair in nodes if kind_of(pair[0].name) == DOMAIN)
    for index in own:
        result[index] = _File(units[index], index, catalog).resolve(domains, locations[index])
    return result


class _Domains:
    """A domain is no node. It is the `domain` of its members, which also show its owner and description."""

    def __init__(self, declared: Iterable[tuple[Declaration, str]]) -> None:
        """A domain goes by its `id` if it has one, and holds its primary terms and the files below its `domain.dql`."""
        self._by_name: dict[str, Declaration] = {}
        self._by_folder: dict[str, Declaration] = {}
        self._by_term: dict[str, Declaration] = {}
        for stated, location in declared:
            domain = replace(stated, domain=first_string(stated.properties, "id") or stated.label)
            for name in strings([domain.domain, domain.label]):
                self._by_name.setdefault(name.lower(), domain)
            if posixpath.basename(location).lower() == "domain.dql":
                self._by_folder.setdefault(posixpath.dirname(location), domain)
            for term in strings(domain.properties, "primaryTerms"):
                self._by_term.setdefault(f"term:{term}".lower(), domain)

    def apply_to(self, member: Declaration, location: str) -> Declaration:
        domain = self._by_name.get(member.domain.lower()) if member.domain else self._enclosing(member, location)
        if domain is None or member.kind == "file":
            return member
        facts = {"owner": domain.owner, "description": domain.description, **domain.properties}
        facts |= dict.fromkeys(("id", "primaryTerms"))
        properties = {f"domain{key[0].upper()}{key[1:]}": value for key, value in facts.items() if value}
        return replace(member, domain=domain.domain, properties={**member.properties, **properties})

    def _enclosing(self, member: Declaration, location: str) -> Declaration | None:
        while location := location.rpartition("/")[0]:
            if location in self._by_folder:
                return self._by_folder[location]
        return self._by_term.get(f"{member.kind}:{member.label}".lower())


class _File:
    def __init__(self, unit: Unit, index: int, catalog: Catalog) -> None:
        self.unit = unit
        self.index = index
        self.catalog = catalog
        self.repeated = catalog.repeated[index]
        #: The scans with their final names, by position.
        self.scans: dict[int, Scan] = {}
        self.placeholders: dict[str, Declaration] = {}
        self.warnings: dict[str, Diagnostic] = {}
        #: The lower-cased (source, target) of each edge that a query gives.
        self.read: set[tuple[str, str]] = set()

    def resolve(self, domains: _Domains, location: str) -> Unit:
        nodes = [domains.apply_to(node, location) for node in self.resolve_declarations()]
        writes, links = dict(self.resolve_writes()), tuple(self.resolve_links())
        unit = self.unit.rewrite(self.scans, writes).add_warnings(*self.warnings.values())
        return replace(unit, declarations=(*nodes, *self.placeholders.values()), links=links)

    def resolve_declarations(self) -> Iterator[Declaration]:
        for node in self.unit.declarations:
            if kind_of(node.name) == DOMAIN:
                for term in strings(node.properties, "primaryTerms"):
                    self.final_name(Name(f"term:{term}"), node.at)
            elif self.repeated and node.properties.get("type") == "chart":  # The sources make no node of a chart.
                self.repeated.add(node.name.id.lower())
            elif node.name.id.lower() not in self.repeated:
                yield replace(node, name=self.final_name(node.name, node.at))

    def resolve_writes(self) -> Iterator[tuple[int, Write]]:
        """Those that stay, by position."""
        outline = self.unit.outline
        for number, write in enumerate(self.unit.writes):
            if write.target and write.target.id.lower() in self.repeated:
                continue
            target = write.target and self.final_name(write.target, write.at)
            for position in sorted({*outline.by_write[number].held, *outline.by_write[number].needed}):
                scan = outline.scans[position]
                table = self.final_name(scan.table, write.at, but=target.id if target else "")
                self.scans[position] = replace(scan, table=table)
                self.read.add((table.id.lower(), target.id.lower() if target else ""))
            yield number, replace(write, target=target)

    def resolve_links(self) -> Iterator[Link]:
        """Each edge once. One that a query gives is left to the query, which knows its columns."""
        seen = set[tuple[str, str, str | None]]()
        for link in self.unit.links:
            owner = link.source if kind_of(link.target) == "metric" and link.kind == "defines" else link.target
            if owner.id.lower() in self.repeated:
                continue
            target = self.final_name(link.target, link.at)
            source = self.final_name(link.source, link.at, but=target.id if kind_of(link.source) == REF else "")
            ends = source.id.lower(), target.id.lower()
            if (*ends, link.kind) not in seen and not (link.kind in ("reads", None) and ends in self.read):
                seen.add((*ends, link.kind))
                if kind_of(source) in ("", "file"):
                    self.add_placeholder(source, kind_of(source) or "table")
                yield replace(link, source=source, target=target)

    def final_name(self, name: Name, at: SourceSpan, but: str = "") -> Name:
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
            self.warn("ambiguous-name", f"'{label}' could mean {' or '.join(map(repr, fits))}. {remedy}", label, at)
        elif kind != MODEL or self.unit.source.format != MANIFEST_FORMAT:
            self.warn_missing(kind, label, name.written, at)
        if kind in (REF, MODEL):
            name, kind = Name(label.lower()), "table"
        return self.add_placeholder(name, kind)

    def add_placeholder(self, name: Name, kind: str) -> Name:
        name = replace(name, written="") if kind_of(name) else name
        self.placeholders.setdefault(name.id, Declaration(name, cast(NodeKind, kind), declares=False))
        return name

    def warn_missing(self, kind: str, label: str, path: str, at: SourceSpan) -> None:
        noun = {REF: "dbt model or block", MODEL: "dbt model"}.get(kind, kind.replace("_", " "))
        what = f"a {noun} in '{path}'" if path else f"the {noun} '{label}'"
        remedy = " Load the dbt project or its manifest too." if kind in (REF, MODEL) else ""
        hint = self.catalog.suggestion("block" if kind == REF else kind, label) or remedy
        self.warn("undeclared-node", f"No input declares {what}, so it is a placeholder.", label, at, hint)

    def warn(self, code: str, message: str, subject: str, at: SourceSpan, hint: str = "") -> None:
        text = f"Cell {at.cell}: {message}" if at.cell else message
        self.warnings.setdefault(message, warning_at(at, code, text + hint, subject))
