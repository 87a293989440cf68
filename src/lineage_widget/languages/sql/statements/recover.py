"""The tables of a statement that cannot be parsed, where they are plain to see."""

from collections.abc import Callable

from msgspec.structs import replace

from lineage_widget.languages.sql.context import Variable
from lineage_widget.languages.sql.parsing.rewrite import FROM_FUNCTIONS
from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql, is_name
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic

_NOT_TABLES = frozenset(
    """SELECT WHERE FROM JOIN ON SET VALUES LATERAL UNNEST TABLE AS WITH AND OR NOT NULL CASE LEFT RIGHT INNER CROSS
    FULL UNION HAVING LIMIT WHEN THEN USING DUAL DELTA PARQUET INTO ROWS""".split()  # noqa: SIM905
) | {"GROUP BY", "ORDER BY"}
_KINDS = {"INSERT": "insert", "MERGE": "merge", "UPDATE": "update", "DELETE": "delete"}
_VERBS = {*_KINDS, *"SELECT CREATE ALTER COPY REPLACE UPSERT APPLY LOAD UNLOAD PIVOT SEL INS UPD DEL".split()}  # noqa: SIM905


def _name_at(statement: Statement, span: TokenSpan) -> tuple[str, ...]:
    is_variable = span.word().startswith("@") and span.word(1) != "."
    if not is_name(span.word()) or span.word() in _NOT_TABLES or is_variable:
        return ()
    try:
        return statement.take_name(span)
    except UnreadableSql:
        return ()


def _opens_cte(span: TokenSpan) -> bool:
    return span.take("AS") and span.word() in ("(", "MATERIALIZED", "NOT", "SELECT")


def _reads(statement: Statement, span: TokenSpan) -> dict[tuple[str, ...], str]:
    """The name after each FROM, JOIN and USING, and after the commas that follow, with its alias."""
    words = span.words
    ctes = {
        span.value(position).lower()
        for position in range(1, len(words))
        if words[position - 1] in ("WITH", "RECURSIVE", ",")
        and _opens_cte(span[span.after(position + 1) if span.word(position + 1) == "(" else position + 1 :])
    }
    found: dict[tuple[str, ...], str] = {}
    calls: list[str] = []
    clauses = ("FROM", "JOIN", "USING") if "MERGE" in words or "DELETE" in words else ("FROM", "JOIN")
    for position, word in enumerate(words):
        if word == "(":
            calls.append(words[position - 1])
        elif word == ")" and calls:
            calls.pop()
        is_clause = word in clauses and words[position - 1] not in ("DISTINCT", "DELETE")
        is_clause |= word == "TABLE" and words[position - 1] in ("(", ",", "=>")
        if not is_clause or (calls and calls[-1] in FROM_FUNCTIONS):
            continue
        rest = span[position + 1 :]
        while (parts := _name_at(statement, rest)) and rest.word() != "(":
            rest.take("AS")
            alias = rest.take_first(1).value() if is_name(rest.word()) and rest.word() not in _NOT_TABLES else ""
            if len(parts) > 1 or parts[0].lower() not in ctes:
                found[parts] = alias.lower()
            if word == "TABLE" or not rest.take(","):
                break
    return found


def recover(statement: Statement, span: TokenSpan, explain: Callable[[bool], Diagnostic], model: Name | None) -> None:
    """Record a step with the tables alone, and a gap. `explain` words it, given whether there were any tables."""
    if not _recover_tables(statement, span, explain(True), model):
        gap = replace(explain(False), extent=Extent(), unread=Unread.of(span.written))
        statement.context.builder.warnings.append(gap)
        _forget_variables(statement, span, gap)


def _forget_variables(statement: Statement, span: TokenSpan, gap: Diagnostic, *inputs: int) -> None:
    """What the statement assigns to is unknown from here on."""
    variables, words = statement.context.locals.variables, span.words
    into = span.after_word("INTO", "BULK COLLECT INTO").take_until("FROM", "USING")
    names = [entry.value(entry.word() == ":") for entry in into.split()]
    names += [span.value(at - 1) for at, word in span.top() if word in ("=", ":=") and words[at - 2] != "WHERE"]
    for name in filter(variables.__contains__, map(str.lower, names)):
        variables[name] = Variable(statement.unknown(gap, *inputs))


def _recover_tables(statement: Statement, span: TokenSpan, gap: Diagnostic, model: Name | None) -> bool:
    is_sql = not span[2:20].has("IMPORT") if span.word() == "FROM" else not _VERBS.isdisjoint(span.words)
    if not is_sql:  # Prose and Python have a FROM too.
        return False
    reads = _reads(statement, span)
    rest = span.from_word(*_KINDS, "CREATE", "ALTER", "INTO")
    verb = rest.take_word()
    verb = "INSERT" if span.word() == "REPLACE" and verb == "INTO" else verb
    kind = _KINDS.get(verb, "select_into" if verb == "INTO" else "select")
    temporary = None
    if verb in ("CREATE", "ALTER"):
        temporary = rest[:6].take_until("TABLE", "VIEW").has("TEMP", "TEMPORARY", "VOLATILE")
        rest = rest[rest[:6].find(("TABLE", "VIEW")) :]
        kind = {"TABLE": "create_table", "VIEW": "create_view"}.get(rest.take_word(), "select")
        rest.take("IF", "NOT", "EXISTS")
    rest.skip("IGNORE", "OVERWRITE", "INTO", "TABLE", "FROM")
    parts = _name_at(statement, rest) if kind != "select" else ()
    if verb == "INTO" and parts and parts[0].lower() in statement.context.locals.variables:
        parts, kind = (), "select"
    if verb in ("UPDATE", "DELETE") and parts:
        parts = next((name for name, alias in reads.items() if alias == parts[0].lower()), parts)
        reads.pop(parts, None)
    if not parts and not reads:
        return False
    target = statement.target(parts, temporary) if parts else None
    if model and not parts:
        target, kind = Target(model), "model"
    if target and verb == "CREATE":
        statement.declare(target, "view" if kind == "create_view" else "table")
    statement.partial = True
    # A query writes nothing, and any other statement one table, unless it has more than one INTO.
    is_plain = span.words.count("INTO") < 2 and "OUTPUT" not in span.words and (bool(parts) or span.is_query())
    gap = replace(gap, unread=Unread.of(span.written, may_write=not is_plain))
    scans = [statement.scan(name) for name in reads]
    op = statement.unknown(gap, *scans)
    if kind in ("select", "select_into"):
        _forget_variables(statement, span, gap, *scans)
    statement.write(kind, target, op, "all" if kind.startswith("create") else "some")
    if not target and span.is_query():  # Whoever takes its rows gets the gap with them.
        statement.context.last_result = op
        statement.context.returned += [op] if statement.context.routine else []
    return True
