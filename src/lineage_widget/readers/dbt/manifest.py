"""`manifest.json`, from v4 on. Compiled code is read as it is; other code is rendered with the manifest's macros."""

import dataclasses
import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Mapping
from functools import cache
from hashlib import md5
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.file import Settings, normal_name, tidy
from lineage_widget.languages.sql.dialects import ANSI
from lineage_widget.model.names import Name, is_table, table_id
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Piece, Unit, UnitBuilder
from lineage_widget.readers.dbt.compiled import compiled_sql
from lineage_widget.readers.dbt.context import Place, Surroundings
from lineage_widget.readers.dbt.database import quoted
from lineage_widget.readers.dbt.describe import Test, describe_resource, describe_source, group_of, owner_of
from lineage_widget.readers.dbt.documents import listing, mapping, records, text_of, texts
from lineage_widget.readers.dbt.hooks import read_hooks, read_model_hooks
from lineage_widget.readers.dbt.macros import manifest_library
from lineage_widget.readers.dbt.manifest_models import model_piece
from lineage_widget.readers.dbt.manifest_secrets import PastedSecrets
from lineage_widget.readers.dbt.model_file import PYTHON_MODEL
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.notes import Note, checksum, declare
from lineage_widget.readers.dbt.project import HOOKS
from lineage_widget.readers.dbt.render import Rendered, render
from lineage_widget.readers.dbt.sections import sections
from lineage_widget.readers.dbt.semantic import Semantics
from lineage_widget.readers.dbt.setting import adapter_dialect

Entry = Mapping[str, Any]
_TABLES = ("model", "snapshot", "seed", "source")
_REF = re.compile(r"""ref\(.*?['"](\w+)['"]\s*(?:\)|,\s*v)""")


def read_manifest(
    document: Entry, path: str, settings: Settings, present: Container[str] | None, folders: Mapping[str, str]
) -> Unit:
    """`present` has the lower-cased paths of the files of the project around the manifest, where that is loaded too.

    `folders` says where that project and its packages are, by their names.
    """
    return _Manifest(document, path, settings, folders).read(present)


