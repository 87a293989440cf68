"""The files of a project that are no models: external models, audits and Jinja macros."""

import re

from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document
from lineage_widget.inputs.documents import listing, mapping, text_of
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.model.names import Name, table_id
from lineage_widget.model.records import Column
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import NOTHING, Declaration, Unit, UnitBuilder
from lineage_widget.readers.sqlmesh.project import config_of

_EXTERNAL = re.compile(r"external_models(?:/.*)?\.ya?ml|schema\.yaml")
_AUDIT = re.compile(r"(?im)^\s*AUDIT\s*\(\s*name\b")


def _path_in_project(file: InputFile) -> str:
    folder = config_of(file).folder
    return "" if folder is None else file.path.removeprefix(folder)


def read_external_models(file: InputFile) -> Unit | None:
    if not _EXTERNAL.fullmatch(_path_in_project(file)):
        return None
    unit = UnitBuilder(file.path)
    try:
        document = yaml_document(file.text)
    except InvalidYaml as error:
        raise Unreadable("invalid-yaml", f"The YAML is broken ({error}), so it was skipped.", error.line) from error
    for entry in listing(document):
        if name := text_of(entry, "name"):
            about = mapping(entry, "column_descriptions")
            columns = tuple(
                Column(str(own), text_of(type) or None, description=text_of(about.get(own)) or None)
                for own, type in mapping(entry, "columns").items()
            )
            description, at = text_of(entry, "description") or None, SourceSpan(1)
            table = Name(table_id(name))
            unit.declarations.append(
                Declaration(table, "table", None, columns, bool(columns), description=description, at=at)
            )
    return unit.build("sqlmesh") if unit.declarations else None


def read_support_file(file: InputFile) -> Unit | None:
    """An audit only tests a model, and a macro counts where it is called."""
    return NOTHING if _AUDIT.search(file.head) or _path_in_project(file).startswith("macros/") else None
