"""Work out what a DAX formula stands for, given its model. A variable counts only where it is used."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.languages.budget import Budget
from lineage_widget.languages.dax import scalars, tables
from lineage_widget.languages.dax.call import Call, Scope, as_table
from lineage_widget.languages.dax.syntax import Term, parse
from lineage_widget.languages.dax.values import Column, Flaw, Inputs, Schema, Table, Use, Value, derived, inputs_of
from lineage_widget.languages.trampoline import Task, finish, gather

FUNCTIONS = scalars.FUNCTIONS | tables.FUNCTIONS
#: For one formula, with the functions that it calls.
MOST_STEPS = 200_000
#: Without quotes these are units, as in DATEADD, whatever the model's tables are called.
_INTERVALS = frozenset({"year", "quarter", "month", "week", "day", "hour", "minute", "second"})
_CUT_SHORT = Flaw("step-limit", "DAX", "takes too many steps to follow")


class Evaluator:
    """Reads one formula. `home` is its table, and `has_row` says that it is a calculated column.

    `local` gives the DAX of a measure that is no part of the model, by its name, so that it is looked through.
    """

    def __init__(
        self,
        text: str,
        schema: Schema,
        home: str = "",
        *,
        has_row: bool = False,
        local: Callable[[str], str | None] = lambda _: None,
    ) -> None:
        self.schema, self._home, self._has_row, self._local = schema, home, has_row, local
        self.formula = parse(text)
        self._budget = Budget(MOST_STEPS)
        self._active: set[str] = set()
        self._looked_through: dict[str, Inputs] = {}
        cause = "has brackets that do not match"
        self._flaws: Inputs = () if self.formula.is_balanced else (Flaw("invalid-dax", "", cause),)

    def value(self) -> Inputs:
        return inputs_of(finish(self.evaluate(self.formula.terms, Scope(None, {}))), self._flaws)

    def table(self) -> Table:
        table = as_table(finish(self.evaluate(self.formula.terms, Scope(None, {}))), self.formula.terms)
        columns = tuple(replace(own, inputs=own.inputs + self._flaws) for own in table.columns)
        return replace(table, columns=columns, rows=table.rows + self._flaws)

    def evaluate(self, terms: Sequence[Term], scope: Scope) -> Task[Value]:
        if self._budget.is_spent:
            return (_CUT_SHORT,)
        given: list[Value] = yield gather(self._term(term, scope) for term in terms if term.kind != "sign")
        value = given[0] if len(terms) == len(given) == 1 else derived(*given)
        size = len(value.columns) + len(value.rows) if isinstance(value, Table) else len(inputs_of(value))
        self._budget.left -= 1 + size // 4
        return value

    def _term(self, term: Term, scope: Scope) -> Task[Value]:
        name = term.value.lower()
        match term.kind:
            case "field":
                return (yield from self._field(term, scope))
            case "word" if owner := next((own for own in self._scopes(scope) if name in own.variables), None):
                return owner.variables[name]
            case "word" if name in self.schema.tables and name not in _INTERVALS:
                return self._whole_table(term.value)
            case "table":
                return self._whole_table(term.value)
            case "list":
                return (yield from tables.construct(Call(self, "", term.parts, scope)))
            case "block":
                inner = Scope(scope, {})
                for variable, terms in zip(term.names, term.parts, strict=False):
                    inner.variables[variable] = yield self.evaluate(terms, inner)
                result: Value = yield self.evaluate(term.parts[-1], inner)
                return result
            case "call":
                return (yield from self._call(Call(self, term.value, term.parts, scope)))
        return ()

    def _scopes(self, scope: Scope | None) -> Iterator[Scope]:
        while scope and not self._budget.is_spent:
            self._budget.left -= 1 + (len(scope.row.columns) // 50 if scope.row else 0)
            yield scope
            scope = scope.outer

    def _whole_table(self, name: str) -> Table:
        name = self.schema.tables.get(name.lower(), name)
        names = self.schema.columns.get(name.lower(), {}).values()
        columns = tuple(Column(name, column, (Use(name, column),), is_named=False) for column in names)
        return Table(columns, (Use(name, ""),), () if columns else (name,))

    def _call(self, call: Call) -> Task[Value]:
        if handler := FUNCTIONS.get(call.name):
            return (yield from handler(call))
        given: list[Value] = yield call.values()
        if not call.name and len(given) == 1:
            return given[0]
        if call.name not in self.schema.functions or call.name in self._active:
            return derived(*given)
        text = self.schema.functions[call.name]
        self._budget.left -= len(text) // 5
        terms = parse(text).terms  # `(a : NUMERIC, b) => body`
        names = [part[0].value.lower() for part in terms[0].parts if part] if terms else []
        self._active.add(call.name)
        result: Value = yield self.evaluate(terms[3:], Scope(None, dict(zip(names, given, strict=False))))
        self._active.discard(call.name)
        return result

    def _field(self, term: Term, scope: Scope) -> Task[Value]:
        schema, name, key = self.schema, term.value, term.value.lower()
        table = schema.tables.get(term.table.lower(), term.table)
        is_column = key in schema.columns.get((table or self._home * self._has_row).lower(), ())
        if not is_column and key not in self._active and (text := self._local(key)) is not None:
            return (yield from self._look_through(key, text))
        if not is_column and key in schema.measures:
            return (Use(schema.measures[key], name),)
        rows = [own.row for own in self._scopes(scope) if own.row]
        if found := next((column for row in rows if (column := row.find(name, table))), None):
            return replace(found, is_named=True)
        if table and not is_column and (found := next((own for row in rows if (own := row.find(name))), None)):
            return found  # SELECTCOLUMNS gave a column of that table a new name.
        if not table and (rest := next((row.rest for row in rows if row.rest), None)):
            return rest
        if owner := table or self._table_of(key, rows):
            return Column(owner, name, (Use(owner, name),))
        if self._budget.is_spent:
            return (_CUT_SHORT,)
        return (Flaw("unknown-column", name, f"refers to [{name}], which is no one measure or column of the model"),)

    def _table_of(self, key: str, rows: Sequence[Table]) -> str | None:
        """The table of a bare name that no row lists: the formula's own, or else the only one that can be meant."""
        owners = self.schema.owners.get(key, [])
        if self._home in owners:
            return self._home
        unlisted = [table for row in rows for table in row.unlisted]
        named = [table for table in owners if table.lower() in self.formula.tables]
        return next((found[0] for found in (unlisted, owners, named) if len(found) == 1), None)

    def _look_through(self, key: str, text: str) -> Task[Inputs]:
        if key not in self._looked_through:
            self._active.add(key)  # Inside, the name is the model's.
            self._looked_through[key] = inputs_of((yield self.evaluate(parse(text).terms, Scope(None, {}))))
            self._active.discard(key)
        return self._looked_through[key]
