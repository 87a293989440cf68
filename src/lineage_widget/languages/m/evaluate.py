"""Work out what M expressions stand for. Tables become operators of the Plan; an unused step is never read.

The evaluator knows the language alone. Functions such as `Table.Group` and `Sql.Database` come from its `Library`.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from lineage_widget.languages.budget import ITEMS_PER_STEP, Budget, BudgetExceeded
from lineage_widget.languages.m.operators import apply_operator
from lineage_widget.languages.m.syntax import Malformed, Node, parse_expression, tokens
from lineage_widget.languages.m.values import (
    Builtin,
    Code,
    Function,
    Row,
    Scope,
    Source,
    Table,
    Unknown,
    Value,
    derived_from,
    leaves,
    refs_in,
    size_of,
)
from lineage_widget.languages.trampoline import Task
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Alias, Opaque, Operator, Project
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets

#: Functions that call functions can take any time, so all the queries of a file get this many steps together.
MOST_STEPS = 500_000
#: Passing this many scopes, or defining this many names in one, costs a step.
_SCOPES_PER_STEP = 20
_LIBRARY_NAME = re.compile(r"#\w+|\w+(?:\.\w+)+")
_CONNECTS = re.compile(r"\b[A-Z]\w*\.(?:Contents|Feed|DataSource|Databases?|Query|Request)\s*\(")


class Library(Protocol):
    """The functions that a document does not define, and the data sources that they give."""

    def call(self, function: Value, arguments: list[Value], node: Node, code: Code) -> Task[Value]: ...

    def navigate(self, source: Any, key: Value) -> Task[Value]:
        """What `source{key}` leads to."""

    def read(self, source: Any, at: SourceSpan) -> Table: ...


class Evaluator:
    def __init__(self, unit: UnitBuilder, params: Mapping[str, Value], library: Library) -> None:
        """`params`, by lower-cased name, override the document's parameters."""
        self.unit, self._params, self._library = unit, params, library
        self._budget, self._is_cut_short = Budget(MOST_STEPS), False
        #: The ids of the nodes of the functions that are running. Recursion is not followed.
        self._calling: set[int] = set()
        self._documents: set[Scope] = set()
        self._line_ends: dict[Code, list[int]] = {}

    def document(self, queries: Mapping[str, tuple[Node | Malformed | None, Code]]) -> Scope:
        """The scope of queries that see each other by name. One with no tree is parsed when it is first used."""
        scope = Scope(Code("", SourceSpan()))
        self._documents.add(scope)
        for name, (body, code) in queries.items():
            scope.lazy[name] = body if isinstance(body, Node) else Node("unparsed", 0, 0, body), code
        return scope

    def evaluate_text(self, code: Code, outer: Scope) -> Task[Value]:
        return self.evaluate(Node("unparsed", 0, 0), Scope(code, outer))

    def span(self, code: Code, start: int, end: int = 0) -> SourceSpan:
        """The lines of the characters from `start` to `end`."""
        if not code.has_lines:
            return code.at
        if code not in self._line_ends:
            self._line_ends[code] = [match.start() for match in re.finditer("\n", code.text)]
        first, ends = code.at.line, self._line_ends[code]
        return SourceSpan(first + bisect_left(ends, start), 0, code.at.file, end and first + bisect_left(ends, end))

    def spend(self, steps: int = 1, size: int = 0) -> None:
        """An exception would end every waiting task and lose its tables, so the work stops at `take_step`."""
        with suppress(BudgetExceeded):
            self._budget.spend(steps, size)

    def charge(self, value: Value) -> Value:
        """Spend what it costs to go through the value, and hand it back."""
        if (size := size_of(value)) >= ITEMS_PER_STEP:
            self.spend(0, size)
        return value

    def take_step(self, node: Node, code: Code) -> bool:
        """False once the budget is spent, of which the first time gives a warning."""
        self.spend()
        if self._budget.is_spent and not self._is_cut_short:
            self._is_cut_short = True
            message = "The M code takes too many steps to follow, so the rest of it is not read."
            self.unit.warn("step-limit", message, self.span(code, node.start))
        return not self._is_cut_short

    def formula(self, node: Node, code: Code) -> str:
        """The text on one line, without comments. Beside a connection, any text in quotes may be a credential."""
        text = code.text[node.start : node.end]
        self.spend(len(text) // 20)
        pieces, end, hides = [], 0, bool(_CONNECTS.search(text))
        for token in tokens(text):
            shown = f'"{HIDDEN}"' if hides and token.kind == "text" else token.text
            pieces.append(" " * (token.start > end) + shown)
            end = token.end
        return "".join(pieces)

    def as_table(self, value: Value, at: SourceSpan, function: str = "") -> Table:
        """Rows made in the query are constants, and any others keep their tables. `function` made the value."""
        if isinstance(value, Table):
            return value
        if isinstance(value, Source):
            return self._library.read(value, at)
        value = self.read_sources(self.check_defined(value, at), at)
        inputs = tuple(dict.fromkeys(ref.op for ref in refs_in(value) if ref.op is not None))
        is_outside = derived_from(value).outside
        if not inputs and not is_outside:
            return self.new_table(Project(None, (), rest=Expr("", at=at)))
        if inputs and (function or not is_outside):  # What comes from outside has had its warning.
            how = f"This use of {function}" if function else "How this step makes its table"
            message = f"{how} is not understood. Its tables are kept, without their columns."
            self.unit.warn("unsupported-m", message, at, subject=function or None)
        return self.new_table(Opaque(inputs))

    def new_table(self, operator: Operator) -> Table:
        return Table(Frame(self.unit.plan, self.unit.add(operator)))

    def check_defined(self, value: Value, at: SourceSpan) -> Value:
        """A query or function that the input lacks must not pass for a constant."""
        if not isinstance(value, Builtin) or _LIBRARY_NAME.fullmatch(value.name):
            return value
        message = f"The M name {value.name} is defined nowhere, so what it gives is unknown."
        self.unit.warn("unsupported-m", message, at, subject=value.name)
        return Unknown(outside=True)

    def has_opaque_input(self, op: int) -> bool:
        """Whether something behind the operator was not understood."""
        plan = self.unit.plan
        return Opaque in map(type, plan) and any(isinstance(plan[index], Opaque) for index in Reach(plan).used([op]))

    def read_sources(self, value: Value, at: SourceSpan) -> Value:
        """The value, or where it holds places in a data source, its parts with each of those read as a table."""
        parts = list(leaves(value))
        if not any(isinstance(part, Source) for part in parts):
            return value
        return [self._library.read(part, at) if isinstance(part, Source) else part for part in parts]

    def evaluate(self, node: Node, scope: Scope) -> Task[Value]:
        """A large value can only come from a name or a call, so those are where its size is charged."""
        if not self.take_step(node, scope.code):
            return Unknown(outside=True)
        match node.kind:
            case "literal":
                return node.value
            case "function":
                return Function(node, scope)
            case "name":
                return self.charge((yield self.look_up(node.value, scope)))
            case "unparsed":
                return (yield self._evaluate_tree(node.value or parse_expression(scope.code.text), scope))
            case "let" | "record":
                return (yield self._evaluate_block(node, scope))
            case "if":
                return (yield self._evaluate_if(node, scope))
        parts = []
        for part in node.parts:
            parts.append((yield self.evaluate(part, scope)))
        at = self.span(scope.code, node.start)
        match node.kind:
            case "list":
                return parts
            case "call":
                return (yield self.call(parts[0], parts[1:], node, scope.code))
            case "field":
                return self.field(parts[0], node.value, at)
            case "fields" if isinstance(parts[0], Table | Source):
                return (yield self.call(Builtin("Table.SelectColumns"), [parts[0], list(node.value)], node, scope.code))
            case "fields":
                return {name: self.field(parts[0], name, at) for name in node.value}
            case "item":
                return (yield self._item(parts[0], parts[-1], at))
            case "try":
                return self._either(parts, [], at) if isinstance(parts[-1], Table) or refs_in(parts) else parts[0]
        if node.value == "&" and any(isinstance(part, Table | Source) for part in parts):
            return self._either(parts, [], at)
        return apply_operator(node.value, self.charge(parts))

    def look_up(self, name: str, scope: Scope) -> Task[Value]:
        owner: Scope | None = scope
        depth = 0
        # Inside `Source = Source`, the name is the enclosing one.
        while owner and name not in owner.values and (name not in owner.lazy or name in owner.active):
            owner, depth = owner.outer, depth + 1
        if depth >= _SCOPES_PER_STEP:
            self.spend(depth // _SCOPES_PER_STEP)
        if owner is None:
            return Builtin(name)
        if name not in owner.values:
            node, code = owner.lazy[name]
            owner.active.add(name)
            value = yield self.evaluate(node, owner if code is owner.code else Scope(code, owner))
            owner.active.discard(name)
            owner.values[name] = self._name_value(name, value, is_query=owner in self._documents)
        return owner.values[name]

    def _name_value(self, name: str, value: Value, is_query: bool) -> Value:
        """A name hides a secret, shows in `via`, lets `params` override a parameter, and labels a placeholder."""
        key = re.sub(r"[^\w.]", "_", name)
        if holds_secrets(name) and isinstance(value, str | list | Unknown) and not refs_in(value):
            return Unknown(text=HIDDEN)
        if is_query and isinstance(value, Table):
            return replace(value, frame=value.frame.then(Alias(value.op, via=name)))
        if is_query and not isinstance(value, Function | Source) and key.lower() in self._params:
            return self._params[key.lower()]
        if isinstance(value, Unknown) and not value.text:
            return replace(value, text=placeholder(key))
        return value

    def _evaluate_tree(self, tree: Node | Malformed, scope: Scope) -> Task[Value]:
        if isinstance(tree, Node):
            return (yield self.evaluate(tree, scope))
        message = f"Cannot read the M code: {tree}. What this query reads is missing."
        self.unit.warn("invalid-m", message, self.span(scope.code, tree.position))
        return Unknown(outside=True)

    def _evaluate_block(self, node: Node, outer: Scope) -> Task[Value]:
        lazy = {name: (part, outer.code) for name, part in zip(node.value, node.parts, strict=False)}
        scope = Scope(outer.code, outer, lazy=lazy)
        self.spend(len(lazy) // _SCOPES_PER_STEP)
        if node.kind == "let":
            return (yield self.evaluate(node.parts[-1], scope))
        record = {}
        for name in lazy:
            record[name] = yield self.look_up(name, scope)
        return record

    def _evaluate_if(self, node: Node, scope: Scope) -> Task[Value]:
        condition = yield self.evaluate(node.parts[0], scope)
        if isinstance(condition, bool):
            return (yield self.evaluate(node.parts[1 if condition else 2], scope))
        arms = [(yield self.evaluate(node.parts[1], scope)), (yield self.evaluate(node.parts[2], scope))]
        return self._either(arms, [condition], self.span(scope.code, node.start))

    def _either(self, arms: list[Value], conditions: list[Value], at: SourceSpan) -> Value:
        """The value of an `if` or `try` whose arm only a run picks. Of tables, that is their union."""
        places = [arm for arm in arms if isinstance(arm, Table | Source)]
        if not places:
            is_same = all(isinstance(arm, str) and arm == arms[0] for arm in arms) and not refs_in(conditions)
            return arms[0] if is_same else derived_from([conditions, arms])
        if all(place == places[0] for place in places) and not any(refs_in(arm) for arm in arms if arm not in places):
            return places[0]
        tables = [self.as_table(arm, at) for arm in arms if arm in places or refs_in(arm)]
        first, *others = {table.op: table.frame for table in tables}.values()
        nested = {name: inner for table in tables for name, inner in table.nested.items()}
        return Table(first.union(*others, by_name=True), nested)

    def field(self, value: Value, name: str, at: SourceSpan) -> Value:
        """`value[name]`."""
        if isinstance(value, dict):
            return value.get(name)
        if isinstance(value, Source) and (name in ("Data", "Content", "Items") or value.kind == "file"):
            return value
        if isinstance(value, Row):
            if value.table.folder and name in value.table.contents:
                return value.table.folder
            return value.table.nested.get(name) or Unknown((Ref((name,), op=value.table.op),))
        if isinstance(value, Table | Source):
            table = self.as_table(value, at)
            if table.folder and name in table.contents:
                return table.folder
            if name in table.nested and not table.is_group:
                return [table.nested[name]]
            return Unknown((Ref((name,), op=None if table.is_group else table.op),))
        return derived_from(value)

    def _item(self, value: Value, key: Value, at: SourceSpan) -> Task[Value]:
        """`value{key}`."""
        if isinstance(value, Table) and value.folder:
            value = replace(value.folder, kind="folder") if isinstance(key, dict) else value.folder
        if isinstance(value, Source) and value.table and isinstance(key, dict) and refs_in(key):
            value = self.as_table(value, at)  # A look-up for each row.
        if isinstance(value, Source):
            return (yield self._library.navigate(value, key))
        if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
            return value[key]
        if isinstance(value, Table) and isinstance(key, dict):
            refs = (*(Ref((name,)) for name in key), *refs_in(key))
            matching = Condition(Expr(", ".join(key), refs, at), "key")
            return replace(value, frame=value.frame.filter(matching), is_group=False)
        # One row of a table gives its fields as the table gives its columns.
        return value if isinstance(value, Table) else derived_from([self.check_defined(value, at), key])

    def call(self, function: Value, arguments: list[Value], node: Node, code: Code) -> Task[Value]:
        if isinstance(function, Source):  # A function in a database is read as a view is.
            return function
        if not isinstance(function, Function):
            return self.charge((yield self._library.call(function, arguments, node, code)))
        if id(function.node) in self._calling:
            return derived_from(self.read_sources(arguments, self.span(code, node.start)))
        names = function.node.value
        values = dict(zip(names, [*arguments, *[None] * len(names)], strict=False))
        self._calling.add(id(function.node))
        result = yield self.evaluate(function.node.parts[0], Scope(function.scope.code, function.scope, values))
        self._calling.discard(id(function.node))
        return result
