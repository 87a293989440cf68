"""The interpreter, put together. Each part uses only those before it: state, calls, expressions, statements.

A call needs no statements, since a function is a closure that carries the running of its body.
"""

import ast
import warnings
from collections.abc import Mapping

from lineage_widget.languages.python.calls import Calls
from lineage_widget.languages.python.expressions import Expressions
from lineage_widget.languages.python.state import Importer, Libraries, State
from lineage_widget.languages.python.statements import Statements
from lineage_widget.languages.python.values import Unknown, Value


def parse(text: str) -> ast.Module:
    """As `ast.parse`, without its warnings about the user's code, such as for `"\\d"`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


class Interpreter:
    def __init__(self, libraries: Libraries, importer: Importer, params: Mapping[str, Value]) -> None:
        self.state = State(libraries, importer, params)
        self.calls = Calls(self.state)
        self.expressions = Expressions(self.state, self.calls)
        self.statements = Statements(self.state, self.expressions)

    def interpret(self, text: str, is_expression: bool) -> Value:
        """What `eval` or `exec` would do with a text, at the line of the call."""
        self.state.limits.spend(20 + len(text) // 10)
        try:
            tree = parse(text.strip())
        except (SyntaxError, ValueError, MemoryError):
            return Unknown()
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt | ast.expr):
                node.lineno = node.end_lineno = self.state.stack[-1].line
        if is_expression and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
            return self.expressions.evaluate(tree.body[0].value)
        self.statements.run_block(tree.body)
        return None
