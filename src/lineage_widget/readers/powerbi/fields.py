"""The fields of a semantic model that a part of a report uses. Both formats spell a field alike."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lineage_widget.inputs.json_documents import Object, parse
from lineage_widget.model.spans import SourceSpan

_AGGREGATIONS = {
    "0": "Sum", "1": "Average", "2": "Count (Distinct)", "3": "Min", "4": "Max", "5": "Count", "6": "Median",
    "7": "Standard deviation", "8": "Variance",
}  # fmt: skip
#: Fields under these keys decide which rows show, or their order.
_ROW_KEYS = frozenset({"filters", "filter", "filterConfig", "sortDefinition", "OrderBy", "Where", "pageBinding"})
#: These only repeat fields of the query, and outlive them when the query changes.
_ECHOES = frozenset({"selector", "expansionStates", "bookmarks", "dataTransforms", "cachedFilterDisplayItems"})
_OWN_FORMULAS = ("NativeMeasure", "NativeColumn", "NativeVisualCalculation")
_JSON_TEXTS = ("config", "filters", "parameters")


class FieldUse(NamedTuple):
    table: str
    #: A column or measure, or else a level of `hierarchy`.
    name: str
    hierarchy: str
    #: One of `_AGGREGATIONS`, `Percentile`, or nothing.
    aggregation: str
    decides_rows: bool
    at: SourceSpan
    #: The DAX of a measure or column that the visual itself defines.
    formula: str = ""
    #: What the visual's own calculations call it.
    label: str = ""


def field_uses(part: Object, path: str, skip: str) -> Iterator[FieldUse]:
    """The fields in the order of the file. Raises `Unreadable` for a JSON text inside that is not valid."""
    pending: list[tuple[object, Mapping[str, str], str, bool, str]] = [(part, {}, "", False, "")]
    while pending:
        value, aliases, aggregation, decides, label = pending.pop()
        if isinstance(value, list):
            pending += [(item, aliases, aggregation, decides, label) for item in reversed(value)]
        if not isinstance(value, Object):
            continue
        label = value.text("nativeQueryRef") or value.text("NativeReferenceName") or label
        if "From" in value:
            aliases = {**aliases, **{source.text("Name"): source.text("Entity") for source in value.parts("From")}}
        if "Expression" in value and (found := _field(value, aliases)):
            yield FieldUse(*found, aggregation, decides, SourceSpan(value.line, 0, path), label=label)
            continue
        for key, inner in reversed(value.items()):
            if key in _ECHOES or key == "Literal" or (value is part and key == skip):
                continue
            if key in _JSON_TEXTS and isinstance(inner, str) and inner.strip():
                inner = parse(inner, value.line)
            if not isinstance(inner, list | dict):
                continue
            if key in _OWN_FORMULAS and (formula := value.part(key).text("Expression")):
                home, at = value.part(key, "Source", "SourceRef").text("Entity"), SourceSpan(value.line, 0, path)
                name = value.part(key).text("ProposedName") or value.part(key).text("Name") or key
                yield FieldUse(home, name, "", "", decides, at, formula, label)
                continue
            number = value.part(key).text("Function") if key == "Aggregation" else ""
            own = key if key in ("Min", "Max", "Percentile") else _AGGREGATIONS.get(number, aggregation)
            pending.append((inner, aliases, own, decides or key in _ROW_KEYS, label))


def _field(value: Object, aliases: Mapping[str, str]) -> tuple[str, str, str] | None:
    owner, name, hierarchy = value.part("Expression"), value.text("Property"), ""
    if levels := owner.part("Hierarchy"):
        owner, name, hierarchy = levels.part("Expression"), value.text("Level"), levels.text("Hierarchy")
    if dates := owner.part("PropertyVariationSource"):  # The year or month of a date column.
        owner, name, hierarchy = dates.part("Expression"), dates.text("Property"), ""
    source = owner.part("SourceRef")
    table = source.text("Entity") or aliases.get(source.text("Source"))
    return (table, name, hierarchy) if table and name else None
