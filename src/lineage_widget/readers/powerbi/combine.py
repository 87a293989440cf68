"""A table of a semantic model is never where data starts, so one that no input defines is a gap."""

from collections.abc import Sequence

from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit

_FORMATS = ("report", "tmdl", "bim", "dataflow")
_REMEDY = "Load the semantic model too, with the whole workspace in one path."


def combine(units: Units) -> Sequence[Unit]:
    defined = {name.id.lower() for unit in units for name in unit.names("declared", "written", "stated_target")}
    return [_with_missing_models(unit, defined) if unit.source.format in _FORMATS else unit for unit in units]


def _with_missing_models(unit: Unit, defined: set[str]) -> Unit:
    read = dict.fromkeys(name.id for name in unit.names("read"))
    missing = (node for node in read if node.startswith("model:") and node.lower() not in defined)
    for model, nodes in group_by_key((node.removeprefix("model:").partition(".")[0], node) for node in missing).items():
        message = f"No input defines {nodes[0]}, so what feeds it is missing."
        extent = whole_nodes(nodes)
        unit = unit.add_warnings(
            Diagnostic("missing-item", message, unit.source.file, subject=model, remedy=_REMEDY, extent=extent)
        )
    return unit