class _Manifest:
    def __init__(self, document: Entry, path: str, settings: Settings, folders: Mapping[str, str]) -> None:
        self.document = document
        self.folders = folders
        self.unit = UnitBuilder(path)
        metadata = mapping(document.get("metadata"))
        entries = {**mapping(document.get("nodes")), **mapping(document.get("sources"))}
        self.entries = {
            key: {"resource_type": key.partition(".")[0], **mapping(entry)} for key, entry in entries.items()
        }
        self.tables = {key: entry for key, entry in self.entries.items() if entry["resource_type"] in _TABLES}
        self.places = {key: _place(key, entry) for key, entry in self.tables.items()}
        self.project = text_of(metadata.get("project_name")) or _project_name(
            document, text_of(metadata.get("project_id"))
        )
        above, folder = posixpath.split(posixpath.dirname(path))
        #: The project's folder, as far as the manifest's own path tells.
        self.folder = f"{above}/" if above and folder.startswith("target") else ""
        adapter = text_of(metadata.get("adapter_type")).lower() or None
        stated = settings.dialect or adapter_dialect(adapter)
        self.settings = replace(settings, dialect=stated)
        self.models = Models(self.unit, settings, stated or ANSI, is_guess=False)
        self.pieces: list[Piece] = []
        library = cache(lambda: manifest_library(self.project, records(document.get("macros"))))
        by_name = {name: self.places[key] for key, entry in self.tables.items() for name in _names(entry)}
        self.around = Surroundings(
            stated or ANSI, settings.params, {}, library, self.project, adapter, by_name, secrets=self.unit.secrets
        )
        self.pasted = PastedSecrets(mapping(document.get("macros")))
        self.ephemerals = {
            name: self._sql_name(self.places[key].id)
            for key, entry in self.tables.items()
            if mapping(entry.get("config")).get("materialized") == "ephemeral"
            for name in (self.places[key].identifier.lower(), *_names(entry))
        }

    def read(self, present: Container[str] | None) -> Unit:
        tests, deleted = self._tests(), set() if present is None else self._deleted_models(present)
        for key, entry in self.tables.items():
            if key not in deleted:
                self._table(key, entry, tests[key])
        for entry in (
            item for group in mapping(self.document.get("disabled")).values() for item in records(listing(group))
        ):
            if entry.get("resource_type") in _TABLES and (name := _names(entry)[0]) not in self.around.places:
                note = replace(self._note(entry), names=(name,), is_disabled=True)
                declare(self.unit, Declaration(Name(name, exact=True)), note)
        for entry in self.entries.values():
            if entry["resource_type"] == "operation" and entry.get("package_name") == self.project:
                read_hooks(self.models, [_raw(entry)], None, self.around, replace(self._at(entry), line=1))
        for group in records(self.document.get("groups")):
            declaration = Declaration(Name(f"group:{group.get('name')}"), owner=owner_of(group.get("owner")))
            declare(self.unit, replace(declaration, declares=False), self._note(group))
        self._semantics()
        return replace(self.unit.build("dbt-manifest", self.around.dialect), pieces=tuple(self.pieces))

    def _deleted_models(self, present: Container[str]) -> set[str]:
        """The project's models whose files are gone. If all are, this is no copy of the project."""
        paths = {
            key: _path(entry).lower()
            for key, entry in self.tables.items()
            if entry.get("package_name") == self.project and entry["resource_type"] != "source"
        }
        gone = {key for key, path in paths.items() if path and path not in present}
        return gone if len(gone) < len(paths) else set()

    def _table(self, key: str, entry: Entry, tests: list[Test]) -> None:
        kind, node, at = entry["resource_type"], self.places[key].id, self._at(entry)
        keyed = self._foreign_key_parents(entry)
        parents = tuple(parent for parent in self._parents(key, entry) if parent not in keyed)
        note = replace(self._note(entry), names=_names(entry), unique_id=key, tables=parents)
        if kind == "source":
            meta = {**mapping(entry.get("source_meta")), **mapping(entry.get("meta"))}
            declaration = describe_source(node, {**entry, "meta": meta}, at, tests)
        else:
            at = replace(at, line=1)
            declaration = describe_resource(node, entry, at, tests)
        if kind in ("model", "snapshot"):
            rendered, is_compiled = self._render_model(entry, note)
            own = dict(mapping(entry.get("config")))
            keys = own if kind == "snapshot" or own.get("materialized") == "incremental" else None
            template = _raw(entry) if is_compiled else None
            self.pieces.append(model_piece(rendered, template, node, at, self.settings, keys))
            note = replace(note, is_exact=is_compiled)
        config = mapping(entry.get("config"))
        if kind != "source" and any(map(config.get, HOOKS)):
            read_model_hooks(
                self.models, config, note.names[0], dataclasses.replace(self.around, package=note.package), at
            )
        label = note.names[0] if kind != "source" and note.names[0] != node.rpartition(".")[2] else None
        properties = {**declaration.properties, "unique_id": key, "path": at.file}
        declare(self.unit, replace(declaration, label=label, properties=properties), note)

    def _render_model(self, entry: Entry, note: Note) -> tuple[Rendered, bool]:
        """The model's SQL, and whether dbt compiled it."""
        raw, parents = _raw(entry), dict.fromkeys(note.tables)
        if entry.get("language") == "python":
            return Rendered(tables=parents, warnings=[PYTHON_MODEL]), False
        if isinstance(code := entry.get("compiled_code") or entry.get("compiled_sql"), str) and code.strip():
            self.unit.secrets.update(self.pasted.in_model(entry, raw, code))
            injected = [tidy(text_of(cte.get("sql"))) for cte in records(entry.get("extra_ctes"))]
            return Rendered([compiled_sql(tidy(code), injected, self.ephemerals)], parents), True
        # A manifest keeps no variables. A package's variable for a table has that table's name.
        variables = {}
        for key in texts(mapping(entry.get("depends_on")).get("nodes")) if "var(" in raw else ():
            if key in self.tables and (name := _names(self.tables[key])[0]):
                call = (
                    "source({!r}, {!r})".format(*name.split(".", 1)) if key.startswith("source.") else f"ref({name!r})"
                )
                variables[re.split(r"\.|__", name)[-1]] = f"{{{{ {call} }}}}"
        around = dataclasses.replace(
            self.around, package=note.package, variables=variables, config=mapping(entry.get("config"))
        )
        rendered = render(raw, note.names[0], around)
        return dataclasses.replace(rendered, tables=parents | rendered.tables, untaken=[]), False

    def _semantics(self) -> None:
        semantic_models = {}
        for key, entry in self._section("semantic_models"):
            stated = [self.around.places.get(name.lower()) for name in _REF.findall(text_of(entry.get("model")))]
            parents = [
                parent for parent in texts(mapping(entry.get("depends_on")).get("nodes")) if parent in self.tables
            ]
            if place := self.places[parents[0]] if parents else next(filter(None, stated), None):
                name = _names(self.tables[parents[0]])[-1] if parents else _REF.findall(entry["model"])[0].lower()
                self._semantic(entry).semantic_model({**entry, "unique_id": key}, place.id, name, self._at(entry))
                semantic_models[text_of(entry.get("name"))] = place.id
        for key, entry in self._section("metrics"):
            own = mapping(mapping(entry.get("type_params")).get("metric_aggregation_params")).get("semantic_model")
            tables = [parent for parent in self._parents(key, entry) if is_table(parent)]
            table = semantic_models.get(text_of(own)) or next(iter(tables), None)
            self._semantic(entry).metric(entry, table, self._at(entry))
        for key, entry in self._section("exposures"):
            self._semantic(entry).exposure(entry, self._parents(key, entry), self._at(entry))

    def _section(self, name: str) -> list[tuple[str, Entry]]:
        return [(key, entry) for key, entry in mapping(self.document.get(name)).items() if mapping(entry).get("name")]

    def _semantic(self, entry: Entry) -> Semantics:
        return Semantics(self.unit, self.models.script, self._note(entry))

    def _note(self, entry: Entry) -> Note:
        package = text_of(entry.get("package_name")) or self.project
        return Note(package, self.project, group=group_of(entry), checksum=checksum(_raw(entry)))

    def _at(self, entry: Entry) -> SourceSpan:
        """The resource's own file, in place of the manifest."""
        path = _path(entry)
        if not path or path.startswith("/") or ":" in path:
            return SourceSpan()
        package = text_of(entry.get("package_name")) or self.project
        if package in self.folders:
            return SourceSpan(file=self.folders[package] + path)
        return SourceSpan(file=self.folder + (path if package == self.project else f"dbt_packages/{package}/{path}"))

    def _parents(self, key: str, entry: Entry) -> list[str]:
        stated = mapping(entry.get("depends_on")).get("nodes") or mapping(self.document.get("parent_map")).get(key)
        parents = []
        for parent in texts(stated):
            kind, _, name = (*parent.split(".", 2), "", "")[:3]
            if parent in self.places:
                parents.append(self.places[parent].id)
            elif kind == "metric":
                parents.append(f"metric:{name}")
            elif kind in _TABLES and name:  # It is another project's.
                parents.append((name if kind == "source" else name.replace(".", "_")).lower())
        return list(dict.fromkeys(parents))

    def _foreign_key_parents(self, entry: Entry) -> set[str]:
        """The tables that a foreign key points at and the code never names. dbt counts them as parents."""
        rules = [
            rule for owner in (entry, *records(entry.get("columns"))) for rule in records(owner.get("constraints"))
        ]
        stated = [
            text_of(rule.get("to") or rule.get("expression")) for rule in rules if rule.get("type") == "foreign_key"
        ]
        if not stated:
            return set()
        code = f"{_raw(entry)} {entry.get('compiled_code')}"
        keys, used = (set(re.findall(r"\w+", text.lower())) for text in (" ".join(stated), code))
        found = set()
        for parent in filter(self.tables.__contains__, texts(mapping(entry.get("depends_on")).get("nodes"))):
            place = self.places[parent]
            words = {place.identifier.lower(), text_of(self.tables[parent].get("name")).lower()}
            if words & keys and not words & used:
                found.add(place.id)
        return found

    def _tests(self) -> dict[str, list[Test]]:
        tests: dict[str, list[Test]] = defaultdict(list)
        for entry in self.entries.values():
            about, parents = mapping(entry.get("test_metadata")), texts(mapping(entry.get("depends_on")).get("nodes"))
            if about and len(parents) == 1 and not mapping(entry.get("config")).get("where"):
                arguments = mapping(about.get("kwargs"))
                column = text_of(entry.get("column_name") or arguments.get("column_name"))
                tests[parents[0]].append((text_of(about.get("name")), column, arguments))
        return tests

    def _sql_name(self, table: str) -> str:
        return ".".join(quoted(part, self.around.dialect) for part in table.split("."))


