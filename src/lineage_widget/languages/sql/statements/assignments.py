"""The SET list of UPDATE, MERGE and an INSERT's conflict clause."""

from collections.abc import Sequence
from dataclasses import dataclass

from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql
from lineage_widget.plan.operators import Alias, Union


@dataclass(frozen=True)
class Assignment:
    #: The name parts of each column that it sets: several for `(a, b) = (SELECT ...)`.
    columns: list[tuple[str, ...]]
    #: What to put after SELECT to get the value, or the whole query for several columns.
    value: tuple[TokenSpan | str, ...]


def read_assignments(span: TokenSpan) -> list[Assignment]:
    found = []
    for entry in span.split():
        left = entry.take_until("=", ":=")
        if not left or not entry[1:]:
            raise UnreadableSql("SET needs `column = value`", left.at)
        value = entry[1:]
        if left.word() != "(":
            is_compound = left.word(len(left) - 1) in ("+", "-", "*", "/", "%", "&", "|", "^")  # a += b
            name = left[:-1] if is_compound else left
            found.append(Assignment([name[:].take_name()], (left, "(", value, ")") if is_compound else (value,)))
            continue
        columns = [piece.take_name() for piece in left.unwrapped().split()]
        if not columns:
            raise UnreadableSql("SET has no columns in its brackets", left.at)
        value.take("ROW")
        if value.is_query():
            found.append(Assignment(columns, (value,)))
        else:
            found += [
                Assignment([column], (part,)) for column, part in zip(columns, value.unwrapped().split(), strict=False)
            ]
    if not found:
        raise UnreadableSql("SET has no columns", span.at)
    return found


def lower_assignments(
    statement: Statement,
    assignments: Sequence[Assignment],
    names: Sequence[Sequence[str]],
    rows: int,
    outer: tuple[int, ...] = (),
) -> int:
    """The new values under `names`, which has a list for each assignment."""
    ops = []
    for assignment, columns in zip(assignments, names, strict=True):
        if len(columns) > 1:
            op = statement.query(*assignment.value, outer=(rows, *outer))
        else:
            op = statement.query("SELECT", *assignment.value, input=rows, outer=outer, as_values=True)
        ops.append(statement.add(Alias(op, (), tuple(columns))))
    return ops[0] if len(ops) == 1 else statement.add(Union(tuple(ops), by_name=True))


def column_of(parts: tuple[str, ...], tables: Sequence[str]) -> str:
    """`t.address` sets `address`, and so does `address.city` where no table is called `address`."""
    keys = [part.lower() for part in parts]
    last_table = max((position for position, key in enumerate(keys[:-1]) if key in tables), default=-1)
    return parts[last_table + 1]


def lower_set(
    statement: Statement, span: TokenSpan, tables: Sequence[str], rows: int, outer: tuple[int, ...] = ()
) -> int:
    assignments = read_assignments(span)
    names = [[column_of(parts, tables) for parts in assignment.columns] for assignment in assignments]
    return lower_assignments(statement, assignments, names, rows, outer)
