"""Tell a module that only defines things. It does nothing to data until something calls it, so it needs no run."""

import ast
import builtins

from lineage_widget.readers.notebooks.program import parsed_python

_PLAIN_MODULES = frozenset(
    """abc collections contextlib dataclasses datetime enum functools itertools logging operator os re string
    typing""".split()  # noqa: SIM905
)
_PLAIN_BUILTINS = frozenset(vars(builtins)) - {"open", "exec", "eval", "getattr", "globals", "vars", "__import__"}


def is_inert(text: str) -> bool:
    """Whether each call that an import would make stays within plain values and plain parts of the standard library.

    >>> is_inert("import re\\nWORD = re.compile('a')\\ndef load(): spark.table('a')"), is_inert("load()")
    (True, False)
    """
    tree = parsed_python(text)
    if isinstance(tree, SyntaxError):
        return False
    others: set[str] = set()
    plain, used, pending = set(_PLAIN_BUILTINS), set[str](), list[ast.AST](tree.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                module = (getattr(node, "module", None) or alias.name).partition(".")[0]
                (plain if module in _PLAIN_MODULES else others).add(alias.asname or alias.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            others.add(node.name)
            used.update(name for one in node.decorator_list for name in _names(one))
            pending += node.body if isinstance(node, ast.ClassDef) else []
        elif isinstance(node, ast.Call):
            used.update(_names(node))
        elif not isinstance(node, ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return "*" not in others and used <= plain - others


def _names(node: ast.AST) -> list[str]:
    return [one.id for one in ast.walk(node) if isinstance(one, ast.Name)]
