"""The functions of pipeline expressions that are worked out, by lower-cased name."""

import json
import operator
from collections.abc import Callable
from typing import Any

from lineage_widget.inputs.json_documents import parse
from lineage_widget.languages.pipelines.values import LARGEST, as_text, hide_secrets, is_known
from lineage_widget.languages.trampoline import finish


def _choose(condition: Any, one: Any, other: Any) -> Any:
    if is_known(condition):
        return one if condition else other
    return one if one == other else condition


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
    "mul": lambda one, other: (one + 0) * (other + 0),  # Adding 0 refuses a text or list.
}
#: These take any unknown arguments.
WITH_UNKNOWNS = ("concat", "if", "coalesce", "createarray")
#: These still work on a text with placeholders in it.
ON_PARTIAL_TEXT = ("string", "json", "tolower", "toupper", "trim", "replace")
