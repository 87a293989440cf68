"""Cut steps down to some nodes and edges, so that nothing of the rest is left in them."""

import re
from collections.abc import Callable, Collection, Sequence

from msgspec.structs import replace

from lineage_widget.model.records import BoundStep

Cut = Collection[tuple[str, str]]


def restricted(
    blocks: Sequence[tuple[BoundStep, Cut]],
    keep: Callable[[str], bool],
    finish: Callable[[BoundStep, BoundStep], BoundStep] = lambda _, part: part,
) -> list[BoundStep]:
    """The steps without the nodes that are not kept, and each without its own cut (source, target) edges.

    `finish` gets each step with what is left of it, and has the last word.
    """
    kept = [finish(block, part) for block, cut in blocks for part in _restricted(block, keep, cut)]
    # Code that has lost its writes must not turn into a consumer of what its temporary tables read.
    emptied = {block.step.container for block, _ in blocks if block.step.writes and block.step.container}
    emptied -= {block.step.container for block in kept if block.step.writes}
    return [block for block in kept if block.step.container not in emptied]


def with_columns(block: BoundStep, keep: Callable[[str, str], bool]) -> BoundStep:
    """The step without the (node, column) pairs that are not kept."""
    gone = {f"{node}.{column}" for node, column in block.row_columns if not keep(node, column)}
    filtering = tuple(name for name in block.step.filter_columns if name not in gone)
    return BoundStep(
        replace(block.step, filter_columns=filtering, clauses=() if gone else block.step.clauses),
        tuple(e for e in block.edges if keep(e.source, e.source_column) and keep(e.target, e.target_column)),
        tuple(output for output in block.outputs if keep(output.node, output.column)),
        tuple(pair for pair in block.row_columns if keep(*pair)),
        tuple(pair for pair in block.unused_columns if keep(*pair)),
    )


def _restricted(block: BoundStep, keep: Callable[[str], bool], cut: Cut) -> list[BoundStep]:
    """No step where nothing of it is left, and several where its targets now differ in their reads."""
    step = block.step
    container = step.container if step.container and keep(step.container) else None
    used = {*step.reads, *step.writes, *(node for node, _ in block.row_columns), *(e.source for e in block.edges)}
    if not cut and all(map(keep, used)):
        return [block if container == step.container else replace(block, step=replace(step, container=container))]
    targets: dict[frozenset[str], list[str]] = {}
    for target in filter(keep, step.writes):
        targets.setdefault(frozenset(n for n in used if keep(n) and (n, target) not in cut), []).append(target)
    if not step.writes and any(map(keep, step.reads)):
        targets[frozenset(n for n in used if keep(n) and (n, step.container) not in cut)] = []
    return [_part(block, sources, writes, container) for sources, writes in targets.items()]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def foreign_words(block: BoundStep, sources: Collection[str]) -> set[str]:
    """The words in the names of a step's other tables, and of their columns that decide its rows."""
    columns = (column for node, column in block.row_columns if node not in sources)
    tables = (node.rpartition(".")[2] for node in block.step.reads if node not in sources)
    return words(" ".join((*columns, *tables)))


def _filters(block: BoundStep, sources: frozenset[str]) -> tuple[str, ...]:
    """The predicates that name a column of these sources, and no column or table of any other."""
    own = words(" ".join(column for node, column in block.row_columns if node in sources))
    others = foreign_words(block, sources)
    return tuple(text for text in block.step.filters if words(text) & own and not words(text) & others)


def _part(block: BoundStep, sources: frozenset[str], writes: list[str], container: str | None) -> BoundStep:
    rows = tuple(pair for pair in block.row_columns if pair[0] in sources)
    gone = {f"{node}.{column}".lower() for node, column in block.row_columns if node not in sources}
    step = replace(
        block.step,
        reads=tuple(node for node in block.step.reads if node in sources),
        writes=tuple(writes),
        filter_columns=tuple(
            name
            for name in block.step.filter_columns
            if name.lower() not in gone and any(name.startswith(f"{node}.") for node in sources)
        ),
        filters=_filters(block, sources) if gone else block.step.filters,
        clauses=block.step.clauses if sources.issuperset(block.step.reads) else (),
        container=container,
    )
    unused = tuple(pair for pair in block.unused_columns if pair[0] in sources)
    edges = tuple(edge for edge in block.edges if edge.source in sources and edge.target in writes)
    return BoundStep(step, edges, tuple(output for output in block.outputs if output.node in writes), rows, unused)
