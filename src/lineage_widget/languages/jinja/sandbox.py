"""Jinja that always ends, reaches nothing outside, and says which source line each piece of output came from.

A name that we cannot know is an `Unknown`. It survives calls, attributes and arithmetic, and prints as a gap.
"""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from functools import lru_cache, wraps
from types import CodeType
from typing import Any

from jinja2 import ChainableUndefined, Template, Undefined, nodes, pass_context
from jinja2.runtime import Context, Macro
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer

from lineage_widget.inputs.params import Word, with_booleans
from lineage_widget.secrets.names import holds_secrets

#: In the output, `\ue000` 12 `\ue001` says that line 12 starts here, and `\ue002` name `\ue003` is a gap.
LINE_MARK = re.compile("\ue000(\\d+)\ue001")
GAP = "\ue002(?P<gap>[^\ue002\ue003]*)\ue003"
#: The name of whatever only a query could tell.
DATABASE = "database()"
#: Each loop turn, call and 100 characters made cost one. The largest real models need a few thousand.
MAX_WORK = 500_000
_MAX_WIDTH = 1_000_000
_MAX_ITEMS = 100_000
_WIDE_FORMAT = re.compile(r"[%:][-+ #0<>^.]*\d{7}")
_PADDING = frozenset({"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice", "to_bytes"})
_SIEVES = ("select", "reject", "selectattr", "rejectattr", "map")
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "in": lambda item, items: item in items,
    "notin": lambda item, items: item not in items,
}


class Runaway(Exception):
    """The template does more work than any real one."""


class Returned(Exception):
    """dbt's `return(value)` leaving a macro."""


