"""Which parts of a SQL file are models or templates."""

import posixpath
import re
from typing import NamedTuple

from lineage_widget.model.names import table_id

# Stricter than Jinja itself, since SQL has `'{{1,2},{3,4}}'` and `LIKE '{%'`.
_JINJA = re.compile(
    r"\{\{-?\s*[^\W\d]\w*\s*(?:[.(|\[~]|-?\}\})"
    r"|\{%[-+]?\s*(?:if|for|set|macro|do|call|raw|snapshot)\b|\{#[^#]*#\}"
)
_MARKER = re.compile(
    r"/\*.*?(?:\*/|\Z)|^[^\S\n]*--[^\S\n]*(?:model[^\S\n]*:[^\S\n]*(?P<model>\S+)"
    r"|file[^\S\n]*:[^\S\n]*(?P<file>[^\n]+\.sql))"
    r"[^\S\n]*$|--[^\n]*|'[^'\n]*'",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_HINT = re.compile(r"--\s*(?:model|file)\s*:", re.IGNORECASE)
_SNAPSHOT = re.compile(r"\{%[-+]?\s*snapshot\s+(\w+)\s*[-+]?%\}(.*?)\{%[-+]?\s*endsnapshot\s*[-+]?%\}", re.DOTALL)


class Template(NamedTuple):
    """A file, or a section of one."""

    text: str
    #: The file's line on which the text starts.
    line: int = 1
    #: The table that its SELECT makes.
    model: str | None = None
    #: It is that model whatever it holds. Otherwise it is one only if it is a query.
    certain: bool = False
    #: The path that a `-- file:` line gives it.
    path: str | None = None
    is_snapshot: bool = False


def sections(text: str, name: str | None, *, is_model: bool, pasted: bool) -> list[Template]:
    """The templates in a file, of which plain SQL has none. `name` is the model that the file's own name suggests."""
    if "endsnapshot" in text and (snapshots := list(_SNAPSHOT.finditer(text))):
        return [
            Template(match[2], text.count("\n", 0, match.start(2)) + 1, match[1].lower(), True, is_snapshot=True)
            for match in snapshots
        ]
    if is_model:
        return [Template(text, 1, name, True)]
    markers = [match for match in _MARKER.finditer(text) if match.lastgroup] if _HINT.search(text) else []
    if len(markers) == 1 and markers[0]["file"] and not pasted:  # A header comment, as many scripts have.
        markers = []
    if not markers:
        return [Template(text, 1, name)] if _JINJA.search(text) else []
    templates = [Template(text[: markers[0].start()])]
    line = templates[0].text.count("\n") + 1
    for marker, end in zip(markers, [*(match.start() for match in markers[1:]), len(text)], strict=True):
        body = text[marker.start() : end]
        path = marker["file"] and marker["file"].replace("\\", "/")
        model = table_id(marker["model"] or posixpath.basename(path)).removesuffix(".sql")
        templates.append(Template(body, line, model, path=path))
        line += body.count("\n")
    return [template for template in templates if template.text.strip()]
