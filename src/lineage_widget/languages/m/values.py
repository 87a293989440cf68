"""What an M expression stands for, as far as that is known without any data.

Text, numbers, `None`, lists and records (as dicts) are themselves.
"""

import operator
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.languages.m.syntax import Code, Node
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.records import STAR, Exposure
from lineage_widget.plan.expressions import Effect, Ref
from lineage_widget.plan.frame import Frame

Value = Any
#: The longest text or list that is kept. Doubling one in each step would fill any memory.
LONGEST = 1 << 18
LONGEST_RANGE = 300
_ON_NUMBERS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
}  # fmt: skip


class Unknown(Struct, frozen=True, eq=False):
    """A value that only a run gives. `refs` are the columns, and the rows of other tables, that it is made from."""

    refs: tuple[Ref, ...] = ()
    #: The value as partial text, with a placeholder for each part that is not known.
    text: str = ""
    aggregate: bool = False
    #: The places in data sources that it is made from, which are read once the value is used.
    sources: "tuple[Source, ...]" = ()
    #: For a stored column as it is: its table and its name there.
    stored: "tuple[Source, str] | None" = None


class Failure(Unknown, frozen=True, eq=False):
    """What `error` gives, which is no value."""


class Source(Struct, frozen=True):
    """A place in a data source, as far as navigation has come. The library's subclass says where that is."""

    #: `file`, `folder`, or any other word of the library's.
    kind: str
    table: str = ""
    #: The columns of other tables that decide which rows it gives.
    refs: tuple[Ref, ...] = ()
    #: The field that was last taken from a file, which may be a value or hold more rows.
    member: str = ""
    #: The file stands for the list of its sheets, until one's `Data` is taken.
    has_parts: bool = False


class Either(Source, frozen=True, kw_only=True):
    """The places of which only a run picks one. Navigation goes on in each."""

    arms: tuple[Source, ...]


class Several(list[Value]):
    """A list that holds any number of values like these, as a column of nested tables does."""


class Table(Struct, frozen=True, eq=False):
    frame: Frame
    #: The columns that hold tables, as a merge leaves them, by name.
    nested: "Mapping[str, Table]" = {}
    #: For a list of files: their folder, which each row's `Content` stands for.
    folder: Source | None = None
    #: The names that this `Content` column has had.
    contents: tuple[str, ...] = ("Content", "Data")
    #: These are the rows of one group in `Table.Group`, so their columns are those of the operator being built.
    is_group: bool = False
    #: It stands for one of its rows, as `T{0}` does.
    is_row: bool = False
    #: For a nested table that is the field of a file, and so may be a plain value: the field.
    member: str = ""
    #: All its columns in order, where the query itself tells them.
    names: tuple[str, ...] | None = None
    #: The stored table that it was read from, and the columns that are not its own under their own name.
    origin: Source | None = None
    moved: Mapping[str, tuple[Source, str] | None] = {}
    #: Where its rows are typed in: the operator that gives them, and each column's values. Any step outdates them.
    typed: tuple[int, Mapping[str, list[Value]]] | None = None

    @property
    def cells(self) -> Mapping[str, list[Value]]:
        return self.typed[1] if self.typed and self.typed[0] == self.op and not self.is_row else {}

    def stored(self, name: str) -> tuple[Source, str] | None:
        """The stored table and column that a column is a copy of."""
        return self.moved.get(name, (self.origin, name) if self.origin else None)

    @property
    def op(self) -> int:
        return self.frame.op


class Row(Struct, frozen=True, eq=False):
    """What `_` is in `each [a] + [b]`."""

    table: Table


class Builtin(Struct, frozen=True, eq=False):
    """A name that the document does not define: a library function, or a constant such as `JoinKind.Inner`."""

    name: str


class Scope(Struct, eq=False):
    """The names that a piece of code sees. The outermost one holds a document's queries."""

    code: Code
    outer: "Scope | None" = None
    values: dict[str, Value] = {}
    #: The definitions that are evaluated on first use, and the names of those being evaluated now.
    lazy: dict[str, tuple[Node, Code]] = {}
    active: set[str] = set()
    #: The undecided tests that each definition has gone through, and its values where some of them are answered.
    tests: "dict[str, frozenset[Test]]" = {}
    narrowed: "dict[tuple[str, frozenset[tuple[Test, bool]]], Value]" = {}


#: The test of an `if`: its tokens, and the scopes that define its names. Two that are equal have the same answer.
Test = tuple[tuple[str, ...], tuple[Scope | None, ...]]


