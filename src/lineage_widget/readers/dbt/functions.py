"""The functions of dbt's context that depend on no model, with bounds on what they cost."""

import itertools
import json
import re
from collections.abc import Callable, Iterable
from hashlib import md5
from typing import Any, NoReturn

from lineage_widget.languages.jinja.sandbox import Returned, Runaway, Unknown

_MOST_ITEMS = 100_000


class CompilerError(Exception):
    """A template gives up of its own accord."""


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


def give_up(message: Any = "", *args: Any, **kwargs: Any) -> NoReturn:
    raise CompilerError(str(message))


def nothing(*args: Any, **kwargs: Any) -> str:
    return ""


def _regex(function: Callable[..., Any]) -> Callable[..., Any]:
    """Refuse the patterns that could take for ever: a repeated group, or many repeats."""

    def bounded(pattern: Any, *args: Any, **kwargs: Any) -> Any:
        if unknown := [one for one in (pattern, *args) if isinstance(one, Unknown)]:
            return unknown[0]
        longest = max((len(one) for one in (*args, *kwargs.values()) if isinstance(one, str)), default=0)
        if re.search(r"\)[*+{]", pattern) or (longest + 1) ** len(re.findall(r"[*+]|,\d*\}", pattern)) > 10**9:
            raise CompilerError("its regular expression could take too long")
        return function(pattern, *args, **kwargs)

    return bounded


def _listed(function: Callable[..., Iterable[Any]]) -> Callable[..., list[Any]]:
    def bounded(*args: Any, **kwargs: Any) -> list[Any]:
        if any(isinstance(one, int) and one > 100 for one in (*args, *kwargs.values())):
            raise Runaway("it loops or grows without end")
        items = list(itertools.islice(function(*args, **kwargs), _MOST_ITEMS + 1))
        if len(items) > _MOST_ITEMS:
            raise Runaway("it loops or grows without end")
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


_FLAGS = ("I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL")
_COMBINERS = ("chain", "product", "permutations", "combinations", "zip_longest", "compress")
MODULES: dict[str, dict[str, Any]] = {
    "re": {
        **{name: _regex(getattr(re, name)) for name in ("sub", "match", "search", "fullmatch", "findall", "split")},
        **{name: int(getattr(re, name)) for name in _FLAGS},
        "escape": re.escape,
    },
    "itertools": {name: _listed(getattr(itertools, name)) for name in _COMBINERS},
}
FUNCTIONS: dict[str, Any] = {
    "return": _return,
    **dict.fromkeys(("zip", "zip_strict"), lambda *lists, default=None: _listed(zip)(*lists)),
    **dict.fromkeys(("set", "set_strict"), lambda value, default=None: _Set(value)),
    "fromjson": _from_json,
    "fromyaml": _from_yaml,
    **dict.fromkeys(("tojson", "toyaml"), _to_json),  # JSON is YAML too.
    "local_md5": lambda value: md5(str(value).encode(errors="replace"), usedforsecurity=False).hexdigest(),
    "invocation_id": "00000000-0000-0000-0000-000000000000",
    "thread_id": "MainThread",
    "dbt_version": "1.10.0",
    **dict.fromkeys(("log", "print", "debug", "statement"), nothing),
}
