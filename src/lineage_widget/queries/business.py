"""What does this mean, what is it made of, what does it rest on, and who uses it?

A term is answered through what it defines, and a view through what it includes: a dashboard that shows one of a
view's blocks counts as a consumer of the view.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Final

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CODE_KINDS, NodeKind
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.business_gaps import Contract, Gap, contract, defined_columns, own_gaps, property_texts
from lineage_widget.queries.impact import follow_changes
from lineage_widget.queries.lookup import Target, find, only_match
from lineage_widget.queries.rows import Card, Rows
from lineage_widget.queries.trust import certification, upstream_hops

BUSINESS_KINDS: Final = ("term", "block", "business_view", "dashboard", "app", "notebook")
_STORES = ("table", "view", "file")
_ENDS = ("dashboard", "app", "notebook", "query")
_CONSUMERS = (*_ENDS, "business_view", "block", "model-object")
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
    backing: Rows[Related]


class Business360(_Subject, frozen=True):
    #: Synonyms, business rules, caveats and the like.
    meaning: dict[str, str]
    replaces: tuple[str, ...]
    replaced_by: tuple[str, ...]
    #: What a term defines; for anything else, the terms that define it or its parts.
    definition: Rows[Related]
    composition: Rows[Related]
    sources: Rows[Related]
    consumers: Rows[Related]
    gaps: Rows[Gap]
    contracts: Rows[Contract]


def business(graph: Graph, x: str | Target) -> Business:
    """What `x` is composed of, and the technical nodes behind that."""
    around = _Neighbourhood(graph, find_business(graph, x))
    defined = around.defined if around.node.kind == "term" else []
    return Business(
        *around.facts(),
        terms=tuple(dict.fromkeys(row.node for row in around.terms())),
        composition=Rows(Related, [*defined, *around.parts, *around.wholes]),
        backing=Rows(Related, around.sources()),
    )


def business_360(graph: Graph, x: str | Target) -> Business360:
    """The definition, composition, sources, consumers, gaps and block contracts of `x`."""
    around = _Neighbourhood(graph, find_business(graph, x))
    node, sources, consumers = around.node, around.sources(), around.consumers()
    members = [graph.nodes[id] for id in around.members]
    gaps = [
        gap
        for member in members
        if member.kind in (BUSINESS_KINDS if member is node else ("block", "business_view"))
        for gap in own_gaps(graph, member.id)
    ]
    if not any(row.kind in _STORES for row in sources) and node.kind not in _STORES:
        gaps.append(Gap("missing_sources", "info", node.id, "No table or file lies upstream of it."))
    if not consumers and not any(member.kind in _ENDS for member in members):
        gaps.append(Gap("missing_consumers", "info", node.id, "No dashboard, app, notebook, view or block uses it."))
    blocks = [member for member in members if member.kind == "block" and member.declared]
    names = (node.name.lower(), node.id.lower()) if node.kind == "block" else ()
    return Business360(
        *around.facts(),
        meaning={key: "; ".join(values) for key in _MEANING if (values := property_texts(node, key))},
        replaces=property_texts(node, "replacementFor"),
        replaced_by=tuple(
            other.id
            for other in graph.nodes.values()
            if other.kind == "block" and any(name.lower() in names for name in property_texts(other, "replacementFor"))
        ),
        definition=Rows(Related, around.defined or around.terms()),
        composition=Rows(Related, [*around.parts, *around.wholes]),
        sources=Rows(Related, sources),
        consumers=Rows(Related, consumers),
        gaps=Rows(Gap, sorted(gaps, key=lambda gap: gap.severity == "info")),
        contracts=Rows(Contract, map(contract, blocks)),
    )


def find_business(graph: Graph, x: str | Target) -> Target:
    """As `find`, but the term `Customer` beats a table of that name."""
    is_name = isinstance(x, str) and x not in graph.nodes
    found = _ids_named(graph, str(x), BUSINESS_KINDS) if is_name else []
    return Target(found[0]) if len(found) == 1 else find(graph, x)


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

    def __init__(self, graph: Graph, focus: Target) -> None:
        self.graph = graph
        self.focus = focus
        self.node = graph.nodes[focus.node]
        targets = dict.fromkeys(edge.target for edge in graph.edges_from(focus.node) if edge.kind == "defines")
        self.defined = [
            self.row(target, "defines", 1, focus.node, defined_columns(graph, focus.node, target)) for target in targets
        ]
        core = {focus.node: 0, **dict.fromkeys(targets, 1)}
        #: The depth of the focus, of what it defines, and of all that those include.
        self.members = dict(core)
        self.parts = list(self.walk(core, "includes", self.held_by))
        self.members |= {row.node: row.depth for row in self.parts}
        self.wholes = list(self.walk(core, "included in", self.views_of))

    def facts(self) -> tuple[str, NodeKind, str | None, str | None, str | None, str | None]:
        node = self.node
        return str(self.focus), node.kind, node.description, node.domain, node.owner, certification(node)

    def row(self, node: str, relation: str, depth: int, parent: str, columns: Iterable[str] = ()) -> Related:
        found = self.graph.nodes[node]
        return Related(node, found.kind, relation, depth, parent, tuple(columns), certification(found), found.owner)

    def walk(self, start: dict[str, int], relation: str, step: Callable[[str], Iterable[str]]) -> Iterator[Related]:
        def onward(hop: tuple[str, int, str]) -> list[tuple[str, int, str]]:
            node, depth, _ = hop
            return [(other, depth + 1, node) for other in step(node) if other not in self.members]

        hops = breadth_first([(node, depth, "") for node, depth in start.items()], onward, key=lambda hop: hop[0])
        return (self.row(node, relation, depth, parent) for node, depth, parent in hops if node not in start)

    def held_by(self, node: str) -> list[str]:
        return [edge.source for edge in self.graph.edges_into(node) if edge.kind in _HOLDING]

    def views_of(self, node: str) -> list[str]:
        return [edge.target for edge in self.graph.edges_from(node) if edge.kind == "composes"]

    def terms(self) -> list[Related]:
        found: dict[str, Related] = {}
        for node, depth in self.members.items():
            for edge in self.graph.edges_into(node):
                if edge.kind == "defines" and edge.source != self.node.id:
                    columns = defined_columns(self.graph, edge.source, node)
                    if not (columns and self.focus.column) or self.focus.column in columns:
                        found.setdefault(edge.source, self.row(edge.source, "defined by", depth + 1, node))
        return list(found.values())

    def starts(self) -> list[tuple[Target, int]]:
        """The places to trace from, with their depths: the focus, or for a term all that it defines."""
        if self.node.kind != "term":
            return [(self.focus, 0)]
        return [(Target(row.node, column), 1) for row in self.defined for column in row.columns or (None,)]

    def sources(self) -> list[Related]:
        places = [
            (Target(row.node, column), 1, row.parent) for row in self.defined for column in row.columns or (None,)
        ]
        for start, depth in self.starts():
            places += [
                (Target(hop.node, hop.column), hop.depth + depth, hop.parent)
                for hop in upstream_hops(self.graph, start)
            ]
        nodes = self.graph.nodes
        return self.rows(
            "source",
            (
                place
                for place in places
                if (kind := nodes[place[0].node].kind) != "term"
                and place[0].node != self.node.id
                and (place[0].node not in self.members or kind not in (*BUSINESS_KINDS, "query"))
            ),
        )

    def consumers(self) -> list[Related]:
        """The reports, views and blocks that use the focus. Sharing a block with a dashboard is no use of it."""
        starts = [start for start, _ in self.starts()]
        if self.node.kind not in _ENDS:
            starts += [Target(row.node) for row in self.parts if self.graph.nodes[row.parent].kind not in _ENDS]
        shift = int(self.node.kind == "term")
        places = [(Target(row.node), 1, row.parent) for row in self.defined if row.kind in _ENDS]
        for hit in follow_changes(self.graph, [(start, "value") for start in starts]):
            is_writer = hit.kind in CODE_KINDS and any(bound.step.writes for bound in self.graph.steps_in(hit.node))
            if hit.kind in _CONSUMERS and hit.node not in self.members and not is_writer:
                places.append((Target(hit.node, hit.column), hit.depth + shift, hit.parent))
        return self.rows("consumer", places)

    def rows(self, relation: str, places: Iterable[tuple[Target, int, str]]) -> list[Related]:
        """One row for each node, nearest first."""
        first: dict[str, tuple[int, str]] = {}
        columns: dict[str, dict[str | None, None]] = {}
        for (node, column), depth, parent in sorted(places, key=lambda place: (place[1], place[0].node)):
            first.setdefault(node, (depth, parent))
            columns.setdefault(node, {})[column] = None
        return [
            self.row(node, relation, *first[node], () if None in columns[node] else filter(None, columns[node]))
            for node in first
        ]
