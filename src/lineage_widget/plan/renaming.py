"""Change the names in a Unit that is being built, as a platform does once it knows where the code runs."""

from collections.abc import Callable

from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Mark, UnitBuilder

_START = Mark(0, 0, 0)


def map_names(unit: UnitBuilder, change: Callable[[Name], Name], first_op: int = 0, since: Mark = _START) -> None:
    """Put the names in a Unit, or in its latest part, through a function. A path may turn out to be a table."""
    plan, writes = unit.plan[first_op:], unit.writes[since.writes :]
    unit.plan[first_op:] = [replace(op, table=change(op.table)) if isinstance(op, Scan) else op for op in plan]
    unit.writes[since.writes :] = [
        replace(write, target=change(write.target)) if write.target else write for write in writes
    ]
    if since is _START:
        unit.links[:] = [replace(link, source=change(link.source), target=change(link.target)) for link in unit.links]
    declarations = []
    for declaration in unit.declarations[since.declarations :]:
        name = change(declaration.name)
        if declaration.kind != "file" or name.id.startswith("file:"):
            same_as = tuple(node for other in declaration.same_as if (node := change(Name(other)).id) != name.id)
            declarations.append(replace(declaration, name=name, same_as=same_as))
    unit.declarations[since.declarations :] = declarations
