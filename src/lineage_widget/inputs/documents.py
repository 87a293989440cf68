"""Take values out of YAML and JSON that may have any shape. Where `keys` are given, the value lies under them."""

from typing import Any

from lineage_widget.inputs.json_documents import part

#: The fields of one thing that a document describes.
Entry = dict[str, Any]


def mapping(value: object, *keys: str) -> dict[Any, Any]:
    found = part(value, *keys) if keys else value
    return found if isinstance(found, dict) else {}


def listing(value: object, *keys: str) -> list[Any]:
    """A list, where one value may stand for a list of one."""
    found = part(value, *keys) if keys else value
    return list(found) if isinstance(found, list | tuple) else [] if found is None else [found]


def records(value: object, *keys: str) -> list[dict[Any, Any]]:
    """The mappings in a list, or among a mapping's values."""
    found = part(value, *keys) if keys else value
    return [item for item in (found.values() if isinstance(found, dict) else listing(found)) if isinstance(item, dict)]


def text_of(value: object, *keys: str) -> str:
    return str(found).strip() if isinstance(found := part(value, *keys), str | int | float) else ""


def texts(value: object, *keys: str) -> list[str]:
    """The names in a list. A number counts, but no text of several lines."""
    return [text for item in listing(value, *keys) if (text := text_of(item)) and text.isprintable()]


def strings(value: object, *fields: str) -> list[str]:
    """The strings in a list, or in each of these fields. Unlike `texts`, it takes any string and nothing else."""
    items = [item for field in fields for item in listing(value, field)] if fields else listing(value)
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def first_string(value: object, *fields: str) -> str | None:
    """The first of these fields that holds a string."""
    return next(iter(strings([*map(mapping(value).get, fields)])), None)
