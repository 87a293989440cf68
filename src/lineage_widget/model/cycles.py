"""Which vertices of a directed graph lie on a common cycle, in linear time and without recursion."""

from collections.abc import Hashable, Iterable

from lineage_widget.model.groups import group_by_key


def components(edges: Iterable[tuple[Hashable, Hashable]]) -> dict[Hashable, Hashable]:
    """Give each vertex a label that it shares with exactly those that it both reaches and is reached from."""
    forward = group_by_key(edges)
    backward = group_by_key((target, source) for source, targets in forward.items() for target in targets)
    finished = []
    seen: set[Hashable] = set()
    for start in forward:
        stack = [] if start in seen else [start]
        seen.add(start)
        while stack:
            if not forward.get(stack[-1]):
                finished.append(stack.pop())
            elif (vertex := forward[stack[-1]].pop()) not in seen:
                seen.add(vertex)
                stack.append(vertex)
    labels: dict[Hashable, Hashable] = {}
    for start in reversed(finished):
        stack = [start]
        while stack:
            if (vertex := stack.pop()) not in labels:
                labels[vertex] = start
                stack += backward.get(vertex, ())
    return labels
