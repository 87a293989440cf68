"""Where a project keeps each resource, and what its YAML files say of it. A file is parsed only when it is needed."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from lineage_widget.inputs.documents import Entry, listing, mapping, records, text_of
from lineage_widget.inputs.file import InputFile
from lineage_widget.model.groups import group_by_key
from lineage_widget.readers.dbt.project import DbtProject, package_at, packages_of, parse_yaml, project_within

_RESOURCE = re.compile(r"([^/.]+)\.(?:sql(?:\.j2|\.jinja2?)?|py|csv)$", re.IGNORECASE)
_NAME = re.compile(r"""\bname["']?\s*:\s*["']?(\w+)""")
_KINDS = ("models", "seeds", "snapshots")
_FIELDS = ("name", "config", "meta", "tags", "description", "identifier", "data_type")


def resource_files(file: InputFile, folder: str) -> dict[str, tuple[str, str]]:
    """The package's folder and the path of each model, seed and snapshot of the project in a folder, by its name."""
    found: dict[str, tuple[str, str]] = {}
    packages = packages_of(file, folder)
    for package in packages:
        for path in package.paths(file, *_KINDS):
            name = _RESOURCE.match(posixpath.basename(path))
            if name and project_within(package, packages[0], path).role in ("model", "seed", "snapshot"):
                found.setdefault(name[1].lower(), (package.folder, path))
    return found


def locate(file: InputFile, folder: str, name: str) -> tuple[DbtProject, str] | None:
    """A resource's path, and the project as that file sees it."""
    if (found := file.shared(resource_files, folder).get(name)) is None:
        return None
    return project_within(file.shared(package_at, found[0]), file.shared(package_at, folder), found[1]), found[1]


def yaml_files(file: InputFile, folder: str) -> dict[str, list[str]]:
    """For each word that follows a `name:` in the project in a folder, the YAML files in which it does."""
    files = (pair for package in packages_of(file, folder) for pair in package.read_files(file, r"\.ya?ml$", *_KINDS))
    return dict(group_by_key((name, path) for path, text in files for name in sorted(set(_NAME.findall(text.lower())))))


def yaml_entries(file: InputFile, path: str) -> dict[str, Entry]:
    """The models, seeds, snapshots and source tables of one file, by the names that are their ids."""

    def entries() -> Iterator[tuple[str, Entry]]:
        document = parse_yaml(file.other(path))[0]
        for entry in records([entry for kind in _KINDS for entry in listing(document, kind)]):
            yield text_of(entry, "name"), entry
        for source in records(listing(document, "sources")):
            for table in records(listing(source, "tables")):
                tags = [*listing(source, "tags"), *listing(table, "tags")]
                meta = mapping(source, "meta") | mapping(table, "meta")
                yield f"{text_of(source, 'name')}.{text_of(table, 'name')}", {**table, "tags": tags, "meta": meta}

    return {
        name.lower(): _brief(entry) | {"columns": list(map(_brief, records(listing(entry, "columns"))))}
        for name, entry in entries()
    }


def _brief(entry: Entry) -> dict[str, Any]:
    return {key: entry[key] for key in _FIELDS if key in entry}
