"""Write a Mermaid flowchart with a box for each node. The twin of `js/src/exports/mermaid.ts`."""

import re
import sys

from lineage_widget.diagram.theme import COLOURS, LAYER_NAMES
from lineage_widget.export.caveats import caveat
from lineage_widget.export.export import Export
from lineage_widget.export.figure.card import qualifier
from lineage_widget.export.figure.graph import SliceGraph
from lineage_widget.export.figure.scene import Scene, scene_of
from lineage_widget.export.scene import drawn_slice, opening_view
from lineage_widget.queries.trace import WAYS

#: Labels are read as HTML, as Markdown and for formulas, so only what can mean nothing in any of them stays as it is.
_SYNTAX = re.compile(r"(?<![a-zA-Z0-9])[-_. ]|[-_. ](?![a-zA-Z0-9])|[^-_. a-zA-Z0-9\xa1-\U0010ffff]")


def write_mermaid(export: Export) -> bytes:
    graph = SliceGraph(drawn_slice(export))
    first = caveat(*export.shown)
    title = f'---\ntitle: "{first}"\n---\n' if first else ""
    return (title + flowchart(graph, scene_of(graph, opening_view(export), sys.maxsize))).encode()


def flowchart(graph: SliceGraph, scene: Scene) -> str:
    shown = {card.id for card in scene.cards}
    nodes = [node.outline for node in graph.nodes.values() if node.id in shown]
    hidden = {card.id: card.hidden for card in scene.cards}
    names = {node.id: f"n{at}" for at, node in enumerate(nodes)}
    columns = scene.lit.columns if scene.lit else {}
    lines = ["flowchart LR"]
    for layer, title in LAYER_NAMES.items():
        boxes = []
        for node in (node for node in nodes if node.layer == layer):
            listed = [f"<i>{_escape(name)}</i>" for name in columns.get(node.id, {}).values()]
            more = [f"+{count} {way}" for way, count in zip(WAYS, hidden.get(node.id, ()), strict=False) if count]
            label = "<br>".join([f"<b>{_escape(node.name)}</b>", _escape(qualifier(node)), *listed, *more])
            boxes.append(f'    {names[node.id]}("{label}"):::{layer}')
        if boxes:
            lines += [f'  subgraph lane_{layer}["{title}"]', *boxes, "  end"]
            lines.append(f"  classDef {layer} stroke:{COLOURS[layer][0]},stroke-width:2px")
            lines.append(f"  style lane_{layer} fill:{COLOURS[layer][0]}14,stroke:none")
    arrows: dict[tuple[str, str, str], None] = {}
    for edge in graph.edges:
        arrow = "-.-" if edge.relationship else "-.->" if edge.carries == "rows" else "-->"
        arrows[edge.source.id, arrow, edge.target.id] = None
    for code in (card.node for card in scene.cards if card.node and card.state == "selected"):
        arrows |= {(other.id, "-->", code.id): None for other in code.uses["upstream"]}
        arrows |= {(code.id, "-->", other.id): None for other in code.uses["downstream"]}
    lines += [f"  {names[a]} {arrow} {names[b]}" for a, arrow, b in arrows if a in names and b in names]
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    return _SYNTAX.sub(lambda found: f"#{max(32, ord(found[0]))};", text)
