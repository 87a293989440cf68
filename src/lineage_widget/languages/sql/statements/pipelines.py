"""Change capture and flows in Databricks pipelines."""

from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.insert import insert
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Align, Project
from lineage_widget.plan.selectors import Star

_CLAUSES = ("KEYS", "WHERE", "IGNORE", "APPLY", "SEQUENCE", "COLUMNS", "STORED", "TRACK")


def flow(statement: Statement, span: TokenSpan) -> None:
    """Read what follows `CREATE FLOW f AS`, or an APPLY CHANGES."""
    if span.take("INSERT"):
        span.take("ONCE")
        insert(statement, span)
        return
    span.take_until("INTO")
    span.take("INTO")
    change_capture(statement, span, statement.target(statement.take_name(span)))


def change_capture(statement: Statement, span: TokenSpan, target: Target) -> None:
    """`FROM source KEYS (...) SEQUENCE BY ...`, or the `INSERT BY NAME query` of a table's own flow."""
    if span.take("INSERT"):
        statement.write("insert", target, statement.query(span[span.find(("SELECT", "WITH", "(")) :]))
        return
    span.take_until("FROM")
    source = statement.query("SELECT *", span.take_until("KEYS"))
    keys: list[TokenSpan] = []
    chosen: list[TokenSpan | str] = ["*"]
    sequence, keeps_history = span[:0], False
    while span:
        word = span.take_first(1).word()
        clause = span.take_until(*_CLAUSES)
        if word == "KEYS":
            keys += clause.unwrapped().split()
        elif word in ("WHERE", "APPLY"):
            source = statement.query("SELECT * WHERE", clause.after_word("WHEN") or clause, input=source)
        elif word == "SEQUENCE":
            sequence = clause[1:]
            keys.append(sequence)
        elif word == "COLUMNS":
            chosen = [clause.unwrapped()]
        elif word == "STORED":
            keeps_history = clause.has("2")
    op = statement.query("SELECT", *chosen, input=source)
    deciding = [Expr("", (Ref(("*",), op=statement.query("SELECT", key, input=source)),)) for key in keys]
    items: list[Item | Star] = [Star()]
    if keeps_history and sequence:
        order = Ref(("*",), "derived", "derived", statement.query("SELECT", sequence, input=source))
        items += [Item(name, Expr(sequence.written, (order,), sequence.at)) for name in ("__START_AT", "__END_AT")]
    op = statement.add(Project(op, tuple(items), tuple(Condition(expr, "key") for expr in deciding)))
    op = statement.add(Align(op, statement.shape(target), by_name=True))
    statement.write("apply_changes", target, op, "all")
