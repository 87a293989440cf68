"""UPDATE, DELETE and MERGE, whose target may be an alias, one of several joined tables, or a CTE over a table."""

from collections.abc import Sequence

from sqlglot import exp

from lineage_widget.languages.sql.query.names import table_parts
from lineage_widget.languages.sql.query.sources import members
from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.clauses import Assignment, lower_returning, lower_set, read_assignments
from lineage_widget.languages.sql.statements.insert import insert, take_hints
from lineage_widget.languages.sql.statements.variables import assign
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Filter, Join, Project
from lineage_widget.plan.selectors import Star

_TAIL = ("OUTPUT", "FROM", "WHERE", "RETURNING", "ORDER BY", "LIMIT", "OPTION")


def _qualifiers(source: exp.Expr) -> list[str]:
    """The lower-cased words that may qualify the columns of a member of FROM."""
    parts = table_parts(source) if isinstance(source, exp.Table) else ()
    return [name.lower() for name in (source.alias, *parts) if name]


def _resolve_target(statement: Statement, source: exp.Expr, column: str = "") -> tuple[Target, str]:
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
        item = next((item.unalias() for item in select.expressions if item.output_name.lower() == column.lower()), None)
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
    """The tables of an UPDATE or DELETE: those in `head`, and those of the FROM or USING in `span`."""

    def __init__(self, statement: Statement, head: TokenSpan, span: TokenSpan, early_tables: TokenSpan) -> None:
        self.statement = statement
        output = span.take_until(*_TAIL[1:]) if span.take("OUTPUT") else span[:0]
        has_tables = span.take_any("FROM", "USING")
        tables = span.take_until("WHERE", "RETURNING", "ORDER BY", "LIMIT", "OPTION") if has_tables else span[:0]
        span.take("ALL")
        tail = span.take_until("RETURNING", "OPTION", "LOG")
        returning = span.take_until("ORDER BY", "LIMIT", "LOG")
        limit = span if span.word() != "LOG" else span[:0]  # SQLite has it after RETURNING.
        self.output = returning[1:] if not output and returning.word() == "RETURNING" else output
        self.picks_rows = bool(tables or tail or limit or statement.picks)
        tables, tail = tables or early_tables, tail[:0] if tail.starts("WHERE", "CURRENT", "OF") else tail
        self.head = statement.parse("SELECT * FROM", head)
        self.body = (
            statement.parse("SELECT * FROM" if tables else "SELECT *", tables, tail, limit)
            if tables or tail or limit
            else None
        )
        firsts = list(members(self.head[0]))
        others = list(members(self.body[0])) if self.body else []
        stand_ins = [_find_member(statement, first, others) for first in firsts]
        #: Whether the names after the verb only refer to members of FROM, as in `UPDATE o SET ... FROM orders o`.
        self.names_members = all(stand_ins)
        self.candidates = [member for member in stand_ins if member] if self.names_members else firsts

    def lower(self, updated: dict[int, tuple[str, ...]]) -> int:
        """The rows to change. `updated` has the columns that are set, by the `id` of each member that is changed."""
        self.statement.updated.update(updated)
        op = None
        for tree, env in filter(None, (None if self.names_members else self.head, self.body)):
            op = self.statement.runner.lower_rows(env, tree, op)
            env.keep_other_reads(tree)
        self.statement.updated.clear()
        if op is None:
            raise UnreadableSql("a table was expected")
        return op


