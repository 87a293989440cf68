"""Which nodes a view shows, and which of them stand in groups."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final

from lineage_widget.diagram.wire import View
from lineage_widget.export.figure.graph import Node, SliceGraph, section_of
from lineage_widget.export.figure.path import Path
from lineage_widget.model.records import Layer
from lineage_widget.queries.trace import WAYS, ways_of

GROUP_ABOVE: Final = 60
_NEAREST: Final = 30
_CONTEXT: Final = 8


@dataclass(eq=False)
class Group:
    id: str
    layer: Layer
    domain: str
    members: list[Node] = field(default_factory=list)
    #: Members that the slice leaves out.
    left_out: int = 0


def scope_of(
    graph: SliceGraph, view: View, focus: Path | None, lit: Path | None, group_above: int
) -> tuple[list[Node], list[Group]]:
    passes = _filter_of(graph, view)

    def known(ids: Iterable[str]) -> list[Node]:
        return [graph.nodes[node] for node in ids if node in graph.nodes]

    starts = known(path.start.node for path in (focus, lit) if path)
    shown = [*filter(passes, known(focus.nodes if focus else graph.nodes)), *starts]
    if focus:
        shown += filter(passes, _context(graph, focus, view))
    # A column lights its whole path, and selected code shows what it reads and writes.
    if lit and lit.start.column:
        followed = known(_nearest(lit))
        shown += filter(passes, known(lit.nodes))
    else:
        followed = [other for node in starts for way in WAYS for other in node.uses[way]]
    shown += filter(passes, followed)
    # Code that only writes is drawn as a label on its edges.
    labels = {node for node in shown if node.uses["downstream"] and not any(node.edges.values())}
    shown = [node for node in dict.fromkeys(shown) if node in starts or node not in labels]
    if len(shown) <= group_above:
        return shown, []
    return _in_groups(graph, view, shown, {*starts, *followed, *known(_nearest(focus) if focus else ())}, focus)


def _among(chosen: Sequence[str], *values: str) -> bool:
    return not chosen or any(value in chosen for value in values)


def _filter_of(graph: SliceGraph, view: View) -> Callable[[Node], bool]:
    jobs = [graph.nodes[job] for job in view.jobs if job in graph.nodes]
    in_jobs = {*jobs, *(node for job in jobs for way in WAYS for node in job.neighbours(way))}
    return lambda node: (
        _among(view.layers, node.outline.layer)
        and _among(view.domains, node.outline.domain or "")
        and _among(view.kinds, node.outline.kind)
        and _among(view.tags, *node.outline.tags, *node.outline.column_tags)
        and (not view.jobs or node in in_jobs)
    )


def _context(graph: SliceGraph, focus: Path, view: View) -> list[Node]:
    """Around a column, the other tables that feed its table. Around a model object, its relationships."""
    node = graph.nodes[focus.start.node]
    if view.depth == 0:
        return []
    if focus.start.column is None:
        return [edge.far_end(way) for way in WAYS for edge in node.edges[way] if edge.relationship]
    others = dict.fromkeys(other for way in ways_of(view.direction) for other in node.neighbours(way))
    unseen = [other for other in others if other.id not in focus.nodes]
    return unseen if len(unseen) <= _CONTEXT else []


def _nearest(path: Path) -> list[str]:
    by_distance = sorted(path.nodes, key=lambda node: abs(path.nodes[node]))
    return by_distance[:_NEAREST] if len(by_distance) > GROUP_ABOVE else by_distance


def _in_groups(
    graph: SliceGraph, view: View, shown: list[Node], cards: set[Node], focus: Path | None
) -> tuple[list[Node], list[Group]]:
    groups: dict[str, Group] = {}

    def group_of(layer: Layer, domain: str, upstream: bool) -> Group:
        # What lies above a focus and what lies below it never share a group, or the group would lie on both sides.
        name = f"\n{layer}\n{domain}\n{'up' if upstream else ''}"
        return groups.setdefault(name, Group(name, layer, domain))

    for node in shown:
        if node not in cards:
            upstream = focus is not None and focus.nodes.get(node.id, 0) < 0
            group_of(node.outline.layer, node.section, upstream).members.append(node)
    if not (focus or view.kinds or view.tags or view.jobs):
        for rest in graph.slice.outline.left_out:
            if _among(view.layers, rest.layer) and _among(view.domains, rest.domain):
                group_of(rest.layer, section_of(graph.slice, rest.part), False).left_out += rest.count
    alone = [group for group in groups.values() if len(group.members) == 1 and not group.left_out]
    nodes = [*(node for node in shown if node in cards), *(group.members[0] for group in alone)]
    return nodes, [group for group in groups.values() if group not in alone]
