"""UPDATE and DELETE, whose target may be an alias, one of several joined tables, or a CTE over a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from lineage_widget.languages.sql.query.names import table_parts
from lineage_widget.languages.sql.query.sources import members
from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.assignments import (
    Assignment,
    column_of,
    lower_assignments,
    read_assignments,
)
from lineage_widget.languages.sql.statements.insert import skip_hints
from lineage_widget.languages.sql.statements.returning import lower_returning
from lineage_widget.languages.sql.statements.variables import assign
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Filter, Project
from lineage_widget.plan.selectors import Star

_TAIL = ("OUTPUT", "FROM", "WHERE", "RETURNING", "ORDER BY", "LIMIT", "OPTION")


@dataclass
class ChangedTable:
    """A member of the FROM clause that the statement changes."""

    source: exp.Expr
    assignments: list[Assignment] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """The lower-cased words that may qualify its columns."""
        parts = table_parts(self.source) if isinstance(self.source, exp.Table) else ()
        return [name.lower() for name in (self.source.alias, *parts) if name]


def resolve_target(statement: Statement, source: exp.Expr, column: str = "") -> tuple[Target, str]:
    """The table, and its column, that a write to a table, CTE or subquery lands in."""
    seen: set[int] = set()
    while id(source) not in seen:
        seen.add(id(source))
        query = source.this if isinstance(source, exp.Subquery) else None
        if isinstance(source, exp.Table):
            cte = None if source.db else statement.ctes.get(source.name.lower())
            if cte is None or cte.query is None or id(cte.query) in seen:
                return statement.target(table_parts(source)), column
            query = cte.query
        seen.add(id(query))
        select = query.unnest() if query else None
        sources = list(members(select)) if isinstance(select, exp.Select) else []
        if select is None or not sources:
            break
        item = next(
            (
                expression.unalias()
                for expression in select.expressions
                if expression.output_name.lower() == column.lower()
            ),
            None,
        )
        qualifier = item.table.lower() if isinstance(item, exp.Column) else ""
        column = item.name if isinstance(item, exp.Column) and column else column
        source = next((member for member in sources if member.alias_or_name.lower() == qualifier), sources[0])
    raise UnreadableSql("it does not say which table it changes")


def _find_member(statement: Statement, table: exp.Expr, others: Sequence[exp.Expr]) -> exp.Expr | None:
    """The member of FROM that the bare name after UPDATE or DELETE stands for."""
    if not isinstance(table, exp.Table) or table.alias:
        return None
    parts = [part.lower() for part in table_parts(table)]
    aliased = [other for other in others if [other.alias.lower()] == parts]
    tables = (other for other in others if isinstance(other, exp.Table))
    same = [other for other in tables if [*map(str.lower, table_parts(other))][-len(parts) :] == parts]
    plain = [other for other in same if not other.alias]
    only = same if len(same) == 1 and statement.family == "tsql" else []
    return next(iter(aliased or plain or only), None)


class _Tables:
    """The tables of an UPDATE or DELETE: those named first, and those of its FROM or USING."""

    def __init__(self, statement: Statement, head: TokenSpan, tables: TokenSpan, tail: TokenSpan) -> None:
        self.statement = statement
        if tail.starts("WHERE", "CURRENT", "OF"):
            tail = tail[:0]
        self.head = statement.parse("SELECT * FROM", head)
        self.body = statement.parse("SELECT * FROM" if tables else "SELECT *", tables, tail) if tables or tail else None
        firsts = list(members(self.head[0]))
        self.others = list(members(self.body[0])) if self.body else []
        stand_ins = [_find_member(statement, first, self.others) for first in firsts]
        #: Whether the names after the verb only refer to members of FROM, as in `UPDATE o SET ... FROM orders o`.
        self.names_members = all(stand_ins)
        self.candidates = [member for member in stand_ins if member] if self.names_members else firsts

    def lower(self, changed: Sequence[ChangedTable]) -> int:
        statement = self.statement
        for table in changed:
            columns = (
                column_of(parts, table.names) for assignment in table.assignments for parts in assignment.columns
            )
            statement.updated[id(table.source)] = tuple(columns)
        op = None
        for tree, env in filter(None, (None if self.names_members else self.head, self.body)):
            op = statement.runner.lower_rows(env, tree, op)
            env.keep_other_reads(tree)
        statement.updated.clear()
        if op is None:
            raise UnreadableSql("a table was expected")
        return op


def _clauses(span: TokenSpan) -> tuple[TokenSpan, TokenSpan, TokenSpan]:
    """Split what follows SET into OUTPUT or RETURNING, the tables of FROM or USING, and WHERE with the rest."""
    output = span.take_until(*_TAIL[1:]) if span.take("OUTPUT") else span[:0]
    tables = span.take_until("WHERE", "RETURNING", "ORDER BY", "OPTION") if span.take_any("FROM", "USING") else span[:0]
    tail = span.take_until("RETURNING", "OPTION", "LIMIT")
    return output or (span[1:] if span.word() == "RETURNING" else output), tables, tail


def update(statement: Statement, span: TokenSpan) -> int | None:
    skip_hints(span)
    span.skip("ONLY", "LOW_PRIORITY", "IGNORE", "OR", "REPLACE")
    head = span.take_until("SET", "FROM")
    early_tables = span.take_until("SET")[1:]  # Teradata puts FROM before SET.
    if not span.take("SET"):
        raise UnreadableSql("UPDATE has no SET")
    assignments = read_assignments(span.take_first(span.find(_TAIL, 1)))
    output, tables, tail = _clauses(span)
    rows = _Tables(statement, head, tables or early_tables, tail)
    candidates = [ChangedTable(source) for source in rows.candidates]
    variables = [entry for entry in assignments if entry.columns[0][0].startswith("@")]
    for assignment in assignments:
        qualifier = [part.lower() for part in assignment.columns[0][-2:-1]]
        owner = next(
            (entry for entry in candidates if [entry.source.alias_or_name.lower()] == qualifier), candidates[0]
        )
        if assignment not in variables:
            owner.assignments.append(assignment)
    changed = [entry for entry in candidates if entry.assignments]
    op = rows.lower(changed)
    for assignment in variables:
        assign(statement, assignment.columns[0][0], statement.query("SELECT", *assignment.value, input=op))
    every_row = not tables and not tail and len(candidates) == 1
    targets = [target for entry in changed for target in _write_assignments(statement, entry, op, every_row)]
    return lower_returning(statement, output, targets[0], changed[0].source.alias_or_name, op) if targets else None


def _write_assignments(statement: Statement, changed: ChangedTable, rows: int, every_row: bool) -> list[Target]:
    groups: dict[Target, list[tuple[Assignment, list[str]]]] = {}
    for assignment in changed.assignments:
        landed = [
            resolve_target(statement, changed.source, column_of(parts, changed.names)) for parts in assignment.columns
        ]
        groups.setdefault(landed[0][0], []).append((assignment, [column for _, column in landed]))
    for target, group in groups.items():
        op = lower_assignments(statement, [entry for entry, _ in group], [names for _, names in group], rows)
        old = None if target.name else statement.shape(target)
        statement.write("update", target, op)
        if old is not None and every_row and isinstance(changed.source, exp.Table) and not statement.ctes:
            # Nothing is left of what these columns of a temporary table held.
            items = tuple(Item(name, Expr(name, (Ref((name,), op=op),))) for _, names in group for name in names)
            statement.set_temp(target, statement.add(Project(old, (Star().replacing(items),))))
    return list(groups)


def delete(statement: Statement, span: TokenSpan) -> int | None:
    skip_hints(span)
    span.skip("LOW_PRIORITY", "QUICK", "IGNORE", "FROM", "ONLY")
    head = span.take_until(*_TAIL, "USING", "ALL")
    output, tables, tail = _clauses(span)
    rows = _Tables(statement, head, tables, tail)
    changed = [ChangedTable(source) for source in (rows.candidates if rows.names_members else rows.candidates[:1])]
    op = rows.lower(changed)
    targets = [resolve_target(statement, table.source)[0] for table in changed]
    result = lower_returning(statement, output, targets[0], changed[0].source.alias_or_name, op)
    for target in targets:
        statement.write("delete", target, op, "none")
        old = None if target.name else statement.shape(target)
        if old is not None and (tables or tail):
            statement.set_temp(target, statement.add(Filter(old, (Condition(Expr("", (Ref((), op=op),)), "key"),))))
        elif old is not None and not statement.ctes:
            statement.empty_temp(target)
    return result
