"""Markdown: the short story of a focus, or else a compact account of the graph, to ground a prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.exchange.checksum import BLANK, with_checksum
from lineage_widget.export.caveats import caveat, gaps_shown
from lineage_widget.export.export import Export
from lineage_widget.export.omissions import LEFT_OUT, is_omission
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import LAYERS, Column, ColumnEdge, Diagnostic, Node, place, step_evidence
from lineage_widget.queries.cuts import COLUMNS_LEFT_OUT, column_cut, is_cut, node_cut
from lineage_widget.queries.explain import explain
from lineage_widget.queries.finals import NOT_FINAL, final_rank
from lineage_widget.queries.gap_sites import is_gap
from lineage_widget.queries.gaps import Gap, cause_of, gap_rows
from lineage_widget.queries.impact import impact
from lineage_widget.queries.indirect import unused_column_notes
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.prose import HEADING
from lineage_widget.queries.rows import SHOWN_GAPS, code_span, count_phrase, not_complete, truncate
from lineage_widget.queries.trace import WAYS, ways_of
from lineage_widget.queries.trust import is_accounted_for

_LISTED = 50
#: In a list of the story.
_NAMED = 10
_LEGEND = (
    "`a` ← `b` means that a is made from b. A transform is named unless the value is copied; `?` marks a guess, "
    "and `*` columns that are not known. Names, formulas and descriptions are quoted from the input."
)


def write_markdown(export: Export) -> bytes:
    lines = _story(export, export.focus) if export.focus else _account(export)
    # dbt looks for docs blocks in Markdown files, so this may be among the inputs of the next run.
    return with_checksum("\n".join([*lines, f"\n[//]: # ({BLANK})\n"]).encode(errors="replace"))


def _account(export: Export) -> Iterator[str]:
    graph = export.graph
    yield "# Lineage"
    if first := caveat(*export.shown):
        yield f"\n**{first}**\n"
        yield from _warnings(gap_rows(graph, graph.warnings), _LISTED)
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(n.kind for n in graph.nodes.values()).most_common())
    edge_count = count_phrase(len(graph.edges), "edge")
    yield f"\n{count_phrase(len(graph.nodes), 'node')} ({kinds or 'none'}), {edge_count}. {_LEGEND}"
    for layer in LAYERS:
        if nodes := [node for node in graph.nodes.values() if node.layer == layer]:
            yield f"\n## {layer.capitalize()}"
            for node in nodes:
                yield from _node(graph, node)
    told = {cause_of(gap) for gap in graph.warnings if is_gap(gap)}
    if others := [warning for warning in graph.warnings if cause_of(warning) not in told]:
        yield "\n## Warnings\n"
        yield from _warnings(others, _LISTED)


def _warnings(warnings: Sequence[Diagnostic | Gap], most: int) -> Iterator[str]:
    for warning in warnings[:most]:
        where = place(warning.file, warning.line)
        yield f"- {_text(where) + ': ' if where else ''}{_text(warning.message)} ({_text(warning.code)})"
    yield from [f"- and {len(warnings) - most:,} more"] if len(warnings) > most else []


def _story(export: Export, focus: Target) -> Iterator[str]:
    """What `explain` tells, then where the focus goes, and last what the export lacks."""
    graph, options = export.graph, export.options
    yield f"# Lineage of {_code(str(focus))}\n"
    if options.direction != "downstream":
        yield from explain(_with_stand_ins(graph), focus).lines
    if options.direction != "upstream":
        yield f"\n{HEADING}Downstream"
        yield from _downstream(export, focus)
    told = {gap.code for gap in gaps_shown(*export.shown)}
    if beside := [gap.code for gap in graph.warnings if is_gap(gap) and gap.code not in told]:
        yield f"\nGaps beside this path, which `gaps` lists: {_codes(beside, _NAMED)}"
    places = dict.fromkeys((hop.direction, Target(hop.node, hop.column)) for hop in export.hops)
    lacking = []
    for way in ways_of(options.direction):
        own = (focus, *(target for side, target in places if side == way))
        cut = [str(target) for target in own if is_cut(graph, target, way)]
        lacking += [f"- Continues {way} outside this export from: {_codes(cut, _NAMED)}"] if cut else []
    above = (focus.node, *(target.node for side, target in places if side == "upstream"))
    writing = ((node, bound.step) for node in above for bound in graph.steps_writing(node))
    if options.direction != "downstream" and (
        short := [node for node, step in writing if any(map(is_omission, {*step.clauses} - {COLUMNS_LEFT_OUT}))]
    ):
        lacking.append(f"- Some filters, joins or tables of: {_codes(short, _NAMED)}")
    yield from [f"\n{HEADING}{LEFT_OUT.rstrip(':')}", *lacking] if lacking else []


def _with_stand_ins(graph: Graph) -> Graph:
    """A formula that `evidence=False` left out must not be told as a copy."""

    def told(edge: ColumnEdge) -> ColumnEdge:
        is_lost = edge.transform in ("derived", "aggregate") and not edge.expression
        return replace(edge, expression=f"({edge.transform}; formula not given)") if is_lost else edge

    steps = (replace(bound, edges=tuple(map(told, bound.edges))) for bound in graph.bound_steps)
    return Graph(graph.nodes.values(), graph.edges, steps, graph.warnings, graph.sources)


def _downstream(export: Export, focus: Target) -> Iterator[str]:
    graph, depth = export.graph, export.options.depth
    if gaps := gap_rows(graph, gaps_shown(graph, focus, "downstream", depth)):
        yield f"**{not_complete(len(gaps), 'this part')}**"
        yield from _warnings(gaps, SHOWN_GAPS)
    hits = [hit for hit in impact(graph, focus) if depth is None or hit.depth <= depth]
    lists = {
        "Feeds": [str(Target(hit.node, hit.column)) for hit in hits if hit.effect == "value"],
        "Decides the rows of": [hit.node for hit in hits if hit.effect == "rows"],
    }
    yield from (f"- {label}: {_codes(names, _NAMED)}" for label, names in lists.items() if names)
    ends = sorted((rank, hit.node) for hit in hits if (rank := final_rank(graph, hit.node)) < NOT_FINAL)
    if ends and len(hits) > _NAMED:
        yield f"- Ends in: {_codes((node for _, node in ends), _NAMED)}"
    notes = unused_column_notes(graph, [focus, *((hit.node, hit.column) for hit in hits)])
    yield from (f"- {_text(note)}" for note in notes[:SHOWN_GAPS])
    yield from [f"- and {len(notes) - SHOWN_GAPS:,} more such steps"] * (len(notes) > SHOWN_GAPS)
    if not hits and not notes:
        yield f"- Nothing{' in this export' * is_cut(graph, focus, 'downstream')}"


def _node(graph: Graph, node: Node) -> Iterator[str]:
    cut = node_cut(graph, node.id)
    facts = [node.kind, *([] if cut[0] or is_accounted_for(graph, node) else ["not declared in the input"])]
    facts += [f"shown as {node.name}"] if not node.id.lower().endswith(node.name.lower()) else []
    named = (("domain", node.domain), ("owner", node.owner), ("tags", " ".join(node.tags)))
    facts += [f"{key} {value}" for key, value in named if value]
    yield f"\n### {_code(node.id)} ({_text(', '.join(facts))})"
    if node.description:
        yield f"- Description: {_text(node.description)}"
    if members := node.properties.get("members"):
        yield f"- Stands for: {_codes(map(str, members if isinstance(members, list) else [members]))}"
    sources: dict[str, list[str]] = defaultdict(list)
    for edge in graph.edges_into(node.id):
        label = "Related to" if graph.is_relationship(edge) else "Defined by" if edge.kind == "defines" else "From"
        sources[label + (" (manual edit)" if graph.is_manual(edge) else "")].append(edge.source)
    yield from (f"- {label}: {_codes(names, None)}" for label, names in sources.items())
    if lost := [count_phrase(count, f"{way} node") for way, count in zip(WAYS, cut, strict=True) if count]:
        yield f"- {LEFT_OUT} {', '.join(lost)}."
    for step in (bound.step for bound in graph.steps_writing(node.id)):
        parts = [
            _text(f"{step.kind} at {step_evidence(step)}") + (f" in {_code(step.container)}" if step.container else "")
        ]
        parts += [f"filters {_codes(step.filters, None)}"] if step.filters else []
        parts += [f"rows depend on {_codes(step.filter_columns)}"] if step.filter_columns else []
        clauses = [text for text in step.clauses if not is_omission(text)]
        parts += [f"clauses {_codes(clauses)}"] if clauses else []
        yield f"- Step: {'; '.join(parts + ['understood only in part'] * step.partial)}"
        yield from (f"  - {_text(text)}" for text in step.clauses if is_omission(text))
    yield from _columns(graph, node)


def _columns(graph: Graph, node: Node) -> Iterator[str]:
    """One line for all columns of which there is nothing to say, then one for each of the others."""
    steps = graph.steps_writing(node.id)
    edges = (edge for bound in steps for edge in bound.edges if edge.target == node.id)
    feeding = group_by_key((edge.target_column.lower(), edge) for edge in edges)
    outputs = (output for bound in steps for output in bound.outputs if output.node == node.id)
    constants = {output.column.lower(): output.expression for output in outputs if output.expression}
    origins = {key: f" = {_code(expression)}" for key, expression in constants.items() if key not in feeding}
    origins |= {key: _origin(edges) for key, edges in feeding.items()}
    told = dict.fromkeys(column for column in node.columns if column.name.lower() in origins or column.description)
    outside = {column.name for column in node.columns if column_cut(graph, node.id, column.name)[0]}
    for label, is_outside in (("Columns", False), ("Columns whose inputs are left out", True)):
        if listed := [own for own in node.columns if own not in told and (own.name in outside) == is_outside]:
            yield f"- {label}: {', '.join(map(_column, listed))}"
    for column in [*told, Column("*")] if "*" in feeding else told:
        origin = origins.get(column.name.lower(), "") + " (inputs left out)" * (column.name in outside)
        yield f"- {_column(column)}{origin}" + (f": {_text(column.description)}" if column.description else "")


def _column(column: Column) -> str:
    notes = [column.type, "key" if column.primary_key else None, *column.tags]
    notes += ["documented, but not selected"] * column.documented_only
    return _code(column.name) + (f" ({_text(', '.join(filter(None, notes)))})" if any(notes) else "")


def _origin(edges: list[ColumnEdge]) -> str:
    names = dict.fromkeys(_code(f"{edge.source}.{edge.source_column}") + "?" * edge.ambiguous for edge in edges)
    made = [edge for edge in edges if edge.transform not in ("direct", "renamed", "star")]
    formulas = (f"; {edge.transform}" + (f" {_code(edge.expression)}" if edge.expression else "") for edge in made)
    return f" ← {', '.join(names)}{''.join(dict.fromkeys(formulas))}"


def _codes(names: Iterable[str], limit: int | None = _LISTED) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - limit:,} more" if limit and len(distinct) > limit else ""
    return ", ".join(map(_code, distinct[:limit])) + more


def _code(text: str) -> str:
    return code_span(truncate(text.strip(), 400))


def _text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>&]|(?<!\w)_|_(?!\w)", r"\\\g<0>", truncate(text.strip(), 400))
