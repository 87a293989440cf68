"""The values of pipeline expressions: those of JSON, and `Unknown`. With them, the functions that are worked out."""

import json
import operator
import re
from collections.abc import Callable
from typing import Any

from lineage_widget.inputs.json_documents import parse
from lineage_widget.languages.trampoline import Task, finish, gather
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
        return (yield gather(map(hide_secrets, value)))
    if not isinstance(value, dict):
        return value
    hidden = {key: Unknown(HIDDEN) for key in value if holds_secrets(key) and isinstance(value[key], str | list)}
    return dict(zip(value, (yield gather(map(hide_secrets, value.values()))), strict=True)) | hidden


def _choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    if is_known(condition):
        return if_true if condition else if_false
    return if_true if if_true == if_false else condition


def _replace(text: str, old: str, new: Any) -> str:
    if text.count(old) * len(as_text(new)) > LARGEST:
        raise ValueError
    return text.replace(old, as_text(new))


def _join(values: list[Any], separator: str) -> str:
    if len(values) * len(separator) > LARGEST:
        raise ValueError
    return separator.join(map(as_text, values))


def _union(*groups: Any) -> Any:
    """Of arrays, each item once. Of objects, the last property of each name."""
    if all(isinstance(group, dict) for group in groups):
        return {key: value for group in groups for key, value in group.items()}
    return list({json.dumps(value): value for group in groups for value in group}.values())


def _intersection(first: list[Any], *others: list[Any]) -> list[Any]:
    shared = set.intersection(*({*map(json.dumps, group)} for group in (first, *others)))
    return [value for value in _union(first) if json.dumps(value) in shared]


#: By lower-cased name.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "concat": lambda *parts: "".join(map(as_text, parts)),
    "if": _choose,
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
    "createarray": lambda *values: list(values),
    "array": lambda value: value if isinstance(value, list) else [value],
    "string": as_text,
    "json": lambda text: finish(hide_secrets(parse(text))) if isinstance(text, str) else text,
    "int": int,
    "bool": lambda value: str(value).lower() not in ("false", "0"),
    "tolower": str.lower,
    "toupper": str.upper,
    "trim": str.strip,
    "replace": _replace,
    "split": str.split,
    "substring": lambda text, start, length=LARGEST: text[start : start + length],
    "indexof": lambda text, part: text.lower().find(part.lower()),
    "lastindexof": lambda text, part: text.lower().rfind(part.lower()),
    "startswith": lambda text, part: text.lower().startswith(part.lower()),
    "endswith": lambda text, part: text.lower().endswith(part.lower()),
    "join": _join,
    "first": lambda values: values[0],
    "last": lambda values: values[-1],
    "take": lambda values, count: values[:count],
    "skip": lambda values, count: values[count:],
    "union": _union,
    "intersection": _intersection,
    "length": len,
    "empty": operator.not_,
    "contains": operator.contains,
    "range": lambda start, count: list(range(start, start + min(count, 100_000))),
    "equals": operator.eq,
    "greater": operator.gt,
    "greaterorequals": operator.ge,
    "less": operator.lt,
    "lessorequals": operator.le,
    "not": operator.not_,
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
    "add": operator.add,
    "sub": operator.sub,
    "mul": lambda left, right: (left + 0) * (right + 0),  # Adding 0 refuses a text or list.
}
