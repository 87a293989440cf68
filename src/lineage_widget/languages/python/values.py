"""What the interpreter computes with.

Known numbers, texts and containers are Python's own. A text that is known in part holds `${name}` for the rest.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

Value: TypeAlias = Any
#: Which arm was taken at each of some undecided branches.
Guard: TypeAlias = Mapping[int, int]

#: In a list of column names, this stands for those that cannot be listed.
UNLISTED = re.compile(r"\$\{\*\d+\}")
PLACEHOLDER = re.compile(r"\$\{([\w.:-]+|\*\d+)\}")
ROWS = "*"
#: In a record, the key of a row whose fields were spread into it and cannot be listed.
FIELDS = "${fields}"
_COMPUTED = "computed_from_"
SCALARS = (str, int, float, bool, type(None))
SEQUENCES = (list, tuple, set)
#: No text or container grows beyond this.
MOST_ITEMS = 200_000
MOST_NESTING = 100


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that only a run would tell, or anything from a library that is not modelled."""

    #: The `params` entry that would settle it.
    label: str = "value"
    #: How it was reached from an import: `pandas.read_csv`, `pyodbc.connect().cursor()`.
    path: str = ""
    #: The operators whose rows it was computed from.
    ops: tuple[int, ...] = ()
    #: The label is a variable's or parameter's, so that assigning it to another variable keeps it.
    is_named: bool = False
    is_parameter: bool = False
    #: For collected rows, `ROWS`. For what was taken from one, the name of its column.
    column: str = ""
    #: The outside library or undefined name that it came out of, which may hold data that is not seen.
    origin: str = ""


@dataclass(frozen=True, eq=False)
class Either:
    """One of several values, each with the branches that lead to it."""

    options: tuple[tuple[Guard, Value], ...]


@dataclass(eq=False)
class Scope:
    variables: dict[str, Value] = field(default_factory=dict)
    parent: "Scope | None" = None
    #: Names that `global` or `nonlocal` place in another scope.
    outer: "dict[str, Scope]" = field(default_factory=dict)
    #: Variables that hold a parameter's default, which another run may override.
    defaults: set[str] = field(default_factory=set)
    #: The outside modules of `from m import *`.
    starred: list[str] = field(default_factory=list)

    def chain(self) -> "Iterator[Scope]":
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


@dataclass(frozen=True)
class Place:
    """The cell that some code stands in, and the line before its first."""

    file: str = ""
    cell: int = 0
    offset: int = 0


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    place: Place
    defaults: dict[str, Value]
    #: `staticmethod`, `classmethod` or `property`.
    kind: str = ""
    owner: "Class | None" = None
    was_called: bool = False
    #: A call of it went on and on without coming to any data.
    is_given_up: bool = False

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "lambda")


@dataclass(eq=False)
class Class:
    name: str
    bases: "list[Class]"
    attributes: dict[str, Value]
    #: Annotated names, in order: the arguments of a dataclass or named tuple.
    fields: list[str] = field(default_factory=list)
    is_enum: bool = False
    #: The outside library of a base class, whose members it has too.
    origin: str = ""
    #: Those of a pydantic model, with the ones that it inherits.
    model_fields: "dict[str, ModelField] | None" = None

    def ancestry(self) -> "list[Class]":
        found = [self]
        for one in found:
            found += [base for base in one.bases if base not in found]
        return found


@dataclass(frozen=True)
class ModelField:
    #: The model that it holds, alone, in a list, or as the values of a mapping.
    model: Class | None
    is_mapping: bool
    aliases: tuple[str, ...]


@dataclass(eq=False)
class Instance:
    """An object of the project's own class, one of its modules, or a plain record."""

    attributes: dict[str, Value]
    of: Class | None = None
    #: For `super()`: look for methods after this class.
    after: Class | None = None


@dataclass(frozen=True, eq=False)
class Partial:
    """A function with its first arguments, as a bound method has."""

    function: Value
    args: tuple[Value, ...]
    kwargs: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Method:
    """A method of a built-in or modelled value, not yet called."""

    receiver: Value
    name: str


@dataclass
class Call:
    args: list[Value]
    kwargs: dict[str, Value] = field(default_factory=dict)
    #: Some arguments come from a list that may not hold them all.
    is_unsure: bool = False

    def get(self, position: int, *names: str, default: Value = None) -> Value:
        """An argument by position or keyword. A position of -1 is for a keyword alone."""
        if 0 <= position < len(self.args):
            return self.args[position]
        return next((self.kwargs[name] for name in names if name in self.kwargs), default)

    def values(self) -> list[Value]:
        return [*self.args, *self.kwargs.values()]


