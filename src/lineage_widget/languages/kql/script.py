"""The entry point for KQL: read the commands and queries of a text into a Unit."""

from collections.abc import Callable, Iterable
from typing import Literal

from msgspec.structs import replace

from lineage_widget.inputs.documents import text_of
from lineage_widget.languages.kql.definitions import DEFINING, Command, command_of, json_records, mapped_columns
from lineage_widget.languages.kql.names import Function, Scope, called
from lineage_widget.languages.kql.queries import INVALID_CODE, UNSUPPORTED_CODE, Lowering
from lineage_widget.languages.kql.stage import NotUnderstood, declared_columns
from lineage_widget.languages.kql.tokens import (
    Chunk,
    Source,
    Tokens,
    chunks,
    cut,
    group_in,
    name_of,
    raw_text,
    span_of,
    split,
    string_of,
    tokens_of,
    word_at,
)
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column, NodeKind
from lineage_widget.model.spans import NOWHERE, SourceSpan
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Align, Empty, Opaque, Scan
from lineage_widget.plan.unit import Declaration, UnitBuilder, Write

#: These move no values.
_IDLE = frozenset({
    "show", "drop", "drop-pretend", "clear", "delete", "purge", "add", "enable", "disable", "cancel", "execute", "undo",
    "alter", "alter-merge", "create", "create-merge", "create-or-alter",
})  # fmt: skip
_FILLING = ("set", "append", "set-or-append", "set-or-replace")
_BROKEN = "A bracket or quote of this KQL is not closed, so it may be read wrongly."


