"""The values that a data flow has before it runs: its settings, and the names that its rules match and give."""

import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import reduce
from typing import Any

from lineage_widget.languages.budget import Budget
from lineage_widget.languages.data_flows.syntax import Node, parse_expression
from lineage_widget.languages.pipelines.values import FUNCTIONS, LARGEST, Unknown, as_text, is_known, measure

#: In a text with double quotes. A brace after a dollar belongs to a placeholder.
INTERPOLATION = re.compile(r"(?<!\$)\{([^{}]+)\}")
#: These work on a text with placeholders in it.
_ON_PARTIAL_TEXT = ("concat", "+", "array", "tostring", "lower", "upper", "trim", "replace")
_SHARED = "concat trim split length not equals greater less coalesce"


def _like(text: str, pattern: str) -> bool:
    first, *middle = pattern.split("%")
    if "_" in pattern:
        raise ValueError
    if not middle:
        return text == first
    position = len(first)
    for piece in middle[:-1]:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return text.startswith(first) and text[position:].endswith(middle[-1])


def _without_characters(text: str, pattern: str, new: str) -> str:
    """Only a pattern of one character or class is run, since any other may take without end."""
    if not re.fullmatch(r"(?:\[[^\[\]]+\]|\\?.)\+?", pattern) or len(new) > 9:
        raise ValueError
    return re.sub(pattern, lambda _: new, text)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: FUNCTIONS[name] for name in _SHARED.split()},
    **dict.fromkeys(("==", "===", "<=>"), operator.eq),
    **dict.fromkeys(("!=", "notequals"), operator.ne),
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "+": lambda *parts: sum(parts) if all(isinstance(part, int) for part in parts) else "".join(map(as_text, parts)),
    "-": lambda *parts: reduce(operator.sub, parts),
    "true": lambda: True,
    "false": lambda: False,
    "array": lambda *values: list(values),
    "at": lambda values, position: values[position - 1],
    "in": operator.contains,
    "tostring": as_text,
    "lower": str.lower,
    "upper": str.upper,
    "initcap": str.title,
    "replace": lambda text, old, new="": FUNCTIONS["replace"](text, old, new),
    "regexreplace": _without_characters,
    "left": lambda text, count: text[:count],
    "right": lambda text, count: text[-count:],
    "substring": lambda text, start, count=LARGEST: text[max(start - 1, 0) :][:count],
    "instr": lambda text, part: text.find(part) + 1,
    "locate": lambda part, text: text.find(part) + 1,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "equalsignorecase": lambda left, right: left.lower() == right.lower(),
    "like": _like,
}


def constant(node: Node, names: Mapping[str, Any], budget: Budget) -> Any:
    """`names` has each parameter as `$name`, and in a rule what it says of a column: `name`, `type`, `$$`.

    >>> constant(parse_expression("concat($zone, '/', lower('A'), toString(year))"), {"$zone": "raw"}, Budget(99))
    'raw/a${year}'
    """
    budget.spend()
    if node.kind == "text":
        return node.name
    if node.kind == "number":
        return int(found[1]) if (found := re.fullmatch(r"(\d{1,18})[a-zA-Z]?", node.name)) else Unknown("value")
    if node.kind == "template":
        return INTERPOLATION.sub(lambda found: _interpolated(found, names, budget), node.name)
    if node.kind == "column" and node.name in ("true", "false"):  # Options have them without brackets.
        return node.name == "true"
    if node.kind != "call":
        return names.get(f"${node.name}" if node.kind == "parameter" else node.name, Unknown.named(node.name))
    function, values = node.name.lower(), [constant(part, names, budget) for part in node.parts]
    unknown = next((value for value in values if not is_known(value)), None)
    if function in ("&&", "and", "||", "or"):
        deciding = function in ("||", "or")
        return deciding if any(value is deciding for value in values) else unknown or not deciding
    if function == "iif" and len(values) == 3 and isinstance(values[0], bool):
        return values[1] if values[0] else values[2]
    budget.spend(size=(size := measure(values)[1]))
    if size <= LARGEST and (unknown is None or function in _ON_PARTIAL_TEXT):
        with suppress(LookupError, TypeError, ValueError, AttributeError, re.error):
            return (
                unknown
                if isinstance(unknown, Unknown) and not values[1:] and function != "array"
                else (_FUNCTIONS[function](*values))
            )
    if function.startswith("current"):
        return Unknown("now")
    return unknown if isinstance(unknown, Unknown) else Unknown("value")


def _interpolated(found: re.Match[str], names: Mapping[str, Any], budget: Budget) -> str:
    node = parse_expression(found[1])
    text = as_text(constant(node, names, budget)) if node else found[0]
    budget.spend(size=len(text))
    return text
