"""The columns that a Plan itself shows its tables to have: by `o.total`, or by `total` where `o` stands alone."""

from collections.abc import Iterator

from lineage_widget.model.names import Name
from lineage_widget.plan import operators as ops
from lineage_widget.plan.expressions import Expr, Item
from lineage_widget.plan.selectors import Star

#: A member of FROM: the last part of its qualifier, and its table if it is one, taken whole.
_Member = tuple[str, Name | None]


def shown_columns(plan: ops.Plan) -> set[tuple[Name, str]]:
    """Each table with a lower-cased column."""
    shown: set[tuple[Name, str]] = set()
    members: list[list[_Member]] = []
    for op in plan:
        members.append(_members(op, members))
        if isinstance(op, ops.Align) and op.into is not None and isinstance(scan := plan[op.into], ops.Scan):
            shown.update((scan.table, column.lower()) for column in op.columns)
        elif isinstance(op, ops.Join):
            shown.update(_named([*members[op.left], *members[op.right]], op, [op.on] if op.on else []))
        elif isinstance(op, ops.Filter | ops.Project) and op.input is not None:
            items = [item for item in op.items if isinstance(item, Item)] if isinstance(op, ops.Project) else []
            shown.update(
                _named(members[op.input], op, [*(item.expr for item in items), *(own.expr for own in op.conditions)])
            )
    return shown


def _members(op: ops.Operator, members: list[list[_Member]]) -> list[_Member]:
    match op:
        case ops.Scan() if op.otherwise is None:
            return [(op.table.id.rpartition(".")[2].lower(), op.table)]
        case ops.Alias() if len(members[op.input]) == 1 and not op.columns:
            return [("".join(op.name[-1:]).lower(), members[op.input][0][1])]
        case ops.Project() if op.input is not None and op.items == (Star(),) and len(members[op.input]) == 1:
            return [("", members[op.input][0][1])]
        case ops.Filter():
            return members[op.input]
        case ops.Join() if len(members[op.left]) + len(members[op.right]) < 100:
            return [*members[op.left], *members[op.right]]
    return [("", None)]


def _named(
    members: list[_Member], op: ops.Join | ops.Filter | ops.Project, exprs: list[Expr]
) -> Iterator[tuple[Name, str]]:
    """A bare name may also be an outer query's column, or that of a select item."""
    items = [item for item in op.items if isinstance(item, Item)] if isinstance(op, ops.Project) else []
    computed = {item.name.lower() for item in items if all(ref.parts[-1:] != (item.name,) for ref in item.expr.refs)}
    for ref in (ref for expr in exprs for ref in expr.refs if ref.op is None and ref.parts and not ref.optional):
        *qualifier, column = map(str.lower, ref.parts)
        tables = [table for name, table in members if qualifier in ([], [name])]
        if len(tables) == 1 and tables[0] and (qualifier or not (op.outer or column in computed)):
            yield tables[0], column
