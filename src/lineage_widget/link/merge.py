"""Several declarations of one node become one: the first value wins, and columns and tags unite by name."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar, get_args

from msgspec.structs import replace

from lineage_widget.model.records import Column, LayerOrigin
from lineage_widget.plan.unit import Declaration

T = TypeVar("T")
_ORIGINS = get_args(LayerOrigin)


def merge_declarations(declarations: Sequence[Declaration]) -> Declaration:
    """Those that make the node come before those that only add to it."""
    ordered = sorted(declarations, key=lambda node: not node.declares)
    if len(ordered) == 1:
        return replace(ordered[0], columns=merge_columns(ordered[0].columns))
    layered = min(
        (node for node in ordered if node.layer), key=lambda node: _ORIGINS.index(node.layer_origin), default=None
    )
    columns = merge_columns(column for node in ordered for column in node.columns)
    if whole := next((node for node in ordered if node.complete), None):  # An INSERT by position relies on its order.
        positions = {column.name.lower(): position for position, column in enumerate(whole.columns)}
        columns = tuple(sorted(columns, key=lambda column: positions.get(column.name.lower(), len(whole.columns))))
    return replace(
        ordered[0],
        label=_first(node.label for node in ordered),
        columns=columns,
        complete=whole is not None,
        layer=layered.layer if layered else None,
        layer_origin=layered.layer_origin if layered else "input",
        domain=_first(node.domain for node in ordered),
        tags=united(tag for node in ordered for tag in node.tags),
        owner=_first(node.owner for node in ordered),
        description=_first(node.description for node in ordered),
        properties=_properties(node.properties for node in ordered),
    )


def merge_columns(columns: Iterable[Column]) -> tuple[Column, ...]:
    merged: dict[str, Column] = {}
    for column in columns:
        first = merged.setdefault(column.name.lower(), column)
        if first is not column:
            merged[column.name.lower()] = replace(
                first,
                type=first.type or column.type,
                primary_key=first.primary_key or column.primary_key,
                tags=united((*first.tags, *column.tags)),
                transform=first.transform or column.transform,
                description=first.description or column.description,
                generated=first.generated or column.generated,
                properties=_properties((first.properties, column.properties)),
            )
    return tuple(merged.values())


def united(tags: Iterable[str]) -> tuple[str, ...]:
    """Each tag once, spelt as it first was."""
    first: dict[str, str] = {}
    for tag in tags:
        first.setdefault(tag.lower(), tag)
    return tuple(first.values())


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value), None)


def _properties(mappings: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for mapping in mappings:
        merged.update({key: value for key, value in mapping.items() if key not in merged})
    return merged
