"""The files around a running notebook. Its folder may be a whole home directory, so it is never searched."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lineage_widget.inputs.file import InputFile, Settings
from lineage_widget.inputs.stores import Folder, FolderFilter
from lineage_widget.readers.notebooks.project import NotebookProject

_INSTALLED = {"site-packages", "dist-packages"}


class _Imported(Folder):
    """It lists only the user's own modules that the kernel has imported."""

    def all_paths(self, folders: FolderFilter | None = None) -> Sequence[str]:
        paths = set()
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] not in {"lineage_widget", *sys.stdlib_module_names}:
                with suppress(AttributeError, KeyError, TypeError, ValueError):
                    # Any other way to ask would wake a module that loads lazily.
                    file = Path(object.__getattribute__(module, "__dict__")["__file__"])
                    if file.suffix == ".py" and _INSTALLED.isdisjoint(file.parts):
                        paths.add(_relative(file, self.root))
        return sorted(paths)


class KernelProject(NotebookProject):
    def __init__(self, path: str) -> None:
        self._folder = _Imported(Path.cwd())
        super().__init__(InputFile(path, self._folder, Settings()))

    def data_file(self, path: str, beside: str) -> str | None:
        with suppress(ValueError, RuntimeError):
            own = _relative(Path(path).expanduser(), self._folder.root)
            return own if "://" not in path and self._folder.exists(own) else None
        return None

    def files(self, pattern: str, beside: str) -> Sequence[str]:
        return list(filter(None, [self.data_file(pattern, beside)]))

    def locate(self, name: str, beside: str) -> str | None:
        found = (self.data_file(name.strip() + suffix, beside) for suffix in ("", ".py", ".ipynb"))
        return next(filter(None, found), None)


def _relative(path: Path, root: Path) -> str:
    return os.path.relpath(path, root).replace(os.sep, "/")
