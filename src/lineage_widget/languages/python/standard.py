"""The parts of the standard library that names and settings pass through."""

import json
import posixpath
import re
import textwrap
import warnings
from collections.abc import Callable
from configparser import Error as ConfigError
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod

from lineage_widget.languages.python import pydantic_models
from lineage_widget.languages.python.budget import may_backtrack
from lineage_widget.languages.python.builtin import builtin
from lineage_widget.languages.python.interpreter import Interpreter
from lineage_widget.languages.python.objects import Arguments, Done, FilePath, Pool, Settings
from lineage_widget.languages.python.texts import whole
from lineage_widget.languages.python.values import (
    MOST_ITEMS,
    Call,
    Class,
    Instance,
    Method,
    Model,
    Partial,
    Unknown,
    Value,
    is_known,
    is_small,
    unknown_from,
)

_PATH_FUNCTIONS = ("basename", "dirname", "splitext", "split")
_RE_FLAGS = {"I": re.I, "IGNORECASE": re.I, "M": re.M, "MULTILINE": re.M, "S": re.S, "DOTALL": re.S}
_FAULTS = (TypeError, ValueError, LookupError, ArithmeticError, RecursionError, re.error, ConfigError)


@dataclass(eq=False)
class Standard:
    python: Interpreter
    #: Opens a file, and gives a parameter's value from its name and default.
    open: Callable[[str], Model]
    parameter: Callable[[str, Value], Value]
    #: The project's own files that fit a pattern.
    matching: Callable[[str], list[str]]

    def listing(self, pattern: FilePath) -> list[FilePath]:
        found = [FilePath(path, self) for path in self.matching(pattern.path)] or [pattern]
        self.python.paths.changed(found, always=True)
        return found

    def noted(self, document: Value) -> Value:
        """Parsed settings, once the secrets among them are known."""
        pending, seen = [document], set()
        while pending:
            if isinstance(value := pending.pop(), dict | list) and id(value) not in seen:
                seen.add(id(value))
                for key, one in value.items() if isinstance(value, dict) else enumerate(value):
                    self.python.libraries.labelled(key, one)
                    pending.append(one)
        return document

    def call(self, path: str, call: Call) -> Value:
        """`NotImplemented` where the function is none of these, or its arguments are not known well enough."""
        module, _, name = path.rpartition(".")
        with suppress(*_FAULTS):
            if path == "builtins.open":
                return self.open(self.python.texts.of(call.get(0, "file")))
            if module == "builtins":
                return builtin(self.python, name, call)
            if module in ("os.path", "posixpath"):
                return self._path(name, call)
            if module == "re":
                return self._regular(name, call)
            return self._other(path, call)
        return NotImplemented

    def _path(self, name: str, call: Call) -> Value:
        texts = [self.python.texts.of(one) for one in call.args]
        if name == "join":
            return posixpath.join(*texts)
        if name in _PATH_FUNCTIONS:
            return whole(getattr(posixpath, name), texts[0])
        return texts[0] if name in ("abspath", "realpath", "normpath", "expanduser") else NotImplemented

    def _regular(self, name: str, call: Call) -> Value:
        if name == "compile":
            return Instance(
                {key: Partial(Unknown(path=f"re.{key}"), (call.get(0),)) for key in ("sub", "split", "findall")}
            )
        given = call.kwargs.get("flags")
        flags = _RE_FLAGS[given.path.rpartition(".")[2]] if isinstance(given, Unknown) else 0
        if name not in ("sub", "split", "findall") or not is_known(call.args[:-1]) or len(call.args[-2]) > 500:
            return NotImplemented
        *before, text = call.args
        text = self.python.texts.of(text)
        if len(text) > 300 or may_backtrack(before[0], len(text)) or (name == "findall" and not is_known(text)):
            return NotImplemented
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if name == "sub" and not is_known(text):  # What a placeholder stands for is left as it is.
                pieces = re.split(r"(\$\{[^{}]*\})", text)
                return "".join(
                    re.sub(before[0], before[1], one, flags=flags) if one and is_known(one) else one for one in pieces
                )
            return whole(lambda masked: getattr(re, name)(*before, masked, flags=flags), text)

    def _other(self, path: str, call: Call) -> Value:
        python, first = self.python, call.get(0)
        name = path.rpartition(".")[2]
        if path in ("json.load", "json.loads", "ast.literal_eval") or path.startswith(("yaml.", "toml")):
            text = first.method("read", Call([])) if isinstance(first, Model) else first
            return self.noted(_parsed(path, text)) if isinstance(text, str) else unknown_from(text)
        if path == "json.dumps" and is_small(first):
            return json.dumps(first, default=python.texts.of)
        if path in ("textwrap.dedent", "inspect.cleandoc"):
            return textwrap.dedent(first)
        if path.startswith("pathlib.") and name.endswith("Path"):
            return FilePath("", self).joined(*call.args)
        if path in ("os.getcwd", "pathlib.Path.cwd"):
            return "." if name == "getcwd" else FilePath(".", self)
        if path in ("glob.glob", "glob.iglob", "os.listdir"):
            pattern = FilePath("", self).joined(first, *(["*"] if name == "listdir" else []))
            if name == "listdir" and not self.matching(pattern.path):
                return NotImplemented
            return [one.attribute("name") if name == "listdir" else one.path for one in self.listing(pattern)]
        if path == "os.getenv":
            return self.parameter(python.texts.of(first), call.get(1, "default"))
        if path in ("copy.copy", "copy.deepcopy"):
            return first.copy() if isinstance(first, dict | list) else first
        if path in ("collections.OrderedDict", "collections.defaultdict"):
            return builtin(python, "dict", call) if name == "OrderedDict" else {}
        if path == "builtins.dict.fromkeys":
            return dict.fromkeys(python.turns(first), call.get(1))
        if path.startswith("builtins.str."):
            return python.call(Method(first, name), Call(call.args[1:])) if isinstance(first, str) else NotImplemented
        if path == "collections.namedtuple":
            fields = call.get(1)
            names = fields.replace(",", " ").split() if isinstance(fields, str) else map(python.texts.of, fields)
            return Class(python.texts.of(first), [], {}, [*names])
        if path == "types.SimpleNamespace":
            return Instance(dict(call.kwargs))
        if path in ("dataclasses.field", "pydantic.Field"):
            factory = call.kwargs.get("default_factory")
            return python.call(factory, Call([])) if factory else call.get(0, "default", default=Unknown())
        if path.startswith(pydantic_models.PATH):
            return pydantic_models.model_call(name, call, python.call, python.step)
        if path == "dataclasses.asdict" and isinstance(first, Instance):
            return dict(first.attributes)
        if path in ("dataclasses.replace", "copy.replace") and isinstance(first, Instance):
            return Instance(first.attributes | call.kwargs, first.of)
        if path == "string.Template":
            return _template(first)
        if path == "argparse.ArgumentParser":
            return Arguments(self.parameter, {})
        if path == "configparser.ConfigParser":
            return Settings(self, {})
        if path == "importlib.import_module" and is_known(first):
            return python.libraries.module(first.lstrip("."), len(first) - len(first.lstrip("."))) or NotImplemented
        return self._of_functions(path, call)

    def _of_functions(self, path: str, call: Call) -> Value:
        python, first = self.python, call.get(0)
        if path == "functools.reduce":
            result, *rest = [*call.args[2:], *python.turns(call.get(1))]
            for one in rest:
                result = python.call(first, Call([result, one]))
            return result
        if path == "functools.partial":
            return Partial(first, tuple(call.args[1:]), call.kwargs)
        if path in ("operator.and_", "operator.or_", "operator.add"):
            return python.operations.binary({"and_": "&", "or_": "|", "add": "+"}[path[9:]], *call.args)
        if path.startswith("itertools.chain"):
            groups = python.turns(first) if path.endswith("from_iterable") else call.args
            return [one for group in groups for one in python.turns(group)]
        if path == "itertools.product":
            groups = [python.turns(one) for one in call.args]
            return list(product(*groups)) if prod(map(len, groups)) * len(groups) < MOST_ITEMS else NotImplemented
        if path.endswith(("PoolExecutor", "ThreadPool", "multiprocessing.Pool", "dummy.Pool")):
            return Pool(python)
        if path.endswith(("as_completed", "tqdm", "tqdm.tqdm")):
            return first
        if path in ("threading.Thread", "multiprocessing.Process"):
            keywords = call.kwargs.get("kwargs")
            arguments = Call(python.turns(call.kwargs.get("args", ())), keywords if isinstance(keywords, dict) else {})
            return Done(python.call(call.get(1, "target"), arguments))
        return NotImplemented


def _template(text: str) -> Instance:
    """`string.Template`, as a text to format."""
    escaped = re.sub(r"\$\{?(\w+)\}?|[{}]", lambda found: f"{{{found[1]}}}" if found[1] else found[0] * 2, text)
    return Instance(dict.fromkeys(("substitute", "safe_substitute"), Method(escaped, "format_map")))


def _parsed(path: str, text: str) -> Value:
    if path.startswith("json"):
        return json.loads(text)
    from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document  # Python's plain literals are YAML too.

    with suppress(InvalidYaml):
        if not (path.startswith("toml") or "dump" in path):
            return yaml_document(text)
    return Unknown()
