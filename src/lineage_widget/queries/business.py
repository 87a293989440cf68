"""What does this mean, what is it made of, what does it rest on, and who uses it?

A term is answered through what it defines, and a view through what it includes: a dashboard that shows one of a
view's blocks counts as a consumer of the view.
"""

from collections.abc import Callable, Collection, Iterable
from typing import Final

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import CODE_KINDS, Node, NodeKind
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.business_gaps import Contract, Gap, contract, defined_columns, own_gaps, property_texts
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.gaps import Traced
from lineage_widget.queries.impact import follow_changes
from lineage_widget.queries.lookup import Target, find, only_match
from lineage_widget.queries.rows import Card, Rows
from lineage_widget.queries.trust import certification, upstream_hops

BUSINESS_KINDS: Final = ("term", "block", "business_view", "dashboard", "app", "notebook")
_STORES = ("table", "view", "file")
_ENDS = ("dashboard", "app", "notebook", "query", "chart")
_CONSUMERS = (*_ENDS, "business_view", "block", "model-object", "ml-model")
_HOLDING = ("composes", "contains", "materializes_to")
#: The properties that say what something means, as opposed to how it is made.
_MEANING = (
    "type", "synonyms", "identifiers", "businessOwner", "businessOutcome", "decisionUse", "reviewCadence",
    "businessRules", "caveats",
)  # fmt: skip


class Related(Struct, frozen=True):
    """A node that the answer names. `parent` is the hop before it."""

    node: str
    kind: NodeKind
    #: `defines`, `defined by`, `includes`, `included in`, `source` or `consumer`.
    relation: str
    depth: int
    parent: str
    #: Only these of its columns are involved. Empty where the whole node is.
    columns: tuple[str, ...] = ()
    status: str | None = None
    owner: str | None = None


class _Subject(Card, frozen=True):
    node: str
    kind: NodeKind
    description: str | None
    domain: str | None
    owner: str | None
    status: str | None


class Business(_Subject, frozen=True):
    terms: tuple[str, ...]
    composition: Rows[Related]
    #: The tables, files, metrics and other blocks that it rests on.
    backing: Traced[Related]


class Business360(_Subject, frozen=True):
    #: Synonyms, business rules, caveats and the like.
    meaning: dict[str, str]
    replaces: tuple[str, ...]
    replaced_by: tuple[str, ...]
    #: What a term defines; for anything else, the terms that define it or its parts.
    definition: Rows[Related]
    composition: Rows[Related]
    sources: Traced[Related]
    consumers: Traced[Related]
    gaps: Rows[Gap]
    contracts: Rows[Contract]


def business(graph: Graph, x: str) -> Business:
    """What `x` is composed of, and the technical nodes behind that."""
    around = _Neighbourhood(graph, x)
    defined = around.defined if around.node.kind == "term" else []
    return Business(
        *around.facts(),
        terms=tuple(dict.fromkeys(row.node for row in around.terms())),
        composition=Rows(Related, [*defined, *around.parts, *around.wholes]),
        backing=around.sources(),
    )


def business_360(graph: Graph, x: str) -> Business360:
    """The definition, composition, sources, consumers, gaps and block contracts of `x`."""
    around = _Neighbourhood(graph, x)
    node, sources, consumers = around.node, around.sources(), around.consumers()
    members = [graph.nodes[id] for id in around.members]
    checked = (m for m in members if m.kind in (BUSINESS_KINDS if m is node else ("block", "business_view")))
    gaps = [gap for member in checked for gap in own_gaps(graph, member.id)]
    if not any(row.kind in _STORES for row in sources) and node.kind not in _STORES:
        gaps.append(Gap("missing_sources", "info", node.id, "No table or file lies upstream of it."))
    if not consumers and not any(member.kind in _ENDS for member in members):
        gaps.append(Gap("missing_consumers", "info", node.id, "No dashboard, app, notebook, view or block uses it."))
    blocks = [member for member in members if member.kind == "block" and member.declared]
    return Business360(
        *around.facts(),
        meaning={key: "; ".join(values) for key in _MEANING if (values := property_texts(node, key))},
        replaces=property_texts(node, "replacementFor"),
        replaced_by=tuple(block.id for block in graph.nodes.values() if _replaces(block, node)),
        definition=Rows(Related, around.defined or around.terms()),
        composition=Rows(Related, [*around.parts, *around.wholes]),
        sources=sources,
        consumers=consumers,
        gaps=Rows(Gap, sorted(gaps, key=lambda gap: gap.severity == "info")),
        contracts=Rows(Contract, map(contract, blocks)),
    )


def _replaces(new: Node, old: Node) -> bool:
    names = property_texts(new, "replacementFor") if new.kind == old.kind == "block" else ()
    return any(name.lower() in (old.name.lower(), old.id.lower()) for name in names)


def find_term(graph: Graph, name: str) -> str:
    """The id of a term, by its name or a synonym."""
    terms = [node for node in graph.nodes.values() if node.kind == "term"]
    by_synonym = [node.id for node in terms if name.lower() in map(str.lower, property_texts(node, "synonyms"))]
    return only_match("term", name, _ids_named(graph, name, ("term",)) or by_synonym, terms)


def _ids_named(graph: Graph, name: str, kinds: Collection[str]) -> list[str]:
    wanted = name.strip().lower()
    nodes = [node for node in graph.nodes.values() if node.kind in kinds]
    found = [node.id for node in nodes if wanted in (node.id.lower(), node.name.lower())]
    return found or [node.id for node in nodes if node.properties.get("id") == name]


