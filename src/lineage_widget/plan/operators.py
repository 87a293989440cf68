"""A Plan: what a query does to columns, with no schema needed to write it down.

A Plan is a flat list of operators. Each refers to earlier ones by position, so no walk over it recurses, and
several writes can share a temporary table or a DataFrame. Names keep their spelling. They compare without case, as in
SQL, unless their operator is `case_sensitive`, as pandas and polars are.
"""

from typing import Literal

from msgspec import Struct

from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import NOWHERE, SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item
from lineage_widget.plan.selectors import Star

JoinKind = Literal["inner", "left", "right", "full", "semi", "anti"]
UnionKind = Literal["all", "distinct", "intersect", "except"]


class _Operator(Struct, frozen=True, array_like=True, omit_defaults=True, tag=True, gc=False):
    pass


class Scan(_Operator, frozen=True):
    """A stored table or file. `is_read` is false where a statement only needs its own target's columns."""

    table: Name
    is_read: bool = True
    #: For a function that another file may define: the operator that stands in where none does.
    otherwise: int | None = None
    #: How its columns differ at this time from all that it ever has. Each pair is an old and a new name, in order: one
    #: with no old name adds a column at the end, and one with no new name takes it out of `*`.
    changes: tuple[tuple[str, str], ...] = ()


class Alias(_Operator, frozen=True):
    """Give the input a name, and its first columns new ones. `via` is shown for values that pass through."""

    input: int
    name: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    via: str = ""


class Join(_Operator, frozen=True):
    """Both inputs side by side. Of a `semi` or `anti` join, only the left columns come out."""

    left: int
    right: int
    kind: JoinKind = "inner"
    on: Expr | None = None
    using: tuple[str, ...] = ()
    natural: bool = False
    outer: tuple[int, ...] = ()
    case_sensitive: bool = False


class Filter(_Operator, frozen=True):
    """The input unchanged, with its rows decided by the conditions."""

    input: int
    conditions: tuple[Condition, ...]
    outer: tuple[int, ...] = ()
    case_sensitive: bool = False


class Project(_Operator, frozen=True):
    """A SELECT list with the clauses that can see its names. It covers aggregation, pivots and generators."""

    input: int | None
    items: tuple[Item | Star, ...]
    conditions: tuple[Condition, ...] = ()
    #: The enclosing queries' inputs, nearest first, for correlated and lateral references.
    outer: tuple[int, ...] = ()
    #: Every output decides rows.
    distinct: bool = False
    #: An item may use an earlier item's name, so that name beats a table whose columns are unknown.
    lateral: bool = False
    #: What feeds any column that `items` does not name: a table function, or a pivot on unlisted values.
    rest: Expr | None = None
    case_sensitive: bool = False


class Union(_Operator, frozen=True):
    """Inputs stacked. With `except`, the first gives the values and the others only decide rows."""

    inputs: tuple[int, ...]
    kind: UnionKind = "all"
    by_name: bool = False
    case_sensitive: bool = False


class Align(_Operator, frozen=True):
    """The input's columns under the names that a write gives them."""

    input: int
    #: The table being written, whose columns are used where `columns` is empty.
    into: int | None = None
    columns: tuple[str, ...] = ()
    #: Columns of `into` that the input does not fill: static partitions.
    skip: tuple[str, ...] = ()
    #: Columns that the input's last ones fill: dynamic partitions.
    last: tuple[str, ...] = ()
    by_name: bool = False
    at: SourceSpan = NOWHERE
    #: With `by_name`, the output is just `columns`, and this operator gives each of them that the input lacks.
    otherwise: int | None = None


class RecursiveRef(_Operator, frozen=True):
    """A recursive CTE as its own body sees it: `seed` at first, then the `Fixpoint` that names this operator."""

    seed: int


class Fixpoint(_Operator, frozen=True):
    """The result of a recursion: `input`, once feeding it back to `recur` adds nothing."""

    input: int
    recur: int


class Empty(_Operator, frozen=True):
    """The input's columns with no rows: CREATE TABLE LIKE, or a temporary table after TRUNCATE."""

    input: int
    is_read: bool = True


class Opaque(_Operator, frozen=True):
    """Something not understood. Its inputs are read; where its columns come from is unknown.

    Binding reports `gap` if it reaches a write, as a gap of just the columns that it reaches.
    """

    inputs: tuple[int, ...] = ()
    gap: Diagnostic | None = None


Operator = Scan | Alias | Join | Filter | Project | Union | Align | RecursiveRef | Fixpoint | Empty | Opaque
Plan = tuple[Operator, ...]