class Unknown(Undefined):
    """A value that only dbt could know. Each Sandbox has a subclass that knows its sandbox."""

    __slots__ = ()
    sandbox: "Sandbox"

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "jinja_")):
            raise AttributeError(name)
        return self if "(" in str(self._undefined_name) else type(self)(name=f"{self._undefined_name}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> "Unknown":  # type: ignore[override]
        return self if "(" in str(self._undefined_name) else type(self)(name=f"{self._undefined_name}()")

    def __str__(self) -> str:
        if self._undefined_name == "data_type":  # Which type it is changes no lineage.
            return "varchar"
        return f"\ue002{self._undefined_name or 'jinja'}\ue003"

    def __iter__(self) -> Iterator[Any]:
        yield self

    def __len__(self) -> int:
        return int(bool(self))

    def __bool__(self) -> bool:
        return self.sandbox.branch()

    def __contains__(self, item: object) -> bool:
        return bool(self)

    def __int__(self) -> int:  # type: ignore[override]
        return 1

    __index__ = __int__

    def __hash__(self) -> int:
        return 0

    def _same(self, *others: object) -> Any:
        return self

    __getitem__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _same
    __rtruediv__ = __floordiv__ = __mod__ = __neg__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = _same

    def __ne__(self, other: object) -> bool:
        return not self


class Members:
    """An object whose attributes a function gives, such as a package."""

    __slots__ = ("_member",)

    def __init__(self, member: Callable[[str], Any]) -> None:
        self._member = member

    def __getitem__(self, name: Any) -> Any:
        return self._member(str(name))

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def get(self, name: Any, default: Any = None) -> Any:
        return default if isinstance(found := self[name], Unknown) and default is not None else found


class Sandbox(SandboxedEnvironment):
    """One for each model. `arm` is the answer to every test that cannot be decided."""

    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(
        self,
        compared: Callable[[Any, Any], None] = lambda left, right: None,
        called: Callable[[Mapping[str, Any]], None] = lambda arguments: None,
        assigned: Callable[[str, Any], Any] = lambda name, value: value,
    ) -> None:
        """`compared` is told both sides of each `==` and `in`, and `called` an unknown macro's named arguments.

        `assigned` is handed the value of each variable and macro argument that has a secret's name, and gives it back.
        """
        super().__init__(
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            optimized=False,
            keep_trailing_newline=True,
            cache_size=0,
        )
        self._unknown = type("Unknown", (Unknown,), {"sandbox": self, "__slots__": ()})
        self.undefined = self._undefined  # type: ignore[assignment]
        self.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": str, "ensure_ascii": False}  # Gaps stay.
        self.arm = True
        self.branched = False
        self.work = 0
        self._compared = compared
        self._called = called
        del self.globals["lipsum"], self.filters["random"]  # The same input must give the same graph.
        self.filters.update(dict.fromkeys(("as_text", "as_number", "as_native"), lambda value: value))
        self.filters.update(as_bool=as_bool, _spent=self._spent, _held=self._held, _turns=self._turns, _narrow=_narrow)
        self.filters.update({name: self._widening(self.filters[name]) for name in ("join", "replace", "wordwrap")})
        self.filters.update({name: _sieve(self.filters[name]) for name in _SIEVES}, _compare=self._compare)
        self.filters.update(_assigned=lambda value, name: assigned(name, value))
        for kind, tests in (("in", ("in",)), ("eq", ("eq", "==", "equalto")), ("ne", ("ne", "!="))):
            self.tests.update(dict.fromkeys(tests, lambda left, right, kind=kind: self._compare(left, right, kind)))
        for name in ("true", "false", "boolean", "none", "sameas"):
            self.tests[name] = _on_value(self.tests[name])
        self.tests["string"] = lambda value: isinstance(with_booleans(value), str)

    def branch(self) -> bool:
        self.branched = True
        return self.arm

    def unknown(self, name: str) -> Undefined:
        unknown: Undefined = self._unknown(name=name)
        return unknown

    def _undefined(self, hint: str | None = None, obj: Any = missing, name: Any = None, **more: Any) -> Undefined:
        """A key or an argument that is plainly not there is undefined, as it is for dbt. Other names are unknown."""
        texts = (item for item in (obj if isinstance(obj, list | tuple) else [obj]) if isinstance(item, str))
        if gap := next(filter(None, (re.search(GAP, text) for text in texts)), None):
            return self.unknown(gap["gap"])
        if isinstance(name, Unknown):
            return name
        if hint or isinstance(obj, dict | list | tuple | str | None):
            return ChainableUndefined(hint, obj, name, **more)
        return self.unknown(str(name))

    def compiled(self, source: str, *, marked: bool = True) -> Template:
        code = _model_code(source) if marked else _macro_code(source)
        return self.template_class.from_code(self, code, {})

    def output(self, template: Template, names: Mapping[str, Any]) -> str:
        context = template.new_context(names, shared=True)  # type: ignore[arg-type]
        return "".join(map(str, template.root_render_func(context)))

    def defined(self, source: str, names: Mapping[str, Any]) -> dict[str, Any]:
        """The macros that a text defines."""
        template = self.compiled(source, marked=False)
        context = template.new_context(names, shared=True)  # type: ignore[arg-type]
        list(template.root_render_func(context))
        return context.vars

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute.startswith("_") and isinstance(obj, Members):  # `dbt_utils._is_relation` is a macro.
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._spend(1)
        if isinstance(function, Unknown):
            self._called(kwargs)
            return function()
        owner = getattr(function, "__self__", None)
        if getattr(function, "__name__", "") in _PADDING:
            args, kwargs = tuple(map(_narrow, args)), {key: _narrow(value) for key, value in kwargs.items()}
        elif isinstance(owner, list | dict):
            self._held(args)
        elif isinstance(owner, str):
            self._spend(len(owner) * max(map(_size, args), default=0) // 10_000)
        try:
            result = super().call(context, function, *args, **kwargs)
        except Returned as returned:
            if not isinstance(function, Macro):
                raise
            result = returned.args[0]
        self._spend(_size(owner) // 1000)
        return self._spent(result)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            _narrow(left if isinstance(left, str) else "")
        elif operator == "**" and isinstance(right, int):
            self._spend(_size(left) * abs(right))
        elif operator == "*":
            for times, what in ((left, right), (right, left)):
                self._spend(abs(times) * len(what) // 100 if isinstance(times, int) and isinstance(what, Sized) else 0)
            self._spend(_size(left) * _size(right) // 1000)
        result = super().call_binop(context, operator, left, right)
        return self._held(result) if operator == "*" else self._spent(result)

    def _compare(self, left: Any, right: Any, kind: str) -> Any:
        right = list(right) if isinstance(right, Iterator) else right
        self._compared(left, right)
        if isinstance(left, Unknown):
            return left if kind in ("eq", "in") else not left
        return _COMPARISONS[kind](left, right)

    def _spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise Runaway("it loops or grows without end")

    def _spent(self, value: Any) -> Any:
        self._spend(_size(value) // 100)
        return value

    def _held(self, value: Any) -> Any:
        """Charge for all that a collection holds, each part as often as it stands there: `[x, x]` doubles for free."""
        items, weight = [value], 0
        for item in items:
            weight += 1 + _size(item) // 10
            if isinstance(item, list | tuple | dict):
                items += item.values() if isinstance(item, dict) else item
                if len(items) > _MAX_ITEMS:
                    raise Runaway("it loops or grows without end")
        self._spend(weight // 20)
        return value

    def _widening(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A filter that puts an argument in at each place of its input is charged before it runs."""

        @wraps(function)
        def charged(environment: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
            value = list(value) if isinstance(value, Iterator | range) else value
            widest = max((len(one) for one in (*args, *kwargs.values()) if isinstance(one, str)), default=0)
            self._spend(_size(value) * widest // 1000)
            return function(environment, value, *args, **kwargs)

        return charged

    def _turns(self, items: Iterable[Any], width: int, text: int) -> Iterator[Any]:
        """A loop's items. A loop over an Unknown runs once, so that the columns in its body are still traced."""
        for item in [(items,) * width] if width and isinstance(items, Unknown) else items:
            self._spend(1 + text // 100)
            yield item


def _sieve(function: Callable[..., Any]) -> Callable[..., Any]:
    """What is left of an unknown list is unknown."""

    @pass_context
    def sieve(context: Context, items: Any, *args: Any, **kwargs: Any) -> Any:
        return items if isinstance(items, Unknown) else function(context, items, *args, **kwargs)

    return sieve


def _on_value(test: Any) -> Callable[..., bool]:
    """`var('flag') is true` asks for the type, which a param that keeps its text does not have."""
    return lambda given, *others: test(given.value if isinstance(given, Word) else given, *others)


def as_bool(value: Any) -> Any:
    meant = Word(value.strip()).value if isinstance(value, str) else None
    return value if meant is None else meant


def _code(source: str, *, marked: bool) -> CodeType:
    """Compiled code serves any Sandbox, so a macro is compiled once for all models."""
    sandbox = Sandbox()
    return sandbox.compile(_Bounds(marked).visit(sandbox.parse(source)).set_environment(sandbox))


@lru_cache(maxsize=4096)
def _macro_code(source: str) -> CodeType:
    return _code(source, marked=False)


@lru_cache(maxsize=4)
def _model_code(source: str) -> CodeType:
    return _code(source, marked=True)


def _size(value: object) -> int:
    if isinstance(value, int):
        return value.bit_length()
    return len(value) if isinstance(value, str | bytes | list | tuple | dict) else 0


def _narrow(value: Any) -> Any:
    """Refuse a width that would fill the memory in one call."""
    if (isinstance(value, int) and value > _MAX_WIDTH) or (isinstance(value, str) and _WIDE_FORMAT.search(value)):
        raise Runaway("it pads text to an enormous width")
    return value


def _through(node: nodes.Expr, name: str, *args: int | str) -> nodes.Expr:
    constants = [nodes.Const(value, lineno=node.lineno) for value in args]
    return nodes.Filter(node, name, constants, [], None, None, lineno=node.lineno)


def _secret_name(target: nodes.Node) -> str:
    """The name of a variable, of a namespace's attribute or of a dictionary's key, if it is a secret's."""
    name = getattr(target, "attr", None) or getattr(target, "name", None) or getattr(target, "value", None)
    return name if isinstance(name, str) and holds_secrets(name) else ""


def _reported(name: str, line: int) -> nodes.Stmt:
    return nodes.ExprStmt(_through(nodes.Name(name, "load", lineno=line), "_assigned", name), lineno=line)


class _Bounds(NodeTransformer):
    """Charges loops and growing values to the sandbox, and marks the lines of output that no variable captures."""

    def __init__(self, marked: bool) -> None:
        self.marked = marked

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        marked = self.marked
        if isinstance(node, nodes.Macro | nodes.AssignBlock | nodes.FilterBlock | nodes.CallBlock):
            self.marked = False
        self.generic_visit(node)
        self.marked = marked
        if isinstance(node, nodes.Assign) and (name := _secret_name(node.target)):
            node.node = _through(node.node, "_assigned", name)  # type: ignore[arg-type]
        elif isinstance(node, nodes.AssignBlock) and (name := _secret_name(node.target)):
            return [node, _reported(name, node.lineno)] if isinstance(node.target, nodes.Name) else node
        elif isinstance(node, nodes.Macro):
            node.body[:0] = [_reported(name, node.lineno) for name in map(_secret_name, node.args) if name]
        elif isinstance(node, nodes.For):
            width = len(node.target.items) if isinstance(node.target, nodes.Tuple) else 0
            text = sum(len(data.data) for data in node.find_all(nodes.TemplateData))
            node.iter = _through(node.iter, "_turns", width, text)  # type: ignore[arg-type]
        elif isinstance(node, nodes.Compare) and len(node.ops) == 1 and node.ops[0].op in _COMPARISONS:
            arguments = [node.ops[0].expr, nodes.Const(node.ops[0].op, lineno=node.lineno)]
            return nodes.Filter(node.expr, "_compare", arguments, [], None, None, lineno=node.lineno)
        elif isinstance(node, nodes.Output):
            node.nodes = [piece for child in node.nodes for piece in self._output(child)]
        elif isinstance(node, nodes.Pair) and (name := _secret_name(node.key)):
            node.value = _through(node.value, "_assigned", name)
        elif isinstance(node, nodes.List | nodes.Dict | nodes.Tuple) and getattr(node, "ctx", "load") == "load":
            return _through(node, "_held")
        elif isinstance(node, nodes.Filter | nodes.Concat):
            if isinstance(node, nodes.Filter) and node.name in _PADDING:
                node.args = [_through(argument, "_narrow") for argument in node.args]
                for keyword in node.kwargs:
                    keyword.value = _through(keyword.value, "_narrow")
            return _through(node, "_spent") if getattr(node, "node", node) is not None else node
        return node

    def _output(self, node: nodes.Expr) -> list[nodes.Expr]:
        if not isinstance(node, nodes.TemplateData):
            mark = [nodes.TemplateData(f"\ue000{node.lineno}\ue001", lineno=node.lineno)] if self.marked else []
            return [*mark, _through(node, "_spent")]
        if self.marked:
            lines = enumerate(node.data.split("\n"), node.lineno)
            node.data = "\n".join(f"\ue000{number}\ue001{line}" for number, line in lines)
        return [node]
