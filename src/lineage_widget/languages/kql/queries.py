"""Lower a query to the Plan: where its rows start, and each operator of its pipe in turn.

A stored function that gives rows is read as a view is. One that is given tables or data is put in at its call.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.languages.budget import Budget, BudgetExceeded
from lineage_widget.languages.kql import columns, groups, joins
from lineage_widget.languages.kql.names import Binding, Function, Scope, called
from lineage_widget.languages.kql.scalars import lower_scalar
from lineage_widget.languages.kql.stage import NotUnderstood, Stage, declared_columns, spelt_name, wildcard_pattern
from lineage_widget.languages.kql.tokens import (
    Tokens,
    cut,
    group_in,
    name_of,
    raw_text,
    span_of,
    split,
    string_of,
    take_keyword,
    take_options,
    word_at,
)
from lineage_widget.model.gaps import Unread
from lineage_widget.model.partial_text import is_partial, placeholder
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref, copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Alias, Opaque, Operator, Project, Scan
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import UnitBuilder, cell_warning

UNSUPPORTED_CODE = "unsupported-kql"
INVALID_CODE = "invalid-kql"
_OPERATORS = columns.OPERATORS | groups.OPERATORS | joins.OPERATORS
_BY_NAME = ("table", "external_table", "materialized_view")
_MOST_STEPS = 300_000


class Lowering:
    """The queries of one Unit."""

    def __init__(self, unit: UnitBuilder, masks: Iterable[str] = ()) -> None:
        self.unit = unit
        self.masks = frozenset(name.lower() for name in masks)
        self.budget = Budget(_MOST_STEPS)
        self.unordered: set[int] = set()

    def query(self, tokens: Tokens, scope: Scope) -> Frame:
        """The rows of a whole query, whatever it holds."""
        self.budget, size = Budget(_MOST_STEPS), len(self.unit.plan)
        try:
            return self.rows(tokens, scope)
        except (BudgetExceeded, RecursionError):
            reads = [at for at, op in enumerate(self.unit.plan[size:], size) if isinstance(op, Scan)]
            message = "The functions of this query call each other too often to follow, so only its tables are kept."
            return self.gap("step-limit", message, tokens, "KQL", *reads)

    def frame(self, operator: Operator) -> Frame:
        return Frame(self.unit.plan, self.unit.add(operator), case_sensitive=True)

    def constants(self, *items: Item) -> Frame:
        return self.frame(Project(None, items, case_sensitive=True))

    def gap(self, code: str, message: str, tokens: Tokens, subject: str, *inputs: int) -> Frame:
        at, unread = span_of(tokens), Unread.of(raw_text(tokens), may_write=False)
        warning = cell_warning(replace(at, file=at.file or self.unit.file), code, message, subject, unread=unread)
        return self.frame(Opaque(inputs, warning))

    def rows(self, tokens: Tokens, scope: Scope) -> Frame:
        """The rows of the last of these statements."""
        self.budget.spend(1 + len(tokens))
        results, end = scope.run_lets(tokens)
        for name, found in end.names.items() if end is not scope else ():
            if isinstance(found, Binding):
                self.unit.note_variable(name, string_of(found.tokens))
        if not results or not (stages := split(results[-1][0], "|")):
            return self.gap(INVALID_CODE, "The query gives no rows that can be read.", tokens, "query")
        scope = results[-1][1]
        return self.pipe(self._source(stages[0], scope), stages[1:], scope)

    def pipe(self, rows: Frame, stages: Iterable[Tokens], scope: Scope) -> Frame:
        for tokens in stages:
            self.budget.spend(5)
            name, rest = take_keyword(tokens)
            is_unordered = name in ("project-keep", "evaluate", "mv-apply") or (
                rows.op in self.unordered and name not in columns.CLOSING
            )
            try:
                if name not in _OPERATORS:
                    raise NotUnderstood(name if tokens[0].kind == "word" else "text")
                rows = _OPERATORS[name](Stage(self, rows, name, rest, scope))
            except NotUnderstood as error:
                message = f"`{error}` is not understood in KQL, so the columns after it may have other inputs."
                rows, is_unordered = self.in_doubt(rows, UNSUPPORTED_CODE, message, tokens, str(error)), True
            if is_unordered:
                self.unordered.add(rows.op)
            if name == "as" and rest:
                scope = scope.with_name(name_of(rest[-1]), Binding((), scope, rows=rows))
        return rows

    def in_doubt(self, rows: Frame, code: str, message: str, tokens: Tokens, subject: str) -> Frame:
        """The columns as they were, and any others, each with a gap."""
        unknown = Expr("", (Ref((STAR,), op=self.gap(code, message, tokens, subject, rows.op).op),), span_of(tokens))
        return rows.filter(Condition(unknown, "key")).select(Star().mapped("copy", unknown), rest=unknown)

    def _source(self, tokens: Tokens, scope: Scope) -> Frame:
        first, rest = tokens[0].text, tokens[1:]
        if first == "(" and not rest:
            return self.rows(tokens[0].inner, scope)
        if first == "materialize" and word_at(rest, 0) == "(":
            return self.rows(rest[0].inner, scope)
        if first == "union" and rest:
            return self.union(rest, scope)
        if first == "datatable" and rest:
            return self.constants(
                *(Item(name, Expr("datatable", at=span_of(tokens))) for name in declared_columns(group_in(rest)))
            )
        if first == "externaldata" and (addresses := [*filter(None, map(scope.text_of, split(group_in(rest, "["))))]):
            one, *others = (self.frame(Scan(scope.databases.file(own, span_of(tokens)))) for own in addresses)
            return (one.union(*others, by_name=True) if others else one).select(
                *copies(declared_columns(group_in(rest)))
            )
        if first == "print" and rest:
            entries = enumerate(split(rest))
            named = (
                (name_of(own[0]), own[2:]) if word_at(own, 1) == "=" else (f"print_{at}", own) for at, own in entries
            )
            return self.constants(*(Item(name, lower_scalar(self, value, scope)) for name, value in named))
        if first == "range" and word_at(rest, 1) == "from":
            return self.constants(Item(name_of(rest[0]), lower_scalar(self, rest[2:], scope, "derived")))
        return self.call(tokens, scope)

    def call(self, tokens: Tokens, scope: Scope, piped: Frame | None = None) -> Frame:
        """`T`, `f(x)`, `table("T")` or any of them in `database("other")`. `piped` is what `invoke` hands on."""
        at, there, rest = span_of(tokens), scope, tokens
        while word_at(rest, 0) in ("cluster", "database", "workspace") and [word_at(rest, 1), word_at(rest, 2)] == [
            "(",
            ".",
        ]:
            if rest[0].text != "cluster":
                there = Scope(scope.databases, self._stated(rest[1].inner, scope) if rest[1].inner else scope.database)
            rest = rest[3:]
        name, arguments = name_of(rest[0]) if rest else "", group_in(rest[1:])
        if not name or [token.text for token in rest[1:]] not in ([], ["("]):
            word = take_keyword(tokens)[0] if word_at(tokens, 0) in ("search", "find", "evaluate") else ""
            message = (
                f"A query that starts with `{word}` is not followed." if word else "This is not understood as a table."
            )
            return self.gap(
                UNSUPPORTED_CODE if word else INVALID_CODE,
                message,
                tokens,
                word or "query",
                *([piped.op] if piped else ()),
            )
        if name in _BY_NAME and arguments:
            name, arguments = self._stated(cut(arguments, ",")[0], scope), ()
        found = there.find(name)
        if isinstance(found, Binding):
            found.rows = found.rows or self._named(self.rows(found.tokens, found.scope), name)
            return found.rows
        is_given_data = bool(piped) or any(self._holds_data(own, scope) for own in split(arguments))
        if found and (name in there.names or is_given_data or found.takes_tables):
            return self._inline(found, arguments, scope, piped, name)
        rows = piped or self.frame(Scan(there.databases.table(there.database, name, at)))
        if not is_given_data:
            return rows
        message = f"No input defines the function {name}, so what it does with its arguments is missing."
        return self.in_doubt(rows, "missing-routine", message, tokens, name)

    def _inline(self, function: Function, arguments: Tokens, scope: Scope, piped: Frame | None, name: str) -> Frame:
        return self._named(self.rows(function.body, called(function, arguments, scope, piped)), name)

    def _named(self, rows: Frame, name: str) -> Frame:
        named = rows.then(Alias(rows.op, via=name))
        self.unordered.update([named.op] if rows.op in self.unordered else ())
        return named

    def _holds_data(self, argument: Tokens, scope: Scope) -> bool:
        value = argument[2:] if word_at(argument, 1) == "=" else argument
        return scope.is_tabular(value) or self._reads(lower_scalar(self, value, scope))

    def _reads(self, expr: Expr) -> bool:
        """Whether a table feeds the value, through any `let`."""
        self.budget.spend()
        ops = (self.unit.plan[ref.op] for ref in expr.refs if ref.op is not None)
        return any(
            not isinstance(op, Project) or any(isinstance(item, Item) and self._reads(item.expr) for item in op.items)
            for op in ops
        )

    @staticmethod
    def _stated(tokens: Tokens, scope: Scope) -> str:
        """A name that is given as a string."""
        return scope.text_of(tokens) or placeholder((len(tokens) == 1 and name_of(tokens[0])) or "name")

    def union(self, tokens: Tokens, scope: Scope, first: Frame | None = None) -> Frame:
        options, tokens = take_options(tokens, ("kind", "withsource", "isfuzzy"))
        frames = [first] if first else []
        for entry in split(tokens):
            if STAR not in (word_at(entry, 0), word_at(entry, 1)) or is_partial(pattern := spelt_name(entry)):
                frames.append(self._source(entry, scope))
                continue
            names = [
                name for name in scope.databases.tables(scope.database) if re.match(wildcard_pattern([pattern]), name)
            ]
            frames += [self.frame(Scan(scope.databases.table(scope.database, name, span_of(entry)))) for name in names]
            if not names:
                message = f"No input defines the tables that `union {pattern}` reads, so they are missing."
                frames.append(self.gap(UNSUPPORTED_CODE, message, entry, "union *"))
        if not frames:
            return self.gap(INVALID_CODE, "The union names no table.", tokens, "query")
        rows = frames[0].union(*frames[1:], by_name=True) if frames[1:] else frames[0]
        if label := options.get("withsource"):
            return rows.select(Item(label, Expr("withsource", at=span_of(tokens))), Star().without(label))
        return rows
