"""The dbt project around a file: what the file is there, and the project's variables and settings."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from lineage_widget.inputs.file import Files, InputFile, Settings, Unreadable
from lineage_widget.inputs.patterns import is_ignored
from lineage_widget.readers.dbt.documents import listing, mapping, parsed_yaml, records, text_of, texts
from lineage_widget.readers.dbt.notes import Note

PROJECT_FILE = "dbt_project.yml"
PACKAGE_FOLDERS = ("dbt_packages", "dbt_modules")
INSTALL_KEYS = ("packages-install-path", "modules-path")
#: `support` files make no table: macros, tests and build output.
Role = Literal["model", "snapshot", "seed", "analysis", "support", "other"]
_FOLDERS: tuple[tuple[Role, tuple[str, ...], tuple[str, ...]], ...] = (
    ("support", ("target-path",), ("target",)),
    ("support", INSTALL_KEYS, PACKAGE_FOLDERS),
    ("support", ("macro-paths",), ("macros",)),
    ("support", ("function-paths",), ("functions",)),
    ("support", ("test-paths",), ("tests",)),
    ("analysis", ("analysis-paths",), ("analyses", "analysis")),
    ("model", ("model-paths", "source-paths"), ("models",)),
    ("snapshot", ("snapshot-paths",), ("snapshots",)),
    ("seed", ("seed-paths", "data-paths"), ("seeds", "data")),
)
_PROFILE_FOLDERS = ("", "profile/", "profiles/", ".dbt/", "config/", "ci/", "integration_tests/ci/")
#: Settings whose value is a mapping, and which are therefore no folder.
_MAPPINGS = ("meta", "column_types", "snapshot_meta_column_names")
HOOKS = ("pre_hook", "pre-hook", "post_hook", "post-hook")
#: Settings that each level adds to.
ADDED_UP = ("tags", *HOOKS)


@dataclass(frozen=True)
class Package:
    """One `dbt_project.yml`."""

    #: Its folder, as a prefix to paths of the input.
    folder: str
    #: The text says all that the settings do, and more briefly where they use YAML aliases.
    text: str
    settings: Mapping[str, Any] = field(repr=False)
    #: Why it could not be read, in which case dbt's defaults apply.
    fault: str | None = None
    #: The text of its `.dbtignore`.
    dbtignore: str = ""

    @property
    def name(self) -> str:
        return text_of(self.settings.get("name"))

    def folders(self, keys: tuple[str, ...], defaults: tuple[str, ...]) -> list[str]:
        """The folders that a setting names, as prefixes within the package."""
        stated = next((self.settings[key] for key in keys if self.settings.get(key)), defaults)
        return [_prefix(folder) for folder in texts(stated)]


@dataclass(frozen=True)
class Project:
    """A project as one of its files sees it."""

    #: The file's own package, and the project that has installed it. They are one for the project's own files.
    package: Package
    root: Package
    #: The file's path within its package.
    path: str

    @property
    def variables(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for package in (self.package, self.root):
            everywhere = mapping(package.settings.get("vars"))
            found |= {**everywhere, **mapping(everywhere.get(self.package.name))}
        return found

    def note(self) -> Note:
        return Note(self.package.name, self.root.name, self.root.folder)

    def role(self) -> tuple[Role, str]:
        """What the file is, and its path within the folder that says so."""
        is_own = self.package is self.root
        parts = (self.package.folder + self.path).split("/")
        if "dbt_internal_packages" in parts or (is_own and any(part in PACKAGE_FOLDERS for part in parts)):
            return "support", self.path
        if self.package.dbtignore and is_ignored(self.package.dbtignore, self.path):
            return "support", self.path
        path = self.path.lower()
        # Where folders overlap: one that takes such files, then the deepest, then one that the project states.
        fits = [
            (
                (
                    role == "support" or (role == "seed") == path.endswith(".csv"),
                    len(prefix),
                    any(map(self.package.settings.get, keys)),
                ),
                role,
            )
            for role, keys, defaults in _FOLDERS
            for prefix in self.package.folders(keys, defaults)
            if path.startswith(prefix.lower())
        ]
        if not fits:
            return "other" if is_own else "support", self.path
        (_, length, _), role = max(fits, key=lambda fit: fit[0])
        return role if is_own or role != "analysis" else "support", self.path[length:]

    def config(self, section: str, *names: str) -> dict[str, Any]:
        """What a tree such as `models:` says about the file, or about `names` in it. The deeper level wins."""
        config: dict[str, Any] = {"tags": [], "meta": {}}
        *folders, stem = re.sub(r"(\.sql)?\.\w+$", "", self.role()[1]).split("/")
        for package in (self.package,) if self.package is self.root else (self.package, self.root):
            level = mapping(package.settings.get(section))
            for part in (self.package.name, *folders, *(names or [stem]), None):
                for key, value in level.items():
                    name = str(key).removeprefix("+").strip()
                    if name in HOOKS or (name == "tags" and not isinstance(value, dict)):
                        config[name] = [*config.get(name, ()), *listing(value)]
                    elif name in _MAPPINGS:
                        config[name] = {**config.get(name, {}), **mapping(value)}
                    elif not isinstance(value, dict) and value is not None:
                        config[name] = value
                level = mapping(level.get(part))
        return config


def _prefix(folder: str) -> str:
    return (posixpath.normpath(folder.replace("\\", "/")) + "/").removeprefix("./")


def project_of(file: InputFile) -> Project | None:
    found = file.nearest(PROJECT_FILE)
    if found is None:
        return None
    folder, path = found
    package = file.shared(package_at, folder)
    *above, installed_in, _, _ = f"/{folder}".split("/") if folder.count("/") > 1 else ("", "", "")
    if installed_in not in ("", ".."):
        root = file.shared(package_at, "".join(f"{part}/" for part in above if part))
        if root.settings and f"{installed_in}/" in root.folders(INSTALL_KEYS, PACKAGE_FOLDERS):
            return Project(package, root, path)
    return Project(package, package, path)


def package_at(file: InputFile, folder: str) -> Package:
    try:
        text = file.other(folder + PROJECT_FILE) or ""
        settings, fault = parsed_yaml(text)
        if "vars" not in settings and (more := file.other(f"{folder}vars.yml")):
            variables, cause = parsed_yaml(more)
            settings["vars"], text = variables.get("vars"), text + more
            fault = fault or (cause and f"in vars.yml: {cause}")
        return Package(folder, text, settings, fault, file.other(f"{folder}.dbtignore") or "")
    except Unreadable as error:
        return Package(folder, "", {}, str(error))


def packages_of(file: InputFile, folder: str) -> list[Package]:
    """The project in a folder, the packages that it has installed, and those that it names by a local path."""
    root = file.shared(package_at, folder)
    folders = [
        path[: -len(PROJECT_FILE)]
        for install in root.folders(INSTALL_KEYS, PACKAGE_FOLDERS)
        if not install.startswith(("/", ".."))
        for path in file.under(folder + install)
        if path.removeprefix(folder + install).partition("/")[2].lower() == PROJECT_FILE
    ]
    for name in ("packages.yml", "dependencies.yml"):
        with suppress(Unreadable):
            stated = records(parsed_yaml(file.other(folder + name) or "")[0].get("packages"))
            paths = (path for package in stated if (path := text_of(package.get("local"))) and not path.startswith("/"))
            folders += [_prefix(folder + path) for path in paths]
    packages = {root.name: root}
    for package in (file.shared(package_at, path) for path in folders):
        if package.name:
            packages.setdefault(package.name, package)
    return list(packages.values())


def generated_folders(files: Files, folder: str) -> list[str]:
    """The folders that dbt fills in a folder, as prefixes within it: its build output and installed packages."""
    found = [f"{name}/" for name in PACKAGE_FOLDERS]
    if files.exists(folder + PROJECT_FILE):
        package = package_at(InputFile("", files, Settings()), folder)
        found += ["target/", *package.folders(("target-path",), ()), *package.folders(INSTALL_KEYS, ())]
    elif any(files.exists(f"{folder}target/{name}") for name in ("manifest.json", "catalog.json")):
        found.append("target/")
    return [prefix for prefix in dict.fromkeys(found) if prefix and not prefix.startswith(("/", "../"))]


def documented_configs(file: InputFile, folder: str) -> dict[str, dict[Any, Any]]:
    """The `config` that the YAML files of the package in a folder give each model, by its lower-cased name."""
    found = {}
    for prefix in file.shared(package_at, folder).folders(("model-paths", "source-paths"), ("models",)):
        for path in () if prefix.startswith("/") else file.under(folder + prefix):
            with suppress(Unreadable):  # Reading that file reports it.
                text = (path.lower().endswith((".yml", ".yaml")) and file.other(path)) or ""
                for model in records(listing(parsed_yaml(text)[0].get("models"))) if "config" in text else ():
                    found[text_of(model.get("name")).lower()] = mapping(model.get("config"))
    return found


def adapter_at(file: InputFile, folder: str) -> str | None:
    """The warehouse type in a `profiles.yml` that is kept with the project. Nothing else of it is used."""
    name = text_of(file.shared(package_at, folder).settings.get("profile"))
    places = [folder + place for place in _PROFILE_FOLDERS]
    if folder.strip("./"):
        places += [posixpath.join(posixpath.dirname(folder[:-1]), place) for place in _PROFILE_FOLDERS]
    for place in places:
        with suppress(Unreadable):
            profile = mapping(parsed_yaml(file.other(f"{place}profiles.yml") or "")[0].get(name))
            outputs = mapping(profile.get("outputs"))
            output = outputs.get(text_of(profile.get("target"))) or next(iter(outputs.values()), None)
            if (kind := text_of(mapping(output).get("type"))).isidentifier():
                return kind.lower()
    return None
