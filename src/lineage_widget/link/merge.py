"""Several declarations of one node become one: the first value wins, and columns and tags unite by name."""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import reduce
from operator import attrgetter
from typing import Any, TypeVar, get_args

from msgspec.structs import replace

from lineage_widget.model.names import case_twins, column_key
from lineage_widget.model.records import Column, LayerOrigin
from lineage_widget.plan.unit import Declaration

T = TypeVar("T")
_ORIGINS = get_args(LayerOrigin)
_TEXTS = ("label", "domain", "owner", "description")


def merge_declarations(declarations: Sequence[Declaration]) -> Declaration:
    """Those that make the node come before those that only add to it, and a table before its storage."""
    ordered = sorted(declarations, key=lambda node: (not node.declares, node.kind == "file"))
    # Only documentation lists one column in two spellings.
    headers = (node.columns for node in ordered if node.complete or node.kind not in ("table", "view"))
    twins = frozenset[str]().union(*(case_twins([column.name for column in header]) for header in headers))
    if len(ordered) == 1:
        return replace(ordered[0], columns=merge_columns(ordered[0].columns, twins))
    layered = min(ordered, key=lambda node: (not node.layer, _ORIGINS.index(node.layer_origin)))
    columns = merge_columns((column for node in ordered for column in node.columns), twins)
    if whole := next((node for node in ordered if node.complete), None):  # An INSERT by position relies on its order.
        positions = {column_key(column.name, twins): position for position, column in enumerate(whole.columns)}
        columns = tuple(
            sorted(columns, key=lambda column: positions.get(column_key(column.name, twins), len(whole.columns)))
        )
    return replace(
        ordered[0],
        columns=columns,
        complete=whole is not None,
        layer=layered.layer,
        layer_origin=layered.layer_origin,
        tags=unite_tags(tag for node in ordered for tag in node.tags),
        properties=reduce(_add_properties, (node.properties for node in ordered)),
        **{field: next(filter(None, map(attrgetter(field), ordered)), None) for field in _TEXTS},
    )


def merge_columns(columns: Iterable[Column], twins: Container[str] = ()) -> tuple[Column, ...]:
    merged: dict[str, Column] = {}
    for column in columns:
        first = merged.setdefault(key := column_key(column.name, twins), column)
        if first is not column:
            merged[key] = replace(
                first,
                type=first.type or column.type,
                primary_key=first.primary_key or column.primary_key,
                tags=unite_tags((*first.tags, *column.tags)),
                transform=first.transform or column.transform,
                description=first.description or column.description,
                generated=first.generated or column.generated,
                documented_only=first.documented_only and column.documented_only,
                properties=_add_properties(first.properties, column.properties),
            )
    return tuple(merged.values())


def unite_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Each tag once, spelt as it first was."""
    return first_of_each(tags, str.lower)


def first_of_each(items: Iterable[T], key: Callable[[T], object]) -> tuple[T, ...]:
    """The first item with each key, in their order."""
    first: dict[object, T] = {}
    for item in items:
        first.setdefault(key(item), item)
    return tuple(first.values())


def _add_properties(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    return first | {key: value for key, value in second.items() if key not in first}
