"""The resources of a bundle that run no code: dashboards, and the tables that Databricks itself copies."""

import json
import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

from lineage_widget.model.partial_text import is_partial, placeholder
from lineage_widget.platforms.databricks.settings import Bundle
from lineage_widget.platforms.platform import Launch

SYNCED_TABLES = ("synced_database_tables", "postgres_synced_tables")


class Copy(NamedTuple):
    """A whole schema ends in `${table}`."""

    source: str
    target: str
    #: The only columns that it takes, and those that it leaves out.
    included: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    row_filter: str = ""


class Deployment(NamedTuple):
    """A dashboard as a bundle deploys it."""

    name: str
    #: Where its datasets look for a table whose name is short.
    catalog: str = ""
    schema: str = ""
    #: The file with its definition, or else that definition's text.
    path: str = ""
    text: str = ""


class Resource(NamedTuple):
    #: The YAML file that defines it, and its key there.
    file: str
    key: str
    content: Copy | Deployment


def ingested_tables(bundle: Bundle, definition: dict[str, Any], pipeline: Launch) -> Iterator[Copy]:
    """What an `ingestion_definition` copies. A table's own configuration takes the place of the pipeline's."""
    for entry in bundle.entries(definition.get("objects")):
        for own in filter(None, (bundle.mapping(entry, kind) for kind in ("table", "schema", "report"))):
            given = {key: bundle.text(value) for key, value in own.items()}
            table = given.get("source_table") or placeholder("table")
            source = [given.get("source_catalog"), given.get("source_schema"), table]
            defaults = {"catalog": pipeline.catalog, "schema": pipeline.schema, "table": table}
            target = [given.get(f"destination_{level}") or default for level, default in defaults.items()]
            options = bundle.mapping(own, "table_configuration") or bundle.mapping(definition, "table_configuration")
            listed = (bundle.entries(options.get(f"{word}_columns")) for word in ("include", "exclude"))
            included, excluded = (tuple(map(bundle.text, names)) for names in listed)
            ends = given.get("source_url") or ".".join(filter(None, source)), ".".join(filter(None, target))
            yield Copy(*ends, included, excluded, bundle.text(options.get("row_filter")))


def resources_of(bundle: Bundle, paths: list[str]) -> Iterator[Resource]:
    """Those that say enough to be read."""
    for (kind, key), home in bundle.other_homes.items():
        settings = bundle.mapping(bundle.resources, kind, key)
        if kind in SYNCED_TABLES:
            source = bundle.text((bundle.mapping(settings, "spec") or settings).get("source_table_full_name"))
            if source and (target := bundle.text(settings.get("synced_table_id") or settings.get("name"))):
                yield Resource(home, key, Copy(source, target))
        elif kind == "dashboards":
            name = bundle.text(settings.get("display_name"))
            place = (bundle.text(settings.get(f"dataset_{level}")) for level in ("catalog", "schema"))
            deployment = Deployment(name if name and not is_partial(name) else key, *place)
            if path := file_of(bundle, home, settings, paths):
                yield Resource(home, key, deployment._replace(path=path))
            elif inline := settings.get("serialized_dashboard"):
                text = inline if isinstance(inline, str) else json.dumps(inline, default=str, skipkeys=True)
                yield Resource(home, key, deployment._replace(text=bundle.long_text(text)))


def file_of(bundle: Bundle, home: str, settings: dict[str, Any], paths: list[str]) -> str:
    """The input's file at a resource's `file_path`, if there is one."""
    written = bundle.text(settings.get("file_path")).replace("\\", "/")
    path = posixpath.normpath(posixpath.join(posixpath.dirname(home), written)).lstrip("/")
    return path if path in paths else ""
