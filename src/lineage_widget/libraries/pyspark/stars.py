"""Columns that cannot be listed, as a `*` that takes just those which the code has picked."""

import re

from lineage_widget.languages.python.unlisted import Facts, Test
from lineage_widget.libraries.session import Session
from lineage_widget.plan.expressions import Item, copies
from lineage_widget.plan.operators import Project
from lineage_widget.plan.selectors import Star

_PATTERNS = {"startswith": "{}", "endswith": ".*{}$", "contains": ".*{}", "is": "{}$"}


def names_of(session: Session, op: int) -> list[str]:
    """`df.columns`."""
    names = session.columns(op)
    facts = {Test("among", op): True, **{Test("is", name): False for name in names if name}}
    return [name or session.texts.unlisted.placeholder(facts) for name in names]


def picked(session: Session, placeholder: str, op: int) -> Star:
    """The operator's columns that the placeholder stands for."""
    facts = session.texts.unlisted.facts(placeholder) or {}
    like, unlike = (_others(facts, op, holds) for holds in (True, False))
    like = [other for other in like if session.keeps_rest(op, other)]
    # Any pattern marks unknown columns as a guess, so one that all names fit stands for a slice.
    pattern = _pattern(facts) or ("." if any(test.kind == "placed" for test in facts) else "")
    return (
        Star()
        .without(*_names(facts))
        .named_in(like[-1] if like else None)
        .not_named_in(unlike[-1] if unlike else None)
        .matching(pattern)
    )


def all_but(session: Session, placeholder: str, op: int, spared: list[str]) -> Star:
    """The operator's other columns. `spared` are listed ones, which the placeholder never stands for."""
    facts = session.texts.unlisted.facts(placeholder) or {}
    names, pattern = _names(facts), _pattern(facts)
    like, unlike = (_others(facts, op, holds) for holds in (True, False))
    if any(test.kind == "placed" for test in facts) or len(like) + len(unlike) + bool(pattern) > 1:
        return Star().some()
    if pattern:
        kept = (_PATTERNS["is"].format(re.escape(name)) for name in (*names, *spared))
        return Star().matching(f"^(?:{'|'.join([f'(?!{pattern})', *kept])})")
    if like or unlike:
        return Star().named_in(unlike[0] if unlike else None).not_named_in(like[0] if like else None)
    return Star().named_in(session.add(Project(op, copies(names))))


def without_missing(session: Session, op: int, columns: list[Item], source: int) -> int:
    """The operator, less those of these columns that its source turns out not to have."""
    wanted = session.add(Project(None, tuple(columns)))
    present = session.add(Project(source, (Star().named_in(wanted),)))
    missing = session.add(Project(wanted, (Star().not_named_in(present),)))
    return session.add(Project(op, (Star().not_named_in(missing),)))


def _names(facts: Facts) -> list[str]:
    return [test.argument for test in facts if test.kind == "is"]


def _others(facts: Facts, op: int, holds: bool) -> list[int]:
    return [test.argument for test in facts if test.kind == "among" and facts[test] is holds and test.argument != op]


def _pattern(facts: Facts) -> str:
    asked = [(test, holds) for test, holds in facts.items() if test.kind in _PATTERNS and test.kind != "is"]
    looks = (
        f"(?{'=' if holds else '!'}{_PATTERNS[test.kind].format(re.escape(test.argument))})" for test, holds in asked
    )
    return "^" + "".join(looks) if asked else ""
