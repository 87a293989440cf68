"""The answer to `calculate`: the lineage of posted SQL, in the envelope of the contract."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from typing import Any

import msgspec

from lineage_widget import __version__
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STRENGTH, BoundStep, ColumnEdge, Transform
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.rows import Rows, counted, first_notes
from lineage_widget.queries.trace import Hop
from lineage_widget.queries.trace_notes import trace_with_notes
from lineage_widget.server import contract
from lineage_widget.server.contract import Question
from lineage_widget.server.posted import Text, from_sql, warning_text

METHOD = (
    "Statements are parsed and never run. The dialect is detected, and dbt's Jinja is rendered in a sandbox.",
    "Every column inside an output's expression feeds it. Columns that only decide rows are filter columns.",
    "CTEs, subqueries and temporary tables are looked through, and listed under via.",
    "A bare column that several tables could supply goes to all of them, with a warning.",
    "A trace is breadth-first, and reports the strongest transform on the way.",
)
#: A warning whose code holds one of these lost some of the text, which makes it an error here.
_LOSSES = ("error", "failed", "unreadable", "unclosed", "invalid", "limit", "too-")


def calculate(question: Question, base: str | None) -> dict[str, Any]:
    """`base` is the server's address, if there is a server."""
    texts = [Text("<sql>", question.sql)] if question.sql.strip() else []
    if question.filename is not None:
        name = posixpath.basename(question.filename.replace("\\", "/")).encode(errors="replace").decode()
        texts.append(Text(name or "upload.sql", question.file_text))
    graph = from_sql(texts)
    steps = sorted(
        (bound for bound in graph.blocks if bound.step.writes),
        key=lambda bound: (bound.step.file != "<sql>", bound.step.line or 0),
    )
    errors = [warning_text(warning) for warning in graph.warnings if any(word in warning.code for word in _LOSSES)]
    notes = [warning_text(warning) for warning in graph.warnings if not any(word in warning.code for word in _LOSSES)]
    if not graph.nodes:
        errors.append("Found no lineage. Send statements that read or write tables, as `sql` or as `file`.")
    asked = question.focus or (steps[-1].step.writes[-1] if steps else "")
    focus = None
    try:
        if asked:
            target = find(graph, asked)
            hops = trace_with_notes(graph, target, question.direction)
            focus = _focus(graph, asked, target, hops)
            notes += first_notes(hops)
    except LineageError as error:
        errors.append(str(error))
    result = contract.Result(
        [_statement(number, bound) for number, bound in enumerate(steps, 1)],
        list(_tables(graph)),
        _table_edges(graph),
        list(_columns(steps)),
        focus,
        notes,
        errors,
    )
    inputs: dict[str, Any] = {"sql": question.sql, "focus": asked, "direction": question.direction}
    if question.filename is not None:
        inputs["file"] = {"filename": question.filename, "characters": len(question.file_text)}
    paths = ("/", "/api/v1/calculate", "/openapi.json", "/api/v1/tool")
    envelope = contract.DataLineageExplorerResult(
        schema_version="1.0",
        tool=contract.Tool(contract.TOOL, "lineage-widget", __version__),
        computed_at=datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        inputs=inputs,
        summary=_summary(result),
        result=result,
        units={"depth": "hops from the focus"},
        assumptions=list(METHOD),
        sources=[
            {"title": source.file, "note": f"Read as {source.dialect or 'generic'} SQL."} for source in graph.sources
        ],
        warnings=errors + notes,
        presentation=[{"type": "text", "text": _summary(result)}],
        links=contract.Links(*((base or "lineage-widget:") + path for path in paths)),
    )
    data: dict[str, Any] = msgspec.to_builtins(envelope)
    return data


def _statement(number: int, bound: BoundStep) -> contract.Statement:
    step = bound.step
    written = {output.column.lower() for output in bound.outputs} | {edge.target_column.lower() for edge in bound.edges}
    return contract.Statement(number, step.kind, step.writes[0], [*step.reads], len(written), [*step.filter_columns])


