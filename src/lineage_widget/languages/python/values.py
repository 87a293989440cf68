"""What the interpreter computes with.

Known numbers, texts and containers are Python's own. A text that is known in part has placeholders for the rest.
"""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, TypeAlias

from lineage_widget.model.partial_text import is_partial, placeholder

Value: TypeAlias = (
    "str | int | float | slice | list[Value] | tuple[Value, ...] | set[Value] | dict[Any, Value] "
    "| Unknown | Either | Function | Class | Instance | Partial | Method | Model | None"
)
#: Which arm was taken at each of some undecided branches.
Guard: TypeAlias = Mapping[int, int]
Option: TypeAlias = tuple[Guard, Value]

_ANY_PLACEHOLDER = re.escape(placeholder("NAME"))
#: In a list of names, this placeholder stands for those that cannot be listed.
UNLISTED = re.compile(_ANY_PLACEHOLDER.replace("NAME", r"\*\d+"))
#: Only the placeholders that the interpreter makes. A dollar sign before `{:,.2f}` is a price's format.
PLACEHOLDER = re.compile(_ANY_PLACEHOLDER.replace("NAME", r"([\w.:-]+|\*\d+)"))
ROWS = "*"
#: In a record, the key of a row whose fields were spread into it and cannot be listed.
FIELDS = placeholder("fields")
_COMPUTED = "computed_from_"
SCALARS: Final = (str, int, float, type(None))
SEQUENCES: Final = (list, tuple, set)
CONTAINERS: Final = (list, tuple, set, dict)
#: No text or container grows beyond this.
MOST_ITEMS = 200_000
MOST_NESTING = 100


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that only a run would tell, or anything from a library that is not modelled."""

    #: The `params` entry that would settle it.
    label: str = "value"
    #: Its qualified name, which is how it was reached from an import: `os.getenv`, `db.connect().cursor()`.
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


#: How a model declines to answer, as `NotImplemented` does for an operator. Test for it with `is`.
NOT_MODELLED: Final = Unknown()


@dataclass(frozen=True, eq=False)
class Either:
    """One of several values, each with the branches that lead to it."""

    options: tuple[Option, ...]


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

    def get(self, name: str) -> Value:
        return next((scope.variables[name] for scope in self.chain() if name in scope.variables), None)


@dataclass(frozen=True)
class Place:
    """The cell that some code stands in, and the line before its first."""

    file: str = ""
    cell: int = 0
    offset: int = 0


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    #: Runs the code in the current activation, and gives the result.
    body: Callable[[], Value]
    scope: Scope
    place: Place
    defaults: dict[str, Value]
    #: `staticmethod`, `classmethod` or `property`.
    kind: str = ""
    owner: "Class | None" = None
    was_called: bool = False
    #: A call of it took many steps without coming to any data.
    is_abandoned: bool = False

    @property
    def name(self) -> str:
        return "lambda" if isinstance(self.node, ast.Lambda) else self.node.name


@dataclass(eq=False)
class Class:
    name: str
    bases: "list[Class]" = field(default_factory=list)
    attributes: dict[str, Value] = field(default_factory=dict)
    #: Annotated names, in order: the arguments of a dataclass or named tuple.
    fields: list[str] = field(default_factory=list)
    is_enum: bool = False
    #: The outside library of a base class, whose members it has too.
    origin: str = ""
    model: "ClassModel | None" = None

    def ancestry(self) -> "list[Class]":
        found = [self]
        for ancestor in found:
            found += [base for base in ancestor.bases if base not in found]
        return found

    def defines(self, name: str) -> bool:
        return any(name in ancestor.attributes for ancestor in self.ancestry())


@dataclass(eq=False)
class Instance:
    """An object of the project's own class, one of its modules, or a plain record."""

    attributes: dict[str, Value]
    of: Class | None = None
    #: For `super()`: look for methods after this class.
    after: Class | None = None
    #: For a module: its scope's `starred`, which `from module import *` hands on.
    starred: Sequence[str] = ()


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
    args: list[Value] = field(default_factory=list)
    kwargs: dict[str, Value] = field(default_factory=dict)
    #: Some arguments come from a list that may not hold them all.
    is_unsure: bool = False
    #: Each `**value` whose keys are unknown.
    unlisted: Sequence[Value] = ()

    def get(self, position: int, *names: str, default: Value = None) -> Value:
        """An argument by position or keyword. A position of -1 is for a keyword alone."""
        if 0 <= position < len(self.args):
            return self.args[position]
        return next((self.kwargs[name] for name in names if name in self.kwargs), default)

    @property
    def first(self) -> Value:
        """The first argument, whatever its keyword."""
        return next(iter(self.values()), None)

    def values(self) -> list[Value]:
        return [*self.args, *self.kwargs.values()]

    def without_first(self) -> "Call":
        return Call(self.args[1:], self.kwargs)

    def record(self) -> dict[str, Value]:
        """The keywords as a record's fields, as in `dict(**row, total=1)`."""
        fields = dict(self.kwargs)
        for value in self.unlisted:
            fields.update(spread_fields(value, fields))
        return fields


