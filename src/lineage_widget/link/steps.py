"""Steps once their names are known: stated ones beside bound ones, and the table edges that they give."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.model.records import BoundStep, EdgeKind, Node, Step
from lineage_widget.plan.stated import step_nodes
from lineage_widget.plan.unit import Unit


def resolve_stated(unit: Unit, resolve: Callable[[Name], str]) -> list[BoundStep]:
    """The steps that a Unit states, with node ids for their names, and the Unit's file where they give none."""
    ids = {name.id: resolve(name) for name in dict.fromkeys(unit.names("stated"))}
    return [
        _with_ids(block, {node: ids[node] for node in step_nodes(block)}, unit.source.file) for block in unit.blocks
    ]


def _with_ids(block: BoundStep, ids: dict[str, str], file: str) -> BoundStep:
    step = block.step
    if step.file and all(old == new for old, new in ids.items()):
        return block
    file = step.file or file
    filter_columns = []
    for column in step.filter_columns:
        node = _owner(column, ids)
        filter_columns.append(ids.get(node, node) + column[len(node) :])
    return BoundStep(
        replace(
            step,
            reads=tuple(dict.fromkeys(ids[node] for node in step.reads)),
            writes=tuple(dict.fromkeys(ids[node] for node in step.writes)),
            filter_columns=tuple(filter_columns),
            container=step.container and ids[step.container],
            file=file,
        ),
        tuple(
            replace(edge, source=ids[edge.source], target=ids[edge.target], file=edge.file or file)
            for edge in block.edges
        ),
        tuple(replace(output, node=ids[output.node]) for output in block.outputs),
        tuple((ids[node], column) for node, column in block.row_columns),
        tuple((ids[node], column) for node, column in block.unused_columns if node in ids),
    )


def distinct_steps(
    bound: Sequence[Sequence[BoundStep]], stated: Sequence[Sequence[BoundStep]]
) -> list[list[BoundStep]]:
    """Each Unit's steps. A stated step is dropped where it was read from its source, or an earlier Unit states it."""
    held = Counter(_identity(block.step) for blocks in bound for block in blocks) if any(stated) else Counter()
    result = []
    for own, blocks in zip(bound, stated, strict=True):
        kept = list(own)
        counts: Counter[object] = Counter()
        for block in blocks:
            identity = _identity(block.step)
            counts[identity] += 1  # One line can hold two such steps.
            if counts[identity] > held[identity]:
                held[identity] += 1
                kept.append(block)
        result.append(kept)
    return result


def without_nodes(block: BoundStep, ignored: Container[str]) -> BoundStep | None:
    """The block with no trace of the ignored nodes, or None where it wrote only those or stands in one."""
    step = block.step
    nodes = set(step_nodes(block))
    if not any(node in ignored for node in nodes):
        return block
    writes = tuple(node for node in step.writes if node not in ignored)
    if (step.writes and not writes) or step.container in ignored:
        return None
    return BoundStep(
        replace(
            step,
            reads=tuple(node for node in step.reads if node not in ignored),
            writes=writes,
            filter_columns=tuple(column for column in step.filter_columns if _owner(column, nodes) not in ignored),
        ),
        tuple(edge for edge in block.edges if edge.source not in ignored and edge.target not in ignored),
        tuple(output for output in block.outputs if output.node not in ignored),
        tuple(pair for pair in block.row_columns if pair[0] not in ignored),
        tuple(pair for pair in block.unused_columns if pair[0] not in ignored),
    )


def step_flows(blocks: Sequence[BoundStep]) -> Iterator[tuple[str, str, int]]:
    """(source, target, step) for each table edge. Code that writes nothing is itself the target of its reads."""
    writing = {block.step.container for block in blocks if block.step.writes}
    for position, block in enumerate(blocks):
        step = block.step
        targets = (step.container,) if step.container and step.container not in writing else step.writes
        yield from ((source, target, position) for target in targets for source in step.reads)


def edge_kind(source: Node, target: Node, *, carries_data: bool = True) -> EdgeKind:
    """Between two model objects `model` is a relationship, which a formula's edge must not pass for."""
    if target.kind == "model-object":
        return "lineage" if carries_data and source.kind == "model-object" else "model"
    if target.kind not in ("table", "view", "file"):
        return "reads"
    outside = source.layer == "source" and source.layer_origin == "input"
    return "ingest" if source.kind == "file" or outside else "lineage"


def _identity(step: Step) -> object:
    return step.file, step.cell, step.line, step.kind, frozenset(step.reads), frozenset(step.writes)


def _owner(column: str, nodes: Container[str]) -> str:
    """The node of `node.column`. Either part may hold dots."""
    node = column.rpartition(".")[0]
    while node and node not in nodes:
        node = node.rpartition(".")[0]
    return node
