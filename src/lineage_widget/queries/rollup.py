"""The hierarchy under each gold target: the target at level 1, what it is made from at level 2, and so on.

The parent is the downstream side. The walk goes level by level, so a row that several paths give is listed once.
"""

from collections.abc import Iterator

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import Index, index_by_key
from lineage_widget.model.records import Diagnostic, Node
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.gaps import Traced
from lineage_widget.queries.lookup import Target, find, find_job
from lineage_widget.queries.trace import trace


class Level(Struct, frozen=True, gc=False):
    """`child` feeds `parent`. At level 1 the child is the top itself, and there is no parent."""

    top_level: str
    parent: str | None
    child: str
    level: int


def rollup(graph: Graph, job: str | None = None, target: str | None = None, source: str | None = None) -> Traced[Level]:
    """The hierarchies of all gold targets or of `target`, cut to the rows that `job` loads or that lead to `source`."""
    flows = (edge for edge in graph.edges if edge.kind != "defines" and not graph.is_relationship(edge))
    below = index_by_key(sorted({(edge.target, edge.source) for edge in flows if edge.source != edge.target}))
    tops = _tops(graph, below) if target is None else [find(graph, target).node]
    rows = (row for top in tops for row in _hierarchy(top, below))
    gaps: list[Diagnostic] = []
    if source is not None:
        start = find(graph, source).node
        reached = {start, *(hop.node for hop in trace(graph, Target(start), "downstream"))}
        rows = (row for top in tops if top in reached for row in _hierarchy(top, below) if row.child in reached)
        gaps += gaps_at(graph, map(Target, sorted(reached)), "downstream")
    if job is not None:
        steps = [bound.step for bound in graph.steps_in(find_job(graph, job))]
        loaded = {(written, read) for step in steps for written in step.writes for read in (None, *step.reads)}
        rows = (row for row in rows if ((row.parent, row.child) if row.parent else (row.child, None)) in loaded)
    levels = list(rows)
    if source is None:  # A job's rows end at what it reads, so only what it writes can lack a child.
        parents = dict.fromkeys(row.child if job is None else row.parent or row.child for row in levels)
        gaps += gaps_at(graph, map(Target, parents), "upstream")
    return Traced(Level, levels, (), graph, gaps)


def _tops(graph: Graph, below: Index[str, str]) -> list[str]:
    """The gold tables that something loads. A graph with none has its last tables on top."""
    tables = [node for node in graph.nodes.values() if node.kind in ("table", "view")]
    targets = [node for node in tables if below(node.id) or _is_mapped(graph, node)]
    gold = [node for node in targets if node.layer == "gold"]
    if any("TargetZone" in node.properties and node.layer_origin == "input" for node in gold):
        # The tables say what is gold, so a zone that only looks it is not.
        gold = [node for node in gold if "TargetZone" not in node.properties or node.layer_origin in ("input", "rule")]
    feeding = {child for node in tables for child in below(node.id)}
    return sorted(node.id for node in gold or [node for node in targets if node.id not in feeding] or targets)


def _is_mapped(graph: Graph, node: Node) -> bool:
    """A target counts even where its only source is itself, or its mapping names none."""
    return any(bound.step.kind == "load" or bound.step.reads for bound in graph.steps_writing(node.id))


def _hierarchy(top: str, below: Index[str, str]) -> Iterator[Level]:
    closing = _closing_edges(top, below)
    yield Level(top, None, top, 1)
    parents, level = [top], 2
    while parents:
        pairs = [(parent, child) for parent in parents for child in below(parent)]
        yield from (Level(top, parent, child, level) for parent, child in pairs)
        parents, level = sorted({child for parent, child in pairs if (parent, child) not in closing}), level + 1


def _closing_edges(top: str, below: Index[str, str]) -> set[tuple[str, str]]:
    """The edges that lead back to a node above. They are listed, but not followed."""
    closing = set()
    is_open = {top: True}
    stack = [(top, iter(below(top)))]
    while stack:
        parent, children = stack[-1]
        child = next(children, None)
        if child is None:
            is_open[stack.pop()[0]] = False
        elif child not in is_open:
            is_open[child] = True
            stack.append((child, iter(below(child))))
        elif is_open[child]:
            closing.add((parent, child))
    return closing
