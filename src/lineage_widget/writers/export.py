"""What a writer gets: the selected slice of a graph, with nothing in it that the file must not give away."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lineage_widget.graph.graph import Graph
from lineage_widget.graph.model import STAR, Block, Diagnostic, Edge, Node, cited, is_manual
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.subgraph import restricted, with_columns
from lineage_widget.queries.trace import Hop, trace
from lineage_widget.view.options import FILTERS, ViewOptions
from lineage_widget.writers.local_paths import LocalPaths

#: Any other property may hold SQL or a formula.
_PLAIN_PROPERTIES = frozenset({"status", "sourceColumn", "sourceDataType"})
_WORD = re.compile(r"[\w:#/$-]+(?:\.[\w:#/$-]+)*")


@dataclass(frozen=True)
class Export:
    graph: Graph
    focus: Target | None
    options: ViewOptions
    #: The folders that the inputs were found in. They are never written.
    roots: Sequence[Path] = ()
    #: The lower-cased suffix of the file, for a format that has several forms.
    suffix: str = ""
    #: The trace of the focus, as far as it is in the slice. A filter may leave gaps in it.
    hops: Sequence[Hop] = ()


def prepare(graph: Graph, focus: str | None, options: ViewOptions, evidence: bool, roots: Sequence[Path]) -> Export:
    target = None if focus is None else find(graph, focus)
    options = options.within(graph)
    hops: Sequence[Hop] = trace(graph, target, options.direction, options.depth) if target else ()
    if target or any(getattr(options, name) for name in FILTERS):
        graph = _slice(graph, target, hops, options)
        hops = list(_hops_within(graph, hops))
    if not evidence:
        graph = _without_evidence(graph)
        hops = [replace(hop, expression=None) for hop in hops]
    paths = LocalPaths(graph, roots)
    target = target and Target(paths.text(target.node), target.column)
    return Export(paths.graph(graph), target, options, roots, hops=list(map(paths.record, hops)))


def _hops_within(graph: Graph, hops: Sequence[Hop]) -> Iterable[Hop]:
    """Those that reach a node of the slice. One that comes from outside it does not say from where."""
    outside = {str(Target(hop.node, hop.column)) for hop in hops if hop.node not in graph.nodes}
    for hop in hops:
        if hop.node in graph.nodes:
            yield replace(hop, parent="", expression=None, file=None, line=None) if hop.parent in outside else hop


def _slice(graph: Graph, focus: Target | None, hops: Sequence[Hop], options: ViewOptions) -> Graph:
    places = [Target(node) for node in graph.nodes]
    if focus:
        places = [focus, *(Target(hop.node, hop.column) for hop in hops)]
    in_jobs = {*options.jobs, *(edge.source for job in options.jobs for edge in graph.edges_into(job))}
    in_jobs |= {edge.target for job in options.jobs for edge in graph.edges_from(job)}
    in_jobs |= {n for job in options.jobs for b in graph.blocks_in(job) for n in (*b.step.reads, *b.step.writes)}

    def passes(node: Node) -> bool:
        tags = [*node.tags, *(tag for column in node.columns for tag in column.tags)]
        own: tuple[Sequence[str | None], ...] = ([node.layer], [node.domain], [node.kind], tags)
        wanted = (options.layers, options.domains, options.kinds, options.tags)
        fits = all(
            not names or any(value in names for value in values) for values, names in zip(own, wanted, strict=True)
        )
        return fits and (not options.jobs or node.id in in_jobs)

    kept = {node for node in {place.node for place in places} if passes(graph.nodes[node])}
    kept |= {focus.node} if focus else set()
    # A step belongs to the slice if it builds a kept node from kept ones, from itself, by kept code or from nothing.
    own = [
        block
        for block in graph.blocks
        if not kept.isdisjoint(block.step.writes or [block.step.container])
        and (not block.step.reads or not kept.isdisjoint([*block.step.reads, *block.feeding, block.step.container]))
    ]
    kept |= {code for block in own if (code := block.step.container) and passes(graph.nodes[code])}
    blocks = restricted([(block, ()) for block in own], kept.__contains__)
    nodes = [node for node in graph.nodes.values() if node.id in kept]
    if focus and focus.column is not None:
        nodes, blocks = _on_path(nodes, blocks, places)
    files = {node.file for node in nodes} | {block.step.file for block in blocks}
    return Graph(
        nodes,
        _renumbered((edge for edge in graph.edges if edge.source in kept and edge.target in kept), graph, blocks),
        blocks,
        _warnings_about(graph, kept, files),
        (source for source in graph.sources if source.file in files),
    )


def _on_path(nodes: list[Node], blocks: list[Block], places: Iterable[Target]) -> tuple[list[Node], list[Block]]:
    """Only the columns on the path, and those that decide their rows."""
    path: dict[str, set[str]] = defaultdict(set)
    for node, column in places:
        path[node].add((column or STAR).lower())

    def has(node: str, column: str) -> bool:
        return column == STAR or STAR in path[node] or column.lower() in path[node]

    deciding = {(node, column.lower()) for block in blocks for node, column in block.row_columns}
    narrow = []
    for whole in nodes:
        columns = tuple(c for c in whole.columns if has(whole.id, c.name) or (whole.id, c.name.lower()) in deciding)
        narrow.append(replace(whole, columns=columns, complete=whole.complete and columns == whole.columns))
    return narrow, [
        replace(with_columns(block, has), step=block.step, row_columns=block.row_columns) for block in blocks
    ]


def _renumbered(edges: Iterable[Edge], graph: Graph, blocks: Sequence[Block]) -> Iterable[Edge]:
    """The edges, citing their steps' positions among the blocks."""
    positions: dict[tuple[object, ...], int] = {}
    for position, step in enumerate(block.step for block in blocks):
        for target in step.writes or (step.container,):
            for source in step.reads:
                positions.setdefault((source, target, step.file, step.cell, step.line), position)
    for edge in edges:
        if edge.step is None:
            yield edge
        else:
            step = graph.blocks[edge.step].step
            yield replace(edge, step=positions.get((edge.source, edge.target, step.file, step.cell, step.line)))