def update(statement: Statement, span: TokenSpan, table: TokenSpan | None = None) -> int | None:
    """With `table`, the span starts at the assignments."""
    take_hints(statement, span)
    if span.has("ELSE"):  # Teradata's upsert
        insert(statement, span.after_word("ELSE")[1:])
        span = span.take_until("ELSE")
    span.skip("ONLY", "LOW_PRIORITY", "IGNORE", "OR", "REPLACE")
    head = table or span.take_until("SET", "FROM")
    early_tables = span[:0] if table else span.take_until("SET")[1:]  # Teradata puts FROM before SET.
    if not (table or span.take("SET")):
        raise UnreadableSql("UPDATE has no SET")
    if span.starts("ROW", "=") and (record := statement.context.locals.variables.get(span.value(2).lower())):
        span.take_until(*_TAIL)
        _set_row(statement, _Tables(statement, head, span, early_tables), record.op)
        return None
    assignments = read_assignments(span.take_first(span.find(_TAIL, 1)))
    tables = _Tables(statement, head, span, early_tables)
    variables = [entry for entry in assignments if entry.names[0][0].startswith("@")]
    aliases = [source.alias_or_name.lower() for source in tables.candidates]
    groups: list[list[Assignment]] = [[] for _ in aliases]
    for entry in assignments:
        qualifier = "".join(entry.names[0][-2:-1]).lower()
        if entry not in variables:
            groups[aliases.index(qualifier) if qualifier and qualifier in aliases else 0].append(entry)
    changed = [(source, group) for source, group in zip(tables.candidates, groups, strict=True) if group]
    op = tables.lower({id(source): _columns_set(source, group) for source, group in changed})
    for entry in variables:
        assign(statement, entry.names[0][0], statement.query("SELECT", *entry.value, input=op))
    every_row = not tables.picks_rows and len(aliases) == 1
    targets = [target for source, group in changed for target in _write_set(statement, source, group, op, every_row)]
    return lower_returning(statement, tables.output, targets[0], changed[0][0].alias_or_name, op) if targets else None


def _set_row(statement: Statement, tables: _Tables, record: int | None) -> None:
    """PL/SQL's `SET ROW = rec`."""
    rows, target = tables.lower({id(tables.candidates[0]): ()}), _resolve_target(statement, tables.candidates[0])[0]
    values = statement.add(Project(rows, () if record is None else (Star(op=record),)))
    statement.write("update", target, statement.align(values, target, ()))


def _columns_set(source: exp.Expr, assignments: list[Assignment]) -> tuple[str, ...]:
    return tuple(column for entry in assignments for column in entry.columns(_qualifiers(source)))


def _write_set(
    statement: Statement, source: exp.Expr, sets: list[Assignment], rows: int, every_row: bool
) -> list[Target]:
    groups: dict[Target, list[tuple[Assignment, list[str]]]] = {}
    for entry in sets:
        landed = [_resolve_target(statement, source, column) for column in entry.columns(_qualifiers(source))]
        groups.setdefault(landed[0][0], []).append((entry, [column for _, column in landed]))
    for target, group in groups.items():
        op = statement.unite(*(entry.lower(statement, names, rows) for entry, names in group))
        old = None if target.name else statement.shape(target)
        statement.write("update", target, op)
        if old is not None and every_row and isinstance(source, exp.Table) and not statement.ctes:
            # Nothing is left of what these columns of a temporary table held.
            items = tuple(Item(name, Expr(name, (Ref((name,), op=op),))) for _, names in group for name in names)
            statement.set_temp(target, statement.add(Project(old, (Star().replacing(items),))))
    return list(groups)


def delete(statement: Statement, span: TokenSpan, table: TokenSpan | None = None) -> int | None:
    """With `table`, the span starts at WHERE."""
    take_hints(statement, span)
    span.skip("LOW_PRIORITY", "QUICK", "IGNORE", "FROM", "ONLY")
    tables = _Tables(statement, table or span.take_until(*_TAIL, "USING", "ALL"), span, span[:0])
    changed = tables.candidates if tables.names_members else tables.candidates[:1]
    op = tables.lower(dict.fromkeys(map(id, changed), ()))
    targets = [_resolve_target(statement, source)[0] for source in changed]
    result = lower_returning(statement, tables.output, targets[0], changed[0].alias_or_name, op)
    for target in targets:
        statement.write("delete", target, op, "none")
        old = None if target.name else statement.shape(target)
        if old is not None and tables.picks_rows:
            statement.set_temp(target, statement.add(Filter(old, (Condition(Expr("", (Ref((), op=op),)), "key"),))))
        elif old is not None and not statement.ctes:
            statement.empty_temp(target)
    return result


