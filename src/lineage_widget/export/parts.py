"""Split a linked graph by the kind of input that each piece came from. Loaded together, the parts are the whole."""

import re
from collections import defaultdict
from fnmatch import fnmatch

from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import BoundStep, Diagnostic, Edge
from lineage_widget.plan.stated import step_nodes

#: The formats of each kind. Any other format is a kind of its own, named for its first word.
_KINDS = {
    "notebook": ("*-notebook", "databricks-archive", "python", "scala", "r"),
    "model": ("tmdl", "bim"),
    "fabric": ("warehouse", "dataflow", "shortcuts", "pipeline", "copy job"),
    "dbt": ("csv",),
}


def parts_by_kind(graph: Graph) -> dict[str, Graph]:
    """A part also describes the nodes of other parts that it touches, with their gaps, so that it can be read alone."""
    kinds = {source.file: _kind(source.format) for source in graph.sources if source.format != "unreadable"}
    first = next(iter(kinds.values()), "sql")

    def kind_of(*files: str | None) -> str:
        return next((kinds[file] for file in files if file in kinds), first)

    steps: dict[str, list[BoundStep]] = defaultdict(list)
    edges: dict[str, list[Edge]] = defaultdict(list)
    nodes: dict[str, set[str]] = defaultdict(set)
    places = []
    for bound in graph.bound_steps:
        kind = kind_of(bound.step.file)
        places.append((kind, len(steps[kind])))
        steps[kind].append(bound)
        nodes[kind].update(step_nodes(bound))
    for edge in graph.edges:
        ends = graph.nodes[edge.target].file, graph.nodes[edge.source].file
        kind, step = (kind_of(*ends), None) if edge.step is None else places[edge.step]
        edges[kind].append(replace(edge, step=step))
        nodes[kind].update((edge.source, edge.target))
    touched = set().union(*nodes.values())
    for node in graph.nodes.values():
        if node.file in kinds or node.id not in touched:
            nodes[kind_of(node.file)].add(node.id)
    parts = {}
    for kind in sorted({*nodes, *(kind_of(warning.file) for warning in graph.warnings)} or {first}):
        own = (node for node in graph.nodes.values() if node.id in nodes[kind])
        told = (w for w in graph.warnings if kind_of(w.file) == kind or not nodes[kind].isdisjoint(_nodes_of(w)))
        parts[kind] = Graph(own, edges[kind], steps[kind], told)
    return parts


def _nodes_of(gap: Diagnostic) -> list[str]:
    return [site.node for site in (*gap.extent.targets, *gap.extent.sources)] if gap.extent else []


def _kind(format: str) -> str:
    kinds = (kind for kind, formats in _KINDS.items() if any(fnmatch(format, pattern) for pattern in formats))
    return next(kinds, re.split(r"\W", format)[0])
