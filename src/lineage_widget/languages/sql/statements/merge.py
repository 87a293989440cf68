"""MERGE: every clause adds its columns to one write."""

from dataclasses import dataclass

from lineage_widget.languages.sql.query.sources import members
from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements.assignments import lower_set
from lineage_widget.languages.sql.statements.insert import skip_hints
from lineage_widget.languages.sql.statements.returning import lower_returning
from lineage_widget.languages.sql.statements.update import ChangedTable, resolve_target
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql
from lineage_widget.plan.operators import Align, Join, Project, Union


def merge(statement: Statement, span: TokenSpan) -> int | None:
    skip_hints(span)
    evolves = span.take("WITH", "SCHEMA", "EVOLUTION")
    span.take("INTO")
    head = span.take_until("USING")
    matching = span.take_until("WHEN")[1:]
    clauses = span.take_until("OUTPUT", "RETURNING", "OPTION", "LOG").split("WHEN")
    if not matching or not clauses:
        raise UnreadableSql("MERGE needs USING and a WHEN clause")
    if head.word(hint := head.find(("WITH",))):  # MERGE t WITH (HOLDLOCK) AS x
        tree, env = statement.parse("SELECT * FROM", head[:hint], head[head.after(hint + 1) :])
    else:
        tree, env = statement.parse("SELECT * FROM", head)
    changed = ChangedTable(next(members(tree)))
    statement.updated[id(changed.source)] = ()
    old = statement.runner.lower_rows(env, tree, None)
    statement.updated.clear()
    on = max((position for position, word in matching.top() if word in ("ON", "USING")), default=len(matching))
    new = statement.lower_tables("FROM", matching[:on])
    if matching.word(on) == "USING":  # DuckDB
        both = statement.add(Join(old, new, "right", using=matching[on + 1 :].unwrapped().names()))
    else:
        both = _where(statement, statement.add(Join(old, new)), matching[on + 1 :], required=True)
    target = resolve_target(statement, changed.source)[0]
    lowering = _Clauses(statement, target, changed.names, new, evolves)
    ops = [statement.add(Project(both, ()))]
    for clause in clauses:
        is_insert = clause.starts("NOT", "MATCHED") and not clause[2:].starts("BY", "SOURCE")
        rows = new if is_insert else old if clause.starts("NOT") else both
        case = " ".join(clause.take_until("AND", "THEN").words).removesuffix(" BY TARGET")
        rows = _where(statement, rows, clause.take_until("THEN")[1:])
        rows = statement.with_clause(rows, f"WHEN {case} THEN {'DO NOTHING' if clause.has('DO') else clause.word(1)}")
        ops += lowering.action(clause[1:], rows)
    statement.write("merge", target, statement.add(Union(tuple(ops), by_name=True)))
    output = span[1:].take_until("OPTION") if span.word() in ("OUTPUT", "RETURNING") else span[:0]
    return lower_returning(statement, output, target, changed.source.alias_or_name, new)


def _where(statement: Statement, rows: int, condition: TokenSpan, required: bool = False) -> int:
    return statement.lower_tables("WHERE", condition, left=rows) if condition or required else rows


@dataclass
class _Clauses:
    statement: Statement
    target: Target
    #: The words that may qualify the target's columns.
    names: list[str]
    source: int
    #: WITH SCHEMA EVOLUTION lets `*` add columns to the target.
    evolves: bool

    def action(self, span: TokenSpan, rows: int) -> list[int]:
        """The columns that one clause writes, and the rows that it does so for."""
        statement = self.statement
        verb = span.take_first(1).word()
        body = span.take_until("WHERE", "DELETE")
        for condition in span.split("DELETE"):  # Oracle's WHERE and DELETE WHERE
            rows = _where(statement, rows, condition[1:])
        chosen = statement.add(Project(rows, ()))
        if verb in ("DELETE", "DO", "ERROR"):
            return [chosen]
        if verb not in ("UPDATE", "INSERT"):
            raise UnreadableSql("a WHEN clause needs UPDATE, INSERT or DELETE", body.at)
        body.take("SET")
        if body.word() == "*" or (body.has("NAME") and body.word() in ("ALL", "BY")):
            op = statement.query("SELECT", body, input=self.source) if body.word() == "*" else self.source
            op = op if self.evolves else statement.add(Align(op, statement.shape(self.target), by_name=True))
            return [chosen, op]
        if verb == "UPDATE" and body and not body.starts("BY", "POSITION"):
            return [lower_set(statement, body, self.names, rows)]
        brackets = body.take_brackets()
        body.take_until("VALUES", "DEFAULT")
        if body.word() == "DEFAULT":
            return [chosen]
        values = body[1:].take_brackets()
        op = statement.query("SELECT", values, input=rows, as_values=True) if values else self.source
        return [chosen, statement.align(op, self.target, brackets.names() if brackets else ())]
