"""Cut a graph down to a focus and filters, so that nothing of the rest is left in it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from msgspec.structs import replace

from lineage_widget.diagram.options import ViewOptions, tags_of
from lineage_widget.export.omissions import with_omissions
from lineage_widget.export.slice_gaps import warnings_of_slice
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, BoundStep, Edge, Node
from lineage_widget.queries.cuts import COLUMNS_LEFT_OUT, with_cuts
from lineage_widget.queries.impact import impact
from lineage_widget.queries.indirect import (
    COLUMN_STEP_KINDS,
    failing_nodes,
    steps_affecting,
    table_level_inputs,
    unused_references,
    writes_column,
)
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.subgraph import foreign_words, restrict_steps, with_columns, words
from lineage_widget.queries.trace import Hop

_Steps = list[BoundStep]


def slice_graph(graph: Graph, focus: Target | None, hops: Sequence[Hop], options: ViewOptions) -> Graph:
    by_column = focus is not None and focus.column is not None
    places = [focus, *(Target(hop.node, hop.column) for hop in hops)] if focus else list(map(Target, graph.nodes))
    beside: list[str] = []  # Nodes off the value's path that decide its rows, or that a change to it reaches.
    shaping: dict[str, set[str]] = {}
    below: list[Target] = []  # The focus and what a change to it reaches, short of the depth limit.
    if focus and by_column and options.depth != 0:
        if options.direction != "downstream":
            passed = (hop for hop in hops if hop.direction == "upstream" and hop.depth != options.depth)
            above = [focus, *(Target(hop.node, hop.column) for hop in passed)]
            shaping = _row_tables_by_step(graph, above)
            beside += [node for tables in shaping.values() for node in tables]
            beside += [
                edge.source for node in {place.node for place in above} for edge in table_level_inputs(graph, node)
            ]
        if options.direction != "upstream":
            hits = [hit for hit in impact(graph, focus) if options.depth is None or hit.depth <= options.depth]
            places += [Target(hit.node) for hit in hits if hit.column is None and hit.effect == "value"]
            beside += [hit.node for hit in hits]
            below = [focus, *(Target(hit.node, hit.column) for hit in hits if hit.depth != options.depth)]
            idle = (step for node, column in below if column for _, step in unused_references(graph, node, column))
            beside += [node for step in idle for node in failing_nodes(step)]
    passes = _node_filter(graph, options)
    kept = set(filter(passes, {*beside, *(place.node for place in places)}))
    kept |= {focus.node} if focus else set()
    # A step belongs to the slice if it builds a kept node from kept ones, from itself, by kept code or from nothing.
    own = {
        bound.step.id: bound
        for bound in graph.bound_steps
        if not kept.isdisjoint(bound.step.writes or [bound.step.container])
        and (
            bound.step.id in shaping
            or not bound.step.reads
            or not kept.isdisjoint([*bound.step.reads, *bound.feeding, bound.step.container])
            or any(node in kept for node, _ in bound.row_columns)
        )
    }
    others = (bound for id, bound in own.items() if id not in shaping)
    unrelated = set(_unrelated_steps(others, places, below) if by_column else ())
    own = {id: bound for id, bound in own.items() if id not in unrelated}
    kept |= {code for bound in own.values() if (code := bound.step.container) and passes(code)}
    steps = restrict_steps([(bound, ()) for bound in own.values()], kept.__contains__, _redact_step)
    nodes = [node for node in graph.nodes.values() if node.id in kept]
    if by_column:
        nodes, steps = _narrow_to_path(nodes, steps, places)
    files = {node.file for node in nodes} | {bound.step.file for bound in steps}
    sources = (source for source in graph.sources if source.file in files)
    part = Graph(
        nodes, _edges_within(graph, kept, steps, unrelated), steps, warnings_of_slice(graph, nodes, own), sources
    )
    return with_cuts(graph, part, by_column=by_column)


def _node_filter(graph: Graph, options: ViewOptions) -> Callable[[str], bool]:
    in_jobs = set(options.jobs)
    for job in options.jobs:
        in_jobs.update(*((edge.source, edge.target) for edge in (*graph.edges_into(job), *graph.edges_from(job))))
        in_jobs.update(*((*bound.step.reads, *bound.step.writes) for bound in graph.steps_in(job)))

    def passes(id: str) -> bool:
        node = graph.nodes[id]
        own: tuple[Sequence[str | None], ...] = [node.layer], [node.domain], [node.kind], tags_of(node), [id]
        wanted = options.layers, options.domains, options.kinds, options.tags, in_jobs
        return all(any(value in names for value in values) for values, names in zip(own, wanted, strict=True) if names)

    return passes


def _row_tables_by_step(graph: Graph, places: Iterable[Target]) -> dict[str, set[str]]:
    """By the id of each step that has a say in these columns, the tables that decide its rows."""
    found: dict[str, set[str]] = {}
    for node, column in places:
        name = column or STAR
        for bound in steps_affecting(graph, node, name):
            if bound.step.kind == "update" and not (bound.step.partial or writes_column(bound, node, name)):
                continue
            tables = found.setdefault(bound.step.id, set())
            tables.update(owner for owner, _ in bound.row_columns)
            # A cross join, an EXISTS or a `count(*)` uses a table's rows and none of its columns.
            is_count = any(own.column.lower() == name.lower() and own.transform == "aggregate" for own in bound.outputs)
            is_count = is_count and not any(edge.target_column.lower() == name.lower() for edge in bound.edges)
            tables.update(read for read in bound.step.reads if is_count or read not in bound.feeding)
    return found


def _columns_by_node(places: Iterable[Target], whole: str) -> dict[str, set[str]]:
    """The lower-cased columns of each node among the places. The name `whole` stands for a node as a whole."""
    found: dict[str, set[str]] = defaultdict(set)
    for node, column in places:
        found[node].add((column or whole).lower())
    return found


def _unrelated_steps(steps: Iterable[BoundStep], places: Iterable[Target], below: Iterable[Target]) -> Iterator[str]:
    """The ids of the steps that write none of the places, and use nothing that a change to the focus reaches."""
    written, changed = _columns_by_node(places, ""), _columns_by_node(below, "")
    for bound in steps:
        step = bound.step
        ends = ((node, name) for node in step.writes for name in written.get(node, ()))
        if any(writes_column(bound, node, name) if name else step.kind not in COLUMN_STEP_KINDS for node, name in ends):
            continue
        # Code that only reads may use any column of its tables.
        takes_all = step.partial or (not step.writes and "" in written.get(step.container or "", ()))
        if any(node in changed and (takes_all or "" in changed[node]) for node in step.reads):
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


def _narrow_to_path(nodes: list[Node], steps: _Steps, places: list[Target]) -> tuple[list[Node], _Steps]:
    """The nodes and steps with only the columns on the path, and the columns that decide their rows."""
    path = _columns_by_node(places, STAR)
    deciding = {(node, column.lower()) for bound in steps for node, column in bound.row_columns}

    def is_on_path(node: str, column: str) -> bool:
        return column == STAR or STAR in path[node] or column.lower() in path[node]

    def is_listed(node: str, column: str) -> bool:
        return is_on_path(node, column) or (node, column.lower()) in deciding

    def narrow_node(node: Node) -> Node:
        columns = tuple(column for column in node.columns if is_listed(node.id, column.name))
        return replace(node, columns=columns, complete=node.complete and columns == node.columns)

    def narrow_step(bound: BoundStep) -> BoundStep:
        """An edge between two listed columns stays, or the one would seem to start beside its own source."""
        outputs = tuple(output for output in bound.outputs if is_on_path(output.node, output.column))
        part = replace(with_columns(bound, is_listed), outputs=outputs)
        if (bound.outputs or bound.feeding) and not (part.outputs or part.feeding):
            return replace(part, step=replace(part.step, clauses=(*part.step.clauses, COLUMNS_LEFT_OUT)))
        return part

    return list(map(narrow_node, nodes)), list(map(narrow_step, steps))


def _edges_within(graph: Graph, kept: set[str], steps: _Steps, unrelated: set[str]) -> Iterator[Edge]:
    """The edges between kept nodes, citing their steps' new positions. Those of unrelated steps alone are left out."""
    positions: dict[tuple[object, ...], int] = {}
    for position, own in enumerate(bound.step for bound in steps):
        for ends in product(own.reads, own.writes or [own.container]):
            positions.setdefault((*ends, own.file, own.cell, own.line), position)
    for edge in (edge for edge in graph.edges if edge.source in kept and edge.target in kept):
        step = graph.step_of(edge)
        found = positions.get((edge.source, edge.target, step.file, step.cell, step.line)) if step else None
        if not step or found is not None or step.id not in unrelated:
            yield replace(edge, step=found)