class Function(Struct, frozen=True, eq=False):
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
            size += len(part.text) + 50 * (len(part.refs) + len(part.sources))
        elif isinstance(part, Table):
            size += 5 * (len(part.nested) + len(part.moved) + len(part.names or ()))
        elif isinstance(part, Source):
            size += 50 * len(part.arms if isinstance(part, Either) else part.refs)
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


def derived_from(value: Value, effect: Effect = "derived", exposure: Exposure = "derived") -> Unknown:
    """The result of a function of the value, of which no more is known than its effect. What is aggregated stays so."""
    refs = tuple(
        ref
        if ref.exposure == "aggregated"
        else replace(ref, effect="aggregate" if ref.effect == "aggregate" else effect, exposure=exposure)
        for ref in refs_in(value)
    )
    aggregate, sources = effect == "aggregate", list[Source]()
    for leaf in leaves(value):
        aggregate |= isinstance(leaf, Unknown) and leaf.aggregate
        sources += [leaf] if isinstance(leaf, Source) else leaf.sources if isinstance(leaf, Unknown) else ()
    return Unknown(refs, "", aggregate, tuple(dict.fromkeys(sources)))


def as_condition(value: Value) -> Unknown:
    """The value as one that only chooses among others. Read its sources first."""
    whole = derived_from(value)
    return replace(whole, refs=tuple(dict.fromkeys(replace(ref, role="condition") for ref in whole.refs)))


def holds(value: Value, *kinds: type) -> bool:
    return any(isinstance(leaf, kinds) for leaf in leaves(value))


def is_constant(value: Value) -> bool:
    return not isinstance(value, Several) and _are_scalars(list(leaves(value)))


def expand_range(first: Value, last: Value) -> list[Value] | None:
    """`1..3` or `"a".."c"`. None where an end is not known, or where it is too long to list names."""
    is_text = all(isinstance(end, str) and len(end) == 1 for end in (first, last))
    ends = (ord(first), ord(last)) if is_text else (first, last)
    if not all(isinstance(end, int) for end in ends) or ends[1] - ends[0] >= LONGEST_RANGE:
        return None
    return [chr(number) if is_text else number for number in range(ends[0], ends[1] + 1)]


def as_text(value: Value) -> str:
    """The value as part of a name or a query. What is not known shows as a placeholder."""
    if isinstance(value, bool):
        return str(value).lower()
    if _are_scalars([value]):
        return "" if value is None else str(value)
    return value.text if isinstance(value, Unknown) and value.text else placeholder("value")


def apply_operator(sign: str, operands: list[Value]) -> Value:
    """Any operator on values other than tables."""
    left, right = operands[0], operands[-1]
    if sign == "&":
        if isinstance(left, dict) and isinstance(right, dict):
            return left | right
        if isinstance(left, list) and isinstance(right, list) and len(left) + len(right) < LONGEST:
            return Several(left + right) if Several in map(type, operands) else left + right
        return concatenate(operands)
    if sign in ("=", "<>") and _are_scalars(operands):
        return (left == right) == (sign == "=")
    if sign in ("=", "<>") and None in operands and any(isinstance(one, Table | Source) for one in operands):
        return Unknown()  # Whether a step failed says nothing of its rows.
    if sign in _ON_NUMBERS and all(isinstance(one, int) and abs(one) < 1 << 32 for one in operands):
        return _ON_NUMBERS[sign](left if len(operands) > 1 else 0, right)
    if sign in ("and", "or") and any(operand is (sign == "or") for operand in operands):
        return sign == "or"
    if sign == "error":
        return Failure()
    if sign in ("and", "or", "not") and all(isinstance(operand, bool) for operand in operands):
        return not left if sign == "not" else (left and right) if sign == "and" else (left or right)
    if sign == "??" and not isinstance(left, Unknown):
        return right if left is None else left
    return derived_from(operands)


def concatenate(pieces: list[Value], separator: str = "") -> Value:
    """A text, or where a piece is not known, an Unknown that holds the partial text."""
    texts = [as_text(piece) for piece in pieces]
    if sum(map(len, texts)) + len(separator) * len(texts) > LONGEST:
        return derived_from(pieces)
    text = separator.join(texts)
    return text if _are_scalars(pieces) else replace(derived_from(pieces), text=text)


def _are_scalars(values: list[Value]) -> bool:
    return all(isinstance(value, str | int | float | None) for value in values)
