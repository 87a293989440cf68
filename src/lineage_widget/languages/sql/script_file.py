"""A file that holds a plain SQL script."""

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.facts import ScriptText
from lineage_widget.languages.sql.project import Project, file_dialect
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.sent_files import text_key
from lineage_widget.languages.sql.templates import with_placeholders
from lineage_widget.plan.unit import Unit, UnitBuilder


def read_script(file: InputFile, dialect: str | None = None) -> Unit:
    """`dialect` is that of the project around the file. The user's own setting beats it."""
    unit, project = UnitBuilder(file.path), Project(file, dialect)
    dialect = file.settings.dialect or dialect or file_dialect(file.path, file.text)
    script = Script(unit, dialect, file.settings.params, masks=file.settings.masks)
    script.context.keeps_case = True
    facts = script.run_file(with_placeholders(file.text, script.context.params, unit), project)
    unit.payload = ScriptText(text_key(file.text), facts)
    return unit.build("sql", dialect)
