"""What an M expression stands for, as far as that is known without any data.

Text, numbers, `None`, lists and records (as dicts) are themselves.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from lineage_widget.languages.m.syntax import Node
from lineage_widget.model.records import STAR, Exposure
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Effect, Ref
from lineage_widget.platforms.fabric.items import Item

Value = Any


@dataclass(frozen=True, eq=False)
class Unknown:
    """Known only at run time. `refs` are the columns, and the rows of other tables, that it is made from."""

    refs: tuple[Ref, ...] = ()
    #: As a piece of text, with `${name}` for each part that is not known.
    text: str = ""
    aggregate: bool = False
    #: It comes from a source that cannot be named, so it is no constant.
    outside: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    op: int
    #: The columns that hold tables, as a merge leaves them, by name.
    nested: "Mapping[str, Table]" = field(default_factory=dict)
    #: For a list of files: their folder, which each row's `Content` stands for.
    folder: "Source | None" = None
    #: The names that this `Content` has had.
    contents: tuple[str, ...] = ("Content", "Data")
    #: Its columns are those of the operator being built, as for the rows of one group.
    is_current: bool = False


@dataclass(frozen=True, eq=False)
class Row:
    """What `_` is in `each [a] + [b]`."""

    table: Table


@dataclass(frozen=True)
class Source:
    """A place in a data source, as far as navigation has come."""

    #: `database`, `lakehouse`, `folder`, `file`, `feed`, `dataflow` or `model`.
    kind: str
    dialect: str | None = None
    #: The Fabric item that holds the tables or files.
    store: Item | None = None
    #: The database, and whether that is only a GUID or a parameter, which says nothing about its name.
    catalog: str = ""
    is_unnamed: bool = False
    is_fabric: bool = False
    #: The short name of a server outside Fabric, where its address is spelt out.
    server: str = ""
    schema: str = ""
    table: str = ""
    path: str = ""
    #: For a listing that a filter has cut down to the one entry at `path`: that entry's name.
    picked: str = ""


@dataclass(frozen=True, eq=False)
class Builtin:
    """A name that the document does not define: a library function, or a constant such as `JoinKind.Inner`."""

    name: str


@dataclass(frozen=True, eq=False)
class Code:
    """A text of M, and where its first line stands."""

    text: str
    at: SourceSpan
    #: False where the text's lines are not the file's, as inside JSON.
    has_lines: bool = True


@dataclass(eq=False)
class Scope:
    code: Code
    outer: "Scope | None" = None
    values: dict[str, Value] = field(default_factory=dict)
    #: What is worked out on first use, and the names being worked out now.
    waiting: dict[str, tuple[Node, Code]] = field(default_factory=dict)
    busy: set[str] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Function:
    node: Node
    scope: Scope


def leaves(value: Value) -> Iterator[Value]:
    """All that a list or record holds, at any depth. A part that stands in several places comes once."""
    pending, seen = [value], set()
    while pending:
        one = pending.pop()
        if not isinstance(one, list | dict):
            yield one
        elif id(one) not in seen:
            seen.add(id(one))
            pending += reversed(list(one.values() if isinstance(one, dict) else one))


def refs_in(value: Value) -> tuple[Ref, ...]:
    refs: list[Ref] = []
    for leaf in leaves(value):
        if isinstance(leaf, Unknown):
            refs += leaf.refs
        elif isinstance(leaf, Row):
            refs.append(Ref((STAR,)))
        elif isinstance(leaf, Table) and not leaf.is_current:
            refs.append(Ref((), op=leaf.op))
    return tuple(dict.fromkeys(refs))


def raised(refs: Iterable[Ref], effect: Effect = "derived", exposure: Exposure = "derived") -> tuple[Ref, ...]:
    """The references, once a function has been put around them."""
    return tuple(
        ref
        if ref.exposure == "aggregated"
        else replace(ref, effect="aggregate" if ref.effect == "aggregate" else effect, exposure=exposure)
        for ref in refs
    )


def computed(value: Value, effect: Effect = "derived", exposure: Exposure = "derived") -> Unknown:
    """What some function makes of the value."""
    parts = list(leaves(value))
    unknowns = [part for part in parts if isinstance(part, Unknown)]
    return Unknown(
        raised(refs_in(value), effect, exposure),
        aggregate=effect == "aggregate" or any(one.aggregate for one in unknowns),
        outside=any(one.outside for one in unknowns) or any(isinstance(part, Source) for part in parts),
    )


def as_text(value: Value) -> str:
    """The value as part of a name or a query. What is not known shows as a placeholder."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int | float):
        return str(value)
    if value is None:
        return ""
    return value.text if isinstance(value, Unknown) and value.text else "${value}"


def column_names(value: Value) -> list[str] | None:
    """One name or a list of them. None where any is not known."""
    names = value if isinstance(value, list) else [value]
    return names if all(isinstance(name, str) for name in names) else None
