"""A project's `conf` folder: its catalog and parameters. Credentials are never opened."""

import posixpath
import re
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from lineage_widget.languages.python.contents import MOST_NESTING, is_small
from lineage_widget.languages.python.values import Unknown, Value
from lineage_widget.libraries.core.session import Session
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.spans import SourceSpan

#: Those that a plain `kedro run` reads, of which the later wins.
_ENVIRONMENTS = ("base", "local")
_REFERENCE = re.compile(r"\$\{([^${}]+)\}")
_FIELD = re.compile(r"\{(\w+)\}")
_MISSING = Unknown()
_MOST_FIELDS = 4
_LONGEST_NAME = 200


class Configuration:
    def __init__(self, session: Session, beside: str) -> None:
        self.session = session
        found = session.host.project.paths("**/conf/base/**")
        roots = {path.rpartition("conf/base/")[0] for path in found}
        above = (f"{folder}/".removeprefix("./") for folder in PurePosixPath(beside).parents)
        #: The project's folder, as a prefix. None where the input has none around the code.
        self.root = next((folder for folder in above if folder in roots), None)

    def _read(self, kind: str) -> dict[Any, Value]:
        """A file belongs to a kind if its name, or that of a folder above it, starts so."""
        session, merged = self.session, dict[Any, Value]()
        for environment in _ENVIRONMENTS if self.root is not None else ():
            folder = f"{self.root}conf/{environment}/"
            for path in session.host.project.paths(f"**/conf/{environment}/**"):
                names = path.removeprefix(folder).split("/") if path.startswith(folder) else []
                is_meant = any(name.startswith(kind) for name in names) or (
                    kind == "globals" and kind in "".join(names)
                )
                if is_meant and path.endswith((".yml", ".yaml", ".json")):
                    merged |= self._parse(path)
        return merged

    def _parse(self, path: str) -> dict[Any, Value]:
        text = self.session.host.project.text(path)
        document = Unknown() if text is None else self.session.call_library("yaml.safe_load", text)
        if isinstance(document, dict) and is_small(document):
            return document
        if document is not None:
            message = "This is no YAML mapping that can be read, so what it tells Kedro is missing."
            at, unread = SourceSpan(1, file=path), Unread.of(text or "")
            self.session.builder.warn("invalid-yaml", message, at, path, extent=Extent(), unread=unread)
        return {}

    @cached_property
    def _globals(self) -> dict[Any, Value]:
        return self._read("globals")

    @cached_property
    def _entries(self) -> dict[Any, Value]:
        return self._read("catalog")

    @cached_property
    def _parameters(self) -> dict[Any, Value]:
        return self._read("parameters")

    def parameter(self, name: str) -> Value:
        """`params:model.features`, or `parameters` for all. The user's own `params` win."""
        path = name.removeprefix("params:")
        found = self._parameters if name == "parameters" else _at(self._parameters, path)
        if found is _MISSING or path.lower() in self.session.texts.params:
            return self.session.host.parameter(path)
        return self._filled(found, self._parameters, {})

    def entry(self, name: str) -> dict[Any, Value] | None:
        """A dataset's own entry, or else that of the most specific factory which fits its name."""
        found, fields = self._entries.get(name), dict[str, str]()
        patterns = [key for key in self._entries if isinstance(key, str) and 0 < key.count("{") <= _MOST_FIELDS]
        for pattern in sorted(patterns, key=_specificity) if found is None and len(name) < _LONGEST_NAME else ():
            pieces = _FIELD.split(pattern)
            if fits := re.fullmatch("(.+?)".join(map(re.escape, pieces[::2])), name):
                found, fields = self._entries[pattern], dict(zip(pieces[1::2], fits.groups(), strict=True))
                break
        filled = self._filled(found, self._entries, fields)
        return filled if isinstance(filled, dict) else None

    def path(self, given: Value) -> str:
        """A relative path starts in the project's folder."""
        text = self.session.texts.of(given)
        return text if re.match(r"[/~$]|\w+:", text) else posixpath.normpath((self.root or "") + text)

    def _filled(self, value: Value, document: dict[Any, Value], fields: dict[str, str], depth: int = 0) -> Value:
        """With OmegaConf's `${...}` and a factory's `{...}` put in."""
        self.session.limits.spend()
        if depth > MOST_NESTING // 4:
            return Unknown()

        def fill(inner: Value) -> Value:
            return self._filled(inner, document, fields, depth + 1)

        def look_up(reference: str) -> Value:
            resolver, argument = reference.strip().split(":", 1) if ":" in reference else ("", reference)
            key, _, default = (part.strip(" '\"") for part in argument.partition(","))
            if resolver in ("runtime_params", "oc.env"):
                return self.session.host.parameter(key, default or None)
            sources = {"": (document, self._globals), "globals": (self._globals,)}.get(resolver, ())
            found = next((own for source in sources if (own := _at(source, key)) is not _MISSING), _MISSING)
            return fill(found) if found is not _MISSING else default or self.session.host.parameter(key or resolver)

        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(fill, value)]
        if not isinstance(value, str):
            return value
        text = re.sub(rf"(?<!\$){_FIELD.pattern}", lambda found: fields.get(found[1], found[0]), value)
        if whole := _REFERENCE.fullmatch(text):
            return look_up(whole[1])
        return _REFERENCE.sub(lambda found: self.session.texts.of(look_up(found[1])), text)


def _at(document: Value, path: str) -> Value:
    """A key may itself hold dots."""
    if not isinstance(document, dict):
        return _MISSING
    if path in document:
        return document[path]
    starts = (path[:at] for at, character in enumerate(path) if character == "." and path[:at] in document)
    found = (_at(document[start], path[len(start) + 1 :]) for start in starts)
    return next((own for own in found if own is not _MISSING), _MISSING)


def _specificity(pattern: str) -> tuple[int, int, str]:
    return -len(_FIELD.sub("", pattern)), -pattern.count("{"), pattern
