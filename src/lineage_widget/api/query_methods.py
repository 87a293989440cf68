"""The queries as methods of a `Lineage`. Their examples go on from the one on that class.

A method here is its query's one declaration: `@query` makes the command, the HTTP route and the MCP tool from it.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from lineage_widget.api.operations import Answer, Operation
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import ColumnEdge, Direction, Edge, Node, Reported, Source, Step, copy_as
from lineage_widget.queries.between import path
from lineage_widget.queries.business import Business, Business360, business, business_360
from lineage_widget.queries.diff import Diff, diff
from lineage_widget.queries.explain import Explanation, explain
from lineage_widget.queries.features import Feature, features
from lineage_widget.queries.flat import ColumnRow, columns, to_networkx
from lineage_widget.queries.freshness import Status, status
from lineage_widget.queries.gaps import Gap, Traced, all_gaps
from lineage_widget.queries.impact import Hit, impact
from lineage_widget.queries.info import ColumnInfo, NodeInfo, info
from lineage_widget.queries.origins import Start, origins
from lineage_widget.queries.overview import Crossing, Summary, cross_domain, summary
from lineage_widget.queries.rollup import Level, rollup
from lineage_widget.queries.rows import Rows, with_inputs
from lineage_widget.queries.search import Carrier, Match, find_column, search
from lineage_widget.queries.tagged import Exposed, tagged
from lineage_widget.queries.trace import Hop
from lineage_widget.queries.trace_notes import trace_with_notes
from lineage_widget.queries.trust import Support, trust_chain
from lineage_widget.runtime.saving import InputPaths

if TYPE_CHECKING:
    import networkx

Method = TypeVar("Method", bound=Callable[..., Answer])
#: By the name of its command, in the order of the methods.
OPERATIONS: dict[str, Operation] = {}


def query(help: str, /, **parameter_help: str) -> Callable[[Method], Method]:
    """Declare a method as a query, with a line of help for it and for each parameter that others do not share."""

    def declare(method: Method) -> Method:
        @wraps(method)
        def answer(self: QueryMethods, *arguments: Any, **keywords: Any) -> Answer:
            paths = self._paths
            for other in (*arguments, *keywords.values()):
                if isinstance(other, QueryMethods):
                    paths |= other._paths
            return with_inputs(method(self, *arguments, **keywords), paths)

        operation = Operation.of(answer, help, parameter_help)
        OPERATIONS[operation.name] = operation
        return cast("Method", answer)

    return declare


class QueryMethods:
    __slots__ = ("_graph", "_paths")
    _graph: Graph
    _paths: InputPaths

    def __init__(self, graph: Graph, paths: InputPaths | None = None) -> None:
        object.__setattr__(self, "_graph", graph)
        object.__setattr__(self, "_paths", paths or InputPaths())

    @query("The short story of a column or table: sources, formulas, filters and gaps. Ask this first.")
    def explain(self, x: str) -> Explanation:
        """Where `x` comes from, in about 40 lines: its sources, formulas, filters and gaps. It has `to_markdown()`.

        >>> [(stop.title, stop.columns) for stop in lineage.explain("sales.gross").stops]
        [('orders', ('amount',)), ('sales', ('gross',))]
        """
        return explain(self._graph, x)

    @query("Counts, roots, dead ends and cycles.")
    def summary(self) -> Summary:
        """Counts by kind and layer, roots, dead ends, cycles, and the share of columns with a known origin.

        >>> lineage.summary().roots
        ('orders',)
        """
        return summary(self._graph)

    @query("The input files, and what each was read as.")
    def sources(self) -> Rows[Source]:
        """The input files, and what each was read as.

        >>> [source.format for source in lineage.sources()]
        ['sql']
        """
        return Rows(Source, self._graph.sources)

    @query("Find nodes and columns, best match first.", text="Part of a name.")
    def search(self, text: str) -> Rows[Match]:
        """The nodes and columns whose name holds the text, best match first.

        >>> [(match.node, match.column) for match in lineage.search("gro")]
        [('sales', 'gross')]
        """
        return search(self._graph, text)

    @query("The details and neighbours of a node or column.")
    def info(self, x: str) -> NodeInfo | ColumnInfo:
        """The details of a node or column, and its direct neighbours with their evidence.

        >>> lineage.info("sales.gross").expressions
        ('amount * 2',)
        """
        return info(self._graph, x)

    @query("The nodes that have a column of this name.", name="The column's name, in any letter case.")
    def find_column(self, name: str) -> Rows[Carrier]:
        """The nodes that have a column of this name, in any letter case.

        >>> [row.node for row in lineage.find_column("ID")]
        ['orders', 'sales']
        """
        return find_column(self._graph, name)

    @query("What feeds a node or column, and what it feeds.")
    def trace(self, x: str, direction: Direction = "both", depth: int | None = None) -> Traced[Hop]:
        """All that feeds `x` and all that `x` feeds, nearest first, up to `depth` hops away.

        A column's trace ends at an edge whose columns are unknown, and is then not `complete`.

        >>> [(hop.direction, hop.node) for hop in lineage.trace("sales")]
        [('upstream', 'orders')]
        """
        return trace_with_notes(self._graph, x, direction, depth)

    @query("Where a node or column comes from.")
    def upstream(self, x: str, depth: int | None = None) -> Traced[Hop]:
        """Where `x` comes from.

        >>> [(hop.node, hop.column, hop.expression) for hop in lineage.upstream("sales.gross")]
        [('orders', 'amount', 'amount * 2')]
        """
        return trace_with_notes(self._graph, x, "upstream", depth)

    @query("Where a value starts: at a source, a constant or a gap.")
    def origins(self, x: str) -> Traced[Start]:
        """Where the value of `x` starts. Each `end` is `source`, `constant` or `gap`. Values come before conditions.

        >>> [(row.node, row.column, row.role, row.end) for row in lineage.origins("sales.gross")]
        [('orders', 'amount', 'value', 'source')]
        """
        return origins(self._graph, x)

    @query("What each ML model learns from, and whether its label leaks.", model="an ML model; by default all")
    def features(self, model: str | None = None) -> Traced[Feature]:
        """Where each feature and label of an ML model starts. A feature `leaks` if a start of the label feeds it.

        >>> list(lineage.features())
        []
        """
        return features(self._graph, model)

    @query("Where a node or column goes.")
    def downstream(self, x: str, depth: int | None = None) -> Traced[Hop]:
        """Where `x` goes. For a column this follows its value; `impact` also follows its use as a filter.

        >>> [(hop.node, hop.column) for hop in lineage.downstream("orders.amount")]
        [('sales', 'gross')]
        """
        return trace_with_notes(self._graph, x, "downstream", depth)

    @query("The hops between two nodes or columns.", a="Where to start.", b="Where to end, on either side of that.")
    def path(self, a: str, b: str) -> Traced[Hop]:
        """The rows of the trace of `a` that lead to `b`, downstream or else upstream.

        >>> [(hop.parent, hop.node, hop.column) for hop in lineage.path("orders.amount", "sales")]
        [('orders.amount', 'sales', 'gross')]
        """
        return path(self._graph, a, b)

    @query("What a change reaches, by value or by filter.", final="Only reports, charts, ML models and final tables.")
    def impact(self, x: str, *, final: bool = False) -> Traced[Hit]:
        """What a change to `x` reaches: in `value` along column edges, and in `rows` where it filters or joins.

        With `final`, only reports, charts, ML models and the tables that nothing reads.

        >>> [(hit.node, hit.column, hit.effect) for hit in lineage.impact("orders.status")]
        [('sales', None, 'rows')]
        """
        return impact(self._graph, x, final=final)

    @query("What a node or column rests on, and the weak links.")
    def trust_chain(self, x: str, *, folder: str | os.PathLike[str] | None = None) -> Traced[Support]:
        """All that gives `x` its value or its rows, with certification and weak links.

        With `folder`, what was read from a fragment that is stale against that folder counts as weak.

        >>> [(row.node, row.column, row.effect, row.weak) for row in lineage.trust_chain("sales.gross")]
        [('orders', 'amount', 'value', ()), ('orders', 'status', 'rows', ())]
        """
        return trust_chain(self._graph, x, folder)

    @query("Where tagged data goes, and how much of it shows.", tag="A tag, such as pii.")
    def tagged(self, tag: str) -> Traced[Exposed]:
        """What carries the tag and all that its values reach, as `raw`, `derived`, `aggregated` or `masked`.

        A place has a row for each tagged origin that reaches it.

        >>> marked = lineage.edit(nodes={"orders.amount": {"tags": ["secret"]}})
        >>> [(row.node, row.column, row.exposure) for row in marked.tagged("secret")]
        [('orders', 'amount', 'raw'), ('sales', 'gross', 'derived')]
        """
        return tagged(self._graph, tag)

    @query("What a term, block or view is made of, and its technical backing.")
    def business(self, x: str) -> Business:
        """What a term, block, view, dashboard, app or notebook is composed of, and the tables behind it.

        >>> "shop.orders" in [row.node for row in lw.demo().business("Net Revenue").backing]
        True
        """
        return business(self._graph, x)

    @query("Definition, composition, sources, consumers, gaps, contracts.")
    def business_360(self, x: str) -> Business360:
        """The definition, composition, sources, consumers, gaps and block contracts of `x`.

        >>> lw.demo().business_360("Churn").gaps[0].code
        'missing_definition'
        """
        return business_360(self._graph, x)

    @query(
        "The hierarchy under each gold target.",
        job="Only what this job loads.",
        target="Only this node's hierarchy.",
        source="Only the rows that lead down to this node.",
    )
    def rollup(self, *, job: str | None = None, target: str | None = None, source: str | None = None) -> Traced[Level]:
        """The hierarchy under each gold target, by top level and then level. A `child` feeds its `parent`.

        `job` keeps what that job loads, `target` that node's hierarchy, and `source` the rows that lead down to it.

        >>> [(row.parent, row.child, row.level) for row in lineage.rollup()]
        [(None, 'sales', 1), ('sales', 'orders', 2)]
        """
        return rollup(self._graph, job, target, source)

    @query("The edges between domains.")
    def cross_domain(self) -> Rows[Crossing]:
        """The edges from one domain to another.

        >>> split = lineage.edit(nodes={"orders": {"domain": "shop"}, "sales": {"domain": "finance"}})
        >>> [(row.source, row.target) for row in split.cross_domain()]
        [('orders', 'sales')]
        """
        return cross_domain(self._graph)

    @query("What changed from the input to another version.", other="The newer version: a file or folder.")
    def diff(self, other: QueryMethods) -> Diff:
        """What changed from this graph to the newer `other`, and what that reaches. It has `to_markdown()`.

        >>> newer = lineage | lw.from_sql("CREATE TABLE refunds (id INT)")
        >>> [(row.change, row.node) for row in lineage.diff(newer).nodes]
        [('added', 'refunds')]
        """
        if not isinstance(other, QueryMethods):
            raise LineageError(f"diff compares with another Lineage, such as lw.load(path), not {other!r}.")
        return diff(self._graph, other._graph)

    @query("What is missing from the graph, costliest first, and how to mend it.")
    def gaps(self, x: str | None = None) -> Rows[Gap]:
        """One row for each cause that may make an answer wrong or short. With `x`, those that touch what it rests on.

        >>> unset = lineage | lw.from_sql("CREATE VIEW v AS SELECT id FROM ${schema}.refunds")
        >>> [(gap.code, gap.affected) for gap in unset.gaps()], len(unset.gaps("sales"))
        ([('unresolved-parameter', 2)], 0)
        """
        return all_gaps(self._graph) if x is None else trace_with_notes(self._graph, x, "upstream").gaps

    @query("What could not be read or linked.", query="Only warnings that hold this text.")
    def warnings(self, query: str | None = None) -> Rows[Reported]:
        """What could not be read or linked; with `query`, only where the code, message or file holds that text.

        >>> typo = lineage | lw.from_sql("CREATE VIEW v AS SELECT amont FROM orders")
        >>> [warning.code for warning in typo.warnings("amont")]
        ['unknown-column']
        """
        text, warnings = (query or "").lower(), self._graph.warnings
        found = (w for w in warnings if any(text in part.lower() for part in (w.code, w.message, w.file or "")))
        return Rows(Reported, (copy_as(Reported, warning) for warning in found))

    @query("Are the fragments up to date? Exits 1 if stale.")
    def status(self, folder: str | os.PathLike[str]) -> Status:
        """Whether the loaded fragments still describe the folder that they were made from: FRESH, STALE or UNKNOWN.

        >>> lineage.status(".").verdict
        'UNKNOWN'
        """
        return status(self._graph, folder)

    @query("Every node.")
    def nodes(self) -> Rows[Node]:
        """Every table, view, file, piece of code and consumer, with its columns.

        >>> [node.id for node in lineage.nodes()]
        ['orders', 'sales']
        """
        return Rows(Node, self._graph.nodes.values())

    @query("Every column.")
    def columns(self) -> Rows[ColumnRow]:
        """Every column as a flat row, with its type, description, tags and the strongest transform that writes it.

        >>> [(row.node, row.column, row.transform) for row in lineage.columns()][-2:]
        [('sales', 'id', 'direct'), ('sales', 'gross', 'derived')]
        """
        return columns(self._graph)

    def to_networkx(self, columns: bool = False) -> networkx.DiGraph[Any]:
        """A networkx `DiGraph` of the nodes by their ids, or of the `columns` as `node.column`.

        >>> lineage.to_networkx(columns=True)["orders.amount"]["sales.gross"]["expression"]
        'amount * 2'
        """
        return to_networkx(self._graph, columns)

    @query("Every edge between nodes.")
    def edges(self) -> Rows[Edge]:
        """Every edge between nodes. Edges point the way data flows.

        >>> [(edge.source, edge.target) for edge in lineage.edges()]
        [('orders', 'sales')]
        """
        return Rows(Edge, self._graph.edges)

    @query("Every edge between columns.")
    def column_edges(self) -> Rows[ColumnEdge]:
        """Every edge that carries a value from one column to another.

        >>> [(edge.source_column, edge.target_column, edge.transform) for edge in lineage.column_edges()]
        [('id', 'id', 'direct'), ('amount', 'gross', 'derived')]
        """
        return Rows(ColumnEdge, (edge for bound in self._graph.bound_steps for edge in bound.edges))

    @query("Every statement or write.")
    def steps(self) -> Rows[Step]:
        """Every statement or write, with what it reads, writes and filters by.

        >>> lineage.steps()[-1].filter_columns
        ('orders.status',)
        """
        return Rows(Step, (bound.step for bound in self._graph.bound_steps))
