"""The two ways in which a place is linked: as another name of a node, or by a step."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lineage_widget.model.names import Name, is_table
from lineage_widget.model.records import NodeKind
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.outline import Outline
from lineage_widget.plan.unit import Declaration, Unit, Write


def with_identity(unit: Unit, kept: Name, others: Iterable[str]) -> Unit:
    kind: NodeKind = "table" if is_table(kept.id) else "file"
    identity = Declaration(kept, kind, declares=False, same_as=tuple(others))
    return replace(unit, declarations=(*unit.declarations, identity))


def with_steps(unit: Unit, steps: Sequence[tuple[Name, Write]]) -> Unit:
    """With more writes, each of which takes all of one source."""
    plan = unit.operators()
    writes = (*unit.writes, *(replace(write, op=op, idle=()) for op, (_, write) in enumerate(steps, len(plan))))
    return replace(unit, plan=Outline.of((*plan, *(Scan(source) for source, _ in steps)), writes), writes=writes)
