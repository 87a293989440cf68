"""Work out what M expressions stand for. Tables become operators of the Plan; an unused step is never read.

The evaluator knows the language alone. Functions such as `Table.Group` and `Sql.Database` come from its `Library`.
"""

import re
from collections.abc import Mapping
from typing import Any, Protocol

from msgspec.structs import replace

from lineage_widget.languages.budget import ITEMS_PER_STEP, Budget
from lineage_widget.languages.m import values
from lineage_widget.languages.m.choices import either, union
from lineage_widget.languages.m.syntax import Code, Node, parse_expression, tokens
from lineage_widget.languages.m.values import (
    Builtin,
    Either,
    Function,
    Row,
    Scope,
    Several,
    Source,
    Table,
    Test,
    Unknown,
    Value,
)
from lineage_widget.languages.trampoline import Task, gather
from lineage_widget.model.gaps import Unread
from lineage_widget.model.partial_text import placeholder
from lineage_widget.model.records import STAR, Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.expressions import Condition, Expr, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Alias, Opaque, Project, Scan
from lineage_widget.plan.reach import Reach, tables_under
from lineage_widget.plan.unit import UnitBuilder, cell_warning
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets

#: Functions that call functions can take any time, so all the queries of a file get this many steps together.
MOST_STEPS = 500_000
#: Passing this many scopes, or defining this many names in one, costs a step.
_SCOPES_PER_STEP = 20
_NAVIGATING = frozenset({"Name", "Item", "Id", "Kind", "ItemKind", "Schema", "entity"})
_MOST_RECURSION = 100
#: A step is read again for each way in which this many of its tests may be answered.
_MOST_ANSWERS = 6
_LIBRARY_NAME = re.compile(r"#\w+|\w+(?:\.\w+)+")
_CONNECTS = re.compile(r"\b[A-Z]\w*\.(?:Contents|Feed|DataSource|Databases?|Query|Request)\s*\(")


class Library(Protocol):
    """The functions that a document does not define, and the data sources that they give."""

    def call(self, function: Value, arguments: list[Value], node: Node, code: Code) -> Task[Value]: ...

    def navigate(self, source: Any, key: Value) -> Task[Value]:
        """What `source{key}` leads to."""

    def read(self, source: Any, at: SourceSpan) -> Table: ...

    def related(self, source: Any, column: str, at: SourceSpan) -> Table | None:
        """The table that a stored table's column leads to, where its source has such columns."""


