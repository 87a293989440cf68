"""The finished nodes: their kinds, names, columns and layers, with the user's rules applied."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import cast, get_args

from msgspec.structs import replace

from lineage_widget.link.layers import KIND_LAYERS, conventional_layer, positional_layers
from lineage_widget.link.merge import united
from lineage_widget.link.rules import Rules
from lineage_widget.link.unit_binder import PackedOutputs
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.records import STRENGTH, BoundStep, Column, Layer, LayerOrigin, Node, NodeKind, Transform
from lineage_widget.plan.unit import Declaration

_KINDS: dict[str, NodeKind] = {kind: kind for kind in get_args(NodeKind)} | {"model": "model-object"}


def undeclared(node: str) -> Declaration:
    """What an id alone says: `file:a.csv` is a file."""
    kind = "table" if is_table(node) else _KINDS.get(node.partition(":")[0], "table")
    return Declaration(Name(node), kind, declares=False)


def finished_nodes(
    declarations: Mapping[str, Declaration],
    _: object,
    steps: Sequence[BoundStep],
    flows: Iterable[tuple[str, str]],
    rules: Rules,
) -> dict[str, Node]:
    return finish_nodes(declarations, steps, flows, rules)


def finish_nodes(
    declarations: Mapping[str, Declaration], steps: Sequence[BoundStep], flows: Iterable[tuple[str, str]], rules: Rules
) -> dict[str, Node]:
    """The nodes, sorted by id. `flows` has the source and target of each edge."""
    placed = {node: found for node, declaration in declarations.items() if (found := _layer(node, declaration, rules))}
    written_by: dict[str, list[str]] = defaultdict(list)
    for step in (bound.step for bound in steps):
        if step.container:
            written_by[step.container] += step.writes
    kinds = {node: declaration.kind for node, declaration in declarations.items()}
    by_position = positional_layers(kinds, {node: layer for node, (layer, _) in placed.items()}, flows, written_by)
    transforms = strongest_transforms(steps)
    # Most columns are a name and a transform, and many tables share those.
    bare = lru_cache(None)(lambda name, transform=None: Column(name, transform=transform))
    nodes = {}
    for node in sorted(declarations):
        declaration, written = declarations[node], transforms.get(node, {})
        layer, origin = placed.get(node) or (by_position[node], "position")
        columns = _with_transforms(declaration.columns, written, bare) if written else declaration.columns
        nodes[node] = Node(
            id=node,
            name=declaration.label or _display_name(node, declaration.kind),
            kind=declaration.kind,
            layer=layer,
            domain=next(iter(rules.domains.of_node(node)), declaration.domain),
            tags=united((*declaration.tags, *rules.tags.of_node(node))),
            columns=rules.tags.tagged(node, columns),
            owner=next(iter(rules.owners.of_node(node)), declaration.owner),
            description=declaration.description,
            layer_origin=origin,
            declared=declaration.declares,
            complete=declaration.complete,
            file=(declaration.at.file or None) if declaration.declares else None,
            line=(declaration.at.line or None) if declaration.declares else None,
            properties=declaration.properties,
        )
    return nodes


def _with_transforms(
    columns: Sequence[Column], written: Mapping[str, Transform], bare: Callable[..., Column]
) -> Sequence[Column]:
    names = [column.name for column in columns]
    transforms = list(map(written.get, map(str.lower, names)))
    if list(columns) == list(map(bare, names)):
        return list(map(bare, names, transforms))
    pairs = zip(columns, transforms, strict=True)
    return [replace(column, transform=transform) if transform else column for column, transform in pairs]


def _layer(node: str, declaration: Declaration, rules: Rules) -> tuple[Layer, LayerOrigin] | None:
    if ruled := rules.layers.of_node(node):
        return cast(Layer, ruled[0]), "rule"
    if declaration.layer:
        return declaration.layer, declaration.layer_origin
    if declaration.kind in KIND_LAYERS:
        return KIND_LAYERS[declaration.kind], "input"
    layer = conventional_layer(node, rules.members.path(node)) if declaration.kind in ("table", "view") else None
    return (layer, "convention") if layer else None


def _display_name(node: str, kind: NodeKind) -> str:
    if kind == "file":
        return node.removeprefix("file:").rstrip("/").rpartition("/")[2] or node
    if kind in ("table", "view", "model-object"):
        return node.rpartition(".")[2] or node
    return node.partition(":")[2] or node


def strongest_transforms(steps: Sequence[BoundStep]) -> dict[str, dict[str, Transform]]:
    """The strongest transform that writes each column, by node and lower-cased name."""
    strongest: dict[str, dict[str, Transform]] = defaultdict(dict)
    for bound in steps:
        if type(bound.outputs) is PackedOutputs and bound.step.writes and bound.step.writes[0] not in strongest:
            strongest[bound.step.writes[0]] = dict(bound.outputs.transforms)
            continue
        writes = [(output.node, output.column, output.transform) for output in bound.outputs]
        writes += [(edge.target, edge.target_column, edge.transform) for edge in bound.edges]
        for node, column, transform in writes:
            columns, key = strongest[node], column.lower()
            if STRENGTH[transform] >= STRENGTH[columns.get(key, transform)]:
                columns[key] = transform
    return strongest
