"""A project's YAML files: sources, exposures, metrics, snapshots, and what they say about models and seeds."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document
from lineage_widget.inputs.documents import Entry, listing, mapping, records, text_of, texts
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.names import Name, table_id
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.dbt.describe import describe_group, describe_resource, describe_source, group_of
from lineage_widget.readers.dbt.doubts import materialization_doubts
from lineage_widget.readers.dbt.file_reader import FileReader
from lineage_widget.readers.dbt.hooks import hooks_in, read_hooks
from lineage_widget.readers.dbt.project import DbtProject, package_at
from lineage_widget.readers.dbt.render import possible_values, render, render_value
from lineage_widget.readers.dbt.semantic import Semantics

_DOCS = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)\{%-?\s*enddocs\s*-?%\}", re.DOTALL)
_DOC_CALL = re.compile(r"""\{\{-?\s*doc\s*\(\s*(?:['"]\w+['"]\s*,\s*)?['"]([^'"]+)['"]\s*\)\s*-?\}\}""")
_NAME_LINE = re.compile(r"""^(?P<section>\w+):|^(?P<indent>[ -]*)name:\s*['"]?(?P<name>[^\s'"#]+)""")
_METRIC_CALL = re.compile(r"""\s*metric\(\s*['"](\w+)""")
_SECTIONS = (
    "sources",
    "models",
    "seeds",
    "snapshots",
    "semantic_models",
    "metrics",
    "saved_queries",
    "exposures",
    "groups",
)
_DOC_FOLDERS = ("docs", "models", "seeds", "snapshots", "macros", "analyses")


def read_properties(file: InputFile, project: DbtProject) -> Unit | None:
    try:
        document = yaml_document(file.text)
    except InvalidYaml as error:
        raise Unreadable("invalid-yaml", f"Not valid YAML, so the file was skipped: {error}.", error.line) from None
    reader = _Properties(file, project)
    for section in _SECTIONS:
        for stated in records(listing(document, section)):
            reader.read_entry(section, stated)
    return reader.unit.build("dbt-yaml") if reader.unit.declarations or reader.unit.warnings else None


def doc_blocks(file: InputFile, folder: str) -> dict[str, str]:
    """The `{% docs %}` blocks of the package in a folder."""
    files = file.shared(package_at, folder).read_files(file, r"\.md.{0,7}$", *_DOC_FOLDERS)  # Also `.md.jinja2`.
    return {name: block for _, text in files for name, block in _DOCS.findall(text)}


class _Properties(FileReader):
    def __init__(self, file: InputFile, project: DbtProject) -> None:
        super().__init__(file, project)
        self.docs = cache(lambda: file.shared(doc_blocks, project.package.folder))
        self.lines = _name_lines(file.text)

    def read_entry(self, section: str, stated: Entry) -> None:
        self.around.asked.clear()
        if not (name := text_of(render_value(stated.get("name"), self.around))):
            return
        entry, at = self._render_entry({**stated, "name": name}), SourceSpan(self.lines.get((section, name), 0))
        if section == "sources":
            self._read_source(entry)
        elif section == "snapshots" and entry.get("relation"):
            self._read_snapshot(entry, at)
        elif section in ("models", "seeds", "snapshots"):
            self._add_documentation(entry, at)
        elif section == "groups":
            self.declare(describe_group(entry))
        else:
            inherited = self.project_config(section.replace("_", "-"), name)
            found = self.availability((inherited | entry["config"]).get("enabled"))
            if not found.is_left_out:
                self._read_consumer(section, entry, Semantics(self.models, replace(self.note, **found._asdict())), at)

    def _read_consumer(self, section: str, entry: Entry, semantics: Semantics, at: SourceSpan) -> None:
        if section == "exposures":
            semantics.add_exposure(entry, self._tables(entry.get("depends_on")), at)
        elif section == "saved_queries":
            semantics.add_saved_query(entry, at)
        elif section == "metrics":
            semantics.add_metric(entry, next(self._tables(entry.get("model")), None), at)
        elif table := next(self._tables(entry.get("model")), None):
            semantics.add_semantic_model(entry, table, table, at)

    def _add_documentation(self, entry: Entry, at: SourceSpan) -> None:
        name, versions = entry["name"].lower(), records(listing(entry, "versions"))
        numbers = [text_of(version, "v") for version in versions]
        highest = max(numbers, key=lambda digits: (len(digits), digits), default="")
        for version, number in zip(versions or [{}], numbers or [""], strict=True):
            properties = _version(entry, self._render_entry({**version, "version": number})) if versions else entry
            names = (name,) if versions and number == (text_of(entry, "latest_version") or highest) else ()
            declaration = describe_resource(f"{name}_v{number}".lower() if versions else name, properties, at)
            self.declare(
                replace(declaration, declares=False),
                self.availability(properties["config"].get("enabled")),
                names=names,
                files=tuple(map(str.lower, texts(version, "defined_in"))) or names,
                group=group_of(properties),
                uses_params=not self.around.asked.isdisjoint(self.around.params),
            )
        if (found := self.availability(entry["config"].get("enabled"))).is_left_out:
            return
        read_hooks(self.models, hooks_in(entry["config"]), name, self.around, at)
        for warning in materialization_doubts(entry["config"].get("materialized")):
            self.unit.warnings.append(replace(warning, line=at.line or None, extent=whole_nodes([name])))
        semantics = Semantics(self.models, replace(self.note, **found._asdict()))
        if entry.get("semantic_model"):
            semantics.add_semantic_model(_inline_semantic_model(entry), name, name, at)
        for metric in records(listing(entry, "metrics")):
            semantics.add_metric(self._render_entry(metric), name, at)

    def _read_source(self, source: Entry) -> None:
        name = source["name"]
        for stated in records(listing(source, "tables")):
            if not (own := text_of(render_value(stated.get("name"), self.around))):
                continue
            table = self._render_entry(stated)
            levels = (self.project_config("sources", name, own), source, source["config"], table, table["config"])
            tags = [tag for level in levels for tag in listing(level, "tags")]
            meta = {key: value for level in levels for key, value in mapping(level, "meta").items()}
            entry = {**table, "config": {}, "tags": tags, "meta": meta}
            enabled = [level["enabled"] for level in levels if "enabled" in level]
            catalog = source.get("database", source.get("project", source.get("catalog")))
            parts = (catalog, source.get("schema", source.get("dataset", name)), table.get("identifier", own))
            database, schema, identifier = (table_id(text_of(render_value(part, self.around))) for part in parts)
            self.declare(
                describe_source(f"{name}.{own}".lower(), entry, SourceSpan(self.lines.get((name, own), 0))),
                self.availability(enabled[-1] if enabled else None),
                names=(f"{name.lower()}.{identifier}",) if identifier else (),
                relation=".".join(filter(None, (database, schema, identifier))) if schema and identifier else "",
                databases=() if database else tuple(map(table_id, possible_values(text_of(catalog), self.around))),
            )

    def _read_snapshot(self, entry: Entry, at: SourceSpan) -> None:
        model = Name(entry["name"].lower(), exact=True)
        inherited = self.project_config("snapshots", entry["name"])
        config = {**inherited, **entry["config"], "materialized": "snapshot"}
        rendered = render(f"select * from {{{{ {' '.join(text_of(entry['relation']).split())} }}}}", None, self.around)
        if not (found := self.availability(config.get("enabled"))).is_left_out:
            self.models.read(rendered, model, SourceSpan(at.line or 1), config)
            read_hooks(self.models, hooks_in(inherited) + hooks_in(entry["config"]), model.id, self.around, at)
        self.declare(describe_resource(model.id, {**entry, "config": config}, at), found)

    def _tables(self, calls: object) -> Iterator[str]:
        """The nodes that texts such as `ref('orders')` name."""
        for call in map(text_of, listing(calls)):
            if metric := _METRIC_CALL.match(call):
                yield f"metric:{metric[1]}"
            else:
                yield from render(call if "{{" in call else f"{{{{ {call} }}}}", None, self.around).tables

    def _render_entry(self, entry: Entry) -> Entry:
        columns = [self._render_description(column) for column in records(listing(entry, "columns"))]
        config = self.render_config(mapping(entry, "config"))
        return {**self._render_description(entry), "columns": columns, "config": config}

    def _render_description(self, entry: Entry) -> Entry:
        if "{{" not in (text := text_of(entry, "description")):
            return entry
        if _DOC_CALL.search(text):
            return {**entry, "description": _DOC_CALL.sub(lambda call: self.docs().get(call[1], call[0]).strip(), text)}
        return {**entry, "description": render_value(text, self.around) or text}


def _version(model: Entry, version: Entry) -> Entry:
    """A version has the model's properties, and those of its columns that it does not leave out."""
    rule: Entry = next((column for column in version["columns"] if "include" in column or "exclude" in column), {})
    included, excluded = texts(rule.get("include", "*")), texts(rule, "exclude")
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
        ] + records(model, "derived_semantics", plural)
    return entry


def _name_lines(text: str) -> dict[tuple[str, str], int]:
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
