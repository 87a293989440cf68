"""Cut steps down to some nodes and edges, so that nothing of the rest is left in them."""

import re
from collections.abc import Callable, Collection, Sequence

from msgspec.structs import replace

from lineage_widget.model.records import BoundStep

Cut = Collection[tuple[str, str]]


def restrict_steps(
    steps: Sequence[tuple[BoundStep, Cut]],
    keep: Callable[[str], bool],
    finish: Callable[[BoundStep, BoundStep], BoundStep] = lambda _, part: part,
) -> list[BoundStep]:
    """The steps without the nodes that are not kept, and each without its own cut (source, target) edges.

    `finish` gets each step and what is left of it, and returns the step to keep.
    """
    kept = [finish(bound, part) for bound, cut in steps for part in _restrict_step(bound, keep, cut)]
    # Code that has lost its writes must not turn into a consumer of what its temporary tables read.
    emptied = {bound.step.container for bound, _ in steps if bound.step.writes and bound.step.container}
    emptied -= {bound.step.container for bound in kept if bound.step.writes}
    return [bound for bound in kept if bound.step.container not in emptied]


def with_columns(bound: BoundStep, keep: Callable[[str, str], bool]) -> BoundStep:
    """The step without the (node, column) pairs that are not kept."""
    gone = {f"{node}.{column}" for node, column in bound.row_columns if not keep(node, column)}
    filtering = tuple(name for name in bound.step.filter_columns if name not in gone)
    return BoundStep(
        replace(bound.step, filter_columns=filtering, clauses=() if gone else bound.step.clauses),
        tuple(e for e in bound.edges if keep(e.source, e.source_column) and keep(e.target, e.target_column)),
        tuple(output for output in bound.outputs if keep(output.node, output.column)),
        tuple(pair for pair in bound.row_columns if keep(*pair)),
        tuple(pair for pair in bound.unused_columns if keep(*pair)),
        tuple(e for e in bound.equated if keep(e.source, e.source_column) and keep(e.target, e.target_column)),
    )


def _restrict_step(bound: BoundStep, keep: Callable[[str], bool], cut: Cut) -> list[BoundStep]:
    """The remains of one step: none if nothing is left, and several where its targets now differ in their reads."""
    step = bound.step
    container = step.container if step.container and keep(step.container) else None
    used = {*step.reads, *step.writes, *(node for node, _ in bound.row_columns), *(e.source for e in bound.edges)}
    if not cut and all(map(keep, used)):
        return [bound if container == step.container else replace(bound, step=replace(step, container=container))]
    targets: dict[frozenset[str], list[str]] = {}
    for target in filter(keep, step.writes):
        targets.setdefault(frozenset(n for n in used if keep(n) and (n, target) not in cut), []).append(target)
    if not step.writes and any(map(keep, step.reads)):
        targets[frozenset(n for n in used if keep(n) and (n, step.container) not in cut)] = []
    return [_step_part(bound, sources, writes, container) for sources, writes in targets.items()]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def foreign_words(bound: BoundStep, sources: Collection[str]) -> set[str]:
    """The words in the names of a step's other tables, and of their columns that decide its rows."""
    columns = (column for node, column in bound.row_columns if node not in sources)
    tables = (node.rpartition(".")[2] for node in bound.step.reads if node not in sources)
    return words(" ".join((*columns, *tables)))


def _step_part(bound: BoundStep, sources: frozenset[str], writes: list[str], container: str | None) -> BoundStep:
    step, prefixes = bound.step, tuple(f"{node}." for node in sources)
    rows = tuple(pair for pair in bound.row_columns if pair[0] in sources)
    gone = {f"{node}.{column}".lower() for node, column in bound.row_columns if node not in sources}
    if gone:
        # A predicate stays if it names a column of these sources, and no column or table of any other.
        own, others = words(" ".join(column for _, column in rows)), foreign_words(bound, sources)
        step = replace(step, filters=tuple(f for f in step.filters if words(f) & own and not words(f) & others))
    step = replace(
        step,
        reads=tuple(node for node in step.reads if node in sources),
        writes=tuple(writes),
        filter_columns=tuple(c for c in step.filter_columns if c.lower() not in gone and c.startswith(prefixes)),
        clauses=step.clauses if sources.issuperset(step.reads) else (),
        container=container,
        names_only=tuple(node for node in step.names_only if node in sources),
    )
    unused = tuple(pair for pair in bound.unused_columns if pair[0] in sources)
    edges = tuple(edge for edge in bound.edges if edge.source in sources and edge.target in writes)
    equated = tuple(edge for edge in bound.equated if edge.source in sources and edge.target in writes)
    return BoundStep(step, edges, tuple(own for own in bound.outputs if own.node in writes), rows, unused, equated)
