"""The objects of a model: which one an id means, and which are nodes. The rest are intermediates to walk through."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from functools import cached_property
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from lineage_widget.exchange.extension import KEY, ColumnFacts, NodeFacts
from lineage_widget.exchange.sqlflow import model as sqlflow
from lineage_widget.exchange.sqlflow.model import DEFAULT, End, Field, Item, escape_name, is_rows, name_parts, unquote
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR, Column
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, UnitBuilder

T = TypeVar("T")
_ID = re.compile(r"""(?:"id"\s*:\s*|\sid\s*=\s*)["']?([^"',\s}]+)""")
#: A model that went through SQLFlow's CSV form calls its result sets tables.
_RESULT_SET = re.compile(r"(RS|(INSERT|UPDATE|MERGE)-[A-Z]+|RESULT_OF_.+)-\d+")


class Place(NamedTuple):
    """A column of an object, by position, or with None its rows."""

    item: Item
    field: int | None

    @property
    def column(self) -> Field | None:
        return None if self.field is None else self.item.fields[self.field]


class Index:
    """Matches the ends of relationships to objects, and names each id that is duplicate or dangling."""

    def __init__(self, model: sqlflow.Model, unit: UnitBuilder, text: str | None) -> None:
        self.unit = unit
        self._text = text or ""
        self.processes = {item.id: item for item in model.items if item.type == "process"}
        self._items: dict[str, list[Item]] = defaultdict(list)
        self._fields: dict[str, list[Place]] = defaultdict(list)
        holders: dict[str, list[str]] = defaultdict(list)
        # A process is listed in its schema, and once more at the top.
        for item in (*(item for item in model.items if item.type != "process"), *self.processes.values()):
            self._items[item.id].append(item)
            holders[item.id].append(f"'{item.name}'")
            for position, field in enumerate(item.fields):
                self._fields[field.id].append(Place(item, None if is_rows(field.name) else position))
                holders[field.id].append(f"'{item.name}.{field.name}'")
        shared = [(id, names[:4]) for id, names in holders.items() if len(names) > 1]
        uses = Counter(relationship.id for relationship in model.relationships)
        shared += [(id, ["two relationships"]) for id, count in uses.items() if count > 1]
        for id, names in shared:
            if id:
                message = f"Duplicate id '{id}': {' and '.join(names)} share it. Give each an id of its own."
                unit.warn("duplicate-id", message, self.at(id, 1))

    def place(self, end: End, relationship: str) -> Place | None:
        """The column or rows that a relationship's end means. For a shared id, its parent and name must decide."""
        parents = self._items.get(end.parent, [])
        if not end.id or (is_rows(end.column) and parents):
            found = [place for item in parents for place in _places_named(item, end.column)]
        else:
            found = self._fields.get(end.id, [])
        inside = [place for place in found if not parents or place.item in parents]
        if len(inside) > 1:
            inside = [place for place in inside if place in _places_named(place.item, end.column)]
        id = end.id or end.parent
        if found and end.parent and not parents:
            cause = f"the parent id '{end.parent}', which no object has"
        elif len(set(inside)) == 1:
            return inside[0]
        elif not found:
            column = f" ('{end.column}')" if end.column else ""
            cause = f"the id '{id}'{column}, which nothing in the model has"
        elif len(found) == 1:
            owner = f"'{found[0].item.name}' ({found[0].item.id})"
            cause = f"the id '{id}' under the parent id '{end.parent}', but it is a column of {owner}"
        else:
            cause = f"the id '{id}', which several things share"
        message = f"Relationship '{relationship}' names {cause}. That end was skipped."
        self.unit.warn("dangling-id", message, self.at(id, -1))
        return None

    def facts(self, kind: type[T], part: sqlflow.Part, owner: str | None = None) -> T | None:
        """The record under our own key of a part, if it has a valid one. A warning names the part, or its `owner`."""
        try:
            return None if part.facts is None else msgspec.convert(part.facts, kind, strict=False)
        except msgspec.ValidationError as error:
            id = part.id if owner is None else owner
            self.unit.warn("invalid-sqlflow", f"The `{KEY}` of '{id}' was skipped: {error}.", self.at(id))
            return None

    def at(self, id: str, position: int = 0) -> SourceSpan:
        lines = self._lines.get(id, [])
        return SourceSpan(lines[min(position, len(lines) - 1)] if lines else 0)

    @cached_property
    def _lines(self) -> dict[str, list[int]]:
        return group_by_key((id, at) for at, line in enumerate(self._text.split("\n"), 1) for id in _ID.findall(line))


def _places_named(item: Item, column: str) -> list[Place]:
    if not column or is_rows(column):
        return [Place(item, None)]
    wanted = unquote(column).lower()
    return [Place(item, at) for at, field in enumerate(item.fields) if unquote(field.name).lower() == wanted]


class Nodes:
    """`feeding` holds the objects that feed another, and `written` those that another feeds."""

    def __init__(self, items: list[Item], index: Index, feeding: Set[Item], written: Set[Item]) -> None:
        self._index = index
        saved = {item: index.facts(NodeFacts, item) for item in items if item.type != "process"}
        self.are_ours = any(saved.values())
        self.declarations: dict[Item, Declaration] = {}
        queries: Counter[str] = Counter()
        for item, facts in saved.items():
            is_passed = item in feeding and item in written
            if item.type in sqlflow.KINDS and (facts or not _is_intermediate(item, is_passed)):
                self.declarations[item] = self._stored(item, facts, item in written)
            elif item.type not in sqlflow.HELPERS and item.sub_type != "function" and item not in feeding:
                name = unquote(item.name)
                queries[name.lower()] += 1
                name += f" ({queries[name.lower()]})" if queries[name.lower()] > 1 else ""
                columns = self._columns(item)
                self.declarations[item] = Declaration(Name(f"query:{name}"), "query", columns=columns, local=True)
        self._tell_servers_apart()

    def id(self, item: Item) -> str:
        return self.declarations[item].name.id

    def column_name(self, field: Field) -> str:
        facts = self._index.facts(ColumnFacts, field)
        if facts and facts.name is not None and escape_name(facts.name) == field.name:
            return facts.name
        # SQLFlow gives a file one column that stands for all of it.
        return STAR if field.name.startswith("uri=") else unquote(field.name)

    def _stored(self, item: Item, facts: NodeFacts | None, is_written: bool) -> Declaration:
        kind, columns = sqlflow.KINDS[item.type], self._columns(item)
        parts = name_parts(item.database, item.schema, item.name) or [item.name]
        shown = item.display_name
        is_label = bool(shown) and unquote(shown) != unquote(item.name)
        written_as = item.database or DEFAULT, item.schema or DEFAULT, item.name
        # Our own facts hold for as long as nobody has renamed the object.
        if facts and sqlflow.qualified_name(facts.id, facts.kind) == written_as:
            if facts.kind in ("table", "view") and kind in ("table", "view"):
                facts = replace(facts, kind=kind)
            keeps_name = not shown or shown == escape_name(facts.name or "")
            return replace(facts, name=facts.name if keeps_name else shown).declaration(columns)
        if item.type == "stage":
            node = file_id("@" + ".".join(parts).lower().lstrip("@"))
        elif kind == "file":
            node = file_id(item.name.strip("'\" "))
        else:
            node = procedure_id(parts) if kind == "procedure" else ".".join(parts).lower()
        if facts:
            label = shown if is_label and shown != escape_name(facts.name or "") else None
            if facts.kind not in ("table", "view", "file"):
                node, kind = f"{facts.kind}:{unquote(item.name)}", facts.kind
            return replace(facts, id=node, kind=kind, name=label).declaration(columns)
        # SQLFlow's own display name is the qualified name, which says nothing new.
        is_label = is_label and [part.lower() for part in name_parts("", "", shown)[-1:]] != [parts[-1].lower()]
        declares = is_written or kind != "table" or any(column.type for column in columns)
        return Declaration(Name(node), kind, shown if is_label else None, columns, declares=declares)

    def _columns(self, item: Item) -> tuple[Column, ...]:
        columns = []
        for field in item.fields:
            if not is_rows(field.name) and (name := self.column_name(field)) != STAR:
                column = Column(name, field.data_type or None, field.primary_key.lower() == "true")
                facts = self._index.facts(ColumnFacts, field)
                columns.append(facts.onto(column) if facts else column)
        return tuple(columns)

    def _tell_servers_apart(self) -> None:
        servers: dict[str, set[str]] = defaultdict(set)
        tables = [item for item, declaration in self.declarations.items() if declaration.kind in ("table", "view")]
        named = [item for item in tables if item.server not in ("", "DEFAULT_SERVER")]
        for item in named:
            servers[self.id(item)].add(item.server.lower())
        for item in named:
            if len(servers[self.id(item)]) > 1:
                name = Name(f"{unquote(item.server).lower()}.{self.id(item)}")
                self.declarations[item] = replace(self.declarations[item], name=name, declares=True)


def procedure_id(parts: Sequence[str]) -> str:
    return "procedure:" + ".".join(parts)


def _is_intermediate(item: Item, is_passed: bool) -> bool:
    name = unquote(item.name)
    if item.sub_type == "function" or _RESULT_SET.fullmatch(name):
        return True
    return is_passed and (name.startswith(("#", "@")) or item.sub_type.startswith("temp"))
