"""A SQL file: a plain script, a dbt model, or sections that `-- model:` and `-- file:` lines mark."""

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.dialects import detect_dialect, traits
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.templates import text_key, with_placeholders
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.readers.dbt.project import Project, project_of
from lineage_widget.readers.dbt.sections import sections

_SUFFIX_DIALECTS = {".hql": "hive", ".tsql": "tsql", ".pgsql": "postgres"}


def read_sql_file(file: InputFile) -> Unit | None:
    """None for a file of a dbt project that makes no table, unless the user pointed inside its folder."""
    project = project_of(file)
    role = project.role()[0] if project else "other"
    if (project and role == "support" and not project.package.folder.startswith("../")) or _is_build_output(file):
        return None
    name = None if file.pasted or role == "analysis" else file.stem.lower()
    if templates := sections(file.text, name, is_model=role in ("model", "snapshot"), pasted=file.pasted):
        from lineage_widget.readers.dbt.model_file import read_models  # Plain SQL never needs Jinja.

        return read_models(file, project, templates)
    unit = UnitBuilder(file.path)
    dialect = file.settings.dialect or _project_dialect(file, project) or _own_dialect(file)
    script = Script(unit, dialect, file.settings.params, masks=file.settings.masks)
    script.context.keeps_case = True
    script.run(with_placeholders(file.text, script.context.params, unit))
    script.finish()
    return replace(unit.build("sql", dialect), text_key=text_key(file.text))


def read_python_model(file: InputFile) -> Unit | None:
    """None for Python that is no model of a dbt project."""
    project = project_of(file)
    if project is None or project.role()[0] != "model" or "def model" not in file.text:
        return None
    from lineage_widget.readers.dbt.model_file import read_python

    return read_python(file, project)


def _is_build_output(file: InputFile) -> bool:
    """Whether dbt wrote the file beside a manifest of the same input, which says all that the file does."""
    if "compiled/" not in file.path and "run/" not in file.path:
        return False
    folder, path = file.nearest("manifest.json") or ("", "")
    return not folder.startswith("../") and path.startswith(("compiled/", "run/"))


def _own_dialect(file: InputFile) -> str:
    """A suffix says which family it is, and the text which member."""
    detected = detect_dialect(file.text)
    hinted = _SUFFIX_DIALECTS.get(file.suffix, detected)
    return detected if traits(detected).family == traits(hinted).family else hinted


def _project_dialect(file: InputFile, project: Project | None) -> str | None:
    if project is None:
        return None
    from lineage_widget.readers.dbt.setting import stated_dialect

    return stated_dialect(file, project)