class Evaluator:
    def __init__(self, unit: UnitBuilder, params: Mapping[str, Value], library: Library, queries: Scope) -> None:
        """`params`, by lower-cased name, override the document's parameters."""
        self.unit, self._params, self._library, self.queries = unit, params, library, queries
        self._budget = Budget(MOST_STEPS)
        #: Once the budget is spent: what stands for each value that is not worked out.
        self.cut_short: Unknown | None = None
        #: How many arms that only a run picks are being read. Recursion is followed only outside new ones.
        self._undecided = 0
        #: What those arms say of their tests, and the tests that the running definition has gone through.
        self._answers: dict[Test, bool] = {}
        self._tests: set[Test] = set()
        #: By the id of a function's node: that count at each of its running calls, and whether one was not followed.
        self._calling: dict[int, list[int]] = {}
        self._unfollowed: set[int] = set()

    def spend(self, steps: int = 1, size: int = 0) -> None:
        """An exception would end every waiting task and lose its tables, so the work stops at `take_step`."""
        self._budget.left -= steps + size // ITEMS_PER_STEP

    def charge(self, value: Value) -> Value:
        """Spend what it costs to go through the value, and hand it back."""
        self.spend(0, values.size_of(value))
        return value

    def take_step(self, node: Node, code: Code) -> bool:
        """False once the budget is spent."""
        self.spend()
        if self._budget.is_spent and not self.cut_short:
            message = "The M code takes too many steps to follow, so the rest of it is not read."
            self.cut_short = self.gap(message, code.span(node.start), code="step-limit")
        return not self.cut_short

    def gap(
        self,
        message: str,
        at: SourceSpan,
        subject: str | None = None,
        given: Value = None,
        code: str = "unsupported-m",
        unread: Unread | None = None,
    ) -> Unknown:
        """The one route for what is not understood: a value that warns once it reaches a table.

        It keeps the columns in `given`, and may use any column of the whole tables and rows in it.
        """
        given = self.read_sources(given, at)
        if self.cut_short:
            return values.derived_from([given, self.cut_short])
        whole = [leaf.table if isinstance(leaf, Row) else leaf for leaf in values.leaves(given)]
        inputs = tuple(dict.fromkeys(leaf.op for leaf in whole if isinstance(leaf, Table)))
        op = self.unit.add(Opaque(inputs, cell_warning(at, code, message, subject, unread=unread)))
        return values.derived_from([whole, Unknown((Ref((STAR,), op=op),))])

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
        if isinstance(value, Either):
            return union([self.as_table(arm, at) for arm in value.arms], is_choice=True)
        if isinstance(value, Source):
            return self._library.read(value, at)
        if isinstance(value, Unknown) and value.stored and (related := self._library.related(*value.stored, at)):
            return related
        value = self.read_sources(self.check_defined(value, at), at)
        whole = (leaf.table if isinstance(leaf, Row) else leaf for leaf in values.leaves(value))
        ops = [*(ref.op for ref in values.refs_in(value)), *(leaf.op for leaf in whole if isinstance(leaf, Table))]
        inputs, plan = dict.fromkeys(op for op in ops if op is not None), self.unit.plan
        if not ops or (None not in ops and self.are_constant(*inputs)):
            return Table(Frame(plan, self.unit.add(Project(None, (), rest=Expr("", at=at)))))
        how = f"This use of {function}" if function else "How this step makes its table"
        message = f"{how} is not understood. Its tables are kept, without their columns."
        gap: Diagnostic | None = cell_warning(at, "unsupported-m", message, function or None)
        for op in inputs:
            if isinstance(cause := plan[op], Opaque):  # That is why this is no table.
                gap, inputs = cause.gap, dict.fromkeys(other for other in (*inputs, *cause.inputs) if other != op)
                break
        return Table(Frame(plan, self.unit.add(Opaque(tuple(inputs), gap))))

    def are_constant(self, *ops: int) -> bool:
        """Whether all their rows are typed into the query."""
        plan = self.unit.plan
        if self.cut_short or any(isinstance(plan[op], Scan | Opaque) for op in ops):
            return False
        self.spend(len(plan) // 10)
        return not any(isinstance(plan[op], Scan | Opaque) for op in Reach(plan).used(ops))

    def gaps_under(self, table: Table) -> Unknown:
        """What is not understood about a table's rows. Only a use of a column brings that along by itself."""
        plan = self.unit.plan
        self.spend(len(plan) // 10)
        used = Reach(plan).used([table.op]) if Opaque in map(type, plan) and not self.cut_short else []
        tables = {table.op, *(under for op in used for under in tables_under(plan[op]))}
        return Unknown(tuple(Ref((STAR,), op=op) for op in used if op in tables and isinstance(plan[op], Opaque)))

    def check_defined(self, value: Value, at: SourceSpan, given: Value = None) -> Value:
        """A query or function that the input lacks must not pass for a constant."""
        if not isinstance(value, Builtin) or _LIBRARY_NAME.fullmatch(value.name):
            return value
        return self.gap(
            f"The M name {value.name} is defined nowhere, so what it gives is unknown.", at, value.name, given
        )

    def read_sources(self, value: Value, at: SourceSpan) -> Value:
        """The value, or where it holds places in a data source, its parts with each of those read."""
        parts = list(values.leaves(value))
        if not any(isinstance(part, Source) or (isinstance(part, Unknown) and part.sources) for part in parts):
            return value
        read: list[Value] = []
        for part in parts:
            if isinstance(part, Unknown) and part.sources:
                own = (self._read_value(source, at) for source in part.sources)
                read += [replace(part, sources=()), values.derived_from(list(own))]
            else:
                read.append(self._read_value(part, at) if isinstance(part, Source) else part)
        return read

    def _read_value(self, source: Source, at: SourceSpan) -> Table | Unknown:
        table = self.as_table(source, at)
        return Unknown((Ref((source.member,), op=table.op),)) if source.member else table

    def evaluate(self, node: Node, scope: Scope) -> Task[Value]:
        """A large value can only come from a name or a call, so those are where its size is charged."""
        if not self.take_step(node, scope.code):
            return self.cut_short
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
                unread = Unread.of(scope.code.text[node.parts[0].start : node.parts[0].end], may_write=False)
                return self.gap(message, scope.code.span(node.start), code="invalid-m", unread=unread)
            case "let" | "record":
                lazy = {name: (part, scope.code) for name, part in zip(node.value, node.parts, strict=False)}
                inner = Scope(scope.code, scope, lazy=lazy)
                self.spend(len(lazy) // _SCOPES_PER_STEP)
                if node.kind == "let":
                    return (yield self.evaluate(node.parts[-1], inner))
                return dict(zip(lazy, (yield gather(self.look_up(name, inner) for name in lazy)), strict=True))
            case "if":
                return (yield self._choose(node, scope))
            case "operator" if node.value == "..":
                ends = yield gather(self.evaluate(end, scope) for end in node.parts)
                return self.charge(values.expand_range(*ends)) or Several([values.derived_from(ends)])
        parts = yield gather(self.evaluate(part, scope) for part in node.parts)
        at = scope.code.span(node.start)
        if node.kind != "call":
            parts = [self.check_defined(part, at) for part in parts]
        match node.kind:
            case "list":
                ranges = {
                    id(part) for part, own in zip(parts, node.parts, strict=True) if own[::3] == ("operator", "..")
                }
                items = [
                    item
                    for part in parts
                    for item in (part if id(part) in ranges and isinstance(part, list) else [part])
                ]
                return (
                    Several(items) if any(isinstance(part, Several) and id(part) in ranges for part in parts) else items
                )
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
            case "try" if len(parts) == 1:
                failed = values.derived_from(None if values.holds(parts, Table, Source) else parts)
                return {"HasError": failed, "Value": parts[0], "Error": failed}
            case "try":
                return parts[0] if values.is_constant(parts[0]) else either(self, parts, None, at)
        if node.value == "&" and any(isinstance(part, Table | Source) and not _is_member(part) for part in parts):
            return union([self.as_table(part, at) for part in parts])
        if node.value == "??" and isinstance(parts[0], Unknown | Table | Source):
            return either(self, parts, None, at)
        return values.apply_operator(node.value, self.charge(parts))

    def _choose(self, node: Node, scope: Scope) -> Task[Value]:
        """Inside an arm its test is answered, also for the earlier steps that make the same test."""
        asked, is_negated = node.parts[0], False
        condition = yield self.evaluate(asked, scope)
        if isinstance(condition, bool):
            return (yield self.evaluate(node.parts[1 if condition else 2], scope))
        while asked.kind == "operator" and asked.value == "not":
            asked, is_negated = asked.parts[0], not is_negated
        names = (part.value for part in breadth_first([asked], lambda own: own.parts, key=id) if part.kind == "name")
        text = tuple(token.text for token in tokens(scope.code.text[asked.start : asked.end]))
        self.spend(len(text) // 5)
        test = text, tuple(self._owner(name, scope) for name in names)
        self._tests.add(test)
        before, arms = self._answers, []
        self._undecided += 1
        for answer, arm in zip((not is_negated, is_negated), node.parts[1:], strict=False):
            if before.get(test, answer) == answer:
                self._answers = {**before, test: answer}
                arms.append((yield self.evaluate(arm, scope)))
        self._answers = before
        self._undecided -= 1
        return arms[0] if test in before and arms else either(self, arms, condition, scope.code.span(node.start))

    def _owner(self, name: str, scope: Scope) -> Scope | None:
        owner: Scope | None = scope
        depth = 0
        # Inside `Source = Source`, the name is the enclosing one.
        while owner and (name in owner.active or (name not in owner.values and name not in owner.lazy)):
            owner, depth = owner.outer, depth + 1
        self.spend(depth // _SCOPES_PER_STEP)
        return owner

    def look_up(self, name: str, scope: Scope) -> Task[Value]:
        owner = self._owner(name, scope)
        if owner is None:  # A credential is often left out of a repository.
            return Unknown(text=HIDDEN) if holds_secrets(name) and "." not in name else Builtin(name)
        if name not in owner.values:
            owner.values[name], owner.tests[name] = yield self._define(name, owner, {})
        value, tests = owner.values[name], owner.tests.get(name, frozenset())
        self.spend(len(tests) // _SCOPES_PER_STEP)
        self._tests |= tests
        answers = {test: answer for test, answer in self._answers.items() if test in tests}
        if not (answers and isinstance(value, Table)):
            return value
        if len(answers) > _MOST_ANSWERS:
            node, code = owner.lazy[name]
            message = "Steps repeat too many tests to tell their arms apart, so some of these inputs may be wrong."
            return either(self, [value, self.gap(message, code.span(node.start), "if")], None, code.span(node.start))
        if (key := (name, frozenset(answers.items()))) not in owner.narrowed:
            owner.narrowed[key], _ = yield self._define(name, owner, answers)
        return owner.narrowed[key]

    def _define(self, name: str, owner: Scope, answers: dict[Test, bool]) -> Task[tuple[Value, frozenset[Test]]]:
        """A definition's value where these tests are answered, and the tests that it goes through."""
        node, code = owner.lazy[name]
        outer, self._answers, self._tests = (self._answers, self._tests), answers, set()
        owner.active.add(name)
        value = yield self.evaluate(node, owner if code is owner.code else Scope(code, owner))
        owner.active.discard(name)
        tests, (self._answers, self._tests) = frozenset(self._tests), outer
        return self._name_value(name, value, is_query=owner.outer is None), tests

    def _name_value(self, name: str, value: Value, is_query: bool) -> Value:
        """A name hides a secret, shows in `via`, lets `params` override a parameter, and labels a placeholder."""
        key = re.sub(r"[^\w.]", "_", name)
        if holds_secrets(name) and isinstance(value, str | list | Unknown) and not values.refs_in(value):
            return Unknown(text=HIDDEN)
        if is_query and isinstance(value, Table):
            frame = value.frame.then(Alias(value.op, via=name))
            return replace(value, frame=frame, typed=(frame.op, value.cells))
        if is_query and not isinstance(value, Function | Source) and key.lower() in self._params:
            return self._params[key.lower()]
        if isinstance(value, Unknown) and not value.text:
            return replace(value, text=placeholder(key))
        return value

    def field(self, value: Value, name: str, at: SourceSpan) -> Value:
        """`value[name]`."""
        if isinstance(value, dict):
            return value.get(name)
        if isinstance(value, Either):
            return either(self, [self.field(arm, name, at) for arm in value.arms], None, at)
        if isinstance(value, Source) and name in ("Data", "Content", "Items"):
            return replace(value, member="", has_parts=False)
        if isinstance(value, Source) and value.kind == "file" and not value.has_parts:
            return replace(value, member=name)
        if isinstance(value, Unknown) and value.stored:
            value = self._library.related(*value.stored, at) or value
        if not isinstance(value, Row | Table | Source):
            return values.derived_from(value)
        table = value.table if isinstance(value, Row) else self.as_table(value, at)
        if table.folder and name in table.contents:
            return table.folder
        if name in table.nested:
            inner = table.nested[name]
            if inner.member and inner.origin:
                return replace(inner.origin, member=inner.member)
            return inner if isinstance(value, Row) or table.is_row else Several([inner])
        if name in table.cells and not isinstance(value, Row):
            return self.charge(table.cells[name])
        if table.is_group and not isinstance(value, Row):
            return Unknown((Ref((name,)),))
        return Unknown((Ref((name,), op=table.op),), stored=table.stored(name) if isinstance(value, Row) else None)

    def _item(self, value: Value, key: Value, at: SourceSpan) -> Task[Value]:
        """`value{key}`."""
        if isinstance(value, Table) and value.folder:
            kind = "folder" if isinstance(key, dict) and not value.origin else "file"
            places = value.folder.arms if isinstance(value.folder, Either) else [value.folder]
            value = either(self, [replace(place, kind=kind) for place in places], None, at)
        if isinstance(value, Either):
            return either(self, (yield gather(self._item(arm, key, at) for arm in value.arms)), None, at)
        if isinstance(value, Source) and isinstance(key, dict) and _is_look_up(value, key):
            value = self.as_table(value, at)
        if isinstance(value, Source) and not (value.member and values.refs_in(key)):
            return (yield self._library.navigate(value, key))
        if (
            isinstance(value, list)
            and not isinstance(value, Several)
            and isinstance(key, int)
            and 0 <= key < len(value)
        ):
            return value[key]
        if isinstance(value, list) and value:
            return either(self, value, key, at)
        key = self.read_sources(key, at)
        if isinstance(value, Table):  # One row of a table gives its fields as the table gives its columns.
            names = list(key) if isinstance(key, dict) else []
            if refs := (*(Ref((name,)) for name in names), *values.refs_in(key)):
                matching = Condition(Expr(", ".join(names), refs, at), "key")
                value = replace(value, frame=value.frame.filter(matching), is_group=False)
            return replace(value, is_row=True)
        return values.derived_from([value, values.as_condition(key)])

    def call(self, function: Value, arguments: list[Value], node: Node, code: Code) -> Task[Value]:
        at = code.span(node.start)
        if isinstance(function, Function):
            return (yield self._call_own(function, arguments, at))
        given = [function, *(self.check_defined(argument, at) for argument in arguments)]
        choice = next((position for position, one in enumerate(given) if isinstance(one, Either)), None)
        if choice is None or not self.take_step(node, code):
            return self.charge((yield self._library.call(function, given[1:], node, code)))
        ways = ([*given[:choice], arm, *given[choice + 1 :]] for arm in given[choice].arms)
        return either(self, (yield gather(self.call(way[0], way[1:], node, code) for way in ways)), None, at)

    def _call_own(self, function: Function, arguments: list[Value], at: SourceSpan) -> Task[Value]:
        key, names = id(function.node), function.node.value
        running = self._calling.setdefault(key, [])
        if running and (running[-1] != self._undecided or len(running) > _MOST_RECURSION):
            self._unfollowed.add(key)
            return values.derived_from(self.read_sources(arguments, at))
        given = dict(zip(names, [*arguments, *[None] * len(names)], strict=False))
        running.append(self._undecided)
        result = yield self.evaluate(function.node.parts[0], Scope(function.scope.code, function.scope, given))
        running.pop()
        if not running and key in self._unfollowed:
            self._unfollowed.discard(key)
            if values.holds(result, Table, Source):  # Further rounds of a scalar function use the same columns.
                message = "A function calls itself as often as the data says, so only its first round is read."
                return either(self, [result, self.gap(message, at, "recursion")], None, at)
        return result


def _is_member(value: Value) -> bool:
    return isinstance(value, Source) and bool(value.member)


def _is_look_up(source: Source, key: Mapping[str, Value]) -> bool:
    """Whether the key picks a row of data, and no entry of a listing."""
    is_data = bool(source.table) or (source.kind == "file" and not source.has_parts)
    return is_data and (bool(values.refs_in(key)) or not key.keys() & _NAVIGATING)
