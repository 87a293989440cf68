"""From what the user passed (files, folders, globs, zips, parsed JSON, text) to Inputs."""

import glob
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import Any
from unicodedata import normalize

from lineage_widget.build.cache import Cache
from lineage_widget.build.inputs import Entry, Inputs, joined
from lineage_widget.build.reading import read_all
from lineage_widget.build.readings import Job
from lineage_widget.build.stores import Archive, Folder, Store, opened
from lineage_widget.config import FILE_NAMES, Config, config_from_mapping, config_from_text, path_fits
from lineage_widget.graph.errors import LineageError
from lineage_widget.graph.model import place
from lineage_widget.readers import formats
from lineage_widget.readers.file import InputFile, Settings, Unreadable, decode, digest, normal_name, parsed_json
from lineage_widget.saving import InputPaths
from lineage_widget.unit import Unit


@dataclass(frozen=True)
class Options:
    """The call's own settings. They beat a `lineage.yml`."""

    dialect: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    config: Config | None = None
    #: The folder of the `config=` file, which its paths start from.
    config_folder: Path | None = None
    cache: Cache = field(default_factory=lambda: Cache(enabled=False))
    progress: bool | None = False
    #: The real path of the `config=` file.
    config_file: str = ""


def options(dialect: str | None, params: Mapping[str, Any] | None, config: object = None) -> Options:
    """Check the call's settings."""
    if params is not None and not isinstance(params, Mapping):
        raise LineageError("params must be a mapping, such as {'env': 'prod'}.")
    dialect = None if dialect is None else _dialect(dialect)
    params = {str(key): value for key, value in (params or {}).items()}
    if config is None:
        return Options(dialect, params)
    if isinstance(config, Mapping):
        return Options(dialect, params, _with_known_dialects(config_from_mapping(config)))
    if not isinstance(config, str | os.PathLike):
        raise LineageError("config must be the path of a lineage.yml, or a mapping with its keys.")
    path = _as_path(os.fspath(config))
    if not os.path.lexists(path):
        raise _missing(path)
    folder = Folder(path.parent)
    return Options(dialect, params, _read_config(folder, path.name), folder.root, config_file=folder.real(path.name))


def discover(given: object, options: Options) -> Inputs:
    """Read one argument of `load`."""
    if isinstance(given, str | os.PathLike):
        return _path(os.fspath(given), options)
    if isinstance(given, list | tuple) and all(isinstance(item, str | os.PathLike) for item in given):
        return joined([discover(item, options) for item in given])
    if isinstance(given, Mapping | list):
        try:
            text = json.dumps(given, default=lambda value: dict(value) if isinstance(value, Mapping) else str(value))
        except (TypeError, ValueError, RecursionError) as error:
            raise LineageError(f"This {type(given).__name__} is not parsed JSON: {error}.") from None
        # Parsed afresh, so that later changes to the caller's object cannot reach the graph.
        return _pasted(formats.read_document(parsed_json(text), "<json>"), text, options)
    raise LineageError(f"Cannot load a {type(given).__name__}. Give a file, a folder, a glob, a zip or parsed JSON.")


def from_store(store: Store) -> Inputs:
    """Read all the files of a store, with the cache off."""
    return _read(store, store.paths, Options(), whole=True)


def from_pasted(text: str, name: str, read: Callable[[InputFile], Unit | None], options: Options) -> Inputs:
    if not isinstance(text, str):
        raise LineageError(f"Expected text, not a {type(text).__name__}. To read files, use load().")
    file = InputFile(name, Store({name: text.encode(errors="replace")}), Settings(options.dialect, {**options.params}))
    return _pasted(read(file), f"{file.settings}{text}", options)


def _pasted(unit: Unit | None, text: str, options: Options) -> Inputs:
    entries = (Entry(unit, digest(text.encode(errors="replace"))),) if unit else ()
    return Inputs(entries, (options.config,) if options.config else ())


def _as_path(given: str) -> Path:
    """Also with Windows' slashes, or with accents in the other of their two spellings."""
    plain = given.replace("\\", "/")
    spellings = (given, plain, normalize("NFC", plain), normalize("NFD", plain))
    paths = [Path(os.path.expanduser(one)) for one in spellings]  # noqa: PTH111 (Path.expanduser can raise)
    return next(filter(os.path.lexists, paths), paths[1])


def _path(given: str, options: Options) -> Inputs:
    if "\n" in given or "\0" in given:
        raise LineageError("load() takes paths. For text, use from_sql() or from_text().")
    if not given:
        raise LineageError("The path is empty. For the current folder, use '.'.")
    path = _as_path(given)
    if formats.opens_folder(path.name) and os.path.isfile(path):  # noqa: PTH113
        path = path.parent
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
        folder = Folder(path)
        return _read(folder, folder.paths, options, whole=True)
    if os.path.lexists(path):
        return _read(Folder(path.parent), [normal_name(path.name)], options, named=True)
    if not glob.has_magic(str(path)):
        raise _missing(path)
    return _glob(path, options)


