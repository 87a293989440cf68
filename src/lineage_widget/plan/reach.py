"""Which operators an operator rests on."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from lineage_widget.plan.expressions import Expr, Item
from lineage_widget.plan.operators import (
    Alias,
    Align,
    Empty,
    Filter,
    Fixpoint,
    Join,
    Opaque,
    Operator,
    Project,
    RecursiveRef,
    Scan,
    Union,
)
from lineage_widget.plan.selectors import Mapped, NamedIn, NotNamedIn, Replacing, Star


def _referenced_operators(exprs: Iterable[Expr | None]) -> list[int]:
    return [ref.op for expr in exprs if expr for ref in expr.refs if ref.op is not None]


def _project_inputs(op: Project) -> tuple[list[int], list[int]]:
    rows, names = [*op.outer] if op.input is None else [op.input, *op.outer], []
    for item in op.items:
        if type(item) is Item:
            for ref in item.expr.refs:
                if ref.op is not None:
                    rows.append(ref.op)
        elif isinstance(item, Star):
            rows += [] if item.op is None else [item.op]
            for selector in item.selectors:
                if isinstance(selector, Replacing):
                    rows += _referenced_operators(one.expr for one in selector.items)
                elif isinstance(selector, Mapped):
                    rows += _referenced_operators([selector.beside])
                elif isinstance(selector, NamedIn | NotNamedIn):
                    names.append(selector.op)
    if op.rest or op.conditions:
        rows += _referenced_operators([op.rest, *(condition.expr for condition in op.conditions)])
    return rows, names


def _inputs(op: Operator) -> tuple[list[int], list[int]]:
    """The operators whose rows it uses, and those of which it needs only the column names."""
    match op:
        case Project():
            return _project_inputs(op)
        case Alias() | Fixpoint():
            return [op.input], []
        case Scan():
            return [] if op.otherwise is None else [op.otherwise], []
        case Join():
            return [op.left, op.right, *op.outer, *_referenced_operators([op.on])], []
        case Filter():
            return [op.input, *op.outer, *_referenced_operators(condition.expr for condition in op.conditions)], []
        case Union() | Opaque():
            return list(op.inputs), []
        case Align():
            return [op.input], [] if op.into is None else [op.into]
        case RecursiveRef():
            return [op.seed], []
        case Empty():
            return ([op.input], []) if op.is_read else ([], [op.input])


class Reach:
    """Walks a plan from any operator down to its scans. Answers are in plan order."""

    def __init__(self, plan: Sequence[Operator]) -> None:
        self._inputs = list(map(_inputs, plan))
        self._has_shapes = any(map(itemgetter(1), self._inputs))
        self._latest: tuple[list[int], list[int]] = [], []

    def used(self, roots: Iterable[int]) -> list[int]:
        """The operators whose rows reach the roots."""
        return self._walk(roots, shapes=False)

    def needed(self, roots: Iterable[int]) -> list[int]:
        """The operators that must be bound for the roots to be."""
        return self._walk(roots, shapes=True)

    def _walk(self, roots: Iterable[int], shapes: bool) -> list[int]:
        seen: set[int] = set()
        starts = list(roots)
        stack = starts[:]
        if starts == self._latest[0] and not self._has_shapes:  # Both walks are then the same.
            return self._latest[1]
        while stack:
            index = stack.pop()
            if index not in seen:
                seen.add(index)
                rows, names = self._inputs[index]
                stack += rows
                if shapes:
                    stack += names
        self._latest = starts, sorted(seen)
        return self._latest[1]
