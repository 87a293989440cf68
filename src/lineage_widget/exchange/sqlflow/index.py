"""Match the ends of relationships to objects by id, and name each id that is duplicate or dangling."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple, TypeVar

import msgspec

from lineage_widget.exchange.extension import KEY
from lineage_widget.exchange.sqlflow.model import End, Field, Item, Model, is_rows, unquote
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import UnitBuilder

T = TypeVar("T")
_ID = re.compile(r"""(?:"id"\s*:\s*|\sid\s*=\s*)["']?([^"',\s}]+)""")


class Place(NamedTuple):
    """A column of an object, by position, or with None its rows."""

    item: Item
    field: int | None

    @property
    def column(self) -> Field | None:
        return None if self.field is None else self.item.fields[self.field]


class Index:
    def __init__(self, model: Model, unit: UnitBuilder, text: str | None) -> None:
        self.unit = unit
        self._text = text or ""
        self.processes = {item.id: item for item in model.items if item.type == "process"}
        self._items: dict[str, list[Item]] = defaultdict(list)
        self._fields: dict[str, list[Place]] = defaultdict(list)
        holders: dict[str, list[str]] = defaultdict(list)
        # A process is listed in its schema, and once more at the top.
        for item in (*(item for item in model.items if item.type != "process"), *self.processes.values()):
            self._items[item.id].append(item)
            holders[item.id].append(item.name)
            for position, field in enumerate(item.fields):
                self._fields[field.id].append(Place(item, None if is_rows(field.name) else position))
                holders[field.id].append(f"{item.name}.{field.name}")
        for id, names in holders.items():
            if id and len(names) > 1:
                listed = " and ".join(f"'{name}'" for name in names[:4])
                self._duplicate(id, f"Duplicate id '{id}': {listed} share it.")
        seen: set[str] = set()
        for relationship in model.relationships:
            if relationship.id in seen and relationship.id:
                self._duplicate(relationship.id, f"Duplicate id '{relationship.id}': two relationships share it.")
            seen.add(relationship.id)

    def place(self, end: End, relationship: str) -> Place | None:
        """The column or rows that a relationship's end means. For a shared id, its parent and name must decide."""
        parents = self._items.get(end.parent, [])
        if not end.id or (is_rows(end.column) and parents):
            found = [place for item in parents for place in _places_named(item, end.column)]
        else:
            found = self._fields.get(end.id, [])
        if found and end.parent and not parents:
            self._dangling(relationship, f"the parent id '{end.parent}', which no object has", end.id)
            return None
        inside = [place for place in found if not parents or place.item in parents]
        if len(inside) > 1:
            inside = [place for place in inside if place in _places_named(place.item, end.column)]
        if len(set(inside)) == 1:
            return inside[0]
        id = end.id or end.parent
        if not found:
            column = f" ('{end.column}')" if end.column else ""
            self._dangling(relationship, f"the id '{id}'{column}, which nothing in the model has", id)
        elif len(found) == 1:
            owner = found[0].item
            cause = (
                f"the id '{id}' under the parent id '{end.parent}', but it is a column of '{owner.name}' ({owner.id})"
            )
            self._dangling(relationship, cause, id)
        else:
            self._dangling(relationship, f"the id '{id}', which several things share", id)
        return None

    def facts(self, value: object, kind: type[T], owner: str) -> T | None:
        """The record under our own key of a part, if it has a valid one."""
        try:
            return None if value is None else msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            self.unit.warn("invalid-sqlflow", f"The `{KEY}` of '{owner}' was skipped: {error}.", self.at(owner))
            return None

    def at(self, id: str, position: int = 0) -> SourceSpan:
        lines = self._lines.get(id, [])
        return SourceSpan(lines[min(position, len(lines) - 1)] if lines else 0)

    def _duplicate(self, id: str, message: str) -> None:
        self.unit.warn("duplicate-id", f"{message} Give each an id of its own.", self.at(id, 1))

    def _dangling(self, relationship: str, cause: str, id: str) -> None:
        message = f"Relationship '{relationship}' names {cause}. That end was skipped."
        self.unit.warn("dangling-id", message, self.at(id, -1))

    @cached_property
    def _lines(self) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(self._text.split("\n"), 1):
            for id in _ID.findall(line):
                lines[id].append(number)
        return lines


def _places_named(item: Item, column: str) -> list[Place]:
    if not column or is_rows(column):
        return [Place(item, None)]
    wanted = unquote(column).lower()
    return [Place(item, at) for at, field in enumerate(item.fields) if unquote(field.name).lower() == wanted]
