"""What is missing from a graph or an answer: one row for each cause, the costliest first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from msgspec import Struct

from lineage_widget.model.gaps import ROWS, WHOLE, Extent, united
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.traversal import breadth_first
from lineage_widget.queries.gap_sites import is_gap
from lineage_widget.queries.lookup import per_graph
from lineage_widget.queries.remedies import Remedy, remedy_for
from lineage_widget.queries.rows import Rows
from lineage_widget.queries.trace import value_edges

R = TypeVar("R", bound=Struct, covariant=True)


class Gap(Struct, frozen=True, gc=False):
    """One cause that may make an answer wrong or short. The message, file and line are those of its first place."""

    code: str
    message: str
    remedy: str
    #: In how many places it was met.
    count: int
    #: How many nodes rest on it.
    affected: int
    file: str | None
    line: int | None


class Traced(Rows[R]):
    """An answer that follows lineage, and so can say whether it may be trusted."""

    __slots__ = ("_gaps", "_touching")

    def __init__(
        self, type: type[R], records: Iterable[R], notes: Iterable[str], graph: Graph, touching: Sequence[Diagnostic]
    ) -> None:
        super().__init__(type, records, notes)
        self._touching = tuple(touching)
        #: Counting what rests on each gap takes a walk, so that waits until someone asks.
        self._gaps: Rows[Gap] | partial[Rows[Gap]] = partial(gap_rows, graph, touching) if touching else Rows(Gap)

    @property
    def complete(self) -> bool:
        """Whether no gap touches the answer.

        >>> import lineage_widget as lw
        >>> answer = lw.from_sql("CREATE VIEW paid AS SELECT id FROM ${schema}.orders").upstream("paid.id")
        >>> answer.complete
        False
        """
        return not self._touching

    @property
    def gaps(self) -> Rows[Gap]:
        """The gaps that touch the answer, the costliest first.

        >>> import lineage_widget as lw
        >>> answer = lw.from_sql("CREATE VIEW paid AS SELECT id FROM ${schema}.orders").upstream("paid.id")
        >>> [gap.code for gap in answer.gaps]
        ['unresolved-parameter']
        """
        if isinstance(self._gaps, partial):
            self._gaps = self._gaps()
        return self._gaps

    def _open_gaps(self) -> Rows[Gap]:
        return self.gaps

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """A copy takes the gaps along, and not the graph that they are counted in."""
        names = (name for kind in type(self).__mro__ for name in vars(kind).get("__slots__", ()))
        return None, {name: self.gaps if name == "_gaps" else getattr(self, name) for name in names}


def cause_of(warning: Diagnostic) -> tuple[str, str]:
    return warning.code, warning.cause or warning.subject or warning.message


def by_cause(warnings: Iterable[Diagnostic]) -> Mapping[tuple[str, str], list[Diagnostic]]:
    gaps = dict.fromkeys(filter(is_gap, warnings))
    return group_by_key((cause_of(gap), gap) for gap in gaps)


class Cause(NamedTuple):
    gap: Gap
    remedy: Remedy
    warnings: Sequence[Diagnostic]


def all_gaps(graph: Graph) -> Rows[Gap]:
    return Rows(Gap, (cause.gap for cause in all_causes(graph)))


@per_graph
def all_causes(graph: Graph) -> list[Cause]:
    return ranked_causes(graph, graph.warnings)


def gap_rows(graph: Graph, warnings: Iterable[Diagnostic]) -> Rows[Gap]:
    return Rows(Gap, (cause.gap for cause in ranked_causes(graph, warnings)))


def ranked_causes(graph: Graph, warnings: Iterable[Diagnostic]) -> list[Cause]:
    causes = []
    for same in by_cause(warnings).values():
        first, remedy = same[0], remedy_for(graph, same)
        affected = _affected(graph, united(gap.extent or Extent() for gap in same))
        gap = Gap(first.code, first.message, str(remedy), len(same), affected, first.file, first.line)
        causes.append(Cause(gap, remedy, same))
    return sorted(causes, key=lambda cause: (-cause.gap.affected, -cause.gap.count))


def _affected(graph: Graph, extent: Extent) -> int:
    """The nodes at or below its targets, or where it has none, those whose uses it hides."""
    below = _nodes_below(graph)

    def fed(place: tuple[str, str]) -> Iterator[tuple[str, str]]:
        return ((edge.target, edge.target_column.lower()) for edge in value_edges(graph, *place, "downstream"))

    targets = [site for site in extent.targets if site.node in graph.nodes]
    nodes = set(
        breadth_first((site.node for site in targets if site.column in (WHOLE, ROWS)), lambda node: below.get(node, ()))
    )
    columns = ((site.node, site.column) for site in targets if site.node not in nodes)
    reached = breadth_first(columns, lambda place: () if place[0] in nodes else fed(place))
    return len(nodes | {node for node, _ in reached}) or len(
        {site.node for site in extent.sources} & graph.nodes.keys()
    )


@per_graph
def _nodes_below(graph: Graph) -> Mapping[str, list[str]]:
    return group_by_key(dict.fromkeys((e.source, e.target) for e in graph.edges if not graph.is_relationship(e)))
