"""Jinja that always ends, reaches nothing outside, and says which source line each piece of output came from."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from functools import lru_cache, wraps
from types import CodeType
from typing import Any

from jinja2 import ChainableUndefined, Template, Undefined, pass_context
from jinja2.runtime import Context, Macro
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from lineage_widget.inputs.params import Word, with_booleans
from lineage_widget.languages.budget import Budget, BudgetExceeded
from lineage_widget.languages.jinja.instrument import COMPARISONS, PADDING, Instrumenter
from lineage_widget.languages.jinja.unknown import GAP, Guesses, Unknown

#: Each loop turn, call and 100 characters made cost one. The largest real templates need a few thousand.
_MAX_STEPS = 500_000
_MAX_WIDTH = 1_000_000
_MAX_ITEMS = 100_000
_WIDE_FORMAT = re.compile(r"[%:][-+ #0<>^.]*\d{7}")
_LIST_FILTERS = ("select", "reject", "selectattr", "rejectattr", "map")
#: The methods that look for a part of a text, and the functions that try a regular expression on one.
_SEARCHES = frozenset({
    "startswith", "endswith", "removeprefix", "removesuffix", "find", "rfind", "index", "count", "replace", "split",
    "rsplit", "partition", "rpartition",
})  # fmt: skip
_MATCHES = frozenset({"match", "search", "fullmatch", "findall"})
#: What Jinja itself passes to a call inside a loop or block.
_JINJA_ARGUMENTS = ("_loop_vars", "_block_vars")


class Returned(Exception):
    """A function raises it to leave the macro that called it, which then gives the exception's argument."""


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


class Observer:
    """Is told what a template does with its values."""

    def compared(self, left: Any, right: Any) -> None:
        """Both sides of an `==` or `in`."""

    def searched(self, text: str, how: str, sought: Any) -> None:
        """A text in which `in`, or a method such as `startswith`, looks for a part."""

    def taken_apart(self, value: Any) -> None:
        """A list or text of which an item or a piece is taken, or that a regular expression is tried on."""

    def called_unknown(self, arguments: Mapping[str, Any]) -> None:
        """The named arguments of a macro that is not known."""

    def secret(self, name: str, value: Any) -> Any:
        """The value of a variable or macro argument that has a secret's name. Give it back."""
        return value


