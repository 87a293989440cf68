"""The formulas of frames that are written in Python's syntax, as the SQL that means the same."""

import ast
from functools import lru_cache

from sqlglot import exp

_OPERATORS: dict[type, type[exp.Expr]] = {
    ast.Eq: exp.EQ, ast.NotEq: exp.NEQ, ast.Gt: exp.GT, ast.GtE: exp.GTE, ast.Lt: exp.LT, ast.LtE: exp.LTE,
    ast.BitAnd: exp.And, ast.And: exp.And, ast.BitOr: exp.Or, ast.Or: exp.Or, ast.Add: exp.Add,
}  # fmt: skip
_METHODS: dict[str, type[exp.Expr]] = {
    "lower": exp.Lower, "to_lowercase": exp.Lower, "upper": exp.Upper, "to_uppercase": exp.Upper, "strip": exp.Trim,
    "eq": exp.EQ, "ne": exp.NEQ, "startswith": exp.StartsWith, "endswith": exp.EndsWith, "astype": exp.Paren,
}  # fmt: skip


@lru_cache(1024)
def parse_python(text: str) -> exp.Expr | None:
    try:
        return _as_sql(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _as_sql(node: ast.expr) -> exp.Expr:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return exp.convert(value)
        case ast.Name(id=name):
            return exp.column(name)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return exp.Array(expressions=list(map(_as_sql, items)))
        case ast.UnaryOp(op=ast.Invert() | ast.Not(), operand=operand):
            return exp.Not(this=_as_sql(operand))
        case ast.BoolOp(op=op, values=[first, *others]):
            rest = others[0] if len(others) == 1 else ast.BoolOp(op, others)
            return _OPERATORS[type(op)](this=_as_sql(first), expression=_as_sql(rest))
        case ast.Compare(left=left, ops=[ast.In()], comparators=[right]):
            return exp.In(this=_as_sql(left), expressions=[_as_sql(right)])
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](this=_as_sql(left), expression=_as_sql(right))
        case ast.Attribute(value=value, attr="str"):
            return _as_sql(value)
        case ast.Call(func=ast.Attribute(value=value, attr=method), args=arguments):
            return _method(_as_sql(value), method, list(map(_as_sql, arguments)))
    return exp.Anonymous(this="unknown")


def _method(owner: exp.Expr, name: str, arguments: list[exp.Expr]) -> exp.Expr:
    if name in ("isin", "is_in"):
        return exp.In(this=owner, expressions=arguments)
    if name in ("isna", "isnull", "is_null", "notna", "notnull", "is_not_null"):
        test = exp.Is(this=owner, expression=exp.Null())
        return exp.Not(this=test) if "not" in name else test
    if name in ("fillna", "fill_null"):
        return exp.Coalesce(this=owner, expressions=arguments)
    if name in _METHODS:
        return _METHODS[name](this=owner, expression=next(iter(arguments), None))
    return exp.Anonymous(this="unknown")
