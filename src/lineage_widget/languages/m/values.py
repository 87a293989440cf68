"""What an M expression stands for, as far as that is known without any data.

Text, numbers, `None`, lists and records (as dicts) are themselves.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from lineage_widget.languages.m.syntax import Node
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.records import STAR, Exposure
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Effect, Ref
from lineage_widget.plan.frame import Frame

Value = Any


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that only a run gives. `refs` are the columns, and the rows of other tables, that it is made from."""

    refs: tuple[Ref, ...] = ()
    #: The value as partial text, with a placeholder for each part that is not known.
    text: str = ""
    aggregate: bool = False
    #: The value comes from a source that cannot be named, so it is no constant.
    outside: bool = False


@dataclass(frozen=True)
class Source:
    """A place in a data source, as far as navigation has come. The library's subclass says where that is."""

    #: `file`, `folder`, or any other word of the library's.
    kind: str
    table: str = field(default="", kw_only=True)


@dataclass(frozen=True, eq=False)
class Table:
    frame: Frame
    #: The columns that hold tables, as a merge leaves them, by name.
    nested: "Mapping[str, Table]" = field(default_factory=dict)
    #: For a list of files: their folder, which each row's `Content` stands for.
    folder: Source | None = None
    #: The names that this `Content` column has had.
    contents: tuple[str, ...] = ("Content", "Data")
    #: These are the rows of one group in `Table.Group`, so their columns are those of the operator being built.
    is_group: bool = False

    @property
    def op(self) -> int:
        return self.frame.op


@dataclass(frozen=True, eq=False)
class Row:
    """What `_` is in `each [a] + [b]`."""

    table: Table


@dataclass(frozen=True, eq=False)
class Builtin:
    """A name that the document does not define: a library function, or a constant such as `JoinKind.Inner`."""

    name: str


@dataclass(frozen=True, eq=False)
class Code:
    """A text of M, and where it stands."""

    text: str
    at: SourceSpan
    #: False where the text's lines are not the file's, as inside JSON.
    has_lines: bool = True


@dataclass(eq=False)
class Scope:
    code: Code
    outer: "Scope | None" = None
    values: dict[str, Value] = field(default_factory=dict)
    #: The definitions that are evaluated on first use, and the names of those being evaluated now.
    lazy: dict[str, tuple[Node, Code]] = field(default_factory=dict)
    active: set[str] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Function:
    node: Node
    scope: Scope


def leaves(value: Value) -> Iterator[Value]:
    """All that a list or record holds, at any depth. A list or record that stands in several places comes once."""
    pending, seen = [value], set()
    while pending:
        part = pending.pop()
        if not isinstance(part, list | dict):
            yield part
        elif id(part) not in seen:
            seen.add(id(part))
            pending += reversed(part.values() if isinstance(part, dict) else part)


def size_of(value: Value) -> int:
    """What it costs to go through the value once, in the size that a `Budget` charges by."""
    size, pending, seen = 0, [value], set()
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            size += len(part)
        elif isinstance(part, Unknown):
            size += len(part.text) + 50 * len(part.refs)
        elif isinstance(part, Table):
            size += 5 * len(part.nested)
        elif isinstance(part, list | dict) and id(part) not in seen:
            seen.add(id(part))
            size += 20 * len(part)
            pending += part.values() if isinstance(part, dict) else part
    return size


def refs_in(value: Value) -> tuple[Ref, ...]:
    refs: list[Ref] = []
    for leaf in leaves(value):
        if isinstance(leaf, Unknown):
            refs += leaf.refs
        elif isinstance(leaf, Row):
            refs.append(Ref((STAR,)))
        elif isinstance(leaf, Table) and not leaf.is_group:
            refs.append(Ref((), op=leaf.op))
    return tuple(dict.fromkeys(refs))


def with_effect(refs: Iterable[Ref], effect: Effect, exposure: Exposure) -> tuple[Ref, ...]:
    """The references, once a function has been put around them. What is aggregated stays so."""
    return tuple(
        ref
        if ref.exposure == "aggregated"
        else replace(ref, effect="aggregate" if ref.effect == "aggregate" else effect, exposure=exposure)
        for ref in refs
    )


def derived_from(value: Value, effect: Effect = "derived", exposure: Exposure = "derived") -> Unknown:
    """The result of a function of the value, of which no more is known than its effect."""
    parts = list(leaves(value))
    unknowns = [part for part in parts if isinstance(part, Unknown)]
    return Unknown(
        with_effect(refs_in(value), effect, exposure),
        aggregate=effect == "aggregate" or any(part.aggregate for part in unknowns),
        outside=any(part.outside for part in unknowns) or any(isinstance(part, Source) for part in parts),
    )


def as_text(value: Value) -> str:
    """The value as part of a name or a query. What is not known shows as a placeholder."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int | float):
        return str(value)
    if value is None:
        return ""
    return value.text if isinstance(value, Unknown) and value.text else placeholder("value")
