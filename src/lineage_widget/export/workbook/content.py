"""The rows of each sheet."""

from collections.abc import Iterator
from functools import partial
from math import inf

from lineage_widget.exchange.workbook.cells import joined
from lineage_widget.exchange.workbook.records import (
    DICTIONARY,
    GAPS,
    MAPPING,
    ORIGINS,
    AboutRow,
    DictionaryRow,
    MappingRow,
    OriginRow,
)
from lineage_widget.export.caveats import caveat
from lineage_widget.export.export import Export
from lineage_widget.export.stamp import stamp_of
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import MANUAL, STAR, BoundStep, Node, place, real_columns
from lineage_widget.queries.finals import NOT_FINAL, PASSING_KINDS, final_rank
from lineage_widget.queries.gap_sites import gaps_at
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.origins import origins
from lineage_widget.queries.trace import WAYS, neighbours, ways_of

_GUIDE = {
    MAPPING: "A row for each column that feeds another. Without a source, the column is made from no other. Without "
    "columns, only the tables are known to be linked. * stands for columns that are not listed.",
    "Role": "value: it gives the value. condition: it only chooses among values. rows: it filters, joins or groups.",
    ORIGINS: "Where each final column starts. End is source, constant, or gap where more may lie beyond.",
    DICTIONARY: "Each table and its columns, with the gaps that may hide what feeds them or what they feed.",
    GAPS: "What may make this wrong or short, the costliest first. Affected counts the tables that rest on it.",
}


def mapping_rows(export: Export) -> list[MappingRow]:
    """Columns come before what only filters or links tables, and tables near the focus before those far from it."""
    graph = export.graph
    depths = {hop.node: hop.depth for hop in reversed(export.hops)} | ({export.focus.node: 0} if export.focus else {})
    reached = group_by_key((edge.step, edge.target) for edge in graph.edges)
    rows = [
        row
        for at, bound in enumerate(graph.bound_steps)
        for target in bound.step.writes or dict.fromkeys(reached.get(at, ()))
        for row in _step_rows(bound, target, at + 1)
    ]
    for edge in graph.stepless_edges():
        kind = MANUAL if graph.is_manual(edge) else edge.kind
        rows.append(MappingRow(edge.target, source_table=edge.source, step_kind=kind, step_at=edge.evidence))
    return sorted(rows, key=lambda it: (not it.target_column, depths.get(it.target_table, inf), it.target_table))


def _step_rows(bound: BoundStep, target: str, number: int) -> Iterator[MappingRow]:
    step = bound.step
    row = partial(
        MappingRow, target, filters="; ".join(step.filters), clauses="; ".join(step.clauses), file=step.file,
        line=step.line, cell=step.cell, last_seen=step.last_seen, step=number, step_kind=step.kind,
        step_at=place(step.file, step.line, step.cell), step_in=step.container,
    )  # fmt: skip
    feeding = group_by_key((edge.target_column, edge) for edge in bound.edges if edge.target == target)
    outputs = {output.column: output for output in bound.outputs if output.node == target}
    for column in {**outputs, **feeding}:
        for edge in feeding.get(column, ()):
            yield row(
                column, edge.source, edge.source_column, edge.transform, edge.role, edge.expression, file=edge.file,
                line=edge.line, cell=edge.cell, guess="yes" if edge.ambiguous else None, exposure=edge.exposure,
                through=joined(edge.via), leaves_out=joined(edge.excluded), last_seen=edge.last_seen,
            )  # fmt: skip
        if column not in feeding:
            own = outputs[column]
            yield row(column, transform=own.transform, formula=own.expression, line=own.line or step.line)
    yield from (row(None, node, column, role="rows") for node, column in bound.row_columns)
    told = {edge.source for edges in feeding.values() for edge in edges} | {node for node, _ in bound.row_columns}
    for node in step.reads:
        if step.partial or node not in told or node in step.writes:
            yield row(None, node, transform="unknown" if step.partial else None)


def origin_rows(export: Export) -> Iterator[OriginRow]:
    for final in _finals(export):
        for start in origins(export.graph, final):
            yield OriginRow(*final, start.node, start.column, start.role, start.end)


def _finals(export: Export) -> Iterator[Target]:
    """The focus, unless only what lies below it was asked for. Else what is fed here and not read here."""
    graph, focus = export.graph, export.focus

    def is_final(node: Node) -> bool:
        above, below = ({other for other, _ in neighbours(graph, node.id, way)} - {node.id} for way in WAYS)
        return bool(above) and (final_rank(graph, node.id) < NOT_FINAL or not (below or node.kind in PASSING_KINDS))

    focus = focus if export.options.direction != "downstream" else None
    if focus and focus.column is not None:
        yield focus
        return
    for node in [graph.nodes[focus.node]] if focus else filter(is_final, graph.nodes.values()):
        yield from [Target(node.id, column.name) for column in real_columns(node)] or [Target(node.id)]


def dictionary_rows(graph: Graph) -> Iterator[DictionaryRow]:
    warned = {warning.code for warning in graph.warnings}

    def gaps(node: str, column: str | None) -> tuple[str, ...]:
        found = (gaps_at(graph, [Target(node, column)], way) if warned else () for way in WAYS)
        return tuple(joined(sorted({gap.code for gap in own} & warned)) for own in found)

    for node in graph.nodes.values():
        shared = node.kind, node.layer, node.domain, node.owner
        columns = real_columns(node)
        # Without columns, nothing else tells of the gaps that only they would have.
        inputs, uses = map(max, gaps(node.id, None), gaps(node.id, None if columns else STAR))
        yield DictionaryRow(node.id, None, None, node.description, joined(node.tags), None, *shared, inputs, uses)
        for own in columns:
            facts = own.name, own.type, own.description, joined(own.tags)
            inputs, uses = gaps(node.id, own.name)
            yield DictionaryRow(node.id, *facts, "yes" if own.primary_key else None, *shared, inputs, uses)


def about_rows(export: Export) -> Iterator[AboutRow]:
    options = export.options
    if export.focus:
        limit = "" if options.depth is None else f", to a depth of {options.depth}"
        yield AboutRow("Holds", f"What lies {' and '.join(ways_of(options.direction))} of {export.focus}{limit}.")
    else:
        yield AboutRow("Holds", "A part of the graph." if options.filters else "The whole graph.")
    yield from (AboutRow(f"Only these {name}", joined(values)) for name, values in options.filters.items())
    yield AboutRow("Complete", caveat(*export.shown) or f"No gap touches the {'path' if export.focus else 'graph'}.")
    yield from (AboutRow(name.capitalize(), text) for name, text in stamp_of(export)._asdict().items() if text)
    yield from (AboutRow(*entry) for entry in _GUIDE.items())
