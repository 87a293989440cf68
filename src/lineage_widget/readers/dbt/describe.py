"""A declaration from a resource's properties, which a manifest and a YAML file give in much the same shape."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.model.records import Column, NodeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration
from lineage_widget.readers.dbt.documents import listing, mapping, records, text_of, texts

_VIEWS = ("view", "ephemeral", "materialized_view")
_EXPOSURE_KINDS: dict[str, NodeKind] = {"dashboard": "dashboard", "notebook": "notebook"}
_FIELD = re.compile(r"\w+(?:(?:\[\])?\.\w+)+")
_MEDALS = ("bronze", "silver", "gold")
#: A test's name, its column if it has one, and its arguments.
Test = tuple[str, str, Mapping[str, Any]]


def describe_resource(node: str, entry: Mapping[str, Any], at: SourceSpan, tests: Iterable[Test] = ()) -> Declaration:
    config, meta = mapping(entry.get("config")), _meta(entry)
    keys = _primary_key(entry, [*tests, *_tests(entry)])
    columns = {name.lower(): _column(name, column) for name, column in _columns(entry)}
    for key in keys:
        columns[key.lower()] = replace(columns.get(key.lower(), Column(key)), primary_key=True)
    materialized = text_of(config.get("materialized"))
    materialized = materialized if materialized.isidentifier() else ""
    properties = {"materialized": materialized, "version": text_of(entry.get("version")), "meta": _simple_values(meta)}
    return Declaration(
        Name(node, exact=True),
        "view" if materialized in _VIEWS else "table",
        columns=tuple(columns.values()),
        domain=text_of(meta.get("domain")) or None,
        tags=_tags(entry),
        owner=owner_of(entry.get("owner") or meta.get("owner") or meta.get("owners")),
        description=text_of(entry.get("description")) or None,
        properties={key: value for key, value in properties.items() if value},
        at=at,
    )


def describe_source(node: str, entry: Mapping[str, Any], at: SourceSpan, tests: Iterable[Test] = ()) -> Declaration:
    """A source stands in the source lane, unless its name says which lane it is in."""
    declaration = describe_resource(node, entry, at, tests)
    return declaration if any(medal in node for medal in _MEDALS) else replace(declaration, layer="source")


def describe_exposure(entry: Mapping[str, Any], at: SourceSpan) -> Declaration:
    kind = _EXPOSURE_KINDS.get(text_of(entry.get("type")), "app")
    declaration = describe_resource(f"{kind}:{text_of(entry.get('name'))}", entry, at)
    more = {key: text for key in ("type", "maturity") if (text := text_of(entry.get(key)))}
    # An address may carry a token, as its user or among its parameters.
    if (url := text_of(entry.get("url")).partition("?")[0]) and "@" not in url:
        more["url"] = url
    label = text_of(entry.get("label")) or None
    return replace(declaration, kind=kind, label=label, layer="consumer", properties=declaration.properties | more)


def owner_of(value: object) -> str | None:
    people = (mapping(owner).get("name") or mapping(owner).get("email") or owner for owner in listing(value))
    return ", ".join(name for person in people for name in texts(person)) or None


def group_of(entry: Mapping[str, Any]) -> str:
    return text_of(mapping(entry.get("config")).get("group") or entry.get("group"))


def _meta(entry: Mapping[str, Any]) -> dict[Any, Any]:
    return {**mapping(entry.get("meta")), **mapping(mapping(entry.get("config")).get("meta"))}


def _simple_values(meta: Mapping[Any, Any]) -> dict[str, Any]:
    """The simple values."""
    return {str(key): value for key, value in meta.items() if isinstance(value, str | int)}


def _tags(entry: Mapping[str, Any]) -> tuple[str, ...]:
    """Its tags, those under `meta`, and each key there that is switched on, as in `pii: true`."""
    meta = _meta(entry)
    stated = (entry.get("tags"), mapping(entry.get("config")).get("tags"), meta.get("tags"))
    flags = [key for key, value in meta.items() if value is True]
    return tuple(dict.fromkeys(tag for tags in (*stated, flags) for tag in texts(tags)))


def _columns(entry: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The documented columns. A name such as `address.city` is a field of a struct."""
    stated = entry.get("columns")
    pairs = stated.items() if isinstance(stated, dict) else ((None, item) for item in listing(stated))
    for key, column in pairs:
        if (name := text_of(mapping(column).get("name") or key).strip('"`[]')) and not _FIELD.fullmatch(name):
            yield name, mapping(column)


def _column(name: str, entry: Mapping[str, Any]) -> Column:
    meta = _simple_values(_meta(entry))
    return Column(
        name,
        text_of(entry.get("data_type")) or None,
        tags=_tags(entry),
        description=text_of(entry.get("description")) or None,
        properties={"meta": meta} if meta else {},
    )


def _tests(entry: Mapping[str, Any]) -> Iterator[Test]:
    for column, owner in (("", entry), *_columns(entry)):
        for test in (*listing(owner.get("tests")), *listing(owner.get("data_tests"))):
            name, arguments = next(iter(test.items()), ("", {})) if isinstance(test, dict) else (test, {})
            arguments = {**mapping(arguments), **mapping(mapping(arguments).get("arguments"))}
            if not (arguments.get("where") or mapping(arguments.get("config")).get("where")):
                yield text_of(name).rpartition(".")[2], column or text_of(arguments.get("column_name")), arguments


def _primary_key(entry: Mapping[str, Any], tests: list[Test]) -> list[str]:
    """By a constraint, else the first column that is tested as unique and not null, else a unique combination."""
    for constraint in records(entry.get("constraints")):
        if constraint.get("type") == "primary_key":
            return texts(constraint.get("columns"))
    rules = {
        (text_of(rule.get("type")), name)
        for name, column in _columns(entry)
        for rule in records(column.get("constraints"))
    }
    names = [name for name, _ in _columns(entry)]
    if stated := [name for name in names if ("primary_key", name) in rules]:
        return stated
    rules |= {(test, column.strip('"`[]')) for test, column, _ in tests}
    names += sorted(column for _, column in rules if column.isidentifier())
    if single := [name for name in names if {("unique", name), ("not_null", name)} <= rules]:
        return single[:1]
    combinations = (
        texts(more.get("combination_of_columns")) for test, _, more in tests if test.startswith("unique_comb")
    )
    return next((columns for columns in combinations if all(map(str.isidentifier, columns))), [])
