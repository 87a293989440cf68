"""A bundle's settings: its files and one target merged, and its variables put in."""

import json
import posixpath
import re
from collections.abc import Mapping
from functools import reduce
from glob import escape
from typing import Any

from lineage_widget.inputs.file import InputFile, Unreadable, parsed_json
from lineage_widget.inputs.json_documents import part
from lineage_widget.inputs.patterns import glob_fits
from lineage_widget.model.partial_text import placeholder
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets

#: For each file that cannot be read, the cause and the line.
Faults = dict[str, tuple[str, int | None]]
_REFERENCE = re.compile(r"\$\{([\w.\[\]-]+)\}")
_JOB_REFERENCE = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
#: Lists are joined, and then entries with the same key are merged.
_KEYS = {"tasks": "task_key", "parameters": "name"}
#: A variable may refer to another, so many times over.
_ROUNDS = 11
_LONGEST, _LONGEST_NAME = 100_000, 1000
SUFFIXES = (".yml", ".yaml", ".json")


def _as_mapping(value: object, *keys: str) -> dict[str, Any]:
    value = part(value, *keys)
    return {str(key): entry for key, entry in value.items()} if isinstance(value, dict) else {}


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def fits_glob(folder: str, glob: str, path: str) -> bool:
    """Whether a path of the input fits a glob that starts at `folder`."""
    return glob_fits(posixpath.normpath(posixpath.join(escape(folder), glob)).lstrip("/"), path)


def _merge(base: Any, over: Any, key: str = "") -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {name: _merge(base.get(name), value, name) for name, value in over.items()}
    if not (isinstance(base, list) and isinstance(over, list)):
        return base if over is None else over
    entries: dict[object, Any] = {}
    for position, entry in enumerate(base + over):
        name = _as_mapping(entry).get(_KEYS.get(key, ""))
        own = name if isinstance(name, str) else position
        entries[own] = _merge(entries.get(own), entry)
    return list(entries.values())


def bundle_documents(file: InputFile, root: str, paths: list[str], faults: Faults) -> dict[str, dict[str, Any]]:
    """A bundle's top file and those that it includes, by path."""
    folder, documents = posixpath.dirname(root), {root: _as_mapping(load_document(file, root, faults))}
    globs = [glob.replace("\\", "/") for glob in _as_list(documents[root].get("include")) if isinstance(glob, str)]
    for path in paths:
        if path.lower().endswith(SUFFIXES) and any(fits_glob(folder, glob, path) for glob in globs):
            documents[path] = _as_mapping(load_document(file, path, faults))
    return documents


class Bundle:
    def __init__(self, folder: str, documents: dict[str, dict[str, Any]], params: dict[str, Any]) -> None:
        self.folder, self._params = folder, params
        whole = reduce(_merge, documents.values())
        section = "targets" if "targets" in whole else "environments"  # The older name.
        targets = _as_mapping(whole, section)
        defaults = (name for name in targets if _as_mapping(targets, name).get("default"))
        name = str(params.get("bundle.target") or next(defaults, next(iter(targets), "")))
        target = _as_mapping(targets, name)
        #: The file that first defines each job and pipeline.
        self.homes: dict[tuple[str, str], str] = {}
        #: The same for resources of any other kind.
        self.other_homes: dict[tuple[str, str], str] = {}
        for path, document in documents.items():
            for holder in (document, _as_mapping(document, section, name)):
                for kind in _as_mapping(holder, "resources"):
                    homes = self.homes if kind in ("jobs", "pipelines") else self.other_homes
                    for key in _as_mapping(holder, "resources", kind):
                        homes.setdefault((kind, key), path)
        variables = {key: _as_mapping(entry).get("default") for key, entry in _as_mapping(whole, "variables").items()}
        for key, entry in _as_mapping(target, "variables").items():
            is_full = isinstance(entry, dict) and entry.keys() <= {"default", "lookup", "type", "description"}
            variables[key] = entry.get("default") if is_full else entry
        self.resources = _merge(_as_mapping(whole, "resources"), _as_mapping(target, "resources"))
        bundle = _merge(_as_mapping(whole, "bundle"), _as_mapping(target, "bundle"))
        bundle |= {"target": name, "environment": name} if name else {}
        workspace = {"file_path": f"/{self.folder}", "root_path": "/"}
        self._values = {"var": variables, "bundle": bundle, "resources": self.resources, "workspace": workspace}

    def mapping(self, value: object, *keys: str) -> dict[str, Any]:
        """The mapping under these keys, where any level may be a complex variable."""
        for key in keys:
            value = _as_mapping(self._resolve(value)).get(key)
        return _as_mapping(self._resolve(value))

    def entries(self, value: object) -> list[Any]:
        return _as_list(self._resolve(value))

    def _resolve(self, value: Any) -> Any:
        """The list or mapping that a complex variable stands for. Anything else stays as it is."""
        for _ in range(_ROUNDS):
            found = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
            if not found or (known := self._look_up(found[1])) is None:
                break
            value = known
        return value

    def text(self, value: object, given: Mapping[str, Any] | None = None) -> str:
        """With `${var.x}` and `{{job.parameters.x}}` put in. What stays unknown becomes `${x}`."""

        def variable(found: re.Match[str]) -> str:
            known = self._look_up(found[1])
            return placeholder(found[1].removeprefix("var.")) if known is None else _as_text(known)

        def reference(found: re.Match[str]) -> str:
            return _as_text((given or {}).get(found[1], placeholder(found[1].rpartition(".")[2])))

        text = _as_text(value)
        for _ in range(_ROUNDS):
            before, text = text, _REFERENCE.sub(variable, text, count=100)[:_LONGEST]
            if text == before:
                break
        return _JOB_REFERENCE.sub(reference, text, count=100)[:_LONGEST]

    def long_text(self, text: str) -> str:
        """With only the bundle's variables put in, however many there are."""
        values = {reference: self.text("${" + reference + "}") for reference in set(_REFERENCE.findall(text))}
        return _REFERENCE.sub(lambda found: values[found[1]][:_LONGEST_NAME], text)

    def _look_up(self, reference: str) -> Any:
        reference = re.sub(r"^variables\.([\w-]+)\.value", r"var.\1", reference)
        if holds_secrets(reference):  # It would reach other files' runs under any name.
            return HIDDEN
        for key in (reference.lower(), reference.lower().removeprefix("var.")):
            if key in self._params:
                return self._params[key]
        value: Any = self._values
        for step in re.findall(r"[\w-]+", reference):
            is_index = isinstance(value, list) and step.isdecimal() and len(step) < 9 and int(step) < len(value)
            value = value[int(step)] if is_index else value.get(step) if isinstance(value, dict) else None
        return value


def _as_text(value: object) -> str:
    if isinstance(value, dict | list | bool):
        return json.dumps(value, default=str, skipkeys=True)
    return "" if value is None else str(value)


def load_document(file: InputFile, path: str, faults: Faults) -> object:
    from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document

    try:
        text = file.other(path) or ""
        return parsed_json(text) if path.lower().endswith(".json") else yaml_document(text)
    except (InvalidYaml, Unreadable) as error:
        faults[path] = str(error).rstrip("."), error.line
    return {}
