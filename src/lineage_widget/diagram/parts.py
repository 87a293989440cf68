"""A graph's parts, as a hierarchy. Those at the top are its map: few enough to read, each in a lane.

Sources, semantic models and reports never share a part with the tables between them. Those tables have a part in each
lane where the map has room for that, and else one part across lanes, which stands where its results do.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from lineage_widget.diagram.gaps import gaps_by_node
from lineage_widget.diagram.part_names import Clues, clues_of, divide, holds_own_layers
from lineage_widget.diagram.wire import Part, PartEdge
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import CODE_KINDS, LAYERS, Edge, Layer
from lineage_widget.queries.cuts import node_cut
from lineage_widget.queries.lookup import per_graph
from lineage_widget.queries.rows import count_phrase

#: With more cards than this a picture cannot be read, so it opens as a map.
MAP_ABOVE: Final = 60
#: So few tables stand on the map themselves, whatever else there is.
_FEW_TABLES: Final = 40
#: The two shelves come on top of these.
_MOST_CARDS: Final = 28
#: A map with fewer cards opens its largest part.
_SPARSE: Final = 10
#: A project is known by what it makes, more than by what it reads.
_MOST_SOURCES: Final = 8
_LONGEST_NAME: Final = 24
#: A part of this size is read as it is.
_UNDIVIDED: Final = 24
_MOST_INSIDE: Final = 16
#: The lanes that share parts, finest first.
_SHARING: Final[tuple[Mapping[Layer, Layer], ...]] = ({}, {"bronze": "silver"}, {"bronze": "gold", "silver": "gold"})
_STORED: Final = ("table", "view", "file")
_NOUNS: Final = {"view": "table", "model-object": "model table", "dashboard": "report", "ml-model": "ML model"}


class Parts(NamedTuple):
    #: Each comes after its parent.
    all: tuple[Part, ...]
    #: The position of each node's innermost part. A node without one stands on the map itself, or is a label on edges.
    of: Mapping[str, int]

    def trail(self, part: int | None) -> list[int]:
        """The positions of the parts from the one on the map down to this one."""
        return [] if part is None else [*self.trail(self.all[part].parent), part]

    def top_of(self, node: str) -> int | None:
        """The position of the part on the map that holds the node."""
        return next(iter(self.trail(self.of.get(node))), None)


@dataclass(eq=False)
class _Group:
    name: str
    nodes: list[str]
    #: For the small parts that share one card: those parts, the largest last.
    pooled: list["_Group"] = field(default_factory=list)
    #: False for the nodes that a division left over.
    is_named: bool = True


@per_graph
def parts_of(graph: Graph) -> Parts:
    """A small graph has no parts but the shelf for code that only runs other code."""
    cards = [node for node in graph.nodes if not is_label(graph, node)]
    runners = {node: None for node in cards if _only_runs(graph, node)}
    linked = {node: None for node in cards if node not in runners and _is_linked(graph, node)}
    loose = [node for node in cards if node not in runners and node not in linked]
    is_large = len(cards) > MAP_ABOVE
    if not linked or not is_large:
        linked, loose = dict.fromkeys((*linked, *loose)), []
    builder = _Builder(graph, clues_of(graph) if is_large else {})
    if len(linked) > MAP_ABOVE:
        builder.add_map(list(linked))
    if loose:
        builder.add(_Group("Unconnected", loose), shelf=True)
    if runners and (linked or is_large):
        builder.add(_Group("Orchestration", list(runners)), shelf=True)
    return Parts(tuple(builder.parts), builder.of)


def map_edges(graph: Graph) -> list[PartEdge]:
    """The edges between the parts on the map, the heaviest first."""
    parts = parts_of(graph)
    return edges_between(graph.edges, {node: top for node in parts.of if (top := parts.top_of(node)) is not None})


def edges_between(edges: Iterable[Edge], part_of: Mapping[str, int]) -> list[PartEdge]:
    pairs = dict.fromkeys((edge.source, edge.target) for edge in edges if edge.kind != "contains")
    counts = Counter((part_of[a], part_of[b]) for a, b in pairs if a in part_of and b in part_of)
    return [PartEdge(source, target, count) for (source, target), count in counts.most_common() if source != target]


def _edges_at(graph: Graph, node: str) -> tuple[Edge, ...]:
    return (*graph.edges_into(node), *graph.edges_from(node))


def is_label(graph: Graph, node: str) -> bool:
    """Code that has no card, since it is named on the edges that it makes."""
    written = (other for bound in graph.steps_in(node) for other in bound.step.writes)
    return any(other != node for other in written) and not _edges_at(graph, node)


def _only_runs(graph: Graph, node: str) -> bool:
    """Code whose only edges are to what it runs, or from what runs it. What it writes has it as a label."""
    edges = _edges_at(graph, node) if graph.nodes[node].kind in CODE_KINDS else ()
    return bool(edges) and all(graph.nodes[end].kind in CODE_KINDS for e in edges for end in (e.source, e.target))


def _is_linked(graph: Graph, node: str) -> bool:
    return any(edge.source != edge.target for edge in _edges_at(graph, node)) or any(node_cut(graph, node))


class _Builder:
    def __init__(self, graph: Graph, clues: Mapping[str, Clues]) -> None:
        self.graph = graph
        self.clues = clues
        self.parts: list[Part] = []
        self.of: dict[str, int] = {}

    def add_map(self, nodes: Sequence[str]) -> None:
        tables = {node for node in nodes if self.graph.nodes[node].kind in _STORED}
        if len(tables) <= _FEW_TABLES:
            others = (self.graph.nodes[node] for node in nodes if node not in tables)
            kinds = group_by_key(((node.layer, node.kind), node.id) for node in others)
            groups = [_Group(self._plural(own), own) for own in kinds.values()]
        else:
            groups = []
            for own in self._lanes(nodes):
                if len(own) == 1 and (own[0].pooled or not own[0].is_named):
                    own[0].name = self._plural(own[0].nodes)
                groups += own
        for group in groups:
            if len(group.nodes) > 1:
                self.add(group)

    def add(self, group: _Group, parent: int | None = None, shelf: bool = False) -> None:
        at = len(self.parts)
        inner = group.pooled[-_MOST_INSIDE:]
        # However large the graph, the parts must fit in a slice.
        if not inner and self.clues and len(group.nodes) > max(_UNDIVIDED, len(self.graph.nodes) // 200):
            inner = self._divided(group)
        (inner,) = _pooled([[own for own in inner if own.is_named and len(own.nodes) > 1]], _MOST_INSIDE)
        gaps = len({gap for node in group.nodes for gap in gaps_by_node(self.graph).get(node, ())})
        about = self._about(group.nodes, 0 if shelf or group.pooled else len(inner))
        self.parts.append(Part(group.name, self._lane(group.nodes), len(group.nodes), about, parent, gaps, shelf))
        self.of.update(dict.fromkeys(group.nodes, at))
        for own in inner:
            self.add(own, at)

    def _divided(self, group: _Group) -> list[_Group]:
        named, rest = divide(group.nodes, self.clues)
        groups = [_Group(name, nodes) for name, nodes in named.items()]
        return [*groups, _Group(group.name, rest, is_named=False)] if rest else groups

    def _lanes(self, nodes: Sequence[str]) -> list[list[_Group]]:
        """The map's cards, by lane. A part is cut where lanes meet as finely as there is room for."""
        between = [node for node in nodes if self.graph.nodes[node].layer in ("bronze", "silver", "gold")]
        sharings = _SHARING[-1:] if holds_own_layers(self.graph, between, self.clues) else _SHARING

        def cards(groups: Iterable[_Group], sharing: Mapping[Layer, Layer]) -> dict[tuple[Layer, _Group], list[str]]:
            layers = ((self.graph.nodes[node].layer, group, node) for group in groups for node in group.nodes)
            return group_by_key(((sharing.get(layer, layer), group), node) for layer, group, node in layers)

        def sizes(groups: Iterable[_Group], sharing: Mapping[Layer, Layer] = _SHARING[-1]) -> list[int]:
            by_lane = group_by_key((lane, len(own)) for (lane, _), own in cards(groups, sharing).items())
            sources = sorted(by_lane.pop("source", []), reverse=True)[:_MOST_SOURCES]
            return [*sources, *(size for own in by_lane.values() for size in own)]

        groups = self._cut(nodes, sizes, lambda groups: len(cards(groups, sharings[0])))
        sharing = next((it for it in sharings if _fit(sizes(groups, it))), _SHARING[-1])
        lanes = group_by_key(
            (lane, _Group(group.name or f"other {self._plural(own)}", own, is_named=bool(group.name)))
            for (lane, group), own in cards(groups, sharing).items()
        )
        notable = sum(len(group.nodes) > len(nodes) / 200 for group in lanes.get("source", ()))
        sources = _pooled([lanes.pop("source")], min(notable + 1, _MOST_SOURCES)) if "source" in lanes else []
        return [*sources, *_pooled(list(lanes.values()), _MOST_CARDS - sum(map(len, sources)))]

    def _cut(
        self, nodes: Sequence[str], sizes: Callable[[list[_Group]], list[int]], count: Callable[[list[_Group]], int]
    ) -> list[_Group]:
        """The outermost parts. One that holds much of the project gives way to its own, if the map has room."""
        groups = self._divided(_Group("", list(nodes)))
        tried: set[_Group] = set()
        while closed := [group for group in groups if group.is_named and group not in tried]:
            group = max(closed, key=lambda group: len(group.nodes))
            share, is_sparse = len(group.nodes) / len(nodes), count(groups) < _SPARSE
            if len(group.nodes) <= _UNDIVIDED or not (is_sparse or share > 0.3):
                break
            tried.add(group)
            inner, others = self._divided(group), [other for other in groups if other is not group]
            named = [part for part in inner if part.is_named]
            if sum(len(part.nodes) for part in named) > len(group.nodes) / 2 and _fit(sizes(others + inner)):
                taken = {other.name.lower() for other in (*others, group)}
                for part in named:
                    longer = f"{group.name}/{part.name}"
                    if part.name.lower() in taken or (share < 0.8 and len(longer) <= _LONGEST_NAME):
                        part.name = longer
                groups = others + inner
                # Names from far down say little without those above them.
                tried.update(inner if share < 0.8 and not is_sparse else ())
        return groups

    def _lane(self, nodes: Sequence[str]) -> Layer:
        """That of most of its results: the nodes that nothing else in it reads."""
        inside = set(nodes)
        results = [node for node in nodes if not any(e.target in inside for e in self.graph.edges_from(node))]
        counts = Counter(self.graph.nodes[node].layer for node in results or nodes)
        return max(reversed(LAYERS), key=counts.__getitem__)

    def _nouns(self, nodes: Iterable[str]) -> list[tuple[str, int]]:
        kinds = (self.graph.nodes[node].kind for node in nodes)
        return Counter(_NOUNS.get(kind, kind.replace("_", " ")) for kind in kinds).most_common()

    def _plural(self, nodes: Iterable[str]) -> str:
        return _phrase(2, self._nouns(nodes)[0][0]).removeprefix("2 ")

    def _about(self, nodes: Sequence[str], parts: int) -> str:
        (noun, count), *others = self._nouns(nodes)
        rest = len(nodes) - count
        more = _phrase(rest, others[0][0]) if len(others) == 1 else f"{rest:,} more"
        if others:
            return f"{_phrase(count, noun)}, {more}"
        return _phrase(count, noun) + (f" · {parts} parts" if parts > 1 else "")


