"""Answers cut to a size that a language model can take in. Each cut is reported."""

import json
from typing import Any, Final

ROWS: Final = 50
MAX_ROWS: Final = 500
MAX_CHARACTERS: Final = 40_000
_TEXT: Final = 600
_DEEPEST: Final = 12


def limit_size(data: Any, rows: int) -> tuple[Any, list[str]]:
    """The data with at most `rows` items in any list, or fewer if that is too long, and a line for each cut."""
    while True:
        cuts: dict[str, str] = {}
        short = _cut(data, rows, "", cuts)
        if rows <= 1 or len(compact(short)) <= MAX_CHARACTERS:
            return short, list(cuts.values())
        rows = rows * 2 // 3


def compact(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=str)


def _cut(value: Any, rows: int, path: str, cuts: dict[str, str], depth: int = 0) -> Any:
    if isinstance(value, dict | list) and depth > _DEEPEST:
        value = compact(value)
    if isinstance(value, dict):
        # A record has a few dozen fields at most; a user's properties may have any number.
        items = list(value.items())
        if len(items) > max(rows, 30):
            cuts.setdefault(path, f"{path} is cut to {max(rows, 30):,} of {len(items):,} keys.")
        return {
            key: _cut(item, rows, f"{path}.{key}".lstrip("."), cuts, depth + 1) for key, item in items[: max(rows, 30)]
        }
    if isinstance(value, list):
        if len(value) > rows:
            cuts.setdefault(path, f"{path} is cut to the first {rows:,} of {len(value):,}.")
        return [_cut(item, rows, f"{path}[]", cuts, depth + 1) for item in value[:rows]]
    if isinstance(value, str) and len(value) > _TEXT:
        cuts.setdefault(path, f"{path} is cut to {_TEXT} characters.")
        return value[: _TEXT - 1] + "…"
    return value if isinstance(value, str | int | float | None) else str(value)
