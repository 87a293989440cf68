"""Where does tagged data go, and how much of it shows there?

A path hides as much as its most concealing hop, and of several paths the most exposed counts: a hashed e-mail
address stays `masked` however often it is copied, but a column that can also hold the plain one is `raw`.
"""

import heapq
from functools import cache, partial
from itertools import chain, count

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CONCEALMENT, STAR, Exposure, NodeKind, is_disabled, real_columns
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.gaps import Traced
from lineage_widget.queries.indirect import WHOLE_READERS, table_level_outputs
from lineage_widget.queries.lookup import Target, closest, place_key
from lineage_widget.queries.trace import value_edges


class Exposed(Struct, frozen=True, gc=False):
    """A column that holds tagged data, or a whole node where we cannot tell which of its columns do."""

    node: str
    column: str | None
    kind: NodeKind
    #: The tagged `node.column` or node at the start of the most exposed path.
    origin: str
    exposure: Exposure
    depth: int
    parent: str | None
    ambiguous: bool


def tagged(graph: Graph, tag: str) -> Traced[Exposed]:
    """The tagged places, at depth 0, and all that their values reach. A tag on a node covers all its columns."""
    waiting: list[tuple[int, bool, int, int, Exposed]] = []
    order = count()

    def offer(row: Exposed) -> None:
        if row.depth and is_disabled(graph.nodes[row.node]):
            row = replace(row, ambiguous=True)
        heapq.heappush(waiting, (CONCEALMENT[row.exposure], row.ambiguous, row.depth, next(order), row))

    for origin in _origins(graph, tag):
        offer(Exposed(*origin, graph.nodes[origin.node].kind, str(origin), "raw", 0, None, False))
    found: dict[tuple[str, str], Exposed] = {}
    table_level = cache(partial(table_level_outputs, graph))
    while waiting:
        row = heapq.heappop(waiting)[-1]
        if found.setdefault(place_key(row.node, row.column), row) is not row:
            continue
        here = str(Target(row.node, row.column))
        guessed = row.ambiguous or (row.depth > 0 and row.column in (None, STAR))
        for edge in value_edges(graph, row.node, row.column or STAR, "downstream"):
            exposure = max(row.exposure, edge.exposure, key=CONCEALMENT.__getitem__)
            kind, ambiguous = graph.nodes[edge.target].kind, guessed or edge.ambiguous
            offer(Exposed(edge.target, edge.target_column, kind, row.origin, exposure, row.depth + 1, here, ambiguous))
        for link in table_level(row.node):
            kind = graph.nodes[link.target].kind
            ambiguous = row.ambiguous or kind not in WHOLE_READERS
            offer(Exposed(link.target, None, kind, row.origin, row.exposure, row.depth + 1, here, ambiguous))
    rows = sorted(found.values(), key=lambda row: (row.depth, row.node, row.column or ""))
    return Traced(
        Exposed, rows, (), graph, gaps_at(graph, (Target(row.node, row.column) for row in rows), "downstream")
    )


def _origins(graph: Graph, tag: str) -> list[Target]:
    wanted = tag.strip().lower()
    found = []
    for node in graph.nodes.values():
        whole = wanted in map(str.lower, node.tags)
        columns = (c for c in real_columns(node) if whole or (c.tags and wanted in map(str.lower, c.tags)))
        found += [Target(node.id, column.name) for column in columns]
        found += [Target(node.id)] if whole else []
    # An empty answer to a misspelt `pii` would read as "no personal data anywhere".
    known = (name for node in graph.nodes.values() for name in chain(node.tags, *(c.tags for c in node.columns)))
    if not found and (alike := closest(wanted, known)) and wanted not in map(str.lower, alike):
        raise LineageError(f"Nothing is tagged '{tag}'. Closest: {', '.join(alike)}.")
    return found
