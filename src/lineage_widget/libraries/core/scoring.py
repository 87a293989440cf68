"""The columns that a saved pipeline takes of the rows that it scores. Only the file that fits it shows them.

That file lists them on the model. A file that loads the model marks what it scores, and `combine` narrows that.
"""

from msgspec.structs import replace

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.ml import INPUTS
from lineage_widget.plan.combine import Units
from lineage_widget.plan.expressions import Expr, copies
from lineage_widget.plan.identity import Identities
from lineage_widget.plan.operators import Operator, Project, Scan
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Unit


def scored_by(rows: int, model_scan: int, doubt: Expr | None = None) -> Operator:
    """All columns, with the model in scope. `doubt` is the gap that stays if no input fits the model."""
    return Project(rows, (Star().mapped("copy", doubt),), outer=(model_scan,))


def combine(units: Units) -> list[Unit]:
    identities = Identities(units)
    nodes = ((index, node) for index, unit in enumerate(units) for node in unit.declarations if node.kind == "ml-model")
    models = group_by_key((identities.key(index, node.name), node) for index, node in nodes if node.declares)
    taken = {
        key: list(dict.fromkeys(name for node in versions for name in node.properties[INPUTS]))
        for key, versions in models.items()
        if all(INPUTS in node.properties for node in versions)
    }

    def narrowed(index: int, unit: Unit) -> Unit:
        if not any(node.kind == "ml-model" and not node.declares for node in unit.declarations):
            return unit
        plan, changes = unit.operators(), dict[int, Operator]()
        for position, op in enumerate(plan):
            scan = plan[op.outer[0]] if isinstance(op, Project) and op.outer else None
            if isinstance(scan, Scan) and (names := taken.get(identities.key(index, scan.table))):
                changes[position] = replace(op, items=copies(names), outer=())
        return unit.rewrite(changes, dict(enumerate(unit.writes)))

    return [narrowed(index, unit) for index, unit in enumerate(units)]
