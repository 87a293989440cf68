"""Find what each edit names, and carry it out. An edit that does not fit costs itself alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from typing import Any, NoReturn, get_args

from msgspec.structs import replace

from lineage_widget.inputs.config import Rule
from lineage_widget.inputs.edits import Change, Edits, Pair, Pick, checked_edits
from lineage_widget.link.edits.bridge import hide_nodes
from lineage_widget.link.edits.edges import EdgeEdit, add_edges, edge_exists, remove_edges
from lineage_widget.link.edits.groups import group_nodes
from lineage_widget.link.edits.rebuild import with_warnings
from lineage_widget.link.edits.rounds import WARNING_CODE, Round
from lineage_widget.link.nodes import finish_nodes, implied_declaration
from lineage_widget.link.rules import Patterns, Rules
from lineage_widget.link.scrub import scrubbed_record
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.names import is_table, table_id
from lineage_widget.model.records import CODE_KINDS, Column, Diagnostic, Node, NodeKind
from lineage_widget.queries.lookup import Target, find


def with_edits(graph: Graph, rounds: Iterable[Round]) -> Graph:
    """The graph after each of the edits, with a warning for each that no longer fits."""
    warnings: list[Diagnostic] = []
    for edits, warns, nodes in rounds:
        editor = _Editor(graph, set() if nodes is None else graph.nodes.keys() - nodes)
        graph = editor.apply(edits)
        for message, name, line in editor.mismatches if warns else ():
            warnings.append(Diagnostic(WARNING_CODE, f"An edit was skipped. {message}", edits.file, line, subject=name))
    return with_warnings(graph, (*graph.warnings, *warnings)) if warnings else graph


def edit_now(graph: Graph, arguments: Mapping[str, Any]) -> tuple[Graph, Edits]:
    """The graph after a call to `edit`, and the edits to repeat on a later graph. One that does not fit raises."""

    def fail(_: object, message: str) -> NoReturn:
        raise LineageError(message[0].upper() + message[1:]) from None

    editor = _Editor(graph, set())
    edits = checked_edits(arguments, fail, {}, "<edit>")
    edited = editor.apply(edits)
    if editor.mismatches:
        fail(None, editor.mismatches[0][0])
    # A short name may fit a second node once another graph is joined on.
    ids = editor.resolved_ids

    def pairs(given: Sequence[Pair]) -> tuple[Pair, ...]:
        return tuple(Pair(ids.get(pair.source, pair.source), ids.get(pair.target, pair.target)) for pair in given)

    def picks(given: Sequence[Pick]) -> tuple[Pick, ...]:
        return tuple(Pick(ids.get(pick.name, pick.name)) for pick in given)

    groups = {name: picks(members) for name, members in edits.groups.items()}
    changes = tuple(replace(change, name=editor.changed_ids.get(change.name, change.name)) for change in edits.nodes)
    return edited, Edits(pairs(edits.remove), pairs(edits.add), picks(edits.hide), groups, changes)


class _Editor:
    def __init__(self, graph: Graph, outside: set[str]) -> None:
        """`outside` has the nodes that a subfolder's edits leave alone, though a new edge may have one end there."""
        self.graph = graph
        self.outside = outside
        self._inside: tuple[Graph, Graph] | None = None
        #: For each edit that did not fit: why, the name that it gives, and its line.
        self.mismatches: list[tuple[str, str, int | None]] = []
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
                with self._noting_mismatch(name, picks[0].line):
                    self.graph = group_nodes(self.graph, name, members)
        nodes = dict(self.graph.nodes)
        for change in edits.nodes:
            with self._noting_mismatch(change.name, change.line):
                target = self._require_inside(self._look_up(change.name))
                self.changed_ids[change.name] = str(target)
                nodes[target.node] = _apply_change(nodes[target.node], target.column, change)
        return self._with_nodes(nodes.values()) if edits.nodes else self.graph

    @contextmanager
    def _noting_mismatch(self, name: str, line: int | None) -> Iterator[None]:
        try:
            yield
        except LineageError as error:
            self.mismatches.append((str(error), name, line))

    def _with_nodes(self, nodes: Iterable[Node]) -> Graph:
        graph = self.graph
        return Graph(
            sorted(nodes, key=lambda node: node.id), graph.edges, graph.bound_steps, graph.warnings, graph.sources
        )

    def _look_up(self, name: str) -> Target:
        """The node or column that the name means, by preference among those that this folder's edits may touch."""
        if self.outside:
            if self._inside is None or self._inside[0] is not self.graph:
                self._inside = self.graph, copy(self.graph)
                self._inside[1].nodes = {id: node for id, node in self.graph.nodes.items() if id not in self.outside}
            with suppress(LineageError):
                return find(self._inside[1], name)
        return find(self.graph, name)

    def _find(self, name: str) -> Target:
        target = self._look_up(name)
        self.resolved_ids.setdefault(name, str(target))
        return target

    def _require_inside(self, target: Target) -> Target:
        if target.node in self.outside:
            raise LineageError(f"No file in this folder makes or reads '{target.node}'. Move the edit further up.")
        return target

    def _pick_nodes(self, picks: Sequence[Pick]) -> set[str]:
        picked: set[str] = set()
        for pick in picks:
            with self._noting_mismatch(pick.name, pick.line):
                if pick.name not in self.graph.nodes and ("*" in pick.name or "?" in pick.name):
                    pattern = Patterns([Rule(pick.name)])
                    found = set(filter(pattern.of_node, self.graph.nodes.keys() - self.outside))
                    if not found:
                        raise LineageError(f"No node fits the pattern '{pick.name}'.")
                    # `shop.*` means a schema, and not also the semantic model of that name.
                    picked |= {node for node in found if is_table(node)} or found
                elif (target := self._require_inside(self._find(pick.name))).column is None:
                    picked.add(target.node)
                else:
                    raise LineageError(f"'{pick.name}' is a column, and only nodes can be hidden or grouped.")
        return picked

    def _to_remove(self, pairs: Sequence[Pair]) -> Iterator[EdgeEdit]:
        for pair in pairs:
            with self._noting_mismatch(pair.target, pair.line):
                source, target = (self._require_inside(self._find(name)) for name in (pair.source, pair.target))
                edge = _edge_edit(source, target, pair)
                if not edge_exists(self.graph, edge):
                    is_reversed = edge_exists(self.graph, EdgeEdit(edge.target, edge.source, None))
                    hint = " There is one the other way round." if is_reversed else ""
                    raise LineageError(f"There is no edge from '{edge.source}' to '{edge.target}' to remove.{hint}")
                yield edge

    def _to_add(self, pairs: Sequence[Pair]) -> Iterator[EdgeEdit]:
        for pair in pairs:
            before = self.graph
            with self._noting_mismatch(pair.target, pair.line):
                try:
                    edge = _edge_edit(self._find_or_add_end(pair.source), self._find_or_add_end(pair.target), pair)
                    if edge.source.node in self.outside:
                        self._require_inside(edge.target)
                except LineageError:
                    self.graph = before
                    raise
                if edge.target.column and self.graph.nodes[edge.target.node].kind in CODE_KINDS:
                    raise LineageError(f"'{edge.target.node}' is code, which has no columns.")
                yield edge

    def _find_or_add_end(self, name: str) -> Target:
        """An end of a new edge may be a column that nothing lists yet, or a new node that is given its kind."""
        try:
            return self._find(name)
        except LineageError as error:
            unknown = error
        owner, _, column = name.rpartition(".")
        with suppress(LineageError):
            node = self._find(owner)
            if column and node.column is None and not self.graph.nodes[node.node].complete:
                self.resolved_ids[name] = f"{node.node}.{column}"
                return Target(node.node, column)
        kind, _, rest = name.partition(":")
        if kind not in get_args(NodeKind) or not rest.strip() or owner in self.graph.nodes:
            raise LineageError(f"{unknown} To make a new node, put its kind in front, as in 'dashboard:Sales'.")
        id = table_id(rest) if kind in ("table", "view") else name
        if id not in self.graph.nodes:
            declaration = replace(implied_declaration(id), kind=kind, declares=True)
            added = finish_nodes({id: declaration}, [], [], Rules([]))
            self.graph = self._with_nodes([*self.graph.nodes.values(), *added.values()])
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
