"""The values of pipeline expressions: those of JSON, and `Unknown`."""

import json
import re
from typing import Any

from lineage_widget.languages.trampoline import Task
from lineage_widget.model.partial_text import is_partial, placeholder
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets

#: A value of a greater size, or a longer text, counts as unknown.
LARGEST = 1_000_000
_MOST_LEVELS = 100


class Unknown(str):
    """A value that only a run gives. As text it is a placeholder around `name`, the key that settles it in `params`."""

    name: str

    def __new__(cls, name: str) -> "Unknown":
        made = super().__new__(cls, name if name == HIDDEN else placeholder(name))
        made.name = name
        return made

    @classmethod
    def named(cls, text: str) -> "Unknown":
        """With a key that can be typed: `Get_tables` for `Get tables`."""
        return cls(re.sub(r"[^\w.]+", "_", text)[:200])


def is_known(value: Any) -> bool:
    return not isinstance(value, Unknown) and not is_partial(value)


def as_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return "" if value is None else str(value)


def measure(value: Any) -> tuple[int, int]:
    """The number of its parts, and its size as text with each repeated part in full. Counting ends past `LARGEST`."""
    level, parts, size = [value], 0, 0
    for _ in range(_MOST_LEVELS):
        inner: list[Any] = []
        parts += len(level)
        for part in level:
            size += len(part) if isinstance(part, str) else 5
            if isinstance(part, list | dict):
                size += len(part)
                inner += [*part, *part.values()] if isinstance(part, dict) else part
            if size > LARGEST:
                return parts, size
        if not (level := inner):
            return parts, size
    return parts, LARGEST + 1


def hide_secrets(value: Any) -> Task[Any]:
    """A copy of nested lists and objects, with each credential in them hidden."""
    if isinstance(value, list):
        items = []
        for item in value:
            items.append((yield hide_secrets(item)))
        return items
    if not isinstance(value, dict):
        return value
    fields = {}
    for key, item in value.items():
        is_secret = holds_secrets(key) and isinstance(item, str | list)
        fields[key] = Unknown(HIDDEN) if is_secret else (yield hide_secrets(item))
    return fields
