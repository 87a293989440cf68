"""Jobs and pipelines outside a bundle, as the API takes and gives them and the UI exports them, in JSON or YAML."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lineage_widget.inputs.file import InputFile, Unreadable, decode
from lineage_widget.inputs.text import whole_characters
from lineage_widget.platforms.databricks.settings import SUFFIXES, Faults, load_document

_SIGN = re.compile(
    r"""(?<!\\)["' ](?:task_key|(?:notebook|spark_\w+)_task|ingestion_definition)["']?\s*:"""
    r"""|libraries["']?\s*:\s*(?:\[\s*\{|-)\s*["']?(?:notebook|file|glob)["']?\s*:"""
)
_WORDS = ("task", "libraries", "ingestion")
_SINGLE_TASKS = ("notebook_task", "spark_python_task", "spark_jar_task", "spark_submit_task", "python_wheel_task")
_DEEPEST = 6


def exported_files(file: InputFile) -> list[str]:
    """The files that seem to hold a job or a pipeline. Use it through `InputFile.shared`."""
    found = []
    for path in file.matching("*"):
        with suppress(Unreadable):
            if path.lower().endswith(SUFFIXES):
                start = decode(whole_characters(file.other_start(path)))
                found += [path] if any(word in start for word in _WORDS) and _SIGN.search(start) else []
    return found


def as_resources(file: InputFile, paths: list[str], faults: Faults) -> dict[str, dict[str, Any]]:
    """Each file as a bundle would have it. The `id` of a job or pipeline is among its settings."""
    documents: dict[str, dict[str, Any]] = {}
    taken: set[tuple[str, str]] = set()
    for path in paths:
        resources: dict[str, dict[str, Any]] = {}
        for kind, key, settings in _definitions(load_document(file, path, faults), "", None, 0):
            stem = posixpath.splitext(posixpath.basename(path))[0]
            name = settings.get("name") or settings.get("run_name") or key or stem
            key = key or str(name)
            key = f"{key}-{len(taken)}" if (kind, key) in taken else key
            taken.add((kind, key))
            resources.setdefault(kind, {})[key] = settings | {"name": name}
        documents[path] = {"resources": resources}
    return documents


def _definitions(value: object, key: str, known_id: object, depth: int) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """They may lie under `settings`, `new_settings`, `spec`, `jobs`, `workflows` or `resources`."""
    if depth > _DEEPEST:
        return
    if isinstance(value, list):
        for entry in value:
            yield from _definitions(entry, "", None, depth + 1)
    if not isinstance(value, dict):
        return
    known_id = value.get("job_id") or value.get("pipeline_id") or value.get("id") or known_id
    if _lists(value, "tasks", "task_key"):
        yield "jobs", key, value | {"id": known_id}
    elif value.keys() & {*_SINGLE_TASKS}:  # Version 2.0 of the API has one task to a job.
        yield "jobs", key, value | {"id": known_id, "tasks": [value]}
    elif _lists(value, "libraries", "notebook", "file", "glob") or "ingestion_definition" in value:
        yield "pipelines", key, value | {"id": known_id}
    else:
        for name, entry in value.items():
            is_keyed = key in ("jobs", "pipelines") or name in ("jobs", "pipelines")
            yield from _definitions(entry, str(name) if is_keyed else "", known_id, depth + 1)


def _lists(holder: dict[Any, Any], key: str, *fields: str) -> bool:
    entries = holder.get(key)
    return isinstance(entries, list) and any(isinstance(one, dict) and one.keys() & {*fields} for one in entries)
