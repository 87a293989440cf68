"""The text of a string expression, as far as it follows from literals. An unknown piece becomes `${name}`."""

import re
from collections.abc import Sequence
from itertools import islice, product

from lineage_widget.languages.sql.context import MOST_TEXTS, Context
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.languages.sql.syntax.tokens import STRING
from lineage_widget.model.partial_text import is_partial, placeholder

_UNCHANGED = frozenset({"QUOTENAME", "QUOTE_IDENT", "TRIM", "LTRIM", "RTRIM", "COALESCE", "ISNULL", "NVL", "TO_CHAR"})
_FORMAT_FIELD = re.compile(r"%(?:(\d+)\$)?([sILdtT%])")
#: Repeated doubling must not fill the memory.
_LONGEST = 1_000_000


def _unknown(span: TokenSpan) -> list[str]:
    return [placeholder(re.sub(r"\W+", "_", span.written).strip("_")[:40] or "value")]


def _combinations(choices: Sequence[Sequence[str]]) -> list[tuple[str, ...]] | None:
    found = list(islice(product(*choices), MOST_TEXTS + 1))
    return found if len(found) <= MOST_TEXTS and all(sum(map(len, texts)) < _LONGEST for texts in found) else None


def texts_of(span: TokenSpan, context: Context) -> list[str]:
    """Each text that the expression may give."""
    span = span.unwrapped()
    terms = span.split("||" if span.has("||") else "+")
    combinations = _combinations([_term(term, context) for term in terms])
    return ["".join(pieces) for pieces in combinations] if terms and combinations else _unknown(span)


def fragments_of(span: TokenSpan, context: Context) -> frozenset[str]:
    """The literals in an expression, and those that have gone into its variables."""
    variables = (context.locals.variables.get(token.text.lower()) for token in span.tokens)
    return frozenset(span.strings()).union(*(variable.fragments for variable in variables if variable))


def _case(span: TokenSpan, context: Context) -> list[str]:
    """The texts of the arms that may be taken."""
    subject, texts = span.take_until("WHEN"), []
    while span.take("WHEN"):
        test = span.take_until("THEN")
        span.take("THEN")
        arm, is_true = span.take_until("WHEN", "ELSE"), _holds(subject, test, context)
        texts += [] if is_true is False else texts_of(arm, context)
        if is_true:
            return texts
    return texts + (texts_of(span[1:], context) if span else [])


def _holds(subject: TokenSpan, test: TokenSpan, context: Context) -> bool | None:
    """The result of comparing two known texts. None for any other test."""
    at = test.find(("=", "<>", "!="))
    if test.has("AND", "OR", "NOT") or (not subject and at == len(test)):
        return None
    sides = [texts_of(side, context) for side in ((subject, test) if subject else (test[:at], test[at + 1 :]))]
    if any(len(texts) > 1 or is_partial(texts[0]) for texts in sides):
        return None
    return (sides[0][0].lower() == sides[1][0].lower()) == (bool(subject) or test.word(at) == "=")


def _term(span: TokenSpan, context: Context) -> list[str]:
    span = span[: span.find(("::",))]
    words = span.words
    if words and all(word == STRING for word in words):
        return ["".join(span.strings())]
    if span.word() == "(" and len(span.unwrapped()) < len(span):
        return texts_of(span, context)
    if len(span) == 1 and span.value().isdigit():
        return [span.value()]
    if len(span) == 1 or (len(span) == 2 and span.word() in (":", "$")):
        key = span.value(len(span) - 1).lower()
        variable = context.locals.variables.get(key)
        if variable and (variable.texts or variable.is_null):
            return list(variable.texts) or [""]
        given = context.params.get(key.lstrip("@$"), context.settings.get(key) if span.word() == ":" else None)
        return _unknown(span) if given is None else [given]
    if context.work_out and isinstance(value := context.work_out(span), str | int) and not is_partial(value):
        return [str(value)]
    if span.word() == "CASE":
        return _case(span[1:-1], context) or _unknown(span)
    is_call = span.word(1) == "(" and span.after(1) == len(span)
    return _call(span, context) if is_call else _unknown(span)


def _call(span: TokenSpan, context: Context) -> list[str]:
    function, arguments = span.word(), span[2:-1].split()
    if function == "CAST" and arguments:
        return texts_of(arguments[0].take_until("AS"), context)
    if function == "CONVERT" and len(arguments) > 1:
        return texts_of(arguments[1], context)
    combinations = _combinations([texts_of(argument, context) for argument in arguments]) if arguments else None
    results = [_evaluate_function(function, values, context) for values in combinations or ()]
    return [result for result in results if result is not None] or _unknown(span)


def _evaluate_function(function: str, values: Sequence[str], context: Context) -> str | None:
    first, *others = values
    match function:
        case "CONCAT":
            return "".join(values)
        case "CONCAT_WS":
            return first.join(others)
        case "QUOTENAME" if others != ["'"]:
            return f"[{first}]"
        case "QUOTENAME" | "QUOTE_LITERAL" | "QUOTE":
            return f"'{first}'"
        case "UPPER" | "LOWER":
            return first.upper() if function == "UPPER" else first.lower()
        case "REPLACE" if len(others) == 2 and len(first) * max(len(others[1]), 1) < 100 * _LONGEST:
            return first.replace(others[0], others[1])
        case "CHAR" | "CHR" | "NCHAR" if first.isascii() and first.isdigit() and len(first) < 4:
            return chr(int(first))
        case "FORMAT" | "FORMATMESSAGE" | "FORMAT_STRING" if function != "FORMAT" or context.dialect.family != "tsql":
            return _apply_format(first, others)
    return first if function in _UNCHANGED else None


def _apply_format(template: str, values: Sequence[str]) -> str:
    in_order = iter(values)

    def field(match: re.Match[str]) -> str:
        if match[2] == "%":
            return "%"
        value = dict(enumerate(values, 1)).get(int(match[1]), "") if match[1] else next(in_order, "")
        return f"'{value}'" if match[2] in "LT" else value

    return _FORMAT_FIELD.sub(field, template)
