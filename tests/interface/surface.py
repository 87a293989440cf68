"""The public interface as a set of facts, one a line, so worded that losing any line breaks someone's script.

`python -m tests.interface.surface` adds the new facts to surface.txt. It never removes one.
"""

import ast
import inspect
import re
import types
import typing
from pathlib import Path

import msgspec

import lineage_widget as lw
from lineage_widget.api import magic
from lineage_widget.api.query_methods import OPERATIONS
from lineage_widget.cli.commands import build_app
from lineage_widget.export.save import WRITERS
from lineage_widget.inputs import config, edits
from lineage_widget.model import records as model
from lineage_widget.queries.gaps import Traced
from lineage_widget.queries.rows import Card
from lineage_widget.server import documents, tools
from lineage_widget.server.app import application
from lineage_widget.server.guards import Access
from lineage_widget.widget import display
from tests.interface import warning_codes

RECORDED = Path(__file__).with_name("surface.txt")
PACKAGE = Path(lw.__file__).parent


def recorded():
    return set(RECORDED.read_text(encoding="utf-8").splitlines())


def facts():
    return {*_python(), *_commands("lineage-widget", build_app()), *_server(), *_words()}


def members(kind):
    return {
        name: getattr(kind, name) for name in dir(kind) if name[0] != "_" or (name == "__or__" and kind is lw.Lineage)
    }


def calls():
    """Every public function, method and property, by the name that users know it under."""
    found = {name: one for name in lw.__all__ if inspect.isfunction(one := getattr(lw, name))}
    found |= {f"Lineage.{name}": one for name, one in members(lw.Lineage).items()}
    return found | {f"Rows.{name}": one for name, one in members(lw.Rows).items() if name in vars(lw.Rows)}


def _python():
    yield from (f"export {name}" for name in lw.__all__)
    for name, one in calls().items():
        yield from call_facts(name, one) if callable(one) else [f"property {name}"]
    for operation in OPERATIONS:
        method = operation.replace("-", "_")
        yield from _fields(
            f"{method}()", typing.get_type_hints(getattr(lw.Lineage, method), None, vars(model))["return"]
        )
    yield from (f"trait {name}" for name, trait in lw.LineageWidget.class_own_traits().items() if name[0] != "_")
    yield from (f"magic %%lineage {flag}" for flag in re.findall(r"--\w+|FOCUS", magic.lineage.__doc__))


def call_facts(name, function):
    """A new optional argument adds a line. Any other change to a signature also takes one away."""
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    needed = [one.name for one in parameters if one.default is one.empty and one.kind is not one.VAR_POSITIONAL]
    yield f"call {name}({', '.join(needed)})"
    for position, one in enumerate(parameters, 1):
        place = {one.KEYWORD_ONLY: "keyword", one.VAR_POSITIONAL: "any number"}.get(one.kind, f"position {position}")
        yield f"argument {name} {one.name}{'' if one.default is one.empty else f'={one.default!r}'}, {place}"


def _fields(path, kind):
    """The fields of an answer, by the way to them. The classes' own names are not public."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Literal:
        yield from (f"value {path.rpartition('.')[2]} {value}" for value in arguments)
    elif origin is not None:
        yield from (fact for one in arguments for fact in _fields(path, one))
    elif isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        for field in msgspec.structs.fields(kind):
            yield f"field {path}.{field.name}: {_shape(field.type)}"
            yield from _fields(f"{path}.{field.name}", field.type)
        if issubclass(kind, Card):
            yield from (f"call {path}.{name}()" for name in members(kind) if name not in kind.__struct_fields__)


def _shape(kind):
    if typing.get_origin(kind) is Traced:  # Its own name is not public.
        return "Rows"
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return " | ".join(map(_shape, arguments))
    if origin is not None:
        return "str" if origin is typing.Literal else origin.__name__
    return "None" if kind is type(None) else kind.__name__


def _commands(path, command):
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    needed = [one.name.upper() if one in arguments else one.opts[0] for one in command.params if one.required]
    yield " ".join(["command", path, *needed])
    yield from (f"operand {path} {position}: {one.name}" for position, one in enumerate(arguments, 1))
    for one in command.params:
        if one not in arguments:
            default = f"={one.default}" if isinstance(one.default, str | int) and not one.is_flag else ""
            if not path.startswith("lineage-widget lineage "):  # There each query stands again, with the same flags.
                yield from (f"flag {path} {flag}{default}{' ...' * one.multiple}" for flag in one.opts)
    for name, below in getattr(command, "commands", {}).items():
        yield from _commands(f"{path} {name}", below)


def _server():
    for route in application(None, Access()).app.routes:
        if not route.path.startswith("/view/"):  # Only our own page calls these.
            yield from (f"route {method} {route.path}" for method in route.methods - {"HEAD"})
    for path, methods in documents.openapi()["paths"].items():
        for one in methods.get("get", {}).get("parameters", ()):
            yield f"parameter {path} {one['name']}"
        if "parameters" in methods.get("get", {}):
            yield f"parameters {path} needs ({', '.join(one['name'] for one in methods['get']['parameters'] if one['required'])})"
    yield f"header {documents.NOTES_HEADER}"
    for tool in tools.listed_tools():
        yield f"tool {tool.name}({', '.join(tool.input_schema.get('required', ()))})"
        yield from (f"tool-argument {tool.name} {name}" for name in tool.input_schema["properties"])
    for file in {*(PACKAGE / "server").glob("*.py")} - {PACKAGE / "server" / "viewer.py"}:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Refusal", "invalid"):
                code = node.args[1:2] or [ast.Constant("invalid-input")]
                yield from (f"problem {one.value}" for one in code if isinstance(one, ast.Constant))


def _words():
    yield from (f"warning {code}" for code in warning_codes.documented())
    yield from (f"mode {mode}" for mode in display.MODES)
    for name, writer in WRITERS.items():
        yield from (f"format {name} {suffix}" for suffix in writer.suffixes)
    yield from (f"lineage.yml {key}" for key in config_keys())
    texts = (file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py"))
    yield from (f"variable {name}" for text in texts for name in re.findall(r'"(LINEAGE_WIDGET_\w+)"', text))


def config_keys():
    below = {"ignore": config._IGNORE_KEYS, "terms": config._TERM_KEYS, "edits": edits.EDIT_KEYS}
    return {*config._KEYS, *(f"{top}.{key}" for top, keys in below.items() for key in keys)}


if __name__ == "__main__":
    RECORDED.write_text("".join(f"{fact}\n" for fact in sorted(recorded() | facts())), encoding="utf-8")
