"""The expression language of pipelines: `@concat(item().schema, '.', item().table)` and `text @{...} text`."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from lineage_widget.inputs.file import Unreadable
from lineage_widget.inputs.json_documents import MOST_NESTING, parse
from lineage_widget.languages.python.values import is_small
from lineage_widget.languages.trampoline import Task, finish
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets

_TOKEN = re.compile(r"\s*(?:(?P<text>'[^']*(?:''[^']*)*')|(?P<number>-?\d+(?:\.\d+)?)|(?P<word>[^\W\d][\w-]*)|(\S))")
_CONSTANTS = {"true": True, "false": False, "null": None}
#: They only lead from an activity to its rows, so `params` can give those under the activity's name.
_WRAPPERS = ("output", "firstrow", "value", "resultsets", "rows", "childitems")
#: A longer text counts as unknown.
_LONGEST = 1 << 20


class Unknown(str):
    """A value that only a run gives. As text it is a placeholder around `name`, the key that settles it in `params`."""

    name: str

    def __new__(cls, name: str) -> "Unknown":
        made = super().__new__(cls, name if name == HIDDEN else f"${{{name}}}")
        made.name = name
        return made


class _Malformed(Exception):
    pass


@dataclass
class Environment:
    """What expressions can see. The keys of `params` are in lower case."""

    params: Mapping[str, Any]
    pipeline: dict[str, Any]
    variables: dict[str, Any] = field(default_factory=dict)
    outputs: dict[str, Any] = field(default_factory=dict)
    item: Any = field(default_factory=lambda: Unknown("item"))

    def unknown(self, name: str) -> Any:
        name = re.sub(r"[^\w.]+", "_", name)
        return self.params.get(name.lower(), Unknown(name[:200]))


def evaluate(text: str, environment: Environment) -> Any:
    """The value of a text that may hold expressions. One that is no expression after all stays as it is."""
    try:
        if text.startswith("@@") and not text.startswith("@@{"):
            return text[1:]
        if text.startswith("@") and not text.startswith(("@{", "@@")):
            parser = _Parser(text, 1, environment)
            value = finish(parser.expression())
            return text if text[parser.position :].strip() else value
        pieces, position, size = [], 0, 0
        while (start := text.find("@{", position)) >= 0:
            if text[position:start].endswith("@"):  # `@@{` stands for itself.
                pieces.append(text[position:start] + "{")
                position = start + 2
                continue
            parser = _Parser(text, start + 2, environment)
            pieces += [text[position:start], as_text(finish(parser.expression()))]
            parser.expect("}")
            position, size = parser.position, size + len(pieces[-1])
            if size > _LONGEST:
                return Unknown("value")
        return "".join([*pieces, text[position:]])
    except _Malformed:
        return text


def as_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return "" if value is None else str(value)


def without_secrets(value: Any) -> Task[Any]:
    """A copy of nested lists and objects, with each credential in them hidden."""
    if isinstance(value, list):
        items = []
        for item in value:
            items.append((yield without_secrets(item)))
        return items
    if not isinstance(value, dict):
        return value
    fields = {}
    for key, item in value.items():
        fields[key] = (
            Unknown(HIDDEN) if holds_secrets(key) and isinstance(item, str | list) else (yield without_secrets(item))
        )
    return fields


def is_known(value: Any) -> bool:
    return not isinstance(value, Unknown) and not (isinstance(value, str) and "${" in value)


class _Parser:
    """Works the value out while it reads."""

    def __init__(self, text: str, position: int, environment: Environment) -> None:
        self.text, self.position, self.environment = text, position, environment

    def _next(self) -> re.Match[str]:
        match = _TOKEN.match(self.text, self.position)
        if not match:
            raise _Malformed
        self.position = match.end()
        return match

    def take(self, sign: str) -> bool:
        match = _TOKEN.match(self.text, self.position)
        if found := bool(match and match[4] == sign):
            self._next()
        return found

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise _Malformed

    def expression(self, depth: int = 0) -> Task[Any]:
        token = self._next()
        if depth > MOST_NESTING:
            raise _Malformed
        value: Any
        if token["text"]:
            value = token["text"][1:-1].replace("''", "'")
        elif token["number"]:
            value = float(token["number"]) if "." in token["number"] else int(token["number"][:20])
        elif (word := (token["word"] or "").lower()) in _CONSTANTS:
            value = _CONSTANTS[word]
        else:
            self.expect("(")
            arguments: list[Any] = []
            while not self.take(")"):
                if arguments:
                    self.expect(",")
                arguments.append((yield self.expression(depth + 1)))
            value = self._call(word, arguments)
        while True:
            self.take("?")
            if self.take("."):
                value = self._member(value, self._next()[0].strip())
            elif self.take("["):
                value = self._member(value, (yield self.expression(depth + 1)))
                self.expect("]")
            else:
                return value

    def _member(self, value: Any, key: Any) -> Any:
        if isinstance(key, Unknown):
            return key
        if isinstance(value, dict):
            is_exact = isinstance(key, str) and key in value
            found = key if is_exact else next((name for name in value if name.lower() == str(key).lower()), None)
            return self.environment.unknown(str(key)) if found is None else value[found]
        if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
            return value[key]
        if isinstance(value, Unknown | list) and (isinstance(key, int) or str(key).lower() in _WRAPPERS):
            return value
        return self.environment.unknown(f"{value.name}.{key}" if isinstance(value, Unknown) else str(key))

    def _call(self, function: str, arguments: list[Any]) -> Any:
        environment, first = self.environment, next(iter(arguments), None)
        if function in ("pipeline", "item"):
            return environment.pipeline if function == "pipeline" else environment.item
        if function in ("variables", "activity"):
            return self._member(environment.variables if function == "variables" else environment.outputs, first)
        if function in ("utcnow", "guid"):
            return Unknown("now" if function == "utcnow" else "guid")
        if function in ("and", "or") and any(one is (function == "or") for one in arguments):
            return function == "or"
        doubt = next((one for one in arguments if not is_known(one)), None)
        try:
            if not is_small(arguments):
                return Unknown(function)
            if function in _WITH_UNKNOWNS or doubt is None or (function in _ON_TEXT and not isinstance(first, Unknown)):
                value = _FUNCTIONS[function](*arguments)
                return (
                    value
                    if is_small(value) and not (isinstance(value, int) and abs(value) >> 64)
                    else Unknown(function)
                )
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, Unreadable):
            pass
        return doubt if isinstance(doubt, Unknown) else environment.unknown(function)


def _choose(condition: Any, one: Any, other: Any) -> Any:
    if is_known(condition):
        return one if condition else other
    return one if one == other else condition


def _replace(text: str, old: str, new: Any) -> str:
    if text.count(old) * len(as_text(new)) > _LONGEST:
        raise ValueError
    return text.replace(old, as_text(new))


def _join(values: list[Any], separator: str) -> str:
    if len(values) * len(separator) > _LONGEST:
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


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "concat": lambda *parts: "".join(map(as_text, parts)),
    "if": _choose,
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
    "createarray": lambda *values: list(values),
    "array": lambda value: value if isinstance(value, list) else [value],
    "string": as_text,
    "json": lambda text: finish(without_secrets(parse(text))) if isinstance(text, str) else text,
    "int": int,
    "bool": lambda value: str(value).lower() not in ("false", "0"),
    "tolower": str.lower,
    "toupper": str.upper,
    "trim": str.strip,
    "replace": _replace,
    "split": str.split,
    "substring": lambda text, start, length=_LONGEST: text[start : start + length],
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
    "empty": lambda value: not value,
    "contains": lambda values, value: value in values,
    "range": lambda start, count: list(range(start, start + min(count, 100_000))),
    "equals": lambda one, other: one == other,
    "greater": lambda one, other: one > other,
    "greaterorequals": lambda one, other: one >= other,
    "less": lambda one, other: one < other,
    "lessorequals": lambda one, other: one <= other,
    "not": lambda value: not value,
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
    "add": lambda one, other: one + other,
    "sub": lambda one, other: one - other,
    "mul": lambda one, other: (one + 0) * (other + 0),
}
_WITH_UNKNOWNS = ("concat", "if", "coalesce", "createarray")
#: They still work on a text with placeholders in it.
_ON_TEXT = ("string", "json", "tolower", "toupper", "trim", "replace")
