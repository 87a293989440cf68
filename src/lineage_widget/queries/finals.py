"""Where data ends up: reports, charts, ML models, and the tables that nothing reads."""

from typing import Final

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CODE_KINDS, NodeKind
from lineage_widget.queries.cuts import node_cut

#: What each rank is called, in the order in which people ask about them.
FINAL_NOUNS: Final = ("report", "chart", "ML model", "final table")
NOT_FINAL: Final = len(FINAL_NOUNS)
_RANKS: Final[dict[NodeKind, int]] = {"dashboard": 0, "app": 0, "chart": 1, "ml-model": 2}
#: These read data, and keep nothing that others could use.
PASSING_KINDS: Final = CODE_KINDS | {"query", "frame"}


def final_rank(graph: Graph, node: str) -> int:
    """A position in `FINAL_NOUNS`, or `NOT_FINAL`."""
    if (kind := graph.nodes[node].kind) in _RANKS:
        return _RANKS[kind]
    is_read = any(edge.target != node and not graph.is_relationship(edge) for edge in graph.edges_from(node))
    return NOT_FINAL if is_read or kind in PASSING_KINDS or node_cut(graph, node)[1] else NOT_FINAL - 1
