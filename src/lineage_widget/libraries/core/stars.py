"""Columns that cannot be listed, as a `*` that takes just those which the code has picked."""

import re

from lineage_widget.languages.python.unlisted import Facts, NameTest
from lineage_widget.libraries.core.session import Session
from lineage_widget.plan.expressions import Item, copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Project
from lineage_widget.plan.selectors import Star

_PATTERNS = {"startswith": "{}", "endswith": ".*{}$", "contains": ".*{}", "matches": "(?-i:{})"}


def column_names(session: Session, op: int) -> list[str]:
    """`df.columns`, with a placeholder for those that cannot be listed."""
    names = session.columns.names(op)
    facts = {NameTest("among", op): True, **{NameTest("is", name): False for name in names if name}}
    return [name or session.texts.unlisted.placeholder(facts) for name in names]


def star_for(session: Session, placeholder: str, op: int) -> Star:
    """The operator's columns that the placeholder stands for."""
    facts = session.texts.unlisted.facts(placeholder) or {}
    like, unlike = (_compared_with(facts, op, holds) for holds in (True, False))
    like = [other for other in like if session.columns.keeps_unlisted(op, other)]
    # Any pattern marks unknown columns as a guess, so one that all names fit stands for a slice.
    pattern = _pattern(facts) or ("." if any(test.kind == "sliced" for test in facts) else "")
    star = Star().without(*_excluded_names(facts))
    return star.named_in(like[-1] if like else None).not_named_in(unlike[-1] if unlike else None).matching(pattern)


def star_without(session: Session, placeholder: str, op: int) -> Star:
    """The operator's columns that the placeholder does not stand for, which include the listed ones."""
    facts = session.texts.unlisted.facts(placeholder) or {}
    names, pattern = _excluded_names(facts), _pattern(facts)
    like, unlike = (_compared_with(facts, op, holds) for holds in (True, False))
    if any(test.kind == "sliced" for test in facts) or len(like) + len(unlike) + bool(pattern) > 1:
        return Star().some()
    if pattern:
        kept = (f"{re.escape(name)}$" for name in (*names, *session.columns.listed(op)))
        return Star().matching(f"^(?:{'|'.join([f'(?!{pattern})', *kept])})")
    if like or unlike:
        return Star().named_in(unlike[0] if unlike else None).not_named_in(like[0] if like else None)
    return Star().named_in(session.frame(op).select(*copies(names)).op)


def without_missing(frame: Frame, columns: list[Item], source: Frame) -> Frame:
    """The frame, less those of these columns that its source turns out not to have."""
    wanted = frame.then(Project(None, tuple(columns)))
    present = source.select(Star().named_in(wanted.op))
    return frame.select(Star().not_named_in(wanted.select(Star().not_named_in(present.op)).op))


def _excluded_names(facts: Facts) -> list[str]:
    return [test.argument for test in facts if test.kind == "is"]


def _compared_with(facts: Facts, op: int, holds: bool) -> list[int]:
    """The other operators that have the names, or that lack them."""
    return [test.argument for test in facts if test.kind == "among" and facts[test] is holds and test.argument != op]


def _pattern(facts: Facts) -> str:
    asked = [(test, holds) for test, holds in facts.items() if test.kind in _PATTERNS]
    texts = (test.argument if test.kind == "matches" else re.escape(test.argument) for test, _ in asked)
    patterns = ((_PATTERNS[test.kind].format(text), holds) for text, (test, holds) in zip(texts, asked, strict=True))
    return "^" + "".join(f"(?={text})" if holds else f"(?!{text})" for text, holds in patterns) if asked else ""
