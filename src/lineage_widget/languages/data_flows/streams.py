"""A stream of a data flow: its rows, and the columns that its script lists."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.selectors import Star


class Field(NamedTuple):
    name: str
    #: Its name in the Plan. After a join, a stream may have two columns of one `name`.
    key: str
    #: Empty where it is not known.
    type: str
    #: The streams that it has been in, from the one that made it.
    streams: tuple[str, ...]

    def copied(self, name: str = "") -> Item:
        return Item(name or self.key, Expr(self.name, (Ref((self.key,)),)))


@dataclass(frozen=True)
class Stream:
    rows: Frame
    fields: tuple[Field, ...] = ()
    #: Whether the rows have further columns, which `byName` can reach.
    drifts: bool = True
    #: Whether a sink takes those too. They are left out where the source lists its columns, as it then has no others.
    is_open: bool = True
    #: For each stream that leads here, the operator in which to look for a column that is not listed.
    upstream: dict[str, int] = field(default_factory=dict)

    def find(self, name: str, stream: str = "") -> Field | None:
        named = [own for own in self.fields if own.name.lower() == name.lower()]
        if not stream:
            return next(iter(named), None)
        passed = [own for own in named if stream.lower() in own.streams]
        return min(passed, key=lambda own: own.streams[0] != stream.lower(), default=None)

    @property
    def others(self) -> Star:
        """The columns that are not listed."""
        return Star().without(*(own.key for own in self.fields))

    def named(self, name: str) -> "Stream":
        fields = tuple(own._replace(streams=(*own.streams, name.lower())) for own in self.fields)
        return replace(self, fields=fields, upstream={**self.upstream, name.lower(): self.rows.op})

    def listing(self, names: Iterable[str]) -> "Stream":
        """With these among its listed columns, if it may have them."""
        new = {name.lower(): name for name in names if self.drifts and not self.find(name)}
        if not new:
            return self
        listed = replace(self, fields=(*self.fields, *(Field(name, name, "", ("",)) for name in new.values())))
        return replace(listed, rows=self.rows.select(*(own.copied() for own in listed.fields), listed.others))

    def projected(self, items: Iterable[tuple[Item, str]], *others: Star, rest: Expr | None = None) -> "Stream":
        """Just these columns, each with its type. Of several with one name, the first stays."""
        kept: dict[str, tuple[Item, str]] = {}
        for item, kind in items:
            kept.setdefault(item.name.lower(), (item, kind))
        fields = tuple(Field(item.name, item.name, kind, ()) for item, kind in kept.values())
        stars = (star.without(*(own.name for own in fields)) for star in others)
        rows = self.rows.select(*(item for item, _ in kept.values()), *stars, rest=rest)
        return Stream(rows, fields, bool(others or rest), bool(rest or (others and self.is_open)))

    def as_written(self) -> "Stream":
        """The columns that a sink or a union takes, each under its own name."""
        items = ((own.copied(own.name), own.type) for own in self.fields)
        return self.projected(items, *([self.others] if self.is_open else []))