def _phrase(count: int, noun: str) -> str:
    return f"{count:,} queries" if noun == "query" and count != 1 else count_phrase(count, noun)


def _fit(sizes: Sequence[int]) -> bool:
    """Whether cards of these sizes make a map on which few nodes are left to the cards that small parts share."""
    return sum(sorted(sizes, reverse=True)[_MOST_CARDS - 4 :]) <= sum(sizes) / 5


def _pooled(lanes: Sequence[list[_Group]], most: int) -> list[list[_Group]]:
    """In the order of their names. Where there are too many, the smallest of a lane share one card."""
    pools: list[list[_Group]] = [[] for _ in lanes]
    count = sum(map(len, lanes))
    queue = sorted(((group, at) for at, own in enumerate(lanes) for group in own), key=lambda it: len(it[0].nodes))
    for group, at in queue:
        if count > most or len(group.nodes) == 1:
            count -= bool(pools[at])
            pools[at].append(group)
    found = []
    for own, pool in zip(lanes, pools, strict=True):
        small = set(pool) if len(pool) > 1 else set()
        kept = sorted((group for group in own if group not in small), key=lambda it: (not it.is_named, it.name.lower()))
        nodes = [node for group in pool for node in group.nodes]
        found.append([*kept, _Group(f"{len(pool)} smaller parts", nodes, pooled=pool)] if small else kept)
    return found
