"""Work out a macro's condition, where it holds only literals."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from lineage_widget.readers.sqlmesh.syntax import TOKEN, unquoted

_WORDS = {
    "true": "True",
    "false": "False",
    "null": "None",
    "and": "and",
    "or": "or",
    "not": "not",
    "in": "in",
    "is": "is",
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq, ast.Is: operator.eq, ast.NotEq: operator.ne, ast.IsNot: operator.ne, ast.Lt: operator.lt,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Add: operator.add, ast.Sub: operator.sub,
    ast.Not: operator.not_, ast.USub: operator.neg,
    ast.In: lambda one, all: one in (all if isinstance(all, list) else [all]),
    ast.NotIn: lambda one, all: one not in (all if isinstance(all, list) else [all]),
}  # fmt: skip


def value_of(text: str) -> object:
    """None where it cannot be told.

    >>> value_of("'a' <> 'b' AND 1 + 1 IN (2, 3)"), value_of("amount > 1")
    (True, None)
    """

    def as_python(token: re.Match[str]) -> str:
        return repr(unquoted(token[0])) if token["string"] else _WORDS.get(token[0].lower(), token[0])

    if "'@" in text:  # A value of the run, such as its start.
        return None
    try:
        return _value(
            ast.parse(
                TOKEN.sub(as_python, re.sub(r"(?<![<>!=])=(?!=)", "==", text).replace("<>", "!=")).strip(), mode="eval"
            ).body
        )
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError):
        return None


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant():
            return node.value
        case ast.List() | ast.Tuple():
            return list(map(_value, node.elts))
        case ast.BoolOp():
            return (all if isinstance(node.op, ast.And) else any)(map(_value, node.values))
        case ast.UnaryOp():
            return _OPERATORS[type(node.op)](_value(node.operand))
        case ast.BinOp():
            return _OPERATORS[type(node.op)](_value(node.left), _value(node.right))
        case ast.Compare(ops=[test], comparators=[right]):
            return _OPERATORS[type(test)](_value(node.left), _value(right))
    raise ValueError
