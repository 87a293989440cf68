"""SQL that dbt runs around a model or a run. A hook that moves data is read as steps of its own."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.documents import Entry, listing, mapping
from lineage_widget.inputs.file import InputFile, Unreadable, parsed_json
from lineage_widget.languages.jinja.to_sql import stand_in_call
from lineage_widget.languages.jinja.unknown import Unknown
from lineage_widget.languages.marks import GAP_START
from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, Unit
from lineage_widget.readers.dbt.database import DATABASE
from lineage_widget.readers.dbt.file_reader import FileReader
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.plan_rewrite import OUR_SCHEMAS, TARGET_PLACE
from lineage_widget.readers.dbt.project import HOOKS, project_of
from lineage_widget.readers.dbt.render import render
from lineage_widget.readers.dbt.surroundings import Rendered, Surroundings

#: Most hooks only grant, index, vacuum or log constants.
_MOVES_DATA = re.compile(
    r"(?<!grant )(?<!revoke )(?<!, )\b(?:update(?! statistics)|merge|copy|unload|call|exec|execute)\b"
    r"|\b(?:insert|delete|create)\b[^;]*\b(?:select|using|join|clone)\b",
    re.IGNORECASE,
)
_THIS = re.compile(r"\b(?:this|model)\b")
_CALLS_MACRO = re.compile(r"\{%|\{\{[^}]*\(|" + GAP_START)


def hooks_in(config: Entry) -> list[Any]:
    return [hook for key in HOOKS if key in config for hook in listing(config[key])]


def read_hooks(models: Models, hooks: Iterable[Any], model: str | None, around: Surroundings, at: SourceSpan) -> None:
    """`model` is the name that `ref` knows it by. A hook is SQL, a mapping with `sql`, or such a mapping as JSON."""
    for hook in hooks:
        if isinstance(hook, str) and hook.lstrip().startswith('{"'):
            with suppress(Unreadable):
                hook = parsed_json(hook)
        stated = mapping(hook).get("sql", hook)
        text = str(stated) if isinstance(stated, str | Unknown) else ""
        if not (_MOVES_DATA.search(text) or _CALLS_MACRO.search(text)):
            continue
        rendered, table = render(text, model, around, is_hook=True), around.table_id(model) if model else None
        # As for models, the target is left out of names.
        unknowns = {name: _in_hook(own) for name, own in rendered.unknowns.items() if name not in TARGET_PLACE}
        rendered = replace(rendered, warnings=list(map(_in_hook, rendered.warnings)), unknowns=unknowns)
        if any(_MOVES_DATA.search(sql.text) for sql in rendered.texts):
            _read_steps(models, rendered, table, at)
        else:  # What we could not render may be a statement that changes the model, or a table that the hook names.
            lost = {hole.name for sql in rendered.texts for hole in sql.holes if _may_be_statement(hole.name, sql.text)}
            # One that the project sets for many models, and that is not handed the model, is housekeeping.
            changed = [table] if table and (not at.file or _THIS.search(text)) else []
            extent = whole_nodes([*changed, *rendered.tables], rendered.tables)
            failures = (warning for warning in rendered.warnings if warning.code != "needs-database")
            for warning in (*failures, *(own for name, own in unknowns.items() if name in lost)):
                models.unit.warnings.append(replace(warning, file=at.file or None, line=at.line or None, extent=extent))


def _may_be_statement(name: str, sql: str) -> bool:
    """A variable is none in `grant select on t to {{ role }}`, and a query that only asks changes nothing."""
    return name != DATABASE and ("(" in name or "select * from " + stand_in_call(name) in sql)


def _in_hook(warning: Diagnostic) -> Diagnostic:
    return replace(warning, message=f"In a hook: {warning.message}", line=1)


def read_project_hooks(file: InputFile) -> Unit | None:
    """The `on-run-start` and `on-run-end` of a `dbt_project.yml`. Those of installed packages only keep logs."""
    project = project_of(file) if "on-run-" in file.text else None
    if project is None or project.package is not project.root or project.role == "support":
        return None
    reader = FileReader(file, project)
    for key in ("on-run-start", "on-run-end"):
        at = SourceSpan(file.text.count("\n", 0, max(file.text.find(f"{key}:"), 0)) + 1)
        read_hooks(reader.models, listing(project.package.settings, key), None, reader.around, at)
    # It declares nothing. Its note has the names in its hooks matched with the project's manifest.
    reader.declare(Declaration(Name("hook:on-run"), declares=False))
    return reader.unit.build("dbt-yaml") if reader.unit.writes or reader.unit.warnings else None


def _read_steps(models: Models, rendered: Rendered, model: str | None, at: SourceSpan) -> None:
    """All of a hook is cited by the one line of its setting."""
    unit, mark, first_op = models.unit, models.unit.mark(), len(models.unit.plan)
    flat = [sql._replace(lines=[1]) for sql in rendered.texts]
    tables = rendered.tables | dict.fromkeys([model] if model else [])
    models.read(replace(rendered, texts=flat, tables=tables), None, at)

    def final(name: Name) -> Name:
        table = OUR_SCHEMAS.sub("", name.written or name.id)
        if table in tables:
            return Name(table, exact=True)
        return name if table == (name.written or name.id) else Name(table)  # As for models, the target is left out.

    writes, nodes, ops = unit.writes[mark.writes :], unit.declarations[mark.declarations :], unit.plan[first_op:]
    unit.writes[mark.writes :] = [replace(write, target=write.target and final(write.target)) for write in writes]
    unit.plan[first_op:] = [replace(op, table=final(op.table)) if isinstance(op, Scan) else op for op in ops]
    for position, node in enumerate(nodes, mark.declarations):
        if (name := final(node.name)) is not node.name:
            unit.declarations[position] = replace(node, name=name, declares=False)
