"""Run statements, on every path that the code may take and within a bounded number of steps."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

from lineage_widget.languages.python.loops import Looper
from lineage_widget.languages.python.paths import Jump, preferred
from lineage_widget.languages.python.pydantic_models import model_fields
from lineage_widget.languages.python.values import (
    SCALARS,
    Call,
    Class,
    Function,
    Instance,
    Model,
    Scope,
    Unknown,
    Value,
    is_partial,
    ops_in,
    origin_in,
)

MOST_WHILE_ROUNDS = 100
_METHOD_KINDS = {"staticmethod": "staticmethod", "classmethod": "classmethod"} | dict.fromkeys(
    ("property", "cached_property"), "property"
)


class Interpreter(Looper):
    #: Counts the undecided branches met, so that a `while` can tell whether its course is certain.
    _forks = 0

    def block(self, statements: Sequence[ast.stmt]) -> Jump:
        for statement in statements:
            if jump := self.execute(statement):
                return jump
        return None

    def execute(self, node: ast.stmt) -> Jump:
        self.step()
        running = self.stack[-1]
        running.line = node.lineno
        match node:
            case ast.Expr():
                value = self.evaluate(node.value)
                if isinstance(value, Unknown) and value.path.endswith("exit()"):
                    return "raise"
            case ast.Assign():
                self._assignment(node.targets, node.value)
            case ast.AnnAssign() if node.value:
                self._assignment([node.target], node.value)
            case ast.AugAssign():
                self._augmented(node)
            case ast.Return():
                value = self.evaluate(node.value)
                running.returns.append((self.paths.assumed, value))
                return "return"
            case ast.If():
                return self._if(node)
            case ast.For() | ast.AsyncFor():
                jump = self.each(node.target, self.evaluate(node.iter), lambda: self.block(node.body), node.body)
                return _out(jump) if jump or not node.orelse else self._fork([node.orelse, []])
            case ast.While():
                jump = self._while(node)
                return jump if jump or not node.orelse else self._fork([node.orelse, []])
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    value = self.evaluate(item.context_expr)
                    if item.optional_vars:
                        self.assign(item.optional_vars, value)
                return self.block(node.body)
            case ast.Assert():
                self.evaluate(node.test)
            case ast.Match():
                return self._match(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.set(node.name, self._decorated(node))
            case ast.ClassDef():
                self.set(node.name, self._class(node))
            case ast.Import():
                for alias in node.names:
                    first = alias.name.partition(".")[0]
                    module = self._module(alias.name)
                    self.set(alias.asname or first, module if alias.asname else self._module(first))
            case ast.ImportFrom():
                self._import_from(node)
            case ast.Global() | ast.Nonlocal():
                scopes = list(self.scope.chain())
                for name in node.names:
                    holders = scopes[1:] if isinstance(node, ast.Nonlocal) else []
                    self.scope.outer[name] = next((one for one in holders if name in one.variables), scopes[-1])
            case ast.Raise():
                return "raise"
            case ast.Break():
                return "break"
            case ast.Continue():
                return "continue"
            case _ if hasattr(node, "handlers"):  # Also `except*`, which Python 3.10 has no class for.
                return self._try(cast("ast.Try", node))
        return None

    def interpret(self, text: str, is_expression: bool) -> Value:
        """What `eval` or `exec` would do with a text, at the line of the call."""
        self.step(20 + len(text) // 10)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(text.strip())
        except (SyntaxError, ValueError, MemoryError):
            return Unknown()
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt | ast.expr):
                node.lineno = node.end_lineno = self.stack[-1].line
        if is_expression and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
            return self.evaluate(tree.body[0].value)
        self.block(tree.body)
        return None

    def set(self, name: str, value: Value) -> None:
        scope = self.scope.outer.get(name, self.scope)
        scope.defaults.discard(name)
        self.paths.store(scope.variables, name, value)

    def _assignment(self, targets: Sequence[ast.expr], source: ast.expr) -> None:
        before = self.defaults_used
        value = self.evaluate(source)
        for target in targets:
            self.assign(target, value)
            if isinstance(target, ast.Name) and self.defaults_used > before and isinstance(value, SCALARS):
                self.scope.defaults.add(target.id)

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.set(target.id, self.named(target.id, value))
        elif isinstance(target, ast.Tuple | ast.List):
            for position, element in enumerate(target.elts):
                self.assign(element, self.paths.spread([value], partial(self._element, target.elts, position), True))
        elif isinstance(target, ast.Starred):
            self.assign(target.value, value)
        elif isinstance(target, ast.Attribute | ast.Subscript):
            owners = self.paths.options(self.evaluate(target.value))
            key = target.attr if isinstance(target, ast.Attribute) else self.evaluate(target.slice)
            for _, owner in owners:
                self.put(owner, key, value, isinstance(target, ast.Attribute))

    def put(self, owner: Value, key: Value, value: Value, is_attribute: bool) -> None:
        self.libraries.labelled(key, value)
        with suppress(TypeError, IndexError):
            if isinstance(owner, Model):
                owner.assign(key, value, is_attribute)
            elif isinstance(owner, Instance | Class) and isinstance(key, str):
                self.paths.store(owner.attributes, key, self.named(key, value))
            elif isinstance(owner, dict):
                self.paths.store(owner, key, value)
                self.paths.changed(owner)
            elif isinstance(owner, list) and isinstance(key, int):
                owner[key] = value

    def _element(self, targets: Sequence[ast.expr], position: int, value: Value) -> Value:
        items = self.operations.items(value)
        star = next((index for index, one in enumerate(targets) if isinstance(one, ast.Starred)), None)
        if items is None or (len(items) != len(targets) if star is None else len(items) < len(targets) - 1):
            return Unknown(ops=ops_in(value), origin=origin_in(value))
        if position == star:
            return items[position : len(items) - len(targets) + position + 1]
        return items[position if star is None or position < star else position - len(targets)]

    def _augmented(self, node: ast.AugAssign) -> None:
        old, more = self.evaluate(node.target), self.evaluate(node.value)
        if isinstance(old, list) and isinstance(node.op, ast.Add):
            self.operations.method(old, "extend", Call([more]))
        else:
            self.assign(node.target, self.binary(node.op, old, more))

    def _fork(self, blocks: Sequence[Sequence[ast.stmt]], prefer_first: bool = False) -> Jump:
        arms = zip(self.paths.guards(len(blocks)), (partial(self.block, block) for block in blocks), strict=True)
        return self.paths.fork(list(arms), self.scope.variables, prefer_first)

    def _if(self, node: ast.If) -> Jump:
        before = self.defaults_used
        truth, guards = self.condition(node.test)
        if truth is not None and self.defaults_used == before:
            return self.block(node.body if truth else node.orelse)

        def arm(holds: bool) -> Jump:
            if holds:
                self._narrow(node.test)
            for name, rows in self.lacking(node.test, holds=holds).items():
                self.set(name, rows)
            return self.block(node.body if holds else node.orelse)

        self._forks += truth is None
        blocks: list[Callable[[], Jump]] = [partial(arm, True), partial(arm, False)]
        arms = list(zip(guards or self.paths.guards(2), blocks, strict=True))
        # Another run may override a default, so the other arm's writes count. Names stay as the default has them.
        return self.paths.fork(arms[::-1] if truth is False else arms, self.scope.variables, truth is not None)

    def _narrow(self, test: ast.expr) -> None:
        """Under `if table == "orders":` the parameter is known, and so is each name that was made from it."""
        match test:
            case ast.Compare(left, [ast.Eq()], [ast.Constant(str(new))]) if new:
                if isinstance(left, ast.Call) and isinstance(left.func, ast.Attribute) and left.func.attr == "lower":
                    left = left.func.value
            case _:
                return
        old = self.look_up(left.id) if isinstance(left, ast.Name) else None
        if not isinstance(old, str | Unknown) or not (text := self.texts.of(old)):
            return
        word = re.compile(rf"(?<![a-zA-Z0-9]){re.escape(text)}(?![a-zA-Z0-9])")
        for name, value in list(self.scope.variables.items()):
            is_made_from_it = isinstance(value, str) and (name in self.scope.defaults or is_partial(text))
            if value is old or (is_made_from_it and word.search(value)):
                self.paths.store(self.scope.variables, name, word.sub(new.replace("\\", "/"), self.texts.of(value)))

    def _while(self, node: ast.While) -> Jump:
        is_endless = isinstance(node.test, ast.Constant)
        for _ in range(MOST_WHILE_ROUNDS):
            forks = self._forks
            truth = self.operations.truth(self.evaluate(node.test))
            if truth is None:
                self._fork([node.body, []])
            if not truth:
                break
            with self.paths.assuming({}):
                jump = self.block(node.body)
            if jump in ("break", "return", "raise"):
                return _out(jump)
            if is_endless or self._forks > forks:
                break
        return None

    def _try(self, node: ast.Try) -> Jump:
        running = self.stack[-1]
        returned = len(running.returns)
        jump = self.block(node.body) or self.block(node.orelse)

        def handle(handler: ast.ExceptHandler) -> Jump:
            if handler.name:
                self.set(handler.name, Unknown(handler.name))
            return self.block(handler.body)

        if node.handlers:
            arms: list[Callable[[], Jump]] = [lambda: jump, *(partial(handle, one) for one in node.handlers)]
            has_returned = jump == "return"
            jump = self.paths.fork(
                list(zip(self.paths.guards(len(arms)), arms, strict=True)), self.scope.variables, True
            )
            if has_returned and len(running.returns) > returned + 1 and len(node.body) == 1:
                running.returns[returned:] = preferred(running.returns[returned:])
        return self.block(node.finalbody) or jump

    def _match(self, node: ast.Match) -> Jump:
        subject = self.evaluate(node.subject)
        possible: list[Sequence[ast.stmt]] = []
        for case in node.cases:
            answers = []
            for pattern in case.pattern.patterns if isinstance(case.pattern, ast.MatchOr) else [case.pattern]:
                if isinstance(pattern, ast.MatchValue):
                    answers.append(self.operations.truth(self.binary(ast.Eq(), subject, self.evaluate(pattern.value))))
                else:
                    answers.append(True if isinstance(pattern, ast.MatchAs) and not pattern.pattern else None)
            if any(answer is not False for answer in answers):
                self._capture(case.pattern, subject)
                possible.append(case.body)
            if True in answers and not case.guard:
                break
        else:
            possible.append([])
        return self._fork(possible) if len(possible) > 1 else self.block(possible[0])

    def _capture(self, pattern: ast.pattern, value: Value) -> None:
        """Bind the names in `case (source, target)` or `case {"table": name}`."""
        inner: Sequence[tuple[Value, ast.pattern]] = ()
        if isinstance(pattern, ast.MatchAs) and pattern.name:
            self.set(pattern.name, self.named(pattern.name, value))
        elif isinstance(pattern, ast.MatchSequence):
            inner = list(enumerate(pattern.patterns))
        elif isinstance(pattern, ast.MatchMapping):
            inner = list(zip(map(self.evaluate, pattern.keys), pattern.patterns, strict=True))
        for key, one in inner:
            self._capture(one, self.operations.subscript(value, key))

    def _decorated(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Value:
        function = self.function(node)
        result: Value = function
        for decorator in reversed(node.decorator_list):
            name = getattr(decorator, "id", None) or getattr(decorator, "attr", "")
            if name in _METHOD_KINDS:
                function.kind = _METHOD_KINDS[name]
            elif name == "setter":
                return self.look_up(node.name)
            elif not isinstance(wrapped := self.call(self.evaluate(decorator), Call([result])), Unknown):
                result = wrapped
        return result

    def _class(self, node: ast.ClassDef) -> Class:
        bases = [self.evaluate(base) for base in node.bases]
        running, scope = self.stack[-1], Scope(parent=self.scope)
        outer, running.scope = running.scope, scope
        try:
            self.block(node.body)
        finally:
            running.scope = outer
        annotated = (one.target for one in node.body if isinstance(one, ast.AnnAssign))
        made = Class(node.name, [base for base in bases if isinstance(base, Class)], scope.variables)
        made.fields = [target.id for target in annotated if isinstance(target, ast.Name)]
        made.origin = origin_in(bases)
        made.model_fields = model_fields(node, bases, scope)
        made.is_enum = any(isinstance(base, Unknown) and base.path.endswith("Enum") for base in bases)
        for name, value in made.attributes.items():
            if isinstance(value, Function):
                value.owner, value.scope = made, outer if value.scope is scope else value.scope
            elif made.is_enum:
                made.attributes[name] = Instance({"name": name, "value": value, "_value_": value}, made)
        return made

    def _module(self, name: str, level: int = 0) -> Value:
        return self.libraries.module(name, level) or Unknown(name.rpartition(".")[2], name, is_named=True)

    def _import_from(self, node: ast.ImportFrom) -> None:
        name = node.module or ""
        module = self._module(name, node.level)
        for alias in node.names:
            if alias.name != "*":
                inner = None
                if isinstance(module, Instance) and alias.name not in module.attributes:
                    inner = self.libraries.module(f"{name}.{alias.name}".lstrip("."), node.level)
                self.set(alias.asname or alias.name, inner or self.attribute(module, alias.name))
            elif isinstance(module, Instance):
                self.scope.starred += module.attributes.get("__starred__", [])
                for key, value in list(module.attributes.items()):
                    if not key.startswith("_"):
                        self.set(key, value)
            else:
                self.scope.starred.append(name)


def _out(jump: Jump) -> Jump:
    """How the block around a loop ends."""
    return jump if jump in ("return", "raise") else None
