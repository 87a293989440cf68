"""Tell installed modules from those that only lie in a folder on `sys.path`.

The import guard asks this before anything else can be imported safely, so it needs only what Python starts with.
"""

import os

_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_STANDARD_LIBRARY = os.path.realpath(os.path.dirname(os.__file__))
_OWN_FOLDER = os.path.realpath(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))


def is_installed(name: str, folder: str, path: list[str]) -> bool:
    """Whether the top-level module `name` in `folder` belongs to Python or to a package installed on `path`."""
    real = os.path.realpath(folder)
    if real == _STANDARD_LIBRARY or os.path.basename(folder) in _PACKAGE_FOLDERS:
        return True
    if real == current_folder():
        # Any repository can hold a RECORD, so here it counts only where we were installed too.
        return (real == _OWN_FOLDER and _is_recorded(name, folder)) or _is_editable(name, real, path)
    return (
        real == _OWN_FOLDER
        or os.path.basename(folder) in ("lib-dynload", "DLLs")
        or not _PACKAGE_FOLDERS.isdisjoint(folder.split(os.sep))
        or _is_recorded(name, folder)
        or _is_editable(name, real, path)
    )


def current_folder() -> str | None:
    try:
        return os.path.realpath(os.curdir)
    except OSError:
        return None


def lies_in(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _is_recorded(name: str, folder: str) -> bool:
    """Whether a distribution's RECORD in the folder lists the module, as after `pip install --target`."""
    starts = (f"\n{name}/", f"\n{name}.")
    records = (f"\n{_read_text(dist_info, 'RECORD')}" for dist_info in _distributions(folder))
    return any(start in record for record in records for start in starts)


def _is_editable(name: str, folder: str, path: list[str]) -> bool:
    """Whether an editable install of this very name points here. A project's other modules are the user's code."""
    for entry in path:
        for dist_info in _distributions(entry) if os.path.basename(entry) in _PACKAGE_FOLDERS else ():
            if os.path.basename(dist_info).lower().startswith(f"{name.lower()}-") and (
                text := _read_text(dist_info, "direct_url.json")
            ):
                import json
                from urllib.parse import urlsplit
                from urllib.request import url2pathname

                origin = json.loads(text)
                if origin.get("dir_info", {}).get("editable"):
                    return lies_in(folder, os.path.realpath(url2pathname(urlsplit(origin["url"]).path)))
    return False


def _distributions(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".dist-info")]
    except OSError:
        return []


def _read_text(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
