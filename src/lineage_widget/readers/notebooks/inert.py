"""Tell a module that only defines things. It does nothing to data until something calls it, so it needs no run."""

import ast
import builtins

from lineage_widget.libraries import registry
from lineage_widget.readers.notebooks.syntax import parse_cell, variables_in

_PLAIN_BUILTINS = frozenset(vars(builtins)) - {"open", "exec", "eval", "getattr", "globals", "vars", "__import__"}


def is_inert(text: str) -> bool:
    """Whether each call that an import would make stays within plain values and plain parts of the standard library.

    >>> is_inert("import re\\nWORD = re.compile('a')\\ndef load(): spark.table('a')"), is_inert("load()")
    (True, False)
    """
    tree = parse_cell(text)
    if isinstance(tree, SyntaxError):
        return False
    others: set[str] = set()
    plain, used, pending = set(_PLAIN_BUILTINS), set[str](), list[ast.AST](tree.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                module = (getattr(node, "module", None) or alias.name).partition(".")[0]
                (plain if registry.REGISTRY.is_plain(module) else others).add(
                    alias.asname or alias.name.partition(".")[0]
                )
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            others.add(node.name)
            used.update(name for decorator in node.decorator_list for name in variables_in(decorator))
            pending += node.body if isinstance(node, ast.ClassDef) else []
        elif isinstance(node, ast.Call):
            used.update(variables_in(node))
        elif not isinstance(node, ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return "*" not in others and used <= plain - others
