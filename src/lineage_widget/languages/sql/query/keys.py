"""Mark the columns that a predicate equates: those of each `=`, IN and EXISTS that stands under no NOT."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace
from sqlglot import exp

from lineage_widget.plan.expressions import Key, Ref, equality_number

PREDICATES = (exp.And, exp.Or, exp.Paren, exp.EQ, exp.NullSafeEQ, exp.In, exp.Exists)
#: These hand a value on as it is, as far as a key goes.
_AROUND = (exp.Paren, exp.Cast, exp.Collate, exp.Any)


def with_keys(root: exp.Expr, refs: Sequence[Ref], subqueries: Mapping[int, int]) -> list[Ref]:
    """`refs` have their offsets in the source, and `subqueries` the operator of each subquery by its `id`."""
    marked = list(refs)
    starts = {ref.start: at for at, ref in enumerate(refs) if ref.end}
    ops = {ref.op: at for at, ref in enumerate(refs) if ref.op is not None}

    def used(side: exp.Expr) -> list[int]:
        nodes = (side,) if isinstance(side, exp.Column) else side.walk(prune=lambda node: id(node) in subqueries)
        found = (
            starts.get(node.parts[0].meta.get("start", -1))
            if isinstance(node, exp.Column)
            else ops.get(subqueries.get(id(node), -1))
            for node in nodes
        )
        return [at for at in found if at is not None]

    for left, right, position in _equalities(root):
        own, others = used(left), [] if right is None else used(right)
        if right is None:
            for at in own:
                marked[at] = replace(refs[at], key=Key(0))
        elif own and others:
            number = equality_number(refs[at] for at in (others if position else own + others))
            for side, places, key in ((left, own, Key(number, position=position)), (right, others, Key(-number))):
                for at in places:
                    marked[at] = replace(refs[at], key=replace(key, is_plain=_is_plain(side)))
    return marked


def _equalities(root: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr | None, int]]:
    """Both sides, and for a row that is compared with a subquery, the position in it. An EXISTS has one side."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.And | exp.Or | exp.Paren):
            pending += node.iter_expressions()
        elif isinstance(node, exp.Exists):
            yield node, None, 0
        elif isinstance(node, exp.EQ | exp.NullSafeEQ | exp.In) and not node.args.get("negate"):
            for other in filter(None, (node.args.get("query"), node.args.get("expression"), *node.expressions)):
                if not isinstance(node.this, exp.Tuple):
                    yield node.this, other, 0
                elif isinstance(other, exp.Tuple):
                    yield from ((*pair, 0) for pair in zip(node.this.expressions, other.expressions, strict=False))
                else:
                    yield from ((item, other, at) for at, item in enumerate(node.this.expressions, 1))


def _is_plain(side: exp.Expr) -> bool:
    while isinstance(side, _AROUND):
        side = side.this
    return isinstance(side, exp.Column | exp.Query)
