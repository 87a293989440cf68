"""Which files import each of the project's modules, and which of their functions nobody names."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from lineage_widget.libraries import registry
from lineage_widget.readers.notebooks.project import NotebookProject
from lineage_widget.readers.notebooks.signs import accesses_data, import_statements, imported_words
from lineage_widget.readers.notebooks.syntax import parse_cell

_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"^([ \t]*)(?:async )?def (\w+)", re.MULTILINE)
_ATTRIBUTE = re.compile(r"\.(\w+)")


def find_importers(project: NotebookProject, texts: Mapping[str, str]) -> dict[str, list[str]]:
    """Two modules may have one name, so each import is followed to its file."""
    importers: dict[str, list[str]] = defaultdict(list)
    for path, text in texts.items():
        statements = [own for own in import_statements(text) if _names_module(project, own)]
        modules = (project.module(*found, path) for statement in statements for found in _modules(statement))
        for module in dict.fromkeys(code.path for code in modules if code):
            importers[module].append(path)
    return dict(importers)


def _names_module(project: NotebookProject, statement: str) -> bool:
    return any(word + end in project.index for word in _WORD.findall(statement.lower()) for end in (".py", "/"))


def _modules(statement: str) -> Iterator[tuple[str, int]]:
    """The name and level of all that a statement may import."""
    tree = parse_cell(statement)
    for node in tree.body if isinstance(tree, ast.Module) else ():
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or "", node.level
            yield from ((f"{node.module or ''}.{alias.name}".lstrip("."), node.level) for alias in node.names)


def _entry_points(texts: Mapping[str, str]) -> set[str]:
    """The functions that a library calls by name, and that the project itself at most imports."""
    found = set[str]()
    for names in (row.entry_points.split() for row in registry.REGISTRY.libraries):
        defined = (name for name in names if any(f"def {name}(" in text for text in texts.values()))
        if name := next(defined, ""):
            is_called = any(text.count(f"{name}(") > text.count(f"def {name}(") for text in texts.values())
            found.update([] if is_called else [name])
    return found


def unused_functions(
    project: NotebookProject, texts: Mapping[str, str], users: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """A function counts as used where its file's users or any import name it, and a method where any code does."""
    own_texts = {path: texts.get(path) or project.text(path) or "" for path in users}
    own_texts = {path: text for path, text in own_texts.items() if accesses_data(text)}
    every = texts.values() if own_texts else ()
    attributes = {word for text in every for word in _ATTRIBUTE.findall(text)}
    imported = {word for text in every for word in imported_words(text)}
    words = cache(lambda path: set(_WORD.findall(texts.get(path, ""))))
    unused, entries = {}, _entry_points(texts) if own_texts else set()
    for path, text in own_texts.items():
        counts = Counter(_WORD.findall(text))
        names = [
            name
            for indent, name in _DEFINITION.findall(text)
            if name in entries
            or (
                counts[name] == 1
                and name not in (attributes if indent else imported)
                and not any(name in words(user) for user in users[path] if user != path)
            )
        ]
        if names:
            unused[path] = names
    return unused
