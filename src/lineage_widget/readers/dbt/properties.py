"""A project's YAML files: sources, exposures, metrics, snapshots, and what they say about models and seeds."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.model.names import Name, table_id
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder
from lineage_widget.readers.dbt.describe import describe_resource, describe_source, group_of, owner_of
from lineage_widget.readers.dbt.documents import listing, mapping, records, text_of, texts
from lineage_widget.readers.dbt.hooks import read_model_hooks
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.notes import declare
from lineage_widget.readers.dbt.project import Project, package_at
from lineage_widget.readers.dbt.render import possible_values, render, render_value
from lineage_widget.readers.dbt.semantic import Semantics
from lineage_widget.readers.dbt.setting import settings_of, surroundings

Entry = dict[str, Any]
_DOCS = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)\{%-?\s*enddocs\s*-?%\}", re.DOTALL)
_DOC_CALL = re.compile(r"""\{\{-?\s*doc\s*\(\s*(?:['"]\w+['"]\s*,\s*)?['"]([^'"]+)['"]\s*\)\s*-?\}\}""")
_NAME_LINE = re.compile(r"""^(?P<section>\w+):|^(?P<indent>[ -]*)name:\s*['"]?(?P<name>[^\s'"#]+)""")
_METRIC_CALL = re.compile(r"""\s*metric\(\s*['"](\w+)""")
_DOC_FOLDERS = (
    ("docs-paths",),
    ("model-paths", "source-paths"),
    ("seed-paths",),
    ("snapshot-paths",),
    ("macro-paths",),
    ("analysis-paths",),
)
_DEFAULT_FOLDERS = ("docs", "models", "seeds", "snapshots", "macros", "analyses")


def read_properties(file: InputFile, project: Project) -> Unit | None:
    try:
        document = mapping(yaml_document(file.text))
    except InvalidYaml as error:
        raise Unreadable("invalid-yaml", f"Not valid YAML, so the file was skipped: {error}.", error.line) from None
    unit = _Properties(file, project).read(document)
    return unit if unit.declarations else None


def doc_blocks(file: InputFile, folder: str) -> dict[str, str]:
    """The `{% docs %}` blocks of the package in a folder."""
    package, blocks = file.shared(package_at, folder), dict[str, str]()
    pairs = zip(_DOC_FOLDERS, _DEFAULT_FOLDERS, strict=True)
    for prefix in dict.fromkeys(path for keys, default in pairs for path in package.folders(keys, (default,))):
        for path in () if prefix.startswith("/") else file.under(folder + prefix):
            with suppress(Unreadable):
                blocks.update(_DOCS.findall((".md" in path.lower()[-10:] and file.other(path)) or ""))
    return blocks


class _Properties:
    def __init__(self, file: InputFile, project: Project) -> None:
        self.file = file
        self.project = project
        self.unit = UnitBuilder(file.path)
        self.around = surroundings(file, project, self.unit)
        self.note = project.note()
        self.models = Models(self.unit, file.settings, self.around.dialect, is_guess=False)
        self.semantics = Semantics(self.unit, self.models.script, self.note)
        self.lines = _lines(file.text)

    def read(self, document: Mapping[str, Any]) -> Unit:
        for section in ("sources", "models", "seeds", "snapshots", "semantic_models", "metrics", "exposures", "groups"):
            for stated in records(listing(document.get(section))):
                self.around.asked.clear()
                if name := text_of(render_value(stated.get("name"), self.around)):
                    entry = self._render_entry({**stated, "name": name})
                    self._entry(section, entry, SourceSpan(self.lines.get((section, name), 0)))
        return self.unit.build("dbt-yaml")

    def _entry(self, section: str, entry: Entry, at: SourceSpan) -> None:
        if section == "sources":
            self._source(entry)
        elif section == "snapshots" and entry.get("relation"):
            self._snapshot(entry, at)
        elif section in ("models", "seeds", "snapshots"):
            self._add_documentation(entry, at)
        elif section == "groups":
            group = Declaration(Name(f"group:{entry['name']}"), owner=owner_of(entry.get("owner")), declares=False)
            self._declare(group)
        elif entry["config"].get("enabled") is False:
            return
        elif section == "exposures":
            self.semantics.exposure(entry, self._tables(entry.get("depends_on")), at)
        elif section == "metrics":
            self.semantics.metric(entry, next(self._tables(entry.get("model")), None), at)
        elif table := next(self._tables(entry.get("model")), None):
            self.semantics.semantic_model(entry, table, table, at)

    def _declare(self, declaration: Declaration, **facts: Any) -> None:
        declare(self.unit, declaration, replace(self.note, **facts))

    def _add_documentation(self, entry: Entry, at: SourceSpan) -> None:
        name, versions = entry["name"].lower(), records(listing(entry.get("versions")))
        numbers = [text_of(version.get("v")) for version in versions]
        latest = text_of(entry.get("latest_version")) or max(
            numbers, key=lambda digits: (len(digits), digits), default=""
        )
        properties: Entry
        for version, number in zip(versions or [{}], numbers or [""], strict=True):
            properties = _version(entry, self._render_entry(version)) | {"version": number} if versions else entry
            names = (name,) if versions and number == latest else ()
            self._declare(
                replace(
                    describe_resource(f"{name}_v{number}".lower() if versions else name, properties, at), declares=False
                ),
                names=names,
                files=tuple(map(str.lower, texts(version.get("defined_in")))) or names,
                group=group_of(properties),
                is_disabled=properties["config"].get("enabled") is False,
                uses_params=not self.around.asked.isdisjoint(self.around.params),
            )
        if entry["config"].get("enabled") is not False:
            read_model_hooks(self.models, entry["config"], name, self.around, at)
        if entry.get("semantic_model"):
            self.semantics.semantic_model(_inline_semantic_model(entry), name, name, at)
        for metric in records(listing(entry.get("metrics"))):
            self.semantics.metric(self._render_entry(metric), name, at)

    def _source(self, source: Entry) -> None:
        name = source["name"]
        for stated in records(listing(source.get("tables"))):
            if not (own := text_of(render_value(stated.get("name"), self.around))):
                continue
            table = self._render_entry(stated)
            inherited = settings_of(self.project.config("sources", name, own), self.around)
            levels = (inherited, source, source["config"], table, table["config"])
            entry = {
                **table,
                "config": {},
                "tags": [tag for level in levels for tag in listing(level.get("tags"))],
                "meta": {key: value for level in levels for key, value in mapping(level.get("meta")).items()},
            }
            enabled = [level["enabled"] for level in levels if "enabled" in level]
            catalog = source.get("database", source.get("project", source.get("catalog")))
            parts = (catalog, source.get("schema", source.get("dataset", name)))
            database, schema, identifier = (
                table_id(text_of(render_value(part, self.around))) for part in (*parts, table.get("identifier", own))
            )
            self._declare(
                describe_source(f"{name}.{own}".lower(), entry, SourceSpan(self.lines.get((name, own), 0))),
                names=(f"{name.lower()}.{identifier}",) if identifier else (),
                relation=".".join(filter(None, (database, schema, identifier))) if schema and identifier else "",
                databases=() if database else tuple(map(table_id, possible_values(text_of(parts[0]), self.around))),
                is_disabled=enabled[-1:] == [False],
            )

    def _snapshot(self, entry: Entry, at: SourceSpan) -> None:
        model = Name(entry["name"].lower(), exact=True)
        inherited = settings_of(self.project.config("snapshots", entry["name"]), self.around)
        config = {**inherited, **entry["config"], "materialized": "snapshot"}
        rendered = render(f"select * from {{{{ {' '.join(text_of(entry['relation']).split())} }}}}", None, self.around)
        is_disabled = config.get("enabled") is False
        if not is_disabled:
            self.models.read(rendered, model, SourceSpan(at.line or 1), config)
            for level in (inherited, entry["config"]):
                read_model_hooks(self.models, level, model.id, self.around, at)
        self._declare(describe_resource(model.id, {**entry, "config": config}, at), is_disabled=is_disabled)

    def _tables(self, calls: object) -> Iterator[str]:
        """The nodes that texts such as `ref('orders')` name."""
        for call in map(text_of, listing(calls)):
            if metric := _METRIC_CALL.match(call):
                yield f"metric:{metric[1]}"
            else:
                yield from render(call if "{{" in call else f"{{{{ {call} }}}}", None, self.around).tables

    def _render_entry(self, entry: Entry) -> Entry:
        columns = [self._render_description(column) for column in records(listing(entry.get("columns")))]
        config = settings_of(mapping(entry.get("config")), self.around)
        return {**self._render_description(entry), "columns": columns, "config": config}

    def _render_description(self, entry: Entry) -> Entry:
        if "{{" not in (text := text_of(entry.get("description"))):
            return entry
        if _DOC_CALL.search(text):
            return {**entry, "description": _DOC_CALL.sub(lambda call: self._docs.get(call[1], call[0]).strip(), text)}
        return {**entry, "description": render_value(text, self.around) or text}

    @cached_property
    def _docs(self) -> dict[str, str]:
        return self.file.shared(doc_blocks, self.project.package.folder)


def _version(model: Entry, version: Entry) -> Entry:
    """A version has the model's properties, and those of its columns that it does not leave out."""
    rule: Entry = next((column for column in version["columns"] if "include" in column or "exclude" in column), {})
    included, excluded = texts(rule.get("include", "*")), texts(rule.get("exclude"))
    kept = [
        column
        for column in model["columns"]
        if column.get("name") not in excluded and (included in (["*"], ["all"]) or column.get("name") in included)
    ]
    return {**model, **version, "columns": kept + version["columns"], "config": model["config"] | version["config"]}


def _inline_semantic_model(model: Entry) -> Entry:
    """The newer form, in which a model's columns say that they are entities or dimensions."""
    entry = {"name": mapping(model["semantic_model"]).get("name") or model["name"]}
    for key, plural in (("entity", "entities"), ("dimension", "dimensions")):
        entry[plural] = [
            {"name": column.get("name"), "expr": column.get("name"), **(mapping(column[key]) or {"type": column[key]})}
            for column in model["columns"]
            if column.get(key)
        ] + records(mapping(model.get("derived_semantics")).get(plural))
    return entry


def _lines(text: str) -> dict[tuple[str, str], int]:
    """The line of each `name:`, by its own name and that of the section or entry around it."""
    lines: dict[tuple[str, str], int] = {}
    around = [(-1, "")]
    for number, match in enumerate(map(_NAME_LINE.match, text.split("\n")), 1):
        if match and match["section"]:
            around = [(-1, match["section"])]
        elif match:
            around = [outer for outer in around if outer[0] < len(match["indent"])]
            lines.setdefault((around[-1][1], match["name"]), number)
            around.append((len(match["indent"]), match["name"]))
    return lines
