"""Regular expressions, templates and indentation."""

import re
import textwrap
import warnings
from functools import partial
from typing import Any, cast

from lineage_widget.languages.python.contents import is_known
from lineage_widget.languages.python.texts import keeping_placeholders
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Method, Partial, Unknown, Value
from lineage_widget.libraries.core.frames.values import Cell, arguments_of
from lineage_widget.libraries.core.patterns import MOST_SEARCH_COST, can_select_columns, search_cost
from lineage_widget.libraries.core.session import ComputingModel
from lineage_widget.libraries.core.terms import function_of
from lineage_widget.model.partial_text import PartialText

_RE_FUNCTIONS = ("sub", "split", "findall")
_RE_FLAGS = {"I": re.I, "IGNORECASE": re.I, "M": re.M, "MULTILINE": re.M, "S": re.S, "DOTALL": re.S}


class Text(ComputingModel):
    def compute(self, path: str, name: str, call: Call, args: list[Any]) -> Value:
        if path.startswith("re.") and isinstance(cell := next(iter(args[1:][-1:]), None), Cell) and name != "compile":
            return cell.then(function_of(path, arguments_of(self.session, call)))
        match path:
            case "textwrap.dedent" | "inspect.cleandoc":
                return textwrap.dedent(args[0])
            case "string.Template":
                return _template(args[0])
            case "re.compile":
                return Instance({key: Partial(Unknown(path=f"re.{key}"), (call.get(0),)) for key in _RE_FUNCTIONS})
            case "re.sub" | "re.split" | "re.findall" if is_known(args[:-1]) and len(args[-2]) <= 500:
                return self._search(name, args[:-1], self.session.texts.of(args[-1]), call.kwargs.get("flags"))
        return NOT_MODELLED

    def _search(self, name: str, before: list[Any], text: str, flag: Value) -> Value:
        flags = _RE_FLAGS[flag.path.rpartition(".")[2]] if isinstance(flag, Unknown) else 0
        cost = search_cost(before[0], len(text))
        if len(text) > 300 or cost > MOST_SEARCH_COST or (name == "findall" and not is_known(text)):
            return NOT_MODELLED
        self.session.limits.spend(0, size=int(cost) // 100)  # The worst case is rare, so it is charged at a low rate.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if name == "sub" and not is_known(text):  # What a placeholder stands for is left as it is.
                if isinstance(before[1], str) and can_select_columns(before[0]):
                    self.session.texts.unlisted.note_respelling(text, before[0], before[1])
                change, pieces = partial(re.sub, before[0], before[1], flags=flags), PartialText(text).pieces
                return "".join(change(piece) if piece and is_known(piece) else piece for piece in pieces)
            return cast("Value", keeping_placeholders(partial(getattr(re, name), *before, flags=flags), text))


def _template(text: str) -> Instance:
    """`string.Template`, as a text to format."""
    escaped = re.sub(r"\$\{?(\w+)\}?|[{}]", lambda found: f"{{{found[1]}}}" if found[1] else found[0] * 2, text)
    return Instance(dict.fromkeys(("substitute", "safe_substitute"), Method(escaped, "format_map")))