def _tables(graph: Graph) -> Iterator[contract.Table]:
    for node in graph.nodes.values():
        upstream = list(dict.fromkeys(edge.source for edge in graph.edges_into(node.id)))
        downstream = list(dict.fromkeys(edge.target for edge in graph.edges_from(node.id)))
        if node.kind != "procedure" or upstream:
            is_fed, feeds = (bool({*nodes} - {node.id}) for nodes in (upstream, downstream))
            role: Any = "source" if not is_fed else "model" if feeds else "report"
            yield contract.Table(node.id, role, upstream, downstream, [column.name for column in node.columns])


def _table_edges(graph: Graph) -> list[contract.TableEdge]:
    """An edge's kinds are those of the statements behind it."""
    return [
        contract.TableEdge(
            source,
            target,
            list(dict.fromkeys(bound.step.kind for bound in graph.steps_writing(target) if source in bound.step.reads))
            or [kind],
        )
        for (source, target), kind in {(edge.source, edge.target): edge.kind for edge in graph.edges}.items()
    ]


def _columns(steps: Sequence[BoundStep]) -> Iterator[contract.ColumnLineage]:
    """One record for each column, however many statements or branches write it."""
    names: dict[tuple[str, str], str] = {}
    made: dict[tuple[str, str], list[tuple[Transform, str | None]]] = defaultdict(list)
    feeding: dict[tuple[str, str], list[ColumnEdge]] = defaultdict(list)
    for bound in steps:
        written = [(output.node, output.column, output.transform, output.expression) for output in bound.outputs]
        written += [(edge.target, edge.target_column, edge.transform, edge.expression) for edge in bound.edges]
        for node, column, transform, expression in written:
            names.setdefault((node, column.lower()), column)
            made[node, column.lower()].append((transform, expression))
        for edge in bound.edges:
            feeding[edge.target, edge.target_column.lower()].append(edge)
    for key, column in names.items():
        transform, expression = max(made[key], key=lambda pair: (STRENGTH[pair[0]], bool(pair[1])))
        sources = list(dict.fromkeys(f"{edge.source}.{edge.source_column}" for edge in feeding[key]))
        via = list(dict.fromkeys(name for edge in feeding[key] for name in edge.via))
        expression = expression or (feeding[key][0].source_column if feeding[key] else "")
        yield contract.ColumnLineage(key[0], column, _contract_transform(transform), sources, expression, via)


def _contract_transform(transform: Transform) -> Any:
    """The contract has no word for a formula that we could not see."""
    return "derived" if transform == "unknown" else transform


def _focus(graph: Graph, asked: str, target: Target, hops: Rows[Hop]) -> contract.Focus:
    reached: dict[str, list[contract.Reached]] = {"upstream": [], "downstream": []}
    strongest: dict[tuple[str, str], Transform] = {}
    for hop in hops:
        transform = hop.transform or _between_tables(graph, hop, strongest.get((hop.direction, hop.parent), "direct"))
        strongest[hop.direction, hop.node] = transform
        reached[hop.direction].append(
            contract.Reached(str(Target(hop.node, hop.column)), hop.depth, _contract_transform(transform))
        )
    kind: Any = "table" if target.column is None else "column"
    return contract.Focus(asked, kind, str(target), reached["upstream"], reached["downstream"])


def _between_tables(graph: Graph, hop: Hop, so_far: Transform) -> Transform:
    source, target = (hop.node, hop.parent) if hop.direction == "upstream" else (hop.parent, hop.node)
    used = (edge.transform for bound in graph.steps_writing(target) for edge in bound.edges if edge.source == source)
    return max((so_far, *used), key=STRENGTH.__getitem__)


def _summary(result: contract.Result) -> str:
    counts = ((result.statements, "statement"), (result.tables, "table"), (result.table_edges, "table edge"))
    text = ", ".join(counted(len(items), noun) for items, noun in counts)
    text += f" and {counted(len(result.columns), 'traced column')}."
    if focus := result.focus:
        text += f" {focus.resolved}: {len(focus.upstream):,} upstream, {len(focus.downstream):,} downstream."
    return text
