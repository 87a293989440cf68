"""Work out what M expressions stand for. Tables become operators of the Plan; an unused step is never read.

The evaluator knows the language alone. Functions such as `Table.Group` and `Sql.Database` come from its `Library`.
"""

import re
from collections.abc import Mapping
from typing import Any, Protocol

from msgspec.structs import replace

from lineage_widget.languages.budget import ITEMS_PER_STEP, Budget
from lineage_widget.languages.m import values
from lineage_widget.languages.m.syntax import Code, Node, parse_expression, tokens
from lineage_widget.languages.m.values import Builtin, Function, Row, Scope, Source, Table, Unknown, Value
from lineage_widget.languages.trampoline import Task, gather
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Alias, Opaque, Project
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

    def spend(self, steps: int = 1, size: int = 0) -> None:
        """An exception would end every waiting task and lose its tables, so the work stops at `take_step`."""
        self._budget.left -= steps + size // ITEMS_PER_STEP

    def charge(self, value: Value) -> Value:
        """Spend what it costs to go through the value, and hand it back."""
        self.spend(0, values.size_of(value))
        return value

    def take_step(self, node: Node, code: Code) -> bool:
        """False once the budget is spent, of which the first time gives a warning."""
        self.spend()
        if self._budget.is_spent and not self._is_cut_short:
            self._is_cut_short = True
            message = "The M code takes too many steps to follow, so the rest of it is not read."
            self.unit.warn("step-limit", message, code.span(node.start))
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
        inputs = tuple(dict.fromkeys(ref.op for ref in values.refs_in(value) if ref.op is not None))
        plan, is_outside = self.unit.plan, values.derived_from(value).outside
        if not inputs and not is_outside:
            return Table(Frame(plan, self.unit.add(Project(None, (), rest=Expr("", at=at)))))
        if inputs and (function or not is_outside):  # What comes from outside has had its warning.
            how = f"This use of {function}" if function else "How this step makes its table"
            message = f"{how} is not understood. Its tables are kept, without their columns."
            self.unit.warn("unsupported-m", message, at, subject=function or None)
        return Table(Frame(plan, self.unit.add(Opaque(inputs))))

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
        parts = list(values.leaves(value))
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
                return (yield self.evaluate(parse_expression(scope.code.text), scope))
            case "malformed":
                message = f"Cannot read the M code: {node.value}. What this query reads is missing."
                self.unit.warn("invalid-m", message, scope.code.span(node.start))
                return Unknown(outside=True)
            case "let" | "record":
                lazy = {name: (part, scope.code) for name, part in zip(node.value, node.parts, strict=False)}
                inner = Scope(scope.code, scope, lazy=lazy)
                self.spend(len(lazy) // _SCOPES_PER_STEP)
                if node.kind == "let":
                    return (yield self.evaluate(node.parts[-1], inner))
                return dict(zip(lazy, (yield gather(self.look_up(name, inner) for name in lazy)), strict=True))
            case "if":
                condition = yield self.evaluate(node.parts[0], scope)
                if isinstance(condition, bool):
                    return (yield self.evaluate(node.parts[1 if condition else 2], scope))
                arms = yield gather(self.evaluate(arm, scope) for arm in node.parts[1:])
                return self._either(arms, [condition], scope.code.span(node.start))
        parts = yield gather(self.evaluate(part, scope) for part in node.parts)
        at = scope.code.span(node.start)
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
                return (
                    self._either(parts, [], at) if isinstance(parts[-1], Table) or values.refs_in(parts) else parts[0]
                )
        if node.value == "&" and any(isinstance(part, Table | Source) for part in parts):
            return self._either(parts, [], at)
        return values.apply_operator(node.value, self.charge(parts))

    def look_up(self, name: str, scope: Scope) -> Task[Value]:
        owner: Scope | None = scope
        depth = 0
        # Inside `Source = Source`, the name is the enclosing one.
        while owner and name not in owner.values and (name not in owner.lazy or name in owner.active):
            owner, depth = owner.outer, depth + 1
        self.spend(depth // _SCOPES_PER_STEP)
        if owner is None:
            return Builtin(name)
        if name not in owner.values:
            node, code = owner.lazy[name]
            owner.active.add(name)
            value = yield self.evaluate(node, owner if code is owner.code else Scope(code, owner))
            owner.active.discard(name)
            owner.values[name] = self._name_value(name, value, is_query=owner.outer is None)
        return owner.values[name]

    def _name_value(self, name: str, value: Value, is_query: bool) -> Value:
        """A name hides a secret, shows in `via`, lets `params` override a parameter, and labels a placeholder."""
        key = re.sub(r"[^\w.]", "_", name)
        if holds_secrets(name) and isinstance(value, str | list | Unknown) and not values.refs_in(value):
            return Unknown(text=HIDDEN)
        if is_query and isinstance(value, Table):
            return replace(value, frame=value.frame.then(Alias(value.op, via=name)))
        if is_query and not isinstance(value, Function | Source) and key.lower() in self._params:
            return self._params[key.lower()]
        if isinstance(value, Unknown) and not value.text:
            return replace(value, text=placeholder(key))
        return value

    def _either(self, arms: list[Value], conditions: list[Value], at: SourceSpan) -> Value:
        """The value of an `if` or `try` whose arm only a run picks. Of tables, that is their union."""
        places = [arm for arm in arms if isinstance(arm, Table | Source)]
        if not places:
            is_same = all(isinstance(arm, str) and arm == arms[0] for arm in arms) and not values.refs_in(conditions)
            return arms[0] if is_same else values.derived_from([conditions, arms])
        if all(place == places[0] for place in places) and not any(
            values.refs_in(arm) for arm in arms if arm not in places
        ):
            return places[0]
        tables = [self.as_table(arm, at) for arm in arms if arm in places or values.refs_in(arm)]
        first, *others = {table.op: table.frame for table in tables}.values()
        nested = {name: inner for table in tables for name, inner in table.nested.items()}
        return Table(first.union(*others, by_name=True), nested)

    def field(self, value: Value, name: str, at: SourceSpan) -> Value:
        """`value[name]`."""
        if isinstance(value, dict):
            return value.get(name)
        if isinstance(value, Source) and (name in ("Data", "Content", "Items") or value.kind == "file"):
            return value
        if not isinstance(value, Row | Table | Source):
            return values.derived_from(value)
        table = value.table if isinstance(value, Row) else self.as_table(value, at)
        if table.folder and name in table.contents:
            return table.folder
        if table.is_group and not isinstance(value, Row):
            return Unknown((Ref((name,)),))
        if name in table.nested:
            return table.nested[name] if isinstance(value, Row) else [table.nested[name]]
        return Unknown((Ref((name,), op=table.op),))

    def _item(self, value: Value, key: Value, at: SourceSpan) -> Task[Value]:
        """`value{key}`."""
        if isinstance(value, Table) and value.folder:
            value = replace(value.folder, kind="folder") if isinstance(key, dict) else value.folder
        if isinstance(value, Source) and value.table and isinstance(key, dict) and values.refs_in(key):
            value = self.as_table(value, at)  # A look-up for each row.
        if isinstance(value, Source):
            return (yield self._library.navigate(value, key))
        if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
            return value[key]
        if isinstance(value, Table) and isinstance(key, dict):
            refs = (*(Ref((name,)) for name in key), *values.refs_in(key))
            matching = Condition(Expr(", ".join(key), refs, at), "key")
            return replace(value, frame=value.frame.filter(matching), is_group=False)
        # One row of a table gives its fields as the table gives its columns.
        return value if isinstance(value, Table) else values.derived_from([self.check_defined(value, at), key])

    def call(self, function: Value, arguments: list[Value], node: Node, code: Code) -> Task[Value]:
        if isinstance(function, Source):  # A function in a database is read as a view is.
            return function
        if not isinstance(function, Function):
            return self.charge((yield self._library.call(function, arguments, node, code)))
        if id(function.node) in self._calling:
            return values.derived_from(self.read_sources(arguments, code.span(node.start)))
        names = function.node.value
        given = dict(zip(names, [*arguments, *[None] * len(names)], strict=False))
        self._calling.add(id(function.node))
        result = yield self.evaluate(function.node.parts[0], Scope(function.scope.code, function.scope, given))
        self._calling.discard(id(function.node))
        return result
