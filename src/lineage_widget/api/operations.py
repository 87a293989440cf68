"""Each query, declared once. The command line is generated from this table, and so is every other face."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, get_args

from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Direction, Node
from lineage_widget.queries import listing
from lineage_widget.queries.business import business, business_360
from lineage_widget.queries.diff import diff
from lineage_widget.queries.freshness import status
from lineage_widget.queries.impact import impact
from lineage_widget.queries.info import info
from lineage_widget.queries.lookup import closest
from lineage_widget.queries.overview import cross_domain, summary
from lineage_widget.queries.rollup import rollup
from lineage_widget.queries.rows import Card, Rows
from lineage_widget.queries.search import find_column, search
from lineage_widget.queries.tagged import tagged
from lineage_widget.queries.trace_notes import noted_trace
from lineage_widget.queries.trust import Support, trust_chain

Answer = Rows[Any] | Card
#: A `folder` or a `graph` names something on this machine, which a face that serves other people must not accept.
ParameterType = Literal["text", "count", "folder", "graph"]


class Parameter(NamedTuple):
    name: str
    help: str
    type: ParameterType = "text"
    required: bool = True
    default: str | None = None
    choices: tuple[str, ...] = ()
    #: Its option on the command line. Without one it is given by position.
    flag: str | None = None


class Operation(NamedTuple):
    """`function` takes a Graph and the parameters, in their order."""

    name: str
    help: str
    function: Callable[..., Answer]
    parameters: tuple[Parameter, ...] = ()

    def run(self, graph: Graph, arguments: Mapping[str, object]) -> Answer:
        """Answer for arguments from outside, which may be missing, misspelt or of the wrong type."""
        names = [parameter.name for parameter in self.parameters]
        for name in arguments:
            if name not in names:
                raise LineageError(f"{self.name} has no parameter '{name}'. It takes: {', '.join(names) or 'none'}.")
        return self.function(graph, *(self._checked(p, arguments.get(p.name)) for p in self.parameters))

    def _checked(self, parameter: Parameter, value: object) -> object:
        if value is None:
            if parameter.required:
                raise LineageError(f"{self.name} needs '{parameter.name}'. {parameter.help}")
            return parameter.default
        if type(value) is not {"count": int, "graph": Graph}.get(parameter.type, str):
            raise LineageError(f"{value!r} does not fit '{parameter.name}' of {self.name}. {parameter.help}")
        return value


def checked_trust_chain(graph: Graph, x: str, folder: str | os.PathLike[str] | None = None) -> Rows[Support]:
    """`trust_chain`, where a node is stale if its fragment is, or if its own file changed after the fragment."""
    stale = [file for file in status(graph, folder).files if file.verdict == "STALE"] if folder is not None else []
    changed = {f"/{name}" for file in stale for name in (file.file, *file.changed)}

    def is_stale(node: Node) -> bool:
        own = f"/{node.file}"
        return node.file is not None and any(name.endswith(own) or own.endswith(name) for name in changed)

    return trust_chain(graph, x, is_stale)


_X = Parameter("x", "A node or node.column: an id, a name or a dotted ending, in any letter case.")
_DEPTH = Parameter("depth", "The most hops to follow.", "count", required=False, flag="--depth")
_DIRECTION = Parameter(
    "direction", "Which way to go.", required=False, default="both", choices=get_args(Direction), flag="--direction"
)
_FOLDER = Parameter("folder", "The folder that the fragments were made from.", "folder", flag="--dp")

OPERATIONS: Mapping[str, Operation] = {
    operation.name: operation
    for operation in (
        Operation("summary", "Counts, roots, dead ends and cycles.", summary),
        Operation("sources", "The input files, and what each was read as.", listing.sources),
        Operation(
            "search", "Find nodes and columns, best match first.", search, (Parameter("text", "Part of a name."),)
        ),
        Operation("info", "The details and neighbours of a node or column.", info, (_X,)),
        Operation(
            "find-column",
            "The nodes that have a column of this name.",
            find_column,
            (Parameter("name", "The column's name, in any letter case."),),
        ),
        Operation("trace", "What feeds a node or column, and what it feeds.", noted_trace, (_X, _DIRECTION, _DEPTH)),
        Operation(
            "upstream",
            "Where a node or column comes from.",
            lambda graph, x, depth: noted_trace(graph, x, "upstream", depth),
            (_X, _DEPTH),
        ),
        Operation(
            "downstream",
            "Where a node or column goes.",
            lambda graph, x, depth: noted_trace(graph, x, "downstream", depth),
            (_X, _DEPTH),
        ),
        Operation("impact", "What a change reaches, by value or by filter.", impact, (_X,)),
        Operation(
            "trust-chain",
            "What a node or column rests on, and the weak links.",
            checked_trust_chain,
            (_X, _FOLDER._replace(required=False)),
        ),
        Operation(
            "tagged",
            "Where tagged data goes, and how much of it shows.",
            tagged,
            (Parameter("tag", "A tag, such as pii."),),
        ),
        Operation("business", "What a term, block or view is made of, and its technical backing.", business, (_X,)),
        Operation("business-360", "Definition, composition, sources, consumers, gaps, contracts.", business_360, (_X,)),
        Operation(
            "rollup",
            "The hierarchy under each gold target.",
            rollup,
            (
                Parameter("job", "Only what this job loads.", required=False, flag="--job"),
                Parameter("target", "Only this node's hierarchy.", required=False, flag="--target"),
                Parameter("source", "Only the rows that lead down to this node.", required=False, flag="--source"),
            ),
        ),
        Operation("cross-domain", "The edges between domains.", cross_domain),
        Operation(
            "diff",
            "What changed from the input to another version.",
            diff,
            (Parameter("other", "The newer version: a file or folder.", "graph"),),
        ),
        Operation(
            "warnings",
            "What could not be read or linked.",
            listing.warnings,
            (Parameter("query", "Only warnings that hold this text.", required=False, flag="--query"),),
        ),
        Operation("status", "Are the fragments up to date? Exits 1 if stale.", status, (_FOLDER,)),
        Operation("nodes", "Every node.", listing.nodes),
        Operation("edges", "Every edge between nodes.", listing.edges),
        Operation("column-edges", "Every edge between columns.", listing.column_edges),
        Operation("steps", "Every statement or write.", listing.steps),
    )
}


def run(graph: Graph, name: str, arguments: Mapping[str, object]) -> Answer:
    """Answer the query of that name."""
    if name not in OPERATIONS:
        raise LineageError(f"No query '{name}'. Choose from: {', '.join(closest(name, OPERATIONS) or OPERATIONS)}.")
    return OPERATIONS[name].run(graph, arguments)
