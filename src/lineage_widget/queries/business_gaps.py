"""The columns that a term defines, what a block promises its users, and what a term, block or view still lacks."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Node

#: A review is stale if it comes less often than this, in days.
_LONGEST_CADENCE = 180
_DAYS = {"hour": 1, "day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 90, "year": 365}
_CADENCES = {
    "hourly": 1, "daily": 1, "weekly": 7, "biweekly": 14, "fortnightly": 14, "monthly": 30, "bimonthly": 60,
    "quarterly": 90, "semiannual": 180, "semiannually": 180, "halfyearly": 180, "annual": 365, "annually": 365,
    "yearly": 365,
}  # fmt: skip
_BLOCK_FIELDS = (
    ("grain", "It does not say what one row is. Add `grain`."),
    ("outputs", "It does not declare its columns. Add `outputs`."),
    ("tests", "It has no assertions. Add `tests`."),
)


class Gap(Struct, frozen=True):
    code: str
    severity: Literal["warning", "info"]
    node: str
    message: str


class Contract(Struct, frozen=True):
    block: str
    #: `dynamic` with both policies and bindings, `partial_dynamic` with either or with allowed filters.
    reusability: Literal["dynamic", "partial_dynamic", "static"]
    pattern: str | None
    grain: str | None
    entities: tuple[str, ...]
    outputs: tuple[str, ...]
    dimensions: tuple[str, ...]
    allowed_filters: tuple[str, ...]
    parameter_policy: dict[str, str]
    filter_bindings: dict[str, str]
    source_systems: tuple[str, ...]
    replacement_for: tuple[str, ...]


def contract(block: Node) -> Contract:
    policies = _pairs(block, "parameterPolicy", "name", "policy")
    bindings = _pairs(block, "filterBindings", "filter", "binding")
    filters = property_texts(block, "allowedFilters")
    return Contract(
        block.id,
        "dynamic" if policies and bindings else "partial_dynamic" if policies or bindings or filters else "static",
        ", ".join(property_texts(block, "pattern")) or None,
        ", ".join(property_texts(block, "grain")) or None,
        property_texts(block, "entities"),
        property_texts(block, "outputs"),
        property_texts(block, "dimensions"),
        filters,
        policies,
        bindings,
        property_texts(block, "sourceSystems"),
        property_texts(block, "replacementFor"),
    )


def own_gaps(graph: Graph, node_id: str) -> list[Gap]:
    """The gaps that show in a term, block, view, dashboard or app and its own edges."""
    node = graph.nodes[node_id]
    if not node.declared and node.kind in ("term", "block", "business_view"):
        return [Gap("missing_definition", "warning", node.id, "It is referred to, but no input declares it.")]
    gaps = [Gap(code, "warning", node.id, message) for code, message in _shortcomings(graph, node)]
    if node.kind == "block" and contract(node).reusability == "static":
        message = "Its filters are fixed. Add `allowedFilters`, `parameterPolicy` or `filterBindings`."
        gaps.append(Gap("missing_reusable_filters", "info", node.id, message))
    return gaps


def property_texts(node: Node, key: str) -> tuple[str, ...]:
    """A property that holds one text or several."""
    value = node.properties.get(key)
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(str(item.get("name", item) if isinstance(item, dict) else item) for item in items if item)


def _pairs(node: Node, key: str, name: str, value: str) -> dict[str, str]:
    """Sources write a mapping, and the manifest a list of objects."""
    found = node.properties.get(key)
    if isinstance(found, dict):
        return {str(entry_key): str(other) for entry_key, other in found.items()}
    entries = found if isinstance(found, list | tuple) else ()
    return {str(entry.get(name)): str(entry.get(value)) for entry in entries if isinstance(entry, dict)}


def _shortcomings(graph: Graph, node: Node) -> Iterator[tuple[str, str]]:
    incoming = {edge.kind for edge in graph.edges_into(node.id)}
    is_artifact = node.kind in ("block", "business_view")
    if node.kind == "term" and not any(edge.kind == "defines" for edge in graph.edges_from(node.id)):
        yield "missing_definition", "The term is unused: it defines no block, view or table."
    if node.kind == "business_view" and "composes" not in incoming:
        yield "missing_composition", "The view includes no block and no other view."
    if not node.owner and not node.properties.get("businessOwner"):
        yield "missing_owner", "Nobody owns it."
    if is_artifact and "defines" not in incoming:
        yield "missing_terms", "No term says what it means. Add `terms`."
    if node.kind == "block":
        yield from ((f"missing_{key}", message) for key, message in _BLOCK_FIELDS if not node.properties.get(key))
    cadence = node.properties.get("reviewCadence")
    if not cadence and is_artifact:
        yield "stale_review", "No review is planned. Add `reviewCadence`."
    elif cadence and (days := _days(str(cadence))) is None:
        yield "stale_review", f"The review cadence '{cadence}' is unclear. Write `monthly` or `90 days`."
    elif cadence and days and days > _LONGEST_CADENCE:
        yield "stale_review", f"The review cadence '{cadence}' is over {_LONGEST_CADENCE} days."


def _days(cadence: str) -> int | None:
    text = re.sub(r"[\s_-]", "", cadence.lower())
    found = re.fullmatch(r"(?:every)?(\d{0,6})([a-z]+?)s?", text)
    unit = next((days for name, days in _DAYS.items() if found and found[2] in (name, name[0])), None)
    return _CADENCES.get(text) or (int(found[1] or 1) * unit if found and unit else None)


def defined_columns(graph: Graph, term: str, node: str) -> list[str]:
    """The node's columns that the term defines. None are listed where it defines the whole node."""
    return [column.name for column in graph.nodes[node].columns if term in column.properties.get("terms", ())]
