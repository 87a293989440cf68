"""The part of a graph that a browser gets: everything where that fits, else what is around the targets."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Final

from lineage_widget.diagram.detail import StepRecords, node_detail, path_columns, step_records
from lineage_widget.diagram.folds import LIVE_WORK, has_folds, with_folds
from lineage_widget.diagram.local import stand_ins
from lineage_widget.diagram.outline import bounded_outline, nearest
from lineage_widget.diagram.parts import parts_of
from lineage_widget.diagram.wire import Detail, NodeDetail, Slice, Wanted, as_tuple, sent_size
from lineage_widget.model.graph import Graph
from lineage_widget.queries.lookup import Target

#: Bytes as sent. With the bundle, the synced state stays under 2 MB.
BUDGET: Final = 1_750_000
_OUTLINE_SHARE: Final = 0.7
#: Where not everything fits, more detail than this only makes each answer slower.
_NEARBY: Final = 80
_COLUMN_BYTES: Final = 12


def slice_of(
    graph: Graph,
    targets: Sequence[Target] = (),
    wanted: Wanted | None = None,
    budget: int = BUDGET,
    work: int = LIVE_WORK,
) -> Slice:
    """A slice of about `budget` bytes at most. Earlier targets are served first. `work` folds other columns."""
    wanted = wanted or Wanted()
    paths = {target: path_columns(graph, target) for target in targets if target.column is not None}
    asked = (node for node in wanted.nodes if node in graph.nodes)
    first = list(dict.fromkeys([*(target.node for target in targets), *asked]))
    on_paths = [node for path in paths.values() for node in path]
    outline = bounded_outline(graph, first + on_paths, wanted.groups, int(budget * _OUTLINE_SHARE))
    left = budget - sent_size(outline)
    if not outline.left_out and (whole := _whole_detail(graph, left)):
        return with_folds(graph, Slice(outline, whole), targets, work)

    outlined = {node.id for node in outline.nodes}
    detail = _Details(graph, left)
    detail.add_nodes(node for node in first[: len(targets)] if node in outlined)
    traced = [str(target) for target, path in paths.items() if detail.add_path(path) and outlined.issuperset(path)]
    nearby = dict.fromkeys(chain(on_paths[:_NEARBY], islice(nearest(graph, first), 2 * _NEARBY)))
    detail.add_nodes(node for node in chain(first, islice(nearby, _NEARBY)) if node in outlined)
    return with_folds(graph, Slice(outline, detail.build(traced)), targets)


def is_whole(graph: Graph, part: Slice) -> bool:
    return len(part.detail.nodes) == len(graph.nodes)


def covers(graph: Graph, part: Slice, targets: Sequence[Target], wanted: Wanted) -> bool:
    """Whether the slice already holds all that these targets need."""
    if not all(has_folds(graph, part, target) for target in targets):
        return False
    if is_whole(graph, part):
        return True
    needed = {*wanted.nodes, *(target.node for target in targets)}
    if any(node.id in needed and any(node.beyond) for node in part.outline.nodes):
        return False
    if any(at in wanted.groups for rest in part.outline.left_out for at in parts_of(graph).trail(rest.part)):
        return False
    paths = {str(target) for target in targets if target.column is not None}
    return needed <= {node.id for node in part.detail.nodes} and paths.issubset(part.detail.traced)


def _whole_detail(graph: Graph, budget: int) -> Detail | None:
    at_least = sum(len(node.columns) for node in graph.nodes.values()) + sum(
        len(bound.edges) for bound in graph.bound_steps
    )
    detail = _Details(graph, budget)
    return detail.build(()) if at_least * _COLUMN_BYTES <= budget and detail.add_nodes(graph.nodes) else None


class _Details:
    """Collects detail until its bytes run out."""

    def __init__(self, graph: Graph, budget: int) -> None:
        self.graph = graph
        self.left = budget
        self.nodes: dict[str, NodeDetail] = {}
        self.steps: dict[str, StepRecords] = {}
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
        nodes, writes = tuple(self.nodes.values()), tuple(write for part in parts for write in part.writes)
        idle = as_tuple(record for part in parts for record in part.idle)
        steering = as_tuple(record for part in parts for record in part.steering)
        doubts = as_tuple(record for part in parts for record in part.doubts)
        return Detail(
            nodes,
            writes,
            as_tuple(traced),
            idle,
            steering,
            doubts,
            local_folders=stand_ins(self.graph.nodes, nodes + writes),
        )

    def _put(self, node: str, columns: set[str] | None, extra: int) -> bool:
        found = step_records(self.graph, node, columns)
        cost = sent_size(found) + extra - sent_size(self.steps.get(node, StepRecords()))
        if cost > self.left:
            return False
        self.left -= cost
        self.steps[node] = found
        return True