def merge(statement: Statement, span: TokenSpan) -> int | None:
    take_hints(statement, span)
    evolves = span.take("WITH", "SCHEMA", "EVOLUTION")
    span.take("INTO")
    head = span.take_until("USING")
    matching = span.take_until("WHEN")[1:]
    clauses = span.take_until("OUTPUT", "RETURNING", "OPTION", "LOG").split("WHEN")
    if not matching or not clauses:
        raise UnreadableSql("MERGE needs USING and a WHEN clause")
    hint = head.find(("WITH",))  # MERGE t WITH (HOLDLOCK) AS x
    tree, env = statement.parse("SELECT * FROM", head[:hint], head[head.after(hint + 1) :])
    changed = next(members(tree))
    statement.updated[id(changed)] = ()
    old = statement.runner.lower_rows(env, tree, None)
    statement.updated.clear()
    on = max((position for position, word in matching.top() if word in ("ON", "USING")), default=len(matching))
    new = statement.lower_tables("FROM", matching[:on])
    if matching.word(on) == "USING":  # DuckDB
        both = statement.add(Join(old, new, "right", using=matching[on + 1 :].unwrapped().names()))
    else:
        both = statement.lower_tables("WHERE", matching[on + 1 :], left=statement.add(Join(old, new)))
    target = _resolve_target(statement, changed)[0]

    def lower_action(verb: str, body: TokenSpan, rows: int) -> list[int]:
        """The columns that one WHEN clause writes, and the rows that it does so for."""
        chosen = statement.add(Project(rows, ()))
        if verb in ("DELETE", "DO", "ERROR"):
            return [chosen]
        if verb not in ("UPDATE", "INSERT"):
            raise UnreadableSql("a WHEN clause needs UPDATE, INSERT or DELETE", body.at)
        body.take("SET")
        if body.word() == "*" or (body.has("NAME") and body.word() in ("ALL", "BY")):
            op = statement.query("SELECT", body, input=new) if body.word() == "*" else new
            # WITH SCHEMA EVOLUTION lets `*` add columns to the target.
            return [chosen, op if evolves else statement.align_by_name(op, target)]
        if verb == "UPDATE" and body and not body.starts("BY", "POSITION"):
            return [lower_set(statement, body, _qualifiers(changed), rows)]
        columns = body.take_columns()
        body.take_until("VALUES", "DEFAULT")
        if body.word() == "DEFAULT":
            return [chosen]
        values = body[1:].take_brackets()
        op = statement.query("SELECT", values, input=rows, as_values=True) if values else new
        return [chosen, statement.align(op, target, columns)]

    ops = [statement.add(Project(both, ()))]
    for clause in clauses:
        is_insert = clause.starts("NOT", "MATCHED") and not clause[2:].starts("BY", "SOURCE")
        rows = new if is_insert else old if clause.starts("NOT") else both
        case = " ".join(clause.take_until("AND", "THEN").words).removesuffix(" BY TARGET")
        if condition := clause.take_until("THEN")[1:]:
            rows = statement.lower_tables("WHERE", condition, left=rows)
        rows = statement.with_clause(rows, f"WHEN {case} THEN {'DO NOTHING' if clause.has('DO') else clause.word(1)}")
        verb, body = clause.take_first(2).word(1), clause.take_until("WHERE", "DELETE")
        for condition in clause.split("DELETE"):  # Oracle's WHERE and DELETE WHERE
            rows = statement.lower_tables("WHERE", condition[1:], left=rows) if condition[1:] else rows
        ops += lower_action(verb, body, rows)
    statement.write("merge", target, statement.unite(*ops))
    output = span[1:].take_until("OPTION") if span.word() in ("OUTPUT", "RETURNING") else span[:0]
    return lower_returning(statement, output, target, changed.alias_or_name, new)
