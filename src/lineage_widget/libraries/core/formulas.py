"""Model formulas in the style of R, as in `log(price) ~ area + C(zone) * age - 1`."""

import re
from collections.abc import Iterator

from lineage_widget.languages.python.contents import is_known
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.libraries.core.frames.sheet import Sheet, gap_term
from lineage_widget.libraries.core.frames.values import Columnar
from lineage_widget.libraries.core.learning import adjoined
from lineage_widget.libraries.core.terms import Term
from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN, is_partial

_TOKEN = re.compile(
    rf"""(?P<quoted>(?<=Q\()(?:'[^']*'|"[^"]*")|`[^`]*`)|'[^']*'|"[^"]*"|(?P<name>{PLACEHOLDER_PATTERN})|\d[\w.]*"""
    r"""|(?:[^\W\d]\w*\.)?[^\W\d]\w*\s*(?:(?=\()|=(?!=))|(?P<plain>[^\W\d]\w*)|(?P<sign>[-+().])"""
)
#: They name a coding of categories, or are no names at all.
_NO_COLUMNS = frozenset({"Treatment", "Sum", "Poly", "Diff", "Helmert", "True", "False", "None", "and", "or", "not"})
_ALL_OTHERS = "."


def _names(side: str) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is added to the model and not taken out of it."""
    depth, is_added = 0, True
    for token in _TOKEN.finditer(side):
        sign = token["sign"]
        depth += (sign == "(") - (sign == ")")
        if sign in ("+", "-") and not depth:
            is_added = sign == "+"
        elif token["quoted"]:
            yield token["quoted"][1:-1], is_added
        elif (
            name := token["name"] or token["plain"] or (not depth and sign == "." and sign)
        ) and name not in _NO_COLUMNS:
            is_whole = not re.match(r"\s*[:*]", side[token.end() :]) and not re.search(
                r"[:*]\s*$", side[: token.start()]
            )
            if is_added or (is_whole and not depth):
                yield name, is_added


def _columns(data: Sheet, side: str, labels: list[str]) -> Sheet:
    session, names = data.session, list(_names(side))
    removed = [name for name, is_added in names if not is_added]
    added = [name for name in dict.fromkeys(name for name, is_added in names if is_added) if name not in removed]
    own, others = list[str](), list[Sheet]()
    for name in added:
        variable = None if name in data.columns else session.python.state.scope.get(name)
        if name == _ALL_OTHERS:
            others.append(data.drop([*labels, *removed, *added]))
        elif is_partial(name) and not UNLISTED.fullmatch(name):
            text = strip_serial_numbers(name)
            why = f"The part {text!r} of a formula is known only when the code runs"
            others.append(data.only(text, gap_term(session, why, "formula", data.drop(labels).across())))
        elif isinstance(variable, Columnar) and variable.is_flat and not data.may_have(name):
            others.append(data.only(name, variable.term))
        elif not (isinstance(variable, int | float | list | tuple) and is_known(variable)):  # As in `bs(x, df=n)`.
            own.append(name)
    return adjoined([data.select(own), *others])


def by_formula(data: Sheet, formula: str) -> tuple[Sheet, Sheet | None]:
    """The features, and the labels if the formula has a left side."""
    left, tilde, right = formula.rpartition("~")
    labels = _columns(data, left, []) if left.strip() else None
    if not tilde and is_partial(UNLISTED.sub("", formula)):
        labels = data.only("label", Term("label"))
    return _columns(data, right, list(labels.columns) if labels else []), labels
