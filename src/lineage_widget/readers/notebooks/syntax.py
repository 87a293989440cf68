"""Python as notebooks write it, with line magics, and what its syntax alone tells."""

import ast
import json
import re
import shlex
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from lineage_widget.languages.python.interpreter import parse
from lineage_widget.libraries import registry

MAGIC = "__magic__"
#: The magics that run their line or cell as Python.
WRAPPERS = frozenset({"time", "timeit", "capture", "prun", "local", "memit"})
_FILLERS = frozenset({"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove"})
_MAGIC_LINE = re.compile(
    r"^([ \t]*)((?:\w+[ \t]*=[ \t]*)?)(?:%{1,2}([a-zA-Z]\w*)|!(?!=)|(?=pip3? install))(.*(?:\\\n.*)*)$", re.M
)
#: Python 2's statement, as old notebooks have it.
_OLD_PRINT = re.compile(r"^([ \t]*)print(?:[ \t]+(?=[\w\"'\[{])|(?=[\"']))", re.M)


@lru_cache(maxsize=512)
def parse_cell(text: str) -> ast.Module | SyntaxError:
    """A line magic becomes a call of `MAGIC`, with its name and the rest of its line."""

    def as_call(line: re.Match[str]) -> str:
        if line[3] in WRAPPERS and line[4].strip() and "%%" not in line[0]:
            return line[1] + line[2] + re.sub(r"^(?:\s+-[a-z]\s*\d*(?=\s))*\s*", "", line[4])
        return f"{line[1]}{line[2]}{MAGIC}({line[3] or ''!r}, {line[4].strip()!r})" + "\n" * line[0].count("\n")

    def attempts() -> Iterator[str]:
        yield text
        plain = _MAGIC_LINE.sub(as_call, flush := textwrap.dedent(text))
        yield from (own for own in dict.fromkeys((flush, plain, _OLD_PRINT.sub(r"\1_ = ", plain))) if own != text)

    error = SyntaxError("it nests too deeply")
    for attempt in attempts():
        try:
            return parse(attempt)
        except SyntaxError as found:
            error = found
        except ValueError as found:
            error = SyntaxError(str(found))
        except (RecursionError, MemoryError):
            break
    return error


def run_target(line: str) -> tuple[str, dict[str, Any]]:
    """The notebook and the arguments in what follows `%run`: `Other {"k": 1}`, or `"./other one" $k="v"`."""
    line, brace, rest = line.partition("{")
    arguments: dict[str, Any] = {}
    for load in (ast.literal_eval, json.loads) if brace else ():  # Fabric also takes single quotes.
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            arguments = {str(key): value for key, value in dict(load(brace + rest)).items()}
    line, dollar, rest = line.partition(" $")
    with suppress(ValueError):
        pairs = (word.partition("=") for word in shlex.split(dollar + rest))
        arguments |= {key.lstrip("$"): value for key, _, value in pairs}
    return re.sub(r"^(?:-\S+\s+)+", "", line.partition(" #")[0].strip()).strip("'\""), arguments


def is_closed_loop(statement: ast.stmt) -> bool:
    """Whether it is a loop that runs no magic and shows no sign of filling a container or an object."""
    return isinstance(statement, ast.For) and not any(
        (isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load))
        or isinstance(node, ast.AugAssign)
        or (isinstance(node, ast.Attribute) and node.attr in _FILLERS)
        or (isinstance(node, ast.Name) and node.id in (MAGIC, "get_ipython"))
        for node in ast.walk(statement)
    )


def is_entry_point(args: ast.arguments) -> bool:
    """Whether a scheduler could call a function with these parameters."""
    needed = args.args[: max(len(args.args) - len(args.defaults), 0)]
    return all(registry.REGISTRY.claiming("injected", arg.arg) for arg in needed)