class Sandbox(SandboxedEnvironment):
    """One for each template."""

    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(self, filters: Mapping[str, Callable[[Any], Any]], observer: Observer) -> None:
        extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
        super().__init__(extensions=extensions, optimized=False, keep_trailing_newline=True, cache_size=0)
        self.guesses = Guesses()
        self._unknown: type[Unknown] = type("Unknown", (Unknown,), {"_guesses": self.guesses, "__slots__": ()})
        self.undefined = self._undefined  # type: ignore[assignment]
        self.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": str, "ensure_ascii": False}  # Gaps stay.
        self.budget = Budget(_MAX_STEPS)
        self._added_filters = tuple(filters.items())
        self._observer = observer
        del self.globals["lipsum"], self.filters["random"]  # The same input must give the same graph.
        hooks = (self._charge_size, self._charge_items, self._charge_loop, self._compare, _check_width)
        self.filters.update(_take_apart=self._take_apart, _search=self._search)
        self.filters.update(
            {name: _keep_unknown_text(self.filters[name]) for name in ("lower", "upper", "trim", "string")}
        )
        self.filters.update({hook.__name__: hook for hook in hooks}, **filters)
        self.filters.update({name: self._charge_first(self.filters[name]) for name in ("join", "replace", "wordwrap")})
        self.filters.update({name: _keep_unknown(self.filters[name]) for name in _LIST_FILTERS})
        self.filters.update(_report_secret=lambda value, name: observer.secret(name, value))
        for kind, tests in (("in", ("in",)), ("eq", ("eq", "==", "equalto")), ("ne", ("ne", "!="))):
            self.tests.update(dict.fromkeys(tests, lambda left, right, kind=kind: self._compare(left, right, kind)))
        for name in ("true", "false", "boolean", "none", "sameas"):
            self.tests[name] = _unwrap_word(self.tests[name])
        self.tests["string"] = lambda value: isinstance(with_booleans(value), str)

    def unknown(self, name: str) -> Undefined:
        return self._unknown(name=name)

    def _undefined(self, hint: str | None = None, obj: Any = missing, name: Any = None, **more: Any) -> Undefined:
        """A key or an argument that is plainly not there is undefined, as in any Jinja. Other names are unknown."""
        texts = (item for item in (obj if isinstance(obj, list | tuple) else [obj]) if isinstance(item, str))
        if gap := next(filter(None, (re.search(GAP, text) for text in texts)), None):
            return self.unknown(gap["gap"])
        if isinstance(name, Unknown):
            return name
        if hint or isinstance(obj, dict | list | tuple | str | None):
            return ChainableUndefined(hint, obj, name, **more)
        return self.unknown(str(name))

    def template(self, source: str, *, marked: bool = False) -> Template:
        """With `marked`, its output says which line each piece comes from."""
        code = (_marked_code if marked else _macro_code)(source, self._added_filters, marked=marked)
        return self.template_class.from_code(self, code, {})

    def output(self, template: Template | str, names: Mapping[str, Any]) -> str:
        template = self.template(template) if isinstance(template, str) else template
        context = template.new_context(names, shared=True)  # type: ignore[arg-type]
        return "".join(map(str, template.root_render_func(context)))

    def load_macros(self, source: str, names: Mapping[str, Any]) -> dict[str, Any]:
        template = self.template(source)
        context = template.new_context(names, shared=True)  # type: ignore[arg-type]
        list(template.root_render_func(context))
        return context.vars

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute.startswith("_") and isinstance(obj, Members):  # A package's macro may start with one.
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.budget.spend(1)
        if isinstance(function, Unknown):
            self._observer.called_unknown(kwargs)
            return function(*args, **{key: value for key, value in kwargs.items() if key not in _JINJA_ARGUMENTS})
        owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
        if isinstance(owner, str) and name in _SEARCHES and args:
            self._observer.searched(owner, name, args[0])
        elif name in _MATCHES or (isinstance(owner, list) and name == "pop"):
            self._observer.taken_apart(args if owner is None else owner)
        if name in PADDING:
            args, kwargs = tuple(map(_check_width, args)), {key: _check_width(value) for key, value in kwargs.items()}
        elif isinstance(owner, list | dict):
            self._charge_items(args)
        elif isinstance(owner, str):
            self.budget.spend(len(owner) * max(map(_size, args), default=0) // 10_000)
        try:
            result = super().call(context, function, *args, **kwargs)
        except Returned as returned:
            if not isinstance(function, Macro):
                raise
            result = returned.args[0]
        self.budget.spend(_size(owner) // 1000)
        return self._charge_size(result)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            _check_width(left if isinstance(left, str) else "")
        elif operator == "**" and isinstance(right, int):
            self.budget.spend(_size(left) * abs(right))
        elif operator == "*":
            for times, what in ((left, right), (right, left)):
                if isinstance(times, int) and isinstance(what, Sized):
                    self.budget.spend(abs(times) * len(what) // 100)
            self.budget.spend(_size(left) * _size(right) // 1000)
        result = super().call_binop(context, operator, left, right)
        return self._charge_items(result) if operator == "*" else self._charge_size(result)

    def _compare(self, left: Any, right: Any, kind: str) -> Any:
        right = list(right) if isinstance(right, Iterator) else right
        self._observer.compared(left, right)
        if isinstance(right, str) and kind in ("in", "notin"):
            self._observer.searched(right, "in", left)
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            self.guesses.compared_with = str(right if isinstance(left, Unknown) else left)[:200]
        if isinstance(left, Unknown):
            return left if kind in ("eq", "in") else not left
        return COMPARISONS[kind](left, right)

    def _take_apart(self, value: Any) -> Any:
        value = list(value) if isinstance(value, Iterator) else value
        self._observer.taken_apart(value)
        return value

    def _search(self, value: Any, sought: Any) -> Any:
        if isinstance(value, str):
            self._observer.searched(value, "replace", sought)
        return value

    def _charge_size(self, value: Any) -> Any:
        self.budget.spend(0, _size(value))
        return value

    def _charge_items(self, value: Any) -> Any:
        """Charge for all that a collection holds, each part as often as it stands there: `[x, x]` doubles for free."""
        items, weight = [value], 0
        for item in items:
            weight += 1 + _size(item) // 10
            if isinstance(item, list | tuple | dict):
                items += item.values() if isinstance(item, dict) else item
                if len(items) > _MAX_ITEMS:
                    raise BudgetExceeded
        self.budget.spend(weight // 20)
        return value

    def _charge_first(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A filter that puts an argument in at each place of its input is charged before it runs."""

        @wraps(function)
        def charged(environment: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
            value = list(value) if isinstance(value, Iterator | range) else value
            widest = max((len(text) for text in (*args, *kwargs.values()) if isinstance(text, str)), default=0)
            self.budget.spend(_size(value) * widest // 1000)
            return function(environment, value, *args, **kwargs)

        return charged

    def _charge_loop(self, items: Iterable[Any], width: int, text: int) -> Iterator[Any]:
        """A loop's items. A loop over an Unknown runs once, so that the columns in its body are still traced."""
        for item in [(items,) * width] if width and isinstance(items, Unknown) else items:
            self.budget.spend(1, text)
            yield item


def _keep_unknown(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a filter such as `select`, since what is left of an unknown list is unknown."""

    @pass_context
    def wrapped(context: Context, items: Any, *args: Any, **kwargs: Any) -> Any:
        return items if isinstance(items, Unknown) else function(context, items, *args, **kwargs)

    return wrapped


def _keep_unknown_text(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a filter such as `lower`, so that a test on its result stays undecided."""
    return lambda value, *args, **kwargs: value if isinstance(value, Unknown) else function(value, *args, **kwargs)


def _unwrap_word(test: Any) -> Callable[..., bool]:
    """`flag is true` asks for the type, which a param that keeps its text does not have."""
    return lambda given, *others: test(given.value if isinstance(given, Word) else given, *others)


def _compile(source: str, filters: tuple[tuple[str, Any], ...], *, marked: bool) -> CodeType:
    sandbox = Sandbox(dict(filters), Observer())
    return sandbox.compile(Instrumenter(marked).visit(sandbox.parse(source)).set_environment(sandbox))


#: Compiled code serves any Sandbox with the same filters, so a macro is compiled once for all templates.
_macro_code = lru_cache(maxsize=4096)(_compile)
_marked_code = lru_cache(maxsize=4)(_compile)


def _size(value: object) -> int:
    if isinstance(value, int):
        return value.bit_length()
    return len(value) if isinstance(value, str | bytes | list | tuple | dict) else 0


def _check_width(value: Any) -> Any:
    """Refuse a width that would fill the memory in one call."""
    if (isinstance(value, int) and value > _MAX_WIDTH) or (isinstance(value, str) and _WIDE_FORMAT.search(value)):
        raise BudgetExceeded("it pads text to an enormous width")
    return value
