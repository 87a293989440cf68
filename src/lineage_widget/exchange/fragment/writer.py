"""Write a stamped graph fragment, one record to a line so that it diffs and edits well.

The plain part has the shape that other tools read. All that it has no place for goes under one extra key.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import msgspec

from lineage_widget.exchange.checksum import BLANK, with_checksum
from lineage_widget.exchange.fragment import records
from lineage_widget.exchange.fragment.gaps import saved_lists
from lineage_widget.exchange.fragment.records import COLUMN_KEYS, NODE_KEYS, nearest_kind, nearest_type, without_none
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CUT_PROPERTIES, BoundStep, Column, ColumnEdge, ManualEdge, Node, copy_as
from lineage_widget.runtime.git import head_commit

_ENCODER = msgspec.json.Encoder(enc_hook=str)


def write_fragment(graph: Graph, roots: Sequence[Path]) -> bytes:
    """The fragment, stamped with the commit of the first of the folders that were read."""
    stamp = {
        "generatedAt": datetime.now(timezone.utc),
        "sourceCommit": head_commit(roots[0]) if roots else None,
        "generator": "lineage-widget",
        "checksum": BLANK,
    }
    edges = dict.fromkeys((edge.source, edge.target, nearest_kind(edge.kind), edge.evidence) for edge in graph.edges)
    # A plain edge that shares its words with a special one is listed too, or it would be taken for that one.
    special = {
        (edge.source, edge.target, edge.evidence)
        for edge in graph.edges
        if edge.step is not None or edge.kind not in records.EDGE_KINDS or isinstance(edge, ManualEdge)
    }
    extra = {
        "version": records.EXTRA_VERSION,
        "nodes": [_saved_node(node) for node in graph.nodes.values()],
        "edges": [
            copy_as(records.SavedEdge, edge, manual=isinstance(edge, ManualEdge))
            for edge in graph.edges
            if (edge.source, edge.target, edge.evidence) in special
        ],
        "steps": [_saved_step(bound) for bound in graph.bound_steps],
        **saved_lists(graph.warnings),
    }
    document = {
        "version": 1,
        "metadata": without_none(stamp),
        "nodes": [_plain_node(node) for node in graph.nodes.values()],
        "edges": [dict(zip(("from", "to", "kind", "evidence"), edge, strict=True)) for edge in edges],
        "warnings": list(dict.fromkeys(warning.message for warning in graph.warnings)),
        records.EXTRA_KEY: extra,
    }
    return with_checksum(_indented_json(document, b"") + b"\n")


def _plain_node(node: Node) -> dict[str, Any]:
    kind = nearest_type(node.kind, node.layer)
    own = {"id": node.id, "name": node.name, "type": kind, "description": node.description}
    columns = [_plain_column(column) for column in node.columns]
    listed = {"columns": columns} if columns or node.kind in ("table", "view") else {}
    return without_none(own) | _split(node.properties, NODE_KEYS)[0] | listed


def _plain_column(column: Column) -> dict[str, Any]:
    others = _column_properties(column)[0]
    own = {
        "name": column.name,
        "dataType" if "sourceDataType" in others else "sourceDataType": column.type,
        "isPrimaryKey": column.primary_key,
        "description": column.description,
    }
    return without_none(own) | others


def _saved_node(node: Node) -> records.SavedNode:
    columns = [copy_as(records.SavedColumn, own, properties=_column_properties(own)[1]) for own in node.columns]
    return copy_as(records.SavedNode, node, properties=_split(node.properties, NODE_KEYS)[1], columns=tuple(columns))


def _saved_edges(edges: Iterable[ColumnEdge], step_file: str | None) -> tuple[records.SavedColumnEdge, ...]:
    # Column edges come by the hundred thousand, and `copy_as` would slow a save down.
    return tuple(
        records.SavedColumnEdge(
            source=(edge.source, edge.source_column),
            target=(edge.target, edge.target_column),
            transform=edge.transform,
            expression=edge.expression,
            exposure=edge.exposure,
            ambiguous=edge.ambiguous,
            via=edge.via or (),
            excluded=edge.excluded or (),
            file=None if edge.file == step_file else edge.file or "",
            line=edge.line,
            cell=edge.cell,
            last_seen=edge.last_seen,
            role=edge.role,
        )
        for edge in edges
    )


def _saved_step(bound: BoundStep) -> records.SavedStep:
    step = bound.step
    edges = {"column_edges": _saved_edges(bound.edges, step.file), "equated": _saved_edges(bound.equated, None)}
    outputs = (records.SavedOutput((o.node, o.column), o.transform, o.expression, o.line) for o in bound.outputs)
    used = {"row_columns": bound.row_columns, "unused_columns": bound.unused_columns}
    return copy_as(records.SavedStep, step, outputs=tuple(outputs), **edges, **used)


def _column_properties(column: Column) -> tuple[dict[str, Any], dict[str, Any]]:
    """A `sourceDataType` is read as the type, unless it stands beside a different `dataType`."""
    differs = column.type not in (None, column.properties.get("sourceDataType"))
    return _split(column.properties, COLUMN_KEYS if differs else COLUMN_KEYS | {"sourceDataType"})


def _split(properties: Mapping[str, Any], taken: Iterable[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The properties that can stand in the plain part, and those that cannot: a taken key, a cut, or a null."""
    apart = CUT_PROPERTIES.union(taken) if properties else ()
    plain = {key: value for key, value in properties.items() if key not in apart and value is not None}
    return plain, {key: value for key, value in properties.items() if key not in plain}


def _indented_json(value: object, indent: bytes) -> bytes:
    inner = indent + b"  "
    if isinstance(value, dict):
        brackets, lines = b"{}", [_json_line(key) + b": " + _indented_json(item, inner) for key, item in value.items()]
    elif isinstance(value, list) and value:
        brackets, lines = b"[]", [_json_line(item) for item in value]
    else:
        return _json_line(value)
    return b"\n".join([brackets[:1], b",\n".join(inner + line for line in lines), indent + brackets[1:]])


def _json_line(value: object) -> bytes:
    return msgspec.json.format(_ENCODER.encode(value), indent=0)
