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


def field_uses(part: Object, path: str, skip: str) -> Iterator[FieldUse]:
    """The fields in the order of the file. Raises `Unreadable` for a JSON text inside that is not valid."""
    pending: list[tuple[object, Mapping[str, str], str, bool]] = [(part, {}, "", False)]
    while pending:
        value, aliases, aggregation, decides = pending.pop()
        if isinstance(value, list):
            pending += [(item, aliases, aggregation, decides) for item in reversed(value)]
        if not isinstance(value, Object):
            continue
        if "From" in value:
            aliases = {**aliases, **{source.text("Name"): source.text("Entity") for source in value.parts("From")}}
        if "Expression" in value and (found := _field(value, aliases)):
            yield FieldUse(*found, aggregation, decides, SourceSpan(value.line, 0, path))
            continue
        for key, inner in reversed(value.items()):
            if key in _ECHOES or key == "Literal" or (value is part and key == skip):
                continue
            if key in _JSON_TEXTS and isinstance(inner, str) and inner.strip():
                inner = parse(inner, value.line)
            if not isinstance(inner, list | dict):
                continue
            if key in ("NativeMeasure", "NativeColumn") and (formula := value.part(key).text("Expression")):
                home, at = value.part(key, "Source", "SourceRef").text("Entity"), SourceSpan(value.line, 0, path)
                yield FieldUse(home, value.part(key).text("ProposedName") or key, "", "", decides, at, formula)
                continue
            number = value.part(key).text("Function") if key == "Aggregation" else ""
            own = key if key in ("Min", "Max", "Percentile") else _AGGREGATIONS.get(number, aggregation)
            pending.append((inner, aliases, own, decides or key in _ROW_KEYS))


def _field(value: Object, aliases: Mapping[str, str]) -> tuple[str, str, str] | None:
    owner, name, hierarchy = value.part("Expression"), value.text("Property"), ""
    if levels := owner.part("Hierarchy"):
        owner, name, hierarchy = levels.part("Expression"), value.text("Level"), levels.text("Hierarchy")
    if dates := owner.part("PropertyVariationSource"):  # The year or month of a date column.
        owner, name, hierarchy = dates.part("Expression"), dates.text("Property"), ""
    source = owner.part("SourceRef")
    table = source.text("Entity") or aliases.get(source.text("Source"))
    return (table, name, hierarchy) if table and name else None
