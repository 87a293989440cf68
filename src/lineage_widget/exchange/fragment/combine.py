"""How fragments meet each other. Their producers name each other's nodes, and repeat each other's warnings."""

from collections.abc import Mapping

from msgspec.structs import replace

from lineage_widget.exchange.fragment.records import WARNING_CODE
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.records import LAYERS, Layer
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Declaration, Unit

_LAYERS: dict[str, Layer] = {layer: layer for layer in LAYERS}


def combine(units: Units) -> list[Unit]:
    pairs = zip(units, units.origins, strict=True)
    return [_prepare(unit, origin.aliases) if unit.source.format == "fragment" else unit for unit, origin in pairs]


def _prepare(unit: Unit, aliases: Mapping[str, str]) -> Unit:
    ends = dict.fromkeys([*aliases.values(), *(name.id for name in unit.names("linked"))])  # An alias renames an end.
    # Another tool's warning is only a text, so that text is its subject.
    warnings = (replace(own, subject=own.message) if own.code == WARNING_CODE else own for own in unit.warnings)
    return replace(
        unit,
        warnings=tuple(warnings),
        has_final_ids=True,
        placeholders=tuple(_placeholder(node) for node in ends if is_table(node)),
        relayed_codes=(WARNING_CODE,),
    )


def _placeholder(node: str) -> Declaration:
    """What an id says by the producers' convention: `silver.dbo.x`, `model.X` or `nb.gold.X`."""
    first, _, rest = node.partition(".")
    second, _, name = rest.partition(".")
    if first == "model" and rest:
        return Declaration(Name(node), "model-object", rest, layer="model", declares=False)
    if first == "nb" and name:
        return Declaration(Name(node), "notebook", name, layer=_LAYERS.get(second), declares=False)
    return Declaration(Name(node), layer=_LAYERS.get(first) if rest else None, declares=False)
