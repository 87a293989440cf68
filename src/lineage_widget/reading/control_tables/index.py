"""Which files may fill which tables, told from their words alone, so that no ordinary table costs a second reading."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from lineage_widget.inputs.control_rows import ROW_SUFFIXES
from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.sql_suffixes import SQL_SUFFIXES
from lineage_widget.languages.sql.project import in_natural_order
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.traversal import breadth_first
from lineage_widget.platforms.platform import text_at
from lineage_widget.readers.notebooks.project import NotebookProject

PYTHON = (".py", ".ipynb")
LARGEST_FILE = 4 << 20
#: The last part of a table's name.
_NAME = r"""[\w$#{}()\[\]"`.-]{0,200}?\[?(?<!\w)(\w+)[\]"`]*(?![\w.$#{}\]"`-])"""
_ACTION = re.compile(
    r"\b(?:(create\s+(?:or\s+\w+\s+)?proc(?:edure)?)|(exec(?:ute)?(?:\s+@\w+\s*=)?|call|perform)"
    r"|insert(?:\s+(?:into|overwrite|table))*|merge(?:\s+into)?|into|update|(?:table|view)(?:\s+if\s+not\s+exists)?)"
    rf"\s+{_NAME}"
)
_SOURCE = re.compile(rf"\b(?:from|using)\s+{_NAME}")
_COMMENT = r"(?:\s|--[^\n]*\n)*"
_ROWS = re.compile(
    rf"\bvalues{_COMMENT}(?:\{{|\({_COMMENT}(?:\d|[^;'\"]{{0,200}}['\"]))|\bselect\s+(?:n?'|\d+\s*(?:,|as\b))"
)
_ARGUMENTS = re.compile(r"[^;]{0,200}?['\"]")
#: In code, a table's name stands in the call that writes it, or else in a variable.
_WRITTEN = re.compile(
    r"""(?:astable\(|insertinto\(|writeto\(|to_sql\(|forname\(|forpath\(|save\(|=)[^\n=]{0,200}?(\w+)/?["']"""
)
_WRITES = ("astable(", "insertinto(", "writeto(", "to_sql(", "deltatable", ".save(", "insert", "merge")
_DATA_FILE = re.compile(r"([\w-]{1,100})\.(?:[ct]sv|json|ya?ml)\b")


def stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()


def data_files(file: InputFile) -> dict[str, list[str]]:
    """By their lower-cased names without a suffix."""
    return dict(group_by_key((stem(path), path) for path in file.matching("*") if path.lower().endswith(ROW_SUFFIXES)))


def _texts(file: InputFile) -> Iterator[tuple[str, str]]:
    """The code of each file that may write a table, in lower case."""
    for path in sorted(file.matching("*"), key=in_natural_order):
        if path.lower().endswith((*SQL_SUFFIXES, *PYTHON)) or path[:1] == "<":
            text = text_at(file, path)
            if path.lower().endswith(".ipynb"):
                notebook = NotebookProject(file).read(path, text)
                text = "\n".join(cell.text for cell in notebook.cells) if notebook else ""
            text = text[:LARGEST_FILE].lower()
            if not path.lower().endswith(PYTHON) or any(word in text for word in (*_WRITES, "exec", "call ")):
                yield path, text


def writers(file: InputFile) -> dict[str, list[str]]:
    """By the lower-cased last part of its name, the code that makes or changes each table whose rows may be known.

    Those are the tables that get literals or a data file of the input, and those that are made from such a table.
    """
    data = file.shared(data_files)
    found, callers = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    written_by, feeds = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    seeded = set(data)
    for path, text in _texts(file):
        names = set(_WRITTEN.findall(text)) if path.lower().endswith(PYTHON) and "spark" in text else set()
        if "createdataframe" in text or (names and not data.keys().isdisjoint(_DATA_FILE.findall(text))):
            seeded |= names
        for name in names:
            found[name].add(path)
        routine, actions = "", list(_ACTION.finditer(text))
        for action, end in zip(actions, [*(own.start() for own in actions[1:]), len(text)], strict=False):
            is_routine, is_call, name = action.groups()
            rest = text[action.end() : min(end, action.end() + 20_000)]
            if is_routine:
                routine = name
            elif is_call:
                callers[name] |= {path} if _ARGUMENTS.match(rest) else set()
            else:
                found[name].add(path)
                written_by[name].add(routine)
                seeded |= {name} if _ROWS.search(rest.partition(";")[0]) else set()
                feeds[source[1] if (source := _SOURCE.search(rest.partition(";")[0])) else ""].add(name)
    for name, routines in written_by.items():  # A procedure may register the rows that it is called with.
        if calling := {path for routine in routines for path in callers.get(routine, ())}:
            found[name] |= calling
            seeded |= {name} if name in feeds[""] else set()
    known = breadth_first(sorted(seeded), lambda name: sorted(feeds.get(name, ())))
    return {name: sorted(found[name], key=in_natural_order) for name in sorted(known) if name in found}
