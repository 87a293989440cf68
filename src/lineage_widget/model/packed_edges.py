"""Column edges as bytes, and the look-up by column that decodes only the edges which a trace follows."""

from collections.abc import Sequence

from msgspec import Raw, Struct, msgpack

from lineage_widget.model.deferred import Deferred
from lineage_widget.model.groups import Index
from lineage_widget.model.records import STAR, BoundStep, ColumnEdge

_decode_all = msgpack.Decoder(tuple[ColumnEdge, ...]).decode
_decode_one = msgpack.Decoder(ColumnEdge).decode
_split = msgpack.Decoder(tuple[Raw, ...]).decode
#: A trace asks for few of a node's columns and a picture for all. After this many, all are decoded at once.
_FEW_COLUMNS = 3
_ByColumn = dict[str, list[ColumnEdge]]


def _searchable(name: str) -> str:
    return name.replace("\0", "?").replace("\1", "?")


class Packed(Struct, frozen=True, array_like=True, gc=False):
    data: bytes
    #: Each edge's source, source column and target column in lower case, set apart by \1. Each edge stands between \0s.
    index: str
    sources: tuple[str, ...]

    @classmethod
    def of(cls, edges: Sequence[ColumnEdge]) -> "Packed":
        index = "".join([f"\0{edge.source}\1{edge.source_column}\1{edge.target_column}" for edge in edges]) + "\0"
        if index.count("\0") + index.count("\1") != 3 * len(edges) + 1:  # A name holds a separator.
            names = (map(_searchable, (edge.source, edge.source_column, edge.target_column)) for edge in edges)
            index = "".join("\0" + "\1".join(own) for own in names) + "\0"
        return cls(msgpack.encode(edges), index.lower(), tuple({edge.source: None for edge in edges}))


class PackedEdges(Deferred[ColumnEdge]):
    """Reads as a tuple of column edges. Only `ColumnEdgeIndex` looks at how they are stored."""

    __slots__ = ("_packed", "has_star", "sources")

    def __init__(self, packed: Packed) -> None:
        super().__init__(packed.data, packed.index.count("\0") - 1, _decode_all)
        self._packed = packed
        self.sources = packed.sources
        self.has_star = STAR in packed.index

    def of_column(self, node: str, key: str, into: bool) -> Sequence[ColumnEdge]:
        """At least the edges into or from a node's lower-cased column."""
        index, key = self._packed.index, _searchable(key)
        text = f"\1{key}\0" if into else f"\0{_searchable(node).lower()}\1{key}\1"
        if (start := index.find(text)) < 0:
            return ()
        encoded, found = _split(self._packed.data), []
        while start >= 0:
            found.append(_decode_one(encoded[index.count("\0", 0, start + 1) - 1]))
            start = index.find(text, start + 1)
        return found


class ColumnEdgeIndex:
    """The column edges that lead `into` each node, or else out of it, whether or not their steps hold them packed."""

    def __init__(self, steps_by_node: Index[str, BoundStep], *, into: bool) -> None:
        self._steps = steps_by_node
        self.into = into
        self._complete: dict[str, _ByColumn] = {}
        self._partial: dict[str, _ByColumn] = {}

    def find(self, node: str, key: str) -> _ByColumn:
        """The node's edges by lower-cased column: at least those of the column `key`, and those of `*`."""
        if node in self._complete:
            return self._complete[node]
        asked, into = self._partial.get(node, {}), self.into
        if key in asked:
            return asked
        is_few = len(asked) < _FEW_COLUMNS and key != STAR
        found: _ByColumn = {}
        is_complete = True
        for bound in self._steps(node):
            edges = bound.edges
            if type(edges) is PackedEdges:
                if not into and node not in edges.sources:
                    continue
                if is_few and not edges.has_star:
                    edges, is_complete = edges.of_column(node, key, into), False
            for edge in edges:
                if (edge.target if into else edge.source) == node:
                    found.setdefault((edge.target_column if into else edge.source_column).lower(), []).append(edge)
        if is_complete:
            self._complete[node] = found
        else:
            self._partial[node] = {**asked, key: found.get(key, []), STAR: found.get(STAR, [])}
        return found
