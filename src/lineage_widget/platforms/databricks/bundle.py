"""Databricks bundles: which code each job and pipeline runs, and with what catalog, schema and parameters."""

import json
import posixpath
import re
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from lineage_widget.inputs.file import InputFile, lacks_suffix
from lineage_widget.inputs.stores import folder_of
from lineage_widget.model.partial_text import is_partial
from lineage_widget.platforms.databricks.exports import as_resources, exported_files
from lineage_widget.platforms.databricks.resources import Copy, Resource, ingested_tables, resources_of
from lineage_widget.platforms.databricks.settings import Bundle, Faults, bundle_documents, fits_glob
from lineage_widget.platforms.databricks.unread_parts import (
    UnreadPart,
    started_resource,
    unread_resources,
    unread_tasks,
)
from lineage_widget.platforms.platform import Launch, text_at

_ROOTS = ("databricks.yml", "databricks.yaml", "bundle.yml", "bundle.yaml")
_CODE = (".py", ".ipynb", ".sql", ".scala")
_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
#: The most inputs of a `for_each_task` that are followed. It is more than a notebook is ever read for.
_MOST_INPUTS = 1000
_LONGEST_ENDING = 12


class Job(NamedTuple):
    """A job or a pipeline."""

    name: str
    #: The YAML file that defines it, and its key there.
    file: str
    key: str
    description: str
    code: list[tuple[str, Launch]]
    #: The names of the jobs and pipelines that it starts.
    starts: list[str]
    #: Paths that lead to no file.
    missing: list[str]
    #: The tables that a managed connector copies.
    copies: list[Copy]
    unread: list[UnreadPart]


class Bundles(NamedTuple):
    jobs: list[Job]
    faults: Faults
    launches: dict[str, list[Launch]]
    #: The resources that are not read, each with its file.
    unread: list[tuple[str, UnreadPart]]
    resources: list[Resource]


def bundles_of(file: InputFile) -> Bundles:
    return file.shared(_read_bundles, with_params=True)


def is_in_bundle(file: InputFile) -> bool:
    return any(file.nearest(name) for name in _ROOTS)


def has_jobs(file: InputFile) -> bool:
    """Whether any job or pipeline may run the file. It is cheap, since most inputs have none."""
    return is_in_bundle(file) or bool(file.shared(exported_files))


def is_root(file: InputFile, path: str) -> bool:
    """Other tools have a `bundle.yml` too."""
    name = posixpath.basename(path).lower()
    if name in _ROOTS and name.startswith("bundle"):
        return bool(re.search(r"^bundle:", text_at(file, path), re.MULTILINE))
    return name in _ROOTS


def _read_bundles(file: InputFile) -> Bundles:
    params = {key.lower(): value for key, value in file.settings.params.items()}
    found, paths = Bundles([], {}, {}, [], []), file.matching("*")
    bundles = {root: bundle_documents(file, root, paths, found.faults) for root in paths if is_root(file, root)}
    tops = tuple(map(folder_of, bundles))
    taken = {path for documents in bundles.values() for path in documents}
    # YAML that a bundle does not include has been left out on purpose.
    loose = [path for path in file.shared(exported_files) if path not in taken]
    if loose := [path for path in loose if path.lower().endswith(".json") or not path.startswith(tops)]:
        bundles[""] = as_resources(file, loose, found.faults)
    for root, documents in bundles.items():
        bundle = Bundle(posixpath.dirname(root), documents, params)
        found.jobs.extend(_Jobs(file, bundle, paths).jobs())
        found.resources.extend(resources := list(resources_of(bundle, paths)))
        found.unread.extend(unread_resources(bundle, paths, resources))
    for job in found.jobs:
        for path, launch in job.code:
            found.launches.setdefault(path, []).append(launch)
    return found


def _is_bare_notebook(file: InputFile, path: str) -> bool:
    return lacks_suffix(posixpath.basename(path)) and "notebook source" in text_at(file, path)[:200]


