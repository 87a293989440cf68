"""A file that holds a plain SQL script."""

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.sql_suffixes import SUFFIX_DIALECTS
from lineage_widget.languages.sql.dialects import detect_dialect, traits
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.sent_files import ScriptText, text_key
from lineage_widget.languages.sql.templates import with_placeholders
from lineage_widget.plan.unit import Unit, UnitBuilder


def read_script(file: InputFile, dialect: str | None = None) -> Unit:
    """`dialect` is that of the project around the file. The user's own setting beats it."""
    unit = UnitBuilder(file.path)
    dialect = file.settings.dialect or dialect or _own_dialect(file)
    script = Script(unit, dialect, file.settings.params, masks=file.settings.masks)
    script.context.keeps_case = True
    script.run(with_placeholders(file.text, script.context.params, unit))
    script.finish()
    unit.payload = ScriptText(text_key(file.text))
    return unit.build("sql", dialect)


def _own_dialect(file: InputFile) -> str:
    """A suffix says which family it is, and the text which member."""
    detected = detect_dialect(file.text)
    hinted = SUFFIX_DIALECTS.get(file.suffix, detected)
    return detected if traits(detected).family == traits(hinted).family else hinted