class Model:
    """An object of a library whose behaviour we spell out. `NotImplemented` leaves the answer unknown."""

    @property
    def ops(self) -> tuple[int, ...]:
        """The operators whose rows it holds."""
        return ()

    def attribute(self, name: str) -> Value:
        return Method(self, name)

    def method(self, name: str, call: Call) -> Value:
        return NotImplemented

    def item(self, key: Value) -> Value:
        return NotImplemented

    def assign(self, key: Value, value: Value, is_attribute: bool) -> None:
        """`x[key] = value`, or `x.key = value`."""

    def operate(self, symbol: str, other: Value, reflected: bool) -> Value:
        """A binary operator, or a unary one where `other` is `NotImplemented`."""
        return NotImplemented

    def text(self) -> str | None:
        return None

    def lacking(self, name: str) -> "Model":
        """Itself, on a path where it is known to have no column of this name."""
        return self

    def cases(self, split: Callable[[Value], list[Value]]) -> list[Value]:
        """For a column's description: one for each case of its name."""
        return [self]


@dataclass(frozen=True, eq=False)
class Native(Model):
    """A callable that a model hands out, such as a decorator."""

    run: Callable[[Call], Value]

    def method(self, name: str, call: Call) -> Value:
        return self.run(call) if name == "__call__" else self


def leaves(value: Value) -> Iterator[Value]:
    """Everything inside a value that is no container, in order."""
    pending, seen = [value], set()
    while pending:
        one = pending.pop()
        if not isinstance(one, (*SEQUENCES, dict, Either)):
            yield one
        elif id(one) not in seen:
            seen.add(id(one))
            if isinstance(one, Either):
                pending += [option for _, option in reversed(one.options)]
            else:
                pending += reversed(list(one.values()) if isinstance(one, dict) else ordered(one))


def ordered(values: list[Value] | tuple[Value, ...] | set[Value]) -> list[Value]:
    """The items, where those of a set come in the same order on every run."""
    if isinstance(values, set):
        return sorted(values, key=lambda one: str(one) if isinstance(one, (*SCALARS, tuple)) else "")
    return list(values)


def column_of(value: Value, key: Value = None) -> str:
    """The column behind an item or attribute of the value. A field of a struct counts as its column."""
    own = value.column if isinstance(value, Unknown) else ""
    return (key if is_known(key) else "") if own == ROWS and isinstance(key, str) else own


def is_partial(value: Value) -> bool:
    return isinstance(value, str) and "${" in value


def is_small(value: Value) -> bool:
    """Whether it stays within bounds when it is written out, with each repeated part in full."""
    level, size = [value], 0
    for _ in range(MOST_NESTING):
        inner: list[Value] = []
        for one in level:
            size += len(one) if isinstance(one, str) else 5
            if isinstance(one, (*SEQUENCES, dict)):
                size += len(one)
                inner += [*one, *one.values()] if isinstance(one, dict) else one
            if size > 5 * MOST_ITEMS:
                return False
        if not (level := inner):
            return True
    return False


def is_known(value: Value) -> bool:
    """Whether it is plain data through and through."""
    if isinstance(value, SCALARS):
        return not is_partial(value)
    if isinstance(value, Either) or not is_small(value):
        return False
    return all(isinstance(one, SCALARS) and not is_partial(one) for one in leaves(value)) and not (
        isinstance(value, (*SEQUENCES, dict)) and any(isinstance(one, Either) or is_partial(one) for one in value)
    )


def ops_in(value: Value) -> tuple[int, ...]:
    return tuple(dict.fromkeys(op for one in leaves(value) if isinstance(one, Unknown | Model) for op in one.ops))


def origin_in(value: Value) -> str:
    return next((one.origin for one in leaves(value) if isinstance(one, Unknown) and one.origin), "")


def spread_fields(value: Value, record: Mapping[Value, Value]) -> dict[str, Value]:
    """What `**value` adds to a record."""
    if isinstance(value, dict):
        return value
    if not (ops_in(value) or origin_in(value)):
        return {}
    return {FIELDS: unknown_from(value, record[FIELDS]) if FIELDS in record else value}


def unknown_from(*values: Value) -> Unknown:
    """The result of an operation on these values that cannot be carried out."""
    label = next((one.label for one in values if isinstance(one, Unknown)), None)
    inner = next((found[1] for one in values if isinstance(one, str) and (found := PLACEHOLDER.search(one))), "*")
    label = label or ("value" if inner.startswith("*") else inner.partition("--")[0])
    return Unknown(label, ops=ops_in(values), column=shared_column(values), origin=origin_in(values))


def item_of(value: Value) -> Unknown:
    """One that stands for all the items of a value that cannot be gone through."""
    return replace(unknown_from(value), column=column_of(value))


def are_rows(values: Sequence[Value]) -> bool:
    """Whether all that is collected among these values is whole rows of one DataFrame."""
    return len(ops_in(values)) == 1 and all(column_of(one) == ROWS for one in values if ops_in(one))


def computed_from(*values: Value) -> Unknown:
    """The result of arithmetic, under a name that does not pass for the collected column itself."""
    result = unknown_from(*values)
    return replace(result, label=_COMPUTED + result.label.removeprefix(_COMPUTED)) if result.column else result


def shared_column(values: Sequence[Value]) -> str:
    """The one column from which all that is collected among these values was taken, if there is one."""
    columns = {one.column if isinstance(one, Unknown) else "" for one in values if ops_in(one)}
    return columns.pop() if len(columns) == 1 and ROWS not in columns else ""
