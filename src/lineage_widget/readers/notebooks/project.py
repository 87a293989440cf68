"""Find what a notebook refers to: other notebooks, the project's modules, and files of settings."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.platforms.fabric.items import item_at, library_variables
from lineage_widget.platforms.fabric.onelake import workspace_of
from lineage_widget.readers.notebooks.code import Code
from lineage_widget.readers.notebooks.formats import Notebook, notebook_in
from lineage_widget.readers.notebooks.signs import HEADER

SUFFIXES = (".py", ".ipynb", ".sql", ".scala")
#: A file of the project never stands in for these, whatever it is called.
_LIBRARIES = frozenset({"pyspark", "pandas", "polars", "duckdb", "dlt", "delta", "databricks", "notebookutils", "yaml"})
_LARGEST_SETTINGS = 1 << 20


class Index(NamedTuple):
    """Paths by lower-cased name."""

    notebooks: dict[str, list[str]]
    files: dict[str, list[str]]
    #: The folders that hold Python files, by their own name.
    packages: dict[str, list[str]]


def name_of(file: InputFile, path: str) -> str:
    """A notebook's display name."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    item = item_at(file, folder and folder + "/") if stem.lower() == "notebook-content" else None
    return item.name if item else posixpath.basename(folder) if stem == "notebook-content" and folder else stem


def _index(file: InputFile) -> Index:
    index = Index(defaultdict(list), defaultdict(list), defaultdict(list))
    folders: set[str] = set()
    for path in file.matching("*"):
        folder, name = posixpath.split(path)
        index.files[name.lower()].append(path)
        if name.lower().endswith(SUFFIXES):
            index.notebooks[name_of(file, path).lower()].append(path)
        while name.lower().endswith(".py") and folder and folder not in folders:
            folders.add(folder)
            index.packages[posixpath.basename(folder).lower()].append(folder)
            folder = posixpath.dirname(folder)
    # Code may open, import or run what git ignores, such as its settings. A stale copy has a namesake, and stays out.
    for path in [one for one in file.ignored("") if posixpath.basename(one).lower() not in index.files]:
        index.files[posixpath.basename(path).lower()].append(path)
        if path.lower().endswith(SUFFIXES):
            index.notebooks[name_of(file, path).lower()].append(path)
    return Index(*map(dict, index))


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    return len(posixpath.commonprefix([list(one), list(other)]))


def closest(candidates: Iterable[str], wanted: str, beside: str) -> list[str]:
    """Best first: those whose folders end most like the wanted path's, and then those nearest to `beside`."""
    folders, here = wanted.lower().split("/")[-2::-1], beside.split("/")[:-1]

    def rank(path: str) -> tuple[int, int, int]:
        own = path.split("/")[:-1]
        return -_shared_start([one.lower() for one in own[::-1]], folders), -_shared_start(own, here), len(own)

    return sorted(candidates, key=rank)


