"""The value of a SQL expression for one row. What is not worked out is unknown, and so is a test of it."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, Final, Protocol

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage_widget.languages.sql.parsing.parse import MOST_NESTING
from lineage_widget.languages.sql.syntax.placeholders import escape_placeholders, unescape
from lineage_widget.languages.sql.syntax.tokens import sqlglot_dialect
from lineage_widget.model.partial_text import PartialText, is_partial, placeholder

UNKNOWN: Final = placeholder("value")
_LONGEST = 1_000_000
_WHOLE_NUMBER = re.compile(r"-?\d{1,18}")


class Scope(Protocol):
    """What an expression sees beside its own literals."""

    def name(self, parts: Sequence[str]) -> Any:
        """A column or a variable."""

    def query(self, node: exp.Expr) -> tuple[list[Any], bool]:
        """The first cells of a subquery, and whether those are surely its rows."""

    def group(self) -> "tuple[Sequence[Scope], bool]":
        """The rows that an aggregate goes over, and the same."""

    def fill(self, text: str) -> Any:
        """The text, with what is assumed of its placeholders."""

    def assume(self, label: str, value: Any) -> None:
        """The row passes only if this placeholder has this value."""


@lru_cache(4096)
def parse_expression(text: str, dialect: str) -> exp.Expr | None:
    if text.count("(") > MOST_NESTING and re.search(rf"(?:\([^()]*){{{MOST_NESTING // 4}}}", text):
        return None
    grammar, text = sqlglot_dialect(dialect), f"SELECT ({escape_placeholders(text)}\n)"
    try:
        tokens = grammar.tokenize(text)
        tree = grammar.parser_class(max_nodes=2000 + 50 * len(tokens), dialect=grammar).parse(tokens, text)[0]
    except (SqlglotError, RecursionError, LookupError, TypeError, ValueError, AttributeError):
        return None
    return tree.expressions[0] if isinstance(tree, exp.Select) and len(tree.expressions) == 1 else None


def as_text(value: Any) -> str:
    return str(int(value)) if isinstance(value, bool) else UNKNOWN if isinstance(value, list | dict) else str(value)


def _comparable(value: Any) -> Any:
    """Control tables keep a flag as `1`, `true` or `'True'`, and their readers compare it with any of these."""
    if not isinstance(value, str):
        return value
    text = value.rstrip().lower()
    return int(text) if _WHOLE_NUMBER.fullmatch(text) else {"true": 1, "false": 0}.get(text, text)


def truth(value: Any) -> bool | None:
    """None where only a run tells."""
    return None if is_partial(value) else bool(_comparable(value))


def _compare(test: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    if left is None or right is None:
        return None
    return UNKNOWN if is_partial(left) or is_partial(right) else test(_comparable(left), _comparable(right))


def _either(values: Iterable[Any], decider: bool) -> Any:
    """OR where the `decider` is true, and else AND."""
    result: Any = not decider
    for value in values:
        if value is not None and truth(value) is decider:
            return decider
        result = UNKNOWN if is_partial(value) else None if value is None and result != UNKNOWN else result
    return result


def _like(text: Any, pattern: Any) -> bool:
    """Each piece between two `%` is looked for once, so that no pattern takes long."""
    first, *pieces = (re.escape(piece).replace("_", ".") for piece in str(pattern).split("%"))
    if "[" in str(pattern):  # A set of characters in T-SQL.
        raise ValueError
    rest = str(text)
    for piece in (rf"\A{first}", *pieces[:-1]):
        if not (found := re.search(piece, rest, re.DOTALL)):
            return False
        rest = rest[found.end() :]
    return bool(re.search(rf"{pieces[-1]}\Z", rest, re.DOTALL)) if pieces else not rest


def _replace(text: str, old: str, new: str = "") -> str:
    return text.replace(old, new) if text.count(old) * len(new) < _LONGEST else UNKNOWN


_TESTS: dict[type, Callable[[Any, Any], Any]] = {
    exp.EQ: operator.eq, exp.NEQ: operator.ne, exp.GT: operator.gt, exp.GTE: operator.ge, exp.LT: operator.lt,
    exp.LTE: operator.le, exp.Like: _like, exp.ILike: _like, exp.NullSafeEQ: operator.eq,
}  # fmt: skip
#: By the name that sqlglot gives each, with the keys of its arguments. They take known texts.
_FUNCTIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "lower": ("this", str.lower),
    "upper": ("this", str.upper),
    "length": ("this", len),
    "left": ("this expression", lambda text, count: text[: int(count)]),
    "right": ("this expression", lambda text, count: text[max(len(text) - int(count), 0) :]),
    "replace": ("this expression replacement", _replace),
    "substring": ("this start length", lambda text, at, size=_LONGEST: text[: int(at) - 1 + int(size)][int(at) - 1 :]),
    "strposition": ("this substr", lambda text, part: text.lower().find(part.lower()) + 1),
    "splitpart": ("this delimiter part_index", lambda text, mark, at: ["", *text.split(mark)][int(at)]),
    "startswith": ("this expression", str.startswith),
    "endswith": ("this expression", str.endswith),
    "contains": ("this expression", operator.contains),
    "chr": ("expressions", lambda code: chr(int(code) % 128)),
    "sub": ("this expression", lambda left, right: int(left) - int(right)),
    "neg": ("this", lambda number: -int(number)),
    "quotename": ("expressions", lambda name, quote="[": f"{quote}{name}{']' if quote in '[]' else quote}"),
    "quote_ident": ("expressions", lambda name: f'"{name}"'),
}
#: These keep a placeholder as it is.
_ON_PARTIAL_TEXT = ("lower", "upper", "replace", "quotename", "quote_ident")


def value_of(node: exp.Expr | None, scope: Scope) -> Any:
    try:
        value = UNKNOWN if node is None else _value(node, scope)
    except (TypeError, ValueError, LookupError, RecursionError):
        return UNKNOWN
    return UNKNOWN if isinstance(value, str) and len(value) > _LONGEST else value


def _value(node: exp.Expr, scope: Scope) -> Any:
    def of(key: str) -> Any:
        return value_of(node.args.get(key), scope)

    match node:
        case exp.Literal() if node.is_number:
            return int(node.name) if _WHOLE_NUMBER.fullmatch(node.name) else float(node.name)
        case exp.Literal() | exp.National() | exp.RawString():
            return scope.fill(unescape(node.name))
        case exp.Null() | exp.Boolean():
            return node.to_py()
        case exp.Column():
            return scope.name([unescape(part.name) for part in node.parts])
        case exp.Parameter() | exp.Placeholder():
            return scope.name([f"@{node.name}"])
        case exp.Cast() if node.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            return UNKNOWN
        case exp.Paren() | exp.Alias() | exp.Cast() | exp.Collate() | exp.WithinGroup() | exp.Order():
            return of("this")
        case exp.Convert():
            return of("expression")
        case exp.Subquery() | exp.Select():
            cells, is_sure = scope.query(node)
            return next(iter(cells), None) if is_sure and len(cells) < 2 else UNKNOWN
        case exp.Exists():
            cells, is_sure = scope.query(node.this)
            return bool(cells) if is_sure else UNKNOWN
        case exp.And() | exp.Or():
            return _either((value_of(side, scope) for side in node.flatten()), isinstance(node, exp.Or))
        case exp.Not():
            return value if (value := of("this")) is None or is_partial(value) else not truth(value)
        case exp.Is():
            if is_partial(value := of("this")):
                return UNKNOWN
            return (_comparable(value) == of("expression")) != bool(node.args.get("negate"))
        case exp.In():
            query = node.args.get("query")
            items, is_sure = scope.query(query) if query else ([value_of(n, scope) for n in node.expressions], True)
            items = [inner for item in items for inner in (item if isinstance(item, list) else [item])]
            found = _either((_compare(operator.eq, of("this"), item) for item in items), True)
            return found if (is_sure and (items or query)) or (query and found is False) else UNKNOWN
        case exp.Between():
            bounds = (operator.ge, of("low")), (operator.le, of("high"))
            return _either((_compare(test, of("this"), bound) for test, bound in bounds), False)
        case exp.Case() | exp.If():
            return _choice(node, scope)
        case exp.Coalesce():
            values = (value_of(own, scope) for own in (node.this, *node.expressions))
            return next((value for value in values if value is not None), None)
        case exp.Nullif():
            is_same = truth(_compare(operator.eq, of("this"), of("expression")))
            return None if is_same else of("this")
        case exp.Add() | exp.DPipe():
            terms = [value_of(term, scope) for term in node.flatten()]
            if None in terms:
                return None
            is_text = isinstance(node, exp.DPipe) or all(isinstance(term, str) for term in terms)
            return "".join(map(as_text, terms)) if is_text else sum(map(_comparable, terms))
        case exp.Concat():
            texts = [as_text(value) for own in node.expressions if (value := value_of(own, scope)) is not None]
            return texts[0].join(texts[1:]) if isinstance(node, exp.ConcatWs) else "".join(texts)
        case exp.Trim() if not node.expression:
            strip = {"LEADING": str.lstrip, "TRAILING": str.rstrip}.get(str(node.args.get("position")), str.strip)
            return None if (value := of("this")) is None else strip(as_text(value))
        case exp.Array():
            return [value_of(own, scope) for own in node.expressions]
        case exp.Explode():  # The operator makes a row of each item.
            return of("this")
        case exp.AggFunc():
            return _aggregate(node, scope)
    if type(node) not in _TESTS:
        return _call(node, scope)
    left, right = of("this"), of("expression")
    if isinstance(node, exp.EQ) and _is_required(node):
        for one, other in ((left, right), (right, left)):
            if isinstance(one, str) and (label := PartialText(one).only_name) and not is_partial(other):
                scope.assume(label, other)
    result = _compare(_TESTS[type(node)], left, right)
    return not result if node.args.get("negate") and isinstance(result, bool) else result


def _is_required(node: exp.Expr) -> bool:
    """Whether the whole condition fails without this one."""
    while isinstance(parent := node.parent, exp.And | exp.Paren):
        node = parent
    return parent is None or (isinstance(parent, exp.Select) and parent.parent is None)


def _choice(node: exp.Case | exp.If, scope: Scope) -> Any:
    """Where a test is undecided, the value on which all the arms that may be taken agree."""
    is_case, values = isinstance(node, exp.Case), []
    for arm in node.args["ifs"] if is_case else [node]:
        test = value_of(arm.this, scope)
        holds = truth(_compare(operator.eq, value_of(node.this, scope), test) if is_case and node.this else test)
        values += [] if holds is False else [value_of(arm.args["true"], scope)]
        if holds:
            break
    else:
        values.append(value_of(node.args.get("default" if is_case else "false") or exp.Null(), scope))
    return values[0] if values.count(values[0]) == len(values) else UNKNOWN


def _aggregate(node: exp.AggFunc, scope: Scope) -> Any:
    rows, is_sure = scope.group()
    inner = node.this.this if isinstance(node.this, exp.Order) else node.this
    is_distinct = isinstance(inner, exp.Distinct)
    values = [value_of(inner.expressions[0] if is_distinct else inner, row) for row in rows]
    values = [value for value in (dict.fromkeys(values) if is_distinct else values) if value is not None]
    if isinstance(node, exp.GroupConcat):
        separator = value_of(node.args.get("separator") or exp.Literal.string(","), scope)
        return as_text(separator).join(map(as_text, values)) if values else None
    if isinstance(node, exp.ArrayAgg | exp.ArrayUniqueAgg):
        return values
    if isinstance(node, exp.Count) and is_sure:
        return len(rows if isinstance(inner, exp.Star) else values)
    if isinstance(node, exp.Max | exp.Min | exp.First | exp.AnyValue) and not any(map(is_partial, values)):
        if len(set(values)) < 2:
            return next(iter(values), None)
        if is_sure and isinstance(node, exp.Max | exp.Min):
            return (max if isinstance(node, exp.Max) else min)(values, key=_comparable)
    return UNKNOWN


def _call(node: exp.Expr, scope: Scope) -> Any:
    name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
    keys, function = _FUNCTIONS[name]
    given = (node.args.get(key) for key in (["expressions"] if isinstance(node, exp.Anonymous) else keys.split()))
    values = [value_of(own, scope) for arg in given if arg for own in (arg if isinstance(arg, list) else [arg])]
    if None in values:
        return None
    texts = list(map(as_text, values))
    if name not in _ON_PARTIAL_TEXT and any(map(is_partial, texts)):
        return UNKNOWN
    if name in ("quotename", "quote_ident") or not is_partial(texts[0]):
        return function(*texts)
    pieces = enumerate(PartialText(texts[0]).pieces)
    return "".join(piece if at % 2 else function(piece, *texts[1:]) for at, piece in pieces)
