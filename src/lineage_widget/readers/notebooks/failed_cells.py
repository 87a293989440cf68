"""A cell that failed is left out. What its earlier statements did to frames has still happened, and is a gap."""

import ast
from copy import copy

from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import Scope, Unknown
from lineage_widget.libraries.core.frames.sheet import gap_term
from lineage_widget.libraries.core.frames.values import Cell
from lineage_widget.libraries.core.session import Session
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.readers.notebooks.syntax import parse_cell

CODE = "failed-cell"
_REMEDY = "Mend the cell, and run it again."
_LOST = "__lost__"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def statements_of(text: str, stop: int | None = None) -> list[ast.stmt]:
    """With `stop`, those that have run once that line is reached. A loop or block around the line has run in part."""
    tree = parse_cell(text)
    if isinstance(tree, SyntaxError) or stop is None:
        return getattr(tree, "body", [])
    begun = [statement for statement in tree.body if statement.lineno <= stop]
    return begun if begun and hasattr(begun[-1], "body") else begun[:-1]


def changed_names(statement: ast.stmt) -> set[str]:
    """The variables that it assigns, or an item or attribute of which it does, or that it changes `inplace`."""
    names = set()
    for node in () if isinstance(statement, _SCOPES) else ast.walk(statement):
        is_inplace = isinstance(node, ast.Call) and any(keyword.arg == "inplace" for keyword in node.keywords)
        if isinstance(node, ast.Call) and is_inplace:
            names.add(_base(node.func))
        elif isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            names.add(_base(node))
    own = (node.target for node in ast.walk(statement) if isinstance(node, ast.comprehension))
    return names - {"", *(node.id for target in own for node in ast.walk(target) if isinstance(node, ast.Name))}


def run_in_doubt(session: Session, statement: ast.stmt, scope: Scope) -> None:
    """Keep its imports, functions and plain values, and none of its lineage."""
    steps, variables = session.steps, scope.variables
    session.python.state.stack[-1].line = statement.lineno
    before = {name: ops_in(value) for name, value in variables.items()}
    used = [op for node in ast.walk(statement) if isinstance(node, ast.Name) for op in before.get(node.id, ())]

    if isinstance(statement, ast.Assign | ast.AugAssign):
        first, *others = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        if not others and isinstance(first, ast.Subscript) and before.get(_base(first)):  # Only these columns.
            statement = copy(statement)
            statement.value = ast.copy_location(ast.Name(_LOST, ast.Load()), statement.value)
            name = _base(first)
            term = gap_term(session, _why(name), name, ops=used, code=CODE, remedy=_REMEDY)
            variables[_LOST] = Cell(session, term.called("?"), name)
            session.python.execute(statement)
            del variables[_LOST]
            return
    first_write, undo = len(session.builder.writes), steps.checkpoint()
    session.python.execute(statement)
    written = {write.target.id for write in session.builder.writes[first_write:] if write.target} - {steps.notebook.id}
    undo()
    if written:
        message = "The cell wrote a table or file before it failed, and that step is left out."
        steps.warn(CODE, message, remedy=_REMEDY, extent=Extent(), unread=Unread.of(" ".join(written)))
    for name, value in list(variables.items()):
        if ops_in(value) not in ((), before.get(name)):
            op = steps.gap(used, _why(name), name, code=CODE, effect="its columns are not traced", remedy=_REMEDY)
            variables[name] = Unknown(name, ops=(op,), is_named=True, is_table=True)


def _why(variable: str) -> str:
    return f"A statement changed {variable} before the cell failed"


def _base(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
