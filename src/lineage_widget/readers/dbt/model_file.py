"""A file of dbt models: SQL templates, or a Python model."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.documents import listing, mapping
from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.positions import COMMENT
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.dbt.describe import describe_resource, group_of
from lineage_widget.readers.dbt.doubts import materialization_doubts, python_warning
from lineage_widget.readers.dbt.file_reader import FileReader
from lineage_widget.readers.dbt.hooks import hooks_in, read_hooks
from lineage_widget.readers.dbt.notes import checksum
from lineage_widget.readers.dbt.project import PROJECT_FILE, DbtProject
from lineage_widget.readers.dbt.sections import Template
from lineage_widget.readers.dbt.surroundings import Rendered
from lineage_widget.readers.dbt.switches import RenderedModel, render_model

_COMMENT = re.compile(COMMENT, re.DOTALL)
_QUERY = re.compile(r"[\s;(]*(select|with|from|values)\b", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(?:^|[;)])\s*(create|insert|merge|update|delete|alter|copy|truncate)\s+(?!as\b)[^\s,(]", re.I | re.M
)
_HOOK = re.compile(r"(?:pre|post)[_-]hook")
_PYTHON_CALL = re.compile(r"#[^\n]*|\bdbt\s*\.\s*((?:ref|source|config)\s*\((?:[^()]|\([^()]*\))*\))")


def read_models(file: InputFile, project: DbtProject | None, templates: Sequence[Template]) -> Unit:
    reader = _ModelFile(file, project, detects_dialect=True)
    for template in templates:
        reader.around.asked.clear()
        inherited = reader.inherited_config(template)
        model = render_model(template.text, template.model, replace(reader.around, config=inherited))
        if template.model and (template.certain or _is_query(model.rendered)):
            reader.add_model(template, model, inherited)
        else:
            reader.models.read(model.rendered, None, SourceSpan(template.line))
    reader.models.script.finish()
    return reader.unit.build("dbt", reader.models.dialect)


def read_python(file: InputFile, project: DbtProject) -> Unit:
    """Its `dbt.ref` and `dbt.source` calls take literals only, so they read as Jinja."""
    reader, template = _ModelFile(file, project, detects_dialect=False), Template(file.text, 1, file.stem.lower())
    calls = "\n".join(f"{{{{ {call} }}}}" for call in _PYTHON_CALL.findall(file.text) if call)
    inherited = reader.inherited_config(template) | {"materialized": "table"}
    model = render_model(calls, template.model, replace(reader.around, config=inherited))
    rendered = replace(model.rendered, texts=[], warnings=[python_warning(file.text)], unknowns={}, is_exact=False)
    reader.add_model(template, model._replace(rendered=rendered), inherited)
    return reader.unit.build("dbt")


class _ModelFile(FileReader):
    def __init__(self, file: InputFile, project: DbtProject | None, *, detects_dialect: bool) -> None:
        super().__init__(file, project, detects_dialect=detects_dialect)
        self.project_file = project.package.folder.replace("../", "") + PROJECT_FILE if project else ""
        if project and (fault := project.package.fault):
            message = f"The file cannot be read ({fault}), so dbt's default folders and no variables were used."
            self.unit.warn("invalid-yaml", message, SourceSpan(file=self.project_file))

    def inherited_config(self, template: Template) -> dict[str, Any]:
        if self.project is None or self.project.role not in ("model", "snapshot"):
            return {}
        snapshot = template.is_snapshot and template.model
        return self.project_config("snapshots", snapshot) if snapshot else self.project_config("models")

    def add_model(self, template: Template, made: RenderedModel, inherited: dict[str, Any]) -> None:
        rendered, found, is_settled = made
        own, at = rendered.config, SourceSpan(template.line)
        config: dict[str, Any] = {"materialized": "snapshot" if template.is_snapshot else None, **inherited, **own}
        config["tags"] = listing(inherited, "tags") + listing(own, "tags")
        config["meta"] = mapping(inherited, "meta") | mapping(own, "meta")
        model, warnings = Name(template.model or "", exact=True), len(self.unit.warnings)
        is_exact, uses_params = rendered.is_exact, not self.around.asked.isdisjoint(self.around.params)
        if not found.is_left_out:
            has_keys = template.is_snapshot or config["materialized"] == "incremental"
            rendered.warnings += materialization_doubts(config["materialized"])
            self.models.read(rendered, model, at, config if has_keys else None)
            is_exact &= warnings == len(self.unit.warnings)
            around = replace(self.around, config=inherited | own, assumed=found.switches)
            if self.project and (hooks := hooks_in(inherited)):
                setting = _first_hook(self.project.package.text, SourceSpan(1, file=self.project_file))
                read_hooks(self.models, hooks, model.id, around, setting)
            if hooks := hooks_in(own) + rendered.statements:
                read_hooks(self.models, hooks, model.id, around, _first_hook(template.text, at))
        declaration = describe_resource(model.id, {"config": config}, at)
        kind = declaration.kind if "materialized" in declaration.properties else "view"
        properties = declaration.properties | ({"path": template.path} if template.path else {})
        self.declare(
            replace(declaration, kind=kind, properties=properties),
            found,
            packages=rendered.packages,
            group=group_of({"config": config}),
            is_settled=is_settled,
            is_configured="materialized" in own,
            uses_params=uses_params,
            checksum=checksum(template.text),
            is_exact=is_exact,
            tables=tuple(rendered.tables),
            untaken=tuple(rendered.untaken),
        )


def _first_hook(text: str, start: SourceSpan) -> SourceSpan:
    match = _HOOK.search(text)
    return replace(start, line=start.line + text.count("\n", 0, match.start())) if match else start


def _is_query(rendered: Rendered) -> bool:
    """It starts as one, or it uses `ref` or `source` and writes nothing itself, as a broken model does."""
    text = _COMMENT.sub(" ", rendered.texts[0].text)
    return not _STATEMENT.search(text) and bool(_QUERY.match(text) or rendered.tables or rendered.untaken)
