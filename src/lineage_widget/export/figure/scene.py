"""The cards and wires of a view, before they have places."""

from dataclasses import dataclass, field
from typing import Final, Literal

from lineage_widget.diagram.wire import View
from lineage_widget.export.figure.card import PORT, Card, group_card, node_card
from lineage_widget.export.figure.graph import Edge, SliceGraph
from lineage_widget.export.figure.path import Path, path_of
from lineage_widget.export.figure.scope import GROUP_ABOVE, scope_of
from lineage_widget.queries.trace import WAYS

_FEW_CARDS: Final = 12
_PREVIEW: Final = 5
_SELECTED_PREVIEW: Final = 10


@dataclass(eq=False)
class Wire:
    """One line between two cards, with all that it stands for."""

    source: Card
    target: Card
    #: Where it meets each card, from the card's top.
    start: int
    end: int
    #: An edge's kind, or `value`, `guess`, `rows` or `relationship`.
    kind: str
    state: Literal["lit", "plain", "dim"]
    edges: list[Edge] = field(default_factory=list)
    links: int = 0


@dataclass
class Scene:
    cards: list[Card]
    wires: list[Wire]
    #: The path of the selection.
    lit: Path | None
    #: An overview in groups: each domain keeps its place in every lane.
    banded: bool
    focus: Card | None = None


def scene_of(graph: SliceGraph, view: View, group_above: int = GROUP_ABOVE) -> Scene:
    targets = map(graph.find, (view.focus, view.selected))
    focus, lit = (path_of(graph, target, view.direction, view.depth) if target else None for target in targets)
    nodes, groups = scope_of(graph, view, focus, lit, group_above)
    preview = _PREVIEW if not (lit and lit.start.column) and not groups and len(nodes) <= _FEW_CARDS else 0
    cards = [group_card(group, lit) for group in groups]
    card_of = {node.id: card for card, group in zip(cards, groups, strict=True) for node in group.members}
    for node in nodes:
        listed = _SELECTED_PREVIEW if lit and lit.start == (node.id, None) else preview
        card_of[node.id] = node_card(graph, node, lit, preview, listed, not (focus and focus.start.column))
        cards.append(card_of[node.id])
    for node in nodes:
        unseen = ({edge.far_end(way).id for edge in node.edges[way]} for way in WAYS)
        card_of[node.id].hidden = tuple(
            sum(other not in card_of for other in others) + beyond + cut
            for others, beyond, cut in zip(unseen, node.outline.beyond, node.outline.cut, strict=True)
        )
    centre = card_of.get(focus.start.node) if focus else None
    return Scene(cards, _wires_of(graph, card_of, lit), lit, not focus and bool(groups), centre)


def _wires_of(graph: SliceGraph, card_of: dict[str, Card], lit: Path | None) -> list[Wire]:
    wires: dict[object, Wire] = {}
    joined: set[tuple[Card, Card]] = set()

    def wire(kind: str, source_id: str, target_id: str, *columns: str | None) -> Wire | None:
        source, target = card_of.get(source_id), card_of.get(target_id)
        if not source or not target or (source is target and source.group):
            return None
        start, end = (source.port(columns[0]), target.port(columns[1])) if columns else (PORT, PORT)
        if columns:
            joined.add((source, target))
        elif (source, target) in joined:
            return None
        # Between groups, edges of all kinds are one wire.
        key = source, start, target, end, bool(columns) if source.group or target.group else kind
        if key not in wires:
            wires[key] = Wire(source, target, start, end, kind, "lit" if columns else "dim" if lit else "plain")
        return wires[key]

    for link in lit.links if lit else ():
        kind = "guess" if link.ambiguous else "value"
        if found := wire(kind, link.source, link.target, link.source_column, link.target_column):
            found.links += 1
    for row_link in lit.row_links if lit else ():
        wire("rows", row_link.source, row_link.target, row_link.column, None)

    def add_edge(edge: Edge, is_lit: bool) -> None:
        if found := wire("relationship" if edge.relationship else edge.kind, edge.source.id, edge.target.id):
            found.edges.append(edge)
            found.state = "lit" if is_lit else found.state

    selected = {card.node for card in card_of.values() if card.node and card.state == "selected"}
    for edge in graph.edges:
        if edge.job not in selected:  # While code has a card, its edges run through that card.
            add_edge(edge, lit is not None and edge in lit.edges)
    for job in (card.node for card in card_of.values() if card.node):
        if job in selected or not any(job.edges.values()):
            reads = [Edge(other, job, "reads") for other in job.uses["upstream"]]
            for edge in (*reads, *(Edge(job, other, "lineage") for other in job.uses["downstream"])):
                add_edge(edge, job in selected)
    return list(wires.values())
