"""The KQL databases of an input: what its scripts and querysets define, and one Name for each table.

A table of an exported database is `<database>.<table>`. A loose script names no database, so its tables go by their
bare names, unless an exported database has them.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.kql.definitions import DEFINING, command_of
from lineage_widget.languages.kql.names import Function, Scope
from lineage_widget.languages.kql.tokens import Source, Tokens, chunks, group_in, name_of, raw_text, split, tokens_of
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.platforms.fabric.items import Item, is_guid, item_at, object_at
from lineage_widget.platforms.fabric.mentions import nearest
from lineage_widget.platforms.fabric.onelake import table_in, workspace_of
from lineage_widget.platforms.platform import text_at

SUFFIXES: Final = (".kql", ".csl", ".kusto")
_DEFINES = re.compile(r"\.(?:create|alter)")
#: A parameter, or a name such as `<database>` that a deployment fills in.
_STAND_IN = re.compile(r"[<{#%$\[]|^__.+__$")
_KINDS = ("table", "external table", "materialized-view", "function")


class _Definition(NamedTuple):
    #: Empty for a loose script.
    database: str
    kind: str
    at: SourceSpan
    #: Of a function, from its parameters on. Of a mapping, its JSON.
    text: str = ""
    is_flat: bool = False


class Tab(NamedTuple):
    """One page of a queryset."""

    title: str
    source: Source
    #: What it calls its database: a GUID, a name, or both.
    keys: tuple[str, ...]


def tabs_of(document: Object, path: str) -> Iterator[Tab]:
    queryset = document.part("queryset") or document
    sources = {own.text("id"): own for own in queryset.parts("dataSources")}
    for tab in queryset.parts("tabs"):
        keys = map(
            sources.get(tab.text("dataSourceId"), Object()).text, ("databaseItemId", "databaseItemName", "databaseName")
        )
        yield Tab(tab.text("title"), Source(tab.text("content"), tab.span(path), is_flat=True), tuple(keys))


def own_database(file: InputFile, path: str) -> str:
    """The name of the database in whose folder a file lies, if it does."""
    item = item_at(file, path[: path.rfind("/") + 1])
    return item.name if item and item.type == "KQLDatabase" else ""


def _index(file: InputFile) -> dict[str, list[_Definition]]:
    """By name. A mapping's is its table's and its own, with a slash between them."""
    texts: list[tuple[str, Source]] = []
    for path in file.matching("*"):
        if path.lower().endswith(SUFFIXES):
            texts.append((own_database(file, path), Source(text_at(file, path), SourceSpan(1, 0, path))))
        elif path.lower().endswith("realtimequeryset.json"):
            databases, own = KqlDatabases(file), own_database(file, path)
            texts += [(own or databases.choose(*tab.keys), tab.source) for tab in tabs_of(object_at(file, path), path)]
    index: dict[str, list[_Definition]] = {}
    for database, source in texts:
        for chunk in chunks(source) if _DEFINES.search(source.text) else ():
            if chunk.tokens[0].text == ".":
                for name, definition in _definitions(chunk.tokens, database):
                    index.setdefault(name, []).append(definition)
    return index


def _definitions(tokens: Tokens, database: str) -> Iterator[tuple[str, _Definition]]:
    command, source = command_of(tokens), tokens[0].source
    if command.verb not in DEFINING or not command.rest:
        return
    at = source.span(command.rest[0].start, command.rest[0].start)
    if command.mapping:
        yield f"{command.name}/{command.mapping[0]}", _Definition(database, "mapping", at, command.mapping[1])
    elif command.kind == "tables":
        yield from ((name_of(own[0]), _Definition(database, "table", at)) for own in split(command.words[1:]))
    elif command.kind in _KINDS and (command.rest[0].text == "(" or command.rest[-1].text == "{"):
        text = raw_text(command.rest) if command.kind == "function" else ""
        yield command.name, _Definition(database, command.kind, at, text, source.is_flat)


@lru_cache(256)
def _tokens(definition: _Definition) -> Tokens:
    return tokens_of(Source(definition.text, definition.at, is_flat=definition.is_flat))


class KqlDatabases:
    """The `Databases` of KQL, as one file sees them. `use` is told of each name that goes into its Unit."""

    def __init__(self, file: InputFile, use: Callable[[Name, SourceSpan], Name] = lambda name, at: name) -> None:
        self._file, self._use, self._workspace = file, use, workspace_of(file)
        self._functions: dict[tuple[str, str], Function | None] = {}
        self._own: dict[str, list[_Definition]] | None = None

    @property
    def _index(self) -> dict[str, list[_Definition]]:
        if self._own is None:
            self._own = self._file.shared(_index)
        return self._own

    def choose(self, *keys: str) -> str:
        """Of a database's GUIDs and names, the one to go by."""
        items = (item.name for key in keys if key and (item := self._workspace.find(key, "KQLDatabase")))
        return next(items, "") or next((key for key in keys if _is_name(key)), "")

    def _item(self, key: str) -> Item | None:
        return self._workspace.find(key, "KQLDatabase") if key else None

    def _visible(self, database: str, name: str) -> list[_Definition]:
        """The definitions that a name may mean: those of its own database, or else those that state none."""
        found = self._index.get(name, [])
        if not found or not (key := self.choose(database).lower()):
            return found
        return [own for own in found if own.database.lower() == key] or [own for own in found if not own.database]

    def _best(self, database: str, name: str, kind: str) -> _Definition | None:
        """The nearest, and of those the last."""
        found = {Item(kind, name, own.at.file): own for own in self._visible(database, name) if own.kind == kind}
        own = [item for item in found if item.folder == self._file.path] or nearest(list(found), self._file.path)
        return found[own[-1]] if own else None

    def name(self, database: str, table: str) -> Name:
        if item := self._item(database):
            return table_in(item, "", table)
        homes = dict.fromkeys(own.database for own in self._index.get(table, ()))
        items, bare = [item for home in homes if (item := self._item(home))], table.lower()
        if _is_name(database):  # A deployment may put an exported database in its place.
            return Name(f"{database.lower()}.{bare}", bare, catalog=database.lower() if items else "")
        if len(near := nearest(items, self._file.path)) == 1:
            return table_in(near[0], "", table)
        return Name(bare, exact="" in homes and not items)

    def table(self, database: str, name: str, at: SourceSpan) -> Name:
        return self._use(self.name(database, name), at)

    def file(self, address: str, at: SourceSpan) -> Name:
        """Credentials follow a semicolon or a question mark."""
        name = self._workspace.path(re.split(r"[;?]", address)[0])
        return self._use(replace(name, exact=not name.written), at)

    def function(self, database: str, name: str) -> Function | None:
        if name not in self._index:
            return None
        if (database, name) not in self._functions:
            found = self._best(database, name, "function")
            self._functions[database, name] = found and Function(
                group_in(_tokens(found)), group_in(_tokens(found), "{"), Scope(self, found.database or database)
            )
        return self._functions[database, name]

    def has_table(self, database: str, name: str) -> bool:
        return any(own.kind not in ("function", "mapping") for own in self._visible(database, name))

    def tables(self, database: str) -> Sequence[str]:
        return [name for name in self._index if any(own.kind == "table" for own in self._visible(database, name))]

    def mapping(self, database: str, table: str, name: str) -> str | None:
        found = self._best(database, f"{table}/{name}", "mapping")
        return found.text if found else None


def _is_name(key: str) -> bool:
    return bool(key) and not is_guid(key) and not _STAND_IN.search(key)
