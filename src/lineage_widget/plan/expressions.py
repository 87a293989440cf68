"""The expressions of a Plan, each reduced to its text and the columns that it uses."""

from collections.abc import Iterable, Sequence
from typing import Literal
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.model.records import Exposure, Role
from lineage_widget.model.spans import NOWHERE, SourceSpan

#: What an expression does to one input. Whether a copy is `direct` or `renamed` shows only at the write.
Effect = Literal["copy", "unknown", "derived", "aggregate"]


class Key(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A predicate holds where the side that a reference stands in equals another, as in `a.id = b.id`."""

    #: Above 0 for one side, and its negative for the other. 0 for an EXISTS, whose own equalities hold.
    side: int
    #: The side is nothing but this column.
    is_plain: bool = False
    #: In `(a, b) IN (SELECT ...)`, the subquery's column that it equals, from 1.
    position: int = 0


class Ref(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False, cache_hash=True):
    """One use of a column: `("o", "amount")`, `("address", "city")`, `("o", "*")`."""

    parts: tuple[str, ...]
    effect: Effect = "copy"
    exposure: Exposure = "raw"
    #: Look in this operator's output, not in the scope: a subquery, a variable, `df["x"]`.
    #: With no `parts`, only its rows matter, as in EXISTS.
    op: int | None = None
    #: Where the use stands in its expression's text, so that the column's own formula can be put there.
    start: int = 0
    end: int = 0
    #: For a variable: a known column of this name wins over it.
    rival: str = ""
    #: Null where no table can have this column, as when a macro has first looked for it.
    optional: bool = False
    role: Role = "value"
    #: Only this field of it, or of its elements, where it turns out to have fields.
    fields: tuple[str, ...] = ()
    key: Key | None = None


def equality_number(refs: Iterable[Ref]) -> int:
    """What tells the equality of these references from the others in its predicate."""
    return crc32(repr([(ref.parts, ref.op) for ref in refs]).encode(errors="replace")) + 1


def as_keys(left: Sequence[Ref], right: Sequence[Ref]) -> tuple[Ref, ...]:
    """The references of `left = right`, given those of each side alone."""
    number = equality_number((*left, *right))
    sides = ((number, left), (-number, right))
    return tuple(replace(ref, key=Key(side, ref.effect == "copy")) for side, refs in sides for ref in refs)


class Expr(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """An expression, reduced to its text and the columns inside it."""

    text: str
    refs: tuple[Ref, ...] = ()
    at: SourceSpan = NOWHERE
    #: It aggregates, whatever its inputs: `count(*)`.
    aggregate: bool = False
    #: The fields of the struct (or array of structs) that it builds. A `*` brings those of another, less any `hidden`.
    fields: "tuple[Item, ...]" = ()
    #: The result has the fields of its inputs: `explode(x)`, `x[0]`, `coalesce(x, y)`.
    keeps_fields: bool = False


class Item(Struct, frozen=True, array_like=True, omit_defaults=True, tag=True, gc=False):
    """A named output. A `hidden` one can be referred to, but is no part of `*`."""

    name: str
    expr: Expr
    hidden: bool = False


def copies(names: Iterable[str]) -> tuple[Item, ...]:
    """Items that take these columns as they are."""
    return tuple(Item(name, Expr(name, (Ref((name,)),))) for name in names)


class Condition(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """An expression that decides rows. Only a predicate's text is listed among a step's filters."""

    expr: Expr
    #: In a `sort`, output names come before input columns. In a `key` or `sort`, `position` counts outputs from 1.
    #: A `clause` has only its text, such as `LIMIT 10`.
    role: Literal["predicate", "key", "sort", "clause"] = "predicate"
    position: int = 0
