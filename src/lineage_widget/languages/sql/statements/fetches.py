"""A cursor or a SELECT INTO over a control table: the statements after it are read once for each of its rows.

So the texts that they build have one row's names, and never those of two rows.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from lineage_widget.languages.sql.context import Context, Fetch, Locals, Variable, merge_locals
from lineage_widget.languages.sql.rows.cells import as_text, parse_expression, truth, value_of
from lineage_widget.languages.sql.rows.evaluate import Evaluator, is_statistic, tables_behind
from lineage_widget.languages.sql.rows.scopes import Scope
from lineage_widget.languages.sql.rows.tables import query_rows
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.languages.sql.syntax.structure import Branch, Construct, Declare
from lineage_widget.model.known_rows import Row, key_in
from lineage_widget.model.partial_text import PartialText
from lineage_widget.plan.expressions import Item
from lineage_widget.plan.second_reading import NEEDS_ROWS, name_table_in, second_reading
from lineage_widget.plan.unit import Mark

_RUNS_TEXT = re.compile(r"\b(?:exec|execute|sp_executesql|identifier|prepare|call|perform)\b", re.IGNORECASE)
#: How many tokens one script reads for single rows, at most.
_MOST_TOKENS = 400_000


@lru_cache(8)
def may_run_text(source: str) -> bool:
    return bool(_RUNS_TEXT.search(source))


def take(context: Context, construct: Construct | None) -> Fetch | None:
    """What this statement has fetched, where the script may run texts that it builds."""
    fetch, context.fetched = context.fetched, None
    span = construct.span if isinstance(construct, Declare) else construct
    if fetch and isinstance(span, TokenSpan) and not context.builder.rows.is_filling:
        return fetch if may_run_text(span.text.source) else None
    return None


def read_on(context: Context, fetch: Fetch, rest: Callable[[], None], pending: "list[Pending]") -> bool:
    """Says whether it has read the `rest` itself. A first reading only notes the fetch, since it may matter to none."""
    if not context.current_rows or not (rows := rows_of(context, fetch)):
        pending.append(Pending(context, fetch, rest))
        return False
    if len(rows) == 1:
        bind(context, fetch, rows[0])
    else:
        for_each_row(context, fetch, rows, rest)
    return len(rows) > 1


def settle(pending: "Sequence[Pending]") -> None:
    """At the end of a block. A second reading from one fetch on takes in the later ones."""
    for own in pending:
        is_read = not own.context.current_rows and own.read_again()
        own.name_table()
        if is_read:
            break


class Pending:
    """A fetch in a first reading, with what it takes to read on from there once more."""

    def __init__(self, context: Context, fetch: Fetch, rest: Callable[[], None]) -> None:
        self.context, self.fetch, self.rest = context, fetch, rest
        self.mark, self.first_op = context.builder.mark(), len(context.builder.plan)
        self.locals, self.queries = context.locals.copy(), context.queries

    def read_again(self) -> bool:
        """Where names were left unknown since, and rows are known. Says whether it did."""
        context = self.context
        if not _lacks_names(context, self.mark) or not (rows := rows_of(context, self.fetch)):
            return False
        outcome, last = context.locals, context.last_result
        with second_reading(context.builder, self.mark):
            context.locals, context.queries = self.locals, self.queries
            if not context.is_blind_call:
                for_each_row(context, self.fetch, rows, self.rest)
        context.locals, context.last_result = merge_locals([outcome, context.locals], context.builder), last
        return True

    def name_table(self) -> None:
        """The gaps that its variables leave are those of its control table."""
        builder, labels = self.context.builder, {name.lstrip("@") for name in self.fetch.receivers}
        if _lacks_names(self.context, self.mark) and not is_statistic(builder, self.fetch.op):
            # `SELECT @sql += 'DROP ' + name` leaves a placeholder of the column's name.
            items = (item for item in getattr(builder.plan[self.fetch.op], "items", ()) if isinstance(item, Item))
            columns = {ref.parts[-1].lower() for item in items for ref in item.expr.refs if ref.parts}

            def is_fetched(label: str) -> bool:
                return label in labels | columns or (len(labels) == 1 and label.startswith(f"{min(labels)}_"))

            for table in tables_behind(builder, [self.fetch.op])[:1]:
                if not re.search(r"(?:^|\.)(?:sys|information_schema|pg_catalog)\.|^(?:all|user|dba|pg)_", table):
                    name_table_in(builder, self.mark, self.first_op, lambda label: table if is_fetched(label) else "")  # noqa: B023


def _lacks_names(context: Context, since: Mark) -> bool:
    return any(warning.code in NEEDS_ROWS for warning in context.builder.warnings[since.warnings :])


def rows_of(context: Context, fetch: Fetch) -> list[Row]:
    """Empty where they are not known."""
    if fetch.op in context.current_rows:  # A cursor's next FETCH, at the end of its loop.
        return [context.current_rows[fetch.op]]
    if not (project := context.project or context.routine_files) or context.row_tokens > _MOST_TOKENS:
        return []
    given = {label: value for row in context.current_rows.values() for label, value in row.assumes.items()}
    found = query_rows(project.file, context.builder, fetch.op, given) or []
    rows = list({repr((row.cells, row.assumes)): row for row in found}.values())
    # Nothing says which of them goes with the row that is being read.
    return [] if len(rows) > 1 and context.current_rows and not fetch.is_cursor else rows


def for_each_row(context: Context, fetch: Fetch, rows: Sequence[Row], read: Callable[[], None]) -> None:
    if not context.current_rows:
        context.row_calls.clear()
    before, outside, queries, outcomes = context.locals, context.current_rows, context.queries, list[Locals]()
    try:
        for row in rows:
            is_spent = context.row_tokens > _MOST_TOKENS  # Then one last round stands for all the other rows.
            context.locals, context.queries = before.copy(), queries
            context.current_rows = {**outside, fetch.op: row}
            context.work_out = lambda span: work_out(context, span)
            if not is_spent:
                bind(context, fetch, row)
            read()
            outcomes.append(context.locals)
            if is_spent:
                break
    finally:
        context.current_rows, context.work_out = outside, context.work_out if outside else None
    context.locals = merged = merge_locals(outcomes, context.builder)
    for key, variable in merged.variables.items():  # Two such variables would pair the texts of different rows.
        if any(own.variables.get(key, variable).texts != variable.texts for own in outcomes):
            merged.variables[key] = replace(variable, texts=(), is_null=False)


def bind(context: Context, fetch: Fetch, row: Row) -> None:
    """Give the variables the row's cells. A record gets each under `record.field`."""
    variables = context.locals.variables
    cells: Mapping[str, Any] = dict(zip(fetch.receivers, row.cells.values(), strict=False))
    if len(fetch.receivers) == 1:
        fields = {f"{fetch.receivers[0]}.{name.lower()}": value for name, value in row.cells.items()}
        cells = {**fields, **(cells if len(fields) == 1 else {})}
    elif len(fetch.receivers) != len(row.cells):
        cells = {}
    assumed = {
        key: value
        for label, value in row.assumes.items()
        if (key := key_in(variables, f"@{label}") or key_in(variables, label))
    }
    for key, value in {**assumed, **cells}.items():
        is_told = value is not None and not PartialText(as_text(value)).only_name
        texts = (as_text(value),) if is_told else ()
        context.builder.note_variable(key, texts)
        variables[key] = replace(variables.get(key, Variable()), texts=texts, is_null=value is None, is_unset=False)


def work_out(context: Context, span: TokenSpan) -> Any:
    """The value of an expression over the variables."""
    scope = Scope(Evaluator(context.builder, lambda _: None), context.dialect.name, context.locals.variables)
    return value_of(parse_expression(span.written, context.dialect.name), scope)


def possible_arms(context: Context, branch: Branch) -> list[list[Construct]]:
    """The arms of an IF that the row being read may take."""
    if not context.current_rows or len(branch.conditions) != len(branch.arms) - 1:
        return branch.arms
    arms = []
    for condition, arm in zip(branch.conditions, branch.arms, strict=False):
        # Any other variable, such as a counter, may hold more than its text shows.
        is_of_row = _uses_only_rows(context, condition)
        holds = truth(work_out(context, condition)) if is_of_row else None
        arms += [] if holds is False else [arm]
        if holds:
            return arms
    return [*arms, branch.arms[-1]]


def _uses_only_rows(context: Context, span: TokenSpan) -> bool:
    variables = (context.locals.variables.get(token.text.lower()) for token in span.tokens)
    return all(own.op is not None or not own.texts for own in variables if own)
