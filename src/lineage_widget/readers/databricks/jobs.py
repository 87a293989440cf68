"""The jobs and pipelines that one file of a bundle defines, each with the code that it runs."""

import re
from typing import Any

from lineage_widget.inputs.file import InputFile
from lineage_widget.model.gaps import Extent, Unread, whole_nodes
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.records import place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.model.warning_codes import UNSUPPORTED_CODE
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, Link, Unit, UnitBuilder, Write
from lineage_widget.platforms.databricks.bundle import bundles_of, is_in_bundle, is_root
from lineage_widget.platforms.databricks.unread_parts import UnreadPart
from lineage_widget.platforms.notebook_names import notebook_name


def read_bundle_file(file: InputFile) -> Unit | None:
    if not is_in_bundle(file):
        return None
    bundles, unit = bundles_of(file), UnitBuilder(file.path)
    if fault := bundles.faults.get(file.path):
        message = f"The file cannot be read ({fault[0]}), so its jobs and settings are missing."
        unit.warn("invalid-yaml", message, SourceSpan(fault[1] or 0))
    for job in (job for job in bundles.jobs if job.file == file.path):
        at = _span_of(file, job.key)
        name, description = Name(f"job:{job.name}", exact=True), job.description or None
        unit.declarations.append(Declaration(name, "job", job.name, description=description, at=at))
        members = [Name(f"job:{other}", exact=True) for other in job.starts]
        members += [notebook_name(file, path) for path, _ in job.code]
        for member in dict.fromkeys(members):
            unit.links.append(Link(name, member, "contains", place(file.path, at.line), at))
        for source, target in job.copies:
            _add_copy(unit, source, target, name, at, file.settings.params)
        hidden = whole_nodes(sources=[name.id])  # What it runs is missing. The job's other tasks are whole.
        for path in dict.fromkeys(job.missing):
            message, remedy = (
                f"{job.name!r} runs {path!r}, which is not among the files.",
                "Load the folder that holds it.",
            )
            unit.warn("missing-notebook", message, at, path, extent=hidden, remedy=remedy)
        for part in dict.fromkeys(job.unread):
            _warn_of(unit, part, _span_of(file, part.key, "task_key"), hidden)
    for part in (part for home, part in bundles.unread if home == file.path):
        _warn_of(unit, part, _span_of(file, part.key), Extent())
    is_own = unit.declarations or unit.warnings or is_root(file, file.path)
    return unit.build("databricks-bundle", platform="databricks") if is_own else None


def _span_of(file: InputFile, key: str, under: str = "") -> SourceSpan:
    """Where a key stands, or a value `under` a key."""
    quoted = rf"['\"]?{re.escape(key)}['\"]?"
    found = re.search(rf"{under}\"?: *{quoted},?$" if under else rf"^[ \t]+{quoted}:", file.text, re.MULTILINE)
    return SourceSpan(file.text.count("\n", 0, found.start()) + 1 if found else 0)


def _warn_of(unit: UnitBuilder, part: UnreadPart, at: SourceSpan, extent: Extent) -> None:
    subject, unread = f"Databricks {part.kind}", Unread.of(part.words, may_write=part.may_write)
    message = f"{subject}: {part.key!r} is not read, so its lineage is missing."
    unit.warn(UNSUPPORTED_CODE, message, at, subject, extent=extent, unread=unread, remedy=part.remedy)


def _add_copy(unit: UnitBuilder, source: str, target: str, job: Name, at: SourceSpan, params: dict[str, Any]) -> None:
    # Imported here, since every YAML file comes to this reader and few need the SQL engine.
    from lineage_widget.languages.sql.script import Script
    from lineage_widget.languages.sql.syntax.placeholders import fill_placeholders

    context = Script(unit, "databricks", params).context
    source, target = (fill_placeholders(text, context.params, {}) for text in (source, target))
    read = context.file(source, at) if "://" in source else context.name(DottedName.parse(source) or [source], at)
    written = context.name(DottedName.parse(target) or [target], at)
    unit.declarations.append(Declaration(written, at=at))
    unit.writes.append(Write("copy", unit.add(Scan(read)), written, "all", container=job, at=at))
