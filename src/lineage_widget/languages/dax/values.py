"""What a DAX expression stands for: a value, a column or a table, each with the model's fields that feed it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from lineage_widget.model.records import Exposure, Role
from lineage_widget.plan.expressions import Effect


class Schema(NamedTuple):
    """What formulas can refer to. All keys are in lower case, except those of `functions`, which are in upper case."""

    #: Each table's own spelling, and its columns in order.
    tables: Mapping[str, str]
    columns: Mapping[str, Mapping[str, str]]
    #: For each column's name the tables that have it, and for each measure its table.
    owners: Mapping[str, list[str]]
    measures: Mapping[str, str]
    #: The DAX of each function that the model defines.
    functions: Mapping[str, str]
    #: The table and name of each date column that is loaded, and not calculated.
    dates: Sequence[tuple[str, str]]


class Use(NamedTuple):
    """One reference. With no `column`, only the table's rows matter."""

    table: str
    column: str
    effect: Effect = "copy"
    exposure: Exposure = "raw"
    role: Role = "value"


class Flaw(NamedTuple):
    """Stands for the inputs that are missing where a part of a formula is not understood."""

    code: str
    subject: str
    #: Completes "The DAX of ...".
    cause: str


Inputs = tuple[Use | Flaw, ...]


class Column(Struct, frozen=True):
    """A column of a table, or a reference to one. `table` is empty for one that a formula names."""

    table: str
    name: str
    inputs: Inputs
    #: False where it only came with its whole table, which a measure does not read column by column.
    is_named: bool = True


class Table(Struct, frozen=True):
    columns: tuple[Column, ...] = ()
    #: What decides its rows.
    rows: Inputs = ()
    #: The model's tables that it has all columns of, where the model does not list them.
    unlisted: tuple[str, ...] = ()
    #: What feeds any other column, where a function that made it is not understood.
    rest: Inputs = ()

    def find(self, name: str, table: str = "") -> Column | None:
        name, table = name.lower(), table.lower()
        return next(
            (own for own in self.columns if own.name.lower() == name and table in ("", own.table.lower())), None
        )

    @property
    def all_inputs(self) -> Inputs:
        return inputs_of(*self.columns, tuple(Use(table, "*") for table in self.unlisted), self.rest)


Value = Inputs | Column | Table


def inputs_of(*values: Value) -> Inputs:
    """What feeds these, as one value. A table gives the columns that the formula named, and what decides its rows."""
    found: list[Use | Flaw] = []
    for value in values:
        if isinstance(value, Table):
            found += (one for column in value.columns if column.is_named for one in column.inputs)
            found += as_conditions(value.rows)
        else:
            found += value.inputs if isinstance(value, Column) else value
    return tuple(dict.fromkeys(found))


def as_conditions(*values: Value) -> Inputs:
    return tuple(one._replace(role="condition") if isinstance(one, Use) else one for one in inputs_of(*values))


def derived(*values: Value) -> Inputs:
    return _with_effect(inputs_of(*values), ("copy",), "derived", "derived")


def picked(*values: Value) -> Inputs:
    """One of many values, or all of them joined, and shown unchanged."""
    return _with_effect(inputs_of(*values), ("copy", "derived"), "aggregate", "raw")


def summed(*values: Value) -> Inputs:
    return _with_effect(inputs_of(*values), ("copy", "derived", "aggregate"), "aggregate", "aggregated")


def _with_effect(inputs: Iterable[Use | Flaw], weaker: Sequence[Effect], effect: Effect, exposure: Exposure) -> Inputs:
    return tuple(
        one._replace(effect=effect, exposure=exposure) if isinstance(one, Use) and one.effect in weaker else one
        for one in inputs
    )
