"""The jobs and pipelines that one file of a bundle defines, each with the code that it runs."""

import re
from typing import Any

from lineage_widget.inputs.file import InputFile
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.records import place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, Link, Unit, UnitBuilder, Write
from lineage_widget.platforms.databricks.bundle import bundles_of, is_in_bundle, is_root
from lineage_widget.platforms.notebook_names import notebook_name


def read_bundle_file(file: InputFile) -> Unit | None:
    if not is_in_bundle(file):
        return None
    bundles, unit = bundles_of(file), UnitBuilder(file.path)
    if fault := bundles.faults.get(file.path):
        message = f"The file cannot be read ({fault[0]}), so its jobs and settings are missing."
        unit.warn("invalid-yaml", message, SourceSpan(fault[1] or 0))
    for job in (job for job in bundles.jobs if job.file == file.path):
        key = re.search(rf"^[ \t]+['\"]?{re.escape(job.key)}['\"]?:", file.text, re.MULTILINE)
        at = SourceSpan(file.text.count("\n", 0, key.start()) + 1 if key else 0)
        name, description = Name(f"job:{job.name}", exact=True), job.description or None
        unit.declarations.append(Declaration(name, "job", job.name, description=description, at=at))
        members = [Name(f"job:{other}", exact=True) for other in job.starts]
        members += [notebook_name(file, path) for path, _ in job.code]
        for member in dict.fromkeys(members):
            unit.links.append(Link(name, member, "contains", place(file.path, at.line), at))
        for source, target in job.copies:
            _add_copy(unit, source, target, name, at, file.settings.params)
        for path in dict.fromkeys(job.missing):
            unit.warn("missing-notebook", f"{job.name!r} runs {path!r}, which is not among the files.", at, path)
    is_own = unit.declarations or unit.warnings or is_root(file, file.path)
    return unit.build("databricks-bundle", platform="databricks") if is_own else None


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
