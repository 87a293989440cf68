"""Rewrite a parsed template, so that its loops, growing values, comparisons and secrets pass through the sandbox.

The filters whose names start with an underscore are the sandbox's: `a ~ b` becomes `(a ~ b) | _charge_size`.
"""

import operator
from collections.abc import Callable
from typing import Any

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from lineage_widget.languages.marks import LINE_END, LINE_START
from lineage_widget.secrets.names import holds_secrets

#: The filters and methods that take a width.
PADDING = frozenset({"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice", "to_bytes"})
#: The filters that take some items or characters, and what a loop knows of an item's position.
_PICKING = ("first", "last", "batch", "slice", "truncate", "min", "max")
_POSITIONS = ("index0", "index", "revindex0", "revindex", "previtem", "nextitem")
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "in": lambda item, items: item in items,
    "notin": lambda item, items: item not in items,
}


def _through(node: Any, name: str, *args: int | str) -> nodes.Expr:
    constants = [nodes.Const(value, lineno=node.lineno) for value in args]
    return nodes.Filter(node, name, constants, [], None, None, lineno=node.lineno)


def _secret_name(target: nodes.Node) -> str:
    """The name of a variable, of a namespace's attribute or of a dictionary's key, if it is a secret's."""
    name = getattr(target, "attr", None) or getattr(target, "name", None) or getattr(target, "value", None)
    return name if isinstance(name, str) and holds_secrets(name) else ""


def _report_secret(name: str, line: int) -> nodes.Stmt:
    return nodes.ExprStmt(_through(nodes.Name(name, "load", lineno=line), "_report_secret", name), lineno=line)


class Instrumenter(NodeTransformer):
    """With `marked`, output that no variable captures also says which line it comes from."""

    def __init__(self, marked: bool) -> None:
        self.marked = marked

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        marked = self.marked
        if isinstance(node, nodes.Macro | nodes.AssignBlock | nodes.FilterBlock | nodes.CallBlock):
            self.marked = False
        self.generic_visit(node)
        self.marked = marked
        if isinstance(node, nodes.Assign) and (name := _secret_name(node.target)):
            node.node = _through(node.node, "_report_secret", name)
        elif isinstance(node, nodes.AssignBlock) and (name := _secret_name(node.target)):
            return [node, _report_secret(name, node.lineno)] if isinstance(node.target, nodes.Name) else node
        elif isinstance(node, nodes.Macro):
            node.body[:0] = [_report_secret(name, node.lineno) for name in map(_secret_name, node.args) if name]
        elif isinstance(node, nodes.For):
            width = len(node.target.items) if isinstance(node.target, nodes.Tuple) else 0
            text = sum(len(data.data) for data in node.find_all(nodes.TemplateData))
            if any(part.attr in _POSITIONS for part in node.find_all(nodes.Getattr)):
                node.iter = _through(node.iter, "_take_apart")
            node.iter = _through(node.iter, "_charge_loop", width, text)
        elif isinstance(node, nodes.Getitem) and not isinstance(getattr(node.arg, "value", None), str):
            node.node = _through(node.node, "_take_apart")
        elif isinstance(node, nodes.Compare) and len(node.ops) == 1 and node.ops[0].op in COMPARISONS:
            arguments = [node.ops[0].expr, nodes.Const(node.ops[0].op, lineno=node.lineno)]
            return nodes.Filter(node.expr, "_compare", arguments, [], None, None, lineno=node.lineno)
        elif isinstance(node, nodes.Output):
            node.nodes = [piece for child in node.nodes for piece in self._output(child)]
        elif isinstance(node, nodes.Pair) and (name := _secret_name(node.key)):
            node.value = _through(node.value, "_report_secret", name)
        elif isinstance(node, nodes.List | nodes.Dict | nodes.Tuple) and getattr(node, "ctx", "load") == "load":
            return _through(node, "_charge_items")
        elif isinstance(node, nodes.Filter | nodes.Concat):
            if isinstance(node, nodes.Filter) and node.node and node.name in _PICKING:
                node.node = _through(node.node, "_take_apart")
            elif isinstance(node, nodes.Filter) and node.node and node.name == "replace" and node.args:
                node.node = _through(node.node, "_search", getattr(node.args[0], "value", ""))
            if isinstance(node, nodes.Filter) and node.name in PADDING:
                node.args = [_through(argument, "_check_width") for argument in node.args]
                for keyword in node.kwargs:
                    keyword.value = _through(keyword.value, "_check_width")
            return _through(node, "_charge_size") if getattr(node, "node", node) is not None else node
        return node

    def _output(self, node: nodes.Expr) -> list[nodes.Expr]:
        if not isinstance(node, nodes.TemplateData):
            mark = nodes.TemplateData(f"{LINE_START}{node.lineno}{LINE_END}", lineno=node.lineno)
            return [mark, _through(node, "_charge_size")] if self.marked else [_through(node, "_charge_size")]
        if self.marked:
            lines = enumerate(node.data.split("\n"), node.lineno)
            node.data = "\n".join(f"{LINE_START}{number}{LINE_END}{line}" for number, line in lines)
        return [node]
