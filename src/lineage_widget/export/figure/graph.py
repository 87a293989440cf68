"""A slice with its look-ups."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_widget.diagram.wire import Formula, OutlineNode, Slice, WireColumn, Write
from lineage_widget.model.records import STAR, EdgeKind
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.trace import Way


@dataclass(eq=False)
class Node:
    id: str
    outline: OutlineNode
    columns: tuple[WireColumn, ...] = ()
    edges: dict[Way, list["Edge"]] = field(default_factory=lambda: {"upstream": [], "downstream": []}, repr=False)
    #: For code: what its steps read and write.
    uses: dict[Way, list["Node"]] = field(default_factory=dict, repr=False)
    #: The name of its group: the part on the map that holds it.
    section: str = ""

    def neighbours(self, way: Way) -> list["Node"]:
        """The nodes one hop away. Code leads to what its steps read or write."""
        return [*(edge.far_end(way) for edge in self.edges[way] if not edge.relationship), *self.uses[way]]


@dataclass(eq=False)
class Edge:
    source: Node
    target: Node
    kind: EdgeKind
    carries: str = "any"
    job: Node | None = None

    @property
    def relationship(self) -> bool:
        return self.kind == "model" and self.source.outline.kind == self.target.outline.kind == "model-object"

    def far_end(self, way: Way) -> Node:
        return self.source if way == "upstream" else self.target


class Link(NamedTuple):
    """The value of one column feeds another."""

    source: str
    source_column: str
    target: str
    target_column: str
    ambiguous: bool
    formula: Formula

    def far_end(self, way: Way) -> tuple[str, str]:
        return (self.source, self.source_column) if way == "upstream" else (self.target, self.target_column)


def section_of(part: Slice, at: int | None) -> str:
    """The name of the part on the map that is the one at this position, or holds it."""
    if at is None:
        return ""
    own = part.outline.parts[at]
    return own.name if own.parent is None else section_of(part, own.parent)


class SliceGraph:
    def __init__(self, part: Slice) -> None:
        self.slice = part
        columns = {node.id: node.columns for node in part.detail.nodes}
        nodes = [
            Node(node.id, node, columns.get(node.id, ()), section=section_of(part, node.part))
            for node in part.outline.nodes
        ]
        self.nodes = {node.id: node for node in nodes}
        for node in nodes:
            node.uses["upstream"] = [nodes[at] for at in node.outline.reads]
            node.uses["downstream"] = [nodes[at] for at in node.outline.writes]
        self.edges: list[Edge] = []
        for sent in part.outline.edges:
            job = None if sent.job is None else nodes[sent.job]
            edge = Edge(nodes[sent.source], nodes[sent.target], sent.kind, sent.carries, job)
            self.edges.append(edge)
            edge.source.edges["downstream"].append(edge)
            edge.target.edges["upstream"].append(edge)
        self._writers: dict[str, list[Write]] = defaultdict(list)
        self._deciders: dict[str, list[tuple[str, Write]]] = defaultdict(list)
        self._links: dict[tuple[Way, str], list[Link]] = defaultdict(list)
        for write in part.detail.writes:
            self._writers[write.node].append(write)
            for owner, column in write.row_columns:
                self._deciders[owner].append((column.lower(), write))
            for formula in write.formulas:
                for used in formula.inputs:
                    link = Link(used.node, used.column, write.node, formula.column, used.ambiguous, formula)
                    self._links["upstream", write.node].append(link)
                    self._links["downstream", used.node].append(link)

    def find(self, name: str | None) -> Target | None:
        """The node or column that an id or `id.column` means. Ids and column names may both hold dots."""
        if name is None:
            return None
        if name in self.nodes:
            return Target(name)
        splits = [Target(name[:at], name[at + 1 :]) for at in range(len(name) - 1, 0, -1) if name[at] == "."]
        known = [split for split in splits if split.node in self.nodes]
        return min(known, key=lambda split: not self.column(split.node, split.column or ""), default=None)

    def column(self, node: str, name: str) -> WireColumn | None:
        columns = self.nodes[node].columns if node in self.nodes else ()
        return next((column for column in columns if column.name.lower() == name.lower()), None)

    def formulas(self, node: str, column: str) -> list[tuple[Write, Formula]]:
        """The formulas that write a column, also those with no input and those of a `*` that carries it."""
        written = ((write, formula) for write in self._writers[node] for formula in write.formulas)
        return [(write, formula) for write, formula in written if _fits(formula.column, formula, column)]

    def links_of(self, node: str, column: str, way: Way) -> list[Link]:
        """The links that lead on from a column. A `*` that carries it comes back under the column's name."""
        found = []
        for link in self._links[way, node]:
            near = link.target_column if way == "upstream" else link.source_column
            if _fits(near, link.formula, column):
                found.append(self._named(link, column) if near == STAR and column != STAR else link)
        return found

    def decided_by(self, node: str, column: str) -> list[Write]:
        """The steps whose rows a column decides."""
        return [write for name, write in self._deciders[node] if name == column.lower() or STAR in (name, column)]

    def _named(self, link: Link, name: str) -> Link:
        def spelt(node: str, column: str) -> str:
            listed = self.column(node, name)
            return column if column != STAR else listed.name if listed else name

        source, target = spelt(link.source, link.source_column), spelt(link.target, link.target_column)
        return link._replace(source_column=source, target_column=target)


def _fits(end: str, formula: Formula, column: str) -> bool:
    """Whether one end of a formula can mean the column. Asked for `*`, every end can."""
    wanted = column.lower()
    return wanted == STAR or (wanted not in formula.excluded if end == STAR else end.lower() == wanted)
