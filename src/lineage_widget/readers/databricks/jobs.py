"""The jobs and pipelines that one file defines, each with the code that it runs, and a bundle's other resources."""

import re

from lineage_widget.inputs.file import InputFile
from lineage_widget.model.gaps import Extent, Unread, whole_nodes
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.records import place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.model.warning_codes import UNSUPPORTED_CODE
from lineage_widget.plan.expressions import Condition, copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration, Link, Unit, UnitBuilder, Write
from lineage_widget.platforms.databricks.bundle import bundles_of, is_in_bundle, is_root
from lineage_widget.platforms.databricks.exports import exported_files
from lineage_widget.platforms.databricks.resources import Copy
from lineage_widget.platforms.databricks.unread_parts import UnreadPart
from lineage_widget.platforms.notebook_names import notebook_name


def read_bundle_file(file: InputFile) -> Unit | None:
    if not (is_in_bundle(file) or file.path in file.shared(exported_files)):
        return None
    # Imported here, since every YAML file comes to this reader and few need the SQL engine.
    from lineage_widget.libraries.embedded import DefinitionBuilder
    from lineage_widget.readers.databricks.dashboards import add_inline_dashboard

    bundles, unit = bundles_of(file), DefinitionBuilder(file)
    if fault := bundles.faults.get(file.path):
        message = f"The file cannot be read ({fault[0]}), so its jobs and settings are missing."
        unit.warn("invalid-json" if file.suffix == ".json" else "invalid-yaml", message, SourceSpan(fault[1] or 0))
    for job in (job for job in bundles.jobs if job.file == file.path):
        at = _span_of(file, job.key)
        at = at if at.line else _span_of(file, job.name, "name")
        name, description = Name(f"job:{job.name}", exact=True), job.description or None
        unit.declarations.append(Declaration(name, "job", job.name, description=description, at=at))
        members = [Name(f"job:{other}", exact=True) for other in job.starts]
        members += [notebook_name(file, path) for path, _ in job.code]
        for member in dict.fromkeys(members):
            unit.links.append(Link(name, member, "contains", place(file.path, at.line), at))
        for copy in job.copies:
            _add_copy(file, unit, copy, name, at)
        hidden = whole_nodes(sources=[name.id])  # What it runs is missing. The job's other tasks are whole.
        for path in dict.fromkeys(job.missing):
            message, remedy = (
                f"{job.name!r} runs {path!r}, which is not among the files.",
                "Load the folder that holds it.",
            )
            unit.warn("missing-notebook", message, at, path, extent=hidden, remedy=remedy)
        for part in dict.fromkeys(job.unread):
            _warn_of(unit, part, _span_of(file, part.key, "task_key"), hidden)
    for _, key, content in (resource for resource in bundles.resources if resource.file == file.path):
        if isinstance(content, Copy):
            _add_copy(file, unit, content, None, _span_of(file, key))
        elif content.text:
            add_inline_dashboard(file, unit, content, _span_of(file, key))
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
    runs = f", which runs {part.main_class}," if part.main_class else ""
    message = f"{subject}: {part.key!r}{runs} is not read, so its lineage is missing."
    unit.warn(UNSUPPORTED_CODE, message, at, subject, extent=extent, unread=unread, remedy=part.remedy)


def _add_copy(file: InputFile, unit: UnitBuilder, copy: Copy, job: Name | None, at: SourceSpan) -> None:
    from lineage_widget.languages.sql.script import Script

    script = Script(unit, "databricks", file.settings.params)
    context = script.context
    source, target = map(context.fill, (copy.source, copy.target))
    read = context.file(source, at) if "://" in source else context.name(DottedName.parse(source) or [source], at)
    written = context.name(DottedName.parse(target) or [target], at)
    rows = Frame(unit.plan, unit.add(Scan(read)))
    if copy.row_filter and (kept := script.expression(copy.row_filter, at, rows.op)):
        rows = rows.filter(Condition(kept.expr))
    if copy.included or copy.excluded:
        rows = rows.select(*(copies(copy.included) or [Star().without(*copy.excluded)]))
    unit.declarations.append(Declaration(written, at=at))
    unit.writes.append(Write("copy", rows.op, written, "all", container=job, at=at))
