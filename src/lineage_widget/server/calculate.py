"""The answer to `calculate`: the lineage of posted SQL, in the envelope of the contract."""

import posixpath
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from typing import Any

import msgspec

from lineage_widget import __version__
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key, index_by_key
from lineage_widget.model.records import STRENGTH, BoundStep, Output, Transform, real_columns
from lineage_widget.queries.lookup import Target, find
from lineage_widget.queries.rows import Rows, count_phrase, first_notes, not_complete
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
    steps = [bound for bound in graph.bound_steps if bound.step.writes]
    steps.sort(key=lambda bound: (bound.step.file != "<sql>", bound.step.line or 0))
    errors = [warning_text(warning) for warning in graph.warnings if any(word in warning.code for word in _LOSSES)]
    notes = [warning_text(warning) for warning in graph.warnings if not any(word in warning.code for word in _LOSSES)]
    if not graph.nodes:
        errors.append("Found no lineage. Send statements that read or write tables, as `sql` or as `file`.")
    asked = question.focus or (steps[-1].step.writes[-1] if steps else "")
    focus, caveat = None, ""
    try:
        if asked:
            target = find(graph, asked)
            hops = trace_with_notes(graph, target, question.direction)
            focus = _focus(graph, asked, target, hops)
            caveat = "" if hops.complete else f"{not_complete(len(hops.gaps), f'the trace of {target}')} "
            told = {warning.message for warning in graph.warnings}
            notes += [*(gap.message for gap in hops.gaps if gap.message not in told), *first_notes(hops)]
    except LineageError as error:
        errors.append(str(error))
    statements = [_statement(number, bound) for number, bound in enumerate(steps, 1)]
    tables, edges, columns = list(_tables(graph)), list(_table_edges(graph)), list(_columns(steps))
    result = contract.Result(statements, tables, edges, columns, focus, notes, errors)
    inputs: dict[str, Any] = {"sql": question.sql, "focus": asked, "direction": question.direction}
    if question.filename is not None:
        inputs["file"] = {"filename": question.filename, "characters": len(question.file_text)}
    paths = ("/", "/api/v1/calculate", "/openapi.json", "/api/v1/tool")
    envelope = contract.DataLineageExplorerResult(
        schema_version="1.0",
        tool=contract.Tool(contract.TOOL, "lineage-widget", __version__),
        computed_at=datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        inputs=inputs,
        summary=caveat + _summary(result),
        result=result,
        units={"depth": "hops from the focus"},
        assumptions=list(METHOD),
        sources=[{"title": read.file, "note": f"Read as {read.dialect or 'generic'} SQL."} for read in graph.sources],
        warnings=errors + notes,
        presentation=[{"type": "text", "text": caveat + _summary(result)}],
        links=contract.Links(*((base or "lineage-widget:") + path for path in paths)),
    )
    return dict(msgspec.to_builtins(envelope))


def _statement(number: int, bound: BoundStep) -> contract.Statement:
    step = bound.step
    written = {output.column.lower() for output in _outputs(bound)}
    return contract.Statement(number, step.kind, step.writes[0], [*step.reads], len(written), [*step.filter_columns])


def _tables(graph: Graph) -> Iterator[contract.Table]:
    for node in graph.nodes.values():
        upstream = list(dict.fromkeys(edge.source for edge in graph.edges_into(node.id)))
        downstream = list(dict.fromkeys(edge.target for edge in graph.edges_from(node.id)))
        if node.kind != "procedure" or upstream:
            is_fed, feeds = (bool({*nodes} - {node.id}) for nodes in (upstream, downstream))
            role: Any = "source" if not is_fed else "model" if feeds else "report"
            yield contract.Table(node.id, role, upstream, downstream, [column.name for column in real_columns(node)])


def _table_edges(graph: Graph) -> Iterator[contract.TableEdge]:
    """An edge's kinds are those of the statements behind it."""
    for (source, target), kind in {(edge.source, edge.target): edge.kind for edge in graph.edges}.items():
        kinds = dict.fromkeys(bound.step.kind for bound in graph.steps_writing(target) if source in bound.step.reads)
        yield contract.TableEdge(source, target, list(kinds) or [kind])


def _columns(steps: Sequence[BoundStep]) -> Iterator[contract.ColumnLineage]:
    """One record for each column, however many statements or branches write it."""
    writes = group_by_key(
        ((output.node, output.column.lower()), output) for bound in steps for output in _outputs(bound)
    )
    feeding = index_by_key(((e.target, e.target_column.lower()), e) for bound in steps for e in bound.edges)
    for key, outputs in writes.items():
        edges, name = feeding(key), outputs[0].column
        top = max(outputs, key=lambda output: (STRENGTH[output.transform], bool(output.expression)))
        sources = list(dict.fromkeys(f"{edge.source}.{edge.source_column}" for edge in edges))
        via = list(dict.fromkeys(name for edge in edges for name in edge.via))
        formula = top.expression or (edges[0].source_column if edges else "")
        yield contract.ColumnLineage(top.node, name, _contract_transform(top.transform), sources, formula, via)


def _outputs(bound: BoundStep) -> list[Output]:
    """The columns that the step writes: those that it lists, and the targets of its column edges."""
    return [*bound.outputs, *(Output(e.target, e.target_column, e.transform, e.expression) for e in bound.edges)]


def _contract_transform(transform: Transform) -> Any:
    """The contract has no word for a formula that we could not see."""
    return "derived" if transform == "unknown" else transform


def _focus(graph: Graph, asked: str, target: Target, hops: Rows[Hop]) -> contract.Focus:
    reached: dict[str, list[contract.Reached]] = {"upstream": [], "downstream": []}
    strongest: dict[tuple[str, str], Transform] = {}
    for hop in hops:
        transform = hop.transform
        if transform is None:  # Between tables, it is the strongest of the columns' transforms on the way.
            source, written = (hop.node, hop.parent) if hop.direction == "upstream" else (hop.parent, hop.node)
            used = [e.transform for bound in graph.steps_writing(written) for e in bound.edges if e.source == source]
            transform = max([strongest.get((hop.direction, hop.parent), "direct"), *used], key=STRENGTH.__getitem__)
        strongest[hop.direction, hop.node] = transform
        name = str(Target(hop.node, hop.column))
        reached[hop.direction].append(contract.Reached(name, hop.depth, _contract_transform(transform)))
    kind: Any = "table" if target.column is None else "column"
    return contract.Focus(asked, kind, str(target), reached["upstream"], reached["downstream"])


def _summary(result: contract.Result) -> str:
    counts = ((result.statements, "statement"), (result.tables, "table"), (result.table_edges, "table edge"))
    text = ", ".join(count_phrase(len(items), noun) for items, noun in counts)
    text += f" and {count_phrase(len(result.columns), 'traced column')}."
    if focus := result.focus:
        text += f" {focus.resolved}: {len(focus.upstream):,} upstream, {len(focus.downstream):,} downstream."
    return text