class Project:
    def __init__(self, file: InputFile, held: Mapping[str, Notebook] | None = None) -> None:
        """`held` are notebooks that have no file of their own: those of an archive."""
        self.file = file
        self.held = held or {}
        self._notebooks: dict[str, Notebook | None] = dict(self.held)
        self._modules: dict[tuple[str, int, str], Code | None] = {}
        #: The notebooks of which one run has used up all its steps. They are not run again in other ways.
        self.endless: set[str] = set()

    @property
    def index(self) -> Index:
        return self.file.shared(_index)

    def read(self, path: str) -> Notebook | None:
        """A file that cannot be read is reported by its own reader."""
        if path not in self._notebooks:
            self._notebooks[path] = None
            with suppress(Unreadable):
                if (text := self.file.other(path)) is not None:
                    self._notebooks[path] = notebook_in(path, text)
        return self._notebooks[path]

    def code(self, path: str | None) -> Code | None:
        notebook = self.read(path) if path else None
        return Code(path, notebook.cells) if notebook and path else None

    def locate(self, name: str, beside: str) -> str | None:
        """The notebook that a path or a Fabric display name means."""
        name = name.strip().replace("\\", "/")
        stem = re.sub(r"\.(?:py|ipynb|sql|scala|Notebook)$", "", posixpath.basename(name), flags=re.IGNORECASE)
        wanted = posixpath.normpath(posixpath.join(posixpath.dirname(beside), name))
        held = [path for path in self.held if posixpath.splitext(posixpath.basename(path))[0].lower() == stem.lower()]
        found = [path for path in held or self.index.notebooks.get(stem.lower(), []) if path != beside]
        # A plain SQL file is no notebook.
        found = [
            path for path in found if not path.lower().endswith(".sql") or held or HEADER.match(self.text(path) or "")
        ]
        exact = [path for path in found if wanted in (path, posixpath.splitext(path)[0])]
        return next(iter(exact or closest(found, wanted, beside)), None)

    def notebook(self, name: str, beside: str) -> Code | None:
        return self.code(self.locate(name, beside))

    def module(self, name: str, level: int, beside: str) -> Code | None:
        # Only a file of the module's own name sees it otherwise than its neighbours do.
        folder, own = posixpath.split(beside)
        is_namesake = own.lower() == f"{name.rpartition('.')[2]}.py".lower() or not name
        if (key := (name, level, beside if is_namesake else f"{folder}/")) not in self._modules:
            self._modules[key] = self._module(name, level, beside)
        return self._modules[key]

    def _module(self, name: str, level: int, beside: str) -> Code | None:
        parts = [one for one in name.split(".") if one]
        if level:
            parts = [*beside.split("/")[:-level], *parts]
        elif not parts or parts[0] in _LIBRARIES or parts[0] in sys.stdlib_module_names:
            return None
        if not parts:
            return Code("__init__.py", ())
        wanted = "/".join(parts)

        def fitting(names: Mapping[str, list[str]], suffix: str) -> list[str]:
            paths = names.get(parts[-1].lower() + suffix, ())
            ending = wanted + suffix
            spelt = ((path, path[: len(path) - len(suffix)] + suffix) for path in paths if path != beside)
            return [path for path, own in spelt if own == ending or (not level and own.endswith(f"/{ending}"))]

        packages = [f"{folder}/__init__.py" for folder in fitting(self.index.packages, "")]
        found = closest([*fitting(self.index.files, ".py"), *packages], "", beside)
        return (self.code(found[0]) or Code(found[0], ())) if found else None

    def files(self, pattern: str, beside: str) -> Sequence[str]:
        pattern = re.sub(r"\$\{[^{}]*\}(?=/)", "_", pattern.replace("\\", "/"))
        wanted = posixpath.normpath(posixpath.join(posixpath.dirname(beside), pattern))
        folder, name = posixpath.split(wanted)
        if "*" not in name:
            return closest(self.index.files.get(name.lower(), ()), wanted, beside)[:1]
        # Only settings are listed: data files may be samples, and a pattern names them well enough.
        names = [
            one
            for one in self.index.files
            if fnmatchcase(one, name.lower()) and one.endswith((".sql", ".yml", ".yaml", ".json"))
        ]
        found = [path for one in names for path in self.index.files[one]]
        found = [path for path in found if posixpath.basename(posixpath.dirname(path)) == posixpath.basename(folder)]
        best = posixpath.dirname(closest(found, wanted, beside)[0]) if found else None
        return sorted(path for path in found if posixpath.dirname(path) == best)

    def text(self, path: str) -> str | None:
        with suppress(Unreadable):
            text = self.file.other(path)
            return text if text is None or len(text) < _LARGEST_SETTINGS else None
        return None

    def variables(self, library: str) -> Mapping[str, object]:
        item = workspace_of(self.file).find(library, "VariableLibrary")
        return library_variables(self.file, item)
