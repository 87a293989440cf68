"""Python's built-in functions. `NotImplemented` says that the arguments are not known well enough."""

import ast
from collections.abc import Callable

from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.python.interpreter import Interpreter
from lineage_widget.languages.python.unlisted import has_unlisted
from lineage_widget.languages.python.values import (
    SCALARS,
    SEQUENCES,
    Call,
    Class,
    Function,
    Instance,
    Unknown,
    Value,
    is_known,
    item_of,
    leaves,
    ops_in,
)

#: A longer range counts rows or retries, and makes no names.
MOST_RANGE = 100
_TYPES: dict[str, type] = {one.__name__: one for one in (str, int, float, bool, list, tuple, set, dict)}
_PURE: dict[str, Callable[..., Value]] = {one.__name__: one for one in (int, float, abs, min, max, chr, ord)}


def builtin(python: Interpreter, name: str, call: Call) -> Value:
    first = call.get(0)
    if name in ("str", "format"):
        spec = call.get(1) if name == "format" else ""
        return (
            first if isinstance(first, Unknown) and first.ops else python.texts.of(call.get(0, default=""), spec or "")
        )
    if name in ("min", "max") and not call.args[1:] and isinstance(first, list) and len(first) == 1 and ops_in(first):
        return first[0]
    if name in _PURE:
        return _PURE[name](*call.args) if is_known(call.args) and not call.kwargs else NotImplemented
    if name == "round" and call.get(1, default=0) in range(20):
        return round(*call.args)
    if name == "sum" and isinstance(first, SEQUENCES) and is_known(call.args):
        return sum(*call.args) if len(first) < 1000 else NotImplemented
    if name == "range":
        numbers = range(*call.args)
        return list(numbers) if len(numbers) <= MOST_RANGE else Unknown()
    if name == "len":
        is_sure = not python.paths.is_uncertain(first) and "${" not in str(first if isinstance(first, str) else "")
        is_sure = is_sure and isinstance(first, (str, dict, *SEQUENCES)) and not has_unlisted(first)
        return len(first) if is_sure else Unknown()
    if name == "bool":
        return Unknown() if (truth := python.operations.truth(first)) is None else truth
    if name == "dict":
        pairs = first.items() if isinstance(first, dict) else python.turns(first or [])
        return {**dict(pairs), **call.kwargs}
    if name == "isinstance":
        return _is_instance(first, call.get(1))
    if name in ("getattr", "hasattr") and isinstance(call.get(1), str) and is_known(call.get(1)):
        found = python.method(first, call.get(1))
        is_missing = isinstance(first, Instance | Class) and isinstance(found, Unknown) and not found.is_named
        if name == "hasattr":
            return not is_missing if isinstance(first, Instance | Class) else Unknown()
        return call.get(2, default=found) if is_missing else found
    if name == "setattr":
        return python.put(first, call.get(1), call.get(2), True)
    if name in ("globals", "locals", "vars"):
        scope = list(python.scope.chain())[-1 if name == "globals" else 0]
        return first.attributes if isinstance(first, Instance) else scope.variables
    if name == "super" and (function := python.stack[-1].function) and function.node.args.args:
        own = python.look_up(function.node.args.args[0].arg)
        return Instance(own.attributes, own.of, function.owner) if isinstance(own, Instance) else Unknown()
    if name in ("eval", "exec") and isinstance(first, str):
        return python.interpret(first, name == "eval")
    return _of_items(python, name, call)


def _of_items(python: Interpreter, name: str, call: Call) -> Value:
    if name in ("zip", "map", "filter"):
        columns = [python.turns(one) for one in call.args[name != "zip" :]]
        if name != "zip" and len(columns) == 1 and isinstance(function := call.get(0), Function):
            variable = ast.Name(next((one.arg for one in function.node.args.args), ""))
            columns = [[case for cases in python.cases(columns[0], [function.node], variable) for case in cases]]
        if name == "zip":  # What cannot be gone through is as long as the rest.
            longest = max(map(len, columns), default=0)
            given = zip(columns, call.args, strict=True)
            columns = [items * longest if isinstance(one, Unknown) and one.ops else items for items, one in given]
        rows = list(zip(*columns, strict=False))
        if name == "zip":
            return rows
        results = [python.call(call.get(0), Call([*row])) if call.get(0) else row[0] for row in rows]
        pairs = zip(rows, results, strict=True)
        return results if name == "map" else [row[0] for row, one in pairs if python.operations.truth(one) is not False]
    source = call.get(0, default=[])
    items = python.operations.items(source)
    if name == "enumerate":
        start = call.get(1, "start", default=0)
        return [(Unknown(), item_of(source))] if items is None else list(enumerate(items, start))
    if items is None:
        return NotImplemented
    if name in ("any", "all"):
        answers = {python.operations.truth(one) for one in items}
        if python.paths.is_uncertain(source):
            return Unknown()
        return name == "any" if (name == "any") in answers else Unknown() if None in answers else name == "all"
    if name == "next":
        return items[0] if items else call.get(1, default=Unknown())
    if name == "sorted" and is_known(items) and "key" not in call.kwargs:
        items = sorted(items, reverse=call.kwargs.get("reverse") is True)
    elif name not in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"):
        return NotImplemented
    kind = {"tuple": tuple, "set": set, "frozenset": set}.get(name, list)
    result = kind(items[::-1] if name == "reversed" else items)
    if python.paths.is_uncertain(source):
        python.paths.changed(result, always=True)
    return result


def _is_instance(value: Value, kinds: Value) -> Value:
    answers: list[bool | None] = []
    for kind in leaves(kinds):
        plain = _TYPES.get(kind.path.removeprefix("builtins.")) if isinstance(kind, Unknown) else None
        if isinstance(kind, Class) and not isinstance(value, Unknown):
            answers.append(isinstance(value, Instance) and bool(value.of) and kind in (value.of or kind).ancestry())
        elif plain and not isinstance(value, Unknown):
            answers.append(isinstance(with_booleans(value), plain))
        else:
            answers.append(False if isinstance(value, (*SCALARS, *SEQUENCES, dict, Function)) else None)
    return True in answers or (Unknown() if None in answers else False)
