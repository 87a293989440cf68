"""Evaluate expressions, within a bounded number of steps."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Protocol

from lineage_widget.languages.python.budget import Budget, OutOfSteps
from lineage_widget.languages.python.operations import Operations
from lineage_widget.languages.python.paths import Jump, Paths, World
from lineage_widget.languages.python.texts import Texts
from lineage_widget.languages.python.unlisted import has_unlisted
from lineage_widget.languages.python.values import (
    MOST_ITEMS,
    SCALARS,
    SEQUENCES,
    Call,
    Either,
    Function,
    Guard,
    Instance,
    Model,
    Place,
    Scope,
    Unknown,
    Value,
    computed_from,
    is_small,
    spread_fields,
    unknown_from,
)

_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>", ast.MatMult: "@",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is",
    ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in", ast.USub: "-", ast.UAdd: "+", ast.Invert: "~",
}  # fmt: skip
_PLAIN_CALLS = ("keys", "values", "lower", "upper", "set", "list", "tuple", "fieldNames")
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


class Libraries(World, Protocol):
    """Everything that the code uses and does not define."""

    def undefined(self, name: str, starred: Sequence[str]) -> Value: ...

    def member(self, value: Unknown, name: str) -> Value: ...

    def call(self, function: Unknown, call: Call) -> Value: ...

    def module(self, name: str, level: int) -> Instance | None:
        """One of the project's own modules."""

    def progress(self) -> int:
        """A number that changes whenever the code does something to data."""

    def give_up(self, function: Function) -> None:
        """Told of a call that is not followed to its end."""

    def labelled(self, name: Value, value: Value) -> None:
        """Told of each value that is given a name, a key or a keyword."""


@dataclass
class Activation:
    """One running function, module or cell."""

    scope: Scope
    place: Place
    line: int = 0
    function: Function | None = None
    returns: list[tuple[Guard, Value]] = field(default_factory=list)
    yields: list[Value] | None = None
    #: Nothing is known of any of its arguments.
    is_blind: bool = False


