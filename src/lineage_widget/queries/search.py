"""Find nodes and columns by a piece of their name, best match first."""

import re
from typing import Literal, get_args

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import Layer, Node, NodeKind, real_columns
from lineage_widget.queries.lookup import per_graph
from lineage_widget.queries.rows import Rows

MatchKind = Literal["exact", "prefix", "word", "part", "words", "description"]
_RANK = {how: rank for rank, how in enumerate(get_args(MatchKind))}


class Match(Struct, frozen=True, gc=False):
    """A node, or a column of it, and how well it fits the text."""

    node: str
    column: str | None
    name: str
    kind: NodeKind
    layer: Layer
    match: MatchKind


class Carrier(Struct, frozen=True, gc=False):
    """A node that has a column of some name."""

    node: str
    column: str
    type: str | None
    primary_key: bool
    kind: NodeKind
    layer: Layer
    #: What a fragment says that the column was called in its source.
    source_column: str | None


def search(graph: Graph, text: str) -> Rows[Match]:
    """Whole names first, then starts of names, starts of words and other parts; a node before a column."""
    wanted = text.strip().lower()
    if not wanted:
        return Rows(Match)
    words = wanted.split()
    word_start = re.compile(r"(?<![^\W_])" + re.escape(wanted))

    def fit(name: str) -> MatchKind | None:
        if wanted in name:
            if name.startswith(wanted):
                return "exact" if name == wanted else "prefix"
            return "word" if word_start.search(name) else "part"
        return "words" if len(words) > 1 and all(word in name for word in words) else None

    matches = []
    for node_id, name, description, node in _node_texts(graph):
        if words[0] in node_id or words[0] in name or wanted in description:
            how = "exact" if f".{node_id}".endswith(f".{wanted}") else fit(name)
            if how is None and (how := fit(node_id)) == "prefix":
                how = "word"
            if how := how or ("description" if wanted in description else None):
                matches.append(Match(node.id, None, node.name, node.kind, node.layer, how))
    table, dot, tail = wanted.rpartition(".")
    for spelt, holders in _holders(graph).items():
        name = spelt.lower()
        if how := fit(name) if words[0] in name else None:
            found = holders
        elif dot and table and name.startswith(tail):
            how = "exact" if name == tail else "prefix"
            found = [node for node in holders if node.id.lower().endswith(table) or node.name.lower() == table]
        else:
            continue
        matches += [Match(node.id, spelt, spelt, node.kind, node.layer, how) for node in found]
    matches.sort(key=lambda match: (_RANK[match.match], match.column is not None, len(match.name), match.node))
    return Rows(Match, matches)


def find_column(graph: Graph, name: str) -> Rows[Carrier]:
    """Every node with a column of that name in any letter case, or with one that had the name in its source."""
    wanted = name.strip().lower()
    found = []
    for node in graph.nodes.values():
        for column in real_columns(node):
            original = column.properties.get("sourceColumn")
            original = original if isinstance(original, str) else None
            if column.name.lower() == wanted or (original and original.lower() == wanted):
                facts = column.name, column.type, column.primary_key, node.kind, node.layer
                found.append(Carrier(node.id, *facts, original))
    return Rows(Carrier, sorted(found, key=lambda carrier: carrier.node))


@per_graph
def _node_texts(graph: Graph) -> list[tuple[str, str, str, Node]]:
    nodes = graph.nodes.values()
    return [(node.id.lower(), node.name.lower(), (node.description or "").lower(), node) for node in nodes]


@per_graph
def _holders(graph: Graph) -> dict[str, list[Node]]:
    """The nodes under each spelling of a column's name. Far fewer names exist than columns."""
    return group_by_key((column.name, node) for node in graph.nodes.values() for column in real_columns(node))
