"""The finished nodes: their kinds, names, columns and layers, with the user's rules applied."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import cast, get_args

from msgspec.structs import replace

from lineage_widget.link.layers import KIND_LAYERS, conventional_layer, positional_layers
from lineage_widget.link.merge import unite_tags
from lineage_widget.link.rules import Rules
from lineage_widget.link.unit_binder import PackedOutputs
from lineage_widget.model.names import Name, case_twins, is_table
from lineage_widget.model.records import STRENGTH, BoundStep, Column, Layer, LayerOrigin, Node, NodeKind, Transform
from lineage_widget.plan.unit import Declaration

_KINDS: dict[str, NodeKind] = {kind: kind for kind in get_args(NodeKind)} | {"model": "model-object"}


def implied_declaration(node: str) -> Declaration:
    """What an id alone says: `file:a.csv` is a file."""
    kind = "table" if is_table(node) else _KINDS.get(node.partition(":")[0], "table")
    return Declaration(Name(node), kind, declares=False)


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
    nodes = {}
    for node in sorted(declarations):
        declaration, written = declarations[node], transforms.get(node, {})
        layer, origin = placed.get(node) or (by_position[node], "position")
        columns = [
            replace(column, transform=transform) if (transform := written.get(column.name.lower())) else column
            for column in declaration.columns
        ]
        if written and (twins := case_twins([column.name for column in columns])):
            columns = [_with_own_transform(node, own, steps) if own.name.lower() in twins else own for own in columns]
        if not declaration.complete:  # Nothing shows that the table lacks a documented column.
            columns = [replace(own, documented_only=False) if own.documented_only else own for own in columns]
        nodes[node] = Node(
            id=node,
            name=declaration.label or _display_name(node, declaration.kind),
            kind=declaration.kind,
            layer=layer,
            domain=next(iter(rules.domains.of_node(node)), declaration.domain),
            tags=unite_tags((*declaration.tags, *rules.tags.of_node(node))),
            columns=rules.tag_columns(node, columns),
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


def _with_own_transform(node: str, column: Column, steps: Sequence[BoundStep]) -> Column:
    """For a column that has a namesake in another letter case."""
    outputs = (output for bound in steps if node in bound.step.writes for output in bound.outputs)
    own = (output.transform for output in outputs if (output.node, output.column) == (node, column.name))
    return replace(column, transform=max(own, key=STRENGTH.__getitem__, default=column.transform))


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
    if kind in ("file", "ml-model"):
        return node.partition(":")[2].rstrip("/").rpartition("/")[2] or node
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