class _Neighbourhood:
    """The business neighbourhood of one node."""

    def __init__(self, graph: Graph, x: str) -> None:
        # The term `Customer` beats a table of that name.
        named = _ids_named(graph, x, BUSINESS_KINDS) if isinstance(x, str) and x not in graph.nodes else []
        focus = Target(named[0]) if len(named) == 1 else find(graph, x)
        self.graph = graph
        self.focus = focus
        self.node = graph.nodes[focus.node]
        targets = [edge.target for edge in graph.edges_from(focus.node) if edge.kind == "defines"]
        columns = {target: defined_columns(graph, focus.node, target) for target in targets}
        self.defined = [self.row(target, "defines", 1, focus.node, names) for target, names in columns.items()]
        self.defined_places = [Target(node, name) for node, names in columns.items() for name in names or (None,)]
        #: The places to trace from, and their depth: the focus, or for a term all that it defines.
        self.starts, self.depth = (self.defined_places, 1) if self.node.kind == "term" else ([focus], 0)
        into, out = graph.edges_into, graph.edges_from
        core = {focus.node: 0, **dict.fromkeys(targets, 1)}
        #: The depth of the focus, of what it defines, and of all that those include.
        self.members = dict(core)
        self.parts = self.walk(core, "includes", lambda node: (e.source for e in into(node) if e.kind in _HOLDING))
        self.members |= {row.node: row.depth for row in self.parts}
        self.wholes = self.walk(core, "included in", lambda node: (e.target for e in out(node) if e.kind == "composes"))

    def facts(self) -> tuple[str, NodeKind, str | None, str | None, str | None, str | None]:
        node = self.node
        return str(self.focus), node.kind, node.description, node.domain, node.owner, certification(node)

    def row(self, node: str, relation: str, depth: int, parent: str, columns: Iterable[str] = ()) -> Related:
        found = self.graph.nodes[node]
        return Related(node, found.kind, relation, depth, parent, tuple(columns), certification(found), found.owner)

    def walk(self, start: dict[str, int], relation: str, step: Callable[[str], Iterable[str]]) -> list[Related]:
        def onward(hop: tuple[str, int, str]) -> list[tuple[str, int, str]]:
            node, depth, _ = hop
            return [(other, depth + 1, node) for other in step(node) if other not in self.members]

        hops = breadth_first([(node, depth, "") for node, depth in start.items()], onward, key=lambda hop: hop[0])
        return [self.row(node, relation, depth, parent) for node, depth, parent in hops if node not in start]

    def terms(self) -> list[Related]:
        found: dict[str, Related] = {}
        for node, depth in self.members.items():
            for edge in self.graph.edges_into(node):
                if edge.kind == "defines" and edge.source != self.node.id:
                    columns = defined_columns(self.graph, edge.source, node)
                    if not (columns and self.focus.column) or self.focus.column in columns:
                        found.setdefault(edge.source, self.row(edge.source, "defined by", depth + 1, node))
        return list(found.values())

    def sources(self) -> Traced[Related]:
        def is_source(node: Node) -> bool:
            is_own_part = node.id in self.members and node.kind in (*BUSINESS_KINDS, "query")
            return node.kind != "term" and node is not self.node and not is_own_part

        hops = (hop for start in self.starts for hop in upstream_hops(self.graph, start))
        places = [(place, 1, self.node.id) for place in self.defined_places]
        places += [(Target(hop.node, hop.column), hop.depth + self.depth, hop.parent) for hop in hops]
        rows = self.rows("source", (place for place in places if is_source(self.graph.nodes[place[0].node])))
        gaps = gaps_at(self.graph, [*self.starts, *(place for place, _, _ in places)], "upstream")
        return Traced(Related, rows, (), self.graph, gaps)

    def consumers(self) -> Traced[Related]:
        """The reports, views and blocks that use the focus. Sharing a block with a dashboard is no use of it."""
        starts = list(self.starts)
        if self.node.kind not in _ENDS:
            starts += [Target(row.node) for row in self.parts if self.graph.nodes[row.parent].kind not in _ENDS]
        places = [(Target(row.node), 1, row.parent) for row in self.defined if row.kind in _ENDS]
        hits = follow_changes(self.graph, [(start, "value") for start in starts])
        for hit in hits:
            is_writer = hit.kind in CODE_KINDS and any(bound.step.writes for bound in self.graph.steps_in(hit.node))
            if hit.kind in _CONSUMERS and hit.node not in self.members and not is_writer:
                places.append((Target(hit.node, hit.column), hit.depth + self.depth, hit.parent))
        gaps = gaps_at(self.graph, [*starts, *(Target(hit.node, hit.column) for hit in hits)], "downstream")
        return Traced(Related, self.rows("consumer", places), (), self.graph, gaps)

    def rows(self, relation: str, places: Iterable[tuple[Target, int, str]]) -> list[Related]:
        """One row for each node, nearest first."""
        nearest_first = sorted(places, key=lambda place: (place[1], place[0].node))
        found = []
        for node, own in group_by_key((place[0].node, place) for place in nearest_first).items():
            columns = dict.fromkeys(target.column for target, _, _ in own)
            found.append(self.row(node, relation, *own[0][1:], () if None in columns else filter(None, columns)))
        return found
