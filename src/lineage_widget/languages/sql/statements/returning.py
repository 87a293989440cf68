"""T-SQL's OUTPUT and Postgres's RETURNING: the changed rows, as columns of the table that was changed."""

from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.variables import assign_columns
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.plan.operators import Alias, Join, Scan


def lower_returning(
    statement: Statement, clause: TokenSpan, target: Target, alias: str, rows: int | None
) -> int | None:
    """Lower the clause after its keyword. `rows` are the statement's joined tables, which it may also name."""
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
    op = statement.query("SELECT", items, input=source, outer=() if rows is None else (rows,))
    if not clause.take_any("INTO", "BULK COLLECT INTO"):
        return op
    if statement.family != "tsql":
        assign_columns(statement, clause, op)
        return op
    log = statement.target(statement.take_name(clause))
    statement.write("output", log, statement.align(op, log, clause.take_columns()))
    return op