class _Jobs:
    def __init__(self, file: InputFile, bundle: Bundle, paths: list[str]) -> None:
        self.file, self.bundle = file, bundle
        self.text, self.mapping, self.entries = bundle.text, bundle.mapping, bundle.entries
        self.code = [path for path in paths if path.lower().endswith(_CODE) or _is_bare_notebook(file, path)]
        #: Each start of one job by another: the other's key, and the parameters that it is given.
        self._started: list[tuple[str, dict[str, str]]] = []
        self._found: dict[tuple[str, str], list[str]] = {}

    def _name(self, kind: str, key: str) -> str:
        name = self.text(self.mapping(self.bundle.resources, kind, key).get("name"))
        return name if name and not is_partial(name) else key

    def jobs(self) -> list[Job]:
        jobs = {}
        for (kind, key), home in self.bundle.homes.items():
            settings = self.mapping(self.bundle.resources, kind, key)
            description = self.text(settings.get("description"))
            job = jobs[kind, key] = Job(self._name(kind, key), home, key, description, [], [], [], [], [])
            if kind == "pipelines":
                self._read_pipeline(job, settings)
            else:
                self._read_job(job, {})
        # A job that others start with parameters runs in those ways, and with its defaults if it also starts itself.
        started, self._started = self._started, []
        for key in dict.fromkeys(key for key, _ in started):
            if not self.mapping(self.bundle.resources, "jobs", key).keys() & {"schedule", "trigger", "continuous"}:
                jobs["jobs", key].code.clear()
        for key, parameters in started[:_MOST_INPUTS]:
            self._read_job(jobs["jobs", key], parameters)
        return list(jobs.values())

    def _read_job(self, job: Job, given: dict[str, str]) -> None:
        settings = self.mapping(self.bundle.resources, "jobs", job.key)
        entries = map(self.mapping, self.entries(settings.get("parameters")))
        parameters = {self.text(entry.get("name")): self.text(entry.get("default")) for entry in entries} | given
        for task in map(self.mapping, self.entries(settings.get("tasks"))):
            if task.get("disabled") is not True:
                self._read_task(job, task, parameters)

    def _read_pipeline(self, job: Job, settings: dict[str, Any]) -> None:
        given = self.mapping(settings, "configuration") | self.mapping(settings, "parameters")
        arguments = {key: self.text(value) for key, value in given.items()}
        schema = settings.get("schema") or settings.get("target")
        launch = Launch(arguments, self.text(settings.get("catalog")), self.text(schema))
        for library in self.entries(settings.get("libraries")):
            for kind, key in (("notebook", "path"), ("file", "path"), ("glob", "include")):
                self._add_code(job, self.mapping(library, kind).get(key), launch)
        job.copies.extend(ingested_tables(self.bundle, self.mapping(settings, "ingestion_definition"), launch))

    def _read_task(self, job: Job, task: dict[str, Any], parameters: dict[str, str]) -> None:
        given: dict[str, Any] = {f"job.parameters.{key}": value for key, value in parameters.items()}
        inputs: list[Any] = [None]
        if each := self.mapping(task, "for_each_task"):
            task = self.mapping(each, "task")
            with suppress(ValueError, RecursionError):
                inputs = self.entries(json.loads(self.text(each.get("inputs"), given))) or inputs
        for entry in inputs[:_MOST_INPUTS]:
            fields = {f"input.{key}": value for key, value in self.mapping(entry).items()}
            whole = {} if entry is None else {"input": entry if isinstance(entry, str) else json.dumps(entry)}
            self._read_code(job, task, parameters, given | fields | whole)
            job.unread.extend(unread_tasks(self.bundle, task, given | fields | whole))
            for kind in task:
                if found := started_resource(self.bundle, task, kind):
                    job.starts.append(self._name(*found))
                    passed = self.mapping(task, kind, "job_parameters").items()
                    if found[0] == "jobs":
                        values = {name: self.text(value, given | fields | whole) for name, value in passed}
                        self._started.append((found[1], values))

    def _read_code(self, job: Job, task: dict[str, Any], parameters: dict[str, str], given: dict[str, Any]) -> None:
        kinds = ("notebook", "spark_python", "python_wheel", "sql")
        notebook, script, wheel, sql = (self.mapping(task, f"{kind}_task") for kind in kinds)
        own = self.mapping(notebook, "base_parameters") | self.mapping(sql, "parameters")
        named = [f"--{key}={self.text(value)}" for key, value in self.mapping(wheel, "named_parameters").items()]
        words: list[str] = []
        for word in (*self.entries((script or wheel).get("parameters")), *named):
            words += re.sub(r"^(--[\w-]+)=", "\\1\0", self.text(word, given)).split("\0")
        flags = {flag[2:].replace("-", "_"): value for flag, value in pairwise(words) if flag.startswith("--")}
        arguments: dict[str, Any] = {key: self.text(value, given) for key, value in own.items()} | flags | parameters
        arguments = {key: value for key, value in arguments.items() if value != ""}
        path = notebook.get("notebook_path") or script.get("python_file") or self.mapping(sql, "file").get("path")
        launch = Launch(arguments | ({"sys.argv": words} if words else {}))
        if wheel:
            self._add_entry_point(
                job, self.text(wheel.get("package_name")), self.text(wheel.get("entry_point")), launch
            )
        self._add_code(job, path, launch)

    def _add_entry_point(self, job: Job, package: str, entry_point: str, launch: Launch) -> None:
        """The project's packaging says which function it is: `load = "shop.load:main"`. Else the package has it."""
        stated = re.compile(rf"(?<![\w-]){re.escape(entry_point)}[\"']?\s*=\s*[\"']?([\w.]+) ?: ?([\w.]+)")
        own = [code for code in self.code if code.startswith(self.bundle.folder)]
        texts = (text_at(self.file, posixpath.join(self.bundle.folder, name)) for name in _PACKAGING)
        named = [(found[1], found[2]) for found in map(stated.search, texts) if found]
        for module, function in named or [(package.replace("-", "_"), entry_point)]:
            endings = tuple(f"/{module.replace('.', '/')}{end}".lower() for end in (".py", "/__init__.py"))
            paths = [code for code in own if f"/{code}".lower().endswith(endings)]
            if paths := [
                path for path in paths if named or re.search(rf"\b{re.escape(function)}\b", text_at(self.file, path))
            ]:
                job.code.append((min(paths, key=len), launch._replace(entry_point=function)))
                return
        job.missing.append(entry_point)

    def _add_code(self, job: Job, written: object, launch: Launch) -> None:
        if written:
            key = posixpath.dirname(job.file), self.text(written).replace("\\", "/")
            if key not in self._found:
                self._found[key] = self._find_files(*key)
            job.code.extend((code, launch) for code in self._found[key])
            job.missing.extend([] if self._found[key] else key[1:])

    def _find_files(self, beside: str, path: str) -> list[str]:
        for folder in (beside, self.bundle.folder, ""):
            if "*" in path:
                found = [code for code in self.code if fits_glob(folder, path, code)]
            else:
                wanted = posixpath.normpath(posixpath.join(folder, path)).lstrip("/").lower()
                found = [code for code in self.code if _is_at(code.lower(), wanted)]
            if found:
                return found
        return self._find_by_ending(path.lower().split("/")) if path.startswith(("/", "$", "dbfs:")) else []

    def _find_by_ending(self, parts: list[str]) -> list[str]:
        """A path in the workspace ends as the repository's does. The longest ending counts, if it means one place."""
        for start in range(max(len(parts) - _LONGEST_ENDING, 0), len(parts)):
            ending = "/".join(parts[start:])
            if "*" in parts[start]:
                break
            if "*" in ending:
                found = [code for code in self.code if fits_glob("", f"**/{ending}", code)]
            else:
                found = [code for code in self.code if _ends_with(code.lower(), ending)]
            if found:
                whole = [code for code in found if _is_at(code.lower(), ending)]
                homes = {f"/{code}".lower().partition(f"/{parts[start]}")[0] for code in found}
                return whole[:1] or (found if len(homes) == 1 else [])
        return []


def _ends_with(path: str, ending: str) -> bool:
    return any(f"/{own}".endswith(f"/{ending}") for own in (path, posixpath.splitext(path)[0]))


def _is_at(path: str, wanted: str) -> bool:
    """A task may leave out a notebook's suffix, and a pipeline may name a whole folder."""
    return wanted in (path, posixpath.splitext(path)[0]) or path.startswith(wanted + "/")
