"""Files that hold many notebooks: Databricks' `.dbc` archive, which is a zip of JSON files, and Synapse's templates."""

import io
from collections.abc import Mapping

from lineage_widget.inputs.file import InputFile, Unreadable, decode, parsed_json, tidy
from lineage_widget.inputs.json_documents import part
from lineage_widget.inputs.zips import Zip
from lineage_widget.model.gaps import Unread
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.platforms.databricks.platform import DATABRICKS
from lineage_widget.readers.notebooks.callers import find_callers
from lineage_widget.readers.notebooks.formats import Notebook, cells_of, parse_notebook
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
    return _read_all(file, unit, archived).build("databricks-archive", DATABRICKS.dialect({}), DATABRICKS.name)


def add_notebooks(file: InputFile, unit: UnitBuilder, texts: Mapping[str, str]) -> UnitBuilder:
    """`unit`, or a copy of it, with notebooks that the file holds. Each has a made-up path that tells its format."""
    archived = {}
    for path, text in texts.items():
        try:
            archived[path] = parse_notebook(path, text)
        except Unreadable as error:
            unit.warn(error.code, str(error), SourceSpan(0, 0, path), unread=Unread.of(text))
    return _read_all(file, unit, archived) if archived else unit


def _read_all(file: InputFile, unit: UnitBuilder, archived: Mapping[str, Notebook]) -> UnitBuilder:
    project = NotebookProject(file, archived)
    callers = find_callers(file, project)
    for path, notebook in archived.items():
        unit = NotebookReader(project, callers, path, notebook).read(unit)
    return unit


def _notebook(document: object, language: str) -> Notebook:
    if not isinstance(commands := part(document, "commands"), list):
        raise Unreadable("invalid-notebook", "The notebook has no list of commands, so it was skipped.")
    commands.sort(key=lambda command: at if isinstance(at := part(command, "position"), int | float) else 0)
    texts = (tidy(str(part(command, "command") or "")) for command in commands)
    cells = (cell for number, text in enumerate(texts, 1) for cell in cells_of(text, language, DATABRICKS, number))
    return Notebook("databricks-archive", DATABRICKS, tuple(cells), {})