def _warnings_about(graph: Graph, kept: set[str], files: set[str | None]) -> Iterable[Diagnostic]:
    """Those that name a kept node or stand in a file of the slice alone, and name no other node."""
    inside = {node.lower() for node in kept}
    outside = {node.lower() for node in graph.nodes} - inside
    shared = {node.file for node in graph.nodes.values() if node.id not in kept}
    shared |= {block.step.file for block in graph.blocks if not kept.issuperset(block.step.writes)}
    for warning in graph.warnings:
        words = {word.rstrip(":") for word in _WORD.findall(warning.message.lower())}
        words |= {word.rpartition(".")[0] for word in words}
        if words.isdisjoint(outside) and (words & inside or (warning.file in files and warning.file not in shared)):
            yield warning


def _without_evidence(graph: Graph) -> Graph:
    def plain(properties: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in properties.items() if key in _PLAIN_PROPERTIES}

    def placed(edge: Edge) -> str:
        step = None if edge.step is None else graph.blocks[edge.step].step
        return cited(step) if step else edge.evidence if is_manual(edge) else ""

    return Graph(
        (
            replace(
                node,
                properties=plain(node.properties),
                columns=tuple(replace(column, properties=plain(column.properties)) for column in node.columns),
            )
            for node in graph.nodes.values()
        ),
        dict.fromkeys(replace(edge, evidence=placed(edge)) for edge in graph.edges),
        (
            replace(
                block,
                step=replace(block.step, filters=(), clauses=()),
                edges=tuple(replace(edge, expression=None) for edge in block.edges),
                outputs=tuple(replace(output, expression=None) for output in block.outputs),
            )
            for block in graph.blocks
        ),
        (
            replace(
                warning, message=f"Warning {number} ({warning.code}) was saved without its text, which may quote SQL."
            )
            for number, warning in enumerate(graph.warnings, 1)
        ),
        graph.sources,
    )
