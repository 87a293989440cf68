"""Look up attributes, and call functions, classes and the methods of plain and modelled values."""

import ast
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from math import prod

from lineage_widget.inputs.params import typed_text
from lineage_widget.languages.python.budget import Astray, OutOfSteps
from lineage_widget.languages.python.expressions import Activation, Evaluator
from lineage_widget.languages.python.paths import Jump
from lineage_widget.languages.python.pydantic_models import after_validators, field_values, model_method
from lineage_widget.languages.python.values import (
    FIELDS,
    SEQUENCES,
    Call,
    Class,
    Either,
    Function,
    Instance,
    Method,
    Model,
    Partial,
    Scope,
    Unknown,
    Value,
    ops_in,
    spread_fields,
    unknown_from,
)

MOST_DEPTH = 40
#: A function may be running this many times at once.
MOST_REENTRIES = 3
_MOST_COMBINATIONS = 256
_ENTRY = re.compile(r"(.*)/(?:\$\{[^{}]*\}|\*)/?")


class Caller(Evaluator):
    @abstractmethod
    def block(self, statements: Sequence[ast.stmt]) -> Jump: ...

    def named(self, name: str, value: Value) -> Value:
        """An unknown value takes the name of its first variable, which `params` can then settle."""
        self.libraries.labelled(name, value)
        if not isinstance(value, Unknown) or value.is_named:
            return value
        if name.lower() in self.texts.params and not value.ops:
            return self.texts.params[name.lower()]
        return replace(value, label=name, is_named=True)

    def attribute(self, value: Value, name: str) -> Value:
        if isinstance(value, Either):
            return self.paths.spread([value], lambda one: self.attribute(one, name), True)
        if isinstance(value, Unknown):
            return self.libraries.member(value, name)
        if isinstance(value, Model):
            return value.attribute(name)
        if isinstance(value, Instance | Class):
            return self._member(value, name)
        if isinstance(value, Function) and name == "__name__":
            return value.name
        value = typed_text(value)
        return Method(value, name) if isinstance(value, (str, dict, *SEQUENCES)) else Unknown(name)

    def subscript(self, value: Value, key: Value) -> Value:
        classes = value.of.ancestry() if isinstance(value, Instance) and value.of else []
        if any("__getitem__" in one.attributes for one in classes):
            return self.call(self._member(value, "__getitem__"), Call([key]))
        return self.operations.subscript(value, key)

    def _member(self, value: Instance | Class, name: str) -> Value:
        after = value.after if isinstance(value, Instance) else None
        if isinstance(value, Instance) and not after and name in value.attributes:
            return value.attributes[name]
        of = value if isinstance(value, Class) else value.of
        classes = of.ancestry() if of else []
        for one in classes[classes.index(after) + 1 :] if after in classes else classes:
            if name in one.attributes:
                found = one.attributes[name]
                if not isinstance(found, Function) or found.kind == "staticmethod":
                    return found
                if found.kind == "classmethod":
                    return Partial(found, (of,))
                if isinstance(value, Class):
                    return found
                bound = Partial(found, (Instance(value.attributes, of) if after else value,))
                return self.call(bound, Call([])) if found.kind == "property" else bound
        if name in ("__dict__", "__class__", "__name__"):
            return {"__dict__": value.attributes, "__class__": of, "__name__": of.name if of else Unknown(name)}[name]
        if method := model_method(value, name):
            return method
        origin = next((one.origin for one in classes if one.origin), "")
        if name in ("asDict", "get") and not origin:
            return Method(value.attributes, name)
        return self.libraries.member(unknown_from(value.attributes.get(FIELDS), Unknown(origin=origin)), name)

    def invoke(self, node: ast.Call) -> Value:
        func = node.func
        if isinstance(func, ast.Attribute):
            # `df.count` is a column and `df.count()` a method, so a model is told which of them is meant.
            function = self.paths.spread([self.evaluate(func.value)], lambda one: self.method(one, func.attr), True)
        else:
            function = self.evaluate(func)
        call = self._unpacked(node.args)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg:
                self.libraries.labelled(keyword.arg, value)
                call.kwargs[keyword.arg] = value
            elif isinstance(value, dict):
                call.kwargs.update({self.texts.of(key): one for key, one in value.items()})
            elif isinstance(function, Class) or getattr(func, "id", getattr(func, "attr", "")) in ("dict", "Row"):
                call.kwargs.update(spread_fields(value, call.kwargs))
        self.stack[-1].line = func.end_lineno or func.lineno
        return self.call(function, call)

    def method(self, receiver: Value, name: str) -> Value:
        return Method(receiver, name) if isinstance(receiver, Model) else self.attribute(receiver, name)

    def call(self, function: Value, call: Call) -> Value:
        self.step()
        if isinstance(function, Either):
            return self.paths.spread([function], lambda one: self.call(one, call))
        if isinstance(function, Function):
            return self.run_function(function, call)
        if isinstance(function, Partial):
            return self.call(function.function, Call([*function.args, *call.args], function.kwargs | call.kwargs))
        if isinstance(function, Class):
            return self._construct(function, call)
        if isinstance(function, Instance):
            return self.call(self.attribute(function, "__call__"), call)
        count, names = len(call.args), list(call.kwargs)

        def apply(*values: Value) -> Value:
            keywords = dict(zip(names, values[count:], strict=True))
            return self._call_library(function, Call([*values[:count]], keywords, call.is_unsure))

        if isinstance(function, Method) and function.name == "join" and isinstance(function.receiver, str):
            items = call.get(0)
            if isinstance(items, list | tuple) and sum(isinstance(one, Either) for one in items) in (1, 2, 3):
                return self.paths.spread(items, lambda *values: apply(values), True)
        if isinstance(function, Method) and isinstance(function.receiver, list) and function.name == "append":
            return apply(*call.values())
        # Among so many combinations, as in a select list of choices, each argument stands for all that it may be.
        if prod(len(self.paths.options(one)) for one in call.values()) > _MOST_COMBINATIONS:
            return apply(*call.values())
        return self.paths.spread(call.values(), apply, True)

    def _call_library(self, function: Value, call: Call) -> Value:
        if isinstance(function, Unknown):
            return self.libraries.call(function, call)
        if isinstance(function, Model):
            function = Method(function, "__call__")
        if not isinstance(function, Method):
            return unknown_from(*call.values())
        receiver, name = function.receiver, function.name
        if isinstance(receiver, Model):
            result = receiver.method(name, call)
            return Unknown(name, ops=ops_in([receiver, *call.values()])) if result is NotImplemented else result
        if not isinstance(receiver, str):
            return self.operations.method(receiver, name, call)
        if name == "format_map":
            name, call = "format", Call([], (call.get(0) if isinstance(call.get(0), dict) else {}) | call.kwargs)
        return (
            self.texts.format(receiver, call, self._field)
            if name == "format"
            else self.texts.method(receiver, name, call)
        )

    def _field(self, value: Value, key: str) -> Value:
        if isinstance(value, dict | list | tuple):
            return self.operations.subscript(value, int(key) if key.isdigit() else key)
        return self.attribute(value, key)

    def _construct(self, of: Class, call: Call) -> Value:
        if of.is_enum:
            members = self.operations.items(of) or []
            return next((one for one in members if one.attributes["_value_"] == call.get(0)), Unknown())
        instance = Instance({}, of)
        ancestry = of.ancestry()
        if any("__init__" in one.attributes for one in ancestry):
            self.call(self._member(instance, "__init__"), call)
            return instance
        fields = dict.fromkeys(name for one in reversed(ancestry) for name in one.fields)
        instance.attributes.update(zip(fields, call.args, strict=False), **field_values(of, call.kwargs, self.call))
        for name, value in instance.attributes.items():
            self.libraries.labelled(name, value)
        for name in ("__post_init__", "model_post_init"):
            if any(name in one.attributes for one in ancestry):
                self.call(self._member(instance, name), Call([]))
        for function in after_validators(of):
            self.call(function, Call([instance]))
        return instance

    def run_function(self, function: Function, call: Call) -> Value:
        function.was_called = True
        is_recursive = any(one.function is function for one in self.stack)
        if not is_recursive and function.place.file not in self.imported:
            return self._run(function, call)
        if function.is_given_up and not ops_in(call.values()):
            return Unknown(function.name)
        # Each way by which a function comes back to itself counts as another function.
        way = tuple(one.line for one in self.stack) if is_recursive else ()
        errand = self.budget.enter((function.node, way), self.libraries.progress())
        try:
            return self._run(function, call)
        except Astray as astray:
            if astray.errand is not errand:
                raise
            function.is_given_up = True
            self.libraries.give_up(function)
            return Unknown(function.name, ops=ops_in(call.values()))
        finally:
            self.budget.errands.pop()

    def _run(self, function: Function, call: Call) -> Value:
        if len(self.stack) > MOST_DEPTH:
            raise OutOfSteps
        earlier = [one for one in self.stack if one.function is function]
        if earlier and _descends(call, earlier[-1]):
            self.paths.changed(further := list[Value](), always=True)
            return further
        is_blind = bool(call.values()) and all(isinstance(one, Unknown) and not one.ops for one in call.values())
        # A second blind call would only find what the first is finding.
        if len(earlier) >= MOST_REENTRIES or (is_blind and any(one.is_blind for one in earlier)):
            return Unknown(function.name, ops=ops_in(call.values()))
        node = function.node
        running = Activation(self._arguments(function, call), function.place, node.lineno, function, is_blind=is_blind)
        outside = self.paths.assumed
        self.stack.append(running)
        try:
            with self.paths.assuming({}):
                if isinstance(node, ast.Lambda):
                    return self.evaluate(node.body)
                if not self.block(node.body):
                    running.returns.append((self.paths.assumed, None))
        finally:
            self.stack.pop()
        if running.yields is not None:
            # A context manager hands over the one value that it yields.
            is_manager = any("contextmanager" in ast.dump(one) for one in node.decorator_list)
            return running.yields[0] if is_manager and running.yields else running.yields
        if not running.returns:  # It seems always to raise. Should that be wrong, its rows still lead on.
            return Unknown(ops=ops_in(call.values()))
        options = [({k: v for k, v in guard.items() if k not in outside}, value) for guard, value in running.returns]
        return self.paths.either(options)

    def _arguments(self, function: Function, call: Call) -> Scope:
        args = function.node.args
        positional = [arg.arg for arg in (*args.posonlyargs, *args.args)]
        names = [*positional, *(arg.arg for arg in args.kwonlyargs)]
        given = function.defaults | dict(zip(positional, call.args, strict=False)) | call.kwargs
        variables = {name: self.named(name, given.get(name, Unknown())) for name in names}
        if args.vararg:
            variables[args.vararg.arg] = tuple(call.args[len(positional) :])
        if args.kwarg:
            variables[args.kwarg.arg] = {key: value for key, value in call.kwargs.items() if key not in names}
        defaults = [scope.variables.get(name) for scope in self.scope.chain() for name in scope.defaults]
        passed = {name for name in names if isinstance(value := variables[name], str) and value in defaults}
        return Scope(variables, function.scope, defaults=passed)


def _descends(call: Call, outer: Activation) -> bool:
    """Whether a function calls itself for an unknown entry of its folder, whose placeholder stands for any depth."""
    paths = [_path_of(one) for one in call.values()]
    folders = [_path_of(one) for one in outer.scope.variables.values()]
    entries = {found[1].rstrip("/") for path in paths if (found := _ENTRY.fullmatch(path))}
    return not ops_in(call.values()) and any(folder and folder.rstrip("/") in entries for folder in folders)


def _path_of(value: Value) -> str:
    if isinstance(value, Unknown):
        return f"${{{value.label}}}"
    return value if isinstance(value, str) else (value.text() or "") if isinstance(value, Model) else ""
