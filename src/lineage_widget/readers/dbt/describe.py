"""Declarations from a resource's properties, which a manifest and a YAML file give alike, and from a catalog."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.documents import Entry, listing, mapping, records, text_of, texts
from lineage_widget.model.names import Name, table_id
from lineage_widget.model.records import Column
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder
from lineage_widget.readers.dbt.notes import Note, declare

_VIEWS = ("view", "ephemeral", "materialized_view")
_FIELD = re.compile(r"\w+(?:(?:\[\])?\.\w+)+")
_MEDALS = ("bronze", "silver", "gold")


def describe_resource(node: str, entry: Entry, at: SourceSpan) -> Declaration:
    meta, materialized = _meta(entry), text_of(entry, "config", "materialized")
    stated = list(_columns(entry))
    columns = {name.lower(): _column(name, column) for name, column in stated}
    for key in _primary_key(entry, stated):
        columns[key.lower()] = replace(columns.get(key.lower(), Column(key, documented_only=True)), primary_key=True)
    materialized = materialized if materialized.isidentifier() else ""
    properties = {"materialized": materialized, "version": text_of(entry, "version"), "meta": _simple_values(meta)}
    return Declaration(
        Name(node, exact=True),
        "view" if materialized in _VIEWS else "table",
        columns=tuple(columns.values()),
        domain=text_of(meta, "domain") or None,
        tags=_tags(entry, meta),
        owner=_owner(entry.get("owner") or meta.get("owner") or meta.get("owners")),
        description=text_of(entry, "description") or None,
        properties={key: value for key, value in properties.items() if value},
        at=at,
    )


def describe_source(node: str, entry: Entry, at: SourceSpan) -> Declaration:
    """A source stands in the source lane, unless its name says which lane it is in."""
    declaration = describe_resource(node, entry, at)
    return declaration if any(medal in node for medal in _MEDALS) else replace(declaration, layer="source")


def read_catalog(document: Entry, path: str) -> Unit:
    """`catalog.json` has all columns of each relation that exists, with their types."""
    unit = UnitBuilder(path)
    for key, entry in {**mapping(document, "nodes"), **mapping(document, "sources")}.items():
        about = mapping(entry, "metadata")
        if not (table := table_id(".".join(texts([about.get(part) for part in ("database", "schema", "name")])))):
            continue
        stated = records(entry, "columns")
        stated.sort(key=lambda column: column["index"] if isinstance(column.get("index"), int | float) else 0)
        named = {str(column["name"]): column for column in stated if text_of(column, "name")}
        columns = tuple(
            Column(name, text_of(column, "type") or None, description=text_of(column, "comment") or None)
            for name, column in named.items()
            if "." not in name or name.partition(".")[0] not in named  # BigQuery lists the fields of structs too.
        )
        declaration = Declaration(
            Name(table, exact=True),
            "view" if "view" in text_of(about, "type").lower() else "table",
            columns=columns,
            complete=bool(columns),
            description=text_of(about, "comment") or None,
        )
        name_in_dbt = ("." if key.startswith("source.") else "_").join(key.lower().split(".")[2:])
        declare(unit, declaration, Note(names=(name_in_dbt,), unique_id=key))
    return unit.build("dbt-catalog")


def describe_group(entry: Entry) -> Declaration:
    """A group makes no node. It gives its members an owner."""
    return Declaration(Name(f"group:{entry.get('name')}"), owner=_owner(entry.get("owner")), declares=False)


def _owner(value: object) -> str | None:
    people = (mapping(owner).get("name") or mapping(owner).get("email") or owner for owner in listing(value))
    return ", ".join(name for person in people for name in texts(person)) or None


def group_of(entry: Entry) -> str:
    return text_of(mapping(entry, "config").get("group") or entry.get("group"))


def _meta(entry: Entry) -> dict[Any, Any]:
    return mapping(entry.get("meta")) | mapping(entry, "config", "meta")


def _simple_values(meta: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): value for key, value in meta.items() if isinstance(value, str | int)}


def _tags(entry: Entry, meta: Entry) -> tuple[str, ...]:
    """Its tags, those under `meta`, and each key there that is switched on, as in `pii: true`."""
    flags = [key for key, value in meta.items() if value is True]
    stated = (entry.get("tags"), mapping(entry.get("config")).get("tags"), meta.get("tags"), flags)
    return tuple(dict.fromkeys(tag for tags in stated if tags for tag in texts(tags)))


def _columns(entry: Entry) -> Iterator[tuple[str, Entry]]:
    """The documented columns. A name such as `address.city` is a field of a struct."""
    stated = entry.get("columns")
    pairs = stated.items() if isinstance(stated, dict) else ((None, item) for item in listing(stated))
    for key, column in pairs:
        if (name := text_of(mapping(column).get("name") or key).strip('"`[]')) and not _FIELD.fullmatch(name):
            yield name, mapping(column)


def _column(name: str, entry: Entry) -> Column:
    """Linking takes `documented_only` away where the table has the column, or may have it."""
    meta, description = _meta(entry), text_of(entry, "description") or None
    kind = text_of(entry, "data_type") or text_of(meta, "data_type") or None
    properties = {"meta": simple} if (simple := _simple_values(meta)) else {}
    tags = _tags(entry, meta)
    return Column(name, kind, tags=tags, description=description, properties=properties, documented_only=True)


def _tests(entry: Entry, columns: list[tuple[str, Entry]]) -> Iterator[tuple[str, str, Entry]]:
    """The name, column and arguments of each test that holds for all rows."""
    for column, owner in (("", entry), *columns):
        for test in listing(owner.get("tests")) + listing(owner.get("data_tests")):
            name, arguments = next(iter(test.items()), ("", {})) if isinstance(test, dict) else (test, {})
            arguments = {**mapping(arguments), **mapping(arguments, "arguments")}
            if not (arguments.get("where") or mapping(arguments, "config").get("where")):
                yield text_of(name).rpartition(".")[2], column or text_of(arguments, "column_name"), arguments


def _primary_key(entry: Entry, columns: list[tuple[str, Entry]]) -> list[str]:
    """By a constraint, else the first column that is tested as unique and not null, else a unique combination."""
    for constraint in records(entry, "constraints"):
        if constraint.get("type") == "primary_key":
            return texts(constraint, "columns")
    rules = {(text_of(rule, "type"), name) for name, column in columns for rule in records(column, "constraints")}
    names, tests = [name for name, _ in columns], list(_tests(entry, columns))
    if stated := [name for name in names if ("primary_key", name) in rules]:
        return stated
    rules |= {(test, column.strip('"`[]')) for test, column, _ in tests}
    names += sorted(column for _, column in rules if column.isidentifier())
    if single := [name for name in names if {("unique", name), ("not_null", name)} <= rules]:
        return single[:1]
    combinations = (texts(more, "combination_of_columns") for test, _, more in tests if test.startswith("unique_comb"))
    return next((key for key in combinations if all(map(str.isidentifier, key))), [])
