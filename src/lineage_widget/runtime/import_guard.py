"""An import that our code causes, however indirectly, finds only installed modules.

A notebook has its folder on `sys.path`. Left alone, `import yaml` would run a `yaml.py` that lies there, and the
standard library's probe for Jython an `org.py`. The call stack says whose import it is, so `sys.path` is never changed,
no entry point has to remember anything, and the user's own imports go their usual way, in any thread.

This is the first module that the package imports, so it needs only what Python starts with.
"""

import os
import sys
from _frozen_importlib_external import PathFinder  # As importlib.machinery has it, whose package could be shadowed.

from lineage_widget.runtime.installed import current_folder, is_installed, lies_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType


class _Guard:
    """A finder that stands just before the one for `sys.path`, and asks those behind it."""

    owns_process = False

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        # A regular package has been judged as a whole. A namespace package can have a part in any folder.
        if isinstance(path, list) or (callers := _callers()) is None:
            return None

        def allowed(folder: str) -> bool:
            root = _above(folder, name.count("."))
            return _is_installed(name, root) or any(_is_user_code(caller, root) for caller in callers)

        is_refused = False
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec and not all(map(allowed, _folders(spec))):
                is_refused = True
                entries = [entry for entry in _normal_paths(sys.path if path is None else path) if allowed(entry)]
                spec = PathFinder.find_spec(name, entries, target) if finder is PathFinder else None
            if spec:
                return spec
        if is_refused:  # After None, the finders behind this one would be asked again.
            raise ModuleNotFoundError(f"No installed module named {name!r}", name=name)
        return None


_GUARD = _Guard()


def install() -> None:
    if _GUARD not in sys.meta_path:
        place = next((at for at, finder in enumerate(sys.meta_path) if finder is PathFinder), 0)
        sys.meta_path.insert(place, _GUARD)


def guard_whole_process() -> None:
    """For a process that runs nothing but us, where a library's own threads import on our behalf too."""
    _GUARD.owns_process = True


def _callers() -> "list[FrameType] | None":
    """The frames between the import and the nearest of ours, or None where there is none of ours."""
    if _GUARD.owns_process:
        return []
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe(2)
    while frame:
        if str(frame.f_globals.get("__name__")).partition(".")[0] == "lineage_widget":
            return frames
        frames.append(frame)
        frame = frame.f_back
    return None


def _is_user_code(frame: "FrameType", root: str) -> bool:
    """Whether we have called back into a cell, a script, or a module from `root` or the current folder.

    Code from elsewhere does not count, since a host's hook on `__import__` stands on the stack of every import.
    """
    name, file = str(frame.f_globals.get("__name__")), frame.f_globals.get("__file__")
    if name == "__main__":
        return True
    if not isinstance(file, str):
        return False
    own = _above(file, name.count(".") + 1 + ("__path__" in frame.f_globals))
    real, current = os.path.realpath(own), current_folder()
    is_near = real == os.path.realpath(root) or (current is not None and lies_in(real, current))
    return is_near and not _is_installed(name, own)


def _is_installed(name: str, root: str) -> bool:
    return is_installed(name.partition(".")[0], root, _normal_paths(sys.path))


def _folders(spec: "ModuleSpec") -> list[str]:
    """The folders in which a finder found the module."""
    found = [spec.origin] if spec.origin and spec.has_location else []
    return [os.path.dirname(path) for path in _normal_paths(spec.submodule_search_locations or found)]


def _normal_paths(entries: "Iterable[object]") -> list[str]:
    """Entries of a search path in one spelling. Python passes over any that is no text."""
    return [os.path.normpath(entry) for entry in entries if isinstance(entry, str)]


def _above(path: str, levels: int) -> str:
    for _ in range(levels):
        path = os.path.dirname(path)
    return path or os.curdir
