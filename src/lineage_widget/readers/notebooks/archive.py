"""Databricks' `.dbc` archive: a zip of notebooks, each of them JSON."""

import io

from lineage_widget.inputs.file import InputFile, Unreadable, decode, parsed_json, tidy
from lineage_widget.inputs.json_documents import part
from lineage_widget.inputs.zips import Zip
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.platforms.databricks.platform import DATABRICKS
from lineage_widget.readers.notebooks.callers import find_callers
from lineage_widget.readers.notebooks.formats import Notebook, cells_of
from lineage_widget.readers.notebooks.project import NotebookProject
from lineage_widget.readers.notebooks.reader import NotebookReader

_SUFFIXES = {"python": "py", "sql": "sql", "scala": "scala", "r": "r"}


def read_archive(file: InputFile) -> Unit:
    unit, archived = UnitBuilder(file.path), {}
    archive = Zip(io.BytesIO(file.data), "archive")
    for member in sorted(archive.members):
        stem, _, suffix = member.rpartition(".")
        if (language := suffix.lower()) in _SUFFIXES and not stem.startswith("__MACOSX/"):
            path = f"{file.path}/{stem}.{_SUFFIXES[language]}"
            try:
                archived[path] = _notebook(parsed_json(decode(archive.read(member))), language)
            except Unreadable as error:
                unit.warn(error.code, str(error), SourceSpan(error.line or 0, 0, path))
    project = NotebookProject(file, archived)
    callers = find_callers(file, project)
    for path, notebook in archived.items():
        unit = NotebookReader(project, callers, path, notebook).read(unit)
    return unit.build("databricks-archive", DATABRICKS.dialect({}), DATABRICKS.name)


def _notebook(document: object, language: str) -> Notebook:
    if not isinstance(commands := part(document, "commands"), list):
        raise Unreadable("invalid-notebook", "The notebook has no list of commands, so it was skipped.")
    commands.sort(key=lambda command: at if isinstance(at := part(command, "position"), int | float) else 0)
    texts = (tidy(str(part(command, "command") or "")) for command in commands)
    cells = (cell for number, text in enumerate(texts, 1) for cell in cells_of(text, language, DATABRICKS, number))
    return Notebook("databricks-archive", DATABRICKS, tuple(cells), {})
