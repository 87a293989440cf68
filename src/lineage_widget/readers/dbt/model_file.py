"""A file of dbt models: SQL templates, or a Python model."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.dialects import ANSI
from lineage_widget.languages.sql.positions import COMMENT
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.readers.dbt.context import Surroundings
from lineage_widget.readers.dbt.describe import describe_resource, group_of
from lineage_widget.readers.dbt.documents import listing, mapping
from lineage_widget.readers.dbt.functions import as_bool
from lineage_widget.readers.dbt.hooks import read_model_hooks
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.notes import Note, checksum, declare
from lineage_widget.readers.dbt.project import HOOKS, PROJECT_FILE, Project
from lineage_widget.readers.dbt.render import Rendered, render
from lineage_widget.readers.dbt.sections import Template
from lineage_widget.readers.dbt.setting import detected_dialect, settings_of, stated_dialect, surroundings

_COMMENT = re.compile(COMMENT, re.DOTALL)
_QUERY = re.compile(r"[\s;(]*(select|with|from|values)\b", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(?:^|[;)])\s*(create|insert|merge|update|delete|alter|copy|truncate)\s+(?!as\b)[^\s,(]", re.I | re.M
)
_HOOK = re.compile(r"(?:pre|post)[_-]hook")
_PYTHON_CALL = re.compile(r"#[^\n]*|\bdbt\s*\.\s*((?:ref|source|config)\s*\((?:[^()]|\([^()]*\))*\))")
PYTHON_MODEL = Diagnostic(
    "unsupported-language", "This is a Python model. Its tables are linked, but not its columns.", line=1
)


def read_models(file: InputFile, project: Project | None, templates: Sequence[Template]) -> Unit:
    stated = stated_dialect(file, project)
    reader = _Reader(file, project, stated or detected_dialect(file, project), is_guess=not stated)
    for template in templates:
        reader.read(template)
    return reader.finish()


def read_python(file: InputFile, project: Project) -> Unit:
    """Its `dbt.ref` and `dbt.source` calls take literals only, so they read as Jinja."""
    reader = _Reader(file, project, ANSI, is_guess=False)
    calls = "\n".join(f"{{{{ {call} }}}}" for call in _PYTHON_CALL.findall(file.text) if call)
    rendered = render(calls, None, reader.around)
    rendered = dataclasses.replace(rendered, texts=[], warnings=[PYTHON_MODEL], is_exact=False)
    reader.add(
        Template(file.text, 1, file.stem.lower(), True), rendered, reader.inherited(None) | {"materialized": "table"}
    )
    return reader.unit.build("dbt")


class _Reader:
    def __init__(self, file: InputFile, project: Project | None, dialect: str, *, is_guess: bool) -> None:
        self.project = project
        self.role = project.role()[0] if project else "other"
        self.unit = UnitBuilder(file.path)
        self.around: Surroundings = surroundings(file, project, self.unit, dialect)
        self.models = Models(self.unit, file.settings, dialect, is_guess=is_guess)
        self.project_file = project.package.folder.replace("../", "") + PROJECT_FILE if project else ""
        if project and (fault := project.package.fault):
            message = f"The file cannot be read ({fault}), so dbt's default folders and no variables were used."
            self.unit.warn("invalid-yaml", message, SourceSpan(file=self.project_file))

    def inherited(self, snapshot: str | None) -> dict[str, Any]:
        """What `dbt_project.yml` says about the file's model."""
        if self.project is None or self.role not in ("model", "snapshot"):
            return {}
        config = self.project.config("snapshots", snapshot) if snapshot else self.project.config("models")
        return settings_of(config, self.around)

    def read(self, template: Template) -> None:
        self.around.asked.clear()
        inherited = self.inherited(template.model if template.is_snapshot else None)
        rendered = render(template.text, template.model, dataclasses.replace(self.around, config=inherited))
        if template.model and (template.certain or _is_query(rendered)):
            self.add(template, rendered, inherited)
        else:
            self.models.read(rendered, None, SourceSpan(template.line))

    def add(self, template: Template, rendered: Rendered, inherited: dict[str, Any]) -> None:
        own, at = rendered.config, SourceSpan(template.line)
        config = {"materialized": "snapshot" if template.is_snapshot else None, **inherited, **own}
        config["tags"] = [*listing(inherited.get("tags")), *listing(own.get("tags"))]
        config["meta"] = {**mapping(inherited.get("meta")), **mapping(own.get("meta"))}
        enabled = as_bool(config.get("enabled", True))
        is_disabled = isinstance(enabled, int | None) and not enabled
        model, warnings = Name(template.model or "", exact=True), len(self.unit.warnings)
        if not is_disabled:
            has_keys = template.is_snapshot or config["materialized"] == "incremental"
            self.models.read(rendered, model, at, config if has_keys else None)
        is_exact = rendered.is_exact and warnings == len(self.unit.warnings)
        uses_params = not self.around.asked.isdisjoint(self.around.params)
        if not is_disabled:
            self.read_hooks(template, inherited, own)
        declaration = describe_resource(model.id, {"config": config}, at)
        declaration = replace(
            declaration,
            kind=declaration.kind if "materialized" in declaration.properties else "view",
            properties=declaration.properties | ({"path": template.path} if template.path else {}),
        )
        note = replace(
            self.project.note() if self.project else Note(),
            packages=rendered.packages,
            group=group_of({"config": config}),
            is_disabled=is_disabled,
            is_configured="materialized" in own,
            uses_params=uses_params,
            checksum=checksum(template.text),
            is_exact=is_exact,
            tables=tuple(rendered.tables),
            untaken=tuple(rendered.untaken),
        )
        declare(self.unit, declaration, note)

    def read_hooks(self, template: Template, inherited: dict[str, Any], own: dict[str, Any]) -> None:
        for config, text, file in (
            (inherited, self.project.package.text if self.project else "", self.project_file),
            (own, template.text, ""),
        ):
            if any(key in config for key in HOOKS):
                start = match.start() if (match := _HOOK.search(text)) else 0
                at = SourceSpan(text.count("\n", 0, start) + (1 if file else template.line), 0, file)
                around = dataclasses.replace(self.around, config=inherited | own)
                read_model_hooks(self.models, config, template.model or "", around, at)

    def finish(self) -> Unit:
        self.models.script.finish()
        return self.unit.build("dbt", self.models.dialect)


def _is_query(rendered: Rendered) -> bool:
    """It starts as one, or it uses `ref` or `source` and writes nothing itself, as a broken model does."""
    text = _COMMENT.sub(" ", rendered.texts[0].text)
    return not _STATEMENT.search(text) and bool(_QUERY.match(text) or rendered.tables or rendered.untaken)
