"""The queries as methods of a `Lineage`. Their examples go on from the one on that class."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypeVar

from lineage_widget.api.operations import checked_trust_chain
from lineage_widget.model.errors import LineageError
from lineage_widget.queries import listing
from lineage_widget.queries.business import Business, Business360, business, business_360
from lineage_widget.queries.diff import Diff, diff
from lineage_widget.queries.freshness import Status, status
from lineage_widget.queries.impact import Hit, impact
from lineage_widget.queries.info import ColumnInfo, NodeInfo, info
from lineage_widget.queries.overview import Crossing, Summary, cross_domain, summary
from lineage_widget.queries.rollup import Level, rollup
from lineage_widget.queries.rows import Rows, with_inputs
from lineage_widget.queries.search import Carrier, Match, find_column, search
from lineage_widget.queries.tagged import Exposed, tagged
from lineage_widget.queries.trace import Hop
from lineage_widget.queries.trace_notes import noted_trace
from lineage_widget.queries.trust import Support

if TYPE_CHECKING:
    from lineage_widget.model.graph import Graph
    from lineage_widget.model.records import ColumnEdge, Diagnostic, Direction, Edge, Node, Source, Step
    from lineage_widget.runtime.saving import InputPaths

T = TypeVar("T")


class QueryMethods:
    __slots__ = ("_graph", "_paths")
    _graph: Graph
    _paths: InputPaths

    def _answer(self, answer: T) -> T:
        return with_inputs(answer, self._paths)

    def nodes(self) -> Rows[Node]:
        """Every table, view, file, piece of code and consumer, with its columns.

        >>> [node.id for node in lineage.nodes()]
        ['orders', 'sales']
        """
        return self._answer(listing.nodes(self._graph))

    def edges(self) -> Rows[Edge]:
        """Every edge between nodes. Edges point the way data flows.

        >>> [(edge.source, edge.target) for edge in lineage.edges()]
        [('orders', 'sales')]
        """
        return self._answer(listing.edges(self._graph))

    def column_edges(self) -> Rows[ColumnEdge]:
        """Every edge that carries a value from one column to another.

        >>> [(edge.source_column, edge.target_column, edge.transform) for edge in lineage.column_edges()]
        [('id', 'id', 'direct'), ('amount', 'gross', 'derived')]
        """
        return self._answer(listing.column_edges(self._graph))

    def steps(self) -> Rows[Step]:
        """Every statement or write, with what it reads, writes and filters by.

        >>> lineage.steps()[-1].filter_columns
        ('orders.status',)
        """
        return self._answer(listing.steps(self._graph))

    def sources(self) -> Rows[Source]:
        """The input files, and what each was read as.

        >>> [source.format for source in lineage.sources()]
        ['sql']
        """
        return self._answer(listing.sources(self._graph))

    def warnings(self, query: str | None = None) -> Rows[Diagnostic]:
        """What could not be read or linked; with `query`, only where the code, message or file holds that text.

        >>> typo = lineage | lw.from_sql("CREATE VIEW v AS SELECT amont FROM orders")
        >>> [warning.code for warning in typo.warnings("amont")]
        ['unknown-column']
        """
        return self._answer(listing.warnings(self._graph, query))

    def search(self, text: str) -> Rows[Match]:
        """The nodes and columns whose name holds the text, best match first.

        >>> [(match.node, match.column) for match in lineage.search("gro")]
        [('sales', 'gross')]
        """
        return self._answer(search(self._graph, text))

    def find_column(self, name: str) -> Rows[Carrier]:
        """The nodes that have a column of this name, in any letter case.

        >>> [row.node for row in lineage.find_column("ID")]
        ['orders', 'sales']
        """
        return self._answer(find_column(self._graph, name))

    def info(self, x: str) -> NodeInfo | ColumnInfo:
        """The details of a node or column, and its direct neighbours with their evidence.

        >>> lineage.info("sales.gross").expressions
        ('amount * 2',)
        """
        return self._answer(info(self._graph, x))

    def trace(self, x: str, direction: Direction = "both", depth: int | None = None) -> Rows[Hop]:
        """All that feeds `x` and all that `x` feeds, nearest first, up to `depth` hops away.

        A column's trace ends at an edge whose columns are unknown, and names each such edge in its `notes`.

        >>> [(hop.direction, hop.node) for hop in lineage.trace("sales")]
        [('upstream', 'orders')]
        """
        return self._answer(noted_trace(self._graph, x, direction, depth))

    def upstream(self, x: str, depth: int | None = None) -> Rows[Hop]:
        """Where `x` comes from.

        >>> [(hop.node, hop.column, hop.expression) for hop in lineage.upstream("sales.gross")]
        [('orders', 'amount', 'amount * 2')]
        """
        return self._answer(noted_trace(self._graph, x, "upstream", depth))

    def downstream(self, x: str, depth: int | None = None) -> Rows[Hop]:
        """Where `x` goes. For a column this follows its value; `impact` also follows its use as a filter.

        >>> [(hop.node, hop.column) for hop in lineage.downstream("orders.amount")]
        [('sales', 'gross')]
        """
        return self._answer(noted_trace(self._graph, x, "downstream", depth))

    def impact(self, x: str) -> Rows[Hit]:
        """What a change to `x` reaches: in `value` along column edges, and in `rows` where it filters or joins.

        >>> [(hit.node, hit.column, hit.effect) for hit in lineage.impact("orders.status")]
        [('sales', None, 'rows')]
        """
        return self._answer(impact(self._graph, x))

    def trust_chain(self, x: str, *, folder: str | os.PathLike[str] | None = None) -> Rows[Support]:
        """All that gives `x` its value or its rows, with certification and weak links.

        With `folder`, what was read from a fragment that is stale against that folder counts as weak.

        >>> [(row.node, row.column, row.effect, row.weak) for row in lineage.trust_chain("sales.gross")]
        [('orders', 'amount', 'value', ()), ('orders', 'status', 'rows', ())]
        """
        return self._answer(checked_trust_chain(self._graph, x, folder))

    def tagged(self, tag: str) -> Rows[Exposed]:
        """What carries the tag and all that its values reach, as `raw`, `derived`, `aggregated` or `masked`.

        >>> marked = lineage.edit(nodes={"orders.amount": {"tags": ["secret"]}})
        >>> [(row.node, row.column, row.exposure) for row in marked.tagged("secret")]
        [('orders', 'amount', 'raw'), ('sales', 'gross', 'derived')]
        """
        return self._answer(tagged(self._graph, tag))

    def summary(self) -> Summary:
        """Counts by kind and layer, roots, dead ends, cycles, and the share of columns with a known origin.

        >>> lineage.summary().roots
        ('orders',)
        """
        return self._answer(summary(self._graph))

    def cross_domain(self) -> Rows[Crossing]:
        """The edges from one domain to another.

        >>> split = lineage.edit(nodes={"orders": {"domain": "shop"}, "sales": {"domain": "finance"}})
        >>> [(row.source, row.target) for row in split.cross_domain()]
        [('orders', 'sales')]
        """
        return self._answer(cross_domain(self._graph))

    def business(self, x: str) -> Business:
        """What a term, block, view, dashboard, app or notebook is composed of, and the tables behind it.

        >>> "shop.orders" in [row.node for row in lw.demo().business("Net Revenue").backing]
        True
        """
        return self._answer(business(self._graph, x))

    def business_360(self, x: str) -> Business360:
        """The definition, composition, sources, consumers, gaps and block contracts of `x`.

        >>> lw.demo().business_360("Churn").gaps[0].code
        'missing_definition'
        """
        return self._answer(business_360(self._graph, x))

    def rollup(self, *, job: str | None = None, target: str | None = None, source: str | None = None) -> Rows[Level]:
        """The hierarchy under each gold target, by top level and then level. A `child` feeds its `parent`.

        `job` keeps what that job loads, `target` that node's hierarchy, and `source` the rows that lead down to it.

        >>> [(row.parent, row.child, row.level) for row in lineage.rollup()]
        [(None, 'sales', 1), ('sales', 'orders', 2)]
        """
        return self._answer(rollup(self._graph, job, target, source))

    def diff(self, other: QueryMethods) -> Diff:
        """What changed from this graph to the newer `other`, and what that reaches. It has `to_markdown()`.

        >>> newer = lineage | lw.from_sql("CREATE TABLE refunds (id INT)")
        >>> [(row.change, row.node) for row in lineage.diff(newer).nodes]
        [('added', 'refunds')]
        """
        if not isinstance(other, QueryMethods):
            raise LineageError(f"diff compares with another Lineage, such as lw.load(path), not {other!r}.")
        return with_inputs(diff(self._graph, other._graph), self._paths | other._paths)

    def status(self, folder: str | os.PathLike[str]) -> Status:
        """Whether the loaded fragments still describe the folder that they were made from: FRESH, STALE or UNKNOWN.

        >>> lineage.status(".").verdict
        'UNKNOWN'
        """
        return self._answer(status(self._graph, folder))
