"""A step's column edges as bytes, with an index by which a trace decodes only those of one column."""

from collections.abc import Sequence

from msgspec import Raw, Struct, msgpack

from lineage_widget.model.deferred import Deferred
from lineage_widget.model.records import STAR, ColumnEdge

_decode_all = msgpack.Decoder(tuple[ColumnEdge, ...]).decode
_decode_one = msgpack.Decoder(ColumnEdge).decode
_split = msgpack.Decoder(tuple[Raw, ...]).decode


class Packed(Struct, frozen=True, array_like=True, gc=False):
    data: bytes
    #: Each edge's source, source column and target column in lower case, set apart by \1. Each edge stands between \0s.
    index: str
    sources: tuple[str, ...]

    @classmethod
    def of(cls, edges: Sequence[ColumnEdge]) -> "Packed | None":
        """None where a name holds one of the index's own marks."""
        index = "".join([f"\0{edge.source}\1{edge.source_column}\1{edge.target_column}" for edge in edges]) + "\0"
        data = msgpack.encode(edges)
        is_clear = index.count("\0") == len(edges) + 1 and index.count("\1") == 2 * len(edges)
        return cls(data, index.lower(), tuple({edge.source: None for edge in edges})) if is_clear else None


class PackedEdges(Deferred[ColumnEdge]):
    __slots__ = ("_packed", "has_star", "sources")

    def __init__(self, packed: Packed) -> None:
        super().__init__(packed.data, packed.index.count("\0") - 1, _decode_all)
        self._packed = packed
        self.sources = packed.sources
        self.has_star = STAR in packed.index

    def of_column(self, node: str, key: str, into: bool) -> Sequence[ColumnEdge]:
        """At least the edges into or from a node's lower-cased column."""
        index, text = self._packed.index, f"\1{key}\0" if into else f"\0{node.lower()}\1{key}\1"
        if (start := index.find(text)) < 0:
            return ()
        each, found = _split(self._packed.data), []
        while start >= 0:
            found.append(_decode_one(each[index.count("\0", 0, start + 1) - 1]))
            start = index.find(text, start + 1)
        return found
