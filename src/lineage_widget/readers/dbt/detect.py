"""Tell dbt's files from others. Jinja and the SQL engine are loaded only once one is found."""

import glob

from lineage_widget.inputs.documents import mapping, records, text_of
from lineage_widget.inputs.file import InputFile, Settings, Unreadable, parsed_json
from lineage_widget.plan.unit import NOTHING, Unit
from lineage_widget.readers.dbt.describe import read_catalog
from lineage_widget.readers.dbt.project import packages_of, project_of
from lineage_widget.readers.dbt.sections import sections

_KINDS = ("model", "seed", "snapshot", "source")


def is_artifact(document: object) -> bool:
    return _kind(document) is not None


def read_artifact(file: InputFile) -> Unit | None:
    """The Unit of a manifest or catalog, or None for any other JSON."""
    if (kind := _kind(file.document)) != "manifest":
        return read_catalog(file.document, file.path) if kind else None
    from lineage_widget.readers.dbt.manifest import Manifest

    return Manifest(file.document, file.path, Settings(), {}).read(None)


def read_manifest_file(file: InputFile) -> Unit | None:
    """A manifest under a name of its kind is read with the user's settings, and is reported if it is cut short."""
    if '"dbt_schema_version"' not in file.head and '"resource_type"' not in file.head:
        return None
    try:
        document = parsed_json(file.text)
    except Unreadable as error:
        raise Unreadable(error.code, f"{error} Run `dbt parse` to write it again.", error.line) from None
    if _kind(document) != "manifest":
        return None
    from lineage_widget.readers.dbt.manifest import Manifest

    project, present, folders = project_of(file), None, {}
    if project:
        folder = project.package.folder
        if project.role == "support" and not folder.startswith("../"):
            paths = (*file.matching(f"{glob.escape(folder)}**"), *file.ignored(folder))
            present = {path.removeprefix(folder).lower() for path in paths}
        folders = {own.name: own.folder for own in packages_of(file, folder) if not own.folder.startswith("../")}
        folders[project.package.name] = folder.replace("../", "")
    return Manifest(document, file.path, file.settings, folders).read(present)


def read_sql(file: InputFile) -> Unit | None:
    """A model, a script of a project, or sections that `-- model:` and `-- file:` lines mark. None for other SQL."""
    project = project_of(file)
    role = project.role if project else "other"
    # Macros and tests make no table, but are read if the user pointed inside their folder.
    if (project and role == "support" and not project.package.folder.startswith("../")) or _is_build_output(file):
        return NOTHING
    name = None if file.pasted or role == "analysis" else file.stem.lower()
    if templates := sections(file.text, name, is_model=role in ("model", "snapshot"), pasted=file.pasted):
        from lineage_widget.readers.dbt.model_file import read_models

        return read_models(file, project, templates)
    if project is None:
        return None
    from lineage_widget.languages.sql.script_file import read_script
    from lineage_widget.readers.dbt.dialects import stated_dialect

    return read_script(file, stated_dialect(file, project))


def read_python_model(file: InputFile) -> Unit | None:
    project = project_of(file)
    if project is None or project.role != "model" or "def model" not in file.text:
        return None
    from lineage_widget.readers.dbt.model_file import read_python

    return read_python(file, project)


def read_yaml(file: InputFile) -> Unit | None:
    """None for YAML that stands in no dbt project's resource folders."""
    project = project_of(file)
    if project is None or project.role not in ("model", "seed", "snapshot", "analysis"):
        return None
    from lineage_widget.readers.dbt.properties import read_properties

    return read_properties(file, project)


def _is_build_output(file: InputFile) -> bool:
    """Whether dbt wrote the file beside a manifest of the same input, which says all that the file does."""
    if "compiled/" not in file.path and "run/" not in file.path:
        return False
    folder, path = file.nearest("manifest.json") or ("", "")
    return not folder.startswith("../") and path.startswith(("compiled/", "run/"))


def _kind(document: object) -> str | None:
    if version := text_of(document, "metadata", "dbt_schema_version"):
        return next((kind for kind in ("manifest", "catalog") if f"/{kind}/" in version), None)
    # Tools that cut a manifest down often drop its version.
    nodes = mapping(document, "nodes")
    if any(node.get("resource_type") in _KINDS for node in records(nodes)):
        return "manifest"
    return "catalog" if any(key.startswith("model.") and "stats" in mapping(nodes[key]) for key in nodes) else None