def _names(entry: Entry) -> tuple[str, ...]:
    """What `ref` or `source` calls it. The latest version of a model also goes by the bare name."""
    name, version = normal_name(text_of(entry.get("name"))).lower(), text_of(entry.get("version"))
    if entry.get("resource_type") == "source":
        return (f"{text_of(entry.get('source_name')).lower()}.{name}",)
    if not version:
        return (name,)
    return (f"{name}_v{version}".lower(), *([name] if version == text_of(entry.get("latest_version")) else []))


def _path(entry: Entry) -> str:
    return normal_name(text_of(entry.get("original_file_path"))).replace("\\", "/").removeprefix("./")


def _place(key: str, entry: Entry) -> Place:
    database, schema = text_of(entry.get("database")) or None, text_of(entry.get("schema")) or None
    identifier = text_of(entry.get("identifier") or entry.get("alias") or entry.get("name")) or key.rpartition(".")[2]
    relation = text_of(entry.get("relation_name")) or ".".join(filter(None, (database, schema, identifier)))
    return Place(table_id(normal_name(relation)), database, schema, identifier.strip('"`'))


def _raw(entry: Entry) -> str:
    code = entry.get("raw_code") or entry.get("raw_sql")
    code = tidy(code) if isinstance(code, str) else ""
    return sections(code, "", is_model=True, pasted=False)[0].text


def _project_name(document: Entry, project_id: str) -> str:
    """Before v10 a manifest has only the MD5 of its project's name."""
    names = dict.fromkeys(text_of(node.get("package_name")) for node in records(document.get("nodes")))
    fits = (
        name for name in names if md5(name.encode(errors="replace"), usedforsecurity=False).hexdigest() == project_id
    )
    return next(fits, next(iter(names), ""))
