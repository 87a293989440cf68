"""The `schema=` argument as complete declarations."""

from collections.abc import Iterable, Mapping
from typing import Any

from lineage_widget.inputs.file import digest
from lineage_widget.link.inputs import Entry, Inputs
from lineage_widget.model.errors import LineageError
from lineage_widget.model.names import Name, table_id
from lineage_widget.model.records import Column, Source
from lineage_widget.plan.unit import Declaration, Unit

_FORMS = """{"db.t": ["a", "b"]} or {"db.t": {"a": "int"}}"""
_MAX_PARTS = 8


def schema_inputs(schema: object) -> Inputs:
    """Accept `{"db.t": ["a"]}` and `{"db.t": {"a": "int"}}`, with the name's parts nested or not."""
    if schema is None:
        return Inputs()
    if not isinstance(schema, Mapping):
        raise LineageError(f"schema must be a mapping, such as {_FORMS}.")
    declarations = [table for name, value in schema.items() for table in _declarations((str(name),), value)]
    unit = Unit(Source("<schema>", "schema"), tuple(declarations), role="schema")
    return Inputs((Entry(unit, digest(repr(unit).encode())),))


def _declarations(parts: tuple[str, ...], value: Any) -> list[Declaration]:
    if isinstance(value, Mapping) and any(map(_is_collection, value.values())) and len(parts) < _MAX_PARTS:
        return [table for part, inner in value.items() for table in _declarations((*parts, str(part)), inner)]
    name = table_id(".".join(parts))
    if not _is_collection(value):
        raise LineageError(f"schema gives no columns for '{name}'. Write {_FORMS}.")
    types = value if isinstance(value, Mapping) else {}
    names = sorted(value) if isinstance(value, set | frozenset) else list(value)
    if not all(isinstance(column, str) for column in names):
        raise LineageError(f"schema must name the columns of '{name}' with text. Write {_FORMS}.")
    columns = tuple(Column(column, None if types.get(column) is None else str(types[column])) for column in names)
    return [Declaration(Name(name), columns=columns, complete=bool(columns))]


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
