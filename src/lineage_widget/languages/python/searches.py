"""In a loop that tries out a model's settings, the statements that can give anything new after the first round.

    for k in range(1, 50):
        model = Neighbours(k)
        model.fit(X, y)
        error = (model.predict(X) != y).mean()
        errors.append((k, error))

Each round fits the same columns, so only the last statement is run again. A statement in any doubt is run again too.
"""

import ast
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field

from lineage_widget.languages.python.contents import SCALARS, leaves
from lineage_widget.languages.python.expressions import last_name
from lineage_widget.languages.python.state import State
from lineage_widget.languages.python.values import Model, Unknown, Value

#: With these, the first round may not have run each statement, or the order of all matters.
_IRREGULAR = (ast.Break, ast.Continue, ast.Return, ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Lambda, ast.Delete)
_CONSUMING = ("pop", "popitem", "popleft", "next", "setdefault")
_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Tuple)


@dataclass(eq=False)
class _Uses:
    """The variables of one statement, or of an inner loop's first line."""

    node: ast.stmt
    may_be_skipped: bool
    #: Without those that are only settings.
    read: set[str] = field(default_factory=set)
    settings: set[str] = field(default_factory=set)
    #: Those whose objects it may change or hold on to.
    exposed: set[str] = field(default_factory=set)
    assigned: set[str] = field(default_factory=set)
    fitted: set[str] = field(default_factory=set)


def later_rounds(state: State, loop: ast.For | ast.AsyncFor) -> Sequence[ast.stmt]:
    """The body for the rounds after one that has just ended."""
    parts = [node for statement in loop.body for node in ast.walk(statement)]
    values = {node.id: state.scope.get(node.id) for node in parts if isinstance(node, ast.Name)}
    held = {name: list(leaves(value)) for name, value in values.items()}
    # The project's own functions may use any variable.
    is_plain = all(isinstance(leaf, (*SCALARS, Unknown, Model)) for own in held.values() for leaf in own)
    if not is_plain or any(isinstance(node, _IRREGULAR) for node in parts):
        return loop.body
    statements = list(_statements(state, loop.body, values))
    varying = {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)} | _carried(statements)
    kept: set[ast.stmt] = set()
    while True:
        objects = {id(leaf) for name in varying for leaf in held.get(name, ()) if not _is_value(leaf)}
        objects |= {id(value) for name in varying if not _is_value(value := values.get(name))}
        varying |= {name for name, own in held.items() if not objects.isdisjoint(map(id, [values[name], *own]))}
        before = len(kept)
        for at, own in enumerate(statements):
            if own.node not in kept and not (own.may_be_skipped and varying.isdisjoint(own.read | own.assigned)):
                kept.add(own.node)
                varying |= own.assigned | {name for name in own.exposed if not _is_value(values[name])}
                varying |= own.read & {name for later in statements[at:] for name in later.assigned | later.fitted}
        if len(kept) == before:
            break
    # An inner loop over other items each time may reach statements that it has not run yet.
    is_regular = all(varying.isdisjoint(own.read) for own in statements if isinstance(own.node, ast.For))
    return _only(loop.body, kept) if is_regular else loop.body


def _is_value(value: Value) -> bool:
    """Whether it cannot change."""
    if isinstance(value, tuple):
        return all(map(_is_value, value))
    return isinstance(value, (*SCALARS, Unknown)) or (isinstance(value, Model) and value.result_kind == "value")


def _is_result(value: Value) -> bool:
    return value is not None and (_is_value(value) or (isinstance(value, Model) and bool(value.result_kind)))


def _statements(state: State, body: Sequence[ast.stmt], values: dict[str, Value]) -> Iterator[_Uses]:
    for node in body:
        is_loop = isinstance(node, ast.For) and not node.orelse
        uses = _Uses(node, may_be_skipped=_may_be_skipped(node))
        for part in (node.target, node.iter) if isinstance(node, ast.For) and is_loop else (node,):
            _note(state, part, uses, is_exposed=True)
        uses.exposed = set() if is_loop else uses.exposed
        uses.read |= {name for name in uses.settings if not isinstance(values[name], SCALARS)}
        uses.may_be_skipped &= all(_is_result(values[name]) for name in uses.assigned | uses.fitted)
        yield uses
        if isinstance(node, ast.For) and is_loop:
            yield from _statements(state, node.body, values)


def _may_be_skipped(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        targets = (part for target in node.targets for part in ast.walk(target))
        return not any(isinstance(part, ast.Attribute | ast.Subscript) for part in targets)
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(call, ast.Call) and last_name(call.func) in ("fit", "print")


def _note(state: State, node: ast.AST, uses: _Uses, *, is_exposed: bool, is_setting: bool = False) -> None:
    if isinstance(node, ast.Name):
        if isinstance(node.ctx, ast.Store):
            uses.assigned.add(node.id)
        else:
            (uses.settings if is_setting else uses.read).add(node.id)
        uses.exposed.update([node.id] if is_exposed else ())
    elif isinstance(node, ast.Call):
        name, libraries = last_name(node.func), state.libraries
        uses.may_be_skipped &= name not in _CONSUMING and all(own.arg != "inplace" for own in node.keywords)
        if isinstance(node.func, ast.Attribute) and "fit" in name:
            uses.fitted |= {own.id for own in [node.func.value] if isinstance(own, ast.Name)}
        is_exposed = not (name == "print" or libraries.is_measure(name))
        _note(state, node.func, uses, is_exposed=is_exposed)
        for keyword, value in (*(("", own) for own in node.args), *((own.arg, own.value) for own in node.keywords)):
            is_setting = libraries.is_setting(name) or libraries.is_setting(keyword or "")
            _note(state, value, uses, is_exposed=is_exposed, is_setting=is_setting)
    else:
        is_exposed &= not isinstance(node, ast.BinOp | ast.Compare)
        for child in ast.iter_child_nodes(node):
            _note(state, child, uses, is_exposed=is_exposed, is_setting=is_setting and isinstance(node, _ARITHMETIC))


def _carried(statements: Sequence[_Uses]) -> set[str]:
    """The variables that a round may read as the one before it has left them."""
    carried, assigned = set[str](), set[str]()
    for at, own in enumerate(statements):
        changed = own.assigned.union(*(later.assigned | later.fitted for later in statements[at + 1 :]))
        carried |= ((own.read | own.settings) - assigned) & changed
        assigned |= own.assigned | own.fitted
    return carried


def _only(body: Sequence[ast.stmt], kept: set[ast.stmt]) -> list[ast.stmt]:
    statements = []
    for node in (node for node in body if node in kept):
        statements.append(own := copy(node) if isinstance(node, ast.For) and not node.orelse else node)
        if isinstance(own, ast.For) and own is not node:
            own.body = _only(own.body, kept)
    return statements