class Evaluator(ABC):
    def __init__(self, libraries: Libraries, texts: Texts) -> None:
        self.libraries = libraries
        self.texts = texts
        self.budget = Budget()
        self.step = self.budget.step
        self.paths = Paths(libraries, self.step)
        self.operations = Operations(self.paths, texts)
        self.stack = [Activation(Scope({"__name__": "__main__"}), Place())]
        #: Where each text of several lines starts.
        self.written: dict[str, tuple[Place, int]] = {}
        #: Counts each use of a parameter's default, so that a condition can tell that it rests on one.
        self.defaults_used = 0
        #: Counts the loops that went through names which may not be there.
        self.splits = 0
        #: The files of the modules that the code has imported.
        self.imported: set[str] = set()

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def attribute(self, value: Value, name: str) -> Value: ...

    @abstractmethod
    def subscript(self, value: Value, key: Value) -> Value: ...

    @abstractmethod
    def invoke(self, node: ast.Call) -> Value: ...

    @abstractmethod
    def each(self, target: ast.expr, values: Value, body: Callable[[], Jump], code: Sequence[ast.AST]) -> Jump: ...

    @property
    def scope(self) -> Scope:
        return self.stack[-1].scope

    def evaluate(self, node: ast.expr | None) -> Value:
        """What an expression makes costs steps by its size, so that no loop can fill the memory."""
        self.step()
        value = self._evaluate(node)
        if isinstance(value, (str, dict, *SEQUENCES)) and not isinstance(node, ast.Name | ast.Attribute):
            if isinstance(value, tuple) and not is_small(value):  # Its hash would take for ever.
                raise OutOfSteps
            if len(value) > 100:
                self.step(len(value) // (200 if isinstance(value, str) else 20))
        return value

    def _evaluate(self, node: ast.expr | None) -> Value:
        spread, operations = self.paths.spread, self.operations
        match node:
            case None:
                return None
            case ast.Constant():
                return self._literal(node, node.value) if isinstance(node.value, SCALARS) else Unknown()
            case ast.Name():
                return self.look_up(node.id)
            case ast.Call():
                return self.invoke(node)
            case ast.Attribute():
                owner = self.evaluate(node.value)
                self.stack[-1].line = node.end_lineno or node.lineno
                return self.attribute(owner, node.attr)
            case ast.Subscript():
                return spread([self.evaluate(node.value), self.evaluate(node.slice)], self.subscript, True)
            case ast.Slice():
                return slice(*map(self.evaluate, (node.lower, node.upper, node.step)))
            case ast.JoinedStr():
                return self._literal(node, spread([self.evaluate(part) for part in node.values], _joined))
            case ast.FormattedValue():
                value, spec = self.evaluate(node.value), self.evaluate(node.format_spec) or ""
                quote = "'" if node.conversion == ord("r") and isinstance(value, str) else ""
                return spread([value, spec], lambda *both: quote + self.texts.of(*both) + quote, True)
            case ast.BinOp():
                return self.binary(node.op, self.evaluate(node.left), self.evaluate(node.right))
            case ast.Compare():
                values = [self.evaluate(one) for one in (node.left, *node.comparators)]
                answers = [self.binary(*three) for three in zip(node.ops, values, values[1:], strict=False)]
                if len(answers) > 1 and all(isinstance(answer, Model) for answer in answers):
                    return reduce(partial(self.binary, ast.BitAnd()), answers)
                return next((answer for answer in answers if answer is not True), True)
            case ast.UnaryOp():
                return spread([self.evaluate(node.operand)], lambda value: self._unary(node.op, value))
            case ast.BoolOp():
                return self._boolean(node)
            case ast.IfExp():
                return self._conditional(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return _collected(node, self._unpacked(node.elts).args)
            case ast.Dict():
                return self._dictionary(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Lambda():
                return self.function(node)
            case ast.NamedExpr():
                self.assign(node.target, self.evaluate(node.value))
                return self.look_up(node.target.id)
            case ast.Await() | ast.Starred():
                return self.evaluate(node.value)
            case ast.Yield() | ast.YieldFrom():
                value, running = self.evaluate(node.value), self.stack[-1]
                more = [value] if isinstance(node, ast.Yield) else operations.items(value) or [value]
                self.step(len(more) // 20)
                running.yields = running.yields or []
                running.yields += more
        return Unknown()

    def _literal(self, node: ast.expr, value: Value) -> Value:
        if isinstance(value, str) and 0 < (node.end_lineno or 0) - node.lineno == value.count("\n"):
            self.written[value] = self.stack[-1].place, node.lineno
        return value

    def look_up(self, name: str) -> Value:
        for scope in self.scope.chain():
            if name in scope.variables:
                self.defaults_used += name in scope.defaults
                value = scope.variables[name]
                if isinstance(value, Either) and len(options := self.paths.options(value)) == 1:
                    return options[0][1]
                return value
        return self.libraries.undefined(name, [module for scope in self.scope.chain() for module in scope.starred])

    def binary(self, op: ast.AST, left: Value, right: Value) -> Value:
        symbol = _SYMBOLS[type(op)]
        return self.paths.spread([left, right], lambda *both: self.operations.binary(symbol, *both), symbol == "+")

    def _unary(self, op: ast.unaryop, value: Value) -> Value:
        if isinstance(op, ast.Not):
            truth = self.operations.truth(value)
            return Unknown() if truth is None else not truth
        symbol = _SYMBOLS[type(op)]
        if isinstance(value, Model) and (result := value.operate(symbol, NotImplemented, False)) is not NotImplemented:
            return result
        return -value if symbol == "-" and isinstance(value, int | float) else computed_from(value)

    def _boolean(self, node: ast.BoolOp) -> Value:
        stops_at = isinstance(node.op, ast.Or)
        undecided = []
        for operand in node.values:
            value = self.evaluate(operand)
            truth = self.operations.truth(value)
            if truth is stops_at or operand is node.values[-1]:
                break
            if truth is None:
                undecided.append(value)
        if not undecided or (truth is stops_at and not (stops_at and not isinstance(value, bool))):
            return value
        options = [*undecided, value]
        return self.paths.either(list(zip(self.paths.guards(len(options)), options, strict=True)))

    def condition(self, node: ast.expr) -> tuple[bool | None, list[Guard]]:
        """Its truth, and what holds where it is true and where it is false."""
        value = self.evaluate(node)
        truth = self.operations.truth(value)
        if truth is not None:
            return truth, []
        # The same test of the same values comes out the same.
        inputs = [self.look_up(one.id) for one in ast.walk(node) if isinstance(one, ast.Name)]
        is_pure = not any(isinstance(one, ast.Call) for one in ast.walk(node))
        is_pure = is_pure and all(isinstance(one, (*SCALARS, Unknown)) for one in inputs)
        guards = self.paths.guards(2, (ast.dump(node), *inputs) if is_pure else None)
        outcomes = [(guard, self.operations.truth(one)) for guard, one in self.paths.options(value)]
        for arm, excluded in enumerate((False, True)):
            leading = [guard for guard, one in outcomes if one is not excluded]
            others = [guard for guard, one in outcomes if one is excluded]
            guards[arm] = self.paths.leading_to(guards[arm], leading, others)
        return None, guards

    def lacking(self, test: ast.expr, *, holds: bool) -> dict[str, Value]:
        """Where `"x" in df.columns` is false: the variables that hold those rows, as having no such column."""
        match test:
            case ast.Compare(left, [ast.In() | ast.NotIn() as sign], [right]) if holds is isinstance(sign, ast.NotIn):
                names = self.plain_value(right)
            case _:
                return {}
        owners = [(op,) for op in self.texts.unlisted.owners(names)]
        if not owners or not isinstance(name := self.plain_value(left), str):
            return {}
        held = self.scope.variables.items()
        return {key: rows.lacking(name) for key, rows in held if isinstance(rows, Model) and rows.ops in owners}

    def plain_value(self, node: ast.expr) -> Value:
        """The value, ahead of its turn, of an expression that does nothing else."""
        calls = (one.func for one in ast.walk(node) if isinstance(one, ast.Call))
        is_plain = all(
            getattr(one, "id", None) in _PLAIN_CALLS or getattr(one, "attr", None) in _PLAIN_CALLS for one in calls
        )
        return self.evaluate(node) if is_plain else Unknown()

    def _conditional(self, node: ast.IfExp) -> Value:
        truth, guards = self.condition(node.test)
        if truth is not None:
            return self.evaluate(node.body if truth else node.orelse)
        options = []
        for guard, arm in zip(guards, (node.body, node.orelse), strict=True):
            with self.paths.assuming(guard):
                value = self.evaluate(arm)
            options.append((guard, self.lacking(node.test, holds=arm is node.body).get(getattr(arm, "id", ""), value)))
        return self.paths.either(options)

    def _unpacked(self, nodes: Sequence[ast.expr]) -> Call:
        values: list[Value] = []
        is_unsure = False
        for node in nodes:
            value = self.evaluate(node)
            if isinstance(node, ast.Starred):
                for _, one in self.paths.options(value):
                    is_unsure |= self.paths.is_uncertain(one)
                    items = self.operations.items(one)
                    seen = {id(known) for known in values} if isinstance(value, Either) else set()
                    values += [one] if items is None else [item for item in items if id(item) not in seen]
                self.step(len(values) // 10)
            else:
                values.append(value)
        return Call(values, is_unsure=is_unsure)

    def _dictionary(self, node: ast.Dict) -> Value:
        result: dict[Value, Value] = {}
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key, value = self.evaluate(key_node), self.evaluate(value_node)
            if key_node is None:
                result.update(spread_fields(value, result))
            else:
                self.libraries.labelled(key, value)
                with suppress(TypeError):
                    result[key] = value
        return result

    def _comprehension(self, node: _Comprehension) -> Value:
        results: list[Value] = []
        is_sure, splits = True, self.splits

        def loop(depth: int) -> Jump:
            nonlocal is_sure
            if depth == len(node.generators):
                is_pair = isinstance(node, ast.DictComp)
                parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
                values = tuple(map(self.evaluate, parts))
                results.append(values if is_pair else values[0])
                return None
            generator = node.generators[depth]

            def body() -> Jump:
                nonlocal is_sure
                for test in generator.ifs:
                    truth = self.operations.truth(self.evaluate(test))
                    if truth is False:
                        return None
                    is_sure = is_sure and bool(truth)
                return loop(depth + 1)

            values = self.evaluate(generator.iter)
            is_sure = is_sure and self.operations.items(values) is not None and not self.paths.is_uncertain(values)
            return self.each(generator.target, values, body, [node])

        running = self.stack[-1]
        outer, running.scope = running.scope, Scope(parent=running.scope)
        try:
            loop(0)
        finally:
            running.scope = outer
        result = _collected(node, results)
        if not is_sure or (self.splits > splits and not has_unlisted(result)):
            self.paths.changed(result, always=True)
        return result

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
        args = node.args
        pairs = [
            *zip(reversed([*args.posonlyargs, *args.args]), reversed(args.defaults), strict=False),
            *zip(args.kwonlyargs, args.kw_defaults, strict=True),
        ]
        defaults = {arg.arg: self.evaluate(default) for arg, default in pairs if default}
        return Function(node, self.scope, self.stack[-1].place, defaults)


def _joined(*parts: str) -> Value:
    texts = [part if isinstance(part, str) else "${value}" for part in parts]
    return "".join(texts) if sum(map(len, texts)) < MOST_ITEMS else Unknown()


def _collected(node: ast.expr, values: list[Value]) -> Value:
    try:
        if isinstance(node, ast.DictComp):
            return dict(values)
        if isinstance(node, ast.Set | ast.SetComp):
            return set(values) if all(isinstance(one, (*SCALARS, tuple)) for one in values) else values
    except TypeError:
        return unknown_from(values)
    return tuple(values) if isinstance(node, ast.Tuple) else values
