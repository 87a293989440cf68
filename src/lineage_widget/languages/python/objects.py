"""Objects of the standard library: paths, pools, command-line arguments and INI settings."""

import posixpath
from collections.abc import Callable
from configparser import ConfigParser
from configparser import Error as ConfigError
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lineage_widget.languages.python.interpreter import Interpreter
from lineage_widget.languages.python.texts import whole
from lineage_widget.languages.python.values import (
    Call,
    Instance,
    Model,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from lineage_widget.languages.python.standard import Standard

_LONGEST_PATH = 1024


@dataclass(frozen=True, eq=False)
class FilePath(Model):
    """`pathlib.Path`."""

    path: str
    standard: "Standard"

    def text(self) -> str:
        return self.path

    def joined(self, *parts: Value) -> "FilePath":
        path = posixpath.join(self.path, *map(self.standard.python.texts.of, parts[:_LONGEST_PATH]))
        return FilePath(path if len(path) < _LONGEST_PATH else "${path}", self.standard)

    def attribute(self, name: str) -> Value:
        folder, last = posixpath.split(self.path.rstrip("/"))
        stem, suffix = whole(posixpath.splitext, last)
        if name == "parents":
            parts = self.path.split("/")
            return [FilePath("/".join(parts[:end]), self.standard) for end in range(len(parts) - 1, -1, -1)]
        known = {"name": last, "stem": stem, "suffix": suffix, "parent": FilePath(folder, self.standard)}
        return known.get(name, Unknown(name))

    def operate(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol != "/":
            return NotImplemented
        return FilePath("", self.standard).joined(other, self) if reflected else self.joined(other)

    def method(self, name: str, call: Call) -> Value:
        if name in ("resolve", "absolute", "expanduser"):
            return self
        if name in ("as_posix", "__str__"):
            return self.path
        if name == "joinpath":
            return self.joined(*call.args)
        if name == "with_name":
            return self.attribute("parent").joined(call.get(0))
        if name == "with_suffix":
            return self.attribute("parent").joined(self.attribute("stem") + self.standard.python.texts.of(call.get(0)))
        if name in ("rename", "replace") and len(call.args) == 1:
            self.standard.python.call(Unknown(path="os.rename"), Call([self, *call.args]))
            return FilePath("", self.standard).joined(*call.args)
        if name in ("glob", "rglob", "iterdir"):
            return self.standard.listing(self.joined(call.get(0, default="*")))
        if name in ("open", "read_text", "write_text", "read_bytes", "write_bytes"):
            file = self.standard.open(self.path)
            return file if name == "open" else file.method(name.partition("_")[0], call)
        return NotImplemented


@dataclass(frozen=True, eq=False)
class Pool(Model):
    """Threads or processes. Their work is done on the spot."""

    python: Interpreter

    def method(self, name: str, call: Call) -> Value:
        python, work = self.python, call.get(0, "func", "fn")
        if name == "submit":
            return Done(python.call(work, Call(call.args[1:], call.kwargs)))
        if name.startswith("apply"):
            return Done(python.call(work, Call(python.turns(call.get(1, "args", default=())))))
        if "map" in name:
            rows = zip(*(python.turns(one) for one in call.args[1:]), strict=False)
            return [python.call(work, Call(python.turns(row[0]) if "star" in name else [*row])) for row in rows]
        return NotImplemented


@dataclass(frozen=True, eq=False)
class Done(Model):
    value: Value

    def method(self, name: str, call: Call) -> Value:
        return self.value if name in ("result", "get") else NotImplemented


@dataclass(frozen=True, eq=False)
class Arguments(Model):
    """`argparse.ArgumentParser`."""

    parameter: Callable[[str, Value], Value]
    defaults: dict[str, Value]

    def method(self, name: str, call: Call) -> Value:
        if name == "add_argument" and (flags := [one for one in call.args if isinstance(one, str)]):
            key = call.kwargs.get("dest") or max(flags, key=len).lstrip("-").replace("-", "_")
            self.defaults[key] = call.kwargs.get("default")
        if name not in ("parse_args", "parse_known_args"):
            return self
        parsed = Instance({key: self.parameter(key, default) for key, default in self.defaults.items()})
        return parsed if name == "parse_args" else (parsed, [])


@dataclass(frozen=True, eq=False)
class Settings(Model):
    """`configparser.ConfigParser`."""

    standard: "Standard"
    sections: dict[str, Value]

    def item(self, key: Value) -> Value:
        return self.sections.get(key, NotImplemented) if isinstance(key, str) else NotImplemented

    def method(self, name: str, call: Call) -> Value:
        if name.startswith("read"):
            source = call.get(0)
            file = source if name == "read_file" else self.standard.open(self.standard.python.texts.of(source))
            with suppress(ConfigError, TypeError, AttributeError):
                parser = ConfigParser(interpolation=None)
                parser.read_string(source if name == "read_string" else file.method("read", Call([])))
                self.sections.update({key: self.standard.noted(dict(section)) for key, section in parser.items()})
        elif name == "get" and isinstance(section := self.item(call.get(0)), dict):
            return section.get(str(call.get(1)).lower(), call.kwargs.get("fallback", NotImplemented))
        return NotImplemented
