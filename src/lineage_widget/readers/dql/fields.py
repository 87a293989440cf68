"""Take texts and properties out of a declaration's fields, which may have any shape."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Any

from lineage_widget.inputs.documents import listing, mapping

_ENCODER = json.JSONEncoder(default=str, skipkeys=True)
_MOST_PIECES = 20_000


def json_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that hold anything, as plain JSON data. YAML can also hold sets, bytes and endless aliases."""
    kept = {}
    for key, value in fields.items():
        pieces = list(islice(_ENCODER.iterencode(value), _MOST_PIECES))
        if len(pieces) < _MOST_PIECES and value not in (None, "", [], {}):
            kept[key] = json.loads("".join(pieces))
    return kept


def texts(value: object, *keys: str) -> list[str]:
    """The text or texts of a value, or of all these fields of it."""
    items = [item for key in keys for item in listing(value, key)] if keys else listing(value)
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def first_text(fields: object, *keys: str) -> str | None:
    """The first of these fields that is text."""
    return next(iter(texts([*map(mapping(fields).get, keys)])), None)