def _glob(pattern: Path, options: Options) -> Inputs:
    fixed = list(takewhile(lambda part: not glob.has_magic(part) or "[" in part, pattern.parts[:-1]))
    root, rest = _as_path(str(Path(*fixed))), [normal_name(part) for part in pattern.parts[len(fixed) :]]
    if not os.path.isdir(root):  # noqa: PTH112
        raise _missing(root)
    folder = Folder(root)
    if len(rest) == 1:  # No need to walk the whole tree for `*.sql`.
        paths = folder.walk("", [name for name in folder.listing("") if path_fits(f"/{rest[0]}", name)])
    else:
        paths = [path for path in folder.paths if path_fits("/" + "/".join(rest), path)]
    if not paths:
        raise LineageError(f"No file fits '{pattern}'.")
    return _read(folder, sorted(paths), options, unzip=pattern.suffix.lower() == ".zip")


def _read(
    store: Store,
    paths: Sequence[str],
    options: Options,
    *,
    whole: bool = False,
    named: bool = False,
    unzip: bool = False,
) -> Inputs:
    """Read some files of a store. `whole` says that they are all of it, and `named` that the user picked them."""
    config, seen_as = _config_for(store, options)
    params = {**config.params, **options.params} if config else {**options.params}
    masks = config.masks if config else ()
    jobs = []
    archives = []
    for path in paths:
        if not named and config and config.ignores(seen_as(path)):
            continue
        is_zip = path.lower().endswith(".zip")
        if is_zip and (named or unzip) and isinstance(store, Folder):
            archives.append(_zip(store, path, options))
        elif is_zip and isinstance(store, Archive):
            unit = formats.failure(path, "unreadable-file", "A zip inside a zip is not opened. Unzip the outer one.")
            archives.append(Inputs((Entry(unit, store.location(path)),), cached=True))
        elif named or formats.may_read(path.rpartition("/")[2]):
            dialect = options.dialect or (config and config.dialect_for(seen_as(path)))
            settings = Settings(_dialect(dialect) if dialect else None, params, masks)
            jobs.append(Job(path, settings, named and path.lower() not in FILE_NAMES))
    units = zip(jobs, read_all(store, jobs, options.cache, options.progress), strict=True)
    entries = [Entry(unit, store.location(job.path), seen_as(job.path)) for job, unit in units if unit]
    for path, cause in store.closed.items() if isinstance(store, Folder) and not named else ():
        if not (config and config.ignores(seen_as(path))):
            unit = formats.failure(path, "unreadable-file", f"The folder cannot be opened: {cause}.")
            entries.append(Entry(unit, store.location(path)))
    configs = (config,) if config else ()
    roots = (store.root,) if isinstance(store, Folder) else ()
    cached = options.cache.enabled and store.on_disk is not None
    covers = whole and options.config_folder in (None, *roots)
    own = Inputs(tuple(entries), configs, roots, configs if covers else (), cached=cached, progress=options.progress)
    return joined([*archives, replace(own, files=_files(store, paths if named else ()))])


def _files(store: Store, named: Sequence[str]) -> InputPaths:
    if not isinstance(store, Folder):
        return InputPaths(frozenset([str(store.on_disk)] if store.on_disk else []))
    pulled = frozenset(store.location(path) for path in store.pulled if store.exists(path))
    return InputPaths(frozenset(map(store.real, named)), pulled)


def _zip(folder: Folder, path: str, options: Options) -> Inputs:
    try:
        with opened(Path(folder.real(path))) as store:
            return _read(store, store.paths, options, whole=True)
    except Unreadable as error:
        return Inputs((Entry(formats.failure(path, error.code, str(error)), folder.location(path)),), cached=True)


def _config_for(store: Store, options: Options) -> tuple[Config | None, Callable[[str], str]]:
    """The config that steers a store's files, and how it sees their paths."""
    top = store.top if isinstance(store, Archive) else ""
    base = options.config_folder
    if base and isinstance(store, Folder) and store.root != base:
        root = store.root

        def seen_as(path: str) -> str:
            return (root / path).relative_to(base).as_posix() if (root / path).is_relative_to(base) else path

        return options.config, seen_as
    name = next((top + name for name in FILE_NAMES if store.exists(top + name)), None)
    return options.config or (_read_config(store, name) if name else None), lambda path: path.removeprefix(top)


def _read_config(store: Store, path: str) -> Config:
    store.pulled.add(path)
    try:
        return _with_known_dialects(config_from_text(decode(store.read(path)), path))
    except Unreadable as error:
        raise LineageError(f"{path}: {error}") from None


def _with_known_dialects(config: Config) -> Config:
    for rule in config.dialects:
        try:
            _dialect(rule.value)
        except LineageError as error:
            raise LineageError(f"{place(config.file, rule.line)}: {error}") from None
    return config


def _dialect(name: str) -> str:
    from lineage_widget.sql.dialects import dialect_named

    return dialect_named(name)


def _missing(path: Path) -> LineageError:
    """Say that a path does not exist, and which ones come close at the first part that is wrong."""
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), path.parent)  # noqa: PTH112
    wrong, *rest = path.relative_to(folder).parts
    try:
        names = {entry.name.lower(): entry.name for entry in sorted(folder.iterdir())}
    except OSError:
        names = {}
    close = [folder / names[name] for name in get_close_matches(wrong.lower(), names, 3)]
    close = [whole if os.path.lexists(whole := near.joinpath(*rest)) else near for near in close]
    hint = f" Closest: {', '.join(map(str, close))}." if close else ""
    if not close and str(path).lower().startswith(("select ", "create ", "insert ", "with ", "merge ", "update ")):
        hint = " For SQL text, use from_sql()."
    return LineageError(f"No file or folder '{path}'.{hint}")
