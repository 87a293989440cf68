"""Which objects of a model are nodes, and under which ids. The rest are intermediates to walk through."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from lineage_widget.exchange.extension import ColumnFacts, NodeFacts
from lineage_widget.exchange.sqlflow.index import Index
from lineage_widget.exchange.sqlflow.model import (
    DEFAULT,
    HELPERS,
    KINDS,
    Field,
    Item,
    escape_name,
    is_rows,
    name_parts,
    qualified_name,
    unquote,
)
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR, Column
from lineage_widget.plan.unit import Declaration

#: A model that went through SQLFlow's CSV form calls its result sets tables.
_RESULT_SET = re.compile(r"(RS|(INSERT|UPDATE|MERGE)-[A-Z]+|RESULT_OF_.+)-\d+")


class Nodes:
    """`feeding` holds the objects that feed another, and `written` those that another feeds."""

    def __init__(
        self, items: Sequence[Item], index: Index, feeding: Collection[Item], written: Collection[Item]
    ) -> None:
        self._index = index
        self._facts = {item: index.facts(item.facts, NodeFacts, item.id) for item in items if item.type != "process"}
        self.declarations: dict[Item, Declaration] = {}
        queries: Counter[str] = Counter()
        for item, facts in self._facts.items():
            is_passed = item in feeding and item in written
            if item.type in KINDS and (facts or not _is_intermediate(item, is_passed)):
                self.declarations[item] = self._stored(item, facts, item in written)
            elif item.type not in HELPERS and item.sub_type != "function" and item not in feeding:
                name = unquote(item.name)
                queries[name.lower()] += 1
                name += f" ({queries[name.lower()]})" if queries[name.lower()] > 1 else ""
                columns = self._columns(item)
                self.declarations[item] = Declaration(Name(f"query:{name}"), "query", columns=columns, local=True)
        self._tell_servers_apart()

    @property
    def are_ours(self) -> bool:
        return any(self._facts.values())

    def id(self, item: Item) -> str:
        return self.declarations[item].name.id

    def column_name(self, field: Field) -> str:
        if field.facts is not None:
            facts = self._index.facts(field.facts, ColumnFacts, field.id)
            if facts and facts.name is not None and escape_name(facts.name) == field.name:
                return facts.name
        # SQLFlow gives a file one column that stands for all of it.
        return STAR if field.name.startswith("uri=") else unquote(field.name)

    def _stored(self, item: Item, facts: NodeFacts | None, is_written: bool) -> Declaration:
        kind, columns = KINDS[item.type], self._columns(item)
        parts = name_parts(item.database, item.schema, item.name) or [item.name]
        shown = item.display_name
        is_label = bool(shown) and unquote(shown) != unquote(item.name)
        # Our own facts hold for as long as nobody has renamed the object.
        if facts and qualified_name(facts.id, facts.kind) == (
            item.database or DEFAULT,
            item.schema or DEFAULT,
            item.name,
        ):
            if facts.kind in ("table", "view") and kind in ("table", "view"):
                facts = replace(facts, kind=kind)
            keeps_name = not shown or shown == escape_name(facts.name or "")
            return replace(facts, name=facts.name if keeps_name else shown).declaration(columns)
        if kind == "file":
            node = file_id(
                ("@" + ".".join(parts).lower().lstrip("@")) if item.type == "stage" else item.name.strip("'\" ")
            )
        else:
            node = ".".join(parts).lower() if kind != "procedure" else procedure_id(parts)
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
                column = Column(name, field.type, field.primary_key)
                facts = self._index.facts(field.facts, ColumnFacts, field.id)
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
