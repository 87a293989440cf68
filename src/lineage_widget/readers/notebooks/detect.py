"""Tell cheaply whether a file is worth interpreting. The interpreter is imported only where it is."""

import re
import sys
from contextlib import suppress

from lineage_widget.inputs.file import HEAD_BYTES, InputFile, Unreadable
from lineage_widget.inputs.json_documents import part
from lineage_widget.libraries.data_signs import unread_texts
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.platforms.registry import headless_source, is_scheduled, platform_at, source_header
from lineage_widget.readers.notebooks.exports import has_commented_magics
from lineage_widget.readers.notebooks.signs import accesses_data, data_texts, imported_words, is_test

_IN_TESTS = re.compile(r"(?:^|/)tests/")
_SHEBANG = re.compile(r"#![^\n]*\bpython")
_REQUIRED = re.compile(r"^(?:from|import) +(\w+)", re.MULTILINE)
_DBT_MODEL = re.compile(r"^def model\(\s*dbt\b", re.MULTILINE)


def read_notebook(file: InputFile) -> Unit | None:
    """A Jupyter notebook, or a source file with a notebook's header."""
    return _read(file) if file.suffix == ".ipynb" or source_header(file.head) else None


def read_stored(file: InputFile) -> Unit | None:
    """A notebook of a Synapse workspace, which is Jupyter's JSON under `properties`."""
    return _read(file) if isinstance(part(file.document, "properties", "cells"), list) else None


def read_suffixless(file: InputFile) -> Unit | None:
    """A notebook under the name that its workspace gives it, or a Python script that is run as a command."""
    try:
        start = file.content(HEAD_BYTES)[:200].decode("utf-8-sig", errors="ignore")
    except Unreadable:
        return None  # Nothing says that a broken link or a pipe was meant for us.
    if not _SHEBANG.match(start):
        return _read(file) if source_header(start) else None
    if _is_utility(file.text) and accesses_data(file.text):
        message = "A command that needs only Python's own library is not read. To have it read, give it the suffix .py."
        unit = UnitBuilder(file.path)
        unit.warn("unsupported-item", message, subject="Python command", unread=unread_texts(data_texts(file.text)))
        return unit.build("python")
    return read_python(file)


def _is_utility(code: str) -> bool:
    """Like a shell script, it moves files that its arguments name. Reading it would add little but placeholders."""
    modules = set(_REQUIRED.findall(code))
    return bool(modules) and modules <= sys.stdlib_module_names - {"sqlite3"}


def read_python(file: InputFile) -> Unit | None:
    try:
        text = file.text
    except Unreadable:
        start = file.content(HEAD_BYTES).decode(errors="ignore").replace("\0", "")
        if source_header(start) or accesses_data(start) or platform_at(file.path):
            raise
        return None  # Nothing says that this file was meant for us.
    if source_header(text) or platform_at(file.path) or headless_source(text) or has_commented_magics(text):
        return _read(file)
    if is_test(file.path, text) or _DBT_MODEL.search(text):
        return None
    # A script may leave all data access to the modules that it imports.
    may_delegate = "import" in text and not _IN_TESTS.search(file.path)
    is_worthwhile = accesses_data(text) or (may_delegate and file.path in file.shared(_data_modules))
    return _read(file) if is_worthwhile or is_scheduled(file) else None


def read_sql(file: InputFile) -> Unit | None:
    """A SQL notebook, or a SQL file that a job runs with settings of its own."""
    return _read(file) if source_header(file.head) or is_scheduled(file) else None


def _data_modules(file: InputFile) -> list[str]:
    """The Python files that access data, themselves or through what they import."""
    texts = {}
    for path in file.matching("*.py"):
        with suppress(Unreadable):
            texts[path] = file.other(path) or ""
    found = [path for path, text in texts.items() if not is_test(path, text) and accesses_data(text)]
    importers: dict[str, list[str]] = {}
    for path, text in texts.items() if found else ():
        for name in imported_words(text):
            importers.setdefault(name, []).append(path)
    modules = {path: path[: -len(".py")].removesuffix("/__init__").rpartition("/")[2] for path in texts}
    return list(breadth_first(found, lambda path: importers.pop(modules[path], ())))


def _read(file: InputFile) -> Unit | None:
    from lineage_widget.readers.notebooks.reader import read

    return read(file)
