"""The clauses that INSERT, UPDATE, DELETE and MERGE share: SET, and OUTPUT or RETURNING."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.variables import assign_columns
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql
from lineage_widget.plan.operators import Alias, Join, Scan


class Assignment(NamedTuple):
    #: The name parts of each column that it sets: several for `(a, b) = (SELECT ...)`.
    names: list[tuple[str, ...]]
    #: What to put after SELECT to get the value, or the whole query for several columns.
    value: tuple[TokenSpan | str, ...]

    def columns(self, tables: Sequence[str]) -> Iterator[str]:
        """`t.address` sets `address`, and so does `address.city` where none of the `tables` is called `address`."""
        for parts in self.names:
            qualifiers = (position for position, part in enumerate(parts[:-1]) if part.lower() in tables)
            yield parts[max(qualifiers, default=-1) + 1]

    def lower(self, statement: Statement, columns: Iterable[str], rows: int, outer: tuple[int, ...] = ()) -> int:
        """The new values, under these names."""
        if len(self.names) > 1:
            op = statement.query(*self.value, outer=(rows, *outer))
        else:
            op = statement.query("SELECT", *self.value, input=rows, outer=outer, as_values=True)
        return statement.add(Alias(op, (), tuple(columns)))


def read_assignments(span: TokenSpan) -> list[Assignment]:
    found = []
    for entry in span.split():
        left, value = entry.take_until("=", ":="), entry[1:]
        if not left or not value:
            raise UnreadableSql("SET needs `column = value`", left.at)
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
            parts = value.unwrapped().split()
            found += [Assignment([column], (part,)) for column, part in zip(columns, parts, strict=False)]
    if not found:
        raise UnreadableSql("SET has no columns", span.at)
    return found


def lower_set(statement: Statement, span: TokenSpan, tables: Sequence[str], rows: int, *outer: int) -> int:
    ops = (entry.lower(statement, entry.columns(tables), rows, outer) for entry in read_assignments(span))
    return statement.unite(*ops)


def lower_returning(statement: Statement, clause: TokenSpan, target: Target, alias: str, *rows: int) -> int | None:
    """The changed rows, as columns of their table. `rows` are the statement's joined tables, which it may also name."""
    if not clause:
        return None
    changed = statement.add(Scan(target.name)) if target.name else statement.shape(target)
    if changed is None:
        return None
    items = clause.take_until("INTO", "BULK COLLECT INTO")
    if statement.family == "tsql":
        new, old = (statement.add(Alias(changed, (name,), via=target.label)) for name in ("inserted", "deleted"))
        source = statement.add(Join(new, old))
    else:
        source = statement.add(Alias(changed, (alias,), via=target.label))
    op = statement.query("SELECT", items, input=source, outer=rows)
    is_stored = clause.take_any("INTO", "BULK COLLECT INTO")
    if is_stored and statement.family == "tsql":
        log = statement.target(statement.take_name(clause))
        statement.write("output", log, statement.align(op, log, clause.take_columns()))
    elif is_stored:
        assign_columns(statement, clause, op)
    return op
