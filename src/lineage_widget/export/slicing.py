"""Cut a graph down to a focus and filters, so that nothing of the rest is left in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.diagram.options import ViewOptions
from lineage_widget.export.omissions import with_omissions
from lineage_widget.export.slice_warnings import warnings_about
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, BoundStep, Edge, Node
from lineage_widget.queries.blind import blind_inputs
from lineage_widget.queries.cuts import with_cuts
from lineage_widget.queries.idle import failing_nodes, idle_uses
from lineage_widget.queries.impact import impact
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.shaping import COLUMN_STEP_KINDS, steps_shaping, writes_column
from lineage_widget.queries.subgraph import foreign_words, restrict_steps, with_columns, words
from lineage_widget.queries.trace import Hop


def slice_graph(graph: Graph, focus: Target | None, hops: Sequence[Hop], options: ViewOptions) -> Graph:
    places = [Target(node) for node in graph.nodes]
    beside: list[str] = []
    shaping: dict[str, set[str]] = {}
    below: list[Target] = []
    if focus:
        places = [focus, *(Target(hop.node, hop.column) for hop in hops)]
    if focus and focus.column is not None and options.depth != 0:
        if options.direction != "downstream":
            passed = (hop for hop in hops if hop.direction == "upstream" and hop.depth != options.depth)
            above = [focus, *(Target(hop.node, hop.column) for hop in passed)]
            shaping = _row_tables_by_step(graph, above)
            beside += [node for tables in shaping.values() for node in tables]
            beside += [edge.source for node in {place.node for place in above} for edge in blind_inputs(graph, node)]
        if options.direction != "upstream":
            hits = [hit for hit in impact(graph, focus) if options.depth is None or hit.depth <= options.depth]
            places += [Target(hit.node) for hit in hits if hit.column is None and hit.effect == "value"]
            beside += [hit.node for hit in hits]
            below = [focus, *(Target(hit.node, hit.column) for hit in hits if hit.depth != options.depth)]
            idle = (step for node, column in below if column for _, step in idle_uses(graph, node, column))
            beside += [node for step in idle for node in failing_nodes(step)]
    in_jobs = {*options.jobs, *(edge.source for job in options.jobs for edge in graph.edges_into(job))}
    in_jobs |= {edge.target for job in options.jobs for edge in graph.edges_from(job)}
    in_jobs |= {n for job in options.jobs for b in graph.steps_in(job) for n in (*b.step.reads, *b.step.writes)}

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
    own = {
        bound.step.id: bound
        for bound in graph.blocks
        if not kept.isdisjoint(bound.step.writes or [bound.step.container])
        and (
            bound.step.id in shaping
            or not bound.step.reads
            or not kept.isdisjoint([*bound.step.reads, *bound.feeding, bound.step.container])
            or any(node in kept for node, _ in bound.row_columns)
        )
    }
    unrelated: set[str] = set()
    if focus and focus.column is not None:
        others = (bound for id, bound in own.items() if id not in shaping)
        unrelated = set(_unrelated_steps(others, places, below))
        own = {id: bound for id, bound in own.items() if id not in unrelated}
    kept |= {code for bound in own.values() if (code := bound.step.container) and passes(graph.nodes[code])}
    steps = restrict_steps([(bound, ()) for bound in own.values()], kept.__contains__, _redact_step)
    nodes = [node for node in graph.nodes.values() if node.id in kept]
    if focus and focus.column is not None:
        nodes, steps = _narrow_to_path(nodes, steps, places)
    files = {node.file for node in nodes} | {bound.step.file for bound in steps}
    edges = (edge for edge in graph.edges if edge.source in kept and edge.target in kept)
    part = Graph(
        nodes,
        _renumber_edges(edges, graph, steps, unrelated),
        steps,
        warnings_about(graph, nodes, own),
        (source for source in graph.sources if source.file in files),
    )
    return with_cuts(graph, part, by_column=bool(focus and focus.column is not None))


def _row_tables_by_step(graph: Graph, places: Iterable[Target]) -> dict[str, set[str]]:
    """By the id of each step that has a say in these columns, the tables that decide its rows."""
    found: dict[str, set[str]] = {}
    for node, column in places:
        name = column or STAR
        for bound in steps_shaping(graph, node, name):
            if bound.step.kind == "update" and not (bound.step.partial or writes_column(bound, node, name)):
                continue
            tables = found.setdefault(bound.step.id, set())
            tables.update(owner for owner, _ in bound.row_columns)
            # A cross join, an EXISTS or a `count(*)` uses a table's rows and none of its columns.
            is_count = any(
                output.column.lower() == name.lower() and output.transform == "aggregate" for output in bound.outputs
            )
            is_count = is_count and not any(edge.target_column.lower() == name.lower() for edge in bound.edges)
            tables.update(read for read in bound.step.reads if is_count or read not in bound.feeding)
    return found


def _unrelated_steps(steps: Iterable[BoundStep], places: Iterable[Target], below: Iterable[Target]) -> Iterator[str]:
    """The ids of the steps that write none of the places, and use nothing that a change to the focus reaches."""
    written: dict[str, set[str]] = defaultdict(set)
    changed: dict[str, set[str]] = defaultdict(set)
    for found, targets in ((written, places), (changed, below)):
        for node, column in targets:
            found[node].add((column or "").lower())
    for bound in steps:
        step = bound.step
        # An empty name stands for the node as a whole.
        if any(
            writes_column(bound, node, name) if name else step.kind not in COLUMN_STEP_KINDS
            for node in step.writes
            for name in written.get(node, ())
        ):
            continue
        if any(node in changed and (step.partial or "" in changed[node]) for node in step.reads):
            continue
        used = (*bound.row_columns, *bound.unused_columns, *((edge.source, edge.source_column) for edge in bound.edges))
        if not any(node in changed and (name == STAR or changed[node] & {STAR, name.lower()}) for node, name in used):
            yield step.id


def _redact_step(whole: BoundStep, part: BoundStep) -> BoundStep:
    """The part without the clauses and predicates that name a table outside it, and saying what it lacks."""
    if part is whole:
        return part
    outside = foreign_words(whole, {*part.step.reads, *part.step.writes, *(node for node, _ in part.row_columns)})
    filters, clauses = (
        tuple(text for text in texts if outside.isdisjoint(words(text)))
        for texts in (part.step.filters, whole.step.clauses)
    )
    return with_omissions(whole.step, replace(part, step=replace(part.step, filters=filters, clauses=clauses)))


def _narrow_to_path(
    nodes: list[Node], steps: list[BoundStep], places: Iterable[Target]
) -> tuple[list[Node], list[BoundStep]]:
    """The nodes and steps with only the columns on the path, and the columns that decide their rows."""
    path: dict[str, set[str]] = defaultdict(set)
    for node, column in places:
        path[node].add((column or STAR).lower())

    def has(node: str, column: str) -> bool:
        return column == STAR or STAR in path[node] or column.lower() in path[node]

    deciding = {(node, column.lower()) for bound in steps for node, column in bound.row_columns}

    def is_listed(node: str, column: str) -> bool:
        return has(node, column) or (node, column.lower()) in deciding

    def narrowed(bound: BoundStep) -> BoundStep:
        """An edge between two listed columns stays, or the one would seem to start beside its own source."""
        part = with_columns(bound, is_listed)
        outputs = with_columns(bound, has).outputs
        return replace(part, step=bound.step, outputs=outputs, row_columns=bound.row_columns)

    narrow = []
    for whole in nodes:
        columns = tuple(c for c in whole.columns if is_listed(whole.id, c.name))
        narrow.append(replace(whole, columns=columns, complete=whole.complete and columns == whole.columns))
    return narrow, [narrowed(bound) for bound in steps]


def _renumber_edges(
    edges: Iterable[Edge], graph: Graph, steps: Sequence[BoundStep], unrelated: set[str]
) -> Iterable[Edge]:
    """The edges, citing their steps' positions among the blocks. Those of unrelated steps alone are left out."""
    positions: dict[tuple[object, ...], int] = {}
    for position, kept in enumerate(bound.step for bound in steps):
        for target in kept.writes or (kept.container,):
            for source in kept.reads:
                positions.setdefault((source, target, kept.file, kept.cell, kept.line), position)
    for edge in edges:
        if (step := graph.step_of(edge)) is None:
            yield edge
        else:
            own = positions.get((edge.source, edge.target, step.file, step.cell, step.line))
            if own is not None or step.id not in unrelated:
                yield replace(edge, step=own)
