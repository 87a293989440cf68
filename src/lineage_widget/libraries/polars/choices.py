"""Which columns a name, a pattern, a type or a selector picks, of those that can be listed and of the others."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.unlisted import UNLISTED, NameTest
from lineage_widget.languages.python.values import Call, Unknown, Value
from lineage_widget.libraries.core.frames.naming import name_of
from lineage_widget.libraries.core.frames.sheet import Sheet, gap_term
from lineage_widget.libraries.core.patterns import can_select_columns
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.stars import star_for
from lineage_widget.libraries.core.terms import EACH, Kind, Term
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Ref

_TYPES: dict[str, Kind] = {
    r"U?Int\d+|Float\d+|Decimal|int|float": "number",
    "String|Utf8|str": "text",
    "Date|Datetime|Time|Duration|date|datetime": "date",
    "Boolean|bool": "bool",
    "Categorical|Enum": "category",
    "List|Array|Struct|Map|Binary|Object|Null": "",
}
#: For each selector of types, the kind that it lies in, and whether it is all of that kind.
_BY_TYPE: dict[str, tuple[Kind, bool]] = {
    "numeric": ("number", True),
    "string": ("text", True),
    "boolean": ("bool", True),
    "temporal": ("date", True),
    **dict.fromkeys(("integer", "signed_integer", "unsigned_integer", "float", "decimal"), ("number", False)),
    **dict.fromkeys(("date", "datetime", "time", "duration"), ("date", False)),
    **dict.fromkeys(("categorical", "enum"), ("category", False)),
    **dict.fromkeys(("list", "array", "struct", "map", "nested", "binary", "object"), ("", False)),
}
_BY_TEXT = {"starts_with": "(?:{})", "ends_with": ".*(?:{})$", "contains": ".*(?:{})"}
_BY_CHARACTERS = {"alpha": r"[^\W\d_]+$", "alphanumeric": r"[^\W_]+$", "digit": r"\d+$"}
_ALL, _NONE = "", "(?!)"
_REASONS = {
    "dtype": (
        "Columns are picked by their types, which are not known",
        "Name the columns, or give the reader a schema.",
    ),
    "position": ("Columns are taken by their positions, which are not known", "Name the columns."),
    "columns": ("Only a run tells which columns are meant", "Name the columns."),
}


@dataclass(frozen=True)
class Choice:
    #: Whether it picks a column. None where that is not known.
    test: Callable[[Sheet, str], bool | None]
    #: Matches the start of each other name that it picks. None where that is not known.
    pattern: str | None
    #: The names that it spells out.
    names: tuple[str, ...] = ()
    #: It picks just those, in that order.
    is_list: bool = False
    #: What it goes by, where it may not be sure.
    reason: str = "columns"


EVERYTHING = Choice(lambda *_: True, _ALL)
NOTHING = Choice(lambda *_: False, _NONE)
UNSURE = Choice(lambda *_: None, None)


def kind_of(value: Value) -> Kind | None:
    """The kind of a data type such as `pl.Int64`. None for any other value."""
    path = value.path.removesuffix("()") if isinstance(value, Unknown) else ""
    name = path.rpartition(".")[2] if path.startswith(("polars.", "builtins.", "datetime.")) else ""
    return next((kind for pattern, kind in _TYPES.items() if re.fullmatch(pattern, name)), None)


def shown(session: Session, label: Value) -> str:
    return strip_serial_numbers(session.texts.of(label))


def doubt_of_meaning(session: Session, reason: str = "columns") -> Term:
    why, remedy = _REASONS[reason]
    return gap_term(session, why, reason, effect="each that may be there is kept", remedy=remedy)


def matching(pattern: str) -> Choice:
    """A family goes by the part of its name that is known."""
    if not can_select_columns(pattern):
        return UNSURE

    def test(sheet: Sheet, name: str) -> bool | None:
        if name == STAR or UNLISTED.search(name):
            return None
        return bool(re.match(pattern, name))

    return Choice(test, f"(?={pattern})")


def of_kind(kind: Kind, is_whole: bool) -> Choice:
    def test(sheet: Sheet, name: str) -> bool | None:
        own = sheet.columns[name].kind if name in sheet.columns else ""
        return (is_whole or None) if own == kind and own else False if own else None

    return Choice(test, None, reason="dtype")


def at_positions(positions: Sequence[Value]) -> Choice:
    def test(sheet: Sheet, name: str) -> bool | None:
        if not (sheet.is_fixed and all(isinstance(at, int) for at in positions)):
            return None
        at = list(sheet.columns).index(name) if name in sheet.columns else None
        return at is not None and (at in positions or at - len(sheet.columns) in positions)

    return Choice(test, None, reason="position")


def named(session: Session, label: Value) -> Choice | None:
    """A name, `*`, a pattern between `^` and `$`, or a type. None for a name that is known only when the code runs."""
    if (kind := kind_of(label)) is not None:
        return of_kind(kind, kind in ("text", "bool"))
    if (name := name_of(session, label)) is None:
        return None
    if name == STAR:
        return EVERYTHING
    if name.startswith("^") and name.endswith("$"):
        return matching(name)
    is_open = bool(UNLISTED.search(name))
    return Choice(lambda _, own: own == name, None if is_open else _NONE, (name,), is_list=True)


def negated(choice: Choice) -> Choice:
    def test(sheet: Sheet, name: str) -> bool | None:
        return None if (answer := choice.test(sheet, name)) is None else not answer

    pattern = {_ALL: _NONE, _NONE: _ALL, None: None}.get(choice.pattern, f"(?!{choice.pattern})")
    return Choice(test, pattern, choice.names, reason=choice.reason)


def _both(choices: Sequence[Choice]) -> Choice:
    def test(sheet: Sheet, name: str) -> bool | None:
        answers = [choice.test(sheet, name) for choice in choices]
        return False if False in answers else None if None in answers else True

    patterns = [choice.pattern for choice in choices]
    pattern = _NONE if _NONE in patterns else None if None in patterns else "".join(filter(None, patterns))
    names = tuple(dict.fromkeys(name for choice in choices for name in choice.names))
    reason = next((choice.reason for choice in choices if choice.pattern is None), "columns")
    return Choice(test, pattern, names, reason=reason)


def any_of(choices: Sequence[Choice]) -> Choice:
    return negated(_both([*map(negated, choices)]))


def combined(left: Choice, symbol: str, right: Choice) -> Choice:
    if symbol == "^":
        return any_of([combined(left, "-", right), combined(right, "-", left)])
    return any_of([left, right]) if symbol == "|" else _both([left, right if symbol == "&" else negated(right)])


def selector(session: Session, name: str, call: Call) -> Choice | None:
    """The function of this name in `polars.selectors`, but for those that take columns."""
    texts = known_texts(call.values())
    if name in _BY_TYPE:
        kind, is_whole = _BY_TYPE[name]
        if call.kwargs.get("include_categorical"):
            return any_of([of_kind("text", True), of_kind("category", False)])
        return of_kind(kind, is_whole)
    if name in _BY_TEXT:
        return matching(_BY_TEXT[name].format("|".join(map(re.escape, texts)))) if texts else UNSURE
    if name == "matches":
        flags, pattern = re.fullmatch(r"(?:\(\?([imsx]+)\))?(.*)", "".join(texts), re.DOTALL).groups("")  # type: ignore[union-attr]
        return matching(f".*(?{flags}:{pattern})") if texts else UNSURE
    if name in _BY_CHARACTERS:
        return UNSURE if call.values() else matching(_BY_CHARACTERS[name])
    if name in ("first", "last", "by_index"):
        return at_positions({"first": [0], "last": [-1]}.get(name) or [*leaves(call.args)])
    return {"all": EVERYTHING, "empty": NOTHING}.get(name)


def pick(choice: Choice, sheet: Sheet, hidden: frozenset[str]) -> Iterator[tuple[str, Term, Term | None]]:
    """Each column with its term, and with the gap that says why it may not be meant."""
    if choice.is_list:
        return ((name, sheet.column(name), None) for name in choice.names)
    return _search(choice, sheet, hidden)


def _search(choice: Choice, sheet: Sheet, hidden: frozenset[str]) -> Iterator[tuple[str, Term, Term | None]]:
    session = sheet.session
    spelled = [name for name in choice.names if sheet.may_have(name) and not UNLISTED.search(name)]
    answers = {name: choice.test(sheet, name) for name in (*sheet.columns, *spelled) if name not in hidden}
    is_unsure = None in answers.values() or (sheet.rest and choice.pattern is None)
    doubt = doubt_of_meaning(session, choice.reason) if is_unsure else None
    if sheet.rest and choice.pattern != _NONE:
        facts = {NameTest("among", sheet.rest.op): True} | {NameTest("is", name): False for name in (*answers, *hidden)}
        if choice.pattern != _ALL:
            facts[NameTest("matches", choice.pattern) if choice.pattern else NameTest("sliced", None)] = True
        name = session.texts.unlisted.placeholder(facts)
        others = sheet.rest.select(star_for(session, name, sheet.rest.op))
        yield (
            name,
            Term(STAR, (Ref(EACH, op=others.op),), rows=(sheet.rows,)),
            None if choice.pattern is not None else doubt,
        )
    for name, answer in answers.items():
        if answer is not False:
            yield name, sheet.column(name), sheet.doubts.get(name) if answer else doubt
