"""Fold several nodes into one. It has the columns of the members that the outside sees, each with its own path."""

from collections import Counter
from collections.abc import Iterator, Set

from msgspec.structs import replace

from lineage_widget.link.edits.bridge import Bridge
from lineage_widget.link.edits.gaps import through_nodes
from lineage_widget.link.edits.rebuild import rebuild_graph, with_warnings
from lineage_widget.link.edits.tags import with_tags_handed_on
from lineage_widget.link.merge import unite_tags
from lineage_widget.model.errors import LineageError
from lineage_widget.model.gaps import WHOLE, Site
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CODE_KINDS, LAYERS, STAR, BoundStep, ColumnEdge, Node, NodeKind, Output
from lineage_widget.plan.stated import stated_step


def group_nodes(graph: Graph, name: str, members: Set[str]) -> Graph:
    return _Group(graph, name, members).fold()


class _Group:
    def __init__(self, graph: Graph, name: str, members: Set[str]) -> None:
        self.graph, self.name, self.members = graph, name, members
        kinds = {graph.nodes[node].kind for node in members}
        self.kind: NodeKind = min(kinds) if len(kinds) == 1 else "job" if kinds <= CODE_KINDS else "table"
        self.id = name.strip().lower() if self.kind in ("table", "view") else f"{self.kind}:{name.strip()}"
        if self.id in graph.nodes and self.id not in members:
            raise LineageError(f"The group '{name}' has the name of a node outside it. Choose another.")
        onward = {node: {edge.target for edge in graph.edges_from(node)} - {node} for node in sorted(members)}
        #: The members that feed the outside, or nothing.
        self.exits = [node for node, targets in onward.items() if not targets or targets - members] or sorted(members)
        self.graph = with_tags_handed_on(graph, members - set(self.exits))
        counts = Counter(column.name.lower() for node in self.exits for column in graph.nodes[node].columns)
        self.shared = {column for column, count in counts.items() if count > 1}

    def fold(self) -> Graph:
        graph, members = self.graph, self.members
        inner, links, _ = Bridge(graph, members).into(set(self.exits))
        steps = [bound for bound in graph.bound_steps if members.isdisjoint(bound.step.writes)]
        for bound in graph.bound_steps:
            outside = tuple(node for node in bound.step.writes if node not in members)
            if outside and outside != bound.step.writes:
                edges = tuple(edge for edge in bound.edges if edge.target in outside)
                steps.append(replace(bound, step=replace(bound.step, writes=outside), edges=edges, outputs=()))
        steps += [bound for bound in inner if bound.step.writes]
        links += [edge for edge in graph.stepless_edges() if edge.target not in members or edge.kind == "defines"]
        links = [replace(edge, source=self._node(edge.source), target=self._node(edge.target)) for edge in links]
        nodes = [*(node for node in graph.nodes.values() if node.id not in members), self._group_node()]
        kept = [edge for edge in links if not edge.source == edge.target == self.id]
        folded = rebuild_graph(graph, nodes, map(self._fold_step, steps), kept, {self.id})
        return with_warnings(folded, through_nodes(graph, folded, members, self._sites))

    def _sites(self, site: Site) -> list[Site]:
        """A member's site as one of the group. The other members' columns are no part of it."""
        if site.node not in self.exits:
            return []
        if site.column != WHOLE:
            return [Site(self.id, self._column(site.node, site.column)[1].lower())]
        others = (
            self._column(node, column.name)[1].lower()
            for node in self.exits
            for column in self.graph.nodes[node].columns
            if node != site.node or not site.covers(column.name.lower())
        )
        return [Site(self.id, WHOLE, tuple(sorted({*site.excluded, *others})))]

    def _group_node(self) -> Node:
        nodes = [self.graph.nodes[node] for node in sorted(self.members)]
        columns = (
            replace(column, name=self._column(node, column.name)[1], primary_key=False)
            for node in self.exits
            for column in self.graph.nodes[node].columns
        )
        domains, owners = {node.domain for node in nodes}, {node.owner for node in nodes}
        return Node(
            self.id,
            self.name,
            self.kind,
            max((node.layer for node in nodes), key=LAYERS.index),
            domain=domains.pop() if len(domains) == 1 else None,
            tags=unite_tags(tag for node in nodes for tag in node.tags),
            columns=tuple(columns),
            owner=owners.pop() if len(owners) == 1 else None,
            layer_origin="rule",
            properties={"members": [node.id for node in nodes]},
        )

    def _node(self, node: str) -> str:
        return self.id if node in self.members else node

    def _column(self, node: str, column: str) -> tuple[str, str]:
        if node in self.members and column.lower() in self.shared:
            namesakes = [other for other in self.exits if self.graph.nodes[other].name == self.graph.nodes[node].name]
            column = f"{self.graph.nodes[node].name if len(namesakes) == 1 else node}.{column}"
        return self._node(node), column

    def _fold_step(self, bound: BoundStep) -> BoundStep:
        step = bound.step
        if self.members.isdisjoint((*step.reads, *step.writes, step.container)):
            return bound
        # Only a group of code can hold steps.
        is_code = self.kind in CODE_KINDS or not step.writes
        container = step.container if step.container not in self.members else self.id if is_code else None
        writes = tuple(dict.fromkeys(map(self._node, step.writes)))
        reads = tuple(dict.fromkeys(self._node(node) for node in step.reads))
        edges = (new for edge in bound.edges for new in self._edges(edge) if not new.source == new.target == self.id)
        rows = (self._column(*pair) for pair in bound.row_columns)
        outputs = (
            Output(*self._column(output.node, output.column), output.transform, output.expression, output.line)
            for output in bound.outputs
        )
        giving = {self._node(node) for node in step.reads if node not in step.names_only}
        step = replace(step, writes=writes, container=container, names_only=tuple(n for n in reads if n not in giving))
        folded = stated_step(replace(step, reads=reads), edges, rows, outputs)
        equated = tuple(new for edge in bound.equated for new in self._edges(edge) if new.source != new.target)
        return replace(
            folded, unused_columns=tuple(self._column(*pair) for pair in bound.unused_columns), equated=equated
        )

    def _edges(self, edge: ColumnEdge) -> Iterator[ColumnEdge]:
        """The columns that a `*`'s own member lists are spelt out. The rest may be another member's, so is a guess."""
        member = next((node for node in (edge.source, edge.target) if node in self.members), None)
        parts = [edge]
        if member and edge.source_column == edge.target_column == STAR:
            names = [own.name for own in self.graph.nodes[member].columns if own.name.lower() not in edge.excluded]
            direct = replace(edge, transform="direct", excluded=())
            parts = [replace(direct, source_column=name, target_column=name) for name in names]
            qualified = {self._column(node, name)[1].lower() for node in self.exits for name in self.shared}
            excluded = tuple(sorted({*edge.excluded, *map(str.lower, names), *qualified}))
            parts.append(replace(edge, excluded=excluded, ambiguous=edge.ambiguous or len(self.exits) > 1))
        for part in parts:
            source, source_column = self._column(part.source, part.source_column)
            target, target_column = self._column(part.target, part.target_column)
            yield replace(part, source=source, source_column=source_column, target=target, target_column=target_column)
