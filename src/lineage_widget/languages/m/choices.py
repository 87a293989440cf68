"""The value of an `if`, a `try` or a look-up whose arm only a run picks: it is any of them."""

from collections.abc import Sequence
from typing import Protocol

from msgspec.structs import replace

from lineage_widget.languages.m.values import (
    Either,
    Failure,
    Function,
    Row,
    Several,
    Source,
    Table,
    Unknown,
    Value,
    as_condition,
    derived_from,
    holds,
    refs_in,
)
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Ref

#: Records are joined field by field down to this depth.
_MOST_DEPTH = 5


class Reader(Protocol):
    def as_table(self, value: Value, at: SourceSpan) -> Table: ...

    def read_sources(self, value: Value, at: SourceSpan) -> Value: ...

    def charge(self, value: Value) -> Value: ...

    def gap(self, message: str, at: SourceSpan, subject: str | None = None, given: Value = None) -> Unknown: ...


def either(reader: Reader, arms: Sequence[Value], condition: Value, at: SourceSpan, depth: int = 0) -> Value:
    """Of tables, that is their union, whose rows the condition decides."""
    chooser = as_condition(reader.read_sources(condition, at))
    if len(arms := [arm for arm in arms if not isinstance(arm, Failure)]) < 2 and not chooser.refs:
        return arms[0] if arms else Failure()
    filled = reader.charge([arm for arm in arms if arm is not None])
    if _are_places(filled):
        return _either_place(reader, filled, tuple(ref for ref in chooser.refs if ref.op is not None), at)
    if filled and all(isinstance(arm, dict) for arm in filled) and depth < _MOST_DEPTH:
        names = dict.fromkeys(name for arm in filled for name in arm)
        return {name: either(reader, [arm.get(name) for arm in filled], chooser, at, depth + 1) for name in names}
    if all(isinstance(arm, list) for arm in filled) and holds(filled, Table, Source):
        items = {id(item): item for arm in filled for item in arm}.values()
        return Several(either(reader, [item], chooser, at, depth + 1) for item in items if depth < _MOST_DEPTH)
    if all(isinstance(arm, str) and arm == arms[0] for arm in arms) and arms and not chooser.refs:
        return arms[0]
    if holds(given := reader.read_sources(filled, at), Table, Function, Row):
        message = "Only a run picks among these functions or tables, so what they use may be missing."
        return reader.gap(message, at, "if", [chooser, given])
    return derived_from([chooser, given])


def _are_places(arms: Sequence[Value]) -> bool:
    """The field of a file is a plain value where another arm is one."""
    places = [arm for arm in arms if isinstance(arm, Table | Source)]
    return any(isinstance(arm, Table) or not arm.member for arm in places) or 0 < len(places) == len(arms)


def _either_place(reader: Reader, arms: Sequence[Value], refs: tuple[Ref, ...], at: SourceSpan) -> Value:
    arms = [own for arm in arms for own in (arm.arms if isinstance(arm, Either) else [arm])]
    arms = [arm for arm in arms if isinstance(arm, Table | Source) or refs_in(arm) or holds(arm, Source)]
    if all(isinstance(arm, Source) for arm in arms):
        places = tuple(dict.fromkeys(replace(arm, refs=tuple(dict.fromkeys(arm.refs + refs))) for arm in arms))
        return places[0] if len(places) == 1 else Either("either", member=places[0].member, arms=places)
    table = union([reader.as_table(arm, at) for arm in arms], is_choice=True)
    if not refs:
        return table
    return replace(table, frame=table.frame.filter(Condition(Expr("if", refs, at), "key")), is_group=False)


def union(tables: Sequence[Table], *, is_choice: bool = False) -> Table:
    """The rows of all, by the names of their columns. Of a choice, the columns are known only where all agree."""
    first, *others = {table.op: table for table in tables}.values()
    if not others:
        return first
    every = [first, *others]
    inner: dict[str, dict[int, Table]] = {}
    for name, nested in (pair for table in every for pair in table.nested.items()):
        inner.setdefault(name, {})[nested.op] = nested
    is_listed = all(table.names is not None and (table.names == first.names or not is_choice) for table in every)
    folders = [table for table in every if table.folder]
    places = {replace(table.origin, table="") if table.origin else None for table in every}
    contents = tuple(dict.fromkeys(table.folder for table in folders if table.folder))
    return Table(
        first.frame.union(*(table.frame for table in others), by_name=True),
        {name: _stacked(list(own.values())) for name, own in inner.items()},
        Either("either", arms=_flat(contents)) if contents[1:] else next(iter(contents), None),
        tuple(dict.fromkeys(name for table in folders or every for name in table.contents)),
        names=tuple(dict.fromkeys(name for table in every for name in table.names or ())) if is_listed else None,
        origin=first.origin if len(places) == 1 else None,
        moved={name: stored for table in every for name, stored in table.moved.items()},
    )


def _stacked(tables: Sequence[Table]) -> Table:
    first, *others = tables
    if not others:
        return first
    nested = {name: inner for table in tables for name, inner in table.nested.items()}
    return Table(first.frame.union(*(table.frame for table in others), by_name=True), nested)


def _flat(sources: Sequence[Source]) -> tuple[Source, ...]:
    return tuple(dict.fromkeys(own for one in sources for own in (one.arms if isinstance(one, Either) else [one])))
