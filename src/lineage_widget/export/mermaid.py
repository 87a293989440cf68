"""Write a Mermaid flowchart with a box for each node, or where Mermaid would refuse that, with folds or parts.

`js/src/exports/mermaid.ts` writes the unfolded one for what is on screen.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from lineage_widget.diagram.parts import is_label, parts_of
from lineage_widget.diagram.theme import COLOURS, LAYER_NAMES
from lineage_widget.export.caveats import caveat
from lineage_widget.export.export import Export
from lineage_widget.export.figure.cards import qualifier
from lineage_widget.export.path_edges import carried, path_edges
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import Layer, Node
from lineage_widget.queries.cuts import node_cut
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.rows import count_phrase
from lineage_widget.queries.story import copies_phrase, story
from lineage_widget.queries.trace import WAYS, neighbours, ways_of

#: Mermaid's defaults for `maxTextSize`, in UTF-16 units, and `maxEdges`.
MOST_CHARACTERS: Final = 50_000
MOST_ARROWS: Final = 500
#: On each side of a folded path.
_MOST_FOLDS: Final = 30
_COLUMNS_IN_A_FOLD: Final = 6
#: Labels are read as HTML, as Markdown and for formulas, so only what can mean nothing in any of them stays as it is.
_SYNTAX = re.compile(r"(?<![a-zA-Z0-9])[-_. ]|[-_. ](?![a-zA-Z0-9])|[^-_. a-zA-Z0-9\xa1-\U0010ffff]")


class _Box(NamedTuple):
    layer: Layer
    name: str
    about: str
    columns: Sequence[str] = ()
    #: Lines in our own words.
    more: Sequence[str] = ()


class _Chart(NamedTuple):
    """What matters most comes first."""

    boxes: Mapping[object, _Box]
    #: The source's key, the arrow as Mermaid spells it, and the target's key.
    arrows: Sequence[tuple[object, str, object]]


def write_mermaid(export: Export) -> bytes:
    first, whole = caveat(*export.shown), _unfolded(export)
    if len(whole.arrows) <= MOST_ARROWS and _fits(text := _text(whole, first)):
        return text.encode(errors="replace")
    chart = _folded_path(export, export.focus) if export.focus else _map(export.graph)
    room, sizes = len(chart.boxes), f"{len(whole.boxes):,} nodes in {len(chart.boxes):,} boxes"
    while True:
        boxes = dict(list(chart.boxes.items())[:room])
        arrows = [arrow for arrow in chart.arrows if arrow[0] in boxes and arrow[2] in boxes][:MOST_ARROWS]
        said = [first, f"Folded to fit the limits of Mermaid: {sizes}."]
        if lost := len(chart.boxes) - room + len(chart.arrows) - len(arrows):
            said.append(f"{lost:,} of its boxes and arrows are left out.")
        if _fits(text := _text(_Chart(boxes, arrows), " ".join(filter(None, said)))):
            return text.encode(errors="replace")
        room = room * 3 // 4


def _fits(text: str) -> bool:
    return len(text.encode("utf-16-le", "replace")) <= 2 * MOST_CHARACTERS


def _unfolded(export: Export) -> _Chart:
    graph, focus = export.graph, export.focus
    columns: dict[str, list[str]] = {}
    if focus is None:
        shown = {node for node in graph.nodes if not is_label(graph, node)}
    elif focus.column is None:
        shown = {focus.node, *(hop.node for hop in export.hops)}
    else:
        edges = [edge for way in ways_of(export.options.direction) for edge, _ in path_edges(export, focus, way)]
        shown = {focus.node, *(edge.node for edge in edges)}
        valued = ((edge.node, edge.column) for edge in edges if edge.column and edge.role != "rows")
        columns = group_by_key(dict.fromkeys([(focus.node, focus.column), *valued]))

    def box(node: Node) -> _Box:
        ends = {edge.source for edge in graph.edges_into(node.id)}, {edge.target for edge in graph.edges_from(node.id)}
        counts = (len(own - shown) + cut for own, cut in zip(ends, node_cut(graph, node.id), strict=True))
        more = [f"+{count} {way}" for way, count in zip(WAYS, counts, strict=True) if count]
        return _Box(node.layer, node.name, qualifier(node), columns.get(node.id, ()), more)

    def arrows() -> Iterator[tuple[str, str, str]]:
        for edge in graph.edges:
            arrow = "-.-" if graph.is_relationship(edge) else "-.->" if carried(export, edge) == {"rows"} else "-->"
            yield edge.source, arrow, edge.target
        if focus and graph.steps_in(code := focus.node):
            yield from ((other, "-->", code) for other, _ in neighbours(graph, code, "upstream"))
            yield from ((code, "-->", other) for other, _ in neighbours(graph, code, "downstream"))

    return _Chart(
        {node.id: box(node) for node in graph.nodes.values() if node.id in shown},
        [arrow for arrow in dict.fromkeys(arrows()) if arrow[0] in shown and arrow[2] in shown],
    )


def _folded_path(export: Export, focus: Target) -> _Chart:
    graph = export.graph
    boxes: dict[object, _Box] = {}
    arrows: list[tuple[object, str, object]] = []
    for way in ways_of(export.options.direction):
        told = story(graph, focus, way, _MOST_FOLDS)
        for stop in told.stops[::-1] if way == "upstream" else told.stops:
            node, rest = graph.nodes[stop.nodes[0]], len(stop.columns) - _COLUMNS_IN_A_FOLD
            names = (node.name, qualifier(node)) if stop.kind == "table" else (stop.title, f"such as {node.name}")
            more = [count_phrase(rest, "more column")] * (rest > 0)
            more += [count_phrase(len(stop.conditions), "condition")] * bool(stop.conditions)
            boxes.setdefault(stop.nodes, _Box(stop.layer, *names, stop.columns[:_COLUMNS_IN_A_FOLD], more))
        for leg in told.legs:
            label = f'|"{copies_phrase(len(leg.copies))}"|' if leg.copies else ""
            arrows.append((told.stops[leg.source].nodes, f"-->{label}", told.stops[leg.target].nodes))
    return _Chart(boxes, list(dict.fromkeys(arrows)))


def _map(graph: Graph) -> _Chart:
    """An arrow's number counts the edges that it stands for."""
    parts = parts_of(graph)
    boxes: dict[object, _Box] = {}
    keys: dict[str, object] = {}
    for node in (node for node in graph.nodes.values() if not is_label(graph, node.id)):
        if (top := parts.top_of(node.id)) is None:
            keys[node.id], boxes[node.id] = node.id, _Box(node.layer, node.name, qualifier(node))
        else:
            keys[node.id], boxes[top] = top, _Box(parts.all[top].layer, parts.all[top].name, parts.all[top].about)
    pairs = dict.fromkeys((edge.source, edge.target) for edge in graph.edges if not graph.is_relationship(edge))
    counts = Counter((keys[source], keys[target]) for source, target in pairs if keys[source] != keys[target])
    return _Chart(boxes, [(a, f"-->|{count}|" if count > 1 else "-->", b) for (a, b), count in counts.most_common()])


def _text(chart: _Chart, title: str) -> str:
    names = {key: f"n{at}" for at, key in enumerate(chart.boxes)}
    lines = ["---", f'title: "{title}"', "---"] * bool(title) + ["flowchart LR"]
    for layer, lane in LAYER_NAMES.items():
        if own := [(key, box) for key, box in chart.boxes.items() if box.layer == layer]:
            lines.append(f'  subgraph lane_{layer}["{lane}"]')
            lines += [f'    {names[key]}("{_label(box)}"):::{layer}' for key, box in own]
            lines += ["  end", f"  classDef {layer} stroke:{COLOURS[layer][0]},stroke-width:2px"]
            lines.append(f"  style lane_{layer} fill:{COLOURS[layer][0]}14,stroke:none")
    lines += [f"  {names[source]} {arrow} {names[target]}" for source, arrow, target in chart.arrows]
    return "\n".join(lines) + "\n"


def _label(box: _Box) -> str:
    listed = (f"<i>{_escape(name)}</i>" for name in box.columns)
    return "<br>".join([f"<b>{_escape(box.name)}</b>", _escape(box.about), *listed, *box.more])


def _escape(text: str) -> str:
    return _SYNTAX.sub(lambda found: f"#{max(32, ord(found[0]))};", text)