class Model:
    """An object of a library whose behaviour we spell out. `NOT_MODELLED` leaves an answer unknown."""

    @property
    def ops(self) -> tuple[int, ...]:
        """The operators whose rows it holds."""
        return ()

    def attribute(self, name: str) -> Value:
        return Method(self, name)

    def method(self, name: str, call: Call) -> Value:
        return NOT_MODELLED

    def item(self, key: Value) -> Value:
        return NOT_MODELLED

    def items(self) -> list[Value] | None:
        """What a loop over the object goes through, or None where that is unknown."""
        return None

    def assign(self, key: Value, value: Value) -> None:
        """`x[key] = value`, or `x.key = value`."""

    def unary(self, symbol: str) -> Value:
        return NOT_MODELLED

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        return NOT_MODELLED

    def text(self) -> str | None:
        return None

    def passed_to(self, function: str, call: Call) -> Value:
        """The result of a function that has no model, where this object is among the arguments."""
        return NOT_MODELLED

    def merge(self, values: Sequence[Value], forced: bool) -> Value:
        """One value for all that branches leave in a variable, if that loses nothing or is `forced` by their number."""
        return NOT_MODELLED

    def without_column(self, name: str) -> "Model":
        """The object on a path where it is known to have no column of this name."""
        return self

    def cases(self, split: Callable[[Value], list[Value]]) -> list[Value]:
        """For an object that describes a column: a copy for each of the cases into which its name splits."""
        return [self]


class ClassModel:
    """What a library's base class does for a class that derives from it."""

    def member(self, owner: Instance | Class, name: str) -> Value:
        return NOT_MODELLED

    def field_values(self, of: Class, keywords: dict[str, Value]) -> dict[str, Value]:
        """The attributes that the inherited constructor sets."""
        return keywords

    def after_init(self, instance: Instance) -> None:
        """Runs once the fields are set."""

    def derive(self, node: ast.ClassDef, bases: Sequence[Value], scope: Scope) -> "ClassModel | None":
        """The model of a further subclass."""
        return self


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
        part = pending.pop()
        if not isinstance(part, (*CONTAINERS, Either)):
            yield part
        elif id(part) not in seen:
            seen.add(id(part))
            if isinstance(part, Either):
                pending += [option for _, option in reversed(part.options)]
            else:
                pending += reversed(in_order(part.values() if isinstance(part, dict) else part))


def in_order(values: Iterable[Value]) -> list[Value]:
    """The items, where those of a set come in the same order on every run."""
    if isinstance(values, set):
        return sorted(values, key=lambda item: str(item) if isinstance(item, (*SCALARS, tuple)) else "")
    return list(values)


def column_of(value: Value, key: Value = None) -> str:
    """The column behind an item or attribute of the value. A field of a struct counts as its column."""
    own = value.column if isinstance(value, Unknown) else ""
    return (key if is_known(key) else "") if own == ROWS and isinstance(key, str) else own


def is_small(value: Value) -> bool:
    """Whether the value stays within bounds when it is written out, with each repeated part in full."""
    level, size = [value], 0
    for _ in range(MOST_NESTING):
        inner: list[Value] = []
        for part in level:
            size += len(part) if isinstance(part, str) else 5
            if isinstance(part, CONTAINERS):
                size += len(part)
                inner += [*part, *part.values()] if isinstance(part, dict) else part
            if size > 5 * MOST_ITEMS:
                return False
        if not (level := inner):
            return True
    return False


def is_known(value: Value) -> bool:
    """Whether the value is plain data through and through."""
    if isinstance(value, SCALARS):
        return not is_partial(value)
    if not (isinstance(value, CONTAINERS) and is_small(value)):
        return False
    are_leaves_known = all(isinstance(leaf, SCALARS) and not is_partial(leaf) for leaf in leaves(value))
    return are_leaves_known and not any(isinstance(item, Either) or is_partial(item) for item in value)


def known_texts(value: Value) -> list[str]:
    """The texts inside a value, such as a list of column names. Empty unless it holds known texts alone."""
    found = list(leaves(value))
    texts = [leaf for leaf in found if isinstance(leaf, str) and not is_partial(leaf)]
    return texts if len(texts) == len(found) else []


def ops_in(value: Value) -> tuple[int, ...]:
    return tuple(dict.fromkeys(op for leaf in leaves(value) if isinstance(leaf, Unknown | Model) for op in leaf.ops))


def origin_in(value: Value) -> str:
    return next((leaf.origin for leaf in leaves(value) if isinstance(leaf, Unknown) and leaf.origin), "")


def spread_fields(value: Value, record: Mapping[Any, Value]) -> dict[Any, Value]:
    """What `**value` adds to a record."""
    if isinstance(value, dict):
        return value
    if not (ops_in(value) or origin_in(value)):
        return {}
    return {FIELDS: unknown_from(value, record[FIELDS]) if FIELDS in record else value}


def unknown_from(*values: Value) -> Unknown:
    """The result of an operation on these values that cannot be carried out."""
    label = next((value.label for value in values if isinstance(value, Unknown)), None)
    inner = next((found[1] for text in values if isinstance(text, str) and (found := PLACEHOLDER.search(text))), "*")
    label = label or ("value" if inner.startswith("*") else inner.partition("--")[0])
    return Unknown(label, ops=ops_in(values), column=shared_column(values), origin=origin_in(values))


def item_of(value: Value) -> Unknown:
    """One item that stands for all those of a value that cannot be iterated."""
    return replace(unknown_from(value), column=column_of(value))


def are_rows(values: list[Value]) -> bool:
    """Whether all that is collected among these values is whole rows of one operator."""
    return len(ops_in(values)) == 1 and all(column_of(value) == ROWS for value in values if ops_in(value))


def computed_from(*values: Value) -> Unknown:
    """The result of arithmetic, under a name that does not pass for the collected column itself."""
    result = unknown_from(*values)
    return replace(result, label=_COMPUTED + result.label.removeprefix(_COMPUTED)) if result.column else result


def shared_column(values: Sequence[Value]) -> str:
    """The one column from which all that is collected among these values was taken, if there is one."""
    columns = {column_of(value) for value in values if ops_in(value)}
    return columns.pop() if len(columns) == 1 and ROWS not in columns else ""
