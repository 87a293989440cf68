"""Work out what M expressions stand for. Tables become operators of the Plan; an unused step is never read."""

import re
from bisect import bisect_left
from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from time import thread_time

from lineage_widget.inputs.clock import note_timeout
from lineage_widget.languages.m import library, tables
from lineage_widget.languages.m.call import Call, NotUnderstood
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
    computed,
    leaves,
    refs_in,
)
from lineage_widget.languages.python.budget import MOST_SECONDS
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query import connectors
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Ref
from lineage_widget.plan.operators import Alias, Filter, Opaque, Project, Union
from lineage_widget.plan.reach import Reach
from lineage_widget.platforms.fabric.embedded import Places
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets

#: Functions that call functions can take any time, so all the queries of a file get this many steps together.
MOST_STEPS = 500_000
_LIBRARY_NAME = re.compile(r"#\w+|\w+(?:\.\w+)+")
_CONNECTS = re.compile(r"\b[A-Z]\w*\.(?:Contents|Feed|DataSource|Databases?|Query|Request)\s*\(")


class Evaluator:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.unit = places.unit
        #: Gives the query of a dataflow, by the dataflow's GUID or name and its own, where the input holds it.
        self.dataflow_query: Callable[[str, str], Task[Value] | None] = lambda *_: None
        self._steps = 0
        self._deadline, self._is_cut_short = thread_time() + MOST_SECONDS, False
        self._calling: list[Node] = []
        self._queries: set[Scope] = set()
        self._line_ends: dict[Code, list[int]] = {}

    def document(self, queries: Mapping[str, tuple[Node | Malformed | None, Code]]) -> Scope:
        """The scope of queries that see each other by name. One with no tree is parsed when it is first used."""
        scope = Scope(Code("", SourceSpan()))
        self._queries.add(scope)
        for name, (body, code) in queries.items():
            node = body if isinstance(body, Node) else Node("unparsed", 0, 0, body)
            scope.waiting[name] = node, code
        return scope

    def text(self, code: Code, outer: Scope) -> Task[Value]:
        return self.value(Node("unparsed", 0, 0), Scope(code, outer))

    def at(self, code: Code, position: int) -> SourceSpan:
        if not code.has_lines:
            return code.at
        if code not in self._line_ends:
            self._line_ends[code] = [match.start() for match in re.finditer("\n", code.text)]
        return SourceSpan(code.at.line + bisect_left(self._line_ends[code], position), 0, code.at.file)

    def formula(self, node: Node, code: Code) -> str:
        """The text on one line, without comments. Beside a connection, any text in quotes may be a credential."""
        text = code.text[node.start : node.end]
        self._steps += len(text) // 20
        pieces, end, hides = [], 0, bool(_CONNECTS.search(text))
        for token in tokens(text):
            shown = f'"{HIDDEN}"' if hides and token.kind == "text" else token.text
            pieces.append(" " * (token.start > end) + shown)
            end = token.end
        return "".join(pieces)

    def table(self, value: Value, at: SourceSpan, maker: str = "") -> Table:
        """The value as a table. Rows made in the query are constants, and any others keep their tables."""
        if isinstance(value, Table):
            return value
        if isinstance(value, Source):
            return connectors.table_at(self, value, at)
        value = self.settled(self._defined(value, at), at)
        inputs = tuple(dict.fromkeys(ref.op for ref in refs_in(value) if ref.op is not None))
        if not inputs and not computed(value).outside:
            return Table(self.unit.add(Project(None, (), rest=Expr("", at=at))))
        if inputs and (maker or not computed(value).outside):  # What comes from outside has had its warning.
            how = f"This use of {maker}" if maker else "How this step makes its table"
            self.unit.warn("unsupported-m", f"{how} is not understood. Its tables are kept, without their columns.", at)
        return self.opaque(inputs)

    def _defined(self, value: Value, at: SourceSpan) -> Value:
        """A query or function that the input lacks must not pass for a constant."""
        if not isinstance(value, Builtin) or _LIBRARY_NAME.fullmatch(value.name):
            return value
        self.unit.warn("unsupported-m", f"The M name {value.name} is defined nowhere, so what it gives is unknown.", at)
        return Unknown(outside=True)

    def opaque(self, inputs: tuple[int, ...]) -> Table:
        return Table(self.unit.add(Opaque(inputs)))

    def is_doubtful(self, op: int) -> bool:
        """Whether something behind the operator was not understood."""
        plan = self.unit.plan
        return Opaque in map(type, plan) and any(isinstance(plan[index], Opaque) for index in Reach(plan).used([op]))

    def settled(self, value: Value, at: SourceSpan) -> Value:
        """The value, or where it holds places in a data source, its parts with each of those read."""
        parts = list(leaves(value))
        if not any(isinstance(part, Source) for part in parts):
            return value
        return [self.table(part, at) if isinstance(part, Source) else part for part in parts]

    def value(self, node: Node, scope: Scope) -> Task[Value]:
        self._steps += 1
        if not self._steps % 8 and thread_time() > self._deadline:
            self._steps += MOST_STEPS
            note_timeout(self.places.file)
        if self._steps > MOST_STEPS:
            if not self._is_cut_short:
                self._is_cut_short = True
                message = "The M code takes too many steps to follow, so the rest of it is not read."
                self.unit.warn("step-limit", message, self.at(scope.code, node.start))
            return Unknown(outside=True)
        match node.kind:
            case "literal":
                return node.value
            case "function":
                return Function(node, scope)
            case "name":
                return (yield self.named(node.value, scope))
            case "unparsed":
                return (yield self._parsed(node.value or parse_expression(scope.code.text), scope))
            case "let" | "record":
                return (yield self._block(node, scope))
            case "if":
                return (yield self._choice(node, scope))
        parts = []
        for part in node.parts:
            parts.append((yield self.value(part, scope)))
        at = self.at(scope.code, node.start)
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
        self._steps += sum(
            len(part) // (20 if isinstance(part, list) else 200) for part in parts if isinstance(part, list | str)
        )
        return library.operate(node.value, parts)

    def named(self, name: str, scope: Scope) -> Task[Value]:
        owner: Scope | None = scope
        # Inside `Source = Source`, the name is the enclosing one.
        while owner and name not in owner.values and (name not in owner.waiting or name in owner.busy):
            owner = owner.outer
        if owner is None:
            return Builtin(name)
        if name not in owner.values:
            node, code = owner.waiting[name]
            owner.busy.add(name)
            value = yield self.value(node, owner if code is owner.code else Scope(code, owner))
            owner.busy.discard(name)
            owner.values[name] = self._bound(name, value, is_query=owner in self._queries)
        return owner.values[name]

    def _bound(self, name: str, value: Value, is_query: bool) -> Value:
        key = re.sub(r"[^\w.]", "_", name)
        if holds_secrets(name) and isinstance(value, str | list | Unknown) and not refs_in(value):
            return Unknown(text=HIDDEN)
        if is_query and isinstance(value, Table):
            return replace(value, op=self.unit.add(Alias(value.op, via=name)))
        if is_query and not isinstance(value, Function | Source) and key.lower() in self.places.params:
            return self.places.params[key.lower()]
        if isinstance(value, Unknown) and not value.text:
            return replace(value, text=f"${{{key}}}")
        return value

    def _parsed(self, tree: Node | Malformed, scope: Scope) -> Task[Value]:
        if isinstance(tree, Node):
            return (yield self.value(tree, scope))
        message = f"Cannot read the M code: {tree}. What this query reads is missing."
        self.unit.warn("invalid-m", message, self.at(scope.code, tree.position))
        return Unknown(outside=True)

    def _block(self, node: Node, outer: Scope) -> Task[Value]:
        waiting = {name: (part, outer.code) for name, part in zip(node.value, node.parts, strict=False)}
        scope = Scope(outer.code, outer, waiting=waiting)
        if node.kind == "let":
            return (yield self.value(node.parts[-1], scope))
        record = {}
        for name in waiting:
            record[name] = yield self.named(name, scope)
        return record

    def _choice(self, node: Node, scope: Scope) -> Task[Value]:
        condition = yield self.value(node.parts[0], scope)
        if isinstance(condition, bool):
            return (yield self.value(node.parts[1 if condition else 2], scope))
        arms = [(yield self.value(node.parts[1], scope)), (yield self.value(node.parts[2], scope))]
        return self._either(arms, [condition], self.at(scope.code, node.start))

    def _either(self, arms: list[Value], conditions: list[Value], at: SourceSpan) -> Value:
        places = [arm for arm in arms if isinstance(arm, Table | Source)]
        if not places:
            same = all(isinstance(arm, str) and arm == arms[0] for arm in arms) and not refs_in(conditions)
            return arms[0] if same else computed([conditions, arms])
        if all(place == places[0] for place in places) and not any(refs_in(arm) for arm in arms if arm not in places):
            return places[0]
        found = [self.table(arm, at) for arm in arms if arm in places or refs_in(arm)]
        nested = {name: inner for table in found for name, inner in table.nested.items()}
        return Table(self.unit.add(Union(tuple(dict.fromkeys(table.op for table in found)), by_name=True)), nested)

    def field(self, value: Value, name: str, at: SourceSpan) -> Value:
        if isinstance(value, dict):
            return value.get(name)
        if isinstance(value, Source) and (name in ("Data", "Content", "Items") or value.kind == "file"):
            return value
        if isinstance(value, Row):
            if value.table.folder and name in value.table.contents:
                return value.table.folder
            return value.table.nested.get(name) or Unknown((Ref((name,), op=value.table.op),))
        if isinstance(value, Table | Source):
            table = self.table(value, at)
            if table.folder and name in table.contents:
                return table.folder
            if name in table.nested and not table.is_current:
                return [table.nested[name]]
            return Unknown((Ref((name,), op=None if table.is_current else table.op),))
        return computed(value)

    def _item(self, value: Value, key: Value, at: SourceSpan) -> Task[Value]:
        if isinstance(value, Table) and value.folder:
            value = replace(value.folder, kind="folder") if isinstance(key, dict) else value.folder
        if isinstance(value, Source) and value.table and isinstance(key, dict) and refs_in(key):
            value = self.table(value, at)  # A look-up for each row.
        if isinstance(value, Source):
            source = connectors.navigate(self, value, key) if isinstance(key, dict) else value
            query = self.dataflow_query(source.catalog, source.table) if source.kind == "dataflow" else None
            return {"Data": (yield query)} if query else source
        if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
            return value[key]
        if isinstance(value, Table) and isinstance(key, dict):
            refs = (*(Ref((name,)) for name in key), *refs_in(key))
            matching = Condition(Expr(", ".join(key), refs, at), "key")
            return replace(value, op=self.unit.add(Filter(value.op, (matching,))), is_current=False)
        # One row of a table gives its fields as the table gives its columns.
        return value if isinstance(value, Table) else computed([self._defined(value, at), key])

    def call(self, function: Value, arguments: list[Value], node: Node, code: Code) -> Task[Value]:
        if isinstance(function, Function):
            if any(function.node is active for active in self._calling):
                return computed(self.settled(arguments, self.at(code, node.start)))
            names = function.node.value
            values = dict(zip(names, [*arguments, *[None] * len(names)], strict=False))
            self._calling.append(function.node)
            result = yield self.value(function.node.parts[0], Scope(function.scope.code, function.scope, values))
            self._calling.pop()
            return result
        if isinstance(function, Source):  # A function in a database is read as a view is.
            return function
        name = function.name if isinstance(function, Builtin) else ""
        call = Call(self, name, arguments, node, code)
        if handler := tables.FUNCTIONS.get(name) or connectors.handler(name) or library.FUNCTIONS.get(name):
            try:
                result = handler(call)
                # Run here, not by the trampoline, so that the handler's own exception can be caught.
                return (yield from result) if isinstance(result, Generator) else result
            except NotUnderstood:
                pass
        return (yield self._unknown_call(call, function))

    def _unknown_call(self, call: Call, function: Value) -> Task[Value]:
        """A function of a value is derived from all its arguments. One that makes a table keeps only their tables."""
        arguments = [self.settled(argument, call.at) for argument in call.arguments]
        data = [argument for argument in arguments if not isinstance(argument, Function)]
        first = next(iter(call.arguments), None)
        item = Row(self.table(first, call.at)) if isinstance(first, Table | Source) else computed(data)
        inner = []
        for argument in leaves(arguments):
            if isinstance(argument, Function):
                inner.append((yield self.call(argument, [item] * len(argument.node.value), call.node, call.code)))
        result = computed(
            [self._defined(function, call.at), data, self.settled(inner, call.at)], *library.treatment(call.name)
        )
        return self.table(result, call.at, call.name) if library.makes_table(call.name) else result
