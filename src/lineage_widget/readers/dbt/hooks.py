"""SQL that dbt runs around a model or a run. A hook that moves data is read as steps of its own."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile, Unreadable, parsed_json
from lineage_widget.languages.jinja.sandbox import Unknown
from lineage_widget.languages.jinja.to_sql import stand_in_name
from lineage_widget.languages.marks import GAP_START
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder
from lineage_widget.readers.dbt.context import Surroundings
from lineage_widget.readers.dbt.documents import listing, mapping
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.notes import declare
from lineage_widget.readers.dbt.project import HOOKS, project_of
from lineage_widget.readers.dbt.render import render
from lineage_widget.readers.dbt.setting import surroundings

#: Most hooks only grant, index, vacuum or log constants.
_MOVES_DATA = re.compile(
    r"(?<!grant )(?<!revoke )(?<!, )\b(?:update(?! statistics)|merge|copy|unload|call|exec|execute)\b"
    r"|\b(?:insert|delete|create)\b[^;]*\b(?:select|using|join|clone)\b",
    re.IGNORECASE,
)
_NO_NAME = re.compile(r"'[^']*'|__target_(?:database|schema)__")
_CALLS_MACRO = re.compile(r"\{%|\{\{[^}]*\(|" + GAP_START)


def read_model_hooks(
    models: Models, config: Mapping[str, Any], model: str, around: Surroundings, at: SourceSpan
) -> None:
    """`model` is the name that `ref` knows it by."""
    hooks = [hook for key in HOOKS for hook in listing(config.get(key))]
    read_hooks(models, hooks, model, around, at)


def read_hooks(models: Models, hooks: Iterable[Any], model: str | None, around: Surroundings, at: SourceSpan) -> None:
    for text in _texts(hooks):
        if not (_MOVES_DATA.search(text) or _CALLS_MACRO.search(text)):
            continue
        rendered, code = render(text, model, around, is_hook=True), ""
        if any(_MOVES_DATA.search(sql.text) for sql in rendered.texts):
            models.read_hook(rendered, around.table_id(model) if model else None, at)
            code = _NO_NAME.sub("", " ".join(sql.text for sql in rendered.texts))
        for warning in rendered.warnings:
            # A variable in a string changes no lineage, and the target is left out of names.
            if warning.code != "unresolved-parameter" or stand_in_name(warning.subject or "") in code:
                place = {"file": at.file or None, "line": at.line or None}
                models.unit.warnings.append(replace(warning, message=f"In a hook: {warning.message}", **place))


def read_project_hooks(file: InputFile) -> Unit | None:
    """The `on-run-start` and `on-run-end` of a `dbt_project.yml`. Those of installed packages only keep logs."""
    project = project_of(file) if "on-run-" in file.text else None
    if project is None or project.package is not project.root or project.role()[0] == "support":
        return None
    unit = UnitBuilder(file.path)
    around = surroundings(file, project, unit)
    models = Models(unit, file.settings, around.dialect, is_guess=False)
    for key in ("on-run-start", "on-run-end"):
        at = SourceSpan(file.text.count("\n", 0, max(file.text.find(f"{key}:"), 0)) + 1)
        read_hooks(models, listing(project.package.settings.get(key)), None, around, at)
    # It declares nothing. Its note has the names in its hooks matched with the project's manifest.
    declare(unit, Declaration(Name("hook:on-run"), declares=False), project.note())
    return unit.build("dbt-yaml") if unit.writes or unit.warnings else None


def _texts(hooks: Iterable[Any]) -> Iterator[str]:
    """A hook is SQL, a mapping with `sql`, or such a mapping as JSON."""
    for hook in hooks:
        if isinstance(hook, str) and hook.lstrip().startswith('{"'):
            with suppress(Unreadable):
                hook = parsed_json(hook)
        sql = mapping(hook).get("sql", hook)
        if isinstance(sql, str | Unknown):
            yield str(sql)
