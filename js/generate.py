"""Write `src/generated/` from the Python package: the wire types, the theme and the text metrics.

Run `python js/generate.py` after changing any of them. A test fails while the two differ.
"""

import json
import types
import typing
from pathlib import Path
from typing import Any, Literal

import msgspec

from lineage_widget.diagram import metrics, options, theme, wire
from lineage_widget.model import records as model
from lineage_widget.queries import folding

FOLDER = Path(__file__).parent / "src" / "generated"
PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null", Any: "unknown"}
ALIASES = {
    value: name
    for module in (model, options)
    for name, value in vars(module).items()
    if typing.get_origin(value) is Literal
}


def type_of(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in PLAIN:
        return PLAIN[hint]
    if origin is Literal:
        return ALIASES.get(hint) or " | ".join(map(json.dumps, arguments))
    if origin in (typing.Union, types.UnionType):
        return " | ".join(map(type_of, arguments))
    if origin is dict:
        return f"Record<{', '.join(map(type_of, arguments))}>"
    if origin is tuple:
        return f"Array<{type_of(arguments[0])}>" if ... in arguments else f"[{', '.join(map(type_of, arguments))}]"
    if issubclass(hint, msgspec.Struct):
        return str(hint.__name__)
    raise TypeError(f"No TypeScript type for {hint!r}")


def record(struct: type[msgspec.Struct]) -> str:
    config = struct.__struct_config__
    members = [
        f"  {field.name}{'?' if config.omit_defaults and not field.required else ''}: {type_of(field.type)}"
        for field in msgspec.structs.fields(struct)
    ]
    if config.array_like:
        return f"export type {struct.__name__} = [\n" + ",\n".join(members) + ",\n];"
    return f"export interface {struct.__name__} {{\n" + ";\n".join(members) + ";\n}"


def constants(module: types.ModuleType) -> list[str]:
    return [
        f"export const {name} = {json.dumps(value, indent=2 if isinstance(value, dict) else None)} as const;"
        for name, value in vars(module).items()
        if name.isupper() and not name.startswith("_")
    ]


def files() -> dict[str, str]:
    aliases = [
        f"export type {name} = {' | '.join(map(json.dumps, typing.get_args(hint)))};" for hint, name in ALIASES.items()
    ]
    structs = [it for it in vars(wire).values() if isinstance(it, type) and msgspec.Struct in it.__bases__]
    parts = {"wire": aliases + list(map(record, structs)), "theme": constants(theme), "metrics": constants(metrics)}
    parts["wire"] += [f"export const {name} = {getattr(folding, name)};" for name in ("MOST_CARDS", "LONG_PATH")]
    return {
        f"{name}.ts": f"// Written by js/generate.py from lineage_widget/diagram/{name}.py.\n\n"
        + "\n\n".join(texts)
        + "\n"
        for name, texts in parts.items()
    }


if __name__ == "__main__":
    for name, text in files().items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
