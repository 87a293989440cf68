"""The part of a graph that a browser gets: everything where that fits, else what is around the targets."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Final

from lineage_widget.diagram.detail import idle_records, node_detail, path_columns, steering_records, write_records
from lineage_widget.diagram.local_paths import stand_ins
from lineage_widget.diagram.outline import bounded_outline, nearest
from lineage_widget.diagram.wire import Detail, Idle, NodeDetail, Slice, Steering, Wanted, Write, as_tuple, sent_size
from lineage_widget.model.graph import Graph
from lineage_widget.queries.lookup import Target

#: Bytes as sent. With the bundle, the synced state stays under 2 MB.
BUDGET: Final = 1_750_000
_OUTLINE_SHARE: Final = 0.7
#: Where not everything fits, more detail than this only makes each answer slower.
_NEARBY: Final = 80
_COLUMN_BYTES: Final = 12


def slice_of(graph: Graph, targets: Sequence[Target] = (), wanted: Wanted | None = None, budget: int = BUDGET) -> Slice:
    """A slice of about `budget` bytes at most. Earlier targets are served first."""
    wanted = wanted or Wanted()
    paths = {target: path_columns(graph, target) for target in targets if target.column is not None}
    first = list(
        dict.fromkeys(
            chain((target.node for target in targets), (node for node in wanted.nodes if node in graph.nodes))
        )
    )
    on_paths = [node for path in paths.values() for node in path]
    outline = bounded_outline(graph, first + on_paths, wanted.groups, int(budget * _OUTLINE_SHARE))
    left = budget - sent_size(outline)
    if not outline.left_out and (whole := _whole_detail(graph, left)):
        return Slice(outline, whole)

    outlined = {node.id for node in outline.nodes}
    detail = _Details(graph, left)
    detail.add_nodes(node for node in first[: len(targets)] if node in outlined)
    traced = [str(target) for target, path in paths.items() if detail.add_path(path) and outlined.issuperset(path)]
    nearby = dict.fromkeys(chain(on_paths[:_NEARBY], islice(nearest(graph, first), 2 * _NEARBY)))
    detail.add_nodes(node for node in chain(first, islice(nearby, _NEARBY)) if node in outlined)
    return Slice(outline, detail.build(traced))


def is_whole(graph: Graph, part: Slice) -> bool:
    return len(part.detail.nodes) == len(graph.nodes)


def covers(graph: Graph, part: Slice, targets: Sequence[Target], wanted: Wanted) -> bool:
    """Whether the slice already holds all that these targets need."""
    if is_whole(graph, part):
        return True
    needed = {*wanted.nodes, *(target.node for target in targets)}
    if any(node.id in needed and any(node.beyond) for node in part.outline.nodes):
        return False
    if any((group.layer, group.domain) in wanted.groups for group in part.outline.left_out):
        return False
    return needed <= {node.id for node in part.detail.nodes} and all(
        target.column is None or str(target) in part.detail.traced for target in targets
    )


def _whole_detail(graph: Graph, budget: int) -> Detail | None:
    at_least = sum(len(node.columns) for node in graph.nodes.values()) + sum(len(bound.edges) for bound in graph.blocks)
    detail = _Details(graph, budget)
    return detail.build(()) if at_least * _COLUMN_BYTES <= budget and detail.add_nodes(graph.nodes) else None


class _Details:
    """Collects detail until its bytes run out."""

    def __init__(self, graph: Graph, budget: int) -> None:
        self.graph = graph
        self.left = budget
        self.nodes: dict[str, NodeDetail] = {}
        self.steps: dict[str, tuple[list[Write], list[Idle], list[Steering]]] = {}
        self.columns: dict[str, set[str]] = {}

    def add_nodes(self, nodes: Iterable[str]) -> bool:
        for node in nodes:
            if node not in self.nodes:
                detail = node_detail(self.graph, node)
                if not self._put(node, None, sent_size(detail)):
                    return False
                self.nodes[node] = detail
        return True

    def add_path(self, path: dict[str, set[str]]) -> bool:
        for node, columns in path.items():
            if node not in self.nodes:
                self.columns[node] = self.columns.get(node, set()) | columns
                if not self._put(node, self.columns[node], 0):
                    return False
        return True

    def build(self, traced: Iterable[str]) -> Detail:
        parts = self.steps.values()
        written = tuple(record for found, _, _ in parts for record in found)
        return Detail(
            tuple(self.nodes.values()),
            written,
            as_tuple(traced),
            as_tuple(record for _, found, _ in parts for record in found),
            as_tuple(record for _, _, found in parts for record in found),
            stand_ins(self.graph.nodes, (*self.nodes.values(), *written)),
        )

    def _put(self, node: str, columns: set[str] | None, extra: int) -> bool:
        graph = self.graph
        found = (
            write_records(graph, node, columns),
            idle_records(graph, node, columns),
            steering_records(graph, node, columns),
        )
        cost = sent_size(found) + extra - sent_size(self.steps.get(node, ([], [], [])))
        if cost > self.left:
            return False
        self.left -= cost
        self.steps[node] = found
        return True
