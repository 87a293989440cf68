"""Cut a graph down to a focus and filters, so that nothing of the rest is left in it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.graph.graph import Graph
from lineage_widget.graph.model import STAR, Block, Diagnostic, Edge, Node
from lineage_widget.picture.path import is_tested
from lineage_widget.queries.blind import blind_inputs
from lineage_widget.queries.idle import failing, idle_uses
from lineage_widget.queries.impact import impact
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.subgraph import restricted, with_columns
from lineage_widget.queries.trace import Hop
from lineage_widget.view.options import ViewOptions

_WORD = re.compile(r"[\w:#/$-]+(?:\.[\w:#/$-]+)*")


def sliced(graph: Graph, focus: Target | None, hops: Sequence[Hop], options: ViewOptions) -> Graph:
    places = [Target(node) for node in graph.nodes]
    beside: list[str] = []
    if focus:
        places = [focus, *(Target(hop.node, hop.column) for hop in hops)]
    if focus and focus.column is not None and options.depth != 0:
        if options.direction != "downstream":
            beside += _above(graph, focus, hops, options.depth)
        if options.direction != "upstream":
            hits = [hit for hit in impact(graph, focus) if options.depth is None or hit.depth <= options.depth]
            places += [Target(hit.node) for hit in hits if hit.column is None and hit.effect == "value"]
            beside += [hit.node for hit in hits]
            named = [focus, *(Target(hit.node, hit.column) for hit in hits if hit.depth != options.depth)]
            steps = (step for node, column in named if column for _, step in idle_uses(graph, node, column))
            beside += [node for step in steps for node in failing(step)]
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

    kept = {node for node in {*beside, *(place.node for place in places)} if passes(graph.nodes[node])}
    kept |= {focus.node} if focus else set()
    # A step belongs to the slice if it builds a kept node from kept ones, from itself, by kept code or from nothing.
    own = [
        block
        for block in graph.blocks
        if not kept.isdisjoint(block.step.writes or [block.step.container])
        and (
            not block.step.reads
            or not kept.isdisjoint([*block.step.reads, *block.feeding, block.step.container])
            or any(node in kept for node, _ in block.row_columns)
        )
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


def _above(graph: Graph, focus: Target, hops: Sequence[Hop], depth: int | None) -> Iterator[str]:
    """What is lit above a column, beside its values: the tables of its own filters, and where its lineage is lost."""
    name = (focus.column or STAR).lower()
    for block in graph.blocks_writing(focus.node):
        written = {*(it.column.lower() for it in block.outputs), *(it.target_column.lower() for it in block.edges)}
        if name == STAR or written & {name, STAR}:
            yield from (node for node, column in block.row_columns if is_tested(column, block.step.filters))
    passed = (hop.node for hop in hops if hop.direction == "upstream" and hop.depth != depth)
    yield from (edge.source for node in {focus.node, *passed} for edge in blind_inputs(graph, node))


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
