"""Find what each edit names, and carry it out. An edit that does not fit costs itself alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from typing import Any, NoReturn, get_args

from msgspec.structs import replace

from lineage_widget.inputs.config import Rule
from lineage_widget.inputs.edits import Change, Edits, Pair, Pick, checked_edits
from lineage_widget.link.edits.bridge import hide_nodes
from lineage_widget.link.edits.edges import EdgeEdit, add_edges, edge_exists, remove_edges
from lineage_widget.link.edits.groups import group_id, group_nodes
from lineage_widget.link.edits.rounds import WARNING_CODE, Round
from lineage_widget.link.nodes import finished_nodes, undeclared
from lineage_widget.link.rules import Patterns, Rules
from lineage_widget.link.scrub import scrubbed_record
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.names import is_table, table_id
from lineage_widget.model.records import CODE_KINDS, Column, Diagnostic, Node, NodeKind
from lineage_widget.queries.lookup import Target, find

#: Takes the message, the name that the edit gives, and its line.
_OnMismatch = Callable[[str, str, int | None], None]


def with_edits(graph: Graph, rounds: Iterable[Round]) -> Graph:
    """The graph after each of the edits, with a warning for each that no longer fits."""
    warnings: list[Diagnostic] = []
    for edits, warns, nodes in rounds:

        def warn(message: str, name: str, line: int | None, file: str = edits.file, warns: bool = warns) -> None:
            if warns:
                warnings.append(Diagnostic(WARNING_CODE, f"An edit was skipped. {message}", file, line, subject=name))

        graph = _Editor(graph, warn, set() if nodes is None else graph.nodes.keys() - nodes).apply(edits)
    if not warnings:
        return graph
    return Graph(graph.nodes.values(), graph.edges, graph.blocks, (*graph.warnings, *warnings), graph.sources)


def edit_now(graph: Graph, arguments: Mapping[str, Any]) -> tuple[Graph, Edits]:
    """The graph after a call to `edit`, and the edits to repeat on a later graph. One that does not fit raises."""

    def fail(_: object, message: str) -> NoReturn:
        raise LineageError(message[0].upper() + message[1:]) from None

    editor = _Editor(graph, lambda message, *_: fail(None, message))
    edits = checked_edits(arguments, fail, {}, "<edit>")
    edited = editor.apply(edits)

    # A short name may fit a second node once another graph is joined on.
    def full_id(name: str) -> str:
        return editor.resolved_ids.get(name, name)

    def pairs(given: Sequence[Pair]) -> tuple[Pair, ...]:
        return tuple(Pair(full_id(pair.source), full_id(pair.target)) for pair in given)

    def picks(given: Sequence[Pick]) -> tuple[Pick, ...]:
        return tuple(Pick(full_id(pick.name)) for pick in given)

    groups = {name: picks(members) for name, members in edits.groups.items()}
    changes = tuple(replace(change, name=editor.changed_ids.get(change.name, change.name)) for change in edits.nodes)
    return edited, Edits(pairs(edits.remove), pairs(edits.add), picks(edits.hide), groups, changes)


class _Outside(LineageError):
    def __init__(self, target: Target) -> None:
        super().__init__(f"No file in this folder makes or reads '{target.node}'. Move the edit further up.")
        self.target = target


class _Editor:
    def __init__(self, graph: Graph, on_mismatch: _OnMismatch, outside: Iterable[str] = ()) -> None:
        """`outside` has the nodes that a subfolder's edits leave alone, though a new edge may have one end there."""
        self.graph = graph
        self.outside = set(outside)
        self._inside: tuple[Graph, Graph] | None = None
        self.on_mismatch = on_mismatch
        #: The id that each name turned out to mean, before and after grouping.
        self.resolved_ids: dict[str, str] = {}
        self.changed_ids: dict[str, str] = {}

    def apply(self, edits: Edits) -> Graph:
        edits = replace(edits, nodes=tuple(map(scrubbed_record, edits.nodes)))
        if edges := list(self._to_remove(edits.remove)):
            self.graph = remove_edges(self.graph, edges)
        if edges := list(self._to_add(edits.add)):
            self.graph = add_edges(self.graph, edges, edits.file)
        if hidden := self._pick_nodes(edits.hide):
            self.graph = hide_nodes(self.graph, hidden)
        for name, picks in edits.groups.items():
            if members := self._pick_nodes(picks):
                with self._reporting_mismatch(name, picks[0].line):
                    if group_id(self.graph, name, members) in self.graph.nodes.keys() - members:
                        raise LineageError(f"The group '{name}' has the name of a node outside it. Choose another.")
                    self.graph = group_nodes(self.graph, name, members)
        nodes = dict(self.graph.nodes)
        for change in edits.nodes:
            with self._reporting_mismatch(change.name, change.line):
                target = self._find_inside(change.name)
                self.changed_ids[change.name] = str(target)
                nodes[target.node] = _apply_change(nodes[target.node], target.column, change)
        return self._with_nodes(nodes.values()) if edits.nodes else self.graph

    @contextmanager
    def _reporting_mismatch(self, name: str, line: int | None) -> Iterator[None]:
        try:
            yield
            return
        except LineageError as error:
            message = str(error)
        self.on_mismatch(message, name, line)

    def _with_nodes(self, nodes: Iterable[Node]) -> Graph:
        graph = self.graph
        return Graph(sorted(nodes, key=lambda node: node.id), graph.edges, graph.blocks, graph.warnings, graph.sources)

    def _find_inside(self, name: str) -> Target:
        """The node or column that the name means among those that this folder's edits may touch."""
        if not self.outside:
            return find(self.graph, name)
        if self._inside is None or self._inside[0] is not self.graph:
            self._inside = self.graph, copy(self.graph)
            self._inside[1].nodes = {id: node for id, node in self.graph.nodes.items() if id not in self.outside}
        with suppress(LineageError):
            return find(self._inside[1], name)
        other = find(self.graph, name)
        if other.node in self.outside:
            raise _Outside(other)
        return other

    def _find(self, name: str) -> Target:
        target = self._find_inside(name)
        self.resolved_ids.setdefault(name, str(target))
        return target

    def _find_anywhere(self, name: str) -> Target:
        try:
            return self._find(name)
        except _Outside as error:
            return error.target

    def _pick_nodes(self, picks: Sequence[Pick]) -> set[str]:
        picked: set[str] = set()
        for pick in picks:
            with self._reporting_mismatch(pick.name, pick.line):
                if pick.name not in self.graph.nodes and ("*" in pick.name or "?" in pick.name):
                    pattern = Patterns([Rule(pick.name)])
                    if not (
                        found := {node for node in self.graph.nodes.keys() - self.outside if pattern.of_node(node)}
                    ):
                        raise LineageError(f"No node fits the pattern '{pick.name}'.")
                    # `shop.*` means a schema, and not also the semantic model of that name.
                    picked |= {node for node in found if is_table(node)} or found
                elif (target := self._find(pick.name)).column is None:
                    picked.add(target.node)
                else:
                    raise LineageError(f"'{pick.name}' is a column, and only nodes can be hidden or grouped.")
        return picked

    def _to_remove(self, pairs: Sequence[Pair]) -> Iterator[EdgeEdit]:
        for pair in pairs:
            with self._reporting_mismatch(pair.target, pair.line):
                edge = _edge_edit(self._find(pair.source), self._find(pair.target), pair)
                if not edge_exists(self.graph, edge):
                    is_reversed = edge_exists(self.graph, EdgeEdit(edge.target, edge.source, None))
                    hint = " There is one the other way round." if is_reversed else ""
                    raise LineageError(f"There is no edge from '{edge.source}' to '{edge.target}' to remove.{hint}")
                yield edge

    def _to_add(self, pairs: Sequence[Pair]) -> Iterator[EdgeEdit]:
        for pair in pairs:
            before = self.graph
            with self._reporting_mismatch(pair.target, pair.line):
                try:
                    edge = _edge_edit(self._find_or_add_end(pair.source), self._find_or_add_end(pair.target), pair)
                    if self.outside >= {edge.source.node, edge.target.node}:
                        raise _Outside(edge.target)
                except LineageError:
                    self.graph = before
                    raise
                if edge.target.column and self.graph.nodes[edge.target.node].kind in CODE_KINDS:
                    raise LineageError(f"'{edge.target.node}' is code, which has no columns.")
                if not edge_exists(self.graph, edge):
                    yield edge

    def _find_or_add_end(self, name: str) -> Target:
        """An end of a new edge may be a column that nothing lists yet, or a new node that is given its kind."""
        try:
            return self._find_anywhere(name)
        except LineageError as error:
            unknown = error
        owner, _, column = name.rpartition(".")
        with suppress(LineageError):
            node = self._find_anywhere(owner)
            if column and node.column is None and not self.graph.nodes[node.node].complete:
                self.resolved_ids[name] = f"{node.node}.{column}"
                return Target(node.node, column)
        kind, _, rest = name.partition(":")
        if kind not in get_args(NodeKind) or not rest.strip() or owner in self.graph.nodes:
            raise LineageError(f"{unknown} To make a new node, put its kind in front, as in 'dashboard:Sales'.")
        id = table_id(rest) if kind in ("table", "view") else name
        if id not in self.graph.nodes:
            declaration = replace(undeclared(id), kind=kind, declares=True)
            self.graph = self._with_nodes(
                [*self.graph.nodes.values(), *finished_nodes({id: declaration}, {}, [], [], Rules([])).values()]
            )
        return Target(id)


def _edge_edit(source: Target, target: Target, pair: Pair) -> EdgeEdit:
    if (source.column is None) != (target.column is None):
        raise LineageError(f"An edge joins two nodes or two columns, not '{source}' and '{target}'.")
    return EdgeEdit(source, target, pair.line)


def _apply_change(node: Node, column: str | None, change: Change) -> Node:
    values = dict(change.values)
    if column is None:
        values |= {"name": values.pop("label")} if "label" in values else {}
        return replace(node, **values, **({"layer_origin": "rule"} if "layer" in values else {}))
    if others := values.keys() - {"description", "tags"}:
        raise LineageError(f"'{change.name}' is a column, which takes a description and tags, but no {min(others)}.")
    listed = node.columns if any(known.name == column for known in node.columns) else (*node.columns, Column(column))
    return replace(node, columns=tuple(replace(known, **values) if known.name == column else known for known in listed))
