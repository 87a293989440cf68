"""INSERT in all its forms: by position or name, into partitions or several tables, on conflict, and as a flow."""

from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.clauses import lower_returning, lower_set, read_assignments
from lineage_widget.languages.sql.statements.fetches import may_run_text
from lineage_widget.languages.sql.syntax.definitions import string_after
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql
from lineage_widget.languages.sql.syntax.tokens import STRING
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref, copies
from lineage_widget.plan.operators import Alias, Filter, Join, Opaque, Project
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import cell_warning

_MODIFIERS = ("OR", "REPLACE", "IGNORE", "ABORT", "ROLLBACK", "FAIL", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED")
_LITERAL = frozenset({STRING, "(", ")", ",", "-", ".", "NULL", "TRUE", "FALSE", "DEFAULT"})
_MOST_LISTED = 20_000
_SOURCES = ("SELECT", "SEL", "VALUES", "VALUE", "FROM", "TABLE", "EXEC", "EXECUTE", "SET", "DEFAULT")
_AFTER_ROWS = {"ON": ("CONFLICT", "DUPLICATE"), "LOG": ("ERRORS",)}
_CAPTURE_CLAUSES = ("KEYS", "WHERE", "IGNORE", "APPLY", "SEQUENCE", "COLUMNS", "STORED", "TRACK")


def take_hints(statement: Statement, span: TokenSpan) -> None:
    """Step over an optimizer hint, and note T-SQL's `TOP (10) PERCENT`."""
    if span.word().startswith("/*+"):
        span.take_first(1)
    if span.starts("TOP", "("):
        limit = span.take_first(span.after(1) + (span.word(span.after(1)) == "PERCENT"))
        statement.picks.append(Condition(Expr(limit.written), "clause"))


def insert(statement: Statement, span: TokenSpan, source: int | None = None) -> int | None:
    """Read what follows INSERT, and give the rows of RETURNING. `source` is the FROM that Hive puts in front."""
    take_hints(statement, span)
    span.skip(*_MODIFIERS)
    overwrite = span.take("OVERWRITE")
    if span.word() in ("ALL", "FIRST", "WHEN"):
        _insert_all(statement, span)
        return None
    span.skip("INTO", "TABLE")
    if span.word(span.word() == "LOCAL") == "DIRECTORY":
        path = string_after(span, "DIRECTORY", "PATH") or ""
        op = statement.query(span.from_word("SELECT", "WITH"), input=source)
        statement.write("unload", Target(statement.context.file(path, statement.at)), op, "all")
        return None
    is_path = span.word() == STRING
    parts = statement.take_name(span)
    target = Target(statement.context.file(parts[0], statement.at)) if is_path else statement.target(parts)
    before_rows = span.take_first(min(span.find(_SOURCES), span.find_query("(", "WITH")))
    if not span and statement.family == "teradata" and before_rows.word() == "(":  # `INS t (1, 2)`
        values = statement.query("SELECT", before_rows.inside(0), as_values=True)
        statement.write("insert", target, statement.align(values, target, ()))
        return None
    if not span:
        raise UnreadableSql("INSERT has no query or VALUES", before_rows.at)
    head, output = before_rows.take_until("OUTPUT"), before_rows[1:]
    alias = head.value(1) if head.word() == "AS" else parts[-1]
    rows = span.take_first(min(span.find(("RETURNING",)), span.find_pair(_AFTER_ROWS)))
    op = _align_to_target(statement, head, _rows(statement, rows, source), target, by_name=rows.word() == "SET")
    conflict = span.take_until("RETURNING", "RETURN", "LOG")
    if conflict.has("UPDATE"):
        op = statement.with_clause(_on_conflict(statement, conflict, op, target, alias, rows), "ON CONFLICT DO UPDATE")
    elif conflict.has("NOTHING"):
        op = statement.with_clause(op, "ON CONFLICT DO NOTHING")
    if overwrite:
        op = statement.with_clause(op, "OVERWRITE")
    if overwrite and not head.has("PARTITION"):
        statement.empty_temp(target)
    statement.write("insert", target, op)
    return lower_returning(statement, output or (span[1:] if span.word() != "LOG" else output), target, alias)


def _rows(statement: Statement, span: TokenSpan, source: int | None) -> int:
    if span.word() == "DEFAULT":
        return statement.add(Project(None, ()))
    if span.word() == "SET":
        return lower_set(statement, span[1:], (), statement.add(Project(None, ())))
    if span.word() == "TABLE":
        return statement.query("SELECT * FROM", span[1:])
    if span.word() in ("EXEC", "EXECUTE"):
        if (op := statement.execute(span[:], True)) is not None:
            statement.partial |= isinstance(statement.context.builder.plan[op], Opaque)
            return op
        statement.partial = True
        message = "The rows come from a procedure or dynamic SQL whose result is not traced."
        return statement.unknown(cell_warning(statement.at, "procedure-result", message, span.written[:80].lower()))
    if span.word() in ("VALUES", "VALUE"):
        record = statement.context.locals.variables.get(span.value(1).lower())
        if span.word(1) != "(" and record:  # PL/SQL's VALUES rec
            return statement.add(Project(None, ())) if record.op is None else record.op
        rows = span[1 : span.find(("AS",))]
        # In a dump of literals, the first row says all there is to say, unless they may be names.
        is_literal = all(word in _LITERAL or word[0].isdigit() for word in rows[rows.after() :].words)
        context = statement.context
        is_wanted = context.builder.rows.is_filling or (len(rows) < _MOST_LISTED and may_run_text(rows.text.source))
        rows = rows[: rows.after()] if is_literal and not is_wanted else rows
        if len(rows.split()) == 1 and rows.word() == "(":
            return statement.query("SELECT", rows[1:-1], input=source, as_values=True)
        return statement.query("SELECT * FROM ( VALUES", rows, ")")
    return statement.query(span, input=source)


def _align_to_target(statement: Statement, head: TokenSpan, op: int, target: Target, by_name: bool = False) -> int:
    """Apply what stands between the target and the rows: a column list, PARTITION (...), BY NAME."""
    columns: tuple[str, ...] = ()
    static: list[Item] = []
    dynamic: list[str] = []
    for position, word in head[: head.find(("WHERE",))].top():
        before = head.word(position - 1)
        if word != "(" or before in ("WITH", "USING", "OPTIONS"):
            continue
        entries = head.inside(position)
        if before != "PARTITION":
            columns = entries.names()
        elif statement.family not in ("oracle", "mysql"):
            parts = entries.split()
            static = [Item(part.value(), Expr(part[2:].written, (), part.at)) for part in parts if part.word(1) == "="]
            dynamic = [part.value() for part in parts if len(part) == 1]
    if by_name or head.find_pair({"BY": ("NAME",)}) < len(head):
        op = statement.align_by_name(op, target)
    else:
        last = tuple(name for name in dynamic if name.lower() not in map(str.lower, columns))
        op = statement.align(op, target, columns, tuple(item.name for item in static), last)
    return statement.add(Project(op, (Star(), *static))) if static else op


def _on_conflict(statement: Statement, clause: TokenSpan, new: int, target: Target, alias: str, rows: TokenSpan) -> int:
    """Postgres calls the new row `excluded`. MySQL uses VALUES(), an alias, or the names of the query's own tables."""
    clause.take_until("UPDATE")
    clause.skip("UPDATE", "SET")
    sets = clause.take_until("WHERE")
    joined = statement.add(Alias(new, ("excluded",)))
    outer = [joined]
    sees_tables = rows.word() == "SELECT" and statement.family == "mysql" and rows.has("FROM")
    if (old := statement.shape(target)) is not None:
        if sees_tables:
            # The columns that it sets are known to be the target's, even without DDL.
            assigned = [parts[-1] for assignment in read_assignments(sets) for parts in assignment.names]
            old = statement.add(Project(old, (Star().replacing(copies(assigned)),)))
        clashing = Condition(Expr("", (Ref((), op=new),)), "key")
        joined = statement.add(Filter(statement.add(Alias(old, (alias,))), (clashing,)))
    if rows.word() != "SELECT" and (named := rows.after_word("AS")):
        outer.append(statement.add(Alias(new, (named.value(),), named[1:].take_columns())))
    if sees_tables:
        tables = rows.from_word("FROM").take_until("WHERE", "GROUP BY", "ORDER BY", "LIMIT", "UNION")
        if rows.has("GROUP BY", "UNION"):
            outer.append(statement.lower_tables(tables))
        else:
            joined = statement.add(Join(joined, statement.lower_tables(tables)))
    extra = [statement.query("SELECT NULL", clause, input=joined, outer=tuple(outer))] if clause else []
    changed = lower_set(statement, sets, [alias.lower()], joined, *outer)
    return statement.unite(new, changed, *(statement.add(Project(op, ())) for op in extra))


def _insert_all(statement: Statement, span: TokenSpan) -> None:
    """INSERT ALL and INSERT FIRST."""
    first_only = span.take_any("ALL", "FIRST") == "FIRST"
    start = span.find_query("SELECT", "WITH", "(")
    source = rows = statement.query(span[start:])
    span = span[:start]
    conditions: list[TokenSpan] = []
    while span:
        word = span.take_word()
        if word in ("WHEN", "ELSE"):
            own = [span.take_until("THEN")] if word == "WHEN" else []
            span.take("THEN")
            conditions += own
            rows = source
            for condition in conditions if first_only or not own else own:
                rows = statement.where(rows, condition)
            continue
        clause = span.take_until("INTO", "WHEN", "ELSE")
        target = statement.target(statement.take_name(clause))
        head = clause.take_until("VALUES")
        values = _rows(statement, clause, rows) if clause else rows
        statement.write("insert", target, _align_to_target(statement, head, values, target))


def from_first(statement: Statement, span: TokenSpan) -> None:
    """Hive's `FROM source INSERT ... SELECT ... INSERT ... SELECT ...`."""
    source = statement.lower_tables(span.take_until("INSERT"))
    while span.take("INSERT"):
        insert(statement, span.take_until("INSERT"), source)


def flow(statement: Statement, span: TokenSpan) -> None:
    """Read what follows `CREATE FLOW f AS`, or an APPLY CHANGES, in a Databricks pipeline."""
    if span.take("INSERT"):
        span.take("ONCE")
        insert(statement, span)
        return
    span = span.after_word("INTO")
    change_capture(statement, span, statement.target(statement.take_name(span)))


def change_capture(statement: Statement, span: TokenSpan, target: Target) -> None:
    """`FROM source KEYS (...) SEQUENCE BY ...`, or the `INSERT BY NAME query` of a table's own flow."""
    if span.take("INSERT"):
        statement.write("insert", target, statement.query(span.from_word("SELECT", "WITH", "(")))
        return
    span = span.from_word("FROM")
    source = statement.query("SELECT *", span.take_until("KEYS"))
    keys: list[TokenSpan] = []
    chosen: TokenSpan | str = "*"
    sequence, keeps_history = span[:0], False
    while span:
        word, clause = span.take_word(), span.take_until(*_CAPTURE_CLAUSES)
        if word == "KEYS":
            keys += clause.unwrapped().split()
        elif word in ("WHERE", "APPLY"):
            source = statement.where(source, clause.after_word("WHEN") or clause)
        elif word == "SEQUENCE":
            sequence = clause[1:]
            keys.append(sequence)
        elif word == "COLUMNS":
            chosen = clause.unwrapped()
        elif word == "STORED":
            keeps_history = clause.has("2")
    op = statement.query("SELECT", chosen, input=source)
    deciding = [Expr("", (Ref(("*",), op=statement.query("SELECT", key, input=source)),)) for key in keys]
    items: list[Item | Star] = [Star()]
    if keeps_history and sequence:
        order = Ref(("*",), "derived", "derived", statement.query("SELECT", sequence, input=source))
        items += [Item(name, Expr(sequence.written, (order,), sequence.at)) for name in ("__START_AT", "__END_AT")]
    op = statement.add(Project(op, tuple(items), tuple(Condition(expr, "key") for expr in deciding)))
    statement.write("apply_changes", target, statement.align_by_name(op, target), "all")
