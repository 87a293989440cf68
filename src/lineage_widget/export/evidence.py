"""Take out of a graph all that may quote SQL or a formula, or name a CTE."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from lineage_widget.export.omissions import with_omissions
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CUT_PROPERTIES, BoundStep, Edge, Node, cited

#: Any other property may hold SQL or a formula.
_PLAIN_PROPERTIES = frozenset({"status", "sourceColumn", "sourceDataType"}) | CUT_PROPERTIES
_NO_TEXT = "Warning {} ({}) was saved without its text, which may quote SQL."


def without_evidence(graph: Graph) -> Graph:
    def plain_properties(properties: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in properties.items() if key in _PLAIN_PROPERTIES}

    def location(edge: Edge) -> str:
        step = graph.step_of(edge)
        return cited(step) if step else edge.evidence if graph.is_manual(edge) else ""

    def bare_node(node: Node) -> Node:
        columns = tuple(replace(column, properties=plain_properties(column.properties)) for column in node.columns)
        return replace(node, properties=plain_properties(node.properties), columns=columns)

    def bare_step(bound: BoundStep) -> BoundStep:
        step = replace(bound.step, filters=(), clauses=())
        edges = tuple(replace(edge, expression=None, via=()) for edge in bound.edges)
        outputs = tuple(replace(output, expression=None) for output in bound.outputs)
        return with_omissions(bound.step, replace(bound, step=step, edges=edges, outputs=outputs))

    return Graph(
        map(bare_node, graph.nodes.values()),
        dict.fromkeys(replace(edge, evidence=location(edge)) for edge in graph.edges),
        map(bare_step, graph.blocks),
        (
            replace(warning, message=_NO_TEXT.format(number, warning.code), subject=None, traceback=None)
            for number, warning in enumerate(graph.warnings, 1)
        ),
        graph.sources,
    )