class KqlScript:
    def __init__(
        self, unit: UnitBuilder, scope: Scope, container: Name | None = None, masks: Iterable[str] = ()
    ) -> None:
        self.unit, self.scope, self.container = unit, scope, container
        self.lowering = Lowering(unit, masks)
        self._at = NOWHERE

    def run(self, source: Source, *, is_one_query: bool = False) -> list[tuple[Frame, SourceSpan]]:
        """Read the commands, and give the rows of each query. Blank lines part queries, unless there `is_one_query`."""
        results = []
        for chunk in chunks(source, is_one_query=is_one_query):
            self._at = span_of(chunk.tokens)
            if chunk.tokens[0].text == ".":
                self._command(chunk)
            elif self.scope.run_lets(chunk.tokens)[0]:
                results += [(rows, self._at) for rows in self._queries(chunk)]
        return results

    def _queries(self, chunk: Chunk) -> list[Frame]:
        lowering, (statements, _) = self.lowering, self.scope.run_lets(chunk.tokens)
        found = [lowering.query(tokens, scope) for tokens, scope in statements[:-1]]
        found.append(lowering.query(chunk.tokens, self.scope))
        if chunk.is_broken:
            return [lowering.in_doubt(rows, INVALID_CODE, _BROKEN, chunk.tokens, "bracket") for rows in found]
        return found

    def _command(self, chunk: Chunk) -> None:
        command = command_of(chunk.tokens)
        is_data = (command.verb, command.kind) == ("ingest", "inline")
        try:
            if handler := self._handler(command):
                handler(command)
            elif command.verb not in _IDLE and not is_data:
                raise NotUnderstood
        except NotUnderstood:
            subject = f".{command.verb}"
            message = f"This `{subject}` command is not understood, so what it does to its tables is missing."
            self.unit.warn(UNSUPPORTED_CODE, message, self._at, subject, unread=Unread.of(raw_text(chunk.tokens)))
        if chunk.is_broken and not is_data:
            extent = whole_nodes(write.target.id for write in self.unit.writes if write.target and write.at is self._at)
            unread = Unread.of(raw_text(chunk.tokens), may_write=not extent)
            self.unit.warn(INVALID_CODE, _BROKEN, self._at, "bracket", extent=extent, unread=unread)

    def _handler(self, command: Command) -> Callable[[Command], None] | None:
        if command.verb in DEFINING:
            return {
                "table": self._table,
                "tables": self._tables,
                "external table": self._external_table,
                "function": self._function,
                "materialized-view": self._materialized_view,
                "continuous-export": self._export,
            }.get(command.kind)
        if command.verb in _FILLING:
            return self._fill if cut(command.words, "<|")[1] else lambda command: None  # `.set` also grants roles.
        if command.verb == "ingest" and command.kind == "into":
            return self._ingest
        return {"export": self._export, "update": self._update}.get(command.verb)

    def _name(self, name: str) -> Name:
        if not name:
            raise NotUnderstood
        return self.scope.databases.table(self.scope.database, name, self._at)

    def _declare(self, name: str, command: Command, kind: NodeKind = "table", columns: Tokens = ()) -> Name:
        listed = tuple(Column(own, type or None) for own, type in declared_columns(columns).items())
        node, about = self._name(name), command.properties.get("docstring") or None
        # `.alter-merge` lists only the columns that it adds.
        is_whole = bool(listed) and command.verb != "alter-merge"
        if is_whole and command.verb != "create-merge":  # It takes the place of the columns so far.
            self.unit.declarations[:] = [
                replace(own, columns=(), complete=False) if own.name == node else own for own in self.unit.declarations
            ]
        self.unit.declarations.append(Declaration(node, kind, name, listed, is_whole, description=about, at=self._at))
        return node

    def _write(self, kind: str, rows: Frame, target: Name, columns: Literal["all", "some"] = "some") -> None:
        if kind == "create_view":  # The last definition counts.
            self.unit.writes[:] = [own for own in self.unit.writes if (own.kind, own.target) != (kind, target)]
        is_partial = isinstance(self.unit.plan[rows.op], Opaque)
        self.unit.writes.append(Write(kind, rows.op, target, columns, (), self.container, self._at, is_partial))

    def _append(self, kind: str, rows: Frame, target: Name, *, by_name: bool = False) -> None:
        """A query's columns fill those of a table by their position."""
        shape = self.unit.add(Scan(target, is_read=False))
        by_name |= rows.op in self.lowering.unordered
        self._write(kind, rows.then(Align(rows.op, shape, by_name=by_name, at=self._at)), target)

    def _table(self, command: Command) -> None:
        rest = command.rest
        if word_at(rest, 0) == "(":
            self._declare(command.name, command, columns=rest[0].inner)
        elif word_at(rest, 0) == "based":
            like = self.lowering.frame(Scan(self._name(name_of(rest[-1])), is_read=False))
            self._write("create_table", like.then(Empty(like.op, False)), self._declare(command.name, command), "all")
        elif (word_at(rest, 0), word_at(rest, 1)) == ("policy", "update"):
            self._update_policy(command)

    def _tables(self, command: Command) -> None:
        for entry in split(command.words[1:]):
            if word_at(entry, 1) == "(":
                self._declare(name_of(entry[0]), command, columns=entry[1].inner)

    def _update_policy(self, command: Command) -> None:
        if (policies := json_records(string_of(command.rest[2:]))) is None:
            raise NotUnderstood
        for policy in policies:
            if str(policy.get("isenabled")).lower() != "false":
                query = tokens_of(Source(text_of(policy, "query"), self._at, is_flat=True))
                self._append("update_policy", self.lowering.query(query, self.scope), self._name(command.name))

    def _external_table(self, command: Command) -> None:
        rest = command.rest
        columns = rest[0].inner if word_at(rest, 0) == "(" else ()
        if "kind" not in {token.text for token in rest}:
            return
        target = self._declare(command.name, command, columns=columns)
        if word_at(cut(rest, "kind")[1], 1) == "sql":
            table = cut(rest, "table")[1][1:2]
            sources = [Name((string_of(table) or name_of(table[0])).lower(), exact=True)] if table else []
        else:
            sources = self._files(rest[-1].inner)
        for source in sources:
            self._append("external_table", self.lowering.frame(Scan(source)), target, by_name=True)

    def _files(self, tokens: Tokens) -> list[Name]:
        return [self.scope.databases.file(own, self._at) for own in map(string_of, split(tokens)) if own]

    def _function(self, command: Command) -> None:
        if not (body := group_in(command.rest, "{")):
            return
        function = Function(group_in(command.rest), body, self.scope)
        inside = called(function, (), self.scope)
        if not function.takes_tables and inside.is_tabular(body, is_unknown_a_table=True):
            rows = self.lowering.query(body, inside)
            self._write("create_view", rows, self._declare(command.name, command, "view"), "all")

    def _materialized_view(self, command: Command) -> None:
        if body := group_in(command.rest, "{"):
            rows = self.lowering.query(body, self.scope)
            self._write("create_view", rows, self._declare(command.name, command, "view"), "all")

    def _fill(self, command: Command) -> None:
        head, query = cut(command.words, "<|")
        if word_at(head, 0) == "stored_query_result" or word_at(query, 0) == "." or not head:
            raise NotUnderstood
        rows, name = self.lowering.query(query, self.scope), name_of(head[-1])
        is_defined = self.scope.databases.has_table(self.scope.database, name)
        if is_defined and command.properties.get("recreate_schema") != "true" and command.verb != "set":
            self._append("insert", rows, self._name(name))
        else:
            self._write(
                "create_table", rows, self._declare(name, command), "some" if command.verb == "append" else "all"
            )

    def _update(self, command: Command) -> None:
        """`.update table T delete D append A <| let D = ...; let A = ...;`"""
        head, lets = cut(command.rest, "<|")
        rows = self.lowering.query(cut(head, "append")[1], self.scope.run_lets(lets)[1])
        self._append("merge", rows, self._name(command.name))

    def _ingest(self, command: Command) -> None:
        words, properties = command.words[1 + (word_at(command.words, 1) == "table") :], command.properties
        name = name_of(words[0]) if words else ""
        stated = properties.get("ingestionmappingreference")
        text = self.scope.databases.mapping(self.scope.database, name, stated) if stated else None
        items = mapped_columns(text or properties.get("ingestionmapping"), self._at)
        for source in self._files(group_in(words) or words[1:]):
            rows = self.lowering.frame(Scan(source))
            if stated and not items:
                message = f"No input defines the ingestion mapping {stated}, so columns are paired by their names."
                rows = self.lowering.in_doubt(rows, "missing-item", message, words[:1], stated)
            self._append("copy", rows.select(*items) if items else rows, self._name(name), by_name=True)

    def _export(self, command: Command) -> None:
        head, query = cut(command.words, "<|")
        place = cut(head, "to")[1]
        if not query or len(place) < 2:
            raise NotUnderstood
        rows = self.lowering.query(query, self.scope)
        if place[0].text == "table":
            self._append("export", rows, self._name(name_of(place[1])), by_name=True)
        elif place[0].text == "sql":
            self._write("export", rows, Name((name_of(place[1]) or string_of(place[1:2]) or "").lower(), exact=True))
        else:
            for target in self._files(group_in(place)):
                self._write("export", rows, target, "all")
