"""A Plan: what a query does to columns, with no schema needed to write it down.

A Plan is a flat list of operators. Each refers to earlier ones by position, so no walk over it recurses, and
several writes can share a temporary table or a DataFrame. Names keep their spelling and compare without case.
"""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from lineage_widget.graph.model import Exposure

#: What an expression does to one input. Whether a copy is `direct` or `renamed` shows only at the write.
Effect = Literal["copy", "unknown", "derived", "aggregate"]


class Name(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A node as one file names it."""

    #: A table's lower-cased parts joined by dots, with those that `USE` or a default lakehouse states.
    #: For any other node, its id (`file:...`, `procedure:...`).
    id: str
    #: The table as written, where `id` is longer. It is tried when nothing declares `id`.
    written: str = ""
    #: Never completed to a longer name: a `ref()`, or a fragment's endpoint.
    exact: bool = False
    #: Stands for a catalog that the file cannot name, such as a GUID. All tables with this key lie in the same one.
    catalog: str = ""
    #: What tells it from a table of the same id, should the input have one: see `build/namesakes.py`.
    home: tuple[str, ...] = ()


class At(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A position. Zero means unknown, and an empty `file` the Unit's own."""

    line: int = 0
    cell: int = 0
    file: str = ""


NOWHERE = At()


class Ref(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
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


class Expr(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """An expression, reduced to its text and the columns inside it."""

    text: str
    refs: tuple[Ref, ...] = ()
    at: At = NOWHERE
    #: It aggregates, whatever its inputs: `count(*)`.
    aggregate: bool = False
    #: The fields of the struct (or array of structs) that it builds.
    fields: "tuple[Item, ...]" = ()
    #: The result has the fields of its only input: `explode(x)`, `array_agg(x)`, `x[0]`.
    keeps_fields: bool = False


class Item(Struct, frozen=True, array_like=True, omit_defaults=True, tag=True, gc=False):
    """A named output. A `hidden` one can be referred to, but is no part of `*`."""

    name: str
    expr: Expr
    hidden: bool = False


def copies(names: Iterable[str]) -> tuple[Item, ...]:
    """Items that take these columns as they are."""
    return tuple(Item(name, Expr(name, (Ref((name,)),))) for name in names)


class Star(Struct, frozen=True, array_like=True, omit_defaults=True, tag=True, gc=False):
    """All columns of the input, of one table in it, or of one struct."""

    qualifier: tuple[str, ...] = ()
    #: Columns left out, each as its parts: `("o", "id")` leaves another table's `id` in.
    exclude: tuple[tuple[str, ...], ...] = ()
    #: Each takes the place of its namesake, or is added at the end (REPLACE, `withColumn`).
    replace: tuple[Item, ...] = ()
    rename: tuple[tuple[str, str], ...] = ()
    #: A regular expression that a name must hold, in any letter case.
    pattern: str = ""
    #: What is done to each column: `max(COLUMNS(*))`.
    effect: Effect = "copy"
    at: At = NOWHERE
    #: Take this operator's output in place of the input: `df["*"]`.
    op: int | None = None
    #: Take only the columns whose names this operator has, as a macro does that lists a table's columns.
    like: int | None = None
    #: Put before and after each name. Columns that cannot be listed then lose their origin.
    affixes: tuple[str, str] = ("", "")
    #: What feeds each column besides itself: the window in `first_value(c) OVER (ORDER BY at)` for every `c`.
    beside: Expr | None = None
    #: Leave out the columns whose names this operator has. Those that it cannot list make the rest a guess.
    unlike: int | None = None


class Condition(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """An expression that decides rows. Only a predicate's text is listed among a step's filters."""

    expr: Expr
    #: In a `sort`, output names come before input columns. In a `key` or `sort`, `position` counts outputs from 1.
    #: A `clause` has only its text, such as `LIMIT 10`.
    role: Literal["predicate", "key", "sort", "clause"] = "predicate"
    position: int = 0


class _Operator(Struct, frozen=True, array_like=True, omit_defaults=True, tag=True, gc=False):
    pass


class Scan(_Operator, frozen=True):
    """A stored table or file. `is_read` is false where a statement only needs its own target's columns."""

    table: Name
    is_read: bool = True
    #: For a function that another file may define: the operator that stands in where none does.
    otherwise: int | None = None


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
    kind: Literal["inner", "left", "right", "full", "semi", "anti"] = "inner"
    on: Expr | None = None
    using: tuple[str, ...] = ()
    natural: bool = False
    outer: tuple[int, ...] = ()


class Filter(_Operator, frozen=True):
    """The input unchanged, with its rows decided by the conditions."""

    input: int
    conditions: tuple[Condition, ...]
    outer: tuple[int, ...] = ()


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


class Union(_Operator, frozen=True):
    """Inputs stacked. With `except`, the first gives the values and the others only decide rows."""

    inputs: tuple[int, ...]
    kind: Literal["all", "distinct", "intersect", "except"] = "all"
    by_name: bool = False


class Fit(_Operator, frozen=True):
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
    at: At = NOWHERE


class Recur(_Operator, frozen=True):
    """A recursive CTE as its own body sees it: `seed` at first, then the `Settle` that names this operator."""

    seed: int


class Settle(_Operator, frozen=True):
    """The result of a recursion: `input`, once feeding it back to `recur` adds nothing."""

    input: int
    recur: int


class Empty(_Operator, frozen=True):
    """The input's columns with no rows: CREATE TABLE LIKE, or a temporary table after TRUNCATE."""

    input: int
    is_read: bool = True


class Opaque(_Operator, frozen=True):
    """Something not understood. Its inputs are read; where its columns come from is unknown."""

    inputs: tuple[int, ...] = ()


Operator = Scan | Alias | Join | Filter | Project | Union | Fit | Recur | Settle | Empty | Opaque
Plan = tuple[Operator, ...]
