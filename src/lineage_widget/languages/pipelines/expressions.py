"""The expression language of pipelines: `@concat(item().schema, '.', item().table)` and `text @{...} text`."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lineage_widget.inputs.file import Unreadable
from lineage_widget.inputs.json_documents import MOST_NESTING
from lineage_widget.languages.budget import ITEMS_PER_STEP, Budget
from lineage_widget.languages.pipelines.values import FUNCTIONS, LARGEST, Unknown, as_text, is_known, measure
from lineage_widget.languages.trampoline import Task, finish

_TOKEN = re.compile(r"\s*(?:(?P<text>'[^']*(?:''[^']*)*')|(?P<number>-?\d+(?:\.\d+)?)|(?P<word>[^\W\d][\w-]*)|(\S))")
_CONSTANTS = {"true": True, "false": False, "null": None}
#: These members only lead from an activity to its rows, so `params` can give those under the activity's name.
_WRAPPERS = ("output", "firstrow", "value", "resultsets", "rows", "childitems")
#: These functions take any unknown arguments.
_WITH_UNKNOWNS = ("concat", "if", "coalesce", "createarray")
#: These still work on a text with placeholders in it.
_ON_PARTIAL_TEXT = ("string", "json", "tolower", "toupper", "trim", "replace")
_BAD_ARGUMENTS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, Unreadable)


@dataclass
class Environment:
    """What expressions can see. The keys of `params` are in lower case."""

    params: Mapping[str, Any]
    budget: Budget
    pipeline: dict[str, Any]
    variables: dict[str, Any]
    outputs: dict[str, Any]
    item: Any
    #: Further functions, by lower-cased name, such as the `dataset()` of a dataset.
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def unknown(self, name: str) -> Any:
        """The user's param of this name, or else a placeholder for it."""
        unknown = Unknown.named(name)
        return self.params.get(unknown.name.lower(), unknown)

    def spend(self, steps: int = 1, size: int = 0) -> None:
        """An expression is always finished. It is the loop around it that ends once the budget is spent."""
        self.budget.left -= steps + size // ITEMS_PER_STEP

    def charge(self, value: Any) -> bool:
        """Spend what it costs to go through the value, and say whether it is small enough to keep."""
        parts, size = measure(value)
        self.spend(parts, size)
        return size <= LARGEST


def evaluate(text: str, environment: Environment) -> Any:
    """The value of a text that may hold expressions. One that is no expression after all stays as it is."""
    environment.spend(len(text) // 20)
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
            environment.spend(size=10 * len(pieces[-1]))
            position, size = parser.position, size + len(pieces[-1])
            if size > LARGEST:
                return Unknown("value")
        return "".join([*pieces, text[position:]])
    except SyntaxError:
        return text


class _Parser:
    """Works an expression's value out while it reads it. Raises `SyntaxError`."""

    def __init__(self, text: str, position: int, environment: Environment) -> None:
        self.text, self.position, self.environment = text, position, environment

    def _next(self) -> re.Match[str]:
        if not (match := _TOKEN.match(self.text, self.position)):
            raise SyntaxError
        self.position = match.end()
        return match

    def take(self, sign: str) -> bool:
        match = _TOKEN.match(self.text, self.position)
        if found := bool(match and match[4] == sign):
            self._next()
        return found

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise SyntaxError

    def expression(self, depth: int = 0) -> Task[Any]:
        token = self._next()
        self.environment.spend(5)
        if depth > MOST_NESTING:
            raise SyntaxError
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
            self.environment.spend(size=0 if is_exact else 10 * len(value))
            found = key if is_exact else next((name for name in value if name.lower() == str(key).lower()), None)
            return self.environment.unknown(str(key)) if found is None else value[found]
        if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
            return value[key]
        if isinstance(value, Unknown | list) and (isinstance(key, int) or str(key).lower() in _WRAPPERS):
            return value
        return self.environment.unknown(f"{value.name}.{key}" if isinstance(value, Unknown) else str(key))

    def _call(self, function: str, arguments: list[Any]) -> Any:
        environment, first = self.environment, next(iter(arguments), None)
        if function in environment.functions:
            with suppress(*_BAD_ARGUMENTS):
                return environment.functions[function](*arguments)
            return Unknown(function)
        if function in ("pipeline", "item"):
            return environment.pipeline if function == "pipeline" else environment.item
        if function in ("variables", "activity"):
            return self._member(environment.variables if function == "variables" else environment.outputs, first)
        if function in ("utcnow", "guid"):
            return Unknown("now" if function == "utcnow" else "guid")
        if function in ("and", "or") and any(argument is (function == "or") for argument in arguments):
            return function == "or"
        unknown = next((argument for argument in arguments if not is_known(argument)), None)
        if not environment.charge(arguments):
            return Unknown(function)
        takes_unknown = function in _WITH_UNKNOWNS or (function in _ON_PARTIAL_TEXT and not isinstance(first, Unknown))
        if unknown is None or takes_unknown:
            with suppress(*_BAD_ARGUMENTS):
                value = FUNCTIONS[function](*arguments)
                is_small = environment.charge(value) and not (isinstance(value, int) and abs(value) >> 64)
                return value if is_small else Unknown(function)
        return unknown if isinstance(unknown, Unknown) else environment.unknown(function)
