"""The functions of dbt's context that depend on no model, with bounds on what they cost."""

import itertools
import json
import re
from collections.abc import Callable, Iterable
from hashlib import md5
from typing import Any, NoReturn

from jinja2 import TemplateRuntimeError

from lineage_widget.inputs.params import Word
from lineage_widget.languages.budget import BudgetExceeded
from lineage_widget.languages.jinja.sandbox import Returned
from lineage_widget.languages.jinja.unknown import Unknown

_MOST_ITEMS = 100_000


class CompilerError(TemplateRuntimeError):
    """dbt would refuse the template, as when it calls `exceptions.raise_compiler_error`."""


class _Set(list[Any]):
    """A set in the order of its making, so that the same input gives the same graph."""

    def __init__(self, items: Iterable[Any] = ()) -> None:
        super().__init__(dict.fromkeys(items))

    def add(self, item: Any) -> None:
        self[:] = self.union([item])

    def union(self, *others: Iterable[Any]) -> "_Set":
        return _Set(itertools.chain(self, *others))

    def intersection(self, other: Iterable[Any]) -> "_Set":
        return _Set(filter(set(other).__contains__, self))

    def difference(self, other: Iterable[Any]) -> "_Set":
        return _Set(itertools.filterfalse(set(other).__contains__, self))

    __sub__ = difference


def _return(value: Any = None) -> NoReturn:
    raise Returned(value)


def raise_error(message: Any = "", *args: Any, **kwargs: Any) -> NoReturn:
    raise CompilerError(str(message))


def as_bool(value: Any) -> Any:
    meant = Word(value.strip()).value if isinstance(value, str) else None
    return value if meant is None else meant


def nothing(*args: Any, **kwargs: Any) -> str:
    return ""


def local_md5(value: Any) -> str:
    return md5(str(value).encode(errors="replace"), usedforsecurity=False).hexdigest()


def _regex(function: Callable[..., Any]) -> Callable[..., Any]:
    """Refuse the patterns that could take for ever: a repeated group, or many repeats."""

    def bounded(pattern: Any, *args: Any, **kwargs: Any) -> Any:
        if unknown := [value for value in (pattern, *args) if isinstance(value, Unknown)]:
            return unknown[0]
        longest = max((len(value) for value in (*args, *kwargs.values()) if isinstance(value, str)), default=0)
        if re.search(r"\)[*+{]", pattern) or (longest + 1) ** len(re.findall(r"[*+]|,\d*\}", pattern)) > 10**9:
            raise CompilerError("its regular expression could take too long")
        return function(pattern, *args, **kwargs)

    bounded.__name__ = function.__name__  # By this the sandbox tells a test of a text.
    return bounded


def _as_list(function: Callable[..., Iterable[Any]]) -> Callable[..., list[Any]]:
    def bounded(*args: Any, **kwargs: Any) -> list[Any]:
        if any(isinstance(value, int) and value > 100 for value in (*args, *kwargs.values())):
            raise BudgetExceeded
        items = list(itertools.islice(function(*args, **kwargs), _MOST_ITEMS + 1))
        if len(items) > _MOST_ITEMS:
            raise BudgetExceeded
        return items

    return bounded


def _from_json(string: Any, default: Any = None) -> Any:
    try:
        return string if isinstance(string, Unknown) else json.loads(string)
    except ValueError:
        return default


def _from_yaml(value: Any, default: Any = None) -> Any:
    from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document

    try:
        return value if isinstance(value, Unknown) else yaml_document(str(value))
    except InvalidYaml:
        return default


def _to_json(value: Any, default: Any = None, sort_keys: bool = False) -> str:
    return json.dumps(value, default=str, sort_keys=sort_keys, ensure_ascii=False)


FILTERS = {"as_bool": as_bool, **dict.fromkeys(("as_text", "as_number", "as_native"), lambda value: value)}
_FLAGS = ("I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL")
_COMBINERS = ("chain", "product", "permutations", "combinations", "zip_longest", "compress")
MODULES: dict[str, dict[str, Any]] = {
    "re": {
        **{name: _regex(getattr(re, name)) for name in ("sub", "match", "search", "fullmatch", "findall", "split")},
        **{name: int(getattr(re, name)) for name in _FLAGS},
        "escape": re.escape,
    },
    "itertools": {name: _as_list(getattr(itertools, name)) for name in _COMBINERS},
}
FUNCTIONS: dict[str, Any] = {
    "return": _return,
    **dict.fromkeys(("zip", "zip_strict"), lambda *lists, default=None: _as_list(zip)(*lists)),
    **dict.fromkeys(("set", "set_strict"), lambda value, default=None: _Set(value)),
    "fromjson": _from_json,
    "fromyaml": _from_yaml,
    **dict.fromkeys(("tojson", "toyaml"), _to_json),  # JSON is YAML too.
    "local_md5": local_md5,
    "invocation_id": "00000000-0000-0000-0000-000000000000",
    "thread_id": "MainThread",
    "dbt_version": "1.10.0",
    **dict.fromkeys(("log", "print", "debug"), nothing),
}
